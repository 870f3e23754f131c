//! Ramps, roads and river beds: the ground is graded along a line, level across it, and eased into its banks.

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::coat::{check_material, paint_level};
use super::field::{Field, eased, samples_between, widened};
use super::{Brush, Session};
use crate::math::{Aabb, Rect};
use crate::world::{Change, Edit, Heights, MAX_HEIGHT_M, Thing, World, index_in};

const TILE_SIDE: i32 = 128;
/// 256 MiB of heights.
const MAX_TILES: usize = 4096;
const MAX_POINTS: usize = 1000;
const STEPS_A_LEG: usize = 24;
/// A road of more samples than this is painted on a coarser level.
const MAX_PAINT_SAMPLES: f64 = 8e6;
/// Trees are cleared this far past the middle of the banks.
const VERGE_M: f64 = 1.0;

/// An even slope between two points, as wide as the brush and with its edge. The brush's strength has no part.
pub fn ramp(session: &mut Session, from: DVec3, to: DVec3, brush: Brush) -> Result<()> {
    session.apply("Ramp", ramp_edit(&session.world().heights, from, to, brush)?)
}

/// What [`ramp`] applies.
pub fn ramp_edit(heights: &Heights, from: DVec3, to: DVec3, brush: Brush) -> Result<Edit> {
    brush.check()?;
    let hard_m = brush.hardness * brush.radius_m;
    Ok(Edit::Many(Band::new(heights, &[from, to], hard_m, brush.radius_m - hard_m)?.graded(heights)))
}

/// A graded band along a curve: a road, or a river bed.
#[derive(Clone, Debug, PartialEq)]
pub struct Road {
    /// The course passes through these, at their heights. At most 1,000.
    pub points: Vec<DVec3>,
    /// Without the banks.
    pub width_m: f64,
    /// Of the slope on each side that leads back to the ground as it was.
    pub bank_m: f64,
    /// Above 0, it is a river bed that lies this far below the course.
    pub depth_m: f64,
    /// With none, the paint stays as it is.
    pub material: Option<usize>,
}

impl Road {
    /// Its middle line. On the map it passes through every point; in height it keeps the ends and rounds off the
    /// changes of grade between. A river runs from its higher end, and never uphill.
    pub fn course(&self) -> Vec<DVec3> {
        let mut points = self.points.clone();
        points.dedup_by(|a, b| a.xz().distance(b.xz()) < 1e-3);
        let &[first, .., last] = &points[..] else { return points };
        let is_reversed = self.depth_m > 0.0 && last.y > first.y;
        if is_reversed {
            points.reverse();
        }
        let descend = |line: &mut [DVec3]| (1..line.len()).for_each(|at| line[at].y = line[at].y.min(line[at - 1].y));
        if self.depth_m > 0.0 {
            descend(&mut points);
        }
        let mut course = spline(&points);
        smooth_grade(&mut course);
        if self.depth_m > 0.0 {
            descend(&mut course);
        }
        if is_reversed {
            course.reverse();
        }
        course
    }

    /// Grades it, paints it and clears the trees from it.
    pub fn cut(&self, session: &mut Session) -> Result<()> {
        session.apply(if self.depth_m > 0.0 { "River" } else { "Road" }, self.edit(session.world())?)
    }

    /// What `cut` applies.
    pub fn edit(&self, world: &World) -> Result<Edit> {
        let &Self { width_m, bank_m, depth_m, material, .. } = self;
        let line = Vec::from_iter(self.checked_course(world)?.into_iter().map(|point| point - DVec3::Y * depth_m));
        let band = Band::new(&world.heights, &line, width_m / 2.0, bank_m)?;
        let mut edits = vec![band.cleared(world, (width_m + bank_m) / 2.0 + VERGE_M)];
        edits.extend(band.graded(&world.heights));
        edits.extend(material.map(|material| Band::painted(world, &line, width_m / 2.0, material)));
        Ok(Edit::Many(edits))
    }

    /// Only its paint, on the ground as it lies.
    pub fn trail(&self, world: &World) -> Result<Option<Edit>> {
        let line = self.checked_course(world)?;
        Ok(self.material.map(|material| Band::painted(world, &line, self.width_m / 2.0, material)))
    }

    fn checked_course(&self, world: &World) -> Result<Vec<DVec3>> {
        let &Self { width_m, bank_m, depth_m, material, .. } = self;
        ensure!(
            (2..=MAX_POINTS).contains(&self.points.len()),
            "a road takes 2 to {MAX_POINTS} points; add or remove some"
        );
        for (name, length_m) in [("width", width_m), ("bank", bank_m), ("depth", depth_m)] {
            ensure!(
                (0.0..=1e5).contains(&length_m),
                "the road's {name} is {length_m} m; keep it between 0 and 100,000"
            );
        }
        check_points(&self.points)?;
        check_material(world, material)?;
        Ok(self.course())
    }
}

fn check_points(points: &[DVec3]) -> Result<()> {
    for point in points {
        let is_sound = point.abs().cmple(DVec3::new(1e9, MAX_HEIGHT_M, 1e9)).all();
        ensure!(is_sound, "the point {point} is out of range; put it on the map");
    }
    Ok(())
}

/// Centripetal Catmull-Rom on the map, which neither loops nor cusps (Yuksel, Schaefer and Keyser, "Parameterization
/// and Applications of Catmull-Rom Curves", 2011). Heights go evenly along each leg.
fn spline(points: &[DVec3]) -> Vec<DVec3> {
    let mut line = vec![points[0]];
    for (leg, &[from, to]) in points.array_windows().enumerate() {
        let (b, c) = (from.xz(), to.xz());
        let a = leg.checked_sub(1).map_or(2.0 * b - c, |before| points[before].xz());
        let d = points.get(leg + 2).map_or(2.0 * c - b, |after| after.xz());
        let [ab, bc, cd] = [b - a, c - b, d - c].map(|along| along.length().sqrt());
        let leaving = c - b + bc * ((b - a) / ab - (c - a) / (ab + bc));
        let arriving = c - b + bc * ((d - c) / cd - (d - b) / (bc + cd));
        let (mut run_m, mut last) = (0.0, b);
        let steps = Vec::from_iter((1..=STEPS_A_LEG).map(|step| {
            let t = step as f64 / STEPS_A_LEG as f64;
            let xz = b.lerp(c, t * t * (3.0 - 2.0 * t)) + t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving);
            run_m += std::mem::replace(&mut last, xz).distance(xz);
            (xz, run_m)
        }));
        line.extend(steps.iter().map(|&(xz, at_m)| DVec3::new(xz.x, from.y + (to.y - from.y) * at_m / run_m, xz.y)));
    }
    line
}

/// Draws each point towards the chord between its neighbours, which leaves an even grade as it is.
fn smooth_grade(line: &mut [DVec3]) {
    for _ in 0..STEPS_A_LEG.pow(2) / 12 {
        let before = line.to_vec();
        for (point, [back, own, on]) in line[1..].iter_mut().zip(before.array_windows()) {
            let [behind_m, ahead_m] = [back, on].map(|other| other.xz().distance(own.xz()));
            point.y = own.y.midpoint(back.y + (on.y - back.y) * behind_m / (behind_m + ahead_m).max(1e-9));
        }
    }
}

/// The ground near a line.
struct Band {
    /// Each tile of level 0 that it crosses, with the segments that come near.
    tiles: Vec<(Rect, Vec<[DVec3; 2]>)>,
    level_m: f64,
    bank_m: f64,
}

impl Band {
    /// It is level for `level_m` to each side.
    fn new(heights: &Heights, line: &[DVec3], level_m: f64, bank_m: f64) -> Result<Self> {
        check_points(line)?;
        // Anything narrower would fall between the samples.
        let spacing_m = heights.spacing_m(0);
        let [level_m, bank_m] = [level_m, bank_m].map(|length_m| length_m.max(spacing_m.max_element()));
        let (reach_m, mut tiles) = (level_m + bank_m + VERGE_M + spacing_m.length(), FxHashMap::<_, Vec<_>>::default());
        for segment in line.iter().zip(line.iter().skip(1).chain(line.last())).map(|(&from, &to)| [from, to]) {
            let area = samples_near(segment, reach_m, heights);
            for tile in area.coarsened(TILE_SIDE).cells().filter(|_| !area.is_empty()) {
                let half_m = spacing_m * f64::from(TILE_SIDE / 2);
                if nearest(segment, (2 * tile + 1).as_dvec2() * half_m).0 <= reach_m + half_m.length() {
                    tiles.entry(tile).or_default().push(segment);
                }
            }
            ensure!(
                tiles.len() <= MAX_TILES,
                "this covers more than 8,192² samples; make it in shorter or narrower parts"
            );
        }
        let area = |tile: IVec2| Rect::new(tile * TILE_SIDE, IVec2::splat(TILE_SIDE)).intersection(heights.whole());
        Ok(Self { tiles: tiles.into_iter().map(|(tile, segments)| (area(tile), segments)).collect(), level_m, bank_m })
    }

    fn graded(&self, heights: &Heights) -> Vec<Edit> {
        let (reach_m, spacing_m) = (self.level_m + self.bank_m, heights.spacing_m(0));
        let grade = |(tile, segments): &(Rect, Vec<[DVec3; 2]>)| {
            let parts =
                segments.iter().map(|&segment| (segment, samples_near(segment, reach_m, heights).intersection(*tile)));
            let area = Some(parts.clone().map(|(_, part)| part).fold(Rect::default(), Rect::hull))
                .filter(|area| !area.is_empty())?;
            let mut samples = Field::of_heights(heights, 0, area).values;
            let mut closest = vec![(reach_m, 0.0); samples.len()];
            for (segment, cell) in parts.flat_map(|(segment, part)| part.cells().map(move |cell| (segment, cell))) {
                let (own, best) = (nearest(segment, cell.as_dvec2() * spacing_m), &mut closest[index_in(area, cell)]);
                *best = if own.0 < best.0 { own } else { *best };
            }
            for (height_m, (distance_m, line_m)) in samples.iter_mut().zip(closest).filter(|(_, own)| own.0 < reach_m) {
                let kept = f64::from(eased(((distance_m - self.level_m) / self.bank_m) as f32));
                *height_m = (line_m + (f64::from(*height_m) - line_m) * kept) as f32;
            }
            Some(Edit::Heights { area, samples })
        };
        self.tiles.par_iter().filter_map(grade).collect()
    }

    fn cleared(&self, world: &World, reach_m: f64) -> Edit {
        let (spacing_m, mut trees) = (world.heights.spacing_m(0), FxHashMap::default());
        for (tile, segments) in &self.tiles {
            let near = world.forest.around(tile.min.as_dvec2() * spacing_m, tile.max.as_dvec2() * spacing_m);
            trees.extend(near.filter(|(_, tree)| {
                segments.iter().any(|&segment| nearest(segment, tree.position.xz().as_dvec2()).0 < reach_m)
            }));
        }
        Edit::Things(trees.into_values().map(|tree| Change::remove(Thing::Tree(*tree))).collect())
    }

    fn painted(World { heights, paint, .. }: &World, line: &[DVec3], radius_m: f64, material: usize) -> Edit {
        let (spacing_m, mut paint) = (heights.spacing_m(0), paint.clone());
        let length_m: f64 = line.array_windows().map(|[from, to]| from.xz().distance(to.xz())).sum();
        let area_m2 = 2.0 * radius_m * (length_m + 2.0 * radius_m);
        let is_bounded = |level: &i32| area_m2 <= MAX_PAINT_SAMPLES * heights.spacing_m(*level).element_product();
        let level = (paint_level(heights)..heights.top_level()).find(is_bounded).unwrap_or(heights.top_level());
        let points = Vec::from_iter(line.iter().map(|point| point.xz() / spacing_m));
        paint.stroke(level, &points, radius_m / spacing_m, Some(material), 1.0);
        let Aabb { min, max } = Aabb::around(line.iter().copied());
        let area = samples_near([min, max], 1.25 * radius_m + 2.0 * heights.spacing_m(level).max_element(), heights);
        Edit::Paint { area: widened(area, 1), paint }
    }
}

fn samples_near([from, to]: [DVec3; 2], reach_m: f64, heights: &Heights) -> Rect {
    let (min, max) = (from.min(to).xz() - reach_m, from.max(to).xz() + reach_m);
    samples_between(min / heights.spacing_m(0), max / heights.spacing_m(0), heights.size())
}

/// How far a segment is from `xz` on the map, and its height where it is nearest.
fn nearest([from, to]: [DVec3; 2], xz: DVec2) -> (f64, f64) {
    let along = (to - from).xz();
    let point = from.lerp(to, ((xz - from.xz()).dot(along) / along.length_squared().max(1e-20)).clamp(0.0, 1.0));
    (point.xz().distance(xz), point.y)
}

//! The solids that components are made of. Each is centred, and fills the box of its size.

use std::f32::consts::{PI, TAU};

use anyhow::{Result, ensure};
use glam::{DVec3, Vec2, Vec3};

use super::schema::{Axis, Part, Triple};
use crate::formats::models::Vertex;
use crate::formats::models::polygon::fan;
use crate::formats::models::surface::{Smoothing, Surface};

const DEFAULT_SIDES: usize = 16;
/// With fewer, the edges between the sides stay sharp.
const SMOOTH_SIDES: usize = 10;
const MAX_SIDES: usize = 256;
const MAX_HOLES: usize = 64;

fn check_keys(part: &Part, is_round: bool) -> Result<()> {
    let kinds = [part.cuboid, part.sphere, part.cylinder, part.cone].iter().flatten().count()
        + usize::from(part.portal.is_some())
        + usize::from(part.used.is_some());
    ensure!(kinds <= 1, "a part has several of box, sphere, cylinder, cone, portal and use; give each its own part");
    ensure!(kinds == 1 || !part.parts.is_empty(), "a part is empty; give it a shape, a `use` or `parts`");
    ensure!(
        is_round || part.sides.is_none() && part.along.is_none(),
        "only round shapes have `sides` and `along`; remove it"
    );
    ensure!(part.cylinder.is_some() || part.taper.is_none(), "only a cylinder has a `taper`; remove it");
    ensure!(part.cuboid.is_some() || part.holes.is_empty(), "only a box has `holes`; remove them");
    Ok(())
}

pub fn surface(part: &Part) -> Result<Option<Surface>> {
    let is_round = part.sphere.or(part.cylinder).or(part.cone).is_some();
    check_keys(part, is_round)?;
    let (sides, taper) = (part.sides.unwrap_or(DEFAULT_SIDES), part.taper.unwrap_or(1.0));
    ensure!((3..=MAX_SIDES).contains(&sides), "`sides` is {sides}; use 3 to {MAX_SIDES}");
    ensure!((0.0..=1.0).contains(&taper), "`taper` is {taper}; use 0 to 1");
    let round = |size, profile: &[[f32; 2]]| anyhow::Ok(lathe(extent(size)?, part.along, sides, profile));
    let corners = match *part {
        Part { cuboid: Some(size), .. } => cuboid(extent(size)?, &part.holes)?,
        Part { cylinder: Some(size), .. } => round(size, &[[0.0, -0.5], [1.0, -0.5], [taper, 0.5], [0.0, 0.5]])?,
        Part { cone: Some(size), .. } => round(size, &[[0.0, -0.5], [1.0, -0.5], [0.0, 0.5]])?,
        Part { sphere: Some(size), .. } => round(size, &meridian(sides.div_ceil(4) * 2))?,
        Part { portal: Some([width, height]), .. } => {
            let half = extent(Triple::Three([width.into(), height.into(), 1.0]))?.truncate() / 2.0;
            fan(&rectangle(-half, half).map(|corner| corner.extend(0.0))).collect()
        }
        _ => return Ok(None),
    };
    let corners = Vec::from_iter(corners.iter().map(|corner| corner.to_array().map(f32::to_bits)));
    let smoothing = if is_round && sides >= SMOOTH_SIDES { Smoothing::ByAngle } else { Smoothing::Flat };
    Surface::new(&corners, |bits| Ok(Vertex::at(bits.map(f32::from_bits).into())), |_| smoothing).map(Some)
}

fn extent(size: Triple) -> Result<Vec3> {
    let size = size.or_along(DVec3::ONE).as_vec3();
    ensure!(size.is_finite() && size.min_element() > 0.0, "a size is not a positive number; give it in metres");
    Ok(size)
}

/// Anticlockwise.
fn rectangle(low: Vec2, high: Vec2) -> [Vec2; 4] {
    [low, Vec2::new(high.x, low.y), high, Vec2::new(low.x, high.y)]
}

/// Cut into a grid along the edges of its holes, so that no vertex lies on another face's edge.
fn cuboid(size: Vec3, holes: &[[f32; 4]]) -> Result<Vec<Vec3>> {
    ensure!(holes.len() <= MAX_HOLES, "a box has over {MAX_HOLES} holes; split it");
    let half = size / 2.0;
    let holes =
        Vec::from_iter(holes.iter().map(|&[x, y, width, height]| (Vec2::new(x, y), Vec2::new(width, height) / 2.0)));
    let is_sound = |(middle, reach): &(Vec2, Vec2)| {
        reach.cmpgt(Vec2::ZERO).all() && (middle.abs() - *reach).cmplt(half.truncate()).all()
    };
    ensure!(
        holes.iter().all(is_sound),
        "a hole is empty or misses its box; give [x, y, width, height] from its middle"
    );
    let [xs, ys] = [0, 1].map(|axis| {
        let edges = holes.iter().flat_map(|(middle, reach)| [middle[axis] - reach[axis], middle[axis] + reach[axis]]);
        let slack = 1e-5 * size[axis];
        let inner = edges.filter(|edge| edge.abs() < half[axis] - slack);
        let mut cuts = Vec::from_iter(inner.chain([-half[axis], half[axis]]));
        cuts.sort_by(f32::total_cmp);
        cuts.dedup_by(|a, b| *a - *b < slack);
        cuts
    });
    let solid_cell = |x: usize, y: usize| {
        let (low, high) = (Vec2::new(*xs.get(x)?, *ys.get(y)?), Vec2::new(*xs.get(x + 1)?, *ys.get(y + 1)?));
        let is_cut = holes.iter().any(|(middle, reach)| (low.midpoint(high) - *middle).abs().cmplt(*reach).all());
        (!is_cut).then(|| rectangle(low, high))
    };
    let mut corners = Vec::new();
    for (x, y) in (0..xs.len()).flat_map(|x| (0..ys.len()).map(move |y| (x, y))) {
        let Some(cell) = solid_cell(x, y) else { continue };
        let [front, back] = [half.z, -half.z].map(|z| cell.map(|corner| corner.extend(z)));
        corners.extend(fan(&front).chain(fan(&[back[3], back[2], back[1], back[0]])));
        for (edge, (x, y)) in
            [(x, y.wrapping_sub(1)), (x + 1, y), (x, y + 1), (x.wrapping_sub(1), y)].into_iter().enumerate()
        {
            if solid_cell(x, y).is_none() {
                corners.extend(fan(&[front[edge], back[edge], back[(edge + 1) % 4], front[(edge + 1) % 4]]));
            }
        }
    }
    Ok(corners)
}

/// A sphere's profile.
fn meridian(bands: usize) -> Vec<[f32; 2]> {
    let between =
        (1..bands).map(|band| (band as f32 * PI / bands as f32).sin_cos()).map(|(sin, cos)| [sin, -cos / 2.0]);
    [[0.0, -0.5]].into_iter().chain(between).chain([[0.0, 0.5]]).collect()
}

/// Turns a profile of widths and heights about an axis. A flat side lies at the bottom, or at the front when the
/// axis is upright, so three sides make a gable and four a pyramid that is square to the model.
fn lathe(size: Vec3, along: Option<Axis>, sides: usize, profile: &[[f32; 2]]) -> Vec<Vec3> {
    let ring = Vec::from_iter((0..sides).map(|side| {
        let (sin, cos) = ((side as f32 + 0.5) * TAU / sides as f32).sin_cos();
        Vec2::new(sin, -cos)
    }));
    let (low, high) = ring.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &at| (low.min(at), high.max(at)));
    let point = |side: usize, [width, height]: [f32; 2]| {
        let Vec2 { x, y } = (ring[side % sides] * width - low.midpoint(high)) / (high - low);
        size * match along {
            Some(Axis::X) => Vec3::new(height, y, -x),
            Some(Axis::Y) | None => Vec3::new(x, height, -y),
            Some(Axis::Z) => Vec3::new(x, y, height),
        }
    };
    let triangles = profile.windows(2).flat_map(|band| (0..sides).map(move |side| (side, band[0], band[1]))).flat_map(
        |(side, lower, upper)| {
            let [a, b, c, d] = [point(side, lower), point(side + 1, lower), point(side + 1, upper), point(side, upper)];
            [[a, b, c], [a, c, d]]
        },
    );
    triangles.filter(|[a, b, c]| a != b && b != c).flatten().collect()
}

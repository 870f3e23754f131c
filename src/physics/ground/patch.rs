//! The ground under one body, in metres from its centre.

use glam::{DVec2, DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};

use super::Touch;
use super::tiles::Tiles;
use crate::math::{Rect, greater};
use crate::world::Heights;

/// A body that would cover more cells each way than this meets a coarser level.
const MAX_CELLS: f64 = 32.0;
/// A point that seems deeper than this may have come in from the side.
const DEEP_M: f32 = 0.05;
/// A sample must stand this far above its neighbours to be a bump.
const BUMP_M: f32 = 1e-3;

#[derive(Default)]
pub struct Patch {
    area: Rect,
    width: usize,
    /// Where the first sample is.
    corner_m: Vec2,
    cell_m: Vec2,
    per_m: Vec2,
    heights_m: Vec<f32>,
    highest_m: f32,
    /// No sample's dot product with `up`, which is square to the general slope, is above `top_m`.
    pub up: Vec3,
    pub top_m: f32,
    /// For each cell, while a ball is tested.
    distances_m: Vec<f32>,
    nearest: Vec<(usize, bool, Touch)>,
}

fn normal_of(slope: Vec2) -> Vec3 {
    Vec3::new(-slope.x, 1.0, -slope.y).normalize()
}

impl Patch {
    pub fn load(&mut self, tiles: &mut Tiles, heights: &Heights, centre: DVec3, reach_m: Vec2) {
        let reach_m = reach_m.as_dvec2();
        let is_too_fine = |&level: &i32| (2.0 * reach_m / heights.spacing_m(level)).max_element() > MAX_CELLS;
        let level = heights.finest_level()
            + (heights.finest_level()..heights.top_level()).take_while(is_too_fine).count() as i32;
        let spacing_m = heights.spacing_m(level);
        // Off the map its edge goes on, so one cell of that is enough. Adding it first makes the cast round down.
        let last = heights.cells(level) + 1.0;
        let [min, max] =
            [-reach_m, reach_m].map(|side| ((centre.xz() + side) / spacing_m + 1.0).clamp(DVec2::ZERO, last));
        self.area = Rect { min: min.as_ivec2() - 1, max: max.as_ivec2() + 1 };
        self.width = self.area.size().x as usize;
        (self.corner_m, self.cell_m) =
            ((self.area.min.as_dvec2() * spacing_m - centre.xz()).as_vec2(), spacing_m.as_vec2());
        self.per_m = self.cell_m.recip();
        self.heights_m.resize(self.area.size().element_product() as usize, 0.0);
        tiles.read(heights, level, self.area, &mut self.heights_m);
        let (base_m, rest_m) = (centre.y as f32, (centre.y - f64::from(centre.y as f32)) as f32);
        self.heights_m.iter_mut().for_each(|height_m| *height_m = *height_m - base_m - rest_m);
        self.bound();
    }

    fn bound(&mut self) {
        let (all, width) = (&self.heights_m, self.width);
        let [a, b, c, d] = [0, width - 1, all.len() - width, all.len() - 1].map(|index| all[index]);
        let rise_m = 0.5 * Vec2::new(b - a + d - c, c - a + d - b) / (self.area.size() - 1).as_vec2();
        let (mut above_m, mut highest_m, mut row_m) = (f32::MIN, f32::MIN, 0.0);
        for row in all.chunks_exact(width) {
            let mut plane_m = row_m;
            for &height_m in row {
                (above_m, highest_m) = (greater(above_m, height_m - plane_m), greater(highest_m, height_m));
                plane_m += rise_m.x;
            }
            row_m += rise_m.y;
        }
        (self.up, self.highest_m) = (normal_of(rise_m * self.per_m), highest_m);
        self.top_m = self.up.dot(Vec3::new(self.corner_m.x, above_m, self.corner_m.y));
    }

    fn corners(&self, index: usize) -> [f32; 4] {
        let cell = &self.heights_m[index..index + self.width + 2];
        [cell[0], cell[1], cell[self.width], cell[self.width + 1]]
    }

    /// The height and the slope at `t` across a cell.
    fn within(&self, [a, b, c, d]: [f32; 4], t: Vec2) -> (f32, Vec2) {
        let (north, south) = (a + (b - a) * t.x, c + (d - c) * t.x);
        (north + (south - north) * t.y, Vec2::new(b - a + (d - c - b + a) * t.y, south - north) * self.per_m)
    }

    /// The height and the slope.
    pub fn under(&self, point: Vec3) -> (f32, Vec2) {
        let at = (point.xz() - self.corner_m) * self.per_m;
        let cell = at.as_ivec2().min(self.area.size() - 2).max(IVec2::ZERO);
        let t = (at - cell.as_vec2()).max(Vec2::ZERO).min(Vec2::ONE);
        self.within(self.corners(cell.y as usize * self.width + cell.x as usize), t)
    }

    /// A point of the body, against the tangent plane under it.
    pub fn touch_point(&self, point: Vec3, feature: u32) -> Option<Touch> {
        let against = |at: Vec3| {
            let (height_m, slope) = self.under(at);
            let normal = normal_of(slope);
            Touch { point, normal, gap_m: (point - at.with_y(height_m)).dot(normal), feature }
        };
        let touch = against(point);
        if touch.gap_m >= -DEEP_M {
            // The plane of a cliff goes on above its top, where there is nothing to hit.
            return (touch.normal.y > 0.5 || point.y <= self.highest_m).then_some(touch);
        }
        // In a cliff, the way out is back towards the centre and not up to the top.
        let halve = |[free, buried]: [Vec3; 2], _| {
            let middle = free.midpoint(buried);
            if middle.y < self.under(middle).0 { [free, middle] } else { [middle, buried] }
        };
        let entry = against((0..8).fold([Vec3::ZERO, point], halve)[1]);
        Some(if entry.gap_m > 0.5 * touch.gap_m { Touch { gap_m: entry.gap_m.min(-DEEP_M), ..entry } } else { touch })
    }

    /// Each place where the ground comes nearer to a ball than it does all round, if that is within `margin_m`.
    pub fn touch_ball(&mut self, centre: Vec3, radius_m: f32, margin_m: f32, feature: u32, out: &mut Vec<Touch>) {
        let (reach_m, clear_m) = (radius_m + margin_m, (centre.dot(self.up) - self.top_m).max(0.0));
        if clear_m > reach_m {
            return;
        }
        // Only the cap of it that is below the top can meet anything.
        let rim_m = (reach_m * reach_m - clear_m * clear_m).sqrt();
        let [base, pole] = [clear_m, reach_m].map(|depth_m| (centre - self.up * depth_m).xz());
        let cap = [base.min(pole) - rim_m, base.max(pole) + rim_m];
        self.nearest.clear();
        self.distances_m.clear();
        self.distances_m.resize(self.heights_m.len() + 2 * self.width + 2, f32::MAX);
        let [min, max] = cap.map(|corner| ((corner - self.corner_m) * self.per_m).as_ivec2());
        for cell in (Rect { min, max: max + 1 }).clamped_to(self.area.size() - 1).cells() {
            let index = cell.y as usize * self.width + cell.x as usize;
            if let Some((is_inner, normal, distance_m)) = self.nearest_in(cell, index, centre, reach_m) {
                let touch = Touch { point: centre - normal * radius_m, normal, gap_m: distance_m - radius_m, feature };
                self.distances_m[index + self.width + 1] = touch.gap_m;
                self.nearest.push((index, is_inner, touch));
            }
        }
        // The rim of a cell is no obstacle if the next cell comes nearer.
        let is_least = |index: usize, gap_m: f32| {
            (0..3).all(|row| self.distances_m[index + row * self.width..][..3].iter().all(|&other_m| gap_m <= other_m))
        };
        let found = self.nearest.iter().filter(|(index, is_inner, touch)| *is_inner || is_least(*index, touch.gap_m));
        out.extend(found.zip(feature..).map(|(&(.., touch), feature)| Touch { feature, ..touch }));
    }

    /// Whether the point of a cell that is nearest to `to` is off its rim, the way from there, and how far it is.
    fn nearest_in(&self, cell: IVec2, index: usize, to: Vec3, reach_m: f32) -> Option<(bool, Vec3, f32)> {
        let (corners, from_corner) = (self.corners(index), to.xz() - self.corner_m - cell.as_vec2() * self.cell_m);
        let aside = from_corner - from_corner.max(Vec2::ZERO).min(self.cell_m);
        let above_m = greater(0.0, to.y - corners.into_iter().fold(f32::MIN, greater));
        if aside.length_squared() + above_m * above_m > reach_m * reach_m {
            return None;
        }
        let offset_at = |t: Vec2| {
            let ((height_m, slope), level) = (self.within(corners, t), from_corner - t * self.cell_m);
            (Vec3::new(level.x, to.y - height_m, level.y), slope)
        };
        // A cell is nearly flat, so two projections onto its tangent planes are enough.
        let (mut t, mut is_inner) = ((from_corner - aside) * self.per_m, false);
        for _ in 0..2 {
            let (offset, slope) = offset_at(t);
            let foot = (from_corner + slope * (offset.y - slope.dot(offset.xz())) / (1.0 + slope.length_squared()))
                * self.per_m;
            t = foot.max(Vec2::ZERO).min(Vec2::ONE);
            is_inner = t == foot;
        }
        let (offset, slope) = offset_at(t);
        let (face, distance_m) = (normal_of(slope), offset.length());
        if is_inner || distance_m < 1e-4 {
            return (distance_m <= reach_m).then_some((is_inner, face, offset.dot(face)));
        }
        let side = if offset.dot(face) < 0.0 && to.y < self.under(to).0 { -1.0 } else { 1.0 };
        (distance_m <= reach_m).then(|| (false, offset * (side / distance_m), side * distance_m))
    }

    /// Tests the samples that stand above their neighbours, and reach `least_m` along `up`, against a body. `nearest`
    /// gives the way from a point into the body, and the gap.
    pub fn touch_bumps(&self, least_m: f32, nearest: impl Fn(Vec3) -> Option<(Vec3, f32)>, out: &mut Vec<Touch>) {
        let rows = self.heights_m.chunks_exact(self.width);
        for (((y, north), row), south) in (1..).zip(rows.clone()).zip(rows.clone().skip(1)).zip(rows.skip(2)) {
            for (x, &[west, here, east]) in (1..).zip(row.array_windows()) {
                let [west, east, north, south] = [west, east, north[x], south[x]].map(|height_m| height_m - here);
                let bends = Vec2::new(west + east, north + south);
                if bends.x > BUMP_M || bends.y > BUMP_M || bends.x + bends.y > -BUMP_M {
                    continue;
                }
                let cell = IVec2::new(x as i32, y);
                let xz = self.corner_m + cell.as_vec2() * self.cell_m;
                let sample = Vec3::new(xz.x, here, xz.y);
                let Some((normal, gap_m)) = (sample.dot(self.up) >= least_m).then(|| nearest(sample)).flatten() else {
                    continue;
                };
                // It bears on a face only if none of its neighbours reaches further that way.
                let aside = normal.xz() * self.cell_m;
                let ahead = [(west, -aside.x), (east, aside.x), (north, -aside.y), (south, aside.y)];
                if ahead.iter().all(|(rise_m, aside_m)| rise_m * normal.y + aside_m <= BUMP_M) {
                    let place = (self.area.min + cell) & 0xfff;
                    let feature = 1 << 24 | (place.y << 12 | place.x) as u32;
                    out.push(Touch { point: sample + normal * gap_m, normal, gap_m, feature });
                }
            }
        }
    }
}

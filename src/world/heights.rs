//! The terrain as a pyramid of levels. Level 0 is the data, each level above keeps every second sample of the one
//! below, and the levels below 0 are made on demand by subdivision.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::grid::Grid;
use super::import::Source;
use super::pyramid::{Level, Pyramid};
use super::relief::Relief;
use super::subdivision::{self, Stencil};
use crate::math::{Aabb, Rect};

/// Subdivision goes on until samples are this close, or for this many steps.
const FINEST_SPACING_M: f64 = 0.3;
const MAX_SUBDIVISIONS: i32 = 8;

/// The terrain as a pyramid. Level 0 is the data, each level above has half the samples a side, and those below 0 are
/// subdivided from it.
#[derive(Clone)]
pub struct Heights {
    pub(super) pyramid: Pyramid,
    /// What they were read from.
    pub(super) source: Option<Arc<Source>>,
    spacing_m: DVec2,
    finest_level: i32,
    held_level: i32,
    pub(super) displacement_m: f32,
    pub(super) range_m: [f32; 2],
}

impl Heights {
    /// `size` samples, at least two each way. No point of the surface is displaced by more than `displacement_m`.
    pub fn new(size: IVec2, spacing_m: DVec2, displacement_m: f32, height_at: impl Fn(IVec2) -> f32 + Sync) -> Self {
        let data = Grid::new(size, height_at);
        let (nothing, merge) = (Relief::NOTHING, Relief::merged);
        let of_pages =
            data.pages.par_iter().map(|page| page.samples().iter().copied().fold(nothing, Relief::with_height));
        let Relief { low_m, high_m, .. } = of_pages.reduce(|| nothing, merge);
        Self::of_pyramid(Pyramid::build(data, None, |_| ()), [low_m, high_m], spacing_m, displacement_m)
    }

    pub(super) fn of_pyramid(pyramid: Pyramid, range_m: [f32; 2], spacing_m: DVec2, displacement_m: f32) -> Self {
        let subdivisions = (spacing_m.max_element() / FINEST_SPACING_M).log2().ceil() as i32;
        let finest_level = -subdivisions.clamp(i32::from(displacement_m > 0.0), MAX_SUBDIVISIONS);
        let held_level = pyramid.held_level() as i32;
        Self { pyramid, source: None, spacing_m, finest_level, held_level, displacement_m, range_m }
    }

    /// 0, or below it if the data is subdivided.
    pub fn finest_level(&self) -> i32 {
        self.finest_level
    }

    /// The coarsest.
    pub fn top_level(&self) -> i32 {
        self.pyramid.levels.len() as i32 - 1
    }

    /// The finest level of the data that is wholly in memory, as are all above it. It is 0 unless the map is large.
    pub fn held_level(&self) -> i32 {
        self.held_level
    }

    /// The number of samples each way at level 0.
    pub fn size(&self) -> IVec2 {
        self.pyramid.levels[0].grid.size
    }

    /// The latitude and longitude of the centre in degrees, if the file tells.
    pub fn place(&self) -> Option<[f64; 2]> {
        self.source.as_ref()?.place()
    }

    /// Those that the heights were read from, each tile of a folder among them.
    pub fn files(&self) -> &[PathBuf] {
        self.source.as_ref().map_or(&[], |source| source.files())
    }

    /// Fails once a page could not be read from the disk. Level ground stands in for such a page.
    pub fn check(&self) -> Result<()> {
        self.pyramid.pager.as_ref().map_or(Ok(()), |pager| pager.check())
    }

    /// East-west and north-south.
    pub fn spacing_m(&self, level: i32) -> DVec2 {
        self.spacing_m * power_of_two(level)
    }

    /// The map's width and depth in cells of `level`. Above level 0 the last cell may be only partly on the map.
    pub fn cells(&self, level: i32) -> DVec2 {
        (self.size() - 1).as_dvec2() * power_of_two(-level)
    }

    /// The lowest and highest sample. An edit may widen this, and only its undoing narrows it again.
    pub fn range_m(&self) -> [f32; 2] {
        self.range_m
    }

    /// The samples of level 0.
    pub fn whole(&self) -> Rect {
        Rect::new(IVec2::ZERO, self.size())
    }

    /// Around the samples.
    pub fn bounds(&self) -> Aabb {
        let ([low, high], extent) = (self.range_m.map(f64::from), self.cells(0) * self.spacing_m);
        Aabb { min: DVec3::new(0.0, low, 0.0), max: DVec3::new(extent.x, high, extent.y) }
    }

    /// The most by which a level below 0 moves the samples that it adds.
    pub fn displacement_at(&self, level: i32) -> f32 {
        // Each level has half the share of the one before, so that every scale is equally rough.
        self.displacement_m * power_of_two(level) as f32 / (1.0 - power_of_two(self.finest_level) as f32)
    }

    /// Whether `read` would find this whole area in memory. It never waits, but loads the rest in the background.
    pub fn fetch(&self, level: i32, area: Rect) -> bool {
        match usize::try_from(level) {
            Ok(level) => self.pyramid.levels[level].grid.fetch(area),
            Err(_) => self.fetch(level + 1, subdivision::support(area)),
        }
    }

    /// Copies the samples in `area` of `level` to `out`, row by row. Outside the map, its edge goes on.
    /// It waits for the disk unless `fetch` says otherwise.
    pub fn read(&self, level: i32, area: Rect, out: &mut [f32]) {
        if level >= 0 {
            return self.pyramid.levels[level as usize].grid.read(area, out);
        }
        let support = subdivision::support(area);
        let mut coarse = vec![0.0; support.size().element_product() as usize];
        self.read(level + 1, support, &mut coarse);
        let coarse_at = |cell: IVec2| coarse[(cell - support.min).dot(IVec2::new(1, support.size().x)) as usize];
        let displacement_m = self.displacement_at(level);
        for (height, cell) in out.iter_mut().zip(area.cells()) {
            *height = subdivision::refine(coarse_at, cell, level, displacement_m);
        }
    }

    /// The height of the drawn surface under `point`. Outside the map, that of the nearest edge.
    pub fn ground_under(&self, point: DVec3) -> f64 {
        self.height_at(self.finest_level, point.xz())
    }

    /// The rise over the run, across two cells of the data.
    pub fn slope_at(&self, xz_m: DVec2) -> f64 {
        let rise = |step_m: DVec2| {
            let [back, on] = [xz_m - step_m, xz_m + step_m].map(|at| at.clamp(DVec2::ZERO, self.bounds().max.xz()));
            (self.height_at(0, on) - self.height_at(0, back)) / on.distance(back).max(1e-9)
        };
        DVec2::from(DVec2::AXES.map(|axis| rise(axis * self.spacing_m))).length()
    }

    /// `height_at` the finest level from `level` up that needs no wait for the disk.
    pub fn height_at_hand(&self, level: i32, xz_m: DVec2) -> f64 {
        let is_there = |level: &i32| {
            let at = (xz_m / self.spacing_m(*level)).clamp(DVec2::ZERO, self.cells(*level));
            self.fetch((*level).max(0), behind_cell(*level, at.as_ivec2()))
        };
        self.height_at((level..self.held_level()).find(is_there).unwrap_or(level.max(self.held_level())), xz_m)
    }

    /// Bilinear in the samples of `level`.
    pub fn height_at(&self, level: i32, xz_m: DVec2) -> f64 {
        let at = (xz_m / self.spacing_m(level)).clamp(DVec2::ZERO, self.cells(level));
        let cell = at.as_ivec2();
        let ([a, b, c, d], t) = (self.corners(level, cell).map(f64::from), at - cell.as_dvec2());
        (a + (b - a) * t.x) * (1.0 - t.y) + (c + (d - c) * t.x) * t.y
    }

    /// What `read` gives for one cell, several times as fast below level 0.
    fn corners(&self, level: i32, cell: IVec2) -> [f32; 4] {
        if level >= 0 {
            let [[a, b], [c, d]] = self.pyramid.levels[level as usize].grid.square(cell);
            return [a, b, c, d];
        }
        let mut stencil: Stencil = self.pyramid.levels[0].grid.square(behind_cell(level, cell).min);
        for finer in (level..0).rev() {
            let own = cell >> (finer - level);
            let four = subdivision::split(&stencil, own & !1, finer, self.displacement_at(finer));
            let [x, y] = (own & 1).as_usizevec2().to_array();
            stencil.iter_mut().zip(&four[y..]).for_each(|(row, wider)| row.copy_from_slice(&wider[x..x + 6]));
        }
        [stencil[2][2], stencil[2][3], stencil[3][2], stencil[3][3]]
    }

    /// Over these cells of `level`. It never waits, so for a small area below level 0 the bounds are looser until
    /// `fetch` holds for it.
    pub fn relief(&self, level: i32, cells: Rect) -> Relief {
        let Level { grid, blocks } = &self.pyramid.levels[level.max(0) as usize];
        let stored_cells = cells.coarsened(1 << (-level).max(0));
        let mut relief = blocks.relief(stored_cells);
        if level < 0
            && stored_cells.size().max_element() <= 16
            && let Some(samples) = grid.peek(Rect { max: stored_cells.max + 1, ..stored_cells })
        {
            // A block would be far larger than the area, so its bounds would be far too loose.
            let tight = samples.into_iter().fold(Relief::NOTHING, Relief::with_height).widened(2.0 * relief.error_m);
            relief = Relief { error_m: relief.error_m, ..tight };
        }
        // Each subdivision leaves about a third of the error. Ground that is missed by more than a cell in height is
        // a cliff, which is then missed by at most a cell sideways.
        let smooth_m = (relief.error_m * 3.0_f32.powi(level.min(0))).min(self.spacing_m(level).max_element() as f32);
        let displaced_m: f32 = (self.finest_level..level.min(0)).map(|finer| self.displacement_at(finer)).sum();
        Relief { error_m: smooth_m + displaced_m, ..relief.widened(1.25 * self.displacement_m) }
    }
}

/// The stored samples that a cell's corners depend on: its own, or below level 0 a stencil of the data.
fn behind_cell(level: i32, cell: IVec2) -> Rect {
    if level >= 0 { Rect::new(cell, IVec2::splat(2)) } else { Rect::new((cell >> -level) - 2, IVec2::splat(6)) }
}

fn power_of_two(exponent: i32) -> f64 {
    if exponent >= 0 { f64::from(1 << exponent) } else { 1.0 / f64::from(1 << -exponent) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Hills, noise and a tall cliff.
    fn rugged(size: IVec2, displacement_m: f32) -> Heights {
        Heights::new(size, DVec2::new(3.0, 4.0), displacement_m, |cell| {
            let noise = ((cell.x * 7919 + cell.y * cell.y * 4729) % 101) as f32 / 30.0;
            40.0 * (cell.x as f32 * 0.11).sin() + noise + if cell.x + cell.y > 60 { 500.0 } else { 0.0 }
        })
    }

    fn sample(heights: &Heights, level: i32, cell: IVec2) -> f32 {
        let mut out = [0.0];
        heights.read(level, Rect::new(cell, IVec2::ONE), &mut out);
        out[0]
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(40))]

        #[test]
        fn each_level_is_a_subset_of_the_one_below(size in [2..150, 2..150], cell in [-3..60, -3..60]) {
            let (heights, cell) = (rugged(size.into(), 0.5), IVec2::from(cell));
            for level in heights.finest_level()..heights.top_level() {
                prop_assert_eq!(sample(&heights, level, 2 * cell), sample(&heights, level + 1, cell));
            }
        }

        #[test]
        fn a_cell_has_the_corners_that_are_read(size in [2..40, 2..40], cell in [0..700, 0..700], level in -4..0) {
            let (heights, mut read) = (rugged(size.into(), 0.5), [0.0; 4]);
            heights.read(level, Rect::new(cell.into(), IVec2::splat(2)), &mut read);
            prop_assert_eq!(heights.corners(level, cell.into()), read);
        }

        #[test]
        fn relief_bounds_the_surface(size in [2..150, 2..150], at in [0.0..1.0, 0.0..1.0], side in 1..40) {
            let heights = rugged(size.into(), 0.5);
            let xz = DVec2::from(at) * heights.bounds().size().xz();
            let height = heights.height_at(heights.finest_level(), xz) as f32;
            for level in heights.finest_level()..=heights.top_level() {
                let relief = heights.relief(level, Rect::new((xz / heights.spacing_m(level)).as_ivec2(), IVec2::splat(side)));
                prop_assert!((relief.low_m..=relief.high_m).contains(&height), "level {level}: {height} in {relief:?}");
            }
        }
    }

    #[test]
    fn displacement_roughens_a_plane_by_about_the_amount_asked() {
        let heights = Heights::new(IVec2::splat(20), DVec2::splat(2.0), 0.4, |_| 100.0);
        let mut fine = vec![0.0; 100 * 100];
        heights.read(heights.finest_level(), Rect::new(IVec2::ZERO, IVec2::splat(100)), &mut fine);
        let most = fine.iter().map(|height| (height - 100.0).abs()).fold(0.0, f32::max);
        assert!((0.25..=0.4).contains(&most), "{most}");
    }
}

//! Where a ray meets the drawn ground. It goes down the pyramid's blocks to the data's cells, and subdivides only
//! those cells that it passes close to.

use glam::{DVec3, IVec2, Vec3Swizzles};

use super::ray::{Ray, Span};
use crate::math::{Rect, greater};
use crate::world::Heights;
use crate::world::relief::BLOCK_CELLS;
use crate::world::subdivision::{self, Stencil};

/// A block's samples, and the border that its cells' stencils need.
const WINDOW_SIDE: usize = BLOCK_CELLS as usize + 5;
/// Later subdivision can carry a displacement a quarter as far again, in each of two directions.
const OVERSHOOT: f64 = 1.25 * 1.25;
/// More than the rounding of heights can add up to.
const ROUNDING_M: f64 = 0.05;
/// Neighbouring cells overlap by this, so that a hit on their border is not lost to both.
const OVERLAP_M: f64 = 1e-6;

struct Descent<'a> {
    heights: &'a Heights,
    /// X and Z count cells of level 0.
    ray: Ray,
    /// What each subdivision displaces by, from the first on.
    displacements_m: Vec<f32>,
}

/// The distance to where `ray` first goes into the ground from above.
pub(super) fn distance(heights: &Heights, ray: &Ray, within_m: f64) -> Option<f64> {
    let (spacing_m, cells) = (heights.spacing_m(0), heights.cells(0));
    let unit = DVec3::new(spacing_m.x, 1.0, spacing_m.y);
    let ray = Ray { origin: ray.origin / unit, direction: ray.direction / unit };
    let over_map = ray.between(2, [0.0, cells.y], ray.between(0, [0.0, cells.x], [0.0, within_m])?)?;
    let displacements_m = (heights.finest_level()..0).rev().map(|level| heights.displacement_at(level)).collect();
    let top = heights.top_level();
    let blocks = Rect::new(IVec2::ZERO, heights.cells(top).ceil().as_ivec2()).coarsened(BLOCK_CELLS);
    Descent { heights, ray, displacements_m }.blocks(top, blocks, over_map)
}

impl Descent<'_> {
    fn blocks(&self, level: i32, blocks: Rect, span: Span) -> Option<f64> {
        self.ray.over(blocks, f64::from(BLOCK_CELLS << level), span).find_map(|(block, span)| {
            let cells = Rect::new(block * BLOCK_CELLS, IVec2::splat(BLOCK_CELLS));
            let relief = self.heights.relief(level, cells);
            let range_m = [f64::from(relief.low_m) - ROUNDING_M, f64::from(relief.high_m) + ROUNDING_M];
            let span = self.ray.between(1, range_m, span)?;
            match level {
                0 => self.block(cells, relief.error_m, span),
                _ => self.blocks(level - 1, Rect::new(2 * block, IVec2::splat(2)), span),
            }
        })
    }

    fn block(&self, cells: Rect, error_m: f32, span: Span) -> Option<f64> {
        let mut window = [[0.0; WINDOW_SIDE]; WINDOW_SIDE];
        self.heights.read(0, Rect::new(cells.min - 2, IVec2::splat(WINDOW_SIDE as i32)), window.as_flattened_mut());
        // The block's error is a sixth of its greatest bend, which bounds those of its cells.
        self.cells(0, cells, &window, self.slack_m(0, 6.0 * error_m), span)
    }

    /// How far the finest surface can stray from a cell of `level` whose second differences add up to `bend_m`.
    fn slack_m(&self, level: i32, bend_m: f32) -> f64 {
        let displaced_m: f32 = self.displacements_m[level.unsigned_abs() as usize..].iter().sum();
        f64::from(bend_m) / 3.0 + OVERSHOOT * f64::from(displaced_m) + ROUNDING_M
    }

    /// `window` holds the stencils of `cells`, from none of which the finest surface strays by more than `slack_m`.
    fn cells<const COLUMNS: usize, const ROWS: usize>(
        &self,
        level: i32,
        cells: Rect,
        window: &[[f32; COLUMNS]; ROWS],
        slack_m: f64,
        span: Span,
    ) -> Option<f64> {
        let side = 1.0 / f64::from(1 << -level);
        self.ray.over(cells, side, span).find_map(|(cell, span)| {
            let [x, y] = (cell - cells.min).as_usizevec2().to_array();
            let corners = [window[y + 2][x + 2], window[y + 2][x + 3], window[y + 3][x + 2], window[y + 3][x + 3]];
            let gap = Gap::new(&self.ray, cell, side, corners, span);
            let Some(&displacement_m) = self.displacements_m.get(level.unsigned_abs() as usize) else {
                return Some(span[0] + gap.closes()?);
            };
            let least_m = Some(gap.least_m()).filter(|&least_m| least_m <= slack_m)?;
            let stencil = std::array::from_fn(|row| std::array::from_fn(|column| window[y + row][x + column]));
            let slack_m = Some(self.slack_m(level, bend_m(&stencil))).filter(|&slack_m| least_m <= slack_m)?;
            let finer = subdivision::split(&stencil, 2 * cell, level - 1, displacement_m);
            self.cells(level - 1, Rect::new(2 * cell, IVec2::splat(2)), &finer, 2.0 * slack_m, span)
        })
    }
}

/// The greatest second difference along X and the greatest along Z, added.
fn bend_m(stencil: &Stencil) -> f32 {
    let (mut along, mut across) = ([0.0; 4], [0.0; 4]);
    for [north, row, south] in stencil.array_windows() {
        for x in 0..4 {
            along[x] = greater(along[x], (row[x] + row[x + 2] - 2.0 * row[x + 1]).abs());
            across[x] = greater(across[x], (north[x + 1] + south[x + 1] - 2.0 * row[x + 1]).abs());
        }
    }
    along.into_iter().fold(0.0, greater) + across.into_iter().fold(0.0, greater)
}

/// The ray's height over a bilinear cell: `a s² + b s + c`, at `s` metres past where it comes in.
struct Gap {
    a: f64,
    b: f64,
    c: f64,
    length_m: f64,
}

impl Gap {
    fn new(ray: &Ray, cell: IVec2, side: f64, corners: [f32; 4], [near, far]: Span) -> Self {
        let ([first, east, south, last], entry) = (corners.map(f64::from), ray.at(near));
        let (at, speed) = (entry.xz() / side - cell.as_dvec2(), ray.direction.xz() / side);
        let (east, south, twist) = (east - first, south - first, first - east - south + last);
        Self {
            a: -twist * speed.x * speed.y,
            b: ray.direction.y - (east + twist * at.y) * speed.x - (south + twist * at.x) * speed.y,
            c: entry.y - (first + east * at.x + south * at.y + twist * at.x * at.y),
            length_m: far - near,
        }
    }

    /// How near the ray comes to the cell, from above or below.
    fn least_m(&self) -> f64 {
        let Self { a, b, c, length_m } = *self;
        let turn = if a == 0.0 { 0.0 } else { (-0.5 * b / a).clamp(0.0, length_m) };
        let [turn, end] = [turn, length_m].map(|s| (a * s + b) * s + c);
        c.min(turn).min(end).max(-c.max(turn).max(end)).max(0.0)
    }

    /// The root at which it falls, in whichever form does not cancel.
    fn closes(&self) -> Option<f64> {
        let Self { a, b, c, length_m } = *self;
        let root = (b * b - 4.0 * a * c).sqrt();
        let s = if b < 0.0 { 2.0 * c / (root - b) } else { -(b + root) / (2.0 * a) };
        (-OVERLAP_M..=length_m + OVERLAP_M).contains(&s).then_some(s)
    }
}

//! Height bounds and measured errors for blocks of each level, so that the quadtree never has to look at samples.

use glam::IVec2;
use rayon::prelude::*;

use super::grid::Grid;
use crate::math::Rect;

/// Cells of its own level along a block's side.
const BLOCK_CELLS: i32 = 16;

/// What is known about the ground over some area, at one level.
#[derive(Clone, Copy, Debug)]
pub struct Relief {
    /// The finest surface stays between these.
    pub low_m: f32,
    pub high_m: f32,
    /// About how far this level's surface strays from the finest.
    pub error_m: f32,
}

impl Relief {
    pub(super) const NOTHING: Self = Self { low_m: f32::INFINITY, high_m: f32::NEG_INFINITY, error_m: 0.0 };

    pub(super) fn with_height(self, height_m: f32) -> Self {
        self.merged(Self { low_m: height_m, high_m: height_m, error_m: 0.0 })
    }

    pub(super) fn widened(self, by_m: f32) -> Self {
        Self { low_m: self.low_m - by_m, high_m: self.high_m + by_m, ..self }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            low_m: self.low_m.min(other.low_m),
            high_m: self.high_m.max(other.high_m),
            error_m: self.error_m.max(other.error_m),
        }
    }
}

#[derive(Clone, Copy)]
struct Block {
    relief: Relief,
    /// The largest sum of the second differences along X and along Z.
    bend_m: f32,
}

#[derive(Clone)]
pub(super) struct Blocks {
    size: IVec2,
    blocks: Vec<Block>,
}

impl Blocks {
    /// `finer` is the level below. The data itself has none.
    pub fn new(grid: &Grid, finer: Option<&Self>) -> Self {
        let area = Rect::new(IVec2::ZERO, grid.size).coarsened(BLOCK_CELLS);
        let measure = |at: IVec2| {
            let Block { relief: own, bend_m } = Block::measure(grid, at);
            let relief = match finer {
                // Subdivision moves a midpoint an eighth of the bend off its chord, and a third as much again later.
                None => Relief { error_m: bend_m / 6.0, ..own.widened(bend_m / 3.0) },
                // A sample that this level leaves out lies half its second difference off the chord.
                Some(finer) => finer
                    .within(Rect::new(2 * at, IVec2::splat(2)))
                    .map(|child| Relief { error_m: child.relief.error_m + child.bend_m / 2.0, ..child.relief })
                    .fold(own, Relief::merged),
            };
            Block { relief, bend_m }
        };
        Self { size: area.max, blocks: Vec::from_iter(area.cells()).into_par_iter().map(measure).collect() }
    }

    /// Over these cells of the level.
    pub fn relief(&self, cells: Rect) -> Relief {
        self.within(cells.coarsened(BLOCK_CELLS)).map(|block| block.relief).fold(Relief::NOTHING, Relief::merged)
    }

    /// Outside the grid, its edge goes on.
    fn within(&self, blocks: Rect) -> impl Iterator<Item = Block> {
        let clamped =
            Rect { min: blocks.min.clamp(IVec2::ZERO, self.size - 1), max: blocks.max.clamp(IVec2::ONE, self.size) };
        clamped.cells().map(|at| self.blocks[(at.y * self.size.x + at.x) as usize])
    }
}

impl Block {
    fn measure(grid: &Grid, at: IVec2) -> Self {
        const SAMPLES: usize = BLOCK_CELLS as usize + 1;
        let mut window = [[0.0; SAMPLES + 2]; SAMPLES + 2];
        grid.read(Rect::new(at * BLOCK_CELLS - 1, IVec2::splat(SAMPLES as i32 + 2)), window.as_flattened_mut());
        // One running value for each column, which lets the compiler use vectors.
        let (mut low, mut high, mut bend) =
            ([f32::INFINITY; SAMPLES], [f32::NEG_INFINITY; SAMPLES], [0.0_f32; SAMPLES]);
        for [north, row, south] in window.array_windows() {
            for x in 0..SAMPLES {
                let height = row[x + 1];
                let along = (row[x] + row[x + 2] - 2.0 * height).abs();
                let across = (north[x + 1] + south[x + 1] - 2.0 * height).abs();
                (low[x], high[x], bend[x]) = (low[x].min(height), high[x].max(height), bend[x].max(along + across));
            }
        }
        let relief = low.into_iter().chain(high).fold(Relief::NOTHING, Relief::with_height);
        Self { relief, bend_m: bend.into_iter().fold(0.0, f32::max) }
    }
}

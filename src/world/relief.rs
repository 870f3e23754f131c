//! Height bounds and measured errors for blocks of each level, so that the quadtree never has to look at samples.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::IVec2;
use multiversion::multiversion;
use rayon::prelude::*;

use super::scale::Linear;
use super::shared::{Shared, Table};
use crate::math::{Rect, greater, lesser};

/// Cells of its own level along a block's side.
pub(super) const BLOCK_CELLS: i32 = 16;

/// What is known about the ground over some area, at one level.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Relief {
    /// The finest surface stays between these.
    pub low_m: f32,
    /// The upper of the two.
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

    /// Over both areas.
    pub fn merged(self, other: Self) -> Self {
        Self {
            low_m: self.low_m.min(other.low_m),
            high_m: self.high_m.max(other.high_m),
            error_m: self.error_m.max(other.error_m),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Block {
    relief: Relief,
    /// The largest sum of the second differences along X and along Z.
    bend_m: f32,
}

#[derive(Clone)]
pub(super) struct Blocks {
    size: IVec2,
    /// Row by row, as they were built.
    pub blocks: Shared<Vec<Block>>,
    /// The rows that have been measured again since, so that an edit need not copy the others.
    revised: Table<Option<Arc<[Block]>>>,
}

impl Blocks {
    /// For a level of `samples`, and still to be measured.
    pub fn new(samples: IVec2) -> Self {
        let size = Rect::new(IVec2::ZERO, samples).coarsened(BLOCK_CELLS).max;
        let blocks = bytemuck::zeroed_vec(size.element_product() as usize).into();
        Self { size, blocks, revised: (0..size.y).map(|_| None).collect() }
    }

    /// Stores those of `blocks`, the rows of `area`, that belong to the level.
    pub fn set(&mut self, area: Rect, blocks: &[Block]) {
        let all = &mut *self.blocks;
        for (at, &block) in area.cells().zip(blocks).filter(|(at, _)| at.cmplt(self.size).all()) {
            all[(at.y * self.size.x + at.x) as usize] = block;
        }
    }

    /// Like `set`, for a level that clones may share.
    pub fn revise(&mut self, area: Rect, blocks: &[Block]) {
        let (width, columns) = (self.size.x as usize, area.min.x as usize..area.max.x.min(self.size.x) as usize);
        for (y, new) in (area.min.y as usize..self.size.y as usize).zip(blocks.chunks(area.size().x as usize)) {
            let row = self.revised[y].get_or_insert_with(|| self.blocks[y * width..][..width].into());
            Arc::make_mut(row)[columns.clone()].copy_from_slice(&new[..columns.len()]);
        }
    }

    pub fn rescale(&mut self, metres: Linear) {
        let gain = metres.gain.abs() as f32;
        self.blocks.par_iter_mut().for_each(|Block { relief, bend_m }| {
            let [low_m, high_m] = metres.of_range([relief.low_m, relief.high_m]);
            (*relief, *bend_m) = (Relief { low_m, high_m, error_m: relief.error_m * gain }, *bend_m * gain);
        });
    }

    /// Over these cells of the level.
    pub fn relief(&self, cells: Rect) -> Relief {
        self.within(cells.coarsened(BLOCK_CELLS)).map(|block| block.relief).fold(Relief::NOTHING, Relief::merged)
    }

    /// Outside the grid, its edge goes on.
    fn within(&self, blocks: Rect) -> impl Iterator<Item = Block> {
        let (Rect { min, max }, width) = (blocks.clamped_to(self.size), self.size.x as usize);
        (min.y as usize..max.y as usize).flat_map(move |y| {
            let row = self.revised[y].as_deref().unwrap_or_else(|| &self.blocks[y * width..]);
            row.get(min.x as usize..max.x as usize).unwrap_or_default().iter().copied()
        })
    }
}

/// The blocks of a square whose first is `corner`, row by row. `window` has their samples and one more all round.
/// `finer` is the level below; the data itself has none.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn measure<const SIDE: usize>(window: &[[f32; SIDE]], corner: IVec2, finer: Option<&Blocks>) -> Vec<Block> {
    const CELLS: usize = BLOCK_CELLS as usize;
    let mut blocks = Vec::with_capacity((SIDE / CELLS).pow(2));
    for (y, rows) in (0..).zip(window.windows(CELLS + 3).step_by(CELLS)) {
        // One running value for each column, which lets the compiler use vectors.
        let (mut low, mut high, mut bend) = ([f32::INFINITY; SIDE], [f32::NEG_INFINITY; SIDE], [0.0; SIDE]);
        for [north, row, south] in rows.array_windows() {
            for x in 0..SIDE - 2 {
                let height = row[x + 1];
                let along = (row[x] + row[x + 2] - 2.0 * height).abs();
                let across = (north[x + 1] + south[x + 1] - 2.0 * height).abs();
                (low[x], high[x]) = (lesser(low[x], height), greater(high[x], height));
                bend[x] = greater(bend[x], along + across);
            }
        }
        blocks.extend((0..SIDE / CELLS).map(|x| {
            let [low, high, bend] = [&low, &high, &bend].map(|columns| columns[x * CELLS..][..=CELLS].iter().copied());
            let (low_m, high_m) = (low.fold(f32::INFINITY, lesser), high.fold(f32::NEG_INFINITY, greater));
            let own = Block { relief: Relief { low_m, high_m, error_m: 0.0 }, bend_m: bend.fold(0.0, greater) };
            own.with_detail(corner + IVec2::new(x as i32, y), finer)
        }));
    }
    blocks
}

impl Block {
    /// Adds what lies between the samples.
    fn with_detail(self, at: IVec2, finer: Option<&Blocks>) -> Self {
        let relief = match finer {
            // Subdivision moves a midpoint an eighth of the bend off its chord, and a third as much again later.
            None => Relief { error_m: self.bend_m / 6.0, ..self.relief.widened(self.bend_m / 3.0) },
            // A sample that this level leaves out lies half its second difference off the chord.
            Some(finer) => finer
                .within(Rect::new(2 * at, IVec2::splat(2)))
                .map(|child| Relief { error_m: child.relief.error_m + child.bend_m / 2.0, ..child.relief })
                .fold(self.relief, Relief::merged),
        };
        Self { relief, ..self }
    }
}

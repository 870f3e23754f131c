//! The stored levels of the terrain. Each keeps every second sample of the one below.

use std::sync::Arc;

use glam::IVec2;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::grid::{Grid, PAGE_SAMPLES, PAGE_SIDE, Page};
use super::paging::Pager;
use super::relief::{self, BLOCK_CELLS, Block, Blocks};
use super::scale::Linear;
use super::shared::Table;
use crate::math::Rect;

/// The pyramid ends with a level of at most this many cells a side.
const TOP_CELLS: i32 = 32;
/// The samples under one page of the next level, and the border that their blocks need.
const WINDOW_SIDE: usize = 2 * PAGE_SIDE as usize + 3;
const WINDOW_BLOCKS: i32 = 2 * PAGE_SIDE / BLOCK_CELLS;
/// After an edit, squares of this many cells a side are measured again.
const PATCH_CELLS: i32 = 2 * BLOCK_CELLS;
const PATCH_WINDOW_SIDE: usize = PATCH_CELLS as usize + 3;

#[derive(Clone)]
pub(super) struct Level {
    pub grid: Grid<Table<Page>>,
    pub blocks: Blocks,
}

#[derive(Clone)]
pub(super) struct Pyramid {
    pub levels: Vec<Level>,
    /// Only a large map has one.
    pub pager: Option<Arc<Pager>>,
}

impl Pyramid {
    /// The size of each level, from that of the data up.
    pub fn sizes(size: IVec2) -> impl Iterator<Item = IVec2> {
        std::iter::successors(Some(size), |&size| (size.max_element() > TOP_CELLS + 1).then(|| size / 2 + 1))
    }

    /// `advance` is told of the samples that have been gone through, some rows at a time.
    pub fn build(data: Grid, pager: Option<Arc<Pager>>, mut advance: impl FnMut(u64)) -> Self {
        let (mut levels, mut grid) = (Vec::<Level>::new(), data);
        for size in Self::sizes(grid.size) {
            let finer = levels.last().map(|level| &level.blocks);
            let (mut blocks, mut coarser) = (Blocks::new(size), Grid { size: size / 2 + 1, pages: Vec::new() });
            let pages = Grid::pages_for(coarser.size).max;
            // Going row by row, the page cache still has the pages that windows share.
            for y in 0..pages.y {
                let row = (0..pages.x).into_par_iter().map_init(
                    || vec![[0.0; WINDOW_SIDE]; WINDOW_SIDE],
                    |window, x| reduce(&grid, IVec2::new(x, y), window, finer, pager.as_ref()),
                );
                for (x, (page, measured)) in (0..).zip(row.collect::<Vec<_>>()) {
                    blocks.set(Rect::new(IVec2::new(x, y) * WINDOW_BLOCKS, IVec2::splat(WINDOW_BLOCKS)), &measured);
                    coarser.pages.push(page);
                }
                advance(size.x as u64 * (size.y - 2 * PAGE_SIDE * y).clamp(0, 2 * PAGE_SIDE) as u64);
            }
            levels.push(Level { grid: std::mem::replace(&mut grid, coarser).shared(), blocks });
        }
        Self { levels, pager }
    }

    /// It holds only before any edit, which brings single pages into memory.
    pub fn held_level(&self) -> usize {
        self.levels.iter().take_while(|level| matches!(level.grid.pages[0], Page::Filed(..))).count()
    }

    /// Brings the blocks and the coarser levels into step with these areas of level 0.
    pub fn refresh(&mut self, mut areas: Vec<Rect>) {
        if areas.is_empty() {
            return;
        }
        let (mut window, mut fine) = ([[0.0; PATCH_WINDOW_SIDE]; PATCH_WINDOW_SIDE], Vec::new());
        for level in 0..self.levels.len() {
            let (below, rest) = self.levels.split_at_mut(level);
            let (Level { grid, blocks }, finer) = (&mut rest[0], below.last());
            let whole = Rect::new(IVec2::ZERO, grid.size);
            if let Some(finer) = finer {
                for area in &mut areas {
                    // The last sample and the last block may lie past the finer level, whose edge then goes on.
                    let is_at_end = (area.max + BLOCK_CELLS + 1).cmpge(finer.grid.size);
                    *area = Rect { min: area.min >> 1, max: IVec2::select(is_at_end, grid.size, (area.max >> 1) + 1) };
                    fine.resize(4 * area.size().element_product() as usize, 0.0);
                    finer.grid.read(Rect { min: 2 * area.min, max: 2 * area.max }, &mut fine);
                    let mut kept = Vec::with_capacity(fine.len() / 4);
                    for row in fine.chunks_exact(2 * area.size().x as usize).step_by(2) {
                        kept.extend(row.as_chunks().0.iter().map(|&[even, _]| even));
                    }
                    grid.write(*area, &kept);
                }
            }
            let reach = |area: &Rect| Rect { min: area.min - 2, max: area.max + 1 }.intersection(whole);
            for patch in FxHashSet::from_iter(areas.iter().flat_map(|area| reach(area).coarsened(PATCH_CELLS).cells()))
            {
                let (corner, side) = (patch * PATCH_CELLS, IVec2::splat(PATCH_CELLS));
                grid.read(Rect::new(corner - 1, side + 3), window.as_flattened_mut());
                let measured = relief::measure(&window, corner / BLOCK_CELLS, finer.map(|finer| &finer.blocks));
                blocks.revise(Rect::new(corner / BLOCK_CELLS, side / BLOCK_CELLS), &measured);
            }
        }
    }

    /// Brings the levels of at most so many samples into memory for good, and always those that frame a view.
    pub fn hold(&mut self, max_samples: u64) {
        let is_small =
            |size: IVec2| size.as_u64vec2().element_product() <= max_samples || size.max_element() <= 8 * TOP_CELLS;
        for Level { grid, .. } in self.levels.iter_mut().filter(|level| is_small(level.grid.size)) {
            let pages = grid.pages.runs_mut().into_par_iter().flatten();
            pages.for_each(|page| *page = Page::Held(page.samples().into_owned()));
        }
    }

    /// From stored values to metres. A pyramid is built and cached before this, so that it serves for any scale.
    pub fn rescale(&mut self, metres: Linear) {
        if let Some(pager) = &self.pager {
            pager.rescale(metres);
        }
        for Level { grid, blocks } in &mut self.levels {
            blocks.rescale(metres);
            grid.pages.runs_mut().into_par_iter().flatten().for_each(|page| {
                if let Page::Held(samples) = page {
                    Arc::make_mut(samples).iter_mut().for_each(|sample| *sample = metres.of(*sample));
                }
            });
        }
    }
}

/// One page of the level above `grid`, and the blocks of `grid` under it.
fn reduce(
    grid: &Grid,
    page: IVec2,
    window: &mut [[f32; WINDOW_SIDE]],
    finer: Option<&Blocks>,
    pager: Option<&Arc<Pager>>,
) -> (Page, Vec<Block>) {
    grid.read(Rect::new(2 * PAGE_SIDE * page - 1, IVec2::splat(WINDOW_SIDE as i32)), window.as_flattened_mut());
    let mut samples = Vec::with_capacity(PAGE_SAMPLES);
    for row in window[1..WINDOW_SIDE - 2].iter().step_by(2) {
        samples.extend(row[1..WINDOW_SIDE - 2].as_chunks().0.iter().map(|&[even, _]| even));
    }
    (Page::new(&samples, pager), relief::measure(window, page * WINDOW_BLOCKS, finer))
}

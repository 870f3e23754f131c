//! Fills voids and smooths terraces, one patch of pages at a time, so that a map of any size takes little memory.
//!
//! A void may be far wider than a patch. So the voids of a coarse copy of the whole map, the guide, are filled first.

use std::sync::Arc;

use glam::IVec2;
use rayon::prelude::*;

use super::{terraces, voids};
use crate::formats::heightmap::Tally;
use crate::math::Rect;
use crate::world::grid::{Grid, PAGE_SIDE, Page};
use crate::world::paging::Pager;

/// Each value of the guide is the mean of a square of this side.
pub const GUIDE_STEP: i32 = Tally::LANES as i32;
const PATCH_PAGES: i32 = 4;
/// A patch is mended with this much of its surroundings, so that it meets its neighbours without a seam.
const MARGIN: i32 = 64;
const _: () = assert!(MARGIN as usize >= terraces::REACH && MARGIN % GUIDE_STEP == 0);

/// The samples as the file has them.
pub struct Draft {
    grid: Grid,
    /// For each page.
    has_voids: Vec<bool>,
    guide: Vec<f32>,
    guide_size: IVec2,
}

impl Draft {
    pub fn new(size: IVec2) -> Self {
        let guide_size = Rect::new(IVec2::ZERO, size).coarsened(GUIDE_STEP).max;
        Self { grid: Grid { size, pages: Vec::new() }, has_voids: Vec::new(), guide: Vec::new(), guide_size }
    }

    /// Adds the next page, with a tally of each square of the guide in it. Returns their total.
    pub fn push(&mut self, page: Page, tallies: &[Tally]) -> Tally {
        let (index, across) = (self.grid.pages.len() as i32, Grid::pages_for(self.grid.size).max.x);
        let cells = Rect::new(IVec2::new(index % across, index / across) * PAGE_SIDE, IVec2::splat(PAGE_SIDE));
        let squares = cells.coarsened(GUIDE_STEP);
        self.guide.resize((squares.max.y.min(self.guide_size.y) * self.guide_size.x) as usize, f32::NAN);
        for (at, tally) in squares.cells().zip(tallies).filter(|(at, _)| at.cmplt(self.guide_size).all()) {
            self.guide[(at.y * self.guide_size.x + at.x) as usize] = tally.mean() as f32;
        }
        let total = tallies.iter().copied().fold(Tally::EMPTY, Tally::merge);
        self.has_voids.push(total.count < cells.clamped_to(self.grid.size).size().element_product() as u64);
        self.grid.pages.push(page);
        total
    }

    /// `advance` is told of the samples that have been gone through, some rows at a time.
    pub fn mend(mut self, is_terraced: bool, pager: Option<&Arc<Pager>>, mut advance: impl FnMut(u64)) -> Grid {
        voids::fill(&mut self.guide, self.guide_size.x as usize);
        let (size, mut mended) = (self.grid.size, self.grid.clone());
        let (patches, patch_side) = (Grid::pages_for(size).coarsened(PATCH_PAGES).max, PATCH_PAGES * PAGE_SIDE);
        for y in 0..patches.y {
            let row =
                (0..patches.x).into_par_iter().flat_map_iter(|x| self.mend_patch(IVec2::new(x, y), is_terraced, pager));
            for (index, page) in row.collect::<Vec<_>>() {
                mended.pages[index] = page;
            }
            advance(size.x as u64 * (size.y - y * patch_side).min(patch_side) as u64);
        }
        mended
    }

    /// The pages that change, by index.
    fn mend_patch(&self, patch: IVec2, is_terraced: bool, pager: Option<&Arc<Pager>>) -> Vec<(usize, Page)> {
        let pages =
            Rect::new(patch * PATCH_PAGES, IVec2::splat(PATCH_PAGES)).intersection(Grid::pages_for(self.grid.size));
        let changing =
            Vec::from_iter(pages.cells().filter(|&page| is_terraced || self.has_voids[self.grid.index_of(page)]));
        let hull = changing.iter().map(|&page| Rect::new(page, IVec2::ONE)).fold(Rect::default(), Rect::hull);
        if hull.is_empty() {
            return Vec::new();
        }
        let area = Rect { min: hull.min * PAGE_SIDE - MARGIN, max: hull.max * PAGE_SIDE + MARGIN };
        let (width, mut window) = (area.size().x as usize, vec![0.0; area.size().element_product() as usize]);
        self.grid.read(area, &mut window);
        let guide = area.coarsened(GUIDE_STEP).cells().map(|at| at.clamp(IVec2::ZERO, self.guide_size - 1));
        let guide = Vec::from_iter(guide.map(|at| self.guide[(at.y * self.guide_size.x + at.x) as usize]));
        voids::fill_towards(&mut window, width, &guide);
        if is_terraced {
            terraces::smooth(&mut window, width);
        }
        let cut = |page: IVec2| {
            let corner = (page * PAGE_SIDE - area.min).as_usizevec2();
            let rows = window[corner.y * width + corner.x..].chunks(width).take(PAGE_SIDE as usize);
            let samples = Vec::from_iter(rows.map(|row| &row[..PAGE_SIDE as usize])).concat();
            (self.grid.index_of(page), Page::new(&samples, pager))
        };
        changing.into_iter().map(cut).collect()
    }
}

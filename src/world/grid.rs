//! A grid of heights in square pages. Pages are shared between clones, so a snapshot costs only its page table.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::Arc;

use glam::IVec2;
use rayon::prelude::*;

use super::paging::{Pager, Slot};
use super::shared::Table;
use crate::math::Rect;

pub(super) const PAGE_SIDE: i32 = 128;
pub(super) const PAGE_SAMPLES: usize = (PAGE_SIDE * PAGE_SIDE) as usize;

/// A page's rows. Those of its samples that lie outside the grid mean nothing.
pub(super) type Samples = Arc<[f32]>;

#[derive(Clone)]
pub(super) enum Page {
    Held(Samples),
    Filed(Arc<Pager>, Slot),
}

#[derive(Clone)]
pub(super) struct Grid<Pages = Vec<Page>> {
    pub size: IVec2,
    /// Row by row.
    pub pages: Pages,
}

impl Page {
    /// In the pager's file if there is one, and else in memory.
    pub fn new(samples: &[f32], pager: Option<&Arc<Pager>>) -> Self {
        pager.map_or_else(|| Self::Held(samples.into()), |pager| Self::Filed(pager.clone(), pager.append_page(samples)))
    }

    /// May wait for the disk.
    pub fn samples(&self) -> Cow<'_, Samples> {
        match self {
            Self::Held(samples) => Cow::Borrowed(samples),
            Self::Filed(pager, slot) => Cow::Owned(pager.page(*slot)),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Held(a), Self::Held(b)) => Arc::ptr_eq(a, b),
            (Self::Filed(a, here), Self::Filed(b, there)) => Arc::ptr_eq(a, b) && here.offset == there.offset,
            _ => false,
        }
    }
}

impl Grid {
    pub fn new(size: IVec2, height_at: impl Fn(IVec2) -> f32 + Sync) -> Self {
        let fill = |page: IVec2| {
            let cell = |index| page * PAGE_SIDE + IVec2::new(index % PAGE_SIDE, index / PAGE_SIDE);
            Page::Held((0..PAGE_SIDE * PAGE_SIDE).map(|index| height_at(cell(index).min(size - 1))).collect())
        };
        Self { size, pages: Vec::from_iter(Self::pages_for(size).cells()).into_par_iter().map(fill).collect() }
    }

    pub fn pages_for(size: IVec2) -> Rect {
        Rect::new(IVec2::ZERO, size).coarsened(PAGE_SIDE)
    }

    pub fn shared(self) -> Grid<Table<Page>> {
        Grid { size: self.size, pages: self.pages.into_iter().collect() }
    }
}

impl Grid<Table<Page>> {
    /// From the rows of `area`, which is in the grid. The pages that it touches stay in memory.
    pub fn write(&mut self, area: Rect, samples: &[f32]) {
        for page in area.coarsened(PAGE_SIDE).cells() {
            let (index, part) = (self.index_of(page), page_area(page).intersection(area));
            let mut own = match std::mem::replace(&mut self.pages[index], Page::Held(Arc::default())) {
                Page::Held(own) => own,
                Page::Filed(pager, slot) => pager.page(slot),
            };
            let (rows, width) = (Arc::make_mut(&mut own), part.size().x as usize);
            for first in (part.min.y..part.max.y).map(|y| part.min.with_y(y)) {
                rows[index_in(page_area(page), first)..][..width]
                    .copy_from_slice(&samples[index_in(area, first)..][..width]);
            }
            self.pages[index] = Page::Held(own);
        }
    }
}

impl<Pages: Index<usize, Output = Page>> Grid<Pages> {
    pub fn index_of(&self, page: IVec2) -> usize {
        (page.y * Grid::pages_for(self.size).max.x + page.x) as usize
    }

    /// Whether `read` would find all of `area` in memory. What it would not is loaded in the background.
    pub fn fetch(&self, area: Rect) -> bool {
        let is_absent = |&page: &IVec2| match &self.pages[self.index_of(page)] {
            Page::Held(_) => false,
            Page::Filed(pager, slot) => !pager.fetch(*slot),
        };
        area.clamped_to(self.size).coarsened(PAGE_SIDE).cells().filter(is_absent).count() == 0
    }

    /// The samples of `area` that lie in the grid, in no order, if they are all in memory.
    pub fn peek(&self, area: Rect) -> Option<Vec<f32>> {
        let (inside, mut found) = (area.clamped_to(self.size), Vec::new());
        for page in inside.coarsened(PAGE_SIDE).cells() {
            let samples = match &self.pages[self.index_of(page)] {
                Page::Held(samples) => samples.clone(),
                Page::Filed(pager, slot) => pager.cached(*slot)?,
            };
            runs(&samples, page, inside).for_each(|(_, run)| found.extend(run));
        }
        Some(found)
    }

    /// What `read` gives for a small square from `first` on, and far sooner where that lies within one page.
    #[inline]
    pub fn square<const SIDE: usize>(&self, first: IVec2) -> [[f32; SIDE]; SIDE] {
        let (area, mut square) = (Rect::new(first, IVec2::splat(SIDE as i32)), [[0.0; SIDE]; SIDE]);
        let page = first / PAGE_SIDE;
        if first.min_element() >= 0 && area.max.cmple(self.size.min((page + 1) * PAGE_SIDE)).all() {
            let (samples, start) = (self.pages[self.index_of(page)].samples(), index_in(page_area(page), first));
            for (y, row) in square.iter_mut().enumerate() {
                row.copy_from_slice(&samples[start + y * PAGE_SIDE as usize..][..SIDE]);
            }
        } else {
            self.read(area, square.as_flattened_mut());
        }
        square
    }

    /// Copies `area` to `out`, row by row. Outside the grid, its edge goes on.
    pub fn read(&self, area: Rect, out: &mut [f32]) {
        if area.is_empty() {
            return;
        }
        let (inside, width) = (area.clamped_to(self.size), area.size().x as usize);
        let landing = (inside.min - area.min).clamp(IVec2::ZERO, area.size() - inside.size());
        for page in inside.coarsened(PAGE_SIDE).cells() {
            for (cell, run) in runs(&self.pages[self.index_of(page)].samples(), page, inside) {
                let to = (cell - inside.min + landing).as_usizevec2();
                out[to.y * width + to.x..][..run.len()].copy_from_slice(run);
            }
        }
        if inside != area {
            extend_edges(out, area.size(), Rect::new(landing, inside.size()));
        }
    }
}

/// Where `cell` is among the rows of `area`.
#[inline]
pub fn index_in(area: Rect, cell: IVec2) -> usize {
    (cell.y - area.min.y) as usize * (area.max.x - area.min.x) as usize + (cell.x - area.min.x) as usize
}

pub(super) fn page_area(page: IVec2) -> Rect {
    Rect::new(page * PAGE_SIDE, IVec2::splat(PAGE_SIDE))
}

/// The rows of `page` within `area`, each with its first cell.
fn runs(samples: &[f32], page: IVec2, area: Rect) -> impl Iterator<Item = (IVec2, &[f32])> {
    let corner = page * PAGE_SIDE;
    let part = area.intersection(Rect::new(corner, IVec2::splat(PAGE_SIDE)));
    (part.min.y..part.max.y).map(move |y| {
        let first = part.min.with_y(y);
        (first, &samples[(first - corner).dot(IVec2::new(1, PAGE_SIDE)) as usize..][..part.size().x as usize])
    })
}

/// Fills a window of `size` outwards from the part of it that is `known`.
fn extend_edges(window: &mut [f32], size: IVec2, known: Rect) {
    let [size, min, max] = [size, known.min, known.max].map(|corner| corner.as_usizevec2());
    for row in window.chunks_exact_mut(size.x).take(max.y).skip(min.y) {
        let (west, east) = (row[min.x], row[max.x - 1]);
        row[..min.x].fill(west);
        row[max.x..].fill(east);
    }
    for y in (0..min.y).chain(max.y..size.y) {
        let from = y.clamp(min.y, max.y - 1) * size.x;
        window.copy_within(from..from + size.x, y * size.x);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(40))]

        #[test]
        fn any_window_reads_the_clamped_cells(size in [1..300, 1..140], min in [-200..400, -20..150], extent in [1..400, 1..9]) {
            let (size, area) = (IVec2::from(size), Rect::new(min.into(), extent.into()));
            let value = |cell: IVec2| (cell.x + 1000 * cell.y) as f32;
            let mut read = vec![0.0; area.size().element_product() as usize];
            let clamped = |area: Rect| Vec::from_iter(area.cells().map(|cell| value(cell.clamp(IVec2::ZERO, size - 1))));
            let grid = Grid::new(size, value);
            grid.read(area, &mut read);
            prop_assert_eq!(read, clamped(area));
            for first in area.cells() {
                prop_assert_eq!(grid.square::<3>(first).concat(), clamped(Rect::new(first, IVec2::splat(3))));
            }
        }
    }
}

//! A grid of heights in square pages. Pages are shared between clones, so a snapshot costs only its page table.

use std::sync::Arc;

use glam::IVec2;
use rayon::prelude::*;

use crate::math::Rect;

const PAGE_SIDE: i32 = 128;

#[derive(Clone)]
pub(super) struct Grid {
    pub size: IVec2,
    pages_across: i32,
    pages: Vec<Arc<[f32]>>,
}

impl Grid {
    pub fn new(size: IVec2, height_at: impl Fn(IVec2) -> f32 + Sync) -> Self {
        let pages = Rect::new(IVec2::ZERO, size).coarsened(PAGE_SIDE);
        let fill = |page: IVec2| {
            let cell = |index| page * PAGE_SIDE + IVec2::new(index % PAGE_SIDE, index / PAGE_SIDE);
            (0..PAGE_SIDE * PAGE_SIDE).map(|index| height_at(cell(index).min(size - 1))).collect()
        };
        Self {
            size,
            pages_across: pages.max.x,
            pages: Vec::from_iter(pages.cells()).into_par_iter().map(fill).collect(),
        }
    }

    /// The lowest and highest value.
    pub fn range(&self) -> [f32; 2] {
        let nothing = [f32::INFINITY, f32::NEG_INFINITY];
        let merge = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        self.pages
            .par_iter()
            .map(|page| page.iter().map(|&value| [value; 2]).fold(nothing, merge))
            .reduce(|| nothing, merge)
    }

    /// Outside the grid, its edge goes on.
    pub fn at(&self, cell: IVec2) -> f32 {
        self.run_from(cell.clamp(IVec2::ZERO, self.size - 1))[0]
    }

    /// Copies `area` to `out`, row by row. Outside the grid, its edge goes on.
    pub fn read(&self, area: Rect, out: &mut [f32]) {
        for (y, mut row) in (area.min.y..).zip(out.chunks_exact_mut(area.size().x as usize)) {
            let mut cell = IVec2::new(area.min.x, y.clamp(0, self.size.y - 1));
            while !row.is_empty() {
                let count;
                if (0..self.size.x).contains(&cell.x) {
                    let run = self.run_from(cell);
                    count = run.len().min(row.len());
                    row[..count].copy_from_slice(&run[..count]);
                } else {
                    count = if cell.x < 0 { row.len().min(-cell.x as usize) } else { row.len() };
                    row[..count].fill(self.at(cell));
                }
                (row, cell.x) = (&mut row[count..], cell.x + count as i32);
            }
        }
    }

    /// From a cell inside the grid to the end of its page's row.
    fn run_from(&self, cell: IVec2) -> &[f32] {
        let (page, within) = (cell / PAGE_SIDE, cell % PAGE_SIDE);
        let row = &self.pages[(page.y * self.pages_across + page.x) as usize][(within.y * PAGE_SIDE) as usize..];
        &row[within.x as usize..PAGE_SIDE as usize]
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
            Grid::new(size, value).read(area, &mut read);
            prop_assert_eq!(read, Vec::from_iter(area.cells().map(|cell| value(cell.clamp(IVec2::ZERO, size - 1)))));
        }
    }
}

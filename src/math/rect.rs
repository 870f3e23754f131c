//! Rectangles of whole cells.

use glam::{IVec2, UVec2};

/// The cells from `min` up to but not including `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The first cell.
    pub min: IVec2,
    /// One past the last, on both axes.
    pub max: IVec2,
}

impl Rect {
    /// From its first cell and its size, not from two corners.
    pub fn new(min: IVec2, size: IVec2) -> Self {
        Self { min, max: min + size }
    }

    /// Starting at (0, 0).
    pub fn of_size(size: UVec2) -> Self {
        Self::new(IVec2::ZERO, size.as_ivec2())
    }

    /// Never negative.
    pub fn size(self) -> IVec2 {
        (self.max - self.min).max(IVec2::ZERO)
    }

    /// Whether it has no cells.
    pub fn is_empty(self) -> bool {
        self.size().min_element() == 0
    }

    /// Empty if they do not overlap.
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The cells of a grid of `size` that are nearest to those of this rectangle.
    pub fn clamped_to(self, size: IVec2) -> Self {
        Self { min: self.min.clamp(IVec2::ZERO, size - 1), max: self.max.clamp(IVec2::ONE, size) }
    }

    /// The smallest rectangle around both.
    pub fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self { min: self.min.min(other.min), max: self.max.max(other.max) },
        }
    }

    /// The cells of this rectangle that are not in `hole`, as at most four rectangles.
    pub fn without(self, hole: Self) -> impl Iterator<Item = Self> {
        let hole = Some(hole.intersection(self)).filter(|hole| !hole.is_empty());
        let hole = hole.unwrap_or(Self { min: self.max, max: self.max });
        let strips = [
            Self { min: self.min, max: self.max.with_y(hole.min.y) },
            Self { min: self.min.with_y(hole.max.y), max: self.max },
            Self { min: self.min.with_y(hole.min.y), max: hole.max.with_x(hole.min.x) },
            Self { min: hole.min.with_x(hole.max.x), max: self.max.with_y(hole.max.y) },
        ];
        strips.into_iter().filter(|strip| !strip.is_empty())
    }

    /// The squares of `side` cells that this rectangle touches, in units of such squares.
    pub fn coarsened(self, side: i32) -> Self {
        let side = IVec2::splat(side);
        Self { min: self.min.div_euclid(side), max: (self.max + side - 1).div_euclid(side) }
    }

    /// Row by row.
    pub fn cells(self) -> impl Iterator<Item = IVec2> {
        (self.min.y..self.max.y).flat_map(move |y| (self.min.x..self.max.x).map(move |x| IVec2::new(x, y)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rects() -> impl Strategy<Value = Rect> {
        (-6..6, -6..6, 0..9, 0..9).prop_map(|(x, y, w, h)| Rect::new(IVec2::new(x, y), IVec2::new(w, h)))
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(300))]

        #[test]
        fn without_leaves_each_other_cell_once(rect in rects(), hole in rects()) {
            let mut left = Vec::from_iter(rect.without(hole).flat_map(Rect::cells));
            left.sort_by_key(|cell| (cell.y, cell.x));
            let expected = Vec::from_iter(rect.cells().filter(|cell| hole.cells().all(|gone| gone != *cell)));
            prop_assert_eq!(left, expected);
        }
    }
}

//! A window of numbers on the grid of some level: heights, or the weights of a brush.

use glam::{DVec2, IVec2};

use crate::math::Rect;
use crate::world::{Heights, index_in};

#[derive(Clone)]
pub(super) struct Field {
    pub area: Rect,
    /// Row by row.
    pub values: Vec<f32>,
}

impl Field {
    pub fn filled(area: Rect, value: f32) -> Self {
        Self { area, values: vec![value; area.size().as_usizevec2().element_product()] }
    }

    pub fn of_heights(heights: &Heights, level: i32, area: Rect) -> Self {
        let mut field = Self::filled(area, 0.0);
        heights.read(level, area, &mut field.values);
        field
    }

    pub fn width(&self) -> usize {
        self.area.size().x as usize
    }

    pub fn at(&self, cell: IVec2) -> f32 {
        self.values[index_in(self.area, cell)]
    }

    /// The means over squares that reach `reach` samples each way, for the samples whose square lies in the field.
    pub fn blurred(&self, reach: i32) -> Self {
        let (width, side) = (self.width(), 2 * reach as usize + 1);
        let mut means = Self::filled(widened(self.area, -reach), 0.0);
        // Running sums in single precision would ripple a plane at altitude.
        let (mut columns, mut sums, share) = (vec![0.0; width], vec![0.0; width + 1], (side as f64).powi(-2));
        let row = |y: usize| self.values[y * width..][..width].iter().copied().map(f64::from);
        (0..side - 1).for_each(|y| columns.iter_mut().zip(row(y)).for_each(|(sum, value)| *sum += value));
        for (y, means) in means.values.chunks_exact_mut(width + 1 - side).enumerate() {
            let mut total = 0.0;
            for ((sum, column), (south, north)) in
                sums[1..].iter_mut().zip(&mut columns).zip(row(y + side - 1).zip(row(y)))
            {
                total += *column + south;
                (*sum, *column) = (total, *column + south - north);
            }
            for ((mean, east), west) in means.iter_mut().zip(&sums[side..]).zip(&sums) {
                *mean = ((east - west) * share) as f32;
            }
        }
        means
    }
}

pub(super) fn widened(area: Rect, by: i32) -> Rect {
    Rect { min: area.min - by, max: area.max + by }
}

/// The samples of a grid of `size` that lie between two corners, which are in cells.
pub(super) fn samples_between(min: DVec2, max: DVec2, size: IVec2) -> Rect {
    let [min, max] =
        [min.ceil(), max.floor() + 1.0].map(|corner| corner.clamp(DVec2::ZERO, size.as_dvec2()).as_ivec2());
    Rect { min, max }
}

/// From 0 at 0 to 1 at 1, and level at both.
#[inline]
pub(super) fn eased(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

//! A square field of samples that covers the whole map, at any resolution.

use std::ops::{Index, IndexMut};

use rayon::prelude::*;

use super::EXTENT_M;

#[derive(Clone)]
pub struct Grid {
    pub side: usize,
    pub values: Vec<f32>,
}

impl Grid {
    /// Calls `sample(column, row)` in parallel. No sample sees another, so the thread count cannot change the result.
    pub fn from_fn(side: usize, sample: impl Fn(usize, usize) -> f32 + Sync) -> Self {
        let mut values = vec![0.0; side * side];
        values.par_chunks_mut(side).with_min_len(64).enumerate().for_each(|(y, row)| {
            row.iter_mut().enumerate().for_each(|(x, value)| *value = sample(x, y));
        });
        Self { side, values }
    }

    pub fn spacing_m(&self) -> f32 {
        EXTENT_M / (self.side - 1) as f32
    }

    pub fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.side + x]
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.side..][..self.side]
    }

    /// Catmull-Rom interpolation: linear would leave the cells visible as facets.
    pub fn sample(&self, x: f32, y: f32) -> f32 {
        let last = self.side - 1;
        let taps = |position: f32| {
            let position = position.clamp(0.0, last as f32);
            let i = position as u32 as usize;
            ([i.saturating_sub(1), i, (i + 1).min(last), (i + 2).min(last)], position - i as f32)
        };
        let spline = |[a, b, c, d]: [f32; 4], t: f32| {
            b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
        };
        let ((columns, u), (rows, v)) = (taps(x), taps(y));
        spline(rows.map(|y| spline(columns.map(|x| self.at(x, y)), u)), v)
    }

    /// Halves the spacing by linear interpolation, which is enough for fields that are not seen directly.
    pub fn refined(&self) -> Self {
        Self::from_fn(2 * self.side - 1, |x, y| {
            let row = |y| self.at(x / 2, y) + self.at(x.div_ceil(2), y);
            (row(y / 2) + row(y.div_ceil(2))) / 4.0
        })
    }
}

impl Index<usize> for Grid {
    type Output = f32;

    fn index(&self, cell: usize) -> &f32 {
        &self.values[cell]
    }
}

impl IndexMut<usize> for Grid {
    fn index_mut(&mut self, cell: usize) -> &mut f32 {
        &mut self.values[cell]
    }
}

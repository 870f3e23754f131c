//! Square arrays that wrap at their edges, and whole-array passes over them.

use std::ops::{Add, Index, IndexMut, Mul};

use glam::{IVec2, Vec2};

use crate::math::random;

/// What can be filtered.
pub trait Blend: Copy + Default + Add<Output = Self> + Mul<f32, Output = Self> {}
impl<T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>> Blend for T {}

#[derive(Clone)]
pub struct Field<T = f32> {
    /// A power of two.
    pub side: usize,
    pub values: Vec<T>,
}

impl<T> Index<usize> for Field<T> {
    type Output = T;

    fn index(&self, texel: usize) -> &T {
        &self.values[texel]
    }
}

impl<T> IndexMut<usize> for Field<T> {
    fn index_mut(&mut self, texel: usize) -> &mut T {
        &mut self.values[texel]
    }
}

impl<T: Copy> Field<T> {
    pub fn even(side: usize, value: T) -> Self {
        Self { side, values: vec![value; side * side] }
    }

    pub fn from_fn(side: usize, value: impl FnMut(usize) -> T) -> Self {
        Self { side, values: (0..side * side).map(value).collect() }
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Field<U> {
        Field { side: self.side, values: self.values.iter().map(|&value| change(value)).collect() }
    }

    pub fn texel(&self, x: i32, y: i32) -> usize {
        let last = self.side - 1;
        (y as usize & last) * self.side + (x as usize & last)
    }

    pub fn cell(&self, texel: usize) -> IVec2 {
        IVec2::new((texel & (self.side - 1)) as i32, (texel >> self.side.trailing_zeros()) as i32)
    }

    /// The nearest value to a place that is given in repeats.
    pub fn at(&self, uv: Vec2) -> T {
        let cell = ((uv + 1.0) * self.side as f32).as_ivec2();
        self[self.texel(cell.x, cell.y)]
    }

    fn row(&self, y: usize) -> &[T] {
        &self.values[(y & (self.side - 1)) * self.side..][..self.side]
    }
}

impl<T: Blend> Field<T> {
    pub fn mean(&self) -> T {
        // By rows, since one long sum would lose its small terms.
        let mean =
            |values: &[T]| values.iter().fold(T::default(), |sum, &value| sum + value) * (1.0 / self.side as f32);
        mean(&self.values.chunks(self.side).map(mean).collect::<Vec<_>>())
    }

    pub fn halved(&self) -> Self {
        let mut values = Vec::with_capacity(self.values.len() / 4);
        for y in (0..self.side).step_by(2) {
            let pairs = self.row(y).as_chunks::<2>().0.iter().zip(self.row(y + 1).as_chunks::<2>().0);
            values.extend(pairs.map(|(&[a, b], &[c, d])| (a + b + c + d) * 0.25));
        }
        Self { side: self.side / 2, values }
    }

    /// Repeated, this tends to a quadratic B-spline (Chaikin 1974).
    fn doubled(&self) -> Self {
        let side = self.side;
        let (mut values, mut line) = (Vec::with_capacity(4 * side * side), vec![T::default(); side + 2]);
        for y in 0..2 * side {
            let rows = self.row(y / 2).iter().zip(self.row(y / 2 + side - 1 + y % 2 * 2));
            line[1..].iter_mut().zip(rows).for_each(|(mixed, (&near, &far))| *mixed = near * 0.75 + far * 0.25);
            (line[0], line[side + 1]) = (line[side], line[1]);
            values.extend(line.windows(3).flat_map(|v| [v[1] * 0.75 + v[0] * 0.25, v[1] * 0.75 + v[2] * 0.25]));
        }
        Self { side: 2 * side, values }
    }

    pub fn enlarged(self, side: usize) -> Self {
        if self.side < side { self.doubled().enlarged(side) } else { self }
    }

    /// Each texel takes its value from `shift` repeats away, which is less than one.
    pub fn warped(&self, shift: impl Fn(usize) -> Vec2) -> Self {
        Self::from_fn(self.side, |texel| {
            let place = self.cell(texel).as_vec2() + (shift(texel) + 1.0) * self.side as f32;
            let (cell, within) = (place.as_ivec2(), place - place.as_ivec2().as_vec2());
            let row = |y| self[self.texel(cell.x, y)] * (1.0 - within.x) + self[self.texel(cell.x + 1, y)] * within.x;
            row(cell.y) * (1.0 - within.y) + row(cell.y + 1) * within.y
        })
    }

    /// Keeps only what `cells` a side can show.
    pub fn blurred(&self, cells: usize) -> Self {
        if self.side <= cells { self.clone() } else { self.halved().blurred(cells).doubled() }
    }
}

impl Field {
    /// Octaves from `coarsest` to `finest` cells a side, each `gain` times the one before, with a mean of 0 and a
    /// deviation of 1. Adding each while doubling the size costs little more than one (Fournier et al. 1982).
    pub fn noise(side: usize, [coarsest, finest]: [usize; 2], gain: f32, seed: i32) -> Self {
        let (mut field, mut weight) = (Self::even(coarsest.min(side), 0.0), 1.0);
        loop {
            let cells = field.side;
            if cells <= finest {
                for (y, row) in (0..).zip(field.values.chunks_mut(cells)) {
                    let salt = seed * 4099 + cells as i32;
                    (0..).zip(row).for_each(|(x, value)| *value += weight * random(IVec2::new(x, y), salt));
                }
            }
            if cells == side {
                return field.standardised();
            }
            (field, weight) = (field.doubled(), weight * gain);
        }
    }

    /// With a mean of 0 and a deviation of 1, unless it is flat.
    pub fn standardised(mut self) -> Self {
        let mean = self.mean();
        let deviation = self.map(|value| (value - mean) * (value - mean)).mean().sqrt();
        let scale = if deviation > 1e-5 { deviation.recip() } else { 0.0 };
        self.values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
        self
    }

    /// How far each value stands above its surroundings.
    pub fn finer_than(&self, cells: usize) -> Self {
        let mut field = self.blurred(cells);
        field.values.iter_mut().zip(&self.values).for_each(|(around, value)| *around = value - *around);
        field
    }

    /// The U and V parts of the unit normals, where a value of 1 is `relief` repeats high.
    pub fn normals(&self, relief: f32) -> Field<Vec2> {
        let scale = 0.5 * relief * self.side as f32;
        Field::from_fn(self.side, |texel| {
            let IVec2 { x, y } = self.cell(texel);
            let at = |x, y| self[self.texel(x, y)];
            let fall = Vec2::new(at(x - 1, y) - at(x + 1, y), at(x, y - 1) - at(x, y + 1)) * scale;
            fall * (1.0 + fall.length_squared()).sqrt().recip()
        })
    }
}

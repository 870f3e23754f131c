//! Repeatable randomness, and patterns that tile the unit square.

use glam::{FloatExt, IVec2, Vec2};

/// A number from 0 to 1, by Wellons' `lowbias32` hash.
fn hash(mut bits: u32) -> f32 {
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x7feb_352d);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x846c_a68b);
    (bits >> 8) as f32 / (1 << 24) as f32
}

pub struct Random(u32);

impl Random {
    pub fn new(seed: u32) -> Self {
        Self(seed << 20)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0 += 1;
        low.lerp(high, hash(self.0))
    }
}

/// A grid of random points that wraps at its edges.
pub struct Lattice {
    count: IVec2,
    /// Each is a place within its square. A border of repeats saves wrapping every look-up.
    points: Vec<Vec2>,
}

pub struct Cell {
    /// Zero on the border with the next cell, and up to about one in the middle.
    pub inset: f32,
    /// From the cell's point, in cells.
    pub offset: Vec2,
    /// From 0 to 1, and the same all over the cell.
    pub lot: f32,
}

impl Lattice {
    pub fn new(columns: i32, rows: i32) -> Self {
        let seed = columns * 131 + rows;
        let point = |x: i32, y: i32| {
            let key = ((seed * 257 + y.rem_euclid(rows)) * 257 + x.rem_euclid(columns)) as u32;
            Vec2::new(hash(key), hash(!key))
        };
        let points = (-1..=rows).flat_map(|y| (-1..=columns).map(move |x| point(x, y))).collect();
        Self { count: IVec2::new(columns, rows), points }
    }

    /// Two independent smooth noises, each from -0.5 to 0.5.
    pub fn noise(&self, uv: Vec2) -> Vec2 {
        let (square, within) = self.locate(uv);
        let ease = within * within * (3.0 - 2.0 * within);
        let row = |y| self.point(square + IVec2::new(0, y)).lerp(self.point(square + IVec2::new(1, y)), ease.x);
        row(0).lerp(row(1), ease.y) - 0.5
    }

    /// Cellular noise (Worley 1996).
    pub fn cell(&self, uv: Vec2) -> Cell {
        let (square, within) = self.locate(uv);
        let (mut first, mut second, mut nearest) = (f32::MAX, f32::MAX, IVec2::ZERO);
        let offset_from = |step: IVec2| within - step.as_vec2() - self.point(square + step);
        for index in 0..9 {
            let step = IVec2::new(index % 3 - 1, index / 3 - 1);
            let distance = offset_from(step).length_squared();
            second = second.min(distance.max(first));
            if distance < first {
                (first, nearest) = (distance, step);
            }
        }
        let lot = hash(self.point(square + nearest).x.to_bits());
        Cell { inset: second.sqrt() - first.sqrt(), offset: offset_from(nearest), lot }
    }

    /// `uv` may be up to a tile outside the square.
    fn locate(&self, uv: Vec2) -> (IVec2, Vec2) {
        let wrapped = uv + 1.0 - (uv + 1.0).as_ivec2().as_vec2();
        let place = wrapped * self.count.as_vec2();
        (place.as_ivec2(), place - place.as_ivec2().as_vec2())
    }

    fn point(&self, square: IVec2) -> Vec2 {
        self.points[((square.y + 1) * (self.count.x + 2) + square.x + 1) as usize]
    }
}

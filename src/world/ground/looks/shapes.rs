//! Seeded randomness, and the texels that stones and strokes cover.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, Vec4};

use super::REPEAT;
use crate::math::{greater, lesser, random};
use crate::world::ground::field::Field;

pub struct Dice {
    seed: i32,
    throws: i32,
}

impl Dice {
    pub fn new(seed: i32) -> Self {
        Self { seed, throws: 0 }
    }

    /// From -1 to 1.
    pub fn signed(&mut self) -> f32 {
        self.throws += 1;
        random(IVec2::new(self.throws, self.seed), 0)
    }

    pub fn within(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * (0.5 + 0.5 * self.signed())
    }

    /// Each size covers the same area in all, as in broken rock, so there are many more small ones.
    pub fn size(&mut self, range: Range<f32>) -> f32 {
        self.within(range.end.powi(-2)..range.start.powi(-2)).sqrt().recip()
    }

    pub fn offset(&mut self) -> Vec2 {
        Vec2::new(self.signed(), self.signed())
    }

    pub fn place(&mut self) -> Vec2 {
        (self.offset() + 1.0) * (0.5 * REPEAT)
    }

    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.within(0.0..TAU))
    }

    /// Between two neighbours in the palette, and lighter or darker by up to `spread`.
    pub fn colour(&mut self, palette: &[Vec3], spread: f32) -> Vec3 {
        let place = self.within(0.0..palette.len() as f32 - 1.001);
        let pair = &palette[place as usize..];
        pair[0].lerp(pair[1], place - (place as usize) as f32) * (1.0 + spread * self.signed())
    }

    pub fn noise(&mut self, side: usize, cells: [usize; 2], gain: f32) -> Field {
        Field::noise(side, cells, gain, self.within(0.0..1e5) as i32)
    }
}

/// An ellipse that a shape fills.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub centre: Vec2,
    pub axis: Vec2,
    /// Along the axis, then across it.
    pub radii: Vec2,
}

impl Footprint {
    /// Visits the texels inside, each with its place on the unit disc.
    pub fn cover(self, side: usize, mut visit: impl FnMut(usize, Vec2)) {
        let scale = side as f32 / REPEAT;
        // A repeat further on, where casting rounds down.
        let (centre, radii) = ((self.centre + REPEAT) * scale, self.radii * scale);
        let (across, down) =
            (Vec2::new(self.axis.x, -self.axis.y) / radii, Vec2::new(self.axis.y, self.axis.x) / radii);
        let (reach, inverse) =
            ((Vec2::new(self.axis.y, self.axis.x) * radii).length(), across.length_squared().recip());
        for y in (centre.y - reach) as usize + 1..=(centre.y + reach) as usize {
            let middle = down * (y as f32 - centre.y);
            let nearest = -middle.dot(across) * inverse;
            let half = greater(nearest * nearest + (1.0 - middle.length_squared()) * inverse, 0.0).sqrt();
            let (first, last) = ((centre.x + nearest - half) as i32 + 1, (centre.x + nearest + half) as i32);
            for x in first..last + 1 {
                let texel = (y & (side - 1)) * side + (x as usize & (side - 1));
                visit(texel, middle + across * (x as f32 - centre.x));
            }
        }
    }
}

/// A broken stone on the unit disc: what lies under eight planes, of which six are flanks and two its top.
pub struct Shard {
    /// Slope along X, slope along Y and height in the middle, four planes at a time.
    planes: [[Vec4; 3]; 2],
}

impl Shard {
    /// The top is about 1 high, and the flanks fall by about `steepness` over the radius.
    pub fn new(dice: &mut Dice, steepness: f32, tilt: f32) -> Self {
        let turn = dice.signed();
        let planes: [Vec3; 8] = std::array::from_fn(|index| {
            if index >= 6 {
                return (dice.offset() * tilt).extend(dice.within(0.8..1.1));
            }
            let outward = Vec2::from_angle(turn + (index as f32 + 0.38 * dice.signed()) * TAU / 6.0);
            (-outward).extend(dice.within(0.52..0.84)) * steepness * dice.within(0.5..1.5)
        });
        Self { planes: [0, 4].map(|first| [0, 1, 2].map(|part| [0, 1, 2, 3].map(|n| planes[first + n][part]).into())) }
    }

    /// Negative outside.
    pub fn height(&self, place: Vec2) -> f32 {
        let [a, b] = self.planes.map(|[x, y, middle]| x * place.x + y * place.y + middle);
        a.min(b).min_element()
    }
}

/// Visits the texels under a line, each with the share that is covered and how far along it is (after Wu 1991).
pub fn stroke(side: usize, ends: [Vec2; 2], width: f32, mut visit: impl FnMut(usize, f32, f32)) {
    let scale = side as f32 / REPEAT;
    let [mut from, mut to] = ends.map(|end| (end + REPEAT) * scale);
    let mut strides = [1, side];
    if (to.y - from.y).abs() > (to.x - from.x).abs() {
        (from, to, strides) = (Vec2::new(from.y, from.x), Vec2::new(to.y, to.x), [side, 1]);
    }
    let (span, inverse) = (to - from, (to.x - from.x).recip());
    let half = 0.5 * width * scale * span.length() * inverse.abs();
    for major in lesser(from.x, to.x) as i32 + 1..greater(from.x, to.x) as i32 + 1 {
        let along = (major as f32 - from.x) * inverse;
        let middle = from.y + span.y * along + 0.5;
        let (low, high) = (middle - half, middle + half);
        for minor in low as i32..high as i32 + 1 {
            let texel = (major as usize & (side - 1)) * strides[0] + (minor as usize & (side - 1)) * strides[1];
            visit(texel, lesser(high, minor as f32 + 1.0) - greater(low, minor as f32), along);
        }
    }
}

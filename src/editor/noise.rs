//! Fractal gradient noise over the map (Perlin, "Improving Noise", 2002), with the ridges of Musgrave, "Texturing and
//! Modeling", chapter 16.

use glam::{DVec2, IVec2, Vec2};
use rayon::prelude::*;

use crate::math::{Rect, random};

/// Each octave is turned by 37° and a little more than twice as fine, so that no two lattices line up.
const NEXT_OCTAVE: DVec2 = DVec2::new(1.624, 1.218);

/// It belongs to the map, so areas that are made apart join without a seam.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// Of its largest features.
    pub size_m: f64,
    /// It stays within this of 0. Ridges rise from 0 to at most this.
    pub height_m: f32,
    /// Layers of detail, each finer than the last.
    pub octaves: u32,
    /// The height of each octave as a share of the one before.
    pub roughness: f32,
    /// With sharp crests in place of round hills.
    pub is_ridged: bool,
    /// The same one gives the same shapes.
    pub seed: i32,
}

impl Noise {
    /// The height in metres at a point of the map.
    pub fn at(&self, xz_m: DVec2) -> f32 {
        let (mut at, mut gain, mut sum, mut gains, mut crest) = (xz_m / self.size_m, 1.0, 0.0, 0.0, 1.0);
        for octave in 0..self.octaves {
            at = NEXT_OCTAVE.rotate(at) + 0.37;
            let mut value = gradient_noise(0.5 * at, self.seed.wrapping_mul(61).wrapping_add(octave as i32));
            if self.is_ridged {
                // Detail gathers on the crests, and leaves the valleys smooth.
                value = crest * (1.0 - value.abs()).powi(2);
                crest = (1.6 * value).min(1.0);
            }
            (sum, gains, gain) = (sum + gain * value, gains + gain, gain * self.roughness);
        }
        self.height_m * sum / gains
    }

    /// `values` are the rows of `area`.
    pub fn add_to(&self, values: &mut [f32], area: Rect, spacing_m: DVec2) {
        values.par_chunks_mut(area.size().x as usize).enumerate().for_each(|(row, values)| {
            for (column, value) in (area.min.x..).zip(values) {
                *value += self.at(IVec2::new(column, area.min.y + row as i32).as_dvec2() * spacing_m);
            }
        });
    }
}

/// From -1 to 1.
#[inline]
fn gradient_noise(at: DVec2, salt: i32) -> f32 {
    // `floor` is a call on processors without SSE 4.1. Far cells wrap around.
    let floor = |along: f64| along as i64 - i64::from(along < 0.0);
    let (x, y) = (floor(at.x), floor(at.y));
    let t = Vec2::new((at.x - x as f64) as f32, (at.y - y as f64) as f32).min(Vec2::ONE);
    let corner = |step: IVec2| {
        // The high and the low half of one number's 24 bits.
        let across = random(IVec2::new(x as i32, y as i32).wrapping_add(step), salt);
        let down = f32::from(((across * 8_388_608.0) as i32 as i16) << 4) / 32_768.0;
        Vec2::new(across, down).dot(t - step.as_vec2())
    };
    let ease = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
    let [a, b, c, d] = [corner(IVec2::ZERO), corner(IVec2::X), corner(IVec2::Y), corner(IVec2::ONE)];
    let (north, south) = (a + (b - a) * ease.x, c + (d - c) * ease.x);
    (1.7 * (north + (south - north) * ease.y)).clamp(-1.0, 1.0)
}

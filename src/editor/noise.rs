//! Fractal gradient noise over the map (Perlin, "Improving Noise", 2002), with the ridges of Musgrave, "Texturing and
//! Modeling", chapter 16.

use glam::{DVec2, IVec2, Vec2};
use multiversion::multiversion;
use rayon::prelude::*;

use crate::math::{Rect, lesser, random, random_bits};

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
        self.in_row([xz_m.x], xz_m.y)[0]
    }

    /// `values` are the rows of `area`.
    pub fn add_to(&self, values: &mut [f32], area: Rect, spacing_m: DVec2) {
        let rows = values.par_chunks_mut(area.size().x as usize).enumerate();
        rows.for_each(|(row, values)| add_to_row(self, values, area.min + IVec2::Y * row as i32, spacing_m));
    }

    /// An octave at a time over all the points, which lets the compiler use vectors.
    #[inline(always)]
    fn in_row<const N: usize>(&self, mut xs: [f64; N], z_m: f64) -> [f32; N] {
        let (mut zs, mut sums, mut crests) = ([z_m / self.size_m; N], [0.0; N], [1.0; N]);
        xs.iter_mut().for_each(|x| *x /= self.size_m);
        let (mut gain, mut gains) = (1.0, 0.0);
        for octave in 0..self.octaves {
            let salt = self.seed.wrapping_mul(61).wrapping_add(octave as i32);
            for lane in 0..N {
                let at = NEXT_OCTAVE.rotate(DVec2::new(xs[lane], zs[lane])) + 0.37;
                let value = gradient_noise(0.5 * at, salt);
                // Detail gathers on the crests, and leaves the valleys smooth.
                let ridge = crests[lane] * (1.0 - value.abs()).powi(2);
                (xs[lane], zs[lane], crests[lane]) = (at.x, at.y, lesser(1.6 * ridge, 1.0));
                sums[lane] += gain * if self.is_ridged { ridge } else { value };
            }
            (gains, gain) = (gains + gain, gain * self.roughness);
        }
        sums.iter_mut().for_each(|sum| *sum = self.height_m * *sum / gains);
        sums
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_to_row(noise: &Noise, values: &mut [f32], first: IVec2, spacing_m: DVec2) {
    const LANES: usize = 64;
    for (run, values) in values.chunks_mut(LANES).enumerate() {
        let xs: [f64; LANES] =
            std::array::from_fn(|lane| f64::from(first.x + (run * LANES + lane) as i32) * spacing_m.x);
        let heights_m = noise.in_row(xs, f64::from(first.y) * spacing_m.y);
        values.iter_mut().zip(heights_m).for_each(|(value, height_m)| *value += height_m);
    }
}

/// From -1 to 1.
#[inline(always)]
fn gradient_noise(at: DVec2, salt: i32) -> f32 {
    // Adding this leaves a whole number in the low bits, where a cast would not vectorise. Far cells wrap around.
    const SHIFT: f64 = (3u64 << 51) as f64;
    let floor = at.floor();
    let cell = IVec2::new((floor.x + SHIFT).to_bits() as i32, (floor.y + SHIFT).to_bits() as i32);
    let t = (at - floor).as_vec2().min(Vec2::ONE);
    let corner = |step: IVec2| {
        // The high and the low half of one number's 24 bits.
        let own = cell.wrapping_add(step);
        let down = f32::from((random_bits(own, salt) as i16) << 4) / 32_768.0;
        Vec2::new(random(own, salt), down).dot(t - step.as_vec2())
    };
    let ease = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
    let [a, b, c, d] = [corner(IVec2::ZERO), corner(IVec2::X), corner(IVec2::Y), corner(IVec2::ONE)];
    let (north, south) = (a + (b - a) * ease.x, c + (d - c) * ease.x);
    (1.7 * (north + (south - north) * ease.y)).clamp(-1.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_has_what_each_of_its_points_has() {
        let (area, spacing_m) = (Rect::new(IVec2::new(-70, -2), IVec2::new(150, 4)), DVec2::new(3.0, 40.0));
        for is_ridged in [false, true] {
            let noise = Noise { size_m: 90.0, height_m: 7.0, octaves: 5, roughness: 0.5, is_ridged, seed: 3 };
            let mut values = vec![0.0; 600];
            noise.add_to(&mut values, area, spacing_m);
            assert_eq!(values, Vec::from_iter(area.cells().map(|cell| noise.at(cell.as_dvec2() * spacing_m))));
            assert!(values.iter().any(|value| value.abs() > 2.0) && values.iter().all(|value| value.abs() <= 7.0));
        }
    }
}

//! What one dab does to the heights.

use glam::{DVec2, IVec2, Vec2};

use super::erosion;
use super::field::{Field, eased, widened};
use super::stroke::Dab;
use crate::math::{Rect, greater, lesser, random};
use crate::world::{Edit, Heights, MAX_HEIGHT_M};

/// Per second, at full strength.
const SMOOTHING_RATE: f64 = 80.0;
const FLATTENING_RATE: f64 = 30.0;
const NOISE_OCTAVES: i32 = 5;
/// Not a whole number, so that the octaves' lattices never line up.
const NOISE_LACUNARITY: f64 = 2.13;

#[derive(Clone, Copy)]
pub(super) enum Shaping {
    /// Up or down, by its sign.
    Raise(f32),
    Smooth,
    /// To this height.
    Flatten(f32),
    /// With this salt.
    Noise(i32),
    Erode,
}

pub(super) fn dab(heights: &Heights, shaping: Shaping, dab: &Dab) -> Option<Edit> {
    let (brush, spacing_m) = (&dab.brush, heights.spacing_m(0));
    let Field { area, values: weights } = brush.footprint(dab.at, spacing_m, heights.size());
    if area.is_empty() {
        return None;
    }
    let mut ground = Ground { samples: Field::of_heights(heights, 0, area).values, weights, number: dab.number };
    let rise_m = (brush.rise_m_per_s(heights) * dab.seconds) as f32;
    match shaping {
        Shaping::Raise(sign) => ground.shift(std::iter::repeat_n(sign * rise_m, ground.samples.len()), |_, by_m| by_m),
        Shaping::Smooth => {
            let reach = (brush.radius_m / spacing_m.max_element() / 12.0).max(1.0) as i32;
            let means = Field::of_heights(heights, 0, widened(area, reach)).blurred(reach);
            let share = dab.share(SMOOTHING_RATE) as f32;
            ground.shift(means.values, |height_m, mean_m| share * (mean_m - height_m));
        }
        Shaping::Flatten(level_m) => {
            let share = dab.share(FLATTENING_RATE) as f32;
            ground
                .shift(std::iter::repeat_n(level_m, ground.samples.len()), |height_m, to_m| share * (to_m - height_m));
        }
        Shaping::Noise(salt) => ground.shift(noise(area, brush.radius_m / spacing_m, salt), |_, by| 0.6 * rise_m * by),
        Shaping::Erode => ground.shift(erosion::changes_m(heights, area, dab), |_, by_m| by_m),
    }
    Some(Edit::Heights { area, samples: ground.samples })
}

struct Ground {
    samples: Vec<f32>,
    weights: Vec<f32>,
    number: i32,
}

impl Ground {
    /// Moves each sample by its weight times `by_m` of its height and its input.
    fn shift(&mut self, inputs: impl IntoIterator<Item = f32>, by_m: impl Fn(f32, f32) -> f32) {
        const EXPONENT: u32 = 0xff << 23;
        // At altitude a faint dab is less than the step from one f32 to the next. Dithering by the golden ratio
        // makes the roundings of successive dabs cancel.
        let dither = (self.number.wrapping_mul(0x9e37_79b9_u32.cast_signed()) >> 16) as f32 / 65_537.0 * f32::EPSILON;
        for ((height_m, weight), input) in self.samples.iter_mut().zip(&self.weights).zip(inputs) {
            let by_m = weight * by_m(*height_m, input);
            let dithered_m = by_m + dither * f32::from_bits(height_m.to_bits() & EXPONENT);
            let moved_m = lesser(greater(*height_m + dithered_m, -MAX_HEIGHT_M as f32), MAX_HEIGHT_M as f32);
            *height_m = if by_m == 0.0 { *height_m } else { moved_m };
        }
    }
}

/// Gradient noise (Perlin, "An Image Synthesizer", 1985) for a brush of `radius` samples. It belongs to the map, so
/// the dabs of a stroke add up.
fn noise(area: Rect, radius: DVec2, salt: i32) -> Vec<f32> {
    let (mut sum, mut gain) = (Field::filled(area, 0.0), 1.0);
    for octave in 0..NOISE_OCTAVES {
        let wavelength = (0.6 * radius).max(DVec2::splat(2.3)) / NOISE_LACUNARITY.powi(octave);
        if wavelength.min_element() < 2.0 {
            break;
        }
        let salt = salt.wrapping_add(2 * octave);
        // For each column and row: its cell of the lattice, and how far across that it lies.
        let [columns, rows] = [0, 1].map(|axis| {
            let place =
                |cell: i32| f64::from(cell) / wavelength[axis] + 1.0 + f64::from(random(IVec2::AXES[axis], salt));
            Vec::from_iter((area.min[axis]..area.max[axis]).map(place).map(|at| (at as i32, at.fract() as f32)))
        });
        let (first, last) = (columns[0].0, columns[columns.len() - 1].0);
        let gradients = |y: i32| {
            let gradient = |at| Vec2::new(random(at, salt), random(at, salt.wrapping_add(1)));
            Vec::from_iter((first..=last + 1).map(|x| gradient(IVec2::new(x, y))))
        };
        let (across, ease): (Vec<_>, Vec<_>) = columns.iter().map(|&(_, t)| (t, eased(t))).unzip();
        let runs = Vec::from_iter(columns.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len));
        let mut out = sum.values.chunks_exact_mut(columns.len());
        for band in rows.chunk_by(|a, b| a.0 == b.0) {
            let (north, south) = (gradients(band[0].0), gradients(band[0].0 + 1));
            for (&(_, down), row) in band.iter().zip(&mut out) {
                // The slope and the value with which this row crosses a line of the lattice.
                let line = |x: usize| {
                    gain * (north[x] * Vec2::new(1.0, down)).lerp(south[x] * Vec2::new(1.0, down - 1.0), eased(down))
                };
                let (mut start, mut west) = (0, line(0));
                for (x, &run) in runs.iter().enumerate() {
                    let east = line(x + 1);
                    for ((value, t), ease) in row[start..][..run].iter_mut().zip(&across[start..]).zip(&ease[start..]) {
                        let (from_west, from_east) = (west.x * t + west.y, east.x * (t - 1.0) + east.y);
                        *value += from_west + (from_east - from_west) * ease;
                    }
                    (start, west) = (start + run, east);
                }
            }
        }
        gain *= 0.45;
    }
    sum.values
}

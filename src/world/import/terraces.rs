//! Smooths the terraces of whole-numbered heights, keeping each within half a step of its stored value.
//!
//! That constraint is Gibson's ("Constrained Elastic Surface Nets", 1998). Her relaxation would need thousands of
//! sweeps for a wide terrace. Here ever wider blurs take its place, each used only where it fits the stored values.

use multiversion::multiversion;

use crate::math::{greater, lesser};

const WIDENING_RADII: [usize; 4] = [2, 4, 8, 12];
/// These are used everywhere, to round the creases that the constraint leaves.
const FINISHING_RADII: [usize; 5] = [3, 2, 1, 1, 1];
/// How far away a sample can have an effect. A widening radius counts twice, since it also blurs the misfit.
pub const REACH: usize = 60;
/// A blur is not used where it strays past the half step by this many steps on average.
const MAX_MISFIT: f32 = 0.005;

/// Samples within `REACH` of the window's edge come out less smooth.
pub fn smooth(samples: &mut [f32], width: usize) {
    let stored = samples.to_vec();
    let constrained = |height: f32, stored: f32| lesser(greater(height, stored - 0.5), stored + 0.5);
    let [mut blurred, mut misfit, mut scratch] = [(); 3].map(|()| vec![0.0; samples.len()]);
    for radius in WIDENING_RADII {
        blurred.copy_from_slice(samples);
        blur(&mut blurred, width, radius, &mut scratch);
        for ((misfit, &blurred), &stored) in misfit.iter_mut().zip(&blurred).zip(&stored) {
            *misfit = (blurred - constrained(blurred, stored)).abs();
        }
        blur(&mut misfit, width, radius, &mut scratch);
        for (((sample, blurred), misfit), &stored) in samples.iter_mut().zip(&blurred).zip(&misfit).zip(&stored) {
            *sample = constrained(*sample + (blurred - *sample) * greater(1.0 - misfit / MAX_MISFIT, 0.0), stored);
        }
    }
    for radius in FINISHING_RADII {
        blur(samples, width, radius, &mut scratch);
        samples.iter_mut().zip(&stored).for_each(|(sample, &stored)| *sample = constrained(*sample, stored));
    }
}

/// The mean over a square. Samples within `radius` of the edge stay as they are.
#[multiversion(targets("x86_64+avx2"))]
fn blur(samples: &mut [f32], width: usize, radius: usize, columns: &mut [f32]) {
    let (side, height) = (2 * radius + 1, samples.len() / width);
    // Each sum is made afresh, since a running one would round differently in each window.
    for (y, sums) in columns.chunks_exact_mut(width).take(height + 1 - side).enumerate() {
        add_up(sums, (y..y + side).map(|row| &samples[row * width..]));
    }
    for (row, sums) in
        samples.chunks_exact_mut(width).skip(radius).zip(columns.chunks_exact(width)).take(height + 1 - side)
    {
        let row = &mut row[radius..width - radius];
        add_up(row, (0..side).map(|shift| &sums[shift..]));
        row.iter_mut().for_each(|sum| *sum /= (side * side) as f32);
    }
}

#[inline(always)]
fn add_up<'a>(sums: &mut [f32], rows: impl Iterator<Item = &'a [f32]>) {
    sums.fill(0.0);
    rows.for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
}

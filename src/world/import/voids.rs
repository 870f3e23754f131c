//! Filling voids by push-pull (Gortler et al., "The Lumigraph", SIGGRAPH 1996).
//!
//! Valid samples are averaged into ever coarser grids until no void is left, and each grid then fills the voids of
//! the next finer one. Every filled value is a weighted mean of valid ones, taken in `f64` so that rounding cannot
//! carry it out of their range.

use std::ops::Range;

use rayon::prelude::*;

/// Each coarser grid has at most half the samples, so it can afford more sweeps, up to a bound that keeps O(n).
const FINEST_SWEEPS: usize = 4;
const MAX_SWEEPS: usize = 64;
/// With more, the false flatness at a window's edge would spread through its margin and show as a seam.
const MAX_WINDOW_SWEEPS: usize = 6;

/// Voids side by side in one row.
struct Run {
    row: u32,
    columns: Range<u32>,
}

impl Run {
    fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        self.columns.clone().map(|x| (x as usize, self.row as usize))
    }
}

pub fn fill(samples: &mut [f32], width: usize) {
    fill_level(samples, width, FINEST_SWEEPS, None);
}

/// Fills a window of a map. `guide` is the same ground halved some number of times, and has no voids.
pub fn fill_towards(samples: &mut [f32], width: usize, guide: &[f32]) {
    // With no valid sample there is no rim to smooth.
    let sweeps = if samples.iter().all(|sample| sample.is_nan()) { 0 } else { FINEST_SWEEPS };
    fill_level(samples, width, sweeps, Some(guide));
}

fn fill_level(samples: &mut [f32], width: usize, sweeps: usize, guide: Option<&[f32]>) {
    if let Some(guide) = guide.filter(|guide| guide.len() == samples.len()) {
        return samples.copy_from_slice(guide);
    }
    if samples.len() <= 1 {
        return;
    }
    let runs = void_runs(samples, width);
    if runs.is_empty() {
        return;
    }
    let max_sweeps = if guide.is_some() { MAX_WINDOW_SWEEPS } else { MAX_SWEEPS };
    let (mut coarse, coarse_width) = (halve(samples, width), width.div_ceil(2));
    fill_level(&mut coarse, coarse_width, (2 * sweeps).min(max_sweeps), guide);
    for (x, y) in runs.iter().flat_map(Run::cells) {
        samples[y * width + x] = interpolate(&coarse, coarse_width, x, y);
    }
    // On a slope, push-pull alone leaves a step at the rim of a void.
    for _ in 0..sweeps {
        relax(samples, width, &runs);
    }
}

fn void_runs(samples: &[f32], width: usize) -> Vec<Run> {
    // A scan that never stops early is vectorised, which makes rows without voids nearly free.
    let has_void = |row: &[f32]| row.iter().fold(false, |found, sample| found | sample.is_nan());
    let rows = samples.par_chunks(width).enumerate().filter(|(_, row)| has_void(row));
    rows.flat_map_iter(|(y, row)| {
        let mut x = 0;
        row.chunk_by(|a, b| a.is_nan() == b.is_nan()).filter_map(move |stretch| {
            let columns = x..x + stretch.len() as u32;
            x = columns.end;
            stretch[0].is_nan().then_some(Run { row: y as u32, columns })
        })
    })
    .collect()
}

/// The mean of the valid samples in each 2x2 block, which is 0 / 0, a void, if there are none.
fn halve(samples: &[f32], width: usize) -> Vec<f32> {
    let coarse_width = width.div_ceil(2);
    let mut coarse = vec![0.0; coarse_width * (samples.len() / width).div_ceil(2)];
    coarse.par_chunks_mut(coarse_width).zip(samples.par_chunks(2 * width)).for_each(|(means, rows)| {
        let (upper, lower) = (&rows[..width], &rows[rows.len() - width..]);
        for ((mean, upper), lower) in means.iter_mut().zip(upper.chunks(2)).zip(lower.chunks(2)) {
            let valid = upper.iter().chain(lower).filter(|sample| !sample.is_nan());
            let (sum, count) = valid.fold((0.0, 0.0), |(sum, count), &sample| (sum + f64::from(sample), count + 1.0));
            *mean = (sum / count) as f32;
        }
    });
    coarse
}

/// Bilinear: a fine sample lies a quarter of the way from its own coarse sample to the next.
fn interpolate(coarse: &[f32], coarse_width: usize, x: usize, y: usize) -> f32 {
    let near_and_far = |fine: usize, len: usize| {
        let near = fine / 2;
        (near, if fine.is_multiple_of(2) { near.saturating_sub(1) } else { (near + 1).min(len - 1) })
    };
    let (near_x, far_x) = near_and_far(x, coarse_width);
    let (near_y, far_y) = near_and_far(y, coarse.len() / coarse_width);
    let at = |x: usize, y: usize| f64::from(coarse[y * coarse_width + x]);
    let along = |y: usize| 0.75 * at(near_x, y) + 0.25 * at(far_x, y);
    (0.75 * along(near_y) + 0.25 * along(far_y)) as f32
}

/// One Gauss-Seidel sweep of Laplace's equation over the voids.
fn relax(samples: &mut [f32], width: usize, runs: &[Run]) {
    let height = samples.len() / width;
    for (x, y) in runs.iter().flat_map(Run::cells) {
        let at = |x: usize, y: usize| f64::from(samples[y * width + x]);
        let vertical = at(x, y.saturating_sub(1)) + at(x, (y + 1).min(height - 1));
        let sum = vertical + at((x + 1).min(width - 1), y) + at(x.saturating_sub(1), y);
        samples[y * width + x] = (sum / 4.0) as f32;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_hole_in_a_slope_is_filled_without_a_step() {
        let slope = |i: usize| (i % 100) as f32;
        let in_hole = |i: usize| (23..70).contains(&(i % 100)) && (17..59).contains(&(i / 100));
        let mut samples: Vec<f32> = (0..100 * 80).map(|i| if in_hole(i) { f32::NAN } else { slope(i) }).collect();
        fill(&mut samples, 100);
        let worst = samples.iter().enumerate().map(|(i, sample)| (sample - slope(i)).abs()).fold(0.0, f32::max);
        assert!(worst < 1.0, "{worst}");
    }

    #[test]
    fn one_sample_fills_a_thin_map() {
        let mut samples = vec![f32::NAN; 2 * 1001];
        samples[2001] = 0.1;
        fill(&mut samples, 2);
        assert!(samples.iter().all(|&sample| sample == 0.1));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(64))]

        #[test]
        fn valid_samples_stay_and_bound_the_rest(
            width in 2..20_usize,
            height in 2..20_usize,
            void_share in 0.0..1.0,
            cells in prop::collection::vec((1000.0..1001.0_f32, 0.0..1.0), 400),
        ) {
            let cells = &cells[..width * height];
            let mut before: Vec<f32> =
                cells.iter().map(|&(value, chance)| if chance < void_share { f32::NAN } else { value }).collect();
            before[width] = cells[width].0;
            let [min, max] = [f32::min, f32::max].map(|pick| before.iter().copied().fold(f32::NAN, pick));
            let mut after = before.clone();
            fill(&mut after, width);
            for (before, after) in before.into_iter().zip(after) {
                prop_assert!((min..=max).contains(&after) && (before.is_nan() || before == after));
            }
        }
    }
}

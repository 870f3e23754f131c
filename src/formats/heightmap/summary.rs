//! Statistics of a map's samples.

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::limits::ALL_VOID;
use super::{Heightmap, cannot_read};
use crate::math::{greater, lesser};

/// The number of voids, and statistics of the other samples in the map's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Samples with no data.
    pub void_count: u64,
    /// The lowest height.
    pub min: f32,
    /// The highest.
    pub max: f32,
    /// With every sample weighing the same.
    pub mean: f64,
}

/// Of stored values that are not voids.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// Samples tallied.
    pub count: u64,
    /// Infinite while there are none.
    pub min: f32,
    /// Minus infinity while there are none.
    pub max: f32,
    sum: f64,
}

impl Heightmap {
    /// Reads the whole map. Each probe is a column and a row, and gives a height in the map's units, or NaN for a void.
    pub fn survey(&self, probes: &[[usize; 2]]) -> Result<(Summary, Vec<f32>)> {
        let (name, width, height) = (self.name(), self.width, self.height);
        for &[column, row] in probes {
            ensure!(
                column < width && row < height,
                "{name}: --probe {column},{row} is outside its {width}x{height} samples"
            );
        }
        let (mut tally, mut heights) = (Tally::EMPTY, vec![f32::NAN; probes.len()]);
        self.for_each_band(|first, band: &mut [f32]| {
            // Pieces of a fixed size, added in order, give the same mean with any number of threads.
            let pieces: Vec<Tally> = band.par_chunks(1024).map(|piece| Tally::of(piece.chunks(Tally::LANES))).collect();
            tally = pieces.into_iter().fold(tally, Tally::merge);
            for (height, &[column, row]) in heights.iter_mut().zip(probes) {
                if let Some(&stored) = row.checked_sub(first).and_then(|row| band.get(row * width + column)) {
                    *height = self.coding.height(stored.into()) as f32;
                }
            }
            Ok(())
        })?;
        Ok((self.summary(tally)?, heights))
    }

    /// From a tally of the whole map. It fails if there are only voids.
    pub fn summary(&self, tally: Tally) -> Result<Summary> {
        (tally.count > 0).then_some(()).context(ALL_VOID).with_context(|| cannot_read(self.name()))?;
        let [a, b] = [tally.min, tally.max].map(|stored| self.coding.height(stored.into()) as f32);
        let void_count = self.width as u64 * self.height as u64 - tally.count;
        Ok(Summary { void_count, min: a.min(b), max: a.max(b), mean: self.coding.height(tally.mean()) })
    }
}

impl Tally {
    /// Of no samples: merging it changes nothing.
    pub const EMPTY: Self = Self { count: 0, min: f32::INFINITY, max: f32::NEG_INFINITY, sum: 0.0 };
    /// The longest row that [`Tally::of`] takes.
    pub const LANES: usize = 16;

    /// Of a few rows of at most `LANES` values. A running value for each column lets the compiler use vectors.
    #[inline(always)]
    pub fn of<'a>(rows: impl Iterator<Item = &'a [f32]>) -> Self {
        let [mut count, mut sum, mut min, mut max] =
            [0.0, 0.0, Self::EMPTY.min, Self::EMPTY.max].map(|start| [start; Self::LANES]);
        for row in rows {
            for (lane, &value) in (0..Self::LANES).zip(row) {
                count[lane] += if value.is_nan() { 0.0 } else { 1.0 };
                sum[lane] += if value.is_nan() { 0.0 } else { value };
                min[lane] = lesser(min[lane], value);
                max[lane] = greater(max[lane], value);
            }
        }
        Self {
            count: count.into_iter().sum::<f32>() as u64,
            min: min.into_iter().fold(Self::EMPTY.min, lesser),
            max: max.into_iter().fold(Self::EMPTY.max, greater),
            sum: sum.into_iter().map(f64::from).sum(),
        }
    }

    /// Of the samples of both.
    pub fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
        }
    }

    /// NaN if nothing was counted.
    pub fn mean(self) -> f64 {
        // Rounding in the sum must not carry it out of the range.
        if self.count == 0 { f64::NAN } else { (self.sum / self.count as f64).clamp(self.min.into(), self.max.into()) }
    }
}

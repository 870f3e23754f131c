//! Heightmaps: grids of elevations, from PNG, TIFF and SRTM files.

mod format;
mod hgt;
mod limits;
mod png;
#[cfg(test)]
mod tests;
mod tiff;
mod voids;
mod wgs84;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Units {
    Metres,
    /// A fraction of the largest value that the file's sample type holds.
    Normalized,
}

#[derive(Clone, Debug)]
pub struct Heightmap {
    pub width: usize,
    pub height: usize,
    /// Row after row from the north-west corner. NaN is a void, and all else is finite.
    pub samples: Vec<f32>,
    pub units: Units,
    /// Ground metres between samples at the centre of the map: east-west, then north-south.
    pub spacing: Option<[f64; 2]>,
}

/// The number of voids, and statistics of the other samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub void_count: usize,
    pub min: f32,
    pub max: f32,
    pub mean: f64,
}

impl Heightmap {
    /// Reads the format that the extension names. The map has at least 2x2 samples, not all of them voids.
    pub fn read(path: &Path) -> Result<Self> {
        let map = format::read(path).and_then(|map| {
            ensure!(map.samples.iter().any(|sample| !sample.is_nan()), limits::ALL_VOID);
            Ok(map)
        });
        map.with_context(|| format!("cannot read heightmap {}", path.display()))
    }

    pub fn summary(&self) -> Summary {
        // Blocks of a fixed size, added in order, give the same mean with any number of threads.
        let blocks: Vec<Tally> = self.samples.par_chunks(1 << 16).map(Tally::of).collect();
        let Tally { count, min, max, sum } = blocks.into_iter().fold(Tally::EMPTY, Tally::merge);
        Summary { void_count: self.samples.len() - count, min, max, mean: sum / count as f64 }
    }

    /// Fills voids smoothly, within the range of the valid samples, which stay as they are.
    pub fn fill_voids(&mut self) {
        voids::fill(&mut self.samples, self.width);
    }
}

struct Tally {
    count: usize,
    min: f32,
    max: f32,
    sum: f64,
}

impl Tally {
    const EMPTY: Self = Self { count: 0, min: f32::INFINITY, max: f32::NEG_INFINITY, sum: 0.0 };

    fn of(samples: &[f32]) -> Self {
        let valid = samples.iter().filter(|sample| !sample.is_nan());
        valid.map(|&value| Self { count: 1, min: value, max: value, sum: value.into() }).fold(Self::EMPTY, Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
        }
    }
}

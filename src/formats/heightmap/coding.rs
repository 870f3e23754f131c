//! What the values in a file mean: which are voids, and what heights the others stand for.

use bytemuck::Pod;
use rayon::prelude::*;
use serde::Serialize;

use super::Encoding;

/// Many files mark voids with -32767, -32768 or ±3.4e38 and never declare it. No ground lies that deep or high.
const TOO_DEEP: f64 = -32_767.0;
const TOO_HIGH: f64 = 1e9;

/// What a map's heights are measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Units {
    /// Real elevations.
    Metres,
    /// A fraction of the largest value that the file's sample type holds.
    Normalized,
}

/// With its number of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleType {
    /// An integer from 0 up.
    Unsigned(u8),
    /// Two's complement.
    Signed(u8),
    /// IEEE 754.
    Float(u8),
}

/// What stored values are read into: `f32` is enough to draw them, and `f64` to copy them exactly.
pub trait Real: Pod + PartialOrd + Send + Sync + Into<f64> {
    /// As near as the type can hold it.
    fn of(value: f64) -> Self;
}

/// How a file's stored values stand for heights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coding {
    /// Of the heights, after any scale and offset.
    pub units: Units,
    /// As the file stores it.
    pub sample: SampleType,
    /// The stored value that marks a void.
    pub nodata: Option<f64>,
    pub(super) scale: f64,
    pub(super) offset: f64,
    /// The unit of the values after their scale and offset, if the file states one.
    pub(super) unit_m: Option<f64>,
}

impl SampleType {
    pub(super) fn bytes(self) -> usize {
        let (Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits)) = self;
        usize::from(bits / 8)
    }

    /// The value of white in an image.
    pub fn white(self) -> f64 {
        match self {
            Self::Unsigned(bits) => 2.0_f64.powi(bits.into()) - 1.0,
            Self::Signed(bits) => 2.0_f64.powi(i32::from(bits) - 1) - 1.0,
            Self::Float(_) => 1.0,
        }
    }
}

impl Real for f32 {
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }
}

impl Coding {
    /// For values that are metres as they stand.
    pub fn metres(sample: SampleType, nodata: Option<f64>) -> Self {
        // Nodata is declared in decimal text, and the samples hold it rounded.
        let rounded = |nodata: f64| if sample == SampleType::Float(32) { f64::from(nodata as f32) } else { nodata };
        Self { units: Units::Metres, sample, nodata: nodata.map(rounded), scale: 1.0, offset: 0.0, unit_m: None }
    }

    /// For a file that says nothing about its values.
    pub(super) fn plain(sample: SampleType, encoding: Option<Encoding>) -> Self {
        let metres = Self::metres(sample, None);
        match (encoding, sample) {
            // Mapbox, "Terrain-RGB v1", and Tilezen, "Types of Terrain Tiles".
            (Some(Encoding::TerrainRgb), _) => Self { scale: 0.1, offset: -10_000.0, ..metres },
            (Some(Encoding::Terrarium), _) => Self { scale: 1.0 / 256.0, offset: -32_768.0, ..metres },
            (None, SampleType::Float(_)) => metres,
            (None, _) => Self { units: Units::Normalized, ..metres },
        }
    }

    /// In the coding's units. It is linear.
    pub fn height(&self, stored: f64) -> f64 {
        match self.units {
            Units::Metres => (stored * self.scale + self.offset) * self.unit_m.unwrap_or(1.0),
            Units::Normalized => stored / self.sample.white(),
        }
    }

    pub(super) fn mark_voids<T: Real>(&self, values: &mut [T]) {
        // A pass over a large map is worth saving.
        if self.nodata.is_none() && matches!(self.sample, SampleType::Unsigned(..=16)) && self.offset > TOO_DEEP {
            return;
        }
        let [a, b] = match self.units {
            Units::Metres => [TOO_DEEP, TOO_HIGH].map(|limit| (limit - self.offset) / self.scale),
            Units::Normalized => [f64::NEG_INFINITY, f64::INFINITY],
        };
        let [low, high, nodata, void] = [a.min(b), a.max(b), self.nodata.unwrap_or(f64::NAN), f64::NAN].map(T::of);
        values.par_chunks_mut(1 << 16).for_each(|values| {
            let marked = move |value: T| if (low < value) & (value < high) & (value != nodata) { value } else { void };
            values.iter_mut().for_each(|value| *value = marked(*value));
        });
    }
}

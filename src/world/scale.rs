//! From a file's stored values to metres: what the user asked for, else what the file says, else what looks right.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use glam::DVec2;

use crate::formats::heightmap::{Heightmap, SampleType, Tally, Units};

/// Past these, f32 heights and i32 sample numbers run out.
pub const MAX_HEIGHT_M: f64 = 1e6;
/// Of the distance between two samples.
pub const SPACING_RANGE_M: RangeInclusive<f64> = 1e-3..=1e6;

/// The relief that an image without real elevations gets, as a share of its longer side.
const DEFAULT_RELIEF: f64 = 0.15;
/// The displacement of terrain without real elevations, as a share of its spacing.
const DEFAULT_DISPLACEMENT: f64 = 0.05;
/// Terrain tools write floats from 0 or -1 to 1, and their filters overshoot.
const FRACTIONS: RangeInclusive<f64> = -2.0..=2.0;

/// How stored samples become metres. What is left out comes from the file, or has a default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    /// Between samples, east and south.
    pub spacing_m: Option<DVec2>,
    /// What 0 and 1 stand for in an image; what the lowest and highest sample become in real elevations.
    pub height_range_m: Option<[f64; 2]>,
    /// The most that roughness moves the ground between samples. At 0 the surface is exactly the data.
    pub displacement_m: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Linear {
    offset: f64,
    pub gain: f64,
}

/// A scale with nothing left out.
pub(super) struct Fit {
    pub metres: Linear,
    pub spacing_m: DVec2,
    pub displacement_m: f32,
}

impl Linear {
    /// Takes the ends of `from` to those of `to`.
    pub fn between(from: [f64; 2], to: [f64; 2]) -> Self {
        let gain = if from[0] == from[1] { 0.0 } else { (to[1] - to[0]) / (from[1] - from[0]) };
        Self { offset: to[0] - from[0] * gain, gain }
    }

    pub fn of(self, value: f32) -> f32 {
        (self.offset + f64::from(value) * self.gain) as f32
    }

    /// The lower end comes first, even if the gain is negative.
    pub fn of_range(self, range: [f32; 2]) -> [f32; 2] {
        let [a, b] = range.map(|end| self.of(end));
        if a <= b { [a, b] } else { [b, a] }
    }
}

impl Scale {
    pub(super) fn fit(&self, map: &Heightmap, tally: Tally) -> Result<Fit> {
        let (size, stored) = (map.size(), [tally.min, tally.max]);
        let cells = f64::from(size.max_element() - 1);
        let spacing_m = self.spacing_m.or(map.spacing_m().map(DVec2::from));
        let mut ends = stored.map(f64::from);
        ends.sort_by(|&a, &b| map.coding.height(a).total_cmp(&map.coding.height(b)));
        let heights = ends.map(|end| map.coding.height(end));

        let holds_fractions = matches!(map.coding.sample, SampleType::Float(_))
            && map.georeference.is_none()
            && map.coding.height(1.0) == 1.0
            && heights.iter().all(|height| FRACTIONS.contains(height));
        if map.coding.units == Units::Normalized || holds_fractions {
            let spacing_m = spacing_m.unwrap_or(DVec2::ONE);
            let relief_m = (DEFAULT_RELIEF * ((size - 1).as_dvec2() * spacing_m).max_element()).min(MAX_HEIGHT_M);
            let metres =
                Linear::between([0.0, map.coding.sample.white()], self.height_range_m.unwrap_or([0.0, relief_m]));
            return self.finish(metres, [0.0, map.coding.sample.white() as f32], spacing_m, DEFAULT_DISPLACEMENT);
        }
        let metres = match self.height_range_m {
            Some(range_m) => Linear::between(ends, range_m),
            None => Linear::between([0.0, 1.0], [0.0, 1.0].map(|stored| map.coding.height(stored))),
        };
        // A metre between samples would make needles of a map that is then higher than it is wide.
        let relief_m = heights[1] - heights[0];
        let is_too_steep = relief_m > cells && self.height_range_m.is_none();
        let guess_m = if is_too_steep { (relief_m / DEFAULT_RELIEF / cells).min(*SPACING_RANGE_M.end()) } else { 1.0 };
        self.finish(metres, stored, spacing_m.unwrap_or(DVec2::splat(guess_m)), 0.0)
    }

    /// For generated heights in metres, which are displaced like an image's.
    pub(super) fn fit_generated(&self, range_m: [f32; 2], spacing_m: f64) -> Result<Fit> {
        let own_m = range_m.map(f64::from);
        let metres = Linear::between(own_m, self.height_range_m.unwrap_or(own_m));
        self.finish(metres, range_m, self.spacing_m.unwrap_or(DVec2::splat(spacing_m)), DEFAULT_DISPLACEMENT)
    }

    /// `displacement` is the default, as a share of the spacing.
    fn finish(&self, metres: Linear, stored: [f32; 2], spacing_m: DVec2, displacement: f64) -> Result<Fit> {
        ensure!(
            spacing_m.to_array().iter().all(|spacing| SPACING_RANGE_M.contains(spacing)),
            "its samples are {} by {} m apart, outside {SPACING_RANGE_M:?} m; give --spacing",
            spacing_m.x,
            spacing_m.y
        );
        let [low_m, high_m] = metres.of_range(stored);
        ensure!(
            f64::from(low_m.abs().max(high_m.abs())) <= MAX_HEIGHT_M,
            "its heights run from {low_m:e} to {high_m:e} m, past the limit of {MAX_HEIGHT_M} m; give --height-range"
        );
        let displacement_m = self.displacement_m.unwrap_or(displacement * spacing_m.min_element()) as f32;
        Ok(Fit { metres, spacing_m, displacement_m })
    }
}

//! What there is to draw, and where it is seen from. Nothing here knows about the GPU.
//!
//! Lengths are metres; X is east, Y up and Z south. Height sample (col, row) lies at (col, row) times the spacing.

mod camera;
pub mod forest;
mod framing;
mod grid;
mod hamlet;
mod heights;
mod mountains;
pub mod population;
pub mod props;
mod relief;
mod rocks;
mod subdivision;
mod sun;

use anyhow::{Result, ensure};
use glam::{DVec2, IVec2};

pub use camera::{Camera, Lens};
pub use forest::Forest;
pub use heights::Heights;
pub use population::Object;
pub use props::{Prop, Props};
pub use relief::Relief;
pub use rocks::rock;
pub use sun::Sun;

use crate::formats::{Heightmap, Units};

/// Past these, f32 heights and i32 sample numbers run out.
pub const MAX_HEIGHT_M: f64 = 1e6;
pub const SPACING_RANGE_M: std::ops::RangeInclusive<f64> = 1e-3..=1e6;

/// The relief that an image without real elevations gets, as a share of its longer side.
const DEFAULT_RELIEF: f64 = 0.15;
/// The displacement of terrain without real elevations, as a share of its spacing.
const DEFAULT_DISPLACEMENT: f64 = 0.05;

/// How stored samples become metres. What is left out comes from the file, or has a default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    pub spacing_m: Option<DVec2>,
    /// What 0 and 1 stand for in an image; what the lowest and highest sample become in real elevations.
    pub height_range_m: Option<[f64; 2]>,
    pub displacement_m: Option<f64>,
}

pub struct World {
    pub heights: Heights,
    pub forest: Forest,
    pub props: Props,
}

impl World {
    /// With nothing on the ground.
    pub fn bare(heights: Heights) -> Self {
        Self { heights, forest: Forest::default(), props: Props::default() }
    }

    pub fn from_heightmap(mut map: Heightmap, scale: &Scale) -> Result<Self> {
        map.fill_voids();
        let size = IVec2::new(map.width as i32, map.height as i32);
        let spacing_m = scale.spacing_m.or(map.spacing.map(DVec2::from)).unwrap_or(DVec2::ONE);
        ensure!(
            spacing_m.to_array().iter().all(|spacing| SPACING_RANGE_M.contains(spacing)),
            "its samples are {} by {} m apart, outside {SPACING_RANGE_M:?} m; give --spacing",
            spacing_m.x,
            spacing_m.y
        );
        let side_m = ((size - 1).as_dvec2() * spacing_m).max_element();
        let (stored, [low_m, high_m], displacement) = match map.units {
            Units::Normalized => {
                let relief_m = (DEFAULT_RELIEF * side_m).min(MAX_HEIGHT_M);
                ([0.0, 1.0], scale.height_range_m.unwrap_or([0.0, relief_m]), DEFAULT_DISPLACEMENT)
            }
            Units::Metres => {
                let summary = map.summary();
                let stored = [summary.min, summary.max].map(f64::from);
                (stored, scale.height_range_m.unwrap_or(stored), 0.0)
            }
        };
        ensure!(
            low_m.abs().max(high_m.abs()) <= MAX_HEIGHT_M,
            "its heights run from {low_m:e} to {high_m:e} m, past the limit of {MAX_HEIGHT_M} m; give --height-range"
        );
        let gain = if stored[1] > stored[0] { (high_m - low_m) / (stored[1] - stored[0]) } else { 0.0 };
        let metres = |cell: IVec2| {
            let sample = map.samples[cell.y as usize * map.width + cell.x as usize];
            (low_m + (f64::from(sample) - stored[0]) * gain) as f32
        };
        let displacement_m = scale.displacement_m.unwrap_or(displacement * spacing_m.min_element());
        Ok(Self::bare(Heights::new(size, spacing_m, displacement_m as f32, metres)))
    }

    /// Level ground to the horizon, or nearly, to show one thing on.
    pub fn plain() -> Self {
        Self::bare(Heights::new(IVec2::splat(1025), DVec2::splat(8.0), 0.0, |_| 0.0))
    }

    /// Eroded mountains that need no file. The same seed gives the same world.
    pub fn built_in(seed: u64, scale: &Scale) -> Result<Self> {
        let map = Heightmap {
            width: mountains::SIDE,
            height: mountains::SIDE,
            samples: mountains::generate(seed),
            units: Units::Metres,
            spacing: Some([mountains::SPACING_M; 2]),
        };
        let spacing_m = scale.spacing_m.map_or(mountains::SPACING_M, DVec2::min_element);
        let displacement_m = scale.displacement_m.or(Some(DEFAULT_DISPLACEMENT * spacing_m));
        Self::from_heightmap(map, &Scale { displacement_m, ..*scale })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp(units: Units, top: f32) -> Heightmap {
        Heightmap { width: 3, height: 2, samples: [0.0, top / 2.0, top].repeat(2), units, spacing: None }
    }

    #[test]
    fn a_full_sample_is_exactly_the_top_of_the_range() {
        let scale = Scale { height_range_m: Some([-20.0, 613.7]), ..Scale::default() };
        let world = World::from_heightmap(ramp(Units::Normalized, 1.0), &scale).unwrap();
        assert_eq!(world.heights.range_m(), [-20.0, 613.7]);
    }

    #[test]
    fn real_elevations_stay_as_they_are_and_are_not_displaced() {
        let heights = World::from_heightmap(ramp(Units::Metres, 300.0), &Scale::default()).unwrap().heights;
        assert_eq!((heights.range_m(), heights.displacement_at(-1)), ([0.0, 300.0], 0.0));
    }

    #[test]
    fn absurd_heights_are_refused() {
        let error = World::from_heightmap(ramp(Units::Metres, 3e30), &Scale::default()).err().unwrap();
        assert!(error.to_string().contains("--height-range"));
    }
}

//! The built-in world: an alpine massif over a broad valley, made by simulating uplift and erosion.
//!
//! The grid doubles from 33 to 1025 samples a side. Coarse grids can afford the many steps that a river network
//! needs to organise itself; each finer one only has to cut the next size of gully into the slopes it inherits.

mod debris;
mod drainage;
mod erosion;
mod geology;
mod grid;
mod land;
pub(super) mod noise;
#[cfg(test)]
mod tests;

use land::Land;
use noise::Noise;

/// Samples along each side of the map.
pub const SIDE: usize = 1025;
/// Distance between neighbouring samples.
pub const SPACING_M: f64 = 8.0;

const EXTENT_M: f32 = (SIDE - 1) as f32 * SPACING_M as f32;
const LOWEST_M: f32 = 400.0;
const RELIEF_M: f32 = 1600.0;

/// What happens at one resolution. The numbers are tuned by eye.
struct Stage {
    /// Rounds of erosion.
    rounds: u32,
    /// How far a round takes slopes towards their balance with uplift.
    pace: f32,
    /// How deeply a round cuts gullies, whatever the balance.
    gullying: f32,
    /// Depth of rock that then breaks up into debris.
    weathered_m: f32,
    /// Steps for which the debris slides.
    slides: u32,
}

const STAGES: [Stage; 6] = [
    Stage { rounds: 60, pace: 0.6, gullying: 0.0, weathered_m: 0.0, slides: 0 },
    Stage { rounds: 40, pace: 0.4, gullying: 0.0, weathered_m: 0.0, slides: 0 },
    Stage { rounds: 16, pace: 0.15, gullying: 0.0, weathered_m: 0.0, slides: 0 },
    Stage { rounds: 8, pace: 0.05, gullying: 0.01, weathered_m: 7.0, slides: 90 },
    Stage { rounds: 4, pace: 0.015, gullying: 0.05, weathered_m: 1.6, slides: 30 },
    Stage { rounds: 2, pace: 0.004, gullying: 0.08, weathered_m: 0.2, slides: 3 },
];

/// `SIDE * SIDE` heights in metres, row 0 north. A seed gives the same bits with any number of threads.
pub fn generate(seed: u64) -> Vec<f32> {
    let noise = Noise(seed);
    let mut land = Land::new(noise, ((SIDE - 1) >> (STAGES.len() - 1)) + 1);
    for (index, stage) in STAGES.iter().enumerate() {
        if index > 0 {
            land = land.refined(noise);
        }
        erosion::erode(&mut land, stage);
        debris::settle(&mut land, stage);
    }
    let heights_m = land.height_m.values;
    let (low_m, high_m) = heights_m.iter().fold((f32::MAX, f32::MIN), |(low, high), &h| (low.min(h), high.max(h)));
    heights_m.into_iter().map(|height_m| LOWEST_M + RELIEF_M * (height_m - low_m) / (high_m - low_m)).collect()
}

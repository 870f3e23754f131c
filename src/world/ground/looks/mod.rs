//! The built-in looks, painted so that the program needs no image files.
//!
//! Lengths and heights here are in 512ths of a repeat, whatever the side.

mod bedrock;
mod canvas;
mod plants;
mod shapes;
mod soils;
mod stones;

use super::layers::Layers;

/// Paints at the given side.
pub type Look = fn(usize) -> Layers;

pub const ALL: [(&str, Look); 16] = [
    ("meadow", plants::meadow),
    ("lush-grass", plants::lush_grass),
    ("dry-grass", plants::dry_grass),
    ("moss", plants::moss),
    ("forest-floor", plants::forest_floor),
    ("dirt", soils::dirt),
    ("mud", soils::mud),
    ("gravel", stones::gravel),
    ("scree", stones::scree),
    ("rock", bedrock::rock),
    ("cliff", bedrock::cliff),
    ("snow", soils::snow),
    ("sand", soils::sand),
    ("pebbles", stones::pebbles),
    ("cobbles", stones::cobbles),
    ("asphalt", stones::asphalt),
];

const REPEAT: f32 = 512.0;

/// 0 below `low`, 1 above `high`, and straight between.
fn ramp(value: f32, low: f32, high: f32) -> f32 {
    ((value - low) * (high - low).recip()).clamp(0.0, 1.0)
}

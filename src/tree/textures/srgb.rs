//! Between stored texels and linear light, in which colours may be mixed.

use std::sync::LazyLock;

use glam::Vec3;
use image::Rgba;

/// Fine enough that every byte survives being decoded and encoded again.
const STEPS: usize = 4096;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let value = byte as f32 / 255.0;
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    })
});

static ENCODED: LazyLock<[u8; STEPS + 1]> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        let value = step as f32 / STEPS as f32;
        let encoded = if value <= 0.0031308 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
        (encoded * 255.0).round() as u8
    })
});

/// To linear light, without alpha.
pub fn decode(texel: Rgba<u8>) -> Vec3 {
    let linear = &*LINEAR;
    Vec3::from_array([0, 1, 2].map(|channel| linear[usize::from(texel[channel])]))
}

/// From linear light. Both arguments run from 0 to 1.
pub fn encode(colour: Vec3, alpha: f32) -> Rgba<u8> {
    let encoded = &*ENCODED;
    let [r, g, b] = colour.to_array().map(|value| encoded[((value * STEPS as f32 + 0.5) as usize).min(STEPS)]);
    Rgba([r, g, b, (alpha * 255.0 + 0.5) as u8])
}

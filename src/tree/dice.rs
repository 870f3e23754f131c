//! Seeded random numbers (SplitMix64), so that a recipe always grows the same tree.

use std::f32::consts::TAU;

use glam::Vec3;

pub struct Dice(u64);

impl Dice {
    /// Each stage of growth has its own stream, so that a change to the leaves does not move the wood.
    pub fn new(seed: u64, stage: &str) -> Self {
        Self(stage.bytes().fold(seed, |state, byte| Self(state ^ u64::from(byte)).roll()))
    }

    fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.roll() >> 40) as f32 / (1 << 24) as f32
    }

    pub fn direction(&mut self) -> Vec3 {
        let y = self.between(-1.0, 1.0);
        bearing(self.between(0.0, TAU)) * (1.0 - y * y).sqrt() + Vec3::Y * y
    }
}

/// Successive turns by this angle spread evenly around a circle, however many there are.
pub const GOLDEN_ANGLE: f32 = 2.399_963;

/// The level unit vector at an angle about Y.
pub fn bearing(radians: f32) -> Vec3 {
    Vec3::new(radians.cos(), 0.0, radians.sin())
}

//! The sky, and the light and haze that go with it.

use std::sync::Arc;

use anyhow::Result;
use glam::{Vec3, vec3};

use super::shaders::{SKY_SKY_FRAG, SKY_SKY_VERT};
use super::{DEPTH_FORMAT, SCENE_FORMAT, Shot, layouts};
use crate::gpu::{Blend, DepthTest, Device, Pipeline, RasterDesc};
use crate::graph::{Bindings, DrawList};
use crate::world::Heights;

/// The radiance of a white surface that faces the sun above the atmosphere.
const SUNLIGHT: f32 = 3.4;
/// Of the whole atmosphere, straight up, on a clear day in the mountains.
const OPTICAL_DEPTH: Vec3 = vec3(0.055, 0.095, 0.175);
const HAZE_PER_M: Vec3 = vec3(1.7e-5, 2.3e-5, 3.4e-5);
const HAZE_HEIGHT_M: f64 = 2500.0;

/// By the sun's elevation in degrees: the sky at the zenith, and at the horizon. They are chosen by eye.
const SKIES: [(f32, Vec3, Vec3); 5] = [
    (-10.0, vec3(0.004, 0.008, 0.025), vec3(0.012, 0.018, 0.04)),
    (-2.0, vec3(0.025, 0.05, 0.14), vec3(0.2, 0.14, 0.17)),
    (3.0, vec3(0.045, 0.11, 0.27), vec3(0.5, 0.36, 0.32)),
    (14.0, vec3(0.045, 0.15, 0.42), vec3(0.46, 0.6, 0.82)),
    (45.0, vec3(0.04, 0.16, 0.5), vec3(0.44, 0.64, 0.95)),
];

pub struct Sky {
    pipeline: Arc<Pipeline>,
}

impl Sky {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let desc = RasterDesc {
            shaders: &[&SKY_SKY_VERT, &SKY_SKY_FRAG],
            colour: Some((SCENE_FORMAT, Blend::Replace)),
            depth: Some((DEPTH_FORMAT, DepthTest::ReadOnly)),
            ..RasterDesc::default()
        };
        Ok(Self { pipeline: Pipeline::raster(device, "sky", &desc)? })
    }

    /// Goes after everything opaque, so that only the pixels left over are shaded.
    pub fn draw(&self, bindings: Bindings) -> DrawList {
        DrawList::full_screen(&self.pipeline, bindings)
    }
}

pub fn light(shot: &Shot, heights: &Heights) -> layouts::Light {
    let elevation = shot.sun.elevation_degrees as f32;
    let [from, to] = SKIES.array_windows().find(|[_, to]| elevation < to.0).unwrap_or(SKIES.last_chunk().unwrap());
    let t = ((elevation - from.0) / (to.0 - from.0)).clamp(0.0, 1.0);
    let (zenith, horizon) = (from.1.lerp(to.1, t), from.2.lerp(to.2, t));
    let risen = (elevation / 2.0 + 1.0).clamp(0.0, 1.0);
    // Eyes and cameras open up when the sun is low.
    let exposure = 0.48 + 0.3 / (0.1 + elevation.max(0.0).to_radians().sin());
    layouts::Light {
        to_sun: shot.sun.direction().as_vec3(),
        eye_in_haze: ((shot.camera.eye.y - f64::from(heights.range_m()[0])) / HAZE_HEIGHT_M) as f32,
        sun: (-OPTICAL_DEPTH * air_mass(elevation.max(0.0))).exp() * (SUNLIGHT * risen * exposure),
        haze_thinning_per_m: HAZE_HEIGHT_M.recip() as f32,
        ambient: ((0.9 * zenith + 0.55 * horizon) * exposure).extend(0.0),
        zenith: zenith.extend(0.0),
        horizon: horizon.extend(0.0),
        haze_per_m: HAZE_PER_M.extend(0.0),
    }
}

/// Kasten and Young, "Revised optical air mass tables and approximation formula", 1989.
fn air_mass(elevation_degrees: f32) -> f32 {
    (elevation_degrees.to_radians().sin() + 0.50572 * (elevation_degrees + 6.07995).powf(-1.6364)).recip()
}

//! A view to cull for and to choose detail for: the camera's, or part of a shadow cascade.

use glam::{DMat4, DVec3, UVec2};

use super::shaders::WRAP_M;
use super::{Quality, layouts};
use crate::math::{Aabb, Frustum};
use crate::world::{Camera, Lens};

/// The drawn surface stays within this many pixels of the true one.
const ERROR_PX: f64 = 1.0;
/// A tile gives way to its children before its texels grow larger than this.
const TEXEL_PX: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct View {
    /// The camera's, also in a shadow view. Positions are relative to it, and detail falls with distance from it.
    pub eye: DVec3,
    pub clip_from_relative: DMat4,
    pub frustum: Frustum,
    pub detail: Detail,
    /// How far into the wind it is. A shadow view has none.
    pub seconds: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Detail {
    /// A pixel is this wide at least, and grows by `footprint_per_m` with distance.
    pub least_footprint_m: f64,
    pub footprint_per_m: f64,
    pub error_px: f64,
    /// Infinite in a view that draws no ground texture.
    pub texel_px: f64,
    /// Whether every sample of the data is a vertex, whatever the distance.
    pub exact: bool,
}

impl Detail {
    pub fn footprint_m(&self, distance_m: f64) -> f64 {
        self.least_footprint_m.max(distance_m * self.footprint_per_m)
    }
}

impl View {
    pub fn new(eye: DVec3, clip_from_relative: DMat4, detail: Detail) -> Self {
        Self { eye, clip_from_relative, frustum: Frustum::new(clip_from_relative), detail, seconds: None }
    }

    pub fn of_camera(camera: &Camera, picture: UVec2, quality: Quality) -> Self {
        let pixel = 2.0 * camera.half_extent(picture).y / f64::from(picture.y);
        let (least_footprint_m, footprint_per_m) = match camera.lens {
            Lens::Perspective { .. } => (0.0, pixel),
            Lens::Parallel { .. } => (pixel, 0.0),
        };
        let exact = quality == Quality::Reference;
        let detail = Detail { least_footprint_m, footprint_per_m, error_px: ERROR_PX, texel_px: TEXEL_PX, exact };
        Self::new(camera.eye, camera.clip_from_relative(picture), detail)
    }

    /// Its projection, for positions relative to another eye.
    pub fn clip_from(&self, eye: DVec3) -> DMat4 {
        self.clip_from_relative * DMat4::from_translation(eye - self.eye)
    }

    pub fn sees(&self, bounds: &Aabb) -> bool {
        self.frustum.touches(&Aabb { min: bounds.min - self.eye, max: bounds.max - self.eye })
    }

    pub fn contains(&self, bounds: &Aabb) -> bool {
        self.frustum.contains(&Aabb { min: bounds.min - self.eye, max: bounds.max - self.eye })
    }

    pub fn uniform(&self) -> layouts::View {
        let eye_m = self.eye.as_vec3();
        layouts::View {
            clip_from_relative: self.clip_from_relative.as_mat4(),
            planes: self.frustum.planes.map(|plane| plane.as_vec4()),
            least_footprint_m: self.detail.least_footprint_m as f32,
            footprint_per_m: self.detail.footprint_per_m as f32,
            error_px: if self.detail.exact { 0.0 } else { self.detail.error_px as f32 },
            texel_px: self.detail.texel_px as f32,
            eye_m,
            // Every frequency of the wind is a whole number of tenths, so it repeats, and an f32 can follow it for ever.
            seconds: (self.seconds.unwrap_or(0.0) % (10.0 * std::f64::consts::TAU)) as f32,
            eye_rest_m: (self.eye - eye_m.as_dvec3()).as_vec3(),
            wind: self.seconds.map_or(0.0, |_| 1.0),
            eye_wrapped: ((self.eye / f64::from(WRAP_M)).fract_gl() * 2_f64.powi(32)).as_uvec3(),
            _padding: 0,
        }
    }
}

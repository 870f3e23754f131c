//! A viewpoint and its projection. Depth is reversed: 1 at the near plane, 0 infinitely far away.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, UVec2};

use crate::math::Aabb;

const NEAR_M: f64 = 0.05;

/// A projection. The picture's shape gives its width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Sees from 5 cm to any distance.
    Perspective {
        /// From the picture's top to its bottom.
        vertical_fov_degrees: f64,
    },
    /// Shows `height_m` from the picture's top to its bottom, and what lies up to `depth_m` ahead.
    Parallel {
        /// The width follows from the picture's shape.
        height_m: f64,
        /// Nothing further is drawn.
        depth_m: f64,
    },
}

/// A viewpoint. It never rolls, so the horizon is level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In the world's metres.
    pub eye: DVec3,
    /// Of unit length.
    pub forward: DVec3,
    /// Perspective, or parallel as for a map.
    pub lens: Lens,
}

impl Camera {
    /// With a perspective lens. If `target` is the eye, it looks north.
    pub fn looking_at(eye: DVec3, target: DVec3, vertical_fov_degrees: f64) -> Self {
        let forward = (target - eye).normalize_or(DVec3::NEG_Z);
        Self { eye, forward, lens: Lens::Perspective { vertical_fov_degrees } }
    }

    /// Straight down on all of `bounds`, with north up.
    pub fn map(bounds: &Aabb, picture: UVec2) -> Self {
        let (size, aspect) = (bounds.size(), f64::from(picture.x) / f64::from(picture.y));
        let clearance_m = size.max_element();
        let lens = Lens::Parallel { height_m: size.z.max(size.x / aspect), depth_m: 3.0 * clearance_m };
        Self { eye: bounds.centre().with_y(bounds.max.y + clearance_m), forward: DVec3::NEG_Y, lens }
    }

    /// The picture's right and down, and forward. The horizon is level; looking straight down, north is up.
    pub fn axes(&self) -> DMat3 {
        let right = self.forward.cross(DVec3::Y).normalize_or(DVec3::X);
        DMat3::from_cols(right, self.forward.cross(right), self.forward)
    }

    /// Half the picture's width and height: in metres for a parallel lens, else one metre ahead.
    pub fn half_extent(&self, picture: UVec2) -> DVec2 {
        let half_height = match self.lens {
            Lens::Perspective { vertical_fov_degrees } => (vertical_fov_degrees / 2.0).to_radians().tan(),
            Lens::Parallel { height_m, .. } => height_m / 2.0,
        };
        picture.as_dvec2() * (half_height / f64::from(picture.y))
    }

    /// For positions relative to the eye, which keeps their precision where it is seen.
    pub fn clip_from_relative(&self, picture: UVec2) -> DMat4 {
        let (axes, half) = (self.axes(), self.half_extent(picture));
        let (z, w) = match self.lens {
            Lens::Perspective { .. } => (DVec4::W * NEAR_M, self.forward.extend(0.0)),
            Lens::Parallel { depth_m, .. } => ((-self.forward / depth_m).extend(1.0), DVec4::W),
        };
        DMat4::from_cols((axes.x_axis / half.x).extend(0.0), (axes.y_axis / half.y).extend(0.0), z, w).transpose()
    }

    /// The origin and unit direction of the ray through a point of the picture, in pixels from its top left corner.
    pub fn ray(&self, picture: UVec2, pixel: DVec2) -> (DVec3, DVec3) {
        let across = self.axes() * ((2.0 * pixel / picture.as_dvec2() - 1.0) * self.half_extent(picture)).extend(0.0);
        match self.lens {
            Lens::Perspective { .. } => (self.eye, (self.forward + across).normalize()),
            Lens::Parallel { .. } => (self.eye + across, self.forward),
        }
    }

    /// How far along that ray a value of the depth buffer lies.
    pub fn distance_of(&self, picture: UVec2, pixel: DVec2, depth: f32) -> f64 {
        match self.lens {
            _ if depth == 0.0 => f64::INFINITY,
            Lens::Perspective { .. } => NEAR_M / f64::from(depth) / self.ray(picture, pixel).1.dot(self.forward),
            Lens::Parallel { depth_m, .. } => (1.0 - f64::from(depth)) * depth_m,
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3Swizzles;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(100))]

        #[test]
        fn a_point_on_a_ray_projects_back_to_its_pixel(
            target in [-9.0..9.0, -9.0..9.0, -9.0..9.0], pixel in [0.0..320.0, 0.0..200.0], distance in 1.0..900.0_f64, map: bool,
        ) {
            let (picture, pixel) = (UVec2::new(320, 200), DVec2::from(pixel));
            let camera = match map {
                true => Camera::map(&Aabb { min: DVec3::ZERO, max: DVec3::splat(400.0) }, picture),
                false => Camera::looking_at(DVec3::ONE, target.into(), 50.0),
            };
            let (origin, direction) = camera.ray(picture, pixel);
            let projected = camera.clip_from_relative(picture).project_point3(origin + direction * distance - camera.eye);
            prop_assert!(((projected.xy() + 1.0) / 2.0 * picture.as_dvec2()).abs_diff_eq(pixel, 1e-6));
            prop_assert!((camera.distance_of(picture, pixel, projected.z as f32) - distance).abs() < 1e-3);
        }
    }
}

//! Where the sun stands.

use glam::DVec3;

/// A direction in the sky. The default is late afternoon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    /// Clockwise from north.
    pub azimuth_degrees: f64,
    /// Above the horizon, and negative below it.
    pub elevation_degrees: f64,
}

impl Default for Sun {
    /// Late afternoon, low enough to model the relief.
    fn default() -> Self {
        Self { azimuth_degrees: 240.0, elevation_degrees: 18.0 }
    }
}

impl Sun {
    /// Towards the sun.
    pub fn direction(self) -> DVec3 {
        let (up, level) = self.elevation_degrees.to_radians().sin_cos();
        self.bearing() * level + DVec3::Y * up
    }

    /// Towards the sun, along the ground.
    pub fn bearing(self) -> DVec3 {
        let (east, north) = self.azimuth_degrees.to_radians().sin_cos();
        DVec3::new(east, 0.0, -north)
    }

    /// Turned about +Y, which is anticlockwise seen from above.
    pub fn turned(self, degrees: f64) -> Self {
        Self { azimuth_degrees: (self.azimuth_degrees - degrees).rem_euclid(360.0), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_morning_sun_is_in_the_east_and_turns_north() {
        let sun = Sun { azimuth_degrees: 90.0, elevation_degrees: 0.0 };
        assert!(sun.direction().abs_diff_eq(DVec3::X, 1e-9));
        assert!(sun.turned(90.0).direction().abs_diff_eq(DVec3::NEG_Z, 1e-9));
    }
}

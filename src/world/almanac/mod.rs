//! The real sun, moon and stars at any time and place.
//!
//! Chapters are those of Meeus, "Astronomical Algorithms", 2nd edition (1998). Nutation is left out, since it turns
//! the sky by less than 0.003°, and so are refraction and eclipses.

mod orbits;
mod stars;
#[cfg(test)]
mod tests;
mod time;

use glam::{DMat3, DQuat, DVec3};
pub use stars::{Star, stars};
pub use time::{Moment, SECONDS_PER_DAY, Time};

use super::Sun;

const EARTH_RADIUS_KM: f64 = 6378.137;
const EARTH_FLATTENING: f64 = 1.0 / 298.257;
const MOON_RADIUS_KM: f64 = 1737.4;
const MEAN_MOON_DISTANCE_KM: f64 = 384_400.0;
const DAYS_PER_CENTURY: f64 = 36_525.0;

/// North and east are positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// From -90 to 90.
    pub latitude_degrees: f64,
    /// From Greenwich.
    pub longitude_degrees: f64,
}

/// The moon as it looks from one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moon {
    /// Where it stands in the sky.
    pub at: Sun,
    /// Of its disc.
    pub radius_degrees: f64,
    /// Its light as a share of a mean full moon's, by phase and distance.
    pub brightness: f64,
}

/// The sky as seen from sea level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Almanac {
    /// Below the horizon at night.
    pub sun: Sun,
    /// Whether or not it has risen.
    pub moon: Moon,
    /// From J2000 equatorial axes: x to the equinox, z to the north pole.
    pub world_from_stars: DQuat,
}

impl Almanac {
    /// For one instant, at one place on the Earth.
    pub fn new(moment: Moment, place: Place) -> Self {
        let days = moment.days_since_j2000();
        let centuries = dynamical_centuries(days);
        let world_from_equator = place.world_from_equator(days);
        // Chapter 22.
        let obliquity = polynomial(centuries, [23.439_291, -0.013_004_2, -1.64e-7, 5.04e-7]).to_radians();
        let world_from_ecliptic = world_from_equator * DQuat::from_rotation_x(obliquity);
        let seen_km = |from_earth_km: DVec3| world_from_ecliptic * from_earth_km - place.offset_from_centre_km();
        let (sun_km, moon_km) = (seen_km(orbits::sun_km(centuries)), seen_km(orbits::moon_km(centuries)));
        Self {
            sun: sighting(sun_km),
            moon: Moon::new(moon_km, sun_km),
            world_from_stars: world_from_equator * precession(centuries),
        }
    }
}

impl Place {
    /// At a pole, north is where one faced while walking north along the place's meridian.
    fn world_from_equator(self, days: f64) -> DQuat {
        // Chapter 12.
        let greenwich_degrees =
            360.985_647_366_29 * days + polynomial(days / DAYS_PER_CENTURY, [280.460_618_37, 0.0, 0.000_387_933]);
        let sidereal_angle = (greenwich_degrees + self.longitude_degrees).rem_euclid(360.0).to_radians();
        let (sin, cos) = self.latitude_degrees.to_radians().sin_cos();
        let meridian_from_world = DMat3::from_cols(DVec3::Y, DVec3::new(cos, 0.0, sin), DVec3::new(sin, 0.0, -cos));
        DQuat::from_mat3(&meridian_from_world.transpose()) * DQuat::from_rotation_z(-sidereal_angle)
    }

    /// In world axes, to first order in the flattening. It shifts the moon by up to a degree.
    fn offset_from_centre_km(self) -> DVec3 {
        let (sin, cos) = self.latitude_degrees.to_radians().sin_cos();
        DVec3::new(0.0, 1.0 - EARTH_FLATTENING * sin * sin, 2.0 * EARTH_FLATTENING * sin * cos) * EARTH_RADIUS_KM
    }
}

impl Moon {
    fn new(moon_km: DVec3, sun_km: DVec3) -> Self {
        let (distance_km, sunward_km) = (moon_km.length(), sun_km - moon_km);
        let phase_degrees = sunward_km.angle_between(-moon_km).to_degrees();
        // Allen's phase law, as in Krisciunas and Schaefer, "A Model of the Brightness of Moonlight" (1991).
        let magnitudes_fainter = 0.026 * phase_degrees + 4e-9 * phase_degrees.powi(4);
        let nearness = MEAN_MOON_DISTANCE_KM / distance_km * orbits::ASTRONOMICAL_UNIT_KM / sunward_km.length();
        Self {
            at: sighting(moon_km),
            radius_degrees: (MOON_RADIUS_KM / distance_km).asin().to_degrees(),
            brightness: 10f64.powf(-0.4 * magnitudes_fainter) * nearness * nearness,
        }
    }
}

fn sighting(towards: DVec3) -> Sun {
    Sun {
        azimuth_degrees: towards.x.atan2(-towards.z).to_degrees().rem_euclid(360.0),
        elevation_degrees: towards.y.atan2(towards.x.hypot(towards.z)).to_degrees(),
    }
}

/// Orbits keep even time, while clocks follow the slowing Earth. The lag is Morrison and Stephenson's parabola (2004),
/// which is within a minute of the record since 1700; the moon moves 0.01° in that time.
fn dynamical_centuries(days: f64) -> f64 {
    let lag_s = 32.0 * (days / DAYS_PER_CENTURY + 1.8).powi(2) - 20.0;
    (days + lag_s / time::SECONDS_PER_DAY) / DAYS_PER_CENTURY
}

/// From the equator of J2000 to that of the date (chapter 21).
fn precession(centuries: f64) -> DQuat {
    let [zeta, z, theta] =
        [[2306.2181, 0.301_88, 0.017_998], [2306.2181, 1.094_68, 0.018_203], [2004.3109, -0.426_65, -0.041_833]]
            .map(|arcseconds| (centuries * polynomial(centuries, arcseconds) / 3600.0).to_radians());
    DQuat::from_rotation_z(z) * DQuat::from_rotation_y(-theta) * DQuat::from_rotation_z(zeta)
}

/// The constant term comes first.
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

fn unit_vector(longitude_degrees: f64, latitude_degrees: f64) -> DVec3 {
    let ((y, x), (z, level)) = (longitude_degrees.to_radians().sin_cos(), latitude_degrees.to_radians().sin_cos());
    DVec3::new(x * level, y * level, z)
}

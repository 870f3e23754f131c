//! Where the sun and moon appear from the Earth's centre, in the axes of the ecliptic and mean equinox of the date.
//!
//! Time is in Julian centuries of dynamical time since J2000, and angles are in degrees.

use glam::DVec3;

use super::{polynomial, unit_vector};

pub const ASTRONOMICAL_UNIT_KM: f64 = 149_597_870.7;

/// The pulls of Venus (twice), Jupiter and the moon on the sun's longitude: amplitude, phase in 1900 and rate of a
/// cosine. From Meeus, "Astronomical Formulae for Calculators", chapter 18.
const SUN_PULLS: [[f64; 3]; 4] = [
    [0.001_34, 153.23, 22_518.754_1],
    [0.001_54, 216.57, 45_037.508_2],
    [0.002_00, 312.69, 32_964.357_7],
    [0.001_79, 260.74, 445_267.114_2],
];

/// Table 47.A down to 0.002°: multiples of the four arguments, then a sine in longitude and a cosine in kilometres.
const MOON_LONGITUDE_AND_DISTANCE: [([i8; 4], f64, f64); 32] = [
    ([0, 0, 1, 0], 6.288_774, -20_905.4),
    ([2, 0, -1, 0], 1.274_027, -3699.1),
    ([2, 0, 0, 0], 0.658_314, -2956.0),
    ([0, 0, 2, 0], 0.213_618, -569.9),
    ([0, 1, 0, 0], -0.185_116, 48.9),
    ([0, 0, 0, 2], -0.114_332, -3.1),
    ([2, 0, -2, 0], 0.058_793, 246.2),
    ([2, -1, -1, 0], 0.057_066, -152.1),
    ([2, 0, 1, 0], 0.053_322, -170.7),
    ([2, -1, 0, 0], 0.045_758, -204.6),
    ([0, 1, -1, 0], -0.040_923, -129.6),
    ([1, 0, 0, 0], -0.034_720, 108.7),
    ([0, 1, 1, 0], -0.030_383, 104.8),
    ([2, 0, 0, -2], 0.015_327, 10.3),
    ([0, 0, 1, 2], -0.012_528, 0.0),
    ([0, 0, 1, -2], 0.010_980, 79.7),
    ([4, 0, -1, 0], 0.010_675, -34.8),
    ([0, 0, 3, 0], 0.010_034, -23.2),
    ([4, 0, -2, 0], 0.008_548, -21.6),
    ([2, 1, -1, 0], -0.007_888, 24.2),
    ([2, 1, 0, 0], -0.006_766, 30.8),
    ([1, 0, -1, 0], -0.005_163, -8.4),
    ([1, 1, 0, 0], 0.004_987, -16.7),
    ([2, -1, 1, 0], 0.004_036, -12.8),
    ([2, 0, 2, 0], 0.003_994, -10.4),
    ([4, 0, 0, 0], 0.003_861, -11.7),
    ([2, 0, -3, 0], 0.003_665, 14.4),
    ([0, 1, -2, 0], -0.002_689, -7.0),
    ([2, 0, -1, 2], -0.002_602, 0.0),
    ([2, -1, -2, 0], 0.002_390, 10.1),
    ([1, 0, 1, 0], -0.002_348, 6.3),
    ([2, -2, 0, 0], 0.002_236, -9.9),
];

/// Table 47.B down to 0.002°: multiples of the four arguments, then a sine in latitude.
const MOON_LATITUDE: [([i8; 4], f64); 17] = [
    ([0, 0, 0, 1], 5.128_122),
    ([0, 0, 1, 1], 0.280_602),
    ([0, 0, 1, -1], 0.277_693),
    ([2, 0, 0, -1], 0.173_237),
    ([2, 0, -1, 1], 0.055_413),
    ([2, 0, -1, -1], 0.046_271),
    ([2, 0, 0, 1], 0.032_573),
    ([0, 0, 2, 1], 0.017_198),
    ([2, 0, 1, -1], 0.009_266),
    ([0, 0, 2, -1], 0.008_822),
    ([2, -1, 0, -1], 0.008_216),
    ([2, 0, -2, -1], 0.004_324),
    ([2, 0, 1, 1], 0.004_200),
    ([2, 1, 0, -1], -0.003_359),
    ([2, -1, -1, 1], 0.002_463),
    ([2, -1, 0, 1], 0.002_211),
    ([2, -1, -1, -1], 0.002_065),
];

/// Chapter 25.
pub fn sun_km(centuries: f64) -> DVec3 {
    const ABERRATION: f64 = -0.005_69;
    let mean_longitude = polynomial(centuries, [280.466_46, 36_000.769_83, 0.000_303_2]);
    let anomaly = sun_anomaly(centuries);
    let centre = polynomial(centuries, [1.914_602, -0.004_817, -0.000_014]) * sin(anomaly)
        + polynomial(centuries, [0.019_993, -0.000_101]) * sin(2.0 * anomaly)
        + 0.000_289 * sin(3.0 * anomaly);
    let pulls: f64 = SUN_PULLS.iter().map(|[size, phase, rate]| size * cos(phase + rate * (centuries + 1.0))).sum();
    let eccentricity = polynomial(centuries, [0.016_708_634, -0.000_042_037]);
    let distance_au = (1.0 - eccentricity * eccentricity) / (1.0 + eccentricity * cos(anomaly + centre));
    unit_vector(mean_longitude + centre + pulls + ABERRATION, 0.0) * distance_au * ASTRONOMICAL_UNIT_KM
}

/// Chapter 47.
pub fn moon_km(centuries: f64) -> DVec3 {
    let mean_longitude = polynomial(centuries, [218.316_447_7, 481_267.881_234_21, -0.001_578_6, 1.0 / 538_841.0]);
    let elongation = polynomial(centuries, [297.850_192_1, 445_267.111_403_4, -0.001_881_9, 1.0 / 545_868.0]);
    let anomaly = polynomial(centuries, [134.963_396_4, 477_198.867_505_5, 0.008_741_4, 1.0 / 69_699.0]);
    let past_node = polynomial(centuries, [93.272_095, 483_202.017_523_3, -0.003_653_9]);
    let arguments = [elongation, sun_anomaly(centuries), anomaly, past_node].map(|angle| angle.rem_euclid(360.0));
    let term = |multiples: [i8; 4]| {
        let angle: f64 = multiples.iter().zip(arguments).map(|(&times, angle)| f64::from(times) * angle).sum();
        // The Earth's orbit grows rounder, which weakens the terms in the sun's anomaly.
        let weight = 1.0 - 0.002_516 * centuries * f64::from(multiples[1].abs());
        let (sine, cosine) = angle.to_radians().sin_cos();
        (weight * sine, weight * cosine)
    };

    // These three are due to Venus and to the Earth's bulge.
    let mut longitude =
        mean_longitude + 0.003_958 * sin(119.75 + 131.849 * centuries) + 0.001_962 * sin(mean_longitude - past_node);
    let mut latitude = -0.002_235 * sin(mean_longitude);
    let mut distance_km = 385_000.56;
    for (multiples, degrees, km) in MOON_LONGITUDE_AND_DISTANCE {
        let (sine, cosine) = term(multiples);
        longitude += degrees * sine;
        distance_km += km * cosine;
    }
    for (multiples, degrees) in MOON_LATITUDE {
        latitude += degrees * term(multiples).0;
    }
    unit_vector(longitude, latitude) * distance_km
}

fn sun_anomaly(centuries: f64) -> f64 {
    polynomial(centuries, [357.529_11, 35_999.050_29, -0.000_153_7])
}

fn sin(degrees: f64) -> f64 {
    degrees.to_radians().sin()
}

fn cos(degrees: f64) -> f64 {
    degrees.to_radians().cos()
}

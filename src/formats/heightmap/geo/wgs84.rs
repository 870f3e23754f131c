//! Ground distances and places on the WGS 84 ellipsoid.
//!
//! The formulas are those of Snyder, "Map Projections: A Working Manual" (USGS, 1987), chapters 4, 7 and 8.

use glam::DVec2;

const EQUATORIAL_RADIUS_M: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
const ECCENTRICITY_SQUARED: f64 = FLATTENING * (2.0 - FLATTENING);

/// Ground metres in a radian of longitude and in a radian of latitude.
pub fn metres_per_radian(latitude_rad: f64) -> [f64; 2] {
    let w = 1.0 - ECCENTRICITY_SQUARED * latitude_rad.sin().powi(2);
    let prime_vertical_radius = EQUATORIAL_RADIUS_M / w.sqrt();
    [prime_vertical_radius * latitude_rad.cos(), prime_vertical_radius * (1.0 - ECCENTRICITY_SQUARED) / w]
}

/// Ground metres in a Web Mercator metre, eastwards and northwards.
///
/// The two differ because the projection applies a sphere's formulas to the ellipsoid's latitudes.
pub fn metres_per_web_mercator_metre(northing: f64) -> [f64; 2] {
    let latitude_rad = of_web_mercator(DVec2::Y * northing)[0];
    let [east, north] = metres_per_radian(latitude_rad);
    [east / EQUATORIAL_RADIUS_M, north * latitude_rad.cos() / EQUATORIAL_RADIUS_M]
}

/// The latitude and longitude, in radians.
pub fn of_web_mercator(point: DVec2) -> [f64; 2] {
    [(point.y / EQUATORIAL_RADIUS_M).sinh().atan(), point.x / EQUATORIAL_RADIUS_M]
}

/// The latitude and longitude in radians, to a thousandth of a degree within the zone. Southern zones are negative.
pub fn of_utm(point_m: DVec2, zone: i32) -> [f64; 2] {
    let DVec2 { x, y } = (point_m - DVec2::new(5e5, if zone < 0 { 1e7 } else { 0.0 })) / 0.9996;
    let rectifying = y / (EQUATORIAL_RADIUS_M * (1.0 - FLATTENING / 2.0));
    let footpoint = rectifying + 1.5 * FLATTENING / (2.0 - FLATTENING) * (2.0 * rectifying).sin();
    // From the central meridian on, the sphere that fits the ellipsoid there is close enough.
    let across = x * footpoint.cos() / metres_per_radian(footpoint)[0];
    let meridian = f64::from(6 * zone.abs() - 183).to_radians();
    [(footpoint.sin() / across.cosh()).asin(), meridian + across.sinh().atan2(footpoint.cos())]
}

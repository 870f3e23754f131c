//! Ground distances on the WGS 84 ellipsoid.
//!
//! The formulas are those of Snyder, "Map Projections: A Working Manual" (USGS, 1987), chapters 4 and 7.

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
    let latitude_rad = (northing / EQUATORIAL_RADIUS_M).sinh().atan();
    let [east, north] = metres_per_radian(latitude_rad);
    [east / EQUATORIAL_RADIUS_M, north * latitude_rad.cos() / EQUATORIAL_RADIUS_M]
}

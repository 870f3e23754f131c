use super::*;

/// The time in UTC, latitude and longitude, the sun's azimuth and elevation, the moon's, and the moon's radius.
type Sighting = (&'static str, [f64; 2], [f64; 2], [f64; 2], f64);

/// Computed by Brandon Rhodes's PyEphem 4.2.1, at sea level and with no air.
const PYEPHEM: [Sighting; 16] = [
    ("1900-10-28T02:16", [0.0, -137.5], [256.896, 9.237], [230.155, 54.924], 0.2576),
    ("1913-08-21T12:50", [90.0, -104.4], [87.319, 12.231], [220.899, 8.465], 0.2474),
    ("1927-01-27T12:27", [-90.0, 38.7], [317.732, 18.633], [240.031, 14.036], 0.2543),
    ("1940-12-15T08:46", [46.5, 108.7], [233.776, 0.916], [51.239, -9.570], 0.2545),
    ("1953-06-01T00:01", [-33.9, 53.8], [89.125, -40.849], [319.550, 75.780], 0.2703),
    ("1967-07-22T06:27", [69.6, 81.3], [175.630, 40.762], [343.230, -43.793], 0.2555),
    ("1980-08-16T17:14", [-77.8, -55.5], [338.657, -2.191], [42.561, 14.911], 0.2474),
    ("1993-08-10T00:26", [23.4, 121.5], [88.610, 39.387], [272.025, 42.988], 0.2516),
    ("2007-03-21T23:55", [-0.2, -73.3], [270.355, -13.667], [291.092, 20.783], 0.2770),
    ("2020-12-23T16:59", [51.5, 168.2], [84.588, -34.715], [309.633, -23.105], 0.2450),
    ("2033-05-10T18:56", [35.7, -0.2], [292.949, -0.989], [132.764, 36.676], 0.2488),
    ("2047-10-28T01:30", [-54.8, -92.6], [243.026, -2.503], [7.898, 41.441], 0.2570),
    ("2060-07-22T05:23", [89.9, 17.6], [96.670, 20.114], [169.815, 18.958], 0.2704),
    ("2073-02-15T21:32", [19.8, -141.1], [177.081, 57.933], [73.226, -0.552], 0.2544),
    ("2087-09-27T12:23", [78.2, -3.7], [184.381, 9.917], [177.811, 3.130], 0.2497),
    ("2100-08-02T09:45", [-13.2, 125.4], [287.219, -4.015], [297.457, -47.128], 0.2502),
];

fn sky(time: &str, [latitude_degrees, longitude_degrees]: [f64; 2]) -> Almanac {
    Almanac::new(time.parse::<Time>().unwrap().moment(), Place { latitude_degrees, longitude_degrees })
}

fn degrees_apart(towards: DVec3, [azimuth_degrees, elevation_degrees]: [f64; 2]) -> f64 {
    towards.angle_between(Sun { azimuth_degrees, elevation_degrees }.direction()).to_degrees()
}

#[test]
fn the_sun_and_moon_stand_where_pyephem_has_them() {
    for (time, place, sun, moon, radius_degrees) in PYEPHEM {
        let sky = sky(time, place);
        assert!(degrees_apart(sky.sun.direction(), sun) < 0.01, "{time}: {sky:?}");
        assert!(degrees_apart(sky.moon.at.direction(), moon) < 0.03, "{time}: {sky:?}");
        assert!((sky.moon.radius_degrees - radius_degrees).abs() < 1e-3, "{time}: {sky:?}");
    }
}

#[test]
fn moonlight_follows_the_phase_and_the_distance() {
    let brightness = |time| sky(time, [90.0, 0.0]).moon.brightness;
    let [new, half, far_full, near_full] =
        ["2024-04-08T18:21", "2024-04-15T19:13", "2024-02-24T12:30", "2024-10-17T11:26"].map(brightness);
    assert!(new < 1e-3 && (0.07..0.11).contains(&half), "{new} {half}");
    assert!((0.75..0.95).contains(&far_full) && (1.05..1.25).contains(&near_full), "{far_full} {near_full}");
}

#[test]
fn polaris_stands_at_the_latitude_in_the_north() {
    let polaris = stars().into_iter().find(|star| star.direction.z > 0.999 && star.magnitude < 2.5).unwrap();
    let off_pole_degrees = |time, place: [f64; 2]| {
        degrees_apart(sky(time, place).world_from_stars * polaris.direction.as_dvec3(), [0.0, place[0]])
    };
    for (_, place, ..) in PYEPHEM {
        // Precession is carrying the pole towards it.
        assert!((off_pole_degrees("1900-01-01", place) - 1.23).abs() < 0.02);
        assert!((off_pole_degrees("2100-01-01", place) - 0.46).abs() < 0.02);
    }
}

#[test]
fn the_calendars_ends_still_have_seasons() {
    for year in ["0001", "9999"] {
        let sky = sky(&format!("{year}-06-21"), [90.0, 0.0]);
        assert!((22.0..24.0).contains(&sky.sun.elevation_degrees), "{sky:?}");
        assert!((0.24..0.29).contains(&sky.moon.radius_degrees) && sky.world_from_stars.is_normalized(), "{sky:?}");
    }
}

//! The sky through a day and a night.

use glam::{DVec2, DVec3, Vec3Swizzles};
use timberline::render::{Picture, Shot, Show, Weather};
use timberline::world::Sun;
use timberline::world::almanac::{Almanac, Place, Time};

use crate::program::{Folder, HILLS};
use crate::studio::*;
use crate::worlds;

const PLACE: Place = Place { latitude_degrees: 46.0, longitude_degrees: 0.0 };
const FULL_MOON: &str = "2027-03-22T00:00Z";

fn at(time: &str, hours: f64, shot: Shot) -> Shot {
    let Almanac { sun, moon, world_from_stars } =
        Almanac::new(time.parse::<Time>().unwrap().moment().later(3600.0 * hours), PLACE);
    Shot { sun, moon: Some(moon), world_from_stars, ..shot }
}

fn skywards(direction: DVec3, sun: Sun) -> Shot {
    let eye = DVec3::new(1000.0, 300.0, 1000.0);
    Shot { weather: Weather { clouds: 0.0, ..Weather::default() }, ..shot(eye, eye + direction, sun, Show::Lit) }
}

fn middle(picture: &Picture) -> [u8; 3] {
    picture.rgba[4 * (SIZE.y / 2 * SIZE.x + SIZE.x / 2) as usize..][..3].try_into().unwrap()
}

#[test]
fn the_program_puts_the_sun_and_the_moon_where_an_ephemeris_does() {
    let folder = Folder::new();
    // From PyEphem 4, without refraction.
    for (options, expected) in [
        ("--time 2027-03-20T07:15Z --place 0,-78.5", [[90.456, -61.647], [282.367, 33.359]]),
        ("--time 2027-12-21T23:40Z --place -90,0", [[184.543, 23.435], [111.44, 11.682]]),
        ("--time 2031-07-04T04:30Z --place 69.6,18.9", [[77.339, 19.768], [267.065, -21.638]]),
    ] {
        folder.succeed(&format!("render {HILLS} {options} -o out.png --stats stats.json"));
        for ((key, most_degrees), [azimuth, elevation]) in [("sun", 0.05), ("moon", 0.3)].into_iter().zip(expected) {
            let [a, b] = [0, 1].map(|index| folder.json("stats.json")[key][index].as_f64().unwrap());
            let off = sun(a, b).direction().angle_between(sun(azimuth, elevation).direction()).to_degrees();
            assert!(off < most_degrees, "the {key} is {off}° off with {options}");
        }
    }
}

#[test]
fn shadows_hold_through_a_whole_day_and_the_moon_needs_no_pass_of_its_own() {
    let post = DVec2::splat(300.0);
    let world =
        worlds::world(
            [1200, 1200],
            0.5,
            0.0,
            |at| if (at - post).abs().max_element() <= 0.5 { 1003.0 } else { 1000.0 },
        );
    let (mut studio, mut moonlit) = (Studio::new(&world), 0);
    let across = shot(DVec3::new(20.0, 1006.0, 20.0), DVec3::new(300.0, 900.0, 100.0), Sun::default(), Show::Shadow);
    for now in (0..24)
        .map(|hour| at(FULL_MOON, f64::from(hour) + 0.6, across))
        .filter(|now| now.light().elevation_degrees > 2.0)
    {
        let (light, (picture, passes)) = (now.light(), studio.measured(&now));
        let is_clear_of_post = |sample: &Sample| (sample.point.xz() - post).perp_dot(light.bearing().xz()).abs() > 20.0;
        assert!(
            share(ground_samples(&now.camera, &picture).filter(is_clear_of_post).map(|sample| sample.red < 250))
                < 0.001,
            "{light:?}"
        );
        if light != now.sun {
            let (as_by_day, day_passes) = studio.measured(&Shot { sun: light, moon: None, ..now });
            assert!(as_by_day.rgba == picture.rgba && shadow_passes(&day_passes) == shadow_passes(&passes));
            moonlit += 1;
        }
        // The post's foot is a metre from its middle, along each axis.
        let away = -light.bearing();
        let foot = post.extend(1000.0).xzy() + away * (1.05 / away.abs().max_element());
        let close = Shot { camera: shot(foot + 2.0 * away + 3.0 * DVec3::Y, foot, light, Show::Shadow).camera, ..now };
        assert!(red_at(&close.camera, &studio.still(&close), foot) < 30.0, "{light:?}");
    }
    assert!(moonlit >= 9);
}

fn shadow_passes(passes: &[&str]) -> usize {
    passes.iter().filter(|name| name.starts_with("cascade") || name.contains("sweep")).count()
}

#[test]
fn the_exposure_follows_a_running_day_into_the_night_without_a_step() {
    let world = worlds::hills(0.0);
    let mut studio = Studio::new(&world);
    let view = shot(above(&world, 900.0, 1500.0, 60.0), above(&world, 900.0, 900.0, 60.0), Sun::default(), Show::Lit);
    let mut brightness = |hours: f64| {
        let picture = studio.settled_frame(&at(FULL_MOON, hours, view));
        picture.rgba.iter().skip(1).step_by(4).map(|green| f64::from(*green)).sum::<f64>()
            / f64::from(SIZE.element_product())
    };
    let dusk = Vec::from_iter((0..50).map(|step| brightness(17.6 + f64::from(step) / 30.0)));
    assert!(dusk.array_windows().all(|[before, now]| (before - now).abs() < 6.0), "{dusk:?}");
    let (noon, midnight) = (brightness(12.0), brightness(24.0));
    assert!((100.0..180.0).contains(&noon) && (20.0..70.0).contains(&midnight), "{noon} and {midnight}");
}

#[test]
fn the_sky_is_blue_by_day_and_red_at_sunset_and_far_land_takes_its_colour() {
    let mut studio = Studio::new(&worlds::world([2001, 101], 20.0, 0.0, |_| 0.0));
    let [red, green, blue] = middle(&studio.still(&skywards(DVec3::new(0.0, 1.0, -1.0), sun(180.0, 40.0))));
    assert!(red + 20 < green && green + 20 < blue);
    let [red, green, blue] = middle(&studio.still(&skywards(DVec3::new(-1.0, 0.03, 0.4), sun(270.0, 0.5))));
    assert!(red > green && green > blue);

    let along = skywards(DVec3::new(1.0, -0.1, 0.0), sun(180.0, 40.0));
    let picture = studio.still(&along);
    let [near, far] = [1500.0, 20_000.0].map(|x| red_at(&along.camera, &picture, DVec3::new(x, 0.0, 1000.0)));
    assert!(far > near + 20.0, "{near} and {far}");
}

#[test]
fn the_moon_shows_its_phase_and_the_pole_star_stands_in_the_north() {
    let mut studio = Studio::new(&worlds::world([9, 9], 250.0, 0.0, |_| 0.0));
    let mut through_a_telescope = |time, hours, direction: Option<DVec3>| {
        let night = at(time, hours, skywards(DVec3::Y, Sun::default()));
        let (eye, direction) = (night.camera.eye, direction.unwrap_or(night.moon.unwrap().at.direction()));
        let shot = Shot { camera: timberline::world::Camera::looking_at(eye, eye + direction, 2.0), ..night };
        let picture = studio.still(&shot);
        let pixels = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| DVec2::new(x.into(), y.into()) + 0.5));
        let bright = pixels.zip(picture.rgba.chunks(4)).filter(|(_, rgba)| rgba[1] > 150);
        let rays = Vec::from_iter(bright.map(|(pixel, _)| shot.camera.ray(SIZE, pixel).1 - direction));
        (rays.len() as f64, rays.iter().sum::<DVec3>().normalize_or_zero().dot(night.sun.direction()))
    };
    let (full, (half, towards_sun)) =
        (through_a_telescope(FULL_MOON, 0.0, None).0, through_a_telescope("2027-03-15T20:00Z", 0.0, None));
    assert!(
        (1500.0..2200.0).contains(&full) && (0.4..0.6).contains(&(half / full)) && towards_sun > 0.97,
        "{full} {half} {towards_sun}"
    );
    let pole = sun(0.0, PLACE.latitude_degrees).direction();
    assert!((1.0..12.0).contains(&through_a_telescope(FULL_MOON, 0.0, Some(pole)).0));
}

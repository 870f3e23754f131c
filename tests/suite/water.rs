//! Water: its colour, what it mirrors and lets through, and what it costs when there is none to see.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use timberline::render::{Picture, Shot, Show, Weather};
use timberline::world::{Sun, World};

use crate::studio::*;
use crate::worlds;

/// West of x = 1000 the bed sinks to 40 m. East of it lie a beach, and from 1100 on a ridge 150 m high.
fn coast(water_m: Option<f64>) -> Arc<World> {
    let profile = |at: DVec2| (0.1 * (at.x - 1000.0)).clamp(-40.0, 10.0) + (150.0 - (at.x - 1250.0).abs()).max(0.0);
    Arc::new(World { water_m, ..World::bare(worlds::world([1025, 1025], 2.0, 0.0, profile).heights.clone()) })
}

fn calm(eye: [f64; 3], target: [f64; 3], sun: Sun) -> Shot {
    Shot {
        weather: Weather { clouds: 0.0, waves_m: 0.0, ..Weather::default() },
        ..shot(eye.into(), target.into(), sun, Show::Lit)
    }
}

fn red_on_water(shot: &Shot, picture: &Picture, x: f64) -> f64 {
    red_at(&shot.camera, picture, DVec3::new(x, 0.0, 1000.0))
}

#[test]
fn the_bed_shows_in_the_shallows_and_fades_with_depth_from_a_soft_shore() {
    let (mut studio, down) =
        (Studio::new(&coast(Some(0.0))), calm([960.0, 60.0, 1000.0], [960.0, 0.0, 1000.0], sun(180.0, 40.0)));
    let picture = studio.still(&down);
    let reds = [998.0, 985.0, 915.0].map(|x| red_on_water(&down, &picture, x));
    assert!(reds[0] > reds[1] + 20.0 && reds[1] > reds[2] + 5.0, "{reds:?}");
    let on_water = ground_samples(&down.camera, &picture).filter(|sample| sample.point.x < 999.0);
    assert_eq!(share(on_water.map(|sample| sample.point.y.abs() < 0.01)), 1.0);

    // Across the water's edge, the mean of each column changes by little.
    let close = calm([1000.0, 3.0, 1000.0], [1000.0, 0.0, 1000.0], sun(180.0, 40.0));
    let picture = studio.still(&close);
    let column = |x: usize| {
        picture.rgba.iter().skip(4 * x).step_by(4 * SIZE.x as usize).map(|red| f64::from(*red)).sum::<f64>()
            / f64::from(SIZE.y)
    };
    assert!((155..165).all(|x| (column(x) - column(x + 1)).abs() < 8.0));
}

#[test]
fn still_water_mirrors_the_land_at_a_glancing_angle_and_waves_move_it() {
    let mut studio = Studio::new(&coast(Some(0.0)));
    let across = calm([300.0, 30.0, 1000.0], [1250.0, 0.0, 1000.0], sun(130.0, 20.0));
    let picture = studio.still(&across);
    // The ray that is mirrored onto the crest meets the water at x = 458. The ridge is dark against the sky.
    let [steep, sky, land] = [360.0, 435.0, 490.0].map(|x| red_on_water(&across, &picture, x));
    assert!(sky > land + 25.0 && sky > steep + 25.0, "{steep} {sky} {land}");

    let near = Shot {
        weather: Weather { waves_m: 0.5, ..across.weather },
        ..calm([300.0, 2.0, 1000.0], [305.0, 0.0, 1000.0], sun(90.0, 30.0))
    };
    let [now, later] = [0.0, 0.5].map(|seconds| studio.still(&Shot { seconds, ..near }));
    let heights =
        || ground_samples(&near.camera, &now).filter(|sample| sample.distance_m < 30.0).map(|sample| sample.point.y);
    assert!((0.2..0.8).contains(&(heights().fold(0.0, f64::max) - heights().fold(0.0, f64::min))));
    assert!(difference(&now.rgba, &later.rgba) > 2.0);
}

#[test]
fn the_land_casts_its_shadow_on_the_water() {
    // At 20°, the crest's shadow ends at x = 810.
    let down = Shot { show: Show::Shadow, ..calm([810.0, 100.0, 1000.0], [810.0, 0.0, 1000.0], sun(90.0, 20.0)) };
    let picture = Studio::new(&coast(Some(0.0))).still(&down);
    assert!(red_on_water(&down, &picture, 790.0) > 240.0 && red_on_water(&down, &picture, 830.0) < 15.0);
}

#[test]
fn from_under_water_the_view_is_blue_green_and_the_sky_is_a_window_overhead() {
    let mut studio = Studio::new(&coast(Some(0.0)));
    let (ahead, passes) = studio.measured(&calm([950.0, -2.0, 1000.0], [900.0, -2.0, 1000.0], sun(180.0, 50.0)));
    assert!(passes.iter().any(|name| name.starts_with("under-water")));
    assert!(share(ahead.rgba.chunks(4).map(|rgba| rgba[0] + 15 < rgba[1].min(rgba[2]))) > 0.95);
    let up = calm([950.0, -2.0, 1000.0], [952.0, 0.0, 1000.0], sun(180.0, 50.0));
    let picture = studio.still(&up);
    assert!(red_on_water(&up, &picture, 951.0) > red_on_water(&up, &picture, 954.0) + 15.0);
}

#[test]
fn water_that_is_out_of_sight_adds_no_pass() {
    let inland = calm([1500.0, 40.0, 1000.0], [2000.0, 0.0, 1000.0], Sun::default());
    let [wet, dry] = [Some(0.0), None].map(|water_m| Studio::new(&coast(water_m)).measured(&inland));
    assert!(wet.1 == dry.1 && difference(&wet.0.rgba, &dry.0.rgba) < 1.0, "{:?}", wet.1);
}

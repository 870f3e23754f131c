//! What each view shows.

use clap::ValueEnum;
use glam::{DVec2, DVec3, UVec2};
use timberline::render::{GroundStyle, Shot, Show};
use timberline::world::{Camera, Sun};

use crate::studio::*;
use crate::worlds;

#[test]
fn every_view_is_its_own_picture_of_the_same_geometry() {
    let world = worlds::hills(0.1);
    let mut studio = Studio::new(&world);
    let lit = shot(above(&world, 500.0, 600.0, 25.0), above(&world, 900.0, 900.0, 0.0), sun(100.0, 10.0), Show::Lit);
    let others = Show::value_variants().iter().map(|&show| Shot { show, ..lit });
    let pictures =
        Vec::from_iter(others.chain([Shot { ground: GroundStyle::Palette, ..lit }]).map(|shot| studio.still(&shot)));
    for (index, picture) in pictures.iter().enumerate() {
        assert!(picture.distances_m() == pictures[0].distances_m(), "view {index}");
        assert!(pictures[..index].iter().all(|other| difference(&other.rgba, &picture.rgba) > 2.0), "view {index}");
    }
}

#[test]
fn north_is_up_in_the_map_and_morning_shadows_point_west() {
    // A block in the north-east of a map that is wider than it is deep.
    let block = DVec3::new(300.0, 40.0, 50.0);
    let world = worlds::world([401, 201], 1.0, 0.0, |at| {
        if at.distance(DVec2::new(block.x, block.z)) < 20.0 { block.y } else { 0.0 }
    });
    let mut studio = Studio::new(&world);
    let from_south = shot(DVec3::new(250.0, 200.0, 200.0), DVec3::new(280.0, 0.0, 60.0), sun(90.0, 30.0), Show::Shadow);

    let map = studio.still(&Shot { camera: Camera::map(&world.heights.bounds(), SIZE), show: Show::Map, ..from_south });
    let grey = |x: u32, y: u32| map.rgba[4 * (y * SIZE.x + x) as usize];
    assert_eq!([grey(240, 50), grey(80, 50), grey(240, 130), grey(80, 130)], [255, 0, 0, 0]);

    let shadows = studio.still(&from_south);
    let [west, east] = [-50.0, 50.0].map(|x| red_at(&from_south.camera, &shadows, block.with_y(0.0) + DVec3::X * x));
    assert_eq!([west, east], [0.0, 255.0]);
}

#[test]
fn a_picture_does_not_depend_on_what_was_drawn_before() {
    let world = worlds::hills(0.1);
    let from = |x: f64, azimuth| {
        shot(above(&world, x, 800.0, 3.0), above(&world, x + 90.0, 850.0, 0.0), sun(azimuth, 9.0), Show::Lit)
    };
    let mut used = Studio::new(&world);
    for x in [200.0, 700.0, 1600.0, 1195.0] {
        used.still(&from(x, 100.1));
    }
    assert!(used.still(&from(1200.0, 100.0)) == Studio::new(&world).still(&from(1200.0, 100.0)));
}

#[test]
fn the_smallest_and_thinnest_maps_and_pictures_are_drawn() {
    for (size, spacing_m) in [([2, 2], 100.0), ([3000, 2], 0.01), ([2, 700], 90_000.0)] {
        let world = worlds::world(size, spacing_m, 0.0, |at| 0.1 * at.x);
        let (middle, mut studio) = (world.heights.bounds().centre(), Studio::new(&world));
        let eye = above(&world, middle.x, middle.z, 0.2 + spacing_m);
        let shot = shot(eye, eye - DVec3::Y, Sun::default(), Show::Lit);
        for picture_size in [UVec2::ONE, UVec2::new(3, 77)] {
            let distances = studio.picture(&shot, picture_size, |_, _| Ok(())).unwrap().0.distances_m();
            let centre_m = f64::from(distances[distances.len() / 2]);
            assert!((centre_m / (0.2 + spacing_m) - 1.0).abs() < 0.01, "{size:?} at {picture_size}: {centre_m}");
        }
        let (eye, target) = world.best_view();
        assert!(eye.y > world.heights.ground_under(eye) && eye != target);
    }
}

//! The drawn surface: where it lies, and that it neither cracks, pops nor jitters.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, UVec2, Vec2Swizzles, Vec3Swizzles};
use timberline::render::{Quality, Shot, Show};
use timberline::world::Sun;

use crate::studio::*;
use crate::{truth, worlds};

/// With the sun down there are no shadows to draw.
fn at_night(eye: DVec3, target: DVec3, show: Show) -> Shot {
    shot(eye, target, sun(0.0, -20.0), show)
}

#[test]
fn the_surface_is_within_a_pixel_of_the_heights_from_any_altitude() {
    let world = worlds::hills(0.1);
    let mut studio = Studio::new(&world);
    for lift_m in [2.0, 60.0, 900.0] {
        let shot = at_night(above(&world, 310.0, 420.0, lift_m), above(&world, 1000.0, 1000.0, 0.0), Show::Normals);
        let errors = Vec::from_iter(
            ground_samples(&shot.camera, &studio.still(&shot)).map(|s| truth::error_px(&world.heights, &s)),
        );
        assert!(share(errors.iter().map(|error| *error <= 1.0)) >= 0.99, "from {lift_m} m");
        assert!(share(errors.iter().map(|error| *error <= 2.0)) >= 0.999, "from {lift_m} m");
    }
}

#[test]
fn near_the_eye_the_drawn_surface_is_the_walked_one_to_two_centimetres() {
    let world = worlds::world([513, 513], 1.0, 0.05, |at| 4000.0 + worlds::hills_at(at));
    let shot = at_night(above(&world, 239.3, 241.6, 1.7), above(&world, 243.0, 238.0, 0.0), Show::Normals);
    let picture = Studio::new(&world).picture(&shot, UVec2::new(640, 360), |_, _| Ok(())).unwrap().0;
    let near =
        Vec::from_iter(ground_samples(&shot.camera, &picture).filter(|sample| sample.distance_m < 6.0).step_by(5));
    let worst_m = |height_at: &dyn Fn(DVec3) -> f64| {
        near.iter().map(|s| (s.point.y - height_at(s.point)).abs()).fold(0.0, f64::max)
    };
    assert!(near.len() >= 10_000);
    assert!(worst_m(&|point| world.heights.ground_under(point)) <= 0.02);
    // The displacement is really drawn: the plain data does not pass.
    assert!(worst_m(&|point| world.heights.height_at(0, point.xz())) > 0.03);
}

#[test]
fn no_pixel_sees_through_tall_cliffs_at_rest_or_while_tiles_stream_in() {
    let mesas = |at: DVec2| worlds::hills_at(at) + if worlds::hills_at(at.yx() * 0.7) > 100.0 { 1000.0 } else { 0.0 };
    let world = worlds::world([1901, 1703], 4.0, 0.3, mesas);
    let (mut studio, mut random, mut unsettled_frames) = (Studio::new(&world), worlds::random(1), 0);
    studio.settle(&at_night(DVec3::splat(9000.0), DVec3::ZERO, Show::Overdraw), SIZE).unwrap();
    for _ in 0..12 {
        // The eye is above every level's ground, and every ray ends on the map, so any sky is a crack.
        let eye = DVec3::new(
            3000.0 + 1600.0 * random(),
            world.heights.bounds().max.y + 1.0 + 30.0 * random(),
            2900.0 + 1000.0 * random(),
        );
        let aside = 0.4 * random() * DVec2::from_angle(TAU * random());
        let shot = at_night(eye, eye + DVec3::new(aside.x, -1.0, aside.y), Show::Overdraw);
        let mut last = Vec::new();
        loop {
            let distances = studio.frame(&shot).distances_m();
            assert_eq!(distances.iter().filter(|distance| !distance.is_finite()).count(), 0, "from {eye}");
            if distances == last {
                break;
            }
            (unsettled_frames, last) = (unsettled_frames + u32::from(!last.is_empty()), distances);
        }
    }
    assert!(unsettled_frames >= 12);
}

#[test]
fn a_change_of_level_makes_no_spike_in_the_difference_between_frames() {
    let world = worlds::hills(0.1);
    let mut studio = Studio::new(&world);
    // A descent in which the picture grows by a third of a pixel a frame at its top edge.
    let descent = |frame: i32, show| {
        let target = above(&world, 950.0, 1010.0, 0.0);
        shot(target + DVec3::new(-0.3, 1.0, 0.2) * 420.0 * 0.9965_f64.powi(frame), target, Sun::default(), show)
    };
    let mut differences = |show| {
        let pictures = Vec::from_iter((0..90).map(|frame| studio.settled_frame(&descent(frame, show))));
        Vec::from_iter(pictures.array_windows().map(|[a, b]| difference(&a.rgba, &b.rgba)))
    };
    let spike = |mut differences: Vec<f64>| {
        differences.sort_by(f64::total_cmp);
        differences[differences.len() - 1] / differences[differences.len() / 2]
    };
    let (levels, lit) = (spike(differences(Show::Lod)), spike(differences(Show::Lit)));
    assert!(levels > 4.0, "no level changed: {levels}");
    assert!(lit < 1.3, "{lit}");
}

#[test]
fn the_same_hills_look_the_same_a_hundred_kilometres_from_the_origin() {
    const PERIOD_M: f64 = 7680.0;
    let world = worlds::world([14 * 960 + 1, 241], 8.0, 0.0, |at| worlds::hills_at(at.with_x(at.x % PERIOD_M)));
    let mut studio = Studio::of_quality(&world, Quality::CascadesAlone);
    let mut seen_from = |x: f64, show| {
        studio.still(&shot(above(&world, x, 900.0, 2.0), above(&world, x + 1.0, 901.0, 0.0), sun(100.0, 9.0), show))
    };
    let [near, far] = [3000.0, 3000.0 + 13.0 * PERIOD_M].map(|x| seen_from(x, Show::Shadow));
    assert!(
        share(near.distances_m().iter().zip(far.distances_m()).map(|(near, far)| (near / far - 1.0).abs() < 1e-4))
            > 0.999
    );
    // The cascades' texels fall differently, which shows only along the edges of shadows.
    assert!(share(near.rgba.iter().zip(&far.rgba).step_by(4).map(|(near, far)| near.abs_diff(*far) < 128)) > 0.995);

    // An f32 out there has steps of 8 mm. Each step of 1 mm must still move the texture, and by the same amount.
    let pictures = [0.0, 0.001, 0.002, 0.003].map(|step| seen_from(3000.0 + 13.0 * PERIOD_M + step, Show::Normals));
    let changes = Vec::from_iter(pictures.array_windows().map(|[a, b]| difference(&a.rgba, &b.rgba)));
    assert!(changes.iter().all(|change| *change > 0.0 && (change / changes[0] - 1.0).abs() < 0.25), "{changes:?}");
}

#[test]
fn the_reference_draws_every_sample_and_the_same_picture() {
    let world = worlds::world([481, 361], 2.0, 0.0, worlds::hills_at);
    let shot = shot(DVec3::new(480.0, 1100.0, 700.0), DVec3::new(480.0, 100.0, 380.0), Sun::default(), Show::Lit);
    let [(standard, few), (reference, all)] = [Quality::Standard, Quality::Reference].map(|quality| {
        let mut studio = Studio::of_quality(&world, quality);
        studio.measure(true);
        let (picture, report) = studio.picture(&shot, SIZE, |_, _| Ok(())).unwrap();
        (picture, report.unwrap().passes.iter().find(|pass| pass.name == "terrain").unwrap().counters)
    });
    assert!(all.triangles >= 2 * 480 * 360 && few.triangles < all.triangles / 10);
    assert!(difference(&standard.rgba, &reference.rgba) < 1.0);
}

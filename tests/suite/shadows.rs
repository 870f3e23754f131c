//! Shadows: that they are right, steady, and reused.

use glam::{DVec2, DVec3};
use timberline::render::{Picture, Quality, Shot, Show};
use timberline::world::{Sun, World};

use crate::studio::*;
use crate::{truth, worlds};

/// Asserts 98% agreement with rays, on lit and on shadowed ground, over all these views within `range_m`.
#[track_caller]
fn assert_agrees(world: &World, views: impl Iterator<Item = (Shot, Picture)>, range_m: std::ops::Range<f64>) {
    let mut judged = Vec::new();
    for (shot, picture) in views {
        let in_range = ground_samples(&shot.camera, &picture).filter(|sample| range_m.contains(&sample.distance_m));
        judged.extend(
            in_range.step_by(5).filter_map(|s| Some((truth::is_sunlit(&world.heights, &s, shot.sun)?, s.red > 127))),
        );
    }
    for lit in [true, false] {
        let right = share(judged.iter().filter(|(truth, _)| *truth == lit).map(|(_, drawn)| *drawn == lit));
        assert!(right >= 0.98, "{right} of the points with lit = {lit} are right in {range_m:?}");
    }
}

#[test]
fn each_cascade_alone_agrees_with_marched_rays() {
    let world = worlds::hills(0.0);
    let (mut studio, mut random) = (Studio::of_quality(&world, Quality::CascadesAlone), worlds::random(2));
    for range_m in [0.0..22.0, 25.0..74.0, 85.0..255.0, 290.0..880.0] {
        let views = (0..8).map(|_| {
            let (x, z) = (700.0 + 600.0 * random(), 700.0 + 600.0 * random());
            let (eye, target) = (above(&world, x, z, 0.25 * range_m.end), above(&world, x + 0.4 * range_m.end, z, 0.0));
            let shot = shot(eye, target, sun(360.0 * random(), 2.0 + 8.0 * random()), Show::Shadow);
            (shot, studio.still(&shot))
        });
        assert_agrees(&world, views, range_m.clone());
    }
}

#[test]
fn cascades_that_have_scrolled_and_wrapped_are_still_right() {
    let world = worlds::hills(0.0);
    let mut studio = Studio::of_quality(&world, Quality::CascadesAlone);
    let views = (0..40).map(|frame| {
        let (x, z) = (500.0 + 23.0 * f64::from(frame), 1400.0 - 17.0 * f64::from(frame));
        let ahead = 60.0 * DVec2::from_angle(0.2 * f64::from(frame));
        let shot = shot(
            above(&world, x, z, 12.0),
            above(&world, x + ahead.x, z + ahead.y, 0.0),
            sun(200.0, 7.0),
            Show::Shadow,
        );
        (shot, studio.settled_frame(&shot))
    });
    assert_agrees(&world, views.skip(10).step_by(3), 0.0..880.0);
}

#[test]
fn a_ridge_ten_kilometres_away_shades_the_ground_whatever_the_heading() {
    // The map is long enough for the sweep to need nested windows.
    let ridge_at = |at: DVec2| (900.0 + 650.0 * (at.y / 300.0).sin() - (at.x - 600.0).abs()).max(0.0);
    let world = worlds::world([3600, 900], 4.0, 0.0, ridge_at);
    let plain = DVec3::new(10_600.0, 0.0, 1900.0);
    for (quality, lift_m) in [(Quality::Standard, 1200.0), (Quality::Standard, 250.0), (Quality::CascadesAlone, 250.0)]
    {
        let mut studio = Studio::of_quality(&world, quality);
        for heading in [DVec3::X, DVec3::NEG_X, DVec3::Z] {
            let shot = shot(plain + (DVec3::Y - 0.5 * heading) * lift_m, plain, sun(270.0, 5.0), Show::Shadow);
            let picture = studio.still(&shot);
            // The ray to the sun passes over the crest, by this many degrees.
            let clearance = |point: DVec3| {
                5.0 - ((ridge_at(DVec2::new(600.0, point.z)) - point.y) / (point.x - 600.0)).atan().to_degrees()
            };
            let judged =
                Vec::from_iter(ground_samples(&shot.camera, &picture).map(|s| (clearance(s.point), s.red > 127)));
            assert!(
                share(judged.iter().filter(|(degrees, _)| *degrees > 0.7).map(|(_, lit)| *lit)) >= 0.98,
                "{quality:?} {heading}"
            );
            assert!(
                share(judged.iter().filter(|(degrees, _)| *degrees < -0.7).map(|(_, lit)| !lit)) >= 0.98,
                "{quality:?} {heading}"
            );
        }
    }
}

#[test]
fn beyond_the_cascades_the_sweep_agrees_with_marched_rays() {
    let world = worlds::world([1500, 1400], 4.0, 0.0, |at| 3.0 * worlds::hills_at(at / 3.0));
    let mut studio = Studio::new(&world);
    let views = [20.0, 135.0, 250.0].into_iter().map(|azimuth| {
        let shot =
            shot(DVec3::new(500.0, 1500.0, 900.0), DVec3::new(2500.0, 300.0, 2500.0), sun(azimuth, 5.0), Show::Shadow);
        (shot, studio.still(&shot))
    });
    assert_agrees(&world, views, 1000.0..1e5);
}

#[test]
fn a_plane_never_shadows_itself_and_a_post_touches_its_shadow() {
    let post = DVec2::new(600.0, 600.0);
    let world =
        worlds::world(
            [2400, 2400],
            0.5,
            0.0,
            |at| if (at - post).abs().max_element() <= 0.5 { 1003.0 } else { 1000.0 },
        );
    let mut studio = Studio::new(&world);
    for elevation in [2.0, 5.0, 15.0, 45.0, 65.0, 90.0] {
        let sun = sun(90.0, elevation);
        let across = shot(DVec3::new(20.0, 1006.0, 20.0), DVec3::new(300.0, 900.0, 100.0), sun, Show::Shadow);
        let plane = ground_samples(&across.camera, &studio.still(&across))
            .filter(|sample| (sample.point.z - post.y).abs() > 20.0);
        assert!(share(plane.map(|sample| sample.red < 250)) < 0.001, "at {elevation}°");

        // The post's foot is a metre from its middle. Its shadow falls west.
        let foot = DVec3::new(post.x - 1.0, 1000.0, post.y);
        let close = shot(foot + DVec3::new(-2.0, 3.0, 1.0), foot, sun, Show::Shadow);
        let visibility = red_at(&close.camera, &studio.still(&close), foot - 0.05 * DVec3::X);
        assert!(if elevation < 90.0 { visibility < 30.0 } else { visibility > 200.0 }, "{visibility} at {elevation}°");
    }
}

/// Points on the ground across the edges of several shadows, and the eye that sees them.
fn probes(world: &World) -> (Vec<DVec3>, DVec3, DVec3) {
    let grid = (0..6400)
        .map(|index| above(world, 940.0 + 1.5 * f64::from(index % 80), 940.0 + 1.5 * f64::from(index / 80), 0.0));
    (grid.collect(), above(world, 1000.0, 1010.0, 150.0), above(world, 1000.0, 1000.0, 0.0))
}

fn visibilities(studio: &mut Studio, probes: &[DVec3], eye: DVec3, target: DVec3, sun: Sun) -> Vec<f64> {
    let shot = shot(eye, target, sun, Show::Shadow);
    let picture = studio.settled_frame(&shot);
    probes.iter().map(|probe| red_at(&shot.camera, &picture, *probe) / 255.0).collect()
}

#[test]
fn shadows_do_not_shimmer_as_the_camera_moves() {
    let world = worlds::hills(0.1);
    let (mut studio, (probes, eye, target)) = (Studio::new(&world), probes(&world));
    let first = visibilities(&mut studio, &probes, eye, target, sun(140.0, 12.0));
    assert!((0.1..0.9).contains(&share(first.iter().map(|visibility| *visibility > 0.5))));
    for frame in 1..20 {
        let drift = DVec3::new(0.83, 0.4, -0.31) * f64::from(frame);
        let now = visibilities(&mut studio, &probes, eye + drift, target + 0.5 * drift, sun(140.0, 12.0));
        assert!(share(first.iter().zip(now).map(|(first, now)| (first - now).abs() > 0.5)) < 0.001, "frame {frame}");
    }
}

#[test]
fn under_a_slow_sun_shadows_move_one_way() {
    let world = worlds::hills(0.1);
    let (mut studio, (probes, eye, target)) = (Studio::new(&world), probes(&world));
    let mut brightest = visibilities(&mut studio, &probes, eye, target, sun(140.0, 12.0));
    let shadowed_at_first = share(brightest.iter().map(|visibility| *visibility < 0.5));
    for frame in 1..40 {
        // The sun only rises, so no probe may fall back into shadow.
        let now = visibilities(&mut studio, &probes, eye, target, sun(140.0, 12.0 + 0.03 * f64::from(frame)));
        assert_eq!(
            brightest.iter().zip(&now).filter(|(before, now)| **before - **now > 0.5).count(),
            0,
            "frame {frame}"
        );
        brightest.iter_mut().zip(now).for_each(|(before, now)| *before = before.max(now));
    }
    assert!(share(brightest.iter().map(|visibility| *visibility < 0.5)) < shadowed_at_first - 0.01);
}

#[test]
fn cascades_are_drawn_once_and_then_only_at_their_edges() {
    let world = worlds::hills(0.1);
    let mut studio = Studio::new(&world);
    studio.measure(true);
    let mut shadow_work = |x: f64| {
        let shot = shot(
            above(&world, x, 1000.0, 2.0),
            above(&world, x, 1000.0, 2.0) + DVec3::new(5.0, -1.0, 0.0),
            Sun::default(),
            Show::Shadow,
        );
        studio.settle(&shot, SIZE).unwrap();
        studio.draw_off_screen(&shot, SIZE, false, |_, _| Ok(())).unwrap();
        let passes = studio.finish().unwrap().pop().unwrap().passes;
        Vec::from_iter(
            passes.into_iter().filter(|pass| pass.name.starts_with("cascade") || pass.name.contains("sweep")),
        )
    };
    let triangles =
        |passes: &[timberline::graph::PassReport]| passes.iter().map(|pass| pass.counters.triangles).sum::<u64>();
    let first = shadow_work(1000.0);
    assert!(
        (0..4).all(|index| first
            .iter()
            .any(|pass| pass.name == format!("cascade {index}") && pass.counters.triangles > 0))
    );
    assert!(shadow_work(1000.0).is_empty());
    let walking: u64 = (1..=30).map(|step| triangles(&shadow_work(1000.0 + 0.25 * f64::from(step)))).sum();
    assert!(walking > 0 && walking < triangles(&first), "{walking} in 30 frames");
}

//! Strategies change what a frame costs, and never what it shows.

use std::sync::Arc;

use glam::DVec3;
use timberline::graph::{FrameReport, RecordStrategy};
use timberline::render::{Picture, Quality, Shot, Show, Strategy};
use timberline::world::{Sun, World};

use crate::studio::*;
use crate::worlds;

const RECORDS: [RecordStrategy; 3] = [RecordStrategy::Serial, RecordStrategy::Parallel, RecordStrategy::Indirect];

fn share_of_pixels_changed(a: &Picture, b: &Picture) -> f64 {
    share(a.rgba.chunks(4).zip(b.rgba.chunks(4)).map(|(a, b)| a != b))
}

#[track_caller]
fn assert_alike(picture: &Picture, expected: &Picture, strategy: Strategy) {
    let (changed, most) = (
        share_of_pixels_changed(picture, expected),
        if strategy.record == RecordStrategy::Indirect { 0.0005 } else { 0.0 },
    );
    assert!(changed <= most, "{strategy:?} changes {}% of the pixels", 100.0 * changed);
}

/// Close enough to a tree to see it in every form before the flight is over.
fn beside_a_tree(world: &World) -> Shot {
    let tree = world.forest.objects()[world.forest.objects().len() / 3].position.as_dvec3();
    let (eye, target) = (above(world, tree.x - 6.0, tree.z - 3.0, 6.0), tree + DVec3::new(9.0, 7.0, 0.0));
    shot(eye, target, Sun::default(), Show::Lit)
}

fn still_and_report(world: &Arc<World>, strategy: Strategy, shot: &Shot) -> (Picture, FrameReport) {
    let mut studio = Studio::with(world, Quality::Standard, strategy);
    studio.measure(true);
    let (picture, report) = studio.picture(shot, SIZE, |_, _| Ok(())).unwrap();
    (picture, report.unwrap())
}

fn triangles(report: &FrameReport, name: &str) -> u64 {
    report.passes.iter().filter(|pass| pass.name == name).map(|pass| pass.counters.triangles).sum()
}

#[test]
fn all_nine_combinations_draw_the_same_at_rest_and_while_streaming() {
    const SLOTS: usize = 24;
    let world = worlds::wooded_hills(1500, 3000);
    let flight = |strategy| {
        let mut studio = Studio::with(&world, Quality::Standard, strategy);
        studio.limit_tiles(SLOTS);
        let at_rest = studio.still(&beside_a_tree(&world));
        studio.measure(true);
        let pending = Vec::from_iter((0..8).map(|frame| {
            let eye = above(&world, 200.0 + 100.0 * f64::from(frame), 700.0, 20.0);
            let shot = shot(eye, eye + DVec3::new(4.0, -1.0, 1.0), Sun::default(), Show::Lit);
            studio.draw_off_screen(&shot, SIZE, true, |_, _| Ok(())).unwrap().unwrap()
        }));
        let reports = studio.finish().unwrap();
        let full = studio.tiles().held;
        let is_streaming = |report: &FrameReport| report.passes.iter().any(|pass| pass.name == "tile bake");
        // The pool is full, so each tile that arrives evicts another.
        assert!(full == SLOTS && reports[4..].iter().all(is_streaming));

        // From far off few tiles are wanted. The flight goes on just as the others' pages are being unbound.
        let afar = shot(DVec3::new(9e3, 4e4, 9e3), DVec3::ZERO, Sun::default(), Show::Lit);
        while studio.tiles().held == SLOTS {
            studio.settle(&afar, SIZE).unwrap();
        }
        (0..2).for_each(|_| studio.settle(&afar, SIZE).unwrap());
        assert!(studio.tiles().held < SLOTS / 2);
        let rebound = studio.still(&beside_a_tree(&world));
        assert!(share_of_pixels_changed(&rebound, &at_rest) < 0.0005);
        Vec::from_iter(pending.iter().map(|picture| picture.read()).chain([at_rest]))
    };
    let expected = flight(Strategy::default());
    let all = memory_strategies().flat_map(|strategy| RECORDS.map(|record| Strategy { record, ..strategy }));
    for (number, strategy) in
        all.filter(|strategy| *strategy != Strategy::default() && is_possible(*strategy)).enumerate()
    {
        let strategy = Strategy { threads: 1 + number, frames_in_flight: 1 + number / 2 % 3, ..strategy };
        flight(strategy)
            .iter()
            .zip(&expected)
            .for_each(|(picture, expected)| assert_alike(picture, expected, strategy));
    }
}

#[test]
fn water_grass_paint_and_several_samples_are_the_same_under_every_strategy() {
    let hills = worlds::wooded_hills(1500, 3000);
    let eye = above(&hills, 700.0, 900.0, 0.7);
    let mut world =
        World { forest: hills.forest.clone(), props: hills.props.clone(), ..World::bare(hills.heights.clone()) };
    world.water_m = Some(eye.y - 2.0);
    world.paint.stroke(-1, &[glam::DVec2::new(352.0, 450.0)], glam::DVec2::ONE, Some(3), 1.0);
    let (world, shot) =
        (Arc::new(world), Shot::new(shot(eye, eye + DVec3::X, Sun::default(), Show::Lit).camera, Sun::default()));
    let (expected, passes) = Studio::new(&world).measured(&shot);
    assert!(["water", "grass", "trees", "resolve"].iter().all(|name| passes.contains(name)), "{passes:?}");
    for (strategy, record) in memory_strategies().zip(RECORDS.into_iter().rev()) {
        let strategy = Strategy { record, threads: 2, ..strategy };
        if is_possible(strategy) {
            assert_alike(&still_and_report(&world, strategy, &shot).0, &expected, strategy);
        }
    }
}

#[test]
fn without_instancing_each_object_has_a_draw_and_the_picture_is_the_same() {
    let world = worlds::wooded_hills(1500, 3000);
    let shot = beside_a_tree(&world);
    let (expected, instanced) = still_and_report(&world, Strategy::default(), &shot);
    let draws = |report: &FrameReport| report.passes.iter().find(|pass| pass.name == "props").unwrap().draws as u64;
    assert!(draws(&instanced) < 20);
    let all = RECORDS.map(|record| Strategy { record, threads: 3, instancing: false, ..Strategy::default() });
    for strategy in all.into_iter().filter(|strategy| is_possible(*strategy)) {
        let (picture, report) = still_and_report(&world, strategy, &shot);
        assert_alike(&picture, &expected, strategy);
        // An indirect draw counts once, however many commands it runs.
        assert!(if strategy.record == RecordStrategy::Indirect { draws(&report) == 1 } else { draws(&report) > 300 });
    }
}

#[test]
fn compute_culling_drops_what_hills_hide() {
    let (world, strategy) =
        (worlds::wooded_hills(4000, 8000), Strategy { record: RecordStrategy::Indirect, ..Strategy::default() });
    if is_possible(strategy) {
        let shot = shot(above(&world, 300.0, 700.0, 3.0), above(&world, 900.0, 900.0, 0.0), Sun::default(), Show::Lit);
        let [(expected, all), (picture, seen)] =
            [Strategy::default(), strategy].map(|strategy| still_and_report(&world, strategy, &shot));
        assert_alike(&picture, &expected, strategy);
        // A far rock has a few dozen triangles, and a far tree two.
        for (pass, each) in [("props", 80), ("trees", 2)] {
            assert!(
                triangles(&seen, pass) + 400 * each < triangles(&all, pass),
                "{pass}: {} of {}",
                triangles(&seen, pass),
                triangles(&all, pass)
            );
        }
    }
}

#[test]
fn frozen_culling_leaves_out_what_the_frozen_camera_cannot_see() {
    let world = worlds::wooded_hills(500, 3000);
    let eye = above(&world, 1000.0, 1000.0, 150.0);
    let [east, west] = [1.0, -1.0].map(|x| shot(eye, eye + DVec3::new(x, -0.5, 0.0), Sun::default(), Show::Lit));
    let all =
        [RecordStrategy::Serial, RecordStrategy::Indirect].map(|record| Strategy { record, ..Strategy::default() });
    for strategy in all.into_iter().filter(|strategy| is_possible(*strategy)) {
        let mut studio = Studio::with(&world, Quality::Standard, strategy);
        let expected = studio.still(&east);
        studio.freeze_culling(Some(east.camera));
        assert_alike(&studio.still(&east), &expected, strategy);
        assert!(share(studio.still(&west).distances_m().iter().map(|distance| distance.is_finite())) < 0.01);
        studio.freeze_culling(None);
        assert!(share(studio.still(&west).distances_m().iter().map(|distance| distance.is_finite())) > 0.5);
    }
}

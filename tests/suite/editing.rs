//! A renderer that follows edits, and the surface that the cursor picks.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2};
use timberline::editor::{Action, Brush, Kind, Session, Stroke};
use timberline::graph::RecordStrategy;
use timberline::math::Rect;
use timberline::render::{Quality, Show, Strategy};
use timberline::world::{Edit, Sun};

use crate::studio::*;
use crate::worlds;

fn dab(session: &mut Session, action: Action, at: DVec2, radius_m: f64, seconds: f64) {
    Stroke::begin(session, action, Brush { radius_m, strength: 1.0, hardness: 0.5 }, at)
        .extend(session, at, seconds)
        .unwrap();
    session.finish();
}

fn follow(studio: &mut Studio, session: &mut Session) {
    let dirty = session.take_dirty();
    studio.follow(session.world().clone(), &dirty).unwrap();
}

#[test]
fn an_edited_world_is_drawn_at_once_as_a_new_renderer_would_draw_it() {
    let world = worlds::wooded_hills(1500, 3000);
    let view =
        shot(above(&world, 900.0, 1100.0, 90.0), above(&world, 1000.0, 1000.0, 0.0), sun(120.0, 20.0), Show::Lit);
    let indirect = Strategy { record: RecordStrategy::Indirect, ..Strategy::default() };
    let strategy = memory_strategies()
        .last()
        .map(|last| Strategy { memory: last.memory, ..indirect })
        .filter(|strategy| is_possible(*strategy));
    let (mut studio, mut session) =
        (Studio::with(&world, Quality::Standard, strategy.unwrap_or_default()), Session::new(world.clone()));
    // The first paint makes the tile pool anew, so it comes before the edits that must show in one frame.
    dab(&mut session, Action::Paint(Some(3)), DVec2::splat(50.0), 5.0, 0.1);
    follow(&mut studio, &mut session);
    let (first, middle) = (studio.still(&view), DVec2::splat(1000.0));
    let mut before = first.clone();
    let scatter = Action::Scatter { kinds: vec![Kind::Tree(0), Kind::Prop(1)], spacing_m: 9.0 };
    for (number, action) in
        [Action::Raise, Action::Paint(Some(11)), scatter, Action::Lower, Action::Erase].into_iter().enumerate()
    {
        dab(&mut session, action, middle + 3.0 * number as f64, 35.0, 0.6);
        follow(&mut studio, &mut session);
        let (next, fresh) = (studio.frame(&view), Studio::new(session.world()).still(&view));
        let (change, lag) = (difference(&fresh.rgba, &before.rgba), difference(&next.rgba, &fresh.rgba));
        assert!(change > 0.2 && lag < 0.2 * change, "edit {number} changes {change}, and the next frame is {lag} off");
        before = studio.still(&view);
        assert!(difference(&before.rgba, &fresh.rgba) < 0.01, "edit {number}");
    }
    session.apply("water", Edit::Water(Some(150.0))).unwrap();
    follow(&mut studio, &mut session);
    assert!(studio.measured(&view).1.contains(&"water"));
    (0..6).for_each(|_| session.undo().unwrap());
    follow(&mut studio, &mut session);
    assert!(difference(&studio.still(&view).rgba, &first.rgba) < 0.01);
}

#[test]
fn only_the_tiles_under_a_dab_are_uploaded() {
    let world = worlds::hills(0.1);
    let (mut studio, mut session) = (Studio::new(&world), Session::new(world.clone()));
    let view = shot(above(&world, 100.0, 100.0, 30.0), above(&world, 1000.0, 1000.0, 0.0), Sun::default(), Show::Lit);
    studio.still(&view);
    let before = studio.tiles();
    dab(&mut session, Action::Raise, DVec2::splat(700.0), 6.0, 0.1);
    follow(&mut studio, &mut session);
    studio.frame(&view);
    // One for each level of the pyramid, at most.
    let uploaded = studio.tiles().filled - before.filled;
    assert!(
        (1..=world.heights.top_level() as u64 + 1).contains(&uploaded) && before.held as u64 > 3 * uploaded,
        "{uploaded} of {before:?}"
    );
}

#[test]
fn no_pixel_sees_through_cliffs_while_they_are_sculpted() {
    let world = worlds::hills(0.1);
    let (mut studio, mut session, mut random) = (Studio::new(&world), Session::new(world.clone()), worlds::random(4));
    let down = shot(DVec3::new(1000.0, 700.0, 1000.0), DVec3::new(1000.0, 0.0, 990.0), sun(0.0, -20.0), Show::Normals);
    studio.still(&down);
    for number in 0..12 {
        let (area, depth_m) = (
            Rect::new((DVec2::new(random(), random()) * 250.0 + 350.0).as_ivec2(), [40, 25].into()),
            -1000.0 * random() as f32,
        );
        session.apply("pit", Edit::Heights { area, samples: vec![depth_m; 1000] }).unwrap();
        follow(&mut studio, &mut session);
        assert!(studio.frame(&down).distances_m().iter().all(|distance| distance.is_finite()), "after pit {number}");
    }
}

#[test]
fn ten_thousand_picks_are_within_two_centimetres_of_the_drawn_and_sculpted_surface() {
    let world = worlds::world([513, 513], 1.0, 0.05, |at| 4000.0 + worlds::hills_at(at));
    let (mut studio, mut session) = (Studio::new(&world), Session::new(world));
    dab(&mut session, Action::Raise, DVec2::new(242.0, 239.0), 3.0, 0.15);
    follow(&mut studio, &mut session);
    let world: &Arc<_> = session.world();
    let view = shot(above(world, 240.3, 240.6, 2.5), above(world, 241.0, 240.0, 0.0), sun(0.0, -20.0), Show::Normals);
    let picture = studio.picture(&view, UVec2::new(1280, 720), |_, _| Ok(())).unwrap().0;
    let near =
        Vec::from_iter(ground_samples(&view.camera, &picture).filter(|sample| sample.distance_m < 5.0).step_by(48));
    assert!(near.len() >= 10_000, "{}", near.len());
    for sample in near {
        let ray = (sample.point - view.camera.eye).normalize();
        let picked = world.pick_ground(view.camera.eye, ray).unwrap();
        // The gap between the two surfaces is measured across them. Along a ray that grazes them it has no bound.
        let rise = |step: DVec3| (world.heights.ground_under(picked + step) - picked.y) / step.length();
        let facing = ray.dot(DVec3::new(rise(0.01 * DVec3::X), -1.0, rise(0.01 * DVec3::Z)).normalize());
        let gap_m = picked.distance(sample.point) * facing.abs();
        assert!(gap_m <= 0.02 && picked.distance(sample.point) < 0.1, "{picked} is drawn at {}", sample.point);
    }
}

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use proptest::prelude::*;

use super::field::Field;
use super::*;
use crate::math::{Rect, random};
use crate::world::edit::tests::{EVERYWHERE, decal, peopled, state, tree_kind};
use crate::world::paint::{Cover, Tint};
use crate::world::{Change, Edit, Heights, Setting, Thing, World};

const MIDDLE: DVec2 = DVec2::splat(64.0);

fn hills(cell: IVec2) -> f32 {
    50.0 + 12.0 * (cell.x as f32 * 0.07).sin() * (cell.y as f32 * 0.05).cos() + 0.1 * random(cell, 1)
}

/// On 129² samples a metre apart.
fn session(trees: i32, height_at: impl Fn(IVec2) -> f32 + Sync) -> Session {
    Session::new(peopled(Heights::new(IVec2::splat(129), DVec2::ONE, 0.0, height_at), trees).into())
}

fn actions() -> [Action; 10] {
    use Action::*;
    let scatter = Scatter { kinds: vec![Kind::Tree(0), Kind::Prop(0)], spacing_m: 3.0 };
    [Raise, Lower, Smooth, Flatten, Noise, Erode, Paint(Some(2)), Tint([200, 90, 0]), scatter, Erase]
}

/// At an even pace.
fn drag(session: &mut Session, action: Action, brush: Brush, [from, to]: [DVec2; 2], seconds: f64, frames: u32) {
    let mut stroke = Stroke::begin(session, action, brush, from);
    for frame in 1..=frames {
        stroke
            .extend(session, from.lerp(to, f64::from(frame) / f64::from(frames)), seconds / f64::from(frames))
            .unwrap();
    }
    session.finish();
}

fn hold(session: &mut Session, action: Action, brush: Brush, seconds: u32) {
    drag(session, action, brush, [MIDDLE; 2], seconds.into(), 4 * seconds);
}

fn height_m(session: &Session, x: f64, z: f64) -> f64 {
    session.world().heights.height_at(0, DVec2::new(x, z))
}

fn share(session: &Session, level: i32, [x, z]: [i32; 2], material: usize) -> f32 {
    let mut cover = [Cover::default()];
    session.world().paint.cover.read(level, Rect::new(IVec2::new(x, z), IVec2::ONE), &mut cover);
    cover[0].share_of(Some(material))
}

fn play(session: &mut Session, choice: usize, [a, b]: [DVec2; 2], size: f64) {
    let (brush, world) = (Brush { radius_m: 0.3 + 200.0 * size.powi(4), ..Brush::default() }, session.world().clone());
    let [from, to] = [a, b].map(|xz| DVec3::new(xz.x, 40.0 + xz.x / 9.0, xz.y));
    let some = || world.things_in(&EVERYWHERE).into_iter().step_by(3 + choice);
    let edit = match choice {
        0..10 => return drag(session, actions()[choice].clone(), brush, [a, b], 0.05, 2),
        10 => return ramp(session, from, to, brush).unwrap(),
        11 => {
            return Road {
                points: vec![from, from.zyx(), to],
                width_m: 4.0,
                bank_m: 3.0,
                depth_m: size,
                material: Some(5),
            }
            .cut(session)
            .unwrap();
        }
        12 => return fill(session, a.clamp(DVec2::ZERO, MIDDLE), Some(1), brush).unwrap(),
        13 => Edit::Things(
            some().map(|thing| Change::replace(thing, thing.moved_to(thing.position() + from / 9.0))).collect(),
        ),
        14 => Edit::Things(some().map(Change::remove).collect()),
        15 => Edit::Things(some().chain([Thing::Decal(decal(from))]).map(Change::add).collect()),
        16 => Edit::TreeKind { index: world.forest.kinds().len(), kind: Some(tree_kind()) },
        17 => Edit::Water(Some(from.y)),
        _ => Edit::Setting(Setting { haze: Some(size as f32), ..world.setting }),
    };
    session.apply("Test", edit).unwrap();
}

proptest! {
    #![proptest_config(crate::seeded_cases(12))]

    #[test]
    fn any_mix_of_edits_undos_and_redos_returns_to_the_same_bits(
        moves in prop::collection::vec((0..27_usize, prop::array::uniform4(-20.0..150.0), 0.0..1.0, any::<bool>()), 30),
    ) {
        let mut session = session(200, hills);
        let (mut states, mut now) = (vec![state(session.world())], 0);
        for (choice, [a, b, c, d], size, is_double) in moves {
            let revision = session.revision();
            session.selection = session.world().things_in(&EVERYWHERE).into_iter().step_by(7).collect();
            match choice {
                19..24 => session.undo().unwrap(),
                24.. => session.redo().unwrap(),
                // Strokes close their steps; the other edits may share one.
                _ => for choice in [choice, 10 + (choice * 5) % 9].into_iter().take(1 + usize::from(is_double && choice >= 10)) {
                    play(&mut session, choice, [DVec2::new(a, b), DVec2::new(c, d)], size);
                }
            }
            session.finish();
            match choice {
                _ if session.revision() == revision => {}
                19..24 => now -= 1,
                24.. => now += 1,
                _ => {
                    now += 1;
                    states.splice(now.., [state(session.world())]);
                }
            }
            prop_assert!(state(session.world()) == states[now]);
            let things = session.world().things_in(&EVERYWHERE);
            prop_assert!(session.selection.iter().all(|thing| things.contains(thing)));
        }
        for earlier in states[..now].iter().rev() {
            session.undo().unwrap();
            prop_assert!(state(session.world()) == *earlier);
        }
        prop_assert_eq!(session.undo_name(), None);
    }
}

#[test]
fn a_long_stroke_costs_what_it_touched_and_the_oldest_steps_go() {
    let mut session = session(500, hills);
    session.selection = vec![
        session
            .world()
            .things_in(&EVERYWHERE)
            .into_iter()
            .find(|own| own.position().xz().distance(MIDDLE) < 9.0)
            .unwrap(),
    ];
    let (selected, brush) = (session.selection[0], Brush::default());
    hold(&mut session, Action::Raise, brush, 3);
    let bytes = session.history_bytes();
    assert!(
        (64 << 10..100 << 10).contains(&bytes) && session.selection[0].position().y > selected.position().y + 5.0,
        "{bytes}"
    );
    session.undo().unwrap();
    assert_eq!(
        (&session.selection[..], session.undo_name(), session.redo_name()),
        (&[selected][..], None, Some("Raise"))
    );

    session.max_bytes = 7 * bytes / 2;
    (0..6).for_each(|_| hold(&mut session, Action::Lower, brush, 1));
    assert_eq!(std::iter::from_fn(|| session.undo_name().map(|_| session.undo().unwrap())).count(), 3);
}

#[test]
fn every_stroke_is_the_same_at_30_and_240_frames_a_second_and_a_click_does_something() {
    for action in actions() {
        let [slow, fast] = [15, 120].map(|frames| {
            let mut session = session(100, hills);
            drag(
                &mut session,
                action.clone(),
                Brush::default(),
                [DVec2::new(-8.0, 20.0), DVec2::new(112.0, 80.0)],
                0.5,
                frames,
            );
            state(session.world())
        });
        let mut clicked = session(100, hills);
        let before = state(clicked.world());
        drag(&mut clicked, action.clone(), Brush::default(), [MIDDLE; 2], 0.0, 1);
        assert!(slow == fast && slow != before && state(clicked.world()) != before, "{action:?}");
    }
}

#[test]
fn a_thousand_dabs_of_a_centimetre_raise_ten_metres_at_altitude_with_the_trees() {
    for altitude_m in [4000.0, 4100.0, 8800.0] {
        let mut session = session(600, |_| altitude_m as f32);
        let mut brush = Brush { radius_m: 12.0, strength: 1.0, hardness: 0.8 };
        brush.strength = (0.01 * 60.0 / brush.rise_m_per_s(&session.world().heights)).sqrt();
        // The press is worth six dabs.
        drag(&mut session, Action::Raise, brush, [MIDDLE; 2], 994.0 / 60.0, 497);
        assert!((height_m(&session, 64.0, 64.0) - altitude_m - 10.0).abs() < 0.01);
        let trees =
            session.world().forest.objects().iter().filter(|tree| tree.position.xz().distance(MIDDLE.as_vec2()) < 7.0);
        let worst_m = trees.map(|tree| (f64::from(tree.position.y) - altitude_m - 10.0).abs()).reduce(f64::max);
        assert!(worst_m.unwrap() < 0.02, "{worst_m:?}");
    }
}

#[test]
fn a_brush_smaller_than_a_sample_acts() {
    for action in &actions()[..9] {
        let mut session =
            Session::new(peopled(Heights::new(IVec2::splat(40), DVec2::splat(30.0), 0.0, hills), 0).into());
        drag(
            &mut session,
            action.clone(),
            Brush { radius_m: 0.1, ..Brush::default() },
            [DVec2::splat(615.0); 2],
            0.0,
            1,
        );
        let ground = |heights: &Heights| Field::of_heights(heights, 0, heights.whole()).values;
        let is_sculpted = ground(&session.world().heights)
            != Vec::from_iter(Rect::new(IVec2::ZERO, IVec2::splat(40)).cells().map(hills));
        let dirty = session.take_dirty();
        assert!(is_sculpted || dirty.trees || dirty.props || !dirty.paint.is_empty(), "{action:?}");
    }
}

#[test]
fn a_brush_of_1024_samples_works_over_the_edge_of_a_wide_map() {
    let heights = Heights::new(IVec2::new(8192, 300), DVec2::ONE, 0.0, |cell| hills(cell) + random(cell, 2));
    for action in &actions()[..8] {
        let mut session = Session::new(World::bare(heights.clone()).into());
        drag(
            &mut session,
            action.clone(),
            Brush { radius_m: 512.0, ..Brush::default() },
            [DVec2::new(8300.0, -40.0); 2],
            0.0,
            1,
        );
        let dirty = session.take_dirty();
        let area = dirty.heights.hull(dirty.paint);
        assert!(area.max == heights.size() && (7770..7790).contains(&area.min.x), "{action:?}: {area:?}");
    }
}

#[test]
fn smoothing_keeps_a_plane_flattening_levels_it_and_erosion_brings_down_a_cliff() {
    let plane = |cell: IVec2| 4000.0 + 0.5 * cell.x as f32;
    let mut rough = session(0, |cell| plane(cell) + random(cell, 0));
    hold(&mut rough, Action::Smooth, Brush { radius_m: 40.0, ..Brush::default() }, 1);
    assert!((54..74).all(|x| (height_m(&rough, x.into(), 64.0) - f64::from(plane(IVec2::splat(x)))).abs() < 0.06));
    let level_m = height_m(&rough, 64.0, 64.0);
    hold(&mut rough, Action::Flatten, Brush::default(), 2);
    assert!((56..72).all(|x| (height_m(&rough, x.into(), 64.0) - level_m).abs() < 0.01));

    let mut cliff = session(0, |cell| if cell.x < 64 { 10.0 } else { 0.0 });
    hold(&mut cliff, Action::Erode, Brush::default(), 2);
    assert!(height_m(&cliff, 62.0, 64.0) < 8.0 && height_m(&cliff, 66.0, 64.0) > 0.5);
}

#[test]
fn erosion_cuts_gullies_down_a_slope_and_never_runs_away() {
    let mut session = session(0, |cell| 0.5 * cell.x as f32);
    hold(&mut session, Action::Erode, Brush { radius_m: 50.0, strength: 1.0, hardness: 0.8 }, 3);
    let across_m = Vec::from_iter((34..94).map(|z| height_m(&session, 64.0, z.into())));
    let gullies = across_m.array_windows().filter(|[a, _, own, _, b]| own + 0.5 < a.min(*b)).count();
    assert!(gullies >= 4 && session.world().heights.range_m() == [0.0, 64.0], "{across_m:.1?}");
}

#[test]
fn faint_paint_adds_up_and_a_coarse_stroke_covers_a_fine_one_without_seams() {
    let mut session = Session::new(World::bare(Heights::new(IVec2::splat(600), DVec2::ONE, 0.0, |_| 0.0)).into());
    // Each dab is a sixth of a step of the cover.
    let faint = Brush { radius_m: 5.0, strength: 0.05, hardness: 0.5 };
    hold(&mut session, Action::Paint(Some(3)), faint, 5);
    assert!((share(&session, 0, [64, 64], 3) - (1.0 - (-0.15_f32 * 5.1).exp())).abs() < 0.02);
    hold(&mut session, Action::Tint([0, 0, 255]), faint, 5);
    let mut tint = [Tint::default()];
    session.world().paint.tint.read(0, Rect::new(IVec2::splat(64), IVec2::ONE), &mut tint);
    assert!(tint[0].0[0].abs_diff(119) < 3 && tint[0].0[2] == 255, "{tint:?}");

    let wide = Brush { radius_m: 200.0, strength: 1.0, hardness: 0.8 };
    drag(&mut session, Action::Paint(Some(7)), wide, [MIDDLE, DVec2::new(500.0, 64.0)], 0.2, 3);
    assert!((0..200).all(|x| share(&session, 0, [x, 64], 7) == 1.0));
}

#[test]
fn scattered_trees_keep_apart_and_off_water_and_cliffs_and_can_be_erased() {
    let mut session = session(100, |cell| 0.2 * cell.x as f32 + 3.0 * (cell.x - 90).max(0) as f32);
    session.apply("Water", Edit::Water(Some(8.0))).unwrap();
    let (old, brush) = (session.world().things_in(&EVERYWHERE), Brush { radius_m: 50.0, ..Brush::default() });
    hold(&mut session, Action::Scatter { kinds: vec![Kind::Tree(0)], spacing_m: 4.0 }, brush, 1);
    let all = session.world().things_in(&EVERYWHERE);
    let new = Vec::from_iter(all.iter().filter(|thing| !old.contains(thing)));
    assert!(new.len() > 80, "{}", new.len());
    for tree in new {
        let others = all.iter().filter(|other| *other != tree && !matches!(other, Thing::Decal(_)));
        assert!((40.0..90.5).contains(&tree.position().x), "{tree:?}");
        assert!(others.into_iter().all(|other| other.position().xz().distance(tree.position().xz()) > 3.99));
    }
    hold(&mut session, Action::Erase, brush, 1);
    let left = session.world().things_in(&EVERYWHERE);
    for thing in &all {
        let (distance_m, is_decal) = (thing.position().xz().distance(MIDDLE), matches!(thing, Thing::Decal(_)));
        assert!((40.0..50.0).contains(&distance_m) || left.contains(thing) == (is_decal || distance_m >= 50.0));
    }
}

#[test]
fn a_ramp_is_even_and_a_road_is_level_painted_and_clear() {
    let mut session = session(1000, hills);
    ramp(
        &mut session,
        DVec3::new(10.0, 20.0, 9.0),
        DVec3::new(110.0, 70.0, 9.0),
        Brush { radius_m: 6.0, ..Brush::default() },
    )
    .unwrap();
    assert_eq!(
        [height_m(&session, 30.0, 10.0), height_m(&session, 30.0, 15.0)],
        [30.0, hills(IVec2::new(30, 15)).into()]
    );

    let points = vec![DVec3::new(5.0, 40.0, 40.0), DVec3::new(60.0, 55.0, 90.0), DVec3::new(140.0, 45.0, 60.0)];
    let road = Road { points, width_m: 8.0, bank_m: 6.0, depth_m: 0.0, material: Some(4) };
    road.cut(&mut session).unwrap();
    let course = road.course();
    assert!(road.points.iter().all(|point| course.iter().any(|own| own.xz().distance(point.xz()) < 1e-9)));
    let grades = Vec::from_iter(course.array_windows().map(|[a, b]| (b.y - a.y) / a.xz().distance(b.xz())));
    assert!(grades.array_windows().all(|[a, b]| (a - b).abs() < 0.04));
    for [point, next] in course.array_windows().filter(|[point, _]| point.x < 120.0).skip(1) {
        for xz in [-2.5, 0.0, 2.5].map(|side| point.xz() + side * (next - point).xz().normalize().perp()) {
            assert!((height_m(&session, xz.x, xz.y) - point.y).abs() < 0.06);
            assert!(share(&session, 0, xz.round().as_ivec2().into(), 4) > 0.9);
        }
        assert!(
            session.world().forest.objects().iter().all(|tree| point.xz().distance(tree.position.xz().into()) > 6.0)
        );
    }
    assert!(session.world().forest.objects().len() > 700);
}

#[test]
fn a_river_never_runs_uphill_whichever_end_is_given_first() {
    let mut points = Vec::from_iter(
        [50.0, 44.0, 58.0, 40.0].into_iter().zip(0..).map(|(y, x)| DVec3::new(f64::from(4 + 40 * x), y, 64.0)),
    );
    for _ in 0..2 {
        let mut session = session(0, hills);
        Road { points: points.clone(), width_m: 4.0, bank_m: 5.0, depth_m: 2.0, material: None }
            .cut(&mut session)
            .unwrap();
        let bed_m = Vec::from_iter((4..=124).map(|x| height_m(&session, x.into(), 64.0)));
        assert!(bed_m.is_sorted_by(|a, b| a >= b) && [bed_m[0], bed_m[120]] == [48.0, 38.0]);
        points.reverse();
    }
}

#[test]
fn a_fill_stops_at_other_paint_and_other_slopes_with_a_soft_border() {
    let mut session = session(0, |cell| (cell.y - 100).max(0) as f32);
    let points = vec![DVec3::new(90.0, 0.0, -9.0), DVec3::new(90.0, 0.0, 105.0)];
    Road { points, width_m: 10.0, bank_m: 0.0, depth_m: 0.0, material: Some(4) }.cut(&mut session).unwrap();
    fill(&mut session, MIDDLE, Some(1), Brush::default()).unwrap();
    assert_eq!(
        [[0, 0], [84, 50], [91, 50], [110, 50], [30, 110]].map(|at| share(&session, 0, at, 1)),
        [1.0, 1.0, 0.0, 0.0, 0.0]
    );
    assert!((97..105).any(|z| (0.1..0.9).contains(&share(&session, 0, [30, z], 1))));
}

#[test]
fn bad_input_is_refused_and_leaves_no_step() {
    let (mut session, brush) = (session(0, hills), Brush::default());
    let scatter = |kinds, spacing_m| Action::Scatter { kinds, spacing_m };
    for (action, brush, at) in [
        (Action::Raise, Brush { radius_m: f64::NAN, ..brush }, MIDDLE),
        (Action::Paint(None), Brush { strength: 2.0, ..brush }, MIDDLE),
        (Action::Flatten, brush, DVec2::NAN),
        (Action::Paint(Some(31)), brush, MIDDLE),
        (scatter(vec![], 3.0), brush, MIDDLE),
        (scatter(vec![Kind::Tree(0)], 0.0), brush, MIDDLE),
        (scatter(vec![Kind::Prop(9)], 3.0), brush, MIDDLE),
    ] {
        assert!(Stroke::begin(&session, action, brush, at).extend(&mut session, at, 0.1).is_err());
    }
    let road = Road { points: vec![DVec3::ZERO, DVec3::NAN], width_m: 4.0, bank_m: 1.0, depth_m: 0.0, material: None };
    assert!(road.cut(&mut session).is_err() && Road { points: vec![], ..road }.cut(&mut session).is_err());
    assert!(fill(&mut session, -MIDDLE, None, brush).is_err());
    actions().into_iter().for_each(|action| drag(&mut session, action, brush, [DVec2::splat(1e12); 2], 0.1, 1));
    assert_eq!((session.undo_name(), session.revision()), (None, 0));
}

use glam::{DMat4, DQuat, Vec3, Vec3Swizzles};

use super::*;
use crate::formats::models::tests::animation::{arm, model, posed};
use crate::world::Props;
use crate::world::population::Kind;
use crate::world::props::Mix;

const HAND: u32 = 2;
const HERE: Placement = Placement { position: DVec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 };

fn world() -> World {
    let heights = crate::world::Heights::new(glam::IVec2::splat(2), glam::DVec2::ONE, 0.0, |_| 0.0);
    World { props: Props::new(vec![Prop::new(model(&arm()).unwrap())], Vec::new()), ..World::bare(heights) }
}

fn cast_of<const N: usize>(placements: [Placement; N]) -> (Cast, [ActorId; N]) {
    let mut cast = Cast::default();
    let ids = placements.map(|placement| cast.add(Actor::new(0, placement)).unwrap());
    (cast, ids)
}

fn matrix(Placement { position, rotation, scale }: Placement) -> DMat4 {
    DMat4::from_scale_rotation_translation(DVec3::splat(scale.into()), rotation.as_dquat(), position)
}

/// The hand in the file's space, from what the file says: two angles in degrees, the forearm's place, the hand's scale.
fn hand(upper: f64, lower: f64, forearm: DVec3, scale: f64) -> DMat4 {
    let turn = DQuat::from_rotation_y(90_f64.to_radians());
    DMat4::from_scale_rotation_translation(DVec3::splat(2.0), turn, DVec3::X * 30.0)
        * DMat4::from_rotation_z(upper.to_radians())
        * DMat4::from_translation(forearm)
        * DMat4::from_rotation_x(lower.to_radians())
        * DMat4::from_translation(DVec3::Y)
        * DMat4::from_scale(DVec3::splat(scale))
}

#[test]
fn what_is_attached_follows_its_bone_through_clips_and_fades() {
    let world = world();
    let origin = world.props.kinds()[0].model.origin;
    assert!(origin.x > 20.0, "the model should have been moved to its middle");
    let holder = Placement { position: DVec3::new(1e6, 5.0, -3.0), rotation: Quat::from_rotation_x(0.7), scale: 1.5 };
    let grip = Placement { position: DVec3::new(0.1, 0.2, 0.3), rotation: Quat::from_rotation_z(-1.0), scale: 0.5 };
    let (mut cast, [arm, sword]) = cast_of([holder, grip]);
    cast.attach(&world, sword, Some((arm, HAND))).unwrap();
    let check = |cast: &mut Cast, seconds, hand: DMat4| {
        cast.seconds = seconds;
        let bone = matrix(holder) * DMat4::from_translation(-origin) * hand;
        assert!(matrix(cast.bone(&world, arm, HAND).unwrap()).abs_diff_eq(bone, 1e-3), "at {seconds} s");
        assert!(
            matrix(cast.placement(&world, sword).unwrap()).abs_diff_eq(bone * matrix(grip), 1e-3),
            "at {seconds} s"
        );
    };
    check(&mut cast, 0.4, hand(18.0, 0.0, DVec3::Y, 1.0));
    check(&mut cast, 5.5, hand(67.5, 90.0, DVec3::Y, 1.0));
    // Half way through the fade, "bend" is at 0.5 s and "reach" at 1 s.
    cast.play(&world, arm, Some(Playback { clip: 1, speed: 1.0, is_looping: false, fade_s: 2.0 })).unwrap();
    check(&mut cast, 5.5, hand(67.5, 90.0, DVec3::Y, 1.0));
    check(&mut cast, 6.5, hand(11.25, 0.0, DVec3::new(0.375, 1.25, 0.125), 1.5));
    check(&mut cast, 50.0, hand(0.0, 0.0, DVec3::Y * 2.0, 3.0));
    cast.play(&world, arm, Some(Playback { speed: -0.5, ..Playback::looping(0) })).unwrap();
    check(&mut cast, 53.0, hand(22.5, 0.0, DVec3::Y, 1.0));
    cast.play(&world, arm, None).unwrap();
    check(&mut cast, 53.0, hand(0.0, 0.0, DVec3::Y, 1.0));

    let held = cast.placement(&world, sword);
    cast.attach(&world, sword, None).unwrap();
    assert_eq!(Some(cast.get(sword).unwrap().placement), held);
}

#[test]
fn a_fade_that_is_interrupted_does_not_jump() {
    let (world, (mut cast, [arm])) = (world(), cast_of([HERE]));
    for turn in 1..4 {
        cast.seconds += 0.3;
        let before = cast.bone(&world, arm, HAND).unwrap();
        cast.play(&world, arm, Some(Playback { fade_s: 1.0, ..Playback::looping(turn % 2) })).unwrap();
        assert!(matrix(cast.bone(&world, arm, HAND).unwrap()).abs_diff_eq(matrix(before), 1e-4));
    }
    for _ in 0..9 {
        cast.seconds += 0.1;
        cast.play(&world, arm, Some(Playback { fade_s: 1.0, ..Playback::looping(1) })).unwrap();
        let Mix(strands) = cast.get(arm).unwrap().mix(&world.props.kinds()[0], cast.seconds + 0.05);
        assert!((strands.iter().map(|strand| strand.weight).sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn the_extent_holds_every_clip_closely_and_the_reach_every_mix() {
    let (world, (mut cast, [arm])) = (world(), cast_of([HERE]));
    let (prop, mut highest_m) = (&world.props.kinds()[0], 0.0_f32);
    let (extent, origin) = (prop.extent(), prop.model.origin.as_vec3());
    let points = |mix| Vec::from_iter(posed(&prop.model, &mix).concat().into_iter().map(|at: Vec3| at - origin));
    cast.play(&world, arm, Some(Playback { fade_s: 7.0, ..Playback::looping(1) })).unwrap();
    for step in 0..=333 {
        for at in (0..2).flat_map(|clip| points(Mix::of(Some(clip), step as f32 / 166.5))) {
            assert!(at.xz().length() <= extent.reach_m && (extent.low_m..=extent.high_m).contains(&at.y), "{at}");
            highest_m = highest_m.max(at.y);
        }
        let mixed = points(cast.get(arm).unwrap().mix(prop, f64::from(step) / 50.0));
        assert!(mixed.iter().all(|at| at.length() <= prop.mixed_reach_m()));
    }
    assert!(extent.high_m < 1.05 * highest_m && highest_m > 2.0 * prop.model.bounds().max.y as f32);
}

#[test]
fn what_cannot_be_done_is_refused() {
    let (world, (mut cast, ids)) = (world(), cast_of([HERE; MAX_ATTACHMENT_DEPTH + 2]));
    let refusal = |outcome: anyhow::Result<()>| outcome.unwrap_err().to_string();
    let [first, second, .., last] = ids;
    ids[1..].array_windows().for_each(|&[a, b]| cast.attach(&world, b, Some((a, HAND))).unwrap());
    assert!(refusal(cast.attach(&world, second, Some((last, 0)))).contains("itself"));
    assert!(refusal(cast.attach(&world, first, Some((first, 0)))).contains("itself"));
    assert!(refusal(cast.attach(&world, first, Some((last, 0)))).contains("limit"));
    assert!(refusal(cast.attach(&world, second, Some((first, 0)))).contains("limit"));
    assert!(refusal(cast.attach(&world, last, Some((first, 3)))).contains("3 bones"));
    assert!(refusal(cast.play(&world, first, Some(Playback::looping(2)))).contains("2 clips"));
    assert!(
        refusal(cast.play(&world, first, Some(Playback { speed: f32::NAN, ..Playback::looping(0) }))).contains("NaN")
    );

    let held = cast.placement(&world, ids[2]);
    cast.remove(second);
    assert_eq!((cast.placement(&world, ids[2]), cast.get(ids[2]).unwrap().holder()), (held, None));
    assert!(refusal(cast.play(&world, second, None)).contains("gone"));
}

//! Picks against plain searches.

use std::sync::{Arc, LazyLock};

use glam::{DQuat, DVec2, DVec3, IVec2, Quat, Vec3, Vec3Swizzles};
use proptest::prelude::*;

use super::ray::Ray;
use crate::math::random;
use crate::tree::{Recipe, Species};
use crate::world::decals::{Decal, DecalKind};
use crate::world::forest::TreeKind;
use crate::world::{Forest, Heights, Object, Prop, Props, Thing, World, rock};

/// Hills at 4,000 m, with rough patches, a cliff, and a ridge one sample thin.
static RUGGED: LazyLock<[World; 4]> = LazyLock::new(|| {
    [(1.0, 0.1), (30.0, 3.0), (30.0, 0.0), (0.25, 0.0)].map(|(spacing_m, displacement_m)| {
        let spacings_m = DVec2::new(1.0, 0.8) * spacing_m;
        World::bare(Heights::new(IVec2::new(97, 70), spacings_m, displacement_m, |cell| {
            let noise = 3.0 * random(cell, 1) * random(cell / 9, 2).max(0.0);
            let walls = if cell.x == 40 || cell.x + cell.y > 130 { 12.0 } else { 0.0 };
            4000.0 + spacing_m as f32 * (4.0 * (cell.x as f32 * 0.13 + cell.y as f32 * 0.07).sin() + noise + walls)
        }))
    })
});

/// The pick lies on the ground, and a march finds no earlier way into it.
fn check(world: &World, origin: DVec3, direction: DVec3) -> Result<Option<DVec3>, TestCaseError> {
    let (heights, ray) = (&world.heights, Ray::new(origin, direction).unwrap());
    let (picked, mut bounds) = (world.pick_ground(origin, direction), heights.bounds());
    if let Some(point) = picked {
        prop_assert!((point.y - heights.ground_under(point)).abs() < 0.002, "{point} is off the ground");
        prop_assert!(bounds.distance_to(point.with_y(bounds.min.y)) < 1e-5, "{point} is off the map");
    }
    (bounds.min.y, bounds.max.y) = (bounds.min.y - bounds.size().y, bounds.max.y + bounds.size().y);
    let reach_m = picked.map_or(f64::MAX, |point| point.distance(origin));
    let Some([near, far]) = ray.inside(&bounds, [0.0, reach_m]) else { return Ok(picked) };
    let mut was_above = false;
    // The steps shorten towards the hit, where a miss is likeliest.
    for step in 0..=300 {
        let point = ray.at(far - (far - near) * (1.0 - f64::from(step) / 300.0).powi(2));
        let gap_m = point.y - heights.ground_under(point);
        prop_assert!(!(was_above && gap_m < -0.002), "{point} is under the ground, and before {picked:?}");
        was_above |= gap_m > 0.002;
    }
    Ok(picked)
}

proptest! {
    #![proptest_config(crate::seeded_cases(160))]

    #[test]
    fn any_ray_stops_where_it_first_enters_the_ground(
        world in 0..4usize, from in [-0.5..1.5, -0.2..2.0, -0.5..1.5], to in [0.0..1.0, 0.0..0.8, 0.0..1.0]
    ) {
        let (world, bounds) = (&RUGGED[world], RUGGED[world].heights.bounds());
        let [from, to] = [from, to].map(|share| bounds.min + DVec3::from(share) * bounds.size());
        check(world, from, to - from)?;
    }

    #[test]
    fn a_ray_that_dips_a_centimetre_under_the_ground_hits_it(
        world in 0..4usize, at in [0.0..1.0, 0.0..1.0], bearing in 0.0..6.3, slope in -0.05..0.3, cells in 0.1..8.0f64
    ) {
        let (world, heights) = (&RUGGED[world], &RUGGED[world].heights);
        let target = DVec3::new(at[0], 0.0, at[1]) * heights.bounds().size();
        let target = target.with_y(heights.ground_under(target) - 0.01);
        let back = DVec2::from_angle(bearing).extend(slope).xzy() * cells * heights.spacing_m(0).x;
        let (from, picked) = (target + back, check(world, target + back, -back)?);
        if from.y > heights.ground_under(from) && heights.bounds().distance_to(from) == 0.0 {
            prop_assert!(picked.is_some_and(|point| point.distance(from) < back.length()), "{picked:?}");
        }
    }

    #[test]
    fn a_vertical_ray_finds_the_ground_even_on_a_border(world in 0..4usize, quarters in [0..=96 * 4, 0..=69 * 4]) {
        let world = &RUGGED[world];
        let from = (IVec2::from(quarters).as_dvec2() * world.heights.spacing_m(-2)).extend(1e6).xzy();
        let picked = world.pick_ground(from, DVec3::NEG_Y).map(|point| point.y - world.heights.ground_under(from));
        prop_assert!(picked.is_some_and(|error_m| error_m.abs() < 0.002), "{picked:?}");
        prop_assert_eq!(world.pick_ground(from.with_y(0.0), DVec3::Y), None);
    }

    #[test]
    fn the_nearest_prop_is_picked(from in [0.0..40.0, 0.5..6.0, 0.0..40.0], to in [0.0..40.0, 0.0..1.0, 0.0..40.0]) {
        let ray = Ray::new(from.into(), DVec3::from(to) - DVec3::from(from)).unwrap();
        let ground_m = ROCKY.pick_ground(ray.origin, ray.direction).map_or(f64::MAX, |hit| hit.distance(ray.origin));
        let mesh = &ROCKY.props.kinds()[0].model.meshes[0];
        let hits = ROCKY.props.objects().iter().flat_map(|&object| {
            let turn = DQuat::from_rotation_y(f64::from(object.yaw_degrees).to_radians()).as_quat();
            let placed = move |index: u32| object.position + turn * mesh.vertices[index as usize].position * object.scale;
            let triangles = mesh.indices.as_chunks().0.iter();
            triangles.filter_map(move |corners| Some((Thing::Prop(object), ray.meets(corners.map(placed))?.0)))
        });
        let expected = hits.filter(|hit| hit.1 < ground_m).min_by(|a, b| a.1.total_cmp(&b.1));
        let picked = ROCKY.pick_thing(ray.origin, ray.direction, f64::INFINITY);
        prop_assert_eq!(picked.map(|hit| hit.0), expected.map(|hit| hit.0));
        if let Some(((_, point), (_, distance_m))) = picked.zip(expected) {
            prop_assert!(point.distance(ray.at(distance_m)) < 0.002);
            prop_assert_eq!(ROCKY.pick_thing(ray.origin, ray.direction, distance_m - 0.02), None);
        }
    }
}

fn level_ground() -> World {
    World::bare(Heights::new(IVec2::splat(65), DVec2::ONE, 0.0, |_| 0.0))
}

static ROCKY: LazyLock<World> = LazyLock::new(|| {
    let objects = (0..200).map(|index| {
        let [x, z, yaw, scale] = [0, 1, 2, 3].map(|salt| random(IVec2::splat(index), salt));
        Object {
            position: Vec3::new(x + 1.0, 0.0, z + 1.0) * 20.0,
            yaw_degrees: 180.0 * yaw,
            scale: 2.0 + scale,
            kind: 0,
        }
    });
    World { props: Props::new(vec![Prop::new(Arc::new(rock(1, 0)))], objects.collect()), ..level_ground() }
});

#[test]
fn a_ray_that_is_no_ray_hits_nothing() {
    for (origin, direction) in [(DVec3::ONE, DVec3::ZERO), (DVec3::NAN, DVec3::NEG_Y), (DVec3::ONE, DVec3::NAN)] {
        assert_eq!((ROCKY.pick_ground(origin, direction), ROCKY.pick_thing(origin, direction, 1e9)), (None, None));
    }
}

#[test]
fn a_click_hits_a_trunk_or_a_crown_and_passes_under_it() {
    let oak = TreeKind::new(Recipe::of(Species::Oak).grow().unwrap());
    let trees = [(20.0, 20.0), (22.0, 50.0)].map(|(x, z)| Object {
        position: Vec3::new(x, 0.0, z),
        yaw_degrees: 70.0,
        scale: 1.0,
        kind: 0,
    });
    let world = World { forest: Forest::new(vec![oak], trees.into()), ..level_ground() };
    let southward = |x, y| world.pick_thing(DVec3::new(x, y, 0.0), DVec3::Z, 1e3).map(|hit| hit.0);
    let [near, far] = trees.map(|tree| Some(Thing::Tree(tree)));
    assert_eq!([southward(20.0, 1.5), southward(22.0, 1.5), southward(25.0, 1.5)], [near, far, None]);
    assert!((0..20).filter(|&step| southward(15.0 + 0.5 * f64::from(step), 11.0) == near).count() >= 17);
}

#[test]
fn decals_are_picked_where_they_lie_and_do_not_hide_props_or_each_other() {
    let stone = Object { position: Vec3::new(30.0, 0.0, 30.0), yaw_degrees: 0.0, scale: 1.0, kind: 0 };
    let mut world = World { props: Props::new(ROCKY.props.kinds().to_vec(), vec![stone]), ..level_ground() };
    let picture = world.decals.picture("ring", "".as_ref()).unwrap();
    let decal = |x, size_m: [f32; 3], kind| {
        let (position, rotation) = (DVec3::new(x, 0.0, 30.0), Quat::from_rotation_y(90_f32.to_radians()));
        Decal { position, rotation, size_m: size_m.into(), picture, colour: Vec3::ONE, kind }
    };
    let decals = [
        decal(32.0, [1.0, 1.0, 1.0], DecalKind::Paint),
        decal(30.0, [10.0, 8.0, 20.0], DecalKind::Mark),
        decal(10.0, [8.0, 8.0, 8.0], DecalKind::Light { lux: 10.0 }),
    ];
    world.decals.placed = decals.into();
    let [spot, ring, lamp] = decals.map(|decal| Some(Thing::Decal(decal)));
    let picks = [32.0, 39.0, 41.0, 30.0, 10.5, 12.0]
        .map(|x| world.pick_thing(DVec3::new(x, 50.0, 30.0), DVec3::NEG_Y, 50.0).map(|hit| hit.0));
    assert_eq!(picks, [spot, ring, None, Some(Thing::Prop(stone)), lamp, None]);
}

//! Shapes, and what can be done with a body.

use super::*;
use crate::formats::models::rig::{Aspect, Bone, Clip, Curve, Joint, Rig, SkinVertex, Track};
use crate::world::cast::MAX_ACTORS;

#[test]
fn each_shape_is_fitted_to_the_model_and_only_once() {
    // A table with its origin on the floor: the top is at 1 m, and nothing is under it but a leg at each end.
    let parts = [
        [[-2.0, 0.9, -0.5], [2.0, 1.0, 0.5]],
        [[-2.0, 0.0, -0.1], [-1.8, 0.9, 0.1]],
        [[1.8, 0.0, -0.1], [2.0, 0.9, 0.1]],
    ];
    let (table, slant) = (blocks(&parts), 0.1 + 0.4 * 0.25 / 0.9);
    let widths = [
        (Shape::Mesh, None),
        (Shape::Box, Some(0.5)),
        (Shape::Convex, Some(slant)),
        (Shape::Capsule, Some(0.1875_f64.sqrt())),
        (Shape::Sphere, Some(3.9375_f64.sqrt())),
    ];
    for (shape, width_m) in widths {
        let mut world = flat();
        let thing = erect(&mut world, behaving(table.clone(), Solidity::Fixed, shape), at(50.0, 0.0, 50.0), 2.0);
        let simulation = Simulation::new(&world);
        let found_m =
            simulation.cast_ray(&world, at(50.0, 0.5, 60.0), DVec3::NEG_Z, 20.0).map(|hit| (hit.point.z - 50.0) / 2.0);
        assert!(
            found_m.zip(width_m).map_or(found_m == width_m, |(a, b)| (a - b).abs() < 0.01),
            "{shape:?}: {found_m:?}"
        );
        let [a, b] = [(); 2].map(|()| simulation.shapes.of_thing(&world, &thing, 2.0).unwrap().shape.0);
        assert!(Arc::ptr_eq(&a, &b));
    }
}

#[test]
fn flat_models_and_huge_and_tiny_ones_make_bodies() {
    let mut world = flat();
    erect(&mut world, blocks(&[[[-1.0, 0.0, -1.0], [1.0, 0.0, 1.0]]]), at(5.0, 0.0, 5.0), 1.0);
    for (kind, scale) in [(3, 1.0), (ROCK, 0.012), (ROCK, 100.0)] {
        for (_, shape) in MIXED {
            let (mut simulation, id) =
                lone(&world, kind, upright(at(128.0, scale.into(), 128.0), scale), shaped(shape));
            run(&mut simulation, &world, 5.0);
            let gap_m = clearance_m(&simulation, &world, id);
            assert!((-0.03..0.03 + 0.01 * f64::from(scale)).contains(&gap_m), "{kind}, {scale}, {shape:?}: {gap_m}");
        }
    }
}

#[test]
fn trunks_and_thin_walls_stop_fast_small_bodies_and_ghosts_do_not() {
    let (mut world, wall) = (flat(), blocks(&[[[-0.01, 0.0, -3.0], [0.01, 4.0, 3.0]]]));
    plant(&mut world, [at(100.0, 0.0, 50.0)]);
    erect(&mut world, wall.clone(), at(100.0, 0.0, 100.0), 1.0);
    erect(&mut world, behaving(wall, Solidity::Ghost, Shape::Mesh), at(100.0, 0.0, 150.0), 1.0);
    for speed in [20.0, 300.0] {
        for (kind, shape) in MIXED {
            for (z, is_solid) in [(50.0, true), (51.0, false), (100.0, true), (150.0, false)] {
                let body = Body { velocity: Vec3::X * speed, ..shaped(shape) };
                let (mut simulation, id) = lone(&world, kind, upright(at(97.0, 0.7, z), 0.1), body);
                let events = run(&mut simulation, &world, 0.25);
                let has_met = events.iter().any(|event| matches!(event, Event::Contact { party: Party::Thing(_), .. }));
                let end = place(&simulation, id);
                assert!(has_met == is_solid && (z != 100.0 || end.x < 100.0), "{shape:?}, {speed} m/s, {z}: {end}");
            }
        }
    }
}

#[test]
fn a_sleeper_falls_when_its_prop_is_taken_away_or_made_a_ghost() {
    for is_removed in [true, false] {
        let (mut world, plinth) = (flat(), blocks(&[[[-1.0, 0.0, -1.0], [1.0, 2.0, 1.0]]]));
        let thing = erect(&mut world, plinth.clone(), at(50.0, 0.0, 50.0), 1.0);
        let (mut simulation, id) = lone(&world, CUBE, upright(at(50.0, 3.0, 50.0), 1.0), shaped(Shape::Box));
        run(&mut simulation, &world, 3.0);
        assert!(simulation.is_asleep(id) && (place(&simulation, id).y - 2.5).abs() < 0.01);
        let ghost = Edit::PropKind { index: 3, kind: Some(behaving(plinth, Solidity::Ghost, Shape::Mesh)) };
        edit(&mut simulation, &mut world, if is_removed { Edit::Things(vec![Change::remove(thing)]) } else { ghost });
        run(&mut simulation, &world, 2.0);
        assert!((place(&simulation, id).y - 0.5).abs() < 0.01);
    }
}

#[test]
fn dynamic_props_are_lifted_out_of_the_world() {
    let mut world = flat();
    let barrel = behaving(built_in("barrel"), Solidity::Dynamic, Shape::Mesh);
    erect(&mut world, barrel.clone(), at(50.0, 0.5, 50.0), 1.0);
    erect(&mut world, barrel, at(-50.0, 0.5, 50.0), 1.0);
    erect(&mut world, built_in("bench"), at(70.0, 5.0, 50.0), 1.0);
    let mut simulation = Simulation::new(&world);
    let lifted = simulation.lift(&world).unwrap();
    edit(&mut simulation, &mut world, lifted);
    run(&mut simulation, &world, 3.0);
    assert_eq!((world.props.objects().len(), simulation.cast.iter().len()), (2, 1));
    assert!(place(&simulation, ActorId(1)).distance(at(50.0, 0.0, 50.0)) < 0.03, "{}", place(&simulation, ActorId(1)));

    let object = Object { position: Vec3::splat(9.0), yaw_degrees: 0.0, scale: 1.0, kind: 3 };
    for (count, complaint) in [(100, "spread them out"), (MAX_ACTORS, "there is room for 19999")] {
        world.apply(Edit::Things(vec![Change::add(Thing::Prop(object)); count])).unwrap();
        assert!(simulation.lift(&world).is_err_and(|error| error.to_string().contains(complaint)));
        assert_eq!(simulation.cast.iter().len(), 1);
    }
}

#[test]
fn bodies_are_pushed_put_and_bounce_as_mechanics_says() {
    let world = flat();
    let (mut simulation, id) = lone(
        &world,
        CUBE,
        upright(at(50.0, 0.5, 50.0), 1.0),
        Body { density: 100.0, friction: 0.5, ..shaped(Shape::Box) },
    );
    run(&mut simulation, &world, 1.0);
    simulation.push(id, Vec3::X * 500.0).unwrap();
    assert!(simulation.velocity(id).unwrap().distance(Vec3::X * 5.0) < 1e-3);
    run(&mut simulation, &world, 2.0);
    assert!((place(&simulation, id).x - 50.0 - 25.0 / 9.81).abs() < 0.05, "{}", place(&simulation, id));
    simulation.put(id, upright(at(200.0, -30.0, 200.0), 2.0)).unwrap();
    run(&mut simulation, &world, 1.0);
    assert!(place(&simulation, id).distance(at(200.0, 1.0, 200.0)) < 0.01);

    let (mut simulation, id) =
        lone(&world, CUBE, upright(at(50.0, 10.5, 50.0), 1.0), Body { bounce: 0.8, ..shaped(Shape::Sphere) });
    run(&mut simulation, &world, 1.5 + 1.1);
    assert!((place(&simulation, id).y - 0.5 - 6.4).abs() < 0.2, "{}", place(&simulation, id));
}

#[test]
fn a_kinematic_body_follows_its_actor_and_a_fixed_one_stays() {
    let world = flat();
    let body = |motion| Body { motion, ..shaped(Shape::Mesh) };
    let (mut simulation, ram) = lone(&world, CUBE, upright(at(48.0, 0.5, 50.0), 1.0), body(Motion::Kinematic));
    let post = spawn(&mut simulation, &world, CUBE, upright(at(80.0, 5.0, 50.0), 2.0), body(Motion::Fixed));
    let [shoved, perched] = [at(50.0, 0.5, 50.0), at(80.0, 7.0, 50.0)]
        .map(|position| spawn(&mut simulation, &world, CUBE, upright(position, 1.0), shaped(Shape::Box)));
    run(&mut simulation, &world, 2.0);
    for _ in 0..120 {
        simulation.put(ram, upright(place(&simulation, ram) + DVec3::X * 0.03, 1.0)).unwrap();
        simulation.step(&world);
    }
    assert!((place(&simulation, shoved).x - 52.6).abs() < 0.1 && (place(&simulation, perched).y - 6.5).abs() < 0.01);
    assert!(simulation.set_velocity(ram, Vec3::X).is_err() && simulation.push(post, Vec3::X).is_err());
    simulation.cast.remove(post);
    run(&mut simulation, &world, 2.0);
    assert!(place(&simulation, perched).y < 0.6 && simulation.velocity(post).is_none());
}

/// A cube with a bone that moves 4 m east in 2 s.
fn crane() -> Prop {
    let mut model = Model::clone(&blocks(&[[[-0.5; 3], [0.5; 3]]]).model);
    let (times, values) = (vec![0.0, 2.0, 9.0], vec![Vec4::ZERO, Vec4::X * 4.0, Vec4::X * 4.0]);
    let tracks = vec![Track { bone: 0, aspect: Aspect::Translation, curve: Curve::Linear, times, values }];
    let bound = |&Vertex { position, normal, .. }: &Vertex| SkinVertex {
        position,
        normal,
        joints: [0; 4],
        weights: Vec4::X.into(),
    };
    model.rig = Some(Arc::new(Rig {
        bones: vec![Bone { parent: None, frame: Default::default(), rest: Bone::UNPOSED }],
        bone_names: vec!["hook".into()],
        joints: vec![Joint { bone: Some(0), bone_from_skin: Default::default() }],
        skins: vec![model.meshes[0].vertices.iter().map(bound).collect()],
        clips: vec![Clip { name: "swing".into(), seconds: 9.0, tracks }],
    }));
    Prop::new(model.into())
}

#[test]
fn a_body_on_a_bone_is_carried_and_shoves_until_it_is_let_go() {
    for motion in [Motion::Kinematic, Motion::Dynamic] {
        let mut world = flat();
        world.apply(Edit::PropKind { index: 3, kind: Some(crane()) }).unwrap();
        let (mut simulation, load) =
            lone(&world, CUBE, upright(at(9.0, 0.5, 9.0), 1.0), Body { motion, ..shaped(Shape::Box) });
        let shoved = spawn(&mut simulation, &world, CUBE, upright(at(52.0, 1.0, 50.0), 2.0), shaped(Shape::Box));
        let crane = simulation.cast.add(Actor::new(3, upright(at(50.0, 5.0, 50.0), 1.0))).unwrap();
        simulation.cast.attach(&world, load, Some((crane, 0))).unwrap();
        simulation.put(load, upright(DVec3::NEG_Y * 4.0, 1.0)).unwrap();
        run(&mut simulation, &world, 1.5);
        assert!(simulation.velocity(load).unwrap().distance(Vec3::X * 2.0) < 0.01);
        assert!(place(&simulation, shoved).distance(at(54.5, 1.0, 50.0)) < 0.1, "{}", place(&simulation, shoved));
        simulation.cast.attach(&world, load, None).unwrap();
        let is_thrown = simulation.set_velocity(load, Vec3::NEG_X).is_ok();
        run(&mut simulation, &world, 1.0);
        assert_eq!(is_thrown, motion == Motion::Dynamic);
        assert!((place(&simulation, load).y - if is_thrown { 0.5 } else { 1.0 }).abs() < 0.01);
    }
}

#[test]
fn senseless_numbers_are_errors_and_change_nothing() {
    let world = flat();
    let (good, body) = (upright(at(50.0, 0.5, 50.0), 1.0), shaped(Shape::Box));
    let (mut simulation, id) = lone(&world, CUBE, good, body);
    for bad in [f32::NAN, f32::INFINITY, 1e30, -1e30] {
        let vector = Vec3::new(0.0, bad, 0.0);
        let bodies = [
            Body { velocity: vector, ..body },
            Body { spin: vector, ..body },
            Body { density: bad, ..body },
            Body { friction: bad, ..body },
            Body { bounce: bad, ..body },
            Body { density: 0.0, ..body },
        ];
        assert!(bodies.iter().all(|&body| simulation.add_body(&world, id, body).is_err()));
        assert!(simulation.set_velocity(id, vector).is_err() && simulation.push(id, vector).is_err());
        let turned = |w: f32| Placement { rotation: Quat::from_xyzw(0.0, 0.0, 0.0, w), ..good };
        let scaled = [bad, 0.0, 0.001, 1000.0].map(|scale| Placement { scale, ..good });
        let moved =
            [vector.as_dvec3(), DVec3::X * f64::from(bad), DVec3::X * 300.0].map(|position| upright(position, 1.0));
        for placement in [turned(bad), turned(0.0)].into_iter().chain(scaled).chain(moved) {
            let other = simulation.cast.add(Actor::new(CUBE, placement)).unwrap();
            assert!(simulation.put(id, placement).is_err() && simulation.add_body(&world, other, body).is_err());
        }
        let capsule = |radius_m, height_m| Volume::Capsule { radius_m, height_m };
        for volume in [
            Volume::Box { half_m: vector },
            Volume::Sphere { radius_m: bad },
            capsule(0.0, 1.0),
            capsule(1.0, bad),
            capsule(1.0, 1.0),
        ] {
            assert!(simulation.add_trigger(volume, DVec3::ZERO, Quat::IDENTITY).is_err());
        }
        assert!(simulation.add_trigger(capsule(1.0, 2.0), vector.as_dvec3(), Quat::IDENTITY).is_err());
        assert_eq!(simulation.cast_ray(&world, DVec3::splat(bad.into()), DVec3::NEG_Y, 1e9), None);
    }
    assert_eq!(simulation.cast_ray(&world, at(9.0, 9.0, 9.0), DVec3::ZERO, 100.0), None);
    let unknown = simulation.cast.add(Actor::new(99, good)).unwrap();
    assert!(
        simulation.add_body(&world, unknown, body).is_err() && simulation.add_body(&world, ActorId(999), body).is_err()
    );
    run(&mut simulation, &world, 1.0);
    assert!(place(&simulation, id).distance(good.position) < 0.01 && simulation.bodies.len() == 1);
    fn is_send(_: &impl Send) {}
    is_send(&simulation);
}

//! Bodies against the terrain.

use super::*;

/// Slopes of up to 55°, with a bluff of 80° across them.
fn mountainside() -> World {
    land(257, 2.0, 0.2, |xz| {
        let gullies = 9.0 * (0.07 * xz.y).sin() * (0.05 * xz.x).cos() + 1.5 * (0.3 * xz.x + 0.2 * xz.y).sin();
        0.6 * (xz.x - 200.0).abs() + gullies + 12.0 * (0.5 * (xz.x - 270.0)).tanh()
    })
}

fn rockfall(world: &World, count: i32, seed: i32) -> Simulation {
    let mut simulation = Simulation::new(world);
    for number in 0..count {
        let ((kind, shape), [aside, turn, other]) =
            (MIXED[number as usize % 5], [0, 1, 2].map(|salt| dice(number, 3 * seed + salt)));
        let position = over(
            world,
            f64::from(280.0 + 50.0 * aside.x),
            f64::from(256.0 + 100.0 * aside.z),
            f64::from(8.0 + 5.0 * aside.y),
        );
        let is_shot = number % 7 == 0;
        let scale = if is_shot { 0.06 + 0.03 * other.x } else { 0.9 + 0.6 * other.x };
        let velocity = if is_shot { (turn - Vec3::Y).normalize() * 250.0 } else { Vec3::ZERO };
        let placement = Placement { position, rotation: Quat::from_scaled_axis(3.0 * turn), scale };
        spawn(&mut simulation, world, kind, placement, Body { velocity, spin: 5.0 * other, ..shaped(shape) });
    }
    simulation
}

#[test]
fn a_thousand_bodies_come_down_a_mountain_and_none_goes_under() {
    let world = mountainside();
    let mut simulation = rockfall(&world, 1000, 1);
    let ids = Vec::from_iter(simulation.bodies.keys().copied());
    for step in 0..1000 {
        simulation.step(&world);
        for &id in ids.iter().skip(step % 5).step_by(5) {
            let centre = simulation.bodies[&id].solid.centre;
            assert!(centre.y > world.heights.ground_under(centre), "step {step}: {id:?} is under at {centre}");
        }
        let depth_m = -clearance_m(&simulation, &world, ids[step % 1000]);
        assert!(depth_m < 0.08, "step {step}: {:?} is {depth_m} m deep", ids[step % 1000]);
    }
    let asleep = Vec::from_iter(ids.iter().filter(|&&id| simulation.is_asleep(id)));
    // The rest are still on their way down, or are jostled by those that are.
    let resting = ids.iter().filter(|&&id| simulation.velocity(id).unwrap().length() < 0.05).count();
    assert!(resting > 500 && asleep.len() > 400, "{resting} rest and {} sleep", asleep.len());
    for &id in asleep {
        let depth_m = -clearance_m(&simulation, &world, id);
        assert!(depth_m < 0.04, "{id:?} lies {depth_m} m deep");
    }
}

#[test]
fn the_same_seed_gives_the_same_bits() {
    let mut world = mountainside();
    let trees = Vec::from_iter(
        (0..900)
            .map(|n| dice(n, 9))
            .map(|aside| over(&world, f64::from(250.0 + 50.0 * aside.x), f64::from(256.0 + 100.0 * aside.z), 0.0)),
    );
    plant(&mut world, trees);
    let outcome = |seed: i32| {
        let mut simulation = rockfall(&world, 150, seed);
        simulation
            .add_trigger(Volume::Sphere { radius_m: 60.0 }, over(&world, 200.0, 256.0, 0.0), Quat::IDENTITY)
            .unwrap();
        let events = run(&mut simulation, &world, 5.0);
        (events, Vec::from_iter(simulation.cast.iter().map(|(_, actor)| actor.placement)))
    };
    let first = outcome(1);
    assert!(first.0.iter().any(|event| matches!(event, Event::Contact { party: Party::Thing(_), .. })));
    // Another thread has other addresses, and other seeds for its hashes.
    assert!(std::thread::scope(|scope| scope.spawn(|| outcome(1)).join().unwrap()) == first);
    assert!(outcome(2) != first);
}

#[test]
fn bodies_rest_on_the_drawn_surface_whatever_the_spacing() {
    for spacing_m in [1.0, 7.0, 30.0, 90.0] {
        let world = land(65, spacing_m, 0.1 * spacing_m as f32, |xz| 0.2 * spacing_m * (xz.x / spacing_m).sin());
        let mut simulation = Simulation::new(&world);
        let ids = Vec::from_iter((0..20).map(|number| {
            let (kind, shape) = MIXED[number % 5];
            let position =
                over(&world, (20.3 + 1.1 * number as f64) * spacing_m, (3.4 + 3.0 * number as f64) * spacing_m, 2.0);
            spawn(&mut simulation, &world, kind, upright(position, [0.3, 1.0, 1.7][number % 3]), shaped(shape))
        }));
        run(&mut simulation, &world, 90.0);
        let off_data_m = |id| (place(&simulation, id), &world.heights);
        let off_data_m = |id| {
            let (point, heights) = off_data_m(id);
            (heights.ground_under(point) - heights.height_at(0, point.xz())).abs()
        };
        assert!(ids.iter().any(|&id| off_data_m(id) > 0.04 * spacing_m), "the data alone would pass");
        for id in ids {
            let gap_m = clearance_m(&simulation, &world, id);
            assert!(
                simulation.is_asleep(id) && gap_m.abs() < 0.03,
                "{spacing_m} m, {id:?}: {gap_m}, {:?}",
                simulation.velocity(id)
            );
        }
    }
}

#[test]
fn nothing_catches_on_seams_or_inner_edges() {
    let slope = |xz: DVec2| 0.1 * xz.x + 0.05 * xz.y;
    let (mut world, normal) = (land(129, 2.0, 0.0, slope), Vec3::new(-0.1, 1.0, -0.05).normalize());
    let tiles = Vec::from_iter((-20..20).map(|tile| [[tile as f32, 0.0, -2.0], [tile as f32 + 1.0, 0.3, 2.0]]));
    erect(&mut world, blocks(&tiles), at(100.0, 50.0, 100.0), 1.0);
    let tracks = [
        (over(&world, 30.0, 30.0, 0.0), normal, Vec3::new(20.0, 0.0, 13.0)),
        (at(82.0, 50.3, 100.0), Vec3::Y, Vec3::X * 12.0),
    ];
    for (start, normal, way) in tracks {
        for (kind, shape, height_m) in [
            (CUBE, Shape::Box, 0.5),
            (CUBE, Shape::Convex, 0.5),
            (CUBE, Shape::Sphere, 0.5),
            (LOG, Shape::Capsule, 0.2),
        ] {
            let (position, velocity) = (start + (normal * height_m).as_dvec3(), way.reject_from(normal));
            let placement = Placement { position, rotation: Quat::from_rotation_arc(Vec3::Y, normal), scale: 1.0 };
            let (mut simulation, id) = lone(&world, kind, placement, Body { velocity, friction: 0.0, ..shaped(shape) });
            for step in 1..150 {
                simulation.step(&world);
                let expected =
                    velocity + (Vec3::NEG_Y * GRAVITY).reject_from(normal) * (f64::from(step) * STEP_S) as f32;
                let found = simulation.velocity(id).unwrap();
                assert!(found.distance(expected) < 0.2, "{shape:?} from {start}, step {step}: {found}, not {expected}");
            }
        }
    }
}

#[test]
fn a_cliff_stops_what_is_shot_at_it_and_not_what_flies_over() {
    let world = land(257, 1.0, 0.0, |xz| if (100.0..103.0).contains(&xz.x) { 40.0 } else { 0.0 });
    for (speed, scale) in [(8.0, 1.0), (60.0, 2.0), (400.0, 0.05), (400.0, 1.0)] {
        for (kind, shape) in MIXED {
            let body = Body { velocity: Vec3::X * speed, ..shaped(shape) };
            let (mut simulation, low) = lone(&world, kind, upright(at(96.0, 20.0, 100.0), scale), body);
            let high = spawn(&mut simulation, &world, kind, upright(at(97.0, 45.0, 150.0), scale), body);
            run(&mut simulation, &world, 0.8);
            let [low, high] = [low, high].map(|id| place(&simulation, id));
            assert!(
                low.x < 100.0 && low.y < 20.0 + 0.25 * f64::from(speed) && high.x > 103.0,
                "{shape:?} at {speed} m/s: {low}, {high}"
            );
        }
    }
}

#[test]
fn a_bump_bears_a_face_that_is_wider_than_it() {
    let world = land(65, 1.0, 0.0, |xz| if xz == DVec2::splat(32.0) { 0.3 } else { 0.0 });
    let (mut simulation, id) = lone(&world, CUBE, upright(at(32.0, 3.0, 32.0), 4.0), shaped(Shape::Box));
    run(&mut simulation, &world, 0.7);
    assert!((place(&simulation, id).y - 2.3).abs() < 0.03, "{}", place(&simulation, id));
}

#[test]
fn sculpting_lifts_sleepers_and_lets_them_down() {
    let mut world = flat();
    let (mut simulation, id) = lone(&world, CUBE, upright(at(100.0, 0.5, 100.0), 1.0), shaped(Shape::Box));
    let far = spawn(&mut simulation, &world, CUBE, upright(at(20.0, 0.5, 20.0), 1.0), shaped(Shape::Box));
    for height_m in [30.0, 30.2, -4.0] {
        run(&mut simulation, &world, 1.0);
        assert!(simulation.is_asleep(id));
        edit(&mut simulation, &mut world, levelled(Rect::new(IVec2::splat(40), IVec2::splat(20)), height_m));
        assert!(!simulation.is_asleep(id) && simulation.is_asleep(far));
        assert!(place(&simulation, id).y > f64::from(height_m) + 0.45);
        run(&mut simulation, &world, 4.5);
        assert!((place(&simulation, id).y - f64::from(height_m) - 0.5).abs() < 0.01, "{}", place(&simulation, id));
    }
}

#[test]
fn tiles_and_trunks_are_held_only_near_what_moves() {
    let mut world = land(513, 8.0, 0.0, |_| 0.0);
    let grid = Rect::new(IVec2::ZERO, IVec2::splat(1000)).cells();
    plant(&mut world, grid.map(|cell| at(4.0 * f64::from(cell.x), 0.0, 4.0 * f64::from(cell.y))));
    let body = Body { velocity: Vec3::X * 60.0, friction: 0.0, ..shaped(Shape::Box) };
    let (mut simulation, id) = lone(&world, CUBE, upright(at(100.0, 0.25, 102.0), 0.5), body);
    let colliders =
        |simulation: &Simulation| simulation.zones.iter().map(|zone| zone.physics.colliders.len()).sum::<usize>();
    for _ in 0..20 * 60 {
        simulation.step(&world);
        assert!(simulation.ground.tile_count() < 40 && colliders(&simulation) < 150);
    }
    assert!(place(&simulation, id).x > 1290.0 && colliders(&simulation) > 5, "{}", place(&simulation, id));
    simulation.set_velocity(id, Vec3::ZERO).unwrap();
    run(&mut simulation, &world, 2.0);
    assert_eq!(simulation.ground.tile_count(), 0);
    simulation.remove(id);
    run(&mut simulation, &world, 0.5);
    assert_eq!(colliders(&simulation), 0);
}

#[test]
fn thirty_kilometres_out_is_like_the_origin_even_at_once() {
    let world = land(1025, 32.0, 0.0, |_| 3000.0);
    let (mut simulation, sites) = (Simulation::new(&world), [at(64.0, 3000.0, 64.0), at(30_016.0, 3000.0, 30_016.0)]);
    let ids = sites.map(|site| {
        let creeping = Body { velocity: Vec3::X * 0.15, friction: 0.0, ..shaped(Shape::Box) };
        let mut add = |offset: DVec3, body| spawn(&mut simulation, &world, CUBE, upright(site + offset, 0.2), body);
        let stack = [0.1, 0.31, 0.52, 0.73].map(|y| add(at(0.0, y, 0.0), shaped(Shape::Box)));
        [add(at(5.0, 0.1, 0.0), creeping), stack[3]]
    });
    run(&mut simulation, &world, 4.0);
    for (site, [creeper, top]) in sites.into_iter().zip(ids) {
        assert!((place(&simulation, creeper) - site).distance(at(5.6, 0.1, 0.0)) < 0.005);
        assert!((place(&simulation, top) - site).distance(at(0.0, 0.7, 0.0)) < 0.005 && simulation.is_asleep(top));
    }
}

#[test]
fn bodies_that_start_far_apart_still_meet() {
    let world = land(257, 32.0, 0.0, |_| 0.0);
    let body = |speed: f32| Body { velocity: Vec3::X * speed, friction: 0.0, ..shaped(Shape::Box) };
    let (mut simulation, west) = lone(&world, CUBE, upright(at(1000.0, 2.0, 500.0), 4.0), body(100.0));
    let east = spawn(&mut simulation, &world, CUBE, upright(at(4000.0, 2.0, 500.0), 4.0), body(-100.0));
    let events = run(&mut simulation, &world, 14.9);
    run(&mut simulation, &world, 0.6);
    assert!(place(&simulation, west).x < place(&simulation, east).x);
    let landings = |id| {
        events
            .iter()
            .filter(move |event| matches!(event, Event::Contact { actor, party: Party::Ground, .. } if *actor == id))
    };
    assert_eq!([west, east].map(|id| landings(id).count()), [1, 1], "a change of zone is no event");
}

#[test]
fn the_edge_of_the_map_is_a_wall() {
    let world = land(33, 2.0, 0.1, |xz| 0.5 * (xz.x + xz.y));
    for (kind, shape) in MIXED {
        let body = Body { velocity: Vec3::new(-200.0, 0.0, -30.0), ..shaped(shape) };
        let (mut simulation, id) = lone(&world, kind, upright(over(&world, 8.0, 8.0, 2.0), 1.0), body);
        run(&mut simulation, &world, 15.0);
        let centre = simulation.bodies[&id].solid.centre;
        assert!(centre.xz().min_element() >= 0.0 && centre.y > 0.0 && simulation.is_asleep(id), "{shape:?}: {centre}");
    }
}

#[test]
fn light_bodies_float_flat_and_heavy_ones_sink_slowly() {
    let world = World { water_m: Some(20.0), ..flat() };
    let tilted = Placement { rotation: Quat::from_rotation_z(1.2), ..upright(at(50.0, 25.0, 50.0), 1.0) };
    let (mut simulation, plank) = lone(&world, LOG, tilted, Body { density: 500.0, ..shaped(Shape::Box) });
    let [cork, stone] = [(60.0, 1.0), (70.0, 2500.0)].map(|(x, density)| {
        spawn(&mut simulation, &world, CUBE, upright(at(x, 15.0, 50.0), 0.1), Body { density, ..shaped(Shape::Box) })
    });
    run(&mut simulation, &world, 2.0);
    assert!((-4.0..-1.0).contains(&simulation.velocity(stone).unwrap().y));
    run(&mut simulation, &world, 15.0);
    let Placement { position, rotation, .. } = simulation.cast.get(plank).unwrap().placement;
    assert!((position.y - 20.0).abs() < 0.03 && (rotation * Vec3::X).y.abs() < 0.1, "{position}, {rotation}");
    assert!(
        (place(&simulation, cork).y - 20.05).abs() < 0.05 && place(&simulation, stone).y < 0.06,
        "{} {}",
        place(&simulation, cork),
        place(&simulation, stone)
    );
    assert!([plank, cork, stone].iter().all(|&id| simulation.is_asleep(id)));
}

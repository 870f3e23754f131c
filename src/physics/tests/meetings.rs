//! Contacts, triggers and rays.

use super::*;

fn crossings(events: &[Event]) -> Vec<(Party, bool)> {
    let crossing = |event: &Event| {
        if let Event::Trigger { party, is_inside, .. } = *event { Some((party, is_inside)) } else { None }
    };
    events.iter().filter_map(crossing).collect()
}

#[test]
fn a_contact_begins_once_with_its_speed_and_ends_once() {
    let world = flat();
    let body = Body { bounce: 0.0, ..shaped(Shape::Box) };
    let (mut simulation, low) = lone(&world, CUBE, upright(at(50.0, 5.5, 50.0), 1.0), body);
    let [Event::Contact { actor, party: Party::Ground, has_begun: true, point, speed }] =
        run(&mut simulation, &world, 3.0)[..]
    else {
        panic!("one landing was expected");
    };
    assert!(
        actor == low && point.y.abs() < 0.02 && point.distance(at(50.0, 0.0, 50.0)) < 0.8 && (speed - 9.9).abs() < 0.3
    );

    let high = spawn(&mut simulation, &world, CUBE, upright(at(50.0, 2.0, 50.0), 0.5), body);
    let meetings = |events: Vec<Event>| {
        let meeting = |event| {
            if let Event::Contact { actor, party, has_begun, .. } = event {
                Some((actor, party, has_begun))
            } else {
                None
            }
        };
        let mut meetings = Vec::from_iter(events.into_iter().filter_map(meeting));
        meetings.sort_by_key(|meeting| meeting.0);
        meetings
    };
    assert_eq!(
        meetings(run(&mut simulation, &world, 3.0)),
        [(low, Party::Actor(high), true), (high, Party::Actor(low), true)]
    );
    simulation.remove(high);
    assert_eq!(meetings(run(&mut simulation, &world, 3.0)), [(low, Party::Actor(high), false)]);
    simulation.set_velocity(low, Vec3::Y * 10.0).unwrap();
    assert_eq!(meetings(run(&mut simulation, &world, 0.5)), [(low, Party::Ground, false)]);
}

#[test]
fn triggers_see_bodies_however_fast_and_sleepers_too() {
    let world = flat();
    let volumes = [
        Volume::Box { half_m: Vec3::new(2.0, 2.0, 0.01) },
        Volume::Sphere { radius_m: 1.0 },
        Volume::Capsule { radius_m: 0.5, height_m: 4.0 },
    ];
    for (volume, speed) in volumes.into_iter().flat_map(|volume| [(volume, 15.0), (volume, 390.0)]) {
        let body = Body { velocity: Vec3::X * speed, friction: 0.0, ..shaped(Shape::Box) };
        let (mut simulation, id) = lone(&world, CUBE, upright(at(40.0, 0.1, 50.0), 0.2), body);
        spawn(&mut simulation, &world, CUBE, upright(at(40.0, 0.1, 52.5), 0.2), body);
        simulation.add_trigger(volume, at(50.0, 0.5, 50.0), Quat::from_rotation_y(1.5)).unwrap();
        let events = run(&mut simulation, &world, f64::from(20.0 / speed));
        assert_eq!(
            crossings(&events),
            [true, false].map(|is_inside| (Party::Actor(id), is_inside)),
            "{volume:?}, {speed}"
        );
    }

    let (mut simulation, id) = lone(&world, CUBE, upright(at(50.0, 0.5, 50.0), 1.0), shaped(Shape::Box));
    run(&mut simulation, &world, 1.0);
    let [kept, dropped] =
        [(); 2].map(|()| simulation.add_trigger(volumes[1], at(50.0, 0.0, 50.0), Quat::IDENTITY).unwrap());
    simulation.remove_trigger(dropped);
    assert_eq!(
        run(&mut simulation, &world, 1.0),
        [Event::Trigger { trigger: kept, party: Party::Actor(id), is_inside: true }]
    );
    simulation.remove(id);
    assert_eq!(crossings(&simulation.step(&world)), [(Party::Actor(id), false)]);
}

#[test]
fn triggers_and_bodies_meet_the_walker() {
    let world = flat();
    let (mut simulation, mut feet, mut events) = (Simulation::new(&world), at(40.0, 0.0, 50.0), Vec::new());
    for x in [50.0, 140.0] {
        simulation.add_trigger(Volume::Sphere { radius_m: 1.0 }, at(x, 1.0, 50.0), Quat::IDENTITY).unwrap();
    }
    simulation.step(&world);
    for _ in 0..4 {
        feet = simulation.walk(&world, feet, DVec3::X * 100.0, false, 0.25);
        events.extend(run(&mut simulation, &world, 0.25));
    }
    assert_eq!(crossings(&events), [(Party::Walker, true), (Party::Walker, false), (Party::Walker, true)]);

    let body = Body { velocity: Vec3::Z * 20.0, ..shaped(Shape::Sphere) };
    let ball = spawn(&mut simulation, &world, CUBE, upright(at(140.0, 1.4, 45.0), 0.2), body);
    let events = run(&mut simulation, &world, 0.5);
    assert!(events.iter().any(|event| matches!(event, Event::Contact { party: Party::Walker, speed: 15.0.., .. })));
    assert!(place(&simulation, ball).z < 50.0);
    simulation.end_walk();
    assert!(crossings(&simulation.step(&world)).contains(&(Party::Walker, false)));
}

#[test]
fn rays_hit_the_nearest_of_everything_at_any_distance() {
    let mut world = land(1025, 32.0, 0.0, |xz| 0.5 * (xz.y - 1000.0).max(0.0));
    plant(&mut world, [at(30_000.0, 0.0, 100.0)]);
    let wall = erect(&mut world, blocks(&[[[-1.0, 0.0, -1.0], [1.0, 1.0, 1.0]]]), at(30_000.0, 0.0, 200.0), 3.0);
    let (mut simulation, id) = lone(&world, CUBE, upright(at(30_000.0, 0.5, 300.0), 1.0), shaped(Shape::Sphere));
    spawn(&mut simulation, &world, CUBE, upright(at(30_010.0, 0.5, 200.0), 1.0), shaped(Shape::Box));
    let feet = simulation.walk(&world, at(30_000.0, 0.0, 400.0), DVec3::ZERO, false, 0.1);
    let tree = Thing::Tree(world.forest.objects()[0]);
    let targets = [
        (100.0, Party::Thing(tree), 0.05..0.5),
        (200.0, Party::Thing(wall), 2.999..3.001),
        (300.0, Party::Actor(id), 0.499..0.501),
        (400.0, Party::Walker, 0.299..0.301),
    ];
    for (z, party, half_m) in targets {
        let hit = simulation.cast_ray(&world, at(0.0, 0.5, z), DVec3::X * 7.0, f64::INFINITY).unwrap();
        assert!(hit.party == party && half_m.contains(&(30_000.0 - hit.distance_m)) && hit.normal.x < -0.9, "{hit:?}");
        assert_eq!(simulation.cast_ray(&world, at(0.0, 0.5, z), DVec3::X, hit.distance_m - 0.01), None);
    }
    let hit = simulation.cast_ray(&world, feet + DVec3::Y * EYE_HEIGHT_M, DVec3::Z, 1e4).unwrap();
    assert!(hit.party == Party::Ground && (hit.point.y - world.heights.ground_under(hit.point)).abs() < 1e-3);
    let hit = simulation.cast_ray(&world, at(500.0, 2000.0, 2000.0), DVec3::NEG_Y, 1e4).unwrap();
    assert!(
        (hit.distance_m - 1500.0).abs() < 1e-3 && hit.normal.distance(Vec3::new(0.0, 2.0, -1.0).normalize()) < 1e-2
    );
}

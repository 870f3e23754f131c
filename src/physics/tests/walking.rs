//! The walker.

use super::*;

/// Frames a second, and metres a second.
const PACES: [(f64, f64); 4] = [(4.0, 3.0), (240.0, 3.0), (4.0, 100.0), (240.0, 100.0)];

/// Where the feet are after each frame. They are never under the ground.
fn trail(world: &World, mut feet: DVec3, velocity: DVec3, jumps: bool, rate: f64, seconds: f64) -> Vec<DVec3> {
    let mut simulation = Simulation::new(world);
    Vec::from_iter((0..(seconds * rate).ceil() as u32).map(|_| {
        feet = simulation.walk(world, feet, velocity, jumps, 1.0 / rate);
        assert!(feet.y >= world.heights.ground_under(feet) - 1e-6, "{feet} is under the ground");
        feet
    }))
}

fn highest(trail: &[DVec3]) -> f64 {
    trail.iter().map(|feet| feet.y).fold(f64::MIN, f64::max)
}

#[test]
fn it_keeps_to_the_ground_up_and_down_rough_slopes() {
    let world = land(129, 2.0, 0.1, |xz| 30.0 - 0.8 * (xz.x - 100.0).abs().min(30.0));
    for (rate, speed) in PACES {
        let trail = trail(&world, over(&world, 60.0, 50.0, 0.0), DVec3::X * speed, false, rate, 75.0 / speed);
        assert!(trail[trail.len() - 1].xz().distance(DVec2::new(135.0, 50.0)) < 0.01, "{rate}, {speed}");
        assert!(trail.iter().all(|&feet| feet.y - world.heights.ground_under(feet) < 0.05), "{rate}, {speed}");
    }
}

#[test]
fn it_jumps_and_falls_alike_at_any_rate() {
    let world = flat();
    for rate in [4.0, 240.0] {
        let (mut simulation, start) = (Simulation::new(&world), at(50.0, 0.0, 50.0));
        let mut feet = simulation.walk(&world, start, DVec3::ZERO, false, 0.1);
        for frame in 0..(rate / 2.0) as u32 {
            feet = simulation.walk(&world, feet, DVec3::ZERO, frame < 2, 1.0 / rate);
        }
        assert!((feet.y - 1.097).abs() < 0.005, "{feet}");
        let fall = trail(&world, start.with_y(30.0), DVec3::ZERO, true, rate, 2.0);
        assert!((fall[fall.len() - 1].y - (30.0 - 2.0 * 9.81)).abs() < 0.01);
    }
}

#[test]
fn no_cliff_is_climbed_or_entered_by_jumping() {
    for (spacing_m, slope) in [(1.0, 1.6), (1.0, 60.0), (4.0, 3.0), (30.0, 1.7), (30.0, 8.0)] {
        let (foot_m, side) = (120.0, (360.0 / spacing_m) as i32 + 1);
        let world = land(side, spacing_m, 0.05 * spacing_m as f32, |xz| (slope * (xz.x - foot_m)).clamp(0.0, 120.0));
        // Subdivision rounds its foot, which can be walked up.
        let is_steep = |x: f64| over(&world, x + 1.0, 150.0, 0.0).y - over(&world, x, 150.0, 0.0).y > 1.4;
        let start = (1000..)
            .map(|x| 0.1 * f64::from(x))
            .find(|&x| is_steep(x))
            .map(|x| over(&world, x - 1.0, 150.0, 0.0))
            .unwrap();
        for ((rate, speed), aside) in PACES.into_iter().flat_map(|pace| [(pace, 0.0), (pace, 0.3)]) {
            let trail =
                trail(&world, start, at(speed, 0.0, aside * speed), true, rate, if speed > 3.0 { 3.0 } else { 12.0 });
            let gain_m = highest(&trail) - start.y;
            assert!(gain_m < 4.0 + 0.2 * spacing_m, "{spacing_m} m, {slope}, {rate}, {speed}, {aside}: {gain_m}");
        }
        let slide = trail(&world, over(&world, foot_m + 60.0 / slope, 150.0, 0.0), DVec3::X * 3.0, true, 30.0, 12.0);

        assert!(
            slide[slide.len() - 1].y < start.y + 4.0 + 0.2 * spacing_m,
            "{spacing_m} m, {slope}: {}",
            slide[slide.len() - 1]
        );
    }
}

#[test]
fn trees_and_walls_stop_it_and_it_slides_along_them() {
    let mut world = flat();
    plant(&mut world, (0..9).map(|row| at(100.0, 0.0, 48.0 + 0.5 * f64::from(row))).chain([at(100.0, 0.0, 20.0)]));
    erect(&mut world, blocks(&[[[-0.005, 0.0, -40.0], [0.005, 2.0, 40.0]]]), at(100.0, 0.0, 150.0), 1.0);
    for ((rate, speed), jumps) in PACES.into_iter().flat_map(|pace| [(pace, false), (pace, true)]) {
        let go = |z: f64, aside: f64| trail(&world, at(98.0, 0.0, z), at(speed, 0.0, aside), jumps, rate, 2.0);
        for trail in [go(50.1, 0.0), go(150.0, 0.0), go(150.0, 2.0)] {
            assert!(
                trail.iter().all(|feet| feet.x < 99.9) && highest(&trail) < 1.11,
                "{rate}, {speed}: {:?}",
                trail.last()
            );
        }
        assert!(go(150.0, 2.0).pop().unwrap().distance(at(99.695, 0.0, 154.0)) < 1.11);
        let past = go(20.2, 0.0);
        assert!(
            past.iter().all(|feet| feet.xz().distance(DVec2::new(100.0, 20.0)) > 0.35)
                && past[past.len() - 1].x > 101.0
        );
    }
}

#[test]
fn it_takes_the_steps_of_the_house_but_not_its_shut_door_or_its_walls() {
    let mut world = flat();
    erect(&mut world, built_in("house"), at(100.0, 0.0, 100.0), 1.0);
    for (rate, speed) in PACES {
        let end = trail(&world, at(100.0, 0.0, 106.0), DVec3::NEG_Z * speed, false, rate, 1.5).pop().unwrap();
        assert!((103.8..104.1).contains(&end.z) && (0.34..0.51).contains(&end.y), "{rate}, {speed}: {end}");
        for way in [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z] {
            let trail = trail(&world, at(100.0, 0.0, 100.0) - way * 6.0, way * speed, true, rate, 4.0);
            let is_inside = |feet: &DVec3| (feet.xz() - 100.0).abs().cmplt(DVec2::new(4.2, 3.7)).all();
            assert!(
                !trail.iter().any(is_inside) && highest(&trail) < 2.7,
                "{rate}, {speed}, {way}: {}",
                highest(&trail)
            );
        }
    }
}

#[test]
fn it_climbs_stairs_and_goes_through_a_doorway_that_is_high_enough() {
    for (lintel_m, fits) in [(3.95, true), (3.5, false)] {
        let stairs = (0..8).map(|step| [[0.28 * step as f32, 0.0, -1.0], [6.0, 0.25 * (step + 1) as f32, 1.0]]);
        let frame = [
            [[4.0, 2.0, -1.0], [4.2, 5.0, -0.4]],
            [[4.0, 2.0, 0.4], [4.2, 5.0, 1.0]],
            [[4.0, lintel_m, -0.4], [4.2, 5.0, 0.4]],
        ];
        let mut world = flat();
        erect(&mut world, blocks(&Vec::from_iter(stairs.chain(frame))), at(100.0, 0.0, 100.0), 1.0);
        for (rate, speed) in PACES {
            let end = trail(&world, at(99.0, 0.0, 100.2), DVec3::X * speed, false, rate, 4.0).pop().unwrap();
            assert!(
                if fits { end.x > 110.0 && end.y == 0.0 } else { end.x < 104.0 && (end.y - 2.0).abs() < 1e-3 },
                "{rate}, {speed}: {end}"
            );
        }
    }
}

#[test]
fn it_pushes_light_bodies_and_not_heavy_ones() {
    let world = flat();
    for rate in [4.0, 60.0] {
        for (scale, density, is_light) in [(0.25, 500.0, true), (1.0, 40.0, true), (1.0, 2500.0, false)] {
            let start = at(50.0, 0.5 * f64::from(scale), 50.0);
            let (mut simulation, id) =
                lone(&world, CUBE, upright(start, scale), Body { density, ..shaped(Shape::Box) });
            let mut feet = at(48.0, 0.0, 50.0);
            run(&mut simulation, &world, 1.0);
            for _ in 0..3 * rate as u32 {
                feet = simulation.walk(&world, feet, DVec3::X * 3.0, false, 1.0 / rate);
                run(&mut simulation, &world, 1.0 / rate);
            }
            let moved_m = place(&simulation, id).distance(start);
            assert!(
                if is_light { moved_m > 1.0 } else { moved_m < 0.05 && feet.x < 49.25 },
                "{rate}, {density}: {moved_m}, {feet}"
            );
        }
    }
}

#[test]
fn a_moving_platform_carries_it() {
    let world = flat();
    let body = Body { motion: Motion::Kinematic, ..shaped(Shape::Box) };
    let (mut simulation, lift) = lone(&world, CUBE, upright(at(50.0, 1.0, 50.0), 2.0), body);
    let mut feet = at(50.0, 2.0, 50.0);
    for _ in 0..120 {
        simulation.cast.get_mut(lift).unwrap().placement.position += at(0.03, 0.02, 0.0);
        simulation.step(&world);
        feet = simulation.walk(&world, feet, DVec3::ZERO, false, STEP_S);
    }
    assert!(feet.distance(at(53.6, 4.4, 50.0)) < 0.1, "{feet}");
}

#[test]
fn it_gets_out_of_whatever_it_is_put_in() {
    let centre = at(100.0, 0.0, 100.0);
    for shape in [Shape::Mesh, Shape::Convex, Shape::Box, Shape::Sphere] {
        let mut world = flat();
        erect(&mut world, behaving(Prop::new(rock(1, 2).into()), Solidity::Fixed, shape), centre, 30.0);
        let feet = trail(&world, centre, DVec3::ZERO, false, 10.0, 0.1)[0];
        let above = Simulation::new(&world).cast_ray(&world, feet + DVec3::Y * 0.5, (feet - centre).with_y(0.0), 50.0);
        assert!((8.0..25.0).contains(&feet.distance(centre)) && above.is_none(), "{shape:?}: {feet}");
    }
    let mut world = flat();
    plant(&mut world, [centre]);
    let mut simulation = Simulation::new(&world);
    let feet = simulation.walk(&world, centre - DVec3::Y * 50.0, DVec3::ZERO, false, 0.25);
    assert!((0.35..1.0).contains(&feet.distance(centre)), "{feet}");
    edit(&mut simulation, &mut world, levelled(Rect::new(IVec2::splat(40), IVec2::splat(20)), 9.0));
    assert_eq!(simulation.walk(&world, feet, DVec3::ZERO, false, 0.01).y, 9.0);
}

#[test]
fn it_stays_on_the_map_and_afloat_whatever_it_is_told() {
    let world = World { water_m: Some(10.0), ..flat() };
    assert_eq!(
        trail(&world, at(250.0, 0.0, 5.0), at(1e12, 5.0, -1e12), false, 4.0, 1.0).pop(),
        Some(at(256.0, 8.6, 0.0))
    );
    let mut simulation = Simulation::new(&world);
    for bad in [f64::NAN, f64::INFINITY, -1e300, 1e300, 0.0, 1e-300] {
        let (good, vector) = (at(9.0, 9.0, 9.0), DVec3::splat(bad));
        for (feet, velocity, seconds) in [(vector, DVec3::X, 0.1), (good, vector, 0.1), (good, DVec3::X, bad)] {
            let feet = simulation.walk(&world, feet, velocity, true, seconds);
            assert!(feet.cmpge(at(0.0, 8.6, 0.0)).all() && feet.cmple(at(256.0, 3e6, 256.0)).all(), "{bad}: {feet}");
            simulation.step(&world);
        }
    }
}

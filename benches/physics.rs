//! Times the steps of 1,000 bodies that tumble down a wooded mountainside, with all that they stream in on the way.

use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2, Quat, Vec3};
use timberline::formats::models::Library;
use timberline::math::{Rect, random};
use timberline::physics::{Body, STEP_S, Simulation};
use timberline::tree::{Recipe, Species};
use timberline::world::cast::{Actor, Placement};
use timberline::world::forest::TreeKind;
use timberline::world::props::Shape;
use timberline::world::{Forest, Heights, Object, Prop, Props, World, rock};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BODIES: i32 = 1000;
const SECONDS: f64 = 15.0;
const LIMIT_MS: f64 = 4.0;
/// The runs are alike bit for bit, so the least of a step's times is what it takes when nothing interrupts it.
const RUNS: usize = 3;
/// How far east the ravine's floor is.
const FLOOR_M: f32 = 500.0;
/// A kind of prop, and its shape.
const MIX: [(u32, Shape); 4] = [(0, Shape::Convex), (0, Shape::Sphere), (1, Shape::Box), (1, Shape::Capsule)];

fn dice(number: i32, salt: i32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| random(IVec2::new(number, axis), salt)))
}

/// 2 km square, with slopes of 25° to 55°, and a tree to every 144 m².
fn world() -> Result<World> {
    let heights = Heights::new(IVec2::splat(1025), DVec2::splat(2.0), 0.1, |cell| {
        let [x, z] = (2 * cell).as_vec2().to_array();
        0.85 * (x - FLOOR_M).abs() + 9.0 * (0.05 * z).sin() * (0.035 * x).cos() + 0.6 * (0.3 * x + 0.2 * z).sin()
    });
    let trees = Rect::new(IVec2::ONE, IVec2::splat(169)).cells().zip(0..).map(|(cell, number)| {
        let place = (12.0 * Vec3::new(cell.x as f32, 0.0, cell.y as f32) + 6.0 * dice(number, 0)).as_dvec3();
        let position = place.with_y(heights.ground_under(place)).as_vec3();
        Object { position, yaw_degrees: number as f32, scale: 1.0 + 0.2 * dice(number, 1).x, kind: 0 }
    });
    let forest = Forest::new(vec![TreeKind::of(Recipe::of(Species::Spruce))?], trees.collect());
    let barrel = Library::default().built_in("barrel").expect("it is built in")?;
    let props = Props::new(vec![Prop::new(rock(1, 2).into()), Prop::new(barrel)], Vec::new());
    Ok(World { forest, props, ..World::bare(heights) })
}

/// Each step's time, and how many bodies are awake at the end.
fn run(world: &World, east_m: f32) -> Result<(Vec<f64>, usize)> {
    let mut simulation = Simulation::new(world);
    for number in 0..BODIES {
        let ((kind, shape), aside) = (MIX[number as usize % MIX.len()], dice(number, 2).as_dvec3());
        let place = DVec3::new(east_m.into(), 0.0, 1000.0) + 75.0 * aside;
        let position = place.with_y(world.heights.ground_under(place) + 8.0 + 5.0 * aside.y);
        let (rotation, scale) = (Quat::from_scaled_axis(3.0 * dice(number, 3)), 1.0 + 0.5 * dice(number, 4).x);
        let id = simulation.cast.add(Actor::new(kind, Placement { position, rotation, scale }))?;
        simulation.add_body(world, id, Body { shape, ..Body::default() })?;
    }
    let times_ms = Vec::from_iter((0..(SECONDS / STEP_S) as u32).map(|_| {
        let start = Instant::now();
        simulation.step(world);
        start.elapsed().as_secs_f64() * 1e3
    }));
    let is_above =
        |actor: &Actor| actor.placement.position.y + 1.0 > world.heights.ground_under(actor.placement.position);
    ensure!(simulation.cast.iter().all(|(_, actor)| is_above(actor)), "a body is under the ground");
    Ok((times_ms, simulation.cast.iter().filter(|&(id, _)| !simulation.is_asleep(id)).count()))
}

/// The 99th percentile.
fn time_ms(world: &World, name: &str, east_m: f32) -> Result<f64> {
    let (mut times_ms, awake) = run(world, east_m)?;
    for _ in 1..RUNS {
        times_ms
            .iter_mut()
            .zip(run(world, east_m)?.0)
            .for_each(|(least_ms, time_ms)| *least_ms = time_ms.min(*least_ms));
    }
    times_ms.sort_by(f64::total_cmp);
    let (count, mean_ms) = (times_ms.len(), times_ms.iter().sum::<f64>() / times_ms.len() as f64);
    let (p99_ms, worst_ms) = (times_ms[count * 99 / 100], times_ms[count - 1]);
    println!("{name}: mean {mean_ms:.2} ms, p99 {p99_ms:.2} ms, worst {worst_ms:.2} ms; {awake} awake at the end");
    Ok(p99_ms)
}

fn main() -> Result<()> {
    let world = world()?;
    println!("The steps of {BODIES} bodies over {SECONDS} s, each the least of {RUNS} runs");
    let rolling_ms = time_ms(&world, "rolling down a slope", 1500.0)?;
    let piling_ms = time_ms(&world, "piling up in a ravine", FLOOR_M)?;
    ensure!(rolling_ms.max(piling_ms) < LIMIT_MS, "a step should take under {LIMIT_MS} ms");
    Ok(())
}

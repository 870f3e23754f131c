//! Nothing grows in a long session. `TIMBERLINE_SOAK_ROUNDS` makes it longer.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use glam::{DVec2, UVec2, Vec3};
use timberline::editor::{Action, Brush, Kind, Session, Stroke};
use timberline::gpu::{Device, Instance, Layers};
use timberline::graph::RecordStrategy;
use timberline::render::{Quality, Renderer, Show, Strategy};
use timberline::world::{Object, Prop, Props, Sun, World, rock};

use crate::studio::*;
use crate::worlds;

const NAME: &str = "soak::flying_editing_resizing_and_switching_strategies_leave_nothing_behind";
/// In these, pipelines are made, and pools and the heap reach their size.
const WARM_ROUNDS: usize = 4;
/// The allocators' own ebb and flow.
const RESIDENT_SLACK_KIB: u64 = 2048;

/// Flies, edits and undoes it, with the picture's size changing.
fn tour(renderer: &mut Renderer, session: &mut Session, steps: usize) {
    let scatter = Action::Scatter { kinds: vec![Kind::Prop(0)], spacing_m: 9.0 };
    for (step, action) in [scatter, Action::Raise, Action::Paint(Some(3)), Action::Lower][..steps].iter().enumerate() {
        let (at, size) = (DVec2::splat(100.0 + 90.0 * step as f64), UVec2::new(32, 18) + 7 * step as u32);
        let brush = Brush { radius_m: 20.0, strength: 1.0, hardness: 0.5 };
        Stroke::begin(session, action.clone(), brush, at).extend(session, at, 0.3).unwrap();
        for back_m in [20.0, 10.0] {
            let (dirty, eye) = (session.take_dirty(), above(session.world(), at.x - back_m, at.y, 15.0));
            renderer.follow(session.world().clone(), &dirty).unwrap();
            let shot = shot(eye, above(session.world(), at.x, at.y, 0.0), Sun::default(), Show::Lit);
            renderer.draw_off_screen(&shot, size, true, |_, _| Ok(())).unwrap();
            session.undo().unwrap();
        }
    }
    renderer.finish().unwrap();
}

fn resident_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.split_whitespace().skip_while(|word| *word != "RssAnon:").nth(1).unwrap().parse().unwrap()
}

/// Runs `round` so many times, and fails if the device's figures or the process's memory grow.
fn assert_no_growth(device: &Device, rounds: usize, mut round: impl FnMut()) {
    let readings = Vec::from_iter((0..rounds).map(|number| {
        round();
        let usage = device.memory_usage();
        let figures = [usage.allocated_bytes, usage.allocations as u64, device.live_objects() as u64, resident_kib()];
        println!("round {number}: device bytes, allocations, objects and resident KiB {figures:?}");
        figures
    }));
    // That driver never frees some of what its shader compiler allocates, even when the device is destroyed.
    let is_driver_tight = !device.adapter().driver.starts_with("llvmpipe Mesa 22.");
    // Growth would leave the least of the late readings above the most of the early ones.
    let (early, late) = readings[WARM_ROUNDS..].split_at((rounds - WARM_ROUNDS) / 2);
    for (figure, slack) in [0, 0, 0].into_iter().chain(is_driver_tight.then_some(RESIDENT_SLACK_KIB)).enumerate() {
        let of = |reading: &[u64; 4]| reading[figure];
        assert!(
            late.iter().map(of).min() <= early.iter().map(of).max().map(|most| most + slack),
            "figure {figure} grows"
        );
    }
}

/// First one renderer lasts throughout, since dropping it would hide what it hoards. Then they come and go.
/// There is no validation, whose own memory would be measured.
fn soak(rounds: usize) {
    let first = Object { position: Vec3::new(130.0, 100.0, 100.0), yaw_degrees: 0.0, scale: 1.0, kind: 0 };
    let props = Props::new(vec![Prop::new(rock(1, 1).into())], vec![first]);
    let heights = worlds::world([257, 257], 2.0, 0.1, worlds::hills_at).heights.clone();
    let world = Arc::new(World { props, ..World::bare(heights) });
    let records = [RecordStrategy::Serial, RecordStrategy::Indirect, RecordStrategy::Parallel];
    let pair = |(strategy, record)| Strategy { record, threads: 2, ..strategy };
    let strategies = Vec::from_iter(memory_strategies().zip(records).map(pair));
    let device = Device::new(&Instance::new(None, Layers::default()).unwrap(), None, None).unwrap();
    let open = |strategy: &Strategy| {
        (Renderer::new(&device, world.clone(), *strategy, Quality::Standard).unwrap(), Session::new(world.clone()))
    };
    let (mut renderer, mut session) = open(strategies.last().unwrap());
    assert_no_growth(&device, rounds + 2, || tour(&mut renderer, &mut session, 4));
    drop(renderer);
    assert_no_growth(&device, rounds, || {
        strategies.iter().map(open).for_each(|(mut renderer, mut session)| tour(&mut renderer, &mut session, 1));
    });
}

#[test]
fn flying_editing_resizing_and_switching_strategies_leave_nothing_behind() {
    if env::var_os("TIMBERLINE_SOAK_ALONE").is_some() {
        return soak(
            env::var("TIMBERLINE_SOAK_ROUNDS").map_or(0, |rounds| rounds.parse().unwrap()).max(WARM_ROUNDS + 4),
        );
    }
    // Resident memory means something only in a process of its own, whose allocator gives back what is freed.
    let mut alone = Command::new(env::current_exe().unwrap());
    alone.args(["--exact", NAME, "--nocapture"]).env("TIMBERLINE_SOAK_ALONE", "1");
    let output = alone.env("MALLOC_ARENA_MAX", "1").env("MALLOC_MMAP_THRESHOLD_", "65536").output().unwrap();
    let [rounds, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    println!("{rounds}");
    assert!(output.status.success() && rounds.contains("round 7:"), "{errors}");
}

//! Nothing grows in a long session. `TIMBERLINE_SOAK_ROUNDS` makes it longer.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use glam::{DVec2, UVec2};
use timberline::editor::{Action, Brush, Kind, Session, Stroke};
use timberline::gpu::{Device, Instance, Layers};
use timberline::graph::RecordStrategy;
use timberline::render::{Quality, Renderer, Shot, Show, Strategy};
use timberline::world::{Prop, Props, Sun, World, rock};

use crate::studio::*;
use crate::worlds;

const NAME: &str = "soak::flying_editing_resizing_and_switching_strategies_leave_nothing_behind";
/// In these, pipelines are made and pools reach their size.
const WARM_ROUNDS: usize = 2;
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
            let shot: Shot = shot(eye, above(session.world(), at.x, at.y, 0.0), Sun::default(), Show::Lit);
            renderer.draw_off_screen(&shot, size, true, |_, _| Ok(())).unwrap();
            session.undo().unwrap();
        }
    }
    renderer.finish().unwrap();
}

/// Its bytes, its allocations and its objects.
fn held_by(device: &Device) -> [u64; 3] {
    [device.memory_usage().allocated_bytes, device.memory_usage().allocations as u64, device.live_objects() as u64]
}

fn resident_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.split_whitespace().skip_while(|word| *word != "RssAnon:").nth(1).unwrap().parse().unwrap()
}

/// One renderer lasts throughout, since dropping it would hide what it hoards. On a second device they come and go.
/// There is no validation, whose own memory would be measured.
fn soak(rounds: usize) {
    let props = Props::new(vec![Prop::new(rock(1, 1).into())], Vec::new());
    let heights = worlds::world([257, 257], 2.0, 0.1, worlds::hills_at).heights.clone();
    let mut session = Session::new(Arc::new(World { props, ..World::bare(heights) }));
    let records = [RecordStrategy::Serial, RecordStrategy::Indirect, RecordStrategy::Parallel];
    let strategies =
        memory_strategies().zip(records).map(|(strategy, record)| Strategy { record, threads: 2, ..strategy });
    let (strategies, instance) = (Vec::from_iter(strategies), Instance::new(None, Layers::default()).unwrap());
    let devices = [(); 2].map(|()| Device::new(&instance, None, None).unwrap());
    let open = |device, world: &Arc<World>, strategy| Renderer::new(device, world.clone(), strategy, Quality::Standard);
    let mut lasting = open(&devices[0], session.world(), strategies[strategies.len() - 1]).unwrap();
    let readings = Vec::from_iter((0..rounds).map(|round| {
        tour(&mut lasting, &mut session, 4);
        for &strategy in &strategies {
            tour(
                &mut open(&devices[1], session.world(), strategy).unwrap(),
                &mut Session::new(session.world().clone()),
                1,
            );
        }
        let (held, resident_kib) = (devices.each_ref().map(|device| held_by(device)), resident_kib());
        println!("round {round}: bytes, allocations and objects {held:?}, {resident_kib} KiB resident");
        (held.concat(), resident_kib)
    }));
    // Growth would leave the least of the late readings above the most of the early ones.
    let (early, late) = readings[WARM_ROUNDS..].split_at((rounds - WARM_ROUNDS) / 2);
    for figure in 0..6 {
        let of = |(held, _): &(Vec<u64>, u64)| held[figure];
        assert!(late.iter().map(of).min() <= early.iter().map(of).max(), "figure {figure} grows");
    }
    let (most_early, least_late) = (early.iter().map(|it| it.1).max(), late.iter().map(|it| it.1).min());
    assert!(least_late.unwrap() <= most_early.unwrap() + RESIDENT_SLACK_KIB, "resident memory grows");
}

#[test]
fn flying_editing_resizing_and_switching_strategies_leave_nothing_behind() {
    if env::var_os("TIMBERLINE_SOAK_ALONE").is_some() {
        return soak(
            env::var("TIMBERLINE_SOAK_ROUNDS").map_or(0, |rounds| rounds.parse().unwrap()).max(WARM_ROUNDS + 2),
        );
    }
    // Resident memory means something only in a process of its own, whose allocator gives back what is freed.
    let mut alone = Command::new(env::current_exe().unwrap());
    alone.args(["--exact", NAME, "--nocapture"]).env("TIMBERLINE_SOAK_ALONE", "1");
    let output = alone.env("MALLOC_ARENA_MAX", "1").env("MALLOC_MMAP_THRESHOLD_", "65536").output().unwrap();
    let [rounds, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    println!("{rounds}");
    assert!(output.status.success() && rounds.contains("round 3:"), "{errors}");
}

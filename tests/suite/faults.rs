//! What happens when the driver runs out of memory, or loses the device or the window's surface.

use std::sync::Arc;
use std::{env, fs};

use glam::DVec3;
use timberline::gpu::{Device, Fault, Injection, Instance, Layers, ValidationLog};
use timberline::graph::RecordStrategy;
use timberline::render::{Quality, Renderer, Show, Strategy};
use timberline::world::{Sun, World};

use crate::program::Folder;
use crate::studio::*;
use crate::worlds;

fn inject(instance: &Instance, text: &str) -> Injection {
    let injection: Injection = text.parse().unwrap();
    instance.inject(std::slice::from_ref(&injection));
    injection
}

/// From opening the device to reading a picture. Whatever comes of it, all is given back.
fn draw(instance: &Arc<Instance>, world: &Arc<World>, strategy: Strategy) -> anyhow::Result<()> {
    let (device, eye) = (Device::new(instance, None, None)?, above(world, 100.0, 100.0, 30.0));
    let shot = shot(eye, eye + DVec3::new(1.0, -2.0, 1.0), Sun::default(), Show::Lit);
    let outcome = Renderer::new(&device, world.clone(), strategy, Quality::Standard).and_then(|mut renderer| {
        let picture = renderer.picture(&shot, SIZE / 10, |_, _| Ok(())).inspect_err(|_| {
            assert!(renderer.settle(&shot, SIZE).is_err(), "a renderer that has failed draws on");
        })?;
        assert!(share(picture.0.distances_m().iter().map(|distance| distance.is_finite())) > 0.9);
        Ok(())
    });
    device.drain();
    assert_eq!((device.live_objects(), device.memory_usage().resident_bytes), (0, 0));
    outcome
}

/// Fails every `stride`th call of a `kind` in turn, or with `TIMBERLINE_EVERY_FAULT` set, each under every memory strategy.
fn fail_in_turn(kind: &str, fault: Fault, stride: usize) {
    let (log, is_thorough) = (ValidationLog::default(), env::var_os("TIMBERLINE_EVERY_FAULT").is_some());
    let instance = Instance::new(None, Layers { validation: Some(&log), renderdoc: false }).unwrap();
    let (world, all) = (worlds::world([129, 129], 2.0, 0.0, worlds::hills_at), Vec::from_iter(memory_strategies()));
    for &strategy in &all[if is_thorough { 0 } else { all.len() - 1 }..] {
        let strategy = Strategy { record: RecordStrategy::Parallel, threads: 2, ..strategy };
        let counter = inject(&instance, &format!("{kind}@{}", u64::MAX));
        draw(&instance, &world, strategy).unwrap();
        let mut errors = 0;
        for number in (0..counter.calls()).step_by(if is_thorough { 1 } else { stride }) {
            let injection = inject(&instance, &format!("{kind}@{number}"));
            let error = draw(&instance, &world, strategy).err();
            assert_eq!((injection.failures(), log.message_count()), (1, 0), "{kind}@{number} of {strategy:?}");
            // A smaller tile pool makes up for some allocations, and nothing for a lost device.
            assert!(error.is_some() || fault == Fault::OutOfMemory, "{kind}@{number} went unnoticed");
            errors += error.inspect(|error| assert_eq!(error.downcast_ref(), Some(&fault), "{error:#}")).iter().count();
        }
        eprintln!("{kind}, {:?}: {errors} errors from {} calls", strategy.memory, counter.calls());
        assert!(errors >= 3);
    }
    drop(instance);
    assert_eq!(log.message_count(), 0, "something was left undestroyed");
}

#[test]
fn with_the_driver_refusing_memory_there_is_a_picture_or_a_clear_error() {
    fail_in_turn("no-memory", Fault::OutOfMemory, 1);
}

#[test]
fn with_the_driver_refusing_anything_else_there_is_a_picture_or_a_clear_error() {
    fail_in_turn("no-object", Fault::OutOfMemory, 29);
}

#[test]
fn a_device_that_is_lost_at_any_time_gives_an_error_and_no_picture() {
    fail_in_turn("lost-device", Fault::LostDevice, 4);
}

#[test]
fn render_and_bench_end_with_one_line_and_write_nothing() {
    let folder = Folder::new();
    let (render, bench) = ("render -o a.png --depth a.tif --stats a.json", "bench --json a.json --shot 0:a.png");
    for (command, injection, cause) in [
        (render, "no-memory@2..", "out of memory"),
        (render, "lost-device@4", "was reset"),
        (bench, "no-object@40..", "out of memory"),
        (bench, "lost-device@0", "was reset"),
    ] {
        let args = format!("{command} hills.png --size 32x18 --validate --record parallel --inject {injection}");
        let output = folder.command(&args).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{args}: {message}");
        assert!(
            message.starts_with("error: cannot") && message.contains(cause) && output.stdout.is_empty(),
            "{message}"
        );
        let mut names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        assert!(names.all(|name| name == "hills.png" || name == "cache"), "{args} has left a file");
    }
}

#[cfg(target_os = "linux")]
mod window {
    use timberline::world::store::{Recovery, Store};

    use super::*;
    use crate::desktop::Desktop;

    /// Level ground at 20 m, in the editor. Each file in the folder says how often its fault is to have come.
    fn open(folder: &Folder) -> Desktop {
        image::ImageBuffer::from_pixel(65, 65, image::Luma([32_768_u16])).save(folder.path("land.png")).unwrap();
        let mut command = folder.interruptible(
            "land.png --height-range 0,40 --size 420x200 --eye 32,50,33 --look-at 32,20,32 --aa off --show normals \
             --edit --validate --inject lost-device@device --inject lost-surface@surface --inject no-object@object",
        );
        let mut desktop = Desktop::open(command.stderr(fs::File::create(folder.path("log")).unwrap()), "1");
        desktop.xdo("key 5");
        desktop.settle();
        desktop
    }

    fn log(folder: &Folder) -> String {
        String::from_utf8_lossy(&folder.read("log")).into()
    }

    fn begin_stroke(desktop: &mut Desktop) {
        desktop.xdo(&format!("mousemove --window {} 300 130", desktop.window));
        desktop.settle();
        desktop.xdo("mousedown 1");
        desktop.until_title_has("undo Raise");
    }

    #[test]
    fn it_draws_on_after_each_fault_with_the_camera_the_edits_and_their_history() {
        let folder = Folder::new();
        let mut desktop = open(&folder);
        begin_stroke(&mut desktop);
        let start = desktop.eye();
        desktop.xdo("mouseup 1 keydown w");
        desktop.until("flying", |desktop| desktop.eye() != start);
        desktop.xdo("keyup w key Tab");
        desktop.settle();
        let (eye, picture) = (desktop.eye(), desktop.pixels(420 * 200));
        for (number, (file, cause)) in
            [("surface", "withdrawn"), ("object", "out of memory"), ("device", "was reset")].into_iter().enumerate()
        {
            folder.write(file, "1");
            desktop.until(cause, |_| log(&folder).matches("again\n").count() > number && log(&folder).contains(cause));
            desktop.settle();
            assert!(desktop.eye() == eye && desktop.title().contains("land.png*"));
            desktop.until("the same picture", |desktop| difference(&desktop.pixels(420 * 200), &picture) < 0.5);
        }
        desktop.xdo("key Tab");
        desktop.until_title_has("undo Raise");
        desktop.xdo("key ctrl+z");
        desktop.until_title_has("undo nothing");
        for key in ["Tab", "Escape"] {
            desktop.xdo(&format!("key {key}"));
            desktop.settle();
        }
        desktop.xdo("key n");
        desktop.wait_for_end();
        assert!(Recovery::left_behind(&folder.path("data/unsaved")).is_empty(), "work that was given up is kept");
    }

    #[test]
    fn when_it_gives_up_or_is_interrupted_in_the_middle_of_a_stroke_the_stroke_is_kept_or_it_says_why_not() {
        for (cause, can_keep) in [("was reset", true), ("interrupted", false)] {
            let folder = Folder::new();
            if !can_keep {
                folder.write("data", "a file is in the way");
            }
            let mut desktop = open(&folder);
            begin_stroke(&mut desktop);
            if cause == "interrupted" {
                desktop.interrupt()
            } else {
                folder.write("device", "1000")
            }
            assert_eq!(desktop.exit_code(), Some(1));
            let (log, left) = (log(&folder), Recovery::left_behind(&folder.path("data/unsaved")));
            let last = log.lines().last().unwrap();
            assert!(last.starts_with("error: ") && last.contains(cause) && !log.contains("validation:"), "{log}");
            assert!(last.contains(if can_keep { "will be offered at the next start" } else { "are lost" }), "{last}");
            let tops_m = left.iter().map(|leftover| Store::read(&leftover.file).unwrap().heights.range_m()[1]);
            assert_eq!(tops_m.filter(|top_m| *top_m > 20.01).count(), usize::from(can_keep));
        }
    }
}

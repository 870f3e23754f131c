//! `timberline bench`.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use super::cli::{BenchArgs, StrategyArgs, name_of};
use super::scene::Scene;
use super::{gpu, print, progress_bar};
use crate::bench::{self, Run, Summary};
use crate::formats;
use crate::gpu::Instance;
use crate::graph::RecordStrategy;

pub fn run(args: &BenchArgs) -> Result<()> {
    let started = Instant::now();
    let mut scene = Scene::load(&args.common)?;
    if scene.options.path.is_none() {
        let holds_still = scene.options.eye.or(scene.options.look_at).is_some();
        scene.poses = if holds_still { scene.poses.repeat(bench::DEFAULT_POSES) } else { bench::tour(&scene.world) };
    }
    let loading = started.elapsed();
    let size = args.common.picture_size();
    let poses = bench::spread(scene.poses.len(), args.frames.map_or(scene.poses.len(), |frames| frames as usize));
    let shots = Vec::from_iter(poses.iter().map(|&pose| scene.shot(pose, size)));
    let kept = frames_to_keep(args, &scene, &poses)?;
    let strategies = combinations(args);

    gpu::validated(&args.common, |log| {
        let progress = progress_bar(shots.len() * strategies.len() * args.repeats as usize);
        let mut runs = Vec::from_iter(strategies.iter().map(|_| Vec::new()));
        let mut adapter = None;
        // Taking turns spreads any drift of the machine over all the strategies alike.
        for (turn, (index, &strategy)) in (0..args.repeats).flat_map(|_| strategies.iter().enumerate()).enumerate() {
            // Every run starts cold, so that none finds the path already streamed in.
            let opened = Instant::now().checked_sub(loading).unwrap_or(started);
            let (device, mut renderer) =
                gpu::open(&Instance::new(None, log)?, None, &scene.world, &args.common, strategy)?;
            let keep = if turn == 0 { &kept[..] } else { &[] };
            let (run, pictures) = Run::new(&device, &mut renderer, &shots, size, keep, opened, || progress.inc(1))?;
            for (picture, (_, file)) in pictures.iter().zip(&args.shot) {
                formats::write_png(file, size.into(), &picture.rgba)?;
            }
            runs[index].push(run);
            adapter = Some(device.adapter().clone());
        }
        progress.finish_and_clear();

        let summarise = |(strategy, runs): (&StrategyArgs, &Vec<Run>)| {
            Summary::new(name_of(&strategy.memory), name_of(&strategy.record), gpu::threads(*strategy), runs)
        };
        let (summaries, adapter) =
            (Vec::from_iter(strategies.iter().zip(&runs).map(summarise)), adapter.unwrap_or_default());
        print(&format!(
            "{} at {}x{}, {} frames\n{}",
            adapter.name,
            size.x,
            size.y,
            shots.len(),
            bench::table(&summaries)
        ))?;
        let results = json!({
            "format_version": 1, "version": env!("CARGO_PKG_VERSION"), "device": adapter.name, "driver": adapter.driver,
            "size": size.to_array(), "validation": args.common.validate, "runs": summaries,
        });
        args.json.iter().try_for_each(|file| formats::write_file(file, format!("{results:#}\n").as_bytes()))
    })
}

/// The frame of each `--shot`. It also checks that the results can be saved.
fn frames_to_keep(args: &BenchArgs, scene: &Scene, poses: &[usize]) -> Result<Vec<usize>> {
    args.json.iter().chain(args.shot.iter().map(|(_, file)| file)).try_for_each(|file| scene.check_output(file))?;
    let frame_of = |(pose, _): &(usize, _)| {
        let frame = poses.partition_point(|drawn| drawn < pose).min(poses.len() - 1);
        ensure!(
            poses[frame] == *pose,
            "--shot asks for pose {pose}, which this run does not draw; it draws {}, for one",
            poses[frame]
        );
        Ok(frame)
    };
    args.shot.iter().map(frame_of).collect()
}

/// Serial recording has one thread, so it runs once however many counts are listed.
fn combinations(args: &BenchArgs) -> Vec<StrategyArgs> {
    let mut all = Vec::new();
    for &memory in &args.memory {
        for &record in &args.record {
            if record == RecordStrategy::Serial || args.threads.is_empty() {
                all.push(StrategyArgs { memory, record, threads: None });
            } else {
                all.extend(args.threads.iter().map(|&threads| StrategyArgs { memory, record, threads: Some(threads) }));
            }
        }
    }
    all
}

//! What a `bench` command asks for: its workloads, and the strategies to run each under.

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::app::cli::{BenchArgs, StrategyArgs, Switch};
use crate::app::gpu;
use crate::app::scene::{self, POSES_PER_SECOND, Scene};
use crate::bench::{self, Preset, Workload};
use crate::gpu::{Adapter, MemoryStrategy};
use crate::graph::RecordStrategy;
use crate::render::{Shot, Strategy};

pub struct Plan {
    pub workloads: Vec<Workload>,
    /// The frame of each `--shot`, and of `--capture`.
    pub kept: Vec<usize>,
    pub captured: usize,
}

impl Plan {
    /// It also checks that the results can be saved.
    pub fn new(args: &BenchArgs) -> Result<Self> {
        let (common, size) = (&args.common, args.common.picture_size());
        let spread = |poses: usize| bench::spread(poses, args.frames.map_or(poses, |frames| frames as usize));
        let (workloads, poses, sources) = if let Some(preset) = args.preset {
            let shoot = |camera, sun, pose| Shot {
                show: common.show,
                aa: common.aa,
                seconds: pose as f64 / POSES_PER_SECOND,
                ..Shot::new(camera, sun)
            };
            let poses = spread(preset.poses());
            (preset.workloads(size, poses.len(), shoot)?, poses, Vec::new())
        } else {
            let mut scene = Scene::load(common)?;
            if scene.options.path.is_none() {
                let holds_still = scene.options.eye.or(scene.options.look_at).is_some();
                scene.poses =
                    if holds_still { scene.poses.repeat(bench::DEFAULT_POSES) } else { bench::tour(&scene.world) };
            }
            let poses = spread(scene.poses.len());
            let shots = poses.iter().map(|&pose| scene.shot(pose, size)).collect();
            (vec![Workload { name: scene.name, world: scene.world, shots, size, churn: 0 }], poses, scene.sources)
        };

        let outputs = [&args.json, &args.csv, &args.report, &args.trace, &common.capture].into_iter().flatten();
        outputs
            .chain(args.shot.iter().map(|(_, file)| file))
            .try_for_each(|file| scene::check_output(file, &sources))?;
        let frame_of = |option: &str, pose: usize| {
            let frame = poses.partition_point(|drawn| *drawn < pose).min(poses.len() - 1);
            ensure!(
                poses[frame] == pose,
                "{option} asks for pose {pose}, which this run does not draw; it draws {}, for one",
                poses[frame]
            );
            Ok(frame)
        };
        Ok(Self {
            workloads,
            kept: args.shot.iter().map(|(pose, _)| frame_of("--shot", *pose)).collect::<Result<_>>()?,
            captured: frame_of("--capture-frame", common.capture_frame.unwrap_or(0))?,
        })
    }
}

pub fn strategies(args: &BenchArgs, adapter: &Adapter) -> Vec<Strategy> {
    /// What was listed, or else every value or the default one.
    fn values<T: ValueEnum>(listed: &[T], sweeps: bool, default: T) -> Vec<T> {
        match (listed.is_empty(), sweeps) {
            (false, _) => listed.to_vec(),
            (true, true) => T::value_variants().to_vec(),
            (true, false) => vec![default],
        }
    }
    let stresses_draws = args.preset == Some(Preset::Draws);
    let stresses_memory = matches!(args.preset, Some(Preset::Streaming | Preset::Allocations));
    let (mut all, fastest) = (Vec::new(), Strategy::fastest_on(adapter));
    for instancing in values(&args.instancing, false, if stresses_draws { Switch::Off } else { Switch::On }) {
        for memory in values(&args.memory, stresses_memory, MemoryStrategy::default()) {
            let unasked = StrategyArgs { memory, record: None, threads: None, instancing };
            let usual = gpu::strategy(unasked, &args.common, fastest);
            for record in values(&args.record, stresses_draws, usual.record) {
                // The others have one thread, so they run once however many counts are listed.
                let threads = match record {
                    RecordStrategy::Parallel if args.threads.is_empty() => vec![None],
                    RecordStrategy::Parallel => args.threads.iter().copied().map(Some).collect(),
                    _ => vec![Some(1)],
                };
                let asked = |threads| StrategyArgs { record: Some(record), threads, ..unasked };
                all.extend(threads.into_iter().map(|threads| gpu::strategy(asked(threads), &args.common, usual)));
            }
        }
    }
    all
}

//! `timberline bench`.

mod plan;

use std::env;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::cli::{BenchArgs, name_of};
use super::{gpu, print, progress_bar};
use crate::bench::{self, Conditions, Results, Run, Setting, Skipped, Summary, Workload};
use crate::formats;
use crate::gpu::{Device, Instance};
use crate::render::{Renderer, Strategy};
use plan::Plan;

/// A workload under a strategy.
type Combination<'a> = (&'a Workload, Strategy);

pub fn run(args: &BenchArgs) -> Result<()> {
    let started = Instant::now();
    let plan = Plan::new(args)?;
    let loading = started.elapsed();
    gpu::with_layers(&args.common, |layers| {
        let instance = Instance::new(None, layers)?;
        let device = gpu::open(&instance, None, &args.common)?;
        let (conditions, mut combinations, mut skipped) = (conditions(args, &plan, &device), Vec::new(), Vec::new());
        let strategies = plan::strategies(args, device.adapter());
        for combination in
            plan.workloads.iter().flat_map(|workload| strategies.iter().map(move |&strategy| (workload, strategy)))
        {
            match combination.1.refusal(device.adapter()) {
                Some(reason) => skipped.push(Skipped { setting: setting(combination), reason: reason.into() }),
                None => combinations.push(combination),
            }
        }
        if combinations.is_empty() {
            strategies[0].check(device.adapter())?;
        }
        drop(device);

        let runs = run_all(args, &plan, &combinations, &instance, loading)?;
        let settings = || combinations.iter().copied().map(setting).zip(&runs);
        let results =
            Results::new(conditions, settings().map(|(setting, runs)| Summary::new(setting, runs)).collect(), skipped);
        print(&results.table())?;
        let trace = || Ok(bench::trace(&Vec::from_iter(settings().map(|(setting, runs)| (setting, &runs[0])))));
        let outputs: [(_, &dyn Fn() -> Result<String>); 4] = [
            (&args.json, &|| Ok(results.to_json())),
            (&args.csv, &|| results.to_csv()),
            (&args.report, &|| results.to_html()),
            (&args.trace, &trace),
        ];
        outputs
            .into_iter()
            .try_for_each(|(file, text)| file.iter().try_for_each(|file| formats::write_file(file, text()?.as_bytes())))
    })
}

/// Each combination's repeats. Taking turns spreads any drift of the machine over all of them alike.
fn run_all(
    args: &BenchArgs,
    plan: &Plan,
    combinations: &[Combination],
    instance: &Arc<Instance>,
    loading: Duration,
) -> Result<Vec<Vec<Run>>> {
    let progress = progress_bar(plan.workloads[0].shots.len() * combinations.len() * args.repeats as usize, "frames");
    let mut runs = Vec::from_iter(combinations.iter().map(|_| Vec::new()));
    for (turn, (index, &(workload, strategy))) in
        (0..args.repeats).flat_map(|_| combinations.iter().enumerate()).enumerate()
    {
        // Every run starts cold, so that none finds the path already streamed in.
        let started = Instant::now().checked_sub(loading).unwrap_or_else(Instant::now);
        let device = gpu::open(instance, None, &args.common)?;
        let mut renderer = Renderer::new(&device, workload.world.clone(), strategy, args.common.quality())?;
        let keep = if turn == 0 { &plan.kept[..] } else { &[] };
        let (run, pictures) = Run::new(&mut renderer, workload, keep, started, |graph, frame| {
            args.common
                .capture
                .iter()
                .filter(|_| turn == 0 && frame == plan.captured)
                .for_each(|file| graph.capture(file));
            progress.inc(1);
        })?;
        for (picture, (_, file)) in pictures.iter().zip(&args.shot) {
            formats::write_png(file, picture.size.into(), &picture.rgba)?;
        }
        if runs[index].is_empty() {
            progress.suspend(|| gpu::warn_if_short_of_memory(&renderer));
        }
        runs[index].push(run);
    }
    progress.finish_and_clear();
    Ok(runs)
}

fn setting((workload, Strategy { memory, record, threads, instancing, .. }): Combination) -> Setting {
    Setting { workload: workload.name.clone(), memory: name_of(&memory), record: name_of(&record), threads, instancing }
}

fn conditions(BenchArgs { preset, common, .. }: &BenchArgs, plan: &Plan, device: &Device) -> Conditions {
    let (adapter, preset) = (device.adapter(), preset.as_ref().map(name_of));
    let words = env::args_os().skip(1).map(|word| format!(" {}", word.display()));
    Conditions {
        version: env!("CARGO_PKG_VERSION").into(),
        device: adapter.name.clone(),
        driver: adapter.driver.clone(),
        cores: rayon::current_num_threads(),
        command: "timberline".to_owned() + &words.collect::<String>(),
        scene: preset.clone().unwrap_or_else(|| plan.workloads[0].name.clone()),
        preset,
        size: common.picture_size().into(),
        frames_in_flight: common.frames_in_flight.into(),
        memory_budget_mib: common.memory_budget.map(u64::from),
        validation: common.validate,
        renderdoc: device.instance().has_renderdoc(),
        software_device: adapter.is_software(),
        debug_build: cfg!(debug_assertions),
    }
}

//! The report: one page that needs no script and no network.

use std::num::NonZeroU32;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use super::chart::{Axis, Bars, Lane, Plot};
use super::summary::{METRICS, Metric};
use super::table::{figure, with_interval};
use super::trace::thread_name;
use super::{MIB, Results, Summary, Workload, distinct};
use crate::graph::Phase;

const CPU_PHASES: [Phase; 5] = [Phase::Cull, Phase::Record, Phase::Submit, Phase::Allocate, Phase::Bind];

impl Results {
    pub fn to_html(&self) -> Result<String> {
        let workloads = self.workloads();
        let scaling = METRICS.iter().filter(|_| workloads.len() > 1).map(|&(name, of)| scaling(&workloads, name, of));
        let page = context! {
            conditions => Serde(&self.conditions),
            flags => Serde(self.conditions.flags()),
            skipped => Serde(Vec::from_iter(self.skipped.iter().map(|run| (run.setting.full_name(), &run.reason)))),
            scaling => Serde(Vec::from_iter(scaling)),
            workloads => Vec::from_iter(workloads.iter().map(section)),
        };
        let mut environment = Environment::new();
        environment.add_filter("figure", figure);
        environment.add_filter("whole", |value: f64| format!("{value:.0}"));
        environment.add_filter("size", size);
        // A tenant has the same colour in every map.
        environment.add_filter("hash", |name: &str| name.bytes().map(u64::from).sum::<u64>());
        // The name's extension turns escaping on.
        Ok(environment.render_named_str("report.html", include_str!("report.html"), page)?)
    }
}

fn size(bytes: f64) -> String {
    if bytes < MIB { format!("{} KiB", (bytes / 1024.0).ceil()) } else { format!("{} MiB", figure(bytes / MIB)) }
}

fn section(workload: &Workload) -> Value {
    let runs = || workload.runs.iter().map(|(name, run)| (name.as_str(), *run));
    let times = METRICS.map(|(metric, of)| {
        let lanes = runs().map(|(name, run)| {
            let interval = of(run).ci95.map(|half| [(of(run).mean - half).max(0.0), of(run).mean + half]);
            Lane { interval, note: with_interval(of(run)), ..Lane::stacked(name, [(metric, of(run).mean)]) }
        });
        Bars::new(&format!("{metric} time, ms"), &[], lanes)
    });
    let phase_names = CPU_PHASES.map(Phase::name);
    let phases = runs().map(|(name, run)| {
        let phases = CPU_PHASES.map(|phase| (phase.name(), run.phase_ms(phase)));
        let other = run.cpu_ms.mean - phases.iter().map(|(_, ms)| ms).sum::<f64>();
        Lane::stacked(name, phases.into_iter().chain([("other", other.max(0.0))]))
    });
    let pass_names = distinct(runs().flat_map(|(_, run)| &run.passes).map(|pass| pass.name.as_str()), |name| name);
    let passes = runs().map(|(name, run)| Lane::stacked(name, run.passes.iter().map(|p| (p.name.as_str(), p.gpu_ms))));
    let path = runs().map(|(name, run)| (name, run.frame_ms_along_path.clone()));
    let binds = runs().map(|(name, run)| {
        (name, Vec::from_iter(run.bind_ms_by_resident_bytes.iter().map(|[bytes, ms]| [bytes / MIB, *ms])))
    });

    let by_memory = distinct(runs(), |(_, run)| &run.setting.memory);
    let kinds = ["resident", "allocated", "requested"];
    let memory = by_memory.iter().flat_map(|(_, run)| {
        let bytes = [run.resident_peak_bytes, run.device_memory_peak_bytes, run.requested_peak_bytes];
        let lane =
            |(kind, bytes)| Lane::stacked(&format!("{} {kind}", run.setting.memory), [(kind, bytes as f64 / MIB)]);
        kinds.into_iter().zip(bytes).rev().map(lane)
    });
    // A row of a map holds the largest block, and the largest map fills about six rows.
    let row_bytes = by_memory
        .iter()
        .flat_map(|(_, run)| run.blocks.iter().map(|block| block.bytes).chain([run.device_memory_peak_bytes / 6]));
    let by_record = distinct(runs(), |(_, run)| (&run.setting.record, run.setting.threads, run.setting.instancing));
    let threads = by_record.iter().flat_map(|(name, run)| thread_lanes(name, run));
    context! {
        title => &workload.title,
        runs => Serde(&workload.runs),
        conclusion => Serde(workload.conclusion()),
        table => Serde(workload.table()),
        times => Serde(times),
        phases => Serde(Bars::new("CPU time by phase, ms", &[&phase_names[..], &["other"]].concat(), phases)),
        passes => Serde(Bars::new("GPU time by pass, ms", &pass_names, passes)),
        path => Serde(Plot::linear("Frame time in ms, by frame along the path", path)),
        binds => Serde(Plot::linear("Bind time in ms, by MiB resident", binds)),
        memory => Serde(Bars::new("Peak memory, MiB", &kinds, memory)),
        row_bytes => row_bytes.max(),
        maps => Serde(&by_memory),
        threads => Serde(Bars::new("One typical frame, ms from its beginning", &phase_names, threads)),
    }
}

/// The frame's own thread bears the name of the run.
fn thread_lanes(name: &str, run: &Summary) -> Vec<Lane> {
    let mut threads = distinct(run.timeline.iter().map(|stretch| stretch.thread), |thread| thread);
    threads.sort();
    let lane = |thread| {
        let stretches = run.timeline.iter().filter(|stretch| stretch.thread == thread);
        let bars = stretches.map(|stretch| (stretch.phase.clone(), stretch.start_ms, stretch.end_ms)).collect();
        Lane { label: if thread == 0 { name.into() } else { thread_name(thread) }, bars, ..Lane::default() }
    };
    threads.into_iter().map(lane).collect()
}

/// Workloads whose names begin with rising numbers lie on a logarithmic axis, and others are evenly spaced.
fn scaling<'a>(workloads: &'a [Workload], metric: &str, of: Metric) -> Plot<'a> {
    let names = || workloads.iter().map(|workload| &workload.runs[0].1.setting.workload);
    let number = |name: &String| name.replace(',', "").split(' ').next()?.parse().ok().and_then(NonZeroU32::new);
    let numbers = Option::<Vec<_>>::from_iter(names().map(number)).filter(|all| all.is_sorted_by(|a, b| a < b));
    let x = |index: usize| numbers.as_ref().map_or(index as f64, |numbers| f64::from(numbers[index].get()).log10());
    let runs = || workloads.iter().enumerate().flat_map(|(index, w)| w.runs.iter().map(move |run| (index, run)));
    let series = Vec::from_iter(distinct(runs(), |(_, (name, _))| name).into_iter().map(|(_, (name, _))| {
        let own = runs().filter(|(_, (other, _))| other == name);
        (name.as_str(), Vec::from_iter(own.map(|(index, (_, run))| [x(index), of(run).mean.max(1e-3).log10()])))
    }));
    Plot {
        title: format!("{metric} time, ms"),
        x: Axis::through(names().enumerate().map(|(index, name)| (x(index), name.clone())).collect()),
        y: Axis::decades(series.iter().flat_map(|(_, points)| points).map(|[_, y]| *y)),
        series,
    }
}

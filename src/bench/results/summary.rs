//! The figures of one setting over all its repeats.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::statistics::{Spread, percentile};
use super::{Setting, distinct};
use crate::bench::Run;
use crate::gpu::{MemoryBlock, MemoryUsage};
use crate::graph::{FrameReport, PassReport, Phase, Span};

/// The most points in a series.
const POINTS: usize = 150;

pub(super) type Metric = fn(&Summary) -> &Spread;

pub(super) const METRICS: [(&str, Metric); 4] = [
    ("frame", |run| &run.frame_ms),
    ("CPU", |run| &run.cpu_ms),
    ("record", |run| &run.record_ms),
    ("GPU", |run| &run.gpu_ms),
];

/// Means over all frames, also those in which the pass did not run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PassMeans {
    pub name: String,
    pub gpu_ms: f64,
    draws: f64,
    patches: f64,
    triangles: f64,
    fragments: f64,
}

/// A `Span`, timed from the beginning of its frame.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stretch {
    pub thread: usize,
    pub phase: String,
    pub start_ms: f64,
    pub end_ms: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub(super) setting: Setting,
    pub(super) frames: usize,
    pub(super) repeats: usize,
    pub(super) frame_ms: Spread,
    pub(super) cpu_ms: Spread,
    pub(super) record_ms: Spread,
    pub(super) gpu_ms: Spread,
    pub(super) phases_ms: BTreeMap<String, Spread>,
    pub(super) record_ns_per_draw: Option<f64>,
    /// "CPU", "GPU", or "queue" if a frame takes much longer than both.
    pub(super) bound: String,
    pub(super) draws: f64,
    pub(super) patches: f64,
    pub(super) triangles: f64,
    pub(super) requested_peak_bytes: u64,
    pub(super) device_memory_peak_bytes: u64,
    pub(super) resident_peak_bytes: u64,
    pub(super) device_allocations: usize,
    /// Of the first repeat. Later ones find the driver's caches warm.
    pub(super) first_frame_seconds: f64,
    pub(super) passes: Vec<PassMeans>,
    pub(super) blocks: Vec<MemoryBlock>,
    /// Of the frame with the median CPU time.
    pub(super) timeline: Vec<Stretch>,
    /// By frame number. The median over the repeats keeps the path's hitches and drops the machine's.
    pub(super) frame_ms_along_path: Vec<[f64; 2]>,
    pub(super) bind_ms_by_resident_bytes: Vec<[f64; 2]>,
}

impl Summary {
    /// There is at least one run, and all have the same number of frames, at least one.
    pub fn new(setting: Setting, runs: &[Run]) -> Self {
        let reports = Vec::from_iter(runs.iter().flat_map(|run| &run.frames).map(|(_, report)| report));
        let spread = |of: &dyn Fn(&(f64, FrameReport)) -> f64| {
            Spread::of(&Vec::from_iter(runs.iter().map(|run| run.frames.iter().map(of).collect())))
        };
        let phase = |phase| spread(&|(_, report)| report.phase_ms(phase));
        let (frame_ms, record_ms) = (spread(&|(frame_ms, _)| *frame_ms), phase(Phase::Record));
        let cpu_ms = spread(&|(_, report)| report.cpu.as_secs_f64() * 1e3);
        let gpu_ms = spread(&|(_, report)| report.gpu_ms);
        // Without timestamps, the only sign of a busy GPU is that the CPU waits for it.
        let is_gpu_bound =
            if gpu_ms.mean > 0.0 { gpu_ms.mean > cpu_ms.mean } else { phase(Phase::Wait).mean > 0.1 * frame_ms.mean };
        // The time that a queue spends waiting for sparse binds is in neither clock.
        let is_stalled = gpu_ms.mean > 0.0 && frame_ms.mean > 1.5 * (cpu_ms.mean + gpu_ms.mean);
        let bound = if is_stalled {
            "queue"
        } else if is_gpu_bound {
            "GPU"
        } else {
            "CPU"
        };

        let passes = pass_means(&reports);
        let total = |of: fn(&PassMeans) -> f64| passes.iter().map(of).sum::<f64>();
        let (draws, frames) = (total(|pass| pass.draws), runs[0].frames.len());
        let memory = runs.iter().map(|run| run.memory).fold(MemoryUsage::default(), MemoryUsage::max);
        let at_frame = |frame: usize| percentile(&Vec::from_iter(runs.iter().map(|run| run.frames[frame].0)), 50);
        let binds = reports.iter().map(|report| [report.memory.resident_bytes as f64, report.phase_ms(Phase::Bind)]);
        Self {
            setting,
            frames,
            repeats: runs.len(),
            record_ns_per_draw: (draws > 0.0).then(|| record_ms.mean * 1e6 / draws),
            frame_ms,
            cpu_ms,
            record_ms,
            gpu_ms,
            phases_ms: Phase::ALL.into_iter().map(|each| (each.name().into(), phase(each))).collect(),
            bound: bound.into(),
            draws,
            patches: total(|pass| pass.patches),
            triangles: total(|pass| pass.triangles),
            requested_peak_bytes: memory.requested_bytes,
            device_memory_peak_bytes: memory.allocated_bytes,
            resident_peak_bytes: memory.resident_bytes,
            device_allocations: memory.allocations,
            first_frame_seconds: runs[0].first_frame_seconds,
            passes,
            blocks: runs[runs.len() - 1].blocks.clone(),
            frame_ms_along_path: peaks((0..frames).map(|frame| [frame as f64, at_frame(frame)]).collect()),
            bind_ms_by_resident_bytes: peaks(binds.filter(|[_, ms]| *ms > 0.0).collect()),
            timeline: timeline(reports),
        }
    }

    pub(super) fn phase_ms(&self, phase: Phase) -> f64 {
        self.phases_ms.get(phase.name()).map_or(0.0, |spread| spread.mean)
    }
}

fn pass_means(reports: &[&FrameReport]) -> Vec<PassMeans> {
    let passes = || reports.iter().flat_map(|report| &report.passes);
    let means = |first: &PassReport| {
        let mean = |of: fn(&PassReport) -> f64| {
            passes().filter(|pass| pass.name == first.name).map(of).sum::<f64>() / reports.len() as f64
        };
        PassMeans {
            name: first.name.into(),
            gpu_ms: mean(|pass| pass.counters.gpu_ms),
            draws: mean(|pass| pass.draws as f64),
            patches: mean(|pass| pass.counters.patches as f64),
            triangles: mean(|pass| pass.counters.triangles as f64),
            fragments: mean(|pass| pass.counters.fragments as f64),
        }
    };
    distinct(passes(), |pass| pass.name).into_iter().map(means).collect()
}

fn timeline(mut reports: Vec<&FrameReport>) -> Vec<Stretch> {
    let middle = (reports.len() - 1) / 2;
    let typical = *reports.select_nth_unstable_by_key(middle, |report| report.cpu).1;
    let ms = |time: Instant| (time - typical.began).as_secs_f64() * 1e3;
    let stretch = |&Span { phase, thread, start, end }: &Span| {
        (phase != Phase::Wait).then(|| Stretch {
            thread,
            phase: phase.name().into(),
            start_ms: ms(start),
            end_ms: ms(end),
        })
    };
    typical.spans.iter().filter_map(stretch).collect()
}

/// Thins the points to the highest of each group of neighbours.
fn peaks(mut points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let groups = points.chunks(points.len().div_ceil(POINTS).max(1));
    groups.filter_map(|group| group.iter().copied().max_by(|a, b| a[1].total_cmp(&b[1]))).collect()
}

//! The figures of one strategy over all its runs.

use serde::Serialize;

use super::Run;
use crate::graph::{FrameReport, PassReport};

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    mean: f64,
    median: f64,
    p99: f64,
}

impl Spread {
    /// Percentiles are by nearest rank, so each is a value that occurred.
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let percentile = |percent: usize| values[(percent * values.len()).div_ceil(100) - 1];
        Self { mean: values.iter().sum::<f64>() / values.len() as f64, median: percentile(50), p99: percentile(99) }
    }
}

/// Means over all frames, also those in which the pass did not run.
#[derive(Default, Serialize)]
struct PassMeans {
    name: &'static str,
    gpu_ms: f64,
    draws: f64,
    patches: f64,
    triangles: f64,
    fragments: f64,
}

#[derive(Serialize)]
pub struct Summary {
    memory: String,
    record: String,
    threads: usize,
    frames: usize,
    repeats: usize,
    frame_ms: Spread,
    cpu_ms: Spread,
    record_ms: Spread,
    gpu_ms: Spread,
    draws: f64,
    patches: f64,
    triangles: f64,
    device_memory_peak_bytes: u64,
    device_allocations: usize,
    first_frame_seconds: f64,
    passes: Vec<PassMeans>,
}

impl Summary {
    pub fn new(memory: String, record: String, threads: usize, runs: &[Run]) -> Self {
        let frames = || runs.iter().flat_map(|run| &run.frames);
        let spread = |of: fn(&FrameReport) -> f64| Spread::of(frames().map(|(_, report)| of(report)));
        let passes = pass_means(frames().flat_map(|(_, report)| &report.passes), frames().count());
        let total = |of: fn(&PassMeans) -> f64| passes.iter().map(of).sum();
        Self {
            memory,
            record,
            threads,
            frames: runs[0].frames.len(),
            repeats: runs.len(),
            frame_ms: Spread::of(frames().map(|(frame_ms, _)| *frame_ms)),
            cpu_ms: spread(|report| report.cpu.as_secs_f64() * 1e3),
            record_ms: spread(|report| report.record.as_secs_f64() * 1e3),
            gpu_ms: spread(|report| report.gpu_ms),
            draws: total(|pass| pass.draws),
            patches: total(|pass| pass.patches),
            triangles: total(|pass| pass.triangles),
            device_memory_peak_bytes: runs.iter().map(|run| run.memory.peak_bytes).max().unwrap_or(0),
            device_allocations: runs.iter().map(|run| run.memory.peak_allocations).max().unwrap_or(0),
            first_frame_seconds: runs[0].first_frame_seconds,
            passes,
        }
    }
}

fn pass_means<'a>(reports: impl Iterator<Item = &'a PassReport>, frames: usize) -> Vec<PassMeans> {
    let (mut means, share) = (Vec::<PassMeans>::new(), 1.0 / frames as f64);
    for &PassReport { name, draws, counters } in reports {
        let known = means.iter().position(|pass| pass.name == name);
        let pass = match known {
            Some(index) => &mut means[index],
            None => means.push_mut(PassMeans { name, ..PassMeans::default() }),
        };
        pass.gpu_ms += share * counters.gpu_ms;
        pass.draws += share * draws as f64;
        pass.patches += share * counters.patches as f64;
        pass.triangles += share * counters.triangles as f64;
        pass.fragments += share * counters.fragments as f64;
    }
    means
}

/// Means a frame, but for the column that says p99.
pub fn table(summaries: &[Summary]) -> String {
    let row = |s: &Summary| {
        format!(
            "\n{:<9} {:<8} {:>7} {:>9.3} {:>8.3} {:>7.3} {:>9.3} {:>8.3} {:>9.0} {:>5} {:>11}",
            s.memory,
            s.record,
            s.threads,
            s.frame_ms.mean,
            s.frame_ms.p99,
            s.cpu_ms.mean,
            s.record_ms.mean,
            s.gpu_ms.mean,
            s.triangles,
            s.device_memory_peak_bytes.div_ceil(1 << 20),
            s.device_allocations
        )
    };
    let header = "memory    record   threads  frame ms   p99 ms  cpu ms record ms   gpu ms triangles   MiB allocations";
    header.to_owned() + &summaries.iter().map(row).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_values_that_occurred() {
        assert_eq!(Spread::of((1..=200).rev().map(f64::from)), Spread { mean: 100.5, median: 100.0, p99: 198.0 });
        assert_eq!(Spread::of([7.0].into_iter()), Spread { mean: 7.0, median: 7.0, p99: 7.0 });
    }
}

//! What the figures of a workload come to, in sentences.

use super::statistics::{Floor, Verdict};
use super::summary::{METRICS, Metric};
use super::table::figure;
use super::{MIB, Summary, Workload, distinct};

impl Workload<'_> {
    /// For each topic: its name, the answer, and the grounds for it.
    pub(super) fn conclusion(&self) -> [(&'static str, (String, String)); 4] {
        [
            ("Frame time", self.fastest(METRICS[0].1)),
            ("CPU time", self.fastest(METRICS[1].1)),
            ("What bounds the frame", self.bound()),
            ("Device memory", self.smallest()),
        ]
    }

    fn ranked(&self, by: impl Fn(&Summary) -> f64) -> Vec<&(String, &Summary)> {
        let mut runs = Vec::from_iter(&self.runs);
        runs.sort_by(|a, b| by(a.1).total_cmp(&by(b.1)));
        runs
    }

    fn fastest(&self, of: Metric) -> (String, String) {
        let ranked = self.ranked(|run| of(run).mean);
        let ((name, best), others) = (ranked[0], &ranked[1..]);
        let time = format!("{} ms", figure(of(best).mean));
        let Some((_, worst)) = others.last() else {
            return (format!("{time} a frame."), "Only one strategy ran, so there is nothing to compare.".into());
        };
        let pairs = Vec::from_iter(others.iter().map(|(_, run)| [of(best), of(run)]));
        let verdicts = Verdict::of(&pairs, Floor::INTERLEAVED);
        let range = format!("The means run from {time} for {name} to {} ms.", figure(of(worst).mean));
        if verdicts.contains(&Verdict::NeedsRepeats) {
            return ("More repeats are needed.".into(), format!("{range} One repeat cannot tell that from noise."));
        }
        let judged = others.iter().map(|(name, _)| name.as_str()).zip(&verdicts);
        let (slower, level): (Vec<_>, Vec<_>) = judged.partition(|(_, verdict)| matches!(verdict, Verdict::Slower(_)));
        let doubt =
            if verdicts.contains(&Verdict::Noisy) { " Some gaps are lost in noise: use more repeats." } else { "" };
        let gaps = match slower[..] {
            [] => return ("No difference.".into(), range + doubt),
            [(only, gap)] => format!("{only} is {gap}."),
            [(next, gap), .., (last, widest)] => format!("{next} is {gap}, and the slowest, {last}, is {widest}."),
        };
        if level.is_empty() {
            return (format!("{name} is fastest, at {time}."), gaps);
        }
        let level = Vec::from_iter(level.iter().map(|(name, _)| *name)).join(", ");
        (
            format!("{name} shares the lead, at {time}."),
            format!("No difference from {level}. Against it, {gaps}{doubt}"),
        )
    }

    fn bound(&self) -> (String, String) {
        let bounds = distinct(&self.runs, |(_, run)| &run.bound);
        let answer = format!(
            "The {}.",
            Vec::from_iter(bounds.iter().map(|(_, run)| run.bound.as_str())).join(" in some runs, the ")
        );
        let (name, run) = self.ranked(|run| run.frame_ms.mean)[0];
        let [cpu, gpu] = [run.cpu_ms.mean, run.gpu_ms.mean].map(figure);
        let mut grounds = format!("{name} is {}-bound, with {cpu} ms on the CPU and {gpu} ms on the GPU.", run.bound);
        if let Some(pass) = run.passes.iter().filter(|p| p.gpu_ms > 0.0).max_by(|a, b| a.gpu_ms.total_cmp(&b.gpu_ms)) {
            grounds += &format!(" Its longest pass is {}, at {} ms.", pass.name, figure(pass.gpu_ms));
        }
        (answer, grounds)
    }

    fn smallest(&self) -> (String, String) {
        let mib = |run: &Summary| run.device_memory_peak_bytes as f64 / MIB;
        let ranked = self.ranked(mib);
        let ((name, least), most) = (ranked[0], ranked[ranked.len() - 1].1);
        let by_memory = distinct(ranked, |(_, run)| &run.setting.memory);
        let holder = if by_memory.len() > 1 { &least.setting.memory } else { name };
        let answer = match by_memory.get(1).map_or(most, |(_, run)| run) {
            _ if self.runs.len() == 1 => format!("{} MiB at the peak.", figure(mib(least))),
            _ if !Floor::MEMORY_MIB.is_reached(mib(least), mib(most)) => "No difference.".into(),
            rival if Floor::MEMORY_MIB.is_reached(mib(least), mib(rival)) => {
                format!("{holder} holds least, {} MiB.", figure(mib(least)))
            }
            rival => format!("{holder} and {} hold least, {} MiB.", rival.setting.memory, figure(mib(least))),
        };
        let each = by_memory.into_iter().map(|(_, run)| {
            format!("{} {} MiB in {} allocations", run.setting.memory, figure(mib(run)), run.device_allocations)
        });
        (answer, format!("At best: {}.", Vec::from_iter(each).join("; ")))
    }
}

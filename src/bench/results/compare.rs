//! What changed between two results, and whether it exceeds the noise.

use anyhow::{Result, ensure};

use super::statistics::{Floor, Verdict};
use super::summary::METRICS;
use super::table::{aligned, figure, for_terminal, with_interval};
use super::{MIB, Results, Summary};

#[derive(Debug)]
pub struct Comparison {
    pub text: String,
    pub has_regression: bool,
}

pub fn compare(before: &Results, after: &Results) -> Result<Comparison> {
    let (mut pairs, mut unpaired, mut left) = (Vec::new(), Vec::new(), Vec::from_iter(&after.runs));
    let is_one_each = before.runs.len() == 1 && after.runs.len() == 1;
    for old in &before.runs {
        match left.iter().position(|new| is_one_each || new.setting == old.setting) {
            Some(index) => pairs.push([old, left.remove(index)]),
            None => unpaired.push(format!("Only before: {}", old.setting.full_name())),
        }
    }
    unpaired.extend(left.iter().map(|new| format!("Only after: {}", new.setting.full_name())));
    ensure!(
        !pairs.is_empty(),
        "the results have no run in common; make both with the same workload and strategy options"
    );

    let spreads = Vec::from_iter(pairs.iter().flat_map(|pair| METRICS.map(|(_, of)| pair.map(of))));
    let verdicts = Verdict::of(&spreads, Floor::SEPARATE);
    let mut has_regression = verdicts.iter().any(|verdict| matches!(verdict, Verdict::Slower(_)));
    let mut lines = warnings([before, after], &pairs);
    for (&pair, verdicts) in pairs.iter().zip(verdicts.chunks(METRICS.len())) {
        let mut rows = vec![["", "before", "after", "change"].map(String::from).to_vec()];
        for ((name, of), verdict) in METRICS.iter().zip(verdicts) {
            let [old, new] = pair.map(|run| with_interval(of(run)));
            rows.push(vec![format!("  {name} ms"), old, new, verdict.to_string()]);
        }
        let [old, new] = pair.map(|run| run.device_memory_peak_bytes as f64 / MIB);
        let has_moved = Floor::MEMORY_MIB.is_reached(old, new);
        let change = if has_moved { format!("{:+.1} MiB", new - old) } else { Verdict::Same.to_string() };
        rows.push(vec!["  peak MiB".into(), figure(old), figure(new), change]);
        has_regression |= has_moved && new > old;

        let mut names = pair.map(|run| run.setting.full_name()).to_vec();
        names.dedup();
        lines.extend([names.join(" -> ")].into_iter().chain(aligned(&rows)).chain([String::new()]));
    }
    lines.extend(unpaired.into_iter().chain(Verdict::footnotes(&verdicts).map(String::from)));
    lines.push(match (has_regression, Verdict::footnotes(&verdicts).next().is_some()) {
        (true, _) => "Regression: something is slower or takes more memory, beyond the noise.".into(),
        (false, true) => "No regression found, but some times need more repeats to be judged.".into(),
        (false, false) => "No regression.".into(),
    });
    Ok(Comparison { text: for_terminal(&lines), has_regression })
}

fn warnings(both: [&Results; 2], pairs: &[[&Summary; 2]]) -> Vec<String> {
    let conditions = both.map(|results| &results.conditions);
    let frames = pairs.iter().map(|pair| pair.map(|run| run.frames)).find(|[old, new]| old != new).unwrap_or_default();
    let facts = [
        ("device", conditions.map(|c| c.device.clone())),
        ("driver", conditions.map(|c| c.driver.clone())),
        ("number of cores", conditions.map(|c| c.cores.to_string())),
        ("scene", conditions.map(|c| c.scene.clone())),
        ("size", conditions.map(|c| format!("{}x{}", c.size[0], c.size[1]))),
        ("number of frames", frames.map(|frames| frames.to_string())),
        ("number of frames in flight", conditions.map(|c| c.frames_in_flight.to_string())),
        ("memory budget", conditions.map(|c| c.memory_budget_mib.map_or("none".into(), |mib| format!("{mib} MiB")))),
    ];
    let differing = facts.iter().filter(|(_, [old, new])| old != new);
    let mut lines =
        Vec::from_iter(differing.map(|(name, [old, new])| format!("WARNING: The {name} differs: {old} -> {new}")));
    let [old, new] = conditions.map(|c| c.flags());
    let when = |flag| if new.contains(flag) { "in both" } else { "only before" };
    lines.extend(old.iter().map(|flag| format!("WARNING, {}: {flag}", when(flag))));
    lines.extend(new.iter().filter(|flag| !old.contains(flag)).map(|flag| format!("WARNING, only after: {flag}")));
    lines.extend((!lines.is_empty()).then(String::new));
    lines
}

//! The table of runs, and text for the terminal.

use std::iter;

use super::statistics::{Floor, Spread, Verdict};
use super::summary::METRICS;
use super::{Conditions, MIB, Results, Summary, Workload};
use crate::formats::printable;

const HEADER: &str =
    "strategy (threads)|frame ms|p99|CPU ms|record|GPU ms|bound|MiB|allocs|frame vs first|CPU vs first";

impl Results {
    pub fn table(&self) -> String {
        let Conditions { device, driver, size: [width, height], .. } = &self.conditions;
        let mut lines = vec![format!("{device}, {driver}, {width}x{height}")];
        lines.extend(self.conditions.flags().iter().map(|flag| format!("WARNING: {flag}")));
        for workload in self.workloads() {
            let (rows, footnotes) = workload.table();
            lines.extend([String::new(), workload.title].into_iter().chain(aligned(&rows)));
            lines.extend(footnotes.into_iter().map(String::from));
        }
        lines.extend(self.skipped.iter().map(|run| format!("Skipped {}: {}", run.setting.full_name(), run.reason)));
        for_terminal(&lines)
    }
}

impl Workload<'_> {
    /// The header and a row a run, and their footnotes.
    pub(super) fn table(&self) -> (Vec<Vec<String>>, Vec<&'static str>) {
        let first = self.runs[0].1;
        let [frame, cpu] = [METRICS[0], METRICS[1]].map(|(_, of)| {
            let pairs = Vec::from_iter(self.runs[1..].iter().map(|(_, run)| [of(first), of(run)]));
            Verdict::of(&pairs, Floor::INTERLEAVED)
        });
        let row = |(index, (name, run)): (usize, &(String, &Summary))| {
            let times = [run.frame_ms.p99, run.cpu_ms.mean, run.record_ms.mean, run.gpu_ms.mean].map(figure);
            let memory =
                [format!("{:.0}", run.device_memory_peak_bytes as f64 / MIB), run.device_allocations.to_string()];
            let standing = [&frame, &cpu].map(|of| index.checked_sub(1).map_or("-".into(), |at| of[at].to_string()));
            let head = [name.clone(), with_interval(&run.frame_ms)];
            [&head[..], &times, std::slice::from_ref(&run.bound), &memory, &standing].concat()
        };
        let rows =
            iter::once(HEADER.split('|').map(String::from).collect()).chain(self.runs.iter().enumerate().map(row));
        let unrepeated = Vec::from_iter((first.repeats < 2).then_some(Verdict::NeedsRepeats));
        let footnotes = Verdict::footnotes(&[&frame[..], &cpu, &unrepeated].concat()).collect();
        (rows.collect(), footnotes)
    }
}

/// Enough for three significant digits, but no finer than a microsecond.
fn decimals(value: f64) -> usize {
    [1.0, 10.0, 100.0].iter().filter(|limit| value < **limit).count()
}

pub fn figure(value: f64) -> String {
    format!("{value:.*}", decimals(value))
}

pub fn with_interval(spread: &Spread) -> String {
    figure(spread.mean) + &spread.ci95.map_or(String::new(), |half| format!(" ±{half:.*}", decimals(spread.mean)))
}

/// The first column is set to the left, and the others to the right.
pub fn aligned(rows: &[Vec<String>]) -> impl Iterator<Item = String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60);
    let cell = move |(column, text): (usize, &String)| match column {
        0 => format!("{text:<0$}", width(0)),
        _ => format!("  {text:>0$}", width(column)),
    };
    rows.iter().map(move |row| row.iter().enumerate().map(cell).collect())
}

pub fn for_terminal(lines: &[String]) -> String {
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}

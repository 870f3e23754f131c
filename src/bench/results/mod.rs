//! What a benchmark found: its statistics, and every form in which it is shown.

mod chart;
mod compare;
mod conclusion;
mod html;
mod spreadsheet;
mod statistics;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod trace;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use compare::compare;
pub use summary::Summary;
pub use trace::trace;

const FORMAT_VERSION: u64 = 1;
const MIB: f64 = (1 << 20) as f64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub workload: String,
    pub memory: String,
    pub record: String,
    pub threads: usize,
    pub instancing: bool,
}

impl Setting {
    fn strategy(&self) -> String {
        format!("{} {} ({})", self.memory, self.record, self.threads)
    }

    fn instancing_note(&self) -> &'static str {
        if self.instancing { "" } else { ", instancing off" }
    }

    fn full_name(&self) -> String {
        format!("{}: {}{}", self.workload, self.strategy(), self.instancing_note())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    pub version: String,
    pub device: String,
    pub driver: String,
    pub cores: usize,
    pub command: String,
    pub scene: String,
    pub preset: Option<String>,
    pub size: [u32; 2],
    pub frames_in_flight: usize,
    pub memory_budget_mib: Option<u64>,
    pub validation: bool,
    pub renderdoc: bool,
    pub software_device: bool,
    pub debug_build: bool,
}

impl Conditions {
    /// Whatever makes the times unlike those that a shipped program would see.
    fn flags(&self) -> Vec<&'static str> {
        let flags = [
            (self.validation, "Validation was on, which inflates CPU times."),
            (self.renderdoc, "RenderDoc was attached, which inflates CPU times."),
            (self.software_device, "The device is a software one, so these times say little about a GPU."),
            (self.debug_build, "This is a debug build, which inflates CPU times."),
        ];
        flags.into_iter().filter_map(|(is_set, text)| is_set.then_some(text)).collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Skipped {
    #[serde(flatten)]
    pub setting: Setting,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Results {
    format_version: u64,
    #[serde(flatten)]
    conditions: Conditions,
    runs: Vec<Summary>,
    skipped: Vec<Skipped>,
}

/// The runs that drew the same thing, of which there is at least one.
struct Workload<'a> {
    title: String,
    runs: Vec<(String, &'a Summary)>,
}

impl Results {
    pub fn new(conditions: Conditions, runs: Vec<Summary>, skipped: Vec<Skipped>) -> Self {
        Self { format_version: FORMAT_VERSION, conditions, runs, skipped }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string")
    }

    pub fn parse(text: &str) -> Result<Self> {
        const NO_RESULT: &str = "not a benchmark result; make one with `timberline bench --json FILE`";
        let json: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .context("not JSON; give a file that `timberline bench --json FILE` wrote")?;
        let version = json["format_version"].as_u64().context(NO_RESULT)?;
        ensure!(
            version <= FORMAT_VERSION || json.get("runs").is_none(),
            "its format is version {version}, and this program reads up to {FORMAT_VERSION}; use a newer Timberline"
        );
        serde_json::from_value(json).context(NO_RESULT)
    }

    /// Instancing is noted in the titles where all runs agree on it, and otherwise in the runs' names.
    fn workloads(&self) -> Vec<Workload<'_>> {
        let is_mixed = self.runs.iter().any(|run| run.setting.instancing != self.runs[0].setting.instancing);
        let workload = |first: &Summary| {
            let name = |setting: &Setting| setting.strategy() + if is_mixed { setting.instancing_note() } else { "" };
            let runs = self.runs.iter().filter(|run| run.setting.workload == first.setting.workload);
            Workload {
                title: first.setting.workload.clone() + if is_mixed { "" } else { first.setting.instancing_note() },
                runs: runs.map(|run| (name(&run.setting), run)).collect(),
            }
        };
        distinct(&self.runs, |run| &run.setting.workload).into_iter().map(workload).collect()
    }
}

/// The first item with each key, in order.
fn distinct<T: Copy, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(T) -> K) -> Vec<T> {
    let mut firsts = Vec::new();
    for item in items {
        if firsts.iter().all(|first| key(*first) != key(item)) {
            firsts.push(item);
        }
    }
    firsts
}

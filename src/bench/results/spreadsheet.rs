//! CSV, a row a run.

use anyhow::Result;
use serde_json::Value;

use super::Results;
use super::summary::METRICS;
use crate::formats::printable;
use crate::graph::Phase;

/// Keys of the JSON, of a run and of the conditions.
const SETTING: &str = "workload memory record threads instancing frames repeats bound";
const FIGURES: &str = "record_ns_per_draw draws patches triangles requested_peak_bytes device_memory_peak_bytes \
    resident_peak_bytes device_allocations first_frame_seconds version device driver cores scene preset width height \
    frames_in_flight memory_budget_mib validation renderdoc software_device debug_build";

impl Results {
    pub fn to_csv(&self) -> Result<String> {
        let named = |keys: &'static str| keys.split(' ').map(|key| (key.to_owned(), format!("/{key}")));
        let times = METRICS.iter().map(|(name, _)| name.to_lowercase()).flat_map(|name| {
            ["mean", "ci95", "median", "p99"].map(|part| (format!("{name}_ms_{part}"), format!("/{name}_ms/{part}")))
        });
        let phases = Phase::ALL.into_iter().filter(|phase| *phase != Phase::Record).map(Phase::name);
        let phases = phases.map(|name| (format!("{name}_ms_mean"), format!("/phases_ms/{name}/mean")));
        let columns = Vec::from_iter(named(SETTING).chain(times).chain(phases).chain(named(FIGURES)));

        let mut conditions = serde_json::to_value(&self.conditions)?;
        [conditions["width"], conditions["height"]] = self.conditions.size.map(Into::into);
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(columns.iter().map(|(header, _)| header))?;
        for run in &self.runs {
            let run = serde_json::to_value(run)?;
            writer
                .write_record(columns.iter().map(|(_, path)| cell(run.pointer(path).or(conditions.pointer(path)))))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}

fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        // The apostrophe keeps a spreadsheet from running the text as a formula.
        Some(Value::String(text)) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{}", printable(text))
        }
        Some(Value::String(text)) => printable(text),
        Some(other) => other.to_string(),
    }
}

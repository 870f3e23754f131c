//! Runs in the Trace Event Format, which Perfetto and chrome://tracing open.

use std::iter;
use std::time::Instant;

use serde_json::{Value, json};

use super::{MIB, Setting, distinct};
use crate::bench::Run;
use crate::graph::{FrameReport, PassReport};

/// The CPU's threads follow it. Viewers take 0 for the idle thread.
const GPU_TRACK: usize = 1;

pub fn trace(runs: &[(Setting, &Run)]) -> String {
    let events = runs.iter().zip(1..).flat_map(|((setting, run), pid)| process(pid, setting, run));
    json!({ "displayTimeUnit": "ms", "traceEvents": Vec::from_iter(events) }).to_string()
}

/// Every process starts at 0, so that the settings line up.
fn process(pid: usize, setting: &Setting, run: &Run) -> Vec<Value> {
    let reports = Vec::from_iter(run.frames.iter().map(|(_, report)| report));
    let spans = || reports.iter().flat_map(|report| &report.spans);
    let origin = spans().map(|span| span.start).chain(reports.iter().map(|report| report.began)).min();
    let Some(origin) = origin else { return Vec::new() };
    let us = |time: Instant| (time - origin).as_secs_f64() * 1e6;
    let track = |thread: usize| GPU_TRACK + 1 + thread;
    let label = |of, tid, name| json!({ "ph": "M", "pid": pid, "tid": tid, "name": of, "args": { "name": name } });
    let slice = |tid: usize, name: &str, [start, end]: [f64; 2], args: Value| {
        let length = end - start;
        json!({ "ph": "X", "pid": pid, "tid": tid, "name": name, "ts": start, "dur": length, "args": args })
    };

    let mut events = vec![label("process_name", 0, setting.full_name()), label("thread_name", GPU_TRACK, "GPU".into())];
    let threads = distinct(iter::once(0).chain(spans().map(|span| span.thread)), |thread| thread);
    events.extend(threads.into_iter().map(|thread| label("thread_name", track(thread), thread_name(thread))));

    let lags = reports.iter().flat_map(|r| timed(r).map(|pass| us(r.submitted) - pass.counters.gpu_start_ms * 1e3));
    // The earliest origin for the GPU's clock at which no pass starts before its frame was submitted.
    let (gpu_origin, mut gpu_free) = (lags.fold(f64::MIN, f64::max), 0.0);
    for (number, report) in reports.iter().enumerate() {
        let frame = [report.began, report.began + report.cpu].map(us);
        events.push(slice(track(0), "frame", frame, json!({ "number": number })));
        for span in &report.spans {
            events.push(slice(track(span.thread), span.phase.name(), [span.start, span.end].map(us), json!({})));
        }
        for pass in timed(report) {
            // Passes overlap on a GPU and slices on a track may not, so each is shown from where the last one ended.
            let start = gpu_origin + pass.counters.gpu_start_ms * 1e3;
            let shown = [start, start + pass.counters.gpu_ms * 1e3].map(|time| time.max(gpu_free));
            events.push(slice(GPU_TRACK, pass.name, shown, json!(pass)));
            gpu_free = shown[1];
        }
        let [requested, allocated, resident] =
            [report.memory.requested_bytes, report.memory.allocated_bytes, report.memory.resident_bytes]
                .map(|bytes| bytes as f64 / MIB);
        let args = json!({ "requested": requested, "allocated": allocated, "resident": resident });
        events.push(json!({ "ph": "C", "pid": pid, "name": "MiB", "ts": us(report.submitted), "args": args }));
    }
    events
}

/// None on a queue without timestamps.
fn timed(report: &FrameReport) -> impl Iterator<Item = &PassReport> {
    report.passes.iter().filter(|_| report.gpu_ms > 0.0)
}

pub fn thread_name(thread: usize) -> String {
    if thread == 0 { "frame thread".into() } else { format!("worker {thread}") }
}

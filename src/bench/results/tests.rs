use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::statistics::{Spread, welch};
use super::*;
use crate::bench::Run;
use crate::gpu::{MemoryBlock, MemoryRange, MemoryUsage, PassCounters};
use crate::graph::{FrameReport, PassReport, Phase, Span};

fn setting(memory: &str) -> Setting {
    Setting { workload: "hills".into(), memory: memory.into(), record: "serial".into(), threads: 1, instancing: true }
}

/// Frame `n` is submitted 1 ms after it begins at `10 n` ms, and by the GPU's clock it starts at `5000 + 9 n` ms.
fn run(frame_ms: &[f64]) -> Run {
    let (origin, time) = (Instant::now(), |ms: f64| Duration::from_secs_f64(ms / 1e3));
    let memory = MemoryUsage { allocated_bytes: 100 << 20, ..MemoryUsage::default() };
    let frame = |(&ms, number): (&f64, u16)| {
        let [began, submitted] = [0.0, 1.0].map(|ms| origin + time(10.0 * f64::from(number) + ms));
        let gpu_start_ms = 5000.0 + 9.0 * f64::from(number);
        let counters = PassCounters { gpu_start_ms, gpu_ms: 2.0, triangles: 7, ..PassCounters::default() };
        let passes = vec![PassReport { name: "terrain", draws: 50, counters }; 2];
        let spans = vec![Span { phase: Phase::Record, thread: 0, start: began, end: submitted }];
        let (cpu, phases) = (time(ms / 2.0), [time(0.1); _]);
        (ms, FrameReport { began, submitted, finished: submitted, cpu, phases, spans, gpu_ms: 3.0, passes, memory })
    };
    let tenants = vec![MemoryRange { name: "<script>".into(), offset: 0, bytes: 50 << 20 }];
    let blocks = vec![MemoryBlock { bytes: 100 << 20, is_pages: false, tenants }];
    Run { first_frame_seconds: 0.5, frames: frame_ms.iter().zip(0..).map(frame).collect(), memory, blocks }
}

/// For each setting, a name and the time of each repeat's only frame.
fn results(settings: &[(&str, &[f64])]) -> Results {
    let summary = |(name, times): &(&str, &[f64])| {
        Summary::new(setting(name), &Vec::from_iter(times.iter().map(|ms| run(&[*ms]))))
    };
    Results::new(Conditions::default(), settings.iter().map(summary).collect(), Vec::new())
}

/// In how many of 300 trials a 4 ms frame regresses, when each repeat is off by up to `noise` and each command by 3%.
fn regressions(noise: f64, injected_ms: f64) -> usize {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut command = |extra_ms: f64| {
        let ms = 4.0 * rng.random_range(0.97..1.03);
        results(&[("placed", &[(); 3].map(|()| ms * (1.0 + rng.random_range(-noise..noise)) + extra_ms))])
    };
    (0..300).filter(|_| compare(&command(0.0), &command(injected_ms)).unwrap().has_regression).count()
}

#[test]
fn a_setting_does_not_differ_from_itself_and_an_injected_millisecond_is_found() {
    assert_eq!(regressions(0.01, 0.0), 0);
    assert!(regressions(0.3, 0.0) <= 6);
    assert!(regressions(0.04, 1.0) >= 285);
}

#[test]
fn statistics_match_known_values() {
    let spread = Spread::of(&[(1..=200).rev().map(f64::from).collect()]);
    assert_eq!((spread.mean, spread.median, spread.p99, spread.ci95), (100.5, 100.0, 198.0, None));
    assert!((Spread::of(&[vec![1.0], vec![2.0], vec![3.0]]).ci95.unwrap() - 4.3027 / 3f64.sqrt()).abs() < 1e-3);
    // Student's t with four degrees of freedom leaves 5% beyond 2.7764.
    let [a, b] = [0.0, 2.7764 * (2f64 / 3.0).sqrt()].map(|shift| [1.0, 2.0, 3.0].map(|log| f64::exp(log + shift)));
    assert!((welch([&a, &b]).unwrap() - 0.05).abs() < 1e-4);
    // A side without noise leaves only the other's two degrees of freedom.
    assert!((welch([&a, &[f64::exp(2.0 + 4.3027 / 3f64.sqrt()); 3]]).unwrap() - 0.05).abs() < 1e-4);
}

#[test]
fn verdicts_claim_only_what_the_repeats_show() {
    let all = results(&[("a", &[4.0, 4.1, 3.9]), ("b", &[4.1, 4.1, 4.1]), ("c", &[8.0, 8.1, 7.9]), ("d", &[3.0, 9.0])]);
    for (line, verdict) in all.table().lines().skip(5).zip(["no difference", "2.00x slower", "unclear*"]) {
        assert!(line.ends_with(verdict), "{line}");
    }
    assert!(all.to_html().unwrap().contains("a serial (1) shares the lead"));
    let once = results(&[("a", &[4.0]), ("b", &[8.0])]);
    assert!(once.table().contains("needs repeats") && once.to_html().unwrap().contains("More repeats are needed"));
}

#[test]
fn compare_pairs_by_setting_and_minds_memory_and_conditions() {
    let before = results(&[("a", &[4.0, 4.0]), ("b", &[8.0, 8.0])]);
    let mut after = results(&[("b", &[8.0, 8.0]), ("c", &[20.0, 20.0])]);
    (after.conditions.validation, after.conditions.size) = (true, [8, 8]);
    let compare::Comparison { text, has_regression } = compare(&before, &after).unwrap();
    let expected = ["Only before: hills: a", "Only after: hills: c", "size differs", "only after: Validation"];
    assert!(!has_regression && expected.iter().all(|part| text.contains(part)), "{text}");
    after.runs[0].device_memory_peak_bytes *= 2;
    assert!(compare(&before, &after).unwrap().has_regression && !compare(&after, &before).unwrap().has_regression);
    assert!(compare(&before, &results(&[])).is_err());
}

#[test]
fn json_has_the_fixed_keys_keeps_peaks_and_reads_back() {
    let times = Vec::from_iter((0..1000).map(|frame| if frame == 501 { 1004.0 } else { 4.0 }));
    let written = Results::new(Conditions::default(), vec![Summary::new(setting("a"), &[run(&times)])], Vec::new());
    let json: Value = serde_json::from_str(&written.to_json()).unwrap();
    let expected = json!({ "memory": "a", "record": "serial", "threads": 1, "frames": 1000, "draws": 100.0,
        "triangles": 14.0, "device_memory_peak_bytes": 100 << 20, "device_allocations": 0,
        "first_frame_seconds": 0.5 });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&json["runs"][0][key], value));
    assert_eq!((&json["device"], &json["runs"][0]["frame_ms"]["mean"]), (&json!(""), &json!(5.0)));
    let path = &written.runs[0].frame_ms_along_path;
    assert!(path.len() <= 150 && path.contains(&[501.0, 1004.0]));
    assert_eq!(Results::parse(&written.to_json()).unwrap().to_html().unwrap(), written.to_html().unwrap());
    for (text, cause) in [("", "not JSON"), ("[]", "not a benchmark"), (r#"{"format_version":2,"runs":[]}"#, "newer")] {
        assert!(Results::parse(text).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn user_text_stays_text() {
    let text = "=1<script>\x1b[2J";
    let mut all = results(&[(text, &[4.0, 4.0]), ("b", &[8.0, 8.0])]);
    all.conditions = Conditions { scene: text.into(), command: text.into(), device: text.into(), ..all.conditions };
    all.skipped.push(Skipped { setting: setting(text), reason: text.into() });
    assert!(!(all.table() + &compare(&all, &all).unwrap().text).contains('\x1b'));
    assert!(!all.to_html().unwrap().contains("<script"));
    let csv = all.to_csv().unwrap();
    assert!(csv.contains(",'=1") && !csv.contains(",="));
}

#[test]
fn the_trace_starts_the_gpu_as_early_as_submission_allows() {
    let json: Value = serde_json::from_str(&trace(&[(setting("a"), &run(&[4.0; 3]))])).unwrap();
    let passes = json["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == "terrain");
    let starts = Vec::from_iter(passes.map(|event| event["ts"].as_f64().unwrap().round() / 1e3));
    assert_eq!(starts, [3.0, 5.0, 12.0, 14.0, 21.0, 23.0]);
}

proptest! {
    #![proptest_config(crate::seeded_cases(32))]

    #[test]
    fn odd_results_cause_no_panic(means in prop::collection::vec(any::<f64>(), 0..4), mean: f64, runs in 0..3usize) {
        let mut odd = results(&[("a", &[4.0, 5.0][..]); 2][..runs]);
        for run in &mut odd.runs {
            (run.frame_ms.repeat_means, run.frame_ms.mean) = (means.clone(), mean);
        }
        let odd = Results::parse(&odd.to_json()).unwrap();
        prop_assert!(!odd.table().is_empty() && odd.to_csv().is_ok() && odd.to_html().is_ok());
        prop_assert_eq!(compare(&odd, &results(&[("a", &[4.0, 5.0])])).is_ok(), runs > 0);
    }
}

#[test]
fn fuzzed_results_are_compared_or_refused() {
    let sound = results(&[("a", &[4.0, 5.0])]);
    crate::fuzzing::fuzz_text(300, "a.json", &[&sound.to_json()], |text| compare(&Results::parse(text)?, &sound));
}

//! `bench`: what it reports and draws. How fast it is, is no test's business.

use nv_flip::{DEFAULT_PIXELS_PER_DEGREE, FlipImageRgb8, FlipPool};
use timberline::gpu::MemoryStrategy;
use timberline::graph::RecordStrategy;
use timberline::render::Strategy;

use crate::program::{Folder, HILLS};
use crate::studio::is_possible;

fn mean_flip(folder: &Folder, a: &str, b: &str) -> f32 {
    let [a, b] = [a, b]
        .map(|name| folder.picture(name))
        .map(|picture| FlipImageRgb8::with_data(picture.width(), picture.height(), &picture));
    FlipPool::from_image(&nv_flip::flip(a, b, DEFAULT_PIXELS_PER_DEGREE)).mean()
}

#[test]
fn after_three_hundred_moving_frames_the_picture_is_that_of_a_fresh_render() {
    let folder = Folder::new();
    folder.write_path(301, 2.5);
    folder
        .succeed(&format!("bench {HILLS} --path path.csv --sun 200,12 --repeats 1 --shot 300:timed.png --json b.json"));
    folder.succeed(&format!("render {HILLS} --path path.csv --sun 200,12 --frames 299.. -o fresh.png"));
    assert!(mean_flip(&folder, "timed.png", "fresh_0300.png") <= 0.02);
    assert!(mean_flip(&folder, "timed.png", "fresh_0299.png") > 0.02, "the measure cannot tell one pose from the next");

    let run = &folder.json("b.json")["runs"][0];
    let has_indirect = is_possible(Strategy { record: RecordStrategy::Indirect, ..Strategy::default() });
    assert_eq!([&run["memory"], &run["record"]], ["placed", if has_indirect { "indirect" } else { "serial" }]);
    assert!(run["triangles"].as_f64().unwrap() >= 8.0 * run["patches"].as_f64().unwrap());
}

#[test]
fn lists_of_strategies_run_in_every_combination() {
    let folder = Folder::new();
    let strategies = "--memory committed,placed --record serial,parallel --threads 1,3";
    let output = folder.succeed(&format!("bench {HILLS} {strategies} --frames 3 --repeats 1 --json b.json"));
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(table.contains("Validation was on") && table.matches("\nplaced ").count() == 3, "{table}");

    let results = folder.json("b.json");
    let runs = results["runs"].as_array().unwrap();
    let names = Vec::from_iter(
        runs.iter().map(|run| format!("{} {} {}", run["memory"], run["record"], run["threads"]).replace('"', "")),
    );
    assert_eq!(names[..4], ["committed serial 1", "committed parallel 1", "committed parallel 3", "placed serial 1"]);
    for run in runs {
        assert_eq!(
            (&run["frames"], &run["triangles"], &run["draws"]),
            (&3.into(), &runs[0]["triangles"], &runs[0]["draws"])
        );
        for time in ["frame_ms", "cpu_ms", "record_ms", "gpu_ms"].map(|key| &run[key]) {
            assert!(time["mean"].as_f64() > Some(0.0) && time["median"].as_f64() <= time["p99"].as_f64(), "{run}");
        }
    }
    let allocations = |run: usize| runs[run]["device_allocations"].as_u64().unwrap();
    assert!(allocations(0) > allocations(3));
}

#[test]
fn without_anti_aliasing_a_1080p_picture_takes_at_most_256_mib() {
    let folder = Folder::new();
    folder.succeed("bench hills.png --validate --size 1920x1080 --eye 0,9000,0 --look-at 0,9999,1 --frames 1 --aa off --repeats 1 --json b.json");
    let bytes = folder.json("b.json")["runs"][0]["device_memory_peak_bytes"].as_u64().unwrap();
    assert!((100 << 20..=256 << 20).contains(&bytes), "{} MiB", bytes >> 20);
}

#[test]
fn presets_need_no_files_and_every_output_is_written() {
    let folder = Folder::new();
    let outputs = "--json b.json --csv b.csv --report b.html --trace t.json";
    folder.succeed(&format!("bench --preset allocations --size 64x36 --frames 4 --repeats 2 --validate {outputs}"));
    let results = folder.json("b.json");
    let [runs, skipped] = ["runs", "skipped"].map(|key| results[key].as_array().unwrap());
    assert!(runs.len() + skipped.len() == 6 && skipped.iter().all(|run| run["memory"] == "reserved"));
    assert!(
        runs.iter()
            .all(|run| run["phases_ms"]["allocate"]["median"].as_f64() > Some(0.0) && run["frame_ms"]["ci95"].is_f64())
    );
    assert_eq!(String::from_utf8(folder.read("b.csv")).unwrap().lines().count(), 1 + runs.len());
    assert!(String::from_utf8(folder.read("b.html")).unwrap().contains("shadow cascades"));
    assert!(folder.json("t.json")["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == "tone map"));

    folder.succeed("bench --preset draws --size 640x360 --frames 1 --repeats 1 --record serial --json b.json");
    for (run, rocks) in folder.json("b.json")["runs"].as_array().unwrap().iter().zip([1e2, 1e3, 1e4, 1e5]) {
        assert!((rocks..rocks + 10.0).contains(&run["draws"].as_f64().unwrap()), "{} draws", run["draws"]);
    }
}

#[test]
fn compare_fails_on_a_regression_and_on_nothing_else() {
    let folder = Folder::new();
    folder.succeed(&format!("bench {HILLS} --frames 2 --repeats 3 --json b.json"));
    let mut results = folder.json("b.json");
    for (file, times) in
        [("a.json", [2.0, 2.05, 1.96]), ("same.json", [2.04, 1.95, 2.02]), ("slow.json", [3.04, 2.95, 3.02])]
    {
        results["runs"][0]["cpu_ms"]["mean"] = (times.iter().sum::<f64>() / 3.0).into();
        results["runs"][0]["cpu_ms"]["repeat_means"] = times.into();
        folder.write(file, results.to_string());
    }
    for (files, status, verdict) in
        [("a.json same.json", 0, "no difference"), ("a.json slow.json", 1, "slower"), ("slow.json a.json", 0, "faster")]
    {
        let output = folder.command(&format!("compare {files}")).output().unwrap();
        assert!(
            output.status.code() == Some(status) && String::from_utf8_lossy(&output.stdout).contains(verdict),
            "{output:?}"
        );
    }
}

#[test]
fn the_streaming_preset_plots_bind_time_against_residency() {
    if is_possible(Strategy { memory: MemoryStrategy::Reserved, ..Strategy::default() }) {
        let folder = Folder::new();
        folder.succeed("bench --preset streaming --memory reserved --size 160x90 --frames 12 --repeats 1 --validate --json b.json --report b.html");
        assert!(folder.json("b.json")["runs"][0]["bind_ms_by_resident_bytes"].as_array().unwrap().len() > 2);
        assert!(String::from_utf8(folder.read("b.html")).unwrap().contains("Bind time in ms"));
    }
}

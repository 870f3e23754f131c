//! Captures, read back with RenderDoc's own tool.

use std::process::Command;

use clap::ValueEnum;

use crate::program::Folder;
use crate::studio::memory_strategies;

/// The capture's calls, as XML.
pub fn calls(folder: &Folder, capture: &str) -> String {
    let mut convert = Command::new("renderdoccmd");
    convert.args(["convert", "-c", "xml", "-f"]).arg(folder.path(capture)).arg("-o").arg(folder.path("calls.xml"));
    assert!(convert.output().expect("renderdoccmd is installed").status.success());
    String::from_utf8_lossy(&folder.read("calls.xml")).into()
}

#[test]
fn a_frame_is_captured_in_each_memory_mode_with_its_passes_and_names() {
    let folder = Folder::new();
    folder.write_path(3, 5.0);
    for strategy in memory_strategies() {
        let memory = strategy.memory.to_possible_value().unwrap();
        let scene = "hills.png --spacing 2 --height-range 0,200 --size 160x90 --path path.csv";
        folder.succeed(&format!(
            "render {scene} --memory {} --capture a.rdc --capture-frame 1 -o out.png",
            memory.get_name()
        ));
        let calls = calls(&folder, "a.rdc");
        let passes = ["cascade 3", "terrain", "terrain, Lit", "sky", "tone map"];
        for name in
            passes.into_iter().chain(["tile heights", "shadow cascades", "scene", "shaders/terrain/terrain.tesc"])
        {
            assert!(calls.contains(&format!(">{name}<")), "{strategy:?}: nothing is called {name}");
        }
        assert_eq!(calls.matches("name=\"vkQueueSubmit2").count(), 1);
    }
}

#[test]
fn a_benchmark_under_renderdoc_says_so() {
    let folder = Folder::new();
    folder.succeed("bench --preset pixels --size 64x36 --frames 2 --repeats 1 --record parallel --capture a.rdc --capture-frame 30 --json b.json");
    assert!(calls(&folder, "a.rdc").contains(">props<") && folder.json("b.json")["renderdoc"] == true);
}

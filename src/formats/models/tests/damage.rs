use serde_json::json;

use super::*;
use crate::formats::models::EXTENSIONS;
use crate::formats::testing::assert_explains;
use crate::fuzzing::{fuzz, more_files};

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a.glb", gltf::glb()),
        ("a.gltf", gltf::document(json!({})).to_string().into()),
        ("a.gltf", animation::arm().to_string().into()),
        ("a.obj", format!("{}v 1 1 0 1 0 0\ns 1\nf 1 2 4 3", obj::TRIANGLE).into()),
        ("a.dae", collada::skinned().into()),
        ("a.dae", collada::painted("", "<diffuse><color>1 0 0 1</color></diffuse>").into()),
        ("a.model", "parts = [{ box = 2, holes = [[0, 0, 1, 1]], scale = 1 }, { cone = [1, 2, 3], sides = 5 }]".into()),
    ]
}

#[test]
fn fuzzed_models_are_sound_or_refused_by_name() {
    let samples = samples().into_iter().map(|(name, bytes)| (name.into(), bytes));
    fuzz(1500, samples.chain(more_files(&EXTENSIONS)), |name, bytes| {
        let outcome = read(name, bytes).map(|model| assert_sound(&model));
        outcome.inspect_err(|error| assert_explains(error, &[name]))
    });
}

#[test]
fn fuzzed_materials_of_an_obj_are_sound_and_at_worst_warned_of() {
    let mtl = "newmtl a\nKd 1 0.5 0\nKs 1 1 1\nKe 0 0 2\nNs 20\nd 0.5\nPr 0.3\nmap_Kd -s 2 2 1 -o 0.5 0 -clamp on a.png\nbump -bm 2 a.png\n";
    fuzz(200, [("a.mtl", mtl)], |name, bytes| {
        let folder = Folder::new().with("a.obj", format!("mtllib a.mtl\nusemtl a\n{}", obj::TRIANGLE));
        let folder = folder.with("a.png", png(&[[9; 4]])).with(name, bytes);
        assert_sound(&folder.read("a.obj").unwrap());
        folder.library.warnings().into_iter().try_for_each(|warning| anyhow::bail!(warning))
    });
}

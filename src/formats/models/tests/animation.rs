use std::f32::consts::FRAC_1_SQRT_2;

use base64::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::formats::models::rig::{MAX_BONES, Mix};
use crate::formats::testing::assert_refused;

/// Far from the origin, a base is turned a quarter about Y and doubled. On it an upper arm, a forearm and a hand each
/// stand a metre above the last. A skinned triangle spans them, a rigid one hangs on the hand, and one stays put.
///
/// "bend" turns the upper arm a quarter about Z in 2 s, and at 1 s snaps the forearm a quarter about X.
/// "reach" slides the forearm by a spline, and trebles the hand, in 2 s.
pub fn arm() -> Value {
    let (mut bytes, mut accessors) = (Vec::<u8>::new(), Vec::new());
    let mut add = |data: &[u8], code: u32, shape: &str, count: usize| {
        let is_normalized = code == 5122;
        accessors.push(json!({"bufferView": 0, "byteOffset": bytes.len(), "componentType": code, "type": shape,
            "count": count, "normalized": is_normalized}));
        bytes.extend(data);
        accessors.len() - 1
    };
    let mut floats = |numbers: &[f32], shape, count| add(bytemuck::cast_slice(numbers), 5126, shape, count);
    let positions = floats(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 2.0, 0.0], "VEC3", 3);
    let [two, three] = [floats(&[0.0, 2.0], "SCALAR", 2), floats(&[0.0, 1.0, 2.0], "SCALAR", 3)];
    let binds = [0.0, -1.0, -2.0].map(|y| glam::Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let binds = floats(binds.as_flattened(), "MAT4", 3);
    let weights = floats(&[1.0, 0.0, 0.0, 0.0, 0.1, 0.01, 0.2, 0.1, 0.0, 0.0, 0.0, 0.0], "VEC4", 3);
    let more_weights = floats(&[0.0, 0.0, 0.0, 0.0, 0.4, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0], "VEC4", 3);
    let snap = floats(&[[0.0, 0.0, 0.0, 1.0], [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2], [0.0; 4]].concat(), "VEC4", 3);
    let spline = [[9.0; 3], [0.0, 1.0, 0.0], [3.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 2.0, 0.0], [9.0; 3]];
    let [slide, grow] = [floats(spline.as_flattened(), "VEC3", 6), floats(&[1.0, 1.0, 1.0, 3.0, 3.0, 3.0], "VEC3", 2)];
    let turn = add(bytemuck::cast_slice(&[0_i16, 0, 0, 32_767, 0, 0, -23_170, -23_170]), 5122, "VEC4", 2);
    let joints = add(&[0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0], 5121, "VEC4", 3);
    let more_joints = add(&[0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0], 5121, "VEC4", 3);
    let channel = |sampler, node, path| json!({"sampler": sampler, "target": {"node": node, "path": path}});
    let skinned = json!({"POSITION": positions, "JOINTS_0": joints, "WEIGHTS_0": weights, "JOINTS_1": more_joints,
        "WEIGHTS_1": more_weights});
    json!({
        "asset": {"version": "2.0"},
        "nodes": [
            {"name": "hand", "translation": [0, 1, 0], "children": [5]},
            {"name": "forearm", "translation": [0, 1, 0], "children": [0]},
            {"name": "upper arm", "children": [1]},
            {"translation": [30, 0, 0], "rotation": [0, 1, 0, 1], "scale": [2, 2, 2], "children": [2, 4, 6, 7]},
            {"mesh": 0, "skin": 0, "translation": [7, 7, 7]},
            {"mesh": 1, "translation": [0, 0, 1]},
            {"mesh": 1},
            {"mesh": 0, "skin": 1},
        ],
        "meshes": [{"primitives": [{"attributes": skinned}]}, {"primitives": [{"attributes": {"POSITION": positions}}]}],
        "skins": [{"joints": [2, 1, 0], "inverseBindMatrices": binds}, {"joints": [2, 2, 2]}],
        "animations": [
            {"name": "bend", "channels": [channel(1, 1, "rotation"), channel(0, 2, "rotation")],
                "samplers": [{"input": two, "output": turn}, {"input": three, "output": snap, "interpolation": "STEP"}]},
            {"name": "reach", "channels": [channel(0, 1, "translation"), channel(1, 0, "scale")],
                "samplers": [{"input": two, "output": slide, "interpolation": "CUBICSPLINE"}, {"input": two, "output": grow}]},
        ],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": format!("data:;base64,{}", BASE64_STANDARD.encode(bytes))}],
    })
}

pub fn model(document: &Value) -> Result<Arc<Model>> {
    read("a.gltf", document.to_string())
}

/// Each mesh's vertices, from where the file has its origin.
pub fn posed(model: &Model, mix: &Mix) -> Vec<Vec<Vec3>> {
    let rig = model.rig.as_ref().unwrap();
    let joints = rig.posed_joints(mix);
    let vertex = |skin: &crate::formats::models::rig::SkinVertex| {
        let pulls = skin.influences().map(|(joint, weight)| weight * joints[joint].transform_point3(skin.position));
        pulls.sum::<Vec3>() + model.origin.as_vec3()
    };
    rig.skins.iter().map(|skin| skin.iter().map(vertex).collect()).collect()
}

fn changed(pointer: &str, value: Value) -> Value {
    let mut document = arm();
    *document.pointer_mut(pointer).unwrap() = value;
    document
}

#[test]
fn the_rig_at_rest_is_the_still_model_also_in_survey_coordinates() {
    for east in [30.0, 5e6] {
        let mut document = changed("/nodes/3/translation/0", json!(east));
        let moving = model(&document).unwrap();
        document["animations"] = json!([]);
        let still = model(&document).unwrap();
        assert!(still.rig.is_none() && still.meshes == moving.meshes && (east > 1e6) == (moving.origin.x > 1e6));
        let rest = posed(&Model { origin: glam::DVec3::ZERO, ..Model::clone(&moving) }, &Mix::of(None, 0.0));
        for (mesh, posed) in moving.meshes.iter().zip(rest) {
            mesh.vertices.iter().zip(posed).for_each(|(vertex, posed)| assert_near(posed, vertex.position.into()));
        }
    }
}

#[test]
fn skins_and_nodes_follow_every_sort_of_curve() {
    let arm = model(&arm()).unwrap();
    let rig = arm.rig.as_ref().unwrap();
    assert_eq!(rig.bone_names, ["upper arm", "forearm", "hand"]);
    assert_eq!(
        Vec::from_iter(rig.clips.iter().map(|clip| (&*clip.name, clip.seconds))),
        [("bend", 2.0), ("reach", 2.0)]
    );
    // The base takes (x, y, z) to (30 + 2z, 2y, -2x). The meshes are the rigid, the skinned, the still and the other skin.
    let [early, late, reach] =
        [(0, 2.0 / 3.0), (0, 1.0), (1, 1.0)].map(|(clip, at)| posed(&arm, &Mix::of(Some(clip), at)));
    assert_near(early[1][2], [30.0, 4.0 * 0.75_f32.sqrt(), 2.0]);
    assert_near(early[3][2], early[1][2].into());
    assert_near(late[1][2], [32.0, 2.0 * FRAC_1_SQRT_2, 2.0 * FRAC_1_SQRT_2]);
    assert_near(late[0][0], [32.0, 0.0, 0.0]);
    assert_near(late[2][1], [30.0, 2.0, -2.0]);
    // Half way, a Hermite spline is at its ends' mean, plus an eighth of its length times its slopes' difference.
    assert_near(reach[1][2], [30.5, 5.0, -1.5]);
    assert_near(reach[0][0], [34.5, 5.0, -1.5]);
    // Of five weights the weakest is gone, which was the hand's, so the forearm has half.
    assert_near(reach[1][1], [30.25, 2.5, -2.75]);
}

#[test]
fn what_cannot_be_played_is_left_out_with_a_warning() {
    let morphs = changed("/animations/0/channels", json!([{"sampler": 0, "target": {"node": 4, "path": "weights"}}]));
    let mut crowded = arm();
    crowded["nodes"].as_array_mut().unwrap().extend(vec![json!({}); MAX_BONES]);
    crowded["skins"][1]["joints"] = json!(Vec::from_iter(8..8 + MAX_BONES));
    let folder = Folder::new().with("a.gltf", morphs.to_string()).with("b.gltf", crowded.to_string());
    let [morphs, crowded] = ["a.gltf", "b.gltf"].map(|name| folder.read(name).unwrap());
    assert_eq!((morphs.animations, morphs.rig.as_ref().unwrap().clips.len(), &crowded.rig), (2, 1, &None));
    folder.assert_warned(&["a.gltf", "morph targets"]);
    folder.assert_warned(&["b.gltf", "1024 bones"]);
}

#[test]
fn damaged_animations_are_refused_by_name() {
    for (pointer, value, cause) in [
        ("/animations/0/channels/0/sampler", json!(7), "sampler index 7"),
        ("/animations/0/channels/0/target/node", json!(70), "node index 70"),
        ("/animations/0/samplers/0/input", json!(2), "one value for each key"),
        ("/animations/0/samplers/0/output", json!(0), "wrong type"),
        ("/animations/0/samplers/1/interpolation", json!("WOBBLY"), "WOBBLY"),
        ("/accessors/1/byteOffset", json!(16), "backwards"),
        ("/accessors/1/count", json!(0), "one value for each key"),
        ("/skins/1/joints", json!([2]), "joint index"),
        ("/nodes/2/children", json!([1, 0]), "two parents"),
    ] {
        assert_refused(model(&changed(pointer, value)), &["a.gltf", cause]);
    }
}

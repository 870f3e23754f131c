use base64::prelude::*;
use glam::{Vec2, Vec4};
use serde_json::{Value, json};

use super::*;
use crate::formats::models::{Alpha, Wrap};
use crate::formats::testing::assert_refused;

/// A 2 x 1 rectangle that faces +Z, then six indices, then four equal weights.
fn buffer() -> Vec<u8> {
    let positions = [0f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0, 2.0, 1.0, 0.0];
    [bytemuck::cast_slice(&positions), &[0, 1, 2, 2, 1, 3][..], &[255; 4]].concat()
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// The rectangle's document, with `changes` in place of its top-level keys.
pub fn document(changes: Value) -> Value {
    let mut document = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "materials": [{}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5121, "type": "SCALAR", "count": 6},
            {"bufferView": 0, "byteOffset": 54, "componentType": 5121, "type": "SCALAR", "count": 4},
            {"componentType": 5121, "type": "VEC4", "count": 4},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 58}, {"buffer": 0, "byteLength": 48, "byteStride": 12}],
        "buffers": [{"uri": data_uri(&buffer())}],
    });
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    document
}

pub fn glb() -> Vec<u8> {
    let chunk = |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
    let json = document(json!({"buffers": [{}]})).to_string();
    let chunks = [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", &buffer())].concat();
    [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
}

fn model(changes: Value) -> Result<Arc<Model>> {
    read("a.gltf", document(changes).to_string())
}

fn with_accessor(index: usize, accessor: Value) -> Result<Arc<Model>> {
    let mut whole = document(json!({}));
    whole["accessors"][index] = accessor;
    model(whole)
}

#[test]
fn every_container_gives_the_same_model() {
    let external = document(json!({"buffers": [{"uri": "my%20data.bin"}]})).to_string();
    let folder = Folder::new().with("a.GLTF", external).with("My Data.bin", buffer());
    assert_eq!(folder.read("a.GLTF").unwrap(), model(json!({})).unwrap());
    assert_eq!(read("a.glb", glb()).unwrap(), model(json!({})).unwrap());
}

#[test]
fn the_default_scene_is_placed_with_its_parents_and_mirrors() {
    let nodes = json!([{"mesh": 0}, {"mesh": 0, "children": [2]}, {"children": [3], "scale": [-1, 1, 1]},
        {"mesh": 0, "translation": [1, 0, 5]}]);
    let model = model(json!({"nodes": nodes, "scene": 1, "scenes": [{"nodes": [0]}, {"nodes": [1]}]})).unwrap();
    assert_bounds(&model, [-3.0, 0.0, 0.0], [2.0, 1.0, 5.0]);
    assert_eq!(Vec::from_iter(model.meshes.iter().map(|mesh| mesh.parent)), [None, Some(0)]);
    assert_near(model.meshes[1].vertices[0].normal, [0.0, 0.0, 1.0]);
    assert_normals_match_winding(&model);
}

#[test]
fn strips_keep_their_winding_and_lines_are_passed_over() {
    let primitives = [5, 1].map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode}));
    let model = model(json!({"meshes": [{"primitives": primitives}]})).unwrap();
    assert_eq!(Vec::from_iter(model.meshes.iter().flat_map(areas)), [Vec3::Z; 2]);
}

#[test]
fn sparse_and_quantized_positions_are_read() {
    let sparse = json!({"count": 1, "indices": {"bufferView": 0, "byteOffset": 49, "componentType": 5121},
        "values": {"bufferView": 0, "byteOffset": 36}});
    let model = with_accessor(0, json!({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse}));
    assert_bounds(&model.unwrap(), [0.0; 3], [2.0, 1.0, 0.0]);
    // The top half of 2.0 is 0x4000, and of 1.0 is 0x3F80.
    let shorts = json!({"bufferView": 1, "byteOffset": 2, "componentType": 5122, "normalized": true,
        "type": "VEC3", "count": 4});
    assert_bounds(&with_accessor(0, shorts).unwrap(), [0.0; 3], [0.5, 0.0, 0.496]);
}

#[test]
fn morphs_skins_and_instances_stand_as_the_file_leaves_them() {
    let primitive = json!({"attributes": {"POSITION": 0, "JOINTS_0": 3, "WEIGHTS_0": 2}, "indices": 1,
        "targets": [{"POSITION": 0}]});
    let meshes = json!([{"primitives": [primitive], "weights": [0.5]}]);
    let nodes = json!([{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"translation": [0, 0, 4]}]);
    let posed = model(json!({"meshes": meshes, "nodes": nodes, "skins": [{"joints": [1]}]}));
    assert_bounds(&posed.unwrap(), [0.0, 0.0, 4.0], [3.0, 1.5, 4.0]);
    let nodes = json!([{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}}]);
    assert_bounds(&model(json!({"nodes": nodes})).unwrap(), [0.0; 3], [4.0, 2.0, 0.0]);
}

#[test]
fn materials_keep_their_textures_and_warn_of_missing_ones() {
    let transform = json!({"KHR_texture_transform": {"offset": [0.5, 0], "scale": [2, 2], "texCoord": 1}});
    let whole = document(json!({
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": transform}},
            "normalTexture": {"index": 1}, "alphaMode": "MASK", "emissiveFactor": [1, 0, 0],
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}}}],
        "textures": [{"source": 0, "sampler": 0}, {"source": 1}],
        "samplers": [{"wrapS": 33071, "magFilter": 9728}],
        "images": [{"uri": data_uri(&png(&[[1, 2, 3, 4]]))}, {"uri": "lost.png"}],
    }));
    let folder = Folder::new().with("a.gltf", whole.to_string());
    let material = folder.read("a.gltf").unwrap().meshes[0].material.clone();
    let texture = material.colour_map.as_ref().unwrap();
    assert_eq!((texture.wrap, texture.is_blocky, texture.uv_set), ([Wrap::Clamp, Wrap::Repeat], true, 1));
    assert_eq!(texture.transform.transform_point2(Vec2::ONE), Vec2::new(2.5, 2.0));
    assert_eq!((material.alpha, material.emissive.x, &material.normal_map), (Alpha::Mask(0.5), 3.0, &None));
    folder.assert_warned(&["a.gltf", "lost.png"]);
}

#[test]
fn older_and_clear_materials_are_approximated() {
    let material =
        |extensions| model(json!({"materials": [{"extensions": extensions}]})).unwrap().meshes[0].material.clone();
    let gold = material(json!({"KHR_materials_pbrSpecularGlossiness":
        {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.8, 0.3], "glossinessFactor": 0.75}}));
    assert!(gold.colour.abs_diff_eq(Vec4::new(1.0, 0.8, 0.3, 1.0), 0.05));
    assert_eq!((gold.metallic, gold.roughness), (1.0, 0.25));
    let glass = material(json!({"KHR_materials_transmission": {"transmissionFactor": 1}}));
    assert_eq!((glass.alpha, glass.colour.w), (Alpha::Blend, 0.25));
}

#[test]
fn names_mark_interiors_and_their_portals() {
    let nodes = json!([{"name": "INTERIOR.001", "mesh": 0, "children": [1]},
        {"name": "Portal_door", "mesh": 0, "translation": [0, 0, -3]}, {"name": "portal", "mesh": 0}]);
    let model = model(json!({"nodes": nodes})).unwrap();
    assert_eq!(Vec::from_iter(model.meshes.iter().map(|mesh| mesh.interior)), [Some(0), None]);
    let [opening] = model.interiors[0].openings[..] else { panic!("{:?}", model.interiors) };
    assert_near(opening.middle, [1.0, 0.5, -3.0]);
    assert_near(opening.half_sides[0].abs() + opening.half_sides[1].abs(), [1.0, 0.5, 0.0]);
    assert_near(opening.outward, [0.0, 0.0, -1.0]);
}

#[test]
fn an_interior_without_a_portal_is_ordinary() {
    let folder =
        Folder::new().with("a.gltf", document(json!({"nodes": [{"name": "interior", "mesh": 0}]})).to_string());
    assert_eq!(folder.read("a.gltf").unwrap(), model(json!({})).unwrap());
    folder.assert_warned(&["a.gltf", "no portal"]);
}

#[test]
fn faults_are_refused_by_name() {
    let doubling = (1..60).map(|next| json!({"children": [next, next]})).chain([json!({"mesh": 0})]);
    let nan = [&f32::NAN.to_le_bytes(), &buffer()[4..]].concat();
    for (changes, cause) in [
        (json!({"extensionsRequired": ["KHR_draco_mesh_compression"]}), "KHR_draco_mesh_compression"),
        (json!({"asset": {"version": "1.0"}, "nodes": {}}), "version"),
        (json!({"nodes": [{"children": [1]}, {"children": [0]}]}), "cycle"),
        (json!({"nodes": [{"children": [7]}]}), "node index 7"),
        (json!({"nodes": Vec::from_iter(doubling)}), "limit"),
        (json!({"nodes": [{"mesh": 0, "scale": [1e300, 1, 1]}]}), "transforms"),
        (json!({"buffers": [{"uri": data_uri(&buffer()[..50])}]}), "truncated"),
        (json!({"buffers": [{"uri": data_uri(&nan)}]}), "NaN"),
        (json!({"buffers": [{"uri": "https://example.invalid/a.bin"}]}), "network"),
    ] {
        assert_refused(model(changes), &["a.gltf", cause]);
    }
    let short = json!({"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3});
    assert_refused(with_accessor(0, short), &["vertex index 3"]);
    assert_refused(with_accessor(1, json!({"componentType": 5121, "type": "SCALAR", "count": u64::MAX})), &["limit"]);
}

#[test]
fn a_long_chain_of_nodes_does_not_overflow_the_stack() {
    let chain = (1..20_000).map(|next| json!({"children": [next]})).chain([json!({"mesh": 0})]);
    assert_eq!(model(json!({"nodes": Vec::from_iter(chain)})).unwrap().triangles(), 2);
}

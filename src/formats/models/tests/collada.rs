use super::*;
use crate::formats::models::Alpha;
use crate::formats::testing::assert_refused;

const INPUT: &str = r##"<input semantic="VERTEX" source="#v" offset="0"/>"##;
const INSTANCE: &str = r##"<instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="s" target="#m"/></technique_common></bind_material></instance_geometry>"##;

/// Its positions are a square of side 4, and one of side 2 within it.
fn document(primitive: &str, lists: &str, node: &str, libraries: &str) -> String {
    format!(
        r##"<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">{libraries}
        <library_geometries><geometry id="g"><mesh>
        <source id="p"><float_array>0 0 0 4 0 0 4 4 0 0 4 0 1 1 0 3 1 0 3 3 0 1 3 0</float_array></source>
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <{primitive} material="s">{INPUT}{lists}</{primitive}></mesh></geometry></library_geometries>
        <library_visual_scenes><visual_scene id="w"><node id="n">{node}</node></visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#w"/></scene></COLLADA>"##
    )
}

fn square(node: &str, libraries: &str) -> String {
    document("polylist", "<vcount>4</vcount><p>0 1 2 3</p>", node, libraries)
}

pub fn painted(parameters: &str, shader: &str) -> String {
    let libraries = format!(
        r##"<library_images><image id="m"><init_from>t.png</init_from></image></library_images>
        <library_effects><effect id="m"><profile_COMMON>{parameters}<technique><phong>{shader}</phong></technique>
        </profile_COMMON></effect></library_effects>
        <library_materials><material id="m"><instance_effect url="#m"/></material></library_materials>"##
    );
    square(INSTANCE, &libraries)
}

pub fn skinned() -> String {
    let controllers = r##"<library_controllers><controller id="c"><skin source="#g">
        <bind_shape_matrix>2 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>
        <source id="j"><Name_array>bone</Name_array></source><source id="k"><float_array>1</float_array></source>
        <source id="b"><float_array>1 0 0 0 0 1 0 0 0 0 1 -1 0 0 0 1</float_array></source>
        <joints><input semantic="JOINT" source="#j"/><input semantic="INV_BIND_MATRIX" source="#b"/></joints>
        <vertex_weights><input semantic="JOINT" source="#j" offset="0"/>
        <input semantic="WEIGHT" source="#k" offset="1"/>
        <vcount>1 1 1 1</vcount><v>0 0 0 0 0 0 0 0</v></vertex_weights></skin></controller></library_controllers>"##;
    let node = r##"<node id="a" sid="bone"><translate>0 0 5</translate></node><node><scale>3 3 3</scale>
        <instance_controller url="#c"><skeleton>#a</skeleton></instance_controller></node>"##;
    square(node, controllers)
}

#[test]
fn every_kind_of_primitive_covers_its_area() {
    for (primitive, lists, triangles, wanted) in [
        ("triangles", "<p>0 1 2 0 2 3</p>", 2, 16.0),
        ("polylist", "<vcount>4 3</vcount><p>1 4 3 0 5 6 7</p>", 3, 6.0),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph><p>4 5 6</p>", 9, 14.0),
        ("tristrips", "<p>0 1 3 2</p>", 2, 16.0),
        ("trifans", "<p>0 1 2 3</p><p>4 5 6 7</p>", 4, 20.0),
    ] {
        let model = read("a.dae", document(primitive, lists, INSTANCE, "")).unwrap();
        assert_eq!((model.triangles(), area(&model)), (triangles, wanted), "{primitive}");
        assert!(areas(&model.meshes[0]).all(|area| area.z > 0.0), "{primitive}");
    }
}

#[test]
fn units_axes_and_instanced_nodes_are_applied() {
    let libraries = format!(
        r#"<asset><unit meter="0.5"/><up_axis>Z_UP</up_axis></asset>
        <library_nodes><node id="part"><rotate>0 0 1 90</rotate>{INSTANCE}</node></library_nodes>"#
    );
    let node = r##"<instance_node url="#part"/><node><translate>0 0 6</translate><instance_node url="#part"/></node>"##;
    assert_bounds(&read("a.dae", square(node, &libraries)).unwrap(), [-2.0, 0.0, -2.0], [0.0, 3.0, 0.0]);
}

#[test]
fn a_skin_follows_its_joints() {
    assert_bounds(&read("a.dae", skinned()).unwrap(), [0.0, 0.0, 4.0], [8.0, 4.0, 4.0]);
}

#[test]
fn each_transparency_mode_gives_its_opacity() {
    for (mode, colour, factor, opacity) in
        [("A_ONE", "0 0 0 0.5", 0.5, 0.25), ("RGB_ZERO", "1 1 1 1", 0.25, 0.75), ("A_ONE", "1 1 1 1", 0.0, 1.0)]
    {
        let shader = format!(
            r#"<transparent opaque="{mode}"><color>{colour}</color></transparent>
            <transparency><float>{factor}</float></transparency>"#
        );
        let material = read("a.dae", painted("", &shader)).unwrap().meshes[0].material.clone();
        assert!((material.colour.w - opacity).abs() < 1e-4 && (material.alpha == Alpha::Blend) == (opacity < 1.0));
    }
}

#[test]
fn textures_are_found_with_or_without_a_sampler() {
    let sampler = r#"<newparam sid="f"><surface><init_from>m</init_from></surface></newparam>
        <newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>"#;
    for (parameters, name) in [(sampler, "s"), ("", "m")] {
        let text = painted(parameters, &format!(r#"<diffuse><texture texture="{name}"/></diffuse>"#));
        let model = Folder::new().with("a.dae", text).with("t.png", png(&[[255; 4]])).read("a.dae").unwrap();
        assert!(model.meshes[0].material.colour_map.is_some());
    }
}

#[test]
fn faults_are_refused_by_name() {
    let cycle = r##"<library_controllers><controller id="c"><morph source="#c"/></controller></library_controllers>"##;
    for (text, cause) in [
        (square(r##"<instance_node url="#n"/>"##, ""), "cycle"),
        (square(r##"<instance_controller url="#c"/>"##, cycle), "cycle"),
        (square(r##"<instance_geometry url="#lost"/>"##, ""), "#lost"),
        (document("triangles", "<p>0 1 8</p>", INSTANCE, ""), "index 8"),
        (document("polylist", "<vcount>4000000000</vcount><p>0 1 2</p>", INSTANCE, ""), "truncated"),
        (square(INSTANCE, "").replace("4 4 0", "4 NaN 0"), "NaN"),
        (square(INSTANCE, "")[..300].to_owned(), "truncated"),
    ] {
        assert_refused(read("a.dae", text), &["a.dae", cause]);
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let node = ["<node>".repeat(10_000), INSTANCE.into(), "</node>".repeat(10_000)].concat();
    assert_eq!(read("a.dae", square(&node, "")).unwrap().triangles(), 2);
}

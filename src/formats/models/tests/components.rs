use std::f32::consts::PI;

use super::*;
use crate::formats::models::{Alpha, BUILT_IN};
use crate::formats::testing::assert_refused;

fn parts(parts: &str) -> Result<Arc<Model>> {
    read("a.model", format!("parts = [\n{parts}]"))
}

/// By the divergence theorem, so it is right only if the faces close and face outward.
fn volume(mesh: &Mesh) -> f32 {
    let corners = mesh.indices.iter().step_by(3).map(|&index| mesh.vertices[index as usize].position + 1.0);
    areas(mesh).zip(corners).map(|(area, corner)| area.dot(corner) / 3.0).sum()
}

#[test]
fn shapes_are_closed_and_fill_their_size() {
    for (shape, options, share) in [
        ("box", "", 1.0),
        ("box", ", holes = [[0, 1, 1, 1], [0, -2, 1, 2]]", 0.75),
        ("sphere", ", sides = 64", PI / 6.0),
        ("cylinder", ", sides = 64, along = 'x'", PI / 4.0),
        ("cylinder", ", sides = 3, along = 'z'", 0.5),
        ("cylinder", ", sides = 4, taper = 0.5", 7.0 / 12.0),
        ("cone", ", sides = 4, scale = [-1, 1, 1]", 1.0 / 3.0),
    ] {
        let model = parts(&format!("{{ {shape} = [2, 4, 6]{options} }}")).unwrap();
        assert_bounds(&model, [-1.0, -2.0, -3.0], [1.0, 2.0, 3.0]);
        assert!((volume(&model.meshes[0]) / 48.0 - share).abs() < 0.005, "{shape}{options}");
        assert_normals_match_winding(&model);
    }
}

#[test]
fn parts_are_listed_repeated_and_mirrored() {
    let model =
        parts("{ box = 2, at = [[3, 0, 0], [3, 5, 0]], repeat = { count = 3, step = [0, 0, 4] }, mirror = 'x' }");
    assert_eq!(model.as_ref().unwrap().meshes.len(), 12);
    assert_bounds(&model.unwrap(), [-4.0, -1.0, -1.0], [4.0, 6.0, 9.0]);
    let turned = parts("{ box = 2, at = [3, 0, 0], repeat = { count = 2, turn = 90 } }");
    assert_bounds(&turned.unwrap(), [-1.0, -1.0, -4.0], [4.0, 1.0, 1.0]);
}

#[test]
fn nested_parts_take_the_place_and_look_of_those_around_them() {
    let text = "parts = [{ use = 'pair', colour = 'red', at = [0, 9, 0] }]\ncolours.red = '#FF0000'\n\
        groups.pair = [{ box = 2, parts = [{ box = 1, at = [5, 0, 0] }] }, { box = 1, glass = true, glow = 2 }]";
    let model = read("a.model", text).unwrap();
    assert_bounds(&model, [-1.0, 8.0, -1.0], [5.5, 10.0, 1.0]);
    let [first, second, third] = &model.meshes[..] else { panic!() };
    assert_eq!([first.parent, second.parent, third.parent], [None, Some(0), None]);
    assert!(Arc::ptr_eq(&first.material, &second.material));
    assert_eq!((third.material.alpha, third.material.emissive), (Alpha::Blend, Vec3::X * 2.0));
}

#[test]
fn other_models_keep_their_interiors() {
    let room = "parts = [{ interior = true, parts = [{ box = 1 }, { portal = [2, 1], at = [0, 0, 3] }] }]";
    let both = "parts = [{ use = 'b.obj' }, { use = 'in/room.model', turn = 90, scale = 2, mirror = 'x' }]";
    let folder = Folder::new().with("in/room.model", room).with("b.obj", obj::TRIANGLE).with("a.model", both);
    let model = folder.read("a.model").unwrap();
    assert_eq!(Vec::from_iter(model.meshes.iter().map(|mesh| mesh.interior)), [None, Some(0), Some(1)]);
    assert_near(model.interiors[1].openings[0].middle, [-6.0, 0.0, 0.0]);
    assert_near(model.interiors[1].openings[0].outward, [-1.0, 0.0, 0.0]);
}

#[test]
fn mistakes_are_refused_with_their_line() {
    for (part, cause) in [
        ("{ box = 1, size = 2 }", "size"),
        ("{ box = [1, 2] }", "[x, y, z]"),
        ("{ box = -1 }", "positive"),
        ("{ box = 1, cone = 1 }", "several"),
        ("{ box = 1, colour = 'red' }", "#rrggbb"),
        ("{ box = 1, at = [nan, 0, 0] }", "NaN"),
        ("{ box = 1, holes = [[5, 0, 1, 1]] }", "misses"),
        ("{ box = 1, repeat = { count = 4000000000 } }", "limit"),
        ("{ cone = 1, sides = 2 }", "sides"),
        ("{ portal = [1, 1] }", "no interior"),
        ("{ use = 'castle' }", "castle"),
        ("{ use = 'lost.glb' }", "lost.glb"),
        ("{ use = 'chair', colour = '#000000' }", "own materials"),
        ("{ use = 'a.model' }", "cycle"),
    ] {
        assert_refused(parts(part), &["a.model", "line 2", cause]);
    }
}

#[test]
fn cycles_and_multiplying_parts_are_refused() {
    let text = "parts = [{ use = 'a' }]\n[groups]\na = [{ use = 'b' }]\nb = [{ use = 'a' }]";
    assert_refused(read("a.model", text), &["line 4", "cycle"]);
    let folder = Folder::new().with("a.model", "parts = [{ use = 'b.model' }]");
    assert_refused(folder.with("b.model", "parts = [{ use = 'a.model' }]").read("a.model"), &["b.model", "cycle"]);
    let nested = "{ repeat = { count = 100 }, parts = [".repeat(9) + "{ box = 1 }" + &"] }".repeat(9);
    assert_refused(parts(&nested), &["limit"]);
}

#[test]
fn the_built_in_models_are_sound() {
    let library = Library::default();
    for name in BUILT_IN {
        let model = library.built_in(name).unwrap().unwrap();
        assert_sound(&model);
        assert_normals_match_winding(&model);
        assert!(model.triangles() < 6000, "{name}");
    }
    assert!(library.built_in("castle").is_none() && library.warnings().is_empty() && library.files().is_empty());
}

#[test]
fn no_opening_of_the_house_faces_a_viewer_behind_it() {
    let house = Library::default().built_in("house").unwrap().unwrap();
    let openings = &house.interiors[0].openings;
    let facing = |eye: Vec3| openings.iter().filter(|opening| opening.outward.dot(eye - opening.middle) > 0.0).count();
    assert_eq!([Vec3::NEG_Z, Vec3::Z, Vec3::X].map(|side| facing(side * 20.0)), [0, 2, 2]);
}

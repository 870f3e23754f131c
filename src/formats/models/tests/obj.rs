use glam::Vec2;

use super::*;
use crate::formats::models::{Alpha, Material, Wrap};
use crate::formats::testing::assert_refused;

pub const TRIANGLE: &str =
    "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0.25\nvn 0 0 2\nf 1/1/1 2/1/1 -1/-1/-1\n";

fn material(folder: Folder, mtl: &str) -> Arc<Material> {
    let folder = folder.with("a.obj", TRIANGLE).with("a.mtl", format!("newmtl m\n{mtl}"));
    folder.read("a.obj").unwrap().meshes[0].material.clone()
}

#[test]
fn concave_faces_are_covered_whatever_the_line_endings() {
    let text =
        "\u{FEFF}v 2 1 0\nv 1 1 0\nv\t1 2 0 # ok\nv 0 2 0\nv 0 0 0\nv 2 0 0 1 0 0\nf 1 2\nf 1// 2// 3// \\\n-3 -2 -1";
    for ending in ["\n", "\r\n", "\r"] {
        let model = read("a.obj", text.replace('\n', ending)).unwrap();
        assert_eq!((model.triangles(), area(&model)), (4, 3.0));
        assert_eq!(model.meshes[0].vertices.iter().filter(|vertex| vertex.colour.y == 0.0).count(), 1);
        assert_normals_match_winding(&model);
    }
}

#[test]
fn smoothing_groups_decide_where_normals_are_shared() {
    let vertices = |first, second, height| {
        let text = format!("v 0 0 0\nv 0 0 1\nv 1 {height} 0\nv -1 {height} 0\n{first}\nf 1 2 3\n{second}\nf 2 1 4");
        read("a.obj", text).unwrap().meshes[0].vertices.len()
    };
    assert_eq!([vertices("s 1", "", 1.0), vertices("s 1", "s 2", 0.1), vertices("s off", "", 0.1)], [4, 6, 6]);
    assert_eq!([vertices("", "", 0.1), vertices("", "", 1.0)], [4, 6]);
}

#[test]
fn map_options_come_before_a_name_with_spaces() {
    let folder = Folder::new().with("old wood.png", png(&[[255; 4]]));
    let material = material(folder, "Kd 0 0 0\nmap_Kd -clamp on -s 2 2 -o 0.5 0 0 old wood.png\nTr 0.25\nPm 1\nPr 0.5");
    let texture = material.colour_map.as_ref().unwrap();
    assert_eq!((texture.wrap, texture.transform.transform_point2(Vec2::ONE)), ([Wrap::Clamp; 2], Vec2::new(2.5, 1.0)));
    assert_eq!((material.colour.to_array(), material.alpha), ([1.0, 1.0, 1.0, 0.75], Alpha::Blend));
    assert_eq!((material.metallic, material.roughness), (1.0, 0.5));
}

#[test]
fn an_opacity_map_becomes_the_colour_maps_alpha() {
    let folder = Folder::new().with("c.png", png(&[[9, 8, 7, 255]])).with("d.png", png(&[[0, 0, 0, 255], [255; 4]]));
    let material = material(folder, "map_Kd c.png\nmap_d d.png");
    assert_eq!(**material.colour_map.as_ref().unwrap().image.pixels.as_raw(), [9, 8, 7, 0, 9, 8, 7, 255]);
    assert_eq!(material.alpha, Alpha::Mask(0.5));
}

#[test]
fn bump_maps_of_heights_become_normals() {
    let middle = |texels: [[u8; 4]; 3]| {
        let material = material(Folder::new().with("b.png", png(&texels)), "bump -bm 2 b.png");
        material.normal_map.as_ref().unwrap().image.pixels[(1, 0)].0
    };
    assert_eq!(middle([[140, 128, 250, 255]; 3]), [140, 128, 250, 255]);
    assert_eq!(middle([0, 128, 255].map(|height| [height, height, height, 255])), [126, 128, 255, 255]);
}

#[test]
fn textures_are_found_as_other_machines_name_them() {
    for name in [
        ".\\Maps\\A B.PNG",
        "C:\\Users\\x\\maps\\a b.png",
        "/home/x/maps/a%20b.png",
        "file:///D:/t.png",
        "\\\\pc\\t.png",
    ] {
        let folder = Folder::new().with("maps/a b.png", png(&[[1; 4]])).with("Textures/t.png", png(&[[1; 4]]));
        assert!(material(folder, &format!("map_Kd {name}")).colour_map.is_some(), "{name}");
    }
}

#[test]
fn textures_are_known_by_their_content() {
    for format in [ImageFormat::Jpeg, ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::WebP] {
        let material = material(Folder::new().with("t.png", picture(format, &[[200, 200, 200, 255]])), "map_Kd t.png");
        assert!(material.colour_map.as_ref().unwrap().image.pixels[(0, 0)][0].abs_diff(200) < 3, "{format:?}");
    }
}

#[test]
fn what_cannot_be_had_warns_and_the_model_loads() {
    let folder = Folder::new().with("a.obj", TRIANGLE);
    assert_eq!(folder.read("a.obj").unwrap().meshes[0].vertices[0].uvs[0], Vec2::new(0.0, 0.75));
    folder.assert_warned(&["a.obj", "a.mtl"]);
    let mtl = "newmtl m\nmap_Kd bad.png\nmap_Ke http://example.invalid/far.png\nmap_d folder\nbump wide.png";
    let folder = folder.with("b.obj", TRIANGLE).with("a.mtl", mtl).with("bad.png", "text").with("folder/x", "x");
    let folder = folder.with("wide.png", png(&[[0; 4]; 16_385]));
    folder.read("b.obj").unwrap();
    for (name, cause) in
        [("bad.png", "decoded"), ("far.png", "network"), ("folder", "no such file"), ("wide.png", "16384")]
    {
        folder.assert_warned(&["b.obj", name, cause]);
    }
}

#[test]
fn faults_are_refused_with_their_line() {
    for (last, cause) in [
        ("f 1 2 4", "line 9: vertex index 4"),
        ("f 1 2 -4", "line 9: vertex index -4"),
        ("f 0 1 2", "line 9: vertex index 0"),
        ("f 1/2 2/2 3/2", "line 9: texture coordinate index 2"),
        ("v 1 nan 0", "NaN"),
        ("v 1 0", "truncated"),
        ("f 1 2", "truncated"),
    ] {
        assert_refused(read("a.obj", [TRIANGLE, last].concat()), &["a.obj", cause]);
    }
    assert_refused(read("a.obj", ""), &["no triangles"]);
}

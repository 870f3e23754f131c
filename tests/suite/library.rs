//! The programs in `examples/`, and what they need of the library.

#[expect(dead_code, reason = "its main")]
#[path = "../../examples/own_pass.rs"]
mod own_pass;
#[expect(dead_code, reason = "its main")]
#[path = "../../examples/render_dem.rs"]
mod render_dem;

use std::sync::Arc;

use glam::DVec3;
use timberline::formats::Hints;
use timberline::render::{Show, compile_shader};
use timberline::world::{Camera, Scale, Storage, Sun, World};

use crate::program::Folder;
use crate::studio::*;

#[test]
fn one_example_draws_the_map_and_the_other_adds_just_its_compass() {
    let folder = Folder::new();
    let map = folder.path("hills.png");
    render_dem::run(&map, &folder.path("plain.png")).unwrap();
    own_pass::run(&map, &folder.path("compass.png")).unwrap();
    let (bare, marked) = (folder.picture("plain.png"), folder.picture("compass.png"));
    assert_eq!([bare.dimensions(), marked.dimensions()], [(3 * SIZE.x, 3 * SIZE.y); 2]);

    let world = World::open(&[map], &Hints::default(), &Scale::default(), &Storage::default(), &|_, _| ()).unwrap();
    let (eye, target) = world.best_view();
    let shot = plain(Camera::looking_at(eye, target, 50.0), Sun::default(), Show::Lit);
    let distances_m = Studio::new(&Arc::new(world)).still(&shot).distances_m();
    let [ground, sky] = [true, false].map(|is_ground| {
        let pixels = (0..).zip(&distances_m).filter(|(_, distance_m)| distance_m.is_finite() == is_ground);
        let blues = Vec::from_iter(pixels.map(|(at, _)| f64::from(bare[(at % SIZE.x * 3, at / SIZE.x * 3)][2])));
        blues.iter().sum::<f64>() / blues.len() as f64
    });
    assert!(ground > 5.0 && sky > ground + 20.0, "the ground's blue is {ground}, and the sky's {sky}");

    // The dial ends 152 pixels from the corner, and half of its needle covers about 900.
    assert!(marked.enumerate_pixels().all(|(x, y, pixel)| x.max(y) < 153 || *pixel == bare[(x, y)]));
    let reds = [&bare, &marked].map(|picture| picture.pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count());
    assert!(reds[0] == 0 && (700..1000).contains(&reds[1]), "{reds:?}");
}

#[test]
fn a_pass_of_ones_own_is_valid_and_measured_and_gets_its_uniforms() {
    let mut studio = Studio::new(&Arc::new(World::plain()));
    studio.measure(true);
    let eye = DVec3::new(4000.0, 50.0, 4000.0);
    // The dial's centre is at (28, 28). Facing north its red end is above that, and facing east to the left.
    for (ahead, red, white) in [(DVec3::NEG_Z, [28, 22], [28, 34]), (DVec3::X, [22, 28], [34, 28])] {
        let shot = shot(eye, eye + ahead, Sun::default(), Show::Normals);
        let (picture, report) =
            studio.picture(&shot, SIZE, |graph, target| own_pass::draw_compass(graph, target, &shot.camera)).unwrap();
        let at = |[x, y]: [usize; 2]| &picture.rgba[4 * (y * SIZE.x as usize + x)..][..3];
        assert_eq!([at(red), at(white)], [[255, 0, 0], [255, 255, 255]], "facing {ahead}");
        assert!(report.unwrap().passes.iter().any(|pass| pass.name == "compass"));
    }
}

#[test]
fn a_mistake_in_a_shader_is_named() {
    for (name, line, message) in [
        ("a.glsl", "", "a.glsl names no stage"),
        ("a.frag", "float x = y;", "a.frag:2"),
        ("a.frag", "layout(set = 1, binding = 0) uniform sampler2D x;", "cannot bind"),
        ("a.frag", "layout(binding = 64) uniform sampler2D x;", "cannot bind"),
        ("a.frag", "layout(binding = 0) uniform sampler2D x[2];", "cannot bind"),
        ("a.frag", "layout(push_constant) uniform X { float x; };", "cannot bind"),
    ] {
        let error = compile_shader(name, &format!("#version 460\n{line}\nvoid main() {{}}\n")).err().expect(line);
        assert!(error.to_string().contains(message), "{error}");
    }
}

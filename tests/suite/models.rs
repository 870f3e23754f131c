//! Models: each way of drawing less saves triangles and keeps the picture, under every recording strategy.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{DVec3, UVec2};
use timberline::formats::models::{Library, Model};
use timberline::graph::RecordStrategy;
use timberline::render::{Picture, Quality, Shot, Show, Strategy};
use timberline::world::population::MAX_OBJECTS;
use timberline::world::{Object, Prop, Props, World};

use crate::program::{Folder, HILLS};
use crate::studio::*;
use crate::worlds;

const FOOT: DVec3 = DVec3::new(500.0, 0.0, 500.0);

fn model(parts: &str) -> Model {
    let folder = Folder::new();
    folder.write("a.model", format!("parts = [{parts}]"));
    (*Library::default().read(&folder.path("a.model")).unwrap()).clone()
}

fn world_of(model: &Model, places: impl IntoIterator<Item = DVec3>) -> Arc<World> {
    let object = |(index, place): (usize, DVec3)| Object {
        position: place.as_vec3(),
        yaw_degrees: 137.5 * index as f32,
        scale: 1.0,
        kind: 0,
    };
    let prop = Prop::new(model.clone().into());
    let objects = places.into_iter().enumerate().map(object).map(|object| prop.placed(object)).collect();
    let props = Props::new(vec![prop], objects);
    Arc::new(World { props, ..World::bare(worlds::world([126, 126], 8.0, 0.0, |_| 0.0).heights.clone()) })
}

fn looking(offset: DVec3, height_m: f64) -> Shot {
    shot(FOOT + offset, FOOT + DVec3::Y * height_m, sun(200.0, 40.0), Show::Lit)
}

/// One for each recording strategy.
fn studios(world: &Arc<World>) -> impl Iterator<Item = Studio> {
    let all =
        RecordStrategy::value_variants().iter().map(|&record| Strategy { record, threads: 2, ..Strategy::default() });
    all.filter(|strategy| is_possible(*strategy)).map(|strategy| Studio::with(world, Quality::Standard, strategy))
}

struct Drawn {
    picture: Picture,
    /// Of the props in the camera's view, and of everything in all passes.
    triangles: u64,
    all_triangles: u64,
}

fn draw(studio: &mut Studio, shot: &Shot, size: UVec2) -> Drawn {
    studio.measure(true);
    let (picture, report) = studio.picture(shot, size, |_, _| Ok(())).unwrap();
    let passes = report.unwrap().passes;
    let triangles = passes.iter().filter(|pass| pass.name == "props").map(|pass| pass.counters.triangles).sum();
    Drawn { picture, triangles, all_triangles: passes.iter().map(|pass| pass.counters.triangles).sum() }
}

/// The share of the picture that the props cover, and their mean red.
fn look(shot: &Shot, picture: &Picture) -> [f64; 2] {
    let all = samples(&shot.camera, picture);
    let reds =
        Vec::from_iter(all.iter().filter(|s| s.distance_m.is_finite() && s.point.y > 0.1).map(|s| f64::from(s.red)));
    [reds.len() as f64 / all.len() as f64, reds.iter().sum::<f64>() / reds.len() as f64]
}

/// Under every strategy, it draws at most `most` triangles, and looks like the reference to within `tolerance`.
#[track_caller]
fn assert_saves(world: &Arc<World>, shot: &Shot, most: u64, tolerance: f64) {
    let reference = draw(&mut Studio::of_quality(world, Quality::Reference), shot, 2 * SIZE);
    assert!(most < reference.triangles);
    for mut studio in studios(world) {
        let (drawn, strategy) = (draw(&mut studio, shot, SIZE), studio.strategy());
        assert!((1..=most).contains(&drawn.triangles), "{strategy:?}: {} of {}", drawn.triangles, reference.triangles);
        let (seen, truth) = (look(shot, &drawn.picture), look(shot, &reference.picture));
        assert!(
            (0..2).all(|i| (seen[i] / truth[i] - 1.0).abs() < tolerance),
            "{strategy:?}: {seen:?} against {truth:?}"
        );
    }
}

fn grid(spacing_m: f64) -> impl Iterator<Item = DVec3> {
    (0..25).map(move |i| FOOT + spacing_m * DVec3::new(f64::from(i % 5 - 2), 0.0, f64::from(i / 5 - 2)))
}

const BALL: &str = "{ sphere = 2, sides = 128, at = [0, 1.2, 0], colour = '#c08040' }";

#[test]
fn simplified_levels_keep_the_outline_with_a_fiftieth_of_the_triangles() {
    let ball = model(BALL);
    assert_saves(
        &world_of(&ball, grid(3.0)),
        &looking(DVec3::new(0.0, 12.0, 14.0), 1.0),
        25 * ball.triangles() as u64 / 50,
        0.08,
    );
}

#[test]
fn more_objects_than_the_gpus_lists_can_hold_are_drawn_all_the_same() {
    let indirect = Strategy { record: RecordStrategy::Indirect, ..Strategy::default() };
    if !is_possible(indirect) {
        return;
    }
    // One ball is in view, and the rest are far behind the camera.
    let behind = (1..MAX_OBJECTS).map(|i| FOOT + DVec3::new((i % 2000) as f64, 0.0, 2e4 + (i / 2000) as f64));
    let (ball, shot) = (model(BALL), looking(DVec3::new(0.0, 3.0, 6.0), 1.0));
    let (crowded, alone) = (world_of(&ball, behind.chain([FOOT])), world_of(&ball, [FOOT]));
    let mut studio = Studio::with(&crowded, Quality::Standard, indirect);
    let (drawn, expected) = (draw(&mut studio, &shot, SIZE), draw(&mut Studio::new(&alone), &shot, SIZE));
    assert!(drawn.triangles > 100 && drawn.triangles == expected.triangles);
    assert!(!studio.measured(&shot).1.contains(&"cull"));
}

#[test]
fn levels_fade_into_each_other_and_leave_no_holes() {
    for mut studio in studios(&world_of(&model("{ sphere = 2, sides = 32, at = [0, 1.2, 0] }"), [FOOT])) {
        let counts = Vec::from_iter((0..20).map(|step| {
            let shot = looking(DVec3::new(0.0, 1.2, 4.0 * 1.108_f64.powi(step)), 1.2);
            let drawn = draw(&mut studio, &shot, SIZE);
            let distance_m = shot.camera.eye.z - FOOT.z;
            let distances = drawn.picture.distances_m();
            assert!((86..94).all(|y| distances[y * 320 + 157..][..6].iter().all(|seen| f64::from(*seen) < distance_m)));
            drawn.triangles
        }));
        // While two levels share the pixels, both are drawn.
        assert!(counts.array_windows().any(|[near, far]| far > near) && counts[19] < counts[0] / 4, "{counts:?}");
    }
}

#[test]
fn small_parts_drop_out_first() {
    let bolts = "{ box = 0.03, at = [-1.8, 0.5, 2], repeat = { count = 16, step = [0.24, 0, 0] }, parts = [{ box = 0.02, at = [0, 0, 0.02] }] }";
    let world = world_of(&model(&format!("{{ box = 4, at = [0, 2.2, 0], parts = [{bolts}] }}")), [FOOT]);
    assert_eq!(draw(&mut Studio::new(&world), &looking(DVec3::new(0.0, 2.0, 5.0), 2.0), SIZE).triangles, 12 * 33);
    assert_saves(&world, &looking(DVec3::new(5.0, 6.0, 16.0), 2.0), 12, 0.04);
}

#[test]
fn a_far_heavy_model_is_one_card() {
    let ring = "{ box = [0.5, 0.45, 0.5], at = [1.2, 0.4, 0], repeat = { count = 12, turn = 30 }, colour = '#c08040' }";
    let tower = model(&format!("{{ repeat = {{ count = 8, step = [0, 0.5, 0], turn = 15 }}, parts = [{ring}] }}"));
    assert_saves(&world_of(&tower, grid(6.0)), &looking(DVec3::new(3.0, 22.0, 38.0), 1.0), 2 * 25, 0.12);
}

#[test]
fn models_fade_out_below_a_pixel() {
    let places = (0..10_000).map(|i| FOOT + 1.1 * DVec3::new(f64::from(i % 100 - 50), 0.0, f64::from(i / 100 - 50)));
    for mut studio in studios(&world_of(&model("{ box = 0.5, at = [0, 0.4, 0] }"), places)) {
        let [whole, fading, gone] = [70.0, 110.0, 170.0].map(|height_m| {
            let shot = shot(FOOT + DVec3::Y * height_m, FOOT, sun(200.0, 40.0), Show::Lit);
            let drawn = draw(&mut studio, &shot, SIZE);
            let middle = samples(&shot.camera, &drawn.picture).into_iter().filter(|s| s.point.distance(FOOT) < 25.0);
            (share(middle.map(|s| s.point.y > 0.3)), drawn.triangles)
        });
        // They cover a fifth of the ground.
        assert!(
            whole.0 > 0.19 && (0.04..0.15).contains(&fading.0) && gone == (0.0, 0),
            "{whole:?} {fading:?} {gone:?}"
        );
    }
}

#[test]
fn clusters_that_face_away_are_skipped_and_no_pixel_changes() {
    let (ball, shot, size) = (model(BALL), looking(DVec3::new(1.2, 1.8, 1.5), 1.2), 2 * SIZE);
    let mut two_sided = ball.clone();
    Arc::make_mut(&mut two_sided.meshes[0].material).is_double_sided = true;
    let whole = draw(&mut Studio::new(&world_of(&two_sided, [FOOT])), &shot, size);
    for mut studio in studios(&world_of(&ball, [FOOT])) {
        let drawn = draw(&mut studio, &shot, size);
        assert!(3 * drawn.triangles < 2 * whole.triangles, "{} of {}", drawn.triangles, whole.triangles);
        let distances = drawn.picture.distances_m().into_iter().zip(whole.picture.distances_m());
        assert!(share(distances.map(|(a, b)| a == b || (a - b).abs() < 0.01)) > 0.9999);
    }
}

#[test]
fn a_houses_interior_is_drawn_through_its_windows_and_from_within_and_never_from_behind() {
    let house = (*Library::default().built_in("house").unwrap().unwrap()).clone();
    let (mut open, mut empty) = (house.clone(), house.clone());
    open.meshes.iter_mut().for_each(|mesh| mesh.interior = None);
    empty.meshes.retain(|mesh| mesh.interior.is_none());
    empty.meshes.iter_mut().for_each(|mesh| mesh.parent = None);
    let interior = (house.triangles() - empty.triangles()) as u64;
    let [mut open, mut empty] =
        [open, empty].map(|model| Studio::of_quality(&world_of(&model, [FOOT]), Quality::Reference));

    let depths = |drawn: &Drawn| drawn.picture.distances_m();
    let behind = looking(DVec3::new(0.0, 2.0, -6.5), 2.0);
    let away = shot(FOOT + DVec3::new(0.0, 2.0, 6.0), FOOT + DVec3::new(0.0, 20.0, 7.0), behind.sun, Show::Lit);
    let views = [
        (behind, false),
        (away, false),
        (looking(DVec3::new(1.0, 2.0, 6.5), 2.0), true),
        (looking(DVec3::new(2.0, 2.0, 2.0), 1.0), true),
    ];
    for mut studio in studios(&world_of(&house, [FOOT])) {
        for (shot, is_seen) in views {
            let [drawn, all, shell] = [&mut studio, &mut open, &mut empty].map(|studio| draw(studio, &shot, 4 * SIZE));
            assert!(depths(&all) != depths(&shell) || !is_seen);
            assert!(
                share(depths(&drawn).into_iter().zip(depths(&all)).map(|(a, b)| a > 12.0 || (a - b).abs() < 0.05))
                    > 0.999
            );
            assert_eq!(drawn.triangles, shell.triangles + if is_seen { interior } else { 0 }, "{shot:?}");
        }
    }
}

#[test]
fn an_interior_adds_no_triangle_to_any_pass_from_behind() {
    let shell = "{ box = [4, 3, 4], at = [0, 1.5, 0] }";
    let room = "{ interior = true, parts = [{ box = 1, at = [0, 1, 0] }, { portal = [1, 1], at = [0, 1.5, 2] }] }";
    let [with, without] = [format!("{shell}, {room}"), shell.into()].map(|parts| world_of(&model(&parts), [FOOT]));
    for (mut with, mut without) in studios(&with).zip(studios(&without)) {
        let extra = [-9.0, 9.0].map(|z| {
            let [with, without] =
                [&mut with, &mut without].map(|studio| draw(studio, &looking(DVec3::new(0.0, 2.0, z), 1.5), SIZE));
            with.all_triangles - without.all_triangles
        });
        assert_eq!(extra, [0, 12]);
    }
}

#[test]
fn glass_shows_what_is_behind_it_in_whatever_order_it_is_drawn() {
    let pane =
        |z: f64, colour: &str| format!("{{ box = [3, 3, 0.05], at = [0, 2, {z}], glass = true, colour = '{colour}' }}");
    let (wall, near, far) =
        ("{ box = [1, 1, 0.1], at = [0, 2, -1], colour = '#ff0000' }", pane(1.0, "#0000ff"), pane(0.0, "#00ff00"));
    let [one_way, other_way, bare] = [format!("{wall}, {near}, {far}"), format!("{far}, {wall}, {near}"), wall.into()]
        .map(|parts| Studio::new(&world_of(&model(&parts), [FOOT])).still(&looking(DVec3::new(0.0, 2.0, 6.0), 2.0)));
    assert!(difference(&one_way.rgba, &other_way.rgba) < 0.01 && one_way.distances_m() == bare.distances_m());
    let [through, direct] = [&one_way, &bare].map(|picture| &picture.rgba[4 * (90 * 320 + 160)..][..3]);
    assert!(through[0] > 60 && through[0] < direct[0] && through[2] > direct[2], "{through:?} {direct:?}");
}

#[test]
fn glass_that_is_too_small_to_draw_adds_no_pass() {
    let house = Library::default().built_in("house").unwrap().unwrap();
    for mut studio in studios(&world_of(&house, [FOOT])) {
        let [near, far] = [20.0, 900.0].map(|away_m| studio.measured(&looking(DVec3::new(0.0, 9.0, away_m), 3.0)).1);
        assert!(near.contains(&"glass") && far.contains(&"props") && !far.contains(&"glass"), "{near:?} {far:?}");
    }
}

#[test]
fn a_texture_is_upright_cuts_holes_and_may_be_missing() {
    let folder = Folder::new();
    folder.write("sign.obj", "mtllib sign.mtl\nusemtl paint\nv -1 0 0\nv 1 0 0\nv 1 2 0\nv -1 2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n");
    folder.write("sign.mtl", "newmtl paint\nKd 1 1 1\nmap_Kd paint.png\n");
    let render =
        "render sign.obj --validate --size 90x90 --eye 4096,1,4098 --look-at 4096,1,4096 --sun 180,20 -o out.png";
    assert!(String::from_utf8_lossy(&folder.succeed(render).stderr).contains("paint.png"));

    let corners = [[255, 0, 0, 255], [0, 0, 255, 255], [255, 0, 255, 255], [255, 0, 0, 0]];
    image::RgbaImage::from_fn(64, 64, |x, y| image::Rgba(corners[(x / 32 + y / 32 * 2) as usize]))
        .save(folder.path("paint.png"))
        .unwrap();
    folder.succeed(render);
    let picture = folder.picture("out.png");
    let strong =
        [(25, 25), (65, 25), (25, 65), (65, 65)].map(|(x, y)| [0, 2].map(|channel| picture[(x, y)][channel] > 200));
    assert_eq!(strong, [[true, false], [false, true], [true, true], [false, false]]);
}

#[test]
fn tables_scenes_and_copies_of_a_file_all_give_the_same_objects() {
    let folder = Folder::new();
    for name in ["ball.model", "Copy of Ball.MODEL"] {
        folder.write(name, format!("parts = [{BALL}]"));
    }
    folder.write(
        "clean.csv",
        "model,x,y,z,yaw_degrees,scale\nball,600,,400,0,4.5\nball,612,,400,0,2\nbarn,590,,390,30,1\n",
    );
    folder.write("excel.csv", "\u{feff}My farm;;\r\n\r\nZ;Y;X;Model;Scale;Yaw_Degrees\r\n400;;600;BALL;4,5;\r\n400;;612;copy of ball;2;0\r\n;;;;;\r\n390;;590;Barn;;30\r\n");
    folder.write("scene.toml", "heightmap = 'hills.png'\nmodels = '.'\nobject = ['ball,600,,400,0,4.5', 'ball,612,,400,0,2', 'barn,590,,390,30']");
    let view = "--eye 600,220,470 --look-at 600,130,400 --frames 1 --repeats 1 --json b.json --shot 0:out.png";
    let [bare, clean, excel, scene] = [
        HILLS.into(),
        format!("{HILLS} --objects clean.csv"),
        format!("{HILLS} --objects excel.csv"),
        HILLS.replace("hills.png", "scene.toml"),
    ]
    .map(|scene| {
        folder.succeed(&format!("bench {scene} {view}"));
        (folder.picture("out.png"), folder.json("b.json")["runs"][0]["resident_peak_bytes"].clone())
    });
    assert!(clean == excel && clean == scene && clean.0 != bare.0);
}

#[test]
fn what_glows_or_blends_keeps_its_look_from_afar() {
    for finish in ["glow = 1", "glass = true"] {
        let ring = format!(
            "{{ box = 0.45, at = [1.2, 0.4, 0], repeat = {{ count = 12, turn = 30 }}, colour = '#ff2010', {finish} }}"
        );
        let world = world_of(
            &model(&format!("{{ repeat = {{ count = 6, step = [0, 0.5, 0] }}, parts = [{ring}] }}")),
            grid(6.0),
        );
        let shot = looking(DVec3::new(3.0, 22.0, 38.0), 1.0);
        let [drawn, truth] =
            [Quality::Standard, Quality::Reference].map(|quality| Studio::of_quality(&world, quality).still(&shot));
        assert!(difference(&drawn.rgba, &truth.rgba) < 0.3, "{finish}");
    }
}

#[test]
fn simplifying_keeps_a_palettes_cells_apart() {
    // A flat chequerboard, each square of which takes its colour from one of two neighbouring texels.
    let (folder, mut obj) = (Folder::new(), "mtllib a.mtl\nusemtl a\nvt 0.498 0.5\nvt 0.502 0.5\n".to_owned());
    for (x, y) in (0..64).map(|square| (square % 8, square / 8)) {
        obj.extend([(0, 0), (1, 0), (1, 1), (0, 1)].map(|(dx, dy)| format!("v {} {} 0\n", x + dx - 4, y + dy)));
        obj += &format!("f -4/{0} -3/{0} -2/{0} -1/{0}\n", 1 + (x + y) % 2);
    }
    folder.write("a.obj", obj);
    folder.write("a.mtl", "newmtl a\nKd 0 0 0\nKe 1 1 1\nmap_Ke a.png");
    image::GrayImage::from_fn(256, 1, |x, _| image::Luma([255 * u8::from(x < 128)]))
        .save(folder.path("a.png"))
        .unwrap();
    let (world, shot) = (
        world_of(&Library::default().read(&folder.path("a.obj")).unwrap(), [FOOT]),
        looking(DVec3::new(0.0, 4.0, 30.0), 4.0),
    );
    let [drawn, truth] =
        [Quality::Standard, Quality::Reference].map(|quality| Studio::of_quality(&world, quality).still(&shot));
    assert!(difference(&drawn.rgba, &truth.rgba) < 0.3);
}

#[test]
fn a_model_in_survey_coordinates_is_as_good_as_one_at_its_origin() {
    let folder = Folder::new();
    let [near, far] = [DVec3::ZERO, DVec3::new(500_000.0, 300.0, 4_100_000.0)].map(|origin| {
        let corners = [[-0.6, 0.0, 0.3], [0.6, 0.0, 0.3], [0.0, 0.0, -0.3], [0.1, 0.9, 0.1]]
            .map(|corner| origin + DVec3::from(corner));
        folder.write(
            "a.obj",
            corners.map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)).concat() + "f 1 2 4\nf 2 3 4\nf 3 1 4",
        );
        let model = Library::default().read(&folder.path("a.obj")).unwrap();
        Studio::new(&world_of(&model, [FOOT - origin])).still(&looking(DVec3::new(0.5, 1.0, 2.0), 0.4))
    });
    assert!(difference(&near.rgba, &far.rgba) < 0.05);
}

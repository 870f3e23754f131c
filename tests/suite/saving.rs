//! Saved worlds: through the editor's history, and as the input and output of the commands.

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2};
use timberline::editor::{Action, Brush, Kind, Session, Stroke};
use timberline::math::Rect;
use timberline::world::edit::Edit;
use timberline::world::store::Store;
use timberline::world::{Object, Prop, Sun, World, rock};

use crate::program::Folder;
use crate::worlds;

const HILLS: &str = "hills.png --spacing 2 --height-range 0,200";

fn info(folder: &Folder, file: &str) -> serde_json::Value {
    serde_json::from_slice(&folder.succeed(&format!("info {file} --json")).stdout).unwrap()
}

#[track_caller]
fn refusal(folder: &Folder, args: &str) -> String {
    let output = folder.command(args).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{args}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn edits_undos_saves_and_loads_in_any_order_match_by_hash() {
    let (folder, mut random) = (Folder::new(), worlds::random(3));
    let (file, mut session) =
        (folder.path("a.world"), Session::new(worlds::world([300, 200], 2.0, 0.1, worlds::hills_at)));
    session.apply("model", Edit::PropKind { index: 0, kind: Some(Prop::new(rock(0, 0).into())) }).unwrap();
    let scatter = Action::Scatter { kinds: vec![Kind::Prop(0)], spacing_m: 6.0 };
    let actions =
        [Action::Raise, Action::Smooth, Action::Paint(Some(3)), Action::Tint([9, 99, 9]), scatter, Action::Erase];
    let (mut session, hash) = (Session::new(session.world().clone()), |it: &Session| it.world().hash().unwrap());
    let mut store = Store::create(&file, session.world()).unwrap();
    let (mut undoable, mut redoable, mut loads) = (Vec::new(), Vec::new(), 0);
    for _ in 0..300 {
        let before = hash(&session);
        match (random() * 20.0) as usize {
            0..5 if !undoable.is_empty() => {
                session.undo().unwrap();
                assert_eq!(Some(hash(&session)), undoable.pop());
                redoable.push(before);
            }
            5..8 if !redoable.is_empty() => {
                session.redo().unwrap();
                assert_eq!(Some(hash(&session)), redoable.pop());
                undoable.push(before);
            }
            8..12 => store.save(session.world()).unwrap(),
            choice @ 12..14 => {
                store.save(session.world()).unwrap();
                drop(store);
                let read;
                (store, read) = Store::open(&file).unwrap();
                assert_eq!(read.hash().unwrap(), before);
                if choice == 12 {
                    (session, undoable, redoable) = (Session::new(Arc::new(read)), Vec::new(), Vec::new());
                }
                loads += 1;
            }
            _ => {
                let action = actions[(random() * actions.len() as f64) as usize].clone();
                let [from, to] = [(); 2].map(|()| DVec2::new(600.0 * random(), 400.0 * random()));
                let mut stroke =
                    Stroke::begin(&session, action, Brush { radius_m: 30.0, strength: 0.7, hardness: 0.3 }, from);
                stroke.extend(&mut session, to, 0.3).unwrap();
                // So that even a stroke that meets nothing is a step.
                session.apply("water", Edit::Water(Some(random()))).unwrap();
                session.finish();
                undoable.push(before);
                redoable.clear();
            }
        }
    }
    assert!(loads > 10 && !session.world().props.objects().is_empty());
}

#[test]
fn a_thousand_dabs_of_a_centimetre_at_four_thousand_metres_survive_saving() {
    let (folder, area) = (Folder::new(), Rect::new(IVec2::splat(126), IVec2::splat(4)));
    let (file, mut world) =
        (folder.path("a.world"), Arc::unwrap_or_clone(worlds::world([200; 2], 1.0, 0.0, |_| 4000.0)));
    let mut store = Store::create(&file, &world).unwrap();
    for dab in 1..=1000 {
        let mut samples = vec![0.0; 16];
        world.heights.read(0, area, &mut samples);
        world.apply(Edit::Heights { area, samples: samples.iter().map(|height_m| height_m + 0.01).collect() }).unwrap();
        if dab % 100 == 0 {
            store.save(&world).unwrap();
            drop(store);
            (store, world) = Store::open(&file).unwrap();
        }
    }
    let raised_m = world.heights.height_at(0, DVec2::splat(128.0)) - 4000.0;
    assert!((raised_m - 10.0).abs() < 0.1, "{raised_m}");
}

#[test]
fn a_world_is_exported_described_and_added_to_without_its_sources() {
    let folder = Folder::new();
    folder.write("oak.tree", "species = 'birch'\nheight_m = 5");
    folder.write("t.csv", "model,x,y,z,yaw_degrees,scale\noak.tree,10,,20,30,1.5\nwell,100,,200,90,2\npine,5,,5,0,1");
    let scene = format!("{HILLS} --objects t.csv --water-level 40 --sun 10,20 --eye 1,300,3 --look-at 4,5,6");
    folder.succeed(&format!("export {scene} -o a.world"));
    folder.succeed(&format!("export {HILLS} -o direct.png"));
    ["hills.png", "oak.tree", "t.csv"].iter().for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
    let (bytes, first) = (folder.read("a.world"), info(&folder, "a.world"));
    assert_eq!((&first["kind"], &first["format_version"], &first["objects"]), (&"world".into(), &2.into(), &3.into()));

    folder.succeed("export a.world -o same.world");
    assert_eq!(info(&folder, "same.world")["hash"], first["hash"]);
    folder.succeed("export a.world -o out.png");
    assert!(folder.read("out.png") == folder.read("direct.png"));
    folder.succeed("export a.world --object well,9,,9 --object spruce,7,,7 --haze 3 -o more.world");
    let more = Store::read(&folder.path("more.world")).unwrap();
    assert_eq!((more.props.census(), more.forest.census(), more.water_m), (vec![2], vec![1, 1, 1], Some(40.0)));
    let (sun, view) = (Sun { azimuth_degrees: 10.0, elevation_degrees: 20.0 }, more.setting.view.unwrap());
    assert_eq!((more.setting.sun, more.setting.haze, view.1), (Some(sun), Some(3.0), DVec3::new(4.0, 5.0, 6.0)));

    // The birch must not come back as the built-in oak.
    assert!(String::from_utf8_lossy(&folder.succeed("export a.world -o out.csv").stdout).contains(".tree beside it"));
    folder.succeed("export out.png --spacing 2 --objects out.csv -o again.world");
    let [was, again] = ["a.world", "again.world"].map(|name| Store::read(&folder.path(name)).unwrap());
    let birch = |world: &World| {
        let tree = world.forest.objects().iter().find(|tree| tree.position.x == 10.0).unwrap();
        (Object { kind: 0, ..*tree }, world.forest.kinds()[tree.kind as usize].recipe.clone())
    };
    assert_eq!((birch(&was), was.props.objects()), (birch(&again), again.props.objects()));

    assert!(refusal(&folder, "export a.world -o a.world").contains("one of the inputs"));
    assert!(refusal(&folder, "export a.world --spacing 9 -o b.world").contains("cannot be rescaled"));
    assert!(folder.read("a.world") == bytes);
}

#[test]
fn paint_is_exported_as_splat_maps_that_never_replace_their_source() {
    let folder = Folder::new();
    image::GrayImage::from_fn(600, 450, |x, _| [if x < 100 { 255 } else { 0 }].into())
        .save(folder.path("a.splat1.png"))
        .unwrap();
    assert!(refusal(&folder, &format!("export {HILLS} --splat a.splat1.png=snow -o a.png")).contains("a.splat1.png"));
    let said = folder.succeed(&format!("export {HILLS} --splat a.splat1.png=snow -o b.png")).stdout;
    assert!(String::from_utf8_lossy(&said).contains("--splat b.splat1.png=snow"));
    let splat = folder.picture("b.splat1.png");
    assert_eq!([splat[(99, 7)].0, splat[(100, 7)].0], [[255, 0, 0], [0; 3]]);
}

#[test]
fn a_saved_world_is_drawn_like_the_scene_that_it_was_made_from() {
    let folder = Folder::new();
    let scene =
        format!("{HILLS} --object house,300,,300 --object oak,310,,290 --decal ring,305,,310,9 --water-level 60");
    let setting = "--time 2027-06-21T17:00Z --clouds 0.8 --eye 330,220,340 --look-at 300,100,300";
    folder.succeed(&format!("export {scene} {setting} -o a.world"));
    folder.succeed(&format!("render {scene} {setting} --size 320x180 -o scene.png"));
    folder.succeed("render a.world --size 320x180 --validate -o world.png");
    let [scene, world] = ["scene.png", "world.png"].map(|name| folder.picture(name).into_raw());
    let difference: usize = scene.iter().zip(&world).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(difference < scene.len() / 4, "{difference}");
}

//! What moves is drawn as a still model in the same pose would be, shadow and all.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{Affine3A, DVec3, Quat, Vec3, Vec3A};
use serde_json::json;
use timberline::formats::models::{Alpha, Model};
use timberline::graph::RecordStrategy;
use timberline::render::{AntiAliasing, Picture, Quality, Shot, Show, Strategy};
use timberline::world::cast::{Actor, Cast, Placement, Playback};
use timberline::world::props::Mix;
use timberline::world::{Change, Edit, Object, Prop, Props, Thing, World, rock};

use crate::program::Folder;
use crate::studio::*;
use crate::tentacle::tentacle;
use crate::worlds;

const FOOT: DVec3 = DVec3::new(500.0, 0.0, 500.0);
const UPRIGHT: Placement = Placement { position: FOOT, rotation: Quat::IDENTITY, scale: 1.0 };

fn object(position: DVec3, kind: u32) -> Object {
    Object { position: position.as_vec3(), yaw_degrees: 0.0, scale: 1.0, kind }
}

fn world_of(kinds: Vec<Prop>, objects: Vec<Object>) -> Arc<World> {
    let heights = worlds::world([126, 126], 8.0, 0.0, |_| 0.0).heights.clone();
    Arc::new(World { props: Props::new(kinds, objects), ..World::bare(heights) })
}

/// A rock, a tentacle of 40 bones, which is more than one thread each, and one of 3 that is see-through.
fn kinds() -> Vec<Prop> {
    let mut glass = tentacle(3);
    let material = Arc::make_mut(&mut glass.meshes[0].material);
    (material.alpha, material.colour.w) = (Alpha::Blend, 0.6);
    [rock(1, 1), tentacle(40), glass].map(|model| Prop::new(model.into())).into()
}

fn looking(show: Show) -> Shot {
    shot(FOOT + DVec3::new(1.0, 4.0, 5.0), FOOT + DVec3::Y, sun(110.0, 35.0), show)
}

fn cast_of(actors: impl IntoIterator<Item = (u32, Placement)>, seconds: f64) -> Cast {
    let mut cast = Cast::default();
    actors.into_iter().for_each(|(kind, placement)| _ = cast.add(Actor::new(kind, placement)).unwrap());
    cast.seconds = seconds;
    cast
}

/// A still model, skinned, turned and scaled on the CPU.
fn frozen(prop: &Prop, mix: &Mix, Placement { rotation, scale, .. }: Placement) -> Prop {
    let mut model = Model::clone(&prop.model);
    if let Some(rig) = model.rig.take() {
        let joints = rig.posed_joints(mix);
        for (vertex, skin) in model.meshes[0].vertices.iter_mut().zip(&rig.skins[0]) {
            let blend = skin.influences().map(|(joint, weight)| glam::Mat4::from(joints[joint]) * weight).sum();
            let blend = Affine3A::from_mat4(blend);
            vertex.position = blend.transform_point3(skin.position);
            vertex.normal = (blend.matrix3.inverse().transpose() * Vec3A::from(skin.normal)).normalize().into();
        }
    }
    for vertex in &mut model.meshes[0].vertices {
        (vertex.position, vertex.normal) = (scale * (rotation * vertex.position), rotation * vertex.normal);
    }
    Prop::new(model.into())
}

/// The pixels that plainly differ.
fn changed(a: &Picture, b: &Picture) -> usize {
    a.rgba.chunks(4).zip(b.rgba.chunks(4)).filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 12)).count()
}

#[test]
fn a_cast_looks_like_still_models_that_were_posed_on_the_cpu() {
    let world = world_of(kinds(), Vec::new());
    let placed = |x, y, rotation, scale| Placement { position: FOOT + DVec3::new(x, y, 0.0), rotation, scale };
    let actors = [
        (1, placed(-1.0, 0.0, Quat::IDENTITY, 1.0)),
        (1, placed(1.5, 0.5, Quat::from_scaled_axis(Vec3::new(0.3, 1.0, -0.4)), 0.8)),
        (1, placed(3.5, 0.0, Quat::IDENTITY, 0.7)),
        (0, placed(-3.5, 1.0, Quat::from_rotation_x(2.0), 0.6)),
        (2, placed(0.3, 0.0, Quat::from_rotation_y(3.0), 0.5)),
    ];
    let mut cast = cast_of(actors, 0.0);
    let ids = Vec::from_iter(cast.iter().map(|(id, _)| id));
    cast.play(&world, ids[1], Some(Playback::looping(1))).unwrap();
    cast.play(&world, ids[2], Some(Playback { fade_s: 3.0, ..Playback::looping(1) })).unwrap();
    cast.seconds = 1.3;

    let still = Vec::from_iter(cast.iter().map(|(_, actor)| {
        let prop = &world.props.kinds()[actor.kind as usize];
        frozen(prop, &actor.mix(prop, cast.seconds), actor.placement)
    }));
    let objects = (0..).zip(&still).zip(actors).map(|((kind, prop), (_, at))| prop.placed(object(at.position, kind)));
    let mut truth = Studio::of_quality(&world_of(still.clone(), objects.collect()), Quality::Reference);
    let mut studio = Studio::of_quality(&world, Quality::Reference);
    for show in [Show::Lit, Show::Normals] {
        studio.cast(Cast::default());
        let (expected, empty) = (truth.still(&looking(show)), studio.still(&looking(show)));
        studio.cast(cast.clone());
        let [wrong, covered] = [studio.still(&looking(show)), empty].map(|picture| changed(&picture, &expected));
        assert!(covered > 3000 && wrong < 30, "{show:?}: {wrong} of {covered}");
    }
}

#[test]
fn a_shadow_follows_its_caster_and_leaves_nothing_behind() {
    let world = world_of(kinds(), vec![object(FOOT + DVec3::new(-2.0, 0.5, -2.0), 0)]);
    let (mut studio, shot) = (Studio::new(&world), looking(Show::Shadow));
    let (empty, _) = studio.measured(&shot);
    let idle_bytes = studio.device().memory_usage().requested_bytes;
    // It is far out of view, towards the sun.
    let above = |ground: DVec3| Placement { position: ground + 40.0 * shot.sun.direction(), ..UPRIGHT };
    let (mut last, mut cast) = (None, Cast::default());
    for step in 0..4 {
        let ground = FOOT + DVec3::new(f64::from(step) * 1.5 - 2.0, 0.0, 1.0);
        cast = cast_of(
            [(0, above(ground)), (1, Placement { position: FOOT - DVec3::Z, ..UPRIGHT })],
            0.3 * f64::from(step),
        );
        studio.cast(cast.clone());
        let pending = studio.draw_off_screen(&shot, SIZE, true, |_, _| Ok(())).unwrap().unwrap();
        let passes = Vec::from_iter(studio.finish().unwrap().pop().unwrap().passes.iter().map(|pass| pass.name));
        assert!(step == 0 || passes.iter().all(|name| !name.starts_with("cascade")), "{passes:?}");
        let picture = last.insert(pending.read());
        assert!(red_at(&shot.camera, picture, ground) < 5.0 && red_at(&shot.camera, &empty, ground) > 250.0);
    }
    // An edit redraws the kept cascades under the moving ones.
    let mut edited = World::clone(&world);
    edited.apply(Edit::Things(vec![Change::remove(Thing::Prop(world.props.objects()[0]))])).unwrap();
    let (dirty, edited) = (edited.take_dirty(), Arc::new(edited));
    for (world, picture) in [(&world, last), (&edited, None)] {
        let picture =
            picture.unwrap_or_else(|| studio.follow(world.clone(), &dirty).map(|()| studio.frame(&shot)).unwrap());
        let mut fresh = Studio::new(world);
        fresh.cast(cast.clone());
        assert!(picture.rgba == fresh.still(&shot).rgba);
    }

    studio.follow(world.clone(), &dirty).unwrap();
    studio.cast(Cast::default());
    assert!(studio.frame(&shot).rgba == empty.rgba);
    let (_, passes) = studio.measured(&shot);
    assert!(!passes.iter().any(|name| ["poses", "actors", "moving shadows"].contains(name)), "{passes:?}");
    assert!(studio.device().memory_usage().requested_bytes <= idle_bytes);
}

#[test]
fn every_strategy_draws_the_same_and_every_view_shows_it() {
    let props =
        (0..40).map(|it| object(FOOT + DVec3::new(f64::from(it % 8 - 4), 0.0, f64::from(-2 - it / 8)) * 3.0, 1));
    let (world, shot) =
        (world_of(kinds(), props.collect()), Shot { aa: AntiAliasing::Msaa, seconds: 0.7, ..looking(Show::Lit) });
    let lost = Placement { position: DVec3::NAN, ..UPRIGHT };
    let cast =
        cast_of([(0, UPRIGHT), (1, UPRIGHT), (2, Placement { scale: 1.3, ..UPRIGHT }), (1, lost), (9, UPRIGHT)], 0.4);
    let draw = |strategy| {
        let mut studio = Studio::with(&world, Quality::Standard, strategy);
        studio.cast(cast.clone());
        (studio.still(&shot), studio)
    };
    let (usual, mut studio) = draw(Strategy::default());
    let records = RecordStrategy::value_variants().iter().cycle();
    for (index, (strategy, &record)) in
        Vec::from_iter(memory_strategies()).into_iter().cycle().zip(records).take(3).enumerate()
    {
        let strategy = Strategy { record, threads: 2, instancing: index != 1, ..strategy };
        assert!(!is_possible(strategy) || draw(strategy).0.rgba == usual.rgba, "{strategy:?}");
    }
    for &show in Show::value_variants().iter().filter(|show| ![Show::Map, Show::Lit].contains(show)) {
        let [without, with] = [Cast::default(), cast.clone()].map(|cast| {
            studio.cast(cast);
            studio.frame(&looking(show))
        });
        assert!(changed(&with, &without) > 200, "{show:?}");
    }
}

#[test]
fn props_play_their_kinds_clip_and_keep_in_step_only_when_alone() {
    let shot = Shot { seconds: 2.6, ..looking(Show::Lit) };
    let places = [FOOT, FOOT + DVec3::X * 3.0];
    let mut actors = Studio::new(&world_of(kinds(), Vec::new()));
    let [alone, pair] = [1, 2].map(|count| {
        actors.cast(cast_of(places[..count].iter().map(|&position| (1, Placement { position, ..UPRIGHT })), 0.6));
        let world = world_of(kinds(), places[..count].iter().map(|&place| object(place, 1)).collect());
        changed(&Studio::new(&world).still(&shot), &actors.still(&shot))
    });
    assert!(alone < 5 && pair > 500, "{alone}, {pair}");
}

#[test]
fn a_far_prop_stands_still_and_none_is_lost_on_the_way() {
    let mut studio = Studio::new(&world_of(kinds(), vec![object(FOOT, 1)]));
    studio.measure(true);
    let mut drawn_by = Vec::from_iter([40.0, 80.0, 120.0, 160.0, 200.0, 300.0].map(|distance_m| {
        let shot = shot(FOOT + DVec3::new(0.0, 20.0, distance_m), FOOT, sun(110.0, 35.0), Show::Normals);
        studio.draw_off_screen(&shot, SIZE, false, |_, _| Ok(())).unwrap();
        let passes = studio.finish().unwrap().pop().unwrap().passes;
        ["actors", "props"].map(|name| passes.iter().any(|pass| pass.name == name && pass.counters.triangles > 0))
    }));
    drawn_by.dedup();
    assert_eq!(drawn_by, [[true, false], [false, true]]);
}

#[test]
fn the_command_line_names_clips_and_chooses_one() {
    let folder = Folder::new();
    let numbers = [0_f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 1.5, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0];
    folder.write("a.bin", bytemuck::cast_slice(&numbers));
    let floats = |at: u32, shape, count| json!({"bufferView": 0, "byteOffset": 4 * at, "componentType": 5126, "type": shape, "count": count});
    let clip = |name, path| json!({"name": name, "samplers": [{"input": 1, "output": 2}], "channels": [{"sampler": 0, "target": {"node": 0, "path": path}}]});
    let document = json!({
        "asset": {"version": "2.0"}, "nodes": [{"name": "Sail", "mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [floats(0, "VEC3", 3), floats(9, "SCALAR", 2), floats(11, "VEC3", 2)],
        "bufferViews": [{"buffer": 0, "byteLength": 68}], "buffers": [{"uri": "a.bin"}],
        "animations": [clip("Drift", "translation"), clip("Grow", "scale")],
    });
    folder.write("a.gltf", document.to_string());
    let info: serde_json::Value = serde_json::from_slice(&folder.succeed("info a.gltf --json").stdout).unwrap();
    assert_eq!((&info["clips"][1], &info["bones"]), (&json!({"name": "Grow", "seconds": 1.5}), &json!(["Sail"])));

    for (option, clip) in [("", Some(0)), ("--clip grow", Some(1)), ("--clip none", None)] {
        folder.succeed(&format!("export a.gltf {option} -o a.world"));
        let saved = timberline::world::store::Store::read(&folder.path("a.world")).unwrap();
        assert_eq!(saved.props.kinds()[0].behaviour.clip, clip);
    }
    let refused = folder.command("export a.gltf --clip Fly -o a.world").output().unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("Drift, Grow, none"));
}

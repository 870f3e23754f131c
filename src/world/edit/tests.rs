use glam::{DVec2, DVec3, IVec2, Quat, Vec3};
use image::RgbaImage;
use proptest::prelude::*;

use super::*;
use crate::formats::heightmap::Hints;
use crate::math::random;
use crate::tree::{Recipe, Species};
use crate::world::decals::{DECAL_TEXELS, Decal, DecalKind};
use crate::world::import::tests::{hills, samples};
use crate::world::paint::{Layer, Texel};
use crate::world::population::{Kind, Population, Stand};
use crate::world::{Forest, Heights, Object, Props, Scale, Storage, rock};

pub const EVERYWHERE: Aabb = Aabb { min: DVec3::MIN, max: DVec3::MAX };

pub fn tree_kind() -> TreeKind {
    static KIND: std::sync::OnceLock<TreeKind> = std::sync::OnceLock::new();
    let mut recipe = Recipe::of(Species::Birch);
    recipe.crown.points = 200;
    // Outside the lock: a thread that waits for its pool takes on other jobs.
    KIND.get().cloned().unwrap_or_else(|| {
        let kind = TreeKind::of(recipe).unwrap();
        KIND.get_or_init(|| kind).clone()
    })
}

pub fn decal(position: DVec3) -> Decal {
    Decal {
        position,
        rotation: Quat::IDENTITY,
        size_m: Vec3::splat(4.0),
        picture: 0,
        colour: Vec3::ONE,
        kind: DecalKind::Paint,
    }
}

/// With this many trees, a tenth as many rocks and as many decals as rocks, all on the ground.
pub fn peopled(heights: Heights, trees: i32) -> World {
    let place = |number: i32, salt: i32| {
        let share = DVec3::from([0, 1, 2].map(|axis| 0.5 + 0.5 * f64::from(random(IVec2::new(number, axis), salt))));
        let place = (share * heights.bounds().max).as_vec3().as_dvec3();
        place.with_y(heights.ground_under(place))
    };
    let objects = |count: i32, salt: i32| {
        Vec::from_iter((0..count).map(|at| Object {
            position: place(at, salt).as_vec3(),
            yaw_degrees: 0.0,
            scale: 1.0,
            kind: 0,
        }))
    };
    let picture = DecalPicture { name: "blank".into(), texels: RgbaImage::new(DECAL_TEXELS, DECAL_TEXELS).into() };
    let placed = (0..trees / 10).map(|number| decal(place(number, 3))).collect();
    World {
        forest: Forest::new(vec![tree_kind()], objects(trees, 1)),
        props: Props::new(vec![Prop::new(rock(0, 0).into())], objects(trees / 10, 2)),
        decals: Decals { placed, pictures: vec![picture], files: Vec::new() }.into(),
        ..World::bare(heights)
    }
}

/// All that an edit can change, bit for bit. Trees and props are in no order.
pub fn state(world: &World) -> impl PartialEq + use<> {
    fn pages<T: Texel>(layer: &Layer<T>) -> Vec<([i32; 3], Vec<T>)> {
        let mut pages =
            Vec::from_iter(layer.pages().map(|(key, page)| ([key.level, key.at.x, key.at.y], page.to_vec())));
        pages.sort_by_key(|(key, _)| *key);
        pages
    }
    let objects = [world.forest.objects(), world.props.objects()].map(|objects| {
        let bits = |own: &Object| {
            (own.position.extend(own.scale).to_array().map(f32::to_bits), own.yaw_degrees.to_bits(), own.kind)
        };
        let mut objects = Vec::from_iter(objects.iter().map(bits));
        objects.sort_unstable();
        objects
    });
    let kinds = [world.forest.kinds().len(), world.props.kinds().len(), world.decals.pictures.len()];
    let rest = (kinds, world.decals.placed.clone(), world.water_m, world.setting, world.heights.range_m());
    (levels(&world.heights), pages(&world.paint.cover), pages(&world.paint.tint), objects, rest)
}

/// The samples and blocks of each.
pub fn levels(heights: &Heights) -> Vec<(Vec<u32>, Vec<crate::world::Relief>)> {
    let level = |level: i32| {
        let blocks = Rect::new(IVec2::ZERO, heights.cells(level).ceil().as_ivec2() + 1).coarsened(16).cells();
        let blocks = blocks.map(|block| heights.relief(level, Rect::new(16 * block, IVec2::ONE)));
        (samples(heights, level).into_iter().map(f32::to_bits).collect(), blocks.collect())
    };
    (0..=heights.top_level()).map(level).collect()
}

fn heights_edit(area: Rect, height_at: impl Fn(IVec2) -> f32) -> Edit {
    Edit::Heights { area, samples: area.cells().map(height_at).collect() }
}

fn assert_like_a_new_map(heights: &Heights) {
    let (data, size) = (samples(heights, 0), heights.size());
    let new = Heights::new(size, heights.spacing_m(0), 0.0, |cell| data[(cell.y * size.x + cell.x) as usize]);
    assert!(levels(heights) == levels(&new));
    assert!(heights.range_m()[0] <= new.range_m()[0] && heights.range_m()[1] >= new.range_m()[1]);
}

/// Returns its depth.
fn assert_sound<K: Kind>(population: &Population<K>, stand: &Stand) -> u32 {
    let objects = &population.objects()[stand.objects.clone()];
    let bounds =
        objects.iter().map(|own| own.bounds(&population.kinds()[own.kind as usize].extent())).reduce(Aabb::hull);
    assert_eq!(Some(stand.bounds), bounds);
    let Some([a, b]) = stand.halves.as_deref() else {
        assert!(objects.len() <= 32);
        return 0;
    };
    assert_eq!(
        [a.objects.start, a.objects.end, b.objects.end],
        [stand.objects.start, b.objects.start, stand.objects.end]
    );
    1 + assert_sound(population, a).max(assert_sound(population, b))
}

proptest! {
    #![proptest_config(crate::seeded_cases(60))]

    #[test]
    fn written_heights_are_as_if_built_and_undo_exactly(
        size in [prop_oneof![2..400, Just(32), Just(128), Just(256)], prop_oneof![2..200, Just(2), Just(64), Just(129)]],
        areas in prop::collection::vec(([-0.2..1.0_f64, -0.2..1.0], [1..140, 1..70]), 1..4),
    ) {
        let mut world = World::bare(Heights::new(size.into(), DVec2::ONE, 0.0, hills));
        let (earlier, mut inverse) = (world.clone(), Patch::default());
        let before = state(&earlier);
        for (salt, (corner, extent)) in (0..).zip(areas) {
            let corner = (DVec2::from(corner) * world.heights.size().as_dvec2()).as_ivec2();
            let area = Rect::new(corner, extent.into()).clamped_to(size.into());
            inverse.absorb(world.apply_for_patch(heights_edit(area, |cell| 900.0 + 300.0 * random(cell, salt))).unwrap());
            assert_like_a_new_map(&world.heights);
            prop_assert_eq!(world.take_dirty().heights, area);
            let changed = world.heights.changed_since(&earlier.heights);
            prop_assert!(area.cells().all(|cell| changed.iter().any(|page| cell.clamp(page.min, page.max - 1) == cell)));
        }
        world.apply(Edit::Patch(inverse.into())).unwrap();
        prop_assert!(state(&world) == before && state(&earlier) == before);
        prop_assert_eq!(world.heights.changed_since(&earlier.heights), []);
    }
}

#[test]
fn a_map_on_disk_takes_edits() {
    let (folder, size) = (tempfile::tempdir().unwrap(), IVec2::new(600, 300));
    let file = folder.path().join("a.tif");
    let data = Vec::from_iter(Rect::new(IVec2::ZERO, size).cells().map(hills));
    crate::formats::write_float_tiff(&file, size.as_uvec2().into(), &data).unwrap();
    let (folder, cached_pages) = (Some(folder.path().join("cache")), 2.try_into().unwrap());
    let storage = Storage { folder, held_samples: 0, cached_pages, ..Storage::default() };
    let mut world = World::open(&[file], &Hints::default(), &Scale::default(), &storage, &|_, _| ()).unwrap();
    let (earlier, area) = (world.clone(), Rect::new(IVec2::new(100, 0), IVec2::new(60, 20)));

    let inverse = world.apply(heights_edit(area, |cell| cell.x as f32)).unwrap();
    assert_like_a_new_map(&world.heights);
    assert!(world.heights.held_level() > 0 && world.heights.fetch(0, area));
    assert_eq!(
        (
            world.heights.height_at(0, 130.0 * world.heights.spacing_m(0).with_y(0.0)),
            world.heights.changed_since(&earlier.heights).len()
        ),
        (130.0, 2)
    );
    world.apply(inverse).unwrap();
    assert!(state(&world) == state(&earlier) && world.heights.changed_since(&earlier.heights).is_empty());
}

#[test]
fn things_follow_the_ground_and_trunks_stay_rooted_on_45_degrees() {
    let mut world = peopled(Heights::new(IVec2::splat(100), DVec2::ONE, 0.05, |_| 10.0), 300);
    let aloft = Thing::Prop(Object { position: Vec3::splat(50.0), ..world.props.objects()[0] });
    world.apply(Edit::Things(vec![Change::add(aloft)])).unwrap();
    let (before, whole) = (state(&world), world.heights.whole());

    let inverse = world.apply(heights_edit(whole, |cell| cell.x as f32)).unwrap();
    let lift_m = |world: &World, thing: &Thing| thing.position().y - world.heights.ground_under(thing.position());
    for thing in world.things_in(&EVERYWHERE).iter().filter(|thing| **thing != aloft) {
        let expected_m = if let Thing::Tree(_) = thing { -0.25 } else { 0.0 };
        assert!((lift_m(&world, thing) - expected_m).abs() < 1e-3, "{thing:?}");
    }
    assert!(world.things_in(&EVERYWHERE).contains(&aloft) && world.dirty.trees && world.dirty.casters.is_some());
    assert_sound(&world.forest, world.forest.all().unwrap());

    let mut levelled = world.clone();
    levelled.apply(heights_edit(whole, |_| 3.0)).unwrap();
    assert!(levelled.forest.objects().iter().all(|tree| lift_m(&levelled, &Thing::Tree(*tree)).abs() < 1e-3));
    world.apply(inverse).unwrap();
    assert!(state(&world) == before);
}

#[test]
fn clones_keep_their_own_objects_while_lists_take_turns() {
    let mut world = peopled(Heights::new(IVec2::splat(200), DVec2::ONE, 0.0, |_| 0.0), 2000);
    let (mut expected, mut held) = (world.forest.objects().to_vec(), (world.clone(), world.forest.objects().to_vec()));
    for round in 0..60 {
        let index = round * 31 % expected.len();
        let before = Thing::Tree(expected[index]);
        expected[index].position.y += 1.0;
        world.apply(Edit::Things(vec![Change::replace(before, Thing::Tree(expected[index]))])).unwrap();
        assert!(world.forest.objects() == expected && held.0.forest.objects() == held.1);
        if round % 3 != 0 {
            held = (world.clone(), expected.clone());
        }
    }
}

#[test]
fn stands_stay_tight_and_shallow_as_objects_come_and_go() {
    let mut world = peopled(Heights::new(IVec2::splat(9), DVec2::ONE, 0.0, |_| 0.0), 0);
    let tree = |x: i32| Thing::Tree(Object { position: Vec3::X * x as f32, yaw_degrees: 0.0, scale: 1.0, kind: 0 });
    for first in (0..3000).step_by(10) {
        let mut changes = Vec::from_iter((first..first + 10).map(tree).map(Change::add));
        changes.extend([Change::remove(tree(first - 9)), Change::replace(tree(first - 8), tree(-first))]);
        world.apply(Edit::Things(changes)).unwrap();
    }
    assert_eq!((world.forest.objects().len(), world.forest.all().unwrap().objects.clone()), (2701, 0..2701));
    assert!(assert_sound(&world.forest, world.forest.all().unwrap()) < 24);

    let taller = TreeKind { height_m: 99.0, ..tree_kind() };
    world.apply(Edit::TreeKind { index: 0, kind: Some(taller) }).unwrap();
    assert_sound(&world.forest, world.forest.all().unwrap());
    world.apply(Edit::Things(world.things_in(&EVERYWHERE).into_iter().map(Change::remove).collect())).unwrap();
    assert!(world.forest.all().is_none());
}

#[test]
fn twins_go_one_at_a_time_and_decals_keep_their_order() {
    let mut world = peopled(Heights::new(IVec2::splat(9), DVec2::ONE, 0.0, |_| 0.0), 30);
    let twins = [Thing::Tree(world.forest.objects()[0]), Thing::Decal(world.decals.placed[0])];
    world.apply(Edit::Things(twins.map(Change::add).into())).unwrap();
    let before = state(&world);
    let inverse = world.apply(Edit::Things(twins.map(Change::remove).into())).unwrap();
    assert_eq!((world.forest.objects().len(), world.decals.placed.len()), (30, 3));
    world.apply(inverse).unwrap();
    let absent = twins.map(|twin| Change::replace(twin.moved_to(DVec3::MAX), twin));
    assert!(world.apply_for_patch(Edit::Things(absent.into())).unwrap().is_empty() && state(&world) == before);
}

#[test]
fn a_bad_edit_is_refused_whole() {
    let mut world = peopled(Heights::new(IVec2::splat(9), DVec2::ONE, 0.0, |_| 0.0), 30);
    let (before, tree, whole) = (state(&world), world.forest.objects()[0], world.heights.whole());
    let add = |thing| Edit::Things(vec![Change::remove(Thing::Tree(tree)), Change::add(thing)]);
    let mut other = World::bare(Heights::new(IVec2::splat(300), DVec2::ONE, 0.0, |_| 0.0));
    for (edit, cause) in [
        (heights_edit(whole, |cell| if cell.x == 3 { f32::NAN } else { 1.0 }), "a height would be NaN"),
        (heights_edit(Rect::new(IVec2::ONE, IVec2::splat(9)), |_| 1.0), "cut both to the map"),
        (Edit::Heights { area: whole, samples: vec![0.0] }, "do not fill"),
        (Edit::Paint { area: whole, paint: other.paint.clone() }, "another map"),
        (other.apply(heights_edit(whole, |_| 1.0)).unwrap(), "another map"),
        (add(Thing::Tree(Object { scale: 0.0, ..tree })), "the scale would be 0"),
        (add(Thing::Prop(Object { kind: 1, ..tree })), "add its kind first"),
        (add(Thing::Decal(decal(DVec3::NAN))), "a coordinate"),
        (add(Thing::Decal(Decal { picture: 1, ..decal(DVec3::ZERO) })), "no picture"),
        (Edit::Things(vec![Change::replace(Thing::Tree(tree), Thing::Prop(tree))]), "cannot turn into"),
        (Edit::TreeKind { index: 0, kind: None }, "in use"),
        (Edit::PropKind { index: 5, kind: None }, "does not suit"),
        (Edit::DecalPicture { index: 0, picture: None }, "no picture"),
        (Edit::Setting(Setting { clouds: Some(2.0), ..Setting::default() }), "clouds"),
        (Edit::Many(vec![heights_edit(whole, |_| 1.0), Edit::Water(Some(f64::INFINITY))]), "water"),
    ] {
        let error = world.apply(edit).err().expect(cause).to_string();
        assert!(error.contains(cause) && state(&world) == before && world.dirty == Dirty::default(), "{error}");
    }
}

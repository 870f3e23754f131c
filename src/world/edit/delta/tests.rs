use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2};
use proptest::prelude::*;

use super::*;
use crate::fuzzing::{Sample, fuzz};
use crate::math::random;
use crate::world::edit::tests::{EVERYWHERE, decal, levels, peopled};
use crate::world::import::tests::hills;
use crate::world::props::Shape;
use crate::world::store::Depot;
use crate::world::{Change, Edit, Heights, Object, Sun, rock};

pub fn land() -> World {
    peopled(Heights::new(IVec2::new(200, 150), DVec2::ONE, 0.1, hills), 300)
}

pub fn raise(world: &World, area: Rect, by_m: f32) -> Edit {
    let mut samples = vec![0.0; area.size().element_product() as usize];
    world.heights.read(0, area, &mut samples);
    Edit::Heights { area, samples: samples.iter().map(|height_m| height_m + by_m).collect() }
}

fn paint(world: &World, level: i32, area: Rect, material: usize) -> Edit {
    let mut paint = world.paint.clone();
    paint.cover.edit(level, area, |_, _| Cover::of(Some(material)));
    Edit::Paint { area: world.heights.whole(), paint }
}

fn standing(world: &World, x: f64, z: f64, kind: u32) -> Thing {
    let position = DVec3::new(x, world.heights.ground_under(DVec3::new(x, 0.0, z)), z).as_vec3();
    Thing::Prop(Object { position, yaw_degrees: 0.0, scale: 1.0, kind })
}

/// One of every sort in turn, as `seed` counts up.
pub fn some_edit(world: &World, seed: i32) -> Edit {
    let share = |axis| 0.5 + 0.5 * random(IVec2::new(seed, axis), 7);
    let corner = IVec2::new((160.0 * share(0)) as i32, (110.0 * share(1)) as i32);
    let (area, things) = (Rect::new(corner, IVec2::splat(39)), world.things_in(&EVERYWHERE));
    let thing = things[(share(2) * (things.len() - 1) as f32) as usize];
    match seed.rem_euclid(10) {
        0 | 1 => raise(world, area, 400.0 * share(3) - 200.0),
        2 => paint(world, (3.0 * share(3)) as i32 - 1, area, (9.0 * share(4)) as usize),
        3 => {
            let mut paint = world.paint.clone();
            paint.tint.edit(0, area, |_, _| Tint([seed as u8, 0, 0, 255]));
            Edit::Paint { area, paint }
        }
        4 => Edit::Things(vec![Change::remove(thing), Change::add(Thing::Decal(decal(thing.position() + 1.0)))]),
        5 => Edit::Things(vec![Change::replace(thing, thing.moved_to(thing.position() + 3.0))]),
        6 => {
            let (index, model) = (world.props.kinds().len(), rock(seed + 1, 0));
            let placed = Change::add(standing(world, corner.x.into(), corner.y.into(), index as u32));
            Edit::Many(vec![Edit::PropKind { index, kind: Some(Prop::new(model.into())) }, Edit::Things(vec![placed])])
        }
        7 => Edit::Water(Some(share(3).into())),
        8 => Edit::Setting(Setting {
            sun: Some(Sun { azimuth_degrees: seed.into(), elevation_degrees: 9.0 }),
            ..world.setting
        }),
        _ => Edit::Setting(Setting { haze: Some(share(3)), ..world.setting }),
    }
}

fn did(world: &mut World, edit: impl FnOnce(&World) -> Edit) -> Delta {
    let before = world.clone();
    let inverse = world.apply_for_patch(edit(&before)).unwrap();
    Delta::between(&before, world, &inverse)
}

fn sent(delta: &Delta) -> Delta {
    let depot = Depot::default();
    depot.unpack(depot.pack(delta).unwrap().bytes).unwrap().0
}

fn height_m(world: &World, x: i32, y: i32) -> f32 {
    let mut sample = [0.0];
    world.heights.read(0, Rect::new(IVec2::new(x, y), IVec2::ONE), &mut sample);
    sample[0]
}

fn material(world: &World, x: i32, y: i32) -> Option<usize> {
    let mut cover = [Cover::default()];
    world.paint.cover.read(0, Rect::new(IVec2::new(x, y), IVec2::ONE), &mut cover);
    cover[0].chief()
}

proptest! {
    #![proptest_config(crate::seeded_cases(30))]

    #[test]
    fn joined_sent_and_cut_up_it_does_what_the_edits_did_and_its_inverse_undoes_them(
        seeds in prop::collection::vec(0..1000, 1..7),
    ) {
        let (first, mut joined) = (land(), Delta::default());
        let (mut world, mut merger) = (first.clone(), Merger::new(first.clone()));
        for seed in seeds {
            let delta = did(&mut world, |world| some_edit(world, seed));
            merger.merge(&sent(&delta)).unwrap();
            joined.absorb(delta);
        }
        let (mut at_once, mut in_pieces) = (first.clone(), first.clone());
        at_once.merge(&sent(&joined)).unwrap();
        joined.clone().into_pieces(9000).iter().for_each(|piece| in_pieces.merge(&sent(piece)).unwrap());
        prop_assert!([merger.world(), &at_once].iter().all(|own| levels(&own.heights) == levels(&world.heights)));
        let hashes = [merger.world(), &at_once, &in_pieces].map(|own| own.hash().unwrap());
        prop_assert_eq!(hashes, [world.hash().unwrap(); 3]);

        world.merge(&joined.inverse()).unwrap();
        prop_assert_eq!(world.hash().unwrap(), first.hash().unwrap());
        prop_assert_eq!(world.heights.range_m(), first.heights.range_m());
    }
}

/// The record of one delta of every sort, whose parts are then in the `depot`.
pub fn records(depot: &Depot) -> Vec<Sample> {
    let record = |seed| depot.pack(&did(&mut land(), |world| some_edit(world, seed))).unwrap().bytes;
    (0..10).map(|seed| (format!("delta{seed}"), zstd::decode_all(&record(seed)[..]).unwrap())).collect()
}

#[test]
fn fuzzed_records_leave_a_sound_world_or_an_untouched_one() {
    let (depot, first) = (Depot::default(), land());
    fuzz(1200, records(&depot), |_, bytes| {
        let (mut world, (delta, _)) = (first.clone(), depot.unpack(zstd::bulk::compress(bytes, 1)?)?);
        let outcome = world.merge(&delta);
        if outcome.is_ok() {
            assert!(world.things_in(&EVERYWHERE).len() >= 359 && world.heights.range_m()[1].is_finite());
            // Its author may undo it.
            _ = world.merge(&delta.inverse());
        } else {
            assert!(world.dirty == first.dirty);
            assert!(Arc::ptr_eq(&world.props.kinds()[0].model, &first.props.kinds()[0].model));
        }
        outcome
    });
}

#[test]
fn overlapping_work_adds_up_and_an_undo_takes_out_only_its_own() {
    let (first, square) = (land(), |x| Rect::new(IVec2::new(x, 40), IVec2::splat(40)));
    let work = |x, by_m, id, setting| {
        let mut own = first.clone();
        let mut delta = did(&mut own, |world| raise(world, square(x), by_m));
        delta.absorb(did(&mut own, |world| paint(world, 0, square(x), id)));
        delta.absorb(did(&mut own, |world| {
            Edit::Things(vec![Change::add(standing(world, f64::from(x) / 10.0 + 64.0, 60.0, 0))])
        }));
        delta.absorb(did(&mut own, |_| Edit::Setting(setting)));
        delta
    };
    let ann = work(40, 8.0, 1, Setting { haze: Some(2.0), clouds: Some(0.1), ..first.setting });
    let bob = work(60, 16.0, 2, Setting { clouds: Some(0.9), ..first.setting });
    let mut world = first.clone();
    [&ann, &bob].into_iter().for_each(|delta| world.merge(delta).unwrap());
    let rises = |world: &World| [50, 70, 90].map(|x| (height_m(world, x, 60) - height_m(&first, x, 60)).round());
    let materials = |world: &World| [50, 70, 90].map(|x| material(world, x, 60));
    let rocks = |world: &World| [68.0, 70.0].map(|x| world.present(&[standing(world, x, 60.0, 0)]).pop());
    let is_rooted =
        |world: &World, thing: Thing| (thing.position().y - world.heights.ground_under(thing.position())).abs() < 0.76;
    assert_eq!((rises(&world), materials(&world)), ([8.0, 24.0, 16.0], [Some(1), Some(2), Some(2)]));
    assert!(rocks(&world).iter().all(|rock| is_rooted(&world, rock.unwrap())));

    world.merge(&ann.inverse()).unwrap();
    assert_eq!((rises(&world), materials(&world)), ([0.0, 16.0, 16.0], [None, Some(2), Some(2)]));
    assert_eq!((world.setting.haze, world.setting.clouds), (None, Some(0.9)));
    assert_eq!(rocks(&world).map(|rock| rock.is_some()), [false, true]);
    let things = world.things_in(&EVERYWHERE);
    assert!(things.len() == 361 && things.iter().all(|thing| is_rooted(&world, *thing)));
}

#[test]
fn two_users_who_add_a_model_at_once_each_place_their_own() {
    let (first, seeds) = (land(), [6, 16]);
    let deltas = seeds.map(|seed| did(&mut first.clone(), |world| some_edit(world, seed)));
    let mut world = first.clone();
    deltas.iter().for_each(|delta| world.merge(&sent(delta)).unwrap());
    assert_eq!(world.props.census(), [30, 1, 1]);
    let [ann, bob] = deltas;
    world.merge(&ann.inverse()).unwrap();
    assert_eq!(world.props.census(), [30, 0, 1]);
    world.merge(&bob.inverse()).unwrap();
    assert_eq!(world.props.census(), [30, 0]);
}

/// What no editor would make, with a word of the message that it gets.
#[cfg_attr(not(feature = "net"), expect(dead_code, reason = "the server's tests send them"))]
pub fn bad_deltas(world: &World) -> Vec<(Delta, &'static str)> {
    let placing = did(&mut world.clone(), |world| Edit::Things(vec![Change::add(standing(world, 9.0, 9.0, 0))]));
    let placed_at = |position: DVec3, ground_m| {
        let mut delta = placing.clone();
        let placed = delta.moves.list[0][1].as_mut().unwrap();
        (placed.thing, placed.ground_m) = (placed.thing.moved_to(position), ground_m);
        delta
    };
    let rising = |min, by_m| {
        let rise = Rise { area: Rect::new(min, IVec2::ONE), by_m: vec![by_m] };
        Delta { rises: Rises::of([rise], None), ..Delta::default() }
    };
    let page = Repaint { is_held: [true; 2], samples: vec![(0, [Cover(0), Cover(33)])] };
    vec![
        (placed_at(DVec3::NAN, None), "NaN"),
        (placed_at(DVec3::ONE, Some(f32::NAN)), "NaN"),
        (placed_at(DVec3::splat(1e30), None), "coordinate"),
        (rising(IVec2::ONE, f64::NAN), "NaN"),
        (rising(IVec2::ONE, 1e300), "height"),
        (rising(IVec2::splat(5000), 1.0), "page"),
        (Delta { cover: Repaints([([0, 900, 900], page)].into()), ..Delta::default() }, "off the map"),
        (Delta { water_m: Some([None, Some(f64::NAN)]), ..Delta::default() }, "NaN"),
    ]
}

#[test]
fn an_undo_neither_doubles_a_thing_nor_takes_back_what_another_has_made_of_a_kind() {
    let (first, thing) = (land(), land().things_in(&EVERYWHERE)[0]);
    let behaving = |world: &World, shape| {
        let mut kind = world.props.kinds()[0].clone();
        kind.behaviour.shape = shape;
        Edit::Many(vec![Edit::PropKind { index: 0, kind: Some(kind) }, Edit::Things(vec![Change::remove(thing)])])
    };
    let [ann, bob] = [Shape::Box, Shape::Sphere].map(|shape| did(&mut first.clone(), |world| behaving(world, shape)));
    let mut world = first.clone();
    [&ann, &bob, &ann.clone().inverse()].into_iter().for_each(|delta| world.merge(delta).unwrap());
    assert_eq!(world.props.kinds()[0].behaviour.shape, Shape::Sphere);
    world.merge(&bob.inverse()).unwrap();
    assert_eq!(world.hash().unwrap(), first.hash().unwrap());
}

/// It would take minutes if each were looked for among all.
#[test]
fn a_heap_of_things_in_one_place_comes_and_goes() {
    let mut world = land();
    let (first, one) = (world.hash().unwrap(), standing(&world, 9.0, 9.0, 0));
    let heap = (0..90_000).map(|index| Change::add(one.moved_to(one.position().with_y(f64::from(index % 999)))));
    let delta = did(&mut world, |_| Edit::Things(heap.collect()));
    world.merge(&delta.inverse()).unwrap();
    assert_eq!(world.hash().unwrap(), first);
}

//! The record of a delta, which is the same in a journal and on the network. Models and pictures are parts beside it.

use anyhow::{Result, ensure};
use glam::{IVec2, Vec3};
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::database::damaged;
use super::dressing::{DecalRecord, DecalsRecord};
use super::manifest::SettingRecord;
use super::objects::{ForestRecord, PropsRecord};
use super::parts::{Key, Packer, Unpacker, are_finite, decompressed, shrunk, sound};
use crate::math::Rect;
use crate::world::decals::{Decals, MAX_DECAL_PICTURES};
use crate::world::edit::delta::{Label, Listed, Moves, Placed, Repaint, Repaints, Rise, Rises, Swap};
use crate::world::forest::MAX_KINDS;
use crate::world::paint::Texel;
use crate::world::{Delta, Forest, Heights, Object, Props, Thing};

/// Of a record, before it is compressed.
pub const MAX_DELTA_BYTES: usize = 16 << 20;
const MAX_MOVES: usize = 100_000;
const MAX_PAGES: usize = 8192;
const MAX_SWAPS: usize = 1024;
const MAX_NAME_BYTES: usize = 255;

/// A delta as it is sent and stored.
pub struct Parcel {
    /// The delta itself, encoded.
    pub bytes: Vec<u8>,
    /// Of the parts that it needs.
    pub keys: Vec<Key>,
}

#[derive(Serialize, Deserialize)]
pub struct DeltaRecord {
    is_undo: bool,
    #[serde(deserialize_with = "few::<_, _, MAX_KINDS>")]
    trees: Vec<SwapRecord<ForestRecord>>,
    #[serde(deserialize_with = "few::<_, _, MAX_SWAPS>")]
    props: Vec<SwapRecord<PropsRecord>>,
    #[serde(deserialize_with = "few::<_, _, MAX_DECAL_PICTURES>")]
    pictures: Vec<SwapRecord<DecalsRecord>>,
    /// Each area, with the first byte of all its numbers, then the second and so on, since most are alike.
    #[serde(deserialize_with = "few::<_, _, MAX_PAGES>")]
    rises: Vec<([i32; 4], Vec<u8>)>,
    range_m: Option<[[f32; 2]; 2]>,
    #[serde(deserialize_with = "few::<_, _, MAX_PAGES>")]
    cover: Vec<RepaintRecord>,
    #[serde(deserialize_with = "few::<_, _, MAX_PAGES>")]
    tint: Vec<RepaintRecord>,
    painted: [i32; 4],
    #[serde(deserialize_with = "few::<_, _, MAX_MOVES>")]
    moves: Vec<[Option<PlacedRecord>; 2]>,
    water_m: Option<[Option<f64>; 2]>,
    setting: Option<[SettingRecord; 2]>,
}

/// The index, the label of what it replaces, and a list of the one new kind.
type SwapRecord<R> = (usize, Option<[u32; 2]>, Option<R>);

#[derive(Serialize, Deserialize)]
struct RepaintRecord {
    key: [i32; 3],
    is_held: [bool; 2],
    /// From each sample's place to the next.
    steps: Vec<u16>,
    /// Each as it was, then as it is.
    samples: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct PlacedRecord(ThingRecord, [u32; 2], Option<f32>);

/// An object is x, y, z, yaw and scale, and its kind.
#[derive(Serialize, Deserialize)]
enum ThingRecord {
    Tree([f32; 5], u32),
    Prop([f32; 5], u32),
    Decal(DecalRecord),
}

/// A list of at most `MOST` items. Each takes far more memory than the few bytes that can stand for it.
fn few<'de, D: Deserializer<'de>, T: Deserialize<'de>, const MOST: usize>(from: D) -> Result<Vec<T>, D::Error> {
    struct Few<T, const MOST: usize>(Vec<T>);
    impl<'de, T: Deserialize<'de>, const MOST: usize> Visitor<'de> for Few<T, MOST> {
        type Value = Vec<T>;

        fn expecting(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(to, "at most {MOST} items")
        }

        fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Vec<T>, A::Error> {
            while let Some(item) = items.next_element()? {
                if self.0.len() == MOST {
                    return Err(A::Error::invalid_length(MOST + 1, &self));
                }
                self.0.push(item);
            }
            Ok(self.0)
        }
    }
    from.deserialize_seq(Few::<T, MOST>(Vec::new()))
}

fn corners(Rect { min, max }: Rect) -> [i32; 4] {
    [min.x, min.y, max.x, max.y]
}

fn rect(corners @ [left, top, right, bottom]: [i32; 4]) -> Result<Rect> {
    sound(corners.iter().all(|corner| corner.unsigned_abs() < 1 << 30), "an area")?;
    Ok(Rect { min: IVec2::new(left, top), max: IVec2::new(right, bottom) })
}

impl DeltaRecord {
    pub fn of(delta: &Delta, packer: &Packer) -> Result<Self> {
        // Kinds are recorded as in a world, which here has no objects to sort into squares.
        let none = std::cell::LazyCell::new(|| Heights::new(IVec2::splat(2), glam::DVec2::ONE, 0.0, |_| 0.0));
        let rise = |Rise { area, by_m }: &Rise| {
            let bytes = (0..8).flat_map(|byte| by_m.iter().map(move |by_m| by_m.to_le_bytes()[byte]));
            (corners(*area), bytes.collect())
        };
        let pictures = |pictures| Decals { pictures, ..Decals::default() };
        Ok(Self {
            is_undo: delta.is_undo,
            trees: swap_records(&delta.trees, |one| ForestRecord::of(&Forest::new(one, Vec::new()), &none, packer))?,
            props: swap_records(&delta.props, |one| PropsRecord::of(&Props::new(one, Vec::new()), &none, packer))?,
            pictures: swap_records(&delta.pictures, |one| DecalsRecord::of(&pictures(one), packer, false))?,
            rises: delta.rises.pages.values().map(rise).collect(),
            range_m: delta.rises.range_m,
            cover: RepaintRecord::all_of(&delta.cover),
            tint: RepaintRecord::all_of(&delta.tint),
            painted: corners(delta.painted),
            moves: delta.moves.list.iter().map(|pair| pair.map(|placed| placed.map(PlacedRecord::of))).collect(),
            water_m: delta.water_m,
            setting: delta.setting.map(|pair| pair.map(SettingRecord::of)),
        })
    }

    pub fn write(&self) -> Result<Vec<u8>> {
        let bytes = postcard::to_vec(self)?;
        ensure!(bytes.len() <= MAX_DELTA_BYTES, "an edit is larger than the limit of {} MiB", MAX_DELTA_BYTES >> 20);
        shrunk(&bytes)
    }

    pub fn read(shrunk: &[u8]) -> Result<Self> {
        let length = zstd::zstd_safe::get_frame_content_size(shrunk).ok().flatten().and_then(|it| it.try_into().ok());
        let length = length.filter(|&length| length <= MAX_DELTA_BYTES).ok_or_else(|| damaged("an edit's length"))?;
        // Padding would be passed on, and stored.
        let is_bare = zstd::zstd_safe::find_frame_compressed_size(shrunk) == Ok(shrunk.len());
        sound(is_bare && shrunk.len() <= zstd::zstd_safe::compress_bound(length), "an edit's length")?;
        postcard::from_bytes(&decompressed(shrunk, length)?).map_err(damaged)
    }

    pub fn delta(self, unpacker: &Unpacker) -> Result<Delta> {
        let are_single = self.trees.iter().flat_map(|swap| &swap.2).all(ForestRecord::is_one_kind)
            && self.props.iter().flat_map(|swap| &swap.2).all(PropsRecord::is_one_kind)
            && self.pictures.iter().flat_map(|swap| &swap.2).all(DecalsRecord::is_one_picture);
        sound(are_single, "a kind")?;
        sound(are_finite(self.range_m.iter().flatten().flatten()), "the range of heights")?;
        let rise = |(area, bytes): ([i32; 4], Vec<u8>)| {
            let count = bytes.len() / 8;
            let by_m =
                (0..count).map(|index| f64::from_le_bytes(std::array::from_fn(|byte| bytes[byte * count + index])));
            Ok(Rise { area: rect(area)?, by_m: by_m.collect() })
        };
        let moved = |pair: [Option<PlacedRecord>; 2]| {
            let [before, after] = pair.map(|placed| placed.map(PlacedRecord::placed).transpose());
            Ok([before?, after?])
        };
        let settings = self.setting.map(|[before, after]| anyhow::Ok([before.setting()?, after.setting()?]));
        Ok(Delta {
            is_undo: self.is_undo,
            trees: swaps(self.trees, |one| Ok(one.forest(unpacker)?.kinds().to_vec()), |kind| &kind.name)?,
            props: swaps(self.props, |one| Ok(one.props(unpacker)?.kinds().to_vec()), |kind| &kind.name)?,
            pictures: swaps(self.pictures, |one| Ok(one.decals(unpacker)?.pictures), |picture| &picture.name)?,
            rises: Rises::of(self.rises.into_iter().map(rise).collect::<Result<Vec<_>>>()?, self.range_m),
            cover: RepaintRecord::repaints(self.cover)?,
            tint: RepaintRecord::repaints(self.tint)?,
            painted: rect(self.painted)?,
            moves: Moves::of(self.moves.into_iter().map(moved).collect::<Result<_>>()?),
            water_m: self.water_m,
            setting: settings.transpose()?,
        })
    }
}

fn swap_records<K: Listed, R>(swaps: &[Swap<K>], record: impl Fn(Vec<K>) -> Result<R>) -> Result<Vec<SwapRecord<R>>> {
    let of = |Swap { index, replaced, after, .. }: &Swap<K>| {
        let after = after.clone().map(|kind| record(vec![kind])).transpose()?;
        Ok((*index, replaced.map(|label| [label.name, label.shape]), after))
    };
    swaps.iter().map(of).collect()
}

fn swaps<K, R>(
    records: Vec<SwapRecord<R>>,
    kinds: impl Fn(R) -> Result<Vec<K>>,
    name: fn(&K) -> &String,
) -> Result<Vec<Swap<K>>> {
    let swap = |(index, replaced, record): SwapRecord<R>| {
        let after =
            record.map(|record| kinds(record)?.pop().ok_or_else(|| damaged("a kind is missing"))).transpose()?;
        // Exported tables list kinds by these names, and whoever reads those looks for files that are so called.
        let is_plain = |name: &String| name.len() <= MAX_NAME_BYTES && !name.contains(['/', '\\', '\0']);
        sound(after.as_ref().map(name).is_none_or(is_plain), "a kind's name")?;
        Ok(Swap { index, replaced: replaced.map(|[name, shape]| Label { name, shape }), before: None, after })
    };
    records.into_iter().map(swap).collect()
}

impl RepaintRecord {
    fn all_of<T: Texel>(repaints: &Repaints<T>) -> Vec<Self> {
        let record = |(&key, Repaint { is_held, samples }): (&[i32; 3], &Repaint<T>)| Self {
            key,
            is_held: *is_held,
            steps: samples.iter().scan(0, |last, &(place, _)| Some(place - std::mem::replace(last, place))).collect(),
            samples: bytemuck::cast_slice(&Vec::from_iter(samples.iter().flat_map(|&(_, pair)| pair))).to_vec(),
        };
        repaints.0.iter().map(record).collect()
    }

    fn repaints<T: Texel>(records: Vec<Self>) -> Result<Repaints<T>> {
        let repaint = |Self { key, is_held, steps, samples }| {
            sound(samples.len() == steps.len() * size_of::<[T; 2]>(), "a page of paint")?;
            let places = steps.into_iter().scan(0_u16, |place, step| {
                *place = place.saturating_add(step);
                Some(*place)
            });
            let pairs = samples.chunks_exact(size_of::<[T; 2]>()).map(bytemuck::pod_read_unaligned);
            Ok((key, Repaint { is_held, samples: places.zip(pairs).collect() }))
        };
        records.into_iter().map(repaint).collect::<Result<_>>().map(Repaints)
    }
}

impl PlacedRecord {
    fn of(Placed { thing, label, ground_m }: Placed) -> Self {
        let numbers = |Object { position: at, yaw_degrees, scale, .. }| [at.x, at.y, at.z, yaw_degrees, scale];
        let thing = match thing {
            Thing::Tree(tree) => ThingRecord::Tree(numbers(tree), tree.kind),
            Thing::Prop(prop) => ThingRecord::Prop(numbers(prop), prop.kind),
            Thing::Decal(decal) => ThingRecord::Decal(DecalRecord::of(&decal)),
        };
        Self(thing, [label.name, label.shape], ground_m)
    }

    fn placed(self) -> Result<Placed> {
        let Self(thing, [name, shape], ground_m) = self;
        let object = |[x, y, z, yaw_degrees, scale]: [f32; 5], kind| Object {
            position: Vec3::new(x, y, z),
            yaw_degrees,
            scale,
            kind,
        };
        let thing = match thing {
            ThingRecord::Tree(numbers, kind) => Thing::Tree(object(numbers, kind)),
            ThingRecord::Prop(numbers, kind) => Thing::Prop(object(numbers, kind)),
            ThingRecord::Decal(record) => Thing::Decal(record.decal()?),
        };
        Ok(Placed { thing, label: Label { name, shape }, ground_m })
    }
}

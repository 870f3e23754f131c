//! Trees, props and decals in a delta. They are found by their places on the map, since someone else may have moved
//! the ground under them.

use anyhow::{Context, Result};
use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::{self, Label, Listed};
use super::runs;
use crate::world::decals::{Decal, DecalPicture};
use crate::world::edit::thing::Places;
use crate::world::edit::{Change, checks};
use crate::world::forest::TreeKind;
use crate::world::{Object, Prop, Thing, World};

/// A trunk sinks by up to this much as the slope under it grows.
const SETTLING_M: f64 = 1.0;

/// A thing as its author saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed {
    pub thing: Thing,
    pub label: Label,
    /// If it stood on the ground: the height of that.
    pub ground_m: Option<f32>,
}

pub type Move = [Option<Placed>; 2];

#[derive(Clone, Default)]
pub struct Moves {
    pub list: Vec<Move>,
    /// Of what they leave, while later ones are being joined to them.
    places: Option<Places>,
}

/// Its sort, and its kind among those.
fn kind_of(thing: &Thing) -> (u8, usize) {
    match thing {
        Thing::Tree(tree) => (0, tree.kind as usize),
        Thing::Prop(prop) => (1, prop.kind as usize),
        Thing::Decal(decal) => (2, decal.picture as usize),
    }
}

fn with_kind(thing: Thing, kind: u32) -> Thing {
    match thing {
        Thing::Tree(tree) => Thing::Tree(Object { kind, ..tree }),
        Thing::Prop(prop) => Thing::Prop(Object { kind, ..prop }),
        Thing::Decal(decal) => Thing::Decal(Decal { picture: kind, ..decal }),
    }
}

fn on_map(thing: &Thing) -> Thing {
    thing.moved_to(thing.position().with_y(0.0))
}

fn ground_m(world: &World, thing: &Thing) -> f32 {
    world.heights.ground_under(thing.position()) as f32
}

fn placed(world: &World, things: Vec<Option<Thing>>) -> Vec<Option<Placed>> {
    let kinds = FxHashSet::from_iter(things.iter().flatten().map(kind_of));
    let label = |(sort, index): (u8, usize)| match sort {
        0 => TreeKind::all(world).get(index).map(Listed::label),
        1 => Prop::all(world).get(index).map(Listed::label),
        _ => DecalPicture::all(world).get(index).map(Listed::label),
    };
    let labels = FxHashMap::from_iter(kinds.into_iter().map(|kind| (kind, label(kind).unwrap_or_default())));
    let place = |thing: Thing| {
        let ground_m = Some(ground_m(world, &thing)).filter(|&ground_m| thing.stands_on(world, ground_m.into()));
        Placed { thing, label: labels[&kind_of(&thing)], ground_m }
    };
    things.into_par_iter().with_min_len(512).map(|thing| thing.map(place)).collect()
}

/// Gives each thing the number that its kind has in `world`, if it is there.
fn renumbering(world: &World) -> impl FnMut(&Placed) -> Option<Thing> {
    let mut numbers = FxHashMap::default();
    move |&Placed { thing, label, .. }| {
        let kind @ (sort, index) = kind_of(&thing);
        let find = [kinds::find::<TreeKind>, kinds::find::<Prop>, kinds::find::<DecalPicture>][usize::from(sort)];
        let number = *numbers.entry((kind, label)).or_insert_with(|| find(world, index, label));
        Some(with_kind(thing, number? as u32))
    }
}

/// Finds things at whatever height, each only once.
struct Finder<'a> {
    world: &'a World,
    taken: FxHashSet<(u8, usize)>,
    decals: Option<Places>,
}

impl<'a> Finder<'a> {
    fn new(world: &'a World) -> Self {
        Self { world, taken: FxHashSet::default(), decals: None }
    }

    /// The nearest to `wanted`'s height of those that `suits` accepts.
    fn take(&mut self, wanted: &Thing, suits: impl Fn(f64) -> bool) -> Option<Thing> {
        let (World { forest, props, decals, .. }, at, (sort, _)) = (self.world, wanted.position(), kind_of(wanted));
        let near: Vec<(usize, Thing)> = match wanted {
            Thing::Tree(_) => forest.around(at.xz(), at.xz()).map(|(index, it)| (index, Thing::Tree(*it))).collect(),
            Thing::Prop(_) => props.around(at.xz(), at.xz()).map(|(index, it)| (index, Thing::Prop(*it))).collect(),
            Thing::Decal(_) => {
                let all = || Places::of(decals.placed.iter().map(|decal| Some(Thing::Decal(*decal))));
                let indices = self.decals.get_or_insert_with(all).near(wanted);
                indices.iter().map(|&index| (index, Thing::Decal(decals.placed[index]))).collect()
            }
        };
        let is_free = |index: usize| !self.taken.contains(&(sort, index));
        let alike = near.into_iter().filter(|(index, own)| on_map(own) == on_map(wanted) && is_free(*index));
        // Ties go by height and not by the order of the list, which differs from peer to peer.
        let rank = |(_, own): &(usize, Thing)| [(own.position().y - at.y).abs(), own.position().y];
        let suitable = alike.filter(|(_, own)| suits(own.position().y));
        let (index, found) = suitable.min_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("heights are finite"))?;
        self.taken.insert((sort, index));
        Some(found)
    }
}

impl Moves {
    pub fn of(list: Vec<Move>) -> Self {
        Self { list, places: None }
    }

    pub fn between(before: &World, after: &World, inverses: &[Change]) -> Self {
        let (then, now) = inverses.iter().map(|inverse| (inverse.after, inverse.before)).unzip();
        Self::of(placed(before, then).into_iter().zip(placed(after, now)).map(Move::from).collect())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.list[..])
    }

    pub fn inverse(self) -> Self {
        Self::of(self.list.into_iter().map(|[before, after]| [after, before]).collect())
    }

    pub fn absorb(&mut self, later: Self) {
        let left = |[_, after]: &Move| after.map(|after| on_map(&after.thing));
        let list = &mut self.list;
        let places = self.places.get_or_insert_with(|| Places::of(list.iter().map(left)));
        let mut earlier = |[before, _]: &Move| places.take(&on_map(&(*before)?.thing), |index| left(&list[index]));
        for (earlier, later) in Vec::from_iter(later.list.iter().map(&mut earlier)).into_iter().zip(later.list) {
            places.add(left(&later), earlier.unwrap_or(list.len()));
            match earlier {
                Some(index) => list[index][1] = later[1],
                None => list.push(later),
            }
        }
    }

    pub fn track(&self, things: &mut [Thing]) {
        let found = |[before, _]: &Move| before.map(|before| on_map(&before.thing));
        let mut places = Places::of(self.list.iter().map(found).take_while(|_| !things.is_empty()));
        for thing in things {
            let index = places.take(&on_map(thing), |index| found(&self.list[index]));
            *thing = index.and_then(|index| self.list[index][1]).map_or(*thing, |after| after.thing);
        }
    }

    pub fn take_pieces(&mut self, most_bytes: usize) -> impl Iterator<Item = Self> + use<> {
        runs(std::mem::take(self).list, most_bytes, size_of_val).into_iter().map(Self::of)
    }

    /// For `world`, which is `earlier` with the delta's kinds and heights.
    pub fn changes(&self, earlier: &World, world: &World) -> Result<Vec<Change>> {
        let (mut as_it_was, mut as_it_is) = (renumbering(earlier), renumbering(world));
        let (mut finder, mut changes) = (Finder::new(world), Vec::with_capacity(self.list.len()));
        for [before, after] in &self.list {
            before.iter().chain(after).try_for_each(|placed| checks::thing(&placed.thing))?;
            let on_ground = |thing: Thing, placed: &Placed| {
                let rise_m =
                    placed.ground_m.map_or(0.0, |then_m| f64::from(ground_m(world, &thing)) - f64::from(then_m));
                thing.moved_to(thing.position() + DVec3::Y * rise_m)
            };
            let found = before.as_ref().map(|placed| {
                let thing = as_it_was(placed)?;
                let carried = || on_ground(thing, placed);
                finder.take(&thing, |y| y == thing.position().y).or_else(|| {
                    let carried = placed.ground_m.filter(|ground_m| ground_m.is_finite()).map(|_| carried())?;
                    finder.take(&carried, |y| (y - carried.position().y).abs() < SETTLING_M)
                })
            });
            if found == Some(None) {
                continue;
            }
            let new = |placed: &Placed| {
                let thing = as_it_is(placed).context("someone has taken that kind away; add it again")?;
                anyhow::Ok(on_ground(thing, placed))
            };
            changes.push(Change { before: found.flatten(), after: after.as_ref().map(new).transpose()? });
        }
        Ok(changes)
    }
}

impl World {
    /// Those of `things` that are still there, each at the height that it has now.
    pub fn present(&self, things: &[Thing]) -> Vec<Thing> {
        let mut finder = Finder::new(self);
        things.iter().filter_map(|thing| finder.take(thing, |_| true)).collect()
    }
}

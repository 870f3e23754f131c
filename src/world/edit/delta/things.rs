//! Trees, props and decals in a delta. They are found by their places on the map, since someone else may have moved
//! the ground under them.

use anyhow::Result;
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::{self, Label, Listed};
use super::runs;
use crate::world::decals::{Decal, DecalPicture};
use crate::world::edit::lookup::Lookup;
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
        let number = *numbers.entry((kind, label)).or_insert_with(|| find(world, index, label, false));
        Some(with_kind(thing, number? as u32))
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

    /// For `world`, which is `earlier` with the delta's kinds and heights. What is gone, or of a kind that is, is left out.
    pub fn changes(&self, earlier: &World, world: &World, is_undo: bool) -> Result<Vec<Change>> {
        self.list.iter().flatten().flatten().try_for_each(|placed| checks::thing(&placed.thing))?;
        let (mut as_it_was, mut as_it_is) = (renumbering(earlier), renumbering(world));
        let is_put_back = |[before, _]: &Move| is_undo && before.is_none();
        let sought = self.list.iter().filter_map(|pair| pair[usize::from(is_put_back(pair))]);
        let mut lookup = Lookup::new(world, sought.map(|placed| placed.thing));
        let on_ground = |thing: Thing, placed: &Placed| {
            let rise_m = placed.ground_m.map_or(0.0, |then_m| f64::from(ground_m(world, &thing)) - f64::from(then_m));
            thing.moved_to(thing.position() + DVec3::Y * rise_m)
        };
        let mut find = |thing: Thing, placed: &Placed| {
            let carried =
                |lookup: &mut Lookup| placed.ground_m.and_then(|_| lookup.take(&on_ground(thing, placed), SETTLING_M));
            lookup.take(&thing, 0.0).or_else(|| carried(&mut lookup)).map(|(_, found)| found)
        };
        let change = |pair @ [before, after]: &Move| {
            let before = if let Some(placed) = before { Some(find(as_it_was(placed)?, placed)?) } else { None };
            let Some(placed) = after else { return Some(Change { before, after: None }) };
            let thing = as_it_is(placed)?;
            // Two users may have deleted it at once, and the other may have undone that already.
            let is_back = is_put_back(pair) && find(thing, placed).is_some();
            (!is_back).then(|| Change { before, after: Some(on_ground(thing, placed)) })
        };
        Ok(self.list.iter().filter_map(change).collect())
    }
}

//! Finding many things in a world by value, each only once, however many of them stand in one place.

use std::collections::BTreeSet;

use glam::{DVec2, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::Thing;
use crate::world::population::{Kind, Population};
use crate::world::{Object, World};

/// For more places than this, going once through all that lies between them is quicker than a search for each.
const FEW_PLACES: usize = 256;

pub struct Lookup<'a> {
    world: &'a World,
    /// All that a thing is but its height, that height, and its index among its sort.
    left: BTreeSet<(u128, i64, usize)>,
}

/// Sorts as the heights do.
fn ordered(y: f64) -> i64 {
    let bits = (y + 0.0).to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn place(thing: &Thing) -> [u64; 2] {
    (thing.position().xz() + 0.0).to_array().map(|along| along.to_bits().rotate_right(29))
}

fn near<K: Kind>(population: &Population<K>, places: &[DVec2], of: fn(Object) -> Thing) -> Vec<(usize, Thing)> {
    let hull = places.iter().fold([DVec2::MAX, DVec2::MIN], |[min, max], &at| [min.min(at), max.max(at)]);
    let areas = if places.len() > FEW_PLACES { vec![hull] } else { places.iter().map(|&at| [at; 2]).collect() };
    let wanted = FxHashSet::from_iter(places.iter().map(|at| (at.as_vec2() + 0.0).to_array().map(f32::to_bits)));
    let around = areas.into_iter().flat_map(|[min, max]| population.around(min, max));
    let there =
        around.filter(|(_, object)| wanted.contains(&(object.position.xz() + 0.0).to_array().map(f32::to_bits)));
    there.map(|(index, object)| (index, of(*object))).collect()
}

impl<'a> Lookup<'a> {
    /// It can find only what stands where one of `wanted` does on the map.
    pub fn new(world: &'a World, wanted: impl Iterator<Item = Thing>) -> Self {
        let (mut trees, mut props, mut decals, mut seen) =
            (Vec::new(), Vec::new(), FxHashSet::default(), FxHashSet::default());
        for thing in wanted.filter(|thing| seen.insert((std::mem::discriminant(thing), place(thing)))) {
            match thing {
                Thing::Tree(_) => trees.push(thing.position().xz()),
                Thing::Prop(_) => props.push(thing.position().xz()),
                Thing::Decal(_) => drop(decals.insert(place(&thing))),
            }
        }
        let all_decals = world.decals.placed.iter().take_while(|_| !decals.is_empty()).copied().map(Thing::Decal);
        let found = near(&world.forest, &trees, Thing::Tree).into_iter().chain(near(&world.props, &props, Thing::Prop));
        let found = found.chain(all_decals.enumerate().filter(|(_, decal)| decals.contains(&place(decal))));
        Self { world, left: found.map(|(index, thing)| (thing.digest(), ordered(thing.position().y), index)).collect() }
    }

    /// The thing that is like `wanted` and nearest to its height, if that is `within_m`, with its index.
    pub fn take(&mut self, wanted: &Thing, within_m: f64) -> Option<(usize, Thing)> {
        let (digest, y) = (wanted.digest(), wanted.position().y);
        let thing = |index: usize| match wanted {
            Thing::Tree(_) => Thing::Tree(self.world.forest.objects()[index]),
            Thing::Prop(_) => Thing::Prop(self.world.props.objects()[index]),
            Thing::Decal(_) => Thing::Decal(self.world.decals.placed[index]),
        };
        let (at, gap_m) =
            ((digest, ordered(y), 0), |&&(_, _, index): &&(u128, i64, usize)| (thing(index).position().y - y).abs());
        let beside = [self.left.range(..at).next_back(), self.left.range(at..).next()].into_iter().flatten();
        let alike = beside.filter(|entry| entry.0 == digest && gap_m(entry) <= within_m);
        let entry @ (_, _, index) = *alike.min_by(|a, b| gap_m(a).total_cmp(&gap_m(b)))?;
        self.left.remove(&entry);
        Some((index, thing(index)))
    }
}

impl World {
    /// Those of `things` that are still there, each at the height that it has now.
    pub fn present(&self, things: &[Thing]) -> Vec<Thing> {
        let mut lookup = Lookup::new(self, things.iter().copied());
        things.iter().filter_map(|thing| Some(lookup.take(thing, f64::INFINITY)?.1)).collect()
    }
}

//! Kinds of tree, models and decals' pictures in a delta. Two users may add one at once, so their numbers are only hints.

use std::sync::Arc;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::world::decals::DecalPicture;
use crate::world::forest::TreeKind;
use crate::world::props::Behaviour;
use crate::world::{Edit, Prop, World};

/// Tells kinds apart without looking at all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label {
    pub name: u32,
    pub shape: u32,
}

/// Adds, replaces or drops a kind.
#[derive(Clone)]
pub struct Swap<K> {
    pub index: usize,
    pub replaced: Option<Label>,
    /// Only its author has this.
    pub before: Option<K>,
    pub after: Option<K>,
}

pub trait Listed: Clone {
    fn all(world: &World) -> &[Self];
    fn edit(index: usize, kind: Option<Self>) -> Edit;
    fn label(&self) -> Label;
    /// Whether one is a clone of the other.
    fn is(&self, other: &Self) -> bool;
}

fn label(name: &str, shape: u32) -> Label {
    Label { name: xxh3_64(name.as_bytes()) as u32, shape }
}

impl Listed for TreeKind {
    fn all(world: &World) -> &[Self] {
        world.forest.kinds()
    }

    fn edit(index: usize, kind: Option<Self>) -> Edit {
        Edit::TreeKind { index, kind }
    }

    fn label(&self) -> Label {
        label(&self.name, self.recipe_digest)
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tree, &other.tree) && self.name == other.name
    }
}

impl Listed for Prop {
    fn all(world: &World) -> &[Self] {
        world.props.kinds()
    }

    fn edit(index: usize, kind: Option<Self>) -> Edit {
        Edit::PropKind { index, kind }
    }

    fn label(&self) -> Label {
        let firsts = self.model.meshes.iter().map(|mesh| mesh.vertices[0].position.element_sum().to_bits());
        let Behaviour { solidity, shape, clip } = self.behaviour;
        let numbers =
            firsts.chain([self.model.triangles() as u32, solidity as u32, shape as u32, clip.unwrap_or(u32::MAX)]);
        label(&self.name, xxh3_64(bytemuck::cast_slice(&Vec::from_iter(numbers))) as u32)
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model) && self.name == other.name && self.behaviour == other.behaviour
    }
}

impl Listed for DecalPicture {
    fn all(world: &World) -> &[Self] {
        &world.decals.pictures
    }

    fn edit(index: usize, picture: Option<Self>) -> Edit {
        Edit::DecalPicture { index, picture }
    }

    /// Its name is a path until it is saved or sent, so it goes by its texels alone.
    fn label(&self) -> Label {
        let hash = xxh3_64(&self.texels);
        Label { name: (hash >> 32) as u32, shape: hash as u32 }
    }

    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.texels, &other.texels)
    }
}

/// The kind that had this index and label. Unless it must be the same, one that has been changed since goes by its name.
pub fn find<K: Listed>(world: &World, index: usize, wanted: Label, must_be_same: bool) -> Option<usize> {
    let kinds = K::all(world);
    let there = kinds.get(index).map(K::label);
    if there == Some(wanted) {
        return Some(index);
    }
    kinds
        .iter()
        .rposition(|kind| kind.label() == wanted)
        .or(there.filter(|it| !must_be_same && it.name == wanted.name).and(Some(index)))
}

pub fn swaps<K: Listed>(before: &World, after: &World) -> Vec<Swap<K>> {
    let [before, after] = [before, after].map(K::all);
    let is_kept = |index: &usize| before.get(*index).zip(after.get(*index)).is_some_and(|(a, b)| a.is(b));
    let swap = |index| {
        let [before, after] = [before, after].map(|kinds| kinds.get(index).cloned());
        Swap { index, replaced: before.as_ref().map(K::label), before, after }
    };
    (0..after.len()).chain((after.len()..before.len()).rev()).filter(|index| !is_kept(index)).map(swap).collect()
}

pub fn inverse<K: Listed>(swaps: Vec<Swap<K>>) -> Vec<Swap<K>> {
    let invert = |Swap { index, before, after, .. }: Swap<K>| Swap {
        index,
        replaced: after.as_ref().map(K::label),
        before: after,
        after: before,
    };
    swaps.into_iter().rev().map(invert).collect()
}

/// Adds and replaces.
pub fn put<K: Listed>(world: &mut World, swaps: &[Swap<K>], is_undo: bool) -> Result<()> {
    for (swap, kind) in swaps.iter().filter_map(|swap| Some((swap, swap.after.as_ref()?))) {
        let (kinds, label) = (K::all(world), kind.label());
        let index = match swap.replaced {
            Some(replaced) => find::<K>(world, swap.index, replaced, is_undo),
            // Someone else was quicker to add the same, or their objects kept it from being dropped.
            None if swap.index != kinds.len() && kinds.iter().any(|known| known.label() == label) => None,
            None => Some(kinds.len()),
        };
        index.map(|index| world.apply(K::edit(index, Some(kind.clone())))).transpose()?;
    }
    Ok(())
}

pub fn drop_unused<K: Listed>(world: &mut World, swaps: &[Swap<K>]) {
    for swap in swaps.iter().filter(|swap| swap.after.is_none()) {
        if let Some(index) = swap.replaced.and_then(|label| find::<K>(world, swap.index, label, true)) {
            // This fails, as it should, if someone else has used it or added one after it.
            let _ = world.apply(K::edit(index, None));
        }
    }
}

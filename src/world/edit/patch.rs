//! The parts of a world that an edit replaced. Patches join, so a stroke keeps each part once however long it lasts.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::IVec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ground::Kept;
use super::lookup::Lookup;
use super::thing::Places;
use super::{Change, Dirty, Thing};
use crate::math::{Aabb, Rect};
use crate::world::decals::{DECAL_TEXELS, Decal, DecalPicture, Decals, MAX_DECALS};
use crate::world::forest::TreeKind;
use crate::world::paint::{Cover, Layer, Page, PageKey, Paint, Texel, Tint};
use crate::world::population::{Kind, MAX_OBJECTS, Population};
use crate::world::{Object, Prop, Setting, Shared, World};

/// About, with its levels and textures.
const TREE_KIND_BYTES: usize = 8 << 20;
/// For a table's entry and an allocation.
const OVERHEAD_BYTES: usize = 96;

type Pages<T> = FxHashMap<PageKey, Option<Page<T>>>;

/// The parts of a world that edits have replaced, kept so that they can be put back.
#[derive(Clone, Default)]
pub struct Patch {
    /// Of the map, if there are pages of it.
    pub(super) size: Option<IVec2>,
    pub(super) heights: Option<Kept>,
    cover: Pages<Cover>,
    tint: Pages<Tint>,
    pub(super) painted: Rect,
    /// Those of decals only tell what became of each.
    pub(super) changes: Vec<Change>,
    /// Of the changes' `before`, while later patches are being joined to this.
    places: Option<Places>,
    /// Whole, which keeps their order.
    pub(super) decals: Option<Shared<Decals>>,
    pub(super) tree_kinds: Option<Arc<[TreeKind]>>,
    pub(super) prop_kinds: Option<Arc<[Prop]>>,
    pub(super) water_m: Option<Option<f64>>,
    pub(super) setting: Option<Setting>,
}

impl Patch {
    pub(super) fn of_changes(changes: Vec<Change>, decals: &Shared<Decals>) -> Self {
        let decal = |thing: Option<Thing>| if let Some(Thing::Decal(decal)) = thing { Some(decal) } else { None };
        if changes.iter().all(|change| decal(change.before).or(decal(change.after)).is_none()) {
            return Self { changes, ..Self::default() };
        }
        let (mut places, mut found) = (Places::of(changes.iter().map(|change| change.before)), FxHashSet::default());
        let mut placed = Vec::from_iter(decals.placed.iter().filter_map(|&own| {
            let Some(index) = places.take(&Thing::Decal(own), |index| changes[index].before) else { return Some(own) };
            found.insert(index);
            decal(changes[index].after)
        }));
        placed.extend(changes.iter().filter(|change| change.before.is_none()).filter_map(|change| decal(change.after)));
        let is_real = |(index, change): &(usize, Change)| decal(change.before).is_none() || found.contains(index);
        let changes = changes.into_iter().enumerate().filter(is_real).map(|(_, change)| change).collect();
        let (pictures, files) = (decals.pictures.clone(), decals.files.clone());
        let decals = (placed != decals.placed).then(|| Decals { placed, pictures, files }.into());
        Self { changes, decals, ..Self::default() }
    }

    /// Whether applying it would change nothing.
    pub fn is_empty(&self) -> bool {
        let has_kinds = self.decals.is_some() || self.tree_kinds.is_some() || self.prop_kinds.is_some();
        self.size.is_none() && self.changes.is_empty() && !has_kinds && self.water_m.is_none() && self.setting.is_none()
    }

    /// Makes this inverse undo a later edit as well, whose inverse is `later`.
    pub fn absorb(&mut self, later: Self) {
        match (&mut self.heights, later.heights) {
            (Some(kept), Some(later)) => kept.absorb(later),
            (kept @ None, later) => *kept = later,
            _ => {}
        }
        later.cover.into_iter().for_each(|(key, page)| _ = self.cover.entry(key).or_insert(page));
        later.tint.into_iter().for_each(|(key, page)| _ = self.tint.entry(key).or_insert(page));
        (self.size, self.painted) = (self.size.or(later.size), self.painted.hull(later.painted));
        (self.water_m, self.setting) = (self.water_m.or(later.water_m), self.setting.or(later.setting));
        self.decals = self.decals.take().or(later.decals);
        self.tree_kinds = self.tree_kinds.take().or(later.tree_kinds);
        self.prop_kinds = self.prop_kinds.take().or(later.prop_kinds);

        let changes = &mut self.changes;
        let places = self.places.get_or_insert_with(|| Places::of(changes.iter().map(|change| change.before)));
        let earlier = later.changes.iter().map(|change| places.take(&change.after?, |index| changes[index].before));
        for (earlier, change) in Vec::from_iter(earlier).into_iter().zip(later.changes) {
            places.add(change.before, earlier.unwrap_or(changes.len()));
            match earlier {
                Some(index) => changes[index].before = change.before,
                None => changes.push(change),
            }
        }
    }

    /// Frees what only `absorb` needs.
    pub fn compact(&mut self) {
        self.places = None;
        self.changes.retain(|change| change.before.or(change.after).is_some());
        self.changes.shrink_to_fit();
    }

    /// Turns things as they were before the edit whose inverse this is into what they became.
    pub fn track(&self, things: &mut Vec<Thing>) {
        if !things.is_empty() {
            let mut places = Places::of(self.changes.iter().map(|change| change.after));
            things.retain_mut(|thing| match places.take(thing, |index| self.changes[index].after) {
                Some(index) => self.changes[index].before.map(|now| *thing = now).is_some(),
                None => true,
            });
        }
    }

    /// About how much memory it holds that `world` does not.
    pub fn bytes(&self, world: &World) -> usize {
        fn of_pages<T>(pages: &Pages<T>) -> usize {
            pages.values().map(|page| OVERHEAD_BYTES + page.as_deref().map_or(0, size_of_val)).sum()
        }
        let trees = self.tree_kinds.iter().flat_map(|kinds| kinds.iter());
        let trees = trees.filter(|old| !world.forest.kinds().iter().any(|kind| Arc::ptr_eq(&kind.tree, &old.tree)));
        let props = self.prop_kinds.iter().flat_map(|kinds| kinds.iter());
        let props = props.filter(|old| !world.props.kinds().iter().any(|kind| Arc::ptr_eq(&kind.model, &old.model)));
        let pictures = self.decals.iter().flat_map(|decals| &decals.pictures);
        let pictures = pictures.filter(|old| !world.decals.pictures.iter().any(|picture| is_same(picture, old)));
        size_of::<Self>()
            + self.heights.as_ref().map_or(0, Kept::bytes)
            + of_pages(&self.cover)
            + of_pages(&self.tint)
            + size_of_val(&self.changes[..])
            + self.decals.as_ref().map_or(0, |decals| decals.placed.capacity() * size_of::<Decal>())
            + trees.count() * TREE_KIND_BYTES
            + props.map(Prop::bytes).sum::<usize>()
            + pictures.count() * 4 * DECAL_TEXELS.pow(2) as usize
    }
}

/// The changes to one population, with the objects that they replace found.
#[derive(Default)]
struct Located {
    changes: Vec<(Option<usize>, Option<Object>)>,
    taken: FxHashSet<usize>,
}

impl Located {
    fn check<K: Kind>(&self, population: &Population<K>, kinds: Option<&[K]>, what: &str) -> Result<()> {
        let (objects, kinds) = (population.objects(), kinds.unwrap_or(population.kinds()).len());
        let added = || self.changes.iter().filter_map(|&(_, object)| object);
        let count = objects.len() - self.taken.len() + added().count();
        ensure!(count <= MAX_OBJECTS, "there would be {count} {what}s, past the limit of {MAX_OBJECTS}; remove some");
        let is_kindless = |object: &Object| object.kind as usize >= kinds;
        ensure!(
            !added().any(|object| is_kindless(&object)),
            "a {what} is of no kind of the {kinds}; add its kind first"
        );
        let is_orphan = |(index, object)| is_kindless(object) && !self.taken.contains(&index);
        let is_in_use = kinds < population.kinds().len() && objects.iter().enumerate().any(is_orphan);
        ensure!(!is_in_use, "that kind of {what} is in use; remove every {what} of it first");
        Ok(())
    }
}

impl World {
    pub(super) fn repaint(&mut self, area: Rect, paint: Paint) -> Result<Patch> {
        ensure!(paint.fits(&self.paint), "this paint is that of another map; start from a clone of the world's");
        let inverse = self.exchange_paint(area.intersection(self.heights.whole()), paint);
        Ok(Patch { size: (inverse.cover.len() + inverse.tint.len() > 0).then(|| self.heights.size()), ..inverse })
    }

    /// Returns the inverse. Nothing is changed until all has been checked.
    pub(super) fn patch(&mut self, patch: &Patch) -> Result<Patch> {
        ensure!(patch.size.is_none_or(|size| size == self.heights.size()), "this undoes an edit of another map");
        let ([trees, props], changes) = self.locate(&patch.changes)?;
        trees.check(&self.forest, patch.tree_kinds.as_deref(), "tree")?;
        props.check(&self.props, patch.prop_kinds.as_deref(), "prop")?;
        if let Some(Decals { placed, pictures, .. }) = patch.decals.as_deref() {
            ensure!(
                placed.len() <= MAX_DECALS,
                "there would be more than the limit of {MAX_DECALS} decals; remove some"
            );
            let have_pictures = placed.iter().all(|decal| (decal.picture as usize) < pictures.len());
            ensure!(have_pictures, "a decal would have no picture; add the picture first, or remove the decal");
        }
        let mut inverse = Patch::default();
        if patch.cover.len() + patch.tint.len() > 0 {
            let (cover, tint) =
                (with_pages(&self.paint.cover, &patch.cover)?, with_pages(&self.paint.tint, &patch.tint)?);
            inverse = self.exchange_paint(patch.painted, Paint { cover, tint });
        }

        let mut dirty = Dirty {
            heights: patch.heights.iter().flat_map(Kept::areas).fold(Rect::default(), Rect::hull),
            trees: !trees.changes.is_empty() || patch.tree_kinds.is_some(),
            props: !props.changes.is_empty() || patch.prop_kinds.is_some(),
            casters: self.casters(patch, changes.iter().filter_map(|change| change.after)),
            tree_kinds: patch.tree_kinds.is_some(),
            prop_kinds: patch.prop_kinds.is_some(),
            water: patch.water_m.is_some(),
            ..Dirty::default()
        };
        inverse.tree_kinds = patch.tree_kinds.as_ref().map(|_| self.forest.kinds().into());
        inverse.prop_kinds = patch.prop_kinds.as_ref().map(|_| self.props.kinds().into());
        self.forest.change(patch.tree_kinds.clone(), &trees.changes);
        self.props.change(patch.prop_kinds.clone(), &props.changes);
        let casters = self.casters(patch, changes.iter().filter_map(|change| change.before));
        inverse.heights = patch.heights.as_ref().map(|kept| self.heights.restore(kept));
        inverse.decals = patch.decals.clone().map(|decals| std::mem::replace(&mut self.decals, decals));
        inverse.water_m = patch.water_m.map(|level_m| std::mem::replace(&mut self.water_m, level_m));
        inverse.setting = patch.setting.map(|setting| std::mem::replace(&mut self.setting, setting));
        if let Some((then, now)) = inverse.decals.as_ref().map(|decals| (&decals.pictures, &self.decals.pictures)) {
            dirty.decal_pictures = then.len() != now.len() || then.iter().zip(now).any(|(a, b)| !is_same(a, b));
        }
        self.dirty.add(dirty);
        self.dirty.add(Dirty { casters, ..Dirty::default() });
        Ok(Patch { size: patch.size, changes, ..inverse })
    }

    /// Returns the changes to the trees and to the props, and the inverses of all that will take place.
    fn locate(&self, changes: &[Change]) -> Result<([Located; 2], Vec<Change>)> {
        let ([mut trees, mut props], mut inverses) = (<[Located; 2]>::default(), Vec::with_capacity(changes.len()));
        let objects =
            changes.iter().filter_map(|change| change.before).filter(|thing| !matches!(thing, Thing::Decal(_)));
        let mut lookup = Lookup::new(self, objects);
        for &Change { before, after } in changes.iter().filter(|change| change.before != change.after) {
            let sorts = before.zip(after).map(|(a, b)| [a, b].map(|thing| std::mem::discriminant(&thing)));
            ensure!(
                sorts.is_none_or(|[a, b]| a == b),
                "trees, props and decals cannot turn into each other; remove and add"
            );
            let object = if let Some(Thing::Tree(object) | Thing::Prop(object)) = after { Some(object) } else { None };
            let located = match before.or(after) {
                Some(Thing::Tree(_)) => &mut trees,
                Some(Thing::Prop(_)) => &mut props,
                _ => {
                    inverses.push(Change { before: after, after: before });
                    continue;
                }
            };
            let index = before.and_then(|before| lookup.take(&before, 0.0)).map(|(index, _)| index);
            if before.is_some() == index.is_some() {
                located.taken.extend(index);
                located.changes.push((index, object));
                inverses.push(Change { before: after, after: before });
            }
        }
        Ok(([trees, props], inverses))
    }

    /// Around the trees and props among `things`, and all whose kinds `patch` replaces.
    fn casters(&self, patch: &Patch, things: impl Iterator<Item = Thing>) -> Option<Aabb> {
        let forest = self.forest.all().filter(|_| patch.tree_kinds.is_some());
        let stands = forest.into_iter().chain(self.props.all().filter(|_| patch.prop_kinds.is_some()));
        let objects = things.filter(|thing| !matches!(thing, Thing::Decal(_))).map(|thing| thing.bounds(self));
        objects.chain(stands.map(|stand| stand.bounds)).reduce(Aabb::hull)
    }

    fn exchange_paint(&mut self, painted: Rect, paint: Paint) -> Patch {
        fn replaced<T: Texel>(now: &Layer<T>, then: &Layer<T>) -> Pages<T> {
            now.changed_since(then).into_iter().map(|key| (key, then.page(key).cloned())).collect()
        }
        let (cover, tint) = (replaced(&paint.cover, &self.paint.cover), replaced(&paint.tint, &self.paint.tint));
        if cover.len() + tint.len() > 0 {
            (self.paint, self.dirty.paint) = (paint, self.dirty.paint.hull(painted));
        }
        Patch { cover, tint, painted, ..Patch::default() }
    }
}

fn with_pages<T: Texel>(layer: &Layer<T>, pages: &Pages<T>) -> Result<Layer<T>> {
    let mut layer = layer.clone();
    pages.iter().try_for_each(|(&key, page)| layer.set_page(key, page.clone())).map(|()| layer)
}

fn is_same(a: &DecalPicture, b: &DecalPicture) -> bool {
    Arc::ptr_eq(&a.texels, &b.texels)
}

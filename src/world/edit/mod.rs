//! Every change to a world is an [`Edit`], and applying one gives its inverse.

mod checks;
pub(crate) mod delta;
mod ground;
mod lookup;
mod patch;
#[cfg(test)]
pub(crate) mod tests;
mod thing;

use std::sync::Arc;

use anyhow::{Result, ensure};

pub use delta::{Delta, Merger};
pub use ground::sunk_m;
pub use patch::Patch;
pub use thing::{Change, Thing};

use super::decals::{DecalPicture, Decals, MAX_DECAL_PICTURES};
use super::forest::{MAX_KINDS, TreeKind};
use super::paint::Paint;
use super::{Prop, Setting, World};
use crate::math::{Aabb, Rect};

/// A change to a world. [`World::apply`] makes it, and returns its exact inverse.
#[derive(Clone)]
pub enum Edit {
    /// New rows for an area of level 0. What stands on the ground there follows it.
    Heights {
        /// In samples.
        area: Rect,
        /// Metres, row by row from the north-west corner.
        samples: Vec<f32>,
    },
    /// A clone of the world's paint that has been changed within `area` of level 0.
    Paint {
        /// In samples of the heights.
        area: Rect,
        /// The whole of it, after the change.
        paint: Paint,
    },
    /// All at once: each `before` is looked for in the world as it was.
    Things(Vec<Change>),
    /// Adds a kind at the end, replaces one, or drops the last if nothing is of that kind.
    TreeKind {
        /// Into the forest's kinds. One past the last adds.
        index: usize,
        /// `None` drops it.
        kind: Option<TreeKind>,
    },
    /// As `TreeKind`, for the props.
    PropKind {
        /// Into the props' kinds. One past the last adds.
        index: usize,
        /// `None` drops it.
        kind: Option<Prop>,
    },
    /// As `TreeKind`, for the decals' pictures.
    DecalPicture {
        /// Into those pictures. One past the last adds.
        index: usize,
        /// `None` drops it.
        picture: Option<DecalPicture>,
    },
    /// Its level in metres, or `None` to drain it.
    Water(Option<f64>),
    /// Replaces the whole of it.
    Setting(Setting),
    /// In turn.
    Many(Vec<Edit>),
    /// An inverse, for the world as the edit left it.
    Patch(Box<Patch>),
}

/// What has changed since the renderer last looked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dirty {
    /// Samples of level 0, without margins.
    pub heights: Rect,
    /// Likewise.
    pub paint: Rect,
    /// Some were added, moved or removed.
    pub trees: bool,
    /// Likewise.
    pub props: bool,
    /// Around the trees and props that changed, as they were and as they are.
    pub casters: Option<Aabb>,
    /// The list of kinds has changed.
    pub tree_kinds: bool,
    /// Likewise.
    pub prop_kinds: bool,
    /// The list of pictures has changed.
    pub decal_pictures: bool,
    /// It has come, gone or changed its level.
    pub water: bool,
}

impl Dirty {
    /// All that edits can change in `world`.
    pub fn everything(world: &World) -> Self {
        let (whole, [trees, props, tree_kinds, prop_kinds, decal_pictures, water]) = (world.heights.whole(), [true; 6]);
        Self {
            heights: whole,
            paint: whole,
            trees,
            props,
            casters: None,
            tree_kinds,
            prop_kinds,
            decal_pictures,
            water,
        }
    }

    /// Makes it cover both.
    pub fn add(&mut self, other: Self) {
        *self = Self {
            heights: self.heights.hull(other.heights),
            paint: self.paint.hull(other.paint),
            trees: self.trees | other.trees,
            props: self.props | other.props,
            casters: self.casters.into_iter().chain(other.casters).reduce(Aabb::hull),
            tree_kinds: self.tree_kinds | other.tree_kinds,
            prop_kinds: self.prop_kinds | other.prop_kinds,
            decal_pictures: self.decal_pictures | other.decal_pictures,
            water: self.water | other.water,
        }
    }
}

impl World {
    /// All or nothing. Returns the exact inverse.
    pub fn apply(&mut self, edit: Edit) -> Result<Edit> {
        self.apply_for_patch(edit).map(|inverse| Edit::Patch(inverse.into()))
    }

    /// `apply`, for a history that joins inverses.
    pub fn apply_for_patch(&mut self, edit: Edit) -> Result<Patch> {
        let mut patch = Patch::default();
        match edit {
            Edit::Heights { area, samples } => {
                let inverse = self.sculpt(&[(area, &samples)])?;
                self.heights.pyramid.refresh(Vec::from_iter(Some(area).filter(|area| !area.is_empty())));
                return Ok(inverse);
            }
            Edit::Paint { area, paint } => return self.repaint(area, paint),
            Edit::Things(changes) => {
                changes.iter().filter_map(|change| change.after.as_ref()).try_for_each(checks::thing)?;
                patch = Patch::of_changes(changes, &self.decals);
            }
            Edit::TreeKind { index, kind } => {
                patch.tree_kinds = Some(spliced(self.forest.kinds(), index, kind, MAX_KINDS, "kinds of tree")?);
            }
            Edit::PropKind { index, kind } => {
                patch.prop_kinds = Some(spliced(self.props.kinds(), index, kind, usize::MAX, "models")?);
            }
            Edit::DecalPicture { index, picture } => {
                picture.iter().try_for_each(checks::picture)?;
                let pictures = spliced(&self.decals.pictures, index, picture, MAX_DECAL_PICTURES, "pictures")?.to_vec();
                patch.decals = Some(Decals { pictures, ..Decals::clone(&self.decals) }.into());
            }
            Edit::Water(level_m) => patch.water_m = Some(checks::water(level_m)?).filter(|&new| new != self.water_m),
            Edit::Setting(setting) => {
                patch.setting = Some(checks::setting(setting)?).filter(|&new| new != self.setting)
            }
            Edit::Many(edits) => {
                let mut draft = self.clone();
                edits.into_iter().try_for_each(|edit| draft.apply_for_patch(edit).map(|own| patch.absorb(own)))?;
                *self = draft;
                return Ok(patch);
            }
            Edit::Patch(patch) => return self.patch(&patch),
        }
        self.patch(&patch)
    }

    /// What has changed since the last call, for the renderer to follow.
    pub fn take_dirty(&mut self) -> Dirty {
        std::mem::take(&mut self.dirty)
    }

    /// Those whose positions lie in `area`.
    pub fn things_in(&self, area: &Aabb) -> Vec<Thing> {
        let [min, max] = [area.min, area.max].map(glam::Vec3Swizzles::xz);
        let trees = self.forest.around(min, max).map(|(_, tree)| Thing::Tree(*tree));
        let props = self.props.around(min, max).map(|(_, prop)| Thing::Prop(*prop));
        let is_inside = |thing: &Thing| (thing.position().cmpge(area.min) & thing.position().cmple(area.max)).all();
        trees.chain(props).chain(self.decals.placed.iter().copied().map(Thing::Decal)).filter(is_inside).collect()
    }
}

fn spliced<T: Clone>(list: &[T], index: usize, item: Option<T>, most: usize, what: &str) -> Result<Arc<[T]>> {
    let count = list.len();
    let is_possible = if item.is_some() { index <= count } else { Some(index) == count.checked_sub(1) };
    ensure!(is_possible, "number {index} does not suit the {count} {what}; replace one, add the next or drop the last");
    ensure!(index < most, "this is one more than the limit of {most} {what}; replace one instead");
    Ok(list[..index].iter().cloned().chain(item).chain(list.iter().skip(index + 1).cloned()).collect())
}

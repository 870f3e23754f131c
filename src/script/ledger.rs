//! The memory that a script's edits hold, outside Luau's own.

use glam::IVec2;
use rustc_hash::FxHashSet;

use crate::world::decals::DECAL_TEXELS;
use crate::world::paint::{Cover, PAGE_SIDE, PageKey, Tint};
use crate::world::{Change, Edit, World};

/// A change as it waits, its inverse, and the object.
pub const CHANGE_BYTES: usize = 2 * size_of::<Change>() + 64;
const HEIGHT_PAGE_SIDE: i32 = 128;
/// With a third more for the coarser levels.
const HEIGHT_PAGE_BYTES: usize = HEIGHT_PAGE_SIDE.pow(2) as usize * size_of::<f32>() * 4 / 3;
const TREE_KIND_BYTES: usize = 8 << 20;

/// A page counts once, however often it is written.
#[derive(Clone, Default)]
pub struct Ledger {
    heights: FxHashSet<IVec2>,
    cover: FxHashSet<PageKey>,
    tint: FxHashSet<PageKey>,
    /// For kinds, and for the objects that earlier frames of a play have added.
    pub other_bytes: usize,
}

impl Ledger {
    pub fn bytes(&self) -> usize {
        let paint = self.cover.len() * size_of::<Cover>() + self.tint.len() * size_of::<Tint>();
        self.heights.len() * HEIGHT_PAGE_BYTES + paint * PAGE_SIDE.pow(2) as usize + self.other_bytes
    }

    /// Of an edit that is about to be applied to `world`. Returns the number of its changes to things.
    pub fn note(&mut self, edit: &Edit, world: &World) -> usize {
        match edit {
            Edit::Heights { area, .. } => self.heights.extend(area.coarsened(HEIGHT_PAGE_SIDE).cells()),
            Edit::Paint { paint, .. } => {
                self.cover.extend(paint.cover.changed_since(&world.paint.cover));
                self.tint.extend(paint.tint.changed_since(&world.paint.tint));
            }
            Edit::TreeKind { index, .. } if *index == world.forest.kinds().len() => self.other_bytes += TREE_KIND_BYTES,
            Edit::PropKind { index, kind: Some(prop) } if *index == world.props.kinds().len() => {
                self.other_bytes += prop.bytes();
            }
            Edit::DecalPicture { .. } => self.other_bytes += 4 * DECAL_TEXELS.pow(2) as usize,
            Edit::Things(changes) => return changes.len(),
            Edit::Many(edits) => return edits.iter().map(|edit| self.note(edit, world)).sum(),
            _ => {}
        }
        0
    }
}

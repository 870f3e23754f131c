//! Doing deltas to a world, one or many at a time.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Delta, kinds};
use crate::math::Rect;
use crate::world::{Dirty, Edit, World};

/// A world that takes many deltas between looks at it. Most of a dab's cost lies in the coarser levels of the heights,
/// and here the dabs share that.
pub struct Merger {
    world: World,
    /// Where those levels lag.
    stale: FxHashSet<Rect>,
}

impl Merger {
    /// Starts from `world`.
    pub fn new(world: World) -> Self {
        Self { world, stale: FxHashSet::default() }
    }

    /// As [`World::merge`]. Returns what it has changed.
    pub fn merge(&mut self, delta: &Delta) -> Result<Dirty> {
        self.world.merge_data(delta)?;
        self.stale.extend(delta.rises.areas());
        Ok(self.world.take_dirty())
    }

    /// With every delta so far.
    pub fn world(&mut self) -> &World {
        self.world.heights.pyramid.refresh(self.stale.drain().collect());
        &self.world
    }
}

impl World {
    /// Applies a delta as checked edits, all or nothing.
    pub fn merge(&mut self, delta: &Delta) -> Result<()> {
        self.merge_data(delta).map(|()| self.heights.pyramid.refresh(delta.rises.areas().collect()))
    }

    /// The coarser levels of the heights are left to be refreshed.
    fn merge_data(&mut self, delta: &Delta) -> Result<()> {
        let Delta { moves, water_m, setting, .. } = delta;
        if delta.bytes() == moves.bytes() && !delta.has_kinds() && water_m.is_none() && setting.is_none() {
            // One edit is all or nothing by itself, and with no draft beside it the lists change in place.
            return self.apply_for_patch(Edit::Things(moves.changes(self, self, delta.is_undo)?)).map(drop);
        }
        let mut draft = self.clone();
        kinds::put(&mut draft, &delta.trees, delta.is_undo)?;
        kinds::put(&mut draft, &delta.props, delta.is_undo)?;
        kinds::put(&mut draft, &delta.pictures, delta.is_undo)?;
        delta.rises.merge(&mut draft, delta.is_undo)?;
        if delta.cover.bytes() + delta.tint.bytes() > 0 {
            let mut paint = draft.paint.clone();
            delta.cover.merge(&mut paint.cover, delta.is_undo)?;
            delta.tint.merge(&mut paint.tint, delta.is_undo)?;
            draft.apply(Edit::Paint { area: delta.painted, paint })?;
        }
        if delta.moves.bytes() > 0 {
            draft.apply(Edit::Things(delta.moves.changes(self, &draft, delta.is_undo)?))?;
        }
        kinds::drop_unused(&mut draft, &delta.trees);
        kinds::drop_unused(&mut draft, &delta.props);
        kinds::drop_unused(&mut draft, &delta.pictures);
        if let Some([before, after]) = delta.water_m {
            draft.apply(Edit::Water(delta.settle(draft.water_m, before, after)))?;
        }
        if let Some(settings) = delta.setting {
            draft.apply(Edit::Setting(delta.setting_over(draft.setting, settings)))?;
        }
        *self = draft;
        Ok(())
    }
}

//! A world under edit, with its history.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use crate::world::edit::Patch;
use crate::world::{Dirty, Edit, Thing, World};

/// Past this, the oldest steps are forgotten. The latest is kept whatever its size.
pub const HISTORY_BYTES: usize = 512 << 20;

struct Step {
    name: &'static str,
    inverse: Patch,
    /// Known once it is closed.
    bytes: usize,
}

pub struct Session {
    world: Arc<World>,
    /// Kept in step with every change, undo included.
    pub selection: Vec<Thing>,
    open: Option<Step>,
    /// In both, the next to be taken is at the back.
    undos: VecDeque<Step>,
    redos: VecDeque<Step>,
    pub(super) max_bytes: usize,
    revision: u64,
    dirty: Dirty,
}

impl Session {
    pub fn new(world: Arc<World>) -> Self {
        let (selection, undos, redos, dirty) = Default::default();
        Self { world, selection, open: None, undos, redos, max_bytes: HISTORY_BYTES, revision: 0, dirty }
    }

    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// Joins the open step, or opens one with this name. An edit that changes nothing leaves the history alone.
    pub fn apply(&mut self, name: &'static str, edit: Edit) -> Result<()> {
        let inverse = self.change(edit)?;
        if !inverse.is_empty() {
            self.redos.clear();
            match &mut self.open {
                Some(step) => step.inverse.absorb(inverse),
                None => self.open = Some(Step { name, inverse, bytes: 0 }),
            }
        }
        Ok(())
    }

    /// Closes the open step, which one undo then takes back.
    pub fn finish(&mut self) {
        if let Some(Step { name, inverse, .. }) = self.open.take() {
            self.undos.push_back(self.closed(name, inverse));
            self.forget();
        }
    }

    /// Does nothing if there is nothing to undo.
    pub fn undo(&mut self) -> Result<()> {
        self.finish();
        let Some(Step { name, inverse, .. }) = self.undos.pop_back() else { return Ok(()) };
        let inverse = self.change(Edit::Patch(inverse.into()))?;
        self.redos.push_back(self.closed(name, inverse));
        self.forget();
        Ok(())
    }

    pub fn redo(&mut self) -> Result<()> {
        let Some(Step { name, inverse, .. }) = self.redos.pop_back() else { return Ok(()) };
        self.open = Some(Step { name, inverse: self.change(Edit::Patch(inverse.into()))?, bytes: 0 });
        self.finish();
        Ok(())
    }

    pub fn undo_name(&self) -> Option<&'static str> {
        self.open.as_ref().or(self.undos.back()).map(|step| step.name)
    }

    pub fn redo_name(&self) -> Option<&'static str> {
        self.redos.back().map(|step| step.name)
    }

    /// Grows with every change, undo included.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn take_dirty(&mut self) -> Dirty {
        std::mem::take(&mut self.dirty)
    }

    /// About how much the closed steps take.
    pub fn history_bytes(&self) -> usize {
        self.undos.iter().chain(&self.redos).map(|step| step.bytes).sum()
    }

    fn change(&mut self, edit: Edit) -> Result<Patch> {
        let world = Arc::make_mut(&mut self.world);
        let inverse = world.apply_for_patch(edit)?;
        self.dirty.add(world.take_dirty());
        self.revision += u64::from(!inverse.is_empty());
        inverse.track(&mut self.selection);
        Ok(inverse)
    }

    fn closed(&self, name: &'static str, mut inverse: Patch) -> Step {
        inverse.compact();
        Step { name, bytes: inverse.bytes(&self.world), inverse }
    }

    fn forget(&mut self) {
        let mut bytes = self.history_bytes();
        for steps in [&mut self.undos, &mut self.redos] {
            while bytes > self.max_bytes && steps.len() > 1 {
                bytes -= steps.pop_front().map_or(0, |step| step.bytes);
            }
        }
    }
}

//! A world under edit, with its history.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use crate::world::edit::Patch;
use crate::world::{Delta, Dirty, Edit, Thing, World};

/// Past this, the oldest steps are forgotten. The latest is kept whatever its size.
pub const HISTORY_BYTES: usize = 512 << 20;

/// What it takes to undo a step.
enum Record {
    /// The parts that it replaced, which will do while nobody else edits the world.
    Replaced(Patch),
    Done(Delta),
}

struct Step {
    name: &'static str,
    record: Box<Record>,
    /// Known once it is closed.
    bytes: usize,
}

/// A world, and what its one user can undo and redo in it.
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
    /// If the world is shared: what the others have not been told.
    outbox: Option<Vec<Delta>>,
}

impl Session {
    /// For a world that nobody else edits.
    pub fn new(world: Arc<World>) -> Self {
        let (selection, undos, redos, dirty, outbox) = Default::default();
        Self { world, selection, open: None, undos, redos, max_bytes: HISTORY_BYTES, revision: 0, dirty, outbox }
    }

    /// For a world that others edit too. Undo then takes back this session's work, and leaves theirs.
    pub fn shared(world: Arc<World>) -> Self {
        Self { outbox: Some(Vec::new()), ..Self::new(world) }
    }

    /// With every edit so far.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// Joins the open step, or opens one with this name. An edit that changes nothing leaves the history alone.
    pub fn apply(&mut self, name: &'static str, edit: Edit) -> Result<()> {
        let before = self.outbox.is_some().then(|| self.world.clone());
        let inverse = self.change(edit)?;
        let record = match before.map(|before| Delta::between(&before, &self.world, &inverse)) {
            None if !inverse.is_empty() => Record::Replaced(inverse),
            Some(delta) if !delta.is_empty() => self.post(delta),
            _ => return Ok(()),
        };
        self.redos.clear();
        match (self.open.as_mut().map(|step| &mut *step.record), record) {
            (Some(Record::Replaced(earlier)), Record::Replaced(later)) => earlier.absorb(later),
            (Some(Record::Done(earlier)), Record::Done(later)) => earlier.absorb(later),
            (_, record) => self.open = Some(Step { name, record: record.into(), bytes: 0 }),
        }
        Ok(())
    }

    /// Closes the open step, which one undo then takes back.
    pub fn finish(&mut self) {
        if let Some(Step { name, record, .. }) = self.open.take() {
            self.undos.push_back(self.closed(name, *record));
            self.forget();
        }
    }

    /// Whether a step is open.
    pub fn is_busy(&self) -> bool {
        self.open.is_some()
    }

    /// Does nothing if there is nothing to undo.
    pub fn undo(&mut self) -> Result<()> {
        self.finish();
        let Some(Step { name, record, .. }) = self.undos.pop_back() else { return Ok(()) };
        let record = self.take_back(*record)?;
        self.redos.push_back(self.closed(name, record));
        self.forget();
        Ok(())
    }

    /// Makes the last undone step again. With none, it does nothing.
    pub fn redo(&mut self) -> Result<()> {
        let Some(Step { name, record, .. }) = self.redos.pop_back() else { return Ok(()) };
        self.open = Some(Step { name, record: self.take_back(*record)?.into(), bytes: 0 });
        self.finish();
        Ok(())
    }

    /// Of the step that `undo` would take back, if there is one.
    pub fn undo_name(&self) -> Option<&'static str> {
        self.open.as_ref().or(self.undos.back()).map(|step| step.name)
    }

    /// Of the step that `redo` would make again, if there is one.
    pub fn redo_name(&self) -> Option<&'static str> {
        self.redos.back().map(|step| step.name)
    }

    /// Grows with every change, undo included.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// What has changed since the last call, for the renderer to follow.
    pub fn take_dirty(&mut self) -> Dirty {
        std::mem::take(&mut self.dirty)
    }

    /// In a shared session: what has been done and undone since the last call, in order.
    pub fn take_outbox(&mut self) -> Vec<Delta> {
        self.outbox.as_mut().map_or_default(std::mem::take)
    }

    /// In a shared session: goes on with `world`, which has others' edits in it, and differs by what is dirty in it.
    pub fn adopt(&mut self, mut world: World) {
        assert!(self.outbox.is_some(), "a history of patches holds only for the world that it was made in");
        self.dirty.add(world.take_dirty());
        (self.selection, self.revision) = (world.present(&self.selection), self.revision + 1);
        self.world = world.into();
    }

    /// Then nothing can be undone or redone.
    pub fn clear_history(&mut self) {
        (self.open, self.undos, self.redos) = Default::default();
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

    fn post(&mut self, delta: Delta) -> Record {
        self.outbox.get_or_insert_default().push(delta.clone());
        Record::Done(delta)
    }

    fn take_back(&mut self, record: Record) -> Result<Record> {
        match record {
            Record::Replaced(patch) => self.change(Edit::Patch(patch.into())).map(Record::Replaced),
            Record::Done(delta) => {
                let (inverse, mut world) = (delta.inverse(), World::clone(&self.world));
                world.merge(&inverse)?;
                inverse.track(&mut self.selection);
                self.adopt(world);
                Ok(self.post(inverse))
            }
        }
    }

    fn closed(&self, name: &'static str, mut record: Record) -> Step {
        let bytes = match &mut record {
            Record::Replaced(patch) => {
                patch.compact();
                patch.bytes(&self.world)
            }
            Record::Done(delta) => size_of::<Delta>() + delta.bytes(),
        };
        Step { name, bytes, record: record.into() }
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

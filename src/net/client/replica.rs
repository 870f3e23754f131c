//! The server's world as far as it has been told, and one's own edits that are not in it yet.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use crate::world::store::MAX_DELTA_BYTES;
use crate::world::{Delta, Dirty, World};

/// While this many edits are on their way, later ones are joined into one.
const WINDOW: usize = 8;
const PIECE_BYTES: usize = MAX_DELTA_BYTES / 4;

pub struct Replica {
    confirmed: World,
    sent: VecDeque<(u64, Arc<Delta>)>,
    unsent: VecDeque<Delta>,
    /// Whether the last of them is part of a step that may go on. A refusal takes back all that was joined.
    is_open: bool,
    serial: u64,
    /// Where what the user sees may differ from what `shown` would give, and whether it surely does.
    drift: Dirty,
    is_stale: bool,
}

impl Replica {
    pub fn new(confirmed: World) -> Self {
        let (sent, unsent, is_open, serial, drift, is_stale) = Default::default();
        Self { confirmed, sent, unsent, is_open, serial, drift, is_stale }
    }

    pub fn confirmed(&self) -> &World {
        &self.confirmed
    }

    #[cfg(test)]
    pub fn confirmed_mut(&mut self) -> &mut World {
        &mut self.confirmed
    }

    /// The number of one's own edits that the server has not answered.
    pub fn pending(&self) -> usize {
        self.sent.len() + self.unsent.len()
    }

    pub fn push(&mut self, deltas: Vec<Delta>, goes_on: bool) {
        for delta in deltas {
            let is_open = std::mem::replace(&mut self.is_open, true);
            let fits =
                |last: &&mut Delta| is_open && last.can_absorb(&delta) && last.bytes() + delta.bytes() <= PIECE_BYTES;
            match self.unsent.back_mut().filter(fits) {
                Some(last) => last.absorb(delta),
                None => self.unsent.extend(delta.into_pieces(PIECE_BYTES)),
            }
        }
        self.is_open &= goes_on;
    }

    pub fn is_awaiting(&self, serial: u64) -> bool {
        self.sent.iter().any(|(own, _)| *own == serial)
    }

    pub fn may_send(&self) -> bool {
        self.sent.len() < WINDOW && !self.unsent.is_empty()
    }

    pub fn send(&mut self) -> Option<(u64, Arc<Delta>)> {
        let delta = self.unsent.pop_front()?.into();
        self.serial += 1;
        self.sent.push_back((self.serial, delta));
        self.sent.back().cloned()
    }

    /// Someone else's edit. It fails only if this copy has drifted.
    pub fn receive(&mut self, delta: &Delta) -> Result<()> {
        self.is_stale = true;
        self.confirm(delta)
    }

    pub fn acknowledge(&mut self, serial: u64) -> Result<()> {
        self.sent.pop_front_if(|(own, _)| *own == serial).map_or(Ok(()), |(_, delta)| self.confirm(&delta))
    }

    pub fn refuse(&mut self, serial: u64) {
        self.sent.retain(|(own, _)| *own != serial);
        (self.drift, self.is_stale) = (Dirty::everything(&self.confirmed), true);
    }

    /// Starts from a `world` that has one's own edits up to `serial` in it, and returns those to send again.
    pub fn restart(&mut self, world: World, serial: u64) -> impl Iterator<Item = (u64, Arc<Delta>)> {
        (self.drift, self.is_stale, self.confirmed) = (Dirty::everything(&world), true, world);
        self.sent.retain(|(own, _)| *own > serial);
        self.sent.iter().cloned()
    }

    /// What the user is to see, unless they do already. One's own edits alone give nearly the same here as they gave
    /// there, so that waits until the user `is_idle` and all are in.
    pub fn shown(&mut self, is_idle: bool) -> Option<World> {
        if !(self.is_stale || (is_idle && self.pending() == 0 && self.drift != Dirty::default())) {
            return None;
        }
        let mut world = World { dirty: std::mem::take(&mut self.drift), ..self.confirmed.clone() };
        for delta in self.sent.iter().map(|(_, delta)| &**delta).chain(&self.unsent) {
            // One that no longer fits will be refused, with its cause.
            let _ = world.merge(delta);
        }
        self.is_stale = false;
        Some(world)
    }

    fn confirm(&mut self, delta: &Delta) -> Result<()> {
        self.confirmed.merge(delta).map(|()| self.drift.add(self.confirmed.take_dirty()))
    }
}

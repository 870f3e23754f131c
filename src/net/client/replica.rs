//! The server's world as far as it has been told, and one's own edits that are not in it yet.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use crate::world::store::MAX_DELTA_BYTES;
use crate::world::{Delta, Dirty, Merger, World};

/// While this many edits are on their way, later ones are joined into one.
const WINDOW: usize = 8;
const PIECE_BYTES: usize = MAX_DELTA_BYTES / 4;

pub struct Replica {
    confirmed: Merger,
    /// Those that are in it, but may not be on the server's disk.
    unstored: VecDeque<(u64, Arc<Delta>)>,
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
        let (unstored, sent, unsent, is_open, serial, drift, is_stale) = Default::default();
        Self { confirmed: Merger::new(confirmed), unstored, sent, unsent, is_open, serial, drift, is_stale }
    }

    pub fn confirmed(&mut self) -> &World {
        self.confirmed.world()
    }

    /// The number of one's own edits that the server has neither stored nor refused.
    pub fn pending(&self) -> usize {
        self.unstored.len() + self.sent.len() + self.unsent.len()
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

    /// One's own edit has its place among the others'.
    pub fn place(&mut self, serial: u64) -> Result<()> {
        let Some((_, delta)) = self.sent.pop_front_if(|(own, _)| *own == serial) else { return Ok(()) };
        self.unstored.push_back((serial, delta.clone()));
        self.confirm(&delta)
    }

    /// One's own edits up to `serial` are on the server's disk.
    pub fn acknowledge(&mut self, serial: u64) {
        self.unstored.retain(|(own, _)| *own > serial);
    }

    pub fn refuse(&mut self, serial: u64) {
        self.sent.retain(|(own, _)| *own != serial);
        (self.drift, self.is_stale) = (Dirty::everything(self.confirmed.world()), true);
    }

    /// Starts from a `world` that has one's own edits up to `serial` in it, and returns those to send again.
    pub fn restart(&mut self, world: World, serial: u64) -> impl Iterator<Item = (u64, Arc<Delta>)> {
        (self.drift, self.is_stale, self.confirmed) = (Dirty::everything(&world), true, Merger::new(world));
        self.sent = self.unstored.drain(..).chain(self.sent.drain(..)).filter(|(own, _)| *own > serial).collect();
        self.sent.iter().cloned()
    }

    /// What the user is to see, unless they do already. One's own edits alone give nearly the same here as they gave
    /// there, so that waits until the user `is_idle` and all are in.
    pub fn shown(&mut self, is_idle: bool) -> Option<World> {
        if !(self.is_stale || (is_idle && self.pending() == 0 && self.drift != Dirty::default())) {
            return None;
        }
        let mut world = World { dirty: std::mem::take(&mut self.drift), ..self.confirmed.world().clone() };
        for delta in self.sent.iter().map(|(_, delta)| &**delta).chain(&self.unsent) {
            // One that no longer fits will be refused, with its cause.
            let _ = world.merge(delta);
        }
        self.is_stale = false;
        Some(world)
    }

    fn confirm(&mut self, delta: &Delta) -> Result<()> {
        self.confirmed.merge(delta).map(|dirty| self.drift.add(dirty))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::editor::Session;
    use crate::world::edit::delta::tests::{land, raise};

    #[test]
    fn an_edit_that_has_its_place_is_sent_again_unless_it_was_stored() {
        let (mut replica, mut session) = (Replica::new(land()), Session::shared(land().into()));
        for _ in 0..4 {
            session.apply("raise", raise(session.world(), session.world().heights.whole(), 1.0)).unwrap();
            replica.push(session.take_outbox(), false);
            replica.send().unwrap();
        }
        (1..=3).for_each(|serial| replica.place(serial).unwrap());
        replica.acknowledge(1);
        assert_eq!(replica.pending(), 3);
        // The server had stored one more than it had told of.
        assert_eq!(Vec::from_iter(replica.restart(land(), 2).map(|(serial, _)| serial)), [3, 4]);
    }
}

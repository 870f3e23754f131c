//! What scripts have asked to be told of in play.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::{DVec3, Quat};
use mlua::Function;

use crate::physics::{MAX_TRIGGERS, Volume};
use crate::world::cast::{ActorId, MAX_ACTORS};

const MAX_HANDLERS: usize = MAX_ACTORS;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum On {
    Start,
    Frame,
    /// Of one actor, or of any.
    Contact(Option<ActorId>),
    /// With the trigger's number.
    Enter(u64),
    Leave(u64),
}

/// Handlers of one occasion are called in the order of their numbers.
pub type Key = (On, u64);

/// It is made anew in each play's simulation.
#[derive(Clone)]
pub struct Trigger {
    pub volume: Volume,
    pub position: DVec3,
    pub rotation: Quat,
    pub script: Rc<str>,
}

#[derive(Clone, Default)]
pub struct Hooks {
    /// Each with the name of its script.
    handlers: BTreeMap<Key, (Rc<str>, Function)>,
    pub triggers: BTreeMap<u64, Trigger>,
}

impl Hooks {
    pub fn is_empty(&self) -> bool {
        self.handlers.is_empty()
    }

    pub fn add(&mut self, key: Key, script: Rc<str>, function: Function) -> Result<()> {
        ensure!(self.handlers.len() < MAX_HANDLERS, "there would be more than the limit of {MAX_HANDLERS} handlers");
        self.handlers.insert(key, (script, function));
        Ok(())
    }

    pub fn add_trigger(&mut self, number: u64, trigger: Trigger) -> Result<()> {
        ensure!(self.triggers.len() < MAX_TRIGGERS, "there would be more than the limit of {MAX_TRIGGERS} triggers");
        self.triggers.insert(number, trigger);
        Ok(())
    }

    pub fn keys(&self, on: On) -> Vec<Key> {
        self.handlers.range((on, 0)..=(on, u64::MAX)).map(|(&key, _)| key).collect()
    }

    pub fn get(&self, key: Key) -> Option<(Rc<str>, Function)> {
        self.handlers.get(&key).cloned()
    }

    pub fn remove(&mut self, key: Key) {
        self.handlers.remove(&key);
    }

    pub fn remove_all(&mut self, on: On) {
        self.keys(on).into_iter().for_each(|key| self.remove(key));
    }

    pub fn remove_trigger(&mut self, number: u64) {
        self.triggers.remove(&number);
        [On::Enter(number), On::Leave(number)].into_iter().for_each(|on| self.remove_all(on));
    }

    pub fn forget(&mut self, script: &str) {
        self.handlers.retain(|_, (own, _)| **own != *script);
        self.triggers.retain(|_, trigger| *trigger.script != *script);
    }
}

//! Models that move. They are no part of a [`World`](super::World): nothing saves them, and no edit touches them.

use std::collections::BTreeMap;

use glam::{DVec3, Quat};

/// The most actors in a cast.
pub const MAX_ACTORS: usize = 20_000;

/// Names an actor. None is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(pub u64);

/// Where a model is, and how it is turned and scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub position: DVec3,
    pub rotation: Quat,
    pub scale: f32,
}

/// One moving copy of a kind of prop.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    /// Among the world's kinds of prop.
    pub kind: u32,
    pub placement: Placement,
}

/// All that moves, at one moment.
#[derive(Clone, Default)]
pub struct Cast {
    /// The clock that its clips go by.
    pub seconds: f64,
    actors: BTreeMap<ActorId, Actor>,
    added: u64,
}

impl Actor {
    pub fn new(kind: u32, placement: Placement) -> Self {
        Self { kind, placement }
    }
}

impl Cast {
    pub fn add(&mut self, actor: Actor) -> anyhow::Result<ActorId> {
        anyhow::ensure!(self.actors.len() < MAX_ACTORS, "there would be more than the limit of {MAX_ACTORS} actors");
        self.added += 1;
        self.actors.insert(ActorId(self.added), actor);
        Ok(ActorId(self.added))
    }

    pub fn remove(&mut self, id: ActorId) -> Option<Actor> {
        self.actors.remove(&id)
    }

    pub fn get(&self, id: ActorId) -> Option<&Actor> {
        self.actors.get(&id)
    }

    pub fn get_mut(&mut self, id: ActorId) -> Option<&mut Actor> {
        self.actors.get_mut(&id)
    }

    /// In the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ActorId, &Actor)> {
        self.actors.iter().map(|(&id, actor)| (id, actor))
    }
}

//! Models that move. They are no part of a [`World`]: nothing saves them, and no edit touches them.

mod attachment;
mod playback;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::{DVec3, Quat};

pub use attachment::MAX_ATTACHMENT_DEPTH;
pub use playback::Playback;

use super::{Prop, Shared, World};
use attachment::Attachment;
use playback::Layer;

/// The most actors in a cast.
pub const MAX_ACTORS: usize = 20_000;

/// Names an actor. None is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(pub u64);

/// Where a model is, and how it is turned and scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Of its origin, in metres.
    pub position: DVec3,
    /// About its origin.
    pub rotation: Quat,
    /// 1 is the model's own size.
    pub scale: f32,
}

/// One moving copy of a kind of prop.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    /// Among the world's kinds of prop.
    pub kind: u32,
    /// In the world, or from the bone that it is attached to.
    pub placement: Placement,
    layers: Option<Arc<[Layer]>>,
    attachment: Option<Arc<Attachment>>,
    /// Whether anything was ever attached to it. Most have not, and need no search for what hangs on them.
    has_held: bool,
}

/// All that moves, at one moment. A clone shares the actors until either is changed.
#[derive(Clone, Default)]
pub struct Cast {
    /// The clock that its clips go by.
    pub seconds: f64,
    /// In the order of their ids.
    actors: Shared<Vec<(ActorId, Actor)>>,
    added: u64,
}

impl Actor {
    /// Of the world's prop number `kind`, with no clip playing and attached to nothing.
    pub fn new(kind: u32, placement: Placement) -> Self {
        Self { kind, placement, layers: None, attachment: None, has_held: false }
    }
}

impl Cast {
    /// Fails at [`MAX_ACTORS`]. No id is given twice.
    pub fn add(&mut self, actor: Actor) -> anyhow::Result<ActorId> {
        anyhow::ensure!(self.actors.len() < MAX_ACTORS, "there would be more than the limit of {MAX_ACTORS} actors");
        self.added += 1;
        self.actors.push((ActorId(self.added), actor));
        Ok(ActorId(self.added))
    }

    /// What was attached to it is let go.
    pub fn remove(&mut self, id: ActorId) -> Option<Actor> {
        let index = self.index_of(id)?;
        if self.actors[index].1.has_held {
            self.let_go_of_all(id);
        }
        Some(self.actors.remove(index).1)
    }

    /// `None` once it has been removed.
    pub fn get(&self, id: ActorId) -> Option<&Actor> {
        self.index_of(id).map(|index| &self.actors[index].1)
    }

    /// To move it, or change what it plays.
    pub fn get_mut(&mut self, id: ActorId) -> Option<&mut Actor> {
        self.index_of(id).map(|index| &mut self.actors[index].1)
    }

    /// In the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ActorId, &Actor)> {
        self.actors.iter().map(|(id, actor)| (*id, actor))
    }

    /// Whether there are no actors.
    pub fn is_empty(&self) -> bool {
        self.actors.is_empty()
    }

    fn index_of(&self, id: ActorId) -> Option<usize> {
        self.actors.binary_search_by_key(&id, |(id, _)| *id).ok()
    }

    fn with_kind<'a>(&'a self, world: &'a World, id: ActorId) -> Option<(&'a Actor, &'a Prop)> {
        let actor = self.get(id)?;
        Some((actor, world.props.kinds().get(actor.kind as usize)?))
    }
}

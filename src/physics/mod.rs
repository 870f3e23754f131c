//! Rigid bodies, triggers, rays and a walker, on rapier. `docs/physics.md` describes how they behave.
//!
//! A [`Simulation`] keeps no copy of the world. It reads the ground, the trunks and the props that are near something
//! that moves, so every call must be given the same world, and its edits must be passed to [`Simulation::follow`].

mod bodies;
mod checks;
mod contacts;
mod ground;
mod heaps;
mod motion;
mod rays;
mod scenery;
mod shapes;
#[cfg(test)]
mod tests;
mod triggers;
mod walker;
mod zones;

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

pub use checks::{MAX_SPEED, MAX_TRIGGERS};
pub use triggers::{TriggerId, Volume};
pub use walker::EYE_HEIGHT_M;

use crate::math::Aabb;
use crate::world::cast::{ActorId, Cast};
use crate::world::props::Shape;
use crate::world::{Dirty, Thing, World};
use bodies::Rigid;
use contacts::Contacts;
use ground::Ground;
use shapes::Shapes;
use triggers::Triggers;
use walker::Walker;
use zones::Zones;

/// The time that [`Simulation::step`] moves on by.
pub const STEP_S: f64 = 1.0 / 60.0;
const GRAVITY: f32 = 9.81;
/// What is no longer needed is dropped once in this many steps.
const SWEEP_STEPS: u64 = 30;

/// What moves a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Motion {
    /// Gravity and collisions. Its actor follows it.
    #[default]
    Dynamic,
    /// It follows its actor, and nothing can stop it.
    Kinematic,
    /// Only [`Simulation::put`].
    Fixed,
}

/// What an actor is made of, and how it starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub shape: Shape,
    pub motion: Motion,
    /// In metres a second.
    pub velocity: Vec3,
    /// In radians a second, about the world's axes.
    pub spin: Vec3,
    /// In kilograms a cubic metre. Under 1,000, it floats.
    pub density: f32,
    pub friction: f32,
    /// The share of its speed that it keeps when it rebounds.
    pub bounce: f32,
}

impl Default for Body {
    fn default() -> Self {
        let (shape, motion, still) = (Shape::default(), Motion::default(), Vec3::ZERO);
        Self { shape, motion, velocity: still, spin: still, density: 1200.0, friction: 0.7, bounce: 0.1 }
    }
}

/// Whatever can be touched or hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Party {
    Ground,
    Thing(Thing),
    Actor(ActorId),
    Walker,
}

/// Stands for a party in a map.
type PartyKey = [u32; 7];

impl Party {
    fn key(&self) -> PartyKey {
        match *self {
            Self::Ground | Self::Thing(Thing::Decal(_)) => [0; 7],
            Self::Walker => [1; 7],
            Self::Actor(ActorId(id)) => [2, (id >> 32) as u32, id as u32, 0, 0, 0, 0],
            Self::Thing(thing @ (Thing::Tree(object) | Thing::Prop(object))) => {
                let [x, y, z] = object.position.to_array().map(f32::to_bits);
                let sort = 3 + u32::from(matches!(thing, Thing::Prop(_)));
                [sort, object.kind, x, y, z, object.yaw_degrees.to_bits(), object.scale.to_bits()]
            }
        }
    }
}

/// What happened in a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// A body or the walker has entered or left.
    Trigger { trigger: TriggerId, party: Party, is_inside: bool },
    /// Where two actors meet, each has its own event. `speed` is that at which they closed, and 0 when they part.
    Contact { actor: ActorId, party: Party, has_begun: bool, point: DVec3, speed: f32 },
}

/// Where a ray ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub party: Party,
    pub point: DVec3,
    pub normal: Vec3,
    pub distance_m: f64,
}

/// The same calls give the same result, bit for bit.
pub struct Simulation {
    /// A body goes by the id of its actor. `cast.seconds` is the clock.
    pub cast: Cast,
    bodies: BTreeMap<ActorId, Rigid>,
    zones: Zones,
    ground: Ground,
    shapes: Shapes,
    heaps: heaps::Heaps,
    contacts: Contacts,
    triggers: Triggers,
    walker: Option<Walker>,
    map_m: DVec2,
    steps: u64,
}

impl Simulation {
    /// It reads nothing but the size of the map.
    pub fn new(world: &World) -> Self {
        Self {
            cast: Cast::default(),
            bodies: BTreeMap::new(),
            zones: Zones::default(),
            ground: Ground::default(),
            shapes: Shapes::default(),
            heaps: Default::default(),
            contacts: Contacts::default(),
            triggers: Triggers::default(),
            walker: None,
            map_m: world.heights.bounds().max.xz(),
            steps: 0,
        }
    }

    /// Moves on by [`STEP_S`].
    pub fn step(&mut self, world: &World) -> Vec<Event> {
        let mut events = Vec::new();
        self.steps += 1;
        self.cast.seconds += STEP_S;
        self.follow_actors(world);
        self.heaps = Default::default();
        self.zones.regroup(&mut self.bodies, self.steps);
        self.prepare_bodies(world);
        self.zones.step(self.walker.as_ref().map(|walker| walker.feet));
        self.contacts.update(&mut self.zones, &self.bodies, self.steps, &mut events);
        self.finish_bodies(world);
        self.watch_triggers(&mut events);
        if self.steps.is_multiple_of(SWEEP_STEPS) {
            self.ground.sweep();
            self.zones.sweep(&self.bodies, self.steps);
            self.shapes.sweep();
        }
        events
    }

    /// Catches up with edits. Sleepers near them wake, and what they have buried comes up.
    pub fn follow(&mut self, world: &World, dirty: &Dirty) {
        let sculpted = self.ground.forget(&world.heights, dirty.heights);
        // A shape may reach beyond its model, by up to half its size.
        let rearranged = dirty.casters.map(|area| grown(area, 0.5 * area.size().y.max(area.size().xz().min_element())));
        if dirty.prop_kinds {
            self.refit_bodies(world);
        }
        for zone in self.zones.iter_mut() {
            zone.forget_scenery(rearranged, dirty);
        }
        let (areas, is_refurnished) =
            ([sculpted, rearranged], rearranged.is_some() || dirty.tree_kinds || dirty.prop_kinds);
        for rigid in self.bodies.values_mut().filter(|rigid| rigid.is_dynamic()) {
            let zone = self.zones.get_mut(rigid.zone);
            if is_refurnished {
                zone.furnish(world, &self.shapes, rigid.cells);
            }
            let is_near = |area: &Aabb| area.distance_to(rigid.solid.centre) <= f64::from(rigid.solid.radius_m);
            if dirty.water || areas.iter().flatten().any(is_near) {
                zone.wake(rigid);
            }
        }
        if is_refurnished {
            self.zones.sweep(&self.bodies, self.steps);
        }
        self.settle_stale_bodies(world);
        self.walker.iter_mut().for_each(|walker| walker.follow(world, dirty));
    }
}

fn grown(Aabb { min, max }: Aabb, by_m: f64) -> Aabb {
    Aabb { min: min - by_m, max: max + by_m }
}

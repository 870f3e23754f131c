//! A step of the physics cannot be interrupted, and takes minutes if a thousand bodies are inside one another.

use anyhow::{Result, ensure};
use glam::I64Vec3;
use rustc_hash::FxHashMap;

use crate::physics::Simulation;
use crate::world::World;
use crate::world::cast::{ActorId, Placement};
use crate::world::population::Kind;

/// In a cube about as wide as they are thick.
const MAX_BODIES: usize = 16;

/// Where bodies have been put since the last step.
#[derive(Default)]
pub struct Crowding {
    seconds: f64,
    /// By the logarithm of their side, and their place.
    cubes: FxHashMap<(i32, I64Vec3), Vec<ActorId>>,
}

impl Crowding {
    /// Fails if the body of `id` would join too many others at `placement`.
    pub fn admit(&mut self, simulation: &Simulation, world: &World, id: ActorId, placement: &Placement) -> Result<()> {
        if std::mem::replace(&mut self.seconds, simulation.cast.seconds) != simulation.cast.seconds {
            self.cubes.clear();
        }
        let cube = |kind: u32, Placement { position, scale, .. }: &Placement| {
            let extent = world.props.kinds().get(kind as usize)?.extent();
            let level = (scale * extent.reach_m.min(extent.high_m - extent.low_m)).max(1e-3).log2().ceil();
            Some((level as i32, (position / f64::from(level.exp2())).floor().as_i64vec3()))
        };
        let free = |id| simulation.cast.get(id).filter(|actor| actor.holder().is_none());
        let Some(own) = free(id).and_then(|actor| cube(actor.kind, placement)) else { return Ok(()) };
        let others = self.cubes.entry(own).or_default();
        others.retain(|&other| other != id && free(other).and_then(|it| cube(it.kind, &it.placement)) == Some(own));
        ensure!(others.len() < MAX_BODIES, "{MAX_BODIES} bodies are in this very place already; set them apart");
        others.push(id);
        Ok(())
    }
}

//! A step cannot be interrupted, and its time goes with the square of the number of bodies that lie in each other.

use anyhow::{Result, ensure};
use glam::{DVec3, I64Vec3};
use rustc_hash::FxHashMap;

use crate::world::cast::ActorId;

/// In a cube about as wide as their radii.
const MAX_BODIES: usize = 64;

/// The logarithm of its side, and its place.
type Cube = (i32, I64Vec3);

/// Where dynamic bodies have been put since the last step.
#[derive(Default)]
pub struct Heaps {
    counts: FxHashMap<Cube, usize>,
    cubes: FxHashMap<ActorId, Cube>,
}

impl Heaps {
    /// Fails if it would join too many others.
    pub fn put(&mut self, id: ActorId, position: DVec3, radius_m: f32) -> Result<()> {
        self.take(id);
        let level = radius_m.log2().ceil();
        let cube = (level as i32, (position / f64::from(level.exp2())).floor().as_i64vec3());
        let count = self.counts.entry(cube).or_default();
        ensure!(
            *count < MAX_BODIES,
            "over {MAX_BODIES} bodies would lie in each other at {position:.1}; spread them out"
        );
        *count += 1;
        self.cubes.insert(id, cube);
        Ok(())
    }

    pub fn take(&mut self, id: ActorId) {
        if let Some(cube) = self.cubes.remove(&id) {
            self.counts.entry(cube).and_modify(|count| *count -= 1);
        }
    }
}

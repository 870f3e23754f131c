//! Which poses a benchmark draws.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::world::World;

pub const DEFAULT_POSES: usize = 300;

/// For when no path is given: half a lap around the middle of the map, from near the ground to above the summits.
pub fn tour(world: &World) -> Vec<(DVec3, DVec3)> {
    let bounds = world.heights.bounds();
    let (middle, size) = (bounds.centre(), bounds.size());
    let pose = |number: usize| {
        // It starts slowly, as low flight should.
        let t = (number as f64 / DEFAULT_POSES as f64).powi(2);
        let outward = DVec2::from_angle(TAU * (0.25 + 0.5 * t));
        let xz = middle.xz() + 0.3 * size.xz() * outward;
        let ground = world.heights.height_at(0, xz);
        let eye = DVec3::new(xz.x, ground + 5.0 + t.sqrt() * (bounds.max.y - ground + 0.05 * size.x), xz.y);
        let ahead = 0.6 * outward.perp() - 0.8 * outward;
        (eye, eye + DVec3::new(ahead.x, -0.4 * t, ahead.y))
    };
    (0..DEFAULT_POSES).map(pose).collect()
}

/// The poses of `frames` frames spread evenly over a path.
pub fn spread(poses: usize, frames: usize) -> Vec<usize> {
    (0..frames).map(|frame| frame * poses / frames).collect()
}

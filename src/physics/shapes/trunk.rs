//! A tree's trunk and stoutest limbs, as capsules along the tubes of its cage.

use glam::Vec3;
use rapier3d::prelude::{Pose, SharedShape};

use super::Fit;
use crate::tree::Mesh;

/// A limb that is thinner gives way.
const LIMB_RADIUS_M: f32 = 0.08;
/// A stretch of wood is split until each part's radius changes by less than this.
const TAPER_M: f32 = 0.04;
const MAX_PARTS: f32 = 4.0;

pub fn fit(cage: &Mesh) -> Option<Fit> {
    let (mut quads, mut capsules, mut trunk_ring) = (cage.indices.as_chunks::<4>().0, Vec::new(), 0);
    // A quad's first and last corners are in the same place on two rings, each of which repeats its first vertex.
    while let Some(&[first, .., next]) = quads.first() {
        let sides = next.checked_sub(first + 1).filter(|&sides| sides > 0)? as usize;
        let [(from, from_m), (to, to_m)] = [ring(cage, first, sides)?, ring(cage, next, sides)?];
        let is_trunk = first == trunk_ring;
        trunk_ring = if is_trunk { next } else { trunk_ring };
        // Roots run downwards.
        if is_trunk || (to_m >= LIMB_RADIUS_M && to.y > from.y) {
            let parts = ((from_m - to_m).abs() / TAPER_M).ceil().clamp(1.0, MAX_PARTS);
            capsules.extend((0..parts as u32).map(|part| {
                let [start, middle, end] = [0.0, 0.5, 1.0].map(|share| (part as f32 + share) / parts);
                let radius_m = (from_m + (to_m - from_m) * middle).max(1e-3);
                (Pose::IDENTITY, SharedShape::capsule(from.lerp(to, start), from.lerp(to, end), radius_m))
            }));
        }
        quads = quads.get(sides..)?;
    }
    (!capsules.is_empty()).then(|| Fit::new(SharedShape::compound(capsules), Vec3::ZERO))
}

/// Its centre and its radius.
fn ring(cage: &Mesh, first: u32, sides: usize) -> Option<(Vec3, f32)> {
    let vertices = cage.vertices.get(first as usize..first as usize + sides)?;
    let centre = vertices.iter().map(|vertex| vertex.position).sum::<Vec3>() / sides as f32;
    Some((centre, vertices[0].position.distance(centre)))
}

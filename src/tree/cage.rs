//! Tubes of quads around the skeleton: the cage for the tessellator, and the bark of the plain levels.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3};

use super::skeleton::{Knot, Skeleton, nearest_between, simplify};
use super::{Mesh, Vertex};

/// The width of trunk that the bark texture depicts.
const BARK_TILE_M: f32 = 0.8;

/// How finely to model the wood.
pub struct Detail {
    pub max_quads: usize,
    /// How far the trunk may stray from its true course, as a share of the height. Thinner wood strays further.
    pub tolerance: f32,
    /// Around the trunk, limbs and twigs.
    pub sides: [usize; 3],
    pub has_roots: bool,
}

pub struct Tube {
    knots: Vec<Knot>,
    /// An index into `sides`.
    class: usize,
}

/// The simplified branches that fit the budget, the most laden first.
pub fn tubes(skeleton: &Skeleton, height_m: f32, detail: &Detail) -> Vec<Tube> {
    let trunk_radius_m = skeleton.branches[0].knots[1].radius;
    // Without rings to spare for it, the flare would fatten the whole trunk.
    let above_flare = skeleton.branches[0].knots.iter().find(|knot| knot.position.y > 1.5 * trunk_radius_m);
    let widest_m = above_flare.filter(|_| !detail.has_roots).map_or(f32::MAX, |knot| knot.radius);
    let mut tubes: Vec<Option<Tube>> = Vec::new();
    let mut quads_left = detail.max_quads;
    for branch in &skeleton.branches {
        if quads_left < detail.sides[2] {
            break;
        }
        let parent = branch.parent.map(|parent| tubes[parent].as_ref());
        if matches!(parent, Some(None)) || (branch.is_root && !detail.has_roots) {
            tubes.push(None);
            continue;
        }
        let girth = branch.knots[0].radius / trunk_radius_m;
        let class = usize::from(girth < 0.3) + usize::from(girth < 0.14);
        let mut tolerance_m = detail.tolerance * height_m * [1.0, 3.0, 7.0][class];
        let course =
            Vec::from_iter(branch.knots.iter().map(|&knot| Knot { radius: knot.radius.min(widest_m), ..knot }));
        let mut knots = simplify(&course, tolerance_m);
        let quads = |knots: &[Knot]| (knots.len() - 1) * detail.sides[class];
        // The trunk cannot be left out.
        while branch.parent.is_none() && quads(&knots) > quads_left {
            tolerance_m *= 1.5;
            knots = simplify(&course, tolerance_m);
        }
        if let Some(Some(parent)) = parent {
            parent.enclose(&mut knots[0]);
        }
        knots.dedup_by(|a, b| a.position.distance(b.position) < 1e-4 * height_m);
        let fits = (1..=quads_left).contains(&quads(&knots));
        quads_left -= if fits { quads(&knots) } else { 0 };
        tubes.push(fits.then_some(Tube { knots, class }));
    }
    tubes.into_iter().flatten().collect()
}

/// Quads whose vertices lie on the true tubes.
pub fn cage(tubes: &[Tube], sides: [usize; 3]) -> Mesh {
    let mut mesh = Mesh::default();
    for tube in tubes {
        tube.sweep(sides[tube.class], 1.0, &mut mesh);
    }
    mesh
}

/// Triangles. Nothing will round them, so each polygon is widened to the mean width of its circle.
pub fn bark(tubes: &[Tube], sides: [usize; 3]) -> Mesh {
    let mut mesh = Mesh::default();
    for tube in tubes {
        let half_angle = PI / sides[tube.class] as f32;
        tube.sweep(sides[tube.class], half_angle / half_angle.sin(), &mut mesh);
    }
    mesh.indices = mesh.indices.chunks(4).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad[corner])).collect();
    mesh
}

impl Tube {
    /// Simplifying has moved this tube, so a child's base is moved back inside it.
    fn enclose(&self, base: &mut Knot) {
        let distance = |knot: &Knot| knot.position.distance_squared(base.position);
        let candidates = self.knots.windows(2).map(|pair| nearest_between(pair[0], pair[1], base.position));
        if let Some(fork) = candidates.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            *base = Knot { radius: base.radius.min(0.85 * fork.radius), ..fork };
        }
    }

    /// The direction of the centre line at a knot, and the radius gained per metre along it.
    fn course(&self, ring: usize) -> (Vec3, f32) {
        let [before, here, after] =
            [ring.saturating_sub(1), ring, (ring + 1).min(self.knots.len() - 1)].map(|ring| self.knots[ring]);
        let (back, ahead) = (here.position - before.position, after.position - here.position);
        let tangent = (back.normalize_or_zero() + ahead.normalize_or_zero()).normalize_or(Vec3::Y);
        (tangent, (after.radius - before.radius) / (back.length() + ahead.length()))
    }

    fn sweep(&self, sides: usize, widening: f32, mesh: &mut Mesh) {
        let repeats = (TAU * self.knots[1].radius / BARK_TILE_M).round().max(1.0);
        let mut tangent = self.course(0).0;
        let (mut across, mut v) = (tangent.any_orthonormal_vector(), 0.0);
        for (ring, knot) in self.knots.iter().enumerate() {
            let (next_tangent, taper) = self.course(ring);
            // The least rotation from one tangent to the next adds no twist, and has no special direction.
            across = (Quat::from_rotation_arc(tangent, next_tangent) * across).reject_from(next_tangent).normalize();
            tangent = next_tangent;
            let first = mesh.vertices.len();
            if ring > 0 {
                let before = self.knots[ring - 1];
                // V falls as the branch rises, so the texture stands upright, unmirrored.
                v -= repeats * knot.position.distance(before.position) / (PI * (knot.radius + before.radius));
                let quads = (first..first + sides).map(|at| [at - sides - 1, at - sides, at + 1, at]);
                mesh.indices.extend(quads.flatten().map(|index| index as u32));
            }
            mesh.vertices.extend((0..=sides).map(|side| {
                // The remainder gives both sides of the seam the same bits.
                let (sin, cos) = (TAU * (side % sides) as f32 / sides as f32).sin_cos();
                let outward = across * cos + tangent.cross(across) * sin;
                Vertex {
                    position: knot.position + outward * knot.radius * widening,
                    openness: 1.0,
                    normal: (outward - tangent * taper).normalize(),
                    looseness: knot.looseness,
                    uv: Vec2::new(repeats * side as f32 / sides as f32, v),
                }
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(100))]

        /// A full circle in any plane heads every way in it; the right angles take it through the axes.
        #[test]
        fn no_direction_twists_collapses_or_opens_a_seam(eighths in [0..16, 0..16, 0..16], sides in 3..7usize) {
            let [a, b, c] = eighths.map(|turn| turn as f32 * PI / 8.0);
            let plane = Quat::from_euler(glam::EulerRot::XYZ, a, b, c);
            let knots = Vec::from_iter((0..=16).map(|ring| {
                let position = plane * Vec2::from_angle(ring as f32 * PI / 8.0).extend(0.0) * 5.0;
                Knot { position, radius: 0.3, looseness: 0.0, to_tip: 0.0 }
            }));
            let mesh = cage(&[Tube { knots: knots.clone(), class: 0 }], [sides; 3]);
            for (ring, knot) in mesh.vertices.chunks(sides + 1).zip(&knots) {
                prop_assert_eq!(Vertex { uv: ring[0].uv, ..ring[sides] }, ring[0]);
                prop_assert_eq!((ring[sides].uv - ring[0].uv).fract(), Vec2::ZERO);
                prop_assert!(ring.iter().all(|at| at.position.distance(knot.position + 0.3 * at.normal) < 1e-4));
            }
            for quad in mesh.indices.chunks(4) {
                let [a, b, c, d] = [0, 1, 2, 3].map(|corner| mesh.vertices[quad[corner] as usize]);
                prop_assert!((a.normal - d.normal).dot(plane * Vec3::Z).abs() < 1e-3, "twisted");
                let facing = (c.position - a.position).cross(d.position - b.position).normalize();
                prop_assert!(facing.dot((a.normal + b.normal + c.normal + d.normal).normalize()) > 0.95);
            }
        }
    }
}

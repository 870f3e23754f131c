//! A convex shape, as the ground meets it.

use glam::{Mat3, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};
use rapier3d::parry::shape::{Shape, TypedShape};

use super::patch::Patch;
use super::{Bearing, NEAR_M, Touch};
use crate::math::greater;
use crate::physics::STEP_S;

/// Edges are probed at points this far apart, or at this share of a large body's radius.
const PROBE_SPACING_M: f32 = 0.25;
const PROBE_SPACING: f32 = 1.0 / 8.0;
/// The features of a capsule's two ends start at multiples of this.
const END_FEATURES: u32 = 1 << 16;

pub struct Form {
    kind: Kind,
    /// Of the box about its centre that holds it.
    pub half_m: Vec3,
    /// The radii of the largest ball in it and the smallest around it.
    pub inner_m: f32,
    outer_m: f32,
}

enum Kind {
    Ball,
    /// `end` and its opposite are the centres of the caps.
    Capsule {
        end: Vec3,
    },
    /// A point is outside a face by its dot product with it.
    Faceted {
        probes: Vec<Vec3>,
        faces: Vec<Vec4>,
    },
}

impl Form {
    /// A shape that is not convex counts as its box.
    pub fn of(shape: &dyn Shape) -> Self {
        let bounds = shape.compute_local_aabb();
        let half_m = bounds.mins.abs().max(bounds.maxs.abs());
        match shape.as_typed_shape() {
            TypedShape::Ball(ball) => Self { kind: Kind::Ball, half_m, inner_m: ball.radius, outer_m: ball.radius },
            TypedShape::Capsule(capsule) => {
                let (end, inner_m) = (capsule.segment.b, capsule.radius);
                Self { kind: Kind::Capsule { end }, half_m, inner_m, outer_m: end.length() + inner_m }
            }
            TypedShape::ConvexPolyhedron(hull) => {
                let corner_of = |first: u32| hull.points()[hull.vertices_adj_to_face()[first as usize] as usize];
                let faces = hull.faces().iter().map(|face| (face.normal, corner_of(face.first_vertex_or_edge)));
                let mut edges = hull.edges_adj_to_face().to_vec();
                edges.sort_unstable();
                edges.dedup();
                let edges = edges.iter().map(|&edge| hull.edges()[edge as usize].vertices.map(|end| end as usize));
                let faces = faces.map(|(normal, corner)| normal.extend(-normal.dot(corner))).collect();
                Self::faceted(hull.points(), edges, faces, half_m)
            }
            _ => {
                let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|bits| half_m * octant(bits));
                let edges = (0..8).flat_map(|from| [1, 2, 4].map(|bit| [from, from | bit])).filter(|[a, b]| a != b);
                let faces = Vec3::AXES.iter().flat_map(|&axis| [axis, -axis].map(|way| way.extend(-axis.dot(half_m))));
                Self::faceted(&corners, edges, faces.collect(), half_m)
            }
        }
    }

    fn faceted(corners: &[Vec3], edges: impl Iterator<Item = [usize; 2]>, faces: Vec<Vec4>, half_m: Vec3) -> Self {
        let outer_m = corners.iter().map(|corner| corner.length()).fold(0.0, f32::max);
        let along = edges.flat_map(|ends| between(corners[ends[0]], corners[ends[1]], outer_m));
        let inner_m = faces.iter().map(|face| -face.w).fold(f32::MAX, f32::min);
        let kind = Kind::Faceted { probes: corners.iter().copied().chain(along).collect(), faces };
        Self { kind, half_m, inner_m, outer_m }
    }

    pub fn is_ball(&self) -> bool {
        matches!(self.kind, Kind::Ball)
    }

    pub fn is_round(&self) -> bool {
        !matches!(self.kind, Kind::Faceted { .. })
    }

    /// The middles of the eighths of its box.
    pub fn eighths(&self) -> impl Iterator<Item = Vec3> {
        (0..8).map(|bits| 0.5 * self.half_m * octant(bits))
    }

    /// East and south.
    pub(super) fn reach_m(&self, rotation: Quat) -> Vec2 {
        match self.kind {
            Kind::Ball => Vec2::splat(self.outer_m),
            Kind::Capsule { end } => (rotation * end).xz().abs() + self.inner_m,
            Kind::Faceted { .. } => (Mat3::from_quat(rotation).abs() * self.half_m).xz().min(Vec2::splat(self.outer_m)),
        }
    }

    pub(super) fn touch(&self, patch: &mut Patch, bearing: &Bearing, out: &mut Vec<Touch>) {
        // Only what sticks out of its inner ball can be swung into the ground.
        let swing = bearing.spin.length() * (self.outer_m.powi(2) - self.inner_m.powi(2)).max(0.0).sqrt();
        let margin_m = NEAR_M + (swing - bearing.velocity.dot(patch.up).min(0.0)) * STEP_S as f32;
        if -self.outer_m - margin_m > patch.top_m {
            return;
        }
        match &self.kind {
            Kind::Ball => patch.touch_ball(Vec3::ZERO, self.inner_m, margin_m, 0, out),
            Kind::Capsule { end } => self.touch_capsule(patch, bearing.rotation * *end, margin_m, out),
            Kind::Faceted { probes, faces } => self.touch_facets(patch, bearing.rotation, probes, faces, margin_m, out),
        }
        out.retain(|touch| bearing.least_gap_m(touch) < NEAR_M);
    }

    fn touch_capsule(&self, patch: &mut Patch, end: Vec3, margin_m: f32, out: &mut Vec<Touch>) {
        let radius_m = self.inner_m;
        patch.touch_ball(end, radius_m, margin_m, END_FEATURES, out);
        patch.touch_ball(-end, radius_m, margin_m, 2 * END_FEATURES, out);
        if let Some(up) = patch.up.reject_from(end).try_normalize() {
            let underside = between(-end, end, self.outer_m).map(|on_axis| on_axis - up * radius_m).zip(0..);
            let low = underside.filter(|(probe, _)| probe.dot(patch.up) - margin_m <= patch.top_m);
            out.extend(low.filter_map(|(probe, feature)| patch.touch_point(probe, feature)));
        }
        let nearest = |point: Vec3| {
            let along = Some(point.dot(end) / end.length_squared()).filter(|along| along.abs() < 1.0)?;
            let (way, distance_m) = (end * along - point).normalize_and_length();
            (distance_m > 0.0 && distance_m - radius_m < margin_m).then_some((way, distance_m - radius_m))
        };
        patch.touch_bumps(-end.dot(patch.up).abs() - radius_m - margin_m, nearest, out);
    }

    fn touch_facets(
        &self,
        patch: &Patch,
        rotation: Quat,
        probes: &[Vec3],
        faces: &[Vec4],
        margin_m: f32,
        out: &mut Vec<Touch>,
    ) {
        let (turn, back) = (Mat3::from_quat(rotation), Mat3::from_quat(rotation.conjugate()));
        let (down, mut depth_m) = (back * -patch.up, 0.0);
        for (&probe, feature) in probes.iter().zip(0..) {
            depth_m = greater(depth_m, probe.dot(down));
            if -probe.dot(down) - margin_m <= patch.top_m {
                out.extend(patch.touch_point(turn * probe, feature));
            }
        }
        let nearest = |point: Vec3| {
            let point = Some(point).filter(|point| point.length_squared() < (self.outer_m + NEAR_M).powi(2))?;
            let (own, mut best) = ((back * point).extend(1.0), (Vec4::ZERO, f32::MIN));
            for face in faces {
                let gap_m = Some(face.dot(own)).filter(|&gap_m| gap_m < NEAR_M)?;
                best = if gap_m > best.1 { (*face, gap_m) } else { best };
            }
            Some((turn * -best.0.truncate(), best.1))
        };
        if -depth_m - NEAR_M <= patch.top_m {
            patch.touch_bumps(-depth_m - NEAR_M, nearest, out);
        }
    }
}

fn octant(bits: usize) -> Vec3 {
    Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))
}

/// Probes along an edge of a body of this radius, without its ends.
fn between(from: Vec3, to: Vec3, radius_m: f32) -> impl Iterator<Item = Vec3> {
    let parts = (from.distance(to) / PROBE_SPACING_M.max(PROBE_SPACING * radius_m)).ceil();
    (1..parts as u32).map(move |part| from.lerp(to, part as f32 / parts))
}

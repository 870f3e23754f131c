//! A ray, and the stretches of it that lie in boxes and over cells.

use glam::{DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};

use crate::math::{Aabb, Rect};

/// From one distance along a ray to another.
pub(super) type Span = [f64; 2];

#[derive(Clone, Copy)]
pub(super) struct Ray {
    pub origin: DVec3,
    /// The way gone in one metre of the world, in whatever units the ray is in.
    pub direction: DVec3,
}

impl Ray {
    pub fn new(origin: DVec3, direction: DVec3) -> Option<Self> {
        origin.is_finite().then_some(Self { origin, direction: direction.try_normalize()? })
    }

    pub fn at(&self, distance_m: f64) -> DVec3 {
        self.origin + self.direction * distance_m
    }

    /// The part of `span` over which one coordinate is within `range`.
    pub fn between(&self, axis: usize, range: [f64; 2], [near, far]: Span) -> Option<Span> {
        let (from, speed) = (self.origin[axis], self.direction[axis]);
        if speed == 0.0 {
            return (range[0] <= from && from <= range[1]).then_some([near, far]);
        }
        let [a, b] = range.map(|side| (side - from) / speed);
        Some([near.max(a.min(b)), far.min(a.max(b))]).filter(|[near, far]| near <= far)
    }

    pub fn inside(&self, bounds: &Aabb, span: Span) -> Option<Span> {
        (0..3).try_fold(span, |span, axis| self.between(axis, [bounds.min[axis], bounds.max[axis]], span))
    }

    /// Those of `cells` that `span` passes over, in order, each with its part of it (Amanatides and Woo, "A Fast Voxel
    /// Traversal Algorithm for Ray Tracing", 1987). Cells are `side` units square.
    pub fn over(&self, cells: Rect, side: f64, [mut near, far]: Span) -> impl Iterator<Item = (IVec2, Span)> {
        let (from, speed) = (self.origin.xz(), self.direction.xz());
        let (ahead, is_still) = (speed.cmpgt(DVec2::ZERO), speed.cmpeq(DVec2::ZERO));
        let [step, exit] = [-1, 0].map(|back| IVec2::select(ahead, IVec2::ONE, IVec2::splat(back)));
        let last = IVec2::select(ahead, cells.max - 1, cells.min);
        let mut next = Some((self.at(near).xz() / side).as_ivec2().clamp(cells.min, cells.max - 1));
        std::iter::from_fn(move || {
            let cell = next?;
            let leaves = ((cell + exit).as_dvec2() * side - from) / speed;
            let leaves = DVec2::select(is_still | cell.cmpeq(last), DVec2::INFINITY, leaves);
            let span = [near, leaves.min_element().max(near).min(far)];
            near = span[1];
            next = (near < far).then(|| cell + step * if leaves.x < leaves.y { IVec2::X } else { IVec2::Y });
            Some((cell, span))
        })
    }

    /// The distance to a triangle, from either side, and its corners' weights there (Möller and Trumbore, "Fast,
    /// Minimum Storage Ray/Triangle Intersection", 1997).
    pub fn meets(&self, corners: [Vec3; 3]) -> Option<(f64, Vec3)> {
        let [a, b, c] = corners.map(DVec3::from);
        let (to_b, to_c, to_origin) = (b - a, c - a, self.origin - a);
        let across = self.direction.cross(to_c);
        let scale = to_b.dot(across).recip();
        let u = to_origin.dot(across) * scale;
        if !(0.0..=1.0).contains(&u) {
            return None;
        }
        let along = to_origin.cross(to_b);
        let (v, distance_m) = (self.direction.dot(along) * scale, to_c.dot(along) * scale);
        (v >= 0.0 && u + v <= 1.0 && distance_m >= 0.0).then(|| (distance_m, DVec3::new(1.0 - u - v, u, v).as_vec3()))
    }
}

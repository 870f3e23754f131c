//! Hands each body's touches to rapier, as its contacts with one collider that stands for all the ground.

use std::sync::Arc;

use glam::{Quat, Vec3};
use parking_lot::Mutex;
use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, NonlinearRigidMotion, PersistentQueryDispatcher,
    QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection, TrackedContact, Unsupported,
};
use rapier3d::parry::shape::{PackedFeatureId, Shape, ShapeType};
use rapier3d::prelude::{ActiveHooks, ColliderBuilder, Pose};
use rustc_hash::FxHashMap;

use super::{Bearing, Touch};

/// Touches whose normals agree to this cosine share one. The solver takes far longer over a body's second normal.
const ALIKE: f32 = 0.98;
const MAX_SIDES: usize = 4;
/// As many as the solver takes for one normal.
const MAX_POINTS: usize = 4;
/// A touch whose gap is this much wider than the narrowest counts half.
const SLACK_M: f32 = 0.002;

/// Touches that share a normal.
#[derive(Clone, Copy)]
struct Side {
    normal: Vec3,
    touches: [Touch; MAX_POINTS],
    count: usize,
}

/// By the address of the body's shape, as that is all that rapier tells a dispatcher. No two bodies share one.
#[derive(Clone, Default)]
pub struct Footings(Arc<Mutex<FxHashMap<usize, Vec<Side>>>>);

fn address(shape: &dyn Shape) -> usize {
    std::ptr::from_ref(shape).addr()
}

impl Footings {
    pub fn is_ground(shape: &dyn Shape) -> bool {
        shape.shape_type() == ShapeType::Cylinder
    }

    /// It holds every body, and is the only cylinder. Any hook keeps rapier from reusing its old contacts.
    pub fn collider() -> ColliderBuilder {
        ColliderBuilder::cylinder(1e6, 1e6).active_hooks(ActiveHooks::FILTER_INTERSECTION_PAIR)
    }

    /// It uses up `touches`.
    pub fn set(&self, shape: &dyn Shape, bearing: &Bearing, touches: &mut [Touch]) {
        let (mut all, mut rest) = (self.0.lock(), touches);
        let sides = all.entry(address(shape)).or_default();
        sides.clear();
        while let Some(first) = most(rest, |touch| -bearing.least_gap_m(touch))
            && sides.len() < MAX_SIDES
        {
            let mut alike = 0;
            for index in 0..rest.len() {
                if rest[index].normal.dot(first.normal) >= ALIKE {
                    rest.swap(alike, index);
                    alike += 1;
                }
            }
            sides.push(Side::of(first, &rest[..alike], bearing));
            rest = &mut rest[alike..];
        }
    }

    /// Takes a body's touches along with a move that is too small to change them.
    pub fn shift(&self, shape: &dyn Shape, by: Vec3, turn: Quat) {
        for side in self.0.lock().get_mut(&address(shape)).into_iter().flatten() {
            for touch in &mut side.touches[..side.count] {
                let before = touch.point;
                touch.point = turn * before;
                touch.gap_m += (by + touch.point - before).dot(side.normal);
            }
        }
    }

    pub fn remove(&self, shape: &dyn Shape) {
        self.0.lock().remove(&address(shape));
    }
}

/// The first of those with the highest score.
fn most(touches: &[Touch], score: impl Fn(&Touch) -> f32) -> Option<Touch> {
    let scored = touches.iter().map(|touch| (touch, score(touch)));
    scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(touch, _)| *touch)
}

impl Side {
    /// Keeps those that are close to the ground and far from each other, as they bear the body best.
    fn of(first: Touch, touches: &[Touch], bearing: &Bearing) -> Self {
        let mut side = Self { normal: Vec3::ZERO, touches: [first; MAX_POINTS], count: 1 };
        let least_m = bearing.least_gap_m(&first);
        let weight = |touch: &Touch| SLACK_M / (SLACK_M + bearing.least_gap_m(touch) - least_m);
        while side.count < MAX_POINTS.min(touches.len()) {
            let apart = |touch: &Touch| {
                side.touches.iter().map(|kept| kept.point.distance_squared(touch.point)).fold(f32::MAX, f32::min)
            };
            let next = most(touches, |touch| apart(touch) * weight(touch).powi(2));
            let Some(next) = next.filter(|next| apart(next) > 1e-7) else { break };
            side.touches[side.count] = next;
            side.count += 1;
        }
        let normals = side.touches[..side.count].iter().map(|touch| touch.normal * weight(touch));
        Self { normal: normals.sum::<Vec3>().normalize_or(first.normal), ..side }
    }

    fn fill(&self, manifold: &mut ContactManifold, body: &Pose, is_body_first: bool) {
        let (back, old) = (body.rotation.conjugate(), manifold.points.len());
        let normals = (self.normal, back * -self.normal);
        (manifold.local_n1, manifold.local_n2) = if is_body_first { (normals.1, normals.0) } else { normals };
        for touch in &self.touches[..self.count] {
            let (on_ground, id) = (body.translation + touch.point - self.normal * touch.gap_m, touch.feature + 1);
            let id = PackedFeatureId(id);
            let mut contact =
                TrackedContact::flipped(on_ground, back * touch.point, id, id, touch.gap_m, is_body_first);
            contact.data =
                manifold.points[..old].iter().find(|old| old.fid1 == id).map_or(contact.data, |old| old.data);
            manifold.points.push(contact);
        }
        manifold.points.drain(..old);
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Footings {
    fn contact_manifolds(
        &self,
        first_from_second: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        _: f32,
        manifolds: &mut Vec<ContactManifold>,
        _: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let (shape, pose, is_body_first) = match (Self::is_ground(first), Self::is_ground(second)) {
            (true, _) => (second, *first_from_second, false),
            (_, true) => (first, first_from_second.inverse(), true),
            _ => return Err(Unsupported),
        };
        let all = self.0.lock();
        let sides = all.get(&address(shape)).map_or(&[][..], Vec::as_slice);
        // The solver refers to manifolds by their places in the list, so it must never shrink.
        manifolds.resize_with(manifolds.len().max(sides.len()), ContactManifold::new);
        sides.iter().zip(&mut *manifolds).for_each(|(side, manifold)| side.fill(manifold, &pose, is_body_first));
        manifolds[sides.len()..].iter_mut().for_each(|manifold| manifold.points.clear());
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        _: &Pose,
        _: &dyn Shape,
        _: &dyn Shape,
        _: Option<&dyn NormalConstraints>,
        _: Option<&dyn NormalConstraints>,
        _: f32,
        _: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        Err(Unsupported)
    }
}

/// What is unsupported goes to rapier's own dispatcher.
impl QueryDispatcher for Footings {
    fn cast_shapes_nonlinear(
        &self,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: f32,
        _: f32,
        _: bool,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }

    fn intersection_test(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeIntersection, Unsupported> {
        Err(Unsupported)
    }

    fn distance(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeDistance, Unsupported> {
        Err(Unsupported)
    }

    fn contact(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<Option<Contact>, Unsupported> {
        Err(Unsupported)
    }

    fn closest_points(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<ClosestPoints, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes(
        &self,
        _: &Pose,
        _: Vec3,
        _: &dyn Shape,
        _: &dyn Shape,
        _: ShapeCastOptions,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }
}

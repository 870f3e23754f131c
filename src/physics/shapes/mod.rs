//! What collides in place of a model or a tree.

mod model;
mod trunk;

use std::any::Any;
use std::sync::Arc;

use glam::{DVec3, Quat, Vec3};
use parking_lot::Mutex;
use rapier3d::prelude::{Pose, SharedShape};
use rustc_hash::FxHashMap;

use super::Party;
use crate::world::cast::Placement;
use crate::world::props::{Shape, Solidity};
use crate::world::{Object, Prop, Thing, World};

/// A shape about its own centre.
#[derive(Clone)]
pub struct Fit {
    pub shape: SharedShape,
    /// From the model's origin.
    pub centre: Vec3,
    /// All of it is this near to the centre.
    pub radius_m: f32,
}

/// A shape somewhere in the world.
#[derive(Clone)]
pub struct Solid {
    pub party: Party,
    pub shape: SharedShape,
    pub centre: DVec3,
    pub rotation: Quat,
    pub radius_m: f32,
}

impl Fit {
    pub fn new(shape: SharedShape, centre: Vec3) -> Self {
        let bounds = shape.compute_local_aabb();
        let radius_m = match (shape.as_ball(), shape.as_convex_polyhedron()) {
            (Some(ball), _) => ball.radius,
            (_, Some(hull)) => hull.points().iter().map(|point| point.length()).fold(0.0, f32::max),
            _ => bounds.mins.abs().max(bounds.maxs.abs()).length(),
        };
        Self { shape, centre, radius_m }
    }

    /// A copy that shares nothing.
    pub fn scaled(&self, scale: f32) -> Self {
        let shape = self.shape.scale_dyn(Vec3::splat(scale), 0).expect("every shape can be scaled evenly");
        Self { shape: SharedShape(shape.into()), centre: self.centre * scale, radius_m: self.radius_m * scale }
    }

    /// It must have its scale already.
    pub fn placed(self, party: Party, placement: &Placement) -> Solid {
        let rotation = placement.rotation.normalize();
        let centre = placement.position + (rotation * self.centre).as_dvec3();
        Solid { party, shape: self.shape, centre, rotation, radius_m: self.radius_m }
    }
}

impl Solid {
    /// Single precision is enough once `origin` is taken off.
    pub fn pose(&self, origin: DVec3) -> Pose {
        Pose::from_parts((self.centre - origin).as_vec3(), self.rotation)
    }

    pub fn is_within(&self, reach_m: f64, of: DVec3) -> bool {
        self.centre.distance_squared(of) <= (reach_m + f64::from(self.radius_m)).powi(2)
    }
}

pub fn placement_of(object: &Object) -> Placement {
    let rotation = Quat::from_rotation_y((object.yaw_degrees % 360.0).to_radians());
    Placement { position: object.position.as_dvec3(), rotation, scale: object.scale }
}

/// A model or a tree. A fit holds on to it, so that its address is not used again.
type Source = Arc<dyn Any + Send + Sync>;
/// The source's address, the shape, and the bits of the scale.
type Key = (usize, Shape, u32);

/// Each kind is fitted once.
#[derive(Default)]
pub struct Shapes(Mutex<FxHashMap<Key, (Source, Option<Fit>)>>);

impl Shapes {
    /// At scale 1.
    pub fn of_prop(&self, prop: &Prop, shape: Shape) -> Fit {
        self.cached(prop.model.clone(), shape, 1.0, || Some(model::fit(prop, shape))).expect("a model has a shape")
    }

    /// At `scale`, whatever the thing's own is. Ghosts and decals have none.
    pub fn of_thing(&self, world: &World, thing: &Thing, scale: f32) -> Option<Fit> {
        let (source, shape, unit): (Source, _, _) = match thing {
            Thing::Tree(object) => {
                let tree = &world.forest.kinds().get(object.kind as usize)?.tree;
                (tree.clone(), Shape::Mesh, self.cached(tree.clone(), Shape::Mesh, 1.0, || trunk::fit(&tree.cage))?)
            }
            Thing::Prop(object) => {
                let prop = world.props.kinds().get(object.kind as usize)?;
                let shape = (prop.behaviour.solidity != Solidity::Ghost).then_some(prop.behaviour.shape)?;
                (prop.model.clone(), shape, self.of_prop(prop, shape))
            }
            Thing::Decal(_) => return None,
        };
        self.cached(source, shape, scale, || Some(unit.scaled(scale)))
    }

    /// Drops the scaled copies that nothing uses, and the fits of kinds that are gone.
    pub fn sweep(&self) {
        let mut fits = self.0.lock();
        let is_used = |fit: &Fit| Arc::strong_count(&fit.shape.0) > 1;
        fits.retain(|&(.., scale), (_, fit)| scale == 1.0_f32.to_bits() || fit.as_ref().is_some_and(is_used));
        let mut holders = FxHashMap::<usize, usize>::default();
        fits.keys().for_each(|&(address, ..)| *holders.entry(address).or_default() += 1);
        fits.retain(|(address, ..), (source, _)| Arc::strong_count(source) > holders[address]);
    }

    fn cached(&self, source: Source, shape: Shape, scale: f32, fit: impl FnOnce() -> Option<Fit>) -> Option<Fit> {
        let key = (Arc::as_ptr(&source).addr(), shape, scale.to_bits());
        self.0.lock().entry(key).or_insert_with(|| (source, fit())).1.clone()
    }
}

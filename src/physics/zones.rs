//! Rapier works in single precision, in which a slow body 30 km from the origin would not move at all. So bodies
//! that are far apart are simulated apart, each group about an origin of its own.

use std::collections::BTreeMap;

use glam::{DVec3, IVec3, Vec3};
use rapier3d::parry::query::{DefaultQueryDispatcher, QueryDispatcher};
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;

use super::bodies::Rigid;
use super::ground::Footings;
use super::scenery::Scenery;
use super::{Body, GRAVITY, MAX_SPEED, Motion, Party, STEP_S, SWEEP_STEPS, walker};
use crate::world::cast::ActorId;

/// A group stays in a zone while its middle is this near to the origin, where positions are good to 0.1 mm.
const RANGE_M: f64 = 1024.0;
/// Bodies that come within `MARGIN_M` of the same cube of this side are of one group.
const CUBE_M: f64 = 128.0;
const REGROUP_STEPS: u64 = 4;
const MARGIN_M: f64 = MAX_SPEED as f64 * STEP_S * REGROUP_STEPS as f64;

pub struct Zone {
    pub origin: DVec3,
    pub physics: PhysicsWorld,
    pub parties: FxHashMap<ColliderHandle, Party>,
    /// The step in which a pair was last seen to touch.
    pub touched: FxHashMap<[ColliderHandle; 2], u64>,
    pub scenery: Scenery,
    walker: Option<(ColliderHandle, DVec3)>,
    members: usize,
    /// Whether it needs a step even if all its bodies sleep.
    pub is_stirred: bool,
    pub has_stepped: bool,
}

#[derive(Default)]
pub struct Zones {
    /// The oldest first.
    zones: BTreeMap<u64, Zone>,
    made: u64,
    pub footings: Footings,
    /// Whether a body has been put somewhere since they were grouped.
    pub is_mixed: bool,
}

impl Zone {
    fn new(origin: DVec3, footings: Footings) -> Self {
        let mut physics = PhysicsWorld { gravity: Vec3::NEG_Y * GRAVITY, ..PhysicsWorld::default() };
        physics.narrow_phase.set_query_dispatcher(footings.chain(DefaultQueryDispatcher));
        let parameters = &mut physics.integration_parameters;
        (parameters.dt, parameters.normalized_max_linear_velocity) = (STEP_S as f32, MAX_SPEED);
        // The ground's contacts come grouped, and keep their places from step to step.
        parameters.contact_clustering = false;
        parameters.num_solver_iterations = 3;
        // Fast bodies are swept after the step.
        parameters.max_ccd_substeps = 0;
        let (parties, touched, scenery) = Default::default();
        let mut zone = Self {
            origin,
            physics,
            parties,
            touched,
            scenery,
            walker: None,
            members: 0,
            is_stirred: true,
            has_stepped: false,
        };
        zone.add_fixture(Party::Ground, Footings::collider());
        zone
    }

    /// Something that is no body. The friction and the bounce are those of the body that meets it.
    pub fn add_fixture(&mut self, party: Party, collider: ColliderBuilder) -> ColliderHandle {
        let collider = collider.friction(1.0).friction_combine_rule(CoefficientCombineRule::Multiply);
        let collider = collider.restitution(0.0).restitution_combine_rule(CoefficientCombineRule::Max);
        let handle = self.physics.insert_collider(collider, None);
        self.parties.insert(handle, party);
        handle
    }

    pub fn remove_fixture(&mut self, handle: ColliderHandle) {
        self.physics.remove_collider(handle);
        self.parties.remove(&handle);
        self.is_stirred = true;
    }

    /// Its touches will be found anew, too.
    pub fn wake(&mut self, rigid: &mut Rigid) -> &mut RigidBody {
        (self.is_stirred, rigid.is_stale) = (true, true);
        self.physics.wake_up(rigid.handle, true);
        &mut self.physics.bodies[rigid.handle]
    }

    fn step(&mut self, feet: Option<DVec3>) {
        self.has_stepped =
            std::mem::take(&mut self.is_stirred) || self.physics.islands.active_bodies().next().is_some();
        if !self.has_stepped {
            return;
        }
        let local = |feet: DVec3| (feet - self.origin).as_vec3();
        match (self.walker, feet) {
            (Some((handle, then)), Some(now)) if then != now => {
                self.physics.colliders[handle].set_translation(local(now));
                self.walker = Some((handle, now));
            }
            (None, Some(now)) => {
                let collider = ColliderBuilder::new(walker::collider()).translation(local(now));
                self.walker = Some((self.add_fixture(Party::Walker, collider), now));
            }
            (Some((handle, _)), None) => {
                self.remove_fixture(handle);
                self.walker = None;
            }
            _ => {}
        }
        self.physics.step();
    }
}

impl Zones {
    pub fn get(&self, zone: u64) -> &Zone {
        &self.zones[&zone]
    }

    pub fn get_mut(&mut self, zone: u64) -> &mut Zone {
        self.zones.get_mut(&zone).expect("a zone outlasts its bodies")
    }

    pub fn iter(&self) -> impl Iterator<Item = &Zone> {
        self.zones.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Zone> {
        self.zones.values_mut()
    }

    pub fn step(&mut self, feet: Option<DVec3>) {
        self.iter_mut().for_each(|zone| zone.step(feet));
    }

    /// Drops empty zones, and scenery that no body is near.
    pub fn sweep(&mut self, bodies: &BTreeMap<ActorId, Rigid>, step: u64) {
        self.iter_mut().for_each(|zone| zone.touched.retain(|_, then| *then + SWEEP_STEPS > step));
        self.zones.retain(|_, zone| zone.members > 0);
        bodies.values().for_each(|rigid| self.get_mut(rigid.zone).scenery.keep(rigid.cells));
        self.iter_mut().for_each(Zone::sweep_scenery);
    }

    fn is_in_range(&self, zone: u64, point: DVec3) -> bool {
        (self.get(zone).origin - point).abs().max_element() <= RANGE_M
    }

    fn near(&mut self, point: DVec3) -> u64 {
        self.zones.keys().copied().find(|&zone| self.is_in_range(zone, point)).unwrap_or_else(|| {
            self.made += 1;
            self.zones.insert(self.made, Zone::new(point.round(), self.footings.clone()));
            self.made
        })
    }

    pub fn admit(&mut self, rigid: &mut Rigid) {
        let zone = self.near(rigid.solid.centre);
        self.enter(zone, rigid);
        self.is_mixed = true;
    }

    fn enter(&mut self, number: u64, rigid: &mut Rigid) {
        let (zone, Body { velocity, spin, friction, bounce, .. }) = (self.get_mut(number), rigid.body);
        let builder = match rigid.motion {
            Motion::Dynamic => RigidBodyBuilder::dynamic().linvel(velocity).angvel(spin),
            Motion::Kinematic => RigidBodyBuilder::kinematic_position_based(),
            Motion::Fixed => RigidBodyBuilder::fixed(),
        };

        let collider =
            ColliderBuilder::new(rigid.solid.shape.clone()).mass_properties(rigid.inertia).friction(friction);
        let (handle, collider) =
            zone.physics.insert(builder.pose(rigid.solid.pose(zone.origin)), collider.restitution(bounce));
        zone.parties.insert(collider, rigid.solid.party);
        (zone.members, zone.is_stirred) = (zone.members + 1, true);
        (rigid.zone, rigid.handle, rigid.cells, rigid.is_stale) = (number, handle, Default::default(), true);
    }

    pub fn dismiss(&mut self, rigid: &Rigid) {
        self.footings.remove(&*rigid.solid.shape);
        let zone = self.get_mut(rigid.zone);
        zone.parties.remove(&zone.physics.bodies[rigid.handle].colliders()[0]);
        zone.physics.remove_body(rigid.handle);
        (zone.members, zone.is_stirred) = (zone.members - 1, true);
    }

    /// Brings bodies that may soon meet into one zone, and those that have strayed into a nearer one.
    pub fn regroup(&mut self, bodies: &mut BTreeMap<ActorId, Rigid>, step: u64) {
        let is_due = step.is_multiple_of(REGROUP_STEPS) && self.iter().any(|zone| zone.members > 0);
        if !(std::mem::take(&mut self.is_mixed) || is_due)
            || self.zones.len() == 1 && bodies.values().all(|rigid| self.is_in_range(rigid.zone, rigid.solid.centre))
        {
            return;
        }
        let mut bodies = Vec::from_iter(bodies.values_mut());
        for group in groups(&bodies).chunk_by(|a, b| a.0 == b.0) {
            let members = || group.iter().map(|&(_, index)| &bodies[index]);
            let middle = crate::math::Aabb::around(members().map(|rigid| rigid.solid.centre)).centre();
            let oldest = members().map(|rigid| rigid.zone).filter(|&zone| self.is_in_range(zone, middle)).min();
            let zone = oldest.unwrap_or_else(|| self.near(middle));
            for &(_, index) in group {
                if bodies[index].zone != zone {
                    self.dismiss(bodies[index]);
                    self.enter(zone, bodies[index]);
                }
            }
        }
    }
}

/// The first member of each body's group and its own index, sorted.
fn groups(bodies: &[&mut Rigid]) -> Vec<(usize, usize)> {
    fn root(parents: &mut [usize], mut index: usize) -> usize {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    }
    let (mut parents, mut tenants) = (Vec::from_iter(0..bodies.len()), FxHashMap::<IVec3, usize>::default());
    for (index, rigid) in bodies.iter().enumerate() {
        let reach_m = f64::from(rigid.solid.radius_m) + MARGIN_M;
        let [min, max] = [-reach_m, reach_m].map(|side| ((rigid.solid.centre + side) / CUBE_M).floor().as_ivec3());
        let columns = (min.x..=max.x).flat_map(|x| (min.z..=max.z).map(move |z| (x, z)));
        for cube in columns.flat_map(|(x, z)| (min.y..=max.y).map(move |y| IVec3::new(x, y, z))) {
            let [a, b] = [index, *tenants.entry(cube).or_insert(index)].map(|member| root(&mut parents, member));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut groups = Vec::from_iter((0..bodies.len()).map(|index| (root(&mut parents, index), index)));
    groups.sort_unstable();
    groups
}

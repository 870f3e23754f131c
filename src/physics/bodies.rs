//! Giving actors bodies, and taking hold of them.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec3};
use rapier3d::prelude::{MassProperties, RigidBodyHandle};

use super::ground::{Bearing, Form};
use super::heaps::Heaps;
use super::shapes::{Fit, Solid, placement_of};
use super::{Body, MAX_SPEED, Motion, Party, Simulation, checks};
use crate::math::Rect;
use crate::world::cast::{Actor, ActorId, MAX_ACTORS, Placement};
use crate::world::props::{Shape, Solidity};
use crate::world::{Change, Edit, Prop, Thing, World};

/// A body as the last step left it. It can be built again from this in any zone.
pub struct Rigid {
    pub body: Body,
    /// That of its body, but kinematic while its actor is attached.
    pub motion: Motion,
    pub solid: Solid,
    pub form: Form,
    /// At scale 1.
    unit: Fit,
    pub scale: f32,
    /// Infinite unless it is dynamic.
    pub mass_kg: f32,
    pub inertia: MassProperties,
    pub zone: u64,
    pub handle: RigidBodyHandle,
    /// Those of the scenery that it needs.
    pub cells: Rect,
    /// Where its centre was when the triggers last looked, if it has moved since.
    pub came_from: Option<DVec3>,
    /// Whether its touches with the ground must be found before it moves.
    pub is_stale: bool,
    /// The most that any part of it has moved since they were.
    pub drift_m: f32,
    pub is_grounded: bool,
    /// Whether water or rolling slowed it in the last step.
    pub is_resisted: bool,
}

impl Rigid {
    fn new(id: ActorId, body: Body, motion: Motion, unit: Fit, placement: &Placement) -> Self {
        let solid = unit.scaled(placement.scale).placed(Party::Actor(id), placement);
        let is_dynamic = motion == Motion::Dynamic;
        let inertia = if is_dynamic { solid.shape.mass_properties(body.density) } else { MassProperties::default() };
        Self {
            body: if is_dynamic { body } else { Body { velocity: Vec3::ZERO, spin: Vec3::ZERO, ..body } },
            motion,
            form: Form::of(&*solid.shape),
            unit,
            scale: placement.scale,
            mass_kg: if is_dynamic { inertia.mass() } else { f32::INFINITY },
            inertia,
            zone: 0,
            handle: RigidBodyHandle::invalid(),
            cells: Rect::default(),
            came_from: Some(solid.centre),
            is_stale: true,
            drift_m: 0.0,
            is_grounded: false,
            is_resisted: false,
            solid,
        }
    }

    pub fn is_dynamic(&self) -> bool {
        self.motion == Motion::Dynamic
    }

    pub fn bearing(&self) -> Bearing {
        Bearing { rotation: self.solid.rotation, velocity: self.body.velocity, spin: self.body.spin }
    }

    pub fn velocity_at(&self, point: DVec3) -> Vec3 {
        self.body.velocity + self.body.spin.cross((point - self.solid.centre).as_vec3())
    }

    pub fn placement(&self) -> Placement {
        let Solid { centre, rotation, .. } = self.solid;
        Placement {
            position: centre - (rotation * self.unit.centre * self.scale).as_dvec3(),
            rotation,
            scale: self.scale,
        }
    }

    /// Where its centre would be.
    pub fn centre_at(&self, placement: &Placement) -> DVec3 {
        placement.position + (placement.rotation.normalize() * self.unit.centre * placement.scale).as_dvec3()
    }
}

impl Simulation {
    /// Makes bodies of the props of dynamic kinds, and gives the edit that takes them out of the world. Those that
    /// are off the map, or too large or too small for a body, stay.
    pub fn lift(&mut self, world: &World) -> Result<Edit> {
        let kinds = world.props.kinds();
        let mut lifted = Vec::new();
        for object in world.props.objects() {
            let (prop, placement) = (&kinds[object.kind as usize], placement_of(object));
            if prop.behaviour.solidity == Solidity::Dynamic {
                let body = Body { shape: prop.behaviour.shape, ..Body::default() };
                let unit = self.fit(prop, &body);
                lifted.extend(self.check(&body, &unit, &placement).is_ok().then_some((object, body, unit, placement)));
            }
        }
        let (count, room) = (lifted.len(), MAX_ACTORS - self.cast.iter().len());
        ensure!(
            count <= room,
            "{count} props are dynamic, but there is room for {room}; make some of their kinds fixed"
        );
        let mut heaps = Heaps::default();
        for (number, (_, _, unit, placement)) in (0..).zip(&lifted) {
            heaps.put(ActorId(number), placement.position, unit.radius_m * placement.scale)?;
        }
        let changes = lifted.iter().map(|&(object, ..)| Change::remove(Thing::Prop(*object))).collect();
        for (object, body, unit, placement) in lifted {
            let id = self.cast.add(Actor::new(object.kind, placement))?;
            self.build(id, body, unit, &placement);
        }
        Ok(Edit::Things(changes))
    }

    /// Replaces the actor's body, if it has one. A dynamic body that is in the ground comes up. While its actor
    /// is attached to a bone, any body is kinematic.
    pub fn add_body(&mut self, world: &World, id: ActorId, body: Body) -> Result<()> {
        let actor = self.cast.get(id).with_context(|| missing(id))?;
        let (kind, placement) = (actor.kind, self.cast.placed(world, actor));
        let prop = world.props.kinds().get(kind as usize);
        let unit =
            self.fit(prop.with_context(|| format!("the world has no model number {kind}; add it first"))?, &body);
        self.build_checked(id, body, unit, &placement)?;
        self.settle_body(world, id);
        Ok(())
    }

    /// Removes the actor, and its body if it has one.
    pub fn remove(&mut self, id: ActorId) {
        self.cast.remove(id);
        self.heaps.take(id);
        self.remove_body(id);
    }

    /// Of its centre, in metres a second.
    pub fn velocity(&self, id: ActorId) -> Option<Vec3> {
        Some(self.bodies.get(&id)?.body.velocity)
    }

    /// For a dynamic body, which wakes.
    pub fn set_velocity(&mut self, id: ActorId, velocity: Vec3) -> Result<()> {
        checks::velocity(velocity)?;
        self.release(id)?;
        let rigid = self.bodies.get_mut(&id).filter(|rigid| rigid.is_dynamic()).with_context(|| inert(id))?;
        rigid.body.velocity = velocity;
        self.zones.get_mut(rigid.zone).wake(rigid).set_linvel(velocity, true);
        Ok(())
    }

    /// In newton seconds, through the centre of a dynamic body.
    pub fn push(&mut self, id: ActorId, impulse: Vec3) -> Result<()> {
        self.release(id)?;
        let rigid = self.bodies.get(&id).with_context(|| inert(id))?;
        self.set_velocity(id, rigid.body.velocity + impulse / rigid.mass_kg)
    }

    /// Moves an actor at once, past whatever is in the way. Its body keeps its velocity. A kinematic one
    /// follows in the next step, and shoves what it meets unless it has more than a metre to go.
    pub fn put(&mut self, id: ActorId, placement: Placement) -> Result<()> {
        checks::placement(&placement)?;
        let actor = self.cast.get(id).with_context(|| missing(id))?;
        if let Some(Rigid { body, unit, .. }) = self.bodies.get(&id)
            && actor.holder().is_none()
        {
            match body.motion {
                Motion::Kinematic => {
                    self.check(&Body { motion: Motion::Kinematic, ..Body::default() }, unit, &placement)?
                }
                _ => self.put_body(id, &placement)?,
            }
        }
        self.cast.get_mut(id).into_iter().for_each(|actor| actor.placement = placement);
        Ok(())
    }

    /// A body sleeps once it has lain still for half a second, and then costs next to nothing.
    pub fn is_asleep(&self, id: ActorId) -> bool {
        self.bodies.get(&id).is_some_and(|rigid| self.zones.get(rigid.zone).physics.bodies[rigid.handle].is_sleeping())
    }

    pub(super) fn put_body(&mut self, id: ActorId, placement: &Placement) -> Result<()> {
        let Some(Rigid { body, unit, .. }) = self.bodies.get(&id) else { return Ok(()) };
        let body = Body { velocity: body.velocity.clamp_length_max(0.999 * MAX_SPEED), ..*body };
        self.build_checked(id, body, unit.clone(), placement)
    }

    /// If its actor has been let go of since the last step, it can be thrown already.
    fn release(&mut self, id: ActorId) -> Result<()> {
        let was_held = self.bodies.get(&id).is_some_and(|rigid| rigid.motion != rigid.body.motion);
        let free = self.cast.get(id).filter(|actor| was_held && actor.holder().is_none());
        free.map(|actor| actor.placement).map_or(Ok(()), |placement| self.put_body(id, &placement))
    }

    pub(super) fn remove_body(&mut self, id: ActorId) {
        self.bodies.remove(&id).inspect(|rigid| self.zones.dismiss(rigid));
    }

    /// After kinds have changed. An actor whose kind is gone is removed, and so is a body that its kind no longer suits.
    pub(super) fn refit_bodies(&mut self, world: &World) {
        let orphans = self.cast.iter().filter(|(_, actor)| actor.kind as usize >= world.props.kinds().len());
        Vec::from_iter(orphans.map(|(id, _)| id)).into_iter().for_each(|id| self.remove(id));
        for id in Vec::from_iter(self.bodies.keys().copied()) {
            let (rigid, actor) = (&self.bodies[&id], self.cast.get(id));
            let prop = actor.and_then(|actor| world.props.kinds().get(actor.kind as usize));
            let (body, unit) = (rigid.body, prop.map(|prop| self.fit(prop, &rigid.body)));
            let is_same = unit.is_some_and(|unit| Arc::ptr_eq(&unit.shape.0, &rigid.unit.shape.0));
            if !is_same && self.add_body(world, id, body).is_err() {
                self.remove_body(id);
            }
        }
    }

    fn fit(&self, prop: &Prop, body: &Body) -> Fit {
        let needs_volume = body.motion == Motion::Dynamic && body.shape == Shape::Mesh;
        self.shapes.of_prop(prop, if needs_volume { Shape::Convex } else { body.shape })
    }

    fn check(&self, body: &Body, unit: &Fit, placement: &Placement) -> Result<()> {
        checks::body(body)?;
        checks::placement(placement)?;
        let radius_m = unit.radius_m * placement.scale;
        checks::size(radius_m)?;
        let overhang_m = radius_m + unit.centre.length() * placement.scale;
        if body.motion == Motion::Dynamic { checks::on_map(placement.position, overhang_m, self.map_m) } else { Ok(()) }
    }

    fn build_checked(&mut self, id: ActorId, body: Body, unit: Fit, placement: &Placement) -> Result<()> {
        self.check(&body, &unit, placement)?;
        if self.cast.get(id).is_some_and(|actor| motion_of(actor, &body) == Motion::Dynamic) {
            self.heaps.put(id, placement.position, unit.radius_m * placement.scale)?;
        }
        self.build(id, body, unit, placement);
        Ok(())
    }

    fn build(&mut self, id: ActorId, body: Body, unit: Fit, placement: &Placement) {
        self.remove_body(id);
        let motion = self.cast.get(id).map_or(body.motion, |actor| motion_of(actor, &body));
        let mut rigid = Rigid::new(id, body, motion, unit, placement);
        self.zones.admit(&mut rigid);
        self.bodies.insert(id, rigid);
    }
}

pub fn motion_of(actor: &Actor, body: &Body) -> Motion {
    if actor.holder().is_some() { Motion::Kinematic } else { body.motion }
}

fn missing(ActorId(id): ActorId) -> String {
    format!("there is no actor {id}; it may have been removed")
}

fn inert(ActorId(id): ActorId) -> String {
    format!("actor {id} has no dynamic body that is free to move; give it one, or detach it")
}

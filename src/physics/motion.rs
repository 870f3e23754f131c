//! What is done for each body before and after rapier's step.

use glam::{DVec2, DVec3, Mat3, Vec3, Vec3Swizzles};
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d::prelude::{Aabb, Ball, Collider, Pose, RigidBody, Shape};

use super::bodies::{Rigid, motion_of};
use super::ground::{Footings, Ground, NEAR_M, Touch};
use super::zones::{Zone, Zones};
use super::{GRAVITY, Motion, STEP_S, Simulation, checks};
use crate::world::World;
use crate::world::cast::{ActorId, Cast};

/// A body that is deeper in the ground than this is moved out at once. The solver would take several steps.
const MAX_DEPTH_M: f32 = 0.03;
const SETTLING_TRIES: usize = 4;
/// A body keeps its touches with the ground until it has moved this far.
const MAX_DRIFT_M: f32 = 0.01;
/// A kinematic body that has further to go in a step is put there, or it would fling what is in its way.
const LEAP_M: f64 = 1.0;

/// A ball comes to rest on a slope of less than about this rise over run.
const ROLLING_RESISTANCE: f32 = 0.06;
const WATER_DENSITY: f32 = 1000.0;
/// Water lifts nothing by more than this many times its weight, which keeps the steps stable.
const MAX_BUOYANCY: f32 = 10.0;
/// The share of its speed that a body as dense as water loses in a second under it.
const WATER_DRAG: f32 = 3.0;
/// The features of the map's four edges start here.
const EDGE_FEATURES: u32 = 1 << 25;

impl Simulation {
    /// Drops the bodies of actors that are gone, and sends kinematic ones after theirs.
    pub(super) fn follow_actors(&mut self, world: &World) {
        let (mut gone, mut leaps) = (Vec::new(), Vec::new());
        for (&id, rigid) in &mut self.bodies {
            let Some(actor) = self.cast.get(id) else {
                gone.push(id);
                continue;
            };
            let motion = motion_of(actor, &rigid.body);
            let placement =
                (motion == Motion::Kinematic || motion != rigid.motion).then(|| self.cast.placed(world, actor));
            let Some(placement) = placement.filter(|placement| checks::placement(placement).is_ok()) else { continue };
            let (centre, rotation) = (rigid.centre_at(&placement), placement.rotation.normalize());
            let is_resized = (placement.scale / rigid.scale - 1.0).abs() > 0.01;
            if motion != rigid.motion || is_resized || centre.distance(rigid.solid.centre) > LEAP_M {
                leaps.push((id, placement));
            } else if (centre, rotation) != (rigid.solid.centre, rigid.solid.rotation) {
                rigid.came_from.get_or_insert(rigid.solid.centre);
                (rigid.solid.centre, rigid.solid.rotation) = (centre, rotation);
                let zone = self.zones.get_mut(rigid.zone);
                let pose = rigid.solid.pose(zone.origin);
                zone.wake(rigid).set_next_kinematic_position(pose);
            }
        }
        for (id, placement) in leaps {
            gone.extend(self.put_body(id, &placement).is_err().then_some(id));
        }
        gone.into_iter().for_each(|id| self.remove_body(id));
    }

    pub(super) fn prepare_bodies(&mut self, world: &World) {
        self.settle_stale_bodies(world);
        for rigid in self.bodies.values_mut().filter(|rigid| rigid.is_dynamic()) {
            let zone = self.zones.get_mut(rigid.zone);
            if zone.physics.bodies[rigid.handle].is_sleeping() {
                continue;
            }
            zone.surround(world, &self.shapes, rigid);
            let depth_m = world.water_m.map(|level_m| (level_m - rigid.solid.centre.y) as f32);
            let depth_m = depth_m.filter(|&depth_m| depth_m > -rigid.solid.radius_m);
            let is_resisted = depth_m.is_some() || rigid.is_grounded && rigid.form.is_round();
            if std::mem::replace(&mut rigid.is_resisted, is_resisted) || is_resisted {
                resist(rigid, depth_m, &mut zone.physics.bodies[rigid.handle]);
            }
        }
    }

    /// Takes rapier's results, keeps them out of the ground and on the map, and moves the actors there.
    pub(super) fn finish_bodies(&mut self, world: &World) {
        for (&id, rigid) in &mut self.bodies {
            let zone = self.zones.get(rigid.zone);
            let stepped = &zone.physics.bodies[rigid.handle];
            (rigid.body.velocity, rigid.body.spin) = (stepped.linvel(), stepped.angvel());
            if !rigid.is_dynamic() || stepped.is_sleeping() {
                continue;
            }
            let (from, to) = (rigid.solid.centre, zone.origin + stepped.translation().as_dvec3());
            rigid.came_from.get_or_insert(from);
            let (path, turn) = ((to - from).as_vec3(), *stepped.rotation() * rigid.solid.rotation.conjugate());
            (rigid.solid.centre, rigid.solid.rotation) = (to, *stepped.rotation());
            rigid.drift_m += path.length() + 2.0 * turn.xyz().length() * rigid.solid.radius_m;
            if rigid.drift_m < MAX_DRIFT_M.min(0.1 * rigid.form.inner_m) {
                self.zones.footings.shift(&*rigid.solid.shape, path, turn);
            } else {
                let is_fast = path.length() > 0.5 * rigid.form.inner_m;
                let centre =
                    if is_fast { self.ground.march(&world.heights, from, sweep(zone, rigid, from)) } else { to };
                settle(world, &mut self.ground, &mut self.zones, rigid, centre);
            }
            show(&mut self.cast, id, rigid);
        }
    }

    pub(super) fn settle_stale_bodies(&mut self, world: &World) {
        let stale = self.bodies.iter().filter(|(_, rigid)| rigid.is_stale && rigid.is_dynamic());
        Vec::from_iter(stale.map(|(&id, _)| id)).into_iter().for_each(|id| self.settle_body(world, id));
    }

    pub(super) fn settle_body(&mut self, world: &World, id: ActorId) {
        let Some(rigid) = self.bodies.get_mut(&id).filter(|rigid| rigid.is_dynamic()) else { return };
        let from = rigid.solid.centre;
        settle(world, &mut self.ground, &mut self.zones, rigid, from);
        self.zones.get_mut(rigid.zone).surround(world, &self.shapes, rigid);
        if rigid.solid.centre != from {
            rigid.came_from = Some(rigid.solid.centre);
            self.zones.is_mixed = true;
            show(&mut self.cast, id, rigid);
        }
    }
}

fn show(cast: &mut Cast, id: ActorId, rigid: &Rigid) {
    if let Some(actor) = cast.get_mut(id) {
        actor.placement = rigid.placement();
    }
}

/// Puts a body as near to `centre` as the ground and the map's edges allow, and finds its touches for the next step.
fn settle(world: &World, ground: &mut Ground, zones: &mut Zones, rigid: &mut Rigid, mut centre: DVec3) {
    let (bearing, map_m) = (rigid.bearing(), world.heights.bounds().max.xz());
    let max_depth_m = MAX_DEPTH_M.min(0.5 * rigid.form.inner_m);
    for tries_left in (0..SETTLING_TRIES).rev() {
        centre = centre.with_xz(centre.xz().clamp(DVec2::ZERO, map_m));
        let touches = ground.touches(&world.heights, &rigid.form, &mut centre, &bearing);
        let deepest = touches.iter().min_by(|a, b| a.gap_m.total_cmp(&b.gap_m));
        if let Some(deepest) = deepest.filter(|deepest| deepest.gap_m < -max_depth_m && tries_left > 0) {
            centre -= (deepest.normal * (deepest.gap_m + 0.25 * max_depth_m)).as_dvec3();
            continue;
        }
        rigid.is_grounded = deepest.is_some_and(|deepest| deepest.gap_m < NEAR_M);
        touch_edges(rigid, centre.xz(), map_m, touches);
        zones.footings.set(&*rigid.solid.shape, &bearing, touches);
        break;
    }
    (rigid.is_stale, rigid.drift_m) = (false, 0.0);
    if std::mem::replace(&mut rigid.solid.centre, centre) != centre {
        let zone = zones.get_mut(rigid.zone);
        zone.physics.bodies[rigid.handle].set_translation((centre - zone.origin).as_vec3(), false);
    }
}

/// How far a fast body got from `from` before it ran into something that is slow or still. Rapier's own sweeps would
/// take as long as all the rest of a step.
fn sweep(zone: &Zone, rigid: &Rigid, from: DVec3) -> DVec3 {
    let (start, path) = ((from - zone.origin).as_vec3(), (rigid.solid.centre - from).as_vec3());
    // Only its core counts, so that it is not held back by what it slides along.
    let (core, slow) = (Ball::new(0.5 * rigid.form.inner_m), 0.25 * path.length() / STEP_S as f32);
    let bounds = Aabb::new(start.min(start + path) - core.radius, start.max(start + path) + core.radius);
    let is_obstacle = |other: &Collider| match other.parent() {
        Some(body) => body != rigid.handle && zone.physics.bodies[body].linvel().length() < slow,
        None => !Footings::is_ground(other.shape()),
    };
    let (pose, queries) = (Pose::from_parts(start, rigid.solid.rotation), zone.physics.query_pipeline());
    let options = ShapeCastOptions { stop_at_penetration: false, ..ShapeCastOptions::with_max_time_of_impact(1.0) };
    let obstacles = queries.intersect_aabb_conservative(bounds).filter(|(_, other)| is_obstacle(other));
    let shares = obstacles.filter_map(|(_, other)| {
        let share = |shape: &dyn Shape| {
            let hit = cast_shapes(&pose, path, shape, other.position(), Vec3::ZERO, other.shape(), options).ok()??;
            Some(hit.time_of_impact).filter(|&share| share > 0.0)
        };
        let of_core = share(&core)?;
        Some(share(&*rigid.solid.shape).map_or(of_core, |whole| whole.min(of_core)))
    });
    shares.reduce(f32::min).map_or(rigid.solid.centre, |share| from + (path * share).as_dvec3())
}

/// The edges of the map are walls to a body's centre.
fn touch_edges(rigid: &Rigid, xz: DVec2, map_m: DVec2, touches: &mut Vec<Touch>) {
    let edges = [(Vec3::X, xz.x), (Vec3::Z, xz.y), (Vec3::NEG_X, map_m.x - xz.x), (Vec3::NEG_Z, map_m.y - xz.y)];
    for ((normal, gap_m), feature) in edges.into_iter().zip(EDGE_FEATURES..) {
        // A little inside, so that a body at rest there is left to the solver.
        let gap_m = gap_m as f32 - NEAR_M;
        if gap_m + rigid.body.velocity.dot(normal).min(0.0) * (STEP_S as f32) < NEAR_M {
            // Off the centre, or it would be a pivot to spin on for ever.
            touches.push(Touch { point: -normal * rigid.form.inner_m, normal, gap_m, feature });
        }
    }
}

/// Buoyancy, the water's drag, and rolling resistance. `depth_m` is that of its centre.
fn resist(rigid: &Rigid, depth_m: Option<f32>, body: &mut RigidBody) {
    let (mut wet, mut moment) = (0.0, Vec3::ZERO);
    if let Some(depth_m) = depth_m {
        // Each eighth is lifted by itself, so that a plank comes to lie flat.
        let turn = Mat3::from_quat(rigid.solid.rotation);
        let thickness_m = turn.row(1).abs().dot(rigid.form.half_m).max(0.05);
        for middle in rigid.form.eighths().map(|middle| turn * middle) {
            // By where it will be, as a force that lags would make it bob ever higher.
            let height_m = middle.y + (rigid.body.velocity + rigid.body.spin.cross(middle)).y * STEP_S as f32;
            let share = (0.5 + (depth_m - height_m) / thickness_m).clamp(0.0, 1.0) / 8.0;
            (wet, moment) = (wet + share, moment + middle * share);
        }
    }
    let buoyancy = (WATER_DENSITY / rigid.body.density).min(MAX_BUOYANCY);
    let (lift, drag) = (Vec3::Y * GRAVITY * buoyancy * rigid.mass_kg, WATER_DRAG * wet * 0.5 * (1.0 + buoyancy));
    body.reset_forces(false);
    body.reset_torques(false);
    body.add_force(lift * wet, false);
    body.add_torque(if rigid.form.is_ball() { Vec3::ZERO } else { moment.cross(lift) }, false);
    // Two sevenths of a rolling ball's energy is in its spin.
    let braking = 3.5 * ROLLING_RESISTANCE * GRAVITY / (rigid.form.inner_m * rigid.body.spin.length()).max(1e-3);
    body.set_linear_damping(drag);
    body.set_angular_damping(drag + if rigid.is_grounded && rigid.form.is_round() { braking } else { 0.0 });
}

//! Someone on foot. It moves in short strides of its own, so it needs no steps and suits any frame rate.

mod stride;
mod surroundings;

use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles};
use rapier3d::parry::shape::Capsule;
use rapier3d::prelude::{Pose, SharedShape};

use super::ground::{Form, Ground};
use super::shapes::Solid;
use super::{GRAVITY, MAX_SPEED, Party, Simulation, checks};
use crate::world::cast::ActorId;
use crate::world::{Dirty, World};
use stride::Scene;
use surroundings::Surroundings;

/// Above the feet.
pub const EYE_HEIGHT_M: f64 = 1.7;
const HEIGHT_M: f32 = 1.8;
const RADIUS_M: f32 = 0.3;
/// Only light bodies meet the legs. Anything else that is lower than the knees is stepped on.
const LEG_RADIUS_M: f32 = 0.15;
const KNEE_M: f32 = 0.4;
const JUMP_M: f64 = 1.1;
/// It can still jump for this long after it has lost its footing.
const GRACE_S: f64 = 0.12;
const MAX_FRAME_S: f64 = 0.25;
const STRIDE_S: f64 = 1.0 / 120.0;
/// Well under the radius, so that no wall is thin enough to pass.
const STRIDE_M: f64 = 0.1;
const PUSH_NEWTONS: f32 = 1500.0;
const MAX_PUSH_SPEED: f32 = 6.0;
/// Feet that are further than this from where it left them have been put there.
const TELEPORT_M: f64 = 1e-3;
const SWEEP_S: f64 = 2.0;

pub struct Walker {
    pub feet: DVec3,
    /// Where they were when the triggers last looked.
    came_from: DVec3,
    /// Upwards, in metres a second.
    rise: f64,
    /// Its level velocity down a cliff, and that of what it stands on.
    slide: DVec2,
    carried: DVec2,
    /// Up the cliff that it touches.
    uphill: Option<DVec2>,
    /// Since it last stood.
    airborne_s: f64,
    /// Whether it may be inside something.
    is_unsure: bool,
    unswept_s: f64,
    ground: Ground,
    form: Form,
    around: Surroundings,
    /// The bodies that it has walked into in this frame, which way, and for how long.
    pushes: Vec<(ActorId, Vec3, f32)>,
}

/// From `low_m` to `high_m` above the feet.
fn upright(low_m: f32, high_m: f32, radius_m: f32) -> Capsule {
    Capsule::new(Vec3::Y * (low_m + radius_m), Vec3::Y * (high_m - radius_m), radius_m)
}

/// The trunk and the legs, about the feet.
fn limbs(thinner_m: f32) -> [Capsule; 2] {
    let limbs = [upright(KNEE_M, HEIGHT_M, RADIUS_M), upright(0.0, 2.0 * KNEE_M, LEG_RADIUS_M)];
    limbs.map(|limb| Capsule { radius: limb.radius - thinner_m, ..limb })
}

/// What bodies bounce off. It is thinner than what stops the walker, or it would shove them with any force.
pub fn collider() -> SharedShape {
    SharedShape::compound(limbs(0.01).map(|limb| (Pose::IDENTITY, SharedShape::new(limb))).into())
}

impl Walker {
    fn new(feet: DVec3) -> Self {
        Self {
            feet,
            came_from: feet,
            rise: 0.0,
            slide: DVec2::ZERO,
            carried: DVec2::ZERO,
            uphill: None,
            airborne_s: f64::MAX,
            is_unsure: true,
            unswept_s: 0.0,
            ground: Ground::default(),
            form: Form::of(&Capsule::new_y(0.5 * (HEIGHT_M - KNEE_M) - RADIUS_M, RADIUS_M)),
            around: Surroundings::default(),
            pushes: Vec::new(),
        }
    }

    /// As rays and triggers see it.
    pub fn solid(&self) -> Solid {
        let (radius_m, shape) = (0.5 * HEIGHT_M, SharedShape::capsule_y(0.5 * HEIGHT_M - RADIUS_M, RADIUS_M));
        let centre = self.feet + DVec3::Y * f64::from(radius_m);
        Solid { party: Party::Walker, shape, centre, rotation: Quat::IDENTITY, radius_m }
    }

    /// It, and where its centre was when this was last asked.
    pub fn take_path(&mut self) -> (Solid, DVec3) {
        let solid = self.solid();
        let from = solid.centre + std::mem::replace(&mut self.came_from, self.feet) - self.feet;
        (solid, from)
    }

    pub fn follow(&mut self, world: &World, dirty: &Dirty) {
        self.is_unsure |= self.ground.forget(&world.heights, dirty.heights).is_some() || dirty.casters.is_some();
    }

    fn walk(&mut self, scene: &Scene, wish: DVec2, mut jumps: bool, seconds: f64) {
        self.around.expire();
        self.surface(scene);
        let mut left_s = seconds;
        while left_s > 0.0 {
            if jumps && self.airborne_s <= GRACE_S {
                (jumps, self.rise, self.airborne_s) = (false, (2.0 * f64::from(GRAVITY) * JUMP_M).sqrt(), f64::MAX);
            }
            let speed = (wish.length() + self.slide.length() + self.carried.length()).hypot(self.rise);
            let stride_s = left_s / (left_s / STRIDE_S.min(STRIDE_M / speed)).ceil();
            self.stride(scene, wish, stride_s);
            left_s -= stride_s;
        }
        self.unswept_s += seconds;
        if self.unswept_s > SWEEP_S {
            self.unswept_s = 0.0;
            self.ground.sweep();
            scene.shapes.sweep();
        }
    }
}

impl Simulation {
    /// Walks for up to a quarter of a second, and tells where the feet are then. Only the level part of `velocity`
    /// counts. Other `feet` than it last gave put the walker there, or as near as there is room.
    ///
    /// What is no number counts as standing still.
    pub fn walk(&mut self, world: &World, feet: DVec3, velocity: DVec3, jumps: bool, seconds: f64) -> DVec3 {
        let last = self.walker.as_ref().map(|walker| walker.feet);
        let middle = world.heights.bounds().centre().with_y(f64::MIN);
        let feet = Some(feet).filter(|feet| feet.is_finite()).or(last).unwrap_or(middle);
        if last.is_none_or(|last| last.distance(feet) > TELEPORT_M) {
            self.end_walk();
        }
        let feet = feet.with_y(feet.y.clamp(*checks::HEIGHTS_M.start(), *checks::HEIGHTS_M.end()));
        let walker = self.walker.get_or_insert_with(|| Walker::new(feet));
        let (way, speed) = velocity.xz().normalize_and_length();
        let wish = way * speed.min(MAX_SPEED.into());
        let scene = Scene { world, shapes: &self.shapes, bodies: &self.bodies };
        walker.walk(&scene, wish, jumps, if seconds > 0.0 { seconds.min(MAX_FRAME_S) } else { 0.0 });
        let feet = walker.feet;
        if last != Some(feet) {
            walker.around.actors().for_each(|id| self.zones.get_mut(self.bodies[&id].zone).is_stirred = true);
        }
        for (id, way, seconds) in std::mem::take(&mut walker.pushes) {
            let rigid = &self.bodies[&id];
            let lacking = (wish.as_vec2().dot(way.xz())).min(MAX_PUSH_SPEED) - rigid.body.velocity.dot(way);
            if lacking > 0.0 {
                // It fails only for a body that is at the limit of speed already.
                self.push(id, way * (lacking * rigid.mass_kg).min(PUSH_NEWTONS * seconds)).ok();
            }
        }
        feet
    }

    /// The walker is gone until the next [`Self::walk`].
    pub fn end_walk(&mut self) {
        if self.walker.take().is_some() {
            self.zones.iter_mut().for_each(|zone| zone.is_stirred = true);
        }
    }
}

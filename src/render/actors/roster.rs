//! Who moves: a cast's actors, and the props whose kinds play a clip. Nothing here knows about the GPU.

use glam::{DVec3, IVec2, Quat, Vec3A};

use super::sieve::{Sieve, Sphere};
use crate::math::{Aabb, random};
use crate::render::view::View;
use crate::world::cast::{Cast, Placement};
use crate::world::population::Stand;
use crate::world::props::Mix;
use crate::world::{Object, Prop, Props, World};

/// A view, and the size in it under which no prop plays.
pub type Lookout<'a> = (&'a View, f32);

/// Receivers are gathered by the power of two of their distance, up to this many.
const SHELLS: usize = 12;

#[derive(Default)]
pub struct Roster {
    cast: Cast,
    /// Of its actors, in the world.
    placements: Vec<Placement>,
    /// A population of their own, so that finding them costs nothing for the props that stand still.
    players: Props,
    census: Vec<u32>,
}

/// One copy of a model, at one moment.
pub struct Mover<'a> {
    pub kind: u32,
    pub prop: &'a Prop,
    pub placement: Placement,
    pub sphere: Sphere,
    /// Without one, it is rigid.
    pub mix: Option<Mix>,
    /// Whether the world's props draw it while it is small.
    pub is_prop: bool,
}

impl Roster {
    pub fn is_empty(&self) -> bool {
        self.cast.is_empty() && self.players.objects().is_empty()
    }

    pub fn cast(&mut self, world: &World, cast: Cast) {
        self.placements.clear();
        self.placements.extend(cast.iter().map(|(_, actor)| cast.placed(world, actor)));
        self.cast = cast;
    }

    /// After the world's props or their kinds have changed.
    pub fn follow(&mut self, world: &World) {
        let (kinds, objects) = (world.props.kinds(), world.props.objects());
        let plays = |object: &&Object| kinds[object.kind as usize].playing().is_some();
        self.players = match kinds.iter().any(|prop| prop.playing().is_some()) {
            true => Props::new(kinds.to_vec(), objects.iter().filter(plays).copied().collect()),
            false => Props::default(),
        };
        self.census = self.players.census();
        self.cast(world, self.cast.clone());
    }

    /// Adds boxes around the actors that `view` sees within `range_m`.
    pub fn find_receivers(&self, world: &World, view: &View, range_m: f64, receivers: &mut Vec<Aabb>) {
        if self.cast.is_empty() {
            return;
        }
        let (sieve, mut shells) = (Sieve::new(view), [(Vec3A::MAX, Vec3A::MIN); SHELLS]);
        self.actors(world, view.eye, &mut |Mover { sphere: sphere @ Sphere { centre, radius_m, .. }, .. }| {
            let distance_m = centre.length() - radius_m;
            if f64::from(distance_m) < range_m && sieve.touches(&sphere) {
                let (low, high) = &mut shells[((distance_m as u32).max(1).ilog2() as usize).min(SHELLS - 1)];
                (*low, *high) = (low.min(centre - radius_m), high.max(centre + radius_m));
            }
        });
        let filled = shells.into_iter().filter(|(low, high)| low.x <= high.x);
        receivers
            .extend(filled.map(|(low, high)| Aabb { min: view.eye + low.as_dvec3(), max: view.eye + high.as_dvec3() }));
    }

    /// Every actor that can be drawn, and the props that any of `views` may see. All of them have one eye.
    pub fn visit(&self, world: &World, views: &[Lookout], seconds: f64, visit: &mut impl FnMut(Mover)) {
        self.actors(world, views[0].0.eye, visit);
        self.players.all().into_iter().for_each(|all| self.players_in(all, views, seconds, visit));
    }

    fn actors(&self, world: &World, eye: DVec3, visit: &mut impl FnMut(Mover)) {
        for ((_, actor), &placement) in self.cast.iter().zip(&self.placements) {
            let Some(prop) = world.props.kinds().get(actor.kind as usize) else { continue };
            let placement = Placement { rotation: placement.rotation.normalize(), ..placement };
            let mix = prop.model.rig.is_some().then(|| actor.mix(prop, self.cast.seconds));
            let around = if mix.is_some_and(|mix| mix.alone().is_none()) { Sphere::mixing } else { Sphere::new };
            let sphere = around(prop, &placement, eye);
            if sphere.is_sound() && placement.rotation.is_finite() {
                visit(Mover { kind: actor.kind, prop, placement, sphere, mix, is_prop: false });
            }
        }
    }

    /// Nearest first.
    fn players_in(&self, stand: &Stand, views: &[Lookout], seconds: f64, visit: &mut impl FnMut(Mover)) {
        let (eye, distance_m) = (views[0].0.eye, stand.bounds.distance_to(views[0].0.eye));
        let is_large =
            |view: &View, least_px: f32| stand.largest_m > least_px * view.detail.footprint_m(distance_m) as f32;
        if !views.iter().any(|&(view, least_px)| is_large(view, least_px) && view.sees(&stand.bounds)) {
            return;
        }
        if let Some([a, b]) = stand.halves.as_deref() {
            let [to_a, to_b] = [a, b].map(|half| half.bounds.centre().distance_squared(eye));
            let halves = if to_a < to_b { [a, b] } else { [b, a] };
            return halves.into_iter().for_each(|half| self.players_in(half, views, seconds, visit));
        }
        for &Object { position, yaw_degrees, scale, kind } in &self.players.objects()[stand.objects.clone()] {
            let prop = &self.players.kinds()[kind as usize];
            let rotation = Quat::from_rotation_y(yaw_degrees.to_radians());
            let placement = Placement { position: position.as_dvec3(), rotation, scale };
            let [x, y, z] = position.to_array().map(|along| along.to_bits().cast_signed());
            let phase = if self.census[kind as usize] > 1 { 0.5 + 0.5 * random(IVec2::new(x, z), y) } else { 0.0 };
            let length = prop.playing().map_or(0.0, |clip| f64::from(clip.seconds)).max(1e-9);
            let laps = seconds / length + f64::from(phase);
            let mix = Mix::of(prop.behaviour.clip, ((laps - laps.floor()) * length) as f32);
            visit(Mover {
                kind,
                prop,
                placement,
                sphere: Sphere::new(prop, &placement, eye),
                mix: Some(mix),
                is_prop: true,
            });
        }
    }
}

//! Rays against the world itself, so that they need no colliders along the way.

use std::cell::Cell;

use glam::{DVec3, Vec3};
use rapier3d::prelude::Ray;

use super::shapes::{Solid, placement_of};
use super::{Hit, Party, Simulation, scenery};
use crate::math::Aabb;
use crate::world::World;

/// The ground's slope is taken over this length each way.
const SLOPE_M: f64 = 0.05;

impl Simulation {
    /// The first thing that a body would hit too. The walker or a convex shape that it starts in does not count.
    pub fn cast_ray(&self, world: &World, origin: DVec3, direction: DVec3, within_m: f64) -> Option<Hit> {
        let direction = direction.try_normalize().filter(|_| origin.is_finite() && within_m >= 0.0)?;
        let nearest = Cell::new(meet_ground(world, origin, direction).filter(|hit| hit.distance_m <= within_m));
        let reach_m = || nearest.get().map_or(within_m, |hit| hit.distance_m);
        let offer = |solid: &Solid, scale: f32| {
            nearest.set(meet(solid, scale, origin, direction, reach_m()).or(nearest.get()));
        };
        self.bodies.values().for_each(|rigid| offer(&rigid.solid, 1.0));
        self.walker.iter().for_each(|walker| offer(&walker.solid(), 1.0));
        scenery::search(world, &|bounds| crosses(bounds, origin, direction, reach_m()), |thing, object| {
            if let Some(mut fit) = self.shapes.of_thing(world, &thing, 1.0) {
                fit.centre *= object.scale;
                offer(&fit.placed(Party::Thing(thing), &placement_of(object)), object.scale);
            }
        });
        nearest.get()
    }
}

fn meet_ground(world: &World, origin: DVec3, direction: DVec3) -> Option<Hit> {
    let point = world.pick_ground(origin, direction)?;
    let fall = |step: DVec3| world.heights.ground_under(point - step) - world.heights.ground_under(point + step);
    let normal = DVec3::new(fall(DVec3::X * SLOPE_M), 2.0 * SLOPE_M, fall(DVec3::Z * SLOPE_M)).normalize().as_vec3();
    Some(Hit { party: Party::Ground, point, normal, distance_m: origin.distance(point) })
}

fn crosses(bounds: &Aabb, origin: DVec3, direction: DVec3, within_m: f64) -> bool {
    // Nothing times infinity would be no number.
    let per_m = direction.recip().clamp(DVec3::splat(-1e100), DVec3::splat(1e100));
    let [a, b] = [bounds.min, bounds.max].map(|side| (side - origin) * per_m);
    a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(within_m)
}

/// With the solid's shape and radius `scale` times as large.
fn meet(solid: &Solid, scale: f32, origin: DVec3, direction: DVec3, within_m: f64) -> Option<Hit> {
    let (scale, to_centre) = (f64::from(scale), solid.centre - origin);
    let (radius_m, along_m) = (1.01 * scale * f64::from(solid.radius_m), to_centre.dot(direction));
    // From close by, where single precision is enough.
    let start_m = (along_m - radius_m).max(0.0);
    if start_m > within_m || (direction * along_m.max(0.0)).distance_squared(to_centre) > radius_m * radius_m {
        return None;
    }
    let [start, way] =
        [(direction * start_m - to_centre) / scale, direction].map(|own| solid.rotation.conjugate() * own.as_vec3());
    let length = ((within_m - start_m).min(2.0 * radius_m) / scale) as f32;
    let hit = solid.shape.cast_local_ray_and_get_normal(&Ray::new(start, way), length, true)?;
    let distance_m = Some(start_m + scale * f64::from(hit.time_of_impact)).filter(|&distance_m| distance_m > 0.0)?;
    let normal: Vec3 = (solid.rotation * hit.normal).normalize_or(-direction.as_vec3());
    Some(Hit { party: solid.party, point: origin + direction * distance_m, normal, distance_m })
}

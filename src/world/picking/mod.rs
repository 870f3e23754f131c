//! What lies under the cursor.

mod ground;
mod ray;
#[cfg(test)]
mod tests;
mod things;

use glam::DVec3;

use super::{Thing, World};
use ray::Ray;

impl World {
    /// Where a ray first goes into the drawn ground from above, if that is on the map. On a map that is paged, it may
    /// wait for the disk.
    pub fn pick_ground(&self, origin: DVec3, direction: DVec3) -> Option<DVec3> {
        let ray = Ray::new(origin, direction)?;
        Some(ray.at(ground::distance(&self.heights, &ray, f64::MAX)?))
    }

    /// The nearest tree, prop or decal that the ground does not hide, and where the ray meets it.
    pub fn pick_thing(&self, origin: DVec3, direction: DVec3, within_m: f64) -> Option<(Thing, DVec3)> {
        let ray = Ray::new(origin, direction)?;
        // The caller may have picked the ground to find how far to look.
        let ground_m = ground::distance(&self.heights, &ray, within_m + 0.01);
        things::nearest(self, &ray, ground_m, within_m).map(|(thing, distance_m)| (thing, ray.at(distance_m)))
    }
}

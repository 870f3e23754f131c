//! Which moving things a view sees, and how large. They may be turned any way, so each is a sphere.

use glam::{DVec3, Mat4, Vec3A, Vec4};

use crate::render::view::View;
use crate::world::Prop;
use crate::world::cast::Placement;
use crate::world::population::{Extent, Kind};

/// Around one copy of a model, relative to the eye.
#[derive(Clone, Copy)]
pub struct Sphere {
    pub centre: Vec3A,
    pub radius_m: f32,
    /// The length that its levels of detail go by.
    pub size_m: f32,
}

pub struct Sieve {
    /// A row for each of the four sides, which gives the distance from it.
    sides: Mat4,
    far: Vec4,
    least_footprint_m: f32,
    footprint_per_m: f32,
}

impl Sphere {
    pub fn new(prop: &Prop, &Placement { position, rotation, scale }: &Placement, eye: DVec3) -> Self {
        let Extent { low_m, high_m, size_m, nearer_m, .. } = prop.extent();
        let centre = (position - eye).as_vec3a() + rotation * Vec3A::Y * (scale * low_m.midpoint(high_m));
        Self { centre, radius_m: scale * nearer_m, size_m: scale * size_m }
    }

    /// Also around whatever a cross-fade can make of it.
    pub fn mixing(prop: &Prop, &Placement { position, scale, .. }: &Placement, eye: DVec3) -> Self {
        let (radius_m, size_m) = (scale * prop.mixed_reach_m(), scale * prop.extent().size_m);
        Self { centre: (position - eye).as_vec3a(), radius_m, size_m }
    }

    /// Its middle and radius may be anything that a simulation has come to.
    pub fn is_sound(&self) -> bool {
        self.size_m > 0.0 && (self.centre.length_squared() + self.radius_m * self.radius_m).is_finite()
    }
}

impl Sieve {
    pub fn new(View { frustum, detail, .. }: &View) -> Self {
        // The far end of an endless view has no normal, and nothing lies beyond it.
        let [a, b, c, d, far] = frustum.planes.map(|plane| (plane / plane.truncate().length().max(1e-30)).as_vec4());
        let (least_footprint_m, footprint_per_m) = (detail.least_footprint_m as f32, detail.footprint_per_m as f32);
        Self { sides: Mat4::from_cols(a, b, c, d).transpose(), far, least_footprint_m, footprint_per_m }
    }

    pub fn touches(&self, sphere: &Sphere) -> bool {
        let centre = sphere.centre.extend(1.0);
        (self.sides * centre).min_element().min(self.far.dot(centre)) >= -sphere.radius_m
    }

    pub fn size_px(&self, sphere: &Sphere) -> f32 {
        let distance_m = (sphere.centre.length() - sphere.radius_m).max(1e-6);
        sphere.size_m / self.least_footprint_m.max(self.footprint_per_m * distance_m)
    }
}

//! Between the cursor and the world. Places on the screen are in egui's points, whatever the display's scale.

use egui::{Context, Order, Pos2, Rect};
use glam::{DVec2, DVec3, UVec2, Vec4Swizzles};

use crate::world::{Camera, Lens, Thing, World};

pub struct Aim {
    pub camera: Camera,
    pub picture: UVec2,
    pub pixels_per_point: f32,
    /// What the panels leave of the window.
    pub area: Rect,
}

impl Aim {
    pub fn is_on_world(&self, context: &Context, at: Pos2) -> bool {
        self.area.contains(at) && context.layer_id_at(at).is_none_or(|layer| layer.order == Order::Background)
    }

    pub fn ray(&self, at: Pos2) -> (DVec3, DVec3) {
        self.camera.ray(self.picture, DVec2::new(at.x.into(), at.y.into()) * f64::from(self.pixels_per_point))
    }

    pub fn ground(&self, world: &World, at: Pos2) -> Option<DVec3> {
        let (origin, direction) = self.ray(at);
        world.pick_ground(origin, direction)
    }

    /// Unless the ground hides it.
    pub fn thing(&self, world: &World, at: Pos2) -> Option<(Thing, DVec3)> {
        let (origin, direction) = self.ray(at);
        world.pick_thing(
            origin,
            direction,
            self.ground(world, at).map_or(f64::INFINITY, |ground| ground.distance(origin) + 0.01),
        )
    }

    /// Where the cursor's ray meets the plane through `point`.
    pub fn on_plane(&self, at: Pos2, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let (origin, direction) = self.ray(at);
        let distance_m = (point - origin).dot(normal) / direction.dot(normal);
        (distance_m > 0.0 && distance_m < 100.0 * point.distance(origin)).then(|| origin + direction * distance_m)
    }

    /// None behind the eye.
    pub fn project(&self, point: DVec3) -> Option<Pos2> {
        let clip = self.camera.clip_from_relative(self.picture) * (point - self.camera.eye).extend(1.0);
        let at = ((0.5 + 0.5 * clip.xy() / clip.w) * self.picture.as_dvec2()).as_vec2() / self.pixels_per_point;
        (clip.w > 1e-3).then_some(Pos2::new(at.x, at.y))
    }

    /// The length that one point of the screen covers there.
    pub fn point_m(&self, point: DVec3) -> f64 {
        let ahead_m = if let Lens::Parallel { .. } = self.camera.lens {
            1.0
        } else {
            (point - self.camera.eye).dot(self.camera.forward).abs()
        };
        2.0 * ahead_m * self.camera.half_extent(self.picture).y / f64::from(self.picture.y)
            * f64::from(self.pixels_per_point)
    }
}

//! One shadow cascade: where it lies, and which of its texels are already right. No Vulkan call is made here.
//!
//! A cascade serves a sphere around the eye, so turning the camera changes nothing. Its texels form an endless grid
//! across the sunlight, fixed in the world, so moving the camera changes none of them either. The texture holds a
//! window of that grid and wraps around, and only what comes into the window, and into view, is drawn.

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, IVec2, Vec3Swizzles, Vec4};

use crate::math::{Aabb, Rect};
use crate::render::shaders::{CASCADE_BLOCK, CASCADE_TEXELS};
use crate::render::view::{Detail, View};
use crate::world::Sun;

const TEXELS: i32 = CASCADE_TEXELS as i32;
const BLOCK: i32 = CASCADE_BLOCK as i32;
/// The filter's reach and the receivers' lift, in texels.
const FRINGE: f64 = 12.0;
/// In radii, along the sunlight: how far depth reaches each way, and how far the eye may drift from its middle.
const DEPTH_REACH: f64 = 3.0;
const DEPTH_DRIFT: f64 = 1.9;
/// In texels. The filter is four wide.
const CASTER_ERROR: f64 = 1.0;

pub struct Cascade {
    pub radius_m: f64,
    /// The sun that it is drawn for, which may lag behind a moving one.
    pub sun: Sun,
    /// Right, down and towards the sun, as seen from the sun.
    axes: DMat3,
    origin: DVec3,
    /// The texels that hold shadows.
    drawn: Rect,
    /// Around those of them that were drawn before all their casters had streamed in.
    pub rough: Rect,
    /// Around those whose casters have been edited since.
    pub spoilt: Rect,
    /// The texels that this frame reads.
    pub needed: Rect,
}

impl Cascade {
    pub fn new(radius_m: f64, sun: Sun, eye: DVec3) -> Self {
        let (right, to_sun) = (DVec3::Y.cross(sun.bearing()), sun.direction());
        // Near the eye, the grid hardly slides when the sun turns. Rounded, it is the same for nearby eyes.
        let origin = (eye / radius_m).round() * radius_m;
        let axes = DMat3::from_cols(right, right.cross(to_sun), to_sun);
        let (drawn, rough, spoilt, needed) = Default::default();
        Self { radius_m, sun, axes, origin, drawn, rough, spoilt, needed }
    }

    pub fn texel_m(&self) -> f64 {
        self.radius_m / (f64::from(TEXELS / 2 - BLOCK) - FRINGE)
    }

    /// Texels across the sunlight, and metres towards the sun.
    fn grid_of(&self, point: DVec3) -> DVec3 {
        self.axes.transpose() * (point - self.origin) / DVec2::splat(self.texel_m()).extend(1.0)
    }

    /// Moves the window with the eye, and forgets what leaves it.
    pub fn follow(&mut self, eye: DVec3) {
        let drift_m = self.grid_of(eye).z;
        if drift_m.abs() > DEPTH_DRIFT * self.radius_m {
            self.origin += self.axes.z_axis * drift_m;
            self.drawn = Rect::default();
        }
        // After a long way across the light, texel numbers would outgrow their integers.
        if self.grid_of(eye).xy().abs().max_element() > 1e8 {
            *self = Self::new(self.radius_m, self.sun, eye);
        }
        let middle = (self.grid_of(eye).xy() / f64::from(BLOCK)).round().as_ivec2() * BLOCK;
        self.drawn = self.drawn.intersection(Rect::new(middle - TEXELS / 2, IVec2::splat(TEXELS)));
        self.rough = self.rough.intersection(self.drawn);
        self.spoilt = self.spoilt.intersection(self.drawn);
    }

    /// Something within `casters` has changed.
    pub fn spoil(&mut self, casters: &Aabb) {
        let from_origin = Aabb { min: casters.min - self.origin, max: casters.max - self.origin };
        let [across, down] = [self.axes.x_axis, self.axes.y_axis].map(|axis| from_origin.span_along(axis));
        let blocks = |end: usize, fringe: f64| {
            (DVec2::new(across[end], down[end]) / self.texel_m() + fringe).clamp(DVec2::splat(-1e9), DVec2::splat(1e9))
                / f64::from(BLOCK)
        };
        let texels = Rect {
            min: blocks(0, -FRINGE).floor().as_ivec2() * BLOCK,
            max: blocks(1, FRINGE).ceil().as_ivec2() * BLOCK,
        };
        self.spoilt = self.spoilt.hull(texels.intersection(self.drawn));
    }

    /// The texels that are read for the parts of `receivers` between `inner_m` and the radius from the eye.
    pub fn needed<'a>(&self, eye: DVec3, inner_m: f64, receivers: impl Iterator<Item = &'a Aabb>) -> Rect {
        let (mut low, mut high) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        for bounds in receivers.filter(|bounds| bounds.distance_to(eye) < self.radius_m) {
            let (min, max) = (bounds.min - eye, bounds.max - eye);
            if min.abs().max(max.abs()).length() >= inner_m {
                let near =
                    Aabb { min: min.max(DVec3::splat(-self.radius_m)), max: max.min(DVec3::splat(self.radius_m)) };
                let ([left, right], [top, bottom]) =
                    (near.span_along(self.axes.x_axis), near.span_along(self.axes.y_axis));
                (low, high) = (low.min(DVec2::new(left, top)), high.max(DVec2::new(right, bottom)));
            }
        }
        if low.x > high.x {
            return Rect::default();
        }
        let (centre, radius) = (self.grid_of(eye).xy(), DVec2::splat(self.radius_m));
        let blocks = |offset_m: DVec2, fringe: f64| {
            (centre + offset_m.clamp(-radius, radius) / self.texel_m() + fringe) / f64::from(BLOCK)
        };
        Rect {
            min: blocks(low, -FRINGE).floor().as_ivec2() * BLOCK,
            max: blocks(high, FRINGE).ceil().as_ivec2() * BLOCK,
        }
    }

    /// What must be drawn to add `needed` to the drawn texels and keep them one rectangle.
    pub fn missing(&self, needed: Rect) -> impl Iterator<Item = Rect> + use<> {
        self.drawn.hull(needed).without(self.drawn)
    }

    pub fn mark_drawn(&mut self, texels: Rect) {
        self.drawn = self.drawn.hull(texels);
    }

    /// The view that fills `texels` with their casters, however far towards the sun those are.
    pub fn view(&self, eye: DVec3, texels: Rect, exact: bool) -> View {
        let half = texels.size().as_dvec2() / 2.0;
        let [x, y, depth] = self.rows(eye, texels.min.as_dvec2() + half, half);
        let detail = Detail {
            least_footprint_m: self.texel_m(),
            footprint_per_m: self.texel_m() / (DEPTH_REACH * self.radius_m),
            error_px: CASTER_ERROR,
            texel_px: f64::INFINITY,
            exact,
        };
        View::new(eye, DMat4::from_cols(x, y, depth, DVec4::W).transpose(), detail)
    }

    /// From a position relative to the eye to texture coordinates and depth.
    pub fn lookup(&self, eye: DVec3) -> [Vec4; 3] {
        let side = DVec2::splat(TEXELS.into());
        self.rows(eye, (self.grid_of(eye).xy() / side).floor() * side, side).map(|row| row.as_vec4())
    }

    /// From a position relative to the eye to texels from `zero`, in multiples of `unit`, and to reversed depth.
    fn rows(&self, eye: DVec3, zero: DVec2, unit: DVec2) -> [DVec4; 3] {
        let (at, depth_m) = (self.grid_of(eye), 2.0 * DEPTH_REACH * self.radius_m);
        [
            (self.axes.x_axis / self.texel_m()).extend(at.x - zero.x) / unit.x,
            (self.axes.y_axis / self.texel_m()).extend(at.y - zero.y) / unit.y,
            self.axes.z_axis.extend(at.z + depth_m / 2.0) / depth_m,
        ]
    }
}

/// The parts of `texels` that do not wrap around the texture, each with where in the texture it goes.
pub fn unwrapped(texels: Rect) -> impl Iterator<Item = (Rect, Rect)> {
    texels.coarsened(TEXELS).cells().map(move |lap| {
        let part = texels.intersection(Rect::new(lap * TEXELS, IVec2::splat(TEXELS)));
        (part, Rect::new(part.min - lap * TEXELS, part.size()))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(100))]

        #[test]
        fn every_receiver_in_range_finds_a_drawn_texel_and_a_depth(
            azimuth_degrees in 0.0..360.0, elevation_degrees in 0.0..=90.0,
            moves in prop::collection::vec(([-60.0..60.0, -60.0..60.0, -60.0..60.0], [-1.0..1.0, -1.0..1.0, -1.0..1.0]), 12),
        ) {
            let mut eye = DVec3::new(1e5, 4000.0, -3e4);
            let mut cascade = Cascade::new(85.0, Sun { azimuth_degrees, elevation_degrees }, eye);
            for (step, towards) in moves {
                eye += DVec3::from(step);
                let offset = DVec3::from(towards).normalize() * 84.9;
                cascade.follow(eye);
                let needed = cascade.needed(eye, 20.0, [Aabb { min: eye + offset - 1.0, max: eye + offset + 1.0 }].iter());
                for strip in cascade.missing(needed) {
                    cascade.mark_drawn(strip);
                }

                prop_assert!(cascade.drawn.size().max_element() <= TEXELS);
                let filter = Rect::new(cascade.grid_of(eye + offset).xy().as_ivec2() - 4, IVec2::splat(8));
                prop_assert_eq!(filter.intersection(cascade.drawn), filter);
                let depth = cascade.lookup(eye)[2].dot(offset.extend(1.0).as_vec4());
                prop_assert!(depth > 0.0 && depth < 1.0);
            }
        }
    }
}

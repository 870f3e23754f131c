//! Contact with the drawn ground.
//!
//! Its cells are 15 to 30 cm wide, so a boulder covers a hundred triangles, and testing each would take ten times as
//! long as a step may. Instead a body's corners and edges are looked up in the heights, and the ground's bumps are
//! tested against its faces. The normals are the surface's own, so there are no inner edges or seams to catch on.

mod footing;
mod form;
mod patch;
mod tiles;

use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles};

pub use footing::Footings;
pub use form::Form;

use super::STEP_S;
use crate::math::{Aabb, Rect};
use crate::world::Heights;
use patch::Patch;
use tiles::Tiles;

/// What is, or within a step will be, this near is passed to the solver. It is rapier's own distance.
pub const NEAR_M: f32 = 0.02;
/// A path is checked at points this far apart, which is about a cell.
const MARCH_M: f64 = 0.2;

/// Where a body meets the ground, or is about to.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// On the body, from its centre along the world's axes.
    pub point: Vec3,
    /// Out of the ground.
    pub normal: Vec3,
    /// Negative in the ground.
    pub gap_m: f32,
    /// The same from step to step, so that the solver can start from its last answer.
    pub feature: u32,
}

/// How a body lies and moves.
#[derive(Clone, Copy, Default)]
pub struct Bearing {
    pub rotation: Quat,
    pub velocity: Vec3,
    pub spin: Vec3,
}

impl Bearing {
    /// The least that a touch's gap will be in the next step, if nothing acts.
    fn least_gap_m(&self, touch: &Touch) -> f32 {
        touch.gap_m + (self.velocity + self.spin.cross(touch.point)).dot(touch.normal).min(0.0) * STEP_S as f32
    }
}

#[derive(Default)]
pub struct Ground {
    tiles: Tiles,
    patch: Patch,
    touches: Vec<Touch>,
}

impl Ground {
    /// What [`Heights::ground_under`] gives, but from the tiles.
    pub fn height_m(&mut self, heights: &Heights, xz_m: DVec2) -> f64 {
        self.tiles.height_m(heights, xz_m)
    }

    /// Raises `centre` if it is under the ground.
    pub fn touches(
        &mut self,
        heights: &Heights,
        form: &Form,
        centre: &mut DVec3,
        bearing: &Bearing,
    ) -> &mut Vec<Touch> {
        let reach_m = form.reach_m(bearing.rotation) + NEAR_M;
        self.patch.load(&mut self.tiles, heights, *centre, reach_m);
        let buried_m = self.patch.under(Vec3::ZERO).0;
        if buried_m > 0.0 {
            centre.y += f64::from(buried_m) + 1e-3;
            self.patch.load(&mut self.tiles, heights, *centre, reach_m);
        }
        self.touches.clear();
        form.touch(&mut self.patch, bearing, &mut self.touches);
        &mut self.touches
    }

    /// How far a point gets on its way before it goes into the ground.
    pub fn march(&mut self, heights: &Heights, from: DVec3, to: DVec3) -> DVec3 {
        let mut is_buried = |point: DVec3| point.y < self.height_m(heights, point.xz());
        let strides = (from.xz().distance(to.xz()) / MARCH_M).ceil().max(1.0);
        let at = |stride: u32| from.lerp(to, f64::from(stride) / strides);
        let Some(stride) = (1..=strides as u32).find(|&stride| is_buried(at(stride))) else { return to };
        let halve = |[free, buried]: [DVec3; 2], _| {
            let middle = free.midpoint(buried);
            if is_buried(middle) { [free, middle] } else { [middle, buried] }
        };
        (0..12).fold([at(stride - 1), at(stride)], halve)[0]
    }

    /// Drops the tiles that depend on these samples of level 0, and tells where the surface may have moved.
    pub fn forget(&mut self, heights: &Heights, samples: Rect) -> Option<Aabb> {
        // Subdivision carries a sample's influence less than three cells each way.
        let corners = (!samples.is_empty()).then_some([samples.min - 3, samples.max + 2])?;
        let [min, max] = corners.map(|corner| corner.as_dvec2() * heights.spacing_m(0));
        self.tiles.forget(heights, min, max);
        Some(Aabb { min: DVec3::new(min.x, f64::MIN, min.y), max: DVec3::new(max.x, f64::MAX, max.y) })
    }

    /// Drops the tiles that have not been used since the last sweep.
    pub fn sweep(&mut self) {
        self.tiles.sweep();
    }

    #[cfg(test)]
    pub fn tile_count(&self) -> usize {
        self.tiles.count()
    }
}

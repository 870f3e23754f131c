//! Finds a first view of any terrain, as a photographer would: from low ground, across the light, up to a summit,
//! with the picture filled to the skyline and the map's edges out of sight.

use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles};

use super::{Camera, Heights, Sun, World};
use crate::math::Rect;

/// Candidate eyes along each side of the map.
const STANDPOINTS: i32 = 9;
const HEADINGS: u32 = 12;
/// Each candidate is judged by a picture this small, through a lens this wide.
const SKETCH: UVec2 = UVec2::new(14, 8);
const SKETCH_FOV_DEGREES: f64 = 50.0;
const PITCH: f64 = -0.16;

impl World {
    /// The eye and its target. They depend on the terrain alone, so that options can be compared in one view.
    pub fn best_view(&self) -> (DVec3, DVec3) {
        let sketch = Sketch::new(&self.heights);
        let bounds = self.heights.bounds();
        let (size, side_m) = (bounds.size(), bounds.size().xz().max_element());
        let candidates = Rect::new(IVec2::ZERO, IVec2::splat(STANDPOINTS)).cells().flat_map(|cell| {
            let xz = (cell.as_dvec2() + 0.5) / f64::from(STANDPOINTS) * size.xz();
            let lift_m = (0.12 * size.y).max(0.02 * side_m);
            let height = (self.heights.height_at(0, xz) + lift_m).max(bounds.min.y + 0.7 * size.y);
            (0..HEADINGS).map(move |heading| {
                let ahead = DVec2::from_angle(f64::from(heading) / f64::from(HEADINGS) * std::f64::consts::TAU);
                let eye = DVec3::new(xz.x, height, xz.y);
                (eye, eye + DVec3::new(ahead.x, PITCH, ahead.y) * (0.4 * side_m))
            })
        });
        let judged = candidates
            .map(|(eye, target)| (sketch.worth(&Camera::looking_at(eye, target, SKETCH_FOV_DEGREES)), (eye, target)));
        judged.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are candidates").1
    }
}

/// The top of the pyramid, which is enough to judge a composition.
struct Sketch {
    heights: Vec<f32>,
    samples: IVec2,
    spacing_m: DVec2,
    extent_m: DVec2,
    range_m: [f64; 2],
}

impl Sketch {
    fn new(heights: &Heights) -> Self {
        let level = (heights.top_level() - 2).max(0);
        let samples = heights.cells(level).as_ivec2() + 2;
        let mut read = vec![0.0; samples.element_product() as usize];
        heights.read(level, Rect::new(IVec2::ZERO, samples), &mut read);
        let (spacing_m, extent_m) = (heights.spacing_m(level), heights.bounds().size().xz());
        Self { heights: read, samples, spacing_m, extent_m, range_m: heights.range_m().map(f64::from) }
    }

    fn worth(&self, camera: &Camera) -> f64 {
        let pixels =
            Rect::of_size(SKETCH).cells().map(|pixel| self.worth_of_ray(camera.ray(SKETCH, pixel.as_dvec2() + 0.5)));
        // Light from the side and a little behind shows both form and colour.
        let light = camera.forward.dot(Sun::default().bearing());
        pixels.sum::<f64>() / f64::from(SKETCH.element_product()) - 0.12 * (light + 0.25).abs()
    }

    fn worth_of_ray(&self, (eye, direction): (DVec3, DVec3)) -> f64 {
        let ([low, high], side_m) = (self.range_m, self.extent_m.max_element());
        let mut distance = 0.02 * side_m;
        loop {
            let point = eye + direction * distance;
            if point.xz().min_element() < 0.0
                || point.xz().cmpgt(self.extent_m).any()
                || (point.y > high && direction.y >= 0.0)
            {
                // Nothing below the horizon is the edge of the world.
                return if direction.y < -0.02 { -1.5 } else { 0.1 };
            }
            let cell = (point.xz() / self.spacing_m + 0.5).as_ivec2();
            if point.y < f64::from(self.heights[(cell.y * self.samples.x + cell.x) as usize]) {
                // Depth and summits are what one came to see; a slope right ahead is not.
                let (depth, rise) = ((distance / (0.35 * side_m)).min(1.0), (point.y - low) / (high - low).max(1e-9));
                return depth * (0.6 + rise.clamp(0.0, 1.0).powi(2));
            }
            distance += 0.01 * side_m + 0.06 * distance;
        }
    }
}

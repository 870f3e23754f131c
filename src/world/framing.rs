//! Finds a first view of any terrain, as a photographer would: from low ground, across the light, up to a summit,
//! with the picture filled to the skyline and the map's edges out of sight.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::population::Stand;
use super::{Camera, Heights, Sun, World};
use crate::math::Rect;

/// Candidate eyes along each side of the map.
const STANDPOINTS: i32 = 9;
/// Their heights, as shares of the relief.
const ALTITUDES: [f64; 3] = [0.2, 0.45, 0.7];
const HEADINGS: u32 = 12;
/// Each candidate is judged by a picture this small. It is wider than the real one, to see the map's edges coming, and
/// less tall, to leave sky above the summits.
const SKETCH: UVec2 = UVec2::new(20, 9);
const SKETCH_FOV_DEGREES: f64 = 46.0;

impl World {
    /// The eye and its target for a world that is there to show one tree or one model, from the south.
    pub fn view_of_exhibit(&self) -> (DVec3, DVec3) {
        if let Some((Stand { bounds, .. }, [object])) = self.props.all().map(|all| (all, self.props.objects())) {
            let size = self.props.kinds()[0].model.bounds().size() * f64::from(object.scale);
            let size = size.with_y(bounds.max.y);
            let target = self.heights.bounds().centre().with_y(0.5 * size.y);
            return (target + DVec3::new(0.5, 0.36, 0.9) * (0.85 * size.length() + 0.42 * size.y), target);
        }
        let Some(Stand { bounds, .. }) = self.forest.all() else { return self.best_view() };
        let (size, target) = (bounds.size(), bounds.centre() + DVec3::Y * (0.04 * bounds.size().y));
        (target + DVec3::new(-0.2, -0.12, 1.0) * (size.y + 0.25 * size.z).max(0.8 * size.x), target)
    }

    /// The eye and its target. They depend on the terrain and the water alone, so that options can be compared in one view.
    pub fn best_view(&self) -> (DVec3, DVec3) {
        let (sketch, bounds) = (Sketch::new(&self.heights, self.water_m), self.heights.bounds());
        let (size, side_m) = (bounds.size(), bounds.size().xz().max_element());
        let eyes = Rect::new(IVec2::ZERO, IVec2::splat(STANDPOINTS)).cells().flat_map(|cell| {
            let xz = (cell.as_dvec2() + 0.5) / f64::from(STANDPOINTS) * size.xz();
            let ground_m = self.heights.height_at(self.heights.held_level(), xz).max(sketch.water_m);
            let lowest_m = ground_m + (0.1 * size.y).max(0.015 * side_m);
            ALTITUDES.map(|share| DVec3::new(xz.x, lowest_m.max(bounds.min.y + share * size.y), xz.y))
        });
        let candidates = eyes.flat_map(|eye| {
            (0..HEADINGS).map(move |heading| {
                let ahead = DVec2::from_angle(f64::from(heading) / f64::from(HEADINGS) * TAU) * (0.4 * side_m);
                // The gaze rests a little below the middle of the relief.
                let rise_m = (bounds.min.y + 0.45 * size.y - eye.y).clamp(-0.1 * side_m, 0.1 * side_m);
                (eye, eye + DVec3::new(ahead.x, rise_m - 0.035 * side_m, ahead.y))
            })
        });
        let judged = Vec::from_iter(candidates)
            .into_par_iter()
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
    mean_slope: f64,
    water_m: f64,
}

impl Sketch {
    fn new(heights: &Heights, water_m: Option<f64>) -> Self {
        let level = (heights.top_level() - 2).max(0);
        let samples = heights.cells(level).as_ivec2() + 2;
        let mut read = vec![0.0; samples.element_product() as usize];
        heights.read(level, Rect::new(IVec2::ZERO, samples), &mut read);
        let (spacing_m, extent_m) = (heights.spacing_m(level), heights.bounds().size().xz());
        let sketch = Self {
            heights: read,
            samples,
            spacing_m,
            extent_m,
            range_m: heights.range_m().map(f64::from),
            mean_slope: 0.0,
            water_m: water_m.unwrap_or(f64::MIN),
        };
        let slopes = Rect::new(IVec2::ZERO, samples).cells().map(|cell| sketch.slope(cell));
        Self { mean_slope: slopes.sum::<f64>() / f64::from(samples.element_product()), ..sketch }
    }

    fn worth(&self, camera: &Camera) -> f64 {
        let side_m = self.extent_m.max_element();
        let worth_of = |pixel: IVec2| {
            let (eye, direction) = camera.ray(SKETCH, pixel.as_dvec2() + 0.5);
            match self.hit(eye, direction) {
                // A summit that the frame cuts off.
                Ok(_) if pixel.y == 0 => -4.0,
                // Water belongs in the foreground, where it mirrors the rest.
                Ok((_, cell)) if self.at(cell) <= self.water_m => {
                    if pixel.y > SKETCH.y as i32 / 2 {
                        1.3
                    } else {
                        0.0
                    }
                }
                // Depth, steep ground and summits are what one came to see; a slope right ahead is not.
                Ok((distance, cell)) => {
                    let [low, high] = self.range_m;
                    let rise = (self.at(cell) - low) / (high - low).max(1e-9);
                    let steepness = (self.slope(cell) / self.mean_slope.max(1e-9)).min(2.5);
                    (distance / (0.38 * side_m)).min(1.0) * (0.2 + 0.5 * steepness + 0.5 * rise * rise)
                }
                // The edge of the world shows as nothing below the horizon, or as a skyline that is cut off nearby.
                Err(distance) if direction.y < -0.02 || (direction.y < 0.05 && distance < 0.4 * side_m) => -2.5,
                Err(_) => 0.45,
            }
        };
        // Light from the side and a little behind shows both form and colour.
        let light = camera.forward.dot(Sun::default().bearing());
        Rect::of_size(SKETCH).cells().map(worth_of).sum::<f64>() / f64::from(SKETCH.element_product())
            - 0.5 * (light + 0.3).powi(2)
    }

    /// How far away, and in which cell, a ray meets the ground; or else how far away it leaves the map.
    fn hit(&self, eye: DVec3, direction: DVec3) -> Result<(f64, IVec2), f64> {
        let side_m = self.extent_m.max_element();
        let mut distance = 0.02 * side_m;
        loop {
            let point = eye + direction * distance;
            if point.xz().min_element() < 0.0 || point.xz().cmpgt(self.extent_m).any() {
                return Err(distance);
            }
            let cell = (point.xz() / self.spacing_m + 0.5).as_ivec2();
            if point.y < self.at(cell) {
                return Ok((distance, cell));
            }
            distance += 0.01 * side_m + 0.06 * distance;
        }
    }

    fn at(&self, cell: IVec2) -> f64 {
        self.water_m.max(self.heights[cell.min(self.samples - 1).dot(IVec2::new(1, self.samples.x)) as usize].into())
    }

    fn slope(&self, cell: IVec2) -> f64 {
        ((DVec2::new(self.at(cell + IVec2::X), self.at(cell + IVec2::Y)) - self.at(cell)) / self.spacing_m).length()
    }
}

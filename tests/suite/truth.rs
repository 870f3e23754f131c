//! What pictures are held against: rays marched through the heights on the CPU.

use glam::{DVec2, DVec3, Vec3Swizzles};
use timberline::world::{Heights, Sun};

use crate::studio::Sample;

/// Where the sun clears or misses the skyline by less than this, it is penumbra and not judged.
const PENUMBRA_DEGREES: f64 = 2.0;

fn is_over_map(heights: &Heights, point: DVec3) -> bool {
    point.xz() == point.xz().clamp(DVec2::ZERO, heights.bounds().max.xz())
}

pub fn normal(heights: &Heights, point: DVec3) -> DVec3 {
    let step = heights.spacing_m(0).x;
    let rise =
        |axis: DVec2| heights.height_at(0, point.xz() + axis * step) - heights.height_at(0, point.xz() - axis * step);
    DVec3::new(-rise(DVec2::X), 2.0 * step, -rise(DVec2::Y)).normalize()
}

/// How far the drawn point lies off the true surface, across it, in pixels.
pub fn error_px(heights: &Heights, sample: &Sample) -> f64 {
    (sample.point.y - heights.ground_under(sample.point)).abs() * normal(heights, sample.point).y / sample.footprint_m
}

/// Whether the sun surely reaches the sample, or surely does not.
pub fn is_sunlit(heights: &Heights, sample: &Sample, sun: Sun) -> Option<bool> {
    let (start, to_sun) = (sample.point.with_y(heights.height_at(0, sample.point.xz())), sun.direction());
    let (cone, slack_m) =
        (PENUMBRA_DEGREES.to_radians().tan(), 0.3 * heights.spacing_m(0).x + 3.0 * sample.footprint_m);
    if normal(heights, start).dot(to_sun) < 0.15 {
        return None;
    }
    let (mut verdict, mut distance) = (Some(true), 0.25 * heights.spacing_m(0).x);
    loop {
        let point = start + to_sun * distance;
        if !is_over_map(heights, point) || point.y - cone * distance > heights.bounds().max.y {
            return verdict;
        }
        let clearance_m = point.y - heights.height_at(0, point.xz());
        if -clearance_m > cone * distance + slack_m {
            return Some(false);
        }
        if clearance_m < cone * distance + slack_m.min(0.1 * distance) {
            verdict = None;
        }
        distance += (0.01 * distance).max(0.25 * heights.spacing_m(0).x);
    }
}

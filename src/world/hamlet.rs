//! Where people would build.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::World;
use super::ground::Ground;
use crate::math::Rect;

/// Candidate sites along each side of the map.
const SITES: i32 = 160;

/// The hamlet's lanes and its square: a material, half the width, and the course, in metres from the middle.
const LANES: [(&str, f64, &[[f64; 2]]); 7] = [
    ("dirt", 1.4, &[[-20.0, 6.0], [-9.0, 3.5], [9.0, 3.0], [20.0, 7.5]]),
    (
        "dirt",
        1.2,
        &[[-37.0, -15.0], [-24.0, -4.0], [-14.0, -9.0], [0.0, 0.0], [15.0, -10.0], [26.0, -3.0], [38.0, -12.0]],
    ),
    ("dirt", 1.3, &[[-10.0, 21.0], [-3.0, 13.0], [4.0, 14.0], [12.0, 23.0]]),
    ("dirt", 2.4, &[[0.0, 0.0], [1.0, 20.0], [-1.0, 38.0], [3.0, 55.0], [12.0, 72.0]]),
    ("gravel", 1.5, &[[0.0, -24.0], [0.5, 0.0], [1.0, 20.0], [-1.0, 38.0], [3.0, 55.0]]),
    ("gravel", 7.5, &[[0.0, -1.0], [0.0, 1.0]]),
    ("cobbles", 5.5, &[[0.0, -1.0], [0.0, 1.0]]),
];

impl World {
    /// Paints the lanes of a hamlet around `site`.
    pub fn lay_lanes(&mut self, site: DVec3) {
        let spacing_m = self.heights.spacing_m(0);
        for (material, radius_m, course) in LANES {
            let points = Vec::from_iter(course.iter().map(|point| (site.xz() + DVec2::from(*point)) / spacing_m));
            self.paint.stroke(
                self.heights.finest_level() + 1,
                &points,
                radius_m / spacing_m,
                Ground::built_in_names().iter().position(|name| name == material),
                1.0,
            );
        }
    }

    /// The middle of a level, low-lying place of this radius, if possible near the front of the first view.
    pub fn level_site(&self, radius_m: f64) -> DVec3 {
        let ((eye, target), bounds) = (self.best_view(), self.heights.bounds());
        let ground = |xz: DVec2| DVec3::new(xz.x, self.heights.height_at(self.heights.held_level(), xz), xz.y);
        let cost = |site: DVec3| {
            let around = (0..12).map(|spoke| {
                ground(site.xz() + DVec2::from_angle(2.4 * f64::from(spoke)) * radius_m * f64::from(4 + spoke) / 15.0)
            });
            let slope = around.map(|point| (point.y - site.y).abs() / point.distance(site)).fold(0.0, f64::max);
            let is_hidden =
                (1..16).map(|step| eye.lerp(site, f64::from(step) / 16.0)).any(|point| point.y < ground(point.xz()).y);
            let is_unseen = (target - eye).angle_between(site - eye) > 0.4 || is_hidden;
            let (altitude, distance) =
                ((site.y - bounds.min.y) / bounds.size().y.max(1.0), site.distance(eye) / bounds.size().length());
            let is_wet = self.water_m.is_some_and(|level_m| site.y - slope * 1.3 * radius_m < level_m + 0.5);
            1e3 * f64::from(u8::from(is_wet))
                + slope
                + 0.1 * altitude
                + 0.4 * distance
                + if is_unseen { 0.15 } else { 0.0 }
        };
        let cells = Vec::from_iter(Rect::new(IVec2::splat(SITES / 16), IVec2::splat(SITES - SITES / 8)).cells());
        let sites = cells.into_par_iter().map(|cell| ground(cell.as_dvec2() / f64::from(SITES) * bounds.size().xz()));
        sites.map(|site| (cost(site), site)).min_by(|(a, _), (b, _)| a.total_cmp(b)).expect("there are sites").1
    }
}

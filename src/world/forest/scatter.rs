//! Plants a forest where one would grow: below the tree line, off the cliffs, and thickest where water gathers.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;

use crate::math::random;
use crate::tree::Species;
use crate::world::{Heights, Object};

/// Each square of this side holds at most one tree.
const PLOT_M: f64 = 7.0;
/// A larger map gets larger plots, and so a thinner forest.
const MAX_PLOTS: f64 = 3e6;
/// Relief under this is hills, which stay below the tree line. The ground's materials assume the same.
const ALPINE_RELIEF_M: f64 = 1300.0;

/// What decides whether a tree grows, and which.
struct Site {
    /// From 0 in the valleys to 1 on the summits.
    alpine: f64,
    slope: f64,
    /// Positive in hollows and on shaded slopes.
    moisture: f64,
}

/// `kind_of` gives each species' number among the forest's kinds.
pub fn scatter(heights: &Heights, seed: u64, kind_of: impl Fn(Species) -> u32 + Sync) -> Vec<Object> {
    let extent_m = heights.bounds().size().xz();
    let plot_m = PLOT_M.max((extent_m.element_product() / MAX_PLOTS).sqrt()).max(extent_m.max_element() / MAX_PLOTS);
    let (plots, salt) = ((extent_m / plot_m).as_ivec2(), (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as i32);
    let plant = |plot: IVec2| {
        let draw = |index: i32| f64::from(random(plot, salt.wrapping_add(index)));
        let xz = (plot.as_dvec2() + 0.5 + 0.42 * DVec2::new(draw(0), draw(1))) * plot_m;
        let patches = |size_m: f64, index: i32| smooth_noise(xz / size_m, salt.wrapping_add(index));
        let site = Site::at(heights, xz);
        let woods = 0.2 + 0.55 * patches(420.0, 2) + 0.3 * patches(90.0, 3) + site.moisture + site.slope.min(0.4);
        let room = ((0.44 + 0.06 * site.moisture - site.alpine) * 8.0).min((0.85 - site.slope) * 5.0).min(1.0);
        // A few trees stand alone in the meadows.
        let chance = ((woods - 0.3) * 4.0).clamp(0.004, 0.9) * room;
        let place = DVec3::new(xz.x, 0.0, xz.y);
        (0.5 + 0.5 * draw(4) < chance).then(|| Object {
            position: place.with_y(heights.ground_under(place) - 0.25 * site.slope).as_vec3(),
            yaw_degrees: 180.0 * draw(5) as f32,
            scale: ((1.0 + 0.22 * draw(6)) * (1.05 - 0.7 * site.alpine)) as f32,
            kind: kind_of(site.species(0.6 * patches(160.0, 7) + 0.4 * draw(8), draw(9))),
        })
    };
    (0..plots.y).into_par_iter().flat_map_iter(|y| (0..plots.x).filter_map(move |x| plant(IVec2::new(x, y)))).collect()
}

impl Site {
    fn at(heights: &Heights, xz: DVec2) -> Self {
        let [low_m, high_m] = heights.range_m().map(f64::from);
        let reach_m = heights.spacing_m(0).max_element().max(10.0);
        let around = [DVec2::ZERO, DVec2::NEG_X, DVec2::X, DVec2::NEG_Y, DVec2::Y];
        let [here, west, east, north, south] = around.map(|side| heights.height_at(0, xz + side * reach_m));
        let rise = DVec2::new(east - west, south - north) / (2.0 * reach_m);
        let hollow = ((west + east + north + south) / 4.0 - here) / reach_m;
        Self {
            alpine: (here - low_m) / (high_m - low_m).max(ALPINE_RELIEF_M),
            slope: rise.length(),
            moisture: 3.0 * hollow + 0.4 * rise.y,
        }
    }

    /// Broadleaves low down and conifers above; of each pair, one likes it wetter. Both numbers are from -1 to 1.
    fn species(&self, grove: f64, chance: f64) -> Species {
        match (self.alpine + 0.16 * grove > 0.07, self.moisture + 0.4 * chance + 0.12 > 0.0) {
            (true, true) => Species::Spruce,
            (true, false) => Species::Pine,
            (false, true) => Species::Birch,
            (false, false) => Species::Oak,
        }
    }
}

/// From -1 to 1, with features about one unit across.
fn smooth_noise(at: DVec2, salt: i32) -> f64 {
    let (cell, t) = (at.floor().as_ivec2(), at - at.floor());
    let t = t * t * (3.0 - 2.0 * t);
    let corner = |x, y| f64::from(random(cell + IVec2::new(x, y), salt));
    let row = |y| corner(0, y) + (corner(1, y) - corner(0, y)) * t.x;
    row(0) + (row(1) - row(0)) * t.y
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trees_stand_on_the_displaced_ground() {
        let heights = Heights::new(IVec2::splat(8), DVec2::splat(90.0), 4.5, |_| 0.0);
        let plants = scatter(&heights, 1, |_| 0);
        assert!(plants.iter().any(|plant| plant.position.y < -0.5));
        for place in plants.iter().map(|plant| plant.position.as_dvec3()) {
            assert!((heights.ground_under(place) - place.y).abs() < 0.01);
        }
    }

    #[test]
    fn trees_keep_off_cliffs_and_summits_and_conifers_grow_highest() {
        // A gentle rise to 500 m, a cliff, and a plateau at 1,500 m.
        let profile = |x_m: f32| (0.25 * x_m).min(500.0) + (5.0 * (x_m - 2000.0)).clamp(0.0, 1000.0);
        let heights = Heights::new(IVec2::new(300, 100), DVec2::splat(10.0), 0.0, |cell| profile(10.0 * cell.x as f32));
        let plants = scatter(&heights, 1, |species| species as u32);
        assert!(plants.len() > 5000 && plants.iter().all(|plant| plant.position.x < 2000.0));
        let lift_m = |place: DVec3| place.y - heights.ground_under(place);
        assert!(plants.iter().all(|plant| (-0.3..=0.01).contains(&lift_m(plant.position.as_dvec3()))));
        let highest = |species| {
            plants.iter().filter(|plant| plant.kind == species as u32).map(|p| p.position.y).fold(0.0, f32::max)
        };
        assert!(highest(Species::Spruce) > highest(Species::Oak) + 100.0 && highest(Species::Oak) > 0.0);
        assert!(
            plants == scatter(&heights, 1, |species| species as u32)
                && plants != scatter(&heights, 2, |species| species as u32)
        );
    }
}

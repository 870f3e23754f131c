//! The plan that erosion works on: where the land rises, and how hard its rock is.

use super::EXTENT_M;
use super::grid::Grid;
use super::noise::{Noise, lerp, smoothstep};

/// Rate of uplift: 0 on the valley floor, which every stream runs to, and about 1 under the summit.
pub fn uplift(noise: Noise, side: usize) -> Grid {
    let (sin, cos) = (0.5 * noise.signed(0)).sin_cos();
    let mirror = noise.signed(1).signum();
    over_map(side, |east_km, south_km| {
        // Every seed turns, mirrors and bends the same layout, so that every seed is well composed.
        let bend_km = |key| 0.36 * noise.fork(key).fractal(east_km / 2.2, south_km / 2.2, 3);
        let x = (cos * east_km + sin * south_km) * mirror + bend_km(2);
        let y = cos * south_km - sin * east_km + bend_km(3);

        // Both valleys pinch out before the border, so that no view along them ends at the edge of the map.
        let main_km = (y - 1.65 + 0.05 * x * x).abs() - 0.62 + 0.065 * x * x;
        let branch_km = (x - 1.9 + 0.06 * y * y).hypot((y - 1.3).max(0.0)) - 0.34 + 0.14 * (1.0 - y).max(0.0);
        let from_floor_km = main_km.min(branch_km).max(0.0);

        let from_summit = ((x + 0.7) / 1.85).hypot((y + 1.0) / 1.4);
        let massif = 0.85 * (-from_summit.powi(2)).exp() + 0.25 * smoothstep(0.6, 0.0, from_summit);
        // A trough round the massif draws the streams behind it, and sets it off from the ranges beyond.
        let trough = 1.0 - 0.65 * smoothstep(0.5, 0.0, (from_summit - 1.5).abs());
        let rim = smoothstep(2.6, 4.0, east_km.abs().max(south_km.abs()));
        // Land gains height all along its streams, so the far corner would otherwise overtop the massif.
        let remote = 1.0 - 0.4 * smoothstep(3.5, 5.5, from_floor_km);
        let ranges = remote * (0.31 + 0.1 * rim + 0.12 * noise.fork(4).at(x / 1.8, y / 1.8));
        (0.3 * from_floor_km).min(0.05)
            + 0.95 * smoothstep(0.0, 1.8, from_floor_km) * lerp(ranges * trough, 1.0, massif)
    })
}

/// How steep the rock stands, relative to average rock.
pub fn hardness(noise: Noise, side: usize) -> Grid {
    over_map(side, |east_km, south_km| 1.0 + 0.3 * noise.fork(5).fractal(east_km / 0.9, south_km / 0.9, 3))
}

/// Adds hard and soft beds, which weather into cliff bands. They dip and lens out, so they never read as terraces.
pub fn bedded(noise: Noise, hardness: &Grid, height_m: &Grid) -> Grid {
    let (beds, spacing_m) = (noise.fork(6).fork(hardness.side as u64), hardness.spacing_m());
    Grid::from_fn(hardness.side, |x, y| {
        let across_beds = (height_m.at(x, y) / spacing_m + 0.4 * x as f32) / 3.0;
        hardness.at(x, y) * (1.0 + 0.35 * beds.at(across_beds, y as f32 / 7.0))
    })
}

fn over_map(side: usize, field: impl Fn(f32, f32) -> f32 + Sync) -> Grid {
    let from_centre_km = |i: usize| (i as f32 / (side - 1) as f32 - 0.5) * EXTENT_M / 1000.0;
    Grid::from_fn(side, |x, y| field(from_centre_km(x), from_centre_km(y)))
}

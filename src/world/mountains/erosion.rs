//! Streams cutting into rising rock, by the stream power law.

use super::Stage;
use super::drainage::{self, Flow};
use super::land::{Land, cover};
use super::noise::lerp;

/// Uplift and erosion balance where slope times the root of the catchment area equals this, under the summit.
const STEEPNESS_M: f32 = 700.0;
/// The steepest slopes that average rock holds, beside the valley floor and under the summit.
const FOOTHILL_SLOPE: f32 = 0.45;
const SUMMIT_SLOPE: f32 = 1.5;
/// Finer grids than this have only shallow hollows, and debris fills those for less than a flood costs.
const FLOODED_SIDE: usize = 257;

pub fn erode(land: &mut Land, stage: &Stage) {
    if land.height_m.side <= FLOODED_SIDE {
        drainage::fill_hollows(&mut land.height_m, |cell| land.uplift[cell] <= 0.0);
    }
    let spacing_m = land.height_m.spacing_m();
    for _ in 0..stage.rounds {
        let flows = drainage::route(&land.height_m);
        let catchments = drainage::catchments(&flows);
        // Lowest first, so each cell sees the new height downstream. That solves the implicit step in one sweep,
        // and it is stable at any pace (Braun and Willett 2013).
        for flow in &flows {
            let cell = flow.cell as usize;
            if land.uplift[cell] > 0.0 && flow.diagonal != flow.cell {
                land.height_m[cell] = eroded_height_m(land, stage, flow, catchments[cell].sqrt(), spacing_m);
            }
        }
    }
}

/// `power` is the root of the catchment in cells.
fn eroded_height_m(land: &Land, stage: &Stage, flow: &Flow, power: f32, spacing_m: f32) -> f32 {
    let (cell, height_m) = (flow.cell as usize, &land.height_m);
    let (uplift, hardness) = (land.uplift[cell], land.hardness[cell]);
    let below_m = lerp(height_m[flow.straight as usize], height_m[flow.diagonal as usize], flow.diagonal_share);
    let run_cells = (1.0 + flow.diagonal_share.powi(2)).sqrt();

    // The law alone would stand ridges upright, where catchments vanish, so its drop eases into what rock can hold.
    let stream_drop_m = STEEPNESS_M * uplift / power;
    let rock_drop_m = lerp(FOOTHILL_SLOPE, SUMMIT_SLOPE, uplift) * spacing_m;
    let easing = stream_drop_m / (stream_drop_m.powi(2) + rock_drop_m.powi(2)).sqrt();
    let limit_m = rock_drop_m * hardness * run_cells;

    // Debris soaks up rills but not streams. Both are capped, or the large rivers would saw slots.
    let bare = 1.0 - 0.75 * cover(land.debris_m[cell]);
    let rills_and_streams = bare * (power.min(9.0) - 1.0) + (power * spacing_m / 70.0).min(7.0);
    let cut = stage.gullying * rills_and_streams * (8.0 * uplift).min(1.0) / run_cells;
    let pull = stage.pace * bare * power / run_cells;
    let drop_m = (height_m[cell] - below_m + pull * easing * limit_m) / (1.0 + pull + cut);

    // Landslides take whatever stands steeper. Two such faces meet in a sharp ridge. The lower bound keeps rising
    // ground from damming the land behind it, which would be left as a plateau.
    below_m + drop_m.max(0.1 * easing * limit_m).min(1.25 * limit_m)
}

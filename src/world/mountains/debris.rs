//! Loose rock, which slides off the crags and comes to rest as scree, fans and valley fill.

use super::Stage;
use super::grid::Grid;
use super::land::Land;
use super::noise::{lerp, smoothstep};

/// Share of a height difference that one step may level. Explicit diffusion oscillates from a quarter up.
const MAX_MOBILITY: f32 = 0.22;
/// Share of that which debris keeps when it lies at rest. It rounds off the toes of fans.
const CREEP: f32 = 0.02;

/// Breaks up the top of the rock, then lets all debris slide. No material is lost.
pub fn settle(land: &mut Land, stage: &Stage) {
    let side = land.height_m.side;
    // Fine, wet sediment spreads nearly flat in the valleys; coarse scree higher up stands at over 30 degrees.
    let repose = Grid::from_fn(side, |x, y| lerp(0.02, 0.66, (land.height_m.at(x, y) / 700.0).clamp(0.0, 1.0).sqrt()));
    for (debris_m, &uplift) in land.debris_m.values.iter_mut().zip(&land.uplift.values) {
        *debris_m = debris_m.max(stage.weathered_m * smoothstep(-0.05, 0.1, uplift));
    }
    let mut mobility = repose.clone();
    let mut moved_m = vec![0.0; side * side];
    for _ in 0..stage.slides {
        update_mobility(&mut mobility, &land.height_m, &repose);
        for stride in [1, side] {
            slide(land, &mobility.values, stride, &mut moved_m[stride..]);
        }
    }
}

/// Goes by the whole gradient, not by each axis, so that heaps become cones and not pyramids.
fn update_mobility(mobility: &mut Grid, height_m: &Grid, repose: &Grid) {
    let (last, span_m) = (height_m.side - 1, 2.0 * height_m.spacing_m());
    for (y, row) in mobility.values.chunks_mut(last + 1).enumerate() {
        let [north, here, south] = [y.saturating_sub(1), y, (y + 1).min(last)].map(|y| height_m.row(y));
        let repose = repose.row(y);
        for x in 1..last {
            let rise_m = ((here[x + 1] - here[x - 1]).powi(2) + (south[x] - north[x]).powi(2)).sqrt();
            row[x] = MAX_MOBILITY * (1.0 - repose[x] * span_m / rise_m).max(CREEP);
        }
        (row[0], row[last]) = (row[1], row[last - 1]);
    }
}

/// Trades debris between all cells `stride` apart. Plain loops over slices, so that they vectorise.
fn slide(land: &mut Land, mobility: &[f32], stride: usize, moved_m: &mut [f32]) {
    let (side, count) = (land.height_m.side, moved_m.len());
    let [(height_m, next_height_m), (debris_m, next_debris_m), (mobility, next_mobility)] =
        [&land.height_m.values, &land.debris_m.values, mobility].map(|all| (&all[..count], &all[stride..][..count]));
    for i in 0..count {
        let wanted_m = (height_m[i] - next_height_m[i]) * (mobility[i] + next_mobility[i]) / 2.0;
        moved_m[i] = wanted_m.min(0.4 * debris_m[i]).max(-0.4 * next_debris_m[i]);
    }
    if stride == 1 {
        // The end of one row is no neighbour of the start of the next.
        moved_m.iter_mut().skip(side - 1).step_by(side).for_each(|moved_m| *moved_m = 0.0);
    }
    for layer_m in [&mut land.height_m.values, &mut land.debris_m.values] {
        layer_m.iter_mut().zip(&*moved_m).for_each(|(from_m, moved_m)| *from_m -= moved_m);
        layer_m[stride..].iter_mut().zip(&*moved_m).for_each(|(to_m, moved_m)| *to_m += moved_m);
    }
}

//! Rain that cuts gullies and lays down fans, and slopes that crumble to their angle of rest.
//!
//! The drops follow Beyer, "Implementation of a method for hydraulic erosion", 2015, and the talus Musgrave, Kolb and
//! Mace, "The Synthesis and Rendering of Eroded Fractal Terrains", 1989.

use glam::{DVec2, IVec2, Vec2, Vec4};

use super::field::{Field, widened};
use super::stroke::Dab;
use crate::math::{Rect, greater, lesser, random};
use crate::world::Heights;

/// A larger brush works on a coarser level, so its gullies are larger too and its dab costs no more.
const MAX_RADIUS_CELLS: f64 = 64.0;
/// Per second, at full strength.
const RATE: f64 = 120.0;
const CELLS_A_DROP: usize = 32;
const DROP_STEPS: usize = 32;
/// The share of its direction that a drop keeps at each step.
const INERTIA: f32 = 0.55;
/// What a drop can carry for each step that it has run, as a share of its fall in a step.
const CAPACITY: f32 = 0.17;
/// The shares of its spare capacity that it takes up in a step, and of its excess that it sets down.
const CUTTING: f32 = 0.25;
const SETTLING: f32 = 0.15;
/// Rise over run: about 40 degrees.
const REST_SLOPE: f32 = 0.85;
/// The shares of the excess over that, and of any difference, that move to a neighbour.
const SLIDING: f32 = 0.08;
const CREEP: f32 = 0.014;

/// For each sample of `area` of level 0, before the brush's weight.
pub(super) fn changes_m(heights: &Heights, area: Rect, dab: &Dab) -> Vec<f32> {
    let radius = (dab.brush.radius_m / heights.spacing_m(0)).max_element();
    let level = ((radius / MAX_RADIUS_CELLS).log2().ceil() as i32).clamp(0, heights.top_level());
    let before = Field::of_heights(heights, level, widened(area.coarsened(1 << level), 2));
    // Relative heights keep small loads from being rounded away at altitude.
    let datum_m = before.values[before.values.len() / 2];
    let mut ground = before.clone();
    ground.values.iter_mut().for_each(|height_m| *height_m -= datum_m);
    let spacing_m = heights.spacing_m(level);
    rain(&mut ground, spacing_m, dab.number);
    crumble(&mut ground, spacing_m.as_vec2());
    let share = dab.share(RATE) as f32;
    ground
        .values
        .iter_mut()
        .zip(&before.values)
        .for_each(|(now_m, then_m)| *now_m = share * (*now_m - (then_m - datum_m)));
    enlarged(&ground, level, area)
}

#[derive(Clone, Copy)]
struct Drop {
    /// In cells from the field's corner.
    at: Vec2,
    heading: Vec2,
    /// Of the ground that it has just left.
    height_m: f32,
    load_m: f32,
}

pub(super) fn rain(ground: &mut Field, spacing_m: DVec2, salt: i32) {
    let (width, end) = (ground.width(), (ground.area.size() - 1).as_vec2());
    let stretch = (spacing_m.min_element() / spacing_m).powf(2.0).as_vec2();
    let fall = |number: usize| {
        let at = 0.5 + 0.5 * Vec2::from([0, 1].map(|axis| random(IVec2::new(number as i32, axis), salt)));
        Drop { at: at * end, heading: Vec2::ZERO, height_m: 0.0, load_m: 0.0 }
    };
    let (mut drops, heights_m) =
        (Vec::from_iter((0..=ground.values.len() / CELLS_A_DROP).map(fall)), &mut ground.values);
    // All take a step in turn, as the steps of one drop must wait for each other and the processor would idle.
    for step in 0..DROP_STEPS {
        drops.retain_mut(|drop| {
            if !(drop.at.cmpge(Vec2::ZERO) & drop.at.cmplt(end)).all() {
                return false;
            }
            let cell = drop.at.as_ivec2();
            let (index, t) = (cell.y as usize * width + cell.x as usize, drop.at - cell.as_vec2());
            let corners = [index, index + 1, index + width, index + width + 1];
            let [a, b, c, d] = corners.map(|index| heights_m[index]);
            let (north, south) = (a + (b - a) * t.x, c + (d - c) * t.x);
            let (height_m, rise) =
                (north + (south - north) * t.y, Vec2::new((b - a) + ((d - c) - (b - a)) * t.y, south - north));
            let fall_m = if step == 0 { 0.0 } else { drop.height_m - height_m };
            let spare_m = CAPACITY * step as f32 * greater(fall_m, 0.0) - drop.load_m;
            let wanted_m = spare_m * if spare_m > 0.0 { CUTTING } else { SETTLING };
            let shares = Vec4::new(1.0 - t.x, t.x, 1.0 - t.x, t.x) * Vec4::new(1.0 - t.y, 1.0 - t.y, t.y, t.y);
            // It makes no new pit or peak, which would feed on itself.
            let old_m = Vec4::new(a, b, c, d);
            let new_m =
                (old_m - shares * wanted_m).max(Vec4::splat(old_m.min_element())).min(Vec4::splat(old_m.max_element()));
            corners.into_iter().zip(new_m.to_array()).for_each(|(index, new_m)| heights_m[index] = new_m);
            let taken_m = (old_m - new_m).element_sum();
            let downhill = -rise * stretch;
            drop.heading = INERTIA * drop.heading + downhill * ((1.0 - INERTIA) / (downhill.length() + 1e-12));
            (drop.at, drop.height_m, drop.load_m) = (drop.at + drop.heading, height_m, drop.load_m + taken_m);
            true
        });
    }
}

pub(super) fn crumble(ground: &mut Field, spacing_m: Vec2) {
    let (width, before) = (ground.width(), ground.values.clone());
    // Rows run on into each other, which harms only the margin.
    for (step, run_m) in
        [(1, spacing_m.x), (width, spacing_m.y), (width - 1, spacing_m.length()), (width + 1, spacing_m.length())]
    {
        let inflow = |from_m: f32, to_m: f32| {
            let (fall_m, rest_m) = (from_m - to_m, REST_SLOPE * run_m);
            CREEP * fall_m + SLIDING * (fall_m - lesser(greater(fall_m, -rest_m), rest_m))
        };
        let around = before.iter().zip(&before[step..]).zip(&before[2 * step..]);
        for (height_m, ((&back_m, &own_m), &on_m)) in ground.values[step..].iter_mut().zip(around) {
            *height_m += inflow(back_m, own_m) + inflow(on_m, own_m);
        }
    }
}

/// `area` of level 0, bilinear in a field of `level` that reaches past it.
pub(super) fn enlarged(coarse: &Field, level: i32, area: Rect) -> Vec<f32> {
    let [columns, rows] = [0, 1].map(|axis| {
        let place = |cell: i32| {
            (((cell >> level) - coarse.area.min[axis]) as usize, (cell as f32 / (1 << level) as f32).fract())
        };
        Vec::from_iter((area.min[axis]..area.max[axis]).map(place))
    });
    let widen = |row: &[f32]| Vec::from_iter(columns.iter().map(|&(x, t)| row[x] + (row[x + 1] - row[x]) * t));
    let wide = Vec::from_iter(coarse.values.chunks_exact(coarse.width()).map(widen));
    let mut fine = Vec::with_capacity(columns.len() * rows.len());
    for (y, t) in rows {
        fine.extend(wide[y].iter().zip(&wide[y + 1]).map(|(north, south)| north + (south - north) * t));
    }
    fine
}

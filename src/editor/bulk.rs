//! What the brushes do, over a whole rectangle of samples. Values go row by row, and `size` is columns and rows.

use anyhow::Result;
use glam::{DVec2, IVec2, Vec2};

use super::erosion;
use super::field::{Field, eased, widened};
use crate::math::Rect;

/// In coarse cells. Erosion fades out over this much of the border, so that it joins the ground beyond.
const FADE_CELLS: i32 = 4;

/// Every `1 << level`th sample, and a margin in which the edge goes on.
fn framed(values: &[f32], size: IVec2, level: i32, margin: i32) -> Field {
    let area = widened(Rect::new(IVec2::ZERO, size).coarsened(1 << level), margin);
    let mut field = Field::filled(area, 0.0);
    for (y, out) in (area.min.y..).zip(field.values.chunks_exact_mut(area.size().x as usize)) {
        let row = &values[(y << level).clamp(0, size.y - 1) as usize * size.x as usize..];
        (area.min.x..).zip(out).for_each(|(x, value)| *value = row[(x << level).clamp(0, size.x - 1) as usize]);
    }
    field
}

/// With a tent that reaches about `reach` samples each way.
pub fn smoothed(values: &[f32], size: IVec2, reach: i32) -> Vec<f32> {
    let half = (reach / 2).max(1);
    framed(values, size, 0, 2 * half).blurred(half).blurred(half).values
}

/// In degrees.
pub fn slopes(values: &[f32], size: IVec2, spacing_m: DVec2) -> Vec<f32> {
    let at = |cell: IVec2| values[cell.y as usize * size.x as usize + cell.x as usize];
    let rise = |cell: IVec2, axis: IVec2| {
        let (back, on) = ((cell - axis).max(IVec2::ZERO), (cell + axis).min(size - 1));
        (at(on) - at(back)) / (on - back).element_sum().max(1) as f32
    };
    let slope = |cell| (Vec2::new(rise(cell, IVec2::X), rise(cell, IVec2::Y)) / spacing_m.as_vec2()).length();
    Rect::new(IVec2::ZERO, size).cells().map(|cell| slope(cell).atan().to_degrees()).collect()
}

/// Rain and crumbling, on every `1 << level`th sample: a higher level cuts wider gullies.
pub struct Erosion {
    /// Rounds of rain. The time taken grows with them.
    pub showers: u32,
    /// 0 works on every sample.
    pub level: i32,
    /// The same one gives the same gullies.
    pub seed: i32,
}

impl Erosion {
    /// It gives up, with `values` as they were, if `go_on` fails before a shower.
    pub fn wear(
        &self,
        values: &mut [f32],
        size: IVec2,
        spacing_m: DVec2,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let mut before = framed(values, size, self.level, 2);
        // Relative heights keep small loads from being rounded away at altitude.
        let datum_m = before.values[before.values.len() / 2];
        before.values.iter_mut().for_each(|height_m| *height_m -= datum_m);
        let (mut ground, spacing_m) = (before.clone(), spacing_m * f64::from(1 << self.level));
        let (area, width) = (before.area, before.width());
        for shower in 0..self.showers {
            go_on()?;
            erosion::rain(&mut ground, spacing_m, self.seed.wrapping_mul(1009).wrapping_add(shower as i32));
            erosion::crumble(&mut ground, spacing_m.as_vec2());
            // Crumbling lets each row run on into the next.
            for (now, then) in ground.values.chunks_exact_mut(width).zip(before.values.chunks_exact(width)) {
                (now[0], now[width - 1]) = (then[0], then[width - 1]);
            }
        }
        for ((now_m, then_m), cell) in ground.values.iter_mut().zip(&before.values).zip(area.cells()) {
            let inside = (cell - area.min).min(area.max - 1 - cell).min_element() - 2;
            *now_m = (*now_m - then_m) * eased(inside as f32 / FADE_CELLS as f32);
        }
        let mut changes_m = erosion::enlarged(&ground, self.level, Rect::new(IVec2::ZERO, size));
        if self.level > 0 {
            // Or the coarse cells would show as facets.
            changes_m = smoothed(&changes_m, size, 1 << (self.level - 1));
        }
        values.iter_mut().zip(changes_m).for_each(|(height_m, by_m)| *height_m += by_m);
        Ok(())
    }
}

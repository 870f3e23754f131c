//! Which tiles an edit spoils.

use glam::{DVec2, IVec2};

use super::residency::Repair;
use super::tile::TileKey;
use crate::math::Rect;
use crate::world::paint::PAGE_SIDE;
use crate::world::{Dirty, Heights};

/// In samples of the data: how far subdivision carries a change.
const SUBDIVISION_REACH: f64 = 3.0;
/// In samples of each level: how far baking carries one, down through all the levels below.
const BAKING_REACH: f64 = 4.0;

pub fn repair_of(heights: &Heights, dirty: &Dirty, key: TileKey) -> Option<Repair> {
    let (samples, scale) = (key.samples(), 2_f64.powi(key.level));
    let (from, to) = (samples.min.as_dvec2() * scale, (samples.max - 1).as_dvec2() * scale);
    // Past its edge the map goes on as it ends, so a change there reaches any distance outwards.
    let (from, last) = (from.min(heights.cells(0)), heights.cells(0));
    let touches = |min: DVec2, max: DVec2, reach: f64| (min - reach).cmple(to).all() && (max + reach).cmpge(from).all();
    let is_near =
        |area: Rect, reach| !area.is_empty() && touches(area.min.as_dvec2(), (area.max - 1).as_dvec2(), reach);
    // A coarse level changes only if one of the samples that it keeps has.
    let changes_level = |level: i32, reach: f64| {
        let (step, Rect { min, max }) = (2_f64.powi(level), dirty.heights);
        let at_edge = (max - IVec2::ONE).as_dvec2().cmpge(last);
        let kept = [
            (min.as_dvec2() / step).ceil(),
            DVec2::select(at_edge, (last / step).ceil(), ((max - 1).as_dvec2() / step).floor()),
        ];
        !dirty.heights.is_empty()
            && kept[0].cmple(kept[1]).all()
            && touches(kept[0] * step, kept[1] * step, reach * step)
    };
    if is_near(dirty.heights, SUBDIVISION_REACH.max(scale)) {
        Some(Repair::Heights)
    } else if is_near(dirty.paint, 4.0 + f64::from(PAGE_SIDE + 4) * scale) {
        // A new page of paint may give a tile beside the stroke its first.
        Some(Repair::Paint)
    } else {
        (key.level.max(0)..=heights.top_level()).any(|level| changes_level(level, BAKING_REACH)).then_some(Repair::Bake)
    }
}

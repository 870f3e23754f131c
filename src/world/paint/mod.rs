//! What is painted on the terrain: which materials cover it, and a tint.

mod edit;
mod import;
mod layer;
#[cfg(test)]
mod tests;
mod texel;

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

pub use layer::{Layer, PAGE_SIDE, Page, PageKey};
pub use texel::{Cover, Texel, Tint};

use crate::math::Rect;
use layer::FINEST_LEVEL;

/// What has been painted on the ground. A clone shares its pages.
#[derive(Clone)]
pub struct Paint {
    /// Materials, in place of what the rules choose.
    pub cover: Layer<Cover>,
    /// Colours that multiply the ground's.
    pub tint: Layer<Tint>,
}

impl Paint {
    /// `size` samples at level 0.
    pub fn new(size: IVec2, top_level: i32) -> Self {
        Self { cover: Layer::new(size, top_level), tint: Layer::new(size, top_level) }
    }

    /// Whether both are for maps of one size.
    pub fn fits(&self, other: &Self) -> bool {
        let shape = |Self { cover, tint }: &Self| (cover.size(0), cover.top_level, tint.size(0), tint.top_level);
        shape(self) == shape(other)
    }

    /// A band along a polyline, which fades through half its opacity at the radius. Lengths are in cells of level 0.
    pub fn stroke(&mut self, level: i32, points: &[DVec2], radius_cells: DVec2, material: Option<usize>, opacity: f32) {
        let level = level.clamp(FINEST_LEVEL, self.cover.top_level);
        let (samples_per_cell, map) = (0.5_f64.powi(level), Rect::new(IVec2::ZERO, self.cover.size(level)));
        // A band or an edge that is thinner than a sample would break into dots.
        let radius = (radius_cells * samples_per_cell).max(DVec2::splat(0.5));
        let fade_radii = radius.min_element().recip().max(0.5);
        let points = Vec::from_iter(points.iter().map(|&point| point * samples_per_cell).filter(|at| at.is_finite()));
        let mut near = FxHashMap::<IVec2, Vec<[DVec2; 2]>>::default();
        for (&from, &to) in points.iter().zip(points.iter().skip(1).chain(points.last())) {
            for key in pages_along(from, to, radius * (1.0 + 0.5 * fade_radii), map) {
                near.entry(key).or_default().push([from / radius, (to - from) / radius]);
            }
        }
        self.cover.edit_pages(level, map, &Vec::from_iter(near.keys().copied()), None, |cell, old| {
            let at = cell.as_dvec2() / radius;
            let squared = |&[from, along]: &[DVec2; 2]| {
                let t = (at - from).dot(along) / along.length_squared().max(1e-20);
                at.distance_squared(from + along * t.clamp(0.0, 1.0))
            };
            let segments = near.get(&(cell / PAGE_SIDE)).into_iter().flatten();
            let radii = segments.map(squared).fold(f64::MAX, f64::min).sqrt();
            let t = (0.5 + (1.0 - radii) / fade_radii).clamp(0.0, 1.0) as f32;
            old.painted(material, opacity.min(1.0) * t * t * (3.0 - 2.0 * t))
        });
    }
}

/// Row by row, as the box around a long diagonal would be nearly all waste.
fn pages_along(from: DVec2, to: DVec2, reach: DVec2, map: Rect) -> impl Iterator<Item = IVec2> {
    let pages_around = move |a: DVec2, b: DVec2| {
        let area =
            Rect { min: (a.min(b) - reach).as_ivec2(), max: (a.max(b) + reach + 1.0).as_ivec2() }.intersection(map);
        if area.is_empty() { Rect::default() } else { area.coarsened(PAGE_SIDE) }
    };
    let all = pages_around(from, to);
    (all.min.y..all.max.y).flat_map(move |y| {
        let crossing = |y: f64| from.lerp(to, ((y - from.y) / (to.y - from.y)).clamp(0.0, 1.0));
        let [north, south] = [y, y + 1].map(|y| f64::from(y * PAGE_SIDE));
        let row = if from.y == to.y { all } else { pages_around(crossing(north - reach.y), crossing(south + reach.y)) };
        (row.min.x..row.max.x).map(move |x| IVec2::new(x, y))
    })
}

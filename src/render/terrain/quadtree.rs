//! Chooses the tiles of a view. A quadrant gives way to a child tile when its error, or the size of its texels, would
//! show. Visible neighbours never differ by more than one level, which is what lets their edges be joined exactly.

use rustc_hash::FxHashMap;

use super::residency::Residency;
use super::tile::{QuadrantBounds, SIDES, TileKey};
use crate::math::Aabb;
use crate::render::shaders::{NEIGHBOUR_COARSER, NEIGHBOUR_FINER};
use crate::render::view::View;
use crate::world::Heights;

/// When a view's tiles do not fit in the pool, its limits are loosened by this much until they do.
const LOOSENING: f64 = 1.25;

struct Chosen {
    key: TileKey,
    /// The tiles that must be drawn if this one is: its parent, and its parent's neighbours along its own edges.
    needs: [Option<usize>; 3],
    visible: [Option<QuadrantBounds>; 4],
}

/// The tiles that a view wants. It depends on the view alone, not on what has streamed in.
pub struct Selection {
    /// With the limits that were met.
    pub view: View,
    pub is_loosened: bool,
    /// Each comes after those that it needs.
    tiles: Vec<Chosen>,
    indices: FxHashMap<TileKey, usize>,
}

/// A quadrant to draw.
pub struct Leaf {
    pub key: TileKey,
    pub slot: u32,
    pub bounds: Aabb,
    /// Two bits for each of `SIDES`.
    pub neighbours: u32,
}

impl Selection {
    /// Also marks the tiles as wanted. It leaves `reserve` slots of the pool to later views.
    pub fn new(heights: &Heights, residency: &mut Residency, view: &View, reserve: usize) -> Self {
        let mut selection =
            Self { view: *view, is_loosened: false, tiles: Vec::with_capacity(128), indices: FxHashMap::default() };
        let room = residency.room().saturating_sub(reserve);
        while !selection.choose(heights, residency, room) {
            selection.is_loosened = true;
            let detail = &mut selection.view.detail;
            (detail.error_px, detail.texel_px) = (detail.error_px * LOOSENING, detail.texel_px * LOOSENING);
        }
        selection.tiles.iter().for_each(|tile| residency.want(heights, tile.key));
        selection
    }

    /// Breadth first, so that coarse tiles are asked for first. Gives up past `room` tiles that nobody wants yet.
    fn choose(&mut self, heights: &Heights, residency: &mut Residency, room: usize) -> bool {
        self.tiles.clear();
        self.indices.clear();
        self.include(heights, residency, TileKey::root(heights));
        let (detail, mut next, mut newly_wanted) = (self.view.detail, 0, 0);
        while let Some(&Chosen { key, visible, .. }) = self.tiles.get(next) {
            newly_wanted += usize::from(!residency.is_wanted(key));
            if newly_wanted > room {
                return false;
            }
            let texel_m = heights.spacing_m(key.level).max_element();
            for (index, quadrant) in visible.iter().enumerate().filter(|_| key.level > heights.finest_level()) {
                let Some(QuadrantBounds { bounds, error_m }) = quadrant else { continue };
                // Some footprint even within the bounds, or no loosening could ever stop the splitting.
                let footprint_m = detail.footprint_m(bounds.distance_to(self.view.eye)).max(1e-6);
                let shows = *error_m > detail.error_px * footprint_m || texel_m > detail.texel_px * footprint_m;
                if shows || (detail.exact && key.level > 0) {
                    self.include(heights, residency, key.child(index));
                }
            }
            next += 1;
        }
        true
    }

    fn include(&mut self, heights: &Heights, residency: &mut Residency, key: TileKey) -> usize {
        if let Some(&index) = self.indices.get(&key) {
            return index;
        }
        let mut needs = [None; 3];
        if key != TileKey::root(heights) {
            needs[0] = Some(self.include(heights, residency, key.parent()));
            let outward = 2 * (key.at & 1) - 1;
            for (need, side) in needs[1..].iter_mut().zip([outward.with_y(0), outward.with_x(0)]) {
                let neighbour = key.beside(side);
                let is_visible = neighbour.is_on(heights)
                    && residency.quadrants(heights, neighbour.parent())[neighbour.index()]
                        .is_some_and(|q| self.view.sees(&q.bounds));
                *need = is_visible.then(|| self.include(heights, residency, neighbour.parent()));
            }
        }
        let visible = residency.quadrants(heights, key).map(|quadrant| quadrant.filter(|q| self.view.sees(&q.bounds)));
        self.indices.insert(key, self.tiles.len());
        self.tiles.push(Chosen { key, needs, visible });
        self.tiles.len() - 1
    }

    /// Around all the ground that the view may see.
    pub fn bounds(&self) -> impl Iterator<Item = &Aabb> {
        self.visible_quadrants().filter(|(_, key, _)| !self.indices.contains_key(key)).map(|(.., bounds)| bounds)
    }

    fn visible_quadrants(&self) -> impl Iterator<Item = (usize, TileKey, &Aabb)> {
        self.tiles.iter().enumerate().flat_map(|(tile_index, tile)| {
            let quadrants = tile.visible.iter().enumerate();
            quadrants.filter_map(move |(index, q)| Some((tile_index, tile.key.child(index), &q.as_ref()?.bounds)))
        })
    }

    pub fn includes(&self, key: TileKey) -> bool {
        self.indices.contains_key(&key)
    }

    pub fn has_arrived(&self, residency: &Residency) -> bool {
        self.tiles.iter().all(|tile| residency.slot(tile.key).is_some())
    }

    /// What to draw with the tiles that have arrived. Where one is missing, its parent's quadrant stays.
    pub fn leaves(&self, heights: &Heights, residency: &Residency) -> Vec<Leaf> {
        let mut slots: Vec<Option<u32>> = Vec::with_capacity(self.tiles.len());
        for tile in &self.tiles {
            let needs_met = tile.needs.iter().flatten().all(|&need| slots[need].is_some());
            slots.push(residency.slot(tile.key).filter(|_| needs_met));
        }
        let is_drawn = |key: TileKey| self.indices.get(&key).is_some_and(|&index| slots[index].is_some());
        let relation = |key: TileKey, neighbour: TileKey| match () {
            () if is_drawn(neighbour) => NEIGHBOUR_FINER,
            () if neighbour.parent() == key.parent() || is_drawn(neighbour.parent()) => 0,
            () if neighbour.is_on(heights) => NEIGHBOUR_COARSER,
            () => 0,
        };
        let leaf = |(tile, key, bounds): (usize, TileKey, &Aabb)| {
            let slot = slots[tile].filter(|_| !is_drawn(key))?;
            let neighbours = (0..).zip(SIDES).map(|(bit, side)| relation(key, key.beside(side)) << (2 * bit)).sum();
            Some(Leaf { key, slot, bounds: *bounds, neighbours })
        };
        self.visible_quadrants().filter_map(leaf).collect()
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles};
    use proptest::prelude::*;

    use super::*;
    use crate::render::Quality;
    use crate::world::Camera;

    fn mesa() -> Heights {
        Heights::new(IVec2::new(900, 500), DVec2::ONE, 0.1, |cell| if cell.x + cell.y > 700 { 300.0 } else { 0.0 })
    }

    /// The level difference across the middle of `side`, if that is in view and a leaf lies there.
    fn step_to_neighbour(heights: &Heights, view: &View, leaves: &[Leaf], leaf: &Leaf, side: IVec2) -> Option<i32> {
        let beyond = leaf.bounds.centre().xz() + 0.01 + side.as_dvec2() * (leaf.bounds.size().xz() / 2.0 + 0.1);
        let ground = DVec3::new(beyond.x, heights.height_at(0, beyond), beyond.y);
        view.sees(&Aabb { min: ground, max: ground }).then_some(())?;
        let holds = |other: &&Leaf| beyond.clamp(other.bounds.min.xz(), other.bounds.max.xz()) == beyond;
        leaves.iter().find(holds).map(|other| other.key.level - leaf.key.level)
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(24))]

        #[test]
        fn neighbours_differ_by_one_level_and_know_it_at_every_step_of_streaming(
            eyes in prop::collection::vec([0.0..900.0, 1.0..400.0, 0.0..500.0], 3), capacity in 12..90_usize, budget in 1..5_usize,
        ) {
            let (heights, mut residency) = (mesa(), Residency::new(capacity));
            for eye in eyes {
                let camera = Camera::looking_at(eye.into(), DVec3::new(450.0, 100.0, 250.0), 60.0);
                let view = View::of_camera(&camera, UVec2::new(640, 360), Quality::Standard);
                loop {
                    residency.begin_frame();
                    let selection = Selection::new(&heights, &mut residency, &view, 0);
                    let arrivals = residency.admit(TileKey::root(&heights), budget, |_| true, |_| true);
                    let leaves = selection.leaves(&heights, &residency);
                    for (leaf, (bit, side)) in leaves.iter().flat_map(|leaf| (0..).zip(SIDES).map(move |side| (leaf, side))) {
                        let Some(step) = step_to_neighbour(&heights, &view, &leaves, leaf, side) else { continue };
                        prop_assert!(step.abs() <= 1);
                        let expected = [NEIGHBOUR_FINER, 0, NEIGHBOUR_COARSER][(step + 1) as usize];
                        prop_assert_eq!(leaf.neighbours >> (2 * bit) & 3, expected);
                    }
                    if arrivals.is_empty() {
                        prop_assert!(selection.has_arrived(&residency) && !leaves.is_empty());
                        break;
                    }
                }
            }
        }
    }
}

//! What the shaders are told of each piece of ground that is drawn: its tile, where that lies, and where its paint is.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DVec2, DVec3, IVec2, Vec2, Vec3Swizzles, Vec4};

use super::quadtree::Leaf;
use super::tile::TileKey;
use super::{Selection, Terrain};
use crate::gpu::{BufferSlice, Pipeline};
use crate::graph::{Bindings, DrawList, Graph};
use crate::render::layouts;
use crate::render::shaders::*;
use crate::world::{Heights, World};

/// A quadrant is one instance, which keeps it under the 65,536 vertices that lavapipe can tessellate in one.
const PATCHES_PER_INSTANCE: u32 = QUADRANT_PATCHES.pow(2);

pub struct Patches {
    quadrants: Option<BufferSlice>,
    count: u32,
}

impl Patches {
    pub fn draw(&self, pipeline: &Arc<Pipeline>, bindings: Bindings) -> DrawList {
        let bindings =
            self.quadrants.iter().fold(bindings, |bindings, slice| bindings.buffer(SLOT_QUADRANTS, slice.clone()));
        DrawList::instanced(pipeline, bindings, PATCHES_PER_INSTANCE, self.count)
    }
}

/// The sample of the finest level that the GPU counts from: the one under the eye, or the nearest on the map.
pub fn anchor(heights: &Heights, eye: DVec3) -> IVec2 {
    let level = heights.finest_level();
    (eye.xz() / heights.spacing_m(level)).clamp(DVec2::ZERO, heights.cells(level)).as_ivec2()
}

impl Terrain {
    /// The quadrants of a view that can be drawn now, nearest first.
    pub fn patches(&self, graph: &mut Graph, world: &World, selection: &Selection) -> Result<Patches> {
        let (eye, mut leaves) = (selection.view.eye, selection.leaves(&world.heights, &self.residency));
        leaves.sort_by_cached_key(|leaf| leaf.bounds.centre().xz().distance_squared(eye.xz()).to_bits());
        let anchor = anchor(&world.heights, eye);
        let quadrants = Vec::from_iter(leaves.iter().map(|leaf| self.quadrant(world, leaf, eye, anchor)));
        let staged = (!quadrants.is_empty()).then(|| graph.stage(&quadrants)).transpose()?;
        Ok(Patches { quadrants: staged, count: quadrants.len() as u32 })
    }

    /// Where a square of the map lies in the finest tile of `selection` that holds all of it, border included.
    pub fn place_of(
        &self,
        world: &World,
        selection: &Selection,
        corner_m: DVec2,
        side_m: f64,
    ) -> Option<layouts::Plot> {
        let heights = &world.heights;
        let levels = heights.finest_level()..=heights.top_level();
        levels
            .filter(|&level| heights.spacing_m(level).min_element() * f64::from(TILE_BORDER - 1) >= side_m / 2.0)
            .find_map(|level| {
                let cells_per_m = heights.spacing_m(level).recip();
                let middle = ((corner_m + side_m / 2.0) * cells_per_m).min(heights.cells(level) - 1e-3);
                let key = Some(TileKey { level, at: middle.as_ivec2() / TILE_CELLS as i32 })
                    .filter(|key| selection.includes(*key))?;
                Some(layouts::Plot {
                    slot: self.residency.slot(key)?,
                    corner_cells: (corner_m * cells_per_m - key.first_cell().as_dvec2()).as_vec2(),
                    cells_per_m: cells_per_m.as_vec2(),
                    limit_cells: limit(heights, key),
                    painting: self.painting(world, key),
                    ..Zeroable::zeroed()
                })
            })
    }

    fn quadrant(&self, world: &World, leaf: &Leaf, eye: DVec3, anchor: IVec2) -> layouts::Quadrant {
        let tile = leaf.key.parent();
        let rise = tile.level - world.heights.finest_level();
        layouts::Quadrant {
            tile_corner: (tile.first_cell() << rise) - anchor,
            limit: limit(&world.heights, tile),
            first_patch: (leaf.key.at & 1) * QUADRANT_PATCHES as i32,
            rise,
            slot: leaf.slot,
            neighbours: leaf.neighbours,
            reversed: eye.xz().cmpgt(leaf.bounds.centre().xz()).bitmask(),
            _padding: Vec2::ZERO,
            painting: self.painting(world, tile),
        }
    }

    /// A tile that is drawn has all its ancestors in the pool.
    fn painting(&self, world: &World, tile: TileKey) -> Vec4 {
        let levels = if self.has_coats == [false; 2] { 0 } else { world.heights.top_level() + 1 - tile.level };
        let painted = std::iter::successors(Some(tile), |key| Some(key.parent()))
            .take(levels as usize)
            .find(|key| key.has(&world.paint));
        painted.and_then(|key| Some((key, self.residency.slot(key)?))).map_or(Vec4::NEG_W, |(key, slot)| {
            let scale = 2_f64.powi(tile.level - key.level);
            let offset = (scale * tile.first_cell().as_dvec2() - key.samples().min.as_dvec2()).as_vec2();
            Vec4::new(scale as f32, offset.x, offset.y, slot as f32)
        })
    }
}

/// The edge of the map, in cells of the tile.
fn limit(heights: &Heights, tile: TileKey) -> Vec2 {
    (heights.cells(tile.level) - tile.first_cell().as_dvec2()).as_vec2()
}

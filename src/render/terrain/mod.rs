//! Terrain: a quadtree of tiles chosen on the CPU, streamed into a pool, and cut into triangles by the tessellator.

mod damage;
mod drape;
mod materials;
mod patches;
mod pool;
mod quadtree;
mod residency;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DVec3, UVec2, Vec3};

pub use quadtree::Selection;

use super::canvas::Style;
use super::shaders::*;
use super::view::View;
use super::{GroundStyle, Quality, Shot, Show, layouts, shadows};
use crate::gpu::{Device, Pipeline, RasterDesc, Variants, vk};
use crate::graph::{Bindings, DrawList, Graph};
use crate::world::{Dirty, Heights, World};
use drape::Drape;
use materials::Materials;
use pool::Pool;
use residency::{Repair, Residency};
use tile::TileKey;

/// The most tiles that are made in one frame.
const TILES_PER_FRAME: usize = 8;
/// The slots that the camera's view leaves for shadow casters outside it, if they are under a quarter of the pool.
const SHADOW_RESERVE: usize = 32;
/// With less memory than these take, there is no picture worth drawing.
const LEAST_SLOTS: usize = 16;

/// How the pool's slots are used.
#[derive(Clone, Copy, Debug)]
pub struct TileCounts {
    /// By the last frame's views.
    pub wanted: usize,
    /// With those that were wanted lately.
    pub held: usize,
    /// Slots in the pool, each for one tile.
    pub capacity: usize,
    /// The capacity that it would have with enough memory. Below it, the terrain may have less detail.
    pub full_capacity: usize,
    /// How many have had their heights uploaded or refined so far.
    pub filled: u64,
}

pub struct Terrain {
    residency: Residency,
    /// Made once the size of the picture is known, and again if a larger one needs more slots.
    pool: Option<Pool>,
    full_capacity: usize,
    /// The slots that there was memory for when the pool was made.
    affordable: usize,
    pub most_slots: usize,
    filled: u64,
    /// For `Quality::Reference`, every tile of the data and above: no view of it may do without them.
    pinned: Vec<TileKey>,
    materials: Materials,
    drape: Drape,
    /// Paint, and tint.
    has_coats: [bool; 2],
    pipelines: Variants<Style>,
}

impl Terrain {
    pub fn new(graph: &mut Graph, world: &World, quality: Quality) -> Result<Self> {
        let World { heights, drape, paint, .. } = world;
        let most_slots = graph.device().limits().max_image_array_layers as usize;
        let mut pinned = Vec::from_iter((quality == Quality::Reference).then(|| TileKey::root(heights)));
        let mut next = 0;
        while let Some(key) = pinned.get(next).copied().filter(|key| key.level > 0) {
            pinned.extend((0..4).map(|index| key.child(index)).filter(|child| child.is_on(heights)));
            next += 1;
        }
        let (tiles, room) = (pinned.len(), most_slots - 2 * SHADOW_RESERVE);
        ensure!(
            tiles <= room,
            "--reference keeps the whole map on the device, which has room for {room} of its {tiles} tiles; crop the map"
        );
        let (materials, drape, pipelines) =
            (Materials::new(graph, world)?, Drape::new(graph, drape)?, Variants::default());
        Ok(Self {
            residency: Residency::new(0),
            pool: None,
            full_capacity: 0,
            affordable: 0,
            filled: 0,
            most_slots,
            pinned,
            materials,
            drape,
            has_coats: [!paint.cover.is_empty(), !paint.tint.is_empty()],
            pipelines,
        })
    }

    /// Returns false if it cannot follow, and must be made anew. The tiles are repaired when a view next wants them.
    pub fn follow(&mut self, graph: &mut Graph, world: &World, dirty: &Dirty) -> Result<bool> {
        self.residency.spoil(|key| damage::repair_of(&world.heights, dirty, key));
        let has_room =
            (self.has_coats[0] || world.paint.cover.is_empty()) && (self.has_coats[1] || world.paint.tint.is_empty());
        Ok(self.materials.follow(graph, world)? && has_room)
    }

    /// Whether a picture of this size needs a larger pool, which will start empty.
    pub fn is_outgrown_by(&self, picture: UVec2) -> bool {
        self.slots_for(picture) > self.full_capacity
    }

    pub fn can_shrink(&self) -> bool {
        self.residency.capacity() > LEAST_SLOTS + self.pinned.len()
    }

    /// Whether so many more bytes would buy a pool that is worth streaming everything in again for.
    pub fn would_grow_with(&self, bytes: i64) -> bool {
        let affordable = self.residency.held() + (bytes.max(0) as u64 / pool::slot_bytes(self.has_coats)) as usize;
        self.affordable < self.full_capacity && affordable > self.affordable.max(self.residency.capacity()) * 5 / 4
    }

    pub fn tiles(&self) -> TileCounts {
        let Self { residency, full_capacity, .. } = self;
        TileCounts {
            wanted: residency.wanted(),
            held: residency.held(),
            capacity: residency.capacity(),
            full_capacity: *full_capacity,
            filled: self.filled,
        }
    }

    /// Starts again with as large a pool as a picture needs, or as there is memory for once `spare_bytes` are set aside.
    /// The GPU must have no frame left to finish.
    pub fn renew_pool(
        &mut self,
        device: &Arc<Device>,
        picture: UVec2,
        spare_bytes: i64,
        must_shrink: bool,
    ) -> Result<()> {
        (self.pool, self.full_capacity) = (None, self.slots_for(picture));
        device.drain();
        self.affordable =
            ((device.memory_room_bytes() - spare_bytes).max(0) as u64 / pool::slot_bytes(self.has_coats)) as usize;
        let most = if must_shrink { self.residency.capacity() * 3 / 4 } else { usize::MAX };
        let least = LEAST_SLOTS + self.pinned.len();
        let mut slots = self.affordable.min(most).max(least).min(self.full_capacity);
        let pool = loop {
            match Pool::new(device, slots as u32, self.has_coats) {
                Err(_) if slots > least => slots = (slots / 2).max(least),
                outcome => break outcome?,
            }
            device.drain();
        };
        (self.pool, self.residency) = (Some(pool), Residency::new(slots));
        Ok(())
    }

    /// A view's tiles go with its pixels, but each level needs a few however small the picture is.
    fn slots_for(&self, picture: UVec2) -> usize {
        let for_views = 97 + 31 * picture.as_u64vec2().element_product().div_ceil(1920 * 1080 / 4) as usize;
        (for_views + self.pinned.len()).min(self.most_slots)
    }

    /// Begins a frame with the tiles of the camera's view.
    pub fn select_visible(&mut self, heights: &Heights, view: &View) -> Selection {
        self.residency.begin_frame();
        self.pinned.iter().for_each(|&key| self.residency.want(heights, key));
        let reserve = SHADOW_RESERVE.min(self.residency.room() / 4);
        Selection::new(heights, &mut self.residency, view, reserve)
    }

    /// Adds the tiles of a shadow view to the frame's.
    pub fn select_casters(&mut self, heights: &Heights, view: &View) -> Selection {
        Selection::new(heights, &mut self.residency, view, 0)
    }

    /// Whether the view can be drawn with all the detail that it asked for.
    pub fn is_complete(&self, selection: &Selection) -> bool {
        !selection.is_loosened && selection.has_arrived(&self.residency)
    }

    /// Returns whether the next frame may choose or get other tiles. Unless it `may_wait`, a tile that is
    /// still on the disk is asked for, and comes in a later frame.
    pub fn stream(&mut self, graph: &mut Graph, world: &World, may_wait: bool) -> Result<bool> {
        let (World { heights, paint, .. }, repairs) = (world, self.residency.take_repairs(TILES_PER_FRAME));
        self.pool().repair(graph, world, &repairs)?;
        let is_at_hand = |key: &TileKey| may_wait || key.level < 0 || heights.fetch(key.level, key.samples());
        let (pool, mut grown) = (self.pool.as_ref().expect("a frame has begun"), Ok(()));
        let mut arrivals = self.residency.admit(TileKey::root(heights), TILES_PER_FRAME, is_at_hand, |slots| {
            grown = pool.grow(slots);
            grown.is_ok()
        });
        // Too little memory for more pages means less detail, unless there would be none at all.
        let has_changed =
            !repairs.is_empty() || !arrivals.is_empty() || grown.is_err() || self.residency.has_rough_bounds;
        grown.or_else(
            |error| if self.residency.held() < LEAST_SLOTS + self.pinned.len() { Err(error) } else { Ok(()) },
        )?;
        arrivals.extend(self.residency.shrink());
        pool.trim(self.residency.held());
        if !arrivals.is_empty() {
            pool.fill(graph, heights, &arrivals)?;
            pool.paint(graph, paint, &arrivals)?;
        }
        self.filled +=
            (arrivals.len() + repairs.iter().filter(|(repair, _)| *repair == Repair::Heights).count()) as u64;
        Ok(has_changed)
    }

    /// Adds what every view of the terrain in this frame reads.
    pub fn bind(&self, graph: &mut Graph, heights: &Heights, shot: &Shot, bindings: Bindings) -> Result<Bindings> {
        let (eye, finest_spacing_m) = (shot.camera.eye, heights.spacing_m(heights.finest_level()));
        let (anchor_m, [low_m, high_m]) =
            (patches::anchor(heights, eye).as_dvec2() * finest_spacing_m, heights.range_m());
        let uniform = layouts::Terrain {
            anchor_m: (DVec3::new(anchor_m.x, 0.0, anchor_m.y) - eye).as_vec3(),
            low_m,
            finest_spacing_m: finest_spacing_m.as_vec2(),
            high_m,
            finest_level: heights.finest_level(),
            drape_from_xz: drape::from_xz(heights, eye),
            has_materials: (shot.ground == GroundStyle::Materials).into(),
            _padding: Vec3::ZERO,
        };
        let bindings = self.pool().bind(bindings.and(&self.drape.bindings).and(&self.materials.bindings));
        Ok(bindings.buffer(SLOT_TERRAIN, graph.stage(&[uniform])?))
    }

    /// The camera's view.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        world: &World,
        selection: &Selection,
        style: Style,
        bindings: &Bindings,
    ) -> Result<Vec<DrawList>> {
        let patches = self.patches(graph, world, selection)?;
        let list = |style: Style| {
            let desc = RasterDesc {
                shaders: &[&TERRAIN_TERRAIN_VERT, &TERRAIN_TERRAIN_TESC, &TERRAIN_TERRAIN_TESE, &TERRAIN_TERRAIN_FRAG],
                constants: &self.constants(style.show),
                cull: vk::CullModeFlags::BACK,
                ..style.target()
            };
            let pipeline = self
                .pipelines
                .get(style, || Pipeline::raster(graph.device(), &format!("terrain, {:?}", style.show), &desc))?;
            Ok(patches.draw(&pipeline, bindings.clone()))
        };
        style.layers().map(list).collect()
    }

    /// For a shader that asks what covers the ground.
    pub fn constants(&self, show: Show) -> [u32; 6] {
        let ([paint, tint], [colour, normals]) = (self.has_coats.map(u32::from), self.drape.has.map(u32::from));
        [show as u32, self.materials.rule_count, paint, tint, colour, normals]
    }

    /// Draws depth alone, of the slopes that face away from the viewer. Every ray that the ground stops goes in
    /// through one of those on its way to the sun, and lit ground cannot shadow itself if it is not there.
    pub fn caster_pipeline(device: &Arc<Device>) -> Result<Arc<Pipeline>> {
        let desc = RasterDesc {
            shaders: &[&TERRAIN_TERRAIN_VERT, &TERRAIN_TERRAIN_TESC, &TERRAIN_CASTER_TESE],
            cull: vk::CullModeFlags::FRONT,
            ..shadows::CASTER_TARGET
        };
        Pipeline::raster(device, "terrain casters", &desc)
    }

    fn pool(&self) -> &Pool {
        self.pool.as_ref().expect("a frame has begun")
    }
}

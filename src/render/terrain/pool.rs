//! The tile pool on the GPU, and the passes that fill a slot: heights first, then their measures and the ground.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use glam::{UVec2, UVec3};

use super::residency::{Arrival, Repair};
use crate::gpu::{Buffer, Device, Image, ImageDesc, Location, Pipeline, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts::{Measure, TileJob};
use crate::render::shaders::*;
use crate::world::paint::{Layer, Paint, Texel};
use crate::world::{Heights, World};

const MEASURE_BYTES: u64 = 3 * (TILE_PATCHES as u64 + 1).pow(2) * size_of::<Measure>() as u64;

/// Heights, ground with its mips, and measures; and paint and tint where the world has any.
pub fn slot_bytes([has_paint, has_tint]: [bool; 2]) -> u64 {
    u64::from(TILE_TEXELS).pow(2) * (28 + 6 * u64::from(has_paint) + 12 * u64::from(has_tint)) / 3 + MEASURE_BYTES
}

/// Within a tile, mirroring is the same as clamping. But when it clamps, lavapipe filters in fixed point unless the
/// image is sparse, and reserved memory would not draw quite the same picture.
const GROUND_SAMPLER: SamplerDesc =
    SamplerDesc { address: [vk::SamplerAddressMode::MIRRORED_REPEAT; 2], ..SamplerDesc::LINEAR };

pub struct Pool {
    pub(super) heights: Arc<Image>,
    ground: Arc<Image>,
    /// Paint and tint, or else a stand-in of one texel.
    coats: [Arc<Image>; 2],
    measures: Arc<Buffer>,
    nearest: Arc<Sampler>,
    linear: Arc<Sampler>,
    refine: Arc<Pipeline>,
    measure: Arc<Pipeline>,
    bake: Arc<Pipeline>,
}

impl Pool {
    pub fn new(device: &Arc<Device>, slots: u32, [has_paint, has_tint]: [bool; 2]) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let tiles = |format, usage| {
            ImageDesc::new(format, UVec2::splat(TILE_TEXELS), Usage::SAMPLED | Usage::STORAGE | usage).layers(slots)
        };
        let coat = |name, format, is_used| match is_used {
            true => Image::growing(
                device,
                name,
                ImageDesc { usage: Usage::SAMPLED | Usage::TRANSFER_DST, ..tiles(format, Usage::empty()) },
            ),
            false => Image::new(device, name, ImageDesc::new(format, UVec2::ONE, Usage::SAMPLED).layers(1)),
        };
        Ok(Self {
            coats: [
                coat("tile paint", vk::Format::R16_UINT, has_paint)?,
                coat("tile tint", vk::Format::R8G8B8A8_SRGB, has_tint)?,
            ],
            heights: Image::growing(
                device,
                "tile heights",
                tiles(vk::Format::R32_SFLOAT, Usage::TRANSFER_DST | Usage::TRANSFER_SRC),
            )?,
            ground: Image::growing(
                device,
                "tile ground",
                tiles(vk::Format::R8G8B8A8_UNORM, Usage::empty()).mips(GROUND_MIPS),
            )?,
            measures: Buffer::new(
                device,
                "tile measures",
                u64::from(slots) * MEASURE_BYTES,
                vk::BufferUsageFlags::STORAGE_BUFFER,
                Location::GpuOnly,
            )?,
            nearest: Sampler::new(device, "tile heights", SamplerDesc::NEAREST)?,
            linear: Sampler::new(device, "tile ground", GROUND_SAMPLER)?,
            refine: Pipeline::compute(device, &TERRAIN_REFINE_COMP)?,
            measure: Pipeline::compute(device, &TERRAIN_MEASURE_COMP)?,
            bake: Pipeline::compute(device, &TERRAIN_BAKE_COMP)?,
        })
    }

    /// In reserved memory, only these first slots have pages.
    pub fn grow(&self, count: usize) -> Result<()> {
        self.images().try_for_each(|image| image.grow(count))
    }

    pub fn trim(&self, count: usize) {
        self.images().for_each(|image| image.trim(count));
    }

    fn images(&self) -> impl Iterator<Item = &Arc<Image>> {
        [&self.heights, &self.ground].into_iter().chain(&self.coats)
    }

    pub fn bind(&self, bindings: Bindings) -> Bindings {
        bindings
            .sampled(SLOT_HEIGHTS, &self.heights, &self.nearest)
            .sampled(SLOT_GROUND, &self.ground, &self.linear)
            .sampled(SLOT_PAINT, &self.coats[0], &self.nearest)
            .sampled(SLOT_TINT, &self.coats[1], &self.linear)
            .buffer(SLOT_MEASURES, self.measures.whole())
    }

    /// A tile with no paint of its own level is left as it is, and drawn with an ancestor's.
    pub fn paint(&self, graph: &mut Graph, paint: &Paint, arrivals: &[Arrival]) -> Result<()> {
        let painted = Vec::from_iter(arrivals.iter().filter(|arrival| arrival.key.has(paint)));
        upload(graph, "tile paint", &self.coats[0], &paint.cover, &painted)?;
        upload(graph, "tile tint", &self.coats[1], &paint.tint, &painted)
    }

    /// Tiles of the data and above come from the world. Finer ones are made from their parents, with no upload.
    pub fn fill(&self, graph: &mut Graph, heights: &Heights, arrivals: &[Arrival]) -> Result<()> {
        let job = |arrival: &Arrival| job(heights, arrival);
        let mut uploads = Vec::new();
        for Arrival { key, slot, .. } in arrivals.iter().filter(|arrival| arrival.key.level >= 0) {
            let read = |samples: &mut [f32]| heights.read(key.level, key.samples(), samples);
            uploads.push((*slot, 0, graph.stage_with(TILE_TEXELS.pow(2) as usize, read)?));
        }
        if !uploads.is_empty() {
            graph.upload("tile upload", &self.heights, uploads);
        }
        let fine = Vec::from_iter(arrivals.iter().filter(|arrival| arrival.key.level < 0).map(job));
        if !fine.is_empty() {
            let bindings =
                Bindings::default().buffer(SLOT_JOBS, graph.stage(&fine)?).storage(SLOT_TARGET, &self.heights, 0);
            graph.compute("tile refine", &self.refine, bindings, groups(TILE_TEXELS / 2 / GROUP_SIDE, &fine));
        }

        let all = Vec::from_iter(arrivals.iter().map(job));
        let bindings = self.bind(Bindings::default()).buffer(SLOT_JOBS, graph.stage(&all)?);
        graph.compute("tile measure", &self.measure, bindings, groups(TILE_PATCHES + 1, &all));
        self.bake(graph, heights, arrivals)
    }

    pub fn bake(&self, graph: &mut Graph, heights: &Heights, tiles: &[Arrival]) -> Result<()> {
        let jobs = Vec::from_iter(tiles.iter().map(|tile| job(heights, tile)));
        let bindings = self.bind(Bindings::default()).buffer(SLOT_JOBS, graph.stage(&jobs)?);
        let bindings =
            (0..GROUND_MIPS).fold(bindings, |bindings, mip| bindings.storage(SLOT_TARGET + mip, &self.ground, mip));
        graph.compute("tile bake", &self.bake, bindings, groups(TILE_TEXELS / GROUP_SIDE, &jobs));
        Ok(())
    }

    /// A level at a time, since each tile is made from its parent.
    pub fn repair(
        &self,
        graph: &mut Graph,
        World { heights, paint, .. }: &World,
        repairs: &[(Repair, Arrival)],
    ) -> Result<()> {
        for level in repairs.chunk_by(|(_, a), (_, b)| a.key.level == b.key.level) {
            let needing = |wanted: &[Repair]| {
                Vec::from_iter(level.iter().filter(|(repair, _)| wanted.contains(repair)).map(|(_, tile)| *tile))
            };
            let (filled, baked) = (needing(&[Repair::Heights]), needing(&[Repair::Bake, Repair::Paint]));
            if !filled.is_empty() {
                self.fill(graph, heights, &filled)?;
            }
            if !baked.is_empty() {
                self.bake(graph, heights, &baked)?;
            }
            self.paint(graph, paint, &needing(&[Repair::Paint, Repair::Heights]))?;
        }
        Ok(())
    }
}

fn job(heights: &Heights, &Arrival { key, slot, parent_slot }: &Arrival) -> TileJob {
    TileJob {
        at: key.at,
        spacing_m: heights.spacing_m(key.level).as_vec2(),
        level: key.level,
        slot,
        parent_slot: parent_slot.map_or(-1, u32::cast_signed),
        displacement_m: heights.displacement_at(key.level),
    }
}

fn groups(side: u32, jobs: &[TileJob]) -> UVec3 {
    UVec3::new(side, side, jobs.len() as u32)
}

fn upload<T: Texel + Pod>(
    graph: &mut Graph,
    name: &'static str,
    image: &Arc<Image>,
    layer: &Layer<T>,
    tiles: &[&Arrival],
) -> Result<()> {
    if !layer.is_empty() && !tiles.is_empty() {
        let part = |Arrival { key, slot, .. }: &&Arrival| {
            let mut texels = vec![T::default(); TILE_TEXELS.pow(2) as usize];
            layer.read(key.level, key.samples(), &mut texels);
            Ok((*slot, 0, graph.stage(&texels)?))
        };
        let parts = tiles.iter().map(part).collect::<Result<_>>()?;
        graph.upload(name, image, parts);
    }
    Ok(())
}

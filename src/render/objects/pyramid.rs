//! The terrain's depth in ever larger cells, for the GPU to cull what lies behind hills. It is made from the frame's
//! own depth, so nothing is ever missing for a frame.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DVec3, UVec2, Vec2};

use crate::gpu::{Buffer, BufferSlice, Device, Image, Location, Pipeline, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts::Occluder;
use crate::render::shaders::*;
use crate::render::view::View;

const BLOCK_PX: u32 = GROUP_SIDE << (PYRAMID_LEVELS - 1);

pub struct Pyramid {
    pipeline: Arc<Pipeline>,
    sampler: Arc<Sampler>,
    /// With the view and the size of the picture that they were made in.
    cells: Option<(BufferSlice, View, UVec2)>,
}

impl Pyramid {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let sampler = Sampler::new(device, "depth", SamplerDesc::NEAREST)?;
        Ok(Self { pipeline: Pipeline::compute(device, &OBJECTS_PYRAMID_COMP)?, sampler, cells: None })
    }

    pub fn build(&mut self, graph: &mut Graph, view: &View, depth: &Arc<Image>) -> Result<()> {
        let blocks = (depth.desc.size + BLOCK_PX - 1) / BLOCK_PX;
        let bytes = 4 * u64::from(PYRAMID_LEVELS * (blocks * GROUP_SIDE).element_product());
        let cells = match self.cells.take().filter(|(cells, ..)| cells.size >= bytes) {
            Some((cells, ..)) => cells,
            None => Buffer::new(
                graph.device(),
                "depth pyramid",
                bytes,
                vk::BufferUsageFlags::STORAGE_BUFFER,
                Location::GpuOnly,
            )?
            .whole(),
        };
        let bindings =
            Bindings::default().sampled(SLOT_SOURCE, depth, &self.sampler).buffer(SLOT_PYRAMID, cells.clone());
        graph.compute("depth pyramid", &self.pipeline, bindings, blocks.extend(1));
        self.cells = Some((cells, *view, depth.desc.size));
        Ok(())
    }

    /// Has what the last pyramid hides culled, in a view from `eye`.
    pub fn bind(&self, graph: &mut Graph, eye: DVec3, bindings: Bindings) -> Result<Bindings> {
        let Some((cells, view, picture)) = &self.cells else { return Ok(bindings) };
        let occluder = Occluder {
            clip_from_relative: view.clip_from(eye).as_mat4(),
            picture: picture.as_ivec2(),
            _padding: Vec2::ZERO,
        };
        Ok(bindings.buffer(SLOT_OCCLUDER, graph.stage(&[occluder])?).buffer(SLOT_PYRAMID, cells.clone()))
    }

    /// Has nothing culled for being hidden.
    pub fn bind_none(graph: &mut Graph, bindings: Bindings) -> Result<Bindings> {
        let nothing = graph.stage(&[Occluder::zeroed()])?;
        Ok(bindings.buffer(SLOT_OCCLUDER, nothing.clone()).buffer(SLOT_PYRAMID, nothing))
    }
}

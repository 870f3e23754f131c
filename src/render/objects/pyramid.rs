//! The terrain's depth in ever larger cells, for the GPU to cull what lies behind hills. It is made from the frame's
//! own depth, so nothing is ever missing for a frame.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DVec3, UVec2, Vec2};

use crate::gpu::{BufferSlice, Image, Pipeline, Sampler, SamplerDesc, Variants};
use crate::graph::{Bindings, Graph};
use crate::render::layouts::Occluder;
use crate::render::shaders::*;
use crate::render::view::View;

const BLOCK_PX: u32 = GROUP_SIDE << (PYRAMID_LEVELS - 1);

pub struct Pyramid {
    /// By whether the depth is multisampled.
    pipelines: Variants<bool>,
    /// Has nothing culled for being hidden.
    pub none: Bindings,
    sampler: Arc<Sampler>,
    /// With the view and the size of the picture that they were made in.
    cells: Option<(BufferSlice, View, UVec2)>,
}

impl Pyramid {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        let nothing = graph.constant_buffer("no occluder", &[Occluder::zeroed()])?;
        let none = Bindings::default().buffer(SLOT_OCCLUDER, nothing.clone()).buffer(SLOT_PYRAMID, nothing);
        let sampler = Sampler::new(graph.device(), "depth", SamplerDesc::NEAREST)?;
        Ok(Self { pipelines: Variants::default(), none, sampler, cells: None })
    }

    pub fn build(&mut self, graph: &mut Graph, view: &View, depth: &Arc<Image>) -> Result<()> {
        let blocks = (depth.desc.size + BLOCK_PX - 1) / BLOCK_PX;
        let bytes = 4 * u64::from(PYRAMID_LEVELS * (blocks * GROUP_SIDE).element_product());
        let cells = match self.cells.take().filter(|(cells, ..)| cells.size >= bytes) {
            Some((cells, ..)) => cells,
            None => graph.scratch_buffer("depth pyramid", bytes as usize)?,
        };
        let bindings =
            Bindings::default().sampled(SLOT_SOURCE, depth, &self.sampler).buffer(SLOT_PYRAMID, cells.clone());
        let shader = if depth.desc.is_multisampled { &OBJECTS_PYRAMID_OF_SAMPLES_COMP } else { &OBJECTS_PYRAMID_COMP };
        let pipeline = self.pipelines.get(depth.desc.is_multisampled, || Pipeline::compute(graph.device(), shader))?;
        graph.compute("depth pyramid", &pipeline, bindings, blocks.extend(1));
        self.cells = Some((cells, *view, depth.desc.size));
        Ok(())
    }

    /// Nothing is hidden until the next is built.
    pub fn forget(&mut self) {
        self.cells = None;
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
}

//! The repeating ground textures, generated on the GPU at the start.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use crate::gpu::{Image, ImageDesc, Pipeline, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::shaders::*;

pub struct Materials {
    image: Arc<Image>,
    sampler: Arc<Sampler>,
}

impl Materials {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let (device, size) = (graph.device().clone(), UVec2::splat(MATERIAL_TEXELS));
        let usage = Usage::SAMPLED | Usage::STORAGE | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let desc = ImageDesc::new(vk::Format::R8G8B8A8_UNORM, size, usage).layers(MATERIAL_COUNT);
        let image = Image::new(&device, "ground materials", desc.mips(MATERIAL_TEXELS.ilog2() + 1))?;
        let generate = Pipeline::compute(&device, &TERRAIN_MATERIALS_COMP)?;
        let target = Bindings::default().storage(SLOT_TARGET, &image, 0);
        graph.compute("ground materials", &generate, target, (size / GROUP_SIDE).extend(MATERIAL_COUNT));
        graph.fill_mips("ground material mips", &image);
        Ok(Self { image, sampler: Sampler::new(&device, "ground materials", SamplerDesc::LINEAR.repeating())? })
    }

    pub fn bind(&self, bindings: Bindings) -> Bindings {
        bindings.sampled(SLOT_MATERIALS, &self.image, &self.sampler)
    }
}

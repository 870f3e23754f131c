//! The tables from which the sky, the haze and the light come. Each is filled again only when what it depends on has changed.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, UVec3, Vec2};

use crate::gpu::{BufferSlice, Image, ImageDesc, Pipeline, Sampler, SamplerDesc, Shader, vk};
use crate::graph::{Bindings, Graph};
use crate::render::SCENE_FORMAT;
use crate::render::layouts::{Light, SkyJob};
use crate::render::shaders::*;

struct Table {
    name: &'static str,
    image: Arc<Image>,
    pipeline: Arc<Pipeline>,
}

pub struct Atmosphere {
    transmittance: Table,
    scattering: Table,
    sky: Table,
    light: (BufferSlice, Arc<Pipeline>),
    /// All four, for reading.
    pub bindings: Bindings,
    filled_for: Option<SkyJob>,
}

impl Atmosphere {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        let (device, usage) = (graph.device(), vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE);
        let table = |name, shader: &'static Shader, size: [u32; 2], layers| {
            let image = Image::new(
                device,
                name,
                ImageDesc { layers, ..ImageDesc::new(SCENE_FORMAT, UVec2::from(size), usage) },
            )?;
            anyhow::Ok(Table { name, image, pipeline: Pipeline::compute(device, shader)? })
        };
        let transmittance = table("sky transmittance", &SKY_TRANSMITTANCE_COMP, [64, 48], None)?;
        let scattering = table("sky scattering", &SKY_SCATTERING_COMP, [40, 16], None)?;
        let sky = table("sky table", &SKY_TABLE_COMP, [32, 96], Some(2))?;
        let light = (graph.scratch_buffer("light", size_of::<Light>())?, Pipeline::compute(device, &SKY_LIGHT_COMP)?);
        let sampler = Sampler::new(device, "sky", SamplerDesc::LINEAR)?;
        let bindings = Bindings::default()
            .sampled(SLOT_TRANSMITTANCE, &transmittance.image, &sampler)
            .sampled(SLOT_SCATTERING, &scattering.image, &sampler)
            .sampled(SLOT_SKY, &sky.image, &sampler)
            .buffer(SLOT_LIGHT, light.0.clone());
        Ok(Self { transmittance, scattering, sky, light, bindings, filled_for: None })
    }

    /// The tables are relative to each light's bearing, so a light that only turns changes nothing.
    pub fn update(&mut self, graph: &mut Graph, job: SkyJob) -> Result<()> {
        let before = self.filled_for.replace(job);
        if before.is_some_and(|before| bytemuck::bytes_of(&before) == bytemuck::bytes_of(&job)) {
            return Ok(());
        }
        let bindings = self.bindings.clone().buffer(SLOT_JOBS, graph.stage(&[job])?);
        let fill = |graph: &mut Graph, Table { name, image, pipeline }: &Table, layers| {
            let groups = (image.desc.size / GROUP_SIDE).extend(layers);
            graph.compute(name, pipeline, bindings.clone().storage(SLOT_TARGET, image, 0), groups);
        };
        if before.is_none_or(|before| before.dust != job.dust) {
            fill(graph, &self.transmittance, 1);
            fill(graph, &self.scattering, 1);
        }
        let (light, pipeline) = &self.light;
        graph.compute("sky light", pipeline, bindings.clone().buffer(SLOT_TARGET, light.clone()), UVec3::ONE);
        fill(graph, &self.sky, 1 + u32::from(job.strength.cmpgt(Vec2::ZERO).all()));
        Ok(())
    }
}

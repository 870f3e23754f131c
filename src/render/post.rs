//! The last passes: glass over the scene, and from the scene's radiance to the display.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec3;

use super::canvas::Canvas;
use super::shaders::*;
use super::{AntiAliasing, Shot};
use crate::gpu::{
    Attachment, Blend, BufferSlice, Image, ImageDesc, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, Shader,
    Variants, vk,
};
use crate::graph::{Bindings, DrawList, Graph};

/// A frame that lacks only its tone mapping.
pub struct Radiance {
    pub scene: Arc<Image>,
    /// Light to add, of any size.
    pub glow: Option<Arc<Image>>,
    pub bindings: Bindings,
}

pub struct Post {
    /// By the shader, the target's format and the constants.
    pipelines: Variants<(&'static str, vk::Format, [u32; 2])>,
    meter: Arc<Pipeline>,
    gain: BufferSlice,
    sampler: Arc<Sampler>,
}

impl Post {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        Ok(Self {
            pipelines: Variants::default(),
            meter: Pipeline::compute(graph.device(), &POST_METER_COMP)?,
            gain: graph.scratch_buffer("exposure", 16)?,
            sampler: Sampler::new(graph.device(), "scene", SamplerDesc::LINEAR)?,
        })
    }

    /// What is see-through first dims the scene, and then its colours are summed and fill what that left.
    pub fn add_glass(
        &mut self,
        graph: &mut Graph,
        scene: &Canvas,
        dim: Vec<DrawList>,
        glass: Vec<DrawList>,
    ) -> Result<()> {
        if glass.is_empty() {
            return Ok(());
        }
        scene.draw(graph, "glass, dimming", dim);
        let sums = graph.transient("glass", scene.colour.desc)?;
        graph.raster(
            "glass",
            Some(Attachment::new(&sums, Load::Clear)),
            Some(Attachment::new(scene.depth(), Load::Keep)),
            glass,
        );
        let bindings = Bindings::default().sampled(SLOT_SOURCE, &sums, &self.sampler);
        self.pass(graph, ("glass, blending", &POST_GLASS_FRAG, [0; 2]), bindings, (&scene.colour, Blend::Under))?;
        graph.release(sums);
        Ok(())
    }

    pub fn finish(
        &mut self,
        graph: &mut Graph,
        Radiance { scene, glow, bindings }: Radiance,
        shot: &Shot,
        target: &Arc<Image>,
    ) -> Result<()> {
        let bindings = bindings
            .sampled(SLOT_SOURCE, &scene, &self.sampler)
            .sampled(SLOT_INPUTS, glow.as_ref().unwrap_or(&scene), &self.sampler)
            .buffer(SLOT_EXPOSURE, self.gain.clone());
        if shot.show.is_radiance() {
            let wish = graph.stage(&[shot.exposure_stops])?;
            graph.compute("exposure", &self.meter, bindings.clone().buffer(SLOT_PARAMETERS, wish), UVec3::ONE);
        }
        let tone_map = ("tone map", &POST_TONE_MAP_FRAG, [shot.show.is_radiance(), glow.is_some()].map(u32::from));
        if !shot.is_smoothed_by(AntiAliasing::Fxaa) {
            return self.pass(graph, tone_map, bindings, (target, Blend::Replace));
        }
        let jagged = graph.transient("before FXAA", ImageDesc { format: vk::Format::R8G8B8A8_UNORM, ..scene.desc })?;
        self.pass(graph, tone_map, bindings, (&jagged, Blend::Replace))?;
        let bindings = Bindings::default().sampled(SLOT_SOURCE, &jagged, &self.sampler);
        self.pass(graph, ("FXAA", &POST_FXAA_FRAG, [0; 2]), bindings, (target, Blend::Replace))
    }

    fn pass(
        &mut self,
        graph: &mut Graph,
        (name, shader, constants): (&'static str, &'static Shader, [u32; 2]),
        bindings: Bindings,
        (target, blend): (&Arc<Image>, Blend),
    ) -> Result<()> {
        let desc = RasterDesc {
            shaders: &[&COMMON_FULL_SCREEN_VERT, shader],
            constants: &constants,
            colour: Some((target.desc.format, blend)),
            ..RasterDesc::default()
        };
        let pipeline = self
            .pipelines
            .get((name, target.desc.format, constants), || Pipeline::raster(graph.device(), name, &desc))?;
        let load = if blend == Blend::Replace { Load::Discard } else { Load::Keep };
        graph.raster(name, Some(Attachment::new(target, load)), None, vec![DrawList::full_screen(&pipeline, bindings)]);
        Ok(())
    }
}

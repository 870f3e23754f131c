//! Runs the world's effects, each a few full-screen passes that a file describes.

mod link;

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::SCENE_FORMAT;
use super::canvas::{self, Canvas};
use super::post::Radiance;
use super::shaders::{COMMON_FULL_SCREEN_VERT, SLOT_INPUTS, SLOT_PARAMETERS};
use crate::gpu::{Attachment, Blend, Device, Image, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, Variants};
use crate::graph::{Bindings, DrawList, Graph};
use crate::world::effect::{COLOUR, DEPTH, Effect, GLOW, Pass, When};
use link::Linked;

pub struct Effects {
    effects: Vec<(Effect, &'static [Linked])>,
    /// By the numbers of the effect and of its pass.
    pipelines: Variants<(usize, usize)>,
    linear: Arc<Sampler>,
    nearest: Arc<Sampler>,
}

/// Which effects a frame has.
#[derive(Clone, Copy)]
pub struct Occasion {
    pub is_lit: bool,
    pub is_under_water: bool,
}

impl Effects {
    pub fn new(device: &Arc<Device>, effects: &[Effect]) -> Result<Self> {
        Ok(Self {
            effects: effects.iter().map(|effect| Ok((effect.clone(), link::link(effect)?))).collect::<Result<_>>()?,
            pipelines: Variants::default(),
            linear: Sampler::new(device, "effects", SamplerDesc::LINEAR)?,
            nearest: Sampler::new(device, "effects' depth", SamplerDesc::NEAREST)?,
        })
    }

    pub fn read_depth(&self, occasion: Occasion) -> bool {
        self.passes(occasion).flat_map(|pass| &pass.reads).any(|name| name == DEPTH)
    }

    fn passes(&self, occasion: Occasion) -> impl Iterator<Item = &Pass> {
        self.effects.iter().filter(move |(effect, _)| occasion.calls_for(effect)).flat_map(|(effect, _)| &effect.passes)
    }

    pub fn draw(
        &mut self,
        graph: &mut Graph,
        occasion: Occasion,
        Canvas { colour, depth }: Canvas,
        bindings: Bindings,
    ) -> Result<Radiance> {
        // All effects add their glow to one image.
        let glow_scale =
            self.passes(occasion).filter(|pass| pass.writes == GLOW).map(|pass| pass.scale).fold(0.0, f32::max);
        let (size, mut frame) = (colour.desc.size, Radiance { scene: colour, glow: None, bindings });
        for (number, (effect, linked)) in
            self.effects.iter().enumerate().filter(|(_, (effect, _))| occasion.calls_for(effect))
        {
            let mut own: Vec<(&str, Arc<Image>)> = Vec::new();
            for (index, (pass, Linked { name, shader, parameters })) in effect.passes.iter().zip(*linked).enumerate() {
                let mut bindings = frame.bindings.clone().buffer(SLOT_PARAMETERS, graph.stage(parameters)?);
                for (slot, read) in (SLOT_INPUTS..).zip(&pass.reads) {
                    bindings = match &**read {
                        COLOUR => bindings.sampled(slot, &frame.scene, &self.linear),
                        DEPTH => bindings.sampled(slot, depth.as_ref().expect("it was asked for"), &self.nearest),
                        _ => bindings.sampled(
                            slot,
                            &own.iter().rfind(|(name, _)| name == read).expect("it was checked").1,
                            &self.linear,
                        ),
                    };
                }
                let is_glow = pass.writes == GLOW;
                let scaled =
                    (size.as_vec2() * if is_glow { glow_scale } else { pass.scale }).ceil().as_uvec2().max(UVec2::ONE);
                let target = match frame.glow.as_ref().filter(|_| is_glow) {
                    Some(glow) => Attachment::new(glow, Load::Keep),
                    None => Attachment::new(&graph.transient(name, canvas::colour_desc(scaled))?, Load::Clear),
                };
                let desc = RasterDesc {
                    shaders: &[&COMMON_FULL_SCREEN_VERT, shader],
                    colour: Some((SCENE_FORMAT, if is_glow { Blend::Add } else { Blend::Replace })),
                    ..RasterDesc::default()
                };
                let pipeline = self.pipelines.get((number, index), || Pipeline::raster(graph.device(), name, &desc))?;
                let written = target.image.clone();
                graph.raster(name, Some(target), None, vec![DrawList::full_screen(&pipeline, bindings)]);
                match &*pass.writes {
                    COLOUR => graph.release(std::mem::replace(&mut frame.scene, written)),
                    GLOW => frame.glow = Some(written),
                    name => own.push((name, written)),
                }
            }
            own.into_iter().for_each(|(_, image)| graph.release(image));
        }
        depth.into_iter().for_each(|depth| graph.release(depth));
        Ok(frame)
    }
}

impl Occasion {
    fn calls_for(self, effect: &Effect) -> bool {
        self.is_lit && effect.when != if self.is_under_water { When::AboveWater } else { When::UnderWater }
    }
}

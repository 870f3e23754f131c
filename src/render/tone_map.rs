//! The last pass: from the scene's radiance to the display.

use std::sync::Arc;

use anyhow::Result;

use super::Show;
use super::shaders::{COMMON_FULL_SCREEN_VERT, POST_TONE_MAP_FRAG, SLOT_GLASS, SLOT_SOURCE};
use crate::gpu::{Attachment, Blend, Device, Image, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, Variants, vk};
use crate::graph::{Bindings, DrawList, Graph};

pub struct Radiance {
    pub scene: Arc<Image>,
    /// What is see-through, if there is any.
    pub glass: Option<Arc<Image>>,
}

pub struct ToneMap {
    /// By the target's format, whether the scene is radiance, and whether it has glass.
    pipelines: Variants<(vk::Format, bool, bool)>,
    sampler: Arc<Sampler>,
}

impl ToneMap {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { pipelines: Variants::default(), sampler: Sampler::new(device, "scene", SamplerDesc::NEAREST)? })
    }

    pub fn draw(
        &mut self,
        graph: &mut Graph,
        Radiance { scene, glass }: &Radiance,
        show: Show,
        target: &Arc<Image>,
    ) -> Result<()> {
        let key = (target.desc.format, show.is_radiance(), glass.is_some());
        let desc = RasterDesc {
            shaders: &[&COMMON_FULL_SCREEN_VERT, &POST_TONE_MAP_FRAG],
            constants: &[key.1.into(), key.2.into()],
            colour: Some((key.0, Blend::Replace)),
            ..RasterDesc::default()
        };
        let pipeline = self.pipelines.get(key, || Pipeline::raster(graph.device(), "tone map", &desc))?;
        let list = DrawList::full_screen(
            &pipeline,
            Bindings::default().sampled(SLOT_SOURCE, scene, &self.sampler).sampled(
                SLOT_GLASS,
                glass.as_ref().unwrap_or(scene),
                &self.sampler,
            ),
        );
        graph.raster("tone map", Some(Attachment::new(target, Load::Discard)), None, vec![list]);
        Ok(())
    }
}

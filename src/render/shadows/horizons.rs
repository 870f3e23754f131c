//! The map of how much sky the hills leave. After an edit it is found again on another thread.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::gpu::{Image, ImageDesc, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts;
use crate::render::shaders::SLOT_HORIZONS;
use crate::world::{Heights, Horizons};

pub struct HorizonMap {
    image: Arc<Image>,
    sampler: Arc<Sampler>,
    spacing_m: DVec2,
    coming: Option<JoinHandle<Horizons>>,
    /// Whether the heights have changed since the last one was begun.
    pub is_spoilt: bool,
}

impl HorizonMap {
    pub fn new(graph: &mut Graph, heights: &Heights) -> Result<Self> {
        let (horizons, usage) =
            (Horizons::new(heights), vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
        let image = Image::new(
            graph.device(),
            "horizons",
            ImageDesc::new(vk::Format::R8_UNORM, horizons.openness.dimensions().into(), usage),
        )?;
        let sampler = Sampler::new(graph.device(), "horizons", SamplerDesc::LINEAR)?;
        let map = Self { image, sampler, spacing_m: horizons.spacing_m, coming: None, is_spoilt: false };
        map.upload(graph, &horizons).map(|()| map)
    }

    /// Returns whether another is on its way.
    pub fn update(&mut self, graph: &mut Graph, heights: &Heights, may_wait: bool) -> Result<bool> {
        if let Some(thread) = self.coming.take_if(|thread| may_wait || thread.is_finished()) {
            self.upload(graph, &thread.join().expect("it does not panic"))?;
        }
        if self.coming.is_none() && std::mem::take(&mut self.is_spoilt) {
            let heights = heights.clone();
            self.coming = Some(thread::spawn(move || Horizons::new(&heights)));
        }
        Ok(self.coming.is_some())
    }

    fn upload(&self, graph: &mut Graph, horizons: &Horizons) -> Result<()> {
        graph
            .stage(horizons.openness.as_raw())
            .map(|texels| graph.upload("horizons", &self.image, vec![(0, 0, texels)]))
    }

    pub fn bind(&self, eye: DVec3, uniform: &mut layouts::Shadows, bindings: Bindings) -> Bindings {
        let scale = (self.image.desc.size.as_dvec2() * self.spacing_m).recip();
        uniform.horizons_from_xz = (scale.as_vec2(), ((eye.xz() + self.spacing_m / 2.0) * scale).as_vec2()).into();
        bindings.sampled(SLOT_HORIZONS, &self.image, &self.sampler)
    }
}

//! The images that the scene is drawn into, and what a pipeline must know of them.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use vk::ImageUsageFlags as Usage;

use super::shaders::*;
use super::{AntiAliasing, DEPTH_FORMAT, SCENE_FORMAT, Shot, Show};
use crate::gpu::{
    Attachment, Blend, DepthTest, Device, Image, ImageDesc, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, Variants,
    vk,
};
use crate::graph::{Bindings, DrawList, Graph};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub show: Show,
    pub is_multisampled: bool,
}

impl Style {
    pub fn of(shot: &Shot) -> Self {
        Self { show: shot.show, is_multisampled: shot.is_smoothed_by(AntiAliasing::Msaa) }
    }

    /// The view that this one is drawn over, if any, and then itself.
    pub fn layers(self) -> impl Iterator<Item = Self> {
        (self.show == Show::Wireframe).then_some(Self { show: Show::Lit, ..self }).into_iter().chain([self])
    }

    /// How a pipeline draws this view into the scene.
    pub fn target<'a>(self) -> RasterDesc<'a> {
        let (blend, depth) = match self.show {
            Show::Wireframe => (Blend::Over, DepthTest::ReadOnly),
            Show::Overdraw => (Blend::Add, DepthTest::Write),
            _ => (Blend::Replace, DepthTest::Write),
        };
        RasterDesc {
            colour: Some((SCENE_FORMAT, blend)),
            depth: Some((DEPTH_FORMAT, depth)),
            wireframe: self.show == Show::Wireframe,
            // Lines must win over the surface that they lie in.
            slope_bias: if self.show == Show::Wireframe { 1.5 } else { 0.0 },
            is_multisampled: self.is_multisampled,
            ..RasterDesc::default()
        }
    }
}

/// Colour, and depth unless nothing needs it.
#[derive(Clone)]
pub struct Canvas {
    pub colour: Arc<Image>,
    pub depth: Option<Arc<Image>>,
}

pub fn colour_desc(size: UVec2) -> ImageDesc {
    ImageDesc::new(SCENE_FORMAT, size, Usage::COLOR_ATTACHMENT | Usage::SAMPLED)
}

impl Canvas {
    /// Depth goes by the second name, if there is one.
    pub fn new(
        graph: &mut Graph,
        colour: &'static str,
        depth: Option<&'static str>,
        size: UVec2,
        is_multisampled: bool,
    ) -> Result<Self> {
        let depth_desc =
            ImageDesc::new(DEPTH_FORMAT, size, Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC);
        Ok(Self {
            colour: graph.transient(colour, ImageDesc { is_multisampled, ..colour_desc(size) })?,
            depth: depth.map(|name| graph.transient(name, ImageDesc { is_multisampled, ..depth_desc })).transpose()?,
        })
    }

    pub fn depth(&self) -> &Arc<Image> {
        self.depth.as_ref().expect("its depth was asked for")
    }

    /// The first pass.
    pub fn begin(&self, graph: &mut Graph, name: &'static str, background: Load, lists: Vec<DrawList>) {
        let depth = self.depth.as_ref().map(|depth| Attachment::new(depth, Load::Clear));
        graph.raster(name, Some(Attachment::new(&self.colour, background)), depth, lists);
    }

    /// A pass over what is there, unless there is nothing to draw.
    pub fn draw(&self, graph: &mut Graph, name: &'static str, lists: Vec<DrawList>) {
        if !lists.is_empty() {
            let [colour, depth] = [&self.colour, self.depth()].map(|image| Some(Attachment::new(image, Load::Keep)));
            graph.raster(name, colour, depth, lists);
        }
    }

    pub fn release(self, graph: &mut Graph) {
        [self.colour].into_iter().chain(self.depth).for_each(|image| graph.release(image));
    }
}

/// Copies canvases to ones with one sample a pixel, which shaders can read as pictures.
pub struct Copier {
    /// By whether the source is multisampled, and whether depth is copied.
    pipelines: Variants<(bool, bool)>,
    sampler: Arc<Sampler>,
}

impl Copier {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { pipelines: Variants::default(), sampler: Sampler::new(device, "copy", SamplerDesc::NEAREST)? })
    }

    /// The depth of a pixel with several samples is the farthest.
    pub fn copy(
        &mut self,
        graph: &mut Graph,
        source: &Canvas,
        colour: &'static str,
        depth: Option<&'static str>,
    ) -> Result<Canvas> {
        let key = (source.colour.desc.is_multisampled, depth.is_some());
        let desc = RasterDesc {
            shaders: &[&COMMON_FULL_SCREEN_VERT, if key.0 { &POST_RESOLVE_FRAG } else { &POST_COPY_FRAG }],
            constants: &[key.1.into()],
            colour: Some((SCENE_FORMAT, Blend::Replace)),
            depth: depth.map(|_| (DEPTH_FORMAT, DepthTest::Write)),
            ..RasterDesc::default()
        };
        let pipeline = self.pipelines.get(key, || Pipeline::raster(graph.device(), "copy", &desc))?;
        let bindings = Bindings::default().sampled(SLOT_SOURCE, &source.colour, &self.sampler);
        let bindings = bindings.sampled(SLOT_DEPTH, if key.1 { source.depth() } else { &source.colour }, &self.sampler);
        let copy = Canvas::new(graph, colour, depth, source.colour.desc.size, false)?;
        copy.begin(graph, colour, Load::Discard, vec![DrawList::full_screen(&pipeline, bindings)]);
        Ok(copy)
    }
}

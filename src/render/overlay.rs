//! Draws egui's meshes over the finished picture, as one more pass of the frame.

use std::sync::Arc;

use anyhow::Result;
use egui::epaint::{ImageData, Primitive};
use egui::{ClippedPrimitive, ColorImage, TextureId, TexturesDelta};
use glam::{UVec2, Vec2};
use rustc_hash::FxHashMap;

use super::shaders::{OVERLAY_MESH_FRAG, OVERLAY_MESH_VERT, SLOT_SOURCE, SLOT_VERTICES, SLOT_VIEW};
use crate::gpu::{Attachment, Blend, Draw, Image, ImageDesc, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::Rect;

/// egui's textures and pipeline, to draw a user interface over a frame.
#[derive(Default)]
pub struct Overlay {
    /// Each with its copy on the GPU, which is made when it is first drawn.
    textures: FxHashMap<TextureId, (ColorImage, Option<Arc<Image>>)>,
    pipeline: Option<(Arc<Pipeline>, Arc<Sampler>)>,
}

impl Overlay {
    /// Lets go of all that it has on the GPU, so that it can follow a change of strategy.
    pub fn unload(&mut self) {
        self.textures.values_mut().for_each(|(_, copy)| *copy = None);
        self.pipeline = None;
    }

    /// Takes egui's changes to its textures. Call it before each `draw`.
    pub fn update(&mut self, mut changes: TexturesDelta) {
        for (id, deltas) in changes.set.drain() {
            for delta in deltas {
                let (ImageData::Color(patch), (image, copy)) = (&delta.image, self.textures.entry(id).or_default());
                let Some([x, y]) = delta.pos else {
                    (*image, *copy) = ((**patch).clone(), None);
                    continue;
                };
                let width = image.width();
                for (row, texels) in
                    image.pixels_mut().chunks_mut(width).skip(y).zip(patch.pixels().chunks(patch.width().max(1)))
                {
                    row[x..][..texels.len()].copy_from_slice(texels);
                }
                *copy = None;
            }
        }
        self.textures.retain(|id, _| !changes.free.contains(id));
        changes.clear();
    }

    /// Adds one pass, which blends `shapes` over `target`. Paint callbacks are skipped.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        target: &Arc<Image>,
        shapes: &[ClippedPrimitive],
        pixels_per_point: f32,
    ) -> Result<()> {
        let device = graph.device().clone();
        let (pipeline, sampler) = match &mut self.pipeline {
            Some(known) => known,
            none => {
                let (shaders, colour) =
                    (&[&OVERLAY_MESH_VERT, &OVERLAY_MESH_FRAG], Some((target.desc.format, Blend::Over)));
                let pipeline =
                    Pipeline::raster(&device, "overlay", &RasterDesc { shaders, colour, ..RasterDesc::default() })?;
                none.insert((pipeline, Sampler::new(&device, "overlay", SamplerDesc::LINEAR)?))
            }
        };
        let mut lists = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in shapes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let [min, max] =
                [clip_rect.min, clip_rect.max].map(|at| (Vec2::new(at.x, at.y) * pixels_per_point).round().as_ivec2());
            let area = Rect { min, max }.intersection(Rect::of_size(target.desc.size));
            let Some((texels, copy)) =
                self.textures.get_mut(&mesh.texture_id).filter(|_| !area.is_empty() && !mesh.is_empty())
            else {
                continue;
            };
            let image = match copy {
                Some(image) => image,
                none => none.insert(upload(graph, texels)?),
            };
            let bindings = Bindings::default()
                .buffer(SLOT_VERTICES, graph.stage(&mesh.vertices)?)
                .buffer(
                    SLOT_VIEW,
                    graph.stage(&[area.min, area.size()].map(|pixels| pixels.as_vec2() / pixels_per_point))?,
                )
                .sampled(SLOT_SOURCE, image, sampler);
            let draws = vec![Draw { elements: 0..mesh.indices.len() as u32, instances: 0..1, vertex_offset: 0 }];
            lists.push(DrawList {
                area: Some(area),
                ..DrawList::new(pipeline, bindings, Some(&graph.stage(&mesh.indices)?), draws)
            });
        }
        graph.raster("overlay", Some(Attachment::new(target, Load::Keep)), None, lists);
        Ok(())
    }
}

fn upload(graph: &mut Graph, texels: &ColorImage) -> Result<Arc<Image>> {
    let (size, usage) = (
        UVec2::from(texels.resolution().map(|side| side as u32)),
        vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST,
    );
    let image = Image::new(graph.device(), "overlay texture", ImageDesc::new(vk::Format::R8G8B8A8_UNORM, size, usage))?;
    let staged = graph.stage(texels.pixels())?;
    graph.upload("overlay texture", &image, vec![(0, 0, staged)]);
    Ok(image)
}

//! Models: plain meshes with metallic-roughness materials.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec4;

use super::objects::{Catalogue, MadeOf, Threshold, Wardrobe};
use super::shaders::{PROPS_CASTER_VERT, PROPS_MESH_FRAG, PROPS_MESH_VERT, SLOT_VERTICES};
use super::{Quality, Show, layouts, shadows};
use crate::gpu::{Device, Pipeline, RasterDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::world::population::Kind;
use crate::world::props::{Material, Model, Vertex};

/// A model fades out as it shrinks from one pixel to half a pixel.
const SMALLEST: Threshold = Threshold { least_px: 0.5, fade: 1.0 };

pub fn wardrobe(graph: &mut Graph, models: &[Model], quality: Quality) -> Result<Wardrobe> {
    let smallest = if quality == Quality::Reference { Threshold::ALWAYS } else { SMALLEST };
    let mut catalogues = [(); 2].map(|()| Catalogue::new([MadeOf::Triangles]));
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for model in models {
        let first = indices.len() as u32;
        for mesh in &model.meshes {
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend(mesh.vertices.iter().map(|vertex| packed(vertex, &mesh.material)));
        }
        for catalogue in &mut catalogues {
            let bucket = catalogue.bucket([(0, first..indices.len() as u32)]);
            catalogue.add_kind(model.extent(), &[(smallest, bucket)]);
        }
    }
    let bindings = Bindings::default().buffer(SLOT_VERTICES, graph.constant_buffer("prop vertices", &vertices)?);
    Ok(Wardrobe { catalogues, indices: graph.constant_buffer("prop indices", &indices)?, bindings, pipeline })
}

fn packed(&Vertex { position, normal, colour }: &Vertex, material: &Material) -> layouts::PropVertex {
    let bytes = |values: Vec4| values.to_array().map(|value| (255.0 * value).round() as u8);
    let finish = bytes(Vec4::new(material.metallic, material.roughness, 0.0, 0.0));
    layouts::PropVertex { position, normal, colour: bytes((colour * material.colour).map(f32::sqrt)), finish }
}

fn pipeline(device: &Arc<Device>, _batch: usize, show: Option<Show>) -> Result<Arc<Pipeline>> {
    let Some(show) = show else {
        let desc =
            RasterDesc { shaders: &[&PROPS_CASTER_VERT], cull: vk::CullModeFlags::FRONT, ..shadows::CASTER_TARGET };
        return Pipeline::raster(device, "props, casting", &desc);
    };
    let (shaders, constants) = (&[&PROPS_MESH_VERT, &PROPS_MESH_FRAG], &[show as u32]);
    Pipeline::raster(
        device,
        &format!("props, {show:?}"),
        &RasterDesc { shaders, constants, cull: vk::CullModeFlags::BACK, ..show.target() },
    )
}

//! The meshes and textures of every kind of tree, on the GPU.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec3Swizzles};
use image::{RgbaImage, imageops};

use crate::gpu::{BufferSlice, Image, ImageDesc, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts;
use crate::render::objects::card_indices;
use crate::render::shaders::*;
use crate::tree::{Mesh, Textures, textures};
use crate::world::forest::TreeKind;

/// Where one kind's meshes lie in the index buffer.
pub struct Meshes {
    pub cage: Range<u32>,
    /// Bark and leaves.
    pub full: [Range<u32>; 2],
    pub reduced: [Range<u32>; 2],
}

pub struct Models {
    /// By kind.
    pub meshes: Vec<Meshes>,
    pub cards: Vec<layouts::Kind>,
    pub indices: BufferSlice,
    pub bindings: Bindings,
}

impl Models {
    pub fn new(graph: &mut Graph, kinds: &[TreeKind]) -> Result<Self> {
        let (mut vertices, mut indices) = (Vec::<layouts::Vertex>::new(), card_indices());
        let mut add = |mesh: &Mesh| {
            // The control stage reads a cage's indices four at a time.
            indices.resize(indices.len().next_multiple_of(4), 0);
            let first = indices.len() as u32;
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend(mesh.vertices.iter().map(layouts::Vertex::from));
            first..indices.len() as u32
        };
        let meshes = Vec::from_iter(kinds.iter().map(|TreeKind { tree, .. }| {
            let [full, reduced] =
                [0, 1].map(|level| [&tree.levels[level].bark, &tree.levels[level].leaves].map(&mut add));
            Meshes { cage: add(&tree.cage), full, reduced }
        }));
        let indices = graph.constant_buffer("tree indices", &indices)?;
        let cards = Vec::from_iter((0..).zip(kinds).map(card));
        let sampler = Sampler::new(graph.device(), "tree textures", SamplerDesc::LINEAR.repeating())?;
        let bindings = Bindings::default()
            .buffer(SLOT_VERTICES, graph.constant_buffer("tree vertices", &vertices)?)
            .buffer(SLOT_QUADS, indices.clone())
            .buffer(SLOT_KINDS, graph.constant_buffer("tree kinds", &cards)?)
            .sampled(SLOT_TEXTURES, &upload_textures(graph, kinds)?, &sampler);
        Ok(Self { meshes, cards, indices, bindings })
    }
}

/// The mips come from the CPU, which keeps the leaves' coverage in each.
fn upload_textures(graph: &mut Graph, kinds: &[TreeKind]) -> Result<Arc<Image>> {
    let size = UVec2::from(kinds[0].tree.textures.bark.dimensions());
    let desc = ImageDesc::new(
        vk::Format::R8G8B8A8_UNORM,
        size,
        vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST,
    );
    let image = Image::new(
        graph.device(),
        "tree textures",
        desc.layers(LAYERS_PER_KIND * kinds.len() as u32).mips(size.x.ilog2() + 1),
    )?;
    let mut uploads = Vec::new();
    for (first, kind) in (0..).step_by(LAYERS_PER_KIND as usize).zip(kinds) {
        let Textures { bark, bark_normals, spray, clump } = &kind.tree.textures;
        for (layer, texture) in
            [(LAYER_BARK, bark), (LAYER_BARK_NORMALS, bark_normals), (LAYER_SPRAY, spray), (LAYER_CLUMP, clump)]
        {
            for (mip, texels) in
                (0..).zip(if layer == LAYER_BARK_NORMALS { plain_mips(texture) } else { textures::mips(texture) })
            {
                uploads.push((first + layer, mip, graph.stage(texels.as_raw())?));
            }
        }
    }
    graph.upload("tree textures", &image, uploads);
    Ok(image)
}

/// For an image whose values are not colours.
fn plain_mips(image: &RgbaImage) -> Vec<RgbaImage> {
    (0..=image.width().ilog2())
        .map(|mip| imageops::thumbnail(image, image.width() >> mip, image.height() >> mip))
        .collect()
}

impl From<&crate::tree::Vertex> for layouts::Vertex {
    fn from(&crate::tree::Vertex { position, openness, normal, looseness, uv }: &crate::tree::Vertex) -> Self {
        Self { position, openness, normal, looseness, uv }
    }
}

fn card((portrait, &TreeKind { ref tree, height_m, radius_m, .. }): (u32, &TreeKind)) -> layouts::Kind {
    let low = tree.levels[0].leaves.vertices.iter().filter(|vertex| vertex.position.y < 0.12 * height_m);
    let skirt = low.map(|vertex| vertex.position.xz().length()).fold(0.0, f32::max) / radius_m;
    layouts::Kind { height_m, radius_m, skirt, base_m: 0.0, sway: 1.0, portrait }
}

//! The meshes and textures of every kind of tree, and the plants, on the GPU.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec2, Vec3Swizzles};
use image::{RgbaImage, imageops};

use crate::gpu::{BufferSlice, Image, ImageDesc, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts;
use crate::render::shaders::*;
use crate::tree::{Mesh, Textures, textures};
use crate::world::forest::{Forest, Kind, Plant};

/// The index buffer begins with this many cards, which every run of impostors shares.
pub const CARDS_PER_DRAW: usize = 16_384;

/// Where one kind's meshes lie in the index buffer.
pub struct Parts {
    pub cage: Range<u32>,
    /// Bark and leaves.
    pub full: [Range<u32>; 2],
    pub reduced: [Range<u32>; 2],
}

pub struct Models {
    /// By kind.
    pub parts: Vec<Parts>,
    pub indices: BufferSlice,
    vertices: BufferSlice,
    plants: BufferSlice,
    kinds: BufferSlice,
    textures: Arc<Image>,
    sampler: Arc<Sampler>,
}

impl Models {
    pub fn new(graph: &mut Graph, forest: &Forest) -> Result<Self> {
        let mut vertices = Vec::<layouts::Vertex>::new();
        let mut indices = Vec::from_iter(
            (0..CARDS_PER_DRAW as u32).flat_map(|card| [0, 2, 1, 1, 2, 3].map(|corner| 4 * card + corner)),
        );
        let mut add = |mesh: &Mesh| {
            // The control stage reads a cage's indices four at a time.
            indices.resize(indices.len().next_multiple_of(4), 0);
            let first = indices.len() as u32;
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend(mesh.vertices.iter().map(layouts::Vertex::from));
            first..indices.len() as u32
        };
        let parts = Vec::from_iter(forest.kinds().iter().map(|Kind { tree, .. }| {
            let [full, reduced] =
                [0, 1].map(|level| [&tree.levels[level].bark, &tree.levels[level].leaves].map(&mut add));
            Parts { cage: add(&tree.cage), full, reduced }
        }));
        let kinds = Vec::from_iter(forest.kinds().iter().map(layouts::Kind::from));
        let plants = Vec::from_iter(forest.plants().iter().map(layouts::Plant::from));
        Ok(Self {
            parts,
            indices: graph.constant_buffer("tree indices", &indices)?,
            vertices: graph.constant_buffer("tree vertices", &vertices)?,
            plants: graph.constant_buffer("plants", &plants)?,
            kinds: graph.constant_buffer("tree kinds", &kinds)?,
            textures: upload_textures(graph, forest.kinds())?,
            sampler: Sampler::new(graph.device(), "tree textures", SamplerDesc::LINEAR.repeating())?,
        })
    }

    pub fn bind(&self, bindings: Bindings) -> Bindings {
        bindings
            .buffer(SLOT_VERTICES, self.vertices.clone())
            .buffer(SLOT_QUADS, self.indices.clone())
            .buffer(SLOT_PLANTS, self.plants.clone())
            .buffer(SLOT_KINDS, self.kinds.clone())
            .sampled(SLOT_TREE_TEXTURES, &self.textures, &self.sampler)
    }
}

/// The mips come from the CPU, which keeps the leaves' coverage in each.
fn upload_textures(graph: &mut Graph, kinds: &[Kind]) -> Result<Arc<Image>> {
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

impl From<&Kind> for layouts::Kind {
    fn from(&Kind { ref tree, height_m, radius_m }: &Kind) -> Self {
        let low = tree.levels[0].leaves.vertices.iter().filter(|vertex| vertex.position.y < 0.12 * height_m);
        Self {
            height_m,
            radius_m,
            skirt: low.map(|vertex| vertex.position.xz().length()).fold(0.0, f32::max) / radius_m,
        }
    }
}

impl From<&Plant> for layouts::Plant {
    fn from(&Plant { position, yaw_degrees, scale, kind }: &Plant) -> Self {
        Self { position, scale, turn: Vec2::from_angle(yaw_degrees.to_radians()), kind, _padding: 0 }
    }
}

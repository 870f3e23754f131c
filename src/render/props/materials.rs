//! Models' materials on the GPU. Those that differ only in their plain factors, which go into the vertices, are one
//! skin, and so one batch of draws. Equal images are uploaded once.

use std::collections::hash_map::Entry;

use anyhow::Result;
use glam::{Vec2, Vec4};
use image::RgbaImage;
use rustc_hash::FxHashMap;

use crate::gpu::{Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts;
use crate::render::shaders::*;
use crate::render::texture::{self, Content};
use crate::world::props::{Alpha, Material, Mesh, Texture, Wrap};

/// From here up, what blends is drawn as solid, and so hides what is behind it and casts shadows.
const ALL_BUT_OPAQUE: f32 = 0.95;
/// The most that Vulkan lets a device ask of a uniform buffer's offset, twice.
const UNIFORM_STRIDE: usize = 512;

/// A material without its plain factors, and whether any of it can be solid.
#[derive(PartialEq)]
pub struct Skin {
    material: Material,
    pub has_solid: bool,
}

impl Skin {
    pub fn of(Mesh { material, vertices, .. }: &Mesh) -> Self {
        let has_solid = material.alpha != Alpha::Blend
            || vertices.iter().any(|vertex| vertex.colour.w * material.colour.w >= ALL_BUT_OPAQUE);
        Self {
            material: Material { colour: Vec4::ONE, metallic: 1.0, roughness: 1.0, ..(**material).clone() },
            has_solid,
        }
    }

    pub fn has_glass(&self) -> bool {
        self.material.alpha == Alpha::Blend
    }

    /// In the order of the `MAP_` numbers.
    fn maps(&self) -> [(Option<&Texture>, Content); MAP_COUNT as usize] {
        let Material { colour_map, finish_map, normal_map, occlusion_map, emissive_map, alpha, .. } = &self.material;
        let mut maps = [(None, Content::Values); MAP_COUNT as usize];
        maps[MAP_COLOUR as usize] = (
            colour_map.as_ref(),
            match alpha {
                Alpha::Mask(cutoff) if *cutoff > 0.0 => Content::CutOut((255.0 * cutoff).ceil() as u8),
                _ => Content::Colours,
            },
        );
        maps[MAP_EMISSIVE as usize] = (emissive_map.as_ref(), Content::Colours);
        for (number, map) in [(MAP_FINISH, finish_map), (MAP_NORMAL, normal_map), (MAP_OCCLUSION, occlusion_map)] {
            maps[number as usize].0 = map.as_ref();
        }
        maps
    }

    pub fn style(&self) -> u32 {
        let Material { alpha, is_double_sided, is_unlit, .. } = self.material;
        let flags =
            [(STYLE_CUT_OUT, alpha != Alpha::Opaque), (STYLE_DOUBLE_SIDED, is_double_sided), (STYLE_UNLIT, is_unlit)];
        let maps = (0..).zip(self.maps()).map(|(number, (map, _))| (1 << number, map.is_some()));
        maps.chain(flags).filter(|(_, is_set)| *is_set).map(|(bit, _)| bit).sum()
    }

    fn uniform(&self) -> layouts::Material {
        let Material { emissive, alpha, normal_scale, occlusion_strength, .. } = self.material;
        let rows = |&Texture { uv_set, transform, .. }: &Texture| {
            let (padded, rows) = (
                |row: Vec2| if uv_set == 0 { (row, Vec2::ZERO) } else { (Vec2::ZERO, row) },
                transform.matrix2.transpose(),
            );
            [rows.x_axis, rows.y_axis].map(|row| Vec4::from(padded(row)))
        };
        layouts::Material {
            uv_rows: self.maps().map(|(map, _)| map.map_or_default(rows)),
            uv_offsets: self
                .maps()
                .map(|(map, _)| map.map_or(Vec4::ZERO, |map| (map.transform.translation, Vec2::ZERO).into())),
            cutoff: match (alpha, self.maps()[MAP_COLOUR as usize]) {
                (_, (Some(_), Content::CutOut(_))) => 0.5,
                (Alpha::Mask(cutoff), _) => cutoff,
                _ => ALL_BUT_OPAQUE,
            },
            emissive,
            normal_scale,
            occlusion_strength,
            _padding: Vec2::ZERO,
        }
    }
}

/// Each skin's uniform and maps.
pub fn upload(graph: &mut Graph, skins: &[Skin]) -> Result<Vec<Bindings>> {
    let mut bytes = vec![0; UNIFORM_STRIDE * skins.len()];
    for (bytes, skin) in bytes.chunks_mut(UNIFORM_STRIDE).zip(skins) {
        bytes[..size_of::<layouts::Material>()].copy_from_slice(bytemuck::bytes_of(&skin.uniform()));
    }
    let uniforms = graph.constant_buffer("prop materials", &bytes)?;
    let nothing = texture::upload(graph, "no texture", &RgbaImage::new(1, 1), Content::Values)?;
    let (mut images, mut samplers, mut all) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for (number, skin) in skins.iter().enumerate() {
        let uniform = uniforms.part((number * UNIFORM_STRIDE) as u64, size_of::<layouts::Material>() as u64);
        let mut bindings = Bindings::default().buffer(SLOT_MATERIAL, uniform);
        for (slot, (map, content)) in (SLOT_MAPS..).zip(skin.maps()) {
            let desc = map.map_or(SamplerDesc::NEAREST, sampler_of);
            if let Entry::Vacant(entry) = samplers.entry(desc) {
                entry.insert(Sampler::new(graph.device(), "prop textures", desc)?);
            }
            let image = match map.map(|map| (&map.image, images.entry((map.image.key, content)))) {
                Some((_, Entry::Occupied(entry))) => entry.into_mut(),
                Some((image, Entry::Vacant(entry))) => {
                    entry.insert(texture::upload(graph, &image.name, &image.pixels, content)?)
                }
                None => &nothing,
            };
            bindings = bindings.sampled(slot, image, &samplers[&desc]);
        }
        all.push(bindings);
    }
    Ok(all)
}

fn sampler_of(texture: &Texture) -> SamplerDesc {
    let address = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
    });
    SamplerDesc { address, ..if texture.is_blocky { SamplerDesc::NEAREST } else { SamplerDesc::LINEAR } }
}

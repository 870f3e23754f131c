//! glTF materials and their textures.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::document::Document;
use super::schema::{self, Sampler, SpecularGlossiness, TextureUse};
use crate::formats::models::limits::{EXPORT_AGAIN, item};
use crate::formats::models::source::Source;
use crate::formats::models::{Alpha, Image, Material, Texture, Wrap};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;
/// Clear glass keeps some opacity, or its reflections would fade with it.
const MAX_CLARITY: f32 = 0.75;
const DIELECTRIC_SPECULAR: f32 = 0.04;

pub fn read(source: &Source, document: &Document, index: usize) -> Result<Material> {
    let given = item(&document.root.materials, index, "material")?;
    let (pbr, extensions) = (&given.pbr_metallic_roughness, &given.extensions);
    let (colour, finish) = match &extensions.specular_glossiness {
        Some(old) => (&old.diffuse_texture, &old.specular_glossiness_texture),
        None => (&pbr.base_color_texture, &pbr.metallic_roughness_texture),
    };
    let clear = &extensions.transmission.transmission_texture;
    let uses = [colour, finish, &given.normal_texture, &given.occlusion_texture, &given.emissive_texture, clear];
    let textures = uses.par_iter().map(|used| used.as_ref().map_or(Ok(None), |used| texture(source, document, used)));
    let mut textures = textures.collect::<Result<Vec<_>>>()?;
    let [colour_map, finish_map, normal_map, occlusion_map, emissive_map, clear_map] =
        std::array::from_fn(|slot| textures[slot].take());
    // Without its texture, a factor of one would make the whole surface glow, or turn it to metal.
    let glows = emissive_map.is_some() || given.emissive_texture.is_none();
    let may_be_metal = finish_map.is_some() || finish.is_none();
    let strength = if glows { extensions.glow.emissive_strength.unwrap_or(1.0) } else { 0.0 };
    let mut material = Material {
        colour: pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from),
        metallic: if may_be_metal { pbr.metallic_factor.unwrap_or(1.0) } else { 0.0 },
        roughness: pbr.roughness_factor.unwrap_or(1.0),
        emissive: Vec3::from(given.emissive_factor) * strength,
        normal_scale: given.normal_texture.as_ref().and_then(|used| used.scale).unwrap_or(1.0),
        occlusion_strength: given.occlusion_texture.as_ref().and_then(|used| used.strength).unwrap_or(1.0),
        alpha: match given.alpha_mode.as_str() {
            "MASK" => Alpha::Mask(given.alpha_cutoff.unwrap_or(0.5)),
            "BLEND" => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        is_double_sided: given.double_sided,
        is_unlit: extensions.unlit.is_some(),
        colour_map,
        finish_map,
        normal_map,
        occlusion_map,
        emissive_map,
    };
    if let Some(old) = &extensions.specular_glossiness {
        convert_specular_glossiness(source, old, &mut material);
    }
    let clarity = extensions.transmission.transmission_factor.min(1.0) * MAX_CLARITY;
    if clarity > 0.0 {
        blend(source, clarity, clear_map.as_ref(), &mut material);
    }
    Ok(material)
}

fn blend(source: &Source, clarity: f32, clear_map: Option<&Texture>, material: &mut Material) {
    material.alpha = Alpha::Blend;
    if clear_map.is_some() {
        let (recipe, maps) = (format!("clear {clarity}"), [material.colour_map.as_ref(), clear_map]);
        let mix = |[colour, clear]: [Vec4; 2]| colour.with_w(colour.w * (1.0 - clarity * clear.x));
        material.colour_map = source.images().combine(&recipe, maps, mix);
    } else {
        material.colour.w *= 1.0 - clarity;
    }
}

fn convert_specular_glossiness(source: &Source, old: &SpecularGlossiness, material: &mut Material) {
    let diffuse = old.diffuse_factor.map_or(Vec4::ONE, Vec4::from);
    let specular = old.specular_factor.map_or(Vec3::ONE, Vec3::from).extend(old.glossiness_factor.unwrap_or(1.0));
    if material.finish_map.is_none() {
        let is_guess = material.colour_map.is_some() || old.specular_glossiness_texture.is_some();
        (material.colour, material.metallic) = if is_guess { (diffuse, 0.0) } else { metal_from(diffuse, specular) };
        material.roughness = 1.0 - specular.w;
        return;
    }
    // A gamma of two is near enough to sRGB here, and far quicker.
    let linear = |texel: Vec4| (texel * texel).with_w(texel.w);
    let convert = |[first, second]: [Vec4; 2]| metal_from(diffuse * linear(first), specular * linear(second));
    let (maps, images) = ([material.colour_map.as_ref(), material.finish_map.as_ref()], source.images());
    let colour_map = images.combine(&format!("base {diffuse} {specular}"), maps, |texels| {
        let colour = convert(texels).0;
        colour.map(f32::sqrt).with_w(colour.w)
    });
    material.finish_map = images.combine(&format!("gloss {diffuse} {specular}"), maps, |texels| {
        Vec4::new(1.0, 1.0 - specular.w * texels[1].w, convert(texels).1, 1.0)
    });
    (material.colour_map, material.colour, material.metallic, material.roughness) = (colour_map, Vec4::ONE, 1.0, 1.0);
}

/// The base colour and metalness that reflect about as much. A surface is metal by the share of its light that is
/// specular beyond a dielectric's.
fn metal_from(diffuse: Vec4, specular: Vec4) -> (Vec4, f32) {
    let metal = (specular.truncate() - DIELECTRIC_SPECULAR).max(Vec3::ZERO);
    let matt = diffuse.truncate() * (1.0 - specular.truncate().max_element());
    let metallic = metal.max_element() / (metal.max_element() + matt.max_element()).max(1e-4);
    ((matt + metal).extend(diffuse.w), metallic)
}

fn texture(source: &Source, document: &Document, used: &TextureUse) -> Result<Option<Texture>> {
    let (root, mapping) = (&document.root, &used.extensions.transform);
    let given = item(&root.textures, used.index, "texture")?;
    let sampler =
        given.sampler.map_or(Ok(Sampler::default()), |index| item(&root.samplers, index, "sampler").copied())?;
    let uv_set = mapping.tex_coord.unwrap_or(used.tex_coord);
    let (Some(index), 0..2) = (given.source.or(given.extensions.webp.as_ref().map(|webp| webp.source)), uv_set) else {
        source.warn(&format!("texture {} is left out; give it an image, on one of the first two UV sets", used.index));
        return Ok(None);
    };
    let scale = mapping.scale.map_or(Vec2::ONE, Vec2::from);
    Ok(image(source, document, item(&root.images, index, "image")?, index).map(|image| Texture {
        image,
        wrap: [sampler.wrap_s, sampler.wrap_t].map(|code| match code {
            CLAMP_TO_EDGE => Wrap::Clamp,
            MIRRORED_REPEAT => Wrap::Mirror,
            _ => Wrap::Repeat,
        }),
        is_blocky: sampler.mag_filter == NEAREST,
        uv_set,
        transform: Affine2::from_scale_angle_translation(scale, -mapping.rotation, mapping.offset.into()),
    }))
}

fn image(source: &Source, document: &Document, given: &schema::Image, index: usize) -> Option<Arc<Image>> {
    let name = format!("{} (image {index})", given.name.as_deref().unwrap_or("unnamed"));
    match &given.uri {
        Some(uri) if uri.starts_with("data:") => source.embedded_image(&name, || source.fetch(uri)),
        Some(uri) => source.image(uri),
        None => source.embedded_image(&name, || {
            document.view(given.buffer_view.with_context(|| format!("it has no data; {EXPORT_AGAIN}"))?)
        }),
    }
}

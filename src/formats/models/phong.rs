//! The materials of OBJ and COLLADA, and the nearest that metallic-roughness comes to them.

use glam::{Affine2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::images::linear_from_srgb;
use super::source::Source;
use super::{Alpha, Material, Texture, Wrap};

/// A texture that has yet to be read.
#[derive(Clone, Default)]
pub struct Map {
    pub file: String,
    pub wrap: [Wrap; 2],
    /// With V up, as these formats have it.
    pub transform: Affine2,
}

#[derive(Clone, Copy)]
pub enum Slot {
    Diffuse,
    Opacity,
    Emissive,
    /// Heights or normals: tools put either here.
    Bump,
    Roughness,
    Metallic,
}

#[derive(Clone, Default)]
pub struct Phong {
    pub diffuse: Option<Vec3>,
    pub specular: Option<Vec3>,
    pub emissive: Option<Vec3>,
    pub shininess: Option<f32>,
    pub opacity: Option<f32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    pub bump_scale: Option<f32>,
    /// By `Slot`.
    pub maps: [Option<Map>; 6],
    /// Blender writes linear colours, and a shininess of its own. Other tools write what their colour pickers show.
    pub is_from_blender: bool,
    pub is_double_sided: bool,
    pub is_unlit: bool,
}

impl Phong {
    pub fn material(&self, source: &Source) -> Material {
        let textures: Vec<_> = self.maps.par_iter().map(|map| map.as_ref()?.texture(source)).collect();
        let [diffuse, opacity, glow, bump, roughness, metallic] = std::array::from_fn(|slot| textures[slot].as_ref());
        let linear = |colour| if self.is_from_blender { colour } else { linear_from_srgb(colour) };
        // Tools leave a stale colour, often black, beside the texture that replaces it.
        let colour = self.diffuse.filter(|_| diffuse.is_none()).map_or(Vec3::ONE, linear);
        let emissive = self.emissive.filter(|&colour| glow.is_none() || colour != Vec3::ZERO).map(linear);
        let colour_map = with_opacity(source, diffuse, opacity);
        let alpha = self.alpha(colour_map.as_ref(), opacity.is_some());
        Material {
            colour: colour.extend(self.opacity.unwrap_or(1.0)),
            metallic: if metallic.is_some() { 1.0 } else { self.metallic.unwrap_or(0.0) },
            roughness: if roughness.is_some() { 1.0 } else { self.roughness() },
            emissive: emissive.unwrap_or(if glow.is_some() { Vec3::ONE } else { Vec3::ZERO }),
            normal_scale: self.bump_scale.unwrap_or(1.0),
            alpha,
            is_double_sided: self.is_double_sided || matches!(alpha, Alpha::Mask(_)),
            is_unlit: self.is_unlit,
            colour_map,
            finish_map: (source.images())
                .combine("finish", [roughness, metallic], |[rough, metal]| Vec4::new(1.0, rough.x, metal.x, 1.0)),
            normal_map: bump.map(|bump| normal_map(source, bump)),
            emissive_map: glow.cloned(),
            ..Material::default()
        }
    }

    fn roughness(&self) -> f32 {
        let shininess = self.shininess.filter(|_| self.specular != Some(Vec3::ZERO));
        // Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007, section 5.2.
        let from_shininess = shininess.map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25));
        self.roughness.or(from_shininess).unwrap_or(Material::default().roughness)
    }

    /// These formats do not say whether a texture cuts out or blends, so its texels decide.
    fn alpha(&self, colour_map: Option<&Texture>, has_opacity_map: bool) -> Alpha {
        let share = |range: std::ops::Range<f32>| {
            colour_map.map_or(0.0, |texture| texture.image.share(|texel| range.contains(&texel.w)))
        };
        if self.opacity.is_some_and(|opacity| opacity < 0.99) || has_opacity_map && share(0.1..0.9) > 0.4 {
            Alpha::Blend
        } else if share(0.0..0.1) > 0.0 && share(0.9..2.0) > 0.0 {
            Alpha::Mask(0.5)
        } else {
            Alpha::Opaque
        }
    }
}

impl Map {
    fn texture(&self, source: &Source) -> Option<Texture> {
        let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        let transform = flip * self.transform * flip;
        Some(Texture { image: source.image(&self.file)?, wrap: self.wrap, is_blocky: false, uv_set: 0, transform })
    }
}

/// An opacity map's alpha counts if it has any, and otherwise its brightness.
fn with_opacity(source: &Source, diffuse: Option<&Texture>, opacity: Option<&Texture>) -> Option<Texture> {
    let Some(opacity) = opacity else { return diffuse.cloned() };
    let channel = if opacity.image.share(|texel| texel.w < 1.0) > 0.0 { 3 } else { 0 };
    match diffuse {
        Some(diffuse) if diffuse.image == opacity.image => Some(diffuse.clone()),
        _ => {
            source.images().combine("opacity", [diffuse, Some(opacity)], |[colour, mask]| colour.with_w(mask[channel]))
        }
    }
}

fn normal_map(source: &Source, bump: &Texture) -> Texture {
    let holds_normals = bump.image.share(|texel| texel.z > texel.x.min(texel.y) + 0.2) > 0.25;
    if holds_normals { bump.clone() } else { source.images().normals_from_heights(bump) }
}

//! The ground's materials on the GPU, and their rules in the form that the shader tests.

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{UVec2, Vec4, vec2};
use image::{GrayImage, Rgba, RgbaImage, imageops};

use crate::gpu::{Image, ImageDesc, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::render::layouts;
use crate::render::shaders::*;
use crate::render::texture::{self, Content};
use crate::world::World;
use crate::world::ground::{Material, Rule};

/// Relief under this is hills, whose tops are not summits.
const ALPINE_RELIEF_M: f32 = 1300.0;
/// How far either side of each limit a material fades, at a softness of 1. Steepness is the slope's sine.
const STEEPNESS_FADE: f32 = 0.045;
const ALTITUDE_FADE: f32 = 0.035;
const HEIGHT_FADE_M: f32 = 10.0;
const SHORE_FADE_M: f32 = 0.35;
const MOISTURE_FADE: f32 = 0.15;
const PATCH_FADE: f32 = 0.03;
/// The standard deviation of the baked variation.
const VARIATION: f32 = 0.11;

pub struct Materials {
    pub bindings: Bindings,
    pub rule_count: u32,
    pictures: Bindings,
    /// The range of heights and the water level that the rules were worked out for.
    ruled_for: Option<([f32; 2], Option<f64>)>,
}

impl Materials {
    pub fn new(graph: &mut Graph, world: &World) -> Result<Self> {
        let (ground, device) = (world.ground(), graph.device().clone());
        let sampler = Sampler::new(&device, "ground materials", SamplerDesc::LINEAR.repeating())?;
        let mut upload = |name, format, mips_of: fn(&Material) -> &Vec<Vec<u8>>| {
            let desc = ImageDesc::new(
                format,
                UVec2::splat(ground.side),
                vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST,
            );
            let image =
                Image::new(&device, name, desc.layers(ground.materials.len() as u32).mips(ground.side.ilog2() - 1))?;
            let mut parts = Vec::new();
            for (layer, material) in (0..).zip(&ground.materials) {
                let mut blocks = graph.stage(&mips_of(material).concat())?;
                for (mip, bytes) in (0..).zip(mips_of(material)) {
                    parts.push((layer, mip, blocks.clone()));
                    blocks.offset += bytes.len() as u64;
                }
            }
            graph.upload(name, &image, parts);
            anyhow::Ok(image)
        };
        let colours = upload("ground colours", vk::Format::BC3_SRGB_BLOCK, |material| &material.colour)?;
        let surfaces = upload("ground surfaces", vk::Format::BC3_UNORM_BLOCK, |material| &material.surface)?;
        let noise = texture::noise(graph)?;
        let mask = ground
            .mask
            .as_ref()
            .map(|mask| texture::upload(graph, "ground mask", &twice(mask), Content::Values))
            .transpose()?;

        let pictures = Bindings::default()
            .sampled(SLOT_MATERIALS, &colours, &sampler)
            .sampled(SLOT_SURFACES, &surfaces, &sampler)
            .sampled(SLOT_NOISE, &noise, &sampler)
            .sampled(SLOT_MASK, mask.as_ref().unwrap_or(&noise), &sampler);
        let mut materials = Self { bindings: Bindings::default(), rule_count: 0, pictures, ruled_for: None };
        materials.follow(graph, world).map(|_| materials)
    }

    /// Brings the rules up to date. Returns whether there are as many as before.
    pub fn follow(&mut self, graph: &mut Graph, world: &World) -> Result<bool> {
        let (ground, now) = (world.ground(), (world.heights.range_m(), world.water_m));
        if self.ruled_for.replace(now) == Some(now) {
            return Ok(true);
        }
        let mut table = layouts::Rules::zeroed();
        for (shared, material) in table.materials.iter_mut().zip(&ground.materials) {
            shared.albedo_and_grass = material.mean_albedo.extend(material.grass);
            (shared.roughness, shared.size_m, shared.is_fractal) =
                (material.mean_roughness, material.size_m, material.is_fractal.into());
        }
        let rules = Vec::from_iter(
            ground.rules.iter().enumerate().rev().filter_map(|(number, rule)| shared(world, number, rule)),
        );
        for (shared, rule) in table.list.iter_mut().zip(&rules) {
            *shared =
                layouts::Rule { albedo_and_grass: table.materials[rule.material as usize].albedo_and_grass, ..*rule };
        }
        self.bindings = self.pictures.clone().buffer(SLOT_RULES, graph.constant_buffer("ground rules", &[table])?);
        Ok(std::mem::replace(&mut self.rule_count, rules.len() as u32) == self.rule_count)
    }
}

/// The shader needs two unrelated masks, so the second is the first turned round.
fn twice(mask: &GrayImage) -> RgbaImage {
    let turned = imageops::rotate180(mask);
    RgbaImage::from_fn(mask.width(), mask.height(), |x, y| Rgba([mask[(x, y)][0], turned[(x, y)][0], 0, 0]))
}

/// There is none for a rule about the shore in a world with no water.
fn shared(world: &World, number: usize, rule: &Rule) -> Option<layouts::Rule> {
    let [low_m, high_m] = world.heights.range_m();
    let relief_m = (high_m - low_m).max(ALPINE_RELIEF_M);
    let water_m = world.water_m.or((number == 0 || rule.shore_m[1].is_infinite()).then_some(f64::NEG_INFINITY))? as f32;
    let softness = rule.softness.max(0.05);
    // The logistic curve is near enough to the normal distribution's.
    let patch_limit = 0.59 * VARIATION * (rule.patches / (1.0 - rule.patches)).ln();
    let patches =
        if number.is_multiple_of(2) { [f32::NEG_INFINITY, patch_limit] } else { [-patch_limit, f32::INFINITY] };

    // Each gives the line that rises through its lower limit, or falls through its upper one.
    let lines = |end: usize| {
        let sign = if end == 0 { 1.0 } else { -1.0 };
        let heights = [
            (rule.height_m[end], HEIGHT_FADE_M),
            (low_m + rule.altitude[end] * relief_m, ALTITUDE_FADE * relief_m),
            (water_m.max(f32::MIN) + rule.shore_m[end], SHORE_FADE_M),
        ];
        let height = heights.into_iter().max_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0))).expect("there are three");
        let degrees = rule.slope_degrees[end];
        let steepness =
            if degrees > 0.0 && degrees < 90.0 { degrees.to_radians().sin() } else { (degrees - 45.0) * f32::INFINITY };
        let limits =
            [(steepness, STEEPNESS_FADE), height, (rule.moisture[end], MOISTURE_FADE), (patches[end], PATCH_FADE)];
        // The first rule covers everything, whatever it says.
        let limits =
            limits.map(|(limit, fade)| if number == 0 { (-sign * f32::INFINITY, fade) } else { (limit, fade) });
        let slopes = Vec4::from(limits.map(|(_, fade)| sign / (fade * softness)));
        (slopes, -slopes * Vec4::from(limits.map(|(limit, _)| limit.clamp(-1e9, 1e9))))
    };
    let ((rise, rise_offset), (fall, fall_offset)) = (lines(0), lines(1));
    let drift = vec2(16.0 * rule.hollows, 6.0) / softness;
    Some(layouts::Rule {
        rise,
        rise_offset,
        fall,
        fall_offset,
        drift,
        material: rule.material as u32,
        ..Zeroable::zeroed()
    })
}

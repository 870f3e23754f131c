//! Pictures on the GPU, with their mips.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use image::RgbaImage;
use vk::ImageUsageFlags as Usage;

use super::shaders::{COMMON_NOISE_COMP, GROUP_SIDE, NOISE_TEXELS, SLOT_TARGET};
use crate::gpu::{Image, ImageDesc, Pipeline, vk};
use crate::graph::{Bindings, Graph};
use crate::tree::textures;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    Values,
    Colours,
    /// Colours that are cut out under this alpha. It is scaled to a half, and the mips keep the share that passes.
    CutOut(u8),
}

pub fn upload(graph: &mut Graph, name: &str, texels: &RgbaImage, content: Content) -> Result<Arc<Image>> {
    upload_layers(graph, name, &[texels], content, None)
}

/// The layers are of one size.
pub fn upload_array(graph: &mut Graph, name: &str, layers: &[&RgbaImage], content: Content) -> Result<Arc<Image>> {
    upload_layers(graph, name, layers, content, Some(layers.len() as u32))
}

fn upload_layers(
    graph: &mut Graph,
    name: &str,
    pictures: &[&RgbaImage],
    content: Content,
    layers: Option<u32>,
) -> Result<Arc<Image>> {
    let format = if content == Content::Values { vk::Format::R8G8B8A8_UNORM } else { vk::Format::R8G8B8A8_SRGB };
    let image =
        Image::new(graph.device(), name, ImageDesc { layers, ..with_mips(format, pictures[0].dimensions().into()) })?;
    let mut parts = Vec::new();
    for (layer, texels) in (0..).zip(pictures) {
        let Content::CutOut(cutoff) = content else {
            parts.push((layer, 0, graph.stage(texels.as_raw())?));
            continue;
        };
        let mut scaled = (*texels).clone();
        scaled.pixels_mut().for_each(|texel| texel[3] = (128 * u16::from(texel[3]) / u16::from(cutoff)).min(255) as u8);
        for (mip, texels) in (0..).zip(textures::mips(&scaled)) {
            parts.push((layer, mip, graph.stage(texels.as_raw())?));
        }
    }
    graph.upload("texture", &image, parts);
    if !matches!(content, Content::CutOut(_)) {
        graph.fill_mips("texture mips", &image);
    }
    Ok(image)
}

fn with_mips(format: vk::Format, size: UVec2) -> ImageDesc {
    ImageDesc::new(format, size, Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
        .mips(size.max_element().ilog2() + 1)
}

/// See `shaders/common/noise.comp`.
pub fn noise(graph: &mut Graph) -> Result<Arc<Image>> {
    let desc = with_mips(vk::Format::R8G8B8A8_UNORM, UVec2::splat(NOISE_TEXELS));
    let image = Image::new(graph.device(), "noise", ImageDesc { usage: desc.usage | Usage::STORAGE, ..desc })?;
    let (generate, target) =
        (Pipeline::compute(graph.device(), &COMMON_NOISE_COMP)?, Bindings::default().storage(SLOT_TARGET, &image, 0));
    graph.compute("noise", &generate, target, (desc.size / GROUP_SIDE).extend(1));
    graph.fill_mips("noise mips", &image);
    Ok(image)
}

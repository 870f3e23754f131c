//! Users' pictures on the GPU, with their mips.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use image::RgbaImage;

use crate::gpu::{Image, ImageDesc, vk};
use crate::graph::Graph;
use crate::tree::textures;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    Values,
    Colours,
    /// Colours that are cut out under this alpha. It is scaled to a half, and the mips keep the share that passes.
    CutOut(u8),
}

pub fn upload(
    graph: &mut Graph,
    name: &str,
    texels: &RgbaImage,
    content: Content,
    layers: Option<u32>,
) -> Result<Arc<Image>> {
    use vk::ImageUsageFlags as Usage;
    let format = if content == Content::Values { vk::Format::R8G8B8A8_UNORM } else { vk::Format::R8G8B8A8_SRGB };
    let (size, usage) = (UVec2::from(texels.dimensions()), Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    let image = Image::new(
        graph.device(),
        name,
        ImageDesc { layers, ..ImageDesc::new(format, size, usage).mips(size.max_element().ilog2() + 1) },
    )?;
    let made = if let Content::CutOut(cutoff) = content {
        let mut scaled = texels.clone();
        scaled.pixels_mut().for_each(|texel| texel[3] = (128 * u16::from(texel[3]) / u16::from(cutoff)).min(255) as u8);
        Some(textures::mips(&scaled))
    } else {
        None
    };
    let mips = (0..).zip(made.as_deref().unwrap_or(std::slice::from_ref(texels)));
    let parts = mips.map(|(mip, texels)| Ok((0, mip, graph.stage(texels.as_raw())?))).collect::<Result<_>>()?;
    graph.upload("texture", &image, parts);
    if made.is_none() {
        graph.fill_mips("texture mips", &image);
    }
    Ok(image)
}

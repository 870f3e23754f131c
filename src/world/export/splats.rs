//! Painted ground as splat maps: a material's weight in each channel, with a pixel on each sample.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::IVec2;
use image::ExtendedColorType::Rgba8;
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use rayon::prelude::*;

use crate::formats;
use crate::math::Rect;
use crate::world::World;
use crate::world::paint::Cover;

/// A larger map's splats are of a coarser level.
const MAX_SIDE: i32 = 8193;
const CHANNELS: usize = 4;
pub const MAX_FILES: usize = Cover::MAX_MATERIALS.div_ceil(CHANNELS);

/// Counted from 0.
pub fn file(heightmap: &Path, number: usize) -> PathBuf {
    heightmap.with_extension(format!("splat{}.png", number + 1))
}

/// Returns the options that would read them again.
pub fn write(world: &World, heightmap: &Path) -> Result<String> {
    let (cover, mut options) = (&world.paint.cover, String::new());
    if cover.is_empty() {
        return Ok(options);
    }
    let level = (0..).find(|&level| cover.size(level).max_element() <= MAX_SIDE).expect("levels get smaller");
    let (size, ground) = (cover.size(level), world.ground());
    let mut samples = vec![Cover::default(); size.element_product() as usize];
    cover.read(level, Rect::new(IVec2::ZERO, size), &mut samples);
    let mut is_there = vec![false; 1 << 16];
    samples.iter().for_each(|sample| is_there[usize::from(sample.0)] = true);
    let covers = Vec::from_iter((0..=u16::MAX).filter(|&bits| is_there[usize::from(bits)]).map(Cover));
    let is_used = |&material: &usize| covers.iter().any(|cover| cover.share_of(Some(material)) > 0.0);

    for (number, materials) in Vec::from_iter((0..ground.materials.len()).filter(is_used)).chunks(CHANNELS).enumerate()
    {
        let mut weights = vec![[0; CHANNELS]; is_there.len()];
        for cover in &covers {
            for (weight, &material) in weights[usize::from(cover.0)].iter_mut().zip(materials) {
                *weight = (cover.share_of(Some(material)) * 255.0).round() as u8;
            }
        }
        let pixels: Vec<_> = samples.par_iter().map(|sample| weights[usize::from(sample.0)]).collect();
        let (file, mut png) = (file(heightmap, number), Vec::new());
        PngEncoder::new(&mut png).write_image(pixels.as_flattened(), size.x as u32, size.y as u32, Rgba8)?;
        formats::write_file(&file, &png)?;
        let names = Vec::from_iter(materials.iter().map(|&material| &*ground.materials[material].name));
        options += &format!(" --splat {}={}", file.display(), names.join(","));
    }
    Ok(options)
}

//! Paint from pictures, which are stretched over the whole map, north up.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use glam::{IVec2, Vec4};
use rayon::prelude::*;

use super::layer::FINEST_LEVEL;
use super::texel::Weights;
use super::{Cover, Layer, Paint, Texel, Tint};
use crate::formats::PaintPicture as Picture;
use crate::math::Rect;

/// Fewer samples than this to a pixel would lose detail that shows.
const MIN_SAMPLES_PER_PIXEL: f64 = 0.9;
/// At two, a sample lands on each pixel's centre.
const SAMPLES_PER_COARSE_PIXEL: f64 = 2.0;
/// A border is up to two samples wide.
const SAMPLES_PER_TILE: f64 = 8.0;
const EVERYWHERE: Rect = Rect { min: IVec2::ZERO, max: IVec2::MAX };

impl Paint {
    /// Each picture's channels (r, g, b, then alpha if it has one; one for grey) are the weights of the given materials
    /// in turn; `None` leaves a channel out. Earlier paint shows in what all the weights leave of 1, and more than 1 is
    /// normalised.
    pub fn import_splats(&mut self, splats: &[(PathBuf, Vec<Option<usize>>)]) -> Result<()> {
        let read: Vec<_> = splats.par_iter().map(|(file, materials)| read_splat(file, materials)).collect();
        let read = read.into_iter().collect::<Result<Vec<_>>>()?;
        let levels = read.iter().map(|(picture, _)| level_for(&self.cover, picture, SAMPLES_PER_COARSE_PIXEL));
        let Some(level) = levels.min() else { return Ok(()) };
        let stretches =
            Vec::from_iter(read.iter().map(|(picture, _)| Stretch::new(&self.cover, level, picture, false)));
        self.cover.edit(level, EVERYWHERE, |cell, old| {
            let (mut weights, mut left) = (Weights::default(), 1.0_f32);
            for ((picture, channels), stretch) in read.iter().zip(&stretches) {
                let values = stretch.blend(cell, |pixel| picture.values(pixel)).to_array();
                for &(channel, material) in channels {
                    weights.add(Some(material), values[channel]);
                    left -= values[channel];
                }
            }
            if left == 1.0 {
                return old;
            }
            if left > 0.0 {
                weights.add_cover(old, left);
            }
            weights.heaviest()
        });
        Ok(())
    }

    /// A grey value or palette index n is material n - 1, and 0 leaves the ground as it is.
    pub fn import_ids(&mut self, file: &Path, materials: usize) -> Result<()> {
        let (picture, materials) = (Picture::read_ids(file)?, materials.min(Cover::MAX_MATERIALS));
        let is_bad = |&pixel: &usize| picture.id(pixel).is_none_or(|id| id > materials);
        if let Some(pixel) = (0..picture.pixels()).into_par_iter().find_first(is_bad) {
            let (file, width) = (file.display(), picture.size.x as usize);
            let place =
                format!("cannot paint from {file}: the pixel at column {}, row {}", pixel % width, pixel / width);
            match picture.id(pixel) {
                Some(id) => bail!("{place} is id {id}, past the last material; use ids from 0 to {materials}"),
                None => bail!("{place} is a colour, not an id; save the picture as a grey or palette PNG"),
            }
        }
        let level = level_for(&self.cover, &picture, SAMPLES_PER_TILE);
        let stretch = Stretch::new(&self.cover, level, &picture, true);
        self.cover.edit(level, EVERYWHERE, |cell, old| {
            let mut weights = Weights::default();
            stretch.taps(cell, |pixel, weight| match picture.id(pixel) {
                Some(id @ 1..) => weights.add(Some(id - 1), weight),
                _ => weights.add_cover(old, weight),
            });
            weights.heaviest()
        });
        Ok(())
    }

    /// Where the picture is clear, the tint stays as it is.
    pub fn import_tint(&mut self, file: &Path) -> Result<()> {
        let picture = Picture::read(file)?;
        let level = level_for(&self.tint, &picture, SAMPLES_PER_COARSE_PIXEL);
        let stretch = Stretch::new(&self.tint, level, &picture, false);
        self.tint.edit(level, EVERYWHERE, |cell, old| {
            let over = stretch.blend(cell, |pixel| picture.premultiplied(pixel));
            let mixed = over * 255.0 + Vec4::from(old.0.map(f32::from)) * (1.0 - over.w) + 0.5;
            Tint(mixed.to_array().map(|value| value as u8))
        });
        Ok(())
    }
}

/// The picture, and each channel that counts with its material.
fn read_splat(file: &Path, materials: &[Option<usize>]) -> Result<(Picture, Vec<(usize, usize)>)> {
    let (picture, file, most) = (Picture::read(file)?, file.display(), Cover::MAX_MATERIALS);
    let mut named =
        Vec::from_iter(materials.iter().enumerate().filter_map(|(channel, &material)| Some((channel, material?))));
    for &(channel, material) in &named {
        ensure!(
            channel < picture.channels,
            "cannot paint from {file}: it has no channel {}, only {}; name fewer materials, or add a picture",
            channel + 1,
            picture.channels
        );
        ensure!(material < most, "cannot paint from {file}: only {most} materials can be painted; use fewer");
    }
    named.retain(|&(channel, _)| !picture.is_opaque_alpha(channel));
    Ok((picture, named))
}

/// Whether the pixels are the samples of some level, as with 513 of them on a map of 1025. Otherwise they are areas
/// that tile the map. A small picture that only happens to fit, such as 3 by 3, is surely meant as tiles.
fn is_on_samples<T: Texel>(layer: &Layer<T>, picture: &Picture) -> bool {
    let (cells, gaps) = ((layer.size(0) - 1).as_dvec2(), (picture.size - 1).as_dvec2());
    let fits = |level: i32| gaps * 2.0_f64.powi(level) == cells;
    fits(0) || (gaps.max_element() >= 64.0 && (FINEST_LEVEL..=layer.top_level).any(fits))
}

fn level_for<T: Texel>(layer: &Layer<T>, picture: &Picture, samples_per_coarse_pixel: f64) -> i32 {
    let on_samples = is_on_samples(layer, picture);
    let cells_per_pixel = (layer.size(0) - 1).as_dvec2() / (picture.size - i32::from(on_samples)).as_dvec2();
    let level_with =
        |samples: f64| (cells_per_pixel.min_element() / samples / MIN_SAMPLES_PER_PIXEL).log2().floor() as i32;
    // Samples to spare are cheap only down to level 0.
    let wanted =
        if on_samples { level_with(1.0) } else { level_with(samples_per_coarse_pixel).max(level_with(1.0).min(0)) };
    // A sliver of a picture must not fill the memory.
    let most_samples = (16 * picture.pixels() as i64).clamp(1 << 25, 1 << 29);
    let fits = |&level: &i32| layer.size(level).as_i64vec2().element_product() <= most_samples;
    (wanted.max(FINEST_LEVEL)..layer.top_level).find(fits).unwrap_or(layer.top_level)
}

/// For each column and row of a level, the pixel before it and the weight of the one after.
struct Stretch {
    axes: [Vec<(usize, f32)>; 2],
    width: usize,
}

impl Stretch {
    /// With `is_tiled`, pixels blend only within a sample of their border.
    fn new<T: Texel>(layer: &Layer<T>, level: i32, picture: &Picture, is_tiled: bool) -> Self {
        let on_samples = is_on_samples(layer, picture);
        let axes = [0, 1].map(|axis| {
            let (pixels, cells) = (f64::from(picture.size[axis]), f64::from((layer.size(0)[axis] - 1).max(1)));
            let (extent, first) = if on_samples { (pixels - 1.0, 0.0) } else { (pixels, -0.5) };
            let step = extent * 2.0_f64.powi(level) / cells;
            let blur = if is_tiled { step.clamp(1e-9, 1.0) } else { 1.0 };
            Vec::from_iter((0..layer.size(level)[axis]).map(|sample| {
                let at = (first + f64::from(sample) * step).clamp(0.0, pixels - 1.0);
                (at as usize, ((at.fract() - 0.5) / blur + 0.5).clamp(0.0, 1.0) as f32)
            }))
        });
        Self { axes, width: picture.size.x as usize }
    }

    /// Pixels of no weight are skipped, as they may be off the picture.
    #[inline(always)]
    fn taps(&self, cell: IVec2, mut tap: impl FnMut(usize, f32)) {
        let ((x, east), (y, south)) = (self.axes[0][cell.x as usize], self.axes[1][cell.y as usize]);
        let (first, west, north) = (y * self.width + x, 1.0 - east, 1.0 - south);
        for (step, weight) in
            [(0, west * north), (1, east * north), (self.width, west * south), (self.width + 1, east * south)]
        {
            if weight > 0.0 {
                tap(first + step, weight);
            }
        }
    }

    #[inline(always)]
    fn blend(&self, cell: IVec2, value: impl Fn(usize) -> Vec4) -> Vec4 {
        let mut sum = Vec4::ZERO;
        self.taps(cell, |pixel, weight| sum += value(pixel) * weight);
        sum
    }
}

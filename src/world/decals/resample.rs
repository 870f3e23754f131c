//! Fitting any picture to a decal's square.

use std::collections::VecDeque;

use glam::{Vec3, Vec4, Vec4Swizzles};
use image::RgbaImage;
use rayon::prelude::*;

use super::DECAL_TEXELS;
use crate::formats::models::linear_from_srgb;

const SIDE: usize = DECAL_TEXELS as usize;

/// Filters in linear light and weights by alpha, so whatever colour hides in clear texels stays out of the edges.
pub fn fitted(source: &RgbaImage) -> RgbaImage {
    let decode = |level: f32| linear_from_srgb(Vec3::splat(level / 255.0)).x;
    let linear: [f32; 256] = std::array::from_fn(|level| decode(level as f32));
    let thresholds: [f32; 255] = std::array::from_fn(|level| decode(level as f32 + 0.5));
    let encode = |value: f32| thresholds.partition_point(|&threshold| threshold < value) as u8;
    let (width, texels) = (source.width() as usize, source.as_chunks::<4>().0);
    let (across, down) = (taps(width), taps(source.height() as usize));

    let mut fitted = RgbaImage::new(DECAL_TEXELS, DECAL_TEXELS);
    fitted.par_chunks_mut(4 * SIDE).zip(down).for_each(|(row, down)| {
        let mut sums = vec![Vec4::ZERO; width];
        for (y, weight) in down {
            for (sum, &[rgb @ .., alpha]) in sums.iter_mut().zip(&texels[y * width..]) {
                let colour = Vec3::from(rgb.map(|level| linear[usize::from(level)]));
                *sum += colour.extend(1.0) * (f32::from(alpha) * weight);
            }
        }
        for (texel, across) in row.as_chunks_mut().0.iter_mut().zip(&across) {
            let sum: Vec4 = across.iter().map(|&(x, weight)| sums[x] * weight).sum();
            let [red, green, blue] = (sum.xyz() / sum.w.max(f32::EPSILON)).to_array().map(encode);
            *texel = [red, green, blue, sum.w.round() as u8];
        }
    });
    bleed(fitted.as_chunks_mut().0);
    fitted
}

/// For each texel along a side, the source's texels under a tent, and their weights.
fn taps(source_side: usize) -> Vec<Vec<(usize, f32)>> {
    let step = source_side as f32 / SIDE as f32;
    let radius = step.max(1.0);
    let tent = |texel: usize| {
        let centre = (texel as f32 + 0.5) * step - 0.5;
        let under = (centre - radius + 1.0) as usize..((centre + radius).ceil() as usize).min(source_side);
        let weight = |source: usize| (radius - (source as f32 - centre).abs()).max(0.0);
        let total: f32 = under.clone().map(weight).sum();
        under.map(|source| (source, weight(source) / total)).collect()
    };
    (0..SIDE).map(tent).collect()
}

/// Gives each clear texel the colour of the nearest one that shows.
fn bleed(texels: &mut [[u8; 4]]) {
    let mut has_colour = Vec::from_iter(texels.iter().map(|texel| texel[3] > 0));
    let mut front = VecDeque::from_iter((0..texels.len()).filter(|&index| has_colour[index]));
    while let Some(index) = front.pop_front() {
        let (x, y, [red, green, blue, _]) = (index % SIDE, index / SIDE, texels[index]);
        for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
            if x < SIDE && y < SIDE && !std::mem::replace(&mut has_colour[y * SIDE + x], true) {
                texels[y * SIDE + x] = [red, green, blue, 0];
                front.push_back(y * SIDE + x);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use image::Rgba;

    use super::*;

    #[test]
    fn a_picture_that_fits_is_unchanged() {
        let texel = |x: u32, y: u32| Rgba([x as u8, y as u8, (x * y) as u8, (x + y) as u8 | 1]);
        let source = RgbaImage::from_fn(DECAL_TEXELS, DECAL_TEXELS, texel);
        assert!(fitted(&source) == source);
    }

    #[test]
    fn clear_black_leaves_no_fringe_at_any_size() {
        for (width, height) in [(1, 1), (3, 700), (1500, 9)] {
            let texel = |x, _| Rgba(if x <= width / 2 { [200, 90, 10, 255] } else { [0; 4] });
            let fitted = fitted(&RgbaImage::from_fn(width, height, texel));
            assert!(fitted.pixels().all(|texel| texel.0[..3] == [200, 90, 10]));
            assert_eq!((fitted[(0, 0)][3], fitted[(511, 511)][3]), (255, if width == 1 { 255 } else { 0 }));
        }
    }

    #[test]
    fn fine_stripes_keep_their_light() {
        let stripes = RgbaImage::from_fn(2048, 1, |x, _| Rgba([(x % 2 * 255) as u8, 0, 0, 255]));
        assert_eq!(fitted(&stripes)[(99, 99)][0], 188);
    }
}

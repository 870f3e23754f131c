//! Mip chains in which foliage neither thins out nor thickens with distance (Castaño 2010).

use glam::Vec4;
use image::RgbaImage;

use super::{CUT_OFF, srgb};

/// Small enough to leave leaves their colour, yet it gives empty texels one.
const LEAST_WEIGHT: f32 = 1e-3;

/// Every level from `image` itself down to 1x1, with colours taken as sRGB.
///
/// Each keeps the share of texels that pass the alpha test, to the nearest texel, but is never left without one.
pub fn mips(image: &RgbaImage) -> Vec<RgbaImage> {
    let coverage = image.pixels().filter(|texel| texel[3] >= CUT_OFF).count() as f32 / image.pixels().len() as f32;
    let mut chain = vec![image.clone()];
    // Each level is filtered from the uncorrected one above, so that corrections do not compound.
    let mut plain = image.clone();
    while plain.width() > 1 || plain.height() > 1 {
        plain = halve(&plain);
        chain.push(if 0.0 < coverage && coverage < 1.0 { with_coverage(&plain, coverage) } else { plain.clone() });
    }
    chain
}

fn halve(image: &RgbaImage) -> RgbaImage {
    let (width, height) = image.dimensions();
    RgbaImage::from_fn((width / 2).max(1), (height / 2).max(1), |x, y| {
        let (mut weighted, mut alpha) = (Vec4::ZERO, 0.0);
        for corner in 0..4 {
            let texel = image[((2 * x + corner % 2).min(width - 1), (2 * y + corner / 2).min(height - 1))];
            let opacity = f32::from(texel[3]) / 255.0;
            weighted += srgb::decode(texel).extend(1.0) * opacity.max(LEAST_WEIGHT);
            alpha += opacity / 4.0;
        }
        srgb::encode(weighted.truncate() / weighted.w, alpha)
    })
}

/// Scales alpha so that the most opaque texels pass. Ranking them settles ties, which no scale alone could.
fn with_coverage(plain: &RgbaImage, coverage: f32) -> RgbaImage {
    let mut image = plain.clone();
    let mut texels: Vec<_> = image.pixels_mut().enumerate().collect();
    let passing = ((coverage * texels.len() as f32).round() as usize).clamp(1, texels.len());
    // Reversing the bits scatters the winners of a tie over the image.
    texels.select_nth_unstable_by_key(passing - 1, |(index, texel)| (u8::MAX - texel[3], index.reverse_bits()));
    let scale = f32::from(CUT_OFF) / f32::from(texels[passing - 1].1[3].max(1));
    for (rank, (_, texel)) in texels.into_iter().enumerate() {
        let alpha = (f32::from(texel[3]) * scale) as u8;
        texel[3] = if rank < passing { alpha.max(CUT_OFF) } else { alpha.min(CUT_OFF - 1) };
    }
    image
}

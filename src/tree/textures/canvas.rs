//! A transparent square to paint foliage on. Places run from 0 to 1, with Y down.

use std::f32::consts::PI;

use glam::{FloatExt, UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;

use super::{SIZE, srgb};

#[derive(Clone, Copy)]
pub enum Outline {
    /// A stem or a needle.
    Rod,
    /// Widest near the tip, with round lobes.
    Lobed,
    /// Widest near the base, toothed, and drawn out to a point.
    Pointed,
}

impl Outline {
    /// The share of the full width, `along` the way from base to tip.
    fn width(self, along: f32) -> f32 {
        match self {
            Self::Rod => 1.0 - 0.4 * along,
            Self::Lobed => {
                (PI * along * along.sqrt()).sin().max(0.0).sqrt() * (0.55 + 0.45 * (along * 14.0).sin().abs())
            }
            Self::Pointed => (PI * along.powf(0.62)).sin() * (1.0 - 0.14 * (along * 8.0).fract()),
        }
    }

    /// A leaf folds along its pale midrib, so that one half catches more light.
    fn shade(self, along: f32, across_texels: f32) -> f32 {
        match self {
            Self::Rod => 0.85 + 0.3 * along,
            _ if across_texels.abs() < 0.5 => 1.3,
            _ => {
                let on_vein = (along * 4.5 - across_texels.abs() * 0.1 + 2.6).fract() < 0.15;
                0.9 + 0.2 * along + 0.09 * across_texels.signum() + if on_vein { 0.14 } else { 0.0 }
            }
        }
    }
}

pub struct Canvas {
    /// Linear, and multiplied by alpha.
    texels: Vec<Vec4>,
    covered: usize,
}

impl Canvas {
    pub fn new() -> Self {
        Self { texels: vec![Vec4::ZERO; (SIZE * SIZE) as usize], covered: 0 }
    }

    /// Leaves out whatever would be cut off by the edge, which would betray the card.
    pub fn stroke(&mut self, outline: Outline, [base, tip]: [Vec2; 2], width: f32, colour: Vec3) {
        let half_width = 0.5 * width * SIZE as f32;
        let [base, tip] = [base, tip].map(|end| end * SIZE as f32);
        if tip.min_element() < 2.0 + 0.6 * half_width || tip.max_element() > SIZE as f32 - 2.0 - 0.6 * half_width {
            return;
        }
        let (axis, length) = (tip - base).normalize_and_length();
        let margin = axis.perp().abs() * (half_width + 0.5);
        self.paint(base.min(tip) - margin, base.max(tip) + margin, |place| {
            let (along, across) = ((place - base).dot(axis) / length, axis.perp_dot(place - base));
            if across.abs() > half_width + 0.5 || !(0.0..=1.0).contains(&along) {
                return Vec4::ZERO;
            }
            let alpha = (half_width * outline.width(along) - across.abs() + 0.5).clamp(0.0, 1.0);
            (colour * outline.shade(along, across)).extend(1.0) * alpha
        });
    }

    /// Lays `image` down texel for texel, with its top towards `up`.
    pub fn stamp(&mut self, image: &RgbaImage, middle: Vec2, up: Vec2, tint: Vec3) {
        let (middle, half) = (middle * SIZE as f32, 0.5 * image.width() as f32);
        let reach = half * up.abs().element_sum();
        self.paint(middle - reach, middle + reach, |place| {
            let source = Vec2::new(up.perp_dot(place - middle), -up.dot(place - middle)) + half;
            let texel = image.get_pixel_checked(source.x as u32, source.y as u32);
            texel.filter(|_| source.min_element() >= 0.0).map_or(Vec4::ZERO, |&texel| {
                // Without the added contrast, faint edges would pile up and close every gap.
                let alpha = (f32::from(texel[3]) / 255.0).remap(0.35, 0.65, 0.0, 1.0).clamp(0.0, 1.0);
                (srgb::decode(texel) * tint).extend(1.0) * alpha
            })
        });
    }

    /// The share of texels that pass the alpha test.
    pub fn coverage(&self) -> f32 {
        self.covered as f32 / self.texels.len() as f32
    }

    /// Tints the picture so that what passes the alpha test averages `mean`. Empty texels get that colour too,
    /// so that filtering draws no dark fringe.
    pub fn finish(&self, mean: Vec3) -> RgbaImage {
        let sum: Vec4 = self.texels.iter().filter(|texel| texel.w >= 0.5).map(|texel| texel / texel.w).sum();
        let tint = mean * sum.w / sum.truncate();
        RgbaImage::from_fn(SIZE, SIZE, |x, y| {
            let texel = self.texels[(y * SIZE + x) as usize];
            srgb::encode(if texel.w > 0.0 { texel.truncate() / texel.w * tint } else { mean }, texel.w)
        })
    }

    fn paint(&mut self, min_texels: Vec2, max_texels: Vec2, paint_at: impl Fn(Vec2) -> Vec4) {
        let (min, max) = (min_texels.as_uvec2(), max_texels.as_uvec2().min(UVec2::splat(SIZE - 1)));
        for y in min.y..=max.y {
            for x in min.x..=max.x {
                let paint = paint_at(Vec2::new(x as f32, y as f32) + 0.5);
                if paint.w > 0.0 {
                    let texel = &mut self.texels[(y * SIZE + x) as usize];
                    let was_open = texel.w < 0.5;
                    *texel = paint + *texel * (1.0 - paint.w);
                    self.covered += usize::from(was_open && texel.w >= 0.5);
                }
            }
        }
    }
}

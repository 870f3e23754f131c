//! The pictures that need no file. Each maps a point, from -1 to 1 across and down, to sRGB and alpha.

use glam::{IVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use rayon::prelude::*;

use super::{DECAL_TEXELS, DecalKind, WHITE};
use crate::math::random;
use crate::world::mountains::noise::{Noise, smoothstep};

const TEXEL: f32 = 2.0 / DECAL_TEXELS as f32;
const LAMPLIGHT: [u8; 3] = [255, 200, 140];

pub const BUILT_IN: [BuiltIn; 7] = [
    BuiltIn { name: "ring", kind: DecalKind::Mark, colour: WHITE, texel: ring },
    BuiltIn { name: "light", kind: DecalKind::Light { lux: 30.0 }, colour: LAMPLIGHT, texel: light },
    BuiltIn { name: "disc", kind: DecalKind::Paint, colour: WHITE, texel: disc },
    BuiltIn { name: "dirt", kind: DecalKind::Paint, colour: WHITE, texel: dirt },
    BuiltIn { name: "tracks", kind: DecalKind::Paint, colour: WHITE, texel: tracks },
    BuiltIn { name: "moss", kind: DecalKind::Paint, colour: WHITE, texel: moss },
    BuiltIn { name: "cracks", kind: DecalKind::Paint, colour: WHITE, texel: cracks },
];

#[derive(Clone, Copy)]
pub struct BuiltIn {
    pub name: &'static str,
    /// This and the colour hold unless the row gives its own.
    pub kind: DecalKind,
    pub colour: [u8; 3],
    texel: fn(Vec2) -> Vec4,
}

impl BuiltIn {
    pub fn named(name: &str) -> Option<Self> {
        BUILT_IN.into_iter().find(|built_in| built_in.name.eq_ignore_ascii_case(name))
    }

    pub fn paint(self) -> RgbaImage {
        let mut picture = RgbaImage::new(DECAL_TEXELS, DECAL_TEXELS);
        picture.par_chunks_mut(4 * DECAL_TEXELS as usize).enumerate().for_each(|(y, row)| {
            for (x, texel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let at = (Vec2::new(x as f32, y as f32) + 0.5) * TEXEL - 1.0;
                *texel = ((self.texel)(at) * 255.0 + 0.5).as_u8vec4().to_array();
            }
        });
        picture
    }
}

fn ring(at: Vec2) -> Vec4 {
    Vec3::ONE.extend(crisp(0.045 - (at.length() - 0.925).abs()))
}

fn light(at: Vec2) -> Vec4 {
    Vec3::ONE.extend((1.0 - at.length_squared()).max(0.0).powi(3))
}

fn disc(at: Vec2) -> Vec4 {
    Vec3::ONE.extend(crisp(0.97 - at.length()))
}

fn dirt(at: Vec2) -> Vec4 {
    let (outline, clods) = (noise(1, at * 2.2, 3), noise(2, at * 14.0, 4));
    let wear = smoothstep(0.85, 0.45, at.length() + 0.17 * outline + 0.13 * clods);
    soil(at, 0.55 + 0.2 * outline + 0.25 * clods).extend(wear * smoothstep(0.99, 0.88, at.length()))
}

/// Its noise is finer along its length, which is usually stretched.
fn tracks(at: Vec2) -> Vec4 {
    let (wander, clods) = (noise(3, Vec2::new(at.x * 0.4, at.y * 2.0), 2), noise(4, at * Vec2::new(9.0, 30.0), 3));
    let off_rut = ((at.x + 0.04 * wander).abs() - 0.55).abs();
    let grooves = noise(5, Vec2::new((at.x + 0.04 * wander) * 34.0, at.y * 3.0), 1);
    let wear = smoothstep(0.27, 0.11, off_rut + 0.055 * clods) * smoothstep(0.95, 0.6, at.y.abs() + 0.08 * clods);
    let dryness = 0.2 + 2.2 * off_rut.min(0.25) + 0.2 * grooves + 0.15 * clods;
    soil(at, dryness).extend(wear * smoothstep(0.99, 0.92, at.abs().max_element()))
}

fn moss(at: Vec2) -> Vec4 {
    let (cushions, tufts) = (noise(6, at * 4.5, 3), noise(7, at * 36.0, 3));
    let cover = smoothstep(0.74, 0.56, at.length() - 0.33 * cushions - 0.12 * tufts);
    let colour = Vec3::new(0.16, 0.23, 0.08).lerp(Vec3::new(0.38, 0.45, 0.16), 0.5 + 0.25 * cushions + 0.3 * tufts);
    colour.extend(cover * smoothstep(0.99, 0.85, at.length()))
}

/// The borders of Voronoi cells at two sizes, which narrow away from the centre.
fn cracks(at: Vec2) -> Vec4 {
    let jagged = at + 0.022 * Vec2::new(noise(8, at * 7.0, 3), noise(9, at * 7.0, 3));
    let strain = 0.85 - at.length() + 0.25 * noise(10, at * 3.0, 2);
    let crack = |cells: f32, half_width: f32| {
        crisp(half_width - off_border(jagged * cells) / cells) * smoothstep(0.0, TEXEL, half_width)
    };
    let open = crack(3.0, 0.022 * strain).max(crack(7.3, 0.011 * (strain - 0.25)));
    Vec3::new(0.09, 0.08, 0.07).extend(open * smoothstep(0.99, 0.9, at.length()))
}

fn soil(at: Vec2, dryness: f32) -> Vec3 {
    let grit = random((at / TEXEL).floor().as_ivec2(), 0);
    Vec3::new(0.27, 0.21, 0.15).lerp(Vec3::new(0.49, 0.41, 0.31), dryness + 0.15 * grit)
}

/// How much farther the second nearest of some scattered points is than the nearest (Worley, 1996).
fn off_border(at: Vec2) -> f32 {
    let (mut nearest, mut second) = (f32::MAX, f32::MAX);
    for neighbour in 0..9 {
        let cell = at.round().as_ivec2() + IVec2::new(neighbour % 3, neighbour / 3) - 1;
        let distance = at.distance(cell.as_vec2() + 0.42 * Vec2::new(random(cell, 1), random(cell, 2)));
        (nearest, second) = (nearest.min(distance), second.min(nearest.max(distance)));
    }
    second - nearest
}

/// The share of a texel that a shape covers, when the texel's centre lies this far inside it.
fn crisp(inside: f32) -> f32 {
    smoothstep(-TEXEL, TEXEL, inside)
}

fn noise(seed: u64, at: Vec2, octaves: u64) -> f32 {
    Noise(seed).fractal(at.x, at.y, octaves)
}

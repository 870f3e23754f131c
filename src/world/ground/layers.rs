//! A material's pictures in linear light, and their mips as the GPU takes them.

use block_compression::CompressionVariant::BC3;
use block_compression::encode::compress_rgba8;
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::field::Field;
use crate::tree::srgb;

pub struct Layers {
    pub albedo: Field<Vec3>,
    /// In any unit.
    pub height: Field,
    /// The U and V parts of the unit normal.
    pub normal: Field<Vec2>,
    pub roughness: Field,
}

impl Layers {
    pub fn enlarged(self, side: usize) -> Self {
        Self {
            albedo: self.albedo.enlarged(side),
            height: self.height.enlarged(side),
            normal: self.normal.enlarged(side),
            roughness: self.roughness.enlarged(side),
        }
    }

    /// Also gives the mean albedo.
    pub fn compress_colour(&self, tint: Vec3) -> (Vec<Vec<u8>>, Vec3) {
        // Materials meet where their heights cross, so all need the same spread. The sigmoid flattens no peak.
        let height = self.height.clone().standardised().map(|z| 0.5 + 0.55 * z / (3.0 + z * z).sqrt());
        let texel = |at| (self.albedo[at] * tint).min(Vec3::ONE).extend(height[at]);
        let (mips, mean) =
            compress(Field::from_fn(height.side, texel), |texel| srgb::encode(texel.truncate(), texel.w).0);
        (mips, mean.truncate())
    }

    /// Also gives the mean roughness.
    pub fn compress_surface(&self) -> (Vec<Vec<u8>>, f32) {
        let texel = |at| {
            let normal: Vec2 = self.normal[at] * 0.5 + 0.5;
            Vec4::new(self.roughness[at], normal.y, 0.0, normal.x)
        };
        let bytes = |texel: Vec4| (texel * 255.0 + 0.5).to_array().map(|value| value as u8);
        let (mips, mean) = compress(Field::from_fn(self.normal.side, texel), bytes);
        (mips, mean.x)
    }
}

fn compress(mut level: Field<Vec4>, bytes: impl Fn(Vec4) -> [u8; 4] + Sync) -> (Vec<Vec<u8>>, Vec4) {
    let mut mips = Vec::new();
    while level.side >= 4 {
        let side = level.side as u32;
        let mut blocks = vec![0; BC3.blocks_byte_size(side, side)];
        // A block has as many bytes as texels.
        let band = 4 * level.side;
        blocks.par_chunks_mut(band).zip(level.values.par_chunks(band)).with_min_len(8).for_each(|(blocks, texels)| {
            let texels: Vec<_> = texels.iter().map(|&texel| bytes(texel)).collect();
            compress_rgba8(BC3, texels.as_flattened(), blocks, side, 4, 4 * side);
        });
        mips.push(blocks);
        level = level.halved();
    }
    (mips, level.mean())
}

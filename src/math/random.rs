//! Random numbers that belong to a place. `shaders/common/noise.glsl` has the same function.

use glam::IVec2;

/// From -1 to 1.
#[inline]
pub fn random(cell: IVec2, salt: i32) -> f32 {
    random_bits(cell, salt) as f32 / (1 << 23) as f32 - 1.0
}

/// The 24 bits that `random` is made from. The mixing constants are those of Wellons's `lowbias32` ("Prospecting for Hash
/// Functions", 2018).
#[inline]
pub(crate) fn random_bits(cell: IVec2, salt: i32) -> i32 {
    let [x, y, salt] = [cell.x, cell.y, salt].map(i32::cast_unsigned);
    let mut bits = x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca77) ^ salt.wrapping_mul(0xc2b2_ae3d);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x7feb_352d);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x846c_a68b);
    (bits >> 8).cast_signed()
}

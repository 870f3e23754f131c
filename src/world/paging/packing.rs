//! A page as bytes, without loss. Building a pyramid is mostly writing it, so the fewer bytes the sooner.
//!
//! Each sample's bits are predicted from the two samples north of it, as whole numbers (Lindstrom and Isenburg, "Fast
//! and Efficient Compression of Floating-Point Data", 2006). A row keeps only the bits in which its errors differ
//! from zero: not the high ones where the ground is smooth, nor the low ones where the heights are whole numbers.
//!
//! Saved worlds hold their heights in this form too, so it is a part of their format.

use std::sync::Arc;

use bitpacking::{BitPacker, BitPacker4x};
use multiversion::multiversion;

use crate::world::grid::{PAGE_SAMPLES, PAGE_SIDE, Samples};

type Row = [i32; PAGE_SIDE as usize];
const ZEROS: Row = [0; _];
const _: () = assert!(ZEROS.len() == BitPacker4x::BLOCK_LEN);

/// A row starts with two bytes: the low bits that it leaves out, and the bits that it keeps.
pub const MAX_BYTES: usize = PAGE_SIDE as usize * (2 + size_of::<Row>());

#[multiversion(targets("x86_64+avx2"))]
pub fn pack(samples: &[f32]) -> Vec<u8> {
    let (packer, mut bytes) = (BitPacker4x::new(), Vec::with_capacity(MAX_BYTES));
    let ([mut far, mut near], mut errors, mut packed) = ([&ZEROS; 2], ZEROS, [0; size_of::<Row>()]);
    for row in bytemuck::cast_slice::<f32, Row>(samples) {
        let (mut low_bits, mut used_bits) = (0, 0);
        for x in 0..errors.len() {
            errors[x] = row[x].wrapping_sub(predict(far[x], near[x]));
            low_bits |= errors[x];
        }
        let shift = low_bits.trailing_zeros() % 32;
        for error in &mut errors {
            // The sign goes to the lowest bit, so that small errors of either sign are small numbers.
            *error = (*error >> shift << 1) ^ (*error >> 31);
            used_bits |= *error;
        }
        let width = (32 - used_bits.leading_zeros()) as u8;
        let length = packer.compress(bytemuck::cast_slice(&errors), &mut packed, width);
        bytes.extend([shift as u8, width]);
        bytes.extend(&packed[..length]);
        [far, near] = [near, row];
    }
    bytes
}

#[multiversion(targets("x86_64+avx2"))]
pub fn unpack(mut bytes: &[u8]) -> Option<Samples> {
    let (packer, mut page) = (BitPacker4x::new(), Samples::from_iter(std::iter::repeat_n(0.0, PAGE_SAMPLES)));
    let [mut far, mut near] = [&ZEROS; 2];
    for row in bytemuck::cast_slice_mut::<f32, Row>(Arc::make_mut(&mut page)) {
        let (&[shift @ ..32, width @ ..=32], rest) = bytes.split_first_chunk()? else { return None };
        let packed;
        (packed, bytes) = rest.split_at_checked(BitPacker4x::compressed_block_size(width))?;
        packer.decompress(packed, bytemuck::cast_slice_mut(row), width);
        for x in 0..row.len() {
            let error = (row[x].cast_unsigned() >> 1).cast_signed() ^ -(row[x] & 1);
            row[x] = (error << shift).wrapping_add(predict(far[x], near[x]));
        }
        [far, near] = [near, row];
    }
    Some(page)
}

fn predict(far: i32, near: i32) -> i32 {
    near.wrapping_add(near).wrapping_sub(far)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(100))]

        #[test]
        fn any_page_comes_back_exactly(
            pattern in prop::collection::vec(prop_oneof![
                (-40_000..40_000).prop_map(|whole| whole as f32), Just(-0.0), any::<u32>().prop_map(f32::from_bits),
            ], 1..7),
        ) {
            let samples = Vec::from_iter(pattern.into_iter().cycle().take(PAGE_SAMPLES));
            let bytes = pack(&samples);
            prop_assert!(unpack(&bytes).unwrap().iter().zip(samples).all(|(a, b)| a.to_bits() == b.to_bits()));
            prop_assert!(bytes.len() <= MAX_BYTES && unpack(&bytes[..bytes.len() - 1]).is_none());
        }
    }

    #[test]
    fn smooth_whole_numbers_take_under_a_byte() {
        let samples = Vec::from_iter((0..PAGE_SAMPLES).map(|index| (3000.0 + (index as f32).sqrt() * 5.0).round()));
        assert!(pack(&samples).len() < PAGE_SAMPLES);
    }
}

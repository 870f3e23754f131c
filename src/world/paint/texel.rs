//! What one sample of paint holds, and how samples mix.

use bytemuck::{Pod, Zeroable};

const FULL_SHARE: u32 = 63;

/// One sample of a layer. The default is unpainted.
pub trait Texel: Pod + Default + Eq + Send + Sync {
    /// The weights add up to a power of two of at most 2^16.
    fn mix<const N: usize>(parts: [Self; N], weights: [u32; N]) -> Self;
}

/// Bits 0-4 are the id `under`, 5-9 the id `over` and 10-15 the share of `over` out of 63. Id 0 is unpainted, and id n
/// is material n - 1. So that equal covers have equal bits, `under` is the lower id, and a lone id is in both places
/// with a share of 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Cover(pub u16);

impl Cover {
    /// A material past these counts as unpainted.
    pub const MAX_MATERIALS: usize = 31;

    /// Wholly of one material, or with `None` left to the rules.
    pub fn of(material: Option<usize>) -> Self {
        Self::pair(id_of(material), 0, 0)
    }

    /// From 0 to 1. `None` asks for the rules' share.
    pub fn share_of(self, material: Option<usize>) -> f32 {
        let mut weights = Weights::default();
        weights.add_cover(self, 1.0);
        weights.of_id[id_of(material) as usize]
    }

    /// The material with the greatest share.
    pub fn chief(self) -> Option<usize> {
        let [under, over, share] = self.parts();
        (if 2 * share > FULL_SHARE { over } else { under } as usize).checked_sub(1)
    }

    /// A faint dab can round to nothing, so a brush should add up its opacity and paint over what it started from.
    #[inline]
    pub fn painted(self, material: Option<usize>, opacity: f32) -> Self {
        let weight = (opacity.clamp(0.0, 1.0) * 4096.0) as u32;
        Self::mix([self, Self::of(material)], [4096 - weight, weight])
    }

    #[inline]
    fn parts(self) -> [u32; 3] {
        let bits = u32::from(self.0);
        [bits & 31, bits >> 5 & 31, bits >> 10]
    }

    #[inline]
    fn pair(under: u32, over: u32, share: u32) -> Self {
        let (under, over) = (if share == FULL_SHARE { over } else { under }, if share == 0 { under } else { over });
        Self((under | over << 5 | if under == over { 0 } else { share << 10 }) as u16)
    }
}

#[inline]
fn id_of(material: Option<usize>) -> u32 {
    material.filter(|&material| material < Cover::MAX_MATERIALS).map_or(0, |material| material as u32 + 1)
}

/// Halves go to the even side, or paint would creep with every level.
#[inline(always)]
fn rounded(sum: u32, total: u32) -> u32 {
    let shift = total.trailing_zeros();
    (2 * sum + total - 1 + (sum >> shift & 1)) >> (shift + 1)
}

impl Texel for Cover {
    #[inline(always)]
    fn mix<const N: usize>(parts: [Self; N], weights: [u32; N]) -> Self {
        if parts.iter().all(|&part| part == parts[0]) {
            return parts[0];
        }
        let ids =
            parts.iter().map(|part| part.parts()).fold(0_u32, |ids, [under, over, _]| ids | 1 << under | 1 << over);
        let (low, high) = (ids.trailing_zeros(), (ids | 1).ilog2());
        if ids != 1 << low | 1 << high {
            let mut sum = Weights::default();
            (0..N).for_each(|i| sum.add_cover(parts[i], weights[i] as f32));
            return sum.heaviest();
        }
        let share_of_high = |[under, _, share]: [u32; 3]| if under == high { FULL_SHARE - share } else { share };
        let sum = (0..N).map(|i| weights[i] * share_of_high(parts[i].parts())).sum();
        Self::pair(low, high, rounded(sum, weights.iter().sum()))
    }
}

/// Any number of ids, on their way to becoming a cover.
#[derive(Default)]
pub(super) struct Weights {
    of_id: [f32; 32],
    ids: u32,
}

impl Weights {
    #[inline]
    pub fn add(&mut self, material: Option<usize>, weight: f32) {
        self.add_id(id_of(material), weight);
    }

    #[inline]
    pub fn add_cover(&mut self, cover: Cover, weight: f32) {
        let [under, over, share] = cover.parts();
        let of_over = weight * share as f32 * (1.0 / FULL_SHARE as f32);
        self.add_id(under, (weight - of_over).max(0.0));
        self.add_id(over, of_over);
    }

    #[inline]
    fn add_id(&mut self, id: u32, weight: f32) {
        self.of_id[id as usize & 31] += weight;
        self.ids |= 1 << id;
    }

    /// The third's weight is taken from the two heaviest, so the second has faded out by the time they swap.
    #[inline]
    pub fn heaviest(&self) -> Cover {
        let (mut top, mut ids) = ([0_u32; 3], self.ids);
        while ids != 0 {
            let id = ids.trailing_zeros();
            // Positive floats sort as their bits do, and the lowest five can be spared for the id.
            let key = self.of_id[id as usize & 31].to_bits() & !31 | id;
            top = [top[0].max(key), top[1].max(key.min(top[0])), top[2].max(key.min(top[1]))];
            ids &= ids - 1;
        }
        let weight = |key: u32| if key < 32 { 0.0 } else { f32::from_bits(key & !31) };
        let [first, second] = [top[0], top[1]].map(|key| weight(key) - weight(top[2]));
        let share = (second / (first + second).max(1e-20) * FULL_SHARE as f32 + 0.5) as u32;
        let (a, b) = (top[0] & 31, top[1] & 31);
        Cover::pair(a.min(b), a.max(b), if a < b { share } else { FULL_SHARE - share })
    }
}

/// An sRGB multiplier of the albedo.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Tint(pub [u8; 4]);

impl Default for Tint {
    fn default() -> Self {
        Self([255; 4])
    }
}

impl Texel for Tint {
    #[inline(always)]
    fn mix<const N: usize>(parts: [Self; N], weights: [u32; N]) -> Self {
        let words = parts.map(|part| u32::from_le_bytes(part.0));
        let sum = |shift: u32| (0..N).map(|i| weights[i] * (words[i] >> shift & 255)).sum();
        let channel = |shift: u32| rounded(sum(shift), weights.iter().sum()) << shift;
        Self((channel(0) | channel(8) | channel(16) | channel(24)).to_le_bytes())
    }
}

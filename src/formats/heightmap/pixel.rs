//! From a file's bytes to its stored values.

use exr::prelude::f16;

use super::{Encoding, Real, SampleType};

/// A pixel whose first bytes are the value.
#[derive(Clone, Copy)]
pub struct Pixel {
    pub sample: SampleType,
    pub is_big_endian: bool,
    pub bytes: usize,
}

impl Pixel {
    pub fn native(sample: SampleType, channels: usize) -> Self {
        Self { sample, is_big_endian: cfg!(target_endian = "big"), bytes: channels * sample.bytes() }
    }

    /// Both encodings are one number of 24 bits, with red as its high byte. Other pixels stay as they are.
    pub fn encoded(self, encoding: Option<Encoding>) -> Self {
        let is_encoded = encoding.is_some() && self.sample == SampleType::Unsigned(8) && self.bytes >= 3;
        if is_encoded { Self { sample: SampleType::Unsigned(24), is_big_endian: true, ..self } } else { self }
    }

    pub fn decode<T: Real>(self, bytes: &[u8], out: &mut [T]) {
        use SampleType::*;
        match self.sample {
            Unsigned(8) => self.each(bytes, out, |value| u8::from_le_bytes(value).into()),
            Unsigned(16) => self.each(bytes, out, |value| u16::from_le_bytes(value).into()),
            Unsigned(24) => self.each(bytes, out, |[a, b, c]| u32::from_le_bytes([a, b, c, 0]).into()),
            Unsigned(32) => self.each(bytes, out, |value| u32::from_le_bytes(value).into()),
            Unsigned(_) => self.each(bytes, out, |value| u64::from_le_bytes(value) as f64),
            Signed(8) => self.each(bytes, out, |value| i8::from_le_bytes(value).into()),
            Signed(16) => self.each(bytes, out, |value| i16::from_le_bytes(value).into()),
            Signed(32) => self.each(bytes, out, |value| i32::from_le_bytes(value).into()),
            Signed(_) => self.each(bytes, out, |value| i64::from_le_bytes(value) as f64),
            Float(16) => self.each(bytes, out, |value| f16::from_le_bytes(value).into()),
            Float(32) => self.each(bytes, out, |value| f32::from_le_bytes(value).into()),
            Float(_) => self.each(bytes, out, f64::from_le_bytes),
        }
    }

    fn each<T: Real, const N: usize>(self, bytes: &[u8], out: &mut [T], of_little_endian: impl Fn([u8; N]) -> f64) {
        // The usual case has a loop of its own, which the compiler vectorises.
        if self.bytes == N && !self.is_big_endian {
            let values = bytes.as_chunks().0;
            return out.iter_mut().zip(values).for_each(|(out, &value)| *out = T::of(of_little_endian(value)));
        }
        for (out, pixel) in out.iter_mut().zip(bytes.chunks_exact(self.bytes)) {
            let value = std::array::from_fn(|byte| pixel[if self.is_big_endian { N - 1 - byte } else { byte }]);
            *out = T::of(of_little_endian(value));
        }
    }
}

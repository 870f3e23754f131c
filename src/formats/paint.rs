//! Pictures to paint the terrain from: weights, ids and tints. Their samples stay as compact as the file has them.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use glam::{IVec2, UVec2, Vec4, Vec4Swizzles};
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::input;

const MAX_SIDE: u32 = 16_384;
/// Lets any pixel be loaded as four channels.
const PADDING_BYTES: usize = 8;

/// A picture of 8 or 16 bits to paint the ground from.
pub struct PaintPicture {
    /// In pixels.
    pub size: IVec2,
    /// Grey or red, green and blue, then alpha if there is any.
    pub channels: usize,
    is_16_bit: bool,
    bytes: Vec<u8>,
}

impl PaintPicture {
    /// An error names the file.
    pub fn read(path: &Path) -> Result<Self> {
        open(path).and_then(Self::decode).with_context(|| format!("cannot paint from {}", path.display()))
    }

    /// Keeps a PNG's palette indices, and its greys of under 8 bits, as the numbers they are.
    pub fn read_ids(path: &Path) -> Result<Self> {
        let read = |reader: ImageReader<_>| match reader.format() {
            Some(ImageFormat::Png) => Self::decode_raw_png(reader.into_inner()),
            Some(ImageFormat::Jpeg) => Err(anyhow!("JPEG does not keep ids exact; export them again as a PNG")),
            _ => Self::decode(reader),
        };
        open(path).and_then(read).with_context(|| format!("cannot paint from {}", path.display()))
    }

    /// How many there are. They are numbered row by row from the top.
    pub fn pixels(&self) -> usize {
        self.size.element_product() as usize
    }

    /// From 0 to 1. Those past `channels` mean nothing.
    #[inline(always)]
    pub fn values(&self, pixel: usize) -> Vec4 {
        let [a, b, c, d] = self.raw(pixel);
        Vec4::new(a.into(), b.into(), c.into(), d.into()) * (1.0 / f32::from(self.full()))
    }

    /// RGBA from 0 to 1, with the colour multiplied by alpha. Grey fills all three channels.
    #[inline(always)]
    pub fn premultiplied(&self, pixel: usize) -> Vec4 {
        let values = self.values(pixel);
        let rgba = if self.channels < 3 { values.xxxy() } else { values };
        rgba.with_w(1.0) * if self.has_alpha() { rgba.w } else { 1.0 }
    }

    /// A clear pixel is 0, and a coloured one has no id.
    #[inline]
    pub fn id(&self, pixel: usize) -> Option<usize> {
        let raw = self.raw(pixel);
        if self.has_alpha() && raw[self.channels - 1] == 0 {
            return Some(0);
        }
        (self.channels < 3 || (raw[0] == raw[1] && raw[0] == raw[2])).then_some(raw[0].into())
    }

    /// Editors add such a channel unasked.
    pub fn is_opaque_alpha(&self, channel: usize) -> bool {
        let is_alpha = self.has_alpha() && channel == self.channels - 1;
        is_alpha && (0..self.pixels()).all(|pixel| self.raw(pixel)[channel] == self.full())
    }

    #[inline]
    fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }

    #[inline]
    fn full(&self) -> u16 {
        if self.is_16_bit { u16::MAX } else { 255 }
    }

    #[inline(always)]
    fn raw(&self, pixel: usize) -> [u16; 4] {
        let at = pixel * self.channels;
        if self.is_16_bit {
            return bytemuck::pod_read_unaligned(&self.bytes[2 * at..2 * at + 8]);
        }
        let bytes = &self.bytes[at..at + 4];
        [bytes[0].into(), bytes[1].into(), bytes[2].into(), bytes[3].into()]
    }

    fn blank((width, height): (u32, u32), channels: usize, sample_bytes: usize) -> Result<Self> {
        ensure!(
            width.min(height) > 0 && width.max(height) <= MAX_SIDE,
            "it is {width} by {height} pixels; scale it to between 1 and {MAX_SIDE} a side"
        );
        ensure!(sample_bytes <= 2, "its samples are floating-point; save it with 8 or 16 bits a channel");
        let bytes = width as usize * height as usize * channels * sample_bytes + PADDING_BYTES;
        let bytes =
            bytemuck::try_zeroed_vec(bytes).map_err(|()| anyhow!("it does not fit in memory; scale it down"))?;
        Ok(Self { size: UVec2::new(width, height).as_ivec2(), channels, is_16_bit: sample_bytes == 2, bytes })
    }

    fn decode(mut reader: ImageReader<BufReader<File>>) -> Result<Self> {
        // The default would refuse a large TIFF, which is decoded through a second buffer.
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(16 * u64::from(MAX_SIDE).pow(2));
        reader.limits(limits);
        let decoder = reader.into_decoder().map_err(unreadable)?;
        let (channels, bytes) = (decoder.color_type().channel_count(), decoder.color_type().bytes_per_pixel());
        let mut picture = Self::blank(decoder.dimensions(), channels.into(), (bytes / channels).into())?;
        let end = picture.bytes.len() - PADDING_BYTES;
        decoder.read_image(&mut picture.bytes[..end]).map_err(unreadable)?;
        Ok(picture)
    }

    fn decode_raw_png(file: BufReader<File>) -> Result<Self> {
        let mut reader = png::Decoder::new(file).read_info().map_err(unreadable)?;
        let (colour, bits) = (reader.info().color_type, reader.info().bit_depth as usize);
        let mut picture = Self::blank(reader.info().size(), colour.samples(), bits.div_ceil(8))?;
        let row_bytes = reader.next_frame(&mut picture.bytes).map_err(unreadable)?.line_size;
        let (width, pixels, bytes) = (picture.size.x as usize, picture.pixels(), &mut picture.bytes);
        if bits == 16 {
            bytes.as_chunks_mut().0.iter_mut().for_each(|pair| *pair = u16::from_be_bytes(*pair).to_ne_bytes());
        } else if bits < 8 {
            // Backwards, so that no byte is overwritten before it is unpacked.
            for pixel in (0..pixels).rev() {
                let bit = pixel % width * bits;
                bytes[pixel] = bytes[pixel / width * row_bytes + bit / 8] << (bit % 8) >> (8 - bits);
            }
        }
        Ok(picture)
    }
}

fn open(path: &Path) -> Result<ImageReader<BufReader<File>>> {
    let mut reader = ImageReader::new(BufReader::new(input::open(path)?));
    // TGA has no signature to guess from.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    reader.with_guessed_format().map_err(input::explain)
}

fn unreadable(error: impl Display) -> anyhow::Error {
    let cause = error.to_string().replace('\n', " ");
    anyhow!("{}; export it again as a PNG, TIFF, TGA, BMP or WebP", cause.trim_end_matches(['.', ' ']))
}

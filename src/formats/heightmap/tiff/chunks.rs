//! The strips or tiles of a TIFF: checked against the file first, then decoded in parallel.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use tiff::decoder::{ChunkType, DecodingResult, Limits};
use tiff::tags::{CompressionMethod, Tag};

use super::heights::Heights;
use super::{Decoder, explain, integer, integers, open, unsupported};
use crate::formats::heightmap::limits::{
    ALL_VOID, MAX_DEFLATE_RATIO, MAX_SAMPLES, TRUNCATED, check_size, too_little_data, zeroed,
};

/// The largest map, as one strip of `f64`.
const MAX_CHUNK_BYTES: u64 = 8 * MAX_SAMPLES;

pub struct Chunks {
    pub image_size: [usize; 2],
    chunk_size: [usize; 2],
    /// For each chunk of the first band. GDAL's sparse files leave out chunks that hold only nodata, or zero.
    is_stored: Vec<bool>,
    pixel: Pixel,
}

/// One pixel of a decoded chunk.
struct Pixel {
    bands: usize,
    bytes: usize,
}

impl Chunks {
    pub fn read(decoder: &mut Decoder, file_bytes: u64) -> Result<Self> {
        let (width, height) = decoder.dimensions().map_err(explain)?;
        check_size(width, height)?;
        let (chunk_width, chunk_height) = decoder.chunk_dimensions();
        let (offsets, lengths) = match decoder.get_chunk_type() {
            ChunkType::Strip => (integers(decoder, Tag::StripOffsets)?, integers(decoder, Tag::StripByteCounts)?),
            ChunkType::Tile => (integers(decoder, Tag::TileOffsets)?, integers(decoder, Tag::TileByteCounts)?),
        };
        let pixel = Pixel::read(decoder)?;
        let row_bytes = u64::from(chunk_width) * pixel.bytes as u64;
        let max_ratio = max_compression_ratio(decoder)?;

        let count = width.div_ceil(chunk_width) * height.div_ceil(chunk_height);
        let mut is_stored = Vec::new();
        for (index, (offset, length)) in (0..count).zip(offsets.into_iter().zip(lengths)) {
            let decoded_bytes = row_bytes.saturating_mul(decoder.chunk_data_dimensions(index).1.into());
            ensure!(offset.saturating_add(length) <= file_bytes, TRUNCATED);
            ensure!(length == 0 || decoded_bytes / max_ratio <= length, too_little_data(width, height));
            ensure!(decoded_bytes <= MAX_CHUNK_BYTES, unsupported("strips or tiles of over 8 GiB"));
            is_stored.push(length > 0);
        }
        ensure!(is_stored.contains(&true), ALL_VOID);
        let chunk_size = [chunk_width as usize, chunk_height.min(height) as usize];
        Ok(Self { image_size: [width as usize, height as usize], chunk_size, is_stored, pixel })
    }

    pub fn decode(&self, path: &Path, heights: &Heights) -> Result<Vec<f32>> {
        let ([width, height], chunk_height) = (self.image_size, self.chunk_size[1]);
        let mut samples = zeroed(width * height)?;
        // One share a thread, because each needs a decoder of its own, which parses the whole chunk table.
        let rows_per_share = height.div_ceil(chunk_height).div_ceil(rayon::current_num_threads());
        let shares = samples.par_chunks_mut(rows_per_share * chunk_height * width).enumerate();
        shares.try_for_each(|(share, samples)| {
            let mut decoder = open(path)?.with_limits(Limits::unlimited());
            (share * rows_per_share..)
                .zip(samples.chunks_mut(chunk_height * width))
                .try_for_each(|(row, samples)| self.decode_row_of_chunks(&mut decoder, row, samples, heights))
        })?;
        Ok(samples)
    }

    fn decode_row_of_chunks(
        &self,
        decoder: &mut Decoder,
        row: usize,
        out: &mut [f32],
        heights: &Heights,
    ) -> Result<()> {
        let (width, chunk_width, bands) = (self.image_size[0], self.chunk_size[0], self.pixel.bands);
        for (index, left) in (row * width.div_ceil(chunk_width)..).zip((0..width).step_by(chunk_width)) {
            let rows: Vec<_> = out.chunks_mut(width).map(|row| &mut row[left..width.min(left + chunk_width)]).collect();
            if !self.is_stored[index] {
                rows.into_iter().for_each(|row| row.fill(heights.of_missing_chunk()));
                continue;
            }
            match self.decode_chunk(decoder, index)? {
                DecodingResult::U8(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::I8(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::U16(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::I16(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::U32(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::I32(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::U64(values) => copy_band(&values, bands, rows, |v| heights.of(v as f64)),
                DecodingResult::I64(values) => copy_band(&values, bands, rows, |v| heights.of(v as f64)),
                DecodingResult::F16(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::F32(values) => copy_band(&values, bands, rows, |v| heights.of(v.into())),
                DecodingResult::F64(values) => copy_band(&values, bands, rows, |v| heights.of(v)),
            }
        }
        Ok(())
    }

    /// Keeps a tile's padding on the right. To drop it, tiff 0.11 decodes row by row, which fails on some valid LZW
    /// data (<https://github.com/image-rs/image-tiff/issues/395>).
    fn decode_chunk(&self, decoder: &mut Decoder, index: usize) -> Result<DecodingResult> {
        let mut values = DecodingResult::U8(Vec::new());
        let row_bytes = self.chunk_size[0] * self.pixel.bytes;
        decoder.read_chunk_to_buffer(&mut values, index as u32, row_bytes).map_err(explain)?;
        Ok(values)
    }
}

/// Converts the first of the interleaved bands.
fn copy_band<T: Copy>(values: &[T], bands: usize, rows: Vec<&mut [f32]>, height_of: impl Fn(T) -> f32) {
    let values_per_row = values.len() / rows.len();
    for (row, values) in rows.into_iter().zip(values.chunks_exact(values_per_row)) {
        for (sample, pixel) in row.iter_mut().zip(values.chunks_exact(bands)) {
            *sample = height_of(pixel[0]);
        }
    }
}

impl Pixel {
    fn read(decoder: &mut Decoder) -> Result<Self> {
        ensure!(integer(decoder, Tag::PhotometricInterpretation)? != Some(3), unsupported("a colour palette"));
        let colour = decoder.colortype().map_err(explain)?;
        let bits = colour.bit_depth();
        ensure!(matches!(bits, 8 | 16 | 32 | 64), unsupported(&format!("{bits}-bit samples")));
        let has_separate_planes = integer(decoder, Tag::PlanarConfiguration)? == Some(2);
        let bands = if has_separate_planes { 1 } else { colour.num_samples().into() };
        Ok(Self { bands, bytes: bands * usize::from(bits / 8) })
    }
}

/// The most bytes that one stored byte can decode to.
fn max_compression_ratio(decoder: &mut Decoder) -> Result<u64> {
    let code = integer(decoder, Tag::Compression)?.unwrap_or(1);
    Ok(match CompressionMethod::from_u16_exhaustive(code as u16) {
        CompressionMethod::None => 1,
        // Two bytes repeat one 128 times (TIFF 6.0, section 9).
        CompressionMethod::PackBits => 64,
        CompressionMethod::Deflate | CompressionMethod::OldDeflate => MAX_DEFLATE_RATIO,
        // A code takes over a byte, and names a string no longer than the table (TIFF 6.0, section 13).
        CompressionMethod::LZW => 4096,
        // A run-length block takes four bytes for 128 KiB (RFC 8878, 3.1.1.2).
        CompressionMethod::ZSTD => 32_768,
        _ => bail!(unsupported(&format!("compression {code}, which is not PackBits, LZW, Deflate or Zstandard"))),
    })
}

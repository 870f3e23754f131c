//! The strips or tiles of a TIFF: checked against the file first, then decoded in parallel, a band at a time.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use glam::BVec2;
use rayon::prelude::*;
use tiff::decoder::{ChunkType, DecodingResult, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, Tag};

use super::{Decoder, decoder, explain, integer, integers, is_white_zero, lerc, shared_file, unsupported};
use crate::formats::heightmap::limits::{
    ALL_VOID, MAX_DEFLATE_RATIO, MAX_ZSTD_RATIO, TRUNCATED, check_decoded_bytes, check_size, too_little_data,
};
use crate::formats::heightmap::pixel::Pixel;
use crate::formats::heightmap::raw::{Packing, Stream};
use crate::formats::heightmap::{Encoding, Heightmap, Real, Rows, SampleType};

const UNCOMPRESSED: u64 = 1;

pub struct Chunks {
    pub image_size: [usize; 2],
    pub pixel: Pixel,
    /// Whether the columns and the rows are stored in reverse.
    pub flip: BVec2,
    /// The decoder inverts a white-is-zero image, which must be undone for elevations.
    pub is_inverted: bool,
    chunk_size: [usize; 2],
    compression: u64,
    /// Only for LERC.
    lerc_packing: Option<u64>,
    /// The offset and length of each chunk of the first band. GDAL leaves out those that hold only nodata, or zero.
    extents: Vec<[u64; 2]>,
}

impl Chunks {
    pub fn read(decoder: &mut Decoder, file_bytes: u64, encoding: Option<Encoding>) -> Result<Self> {
        let (width, height) = decoder.dimensions().map_err(explain)?;
        check_size(width, height)?;
        let (chunk_width, chunk_height) = decoder.chunk_dimensions();
        let (offsets, lengths) = match decoder.get_chunk_type() {
            ChunkType::Strip => (integers(decoder, Tag::StripOffsets)?, integers(decoder, Tag::StripByteCounts)?),
            ChunkType::Tile => (integers(decoder, Tag::TileOffsets)?, integers(decoder, Tag::TileByteCounts)?),
        };
        let pixel = read_pixel(decoder)?.encoded(encoding);
        let row_bytes = u64::from(chunk_width) * pixel.bytes as u64;
        let compression = integer(decoder, Tag::Compression)?.unwrap_or(UNCOMPRESSED);
        let lerc_packing = (compression == lerc::COMPRESSION).then(|| lerc::read_packing(decoder)).transpose()?;
        let max_ratio = max_compression_ratio(compression)?;

        let count = width.div_ceil(chunk_width) as usize * height.div_ceil(chunk_height) as usize;
        let extents = Vec::from_iter(offsets.into_iter().zip(lengths).map(<[u64; 2]>::from).take(count));
        ensure!(extents.len() == count, too_little_data(width, height));
        for (index, &[offset, length]) in (0..).zip(&extents) {
            let decoded_bytes = row_bytes.saturating_mul(decoder.chunk_data_dimensions(index).1.into());
            ensure!(offset.saturating_add(length) <= file_bytes, TRUNCATED);
            ensure!(length == 0 || decoded_bytes / max_ratio <= length, too_little_data(width, height));
        }
        ensure!(extents.iter().any(|&[_, length]| length > 0), ALL_VOID);
        let (image_size, chunk_size) =
            ([width as usize, height as usize], [chunk_width as usize, chunk_height as usize]);
        Ok(Self {
            image_size,
            pixel,
            flip: BVec2::FALSE,
            is_inverted: false,
            chunk_size,
            compression,
            lerc_packing,
            extents,
        })
    }

    /// Many programs write a whole image as one plain strip, which need not be read all at once.
    pub fn as_stream(&self, decoder: &mut Decoder) -> Result<Option<Stream>> {
        let &[[offset, _]] = &self.extents[..] else { return Ok(None) };
        let is_plain = self.compression == UNCOMPRESSED
            && (self.chunk_size[0], self.pixel.bytes) == (self.image_size[0], self.pixel.sample.bytes())
            && self.pixel.sample != SampleType::Unsigned(24)
            && integer(decoder, Tag::SamplesPerPixel)?.unwrap_or(1) == 1
            && integer(decoder, Tag::Predictor)?.unwrap_or(1) == 1
            && !(self.flip.any() || is_white_zero(decoder)?);
        let pixel = Pixel { is_big_endian: decoder.byte_order() == ByteOrder::BigEndian, ..self.pixel };
        Ok(is_plain.then_some(Stream { pixel, offset, packing: Packing::Plain }))
    }

    pub fn rows<'a, T: Real>(&'a self, map: &'a Heightmap) -> Result<Rows<'a, T>> {
        let ([width, height], [chunk_width, chunk_height]) = (self.image_size, self.chunk_size);
        let across = width.div_ceil(chunk_width);
        let row_bytes = ((across * chunk_width) as u64).saturating_mul(self.decoded_pixel().bytes as u64);
        check_decoded_bytes(row_bytes.saturating_mul(chunk_height.min(height) as u64))?;
        let stored_row = move |row: usize| if self.flip.y { height - 1 - row } else { row };
        let absent = T::of(map.coding.nodata.unwrap_or(0.0));

        let (file, mut decoders) = (shared_file(&map.files[0])?, Vec::new());
        let mut decoded: BTreeMap<usize, Vec<u8>> = BTreeMap::new();
        Ok(Box::new(move |first, out| {
            let [a, b] = [first, first + out.len() / width - 1].map(|row| stored_row(row) / chunk_height);
            let needed = a.min(b) * across..(a.max(b) + 1) * across;
            // Fresh memory for each chunk would cost more than copying it.
            let mut spare = Vec::from_iter(decoded.extract_if(.., |index, _| !needed.contains(index)));
            let missing = needed.filter(|index| self.extents[*index][1] > 0 && !decoded.contains_key(index));
            let mut missing = Vec::from_iter(missing.map(|index| (index, spare.pop().unwrap_or_default().1)));
            while decoders.len() < missing.len().min(rayon::current_num_threads()) {
                decoders.push(decoder(&file)?.with_limits(Limits::unlimited()));
            }
            let share = missing.len().div_ceil(decoders.len().max(1)).max(1);
            missing.par_chunks_mut(share).zip(&mut decoders).try_for_each(|(share, decoder)| {
                share.iter_mut().try_for_each(|(index, bytes)| self.decode(decoder, *index, bytes))
            })?;
            decoded.extend(missing);
            out.par_chunks_mut(width)
                .enumerate()
                .try_for_each(|(row, out)| self.copy_row(&decoded, stored_row(first + row), absent, out))
        }))
    }

    fn copy_row<T: Real>(
        &self,
        decoded: &BTreeMap<usize, Vec<u8>>,
        row: usize,
        absent: T,
        out: &mut [T],
    ) -> Result<()> {
        let ([width, height], [chunk_width, chunk_height]) = (self.image_size, self.chunk_size);
        let (pixel, white) = (self.decoded_pixel(), self.pixel.sample.white());
        let row_bytes = chunk_width * pixel.bytes;
        for (index, out) in (row / chunk_height * width.div_ceil(chunk_width)..).zip(out.chunks_mut(chunk_width)) {
            match decoded.get(&index).map(|chunk| chunk.chunks_exact(row_bytes).nth(row % chunk_height)) {
                None => out.fill(absent),
                Some(None) => bail!(too_little_data(width, height)),
                Some(Some(bytes)) => {
                    pixel.decode(bytes, out);
                    if self.is_inverted && self.lerc_packing.is_none() {
                        out.iter_mut().for_each(|value| *value = T::of(white - (*value).into()));
                    }
                }
            }
        }
        if self.flip.x {
            out.reverse();
        }
        Ok(())
    }

    fn decoded_pixel(&self) -> Pixel {
        if self.lerc_packing.is_some() { Pixel::native(SampleType::Float(64), 1) } else { self.pixel }
    }

    fn decode(&self, decoder: &mut Decoder, index: usize, bytes: &mut Vec<u8>) -> Result<()> {
        let ((width, rows), row_bytes) =
            (decoder.chunk_data_dimensions(index as u32), self.chunk_size[0] * self.pixel.bytes);
        if let Some(packing) = self.lerc_packing {
            let bands = self.pixel.bytes / self.pixel.sample.bytes();
            ensure!(self.pixel.sample != SampleType::Unsigned(24), unsupported("encoded colours in LERC"));
            *bytes = bytemuck::pod_collect_to_vec(&lerc::decode(
                decoder,
                packing,
                self.extents[index],
                self.chunk_size,
                bands,
            )?);
        } else if width as usize == self.chunk_size[0] {
            bytes.resize(row_bytes * rows as usize, 0);
            decoder.read_chunk_bytes(index as u32, bytes).map_err(explain)?;
        } else {
            // This keeps a tile's padding on the right. To drop it, tiff 0.11 decodes row by row, which fails on some
            // valid LZW data (<https://github.com/image-rs/image-tiff/issues/395>).
            let mut values = DecodingResult::U8(Vec::new());
            decoder.read_chunk_to_buffer(&mut values, index as u32, row_bytes).map_err(explain)?;
            values.as_buffer(0).as_bytes().clone_into(bytes);
        }
        Ok(())
    }
}

fn read_pixel(decoder: &mut Decoder) -> Result<Pixel> {
    ensure!(integer(decoder, Tag::PhotometricInterpretation)? != Some(3), unsupported("a colour palette"));
    let colour = decoder.colortype().map_err(explain)?;
    let sample = match (integer(decoder, Tag::SampleFormat)?.unwrap_or(1), colour.bit_depth()) {
        (1, bits @ (8 | 16 | 32 | 64)) => SampleType::Unsigned(bits),
        (2, bits @ (8 | 16 | 32 | 64)) => SampleType::Signed(bits),
        (3, bits @ (16 | 32 | 64)) => SampleType::Float(bits),
        (format, bits) => bail!(unsupported(&format!("{bits}-bit samples of format {format}"))),
    };
    let has_separate_planes = integer(decoder, Tag::PlanarConfiguration)? == Some(2);
    Ok(Pixel::native(sample, if has_separate_planes { 1 } else { colour.num_samples().into() }))
}

/// The most bytes that one stored byte can decode to.
fn max_compression_ratio(code: u64) -> Result<u64> {
    Ok(match CompressionMethod::from_u16_exhaustive(code as u16) {
        CompressionMethod::None => 1,
        // Two bytes repeat one 128 times (TIFF 6.0, section 9).
        CompressionMethod::PackBits => 64,
        CompressionMethod::Deflate | CompressionMethod::OldDeflate => MAX_DEFLATE_RATIO,
        // A code takes over a byte, and names a string no longer than the table (TIFF 6.0, section 13).
        CompressionMethod::LZW => 4096,
        CompressionMethod::ZSTD | CompressionMethod::ModernJPEG => MAX_ZSTD_RATIO,
        // A level tile is only a header of some 70 bytes, and may be 4,096 samples of eight bytes each way.
        _ if code == lerc::COMPRESSION => 1 << 21,
        _ => bail!(unsupported(&format!("compression {code}"))),
    })
}

//! PNG heightmaps: the first channel, with no gamma.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use png::{BitDepth, Compression, Decoder, DecodingError, Encoder, Reader, Transformations};

use super::limits::{MAX_DEFLATE_RATIO, TRUNCATED, check_claim, damaged, unreadable};
use super::pixel::Pixel;
use super::{Coding, Data, Encoding, Heightmap, Real, Rows, SampleType, picture};
use crate::formats::input;
use crate::formats::output::write_streamed;

pub fn open(path: &Path, head: &[u8], file_bytes: u64, encoding: Option<Encoding>) -> Result<Heightmap> {
    // The decoder allocates rows before it reveals their size. IHDR is always first (PNG specification, 11.2).
    let header = head.get(12..25).context(TRUNCATED)?;
    ensure!(header.starts_with(b"IHDR"), "its PNG header is damaged; download or export it again");
    let size = [1, 2].map(|word| u32::from_be_bytes(header.as_chunks().0[word]));
    check_claim(size, file_bytes, (8 * MAX_DEFLATE_RATIO) as f64 / f64::from(header[12]))?;

    let (colour, depth) = reader(path)?.output_color_type();
    let pixel = Pixel { is_big_endian: true, ..Pixel::native(SampleType::Unsigned(depth as u8), colour.samples()) };
    let pixel = pixel.encoded(encoding);
    Heightmap::new(size, Coding::plain(pixel.sample, encoding), Data::Png(pixel))
}

pub fn rows<T: Real>(map: &Heightmap, pixel: Pixel) -> Result<Rows<'_, T>> {
    let mut reader = reader(&map.files[0])?;
    if reader.info().interlaced {
        return picture::decoded_whole(map, pixel, |pixels| reader.next_frame(pixels).map(drop).map_err(explain));
    }
    Ok(Box::new(move |_, out| {
        for row in out.chunks_mut(map.width) {
            pixel.decode(reader.next_row().map_err(explain)?.context(TRUNCATED)?.data(), row);
        }
        Ok(())
    }))
}

/// Writes the rows as 16-bit grey.
pub fn write_png16(path: &Path, [width, height]: [u32; 2], rows: impl Iterator<Item = Result<Vec<u16>>>) -> Result<()> {
    write_streamed(path, |file| {
        let mut encoder = Encoder::new(file, width, height);
        encoder.set_depth(BitDepth::Sixteen);
        encoder.set_compression(Compression::Fast);
        let mut writer = encoder.write_header().map_err(io::Error::from)?;
        let mut stream = writer.stream_writer_with_size(1 << 18).map_err(io::Error::from)?;
        for row in rows {
            stream.write_all(Vec::from_iter(row?.into_iter().map(u16::to_be_bytes)).as_flattened())?;
        }
        stream.finish().map_err(io::Error::from)?;
        Ok(writer.finish().map_err(io::Error::from)?)
    })
}

fn reader(path: &Path) -> Result<Reader<BufReader<File>>> {
    let mut decoder = Decoder::new(BufReader::with_capacity(1 << 18, input::open(path)?));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.read_info().map_err(explain)
}

fn explain(error: DecodingError) -> anyhow::Error {
    match error {
        DecodingError::IoError(error) => unreadable("PNG", error),
        error => damaged("PNG", error),
    }
}

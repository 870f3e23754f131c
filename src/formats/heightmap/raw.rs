//! Rows of samples one after another with nothing between them, as in `.raw`, `.r16` and `.r32` files.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;

use super::limits::unreadable;
use super::pixel::Pixel;
use super::{Coding, Data, Heightmap, Real, Rows, SampleType};
use crate::formats::input::{self, explain};
use crate::formats::output::write_streamed;

/// What `.raw` may hold, the likeliest first.
pub const ANY_TYPE: [SampleType; 3] = [SampleType::Unsigned(16), SampleType::Unsigned(8), SampleType::Float(32)];

pub struct Stream {
    pub pixel: Pixel,
    /// Where in the file it starts.
    pub offset: u64,
    pub packing: Packing,
}

pub enum Packing {
    Plain,
    Gzip,
    /// An entry of a zip archive.
    Deflate {
        packed_bytes: u64,
        bytes: u32,
        checksum: u32,
    },
}

pub fn open(types: &[SampleType], file_bytes: u64, size: Option<[u32; 2]>) -> Result<Heightmap> {
    let fit = |(index, &sample): (usize, &SampleType)| {
        let [width, height] = size.unwrap_or([(file_bytes / sample.bytes() as u64).isqrt() as u32; 2]);
        let fits = u128::from(width) * u128::from(height) * sample.bytes() as u128 == file_bytes.into();
        // An even number of bytes could as well be an oblong of the likeliest type.
        let is_certain = index == 0 || size.is_some() || file_bytes % 2 == 1;
        (fits && is_certain).then_some(([width, height], sample))
    };
    let (size, sample) = types.iter().enumerate().find_map(fit).with_context(|| {
        let shape = size.map_or("a square of".into(), |[width, height]| format!("{width}x{height}"));
        format!(
            "its {file_bytes} bytes are not {shape} {}-bit samples; \
             give its size with --raw-size WxH, or export it again if it is truncated",
            8 * types[0].bytes()
        )
    })?;
    let pixel = Pixel { is_big_endian: false, ..Pixel::native(sample, 1) };
    Heightmap::new(size, Coding::plain(sample, None), Data::Raw(Stream { pixel, offset: 0, packing: Packing::Plain }))
}

impl Stream {
    pub fn rows<'a, T: Real>(&'a self, map: &'a Heightmap) -> Result<Rows<'a, T>> {
        let (mut reader, mut bytes) = (self.reader(&map.files[0])?, vec![0; map.width * self.pixel.bytes]);
        Ok(Box::new(move |first, out| {
            for (number, row) in (first..).zip(out.chunks_mut(map.width)) {
                reader.read_exact(&mut bytes).map_err(|error| unreadable("sample", error))?;
                self.pixel.decode(&bytes, row);
                if number + 1 == map.height {
                    // A checksum is verified only on reading past the end.
                    reader.read(&mut [0]).map_err(|error| unreadable("sample", error))?;
                }
            }
            Ok(())
        }))
    }

    fn reader(&self, path: &Path) -> Result<Box<dyn Read + Send>> {
        let mut file = input::open(path)?;
        file.seek(SeekFrom::Start(self.offset)).map_err(explain)?;
        Ok(match self.packing {
            Packing::Plain => Box::new(file),
            Packing::Gzip => Box::new(MultiGzDecoder::new(file)),
            // The zip crate's reader cannot outlive its archive. Framed as gzip (RFC 1952), the entry is still checked.
            Packing::Deflate { packed_bytes, bytes, checksum } => {
                let trailer = std::io::Cursor::new([checksum, bytes].map(u32::to_le_bytes).concat());
                Box::new(MultiGzDecoder::new(
                    b"\x1F\x8B\x08\0\0\0\0\0\0\0".chain(file.take(packed_bytes)).chain(trailer),
                ))
            }
        })
    }
}

/// Writes the rows as little-endian samples with no header.
pub fn write_r16(path: &Path, rows: impl Iterator<Item = Result<Vec<u16>>>) -> Result<()> {
    write_streamed(path, |file| {
        for row in rows {
            file.write_all(Vec::from_iter(row?.into_iter().map(u16::to_le_bytes)).as_flattened())?;
        }
        Ok(())
    })
}

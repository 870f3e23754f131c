//! TIFF and GeoTIFF heightmaps: the first band of the first image.

mod chunks;
mod coding;
mod gdal;
mod georeference;
mod lerc;
#[cfg(test)]
mod tests;
mod write;

use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use glam::BVec2;
use positioned_io::{Cursor, RandomAccessFile};
use tiff::TiffError;
use tiff::tags::Tag;

pub use self::chunks::Chunks;
use self::georeference::GeoTags;
pub use self::write::GeoTiffWriter;
use super::limits::{damaged, unreadable};
use super::{Data, Encoding, Heightmap, Units};
use crate::formats::input;

/// Each thread needs a decoder of its own. They share one open file, or a mosaic would run out of descriptors.
type Decoder = tiff::decoder::Decoder<BufReader<Cursor<Arc<RandomAccessFile>>>>;

pub fn open(path: &Path, file_bytes: u64, encoding: Option<Encoding>) -> Result<Heightmap> {
    let mut decoder = decoder(&shared_file(path)?)?;
    let mut chunks = Chunks::read(&mut decoder, file_bytes, encoding)?;
    let (size, tags) = (decoder.dimensions().map_err(explain)?.into(), GeoTags::read(&mut decoder)?);
    let coding = coding::read(&mut decoder, chunks.pixel.sample, tags.as_ref(), encoding)?;
    let turned = tags.and_then(GeoTags::georeference).map(|stored| stored.turned_north_up(chunks.image_size));
    let (georeference, flip) = turned.unzip();
    chunks.flip = flip.unwrap_or(BVec2::FALSE);
    chunks.is_inverted = coding.units == Units::Metres && is_white_zero(&mut decoder)?;
    let data = chunks.as_stream(&mut decoder)?.map_or(Data::Tiff(chunks), Data::Raw);
    Ok(Heightmap { georeference, ..Heightmap::new(size, coding, data)? })
}

fn shared_file(path: &Path) -> Result<Arc<RandomAccessFile>> {
    Ok(Arc::new(RandomAccessFile::try_new(input::open(path)?).map_err(input::explain)?))
}

fn decoder(file: &Arc<RandomAccessFile>) -> Result<Decoder> {
    Decoder::new(BufReader::with_capacity(1 << 16, Cursor::new(file.clone()))).map_err(explain)
}

fn is_white_zero(decoder: &mut Decoder) -> Result<bool> {
    Ok(integer(decoder, Tag::PhotometricInterpretation)? == Some(0))
}

/// Empty if the tag is absent.
fn integers(decoder: &mut Decoder, tag: Tag) -> Result<Vec<u64>> {
    Ok(decoder.find_tag_unsigned_vec(tag).map_err(explain)?.unwrap_or_default())
}

fn integer(decoder: &mut Decoder, tag: Tag) -> Result<Option<u64>> {
    Ok(integers(decoder, tag)?.first().copied())
}

/// Empty if the tag is absent.
fn doubles(decoder: &mut Decoder, tag: Tag) -> Result<Vec<f64>> {
    decoder.find_tag(tag).and_then(|value| value.map_or(Ok(Vec::new()), |value| value.into_f64_vec())).map_err(explain)
}

/// Empty if the tag is absent. Read as bytes, since the decoder refuses the Latin-1 that some writers use.
fn text(decoder: &mut Decoder, tag: Tag) -> Result<Vec<u8>> {
    let mut buffer = tiff::tags::ValueBuffer::empty(tiff::tags::Type::ASCII);
    decoder.image_ifd().find_tag_buf(tag, &mut buffer).map_err(explain)?;
    let bytes = buffer.as_bytes();
    Ok(bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].to_vec())
}

fn explain(error: TiffError) -> anyhow::Error {
    match error {
        TiffError::IoError(error) => unreadable("TIFF", error),
        TiffError::UnsupportedError(feature) => unsupported(&feature.to_string()),
        error => damaged("TIFF", error),
    }
}

fn unsupported(feature: &str) -> anyhow::Error {
    anyhow!(
        "this kind of TIFF cannot be read ({feature}); \
         convert it with gdal_translate -b 1 -ot Float32 -co COMPRESS=DEFLATE"
    )
}

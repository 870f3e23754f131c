//! TIFF and GeoTIFF heightmaps: the first band of the first image.

mod chunks;
mod gdal;
mod geokeys;
mod georeference;
mod heights;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::Path;

use anyhow::{Result, anyhow};
use tiff::TiffError;
use tiff::tags::Tag;

use self::chunks::Chunks;
use self::georeference::Georeference;
use self::heights::Heights;
use super::Heightmap;
use super::limits::TRUNCATED;
use crate::formats::input;

type Decoder = tiff::decoder::Decoder<BufReader<File>>;

pub fn read(path: &Path, file_bytes: u64) -> Result<Heightmap> {
    let mut decoder = open(path)?;
    let chunks = Chunks::read(&mut decoder, file_bytes)?;
    let georeference = Georeference::read(&mut decoder)?;
    let heights = Heights::read(&mut decoder, georeference.as_ref())?;
    let mut samples = chunks.decode(path, &heights)?;
    let [width, height] = chunks.image_size;
    if let Some(georeference) = &georeference {
        georeference.turn_north_up(&mut samples, width);
    }
    let spacing = georeference.and_then(|georeference| georeference.spacing_m([width, height]));
    Ok(Heightmap { width, height, samples, units: heights.units, spacing })
}

fn open(path: &Path) -> Result<Decoder> {
    Decoder::new(BufReader::with_capacity(1 << 16, input::open(path)?)).map_err(explain)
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
fn text(decoder: &mut Decoder, tag: Tag) -> Result<String> {
    let mut buffer = tiff::tags::ValueBuffer::empty(tiff::tags::Type::ASCII);
    decoder.image_ifd().find_tag_buf(tag, &mut buffer).map_err(explain)?;
    Ok(String::from_utf8_lossy(buffer.as_bytes()).trim_end_matches('\0').to_owned())
}

fn explain(error: TiffError) -> anyhow::Error {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => anyhow!(TRUNCATED),
        TiffError::UnsupportedError(feature) => unsupported(&feature.to_string()),
        error => anyhow!("its TIFF data is damaged ({error}); download or export it again"),
    }
}

fn unsupported(feature: &str) -> anyhow::Error {
    anyhow!(
        "this kind of TIFF cannot be read ({feature}); \
         convert it with gdal_translate -b 1 -ot Float32 -co COMPRESS=DEFLATE"
    )
}

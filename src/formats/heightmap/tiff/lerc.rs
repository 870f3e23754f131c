//! Chunks in Esri's Limited Error Raster Compression, which the TIFF decoder lacks. The layout is libtiff's.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use flate2::read::ZlibDecoder;
use tiff::tags::{ByteOrder, Tag};

use super::{Decoder, integers, unsupported};
use crate::formats::heightmap::limits::{check_decoded_bytes, damaged, unreadable};

pub const COMPRESSION: u64 = 34_887;
/// A version, then the compression that is applied on top.
const PARAMETERS: Tag = Tag::Unknown(50_674);

/// The code of the compression on top.
pub fn read_packing(decoder: &mut Decoder) -> Result<u64> {
    ensure!(decoder.byte_order() == ByteOrder::LittleEndian, unsupported("big-endian LERC"));
    Ok(integers(decoder, PARAMETERS)?.get(1).copied().unwrap_or_default())
}

/// The first band of the `length` bytes at `offset`, which hold at most `size` pixels of `bands`. Voids are NaN.
pub fn decode(
    decoder: &mut Decoder,
    packing: u64,
    [offset, length]: [u64; 2],
    size: [usize; 2],
    bands: usize,
) -> Result<Vec<f64>> {
    let explain = |error| unreadable("LERC", error);
    decoder.goto_offset_u64(offset).map_err(explain)?;
    let stored = decoder.inner().take(length);
    let reader: Box<dyn Read> = match packing {
        0 => Box::new(stored),
        1 => Box::new(ZlibDecoder::new(stored)),
        2 => Box::new(zstd::Decoder::new(stored).map_err(explain)?),
        _ => bail!(unsupported("LERC under an unknown compression")),
    };
    // At worst a blob holds its values plainly, with a mask and a header.
    let mut blob = Vec::new();
    reader
        .take((9 * bands * size[0]).saturating_mul(size[1]).saturating_add(1024) as u64)
        .read_to_end(&mut blob)
        .map_err(explain)?;

    let info = lerc_reader::inspect_first(&blob).map_err(|error| damaged("LERC", error))?;
    let fits = (info.width as usize, info.depth as usize) == (size[0], bands) && info.height as usize <= size[1];
    ensure!(fits, damaged("LERC", "a tile has the wrong size"));
    check_decoded_bytes((8 * bands * size[0]) as u64 * u64::from(info.height))?;
    let decoded = lerc_reader::decode_first_to_f64(&blob).map_err(|error| damaged("LERC", error))?;
    let is_valid = |index: usize| decoded.mask.as_ref().is_none_or(|mask| mask.get(index) != Some(&0));
    let values = decoded.pixels.iter().step_by(bands).enumerate();
    Ok(values.map(|(index, &value)| if is_valid(index) { value } else { f64::NAN }).collect())
}

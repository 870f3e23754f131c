//! Images that can only be decoded whole: JPEG, BMP, TGA and WebP. The first channel is the height.

use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::limits::{MAX_ZSTD_RATIO, TRUNCATED, check_claim, check_decoded_bytes, damaged, unreadable};
use super::pixel::Pixel;
use super::{Coding, Data, Encoding, Heightmap, Real, Rows, SampleType};
use crate::formats::input;

/// JPEG takes at least a bit for 64 pixels, and run-length coding at least a byte for 128.
const MAX_PIXELS_PER_BYTE: f64 = 512.0;

pub fn open(path: &Path, format: ImageFormat, file_bytes: u64, encoding: Option<Encoding>) -> Result<Heightmap> {
    check_decoded_bytes(file_bytes)?;
    let decoder = decoder(path, format)?;
    let size = decoder.dimensions().into();
    // WebP has no such bound, as a level tile takes a few bytes, so it gets a generous one.
    check_claim(
        size,
        file_bytes,
        if format == ImageFormat::WebP { MAX_ZSTD_RATIO as f64 } else { MAX_PIXELS_PER_BYTE },
    )?;
    ensure!(format != ImageFormat::Jpeg || last_scan_ends(path)?, TRUNCATED);
    let pixel = Pixel::native(SampleType::Unsigned(8), decoder.color_type().bytes_per_pixel().into()).encoded(encoding);
    Heightmap::new(size, Coding::plain(pixel.sample, encoding), Data::Picture(format, pixel))
}

pub fn rows<T: Real>(map: &Heightmap, format: ImageFormat, pixel: Pixel) -> Result<Rows<'_, T>> {
    let decoder = decoder(&map.files[0], format)?;
    decoded_whole(map, pixel, |pixels| {
        ensure!(decoder.total_bytes() == pixels.len() as u64, "it changed while it was read; open it again");
        decoder.read_image(pixels).map_err(explain)
    })
}

pub fn decoded_whole<T: Real>(
    map: &Heightmap,
    pixel: Pixel,
    decode: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Rows<'_, T>> {
    let row_bytes = map.width * pixel.bytes;
    check_decoded_bytes(row_bytes as u64 * map.height as u64)?;
    let mut pixels = vec![0; row_bytes * map.height];
    decode(&mut pixels)?;
    Ok(Box::new(move |first, out| {
        pixel.decode(&pixels[first * row_bytes..], out);
        Ok(())
    }))
}

fn decoder(path: &Path, format: ImageFormat) -> Result<impl ImageDecoder> {
    ImageReader::with_format(BufReader::new(input::open(path)?), format).into_decoder().map_err(explain)
}

/// The JPEG decoder makes up what is missing. The markers start a scan and end the image (ITU-T T.81, table B.1).
fn last_scan_ends(path: &Path) -> Result<bool> {
    let mut bytes = Vec::new();
    input::open(path)?.read_to_end(&mut bytes).map_err(input::explain)?;
    Ok(bytes.array_windows().rfind(|marker| matches!(marker, [0xFF, 0xDA | 0xD9])) == Some(&[0xFF, 0xD9]))
}

fn explain(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::IoError(error) => unreadable("image", error),
        error => damaged("image", error),
    }
}

//! PNG heightmaps: the first channel over its largest value, with no gamma.

use std::fs::File;
use std::io::{BufReader, ErrorKind};

use anyhow::{Context, Result, anyhow, ensure};
use image::codecs::png::PngDecoder;
use image::{ImageDecoder, ImageError, Limits};
use rayon::prelude::*;

use super::limits::{MAX_DEFLATE_RATIO, TRUNCATED, check_size, too_little_data, zeroed};
use super::{Heightmap, Units};

pub fn read(file: File, head: &[u8], file_bytes: u64) -> Result<Heightmap> {
    check_header(head, file_bytes)?;
    // These limits bind the decoder's own buffers, not the image.
    let decoder = PngDecoder::with_limits(BufReader::with_capacity(1 << 18, file), Limits::default());
    let decoder = decoder.map_err(explain)?;
    let (width, height) = (decoder.dimensions().0 as usize, decoder.dimensions().1 as usize);
    let pixel_bytes = usize::from(decoder.color_type().bytes_per_pixel());
    let has_16_bits = pixel_bytes > usize::from(decoder.color_type().channel_count());
    let mut pixels = zeroed(width * height * pixel_bytes)?;
    decoder.read_image(&mut pixels).map_err(explain)?;

    let mut samples: Vec<f32> = zeroed(width * height)?;
    samples.par_chunks_mut(width).zip(pixels.par_chunks(width * pixel_bytes)).for_each(|(samples, pixels)| {
        let row = samples.iter_mut().zip(pixels.chunks_exact(pixel_bytes));
        if has_16_bits {
            row.for_each(|(sample, pixel)| *sample = f32::from(u16::from_ne_bytes([pixel[0], pixel[1]])) / 65_535.0);
        } else {
            row.for_each(|(sample, pixel)| *sample = f32::from(pixel[0]) / 255.0);
        }
    });
    Ok(Heightmap { width, height, samples, units: Units::Normalized, spacing: None })
}

/// The decoder allocates rows before it reveals their size. IHDR is always first (PNG specification, 11.2).
fn check_header(head: &[u8], file_bytes: u64) -> Result<()> {
    let header = head.get(12..25).context(TRUNCATED)?;
    ensure!(header.starts_with(b"IHDR"), "its PNG header is damaged; download or export it again");
    let [width, height] = [1, 2].map(|word| u32::from_be_bytes(header.as_chunks().0[word]));
    check_size(width, height)?;
    let least_bytes = u64::from(width) * u64::from(height) * u64::from(header[12]) / 8;
    ensure!(least_bytes / MAX_DEFLATE_RATIO <= file_bytes, too_little_data(width, height));
    Ok(())
}

fn explain(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => anyhow!(TRUNCATED),
        error => anyhow!("its PNG data is damaged ({error}); download or export it again"),
    }
}

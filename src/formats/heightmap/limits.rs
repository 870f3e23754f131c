//! What every reader checks before it trusts a header, and the refusals that they share.

use std::fmt::Display;
use std::io::{self, ErrorKind};

use anyhow::{Result, anyhow, ensure};

const MIN_SIDE: u32 = 2;
/// Terrain tools export 2^n + 1 samples a side. GEBCO's grid of the whole Earth is 86,400 by 43,200.
const MAX_SIDE: u32 = 131_073;
const MAX_SAMPLES: u64 = 65_537 * 65_537;
/// Of pixels that can only be decoded together.
const MAX_DECODED_BYTES: u64 = 1 << 30;

/// At best, deflate codes 258 bytes in two bits (RFC 1951, 3.2.5).
pub const MAX_DEFLATE_RATIO: u64 = 1032;
/// A run-length block takes four bytes for 128 KiB (RFC 8878, 3.1.1.2).
pub const MAX_ZSTD_RATIO: u64 = 32_768;

pub const TRUNCATED: &str = "the file is truncated; download or export it again";
pub const ALL_VOID: &str = "it has no valid samples, only nodata; choose an area that the data covers";

/// Refuses a map with too few samples, or too many.
pub fn check_size(width: u32, height: u32) -> Result<()> {
    ensure!(
        width.min(height) >= MIN_SIDE,
        "it has only {width}x{height} samples; use a map of at least {MIN_SIDE}x{MIN_SIDE}"
    );
    ensure!(
        width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_SAMPLES,
        "its {width}x{height} samples are over the limit of {MAX_SIDE} a side and {MAX_SAMPLES} in all; \
         crop or downsample it"
    );
    Ok(())
}

/// Also checks the size. `samples_per_byte` is the most that the format's compression can reach.
pub fn check_claim([width, height]: [u32; 2], file_bytes: u64, samples_per_byte: f64) -> Result<()> {
    check_size(width, height)?;
    ensure!(
        f64::from(width) * f64::from(height) <= file_bytes as f64 * samples_per_byte,
        too_little_data(width, height)
    );
    Ok(())
}

pub fn check_decoded_bytes(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_DECODED_BYTES,
        "{} MiB of it would have to be decoded at once, over the limit of {} MiB; \
         convert it with gdal_translate -co TILED=YES input output.tif",
        bytes >> 20,
        MAX_DECODED_BYTES >> 20
    );
    Ok(())
}

pub fn too_little_data(width: impl Display, height: impl Display) -> anyhow::Error {
    anyhow!(
        "it holds too little data for the {width}x{height} samples that its header claims, \
         so it is truncated or damaged; download or export it again"
    )
}

pub fn damaged(format: &str, error: impl Display) -> anyhow::Error {
    let error = error.to_string();
    anyhow!("its {format} data is damaged ({}); download or export it again", error.trim().replace('\n', " "))
}

/// For an error from reading through a decoder.
pub fn unreadable(format: &str, error: io::Error) -> anyhow::Error {
    if error.kind() == ErrorKind::UnexpectedEof { anyhow!(TRUNCATED) } else { damaged(format, error) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_are_inclusive_and_above_real_data() {
        for (width, height) in [(2, 2), (2, 131_073), (65_537, 65_537), (86_400, 43_200)] {
            assert!(check_size(width, height).is_ok());
        }
        for (width, height) in [(0, 0), (9, 1), (131_074, 2), (65_538, 65_537), (u32::MAX, u32::MAX)] {
            assert!(check_size(width, height).is_err());
        }
    }
}

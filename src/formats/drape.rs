//! Pictures to lay over the terrain.

use std::path::Path;

use anyhow::{Context, Result};
use image::{ImageReader, Limits, RgbaImage};

/// The most that desktop GPUs all allow.
const MAX_SIDE: u32 = 16_384;

/// A PNG, JPEG, TIFF, TGA, BMP or WebP of at most 16,384 pixels a side, to stretch over a map.
pub fn read_drape(path: &Path) -> Result<RgbaImage> {
    let mut limits = Limits::no_limits();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    let read = || {
        let mut reader = ImageReader::open(path)?.with_guessed_format()?;
        reader.limits(limits);
        anyhow::Ok(reader.decode()?.into_rgba8())
    };
    read().with_context(|| {
        format!(
            "cannot drape {}, which must be a PNG, JPEG, TIFF, TGA, BMP or WebP of at most {MAX_SIDE} pixels a side",
            path.display()
        )
    })
}

//! OpenEXR heightmaps: one channel of the first part, at full resolution.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use exr::block::UncompressedBlock;
use exr::block::reader::Reader;
use exr::error::Error;
use exr::math::Vec2;
use exr::meta::attribute::{self, ChannelDescription};
use exr::meta::header::Header;
use rayon::prelude::*;

use super::limits::{MAX_ZSTD_RATIO, TRUNCATED, check_claim, check_decoded_bytes, damaged, unreadable};
use super::pixel::Pixel;
use super::{Coding, Data, Heightmap, Real, Rows, SampleType};
use crate::formats::input;

pub struct Channel {
    index: usize,
    pixel: Pixel,
}

pub fn open(path: &Path, file_bytes: u64) -> Result<Heightmap> {
    let reader = reader(path)?;
    let header: &Header = reader.headers().first().context(TRUNCATED)?;
    let size = [header.layer_size.0, header.layer_size.1].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
    // Some of its methods are a run-length coding and then deflate.
    check_claim(size, file_bytes, MAX_ZSTD_RATIO as f64)?;
    let block = header.max_block_pixel_size();
    let (block_width, block_rows) = (block.0.max(header.layer_size.0) as u64, block.1 as u64);
    check_decoded_bytes((block_width * block_rows).saturating_mul(header.channels.bytes_per_pixel as u64))?;

    let channels = header.channels.list.iter().enumerate();
    let (index, channel) = channels.min_by_key(|(_, channel)| rank(channel)).context(TRUNCATED)?;
    let sample = match channel.sample_type {
        attribute::SampleType::F16 => SampleType::Float(16),
        attribute::SampleType::F32 => SampleType::Float(32),
        attribute::SampleType::U32 => SampleType::Unsigned(32),
    };
    Heightmap::new(size, Coding::plain(sample, None), Data::Exr(Channel { index, pixel: Pixel::native(sample, 1) }))
}

/// Channels come in alphabetical order, which would put alpha and blue before red.
fn rank(channel: &ChannelDescription) -> u8 {
    match channel.name.to_string().to_ascii_lowercase().rsplit('.').next() {
        Some("height" | "elevation") => 0,
        Some("r" | "y") => 1,
        Some("a") => 3,
        _ => 2,
    }
}

impl Channel {
    pub fn rows<'a, T: Real>(&'a self, map: &'a Heightmap) -> Rows<'a, T> {
        // Blocks may be stored in any order, so each band looks up its own.
        Box::new(move |first, out| {
            let rows = first..first + out.len() / map.width;
            let reader = reader(&map.files[0])?;
            let meta = reader.meta_data().clone();
            let chunks = reader.filter_chunks(false, |_, _, block| {
                let (top, is_wanted) = (block.pixel_position.1, block.layer == 0 && block.level == Vec2(0, 0));
                is_wanted && top < rows.end && top + block.pixel_size.1 > rows.start
            });
            let chunks: Vec<_> = chunks.and_then(Iterator::collect).map_err(explain)?;
            let blocks = chunks.into_par_iter().map(|chunk| UncompressedBlock::decompress_chunk(chunk, &meta, false));
            let mut filled = 0;
            for block in blocks.collect::<Result<Vec<_>, _>>().map_err(explain)? {
                for line in block.lines(&meta.headers[0].channels) {
                    let (Vec2(x, y), count) = (line.location.position, line.location.sample_count);
                    if line.location.channel == self.index && rows.contains(&y) && x + count <= map.width {
                        self.pixel.decode(line.value, &mut out[(y - first) * map.width + x..][..count]);
                        filled += count;
                    }
                }
            }
            ensure!(filled == out.len(), damaged("EXR", "blocks are missing"));
            Ok(())
        })
    }
}

fn reader(path: &Path) -> Result<Reader<BufReader<File>>> {
    exr::block::read(BufReader::new(input::open(path)?), false).map_err(explain)
}

fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::Io(error) => unreadable("EXR", error),
        Error::NotSupported(feature) => {
            anyhow!("this kind of EXR cannot be read ({feature}); save it with ZIP compression")
        }
        error => damaged("EXR", error),
    }
}

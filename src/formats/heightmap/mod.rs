//! Heightmaps: grids of elevations in images, elevation files and mosaics of them.
//!
//! Opening one reads only its header. The samples are then read from north to south in bands, so that a map need
//! not fit in memory.

mod ascii;
mod coding;
mod exr;
mod format;
mod geo;
mod hgt;
mod limits;
mod mosaic;
mod picture;
mod pixel;
mod png;
mod raw;
mod summary;
#[cfg(test)]
pub(crate) mod tests;
mod tiff;

use std::path::PathBuf;

use anyhow::{Context, Result};
use glam::IVec2;
use serde::Deserialize;

pub use self::coding::{Coding, Real, SampleType, Units};
pub use self::format::extension;
pub use self::geo::{GeoKeys, Georeference};
pub use self::limits::check_size;
pub use self::png::write_png16;
pub use self::raw::write_r16;
pub use self::summary::{Summary, Tally};
pub use self::tiff::GeoTiffWriter;

/// Every band but the last has this many rows.
pub const BAND_ROWS: usize = 128;

/// What a file cannot say about itself.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Hints {
    /// The width and height of a file without a header.
    pub raw_size: Option<[u32; 2]>,
    /// For a colour picture that holds packed elevations.
    pub encoding: Option<Encoding>,
}

/// How a web map's tiles pack an elevation into red, green and blue.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    /// Mapbox's, in steps of 0.1 m
    TerrainRgb,
    /// Mapzen's, in steps of 1/256 m
    Terrarium,
}

/// At least 2x2 samples, in rows from the north-west corner.
pub struct Heightmap {
    /// Samples from west to east.
    pub width: usize,
    /// Samples from north to south.
    pub height: usize,
    /// What its stored values mean.
    pub coding: Coding,
    /// If the file says where it lies.
    pub georeference: Option<Georeference>,
    /// The file, or every tile of a mosaic.
    pub files: Vec<PathBuf>,
    data: Data,
}

/// What it takes to find the samples.
enum Data {
    Ascii,
    Exr(exr::Channel),
    Mosaic(Vec<mosaic::Tile>),
    Picture(image::ImageFormat, pixel::Pixel),
    Png(pixel::Pixel),
    Raw(raw::Stream),
    Tiff(tiff::Chunks),
}

/// Given a row's number, fills a buffer with whole rows from that one on. Each call goes on where the last stopped.
type Rows<'a, T> = Box<dyn FnMut(usize, &mut [T]) -> Result<()> + Send + 'a>;

impl Heightmap {
    /// One file in the format that its extension names, or adjoining tiles. A folder stands for the tiles in it.
    pub fn open(paths: &[PathBuf], hints: &Hints) -> Result<Self> {
        let open = |file: &PathBuf| format::open(file, hints).with_context(|| cannot_read(file.display()));
        match &mosaic::list(paths)?[..] {
            [file] => open(file),
            files => mosaic::join(files.iter().map(open).collect::<Result<_>>()?),
        }
    }

    /// In samples.
    pub fn size(&self) -> IVec2 {
        IVec2::new(self.width as i32, self.height as i32)
    }

    /// For messages.
    pub fn name(&self) -> String {
        match self.files.len() {
            1 => self.files[0].display().to_string(),
            count => format!("{} and the tiles beside it, {count} in all", self.files[0].display()),
        }
    }

    /// Ground metres between samples at the centre of the map: east-west, then north-south.
    pub fn spacing_m(&self) -> Option<[f64; 2]> {
        self.georeference.as_ref()?.spacing_m([self.width, self.height])
    }

    /// The latitude and longitude of the centre, in degrees.
    pub fn place(&self) -> Option<[f64; 2]> {
        self.georeference.as_ref()?.place([self.width, self.height])
    }

    /// Gives `take` the number of each band's first row and its stored values. NaN is a void, and all else is finite.
    pub fn for_each_band<T: Real>(&self, mut take: impl FnMut(usize, &mut [T]) -> Result<()> + Send) -> Result<()> {
        let mut rows = self.rows()?;
        let mut read = |first: usize, band: &mut Vec<T>| {
            band.resize(self.height.saturating_sub(first).min(BAND_ROWS) * self.width, T::zeroed());
            if band.is_empty() { Ok(()) } else { rows(first, band) }
        };
        let (mut band, mut next) = (Vec::new(), Vec::new());
        read(0, &mut band)?;
        for first in (0..self.height).step_by(BAND_ROWS) {
            // Most formats decode on one thread, which leaves the others to `take`.
            let (was_read, was_taken) = rayon::join(|| read(first + BAND_ROWS, &mut next), || take(first, &mut band));
            was_read.and(was_taken)?;
            std::mem::swap(&mut band, &mut next);
        }
        Ok(())
    }

    fn new([width, height]: [u32; 2], coding: Coding, data: Data) -> Result<Self> {
        limits::check_size(width, height)?;
        Ok(Self { width: width as usize, height: height as usize, coding, georeference: None, files: Vec::new(), data })
    }

    fn rows<T: Real>(&self) -> Result<Rows<'_, T>> {
        let rows = match &self.data {
            Data::Mosaic(tiles) => return Ok(mosaic::rows(tiles, self.width)),
            Data::Ascii => ascii::rows(self),
            Data::Exr(channel) => Ok(channel.rows(self)),
            Data::Picture(format, pixel) => picture::rows(self, *format, *pixel),
            Data::Png(pixel) => png::rows(self, *pixel),
            Data::Raw(stream) => stream.rows(self),
            Data::Tiff(chunks) => chunks.rows(self),
        };
        let mut rows = rows.with_context(|| cannot_read(self.name()))?;
        Ok(Box::new(move |first, out| {
            rows(first, out).with_context(|| cannot_read(self.name()))?;
            self.coding.mark_voids(out);
            Ok(())
        }))
    }
}

fn cannot_read(name: impl std::fmt::Display) -> String {
    format!("cannot read heightmap {name}")
}

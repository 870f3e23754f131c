//! Writes a world for other programs. Displacement, which lies between the samples, is never part of its terrain.

mod mesh;
mod objects;
mod rtin;
mod splats;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::import::{SourceFile, Survey};
use super::scale::Linear;
use super::store::Store;
use super::{Heights, World};
use crate::formats::heightmap::{self, BAND_ROWS, Coding, GeoTiffWriter, Georeference, SampleType};

/// What a world can be written as.
#[derive(Clone, Copy, PartialEq)]
pub enum ExportFormat {
    /// All of it, as a `.world`.
    World,
    /// The heights, with any georeference.
    GeoTiff,
    /// The heights, as 16-bit grey.
    Png,
    /// The heights, as 16-bit samples with no header.
    Raw,
    /// The terrain's triangles, as `.glb`.
    Mesh,
    /// The trees and props, as CSV.
    Objects,
}

impl ExportFormat {
    /// Each with what it is called and its extensions, the usual one first.
    pub const ALL: [(Self, &str, &[&str]); 6] = [
        (Self::GeoTiff, "GeoTIFF", &["tif", "tiff"]),
        (Self::Png, "16-bit heightmap", &["png"]),
        (Self::Raw, "Raw 16-bit heightmap", &["r16", "raw"]),
        (Self::Mesh, "Terrain mesh", &["glb"]),
        (Self::Objects, "Table of objects", &["csv"]),
        (Self::World, "Timberline world", &["world"]),
    ];

    /// By its extension. The error lists those that are known.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = heightmap::extension(path);
        let found = Self::ALL.iter().find(|(.., extensions)| extensions.contains(&&*extension));
        found.map(|&(format, ..)| format).with_context(|| {
            let known = Self::ALL.map(|(.., extensions)| extensions[0]).join(", .");
            format!("{}: its extension names no format that is exported; use one of .{known}", path.display())
        })
    }

    fn has_splats(self) -> bool {
        matches!(self, Self::GeoTiff | Self::Png | Self::Raw)
    }
}

impl World {
    /// In the format that the extension names. Returns a line that tells the user what the file holds.
    pub fn export(&self, path: &Path) -> Result<String> {
        self.export_within(path, None)
    }

    /// `error_m` is how far a mesh may lie above or below any sample.
    pub fn export_within(&self, path: &Path, error_m: impl Into<Option<f64>>) -> Result<String> {
        let (heights, size, format) = (&self.heights, self.heights.size(), ExportFormat::of(path)?);
        let mut holds = match format {
            ExportFormat::GeoTiff => write_geotiff(heights, path)?,
            ExportFormat::Png => {
                write_16_bits(heights, |rows| heightmap::write_png16(path, size.as_uvec2().into(), rows))?
            }
            ExportFormat::Raw => {
                let holds = write_16_bits(heights, |rows| heightmap::write_r16(path, rows))?;
                format!("{holds} --raw-size {}x{}", size.x, size.y)
            }
            ExportFormat::Mesh => mesh::write(heights, path, error_m.into())
                .with_context(|| format!("cannot export {}", path.display()))?,
            ExportFormat::Objects => objects::write(self, path)?,
            ExportFormat::World => {
                Store::create(path, self)?;
                let objects = self.forest.objects().len() + self.props.objects().len();
                format!("a world of {}x{} samples and {objects} objects", size.x, size.y)
            }
        };
        if format.has_splats() {
            let options = splats::write(self, path)?;
            if !options.is_empty() {
                holds += &format!("; its paint is in{options}");
            }
        }
        Ok(format!("{}: {holds}", path.display()))
    }

    /// Every file that an export to `path` might replace.
    pub fn exported_files(&self, path: &Path) -> Vec<PathBuf> {
        let has_splats = ExportFormat::of(path).is_ok_and(ExportFormat::has_splats) && !self.paint.cover.is_empty();
        let splats = (0..splats::MAX_FILES).filter(|_| has_splats).map(|number| splats::file(path, number));
        splats.chain([path.to_owned()]).collect()
    }
}

fn write_geotiff(heights: &Heights, path: &Path) -> Result<String> {
    let (size, source) = (heights.size(), heights.source.as_deref());
    // The pyramid has only 24 bits, so exact samples come from the source.
    if let Some(SourceFile { map, has_voids, .. }) = source.and_then(|source| source.file_of(heights)) {
        GeoTiffWriter::new(size.as_uvec2().into(), map.coding, map.georeference.clone(), *has_voids)
            .write(path, |write| map.for_each_band(|_, band: &mut [f64]| write(band)))?;
        return Ok(format!("{}x{} samples, exactly as in the source", size.x, size.y));
    }
    let (unknown, voids) = (Survey::default(), source.map_or(&[][..], |source| source.voids()));
    let Survey { georeference, nodata, .. } = source.map_or(&unknown, |source| &source.survey);
    // A nodata value that is now a height would punch holes.
    let [low_m, high_m] = heights.range_m().map(f64::from);
    let coding = Coding::metres(SampleType::Float(32), nodata.filter(|nodata| !(low_m..=high_m).contains(nodata)));
    let georeference = georeference.clone().unwrap_or_else(|| Georeference::local(heights.spacing_m(0)));
    GeoTiffWriter::new(size.as_uvec2().into(), coding, Some(georeference), !voids.is_empty()).write(path, |write| {
        (0..size.y).step_by(BAND_ROWS).enumerate().try_for_each(|(number, first)| {
            let mut band = heights.band(first)?;
            voids.get(number).into_iter().flatten().for_each(|void| void.reopen(&mut band));
            write(&Vec::from_iter(band.into_iter().map(f64::from)))
        })
    })?;
    Ok(format!("{}x{} heights in metres, as drawn", size.x, size.y))
}

type Rows16<'a> = &'a mut dyn Iterator<Item = Result<Vec<u16>>>;

fn write_16_bits(heights: &Heights, write: impl FnOnce(Rows16) -> Result<()>) -> Result<String> {
    // An image keeps its own black and white, and so every one of its levels, unless it was sculpted past them.
    let [lowest_m, highest_m] = heights.range_m();
    let image = heights.source.as_ref().and_then(|source| source.survey.black_and_white_m);
    let [low_m, high_m] =
        image.map_or([lowest_m, highest_m], |[black_m, white_m]| [black_m.min(lowest_m), white_m.max(highest_m)]);
    // Level ground still needs a range.
    let high_m = if high_m > low_m { high_m } else { low_m + 1.0 };
    let levels = Linear::between([low_m, high_m].map(f64::from), [0.5, f64::from(u16::MAX) + 0.5]);
    let (size, spacing_m) = (heights.size(), heights.spacing_m(0));
    write(
        &mut (0..size.y)
            .step_by(BAND_ROWS)
            .map(|first| Ok(heights.band(first)?.into_iter().map(|height_m| levels.of(height_m) as u16).collect())),
    )?;
    let spacing =
        if spacing_m.x == spacing_m.y { spacing_m.x.to_string() } else { format!("{}x{}", spacing_m.x, spacing_m.y) };
    Ok(format!(
        "{}x{} samples of 16 bits from {low_m} to {high_m} m; \
         open it with --height-range={low_m},{high_m} --spacing {spacing}",
        size.x, size.y
    ))
}

//! Writes the terrain for other programs. Displacement, which lies between the samples, is never part of it.

mod mesh;
mod rtin;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, bail};
use glam::IVec2;

use super::import::Source;
use super::scale::Linear;
use super::{Heights, World};
use crate::formats::heightmap::{self, BAND_ROWS, Coding, GeoTiffWriter, Georeference, SampleType, Units};
use crate::math::Rect;

impl World {
    /// In the format that the extension names. `error_m` is how far a mesh may lie above or below any sample.
    /// Returns a line that tells the user what the file holds.
    pub fn export_terrain(&self, path: &Path, error_m: impl Into<Option<f64>>) -> Result<String> {
        let (heights, size) = (&self.heights, self.heights.size());
        let holds = match heightmap::extension(path).as_str() {
            "tif" | "tiff" => write_geotiff(heights, path)?,
            "png" => write_16_bits(heights, |rows| heightmap::write_png16(path, size.as_uvec2().into(), rows))?,
            "r16" | "raw" => {
                let holds = write_16_bits(heights, |rows| heightmap::write_r16(path, rows))?;
                format!("{holds} --raw-size {}x{}", size.x, size.y)
            }
            "glb" => mesh::write(heights, path, error_m.into())
                .with_context(|| format!("cannot export {}", path.display()))?,
            _ => bail!("{}: its extension names no format for terrain; use .tif, .png, .r16 or .glb", path.display()),
        };
        Ok(format!("{}: {holds}", path.display()))
    }
}

fn write_geotiff(heights: &Heights, path: &Path) -> Result<String> {
    let (size, local) = (heights.size(), Georeference::local(heights.spacing_m(0)));
    let [low_m, high_m] = heights.range_m().map(f64::from);
    // A nodata value that is now a height would punch holes.
    let drawn = |nodata: Option<f64>| {
        Coding::metres(SampleType::Float(32), nodata.filter(|nodata| !(low_m..=high_m).contains(nodata)))
    };
    let Some(Source { map, scale, has_voids, .. }) = heights.source.as_deref() else {
        GeoTiffWriter::new(size.as_uvec2().into(), drawn(None), Some(local), false).write(path, |write| {
            (0..size.y)
                .step_by(BAND_ROWS)
                .try_for_each(|first| write(&Vec::from_iter(read_band(heights, first)?.into_iter().map(f64::from))))
        })?;
        return Ok(format!("{}x{} heights in metres", size.x, size.y));
    };
    // The pyramid has no voids and only 24 bits, so exact samples come from the source.
    let is_rescaled = scale.spacing_m.is_some() || scale.height_range_m.is_some();
    let (coding, georeference, holds) = if is_rescaled {
        let own = map.georeference.clone().filter(|_| scale.spacing_m.is_none());
        (
            drawn(map.coding.nodata),
            Some(own.map_or(local, Georeference::without_vertical_system)),
            "heights in metres, as drawn",
        )
    } else {
        (map.coding, map.georeference.clone(), "samples, exactly as in the source")
    };
    GeoTiffWriter::new(size.as_uvec2().into(), coding, georeference, *has_voids).write(path, |write| {
        map.for_each_band(|first, band: &mut [f64]| {
            if is_rescaled {
                let valid = band.iter_mut().zip(read_band(heights, first as i32)?);
                valid.filter(|(stored, _)| !stored.is_nan()).for_each(|(stored, height_m)| *stored = height_m.into());
            }
            write(band)
        })
    })?;
    Ok(format!("{}x{} {holds}", size.x, size.y))
}

type Rows16<'a> = &'a mut dyn Iterator<Item = Result<Vec<u16>>>;

fn write_16_bits(heights: &Heights, write: impl FnOnce(Rows16) -> Result<()>) -> Result<String> {
    // An image keeps its own black and white, and so every one of its levels.
    let image = heights.source.as_deref().filter(|source| {
        source.map.coding.units == Units::Normalized && matches!(source.map.coding.sample, SampleType::Unsigned(_))
    });
    let [low_m, high_m] =
        image.map_or(heights.range_m(), |image| image.metres.of_range([0.0, image.map.coding.sample.white() as f32]));
    // Level ground still needs a range.
    let high_m = if high_m > low_m { high_m } else { low_m + 1.0 };
    let levels = Linear::between([low_m, high_m].map(f64::from), [0.5, f64::from(u16::MAX) + 0.5]);
    let (size, spacing_m) = (heights.size(), heights.spacing_m(0));
    write(
        &mut (0..size.y).step_by(BAND_ROWS).map(|first| {
            Ok(read_band(heights, first)?.into_iter().map(|height_m| levels.of(height_m) as u16).collect())
        }),
    )?;
    let spacing =
        if spacing_m.x == spacing_m.y { spacing_m.x.to_string() } else { format!("{}x{}", spacing_m.x, spacing_m.y) };
    Ok(format!(
        "{}x{} samples of 16 bits from {low_m} to {high_m} m; \
         open it with --height-range={low_m},{high_m} --spacing {spacing}",
        size.x, size.y
    ))
}

/// The band of level 0 that starts at this row.
fn read_band(heights: &Heights, first: i32) -> Result<Vec<f32>> {
    let area = Rect::new(IVec2::new(0, first), heights.size().with_y(BAND_ROWS as i32)).clamped_to(heights.size());
    let mut samples = vec![0.0; area.size().element_product() as usize];
    heights.read(0, area, &mut samples);
    heights.check().map(|()| samples)
}

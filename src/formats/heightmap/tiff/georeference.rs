//! The tags that make a TIFF a GeoTIFF (OGC GeoTIFF 1.1).

use anyhow::Result;
use glam::{DAffine2, DVec2};
use tiff::tags::Tag;

use super::{Decoder, doubles, integers, text};
use crate::formats::heightmap::geo::{GeoKeys, Georeference};

pub struct GeoTags {
    pub keys: GeoKeys,
    grid: Option<Grid>,
}

struct Grid {
    model_from_raster: DAffine2,
    z_scale: f64,
    z_offset: f64,
}

impl GeoTags {
    /// `None` for a plain TIFF.
    pub fn read(decoder: &mut Decoder) -> Result<Option<Self>> {
        let keys = GeoKeys {
            directory: integers(decoder, Tag::GeoKeyDirectoryTag)?.into_iter().map(|value| value as u16).collect(),
            doubles: doubles(decoder, Tag::GeoDoubleParamsTag)?,
            text: text(decoder, Tag::GeoAsciiParamsTag)?,
        };
        let tiepoints = doubles(decoder, Tag::ModelTiepointTag)?;
        let grid = Grid::from_scale(&doubles(decoder, Tag::ModelPixelScaleTag)?, &tiepoints)
            .or(Grid::from_matrix(&doubles(decoder, Tag::ModelTransformationTag)?));
        Ok((grid.is_some() || !keys.is_empty() || !tiepoints.is_empty()).then_some(Self { keys, grid }))
    }

    /// The scale and offset of heights. As in GDAL they need a vertical system, or writers leave anything there.
    pub fn z_scale_and_offset(&self) -> Option<(f64, f64)> {
        let grid = self.grid.as_ref().filter(|grid| self.keys.has_vertical_crs() && grid.z_scale != 0.0)?;
        Some((grid.z_scale, grid.z_offset))
    }

    pub fn georeference(self) -> Option<Georeference> {
        Some(Georeference { keys: self.keys, model_from_raster: self.grid?.model_from_raster })
    }
}

impl Grid {
    fn from_scale(scale: &[f64], tiepoints: &[f64]) -> Option<Self> {
        let &[scale_x, scale_y] = scale.first_chunk().filter(|scale| !scale.contains(&0.0))?;
        let z_scale = scale.get(2).copied().unwrap_or_default();
        let [column, row, value, x, y, z] = tiepoints.first_chunk().copied().unwrap_or_default();
        let origin = DVec2::new(x - column * scale_x, y + row * scale_y);
        let model_from_raster = DAffine2::from_cols(DVec2::new(scale_x, 0.0), DVec2::new(0.0, -scale_y), origin);
        Some(Self { model_from_raster, z_scale, z_offset: z - value * z_scale })
    }

    fn from_matrix(matrix: &[f64]) -> Option<Self> {
        let [x, y, z, _] = matrix.as_chunks::<4>().0 else { return None };
        let model_from_raster = DAffine2::from_cols_array_2d(&[0, 1, 3].map(|column| [x[column], y[column]]));
        Some(Self { model_from_raster, z_scale: z[2], z_offset: z[3] })
    }
}

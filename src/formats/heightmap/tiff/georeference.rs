//! Where a GeoTIFF's grid lies: which way is north, and how far apart the samples are on the ground.

use anyhow::Result;
use tiff::tags::Tag;

use super::geokeys::{Coordinates, GeoKeys};
use super::{Decoder, doubles};
use crate::formats::heightmap::wgs84;

/// Anything outside this comes from a wrong coordinate system, or from a grid centred on a pole.
const PLAUSIBLE_SPACING_M: std::ops::Range<f64> = 1e-6..4e7;

pub struct Georeference {
    pub keys: GeoKeys,
    grid: Option<Grid>,
}

/// The affine map from raster to model coordinates (OGC GeoTIFF 1.1, annex B.6), with x east and y north.
struct Grid {
    origin: [f64; 2],
    column_step: [f64; 2],
    row_step: [f64; 2],
    z_scale: f64,
    z_offset: f64,
}

impl Georeference {
    /// `None` for a plain TIFF.
    pub fn read(decoder: &mut Decoder) -> Result<Option<Self>> {
        let keys = GeoKeys::read(decoder)?;
        let tiepoints = doubles(decoder, Tag::ModelTiepointTag)?;
        let grid = Grid::from_scale(&doubles(decoder, Tag::ModelPixelScaleTag)?, &tiepoints)
            .or(Grid::from_matrix(&doubles(decoder, Tag::ModelTransformationTag)?));
        Ok((grid.is_some() || !keys.is_empty() || !tiepoints.is_empty()).then_some(Self { keys, grid }))
    }

    pub fn turn_north_up(&self, samples: &mut [f32], width: usize) {
        let Some(grid) = &self.grid else { return };
        let (is_south_up, is_east_first) = (grid.row_step[1] > 0.0, grid.column_step[0] < 0.0);
        // Reversing everything flips both axes.
        if is_south_up {
            samples.reverse();
        }
        if is_south_up != is_east_first {
            samples.chunks_mut(width).for_each(<[f32]>::reverse);
        }
    }

    pub fn spacing_m(&self, [width, height]: [usize; 2]) -> Option<[f64; 2]> {
        let grid = self.grid.as_ref()?;
        let centre_y = grid.origin[1] + (width as f64 * grid.column_step[1] + height as f64 * grid.row_step[1]) / 2.0;
        let [east_m, north_m] = match self.keys.coordinates().unwrap_or_else(|| grid.likely_coordinates()) {
            Coordinates::Geographic { unit_rad } if (centre_y * unit_rad).to_degrees().abs() > 90.0 => return None,
            Coordinates::Geographic { unit_rad } => wgs84::metres_per_radian(centre_y * unit_rad).map(|m| m * unit_rad),
            Coordinates::WebMercator => wgs84::metres_per_web_mercator_metre(centre_y),
            Coordinates::Projected { unit_m } => [unit_m; 2],
        };
        let spacing = [grid.column_step, grid.row_step].map(|[x, y]| f64::hypot(x * east_m, y * north_m));
        spacing.iter().all(|metres| PLAUSIBLE_SPACING_M.contains(metres)).then_some(spacing)
    }

    /// The scale and offset of heights. As in GDAL they need a vertical system, or writers leave anything there.
    pub fn z_scale_and_offset(&self) -> Option<(f64, f64)> {
        let grid = self.grid.as_ref().filter(|grid| self.keys.has_vertical_crs() && grid.z_scale != 0.0)?;
        Some((grid.z_scale, grid.z_offset))
    }
}

impl Grid {
    fn from_scale(scale: &[f64], tiepoints: &[f64]) -> Option<Self> {
        let &[scale_x, scale_y] = scale.first_chunk().filter(|scale| !scale.contains(&0.0))?;
        let z_scale = scale.get(2).copied().unwrap_or_default();
        let [column, row, value, x, y, z] = tiepoints.first_chunk().copied().unwrap_or_default();
        Some(Self {
            origin: [x - column * scale_x, y + row * scale_y],
            column_step: [scale_x, 0.0],
            row_step: [0.0, -scale_y],
            z_scale,
            z_offset: z - value * z_scale,
        })
    }

    fn from_matrix(matrix: &[f64]) -> Option<Self> {
        let [x, y, z, _] = matrix.as_chunks::<4>().0 else { return None };
        let [column_step, row_step, origin] = [0, 1, 3].map(|column| [x[column], y[column]]);
        Some(Self { origin, column_step, row_step, z_scale: z[2], z_offset: z[3] })
    }

    /// For a file that names no system. No terrain is sampled finer than a centimetre, so such a step is in degrees.
    fn likely_coordinates(&self) -> Coordinates {
        let is_on_globe = self.origin[0].abs() <= 360.0 && self.origin[1].abs() <= 91.0;
        if is_on_globe && f64::hypot(self.row_step[0], self.row_step[1]) < 0.01 {
            Coordinates::Geographic { unit_rad: f64::to_radians(1.0) }
        } else {
            Coordinates::Projected { unit_m: 1.0 }
        }
    }
}

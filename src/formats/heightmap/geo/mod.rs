//! Where a grid lies: how far apart its samples are on the ground, and on which part of the Earth.

mod keys;
mod wgs84;

use glam::{BVec2, DAffine2, DMat2, DVec2};

use self::keys::Coordinates;
pub use self::keys::{FOOT_M, GeoKeys, US_SURVEY_FOOT_M};

/// Anything outside this comes from a wrong coordinate system, or from a grid centred on a pole.
const PLAUSIBLE_SPACING_M: std::ops::Range<f64> = 1e-6..4e7;
/// Headers round their numbers, so two tiles of one grid may disagree by this share of a cell.
const MAX_MISALIGNMENT: f64 = 0.1;

/// Where a map lies on the Earth.
#[derive(Clone)]
pub struct Georeference {
    /// The system that model coordinates are in.
    pub keys: GeoKeys,
    /// As in OGC GeoTIFF 1.1, annex B.6, with x east and y north. The keys say whether raster (0, 0) is the first
    /// sample or the corner of its cell.
    pub model_from_raster: DAffine2,
}

impl Georeference {
    /// In metres from the first sample, at no place on Earth.
    pub fn local(spacing_m: DVec2) -> Self {
        Self::upright(GeoKeys::local_points(), DVec2::ZERO, spacing_m)
    }

    /// For heights that are no longer those of the file.
    pub fn without_vertical_system(self) -> Self {
        Self { keys: self.keys.horizontal(), ..self }
    }

    /// Columns run east and rows south.
    pub(super) fn upright(keys: GeoKeys, origin: DVec2, step: DVec2) -> Self {
        let steps = DMat2::from_diagonal(step.with_y(-step.y));
        Self { keys, model_from_raster: DAffine2::from_mat2_translation(steps, origin) }
    }

    /// The same grid, counted from another column and row.
    pub(super) fn starting_at(self, cell: DVec2) -> Self {
        Self { model_from_raster: self.model_from_raster * DAffine2::from_translation(cell), ..self }
    }

    /// The same ground from its north-west corner, and whether the columns and the rows must be reversed for that.
    pub(super) fn turned_north_up(self, size: [usize; 2]) -> (Self, BVec2) {
        let DMat2 { x_axis: column_step, y_axis: row_step } = self.model_from_raster.matrix2;
        let flip = BVec2::new(column_step.x < 0.0, row_step.y > 0.0);
        let far_corner = DVec2::select(flip, 2.0 * self.centre(size), DVec2::ZERO);
        let mut turned = self.starting_at(far_corner);
        turned.model_from_raster *= DAffine2::from_scale(DVec2::select(flip, DVec2::NEG_ONE, DVec2::ONE));
        (turned, flip)
    }

    /// The column and row of `other` at which this grid of `size` starts, if both are parts of one grid.
    pub(super) fn offset_in(&self, other: &Self, size: [usize; 2]) -> Option<DVec2> {
        let other_from_own = other.model_from_raster.inverse() * self.model_from_raster;
        let in_other = |cell: DVec2| other_from_own.transform_point2(cell + self.first_sample()) - other.first_sample();
        let (offset, [width, height]) = (in_other(DVec2::ZERO).round(), size.map(|side| side as f64));
        let corners = [DVec2::ZERO, DVec2::X * width, DVec2::Y * height];
        let is_aligned = corners.iter().all(|&cell| in_other(cell).abs_diff_eq(offset + cell, MAX_MISALIGNMENT));
        (is_aligned && self.keys.may_be_the_same_system(&other.keys)).then_some(offset)
    }

    pub(super) fn spacing_m(&self, size: [usize; 2]) -> Option<[f64; 2]> {
        let y = self.model_from_raster.transform_point2(self.centre(size)).y;
        let unit_m = DVec2::from(match self.coordinates() {
            Coordinates::Geographic { unit_rad } if (y * unit_rad).to_degrees().abs() > 90.0 => return None,
            Coordinates::Geographic { unit_rad } => wgs84::metres_per_radian(y * unit_rad).map(|m| m * unit_rad),
            Coordinates::WebMercator => wgs84::metres_per_web_mercator_metre(y),
            Coordinates::Projected { unit_m } => [unit_m; 2],
        });
        let spacing = [0, 1].map(|axis| (self.model_from_raster.matrix2.col(axis) * unit_m).length());
        spacing.iter().all(|metres| PLAUSIBLE_SPACING_M.contains(metres)).then_some(spacing)
    }

    pub(super) fn place(&self, size: [usize; 2]) -> Option<[f64; 2]> {
        let centre = self.model_from_raster.transform_point2(self.centre(size));
        let [latitude, longitude] = match self.coordinates() {
            Coordinates::Geographic { unit_rad } => [centre.y * unit_rad, centre.x * unit_rad],
            Coordinates::WebMercator => wgs84::of_web_mercator(centre),
            Coordinates::Projected { unit_m } => wgs84::of_utm(centre * unit_m, self.keys.utm_zone()?),
        }
        .map(f64::to_degrees);
        let longitude = (longitude + 180.0).rem_euclid(360.0) - 180.0;
        (latitude.abs() <= 90.0 && longitude.is_finite()).then_some([latitude, longitude])
    }

    /// In raster coordinates.
    fn first_sample(&self) -> DVec2 {
        DVec2::splat(if self.keys.pixel_is_point() { 0.0 } else { 0.5 })
    }

    /// In raster coordinates.
    fn centre(&self, size: [usize; 2]) -> DVec2 {
        self.first_sample() + (DVec2::from(size.map(|side| side as f64)) - 1.0) / 2.0
    }

    fn coordinates(&self) -> Coordinates {
        // With no system named: no terrain is sampled finer than a centimetre, so such a step is in degrees.
        let DAffine2 { matrix2, translation } = self.model_from_raster;
        let is_on_globe = translation.x.abs() <= 360.0 && translation.y.abs() <= 91.0;
        self.keys.coordinates().unwrap_or(if is_on_globe && matrix2.y_axis.length() < 0.01 {
            Coordinates::Geographic { unit_rad: f64::to_radians(1.0) }
        } else {
            Coordinates::Projected { unit_m: 1.0 }
        })
    }
}

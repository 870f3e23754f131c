//! The size, strength and edge of a tool, and the mark that it makes on a grid.

use anyhow::{Result, ensure};
use glam::{DVec2, IVec2};

use super::field::{Field, eased, samples_between};
use crate::world::Heights;

/// In samples of the heights. A dab of this size takes about a tenth of a second.
const MAX_RADIUS_SAMPLES: f64 = 1024.0;
/// Wherever its centre is, a brush of this size covers a sample well.
pub(super) const MIN_RADIUS_SAMPLES: f64 = 1.25;

/// The round footprint of a stroke.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Brush {
    /// Its effect has faded to nothing this far from its middle.
    pub radius_m: f64,
    /// From 0 to 1. The pace of a stroke goes by its square, which leaves room for fine work.
    pub strength: f64,
    /// The share of the radius that gets the whole strength.
    pub hardness: f64,
}

impl Default for Brush {
    fn default() -> Self {
        Self { radius_m: 20.0, strength: 0.5, hardness: 0.2 }
    }
}

impl Brush {
    /// A larger brush acts as one of this radius.
    pub fn max_radius_m(heights: &Heights) -> f64 {
        MAX_RADIUS_SAMPLES * heights.spacing_m(0).min_element()
    }

    /// How fast it raises the ground at its centre. Hills then grow alike in shape, whatever their size.
    pub fn rise_m_per_s(&self, heights: &Heights) -> f64 {
        let radius_m = self.radius_m.min(Self::max_radius_m(heights));
        0.8 * self.strength.powi(2) * radius_m.max(MIN_RADIUS_SAMPLES * heights.spacing_m(0).min_element())
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { radius_m, strength, hardness } = *self;
        ensure!(radius_m > 0.0 && radius_m.is_finite(), "the brush's radius is {radius_m} m; make it more than 0");
        for (name, share) in [("strength", strength), ("hardness", hardness)] {
            ensure!((0.0..=1.0).contains(&share), "the brush's {name} is {share}; keep it between 0 and 1");
        }
        Ok(())
    }

    /// At a distance from its centre, in radii.
    pub(super) fn weight(&self, radii: f64) -> f64 {
        eased(((1.0 - radii) / (1.0 - self.hardness).max(1e-6)) as f32).into()
    }

    /// Its weights on a grid of `size` samples.
    pub(super) fn footprint(&self, at: DVec2, spacing_m: DVec2, size: IVec2) -> Field {
        let (centre, radius) = (at / spacing_m, (self.radius_m / spacing_m).max(DVec2::splat(MIN_RADIUS_SAMPLES)));
        let mut field = Field::filled(samples_between(centre - radius, centre + radius, size), 0.0);
        // An edge that is thinner than a sample would be jagged.
        let steepness = (1.0 - self.hardness).recip().min(radius.min_element()) as f32;
        let [across, down] = [0, 1].map(|axis| {
            let squared = |cell: i32| ((f64::from(cell) - centre[axis]) / radius[axis]).powi(2) as f32;
            Vec::from_iter((field.area.min[axis]..field.area.max[axis]).map(squared))
        });
        for (row, down) in field.values.chunks_exact_mut(across.len().max(1)).zip(down) {
            for (weight, across) in row.iter_mut().zip(&across) {
                *weight = eased((1.0 - (across + down).sqrt()) * steepness);
            }
        }
        field
    }
}

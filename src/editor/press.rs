//! A brush without a hand: one dab, as an edit.

use anyhow::Result;
use glam::DVec2;

use super::coat::{Coat, Pigment};
use super::sculpt::{self, Shaping};
use super::stroke::Dab;
use super::{Action, Brush, planting};
use crate::world::{Edit, World};

/// Holding a brush still.
pub struct Press {
    pub action: Action,
    pub brush: Brush,
    pub seconds: f64,
    /// What `Action::Flatten` levels to.
    pub level_m: f32,
    /// Chooses the pattern of `Action::Noise`.
    pub seed: i32,
}

impl Press {
    /// `at` is an x and a z. `number` seeds the rain, and what is scattered or erased.
    pub fn edit(&self, world: &World, at: DVec2, number: i32) -> Result<Option<Edit>> {
        self.brush.check()?;
        let brush = Brush { radius_m: self.brush.radius_m.min(Brush::max_radius_m(&world.heights)), ..self.brush };
        let dab = Dab { brush, at, seconds: self.seconds, number };
        let sculpted = |shaping| Ok(sculpt::dab(&world.heights, shaping, &dab));
        let coated = |pigment| {
            let mut coat = Coat::new(world, pigment, brush.radius_m);
            coat.dab(world, &dab).map(|_| coat.flush(world))
        };
        match &self.action {
            _ if brush.strength == 0.0 => Ok(None),
            Action::Raise => sculpted(Shaping::Raise(1.0)),
            Action::Lower => sculpted(Shaping::Raise(-1.0)),
            Action::Smooth => sculpted(Shaping::Smooth),
            Action::Flatten => sculpted(Shaping::Flatten(self.level_m)),
            Action::Noise => sculpted(Shaping::Noise(self.seed)),
            Action::Erode => sculpted(Shaping::Erode),
            Action::Paint(material) => coated(Pigment::Material(*material)),
            Action::Tint(colour) => coated(Pigment::Tint(*colour)),
            Action::Scatter { kinds, spacing_m } => planting::scatter(world, kinds, *spacing_m, &dab).map(Some),
            Action::Erase => Ok(Some(planting::erase(world, &dab))),
        }
    }
}

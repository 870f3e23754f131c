//! A drag of a brush. Its dabs follow a clock of their own, so the frame rate has no part in what it does.

use anyhow::{Result, ensure};
use glam::DVec2;

use super::brush::MIN_RADIUS_SAMPLES;
use super::coat::{Coat, Pigment};
use super::sculpt::{self, Shaping};
use super::{Brush, Session, planting};
use crate::math::random;
use crate::world::Heights;

const TICK_S: f64 = 1.0 / 60.0;
/// A brush over more samples than this dabs less often and more deeply, so that a frame never falls behind.
const SAMPLES_A_TICK: f64 = 200_000.0;
const LONGEST_TICK_S: f64 = 0.5;
/// A press does at once what holding for this long does.
const CLICK_S: f64 = 0.1;
/// However fast the brush moves, crossing one radius does what holding for this long does.
const CROSSING_S: f64 = 0.12;
/// Dabs further apart than this would show as beads.
const STEP_RADII: f64 = 0.25;
const MAX_DABS_A_TICK: f64 = 48.0;
/// Dabs are placed on a grid this fine, which hides how the frames rounded the path.
const GRAIN_M: f64 = 1.0 / 4096.0;

/// What a brush does.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Heaps the ground up.
    Raise,
    /// Digs it down.
    Lower,
    /// Evens out bumps.
    Smooth,
    /// To the height where the stroke began.
    Flatten,
    /// Roughens the ground.
    Noise,
    /// Weathers it with rain.
    Erode,
    /// With no material, back to the rules.
    Paint(Option<usize>),
    /// sRGB. White takes a tint away.
    Tint([u8; 3]),
    /// Plants trees and props.
    Scatter {
        /// Each new object is one of these.
        kinds: Vec<Kind>,
        /// The distance to keep between them.
        spacing_m: f64,
    },
    /// Trees and props.
    Erase,
}

/// A kind of object, by its index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// In the world's forest.
    Tree(u32),
    /// In the world's props.
    Prop(u32),
}

impl Action {
    /// For a button, and for its step in the history.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Raise => "Raise",
            Self::Lower => "Lower",
            Self::Smooth => "Smooth",
            Self::Flatten => "Flatten",
            Self::Noise => "Noise",
            Self::Erode => "Erode",
            Self::Paint(_) => "Paint",
            Self::Tint(_) => "Tint",
            Self::Scatter { .. } => "Scatter",
            Self::Erase => "Erase",
        }
    }
}

pub(super) struct Dab {
    pub brush: Brush,
    pub at: DVec2,
    /// It does what holding the brush for this long does.
    pub seconds: f64,
    /// Differs from dab to dab, also between strokes.
    pub number: i32,
}

impl Dab {
    /// How far it takes a process that has `rate` per second at full strength. At 1, about a third is left to do.
    pub fn dose(&self, rate: f64) -> f64 {
        rate * self.brush.strength.powi(2) * self.seconds
    }

    /// The share of the way that such a process goes.
    pub fn share(&self, rate: f64) -> f64 {
        -(-self.dose(rate)).exp_m1()
    }
}

enum Tool {
    Sculpt(Shaping),
    Coat(Box<Coat>),
    Scatter(Vec<Kind>, f64),
    Erase,
}

impl Tool {
    /// A smaller brush acts as one of this radius.
    fn least_radius_m(&self, heights: &Heights) -> f64 {
        match self {
            Self::Sculpt(_) => MIN_RADIUS_SAMPLES * heights.spacing_m(0).min_element(),
            Self::Coat(coat) => MIN_RADIUS_SAMPLES * heights.spacing_m(coat.level).min_element(),
            Self::Scatter(..) | Self::Erase => 0.0,
        }
    }
}

/// One drag of a brush, laid down as a row of dabs.
pub struct Stroke {
    name: &'static str,
    tool: Tool,
    /// The latest, or the first while it is still to be made.
    dab: Dab,
    has_begun: bool,
    /// Where the last call left the brush, and how long after the latest dab.
    at: DVec2,
    since_s: f64,
}

impl Stroke {
    /// `at` is an x and a z. The first `extend` makes the first dab there.
    pub fn begin(session: &Session, action: Action, mut brush: Brush, at: DVec2) -> Self {
        let (world, name, number) = (session.world(), action.name(), session.revision() as i32);
        brush.radius_m = brush.radius_m.clamp(0.0, Brush::max_radius_m(&world.heights));
        let coat = |pigment| Tool::Coat(Coat::new(world, pigment, brush.radius_m).into());
        let tool = match action {
            Action::Raise => Tool::Sculpt(Shaping::Raise(1.0)),
            Action::Lower => Tool::Sculpt(Shaping::Raise(-1.0)),
            Action::Smooth => Tool::Sculpt(Shaping::Smooth),
            Action::Flatten => Tool::Sculpt(Shaping::Flatten(world.heights.height_at(0, at) as f32)),
            Action::Noise => Tool::Sculpt(Shaping::Noise(random(at.as_ivec2(), number).to_bits() as i32)),
            Action::Erode => Tool::Sculpt(Shaping::Erode),
            Action::Paint(material) => coat(Pigment::Material(material)),
            Action::Tint(colour) => coat(Pigment::Tint(colour)),
            Action::Scatter { kinds, spacing_m } => Tool::Scatter(kinds, spacing_m),
            Action::Erase => Tool::Erase,
        };
        Self { name, tool, dab: Dab { brush, at, seconds: CLICK_S, number }, has_begun: false, at, since_s: 0.0 }
    }

    /// The brush has gone straight to `to` in the `seconds` since the last call. A stall counts as half a second.
    /// The caller ends the stroke with `Session::finish`.
    pub fn extend(&mut self, session: &mut Session, to: DVec2, seconds: f64) -> Result<()> {
        self.dab.brush.check()?;
        let is_sound = to.is_finite() && self.at.is_finite() && seconds >= 0.0;
        ensure!(is_sound, "a stroke cannot go from {} to {to} in {seconds} s; begin it again", self.at);
        if !std::mem::replace(&mut self.has_begun, true) {
            self.press(session)?;
            self.flush(session)?;
        }
        let (spacing_m, seconds) = (session.world().heights.spacing_m(0), seconds.min(LONGEST_TICK_S));
        let radius_m = self.dab.brush.radius_m.max(self.tool.least_radius_m(&session.world().heights));
        let ticks = (2.0 * radius_m / spacing_m).element_product() / SAMPLES_A_TICK;
        let tick_s = (TICK_S * ticks.max(1.0)).min(LONGEST_TICK_S);
        // The dabs of a fast drag have a budget too: three ticks' worth of samples.
        let most_dabs = (3.0 / ticks).floor().clamp(2.0, MAX_DABS_A_TICK);
        let from = std::mem::replace(&mut self.at, to);
        self.since_s += seconds;
        // The slack is for frames that add up to a tick but for rounding.
        while self.since_s > tick_s - 1e-9 {
            self.since_s -= tick_s;
            let (start, end) = (self.dab.at, to.lerp(from, (self.since_s / seconds.max(1e-9)).clamp(0.0, 1.0)));
            let radii = start.distance(end) / radius_m;
            let dabs = (radii / STEP_RADII - 1e-6).ceil().clamp(1.0, most_dabs);
            self.dab.seconds = (tick_s / dabs).max(CROSSING_S * (radii / dabs).min(1.0));
            for dab in 1..=dabs as u32 {
                self.dab.at = (start.lerp(end, f64::from(dab) / dabs) / GRAIN_M).round() * GRAIN_M;
                self.press(session)?;
            }
            self.flush(session)?;
        }
        Ok(())
    }

    fn press(&mut self, session: &mut Session) -> Result<()> {
        self.dab.number = self.dab.number.wrapping_add(1);
        let (world, dab) = (session.world(), &self.dab);
        let edit = match &mut self.tool {
            _ if dab.brush.strength == 0.0 => None,
            Tool::Sculpt(shaping) => sculpt::dab(&world.heights, *shaping, dab),
            Tool::Coat(coat) => coat.dab(world, dab)?,
            Tool::Scatter(kinds, spacing_m) => Some(planting::scatter(world, kinds, *spacing_m, dab)?),
            Tool::Erase => Some(planting::erase(world, dab)),
        };
        edit.map_or(Ok(()), |edit| session.apply(self.name, edit))
    }

    fn flush(&mut self, session: &mut Session) -> Result<()> {
        let edit = if let Tool::Coat(coat) = &mut self.tool { coat.flush(session.world()) } else { None };
        edit.map_or(Ok(()), |edit| session.apply(self.name, edit))
    }
}

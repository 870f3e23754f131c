//! What there is to draw, and where it is seen from. Nothing here knows about the GPU.
//!
//! Lengths are metres; X is east, Y up and Z south. Height sample (col, row) lies at (col, row) times the spacing.

pub mod almanac;
mod camera;
pub mod cast;
pub mod decals;
pub mod edit;
mod export;
pub mod forest;
mod framing;
mod grid;
pub mod ground;
mod hamlet;
mod heights;
mod horizons;
mod import;
mod mountains;
mod paging;
pub mod paint;
mod picking;
pub mod population;
pub mod props;
mod pyramid;
mod relief;
mod rocks;
mod scale;
mod shared;
pub mod store;
mod subdivision;
mod sun;

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, IVec2};

pub use camera::{Camera, Lens};
pub use edit::{Change, Delta, Dirty, Edit, Merger, Thing};
pub use export::ExportFormat;
pub use forest::Forest;
pub use grid::index_in;
pub use heights::Heights;
pub use horizons::Horizons;
pub use paging::Storage;
pub use population::Object;
pub use props::{Prop, Props};
pub use relief::Relief;
pub use rocks::rock;
pub use scale::{MAX_HEIGHT_M, SPACING_RANGE_M, Scale};
pub use shared::Shared;
pub use sun::Sun;

use crate::cache::Entry;
pub use crate::formats::effect;
use almanac::{Moment, Place};
use decals::Decals;
use effect::Effect;
use ground::Ground;
use paint::Paint;

/// The built-in lake's level, as a share of the relief.
const LAKE_SHARE: f32 = 0.015;

/// A clone shares all that is large with the original, until either is written to.
#[derive(Clone)]
pub struct World {
    /// The terrain, which sets the map's size.
    pub heights: Heights,
    /// The kinds of tree, and where each stands.
    pub forest: Forest,
    /// Every other model, likewise.
    pub props: Props,
    /// Pictures over the whole map.
    pub drape: Shared<Drape>,
    /// The ground's materials and their rules, if they are not the built-in ones.
    pub own_ground: Option<Arc<Ground>>,
    /// Materials and tints that override the rules.
    pub paint: Paint,
    /// Water stands at this height all over the map.
    pub water_m: Option<f64>,
    /// Pictures that are projected onto the ground and what stands on it.
    pub decals: Shared<Decals>,
    /// In the order in which they are applied to its pictures.
    pub effects: Shared<Vec<Effect>>,
    /// It is saved with the world. A renderer goes by its shot instead.
    pub setting: Setting,
    /// What edits have changed since [`World::take_dirty`].
    pub dirty: Dirty,
}

/// How a world is lit and first seen. What is left out has a default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Setting {
    /// A fixed one.
    pub sun: Option<Sun>,
    /// The date and time, from which the sun and the moon follow.
    pub moment: Option<Moment>,
    /// Where on the Earth the sky is seen from.
    pub place: Option<Place>,
    /// The dust in the air, as a multiple of a clear day's.
    pub haze: Option<f32>,
    /// From 0 for none to 1.
    pub clouds: Option<f32>,
    /// From trough to crest.
    pub waves_m: Option<f32>,
    /// The eye and its target.
    pub view: Option<(DVec3, DVec3)>,
}

/// Pictures that are stretched over the whole map, north up.
#[derive(Clone, Default)]
pub struct Drape {
    /// sRGB. The ground's own look shows where it is clear.
    pub colour: Option<image::RgbaImage>,
    /// Of the whole terrain: red is east, green north and blue up.
    pub normals: Option<image::RgbaImage>,
}

impl Setting {
    /// The part of it that all users of a world have in common.
    pub fn without_view(self) -> Self {
        Self { view: None, ..self }
    }
}

impl World {
    /// With nothing on the ground.
    pub fn bare(heights: Heights) -> Self {
        Self {
            forest: Forest::default(),
            props: Props::default(),
            drape: Shared::default(),
            own_ground: None,
            paint: Paint::new(heights.size(), heights.top_level()),
            water_m: None,
            decals: Shared::default(),
            effects: vec![Effect::under_water(), Effect::bloom()].into(),
            setting: Setting::default(),
            dirty: Dirty::default(),
            heights,
        }
    }

    /// The built-in materials are generated when they are first asked for.
    pub fn ground(&self) -> Arc<Ground> {
        self.own_ground.clone().unwrap_or_else(Ground::built_in)
    }

    /// By their numbers. It is quicker than asking `ground`, which may have pictures to generate.
    pub fn material_names(&self) -> Vec<String> {
        let own = self.own_ground.as_ref().map(|ground| ground.materials.iter().map(|own| own.name.clone()).collect());
        own.unwrap_or_else(|| Ground::built_in_names().to_vec())
    }

    /// The height of the ground under `point`, or of the water if that is higher.
    pub fn surface_under(&self, point: DVec3) -> f64 {
        self.heights.ground_under(point).max(self.water_m.unwrap_or(f64::MIN))
    }

    /// Level ground to the horizon, or nearly, to show one thing on.
    pub fn plain() -> Self {
        Self::bare(Heights::new(IVec2::splat(1025), DVec2::splat(8.0), 0.0, |_| 0.0))
    }

    /// Eroded mountains around a lake, which need no file. The same seed gives the same world. The last one's
    /// heights are kept in the user's cache folder.
    pub fn built_in(seed: u64, scale: &Scale) -> Result<Self> {
        let samples = Entry::generated("mountains.bin", seed).or_make(|| mountains::generate(seed));
        let size = IVec2::splat(mountains::SIDE as i32);
        let range_m = [f32::min, f32::max].map(|pick| samples.iter().copied().fold(f32::NAN, pick));
        let fit = scale.fit_generated(range_m, mountains::SPACING_M)?;
        let metres = |cell: IVec2| fit.metres.of(samples[(cell.y * size.x + cell.x) as usize]);
        let world = Self::bare(Heights::new(size, fit.spacing_m, fit.displacement_m, metres));
        let [low_m, high_m] = world.heights.range_m();
        Ok(Self { water_m: Some((low_m + LAKE_SHARE * (high_m - low_m)).into()), ..world })
    }
}

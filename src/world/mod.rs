//! What there is to draw, and where it is seen from. Nothing here knows about the GPU.
//!
//! Lengths are metres; X is east, Y up and Z south. Height sample (col, row) lies at (col, row) times the spacing.

mod camera;
mod export;
pub mod forest;
mod framing;
mod grid;
mod hamlet;
mod heights;
mod import;
mod mountains;
mod paging;
pub mod population;
pub mod props;
mod pyramid;
mod relief;
mod rocks;
mod scale;
mod subdivision;
mod sun;

use anyhow::Result;
use glam::{DVec2, IVec2};

pub use camera::{Camera, Lens};
pub use forest::Forest;
pub use heights::Heights;
pub use paging::Storage;
pub use population::Object;
pub use props::{Prop, Props};
pub use relief::Relief;
pub use rocks::rock;
pub use scale::{MAX_HEIGHT_M, SPACING_RANGE_M, Scale};
pub use sun::Sun;

pub struct World {
    pub heights: Heights,
    pub forest: Forest,
    pub props: Props,
    pub drape: Drape,
}

/// Pictures that are stretched over the whole map, north up.
#[derive(Default)]
pub struct Drape {
    /// sRGB. The ground's own look shows where it is clear.
    pub colour: Option<image::RgbaImage>,
    /// Of the whole terrain: red is east, green north and blue up.
    pub normals: Option<image::RgbaImage>,
}

impl World {
    /// With nothing on the ground.
    pub fn bare(heights: Heights) -> Self {
        Self { heights, forest: Forest::default(), props: Props::default(), drape: Drape::default() }
    }

    /// Level ground to the horizon, or nearly, to show one thing on.
    pub fn plain() -> Self {
        Self::bare(Heights::new(IVec2::splat(1025), DVec2::splat(8.0), 0.0, |_| 0.0))
    }

    /// Eroded mountains that need no file. The same seed gives the same world.
    pub fn built_in(seed: u64, scale: &Scale) -> Result<Self> {
        let (samples, size) = (mountains::generate(seed), IVec2::splat(mountains::SIDE as i32));
        let range_m = [f32::min, f32::max].map(|pick| samples.iter().copied().fold(f32::NAN, pick));
        let fit = scale.fit_generated(range_m, mountains::SPACING_M)?;
        let metres = |cell: IVec2| fit.metres.of(samples[(cell.y * size.x + cell.x) as usize]);
        Ok(Self::bare(Heights::new(size, fit.spacing_m, fit.displacement_m, metres)))
    }
}

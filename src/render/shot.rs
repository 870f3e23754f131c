//! Everything that a picture depends on, besides the world.

use super::shaders::*;
use super::{DEPTH_FORMAT, SCENE_FORMAT};
use crate::gpu::{Blend, DepthTest, RasterDesc};
use crate::world::{Camera, Sun};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
#[repr(u32)]
pub enum Show {
    /// The finished picture
    #[default]
    Lit = SHOW_LIT,
    /// The heights from above, black to white, north up
    Map = SHOW_MAP,
    /// The sun's visibility: white lit, black shadowed
    Shadow = SHOW_SHADOW,
    /// The tessellator's triangles over the lit picture
    Wireframe = SHOW_WIREFRAME,
    /// A colour for each level of tiles, chequered by patch
    Lod = SHOW_LOD,
    /// A colour for each shadow cascade, and grey beyond them
    Cascades = SHOW_CASCADES,
    /// The shading normals: X, Y, Z as red, green, blue
    Normals = SHOW_NORMALS,
    /// How often each pixel is shaded: brown once, then orange, yellow, and white for eight times
    Overdraw = SHOW_OVERDRAW,
}

impl Show {
    /// The view that this one is drawn over.
    pub(super) fn under(self) -> Option<Self> {
        (self == Self::Wireframe).then_some(Self::Lit)
    }

    /// How a pipeline draws this view into the scene.
    pub(super) fn target<'a>(self) -> RasterDesc<'a> {
        let (blend, depth) = match self {
            Self::Wireframe => (Blend::Over, DepthTest::ReadOnly),
            Self::Overdraw => (Blend::Add, DepthTest::Write),
            _ => (Blend::Replace, DepthTest::Write),
        };
        RasterDesc {
            colour: Some((SCENE_FORMAT, blend)),
            depth: Some((DEPTH_FORMAT, depth)),
            wireframe: self == Self::Wireframe,
            // Lines must win over the surface that they lie in.
            slope_bias: if self == Self::Wireframe { 1.5 } else { 0.0 },
            ..RasterDesc::default()
        }
    }

    /// Whether the scene holds light, with a sky, to be tone-mapped. Otherwise it holds display values on black.
    pub(super) fn is_radiance(self) -> bool {
        matches!(self, Self::Lit | Self::Wireframe)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum GroundStyle {
    /// Grass, stones, rock and snow, by slope and height
    #[default]
    Materials,
    /// A plain colour for each height
    Palette,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    pub camera: Camera,
    pub sun: Sun,
    pub show: Show,
    pub ground: GroundStyle,
    /// For the wind.
    pub seconds: f64,
}

/// The default is the one quality that every command and every device gets. The others are there to check it against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    #[default]
    Standard,
    /// Every sample of the data is a vertex, every tree has all its leaves, and shadows are drawn anew each frame.
    Reference,
    /// Within their range, the cascades get no help from the sweep.
    CascadesAlone,
}

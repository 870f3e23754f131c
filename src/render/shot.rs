//! Everything that a picture depends on, besides the world.

use glam::DQuat;

use super::shaders::*;
use crate::world::almanac::Moon;
use crate::world::{Camera, Setting, Sun};

/// The picture, or a view that shows how it is made.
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
    /// Whether the scene holds light, with a sky, to be tone-mapped. Otherwise it holds display values on black.
    pub(super) fn is_radiance(self) -> bool {
        matches!(self, Self::Lit | Self::Wireframe)
    }
}

/// What colours the terrain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum GroundStyle {
    /// Materials, as they are painted and by slope and height
    #[default]
    Materials,
    /// A plain colour for each height
    Palette,
}

/// How edges are smoothed. Only [`Show::Lit`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum AntiAliasing {
    /// One sample a pixel
    Off,
    /// A cheap pass over the finished picture
    Fxaa,
    /// Four samples a pixel, with alpha to coverage for leaves
    #[default]
    Msaa,
}

/// The state of the air and the water.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weather {
    /// The dust in the air, as a multiple of a clear day's.
    pub haze: f32,
    /// From 0 for none to 1.
    pub clouds: f32,
    /// From trough to crest.
    pub waves_m: f32,
}

impl Weather {
    /// It stays as it is in whatever `setting` leaves open.
    pub fn under(self, setting: &Setting) -> Self {
        Self {
            haze: setting.haze.unwrap_or(self.haze),
            clouds: setting.clouds.unwrap_or(self.clouds),
            waves_m: setting.waves_m.unwrap_or(self.waves_m),
        }
    }
}

impl Default for Weather {
    fn default() -> Self {
        Self { haze: 1.0, clouds: 0.4, waves_m: 0.08 }
    }
}

/// Everything that a picture depends on, besides the world and its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    /// Where it is seen from.
    pub camera: Camera,
    /// Below the horizon, it makes night.
    pub sun: Sun,
    /// Without one, the night has no moonlight.
    pub moon: Option<Moon>,
    /// From J2000 equatorial coordinates.
    pub world_from_stars: DQuat,
    /// Haze, clouds and waves.
    pub weather: Weather,
    /// The picture itself, or a debug view.
    pub show: Show,
    /// Materials, or colours by height.
    pub ground: GroundStyle,
    /// Whether blades grow near the eye.
    pub grass: bool,
    /// With MSAA, a picture has no distances.
    pub aa: AntiAliasing,
    /// Added to the automatic exposure.
    pub exposure_stops: f32,
    /// For the wind, the waves and the props' clips.
    pub seconds: f64,
}

impl Shot {
    /// With no moon, and the defaults for the rest.
    pub fn new(camera: Camera, sun: Sun) -> Self {
        Self {
            camera,
            sun,
            moon: None,
            // The pole star stands in the north, half way up.
            world_from_stars: DQuat::from_rotation_x(-135_f64.to_radians()),
            weather: Weather::default(),
            show: Show::default(),
            ground: GroundStyle::default(),
            grass: true,
            aa: AntiAliasing::default(),
            exposure_stops: 0.0,
            seconds: 0.0,
        }
    }

    /// What casts the shadows: the sun, or once it has set the moon. Until dusk is over the moon's are too faint to
    /// see, so nothing shows of the change.
    pub fn light(&self) -> Sun {
        self.moon.filter(|_| self.sun.elevation_degrees <= 0.0).map_or(self.sun, |moon| moon.at)
    }

    /// The debug views show values, which must not be blended.
    pub(super) fn is_smoothed_by(&self, aa: AntiAliasing) -> bool {
        self.aa == aa && self.show == Show::Lit
    }
}

/// The default is the one quality that every command and every device gets. The others are there to check it against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    /// Detail goes by size on the screen.
    #[default]
    Standard,
    /// Every sample of the data is a vertex, every tree has all its leaves, and shadows are drawn anew each frame.
    Reference,
    /// Within their range, the cascades get no help from the sweep.
    CascadesAlone,
}

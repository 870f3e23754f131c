//! What a component file may say.

use std::collections::HashMap;

use glam::DVec3;
use serde::Deserialize;
use toml::Spanned;

pub type Parts = Vec<Spanned<Part>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub parts: Parts,
    pub groups: HashMap<String, Parts>,
    #[serde(alias = "colors")]
    pub colours: HashMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    #[serde(rename = "box")]
    pub cuboid: Option<Triple>,
    pub sphere: Option<Triple>,
    pub cylinder: Option<Triple>,
    pub cone: Option<Triple>,
    pub portal: Option<[f32; 2]>,
    #[serde(rename = "use")]
    pub used: Option<String>,
    pub parts: Parts,
    pub interior: bool,

    pub sides: Option<usize>,
    pub taper: Option<f32>,
    pub along: Option<Axis>,
    /// Each is the middle's x and y, then the width and height.
    pub holes: Vec<[f32; 4]>,

    pub at: Option<Places>,
    pub turn: Option<Triple>,
    pub scale: Option<Triple>,
    pub repeat: Option<Repeat>,
    pub mirror: Option<Axis>,

    #[serde(alias = "color")]
    pub colour: Option<String>,
    pub metallic: Option<f32>,
    pub roughness: Option<f32>,
    pub glow: Option<f32>,
    pub glass: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a number or [x, y, z]")]
pub enum Triple {
    One(f64),
    Three([f64; 3]),
}

impl Triple {
    /// A lone number is multiplied by `axes`.
    pub fn or_along(self, axes: DVec3) -> DVec3 {
        match self {
            Self::One(value) => axes * value,
            Self::Three(values) => values.into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected [x, y, z] or a list of them")]
pub enum Places {
    One([f64; 3]),
    Several(Vec<[f64; 3]>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    pub count: u32,
    #[serde(default)]
    pub step: [f64; 3],
    pub turn: Option<Triple>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    #[serde(alias = "X")]
    X,
    #[serde(alias = "Y")]
    Y,
    #[serde(alias = "Z")]
    Z,
}

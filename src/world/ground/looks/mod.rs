//! The built-in looks.

use glam::Vec3;

use super::field::Field;
use super::layers::Layers;

pub type Look = fn(usize) -> Layers;

pub const ALL: [(&str, Look); 16] = [
    ("meadow", |side| mottled(side, Vec3::new(0.085, 0.115, 0.035))),
    ("lush-grass", |side| mottled(side, Vec3::new(0.04, 0.075, 0.022))),
    ("dry-grass", |side| mottled(side, Vec3::new(0.19, 0.16, 0.075))),
    ("moss", |side| mottled(side, Vec3::new(0.06, 0.085, 0.02))),
    ("forest-floor", |side| mottled(side, Vec3::new(0.085, 0.055, 0.03))),
    ("dirt", |side| mottled(side, Vec3::new(0.15, 0.105, 0.065))),
    ("mud", |side| mottled(side, Vec3::new(0.07, 0.05, 0.033))),
    ("gravel", |side| mottled(side, Vec3::new(0.21, 0.19, 0.165))),
    ("scree", |side| mottled(side, Vec3::new(0.21, 0.2, 0.18))),
    ("rock", |side| mottled(side, Vec3::new(0.2, 0.185, 0.165))),
    ("cliff", |side| mottled(side, Vec3::new(0.12, 0.11, 0.1))),
    ("snow", |side| mottled(side, Vec3::new(0.82, 0.82, 0.82))),
    ("sand", |side| mottled(side, Vec3::new(0.36, 0.3, 0.2))),
    ("pebbles", |side| mottled(side, Vec3::new(0.2, 0.185, 0.16))),
    ("cobbles", |side| mottled(side, Vec3::new(0.16, 0.15, 0.135))),
    ("asphalt", |side| mottled(side, Vec3::new(0.06, 0.06, 0.062))),
];

fn mottled(side: usize, colour: Vec3) -> Layers {
    let height = Field::noise(side, [16, 512], 0.7, 1);
    let albedo = height.map(|z| colour * (1.0 + 0.15 * z));
    Layers { albedo, normal: height.normals(0.002), height, roughness: Field::even(side, 0.85) }
}

//! Pictures and lights that are projected onto whatever lies inside their boxes.

mod built_in;
mod resample;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec2, DVec3, EulerRot, Quat, Vec3};
use image::RgbaImage;
use rustc_hash::FxHashMap;

use self::built_in::{BUILT_IN, BuiltIn};
use crate::formats::models::linear_from_srgb;
use crate::formats::{DecalRow, DecalTable, read_decal_picture};

/// Every decal's picture is resampled to this many a side.
pub const DECAL_TEXELS: u32 = 512;
/// In one world.
pub const MAX_DECALS: usize = 100_000;
/// In one world. Any number of decals can share one.
pub const MAX_DECAL_PICTURES: usize = 64;
const WHITE: [u8; 3] = [255; 3];

/// What a decal does to the surfaces in its box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecalKind {
    /// Colours them before they are lit.
    Paint,
    /// Unlit, like a selection ring.
    Mark,
    /// Shines on them.
    Light {
        /// How strongly.
        lux: f32,
    },
}

/// A picture that is projected onto whatever lies in a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decal {
    /// The centre of its box.
    pub position: DVec3,
    /// It projects along its -Y, and the picture's top is its -Z.
    pub rotation: Quat,
    /// The whole width, depth and length.
    pub size_m: Vec3,
    /// An index into [`Decals::pictures`].
    pub picture: u32,
    /// Linear.
    pub colour: Vec3,
    /// Paint, a mark or a light.
    pub kind: DecalKind,
}

/// What decals project.
#[derive(Clone)]
pub struct DecalPicture {
    /// A built-in's name, or a file's full path.
    pub name: String,
    /// `DECAL_TEXELS` square, in sRGB with straight alpha. Clear texels have colour too, so mips get no dark fringe.
    pub texels: Arc<RgbaImage>,
}

/// A world's decals, and the pictures that they share.
#[derive(Clone, Default)]
pub struct Decals {
    /// Later ones lie over earlier ones.
    pub placed: Vec<Decal>,
    /// At most [`MAX_DECAL_PICTURES`].
    pub pictures: Vec<DecalPicture>,
    /// Those that pictures were read from.
    pub files: Vec<PathBuf>,
}

/// Of the pictures that need no file.
pub fn built_in_names() -> [&'static str; BUILT_IN.len()] {
    BUILT_IN.map(|built_in| built_in.name)
}

impl Decals {
    /// The number of a built-in picture, or else of a file relative to the folder `beside`. Each is loaded once.
    pub fn picture(&mut self, name: &str, beside: &Path) -> Result<u32> {
        if let Some(built_in) = BuiltIn::named(name) {
            return self.number(built_in.name, || Ok(built_in.paint()));
        }
        // The table may have been written on Windows.
        let mut spellings = [name, &name.replace('\\', "/")].map(|name| beside.join(name)).into_iter();
        let Some(file) = spellings.find_map(|path| path.canonicalize().ok()) else {
            let names = built_in_names().join(", ");
            bail!("there is no picture {:?}; check the path, or use one of {names}", beside.join(name));
        };
        let number = self.number(&file.to_string_lossy(), || Ok(resample::fitted(&read_decal_picture(&file)?)))?;
        if !self.files.contains(&file) {
            self.files.push(file);
        }
        Ok(number)
    }

    /// Places every row or none. `ground_at` gives the height at an x and z, or `None` off the map.
    pub fn add(&mut self, table: &DecalTable, beside: &Path, ground_at: impl Fn(DVec2) -> Option<f64>) -> Result<()> {
        if let Some(row) = table.rows.get(MAX_DECALS.saturating_sub(self.placed.len())) {
            bail!("line {}: this is one more than the limit of {MAX_DECALS} decals; remove some", row.line);
        }
        let (mut numbers, mut placed) = (FxHashMap::default(), Vec::with_capacity(table.rows.len()));
        for row @ DecalRow { line, image, x, z, .. } in &table.rows {
            let Some(y) = row.y.or_else(|| ground_at(DVec2::new(*x, *z))) else {
                bail!("line {line}: there is no ground at x {x}, z {z}; move it onto the map, or fill in y");
            };
            if !numbers.contains_key(image) {
                numbers.insert(image, self.picture(image, beside).with_context(|| format!("line {line}"))?);
            }
            placed.push(Decal::of(row, y, numbers[image]));
        }
        self.placed.append(&mut placed);
        Ok(())
    }

    fn number(&mut self, name: &str, make: impl FnOnce() -> Result<RgbaImage>) -> Result<u32> {
        if let Some(known) = self.pictures.iter().position(|picture| picture.name == name) {
            return Ok(known as u32);
        }
        ensure!(
            self.pictures.len() < MAX_DECAL_PICTURES,
            "{name:?} is one more than the limit of {MAX_DECAL_PICTURES} pictures; use fewer, and vary their colour"
        );
        self.pictures.push(DecalPicture { name: name.to_owned(), texels: Arc::new(make()?) });
        Ok(self.pictures.len() as u32 - 1)
    }
}

impl Decal {
    /// A built-in picture brings its own colour and kind, unless the row gives them.
    pub fn of(row: &DecalRow, y: f64, picture: u32) -> Self {
        let (kind, colour) = BuiltIn::named(&row.image).map_or((DecalKind::Paint, WHITE), |own| (own.kind, own.colour));
        let [yaw, pitch, roll] = row.angles_degrees.to_array().map(f32::to_radians);
        Self {
            position: DVec3::new(row.x, y, row.z),
            rotation: Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll),
            size_m: row.size_m,
            picture,
            colour: linear_from_srgb(Vec3::from(row.colour.unwrap_or(colour).map(f32::from)) / 255.0),
            kind: row.lux.map_or(kind, |lux| DecalKind::Light { lux }),
        }
    }
}

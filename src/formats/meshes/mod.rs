//! Writes textured triangle meshes.

mod glb;
mod obj;

use std::io::Cursor;

use anyhow::Result;
use glam::{Vec2, Vec3};
use image::{ImageFormat, RgbaImage};

pub use glb::write_glb;
pub use obj::write_obj;

/// Triangles with one material. Lengths are metres and Y is up.
pub struct Part<'a> {
    pub name: &'static str,
    pub positions: Vec<Vec3>,
    /// Of unit length.
    pub normals: Vec<Vec3>,
    /// V runs down the texture.
    pub uvs: Vec<Vec2>,
    /// What the colour is multiplied by.
    pub shades: Vec<f32>,
    pub indices: &'a [u32],
    pub colour: &'a RgbaImage,
    pub normal_map: Option<&'a RgbaImage>,
    /// Two-sided, and cut out where alpha is under a half.
    pub is_foliage: bool,
}

fn png(image: &RgbaImage) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}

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
    /// Of its material.
    pub name: &'static str,
    /// One for each vertex, as in the other lists.
    pub positions: Vec<Vec3>,
    /// Of unit length.
    pub normals: Vec<Vec3>,
    /// V runs down the texture.
    pub uvs: Vec<Vec2>,
    /// What the colour is multiplied by.
    pub shades: Vec<f32>,
    /// Three a triangle.
    pub indices: &'a [u32],
    /// An sRGB texture.
    pub colour: &'a RgbaImage,
    /// In tangent space.
    pub normal_map: Option<&'a RgbaImage>,
    /// Two-sided, and cut out where alpha is under a half.
    pub is_foliage: bool,
}

fn png(image: &RgbaImage) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}

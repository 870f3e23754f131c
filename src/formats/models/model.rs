//! Models as plain data. Lengths are metres, Y is up, and every node's transform has been applied.

use std::sync::Arc;

use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};

use super::Image;
use super::rig::Rig;
use crate::math::Aabb;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
    /// V runs down the texture.
    pub uvs: [Vec2; 2],
    /// Linear. It multiplies the material's.
    pub colour: Vec4,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    pub image: Arc<Image>,
    pub wrap: [Wrap; 2],
    /// Whether its texels are meant to show as squares when magnified.
    pub is_blocky: bool,
    /// Which of a vertex's `uvs` it takes, and what is done to them.
    pub uv_set: usize,
    pub transform: Affine2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Alpha {
    #[default]
    Opaque,
    /// Cut out where alpha is under this.
    Mask(f32),
    Blend,
}

/// glTF's metallic-roughness model. Colours are linear, and each texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub colour: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: Alpha,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    /// sRGB, with alpha.
    pub colour_map: Option<Texture>,
    /// Roughness in green, metalness in blue.
    pub finish_map: Option<Texture>,
    /// In tangent space, with Y up the texture. The tangents come from the texture coordinates as it is drawn.
    pub normal_map: Option<Texture>,
    /// In red.
    pub occlusion_map: Option<Texture>,
    /// sRGB.
    pub emissive_map: Option<Texture>,
}

impl Default for Material {
    /// Plain white and matt.
    fn default() -> Self {
        Self {
            colour: Vec4::ONE,
            metallic: 0.0,
            roughness: 0.8,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: Alpha::Opaque,
            is_double_sided: false,
            is_unlit: false,
            colour_map: None,
            finish_map: None,
            normal_map: None,
            occlusion_map: None,
            emissive_map: None,
        }
    }
}

/// One node's triangles of one material.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    /// All are finite, and all are used.
    pub vertices: Vec<Vertex>,
    /// Three a triangle, anticlockwise seen from outside. There is at least one.
    pub indices: Vec<u32>,
    pub material: Arc<Material>,
    /// The largest mesh of the nearest node above that has any. It comes earlier in the list.
    pub parent: Option<usize>,
    /// The interior that it belongs to.
    pub interior: Option<usize>,
}

/// Meshes that are seen only from within their bounds, or through an opening.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interior {
    pub openings: Vec<Opening>,
}

/// A window or a doorway. It is not drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    /// A rectangle around it: its middle, and half of each side.
    pub middle: Vec3,
    pub half_sides: [Vec3; 2],
    /// Of unit length, away from the interior.
    pub outward: Vec3,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub meshes: Vec<Mesh>,
    pub interiors: Vec<Interior>,
    /// Where the positions count from. Survey coordinates would be too large for their precision.
    pub origin: DVec3,
    /// How many the file has.
    pub animations: usize,
    /// If any of them can be played.
    pub rig: Option<Arc<Rig>>,
}

impl Model {
    pub fn triangles(&self) -> usize {
        self.meshes.iter().map(|mesh| mesh.indices.len() / 3).sum()
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(
            self.meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| self.origin + vertex.position.as_dvec3()),
        )
    }
}

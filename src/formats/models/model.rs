//! Models as plain data. Lengths are metres, Y is up, and every node's transform has been applied.

use std::sync::Arc;

use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};

use super::Image;
use super::rig::Rig;
use crate::math::Aabb;

/// A corner of a model's triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    /// Metres from the model's `origin`, with Y up.
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
    /// V runs down the texture.
    pub uvs: [Vec2; 2],
    /// Linear. It multiplies the material's.
    pub colour: Vec4,
}

/// What a texture shows outside 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The same again.
    #[default]
    Repeat,
    /// The same, with every second copy turned over.
    Mirror,
    /// Its edge.
    Clamp,
}

/// A picture, and how it is laid on a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// Shared with other textures.
    pub image: Arc<Image>,
    /// Along U and V.
    pub wrap: [Wrap; 2],
    /// Whether its texels are meant to show as squares when magnified.
    pub is_blocky: bool,
    /// Which of a vertex's `uvs` it takes, and what is done to them.
    pub uv_set: usize,
    /// Applied to those coordinates before the fetch.
    pub transform: Affine2,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// Cut out where alpha is under this.
    Mask(f32),
    /// Lets what is behind show through.
    Blend,
}

/// glTF's metallic-roughness model. Colours are linear, and each texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The base colour, with alpha.
    pub colour: Vec4,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 for a mirror to 1.
    pub roughness: f32,
    /// The light that it gives off.
    pub emissive: Vec3,
    /// Multiplies the X and Y of the normal map.
    pub normal_scale: f32,
    /// From 0, which ignores the occlusion map, to 1.
    pub occlusion_strength: f32,
    /// For the alpha of its colour.
    pub alpha: Alpha,
    /// Otherwise it is not seen from behind.
    pub is_double_sided: bool,
    /// Shows its colour whatever the light.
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
    /// Shared with other meshes.
    pub material: Arc<Material>,
    /// The largest mesh of the nearest node above that has any. It comes earlier in the list.
    pub parent: Option<usize>,
    /// The interior that it belongs to.
    pub interior: Option<usize>,
}

/// Meshes that are seen only from within their bounds, or through an opening.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interior {
    /// The ways to see in.
    pub openings: Vec<Opening>,
}

/// A window or a doorway. It is not drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    /// A rectangle around it: its middle, and half of each side.
    pub middle: Vec3,
    /// From the middle to two edges that meet.
    pub half_sides: [Vec3; 2],
    /// Of unit length, away from the interior.
    pub outward: Vec3,
}

/// What every model format is read into: meshes in one space, in metres with Y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// With their nodes' transforms applied.
    pub meshes: Vec<Mesh>,
    /// Meshes refer to these by index.
    pub interiors: Vec<Interior>,
    /// Where the positions count from. Survey coordinates would be too large for their precision.
    pub origin: DVec3,
    /// How many the file has.
    pub animations: usize,
    /// If any of them can be played.
    pub rig: Option<Arc<Rig>>,
}

impl Model {
    /// In all of its meshes.
    pub fn triangles(&self) -> usize {
        self.meshes.iter().map(|mesh| mesh.indices.len() / 3).sum()
    }

    /// Of the rest pose, with `origin` added.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(
            self.meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| self.origin + vertex.position.as_dvec3()),
        )
    }
}

//! Models as plain data. Lengths are metres and Y is up.

use glam::{Vec3, Vec4};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    pub position: Vec3,
    /// Of unit length.
    pub normal: Vec3,
    /// Linear. It multiplies the material's.
    pub colour: Vec4,
}

/// glTF's metallic-roughness model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// Linear.
    pub colour: Vec4,
    pub metallic: f32,
    pub roughness: f32,
}

/// Triangles with one material.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    /// Three a triangle, anticlockwise seen from outside.
    pub indices: Vec<u32>,
    pub material: Material,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub meshes: Vec<Mesh>,
}

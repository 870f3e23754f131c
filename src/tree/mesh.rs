//! A grown tree as plain data. Lengths are metres, Y is up, and the trunk leaves the ground at the origin.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use image::RgbaImage;

/// Of bark or of leaves.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Metres from where the trunk leaves the ground.
    pub position: Vec3,
    /// The share of the sky's light that gets here: 1 outside the crown, less within it.
    pub openness: f32,
    /// For leaves it leans out of the crown, whichever side of the card is seen.
    pub normal: Vec3,
    /// How freely the wind moves it: 0 in the trunk, 1 at the tips of the leaves.
    pub looseness: f32,
    /// V runs down the texture.
    pub uv: Vec2,
}

/// Triangles, or a cage's quads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// What `indices` refers to.
    pub vertices: Vec<Vertex>,
    /// Anticlockwise seen from outside: three a triangle, or in a cage four a quad.
    pub indices: Vec<u32>,
}

/// One level of detail.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Level {
    /// The trunk and the branches.
    pub bark: Mesh,
    /// Two-sided cards.
    pub leaves: Mesh,
}

/// Colours are sRGB. Leaves are cut out where alpha is under a half.
#[derive(Clone, Debug, PartialEq)]
pub struct Textures {
    /// It repeats both ways. U runs around the branch and V along it.
    pub bark: RgbaImage,
    /// In tangent space, as glTF has it.
    pub bark_normals: RgbaImage,
    /// For the first level's cards: one leafy twig, from its base at the middle of the bottom edge.
    pub spray: RgbaImage,
    /// For the larger cards of the other levels: a mass of such twigs, about the middle.
    pub clump: RgbaImage,
}

/// A grown tree, ready to be drawn or exported.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    /// Quads for the tessellator to round. It goes with the first level's leaves.
    pub cage: Mesh,
    /// About 20,000, 2,000 and 200 triangles.
    pub levels: [Level; 3],
    /// Every level uses the same.
    pub textures: Textures,
}

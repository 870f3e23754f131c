//! Frames copied back to the CPU.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use crate::gpu::{BufferSlice, Image};
use crate::graph::Graph;
use crate::math::Rect;
use crate::world::Camera;

/// A finished frame in the CPU's memory.
#[derive(Clone, PartialEq)]
pub struct Picture {
    /// In pixels.
    pub size: UVec2,
    /// sRGB, row by row from the top.
    pub rgba: Vec<u8>,
    depth: Vec<f32>,
    camera: Camera,
}

impl Picture {
    /// From the eye along each pixel centre's ray; infinite for the sky. Grass is left out. A picture with several
    /// samples a pixel has none, since no sample lies at the centre.
    pub fn distances_m(&self) -> Vec<f32> {
        let pixels = Rect::of_size(self.size).cells().zip(&self.depth);
        pixels.map(|(pixel, &depth)| self.camera.distance_of(self.size, pixel.as_dvec2() + 0.5, depth) as f32).collect()
    }
}

/// A picture that the GPU may still be drawing.
pub struct PendingPicture {
    size: UVec2,
    rgba: BufferSlice,
    depth: Option<BufferSlice>,
    camera: Camera,
}

impl PendingPicture {
    pub(super) fn new(
        graph: &mut Graph,
        camera: Camera,
        colour: &Arc<Image>,
        depth: Option<BufferSlice>,
    ) -> Result<Self> {
        let rgba = graph.download("read picture", colour, 0)?;
        Ok(Self { size: colour.desc.size, rgba, depth, camera })
    }

    /// Call it after `Renderer::finish`.
    pub fn read(&self) -> Picture {
        let depth = self
            .depth
            .as_ref()
            .map_or(Vec::new(), |depth| depth.with_bytes(|bytes| bytemuck::cast_slice(bytes).to_vec()));
        Picture { size: self.size, rgba: self.rgba.with_bytes(|bytes| bytes.to_vec()), depth, camera: self.camera }
    }
}

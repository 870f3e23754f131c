//! Draws a world. `frame.rs` is the table of contents; each feature has a module that declares its passes.

mod actors;
mod canvas;
mod decals;
mod effects;
mod forest;
mod frame;
mod grass;
mod layouts;
mod objects;
mod overlay;
mod own_shader;
mod picture;
mod post;
mod props;
mod renderer;
mod scenery;
mod shadows;
mod shot;
mod sky;
mod strategy;
mod terrain;
mod texture;
mod view;
mod water;

pub use decals::ring;
pub use overlay::Overlay;
pub use own_shader::compile_shader;
pub use picture::{PendingPicture, Picture};
pub use renderer::Renderer;
pub use shot::{AntiAliasing, GroundStyle, Quality, Shot, Show, Weather};
pub use strategy::Strategy;
pub use terrain::TileCounts;

use crate::gpu::vk;

/// The SPIR-V and the constants that `build.rs` makes of `shaders/`.
mod shaders {
    use crate::gpu::{Shader, Slot, vk};
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

const SCENE_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;

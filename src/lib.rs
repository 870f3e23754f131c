//! A Vulkan renderer for outdoor worlds, with every resource under explicit control.
//!
//! Data flows one way: a file becomes a [`world::World`], and a [`render::Renderer`] draws it on a [`gpu::Device`].
//!
//! # Where to start
//!
//! 1. Get a world: [`World::open`](world::World::open) reads a heightmap, and
//!    [`World::built_in`](world::World::built_in) needs no file.
//! 2. Open a [`gpu::Instance`] and a [`gpu::Device`], and make a [`render::Renderer`] on it.
//! 3. Put a camera and a sun in a [`render::Shot`], and ask for [`Renderer::picture`](render::Renderer::picture).
//!
//! `examples/render_dem.rs` does just that. `examples/own_pass.rs` adds a pass to the frame's [`graph::Graph`], with
//! GLSL from [`render::compile_shader`]. To change a world, see [`world::Edit`].
//!
//! Lengths are metres; X is east, Y up and Z south. Vectors are [`glam`]'s and errors are `anyhow`'s.

pub mod app;
mod bench;
mod cache;
pub mod editor;
pub mod formats;
#[cfg(test)]
mod fuzzing;
mod glsl;
pub mod gpu;
pub mod graph;
pub mod math;
#[cfg(feature = "net")]
pub mod net;
#[cfg(feature = "physics")]
pub mod physics;
pub mod render;
#[cfg(feature = "script")]
pub mod script;
pub mod tree;
pub mod world;

pub use glam;

/// For unsaved work and servers' keys. Not the cache folder, which users and systems empty without asking.
fn data_folder() -> std::path::PathBuf {
    let usual = || dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("timberline");
    folder_in("TIMBERLINE_DATA").unwrap_or_else(usual)
}

fn folder_in(variable: &str) -> Option<std::path::PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(Into::into)
}

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

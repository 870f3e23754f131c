//! A Vulkan renderer for outdoor worlds, with every resource under explicit control.
//!
//! Data flows one way: a file becomes a [`world::World`], and a [`render::Renderer`] draws it on a [`gpu::Device`].

pub mod app;
mod bench;
pub mod editor;
pub mod formats;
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

/// For what only saves time: compiled pipelines, and the pyramids of large maps.
fn cache_folder() -> Option<std::path::PathBuf> {
    std::env::var_os("TIMBERLINE_CACHE")
        .filter(|folder| !folder.is_empty())
        .map(Into::into)
        .or_else(|| Some(dirs::cache_dir()?.join("timberline")))
}

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

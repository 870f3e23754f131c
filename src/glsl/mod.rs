//! Compiles GLSL: all of `shaders/` for `build.rs` and the `live-shaders` feature, and users' effects at run time.

#[cfg(feature = "live-shaders")]
pub mod folder;
pub mod module;

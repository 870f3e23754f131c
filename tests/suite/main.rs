//! The tests that draw, or run the program. They need a Vulkan device, and all run under validation.

mod animation;
mod bad_input;
mod benchmark;
mod commands;
mod decals;
mod desktop;
mod editing;
mod editor;
mod faults;
mod forest;
mod ground;
mod heightmaps;
mod layers;
mod library;
mod living;
mod memory;
mod models;
mod post;
mod program;
#[cfg(feature = "net")]
mod relay;
mod renderdoc;
mod saving;
mod shadows;
mod sharing;
mod sky;
mod soak;
mod strategies;
mod studio;
mod surface;
mod tentacle;
mod truth;
mod views;
mod water;
mod window;
mod worlds;

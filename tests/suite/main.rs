//! The tests that draw, or run the program. They need a Vulkan device, and all run under validation.

mod bad_input;
mod benchmark;
mod commands;
mod decals;
mod forest;
mod ground;
mod heightmaps;
mod layers;
mod memory;
mod models;
mod post;
mod program;
mod renderdoc;
mod saving;
mod shadows;
mod sky;
mod strategies;
mod studio;
mod surface;
mod truth;
mod views;
mod water;
mod window;
mod worlds;

//! The tests that draw, or run the program. They need a Vulkan device, and all run under validation.

mod bad_input;
mod benchmark;
mod commands;
mod forest;
mod heightmaps;
mod layers;
mod memory;
mod models;
mod program;
mod renderdoc;
mod saving;
mod shadows;
mod strategies;
mod studio;
mod surface;
mod truth;
mod views;
mod window;
mod worlds;

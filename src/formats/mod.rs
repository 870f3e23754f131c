//! The files that Timberline reads and writes. Nothing here knows about the renderer.
//!
//! Every error reads as one line with `{:#}`: the file, the cause, then the remedy.

mod camera_path;
mod heightmap;
mod input;
mod number;
mod output;
mod table;
#[cfg(test)]
mod testing;

pub use camera_path::read_camera_path;
pub use heightmap::{Heightmap, Summary, Units};
pub use input::read_text;
pub use output::{write_file, write_float_tiff, write_png};

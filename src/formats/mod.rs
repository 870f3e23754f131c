//! The files that Timberline reads and writes. Nothing here knows about the renderer.
//!
//! Every error reads as one line with `{:#}`: the file, the cause, then the remedy.

mod camera_path;
mod decals;
mod draft;
mod drape;
pub mod effect;
pub mod heightmap;
mod input;
pub mod materials;
mod meshes;
pub mod models;
mod number;
mod objects;
mod output;
mod paint;
mod table;
#[cfg(test)]
pub(crate) mod testing;
mod toml_text;

pub use camera_path::read_camera_path;
pub use decals::{DecalRow, DecalTable, read_decal_picture};
pub(crate) use draft::{abandon_drafts, draft_in};
pub use drape::read_drape;
pub use heightmap::{Encoding, Heightmap, Hints, Summary, Units};
pub use input::read_text;
pub use meshes::{Part, write_glb, write_obj};
pub use objects::{ObjectRow, ObjectTable};
pub use output::{printable, write_file, write_float_tiff, write_png};
pub use paint::PaintPicture;
pub use toml_text::{line_at, parse_toml};

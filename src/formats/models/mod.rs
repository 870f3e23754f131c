//! Reads models: glTF, OBJ, COLLADA and our own component files.
//!
//! Each format's reader turns a `Source` into a `Tree`, which is flattened to a [`Model`].

mod collada;
mod components;
mod flatten;
mod gltf;
mod images;
mod library;
mod limits;
mod memo;
mod model;
mod obj;
mod paths;
mod phong;
mod polygon;
mod portals;
pub mod rig;
mod source;
mod surface;
#[cfg(test)]
pub(crate) mod tests;
mod tree;

pub use components::BUILT_IN;
pub use images::{Image, linear_from_srgb};
pub use library::{EXTENSIONS, Library};
pub use model::{Alpha, Interior, Material, Mesh, Model, Opening, Texture, Vertex, Wrap};

//! Trees, from a recipe to meshes. `docs/trees.md` describes the method and the `.tree` file.

mod cage;
mod clumps;
mod cover;
mod crown;
mod dice;
mod files;
mod foliage;
mod growth;
mod levels;
mod mesh;
mod portrait;
mod recipe;
mod shade;
mod skeleton;
mod species;
#[cfg(test)]
mod tests;
pub mod textures;

pub use files::export;
pub use mesh::*;
pub use recipe::Recipe;
pub use skeleton::Skeleton;
pub use species::Species;
pub(crate) use textures::srgb;

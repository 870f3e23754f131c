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
pub(crate) mod portrait;
mod recipe;
mod shade;
mod skeleton;
mod species;
#[cfg(test)]
mod tests;
pub mod textures;
mod trunk;

pub use crown::attraction_points;
pub(crate) use dice::Dice;
pub use files::{export, write};
pub use growth::Growth;
pub use levels::Draft;
pub use mesh::*;
pub use recipe::{MAX_POINTS, MAX_TRUNK_LENGTH, MAX_TRUNK_POINTS, Recipe};
pub use skeleton::Skeleton;
pub use species::Species;
pub(crate) use textures::srgb;

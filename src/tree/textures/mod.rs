//! Bark and foliage, painted from a few numbers so that the program needs no image files.

mod bark;
mod canvas;
mod foliage;
mod mips;
mod noise;
pub mod srgb;
#[cfg(test)]
mod tests;
mod twig;

pub use mips::mips;

use super::mesh::Textures;
use super::species::Species;

/// The width and height of every texture.
const SIZE: u32 = 256;

/// Texels with less alpha than this are cut out.
pub const CUT_OFF: u8 = 128;

/// The same species always gets the same images.
pub fn generate(species: Species) -> Textures {
    let (bark, bark_normals) = bark::paint(species);
    let (spray, clump) = foliage::paint(species);
    Textures { bark, bark_normals, spray, clump }
}

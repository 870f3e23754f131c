//! The materials of the ground, and the rules for where each lies.

mod field;
mod layers;
mod looks;
mod pictures;
mod recipe;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail};
use glam::Vec3;
use image::GrayImage;
use rayon::prelude::*;

use crate::formats::materials::{self, GroundFile, MAX_FILE_BYTES, Name, Picture, folded};
use crate::formats::read_text;
use recipe::Recipe;

/// With the built-in ones.
pub const MAX_MATERIALS: usize = 31;
/// In one ground.
pub const MAX_RULES: usize = 24;

const BUILT_IN: &str = include_str!("../../../assets/ground.toml");
pub(super) const MIN_SIDE: u32 = 512;
pub(super) const MAX_SIDE: u32 = 2048;
/// A material takes some 60 bytes a texel while it is made.
const TEXELS_AT_ONCE: u32 = 4 * MAX_SIDE * MAX_SIDE;

/// The terrain's materials, and the rules that choose among them where nothing is painted.
pub struct Ground {
    /// Rules and paint refer to these by index.
    pub materials: Vec<Material>,
    /// Later ones lie over earlier ones, and the first covers everything.
    pub rules: Vec<Rule>,
    /// Of every material's pictures: a power of two.
    pub side: u32,
    /// Repeats, and shapes the borders between materials.
    pub mask: Option<GrayImage>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// One look of the ground, compressed for the GPU.
#[derive(Clone)]
pub struct Material {
    /// What files and scripts call it.
    pub name: String,
    /// And unchanged, so that its name is enough to make it again.
    pub is_built_in: bool,
    /// Of one repeat.
    pub size_m: f32,
    /// Looks alike at any size, so it may be drawn at one that suits the distance.
    pub is_fractal: bool,
    /// How thickly blades grow on it, from 0 to 1.
    pub grass: f32,
    /// Linear.
    pub mean_albedo: Vec3,
    /// For ground too far away to show its pictures.
    pub mean_roughness: f32,
    /// BC3 blocks for each mip down to 4x4: sRGB albedo, and in alpha a height whose mean is about a half.
    pub colour: Vec<Vec<u8>>,
    /// Likewise. Alpha and green are the normal along U and V (down the rows), and red is roughness.
    pub surface: Vec<Vec<u8>>,
}

/// Where a material lies, which it knows by its number.
pub type Rule = materials::Rule<usize>;

impl Ground {
    /// The first call generates it or finds it in the user's cache folder, and all later ones share it.
    pub fn built_in() -> Arc<Self> {
        // A thread that waits for its pool's work takes on other jobs, which might ask for this too and deadlock.
        static GROUND: LazyLock<Arc<Ground>> = LazyLock::new(|| {
            let make = || Ground::parse("", Path::new(""), MIN_SIDE).expect("assets/ground.toml is valid");
            let apart = || rayon::ThreadPoolBuilder::new().build().expect("threads can be started").install(make);
            Arc::new(std::thread::scope(|scope| scope.spawn(apart).join()).expect("the built-in ground was made"))
        });
        GROUND.clone()
    }

    /// The built-in materials and rules, with the file's changes.
    pub fn read(file: &Path) -> Result<Self> {
        let text = read_text(file, MAX_FILE_BYTES)?;
        let mut ground = Self::parse(&text, file.parent().unwrap_or(Path::new("")), MIN_SIDE)
            .with_context(|| format!("cannot read ground {}", file.display()))?;
        ground.files.insert(0, file.to_owned());
        Ok(ground)
    }

    /// Letter case does not matter, and `-`, `_` and a space are alike.
    pub fn number_of(&self, name: &str) -> Option<usize> {
        self.materials.iter().position(|material| folded(&material.name) == folded(name))
    }

    fn parse(text: &str, folder: &Path, min_side: u32) -> Result<Self> {
        let (built_in, own) = (GroundFile::parse(BUILT_IN, folder)?, GroundFile::parse(text, folder)?);
        let recipes = recipe::merge(&built_in.materials, &own.materials)?;
        let rules = rules(if own.rules.is_empty() { &built_in.rules } else { &own.rules }, &recipes)?;

        let pictures: Vec<&Picture> = recipes.iter().flat_map(Recipe::pictures).collect();
        let longest =
            pictures.iter().try_fold(min_side, |side, picture| anyhow::Ok(side.max(picture.longer_side()?)))?;
        let side = longest.min(MAX_SIDE).next_power_of_two();
        let mut files: Vec<_> = pictures.into_iter().chain(&own.mask).map(|picture| picture.path.clone()).collect();
        files.sort();
        files.dedup();

        let mask = own.mask.as_ref().map(pictures::mask).transpose()?;
        Ok(Self { materials: make(&Vec::from_iter(&recipes), side)?, rules, side, mask, files })
    }

    /// Those of `built_in`, by their numbers, without making its pictures.
    pub(super) fn built_in_names() -> &'static [String] {
        static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
            let file = GroundFile::parse(BUILT_IN, Path::new("")).expect("assets/ground.toml is valid");
            file.materials.into_iter().map(|entry| entry.name.text).collect()
        });
        &NAMES
    }

    /// With pictures of this side, in the order of the names.
    pub(super) fn built_in_materials(names: &[&str], side: u32) -> Result<Vec<Material>> {
        let built_in = GroundFile::parse(BUILT_IN, Path::new(""))?;
        let number = |name: &&str| {
            let number = Self::built_in_names().iter().position(|known| known == name);
            number.with_context(|| format!("there is no built-in material {name:?}"))
        };
        let numbers = names.iter().map(number).collect::<Result<Vec<_>>>()?;
        if side == MIN_SIDE {
            return Ok(numbers.into_iter().map(|number| Self::built_in().materials[number].clone()).collect());
        }
        let recipes = recipe::merge(&built_in.materials, &[])?;
        make(&Vec::from_iter(numbers.into_iter().map(|number| &recipes[number])), side)
    }
}

fn make(recipes: &[&Recipe], side: u32) -> Result<Vec<Material>> {
    let mut materials = Vec::new();
    for batch in recipes.chunks((TEXELS_AT_ONCE / (side * side)) as usize) {
        materials.par_extend(batch.par_iter().with_max_len(1).map(|recipe| recipe.make(side as usize)));
    }
    materials.into_iter().collect()
}

fn rules(entries: &[materials::Rule<Name>], recipes: &[Recipe]) -> Result<Vec<Rule>> {
    if let Some(extra) = entries.get(MAX_RULES) {
        bail!("line {}: this rule is over the limit of {MAX_RULES}; remove some", extra.material.line);
    }
    let rule = |entry: &materials::Rule<Name>| {
        let name = &entry.material;
        let Some(material) = recipe::find(recipes, name) else {
            let (line, name, known) = (name.line, &name.text, recipe::names(recipes));
            bail!("line {line}: there is no material {name:?}; add it, or use one of {known}");
        };
        Ok(entry.laying(material))
    };
    entries.iter().map(rule).collect()
}

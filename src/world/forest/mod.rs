//! The trees of a world: a few grown kinds, and many plants of each.

mod scatter;

use std::sync::Arc;

use anyhow::Result;
use glam::{Vec3, Vec3Swizzles};
use xxhash_rust::xxh3::xxh3_64;

pub use scatter::scatter;

use super::population::{Extent, Kind, Population};
use crate::tree::{Recipe, Tree};

/// Each kind takes about 7 MiB of device memory.
pub const MAX_KINDS: usize = 64;

/// A world's trees.
pub type Forest = Population<TreeKind>;

/// A grown tree, with the upright cylinder around what is above the ground.
#[derive(Clone)]
pub struct TreeKind {
    /// What tables and the palette call it. It may be empty.
    pub name: String,
    /// What it grew from.
    pub recipe: Option<Arc<Recipe>>,
    /// Every shared edit of a tree asks for it.
    pub(super) recipe_digest: u32,
    /// Its meshes and textures.
    pub tree: Arc<Tree>,
    /// Of the cylinder, from the ground.
    pub height_m: f32,
    /// Of the cylinder, from the trunk's foot.
    pub radius_m: f32,
}

impl TreeKind {
    /// With no name and no recipe.
    pub fn new(tree: Tree) -> Self {
        let points =
            || tree.levels.iter().flat_map(|level| [&level.bark, &level.leaves]).flat_map(|mesh| &mesh.vertices);
        let most = |of: fn(Vec3) -> f32| points().map(|vertex| of(vertex.position)).fold(1e-3, f32::max);
        let (height_m, radius_m) = (most(|point| point.y), most(|point| point.xz().length()));
        Self { name: String::new(), recipe: None, recipe_digest: 0, tree: Arc::new(tree), height_m, radius_m }
    }

    /// Grows it, and keeps the recipe.
    pub fn of(recipe: impl Into<Arc<Recipe>>) -> Result<Self> {
        let recipe = recipe.into();
        let recipe_digest = xxh3_64(recipe.to_toml().as_bytes()) as u32;
        Ok(Self { recipe: Some(recipe.clone()), recipe_digest, ..Self::new(recipe.grow()?) })
    }

    /// With its name replaced.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}

impl Kind for TreeKind {
    /// The margins are for the wind, and the roots.
    fn extent(&self) -> Extent {
        let Self { height_m, radius_m, .. } = *self;
        Extent {
            reach_m: radius_m + 0.05 * height_m,
            low_m: -0.15 * height_m,
            high_m: height_m,
            size_m: height_m,
            nearer_m: 0.0,
        }
    }
}

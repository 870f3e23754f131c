//! From `--objects` tables, `--forest` and tree files to a world's forest.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use glam::DVec3;
use rayon::prelude::*;

use crate::formats::{self, ObjectRow, ObjectTable};
use crate::tree::{Recipe, Species};
use crate::world::forest::{self, MAX_KINDS, TreeKind};
use crate::world::population::MAX_OBJECTS;
use crate::world::{Forest, Heights, Object};

const MAX_TREE_FILE_BYTES: u64 = 64 << 20;

pub fn read_recipe(file: &Path) -> Result<Recipe> {
    Recipe::parse(&formats::read_text(file, MAX_TREE_FILE_BYTES)?).with_context(|| file.display().to_string())
}

/// A forest being put together. Each kind is grown once, however many plants and tables name it.
#[derive(Default)]
pub struct Planting {
    /// With the name to give if it will not grow.
    recipes: Vec<(Recipe, String)>,
    plants: Vec<Object>,
    /// The tree files that were read.
    pub files: Vec<PathBuf>,
}

impl Planting {
    fn kind_of(&mut self, recipe: Recipe, name: String) -> Result<u32> {
        let known = self.recipes.iter().position(|(other, _)| *other == recipe);
        ensure!(
            known.is_some() || self.recipes.len() < MAX_KINDS,
            "{name} is one more than the limit of {MAX_KINDS} kinds of tree"
        );
        Ok(known.unwrap_or_else(|| {
            self.recipes.push((recipe, name));
            self.recipes.len() - 1
        }) as u32)
    }

    fn kind_in(&mut self, file: PathBuf) -> Result<u32> {
        let (recipe, name) = (read_recipe(&file)?, file.display().to_string());
        self.files.push(file);
        self.kind_of(recipe, name)
    }

    /// `NAME.tree` in the folder of models, or else a species.
    fn kind_named(&mut self, name: &str, models: Option<&Path>) -> Result<u32> {
        if let Some(file) = models.map(|folder| folder.join(format!("{name}.tree"))).filter(|file| file.exists()) {
            return self.kind_in(file);
        }
        match Species::from_str(name, true) {
            Ok(species) => self.kind_of(Recipe::of(species), name.to_owned()),
            Err(_) => {
                bail!("{name:?} is not oak, spruce, birch or pine; give --models a folder with {name}.tree in it")
            }
        }
    }

    pub fn add_one(&mut self, file: &Path, position: DVec3) -> Result<()> {
        let kind = self.kind_in(file.to_owned())?;
        self.plants.push(Object { position: position.as_vec3(), yaw_degrees: 0.0, scale: 1.0, kind });
        Ok(())
    }

    pub fn add_table(&mut self, file: &Path, models: Option<&Path>, heights: &Heights) -> Result<()> {
        let table = ObjectTable::read(file)?;
        let kind = |(name, line): &(String, u64)| {
            self.kind_named(name, models).with_context(|| format!("{}: line {line}", file.display()))
        };
        let kinds = table.models.iter().map(kind).collect::<Result<Vec<_>>>()?;
        let extent_m = heights.bounds().max;
        let is_on_map =
            |object: &ObjectRow| (0.0..=extent_m.x).contains(&object.x) && (0.0..=extent_m.z).contains(&object.z);
        if let Some(ObjectRow { line, x, z, .. }) =
            table.objects.iter().find(|object| object.y.is_none() && !is_on_map(object))
        {
            bail!(
                "{}: line {line}: there is no ground at x {x}, z {z}; the map runs from 0 to {} and {} m",
                file.display(),
                extent_m.x,
                extent_m.z
            );
        }
        self.plants.par_extend(table.objects.par_iter().map(|object| {
            let place = DVec3::new(object.x, 0.0, object.z);
            let position = place.with_y(object.y.unwrap_or_else(|| heights.ground_under(place))).as_vec3();
            Object {
                position,
                yaw_degrees: object.yaw_degrees as f32,
                scale: object.scale as f32,
                kind: kinds[object.model],
            }
        }));
        Ok(())
    }

    pub fn scatter(&mut self, heights: &Heights, seed: u64, models: Option<&Path>) -> Result<()> {
        let kind = |species| self.kind_named(&super::cli::name_of(species), models);
        let kinds = Species::value_variants().iter().map(kind).collect::<Result<Vec<_>>>()?;
        self.plants.extend(forest::scatter(heights, seed, |species| kinds[species as usize]));
        Ok(())
    }

    pub fn grow(self) -> Result<Forest> {
        ensure!(
            self.plants.len() <= MAX_OBJECTS,
            "there are {} trees, past the limit of {MAX_OBJECTS}; plant fewer",
            self.plants.len()
        );
        let grow = |(recipe, name): &(Recipe, String)| recipe.grow().map(TreeKind::new).with_context(|| name.clone());
        Ok(Forest::new(self.recipes.par_iter().map(grow).collect::<Result<_>>()?, self.plants))
    }
}

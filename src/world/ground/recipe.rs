//! What each material is made from, once a user's entries are laid over the built-in ones.

use anyhow::{Result, bail, ensure};
use glam::Vec3;

use super::field::Field;
use super::layers::Layers;
use super::looks::{self, Look};
use super::{MAX_MATERIALS, MIN_SIDE, Material, pictures};
use crate::cache::Entry;
use crate::formats::materials::{MaterialEntry, Name, Picture, Roughness, folded};
use crate::formats::printable;

const DEFAULT_SIZE_M: f32 = 2.0;
/// The looks have no finer detail to show.
const MAX_PAINTED_SIDE: usize = 1024;

pub struct Recipe<'a> {
    entry: &'a MaterialEntry,
    /// Supplies the numbers that `entry` leaves out.
    parent: &'a MaterialEntry,
    source: Source<'a>,
    is_built_in: bool,
}

enum Source<'a> {
    Generated(Look),
    Albedo(&'a Picture),
}

pub fn merge<'a>(built_in: &'a [MaterialEntry], own: &'a [MaterialEntry]) -> Result<Vec<Recipe<'a>>> {
    let mut recipes = built_in.iter().map(|entry| Recipe::new(entry, built_in)).collect::<Result<Vec<_>>>()?;
    for (index, entry) in own.iter().enumerate() {
        let Name { text, line } = &entry.name;
        if let Some(first) = named(&own[..index], &entry.name) {
            bail!("line {line}: {text:?} is already the name on line {}; rename or remove one", first.name.line);
        }
        let recipe = Recipe::new(entry, built_in)?;
        match find(&recipes, &entry.name) {
            Some(number) => recipes[number] = recipe,
            None => recipes.push(recipe),
        }
        ensure!(
            recipes.len() <= MAX_MATERIALS,
            "line {line}: {text:?} is over the limit of {MAX_MATERIALS} materials, of which {} are built in; \
             remove some, or give it a built-in's name to replace that one",
            built_in.len()
        );
    }
    Ok(recipes)
}

pub fn find(recipes: &[Recipe], name: &Name) -> Option<usize> {
    recipes.iter().position(|recipe| folded(&recipe.entry.name.text) == folded(&name.text))
}

pub fn names(recipes: &[Recipe]) -> String {
    recipes.iter().map(|recipe| printable(&recipe.entry.name.text)).collect::<Vec<_>>().join(", ")
}

fn named<'a>(entries: &'a [MaterialEntry], name: &Name) -> Option<&'a MaterialEntry> {
    entries.iter().find(|entry| folded(&entry.name.text) == folded(&name.text))
}

impl<'a> Recipe<'a> {
    fn new(entry: &'a MaterialEntry, built_in: &'a [MaterialEntry]) -> Result<Self> {
        let look = entry.generated.as_ref().unwrap_or(&entry.name);
        let source = match (&entry.albedo, looks::ALL.iter().find(|(name, _)| folded(name) == folded(&look.text))) {
            (Some(albedo), _) => Source::Albedo(albedo),
            (None, Some(&(_, look))) => Source::Generated(look),
            (None, None) => bail!(
                "line {}: {:?} is not a built-in look; give an albedo picture, or set generated to one of {}",
                look.line,
                look.text,
                looks::ALL.map(|(name, _)| name).join(", ")
            ),
        };
        let is_built_in = built_in.iter().any(|known| std::ptr::eq(known, entry));
        Ok(Self { entry, parent: named(built_in, look).unwrap_or(entry), source, is_built_in })
    }

    pub fn pictures(&self) -> impl Iterator<Item = &'a Picture> {
        let MaterialEntry { albedo, normal, height, roughness, .. } = self.entry;
        let roughness = if let Some(Roughness::Mapped(picture)) = roughness { Some(picture) } else { None };
        albedo.iter().chain(normal).chain(height).chain(roughness)
    }

    pub fn make(&self, side: usize) -> Result<Material> {
        let (entry, parent) = (self.entry, self.parent);
        let compress = |layers: Layers| {
            let (colour, mean_albedo) = layers.compress_colour(entry.tint.map_or(Vec3::ONE, Vec3::from));
            (colour, mean_albedo.to_array(), layers.compress_surface())
        };
        let (colour, mean_albedo, (surface, mean_roughness)) = if self.is_built_in && side == MIN_SIDE as usize {
            let make = || compress(self.layers(side).expect("a built-in material reads no files"));
            Entry::generated(&format!("ground/{}.bin", entry.name.text), ()).or_make(make)
        } else {
            compress(self.layers(side)?)
        };
        Ok(Material {
            name: entry.name.text.clone(),
            is_built_in: self.is_built_in,
            size_m: entry.size_m.or(parent.size_m).unwrap_or(DEFAULT_SIZE_M),
            is_fractal: entry.is_fractal.or(parent.is_fractal).unwrap_or(false),
            grass: entry.grass.or(parent.grass).unwrap_or(0.0),
            mean_albedo: mean_albedo.into(),
            mean_roughness,
            colour,
            surface,
        })
    }

    fn layers(&self, side: usize) -> Result<Layers> {
        let mut layers = match self.source {
            Source::Generated(look) => look(side.min(MAX_PAINTED_SIDE)).enlarged(side),
            Source::Albedo(picture) => pictures::guess_layers(pictures::albedo(picture, side)?),
        };
        if let Some(picture) = &self.entry.height {
            layers.height = pictures::grey(picture, side)?;
            layers.normal = pictures::guess_normals(&layers.height);
        }
        if let Some(picture) = &self.entry.normal {
            layers.normal = pictures::normals(picture, side, self.entry.is_green_down)?;
        }
        match &self.entry.roughness {
            Some(Roughness::Even(value)) => layers.roughness = Field::even(side, *value),
            Some(Roughness::Mapped(picture)) => layers.roughness = pictures::grey(picture, side)?,
            None => {}
        }
        Ok(layers)
    }
}

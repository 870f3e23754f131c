//! The trees and props as a table that `--objects` reads.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use glam::{DQuat, DVec3};

use crate::formats::models::BUILT_IN;
use crate::formats::{self, ObjectRow, ObjectTable};
use crate::tree::{Recipe, Species};
use crate::world::{Object, World};

/// Returns what the file holds.
pub fn write(World { forest, props, .. }: &World, path: &Path) -> Result<String> {
    let prop_names = Vec::from_iter(props.kinds().iter().map(|prop| or_else(&prop.name, "model").to_owned()));
    let (mut names, mut tree_files) = (Vec::new(), Vec::new());
    for (kind, count) in forest.kinds().iter().zip(forest.census()) {
        names.push(match kind.recipe.as_deref().filter(|_| count > 0) {
            None => or_else(&kind.name, "tree").to_owned(),
            Some(recipe) if *recipe == Recipe::of(recipe.species) => format!("{:?}", recipe.species).to_lowercase(),
            Some(recipe) => {
                let (name, file) = place_for(recipe, &kind.name, path, &[&names[..], &prop_names].concat());
                if !file.exists() {
                    formats::write_file(&file, recipe.to_toml().as_bytes())?;
                }
                tree_files.push(format!("{name}.tree"));
                name
            }
        });
    }
    let first_prop = names.len();
    let trees = forest.objects().iter().map(|object| row(object, 0, DVec3::ZERO));
    let models = props.objects().iter().map(|it| row(it, first_prop, props.kinds()[it.kind as usize].model.origin));
    let objects = Vec::from_iter(trees.chain(models));

    let mut holds = format!("{} objects", objects.len());
    if !tree_files.is_empty() {
        holds += &format!(", with {} beside it", tree_files.join(", "));
    }
    if prop_names.iter().zip(props.census()).any(|(name, count)| count > 0 && !BUILT_IN.contains(&&**name)) {
        holds += "; to read it again, give --models the folder of their models";
    }
    let models = names.into_iter().chain(prop_names).map(|name| (name, 0)).collect();
    ObjectTable { models, objects }.write(path).map(|()| holds)
}

/// A table places the origin of a model's file, from which the prop's own lies at `origin`.
fn row(object: &Object, first_model: usize, origin: DVec3) -> ObjectRow {
    // By way of its text, 0.1 stays 0.1.
    let short = |value: f32| value.to_string().parse().unwrap_or(f64::from(value));
    let (yaw_degrees, scale) = (short(object.yaw_degrees), short(object.scale));
    let shift = DQuat::from_rotation_y(yaw_degrees.to_radians()) * origin * scale;
    let [x, y, z] = (DVec3::from(object.position.to_array().map(short)) - shift).to_array();
    ObjectRow { line: 0, model: first_model + object.kind as usize, x, y: Some(y), z, yaw_degrees, scale }
}

/// A name that stands for nothing else, and its file beside the `table`, which is new or holds this very recipe.
fn place_for(recipe: &Recipe, wanted: &str, table: &Path, taken: &[String]) -> (String, PathBuf) {
    let portable = |c: char| if c.is_alphanumeric() || "-_ ".contains(c) { c } else { '_' };
    let stem = String::from_iter(wanted.chars().take(50).map(portable));
    let stem = or_else(stem.trim(), "tree");
    let is_free = |(name, file): &(String, PathBuf)| {
        let holds_it = || Recipe::read(file).is_ok_and(|found| found == *recipe);
        let mut others = taken.iter().map(String::as_str).chain(BUILT_IN.iter().copied());
        Species::from_str(name, true).is_err()
            && !others.any(|other| other.eq_ignore_ascii_case(name))
            && (!file.exists() || holds_it())
    };
    let names = std::iter::once(stem.to_owned()).chain((2_u32..).map(|number| format!("{stem}-{number}")));
    let mut places = names.map(|name| (name.clone(), table.with_file_name(name + ".tree")));
    places.find(is_free).expect("the numbers never end")
}

fn or_else<'a>(name: &'a str, other: &'a str) -> &'a str {
    if name.is_empty() { other } else { name }
}

//! `timberline tree`.

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::cli::TreeArgs;
use super::{has_extension, print};
use crate::tree::{self, Recipe, Species};

pub fn run(args: &TreeArgs) -> Result<()> {
    let source = args.source.display();
    let mut recipe = if has_extension(&args.source, "tree") {
        Recipe::read(&args.source)?
    } else {
        let species = Species::from_str(&source.to_string(), true).ok();
        Recipe::of(species.with_context(|| format!("{source}: expected oak, spruce, birch, pine or a .tree file"))?)
    };
    recipe.seed = args.seed.unwrap_or(recipe.seed);
    recipe.height_m = args.height.unwrap_or(recipe.height_m);
    let grown = recipe.grow().with_context(|| source.to_string())?;
    tree::write(&recipe, &grown, &args.output, args.lods)?
        .iter()
        .try_for_each(|file| print(&file.display().to_string()))
}

//! `timberline tree`.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::cli::TreeArgs;
use super::planting::read_recipe;
use super::{has_extension, print};
use crate::formats;
use crate::tree::{self, Recipe, Species};

pub fn run(args: &TreeArgs) -> Result<()> {
    let (source, output) = (args.source.display(), args.output.display());
    let mut recipe = if has_extension(&args.source, "tree") {
        read_recipe(&args.source)?
    } else {
        let species = Species::from_str(&source.to_string(), true).ok();
        Recipe::of(species.with_context(|| format!("{source}: expected oak, spruce, birch, pine or a .tree file"))?)
    };
    recipe.seed = args.seed.unwrap_or(recipe.seed);
    recipe.height_m = args.height.unwrap_or(recipe.height_m);
    // Also when only the recipe is saved: a file that would not grow is of no use.
    let grown = recipe.grow().with_context(|| source.to_string())?;

    let written = if has_extension(&args.output, "tree") {
        ensure!(!args.lods, "{output}: a .tree file has no levels; write a .glb or .obj, or leave out --lods");
        formats::write_file(&args.output, recipe.to_toml().as_bytes())?;
        vec![args.output.clone()]
    } else {
        tree::export(&grown, &args.output, args.lods)?
    };
    written.iter().try_for_each(|file| print(&file.display().to_string()))
}

//! From options to what lies on a world's ground and over its pictures: materials, paint, water, decals and effects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{DVec2, Vec3Swizzles};

use super::scene_options::SceneOptions;
use crate::formats::effect::Effect;
use crate::formats::{self, DecalTable};
use crate::world::World;
use crate::world::ground::Ground;

/// What a saved world has already stays, unless an option replaces it.
pub fn dress(world: &mut World, options: &SceneOptions) -> Result<()> {
    if let Some(file) = &options.drape {
        world.drape.colour = Some(formats::read_drape(file)?);
    }
    if let Some(file) = &options.drape_normals {
        world.drape.normals = Some(formats::read_drape(file)?);
    }
    world.water_m = options.water_level.map_or(world.water_m, |level| level.0);
    let had_bloom = world.effects.pop_if(|last| *last == Effect::bloom()).is_some();
    for file in &options.effect {
        world.effects.push(Effect::read(file)?);
    }
    world.effects.extend(options.bloom.unwrap_or(had_bloom).then(Effect::bloom));
    paint(world, options)?;
    for file in &options.decals {
        let table = DecalTable::read(file)?;
        add_decals(world, &table, &file.with_file_name("")).with_context(|| file.display().to_string())?;
    }
    for row in &options.decal {
        DecalTable::of_row(row)
            .and_then(|table| add_decals(world, &table, &options.decal_folder))
            .with_context(|| format!("decal {row:?}"))?;
    }
    Ok(())
}

pub fn add_decals(World { decals, heights, .. }: &mut World, table: &DecalTable, beside: &Path) -> Result<()> {
    let is_on_map = |xz: DVec2| xz == xz.clamp(DVec2::ZERO, heights.bounds().max.xz());
    decals.add(table, beside, |xz| is_on_map(xz).then(|| heights.height_at(heights.finest_level(), xz)))
}

fn paint(world: &mut World, options: &SceneOptions) -> Result<()> {
    if let Some(file) = &options.materials {
        world.own_ground = Some(Arc::new(Ground::read(file)?));
    }
    if !options.splat.is_empty() {
        let ground = world.ground();
        let numbered = |(file, names): &(PathBuf, Vec<String>)| {
            let number = |name: &String| {
                let known = || Vec::from_iter(ground.materials.iter().map(|material| &*material.name)).join(", ");
                let found = || {
                    ground.number_of(name).with_context(|| {
                        format!("{}: there is no material {name:?}; there are {}", file.display(), known())
                    })
                };
                (!name.is_empty()).then(found).transpose()
            };
            Ok((file.clone(), names.iter().map(number).collect::<Result<_>>()?))
        };
        world.paint.import_splats(&options.splat.iter().map(numbered).collect::<Result<Vec<_>>>()?)?;
    }
    if let Some(file) = &options.tile_ids {
        world.paint.import_ids(file, world.ground().materials.len())?;
    }
    options.tint.iter().try_for_each(|file| world.paint.import_tint(file))
}

//! From options to what lies on a world's ground and over its pictures: materials, paint, water, decals and effects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{DVec2, Vec3Swizzles};

use super::scene_options::SceneOptions;
use crate::formats::effect::Effect;
use crate::formats::{self, DecalTable};
use crate::world::ground::Ground;
use crate::world::{Drape, World};

pub fn dress(world: &mut World, options: &SceneOptions) -> Result<()> {
    let [colour, normals] =
        [&options.drape, &options.drape_normals].map(|file| file.as_deref().map(formats::read_drape).transpose());
    world.drape = Drape { colour: colour?, normals: normals? };
    world.water_m = options.water_level.map_or(world.water_m, |level| level.0);
    let own = options.effect.iter().map(|file| Effect::read(file));
    let bloom = options.bloom.unwrap_or(true).then(|| Ok(Effect::bloom()));
    world.effects = [Ok(Effect::under_water())].into_iter().chain(own).chain(bloom).collect::<Result<_>>()?;
    paint(world, options)?;
    for file in &options.decals {
        let table = DecalTable::read(file)?;
        add_decals(world, &table, &file.with_file_name("")).with_context(|| file.display().to_string())?;
    }
    for row in &options.decal {
        DecalTable::of_row(row)
            .and_then(|table| add_decals(world, &table, "".as_ref()))
            .with_context(|| format!("decal {row:?}"))?;
    }
    Ok(())
}

pub fn add_decals(World { decals, heights, .. }: &mut World, table: &DecalTable, beside: &Path) -> Result<()> {
    let is_on_map = |xz: DVec2| xz == xz.clamp(DVec2::ZERO, heights.bounds().max.xz());
    decals.add(table, beside, |xz| is_on_map(xz).then(|| heights.height_at(heights.finest_level(), xz)))
}

fn paint(world: &mut World, options: &SceneOptions) -> Result<()> {
    world.own_ground = options.materials.as_deref().map(Ground::read).transpose()?.map(Arc::new);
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

//! Questions about the ground, and the water on it.

use anyhow::Result;
use glam::{DVec2, DVec3, IVec2};

use super::Library;
use crate::formats::materials::folded;
use crate::math::Rect;
use crate::script::faults;
use crate::script::values::{vector, within};
use crate::world::paint::Cover;
use crate::world::{Edit, World};

pub fn install(terrain: &Library) -> mlua::Result<()> {
    terrain.add("size", |_, host, ()| Ok(<(i32, i32)>::from(host.call.draft.outline().heights.size())))?;
    terrain.add("spacing", |_, host, ()| Ok(<(f64, f64)>::from(host.call.draft.outline().heights.spacing_m(0))))?;
    terrain.add("bounds", |_, host, ()| {
        let bounds = host.call.draft.ground()?.heights.bounds();
        Ok((vector(bounds.min), vector(bounds.max)))
    })?;
    terrain.add("height", |_, host, (x, z)| Ok(ground(host.call.draft.ground()?, x, z).y))?;
    terrain.add("ground", |_, host, (x, z)| Ok(vector(ground(host.call.draft.ground()?, x, z))))?;
    terrain.add("slope", |_, host, (x, z)| {
        Ok(host.call.draft.ground()?.heights.slope_at(DVec2::new(x, z)).atan().to_degrees())
    })?;
    terrain.add("level_site", |_, host, (radius_m,)| {
        host.clock.afford(1.0, 20e6)?;
        Ok(vector(host.call.draft.ground()?.level_site(within("the radius", radius_m, 0.1..=1e6)?)))
    })?;
    terrain.add("materials", |_, host, ()| Ok(host.call.draft.outline().material_names()))?;
    terrain.add("material", |_, host, (x, z)| {
        let world @ World { heights, paint, .. } = host.call.draft.outline();
        let (level, mut cover) = (heights.finest_level(), [Cover::default()]);
        let cell = (DVec2::new(x, z) / heights.spacing_m(level)).round().clamp(DVec2::ZERO, heights.cells(level));
        paint.cover.read(level, Rect::new(cell.as_ivec2(), IVec2::ONE), &mut cover);
        Ok(cover[0].chief().and_then(|number| world.material_names().into_iter().nth(number)))
    })?;
    terrain.add("water", |_, host, ()| Ok(host.call.draft.outline().water_m))?;
    terrain.add("set_water", |lua, host, (level_m,)| host.apply(lua, Edit::Water(level_m)))
}

pub fn ground(world: &World, x: f64, z: f64) -> DVec3 {
    let point = DVec3::new(x, 0.0, z);
    point.with_y(world.heights.ground_under(point))
}

pub fn material(world: &World, name: Option<String>) -> Result<Option<usize>> {
    let number = |name: String| {
        let names = world.material_names();
        let found = names.iter().position(|known| folded(known) == folded(&name));
        found.ok_or_else(|| faults::unknown("material", &name, &names))
    };
    name.map(number).transpose()
}

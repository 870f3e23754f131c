//! The editor's brushes, ramps and roads.

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3Swizzles};
use mlua::{Lua, Table};

use super::Library;
use super::kinds::kind;
use super::terrain::material;
use crate::editor::{Action, Brush, Press, Road, ramp_edit};
use crate::script::faults;
use crate::script::host::Host;
use crate::script::values::Options;
use crate::world::MAX_HEIGHT_M;

const TOOLS: [&str; 10] =
    ["raise", "lower", "smooth", "flatten", "noise", "erode", "paint", "tint", "scatter", "erase"];
/// Along a path. Dabs further apart than this would show as beads.
const STEP_RADII: f64 = 0.25;
const LENGTHS_M: std::ops::RangeInclusive<f64> = 0.0..=1e5;

pub fn install(terrain: &Library) -> mlua::Result<()> {
    terrain.add("brush", brush)?;
    terrain.add("ramp", |lua, host, (options,): (Table,)| {
        let mut options = Options::of(options, &["from", "to", "width", "bank"])?;
        let (from, to, half_m) = (options.get("from")?, options.get("to")?, options.needed("width", 0.01..=1e5)? / 2.0);
        let radius_m = half_m + options.number("bank", LENGTHS_M)?.unwrap_or(half_m);
        afford_band(lua, host, &[from, to], 2.0 * radius_m, 1.0)?;
        let brush = Brush { radius_m, strength: 1.0, hardness: half_m / radius_m };
        let edit = ramp_edit(&host.call.draft.ground()?.heights, from, to, brush)?;
        host.apply(lua, edit)
    })?;
    terrain.add("road", |lua, host, (options,): (Table,)| {
        let road = road(host, Options::of(options, &["points", "width", "bank", "depth", "material"])?)?;
        afford_band(lua, host, &road.points, road.width_m + 2.0 * road.bank_m, 24.0)?;
        let edit = road.edit(host.call.draft.whole()?)?;
        host.apply(lua, edit)
    })?;
    terrain.add("trail", |lua, host, (options,): (Table,)| {
        let road = road(host, Options::of(options, &["points", "width", "material"])?)?;
        afford_band(lua, host, &road.points, road.width_m, 24.0)?;
        let edit = road.trail(host.call.draft.outline())?.context("material: expected a string, not nil")?;
        host.apply(lua, edit)
    })
}

fn road(host: &Host, mut options: Options) -> Result<Road> {
    let width_m = options.needed("width", LENGTHS_M)?;
    Ok(Road {
        points: options.get("points")?,
        width_m,
        bank_m: options.number("bank", LENGTHS_M)?.unwrap_or(width_m),
        depth_m: options.number("depth", LENGTHS_M)?.unwrap_or(0.0),
        material: material(host.call.draft.outline(), options.get("material")?)?,
    })
}

/// Each of a leg's `segments` is measured against every sample near it, of the heights and of the finer paint.
fn afford_band(lua: &Lua, host: &Host, points: &[DVec3], width_m: f64, segments: f64) -> Result<()> {
    let heights = &host.call.draft.outline().heights;
    let (extent_m, cell_m2) = (heights.bounds().max.xz(), heights.spacing_m(0).element_product());
    let area_m2 = |pieces: f64| {
        let of_leg = |[from, to]: &[DVec3; 2]| pieces * ((from.xz().distance(to.xz()) / pieces + width_m) * width_m);
        points.array_windows().map(|leg| of_leg(leg).min(pieces * extent_m.element_product())).sum::<f64>()
    };
    let once_m2 = area_m2(1.0).min(extent_m.element_product());
    let painted = if segments > 1.0 { once_m2.min(8e6) * area_m2(segments) / once_m2.max(1e-9) } else { 0.0 };
    host.clock.afford(area_m2(segments) / cell_m2 + painted, 8.0)?;
    host.settle(lua, (once_m2 / cell_m2) as usize * size_of::<f32>())
}

fn brush(lua: &Lua, host: &mut Host, (tool, options): (String, Table)) -> Result<()> {
    const KEYS: [&str; 12] = [
        "at", "path", "radius", "strength", "hardness", "seconds", "seed", "height", "material", "colour", "models",
        "spacing",
    ];
    let (mut options, usual) = (Options::of(options, &KEYS)?, Brush::default());
    let path: Vec<DVec3> = match (options.get("at")?, options.get("path")?) {
        (Some(at), None) => vec![at],
        (None, Some(path)) => path,
        _ => bail!("give either at, a vector, or path, a list of them"),
    };
    let press = Press {
        action: action(lua, host, &tool, &mut options)?,
        brush: Brush {
            radius_m: options.needed("radius", 0.01..=Brush::max_radius_m(&host.call.draft.outline().heights))?,
            strength: options.get::<Option<_>>("strength")?.unwrap_or(usual.strength),
            hardness: options.get::<Option<_>>("hardness")?.unwrap_or(usual.hardness),
        },
        seconds: options.number("seconds", 0.0..=60.0)?.unwrap_or(1.0) * if path.len() > 1 { STEP_RADII } else { 1.0 },
        level_m: options.number("height", -MAX_HEIGHT_M..=MAX_HEIGHT_M)?.unwrap_or(path[0].y) as f32,
        seed: options.get::<Option<_>>("seed")?.unwrap_or(0),
    };
    let (radius_m, spacing_m) = (press.brush.radius_m, host.call.draft.outline().heights.spacing_m(0));
    let samples = (2.0 * radius_m / spacing_m).min(host.call.draft.outline().heights.cells(0)).element_product();
    let steps = |[from, to]: &[DVec3; 2]| (from.xz().distance(to.xz()) / (STEP_RADII * radius_m)).ceil();
    host.clock.afford(1.0 + path.array_windows().map(steps).sum::<f64>(), 1000.0 + 2.0 * samples)?;
    let along = path
        .array_windows()
        .flat_map(|leg @ [from, to]| (1..=steps(leg) as u64).map(move |step| from.lerp(*to, step as f64 / steps(leg))));
    for at in [path[0]].into_iter().chain(along) {
        host.clock.check()?;
        // The same place gets other drops and darts each time, and the same in every run.
        let number = press.seed.wrapping_mul(7919).wrapping_add(host.call.next_dab());
        let is_planting = matches!(press.action, Action::Scatter { .. } | Action::Erase);
        let world = if is_planting { &**host.call.draft.whole()? } else { host.call.draft.ground()? };
        press.edit(world, at.xz(), number)?.map_or(Ok(()), |edit| host.apply(lua, edit))?;
    }
    Ok(())
}

fn action(lua: &Lua, host: &mut Host, tool: &str, options: &mut Options) -> Result<Action> {
    let action = match tool {
        "raise" => Action::Raise,
        "lower" => Action::Lower,
        "smooth" => Action::Smooth,
        "flatten" => return Ok(Action::Flatten),
        "noise" => Action::Noise,
        "erode" => Action::Erode,
        "paint" => Action::Paint(material(host.call.draft.outline(), options.get("material")?)?),
        "tint" => Action::Tint(options.get("colour")?),
        "scatter" => {
            let kinds = options.get::<Vec<String>>("models")?.into_iter().map(|name| kind(lua, host, &name));
            Action::Scatter { kinds: kinds.collect::<Result<_>>()?, spacing_m: options.needed("spacing", 0.01..=1e6)? }
        }
        "erase" => Action::Erase,
        _ => return Err(faults::unknown("brush", tool, &TOOLS)),
    };
    for key in ["height", "material", "colour", "models", "spacing"] {
        ensure!(options.get::<mlua::Value>(key)?.is_nil(), "the {tool} brush has no use for {key}; leave it out");
    }
    Ok(action)
}

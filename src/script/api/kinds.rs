//! Kinds of tree and of prop, which scripts know by name and call models.

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use glam::Vec3Swizzles;
use mlua::{Lua, Table, Value};

use super::Library;
use crate::editor::Kind;
use crate::script::Loaded;
use crate::script::faults;
use crate::script::host::Host;
use crate::script::ledger::CHANGE_BYTES;
use crate::script::values::{Choice, Options, Read, name_of, record};
use crate::tree::{Recipe, Species};
use crate::world::forest::{self, TreeKind};
use crate::world::population::Kind as _;
use crate::world::props::Behaviour;
use crate::world::{Edit, Prop, Thing, World, rock};

/// Each new kind copies the list of them.
const MAX_PROP_KINDS: usize = 10_000;
/// A forest stands at least this far above the water.
const LOWEST_ROOTS_M: f64 = 1.2;

pub fn install(objects: &Library) -> mlua::Result<()> {
    objects.add("grow", |lua, host, (name, options): (String, Table)| {
        let mut options = Options::of(options, &["species", "seed", "height"])?;
        let mut recipe = Recipe::of(options.get::<Choice<Species>>("species")?.0);
        recipe.seed = options.number("seed", 0.0..=1e9)?.map_or(recipe.seed, |seed| seed as u64);
        recipe.height_m = options.number("height", 0.5..=150.0)?.map_or(recipe.height_m, |height_m| height_m as f32);
        let is_grown = |kind: &TreeKind| kind.name == name && kind.recipe.as_deref() == Some(&recipe);
        if host.call.draft.outline().forest.kinds().iter().any(is_grown) {
            return Ok(());
        }
        host.clock.afford(1.0, 30e6)?;
        define(lua, host, Loaded::Tree(TreeKind::of(recipe)?.named(name))).map(drop)
    })?;
    objects.add("rock", |lua, host, (name, seed): (String, Option<i32>)| {
        define(lua, host, Loaded::Prop(Prop::new(rock(seed.unwrap_or(0), 2).into()).named(name))).map(drop)
    })?;
    objects.add("describe", describe)?;
    objects.add("set_behaviour", |lua, host, (name, options): (String, Table)| {
        let mut options = Options::of(options, &["solidity", "shape", "clip"])?;
        let index = prop_kind(lua, host, &name)? as usize;
        let mut prop = host.call.draft.outline().props.kinds()[index].clone();
        let Behaviour { solidity, shape, clip } = prop.behaviour;
        prop.behaviour = Behaviour {
            solidity: options.get::<Option<Choice<_>>>("solidity")?.map_or(solidity, |choice| choice.0),
            shape: options.get::<Option<Choice<_>>>("shape")?.map_or(shape, |choice| choice.0),
            clip: match options.get("clip")? {
                Value::Nil => clip,
                Value::Boolean(false) => None,
                name => Some(self::clip(&prop, &String::read(name).context("clip")?)?),
            },
        };
        host.apply(lua, Edit::PropKind { index, kind: Some(prop) })
    })?;
    objects.add("forest", plant_forest)
}

fn known(world: &World, name: &str) -> Option<Kind> {
    let among = |is_named: &dyn Fn(&str) -> bool| {
        let prop = world.props.kinds().iter().position(|kind| is_named(&kind.name)).map(|at| Kind::Prop(at as u32));
        prop.or_else(|| {
            world.forest.kinds().iter().position(|kind| is_named(&kind.name)).map(|at| Kind::Tree(at as u32))
        })
    };
    among(&|own| own == name).or_else(|| among(&|own| own.eq_ignore_ascii_case(name)))
}

/// The world's, or else the shelf's, which it adds to the world.
pub fn kind(lua: &Lua, host: &mut Host, name: &str) -> Result<Kind> {
    if let Some(kind) = known(host.call.draft.outline(), name) {
        return Ok(kind);
    }
    let is_name = !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':', '\0']);
    ensure!(is_name, "{name:?} is not the name of a model; a script cannot open paths, so put the file in --models");
    if !host.loaded.contains_key(name) {
        let loaded = host.clock.apart(|| (host.shelf)(name))?;
        host.loaded.insert(name.into(), loaded);
    }
    let mut loaded = host.loaded[name].clone();
    let (Loaded::Tree(TreeKind { name: own, .. }) | Loaded::Prop(Prop { name: own, .. })) = &mut loaded;
    if own.is_empty() {
        *own = name.into();
    }
    // It may be another spelling of one that the world has.
    known(host.call.draft.outline(), own).map_or_else(|| define(lua, host, loaded), Ok)
}

pub fn prop_kind(lua: &Lua, host: &mut Host, name: &str) -> Result<u32> {
    let Kind::Prop(kind) = kind(lua, host, name)? else { bail!("{name:?} is a tree, which stays rooted; use a prop") };
    Ok(kind)
}

/// Adds a kind, or replaces that of its name.
fn define(lua: &Lua, host: &mut Host, loaded: Loaded) -> Result<Kind> {
    let (Loaded::Tree(TreeKind { name, .. }) | Loaded::Prop(Prop { name, .. })) = &loaded;
    ensure!(!name.is_empty() && !name.contains(char::is_control), "{name:?} will not do as a name; use plain text");
    let (world, name) = (host.call.draft.outline(), name.clone());
    let (trees, props, old) = (world.forest.kinds().len(), world.props.kinds().len(), known(world, &name));
    if old.is_some() {
        // A kind of another size sorts the objects anew, and those that wait are found by their places.
        host.call.draft.whole()?;
    }
    let (kind, edit) = match (loaded, old) {
        (Loaded::Tree(_), Some(Kind::Prop(_))) | (Loaded::Prop(_), Some(Kind::Tree(_))) => {
            bail!("the name {name:?} is taken by a model of the other sort; choose another")
        }
        (Loaded::Tree(tree), _) => {
            let index = if let Some(Kind::Tree(index)) = old { index as usize } else { trees };
            (Kind::Tree(index as u32), Edit::TreeKind { index, kind: Some(tree) })
        }
        (Loaded::Prop(prop), _) => {
            let index = if let Some(Kind::Prop(index)) = old { index as usize } else { props };
            ensure!(index < MAX_PROP_KINDS, "there would be more than the limit of {MAX_PROP_KINDS} models");
            (Kind::Prop(index as u32), Edit::PropKind { index, kind: Some(prop) })
        }
    };
    host.apply(lua, edit).map(|()| kind)
}

pub fn clip(prop: &Prop, name: &str) -> Result<u32> {
    number_among("clip", name, &Vec::from_iter(prop.clips().iter().map(|clip| clip.name.as_str())))
}

pub fn number_among(what: &str, name: &str, names: &[impl AsRef<str>]) -> Result<u32> {
    let found = names.iter().position(|own| own.as_ref() == name);
    Ok(found.ok_or_else(|| faults::unknown(what, name, names))? as u32)
}

fn describe(lua: &Lua, host: &mut Host, (name,): (String,)) -> Result<Table> {
    let (kind, world) = (kind(lua, host, &name)?, host.call.draft.outline());
    let (prop, radius_m, low_m, high_m) = match kind {
        Kind::Tree(index) => {
            let tree = &world.forest.kinds()[index as usize];
            (None, tree.radius_m, 0.0, tree.height_m)
        }
        Kind::Prop(index) => {
            let prop = &world.props.kinds()[index as usize];
            (Some(prop), prop.extent().reach_m, prop.extent().low_m, prop.extent().high_m)
        }
    };
    let behaviour = prop.map_or_default(|prop| prop.behaviour);
    let clips = Vec::from_iter(prop.into_iter().flat_map(Prop::clips).map(|clip| clip.name.clone()));
    Ok(record!(
        lua,
        sort = if prop.is_some() { "prop" } else { "tree" },
        radius = radius_m,
        bottom = low_m,
        top = high_m,
        solidity = name_of(&behaviour.solidity),
        shape = name_of(&behaviour.shape),
        clip = behaviour.clip.and_then(|clip| clips.get(clip as usize).cloned()),
        clips = clips,
        bones = prop.map_or_default(|prop| prop.bone_names().to_vec())
    ))
}

/// As `--forest` does.
fn plant_forest(lua: &Lua, host: &mut Host, (seed,): (Option<i32>,)) -> Result<usize> {
    let tree = |species| match kind(lua, host, &name_of(species))? {
        Kind::Tree(kind) => Ok(kind),
        Kind::Prop(_) => bail!("{:?} is not a tree in this world; rename that model", name_of(species)),
    };
    let kinds = Species::value_variants().iter().map(tree).collect::<Result<Vec<_>>>()?;
    let plots = (host.call.draft.outline().heights.bounds().size().xz().element_product() / 49.0).min(3e6);
    host.clock.afford(plots, 100.0)?;
    let World { heights, water_m, .. } = host.call.draft.ground()?;
    let mut trees = forest::scatter(heights, seed.unwrap_or(0) as u64, |species| kinds[species as usize]);
    trees.retain(|tree| water_m.is_none_or(|level_m| f64::from(tree.position.y) >= level_m + LOWEST_ROOTS_M));
    host.settle(lua, trees.len() * CHANGE_BYTES)?;
    trees.iter().try_for_each(|&tree| host.call.draft.add(Thing::Tree(tree)).map(drop))?;
    Ok(trees.len())
}

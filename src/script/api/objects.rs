//! Trees, props and decals: placing, finding, moving and removing them.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles};
use mlua::{AnyUserData, Lua, Table, Value};

use super::kinds::kind;
use super::terrain::ground;
use super::{Library, handle};
use crate::editor::Kind;
use crate::formats::DecalRow;
use crate::script::draft::{Mark, census, sort_of};
use crate::script::faults::{self, Plain};
use crate::script::host::Host;
use crate::script::values::{Options, Read, angles, vector};
use crate::world::decals::{self, Decal, Decals};
use crate::world::edit::sunk_m;
use crate::world::{Edit, Object, Thing, World};

pub const SCALES: RangeInclusive<f64> = 1e-3..=1e3;
const SORTS: [&str; 3] = ["tree", "prop", "decal"];
const SIZES_M: RangeInclusive<f64> = 0.01..=1e4;

struct Handle(AnyUserData);

pub fn install(lua: &Lua, objects: &Library) -> mlua::Result<()> {
    objects.add("place", |lua, host, (options,)| lua.create_any_userdata(place(lua, host, options)?).plain())?;
    objects.add("place_all", |lua, host, (list,): (Table,)| {
        ensure!(list.raw_len() > 0 || list.is_empty(), "expected a list; for one object, use objects.place");
        (1..=list.raw_len()).try_for_each(|index| {
            let placed = Table::read(list.raw_get(index).plain()?).and_then(|options| place(lua, host, options));
            placed.with_context(|| format!("entry {index}"))?;
            if index % 256 == 0 { host.clock.check().and_then(|()| host.settle(lua, 0)) } else { Ok(()) }
        })
    })?;
    objects.add("decal", |lua, host, (options,)| lua.create_any_userdata(decal(lua, host, options)?).plain())?;
    objects.add("find", |lua, host, (query,)| {
        let marks = find(lua, host, query)?;
        host.clock.afford(marks.len() as f64, 100.0)?;
        let list = lua.create_table_with_capacity(marks.len(), 0).plain()?;
        marks.into_iter().try_for_each(|mark| list.raw_push(lua.create_any_userdata(mark)?)).plain().map(|()| list)
    })?;
    objects.add("count", |lua, host, (query,)| Ok(find(lua, host, query)?.len()))?;
    objects.add("clear", |lua, host, (query,)| {
        let mut marks = find(lua, host, query)?;
        for mark in &mut marks {
            host.clock.check().and_then(|()| host.settle(lua, 0))?;
            host.call.draft.replace(mark, None)?;
        }
        Ok(marks.len())
    })?;
    things(Library::new(lua, "Thing")?)
}

fn things(things: Library) -> mlua::Result<()> {
    things.field("sort", |_, _, (own,): (Handle,)| Ok(SORTS[sort_of(&own.mark()?.thing)]))?;
    things.field("model", |_, host, (own,): (Handle,)| {
        Ok(own.mark()?.thing.name(host.call.draft.outline()).to_owned())
    })?;
    things.field("position", |_, host, (own,): (Handle,)| {
        let mark = own.mark()?;
        Ok(vector(host.call.draft.current(&mark)?.unwrap_or(mark.thing).position()))
    })?;
    things.field("yaw", |_, _, (own,): (Handle,)| Ok(yaw_and_scale(own.mark()?.thing).0))?;
    things.field("scale", |_, _, (own,): (Handle,)| Ok(yaw_and_scale(own.mark()?.thing).1))?;
    things.add("remove", |_, host, (own,): (Handle,)| own.replace(host, None))?;
    things.add("move", |_, host, (own, options): (Handle, Table)| {
        let mut options = Options::of(options, &["position", "x", "y", "z", "yaw", "scale"])?;
        let mut thing = host.call.draft.current(&own.mark()?)?.context("this is no longer in the world")?;
        let position = position(host.call.draft.ground()?, &mut options, matches!(thing, Thing::Tree(_)))?;
        let (yaw, scale) = (options.get::<Option<f64>>("yaw")?, options.number("scale", SCALES)?);
        match &mut thing {
            Thing::Tree(object) | Thing::Prop(object) => {
                object.yaw_degrees = yaw.map_or(object.yaw_degrees, |yaw| yaw as f32);
                object.scale = scale.map_or(object.scale, |scale| scale as f32);
            }
            Thing::Decal(Decal { rotation, .. }) => {
                ensure!(scale.is_none(), "a decal has no scale; remove it, and add one of another width");
                let turn = yaw.map(|yaw| Quat::from_rotation_y((yaw as f32 - angles(*rotation).y()).to_radians()));
                *rotation = turn.map_or(*rotation, |turn| (turn * *rotation).normalize());
            }
        }
        own.replace(host, Some(position.map_or(thing, |position| thing.moved_to(position))))
    })?;
    things.register::<Mark>(|mark, host| {
        let thing = host.call.draft.current(mark).ok().flatten().unwrap_or(mark.thing);
        format!("{} at {:.2}", thing.name(host.call.draft.outline()), thing.position())
    })
}

fn yaw_and_scale(thing: Thing) -> (f32, f32) {
    match thing {
        Thing::Tree(object) | Thing::Prop(object) => (object.yaw_degrees, object.scale),
        Thing::Decal(decal) => (angles(decal.rotation).y(), 1.0),
    }
}

/// From `position`, or from `x`, `z` and perhaps `y`. Without a height it is on the ground.
pub fn position(world: &World, options: &mut Options, is_tree: bool) -> Result<Option<DVec3>> {
    Ok(match (options.get("position")?, options.get("x")?, options.get("y")?, options.get("z")?) {
        (position, None, None, None) => position,
        (None, Some(x), Some(y), Some(z)) => Some(DVec3::new(x, y, z)),
        (None, Some(x), None, Some(z)) => {
            let (xz, end) = (DVec2::new(x, z).as_vec2().as_dvec2(), world.heights.bounds().max);
            let is_on_map = (0.0..=end.x).contains(&x) && (0.0..=end.z).contains(&z);
            ensure!(is_on_map, "there is no ground at x {x}, z {z}; the map runs from 0 to {} and {} m", end.x, end.z);
            Some(ground(world, xz.x, xz.y) - DVec3::Y * if is_tree { sunk_m(world.heights.slope_at(xz)) } else { 0.0 })
        }
        _ => bail!("give either position, or both x and z"),
    })
}

pub fn needed_position(host: &mut Host, options: &mut Options, is_tree: bool) -> Result<DVec3> {
    position(host.call.draft.ground()?, options, is_tree)?.context("give either position, or both x and z")
}

fn place(lua: &Lua, host: &mut Host, options: Table) -> Result<Mark> {
    let mut options = Options::of(options, &["model", "x", "z", "y", "position", "yaw", "scale"])?;
    let (sort, kind, is_tree): (fn(_) -> _, _, _) = match kind(lua, host, &options.get::<String>("model")?)? {
        Kind::Tree(kind) => (Thing::Tree, kind, true),
        Kind::Prop(kind) => (Thing::Prop, kind, false),
    };
    let object = Object {
        position: needed_position(host, &mut options, is_tree)?.as_vec3(),
        yaw_degrees: options.get::<Option<f64>>("yaw")?.unwrap_or(0.0) as f32,
        scale: options.number("scale", SCALES)?.unwrap_or(1.0) as f32,
        kind,
    };
    host.call.draft.add(sort(object))
}

fn decal(lua: &Lua, host: &mut Host, options: Table) -> Result<Mark> {
    const KEYS: [&str; 12] =
        ["picture", "position", "x", "y", "z", "width", "length", "depth", "yaw", "rotation", "colour", "lux"];
    let mut options = Options::of(options, &KEYS)?;
    let (image, DVec3 { x, y, z }) = (options.get::<String>("picture")?, needed_position(host, &mut options, false)?);
    let width = options.number("width", SIZES_M)?.unwrap_or(2.0);
    let length = options.number("length", SIZES_M)?.unwrap_or(width);
    let depth = options.number("depth", SIZES_M)?.unwrap_or((width.max(length) / 2.0).max(0.5));
    let (colour, lux) = (options.get("colour")?, options.number("lux", 0.0..=1e6)?.map(|lux| lux as f32));
    let (size_m, rotation) = (DVec3::new(width, depth, length).as_vec3(), options.rotation()?.unwrap_or_default());
    let picture = picture(lua, host, &image)?;
    let row = DecalRow { line: 0, image, x, y: Some(y), z, size_m, angles_degrees: Vec3::ZERO, colour, lux };
    host.call.draft.add(Thing::Decal(Decal { rotation, ..Decal::of(&row, y, picture) }))
}

/// One that the world has, by its name or its file's stem, or a built-in one.
fn picture(lua: &Lua, host: &mut Host, name: &str) -> Result<u32> {
    let pictures = &host.call.draft.outline().decals.pictures;
    let stem = |name: &str| Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut names = Vec::from_iter(pictures.iter().map(|picture| stem(&picture.name)));
    if let Some(known) = pictures.iter().zip(&names).position(|(picture, stem)| picture.name == name || stem == name) {
        return Ok(known as u32);
    }
    let (index, built_in, mut made) = (names.len(), decals::built_in_names(), Decals::default());
    names.extend(built_in.map(String::from));
    ensure!(built_in.contains(&name), faults::unknown("picture", name, &names));
    host.clock.apart(|| made.picture(name, Path::new("")))?;
    host.apply(lua, Edit::DecalPicture { index, picture: made.pictures.pop() }).map(|()| index as u32)
}

fn find(lua: &Lua, host: &mut Host, query: Option<Table>) -> Result<Vec<Mark>> {
    let mut query = Options::of(query, &["near", "radius", "min", "max", "model", "sort"])?;
    let (near, radius_m) = (query.get::<Option<DVec3>>("near")?, query.number("radius", 0.0..=1e9)?);
    ensure!(near.is_some() == radius_m.is_some(), "give near and radius together");
    let (near, radius_m) = (near.unwrap_or_default().xz(), radius_m.unwrap_or(f64::INFINITY));
    let min = query.get::<Option<DVec3>>("min")?.map_or(near - radius_m, |min| min.xz().max(near - radius_m));
    let max = query.get::<Option<DVec3>>("max")?.map_or(near + radius_m, |max| max.xz().min(near + radius_m));
    let sort = query.get::<Option<String>>("sort")?.map(|sort| super::kinds::number_among("sort", &sort, &SORTS));
    let (sort, model) = (sort.transpose()?, query.get::<Option<String>>("model")?);
    let world = host.call.draft.outline();
    if min.min_element() == f64::NEG_INFINITY {
        host.clock.afford(census(world).iter().sum::<usize>() as f64, 5.0)?;
    }
    let marks = host.call.draft.find(min, max, |thing, world| {
        thing.position().xz().distance(near) <= radius_m
            && sort.is_none_or(|sort| sort as usize == sort_of(thing))
            && model.as_ref().is_none_or(|model| thing.name(world).eq_ignore_ascii_case(model))
    })?;
    host.settle(lua, size_of_val(&marks[..])).map(|()| marks)
}

impl Handle {
    fn mark(&self) -> Result<Mark> {
        self.0.borrow_scoped(|mark: &Mark| *mark).plain()
    }

    fn replace(&self, host: &mut Host, after: Option<Thing>) -> Result<()> {
        self.0.borrow_mut_scoped(|mark| host.call.draft.replace(mark, after)).plain()?
    }
}

impl Read for Handle {
    fn read(value: Value) -> Result<Self> {
        handle::<Mark>(value, "a thing").map(Self)
    }
}

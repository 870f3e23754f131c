//! Handlers, triggers and rays, and a whole play in one call.

use anyhow::{Context, Result, bail, ensure};
use glam::DVec3;
use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Table, Value};

use super::actors::{self, name_of};
use super::objects::needed_position;
use super::{Library, handle, raising};
use crate::physics::{Event, Party, STEP_S, Volume};
use crate::script::draft::Mark;
use crate::script::faults::Plain;
use crate::script::hooks::{On, Trigger};
use crate::script::host::Host;
use crate::script::values::{Arguments, Options, angles, record, vector, within};
use crate::script::{Play, Scripts};

const SIZES_M: std::ops::RangeInclusive<f64> = 0.01..=1e4;

/// A trigger's number.
struct TriggerHandle(u64);

pub fn install(lua: &Lua, play: &Library) -> mlua::Result<()> {
    play.add("on_start", |_, host, (handler,)| {
        ensure!(!host.call.is_in_play, "the play has started already; call the function itself");
        host.hook(On::Start, handler)
    })?;
    play.add("on_frame", |_, host, (handler,)| host.hook(On::Frame, handler))?;
    play.add("on_contact", |_, host, (handler,)| host.hook(On::Contact(None), handler))?;
    play.add("time", |_, host, ()| Ok(host.call.play().ok().map(|(simulation, _)| simulation.cast.seconds)))?;
    play.add("trigger", |lua, host, (options,)| lua.create_any_userdata(trigger(host, options)?).plain())?;
    // It runs handlers, so it cannot hold the host; and their errors have their own places.
    play.functions.raw_set("simulate", raising(lua, Box::new(simulate))?)?;

    let triggers = Library::new(lua, "Trigger")?;
    triggers.add("remove", |_, host, (own,): (Value,)| {
        let number = handle::<TriggerHandle>(own, "a trigger")?.borrow::<TriggerHandle>().plain()?.0;
        host.hooks_mut().remove_trigger(number);
        Ok(())
    })?;
    triggers.register::<TriggerHandle>(|_, _| "trigger".into())?;

    let ray = Library::new(lua, "ray")?;
    ray.add("cast", cast_ray)?;
    ray.publish()
}

fn trigger(host: &mut Host, options: Table) -> Result<TriggerHandle> {
    const KEYS: [&str; 11] =
        ["position", "x", "y", "z", "size", "radius", "height", "yaw", "rotation", "on_enter", "on_leave"];
    let mut options = Options::of(options, &KEYS)?;
    let size_m: Option<DVec3> = options.get("size")?;
    let volume = match (size_m, options.number("radius", SIZES_M)?, options.number("height", SIZES_M)?) {
        (Some(size_m), None, None) => {
            size_m.to_array().into_iter().try_for_each(|side_m| within("a side", side_m, SIZES_M).map(drop))?;
            Volume::Box { half_m: size_m.as_vec3() / 2.0 }
        }
        (None, Some(radius_m), None) => Volume::Sphere { radius_m: radius_m as f32 },
        (None, Some(radius_m), Some(height_m)) => {
            ensure!(
                height_m >= 2.0 * radius_m,
                "a capsule's height includes its caps; make it twice the radius or more"
            );
            Volume::Capsule { radius_m: radius_m as f32, height_m: height_m as f32 }
        }
        _ => bail!("give size for a box, radius for a sphere, or radius and height for a capsule"),
    };
    let (position, rotation) = (needed_position(host, &mut options, false)?, options.rotation()?.unwrap_or_default());
    let handlers: [Option<Function>; 2] = [options.get("on_enter")?, options.get("on_leave")?];
    ensure!(handlers.iter().any(Option::is_some), "give on_enter, on_leave or both");
    let (number, script) = (host.next_number(), host.call.script.clone());
    host.hooks_mut().add_trigger(number, Trigger { volume, position, rotation, script })?;
    for (on, handler) in [On::Enter(number), On::Leave(number)].into_iter().zip(handlers) {
        handler.map_or(Ok(()), |handler| host.hook(on, handler))?;
    }
    Ok(TriggerHandle(number))
}

fn cast_ray(
    lua: &Lua,
    host: &mut Host,
    (origin, direction, within_m): (DVec3, DVec3, Option<f64>),
) -> Result<Option<Table>> {
    let direction = direction.try_normalize().context("the direction is zero; point it somewhere")?;
    let within_m = within("the distance", within_m.unwrap_or(1e9), 0.0..=1e9)?;
    let (simulation, world) = host.call.probe()?;
    let Some(hit) = simulation.cast_ray(world, origin, direction, within_m) else { return Ok(None) };
    let party = party(lua, host, hit.party)?;
    Ok(Some(record!(
        lua,
        party = party,
        point = vector(hit.point),
        normal = vector(hit.normal),
        distance = hit.distance_m
    )))
}

fn party(lua: &Lua, host: &Host, party: Party) -> Result<Table> {
    Ok(match party {
        Party::Ground => record!(lua, what = "ground"),
        Party::Walker => record!(lua, what = "walker"),
        Party::Thing(thing) => {
            record!(lua, what = "thing", thing = lua.create_any_userdata(Mark::from(thing)).plain()?)
        }
        Party::Actor(id) => record!(lua, what = "actor", actor = actors::handle_of(lua, host, id)?),
    })
}

pub fn arguments_of(lua: &Lua, event: &Event) -> Result<MultiValue> {
    let host = Host::of(lua).plain()?;
    let table = match *event {
        Event::Trigger { party: who, .. } => party(lua, &host, who)?,
        Event::Contact { actor, party: other, point, speed, .. } => {
            let (actor, other) = (actors::handle_of(lua, &host, actor)?, party(lua, &host, other)?);
            record!(lua, actor = actor, other = other, point = vector(point), speed = speed)
        }
    };
    table.into_lua_multi(lua).plain()
}

fn simulate(lua: &Lua, values: MultiValue) -> Result<MultiValue> {
    let begin = || {
        let ((seconds,), mut host) = (Arguments::of(values)?, Host::of(lua).plain()?);
        ensure!(
            host.playing.is_none() && !host.call.is_in_play,
            "a play is running already; call this at the top level"
        );
        let steps = (within("the time", seconds, 0.0..=1e6)? / STEP_S).round() as u64;
        let (world, ledger) = (host.call.draft.whole()?.clone(), host.ledger.clone());
        host.ledger.other_bytes += host.call.draft.bytes();
        Ok((steps, world, ledger, host.call.camera, host.clock.clone()))
    };
    let (steps, world, ledger, mut camera, clock) = begin().context("play.simulate")?;
    let mut scripts = Scripts { lua: lua.clone() };
    let play = || {
        Play::start(world, &mut scripts, &mut camera).and_then(|mut play| {
            let outcome =
                (0..steps).try_for_each(|_| clock.check().and_then(|()| play.step(&mut scripts, &mut camera)));
            let outcome = outcome.and_then(|()| ends(lua, &play));
            play.stop(&mut scripts);
            outcome
        })
    };
    let outcome = crate::script::sandbox::keeping_chance(lua, play).plain();
    scripts.host().ledger = ledger;
    outcome??.into_lua_multi(lua).plain()
}

fn ends(lua: &Lua, Play { session, simulation, .. }: &Play) -> Result<Table> {
    let (world, list) = (session.world(), lua.create_table().plain()?);
    for (id, actor) in simulation.cast.iter() {
        let placement = simulation.cast.placed(world, actor);
        let end = record!(
            lua,
            model = name_of(world, actor),
            position = vector(placement.position),
            rotation = angles(placement.rotation),
            scale = placement.scale,
            is_asleep = simulation.is_asleep(id)
        );
        list.raw_push(end).plain()?;
    }
    Ok(list)
}

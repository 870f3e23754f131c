//! What moves in play: models that may have a body, play clips and hang on bones.

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use mlua::{AnyUserData, Lua, Table, Value};

use super::kinds::{clip, number_among, prop_kind};
use super::objects::{SCALES, needed_position, position};
use super::{Library, handle};
use crate::physics::{Body, Motion, Simulation};
use crate::script::faults::Plain;
use crate::script::hooks::On;
use crate::script::host::Host;
use crate::script::values::{Choice, Options, Read, angles, vector};
use crate::world::cast::{Actor, ActorId, Placement, Playback};
use crate::world::props::Shape;
use crate::world::{Prop, World};

/// In the registry. An actor has one handle for as long as a script holds it, so it can be compared, and be a key.
const HANDLES: &str = "actor handles";
const DEFAULT_FADE_S: f64 = 0.25;

#[derive(Clone, Copy)]
struct Handle {
    id: ActorId,
    /// Each play numbers its actors anew.
    play: Option<u64>,
}

pub fn install(lua: &Lua, play: &Library) -> mlua::Result<()> {
    forget_actors(lua)?;
    play.add("spawn", spawn)?;
    play.add("actors", |lua, host, ()| {
        let ids = Vec::from_iter(host.call.play()?.0.cast.iter().map(|(id, _)| id));
        ids.into_iter().map(|id| handle_of(lua, host, id)).collect::<Result<Vec<_>>>()
    })?;
    let actors = Library::new(lua, "Actor")?;
    fields(&actors)?;
    motion(&actors)?;
    animation(&actors)?;
    actors.register::<Handle>(|own, host| {
        let name =
            own.stage(host).ok().and_then(|(simulation, world)| Some(name_of(world, simulation.cast.get(own.id)?)));
        format!("actor {} ({})", own.id.0, name.unwrap_or("gone"))
    })
}

fn fields(actors: &Library) -> mlua::Result<()> {
    actors.field("exists", |_, host, (own,): (Handle,)| Ok(own.stage(host).is_ok()))?;
    actors.field("model", |_, host, (own,): (Handle,)| Ok(own.prop(host)?.name.clone()))?;
    actors.field("position", |_, host, (own,): (Handle,)| Ok(vector(own.placement(host)?.position)))?;
    actors.field("rotation", |_, host, (own,): (Handle,)| Ok(angles(own.placement(host)?.rotation)))?;
    actors.field("scale", |_, host, (own,): (Handle,)| Ok(own.placement(host)?.scale))?;
    actors.field("velocity", |_, host, (own,): (Handle,)| {
        Ok(vector(own.stage(host)?.0.velocity(own.id).unwrap_or_default()))
    })?;
    actors.field("is_asleep", |_, host, (own,): (Handle,)| Ok(own.stage(host)?.0.is_asleep(own.id)))
}

fn motion(actors: &Library) -> mlua::Result<()> {
    actors.add("move", |_, host, (own, options): (Handle, Table)| {
        let mut options = Options::of(options, &["position", "x", "y", "z", "yaw", "rotation", "scale"])?;
        let position = position(host.call.draft.ground()?, &mut options, false)?;
        let (simulation, _) = own.stage(host)?;
        let old = simulation.cast.get(own.id).context("it is gone")?.placement;
        let placement = Placement {
            position: position.unwrap_or(old.position),
            rotation: options.rotation()?.unwrap_or(old.rotation),
            scale: options.number("scale", SCALES)?.map_or(old.scale, |scale| scale as f32),
        };
        simulation.put(own.id, placement)
    })?;
    actors.add("set_velocity", |_, host, (own, velocity): (Handle, DVec3)| {
        own.stage(host)?.0.set_velocity(own.id, velocity.as_vec3())
    })?;
    actors
        .add("push", |_, host, (own, impulse): (Handle, DVec3)| own.stage(host)?.0.push(own.id, impulse.as_vec3()))?;
    actors.add("on_contact", |_, host, (own, handler): (Handle, _)| {
        own.stage(host)?;
        host.hook(On::Contact(Some(own.id)), handler)
    })?;
    actors.add("remove", |_, host, (own,): (Handle,)| {
        own.stage(host)?.0.remove(own.id);
        if !host.hooks.keys(On::Contact(Some(own.id))).is_empty() {
            host.hooks_mut().remove_all(On::Contact(Some(own.id)));
        }
        Ok(())
    })
}

fn animation(actors: &Library) -> mlua::Result<()> {
    actors.add("play", |_, host, (own, name, options): (Handle, Option<String>, Option<Table>)| {
        let mut options = Options::of(options, &["speed", "looping", "fade"])?;
        let speed = options.number("speed", -100.0..=100.0)?.unwrap_or(1.0) as f32;
        let is_looping = options.get::<Option<_>>("looping")?.unwrap_or(true);
        let fade_s = options.number("fade", 0.0..=60.0)?.unwrap_or(DEFAULT_FADE_S) as f32;
        let clip = name.map(|name| clip(own.prop(host)?, &name)).transpose()?;
        let (simulation, world) = own.stage(host)?;
        simulation.cast.play(world, own.id, clip.map(|clip| Playback { clip, speed, is_looping, fade_s }))
    })?;
    actors.add("attach", |_, host, (own, holder, bone): (Handle, Handle, String)| {
        let bone = number_among("bone", &bone, holder.prop(host)?.bone_names())?;
        let (simulation, world) = own.stage(host)?;
        let scale = simulation.cast.placement(world, own.id).context("it is gone")?.scale;
        simulation.cast.attach(world, own.id, Some((holder.id, bone)))?;
        // It jumps to the bone, and keeps its size whatever the bone's.
        let of_bone =
            simulation.cast.bone(world, holder.id, bone).map(|bone| bone.scale).filter(|scale| scale.is_normal());
        let placement =
            Placement { position: DVec3::ZERO, rotation: Default::default(), scale: scale / of_bone.unwrap_or(1.0) };
        simulation.cast.get_mut(own.id).context("it is gone").map(|actor| actor.placement = placement)
    })?;
    actors.add("detach", |_, host, (own,): (Handle,)| {
        let (simulation, world) = own.stage(host)?;
        simulation.cast.attach(world, own.id, None)
    })?;
    actors.add("bone", |_, host, (own, bone): (Handle, String)| {
        let bone = number_among("bone", &bone, own.prop(host)?.bone_names())?;
        let (simulation, world) = own.stage(host)?;
        let placement = simulation.cast.bone(world, own.id, bone).context("it is gone")?;
        Ok((vector(placement.position), angles(placement.rotation)))
    })
}

fn spawn(lua: &Lua, host: &mut Host, (options,): (Table,)) -> Result<AnyUserData> {
    let mut options = Options::of(options, &["model", "position", "x", "y", "z", "yaw", "rotation", "scale", "body"])?;
    host.call.play()?;
    let kind = prop_kind(lua, host, &options.get::<String>("model")?)?;
    let placement = Placement {
        position: needed_position(host, &mut options, false)?,
        rotation: options.rotation()?.unwrap_or_default(),
        scale: options.number("scale", SCALES)?.unwrap_or(1.0) as f32,
    };
    let (simulation, world) = host.call.play()?;
    let body = body(options.get("body")?, world.props.kinds()[kind as usize].behaviour.shape).context("body")?;
    let id = simulation.cast.add(Actor::new(kind, placement))?;
    if let Some(body) = body {
        simulation.add_body(world, id, body).inspect_err(|_| simulation.remove(id))?;
    }
    host.call.spawned.push(id);
    handle_of(lua, host, id)
}

fn body(value: Value, shape: Shape) -> Result<Option<Body>> {
    let table = match value {
        Value::Nil | Value::Boolean(false) => return Ok(None),
        Value::Boolean(true) => None,
        other => Some(Table::read(other)?),
    };
    let mut options = Options::of(table, &["shape", "motion", "velocity", "spin", "density", "friction", "bounce"])?;
    let (usual, motion) = (Body::default(), options.get::<Option<String>>("motion")?);
    let motion = number_among("motion", motion.as_deref().unwrap_or("dynamic"), &["dynamic", "kinematic", "fixed"])?;
    let mut number = |key, usual: f32| anyhow::Ok(options.get::<Option<f64>>(key)?.map_or(usual, |own| own as f32));
    Ok(Some(Body {
        density: number("density", usual.density)?,
        friction: number("friction", usual.friction)?,
        bounce: number("bounce", usual.bounce)?,
        shape: options.get::<Option<Choice<_>>>("shape")?.map_or(shape, |choice| choice.0),
        motion: [Motion::Dynamic, Motion::Kinematic, Motion::Fixed][motion as usize],
        velocity: options.get::<Option<DVec3>>("velocity")?.unwrap_or_default().as_vec3(),
        spin: options.get::<Option<DVec3>>("spin")?.unwrap_or_default().map(f64::to_radians).as_vec3(),
    }))
}

pub fn name_of<'a>(world: &'a World, actor: &Actor) -> &'a str {
    world.props.kinds().get(actor.kind as usize).map_or("", |prop| &prop.name)
}

pub fn forget_actors(lua: &Lua) -> mlua::Result<()> {
    let handles = lua.create_table()?;
    handles.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
    lua.set_named_registry_value(HANDLES, handles)
}

pub fn handle_of(lua: &Lua, host: &Host, id: ActorId) -> Result<AnyUserData> {
    let handles: Table = lua.named_registry_value(HANDLES).plain()?;
    if let Some(known) = handles.raw_get(id.0).plain()? {
        return Ok(known);
    }
    let new =
        lua.create_any_userdata(Handle { id, play: host.playing.as_ref().map(|playing| playing.number) }).plain()?;
    handles.raw_set(id.0, &new).plain().map(|()| new)
}

impl Handle {
    fn stage(self, host: &mut Host) -> Result<(&mut Simulation, &World)> {
        ensure!(self.play == host.playing.as_ref().map(|playing| playing.number), "this actor's play has ended");
        let (simulation, world) = host.call.play()?;
        ensure!(simulation.cast.get(self.id).is_some(), "this actor has been removed; ask actor.exists first");
        Ok((simulation, world))
    }

    fn prop(self, host: &mut Host) -> Result<&Prop> {
        let (simulation, world) = self.stage(host)?;
        simulation
            .cast
            .get(self.id)
            .and_then(|actor| world.props.kinds().get(actor.kind as usize))
            .context("it is gone")
    }

    fn placement(self, host: &mut Host) -> Result<Placement> {
        let (simulation, world) = self.stage(host)?;
        simulation.cast.placement(world, self.id).context("it is gone")
    }
}

impl Read for Handle {
    fn read(value: Value) -> Result<Self> {
        handle::<Self>(value, "an actor")?.borrow_scoped(|own| *own).plain()
    }
}

//! What the functions of `api/` work on, and how a call's changes reach the stage or are thrown away.

use std::collections::BTreeMap;
use std::mem::{replace, swap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use glam::{DVec2, DVec3, IVec2};
use mlua::{AppDataRefMut, Function, Lua};
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::draft::{Draft, census};
use super::faults::{self, Plain};
use super::hooks::{Hooks, On};
use super::ledger::{CHANGE_BYTES, Ledger};
use super::output::Output;
use super::{Loaded, Shelf, Stage};
use crate::physics::{Event, Simulation, TriggerId};
use crate::world::cast::ActorId;
use crate::world::{Dirty, Edit, Heights, World};

/// With its body and its collider.
const ACTOR_BYTES: usize = 2048;

pub struct Host {
    pub clock: Rc<Clock>,
    pub memory_bytes: usize,
    pub shelf: Shelf,
    /// What the shelf has given, by the name that was asked for.
    pub loaded: FxHashMap<String, Loaded>,
    pub output: Output,
    pub hooks: Rc<Hooks>,
    pub ledger: Ledger,
    pub call: Call,
    pub playing: Option<Playing>,
    /// Takes the place of the stage's simulation while a call has that, since Luau's closures cannot borrow.
    stand_in: Option<Box<Simulation>>,
    serial: u64,
}

pub struct Playing {
    pub number: u64,
    /// From before it.
    hooks: Rc<Hooks>,
    triggers: BTreeMap<u64, TriggerId>,
    /// The same, the other way round.
    numbers: BTreeMap<TriggerId, u64>,
}

/// One script's top level, line of the console, or handler.
pub struct Call {
    pub script: Rc<str>,
    pub draft: Draft,
    pub camera: (DVec3, DVec3),
    /// The stage's, in play. Otherwise an empty one, once a ray has been cast.
    simulation: Option<Box<Simulation>>,
    pub is_in_play: bool,
    /// What of the draft the simulation has been told.
    followed: Dirty,
    pub spawned: Vec<ActorId>,
    dabs: i32,
}

/// What a call found, to be put back.
pub struct Outer(Call, Rc<Hooks>);

impl Call {
    fn new(script: Rc<str>, draft: Draft, camera: (DVec3, DVec3)) -> Self {
        let (followed, spawned) = Default::default();
        Self { script, draft, camera, simulation: None, is_in_play: false, followed, spawned, dabs: 0 }
    }

    pub fn next_dab(&mut self) -> i32 {
        self.dabs = self.dabs.wrapping_add(1);
        self.dabs
    }

    /// The simulation, with a world that has the kinds of its actors.
    pub fn play(&mut self) -> Result<(&mut Simulation, &World)> {
        let simulation = self.simulation.as_deref_mut().filter(|_| self.is_in_play);
        Ok((simulation.context("this works only in play; call it from play.on_start")?, self.draft.outline()))
    }

    /// A simulation that has every edit so far.
    pub fn probe(&mut self) -> Result<(&Simulation, &World)> {
        self.draft.whole()?;
        let (dirty, world) = (self.draft.take_dirty(), self.draft.outline());
        if let Some(simulation) = self.simulation.as_mut().filter(|_| dirty != Dirty::default()) {
            simulation.follow(world, &dirty);
            self.followed.add(dirty);
        }
        Ok((self.simulation.get_or_insert_with(|| Simulation::new(world).into()), world))
    }
}

impl Host {
    pub fn new(clock: Rc<Clock>, memory_bytes: usize, shelf: Shelf) -> Self {
        let nowhere = Arc::new(World::bare(Heights::new(IVec2::splat(2), DVec2::ONE, 0.0, |_| 0.0)));
        let call = Call::new("".into(), Draft::new(nowhere, 0), Default::default());
        let (loaded, output, hooks, ledger, playing, stand_in) = Default::default();
        Self { clock, memory_bytes, shelf, loaded, output, hooks, ledger, call, playing, stand_in, serial: 0 }
    }

    pub fn of(lua: &Lua) -> mlua::Result<AppDataRefMut<'_, Self>> {
        lua.try_app_data_mut().ok().flatten().ok_or_else(|| mlua::Error::runtime("the world is in use"))
    }

    /// Greater each time.
    pub fn next_number(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn hooks_mut(&mut self) -> &mut Hooks {
        Rc::make_mut(&mut self.hooks)
    }

    pub fn hook(&mut self, on: On, function: Function) -> Result<()> {
        let (key, script) = ((on, self.next_number()), self.call.script.clone());
        self.hooks_mut().add(key, script, function)
    }

    /// What is left for Luau. It is never 0, which would mean no limit.
    pub fn room_bytes(&self) -> usize {
        let actors = self.call.simulation.as_ref().map_or(0, |simulation| simulation.cast.iter().len());
        let held = self.ledger.bytes() + self.call.draft.bytes() + self.output.bytes + actors * ACTOR_BYTES;
        self.memory_bytes.saturating_sub(held).max(1)
    }

    /// Fails unless there is room for `more_bytes`, and holds Luau to what is not held here.
    pub fn settle(&self, lua: &Lua, more_bytes: usize) -> Result<()> {
        let room = self.room_bytes();
        let fits = || lua.used_memory().saturating_add(more_bytes) <= room;
        if !fits() {
            lua.gc_collect().plain()?;
        }
        lua.set_memory_limit(room).plain()?;
        ensure!(fits(), faults::OUT_OF_MEMORY);
        Ok(())
    }

    pub fn apply(&mut self, lua: &Lua, edit: Edit) -> Result<()> {
        let changes = self.ledger.note(&edit, self.call.draft.outline());
        self.settle(lua, changes * CHANGE_BYTES)?;
        self.call.draft.apply(edit, changes)
    }

    pub fn begin(&mut self, script: Rc<str>, stage: &mut Stage) -> Outer {
        let world = stage.session.world();
        let mut call = Call::new(script, Draft::new(world.clone(), self.next_number()), *stage.camera);
        if let Some(simulation) = &mut stage.simulation {
            let mut own = self.stand_in.take().unwrap_or_else(|| Simulation::new(self.call.draft.outline()).into());
            swap(&mut *own, *simulation);
            (call.simulation, call.is_in_play) = (Some(own), true);
        }
        Outer(replace(&mut self.call, call), self.hooks.clone())
    }

    pub fn end(
        &mut self,
        Outer(call, hooks): Outer,
        outcome: Result<()>,
        is_own_step: bool,
        stage: &mut Stage,
    ) -> Result<()> {
        let Call { script, mut draft, camera, simulation, mut followed, spawned, .. } = replace(&mut self.call, call);
        // New bodies have had colliders made from the draft too.
        followed.add(draft.take_dirty());
        if let Some((theirs, mut own)) = stage.simulation.as_deref_mut().zip(simulation) {
            swap(theirs, &mut *own);
            self.stand_in = Some(own);
        }
        let has_new_hooks = !Rc::ptr_eq(&hooks, &self.hooks);
        let outcome = outcome.and_then(|()| {
            let simulation = stage.simulation.as_deref_mut().filter(|_| has_new_hooks);
            let outcome = simulation.map_or(Ok(()), |simulation| self.set_triggers(simulation));
            let outcome = outcome.and_then(|()| self.commit(draft, is_own_step, stage));
            outcome.map_err(|error| anyhow!(faults::placed(Some(&script), &format!("{error:#}"))))
        });
        match (&outcome, stage.simulation.as_deref_mut()) {
            (Ok(()), _) => *stage.camera = camera,
            (Err(_), None) => self.hooks = hooks,
            (Err(_), Some(simulation)) => {
                self.hooks = hooks;
                // Their kinds may have been in the draft alone.
                spawned.into_iter().for_each(|id| simulation.remove(id));
                simulation.follow(stage.session.world(), &followed);
                self.set_triggers(simulation)?;
            }
        }
        if stage.simulation.is_none() {
            self.ledger = Ledger::default();
        }
        outcome
    }

    fn commit(&mut self, draft: Draft, is_own_step: bool, Stage { session, .. }: &mut Stage) -> Result<()> {
        let Some(edit) = draft.into_edit()? else { return Ok(()) };
        let count = |world: &World| census(world).iter().sum::<usize>() as isize;
        let before = count(session.world());
        is_own_step.then(|| session.finish());
        session.apply("Script", edit)?;
        is_own_step.then(|| session.finish());
        let added_bytes = (count(session.world()) - before) * CHANGE_BYTES as isize;
        self.ledger.other_bytes = self.ledger.other_bytes.saturating_add_signed(added_bytes);
        Ok(())
    }

    pub fn begin_play(&mut self) {
        self.playing = Some(Playing {
            number: self.next_number(),
            hooks: self.hooks.clone(),
            triggers: BTreeMap::new(),
            numbers: BTreeMap::new(),
        });
    }

    pub fn end_play(&mut self) {
        if let Some(playing) = self.playing.take() {
            (self.hooks, self.ledger) = (playing.hooks, Ledger::default());
        }
    }

    /// Makes the simulation's triggers those of the hooks.
    pub fn set_triggers(&mut self, simulation: &mut Simulation) -> Result<()> {
        let Some(Playing { triggers, numbers, .. }) = &mut self.playing else { return Ok(()) };
        let gone = triggers.extract_if(.., |number, _| !self.hooks.triggers.contains_key(number));
        for (_, id) in gone {
            simulation.remove_trigger(id);
            numbers.remove(&id);
        }
        for (&number, trigger) in &self.hooks.triggers {
            if let std::collections::btree_map::Entry::Vacant(entry) = triggers.entry(number) {
                numbers.insert(
                    *entry.insert(simulation.add_trigger(trigger.volume, trigger.position, trigger.rotation)?),
                    number,
                );
            }
        }
        Ok(())
    }

    pub fn listeners(&self, event: &Event) -> [Option<On>; 2] {
        match *event {
            Event::Contact { actor, has_begun, .. } => {
                [Some(actor), None].map(|of| has_begun.then_some(On::Contact(of)))
            }
            Event::Trigger { trigger, is_inside, .. } => {
                let own = self.playing.as_ref().and_then(|playing| playing.numbers.get(&trigger));
                [own.map(|&number| if is_inside { On::Enter(number) } else { On::Leave(number) }), None]
            }
        }
    }
}

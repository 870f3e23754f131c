//! Luau scripts that query and edit a world, and bring it to life in play.
//!
//! Each call into a script works on a draft of the world, which becomes one [`Edit`](crate::world::Edit) if the call
//! succeeds. `api/` has the functions that scripts see, and [`DEFINITIONS`] their types.

mod api;
mod clock;
mod draft;
mod faults;
mod hooks;
mod host;
mod ledger;
mod output;
mod play;
mod sandbox;
#[cfg(test)]
mod tests;
mod values;

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use glam::DVec3;
use mlua::{AppDataRefMut, Function, Lua, MultiValue};

pub use play::Play;
pub use sandbox::MAX_SOURCE_BYTES;

use crate::editor::Session;
use crate::physics::{Event, STEP_S, Simulation};
use crate::world::Prop;
use crate::world::forest::TreeKind;
use clock::Clock;
use faults::Plain;
use hooks::On;
use host::Host;

/// The types of all that a script can call, for an editor or a type checker.
pub const DEFINITIONS: &str = include_str!("../../assets/timberline.d.luau");
const CONSOLE: &str = "console";

/// What a script may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each `run`, `evaluate`, `start` and `frame`.
    pub time: Duration,
    /// Its own values, what it has printed, and the changes that it has made to the world.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(25), memory_bytes: 1 << 30 }
    }
}

/// What a model's name stands for.
#[derive(Clone)]
pub enum Loaded {
    Tree(TreeKind),
    Prop(Prop),
}

/// Finds a kind that the world lacks. It is never given a path.
pub type Shelf = Box<dyn Fn(&str) -> Result<Loaded>>;

/// What a script acts on.
pub struct Stage<'a> {
    pub session: &'a mut Session,
    /// In play.
    pub simulation: Option<&'a mut Simulation>,
    /// The eye and its target.
    pub camera: &'a mut (DVec3, DVec3),
}

/// One sandboxed Luau state. Scripts and the console share its globals.
pub struct Scripts {
    lua: Lua,
}

impl Scripts {
    pub fn new(limits: Limits, shelf: Shelf) -> Result<Self> {
        let lua = sandbox::open().plain()?;
        lua.set_app_data(Host::new(Clock::watch(&lua, limits.time)?, limits.memory_bytes, shelf));
        api::install(&lua).and_then(|()| sandbox::seal(&lua)).plain()?;
        Ok(Self { lua })
    }

    pub fn set_time_limit(&mut self, time: Duration) {
        self.host().clock.limit.set(time);
    }

    /// As one undo step. Its handlers replace those of an earlier run of that name. After an error, which reads
    /// `name:line: cause`, the world, its history, the camera and the handlers are as they were.
    pub fn run(&mut self, name: &str, source: &str, mut stage: Stage) -> Result<()> {
        let chunk = sandbox::load(&self.lua, name, source, false)?;
        sandbox::reseed(&self.lua).plain()?;
        let _timer = self.timer();
        self.transact(name.into(), true, &mut stage, |scripts| {
            scripts.host().hooks_mut().forget(name);
            sandbox::call(&scripts.lua, name, &chunk, ()).map(drop)
        })
    }

    /// A line of the console. The values of an expression are printed.
    pub fn evaluate(&mut self, line: &str, mut stage: Stage) -> Result<()> {
        let load = |source: &str| sandbox::load(&self.lua, CONSOLE, source, true);
        let (chunk, _timer) = (load(&format!("return {line}")).or_else(|_| load(line))?, self.timer());
        self.transact(CONSOLE.into(), true, &mut stage, |Self { lua }| {
            let values = sandbox::call(lua, CONSOLE, &chunk, ())?;
            if !values.is_empty() {
                sandbox::call(lua, CONSOLE, &lua.named_registry_value(output::SHOW).plain()?, values)?;
            }
            Ok(())
        })
    }

    /// Whether it has anything to do in play.
    pub fn is_lively(&self) -> bool {
        !self.host().hooks.is_empty()
    }

    /// Begins a play. A handler that fails is dropped for the rest of it.
    pub fn start(&mut self, mut stage: Stage) -> Result<()> {
        self.stop();
        self.host().begin_play();
        sandbox::reseed(&self.lua).and_then(|()| api::forget_actors(&self.lua)).plain()?;
        self.host().set_triggers(stage.simulation.as_deref_mut().context("a play needs a simulation")?)?;
        let (_timer, mut failure) = (self.timer(), None);
        self.fire(On::Start, &mut stage, &mut failure, |_| Ok(MultiValue::new()));
        failure.map_or(Ok(()), Err)
    }

    /// After each step. It returns the first error of a handler, and prints any others; the play can go on.
    pub fn frame(&mut self, events: &[Event], mut stage: Stage) -> Result<()> {
        let (_timer, mut failure) = (self.timer(), None);
        for event in events {
            let listeners = self.host().listeners(event);
            for on in listeners.into_iter().flatten() {
                self.fire(on, &mut stage, &mut failure, |lua| api::arguments_of(lua, event));
            }
        }
        let seconds = stage.simulation.as_ref().map_or(0.0, |simulation| simulation.cast.seconds);
        self.fire(On::Frame, &mut stage, &mut failure, |lua| lua.pack_multi((STEP_S, seconds)).plain());
        failure.map_or(Ok(()), Err)
    }

    /// Ends a play. The handlers and triggers are then those from before it.
    pub fn stop(&mut self) {
        self.host().end_play();
    }

    /// The lines that have been printed since the last call, without control characters.
    pub fn take_output(&mut self) -> Vec<String> {
        self.host().output.take()
    }

    fn host(&self) -> AppDataRefMut<'_, Host> {
        self.lua.app_data_mut().expect("it was set with the state")
    }

    fn timer(&self) -> clock::Timer {
        self.host().clock.start()
    }

    fn fire(
        &self,
        on: On,
        stage: &mut Stage,
        failure: &mut Option<anyhow::Error>,
        arguments: impl Fn(&Lua) -> Result<MultiValue>,
    ) {
        let keys = self.host().hooks.keys(on);
        for key in keys {
            // Those after the one that used up the time are not to blame.
            if failure.is_some() && self.host().clock.check().is_err() {
                return;
            }
            let Some((script, function)): Option<(Rc<str>, Function)> = self.host().hooks.get(key) else { continue };
            let call = |Self { lua }: &Self| sandbox::call(lua, &script, &function, arguments(lua)?).map(drop);
            if let Err(error) = self.transact(script.clone(), false, stage, call) {
                let mut host = self.host();
                host.hooks_mut().remove(key);
                match failure {
                    Some(_) => host.output.push(&format!("{error:#}")),
                    None => *failure = Some(error),
                }
            }
        }
    }

    /// All or nothing. Handlers leave their step open, so that a play's history keeps each page only once.
    fn transact(
        &self,
        script: Rc<str>,
        is_own_step: bool,
        stage: &mut Stage,
        work: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        let outer = self.host().begin(script, stage);
        let outcome = work(self);
        self.host().end(outer, outcome, is_own_step, stage)
    }
}

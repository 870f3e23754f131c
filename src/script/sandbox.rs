//! A Luau state that reaches nothing outside itself, and the one way into it.

use anyhow::{Result, anyhow, ensure};
use mlua::chunk::{Chunk, ChunkMode, Compiler};
use mlua::{Function, IntoLuaMulti, Lua, LuaOptions, MultiValue, Nil, StdLib, Table, Value};

use super::faults::{self, Plain};
use super::host::Host;

/// Compiling cannot be interrupted.
/// Of one script.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
/// They read files, load code, or reach into other functions.
const REMOVED: [&str; 6] = ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "debug"];

/// The originals, since a script can assign to any global.
struct Tools {
    xpcall: Function,
    explain: Function,
    random: Function,
    randomseed: Function,
}

/// What the latest error said, and where.
struct Explanation(String);

/// Without `os`, whose clocks would make one run differ from the next.
pub fn open() -> mlua::Result<Lua> {
    let data = StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::BIT | StdLib::BUFFER | StdLib::VECTOR;
    let lua = Lua::new_with(data | StdLib::MATH | StdLib::COROUTINE | StdLib::DEBUG, LuaOptions::default())?;
    own_chunk(&lua, include_str!("sandbox.luau")).exec()?;
    let globals = lua.globals();
    REMOVED.into_iter().try_for_each(|name| globals.set(name, Nil))?;
    // It runs before the stack is unwound, which is the only way to learn the line at which memory ran out.
    let explain = lua.create_function(|lua, error: Value| {
        lua.set_app_data(Explanation(faults::placed(faults::place(lua).as_deref(), &faults::thrown(&error))));
        Ok(())
    })?;
    let math: Table = globals.get("math")?;
    let (random, randomseed) = (math.get("random")?, math.get("randomseed")?);
    lua.set_app_data(Tools { xpcall: globals.get("xpcall")?, explain, random, randomseed });
    Ok(lua)
}

/// It has no lines, so errors in it go to the script that called it.
pub fn own_chunk<'a>(lua: &Lua, source: &'a str) -> Chunk<'a> {
    lua.load(source).set_name(format!("={}", faults::OWN_CODE)).set_compiler(Compiler::new().set_debug_level(0))
}

/// Makes the libraries read-only.
pub fn seal(lua: &Lua) -> mlua::Result<()> {
    lua.sandbox(true)
}

pub fn reseed(lua: &Lua) -> mlua::Result<()> {
    tools(lua).randomseed.call(0)
}

/// Afterwards, the random numbers go on from where they were, whatever `work` has done to them.
pub fn keeping_chance<T>(lua: &Lua, work: impl FnOnce() -> T) -> mlua::Result<T> {
    let seed: i32 = tools(lua).random.call(i32::MAX)?;
    let done = work();
    tools(lua).randomseed.call(seed).map(|()| done)
}

fn tools(lua: &Lua) -> mlua::AppDataRef<'_, Tools> {
    lua.app_data_ref().expect("they were set with the state")
}

pub fn load(lua: &Lua, name: &str, source: &str, is_typed: bool) -> Result<Function> {
    let fault = |cause: &str| anyhow!(faults::placed(Some(name), cause));
    ensure!(source.len() <= MAX_SOURCE_BYTES, fault("it is longer than the limit of 4 MiB; shorten it"));
    ensure!(!source.contains('\0'), fault("this is not Luau source; save it as UTF-8 text"));
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let source = source.strip_prefix("#!").map_or(source.as_str(), |rest| rest.trim_start_matches(|c| c != '\n'));
    // Compiled here, so that no text is ever taken for bytecode.
    let compiled = Compiler::new().set_optimization_level(u8::from(!is_typed)).compile(source);
    let bytecode = compiled.plain().map_err(|error| anyhow!(faults::placed(None, &format!("{name}:{error}"))))?;
    // In a safe environment, loading looks up globals once and for all. Those of other scripts may yet change.
    let globals = lua.globals();
    globals.set_safeenv(globals.is_empty());
    let chunk = lua.load(bytecode).set_name(format!("={name}")).set_mode(ChunkMode::Binary).into_function();
    globals.set_safeenv(true);
    chunk.plain().map_err(|error| fault(&error.to_string()))
}

/// Under the limit on memory. `script` stands in for the place of an error that has none.
pub fn call(lua: &Lua, script: &str, function: &Function, arguments: impl IntoLuaMulti) -> Result<MultiValue> {
    let host = || lua.app_data_ref::<Host>().expect("it was set with the state");
    let (xpcall, explain) = (tools(lua).xpcall.clone(), tools(lua).explain.clone());
    let arguments = lua.pack_multi(arguments).plain()?;
    let outer_limit = lua.set_memory_limit(host().room_bytes()).plain()?;
    let outcome = xpcall.call::<(bool, MultiValue)>((function, explain, arguments));
    lua.set_memory_limit(outer_limit).plain()?;
    let explanation = lua.remove_app_data().map(|Explanation(text)| text);
    let cause = match outcome {
        Ok((true, values)) => return Ok(values),
        Ok((false, values)) => explanation.unwrap_or_else(|| faults::thrown(values.front().unwrap_or(&Nil))),
        Err(error) => explanation.unwrap_or_else(|| faults::cause_of(&error)),
    };
    let cause = if cause.starts_with(script) { cause } else { faults::placed(Some(script), &cause) };
    let Some(place) = cause.strip_suffix(faults::OUT_OF_MEMORY) else { return Err(anyhow!(cause)) };
    lua.gc_collect().plain()?;
    let limit_mib = host().memory_bytes as f64 / f64::from(1 << 20);
    Err(anyhow!("{place}stopped at the memory limit of {limit_mib} MiB; hold less at once, or raise the limit"))
}

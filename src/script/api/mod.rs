//! The functions that scripts see. Each is listed, with its types, in `assets/timberline.d.luau`.

mod actors;
mod grids;
mod kinds;
mod objects;
mod play;
mod setting;
mod terrain;
mod tools;

use anyhow::{Context, Result, bail};
use mlua::{
    AnyUserData, Function, IntoLuaMulti, Lua, MetaMethod, MultiValue, Nil, Table, UserDataFields, UserDataMethods,
    Value,
};

pub use actors::forget_actors;
pub use play::arguments_of;

use super::faults::{self, Plain};
use super::host::Host;
use super::values::{self, Arguments, Read};

/// In the registry: what `glue.luau` returns.
const GLUE: &str = "glue";

/// Boxed, so that mlua's machinery is compiled once and not for each function.
type Body = Box<dyn Fn(&Lua, MultiValue) -> Result<MultiValue>>;

pub fn install(lua: &Lua) -> mlua::Result<()> {
    lua.set_named_registry_value(GLUE, super::sandbox::own_chunk(lua, include_str!("glue.luau")).call::<Table>(())?)?;
    let terrain = Library::new(lua, "terrain")?;
    terrain::install(&terrain)?;
    tools::install(&terrain)?;
    grids::install(lua, &terrain)?;
    let objects = Library::new(lua, "objects")?;
    objects::install(lua, &objects)?;
    kinds::install(&objects)?;
    let play = Library::new(lua, "play")?;
    play::install(lua, &play)?;
    actors::install(lua, &play)?;
    [terrain, objects, play].into_iter().try_for_each(Library::publish)?;
    setting::install(lua)?;
    super::output::install(lua)
}

/// A table of functions: a global one, or the methods of a type. It is also in the registry, by its name.
struct Library<'a> {
    lua: &'a Lua,
    name: &'static str,
    functions: Table,
    /// For the fields of a handle.
    getters: Table,
}

impl<'a> Library<'a> {
    fn new(lua: &'a Lua, name: &'static str) -> mlua::Result<Self> {
        let (functions, getters) = (lua.create_table()?, lua.create_table()?);
        lua.set_named_registry_value(name, &functions)?;
        Ok(Self { lua, name, functions, getters })
    }

    fn add<A: Arguments + 'static, R: IntoLuaMulti + 'static>(
        &self,
        key: &'static str,
        body: impl Fn(&Lua, &mut Host, A) -> Result<R> + 'static,
    ) -> mlua::Result<()> {
        self.functions.raw_set(key, self.native(key, hosted(body))?)
    }

    fn field<A: Arguments + 'static, R: IntoLuaMulti + 'static>(
        &self,
        key: &'static str,
        body: impl Fn(&Lua, &mut Host, A) -> Result<R> + 'static,
    ) -> mlua::Result<()> {
        self.getters.raw_set(key, self.native(key, hosted(body))?)
    }

    fn native<A: Arguments, R: IntoLuaMulti>(
        &self,
        key: &'static str,
        body: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) -> mlua::Result<Function> {
        let name = self.name;
        let typed = move |lua: &Lua, values| body(lua, A::of(values)?)?.into_lua_multi(lua).plain();
        raising(self.lua, Box::new(move |lua, values| typed(lua, values).with_context(|| format!("{name}.{key}"))))
    }

    /// Makes a misspelt key an error, and not a nil.
    fn seal(&self) -> mlua::Result<()> {
        let keys = [&self.functions, &self.getters].map(|table| table.pairs::<String, Value>().map(|pair| Ok(pair?.0)));
        let (mut keys, name) = (keys.into_iter().flatten().collect::<mlua::Result<Vec<_>>>()?, self.name);
        keys.sort();
        let missing = raising(
            self.lua,
            Box::new(move |_, values| {
                let (_, key): (Value, Value) = Arguments::of(values)?;
                let key = String::read(key.clone()).unwrap_or_else(|_| values::describe(&key));
                Err(faults::unknown("member", &key, &keys).context(name))
            }),
        )?;
        let behind = self.lua.create_table_from([("__index", missing)])?;
        self.functions.set_metatable(Some(behind.clone()))?;
        [&behind, &self.functions].into_iter().for_each(|table| table.set_readonly(true));
        Ok(())
    }

    fn publish(self) -> mlua::Result<()> {
        self.seal()?;
        self.lua.globals().set(self.name, self.functions)
    }

    /// As the methods and fields of `T`.
    fn register<T: 'static>(self, describe: fn(&T, &mut Host) -> String) -> mlua::Result<()> {
        self.seal()?;
        let Self { lua, name, functions, getters } = self;
        let index = glue(lua, "members", (getters, functions))?;
        let refuse =
            raising(lua, Box::new(move |_, _| bail!("{name}: its fields are read-only; use a method, such as :move")))?;
        lua.register_userdata_type::<T>(|handle| {
            handle.add_meta_field(MetaMethod::Type, name);
            handle.add_meta_method(MetaMethod::ToString, move |lua, own, ()| Ok(describe(own, &mut *Host::of(lua)?)));
            handle.add_meta_field(MetaMethod::Index, index);
            handle.add_meta_field(MetaMethod::NewIndex, refuse);
        })
    }
}

fn glue(lua: &Lua, maker: &str, arguments: impl IntoLuaMulti) -> mlua::Result<Function> {
    lua.named_registry_value::<Table>(GLUE)?.get::<Function>(maker)?.call(arguments)
}

/// Its errors are strings, with the place of the call. mlua's own are opaque, and lie outside the limit on memory.
fn raising(lua: &Lua, body: Body) -> mlua::Result<Function> {
    let native = lua.create_function(move |lua, values| match body(lua, values) {
        Ok(mut values) => {
            values.push_front(Nil);
            Ok(values)
        }
        Err(error) => faults::placed(faults::place(lua).as_deref(), &format!("{error:#}")).into_lua_multi(lua),
    })?;
    glue(lua, "raising", native)
}

/// Each call looks at the clock before it, and at the memory after it.
fn hosted<A, R>(body: impl Fn(&Lua, &mut Host, A) -> Result<R>) -> impl Fn(&Lua, A) -> Result<R> {
    move |lua, arguments| {
        let mut host = Host::of(lua).plain()?;
        host.clock.check()?;
        let values = body(lua, &mut host, arguments)?;
        host.settle(lua, 0).map(|()| values)
    }
}

/// What a method is called on.
fn handle<T: 'static>(value: Value, what: &str) -> Result<AnyUserData> {
    match value {
        Value::UserData(own) if own.is::<T>() => Ok(own),
        other => Err(anyhow::anyhow!("{}; call methods with a colon", values::expected(what, &other))),
    }
}

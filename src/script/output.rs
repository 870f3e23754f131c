//! What scripts print.

use mlua::{Lua, MultiValue, Table, Value};

use super::faults::{self, Plain};
use super::host::Host;
use crate::formats::printable;

/// In the registry: the console's `print`, which also shows what is in tables.
pub const SHOW: &str = "show";
const MAX_BYTES: usize = 16 << 20;
/// Of one call of `print`.
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_SHOWN_ENTRIES: usize = 24;

#[derive(Default)]
pub struct Output {
    lines: Vec<String>,
    pub bytes: usize,
    dropped: usize,
}

impl Output {
    pub fn push(&mut self, text: &str) {
        for line in text.split('\n') {
            if self.bytes > MAX_BYTES {
                self.dropped += 1;
            } else {
                let line = printable(&line.replace('\t', " "));
                self.bytes += size_of::<String>() + line.capacity();
                self.lines.push(line);
            }
        }
    }

    pub fn take(&mut self) -> Vec<String> {
        let Self { mut lines, dropped, .. } = std::mem::take(self);
        lines.extend((dropped > 0).then(|| format!("({dropped} more lines were past the limit of 16 MiB)")));
        lines
    }
}

pub fn install(lua: &Lua) -> mlua::Result<()> {
    lua.globals().set("print", lua.create_function(|lua, values| print(lua, &values, 0))?)?;
    lua.set_named_registry_value(SHOW, lua.create_function(|lua, values| print(lua, &values, 2))?)
}

fn print(lua: &Lua, values: &MultiValue, depth: u32) -> mlua::Result<()> {
    let mut text = String::new();
    for (index, value) in values.iter().enumerate() {
        if text.len() < MAX_TEXT_BYTES {
            text.extend([if index > 0 { " " } else { "" }, &shown(value, depth)?]);
        }
    }
    let mut host = Host::of(lua)?;
    host.output.push(&faults::shortened(text.as_bytes(), MAX_TEXT_BYTES));
    host.settle(lua, 0).map_err(|error| faults::raised(lua, &error.to_string()))
}

/// Tables are opened to this `depth`.
fn shown(value: &Value, depth: u32) -> mlua::Result<String> {
    Ok(match value {
        Value::String(text) => faults::shortened(&text.as_bytes(), MAX_TEXT_BYTES),
        Value::Error(error) => faults::cause_of(error),
        Value::Vector(vector) => format!("{}, {}, {}", vector.x(), vector.y(), vector.z()),
        Value::Table(table) if depth > 0 && !table.has_metatable() => opened(table, depth - 1)?,
        other => faults::shortened(other.to_string().plain().map_err(mlua::Error::runtime)?.as_bytes(), MAX_TEXT_BYTES),
    })
}

fn opened(table: &Table, depth: u32) -> mlua::Result<String> {
    let (mut listed, mut named) = (Vec::new(), Vec::new());
    for pair in Vec::from_iter(table.pairs::<Value, Value>().take(MAX_SHOWN_ENTRIES + 1)) {
        let (key, value) = pair?;
        let text = if value.is_vector() { format!("({})", shown(&value, 0)?) } else { shown(&value, depth)? };
        let text = faults::shortened(text.as_bytes(), 400);
        match key.as_usize() {
            Some(index) if index == listed.len() + 1 => listed.push(text),
            _ => named.push(format!("{} = {text}", shown(&key, 0)?)),
        }
    }
    named.sort();
    listed.append(&mut named);
    listed.iter_mut().skip(MAX_SHOWN_ENTRIES).for_each(|last| *last = "...".into());
    Ok(format!("{{{}}}", listed.join(", ")))
}

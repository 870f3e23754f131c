//! Errors as people read them: one line, which starts with the file and the line of the script.

use anyhow::{Result, anyhow};
use mlua::{Error, Lua, Value};

use crate::formats::printable;

/// The name of our own Luau code, which has no lines.
pub const OWN_CODE: &str = "sandbox";
pub const OUT_OF_MEMORY: &str = "not enough memory";
const MAX_BYTES: usize = 1000;

/// mlua's errors cannot be sent between threads, as anyhow's must.
pub trait Plain<T> {
    fn plain(self) -> Result<T>;
}

impl<T> Plain<T> for mlua::Result<T> {
    fn plain(self) -> Result<T> {
        self.map_err(|error| anyhow!(cause_of(&error)))
    }
}

pub fn cause_of(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => cause_of(cause),
        Error::RuntimeError(message) | Error::MemoryError(message) | Error::SyntaxError { message, .. } => {
            message.split("\nstack traceback:").next().unwrap_or_default().into()
        }
        other => other.to_string(),
    }
}

/// `name:line` of the innermost function that is a script's.
pub fn place(lua: &Lua) -> Option<String> {
    let of_level = |level| {
        lua.inspect_stack(level, |frame| {
            let line = frame.current_line().filter(|&line| line > 0)?;
            Some(format!("{}:{line}", frame.source().source?.get(1..)?))
        })
    };
    (0..).map_while(of_level).flatten().next()
}

pub fn raised(lua: &Lua, cause: &str) -> Error {
    Error::RuntimeError(placed(place(lua).as_deref(), cause))
}

/// What a script has thrown, without running any more of it.
pub fn thrown(value: &Value) -> String {
    match value {
        Value::Error(error) => cause_of(error),
        Value::String(text) => {
            let text = shortened(&text.as_bytes(), 100 * MAX_BYTES);
            // Each coroutine that an error leaves puts its own place in front.
            let causes = std::iter::successors(Some(text.as_str()), |cause| without_place(cause));
            shortened(
                causes.filter(|cause| without_place(cause).is_some()).last().unwrap_or(&text).as_bytes(),
                MAX_BYTES,
            )
        }
        Value::Integer(_) | Value::Number(_) => value.to_string().unwrap_or_default(),
        other => format!("the script raised {} as an error", super::values::describe(other)),
    }
}

/// Puts `place` in front, unless the cause has its own.
pub fn placed(place: Option<&str>, cause: &str) -> String {
    let cause = cause.strip_prefix(OWN_CODE).and_then(|rest| rest.strip_prefix(":0: ")).unwrap_or(cause);
    match place.filter(|_| without_place(cause).is_none()) {
        Some(place) => printable(&format!("{place}: {cause}")),
        None => printable(cause),
    }
}

/// What follows `name:line: `, if it starts so.
fn without_place(cause: &str) -> Option<&str> {
    let (place, rest) = cause.split_once(": ")?;
    place.rsplit_once(':')?.1.parse::<u32>().ok().map(|_| rest)
}

pub fn shortened(text: &[u8], most: usize) -> String {
    String::from_utf8_lossy(&text[..text.len().min(most)]).into_owned() + if text.len() > most { "..." } else { "" }
}

/// The error for a name that is not among `known`.
pub fn unknown(what: &str, name: &str, known: &[impl AsRef<str>]) -> anyhow::Error {
    let (name, known) = (shortened(name.as_bytes(), 40), Vec::from_iter(known.iter().map(AsRef::as_ref)));
    let nearest = known.iter().map(|known| (distance(&name.to_lowercase(), &known.to_lowercase()), known)).min();
    match nearest {
        Some((steps, nearest)) if steps <= 2 && 2 * steps < name.len() => {
            anyhow!("there is no {what} {name:?}; did you mean {nearest:?}?")
        }
        Some(_) => anyhow!("there is no {what} {name:?}; choose from {}", known.join(", ")),
        None => anyhow!("there is no {what} {name:?}, nor any other"),
    }
}

/// Levenshtein's, a row at a time.
fn distance(a: &str, b: &str) -> usize {
    let mut row = Vec::from_iter(0..=b.len());
    for (count, letter) in (1..).zip(a.bytes()) {
        let mut corner = std::mem::replace(&mut row[0], count);
        for (at, other) in b.bytes().enumerate() {
            let best = (corner + usize::from(letter != other)).min(row[at] + 1).min(row[at + 1] + 1);
            corner = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[b.len()]
}

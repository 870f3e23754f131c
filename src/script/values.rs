//! Between Luau's values and ours. Nothing is coerced, and no metamethod is run.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DVec3, EulerRot, Quat, Vec3};
use mlua::{Function, MultiValue, Table, Value, Vector};

use super::faults::{self, Plain};

pub const COORDINATES_M: RangeInclusive<f64> = -1e9..=1e9;
const MAX_NAME_BYTES: usize = 256;

/// A table of these keys and values.
macro_rules! record {
    ($lua:expr, $($key:ident = $value:expr),*) => {{
        let table = $crate::script::faults::Plain::plain($lua.create_table())?;
        $($crate::script::faults::Plain::plain(table.raw_set(stringify!($key), $value))?;)*
        table
    }};
}
pub(super) use record;

pub trait Read: Sized {
    fn read(value: Value) -> Result<Self>;
}

pub fn describe(value: &Value) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Integer(_) | Value::Number(_) | Value::Boolean(_) => value.to_string().unwrap_or_default(),
        Value::UserData(own) => {
            format!("a handle ({})", own.type_name().map_or_default(|name| name.to_string_lossy()))
        }
        other => format!("a {}", other.type_name()),
    }
}

pub fn expected(what: &str, value: &Value) -> anyhow::Error {
    anyhow!("expected {what}, not {}", describe(value))
}

impl Read for Value {
    fn read(value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl<T: Read> Read for Option<T> {
    fn read(value: Value) -> Result<Self> {
        (!value.is_nil()).then(|| T::read(value)).transpose()
    }
}

impl Read for bool {
    fn read(value: Value) -> Result<Self> {
        value.as_boolean().ok_or_else(|| expected("true or false", &value))
    }
}

/// Within `COORDINATES_M`, which bounds every other quantity too.
impl Read for f64 {
    fn read(value: Value) -> Result<Self> {
        let number = value.as_number().or(value.as_integer().map(|whole| whole as f64));
        let number = number.ok_or_else(|| expected("a number", &value))?;
        ensure!(COORDINATES_M.contains(&number), "expected a number between -1e9 and 1e9, not {number:e}");
        Ok(number)
    }
}

impl Read for i32 {
    fn read(value: Value) -> Result<Self> {
        let number = f64::read(value)?;
        ensure!(number.fract() == 0.0, "expected a whole number, not {number}");
        Ok(number as i32)
    }
}

impl Read for DVec3 {
    fn read(value: Value) -> Result<Self> {
        let own = value.as_vector().ok_or_else(|| expected("a vector", &value))?;
        let vector = Vec3::new(own.x(), own.y(), own.z());
        ensure!(vector.abs().cmple(Vec3::splat(1e9)).all(), "expected a vector between -1e9 and 1e9, not {vector}");
        Ok(vector.as_dvec3())
    }
}

impl Read for String {
    fn read(value: Value) -> Result<Self> {
        let text = value.as_string().ok_or_else(|| expected("a string", &value))?;
        ensure!(text.as_bytes().len() <= MAX_NAME_BYTES, "expected a string of at most {MAX_NAME_BYTES} bytes");
        Ok(text.to_string_lossy())
    }
}

impl Read for Function {
    fn read(value: Value) -> Result<Self> {
        if let Value::Function(function) = value { Ok(function) } else { Err(expected("a function", &value)) }
    }
}

impl Read for Table {
    fn read(value: Value) -> Result<Self> {
        if let Value::Table(table) = value { Ok(table) } else { Err(expected("a table", &value)) }
    }
}

/// A short list.
impl<T: Read> Read for Vec<T> {
    fn read(value: Value) -> Result<Self> {
        let list = Table::read(value)?;
        ensure!((1..=1000).contains(&list.raw_len()), "expected a list of 1 to 1000 entries, not {}", list.raw_len());
        let entry = |index| T::read(list.raw_get(index).plain()?).with_context(|| format!("entry {index}"));
        (1..=list.raw_len()).map(entry).collect()
    }
}

/// sRGB.
impl Read for [u8; 3] {
    fn read(value: Value) -> Result<Self> {
        let text = String::read(value)?;
        let digits = text.strip_prefix('#').filter(|rest| rest.len() == 6 && !rest.starts_with('+'));
        let bits = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, rgb @ ..] =
            bits.with_context(|| format!("expected a colour such as \"#ff8800\", not {text:?}"))?.to_be_bytes();
        Ok(rgb)
    }
}

/// One of the values of an option of the command line, by the same name.
pub struct Choice<T>(pub T);

impl<T: clap::ValueEnum> Read for Choice<T> {
    fn read(value: Value) -> Result<Self> {
        let name = String::read(value)?;
        let names = || Vec::from_iter(T::value_variants().iter().map(name_of));
        T::from_str(&name, true).map(Self).map_err(|_| faults::unknown("choice", &name, &names()))
    }
}

pub fn name_of(choice: &impl clap::ValueEnum) -> String {
    choice.to_possible_value().map_or_default(|value| value.get_name().into())
}

/// All the arguments of a call.
pub trait Arguments: Sized {
    fn of(values: MultiValue) -> Result<Self>;
}

macro_rules! arguments {
    ($count:literal $(, $type:ident $number:literal)*) => {
        impl<$($type: Read),*> Arguments for ($($type,)*) {
            #[allow(unused_mut)]
            fn of(mut values: MultiValue) -> Result<Self> {
                ensure!(values.len() <= $count, "too many arguments: it takes {}, and got {}", $count, values.len());
                Ok(($($type::read(values.pop_front().unwrap_or_default()).context(concat!("argument ", $number))?,)*))
            }
        }
    };
}
arguments!(0);
arguments!(1, A 1);
arguments!(2, A 1, B 2);
arguments!(3, A 1, B 2, C 3);

/// A table of options, whose keys are all known.
pub struct Options {
    keys: &'static [&'static str],
    values: Vec<Value>,
}

impl Options {
    pub fn of(table: impl Into<Option<Table>>, keys: &'static [&'static str]) -> Result<Self> {
        let (mut values, mut stray) = (vec![Value::Nil; keys.len()], None);
        let sort = |key: Value, value| {
            let name = key.as_string().map(|name| name.as_bytes());
            match name.and_then(|name| keys.iter().position(|known| known.as_bytes() == &name[..])) {
                Some(index) => values[index] = value,
                None => return (stray = Some(key), Err(mlua::Error::runtime("stray"))).1,
            }
            Ok(())
        };
        let outcome = table.into().map_or(Ok(()), |table| table.for_each(sort));
        match stray {
            Some(Value::String(name)) => Err(faults::unknown("key", &faults::shortened(&name.as_bytes(), 40), keys)),
            Some(_) => bail!("expected a table with the keys {}, not a list", keys.join(", ")),
            None => outcome.plain().map(|()| Self { keys, values }),
        }
    }

    /// A key that this table cannot have reads as nil.
    pub fn get<T: Read>(&mut self, key: &'static str) -> Result<T> {
        let value =
            self.keys.iter().position(|&known| known == key).map(|index| std::mem::take(&mut self.values[index]));
        T::read(value.unwrap_or_default()).context(key)
    }

    pub fn number(&mut self, key: &'static str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        self.get::<Option<f64>>(key)?.map(|number| within(key, number, range)).transpose()
    }

    pub fn needed(&mut self, key: &'static str, range: RangeInclusive<f64>) -> Result<f64> {
        within(key, self.get(key)?, range)
    }

    /// From `rotation`, or else `yaw`.
    pub fn rotation(&mut self) -> Result<Option<Quat>> {
        let (angles, yaw): (Option<DVec3>, Option<f64>) = (self.get("rotation")?, self.get("yaw")?);
        ensure!(angles.is_none() || yaw.is_none(), "give rotation or yaw, not both");
        let radians = angles.or(yaw.map(|yaw| DVec3::Y * yaw)).map(|angles| angles.map(f64::to_radians));
        Ok(radians.map(|DVec3 { x, y, z }| glam::DQuat::from_euler(EulerRot::YXZ, y, x, z).as_quat()))
    }
}

pub fn within(what: &str, number: f64, range: RangeInclusive<f64>) -> Result<f64> {
    ensure!(range.contains(&number), "{what} is {number}; keep it between {} and {}", range.start(), range.end());
    Ok(number)
}

pub fn vector(of: impl Into<DVec3>) -> Vector {
    let Vec3 { x, y, z } = of.into().as_vec3();
    Vector::new(x, y, z)
}

/// Degrees about X, Y and Z: pitch, yaw and roll.
pub fn angles(rotation: Quat) -> Vector {
    let (yaw, pitch, roll) = rotation.to_euler(EulerRot::YXZ);
    vector(Vec3::new(pitch, yaw, roll).map(f32::to_degrees))
}

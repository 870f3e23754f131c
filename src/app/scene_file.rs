//! Scene files: TOML with a `heightmap` key, and a key for each scene option. The values go through the command line's
//! own parser, so an option is defined once and means the same in both places.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{ArgAction, CommandFactory, Parser};
use toml::{Spanned, Value};

use super::scene_options::SceneOptions;
use crate::formats;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Parser, Default)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct SceneFile {
    #[arg(long)]
    pub heightmap: Vec<PathBuf>,
    #[command(flatten)]
    pub options: SceneOptions,
}

impl SceneFile {
    pub fn read(input: &Path) -> Result<Self> {
        let mut scene =
            Self::parse(&formats::read_text(input, MAX_BYTES)?).with_context(|| input.display().to_string())?;
        // Files are named from where the scene lies, so that it opens from anywhere.
        scene.options.decal_folder = input.with_file_name("");
        for file in scene.options.files_mut().chain(&mut scene.heightmap) {
            *file = input.with_file_name("").join(&file);
        }
        Ok(scene)
    }

    fn parse(text: &str) -> Result<Self> {
        let table: BTreeMap<Spanned<String>, Value> = formats::parse_toml(text)
            .map_err(|error| anyhow!("{error}; a scene is TOML, with lines like spacing = 2"))?;
        ensure!(!table.is_empty(), "the scene is empty; add a line like heightmap = \"map.png\"");

        let command = Self::command();
        let keys = Vec::from_iter(command.get_arguments().filter_map(|arg| arg.get_long().map(str::to_owned)));
        let repeats = |key: &str| {
            command
                .get_arguments()
                .any(|arg| arg.get_long() == Some(key) && matches!(arg.get_action(), ArgAction::Append))
        };
        let mut words: Vec<String> = Vec::new();
        for (key, value) in &table {
            let (line, name) =
                (formats::line_at(text, key.span().start), key.get_ref().to_lowercase().replace('_', "-"));
            ensure!(
                keys.contains(&name),
                "line {line}: there is no key {:?}; the keys are {}",
                key.get_ref(),
                keys.join(", ")
            );
            // A scene may come from anyone, and must not loosen the limits on its own script.
            ensure!(
                !name.starts_with("script-"),
                "line {line}: a scene cannot set {name}; give --{name} on the command line"
            );
            // An option that may be repeated takes a list of its values. Any other list is one value.
            for value in value.as_array().filter(|_| repeats(&name)).map_or(std::slice::from_ref(value), Vec::as_slice)
            {
                words.push(format!("--{name}={}", word(value).with_context(|| format!("line {line}: {name}"))?));
            }
            // Adding one key at a time shows which line is at fault.
            Self::try_parse_from(&words).map_err(|error| anyhow!("line {line}: {name}: {}", reason(&error)))?;
        }
        Ok(Self::try_parse_from(&words)?)
    }
}

/// The value as it would be typed on the command line.
fn word(value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Boolean(yes) => yes.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Datetime(time) => time.to_string(),
        Value::Array(items) if !items.iter().any(Value::is_array) => {
            items.iter().map(word).collect::<Result<Vec<_>>>()?.join(",")
        }
        other => bail!("expected a number, a list of numbers or a quoted text, not this {}", other.type_str()),
    })
}

/// Clap's message, without its advice about the command line.
fn reason(error: &clap::Error) -> String {
    let message = error.to_string();
    let first_paragraph = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    error.source().map_or_else(|| first_paragraph.split_whitespace().collect::<Vec<_>>().join(" "), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn keys_take_any_case_and_values_either_form() {
        for text in
            ["look-at = [1, -2.5, 3]\nground = 'palette'", "Look_At = '1, -2.5, 3'\r\n\r\nGROUND = 'Palette' # plain"]
        {
            let options = SceneFile::parse(text).unwrap().options;
            assert_eq!(options.look_at, Some(DVec3::new(1.0, -2.5, 3.0)));
            assert_eq!(options.ground, Some(crate::render::GroundStyle::Palette));
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, expected) in [
            ("fov = 40\nspaceing = 2", "line 2: there is no key \"spaceing\"; the keys are heightmap, spacing,"),
            ("\n\nspacing = -1", "line 3: spacing: -1 is not from 0.001 to"),
            ("spacing = '1,5'", "line 1: spacing: \"1,5\" is not a number"),
            ("sun = [10]", "line 1: sun: expected 2 numbers"),
            ("fov = nan", "line 1: fov: NaN is not from"),
            ("eye = true", "line 1: eye: \"true\" is not a number"),
            ("ground = 'lava'", "line 1: ground: invalid value 'lava'"),
            ("FOV = 1\nfov = 2", "line 2: fov: the argument"),
            ("fov = 40\nsun = 10,20", "line 2: "),
            ("# nothing", "the scene is empty"),
        ] {
            let message = format!("{:#}", SceneFile::parse(text).err().unwrap());
            assert!(message.starts_with(expected), "{message}");
        }
    }

    #[test]
    fn fuzzed_scenes_are_read_or_refused() {
        let scene = "heightmap = ['a.png']\nspacing = '30x40'\nheight_range = [400, 1900]\nsun = [110, 12]\neye = [8, 9, 26]\nraw_size = '3x5'\n\
    water_level = 3.5\nplace = '42.5,1'\nfov = 50\nsplat = ['a.png=grass,rock']\nobject = ['oak,1,2']\nhaze = 2\n";
        crate::fuzzing::fuzz_text(200, "a.toml", &[scene], SceneFile::parse);
    }
}

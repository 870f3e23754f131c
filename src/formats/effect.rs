//! Effects: full-screen passes that a TOML file describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{line_at, parse_toml, read_text};

const MAX_BYTES: u64 = 1 << 20;
const MAX_PASSES: usize = 32;
/// Images that one pass can sample.
pub const MAX_READS: usize = 4;
/// The scene, which a pass may replace; its depth; and light that is added to it on the way to the display.
pub const COLOUR: &str = "colour";
/// The name under which a pass reads the scene's depth.
pub const DEPTH: &str = "depth";
/// The name under which a pass adds light, as bloom does.
pub const GLOW: &str = "glow";

/// Where the eye must be for an effect to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// Anywhere.
    #[default]
    Always,
    /// Below the water's level, within the map.
    UnderWater,
    /// Anywhere but under water.
    AboveWater,
}

/// Full-screen passes over the lit scene, before tone mapping, as a TOML file describes them.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// Its stem names the passes.
    pub file: PathBuf,
    /// In other frames it is skipped.
    pub when: When,
    /// Each must be used by a shader.
    pub parameters: Vec<Parameter>,
    /// At least one, and each has a part in the picture.
    pub passes: Vec<Pass>,
}

/// The value of a member of the shaders' parameter block.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// For messages.
    pub line: usize,
    /// Letter case does not count, and `-` stands for `_`.
    pub name: String,
    /// One for a `float`, up to four for a `vec4`.
    pub values: Vec<f32>,
}

/// One fragment shader, run over a whole image.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// Where the shader is named.
    pub line: usize,
    /// A GLSL file.
    pub shader: PathBuf,
    /// Without it, `shader` should be one of the program's own.
    pub text: Option<String>,
    /// [`COLOUR`], [`DEPTH`] or what an earlier pass wrote, in the order of the shader's inputs.
    pub reads: Vec<String>,
    /// [`COLOUR`], [`GLOW`], or a new name for later passes to read.
    pub writes: String,
    /// Of the picture's width and height.
    pub scale: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EffectTable {
    #[serde(default)]
    when: When,
    #[serde(default)]
    parameters: BTreeMap<String, Spanned<Value>>,
    #[serde(default)]
    pass: Vec<PassTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PassTable {
    shader: Spanned<PathBuf>,
    #[serde(default)]
    reads: Vec<Spanned<String>>,
    writes: Option<Spanned<String>>,
    scale: Option<Spanned<f32>>,
}

impl Effect {
    /// With the text of the shaders that lie beside it. They are compiled when a renderer is made.
    pub fn read(file: &Path) -> Result<Self> {
        let mut effect = Self::parse(file, &read_text(file, MAX_BYTES)?).with_context(|| file.display().to_string())?;
        for pass in &mut effect.passes {
            let beside = file.with_file_name("").join(&pass.shader);
            if beside.exists() {
                let text =
                    read_text(&beside, MAX_BYTES).with_context(|| format!("{}: line {}", file.display(), pass.line))?;
                (pass.shader, pass.text) = (beside, Some(text));
            }
            ensure!(
                pass.text.is_some() || pass.shader.starts_with("effects"),
                "{}: line {}: there is no file {:?}; shaders are named from where the effect lies",
                file.display(),
                pass.line,
                pass.shader
            );
        }
        Ok(effect)
    }

    /// A glow around what is bright. A new world has it.
    pub fn bloom() -> Self {
        Self::parse("bloom.toml".as_ref(), include_str!("../../assets/effects/bloom.toml")).expect("it is ours")
    }

    /// The murk below the surface. A new world has it.
    pub fn under_water() -> Self {
        Self::parse("under-water.toml".as_ref(), include_str!("../../assets/effects/under-water.toml"))
            .expect("it is ours")
    }

    /// Whether it keeps the rules that reading a file enforces.
    pub fn is_sound(&self) -> bool {
        let is_linked = |(index, Pass { reads, writes, scale, .. }): (usize, &Pass)| {
            let is_written =
                |name: &String| name != GLOW && self.passes[..index].iter().any(|pass| pass.writes == *name);
            let is_read = self.passes[index + 1..].iter().any(|later| later.reads.contains(writes));
            reads.len() <= MAX_READS
                && reads.iter().all(|name| [COLOUR, DEPTH].contains(&&**name) || is_written(name))
                && writes != DEPTH
                && (is_read || [COLOUR, GLOW].contains(&&**writes))
                && (*scale == 1.0 || (*scale > 0.0 && *scale < 1.0 && writes != COLOUR))
        };
        (1..=MAX_PASSES).contains(&self.passes.len())
            && self.passes.iter().enumerate().all(is_linked)
            && self.parameters.iter().all(|parameter| (1..=4).contains(&parameter.values.len()))
    }

    fn parse(file: &Path, text: &str) -> Result<Self> {
        let table: EffectTable = parse_toml(text)?;
        ensure!(
            !table.pass.is_empty(),
            "line 1: the effect has no pass; add [[pass]] with a line like shader = \"my.frag\""
        );
        let mut passes: Vec<Pass> = Vec::new();
        for pass in &table.pass {
            passes.push(pass.checked(text, &passes)?);
        }
        for (index, Pass { line, writes, .. }) in passes.iter().enumerate() {
            let is_used = [COLOUR, GLOW].contains(&&**writes)
                || passes[index + 1..].iter().any(|later| later.reads.contains(writes));
            ensure!(
                is_used,
                "line {line}: no later pass reads {writes:?}; write \"{COLOUR}\" or \"{GLOW}\" to have it shown"
            );
        }
        let parameter = |(name, value): (&String, &Spanned<Value>)| {
            let line = line_at(text, value.span().start);
            let values = numbers(value.get_ref())
                .with_context(|| format!("line {line}: {name:?} must be a finite number, or a list of two to four"))?;
            Ok(Parameter { line, name: name.clone(), values })
        };
        let parameters = table.parameters.iter().map(parameter).collect::<Result<_>>()?;
        Ok(Self { file: file.to_owned(), when: table.when, parameters, passes })
    }
}

impl PassTable {
    fn checked(&self, text: &str, earlier: &[Pass]) -> Result<Pass> {
        let (line, at) =
            (line_at(text, self.shader.span().start), |span: std::ops::Range<usize>| line_at(text, span.start));
        ensure!(earlier.len() < MAX_PASSES, "line {line}: an effect may have {MAX_PASSES} passes at most");
        ensure!(self.reads.len() <= MAX_READS, "line {line}: a pass may read {MAX_READS} images at most");
        let is_known = |name: &str| {
            [COLOUR, DEPTH].contains(&name) || (name != GLOW && earlier.iter().any(|pass| pass.writes == name))
        };
        if let Some(unknown) = self.reads.iter().find(|name| !is_known(&image_name(name))) {
            bail!(
                "line {}: there is no image {:?} to read; use \"{COLOUR}\", \"{DEPTH}\", or a name that an earlier pass writes",
                at(unknown.span()),
                unknown.get_ref()
            );
        }
        let writes = self.writes.as_ref().map_or(COLOUR.to_owned(), image_name);
        ensure!(
            writes != DEPTH,
            "line {}: the depth cannot be written; choose another name",
            self.writes.as_ref().map_or(line, |name| at(name.span()))
        );
        let (scale, scale_line) = self.scale.as_ref().map_or((1.0, line), |scale| (*scale.get_ref(), at(scale.span())));
        ensure!(scale > 0.0 && scale <= 1.0, "line {scale_line}: scale must be above 0 and at most 1");
        ensure!(
            scale == 1.0 || writes != COLOUR,
            "line {scale_line}: the colour keeps the picture's size; write to a name of your own first"
        );
        let reads = self.reads.iter().map(image_name).collect();
        Ok(Pass { line, shader: self.shader.get_ref().clone(), text: None, reads, writes, scale })
    }
}

fn image_name(typed: &Spanned<String>) -> String {
    Some(typed.get_ref().trim().to_lowercase()).filter(|name| name != "color").unwrap_or_else(|| COLOUR.to_owned())
}

fn numbers(value: &Value) -> Option<Vec<f32>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let number =
        |item: &Value| item.as_float().or(item.as_integer().map(|whole| whole as f64)).map(|number| number as f32);
    items
        .iter()
        .map(|item| number(item).filter(|number| number.is_finite()))
        .collect::<Option<Vec<_>>>()
        .filter(|all| (1..=4).contains(&all.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_replaces_the_colour_unless_it_says_otherwise() {
        let effect =
            Effect::parse("a".as_ref(), "[parameters]\nhue = [1, 0.5]\n[[pass]]\nshader = 'a'\nreads = ['Color']")
                .unwrap();
        assert_eq!((&effect.passes[0].reads[..], &*effect.passes[0].writes), (&[COLOUR.to_owned()][..], COLOUR));
        assert_eq!(effect.parameters, [Parameter { line: 2, name: "hue".into(), values: vec![1.0, 0.5] }]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (more, expected) in [
            ("reads = ['normals']", "line 3: there is no image \"normals\""),
            ("reeds = []", "line 3: unknown field `reeds`"),
            ("\nwrites = 'depth'", "line 4: the depth cannot be written"),
            ("writes = 'half'", "line 2: no later pass reads \"half\""),
            ("scale = 0.5", "line 3: the colour keeps"),
            ("scale = nan", "line 3: scale must be"),
            ("[parameters]\nwidth = 'wide'", "line 4: \"width\" must be a finite number"),
            ("[parameters]\n\nwidth = inf", "line 5: \"width\" must be a finite number"),
        ] {
            let message =
                format!("{:#}", Effect::parse("a".as_ref(), &format!("[[pass]]\nshader = 'a'\n{more}")).unwrap_err());
            assert!(message.starts_with(expected), "{message}");
        }
    }

    #[test]
    fn fuzzed_effects_are_read_or_refused() {
        crate::fuzzing::fuzz_text(500, "a.toml", &[include_str!("../../assets/effects/bloom.toml")], |text| {
            Effect::parse("a.toml".as_ref(), text)
        });
    }
}

//! Ground files: TOML that lists materials, and rules for where each lies.

use std::fs::File;
use std::io::BufReader;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::{DynamicImage, ImageError, ImageFormat, ImageReader, Limits};
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::input::{explain, open};
use super::output::printable;
use super::toml_text::line_at;

pub const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_PICTURE_SIDE: u32 = 8192;

const FILE_KEYS: &str = "mask, material, rule";
const MATERIAL_KEYS: &str =
    "name, generated, albedo, normal, normal_convention, roughness, height, tint, size, fractal, grass";
const RULE_KEYS: &str = "material, slope, height, altitude, shore, moisture, patches, softness, hollows";

pub struct GroundFile {
    pub mask: Option<Picture>,
    pub materials: Vec<MaterialEntry>,
    pub rules: Vec<Rule<Name>>,
}

pub struct Name {
    pub text: String,
    pub line: usize,
}

pub struct MaterialEntry {
    pub name: Name,
    pub generated: Option<Name>,
    pub albedo: Option<Picture>,
    pub normal: Option<Picture>,
    /// As DirectX has it. Otherwise green points up the picture.
    pub is_green_down: bool,
    pub roughness: Option<Roughness>,
    pub height: Option<Picture>,
    pub tint: Option<[f32; 3]>,
    pub size_m: Option<f32>,
    pub is_fractal: Option<bool>,
    pub grass: Option<f32>,
}

pub enum Roughness {
    Even(f32),
    Mapped(Picture),
}

/// A range that the file leaves out runs from -inf to inf.
pub struct Rule<Material> {
    pub material: Material,
    pub slope_degrees: [f32; 2],
    pub height_m: [f32; 2],
    /// From 0 in the valleys to 1 on the summits.
    pub altitude: [f32; 2],
    /// Above the water.
    pub shore_m: [f32; 2],
    /// From -1 to 1.
    pub moisture: [f32; 2],
    /// The share of the ground that it covers.
    pub patches: f32,
    pub softness: f32,
    /// From -1 to 1.
    pub hollows: f32,
}

impl<Material> Rule<Material> {
    /// The same rule for a material that is known in another way.
    pub fn laying<Other>(&self, material: Other) -> Rule<Other> {
        let Self { slope_degrees, height_m, altitude, shore_m, moisture, patches, softness, hollows, .. } = *self;
        Rule { material, slope_degrees, height_m, altitude, shore_m, moisture, patches, softness, hollows }
    }
}

/// Not yet opened, so that only a few need be in memory at once.
pub struct Picture {
    pub path: PathBuf,
    line: usize,
}

/// The spelling in which names and keys are compared.
pub fn folded(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', ' '], "_")
}

impl GroundFile {
    /// Pictures are named relative to `folder`. Every error starts with its line.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let table = DeTable::parse(text).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            anyhow!("line {line}: {}; correct the TOML there", printable(error.message().trim()))
        })?;
        let file = Keys { text, folder, offset: 0, table: table.get_ref() }.among(FILE_KEYS)?;
        Ok(Self {
            mask: file.picture("mask")?,
            materials: file.tables("material", MATERIAL_KEYS, material)?,
            rules: file.tables("rule", RULE_KEYS, rule)?,
        })
    }
}

fn material(keys: &Keys) -> Result<MaterialEntry> {
    let is_convention = |name: &String| ["opengl", "directx"].contains(&folded(name).as_str());
    let is_tint = |tint: &Vec<f32>| tint.len() == 3 && tint.iter().all(|value| (0.0..=16.0).contains(value));
    let convention = keys.get("normal_convention", "\"opengl\" or \"directx\"", is_convention)?;
    let entry = MaterialEntry {
        name: keys.needed_name("name")?,
        generated: keys.name("generated")?,
        albedo: keys.picture("albedo")?,
        normal: keys.picture("normal")?,
        is_green_down: convention.is_some_and(|name| folded(&name) == "directx"),
        roughness: match keys.find("roughness").map(Spanned::get_ref) {
            Some(DeValue::String(_)) => keys.picture("roughness")?.map(Roughness::Mapped),
            _ => keys.number("roughness", 0.0..=1.0)?.map(Roughness::Even),
        },
        height: keys.picture("height")?,
        tint: keys.get("tint", "[red, green, blue], each from 0 to 16", is_tint)?.map(|v| [v[0], v[1], v[2]]),
        size_m: keys.number("size", 0.05..=1000.0)?,
        is_fractal: keys.get("fractal", "true or false", |_| true)?,
        grass: keys.number("grass", 0.0..=1.0)?,
    };
    if let (Some(generated), Some(_)) = (&entry.generated, &entry.albedo) {
        bail!("line {}: a material cannot have both generated and albedo; remove one", generated.line);
    }
    Ok(entry)
}

fn rule(keys: &Keys) -> Result<Rule<Name>> {
    Ok(Rule {
        material: keys.needed_name("material")?,
        slope_degrees: keys.range("slope", 0.0..=90.0)?,
        height_m: keys.range("height", -1e6..=1e6)?,
        altitude: keys.range("altitude", 0.0..=1.0)?,
        shore_m: keys.range("shore", -1e6..=1e6)?,
        moisture: keys.range("moisture", -1.0..=1.0)?,
        patches: keys.number("patches", 0.0..=1.0)?.unwrap_or(1.0),
        softness: keys.number("softness", 0.0..=100.0)?.unwrap_or(1.0),
        hollows: keys.number("hollows", -1.0..=1.0)?.unwrap_or(0.0),
    })
}

/// One table of the file.
#[derive(Clone, Copy)]
struct Keys<'a> {
    text: &'a str,
    folder: &'a Path,
    offset: usize,
    table: &'a DeTable<'a>,
}

impl<'a> Keys<'a> {
    fn among(self, known: &str) -> Result<Self> {
        let mut seen = Vec::new();
        for spelt in self.table.keys() {
            let key = folded(spelt.get_ref());
            let is_known = known.split(", ").any(|known| known == key);
            ensure!(is_known, "line {}: unknown key {:?}; use one of {known}", self.line(spelt), spelt.get_ref());
            ensure!(!seen.contains(&key), "line {}: {key} is spelt in two ways; keep one", self.line(spelt));
            seen.push(key);
        }
        Ok(self)
    }

    fn line<T>(&self, item: &Spanned<T>) -> usize {
        line_at(self.text, item.span().start)
    }

    fn find(&self, key: &str) -> Option<&'a Spanned<DeValue<'a>>> {
        self.table.iter().find(|(spelt, _)| folded(spelt.get_ref()) == key).map(|(_, value)| value)
    }

    fn tables<T>(&self, key: &str, known: &str, read: fn(&Keys) -> Result<T>) -> Result<Vec<T>> {
        let Some(value) = self.find(key) else { return Ok(Vec::new()) };
        let misshapen =
            || anyhow!("line {}: {key} is not a list of tables; start each with [[{key}]]", self.line(value));
        let items = value.get_ref().as_array().ok_or_else(misshapen)?;
        // Counting lines for each of very many tables would take minutes.
        if let Some(item) = items.get(256) {
            bail!("line {}: there are far too many [[{key}]] tables; remove most of them", self.line(item));
        }
        let read = |item: &'a Spanned<DeValue>| {
            let table = item.get_ref().as_table().ok_or_else(misshapen)?;
            read(&Keys { offset: item.span().start, table, ..*self }.among(known)?)
        };
        items.iter().map(read).collect()
    }

    fn get<T: DeserializeOwned>(&self, key: &str, wanted: &str, is_valid: impl Fn(&T) -> bool) -> Result<Option<T>> {
        let Some(value) = self.find(key) else { return Ok(None) };
        let read = T::deserialize(value.clone().into_deserializer()).ok().filter(is_valid);
        let written: String = self.text.get(value.span()).unwrap_or_default().chars().take(60).collect();
        ensure!(read.is_some(), "line {}: {key} cannot be {}; give {wanted}", self.line(value), printable(&written));
        Ok(read)
    }

    fn number(&self, key: &str, limits: RangeInclusive<f32>) -> Result<Option<f32>> {
        self.get(key, &format!("a number from {} to {}", limits.start(), limits.end()), |value| limits.contains(value))
    }

    fn range(&self, key: &str, limits: RangeInclusive<f32>) -> Result<[f32; 2]> {
        let open = [f32::NEG_INFINITY, f32::INFINITY];
        let (least, most) = (limits.start(), limits.end());
        let wanted = format!("[low, high] in that order, from {least} to {most}, or -inf or inf for an open end");
        let is_range = |ends: &Vec<f32>| {
            ends.len() == 2
                && ends[0] <= ends[1]
                && (0..2).all(|end| limits.contains(&ends[end]) || ends[end] == open[end])
        };
        Ok(self.get(key, &wanted, is_range)?.map_or(open, |ends| [ends[0], ends[1]]))
    }

    fn name(&self, key: &str) -> Result<Option<Name>> {
        let text = self.get(key, "a name in quotes", |text: &String| !text.trim().is_empty())?;
        Ok(text.zip(self.find(key)).map(|(text, value)| Name { text, line: self.line(value) }))
    }

    fn needed_name(&self, key: &str) -> Result<Name> {
        let line = line_at(self.text, self.offset);
        self.name(key)?.with_context(|| format!("line {line}: this table has no {key}; add {key} = \"...\""))
    }

    fn picture(&self, key: &str) -> Result<Option<Picture>> {
        Ok(self.name(key)?.map(|name| Picture { path: self.folder.join(name.text), line: name.line }))
    }
}

impl Picture {
    /// Reads only the header.
    pub fn longer_side(&self) -> Result<u32> {
        self.with_reader(ImageReader::into_dimensions).map(|(width, height)| width.max(height))
    }

    pub fn read(&self) -> Result<DynamicImage> {
        let picture = self.with_reader(ImageReader::decode)?;
        let is_empty = picture.width() == 0 || picture.height() == 0;
        ensure!(!is_empty, "{}: it has no pixels; export it again", self.failure());
        Ok(picture)
    }

    fn with_reader<T>(&self, read: fn(ImageReader<BufReader<File>>) -> Result<T, ImageError>) -> Result<T> {
        let attempt = || {
            let mut reader = ImageReader::new(BufReader::new(open(&self.path)?));
            // A TGA has no signature, so only its name tells.
            if let Ok(format) = ImageFormat::from_path(&self.path) {
                reader.set_format(format);
            }
            let mut limits = Limits::no_limits();
            (limits.max_image_width, limits.max_image_height) = (Some(MAX_PICTURE_SIDE), Some(MAX_PICTURE_SIDE));
            reader.limits(limits);
            read(reader.with_guessed_format().map_err(explain)?).map_err(|error| match error {
                ImageError::Limits(_) => anyhow!("it is over the limit of {MAX_PICTURE_SIDE} pixels a side; shrink it"),
                _ => anyhow!(
                    "it is damaged or of an unknown kind ({}); save it as PNG, JPEG, TIFF, TGA, BMP or WebP",
                    printable(error.to_string().trim())
                ),
            })
        };
        attempt().with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("line {}: cannot read {}", self.line, printable(&self.path.to_string_lossy()))
    }
}

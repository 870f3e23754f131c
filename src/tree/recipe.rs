//! What a tree is grown from, and its `.tree` file. Lengths are shares of the height unless named otherwise.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::{Draft, Growth, Skeleton, Species, Tree, crown, growth, levels, textures};
use crate::formats;

const FORMAT_VERSION: i64 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// Attraction points that can be painted.
pub const MAX_POINTS: usize = 250_000;
/// In a drawn trunk.
pub const MAX_TRUNK_POINTS: usize = 1_000;
/// Of a drawn trunk, as a multiple of the tree's height.
pub const MAX_TRUNK_LENGTH: f32 = 4.0;

/// All that a tree is grown from: a `.tree` file. `docs/trees.md` has the keys and their ranges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// It chooses the textures, and the defaults of a file.
    pub species: Species,
    /// Another one gives another tree of the same habit.
    #[serde(with = "signed")]
    pub seed: u64,
    /// The grown tree is scaled to this.
    pub height_m: f32,
    /// Attraction points to use instead of the crown's shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub painted_points: Option<Vec<[f32; 3]>>,
    /// The trunk's course from the root, in the unit of the painted points, instead of its length and wander.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drawn_trunk: Option<Vec<[f32; 3]>>,
    /// The space that the branches grow into.
    pub crown: Crown,
    /// The stem that they start from.
    pub trunk: Trunk,
    /// How they grow.
    pub branches: Branches,
    /// What they carry.
    pub leaves: Leaves,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crown {
    pub points: u32,
    pub base: f32,
    pub radius: f32,
    /// Where it is widest: 0 at its base, 1 at its top.
    pub widest: f32,
    /// 1 is a cone, 2 an ellipsoid, and more is flat-topped.
    pub roundness: f32,
    /// The masses of foliage that the points are shared among.
    pub boughs: u32,
    pub bough_radius: f32,
    /// A bough's height over its width.
    pub bough_aspect: f32,
    /// Unless 0, boughs are fronds that leave the trunk in this many whorls.
    pub tiers: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trunk {
    /// How far it runs before it is left to fork.
    pub length: f32,
    pub radius: f32,
    /// How far it strays from the vertical.
    pub wander: f32,
    /// The extra radius at the ground, as a share of the radius.
    pub flare: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Branches {
    pub step: f32,
    /// Limbs leave the trunk only at heights this far apart. More makes them fewer and bolder.
    pub spacing: f32,
    /// The slope at which limbs leave the trunk.
    pub rise: f32,
    /// The upward pull on shoots, where the points' pull is 1.
    pub tropism: f32,
    pub crookedness: f32,
    /// The power of the radius that is conserved at a fork.
    pub pipe_exponent: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leaves {
    pub sprays: u32,
    pub size: f32,
    /// How far back from its tips a branch is in leaf.
    pub depth: f32,
    /// The downward pull on sprays, where their twig's is 1.
    pub hang: f32,
}

impl Recipe {
    /// The species' defaults.
    pub fn of(species: Species) -> Self {
        defaults(species).try_into().expect("a built-in species has every key")
    }

    /// Keys that the file leaves out are its species' defaults.
    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(&formats::read_text(file, MAX_FILE_BYTES)?).with_context(|| file.display().to_string())
    }

    /// Keys that are left out take the species' defaults. The values are checked on growing.
    pub fn parse(text: &str) -> Result<Self> {
        let mut given = lowercase_keys(formats::parse_toml(text)?)?;
        match given.remove("format_version") {
            None | Some(Value::Integer(FORMAT_VERSION)) => {}
            Some(Value::Integer(version)) if version > FORMAT_VERSION => {
                bail!("`format_version` {version} is newer than this program, which reads {FORMAT_VERSION}")
            }
            Some(other) => bail!("`format_version` must be {FORMAT_VERSION}, not {other}"),
        }
        let name = given.remove("species").context("`species` is missing: give oak, spruce, birch or pine")?;
        let species = name.as_str().and_then(|name| clap::ValueEnum::from_str(name, true).ok());
        let species = species.with_context(|| format!("`species` must be oak, spruce, birch or pine, not {name}"))?;
        let mut table = defaults(species);
        overlay(&mut table, given);
        table.try_into().map_err(|error| anyhow!("{}", error.to_string().trim().replace('\n', " ")))
    }

    /// The text of a `.tree` file, with every key.
    pub fn to_toml(&self) -> String {
        let keys = toml::to_string(self).expect("a recipe holds only what TOML can");
        // One point a line.
        let keys = keys.replace("[[", "[\n    [").replace("], [", "],\n    [").replace("]]", "],\n]");
        format!("format_version = {FORMAT_VERSION}\n{keys}")
    }

    /// Every level, and the textures. The same recipe gives the same tree.
    pub fn grow(&self) -> Result<Tree> {
        let skeleton = self.skeleton()?;
        Ok(levels::build(self, skeleton, textures::generate(self.species)))
    }

    /// The first stage of [`Self::grow`], and the only one whose cost depends on the attraction points.
    pub fn skeleton(&self) -> Result<Skeleton> {
        Ok(Skeleton::of(self, &self.growth()?))
    }

    /// Much quicker than [`Self::grow`], as it leaves out the textures and the coarser levels.
    pub fn draft(&self) -> Result<Draft> {
        Ok(levels::draft(self, self.growth()?))
    }

    fn growth(&self) -> Result<Growth> {
        self.validate()?;
        growth::colonise(self, &crown::attraction_points(self))
    }

    /// What stands for the tree's height among the painted points and in the drawn trunk.
    pub fn unit(&self) -> f32 {
        self.painted_points.as_ref().map_or(1.0, |points| points.iter().map(|[_, y, _]| *y).fold(0.0, f32::max))
    }

    /// The error names the first key that is out of its range.
    pub fn validate(&self) -> Result<()> {
        for (key, value, range) in self.limits() {
            ensure!(range.contains(&value), "`{key}` must be from {} to {}, not {value}", range.start(), range.end());
        }
        let top = self.unit();
        for (key, points, most) in
            [("painted_points", &self.painted_points, MAX_POINTS), ("drawn_trunk", &self.drawn_trunk, MAX_TRUNK_POINTS)]
        {
            let Some(points) = points else { continue };
            ensure!((1..=most).contains(&points.len()), "`{key}` must hold 1 to {most} points, not {}", points.len());
            ensure!(top.is_normal(), "`painted_points` must have a highest point, above the ground; Y is up");
            for (number, point @ [x, y, z]) in (1..).zip(points) {
                ensure!(
                    x.abs() / top <= 2.0 && *y >= 0.0 && z.abs() / top <= 2.0,
                    "point {number} of `{key}`, {point:?}, must be above ground and within twice the cloud's height of its axis"
                );
            }
        }
        let length = self.drawn_trunk_length() / top;
        ensure!(
            length <= MAX_TRUNK_LENGTH,
            "`drawn_trunk` must be at most {MAX_TRUNK_LENGTH} times as long as the tree is high, not {length}"
        );
        Ok(())
    }

    /// From the root, in the unit of its points. 0 if there is none.
    pub fn drawn_trunk_length(&self) -> f32 {
        let points = self.drawn_trunk.iter().flatten().copied().map(Vec3::from);
        points.fold((Vec3::ZERO, 0.0), |(last, length), point| (point, length + point.distance(last))).1
    }

    /// Each number's key, value and range.
    pub fn limits(&self) -> [(&'static str, f32, RangeInclusive<f32>); 24] {
        let Self { crown, trunk, branches, leaves, .. } = self;
        [
            ("height_m", self.height_m, 0.5..=150.0),
            ("crown.points", crown.points as f32, 1.0..=MAX_POINTS as f32),
            ("crown.base", crown.base, 0.0..=0.9),
            ("crown.radius", crown.radius, 0.02..=1.5),
            ("crown.widest", crown.widest, 0.01..=0.99),
            ("crown.roundness", crown.roundness, 0.5..=8.0),
            ("crown.boughs", crown.boughs as f32, 1.0..=1000.0),
            ("crown.bough_radius", crown.bough_radius, 0.005..=0.5),
            ("crown.bough_aspect", crown.bough_aspect, 0.05..=4.0),
            ("crown.tiers", crown.tiers as f32, 0.0..=100.0),
            ("trunk.length", trunk.length, 0.05..=1.0),
            ("trunk.radius", trunk.radius, 0.002..=0.08),
            ("trunk.wander", trunk.wander, 0.0..=0.1),
            ("trunk.flare", trunk.flare, 0.0..=2.0),
            ("branches.step", branches.step, 0.003..=0.05),
            ("branches.spacing", branches.spacing, 0.003..=0.5),
            ("branches.rise", branches.rise, -1.0..=3.0),
            ("branches.tropism", branches.tropism, -0.8..=0.8),
            ("branches.crookedness", branches.crookedness, 0.0..=1.0),
            ("branches.pipe_exponent", branches.pipe_exponent, 1.5..=4.0),
            ("leaves.sprays", leaves.sprays as f32, 1.0..=4000.0),
            ("leaves.size", leaves.size, 0.005..=0.25),
            ("leaves.depth", leaves.depth, 0.0..=1.0),
            ("leaves.hang", leaves.hang, -4.0..=4.0),
        ]
    }
}

fn defaults(species: Species) -> Table {
    let text = match species {
        Species::Oak => include_str!("../../assets/species/oak.tree"),
        Species::Spruce => include_str!("../../assets/species/spruce.tree"),
        Species::Birch => include_str!("../../assets/species/birch.tree"),
        Species::Pine => include_str!("../../assets/species/pine.tree"),
    };
    let mut table: Table = text.parse().expect("a built-in species is valid TOML");
    table.remove("format_version");
    table
}

fn lowercase_keys(table: Table) -> Result<Table> {
    let mut lowered = Table::new();
    for (key, value) in table {
        let value = match value {
            Value::Table(inner) => Value::Table(lowercase_keys(inner)?),
            other => other,
        };
        ensure!(lowered.insert(key.to_lowercase(), value).is_none(), "`{key}` is given twice");
    }
    Ok(lowered)
}

fn overlay(table: &mut Table, given: Table) {
    for (key, value) in given {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(given)) => overlay(inner, given),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}

/// TOML's integers are signed, so the upper half of the seeds is written as negative numbers.
mod signed {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(seed: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(seed.cast_signed())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        i64::deserialize(deserializer).map(i64::cast_unsigned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_recipe_reads_back_the_same() {
        let painted_points = Some(vec![[0.1, 0.7, -0.3], [0.0, 1.0, 0.2]]);
        let drawn_trunk = Some(vec![[0.1, 0.2, 0.0]]);
        let recipe = Recipe { seed: u64::MAX, painted_points, drawn_trunk, ..Recipe::of(Species::Birch) };
        let text = recipe.to_toml();
        assert!(text.contains("\n    [0.1, 0.7, -0.3],\n"), "{text}");
        assert_eq!(Recipe::parse(&text).unwrap(), recipe);
    }

    #[test]
    fn missing_keys_take_the_defaults_and_case_does_not_matter() {
        let mut expected = Recipe { height_m: 9.0, ..Recipe::of(Species::Pine) };
        expected.crown.boughs = 5;
        assert_eq!(Recipe::parse("Species = 'Pine'\nHEIGHT_M = 9\n[Crown]\nBoughs = 5").unwrap(), expected);
    }

    #[test]
    fn nonsense_is_refused_by_name() {
        for (keys, named) in [
            ("format_version = 2", "newer"),
            ("seed = = 1", "line 2"),
            ("seed = 1\nSeed = 2", "twice"),
            ("height_m = nan", "height_m"),
            ("height_m = 1e9", "height_m"),
            ("height_m = 'tall'", "height_m"),
            ("crown.girth = 1", "girth"),
            ("crown.points = 0", "crown.points"),
            ("crown.points = -5", "crown.points"),
            ("crown.points = 4000000000", "crown.points"),
            ("branches.step = 0", "branches.step"),
            ("painted_points = []", "painted_points"),
            ("painted_points = [[0, 1, 0], [0, nan, 0]]", "point 2"),
            ("drawn_trunk = []", "drawn_trunk"),
            ("drawn_trunk = [[0, 1, 0], [0, -1, 0]]", "point 2 of `drawn_trunk`"),
            ("drawn_trunk = [[0, inf, 0]]", "times as long"),
        ] {
            let error = Recipe::parse(&format!("species = 'oak'\n{keys}")).and_then(|recipe| recipe.skeleton()).err();
            let message = format!("{:#}", error.expect(keys));
            assert!(message.contains(named), "{keys}: {message}");
        }
    }

    #[test]
    fn fuzzed_recipes_are_read_or_refused() {
        crate::fuzzing::fuzz_text(
            500,
            "a.tree",
            &[include_str!("../../assets/species/oak.tree"), include_str!("../../assets/species/pine.tree")],
            Recipe::parse,
        );
    }
}

//! Reads component models: TOML files that build a model from simple solids and other models.

mod schema;
mod shapes;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use glam::{DAffine3, DQuat, DVec3, EulerRot, Vec3};
use toml::Spanned;

use self::schema::{File, Part, Parts, Places, Repeat, Triple};
use super::images::linear_from_srgb;
use super::limits::Limit;
use super::source::Source;
use super::surface::Surface;
use super::tree::{Node, Role, Tree};
use super::{Alpha, Material, Model};
use crate::formats::{line_at, parse_toml};

const PARTS: Limit = Limit { most: 200_000, of: "parts" };
const MAX_DEPTH: usize = 32;
const GLASS_OPACITY: f32 = 0.22;
const GLASS_ROUGHNESS: f32 = 0.08;

macro_rules! built_in {
    ($($name:literal),*) => {
        /// The names of the models that need no file.
        pub const BUILT_IN: &[&str] = &[$($name),*];
        const TEXTS: &[&str] = &[$(include_str!(concat!("../../../../assets/models/", $name, ".model"))),*];
    };
}

built_in!(
    "barn", "barrel", "bench", "cart", "chair", "chapel", "fence", "house", "table", "well", "window", "woodpile"
);

/// Its name as we spell it, and its text.
pub fn built_in(name: &str) -> Option<(&'static str, &'static str)> {
    BUILT_IN.iter().copied().zip(TEXTS.iter().copied()).find(|(known, _)| known.eq_ignore_ascii_case(name))
}

pub fn read(source: &Source) -> Result<Tree> {
    let text = source.text();
    let file: File = parse_toml(&text).map_err(|error| anyhow!("{error}; correct that line"))?;
    ensure!(!file.parts.is_empty(), "it has no `parts`; list them at the top, before any [table]");
    let (tree, surfaces, groups) = Default::default();
    let mut builder = Builder { source, text: &text, file: &file, tree, surfaces, groups };
    builder.tree.roots = builder.add_all(&file.parts, Inherited::default())?;
    Ok(builder.tree)
}

/// What a part takes from those around it, unless it says otherwise.
#[derive(Clone, Copy, Default)]
struct Inherited {
    colour: Option<Vec3>,
    metallic: f32,
    roughness: Option<f32>,
    glow: f32,
    is_glass: bool,
    is_interior: bool,
    depth: usize,
}

impl Inherited {
    fn material(&self) -> Material {
        let (plain, colour) = (Material::default(), self.colour.unwrap_or(Vec3::ONE));
        Material {
            colour: colour.extend(if self.is_glass { GLASS_OPACITY } else { 1.0 }),
            metallic: self.metallic,
            roughness: self.roughness.unwrap_or(if self.is_glass { GLASS_ROUGHNESS } else { plain.roughness }),
            emissive: colour * self.glow,
            alpha: if self.is_glass { Alpha::Blend } else { Alpha::Opaque },
            ..plain
        }
    }
}

struct Builder<'a> {
    source: &'a Source<'a>,
    text: &'a str,
    file: &'a File,
    tree: Tree,
    /// By where the part starts in the text.
    surfaces: HashMap<usize, Option<Arc<Surface>>>,
    /// Those being built, outermost first.
    groups: Vec<&'a str>,
}

impl<'a> Builder<'a> {
    fn add_all(&mut self, parts: &'a Parts, above: Inherited) -> Result<Vec<usize>> {
        let mut nodes = Vec::new();
        for part in parts {
            let (text, start) = (self.text, part.span().start);
            let line = || format!("line {}", line_at(text, start));
            let inherited = self.inherit(part.get_ref(), above).with_context(line)?;
            let group = self.enter_group(part.get_ref()).with_context(line)?;
            let mut node = self.node(part, inherited, group.is_some()).with_context(line)?;
            if let Some(group) = group {
                node.children = self.add_all(group, inherited)?;
                self.groups.pop();
            }
            node.children.extend(self.add_all(&part.get_ref().parts, inherited)?);
            let shared = self.tree.add(node);
            for transform in places(part.get_ref(), self.tree.nodes.len()).with_context(line)? {
                nodes.push(self.tree.add(Node { transform, children: vec![shared], ..Node::default() }));
            }
        }
        Ok(nodes)
    }

    fn inherit(&self, part: &Part, above: Inherited) -> Result<Inherited> {
        ensure!(above.depth < MAX_DEPTH, "parts are nested over {MAX_DEPTH} deep; nest fewer");
        ensure!(
            above.is_interior || part.portal.is_none(),
            "a portal is in no interior; put it among an interior's parts"
        );
        for (key, value, most) in
            [("metallic", part.metallic, 1.0), ("roughness", part.roughness, 1.0), ("glow", part.glow, 1e3)]
        {
            ensure!(
                value.is_none_or(|value| (0.0..=most).contains(&value)),
                "`{key}` is out of range; use 0 to {most}"
            );
        }
        Ok(Inherited {
            colour: part.colour.as_ref().map(|name| self.colour(name)).transpose()?.or(above.colour),
            metallic: part.metallic.unwrap_or(above.metallic),
            roughness: part.roughness.or(above.roughness),
            glow: part.glow.unwrap_or(above.glow),
            is_glass: part.glass.unwrap_or(above.is_glass),
            is_interior: above.is_interior || part.interior,
            depth: above.depth + 1,
        })
    }

    fn colour(&self, name: &String) -> Result<Vec3> {
        let text = self.file.colours.get(name).unwrap_or(name);
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6 && !digits.starts_with('+'));
        let value = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let value =
            value.with_context(|| format!("{text:?} is not a colour; use \"#rrggbb\" or a name in [colours]"))?;
        let [_, red, green, blue] = value.to_be_bytes().map(f32::from);
        Ok(linear_from_srgb(Vec3::new(red, green, blue) / 255.0))
    }

    fn enter_group(&mut self, part: &Part) -> Result<Option<&'a Parts>> {
        let Some((name, group)) = part.used.as_ref().and_then(|name| self.file.groups.get_key_value(name)) else {
            return Ok(None);
        };
        ensure!(
            !self.groups.contains(&name.as_str()),
            "group {name} is a part of itself; remove a `use` to break the cycle"
        );
        self.groups.push(name);
        Ok(Some(group))
    }

    /// The part itself, with no children and not yet placed.
    fn node(&mut self, spanned: &Spanned<Part>, inherited: Inherited, is_group: bool) -> Result<Node> {
        let (part, start) = (spanned.get_ref(), spanned.span().start);
        if !self.surfaces.contains_key(&start) {
            let surface = shapes::surface(part)?;
            self.source.count_triangles(surface.as_ref().map_or(0, |surface| surface.indices.len() / 3))?;
            self.surfaces.insert(start, surface.map(Arc::new));
        }
        let pieces = self.surfaces[&start].iter().map(|surface| (surface.clone(), Arc::new(inherited.material())));
        let model = part.used.as_ref().filter(|_| !is_group).map(|name| self.model(part, name)).transpose()?;
        let (role, name) = match (part.portal, part.interior) {
            (Some(_), _) => (Role::Portal, String::new()),
            (None, true) => (Role::Interior, format!("on line {}", line_at(self.text, start))),
            (None, false) => (Role::Plain, String::new()),
        };
        Ok(Node { name, role, pieces: pieces.collect(), model, ..Node::default() })
    }

    fn model(&self, part: &Part, name: &str) -> Result<Arc<Model>> {
        let is_painted =
            part.colour.is_some() || part.glass.is_some() || part.metallic.or(part.roughness).or(part.glow).is_some();
        let model = match Path::new(name).extension() {
            Some(_) => self.source.model(name),
            None => self.source.library.built_in(name).with_context(|| {
                format!(
                    "{name:?} is no group here; name a group, a file with its extension, or one of {}",
                    BUILT_IN.join(", ")
                )
            })?,
        }?;
        ensure!(!is_painted, "the model {name} keeps its own materials; remove the colour and finish, or use a group");
        Ok(model)
    }
}

/// One transform for each copy of a part. `nodes` have been made so far.
fn places(part: &Part, nodes: usize) -> Result<Vec<DAffine3>> {
    let points = match &part.at {
        Some(Places::Several(points)) => points.as_slice(),
        Some(Places::One(point)) => std::slice::from_ref(point),
        None => &[[0.0; 3]],
    };
    let Repeat { count, step, turn } = part.repeat.unwrap_or(Repeat { count: 1, step: [0.0; 3], turn: None });
    PARTS.check(nodes as u64 / 2 + points.len() as u64 * u64::from(count))?;
    let scale = part.scale.map_or(DVec3::ONE, |scale| scale.or_along(DVec3::ONE));
    let mut places = Vec::new();
    for &point in points {
        let first = DAffine3::from_scale_rotation_translation(scale, rotation(part.turn, 1.0), point.into());
        places.extend((0..count).map(f64::from).map(|number| {
            DAffine3::from_rotation_translation(rotation(turn, number), DVec3::from(step) * number) * first
        }));
    }
    if let Some(axis) = part.mirror {
        let mirror = DAffine3::from_scale(1.0 - 2.0 * DVec3::AXES[axis as usize]);
        places.extend(places.clone().into_iter().map(|place| mirror * place));
    }
    ensure!(places.iter().all(DAffine3::is_finite), "a place, turn or scale is NaN or infinite; give a number");
    Ok(places)
}

/// About X, then Z, then Y, so that a part is tilted before it is given its heading.
fn rotation(degrees: Option<Triple>, times: f64) -> DQuat {
    let angles = (degrees.map_or(DVec3::ZERO, |degrees| degrees.or_along(DVec3::Y)) * times).map(f64::to_radians);
    DQuat::from_euler(EulerRot::YZX, angles.y, angles.z, angles.x)
}

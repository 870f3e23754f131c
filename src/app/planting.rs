//! From tables of objects, `--forest` and `--hamlet` to a world's trees and props.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::model_names::{Named, Shelf};
use super::{dressing, progress_bar, warn};
use crate::formats::models::{EXTENSIONS, Library, Model};
use crate::formats::{DecalTable, ObjectRow, ObjectTable};
use crate::tree::{Recipe, Species};
use crate::world::forest::{self, MAX_KINDS, TreeKind};
use crate::world::population::MAX_OBJECTS;
use crate::world::{Forest, Heights, Object, Prop, Props, World};

const MAX_NAMES: usize = 10_000;
const HAMLET: &str = include_str!("../../assets/hamlet.csv");
const HAMLET_DECALS: &str = include_str!("../../assets/hamlet-decals.csv");
/// Scattered trees stand at least this far above the water.
const LOWEST_ROOTS_M: f64 = 1.2;
/// Of its buildings, and of the meadow around them.
const HAMLET_RADII_M: [f64; 2] = [45.0, 75.0];
/// A model that is shown alone is scaled if it is smaller or larger than this.
const EXHIBIT_SIZES_M: [f64; 2] = [0.25, 200.0];

#[derive(Clone)]
pub enum LoadedKind {
    Tree(TreeKind),
    Prop(Prop),
}

/// Something built in, or a file. It also returns the files that were read.
pub fn load_kind(name_or_file: &str) -> Result<(LoadedKind, Vec<PathBuf>)> {
    let named = Named::built_in(name_or_file).or_else(|| Named::file(name_or_file.as_ref())).with_context(|| {
        format!("{name_or_file}: this is no tree or model; use a .tree, .{} file", EXTENSIONS.join(", ."))
    })?;
    load_named(&named)
}

pub fn load_named(named: &Named) -> Result<(LoadedKind, Vec<PathBuf>)> {
    let planting = Planting::default();
    let loaded = planting.load(named)?;
    planting.library.warnings().iter().for_each(|warning| warn(warning));
    let kind = match loaded {
        Loaded::Tree(recipe) => LoadedKind::Tree(grow(*recipe, named)?),
        Loaded::Model(model) => LoadedKind::Prop(Prop::new(model).named(named.name())),
    };
    Ok((kind, planting.library.files().into_iter().collect()))
}

fn grow(recipe: Recipe, named: &Named) -> Result<TreeKind> {
    let source = || if let Named::TreeFile(file) = named { file.display().to_string() } else { named.name() };
    Ok(TreeKind::of(recipe).with_context(source)?.named(named.name()))
}

/// `--clip`. Models that have no clip of that name go on as they were.
pub fn play_clip(world: &mut World, name: &str) -> Result<()> {
    let number = |prop: &Prop| {
        let mut names = prop.clips().iter().map(|clip| &clip.name);
        names.clone().position(|own| own == name).or_else(|| names.position(|own| own.eq_ignore_ascii_case(name)))
    };
    let (mut kinds, is_none) = (world.props.kinds().to_vec(), name.eq_ignore_ascii_case("none"));
    if !is_none && kinds.iter().all(|prop| number(prop).is_none()) {
        let known = kinds.iter().flat_map(Prop::clips).take(20).map(|clip| &*clip.name).chain(["none"]);
        bail!("no model here has a clip called {name:?}; give --clip one of: {}", Vec::from_iter(known).join(", "));
    }
    for prop in &mut kinds {
        prop.behaviour.clip = number(prop).map(|clip| clip as u32).or(prop.behaviour.clip).filter(|_| !is_none);
    }
    world.props = Props::new(kinds, world.props.objects().to_vec());
    Ok(())
}

enum Loaded {
    Tree(Box<Recipe>),
    Model(Arc<Model>),
}

/// Objects being put together. Each kind is read and prepared once, however many objects, names and files stand for it.
#[derive(Default)]
pub struct Planting {
    shelf: Shelf,
    /// Until they are loaded, an object's kind is its name's number.
    names: FxHashMap<Named, u32>,
    objects: Vec<Object>,
    library: Library,
    clearing: Option<DVec3>,
    species: Option<JoinHandle<Vec<TreeKind>>>,
}

impl Planting {
    pub fn new(models: Option<&Path>) -> Result<Self> {
        Ok(Self { shelf: models.map(Shelf::open).transpose()?.unwrap_or_default(), ..Self::default() })
    }

    /// Starts to grow the species that `scatter` will want, so that they are ready when the terrain is.
    pub fn grow_species(&mut self) {
        let grow = |species: &Species| TreeKind::of(Recipe::of(*species)).ok();
        self.species = Some(thread::spawn(move || Species::value_variants().par_iter().filter_map(grow).collect()));
    }

    fn number(&mut self, named: Named) -> Result<u32> {
        let next = self.names.len() as u32;
        let number = *self.names.entry(named).or_insert(next);
        ensure!(self.names.len() <= MAX_NAMES, "there are more than the limit of {MAX_NAMES} different models");
        Ok(number)
    }

    /// One thing to look at, standing on the ground at `place`.
    pub fn add_exhibit(&mut self, named: Named, place: DVec3) -> Result<()> {
        let (mut position, mut scale) = (place, 1.0);
        if let Named::ModelFile(file) = &named {
            let bounds = self.library.read(file)?.bounds();
            let size_m = bounds.size().max_element().max(1e-9);
            scale = size_m.clamp(EXHIBIT_SIZES_M[0], EXHIBIT_SIZES_M[1]) / size_m;
            if scale != 1.0 {
                warn(&format!("{} is {size_m:.3} m across, so it is shown at a scale of {scale:.3}", file.display()));
            }
            // What a component model has below its origin is meant to be underground. A flat model must clear the ground.
            let is_rooted = super::has_extension(file, "model") && bounds.max.y > -bounds.min.y && bounds.min.y <= 0.0;
            position -= scale * bounds.centre().with_y(if is_rooted { 0.0 } else { bounds.min.y - 0.002 * size_m });
        }
        let kind = self.number(named)?;
        self.objects.push(Object { position: position.as_vec3(), yaw_degrees: 0.0, scale: scale as f32, kind });
        Ok(())
    }

    pub fn add_table(&mut self, file: &Path, heights: &Heights) -> Result<()> {
        let (table, beside) = (ObjectTable::read(file)?, Shelf::open(&file.with_file_name("")).unwrap_or_default());
        self.add_rows(&table, &beside, heights).with_context(|| file.display().to_string())
    }

    /// Rows as `--object` gives them.
    pub fn add_typed(&mut self, rows: &[String], heights: &Heights) -> Result<()> {
        let add = |row: &String| self.add_rows(&ObjectTable::of_row(row)?, &Shelf::default(), heights);
        rows.iter()
            .zip(rows.iter().map(add))
            .try_for_each(|(row, outcome)| outcome.with_context(|| format!("object {row:?}")))
    }

    fn add_rows(&mut self, table: &ObjectTable, beside: &Shelf, heights: &Heights) -> Result<()> {
        let kind = |(name, line): &(String, u64)| {
            self.shelf
                .resolve(name, beside)
                .and_then(|named| self.number(named))
                .with_context(|| format!("line {line}"))
        };
        let (kinds, extent_m) = (table.models.iter().map(kind).collect::<Result<Vec<_>>>()?, heights.bounds().max);
        let is_on_map = |row: &ObjectRow| (0.0..=extent_m.x).contains(&row.x) && (0.0..=extent_m.z).contains(&row.z);
        if let Some(ObjectRow { line, x, z, .. }) = table.objects.iter().find(|row| row.y.is_none() && !is_on_map(row))
        {
            bail!(
                "line {line}: there is no ground at x {x}, z {z}; the map runs from 0 to {} and {} m",
                extent_m.x,
                extent_m.z
            );
        }
        self.objects.par_extend(table.objects.par_iter().map(|row| {
            let place = DVec3::new(row.x, 0.0, row.z);
            let position = place.with_y(row.y.unwrap_or_else(|| heights.ground_under(place))).as_vec3();
            Object { position, yaw_degrees: row.yaw_degrees as f32, scale: row.scale as f32, kind: kinds[row.model] }
        }));
        Ok(())
    }

    pub fn add_hamlet(&mut self, world: &mut World) -> Result<()> {
        let (site, mut table) = (world.level_site(HAMLET_RADII_M[0]), ObjectTable::parse(HAMLET)?);
        let mut decals = DecalTable::parse(HAMLET_DECALS)?;
        table.objects.iter_mut().for_each(|row| (row.x, row.z) = (row.x + site.x, row.z + site.z));
        decals.rows.iter_mut().for_each(|row| (row.x, row.z) = (row.x + site.x, row.z + site.z));
        self.clearing = Some(site);
        world.lay_lanes(site);
        let added = self.add_rows(&table, &Shelf::default(), &world.heights);
        added
            .and_then(|()| dressing::add_decals(world, &decals, "".as_ref()))
            .context("the map is too small for a hamlet")
    }

    pub fn scatter(&mut self, World { heights, water_m, .. }: &World, seed: u64) -> Result<()> {
        let kind = |species| self.number(self.shelf.resolve(&super::cli::name_of(species), &Shelf::default())?);
        let kinds = Species::value_variants().iter().map(kind).collect::<Result<Vec<_>>>()?;
        let is_cleared = |plant: &Object| {
            self.clearing.is_some_and(|site| site.xz().distance(plant.position.xz().into()) < HAMLET_RADII_M[1])
                || water_m.is_some_and(|level_m| f64::from(plant.position.y) < level_m + LOWEST_ROOTS_M)
        };
        let plants = forest::scatter(heights, seed, |species| kinds[species as usize]);
        self.objects.extend(plants.into_iter().filter(|plant| !is_cleared(plant)));
        Ok(())
    }

    fn load(&self, named: &Named) -> Result<Loaded> {
        Ok(match named {
            Named::TreeFile(file) => Loaded::Tree(Recipe::read(file)?.into()),
            Named::Species(species) => Loaded::Tree(Recipe::of(*species).into()),
            Named::ModelFile(file) => Loaded::Model(self.library.read(file)?),
            Named::BuiltIn(name) => Loaded::Model(self.library.built_in(name).expect("its name is listed")?),
        })
    }

    /// Adds it all to what stands in `world`, and returns the files that were read.
    pub fn finish(mut self, world: &mut World) -> Result<Vec<PathBuf>> {
        if self.objects.is_empty() && self.names.is_empty() {
            return Ok(Vec::new());
        }
        let count = self.objects.len() + world.forest.objects().len() + world.props.objects().len();
        ensure!(count <= MAX_OBJECTS, "there are {count} objects, past the limit of {MAX_OBJECTS}; place fewer");
        let mut names = Vec::from_iter(self.names.keys());
        names.sort_by_key(|named| self.names[*named]);
        let progress = progress_bar(names.len(), "models read");
        let loaded: Vec<_> = names.par_iter().map(|named| (self.load(named), progress.inc(1)).0).collect();
        progress.finish_and_clear();
        self.library.warnings().iter().for_each(|warning| warn(warning));

        // A kind that the world has already serves for the new objects too.
        let (mut trees, mut props) = (world.forest.kinds().to_vec(), world.props.kinds().to_vec());
        let (mut recipes, mut models, mut kinds) = (Vec::<(Recipe, &Named)>::new(), Vec::new(), Vec::new());
        for (loaded, &named) in loaded.into_iter().zip(&names) {
            kinds.push(match loaded? {
                Loaded::Tree(recipe) => {
                    let known = trees.iter().position(|kind| kind.recipe.as_deref() == Some(&*recipe));
                    let new = || trees.len() + index_in(&mut recipes, (*recipe, named), |a, b| a.0 == b.0);
                    (true, known.unwrap_or_else(new) as u32)
                }
                Loaded::Model(model) => {
                    let name = named.name();
                    let known = props.iter().position(|prop| prop.name == name && is_same_shape(&prop.model, &model));
                    let new = || props.len() + index_in(&mut models, (model, name), |a, b| Arc::ptr_eq(&a.0, &b.0));
                    (false, known.unwrap_or_else(new) as u32)
                }
            });
        }
        let count = trees.len() + recipes.len();
        ensure!(count <= MAX_KINDS, "there are {count} kinds of tree, past the limit of {MAX_KINDS}");
        let objects = |are_trees: bool| {
            let wanted = self.objects.iter().filter(|object| kinds[object.kind as usize].0 == are_trees);
            Vec::from_iter(wanted.map(|object| Object { kind: kinds[object.kind as usize].1, ..*object }))
        };
        let progress = progress_bar(recipes.len() + models.len(), "models prepared");
        let species = self.species.take().and_then(|growing| growing.join().ok()).unwrap_or_default();
        let grown = recipes.into_par_iter().map(|(recipe, named)| {
            let ready = species.iter().find(|kind| kind.recipe.as_deref() == Some(&recipe));
            let kind = ready.map_or_else(|| grow(recipe, named), |kind| Ok(kind.clone().named(named.name())));
            kind.inspect(|_| progress.inc(1))
        });
        trees.extend(grown.collect::<Result<Vec<_>>>()?);
        world.forest = Forest::new(trees, [world.forest.objects(), &objects(true)].concat());
        let prepared = models.into_par_iter().map(|(model, name)| Prop::new(model).named(name));
        props.par_extend(prepared.inspect(|_| progress.inc(1)));
        let placed = objects(false).into_iter().map(|object| props[object.kind as usize].placed(object));
        let all = world.props.objects().iter().copied().chain(placed).collect();
        world.props = Props::new(props, all);
        progress.finish_and_clear();
        let tree_file = |named: &Named| if let Named::TreeFile(file) = named { Some(file.clone()) } else { None };
        Ok(names.into_iter().filter_map(tree_file).chain(self.library.files()).collect())
    }
}

/// A prop's model may have been moved, and its pictures named anew, so they cannot simply be compared.
fn is_same_shape(a: &Model, b: &Model) -> bool {
    a.meshes.iter().map(|mesh| &mesh.indices).eq(b.meshes.iter().map(|mesh| &mesh.indices))
        && a.bounds().size().abs_diff_eq(b.bounds().size(), 1e-3)
}

/// Adds `item` unless it is there already.
fn index_in<T>(list: &mut Vec<T>, item: T, are_same: impl Fn(&T, &T) -> bool) -> usize {
    list.iter().position(|known| are_same(known, &item)).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

//! From an input file and options to a world, and the shots to take of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, UVec2};

use super::cli::{Common, SceneOptions};
use super::model_names::Named;
use super::planting::Planting;
use super::scene_file::SceneFile;
use crate::formats::{self, Heightmap};
use crate::render::{GroundStyle, Shot, Show};
use crate::world::{Camera, Scale, Sun, World};

const DEFAULT_SEED: u64 = 5;
const DEFAULT_FOV_DEGREES: f64 = 50.0;
pub const POSES_PER_SECOND: f64 = 60.0;

/// An eye and its target.
pub type Pose = (DVec3, DVec3);

pub struct Scene {
    pub name: String,
    pub world: Arc<World>,
    /// At least one.
    pub poses: Vec<Pose>,
    pub options: SceneOptions,
    show: Show,
    /// The files that were read, which no output may replace.
    pub sources: Vec<PathBuf>,
}

impl Scene {
    pub fn load(args: &Common) -> Result<Self> {
        let input = args.input.as_deref();
        let exhibit = input.and_then(Named::file);
        let file = input.filter(|_| exhibit.is_none()).map(SceneFile::of).transpose()?.unwrap_or_default();
        let options = merged(args.scene.clone(), file.options);
        let path = options.path.as_deref().map(formats::read_camera_path).transpose()?;
        let (world, model_files) = build_world(file.heightmap.as_deref(), exhibit.clone(), &options)?;
        let poses = match path {
            Some(rows) => rows.iter().map(|row| (DVec3::from_slice(row), DVec3::from_slice(&row[3..]))).collect(),
            None if exhibit.is_some() => vec![single_pose(&world, &options, || world.view_of_exhibit())?],
            None => vec![single_pose(&world, &options, || world.best_view())?],
        };
        let name = input.and_then(Path::file_name).map_or("mountains".into(), |name| name.to_string_lossy().into());
        let files = [&args.input, &file.heightmap, &options.path]
            .into_iter()
            .flatten()
            .chain(&options.objects)
            .chain(&model_files);
        let sources = files.flat_map(fs::canonicalize).collect();
        Ok(Self { name, world: Arc::new(world), poses, options, show: args.show, sources })
    }

    pub fn shot(&self, number: usize, size: UVec2) -> Shot {
        let (eye, target) = self.poses[number % self.poses.len()];
        let camera = match self.show {
            Show::Map => Camera::map(&self.world.heights.bounds(), size),
            _ => Camera::looking_at(eye, target, self.fov_degrees()),
        };
        let sun = self.sun().turned(self.options.sun_step.unwrap_or(0.0) * number as f64);
        Shot { camera, sun, show: self.show, ground: self.ground(), seconds: number as f64 / POSES_PER_SECOND }
    }

    pub fn fov_degrees(&self) -> f64 {
        self.options.fov.unwrap_or(DEFAULT_FOV_DEGREES)
    }

    pub fn sun(&self) -> Sun {
        self.options.sun.unwrap_or_default()
    }

    pub fn ground(&self) -> GroundStyle {
        self.options.ground.unwrap_or_default()
    }

    pub fn check_output(&self, output: &Path) -> Result<()> {
        check_output(output, &self.sources)
    }
}

/// Fails now, and not after the work, if `output` cannot be written or would destroy one of the `sources`.
pub fn check_output(output: &Path, sources: &[PathBuf]) -> Result<()> {
    let (name, folder) = (output.display(), output.parent().filter(|folder| !folder.as_os_str().is_empty()));
    ensure!(folder.is_none_or(Path::is_dir), "{name}: its folder does not exist; create it first");
    ensure!(!output.is_dir(), "{name}: this is a folder; give a file's name");
    let is_source = fs::canonicalize(output).is_ok_and(|output| sources.contains(&output));
    ensure!(!is_source, "{name}: this is one of the inputs, and would be overwritten; choose another name");
    Ok(())
}

/// Also returns the files of the trees and models that went into it.
fn build_world(
    heightmap: Option<&Path>,
    exhibit: Option<Named>,
    options: &SceneOptions,
) -> Result<(World, Vec<PathBuf>)> {
    let scale = Scale {
        spacing_m: options.spacing,
        height_range_m: options.height_range,
        displacement_m: options.displacement,
    };
    let (seed, is_built_in) = (options.seed.unwrap_or(DEFAULT_SEED), heightmap.is_none() && exhibit.is_none());
    let mut planting = Planting::new(options.models.as_deref())?;
    let mut world = match heightmap {
        Some(file) => {
            World::from_heightmap(Heightmap::read(file)?, &scale).with_context(|| file.display().to_string())?
        }
        None if is_built_in => World::built_in(seed, &scale)?,
        None => World::plain(),
    };
    exhibit.into_iter().try_for_each(|named| planting.add_exhibit(named, world.heights.bounds().centre()))?;
    options.objects.iter().try_for_each(|table| planting.add_table(table, &world.heights))?;
    planting.add_typed(&options.object, &world.heights)?;
    // The built-in world may have been shrunk.
    if options.hamlet.unwrap_or(is_built_in && world.heights.bounds().size().x > 2000.0) {
        planting.add_hamlet(&world)?;
    }
    if options.forest.unwrap_or(is_built_in) {
        planting.scatter(&world.heights, seed)?;
    }
    let files = planting.finish(&mut world)?;
    Ok((world, files))
}

fn single_pose(world: &World, options: &SceneOptions, find_view: impl FnOnce() -> Pose) -> Result<Pose> {
    let (eye, target) = match (options.eye, options.look_at) {
        (Some(eye), Some(target)) => (eye, target),
        (Some(eye), None) => {
            let middle = world.heights.bounds().centre();
            (eye, middle.with_y(world.heights.ground_under(middle)))
        }
        (None, target) => {
            let (eye, found) = find_view();
            (eye, target.unwrap_or(found))
        }
    };
    ensure!(eye != target, "the camera is at the point that it should face; give a --look-at away from the --eye");
    Ok((eye, target))
}

/// The command line wins.
fn merged(typed: SceneOptions, file: SceneOptions) -> SceneOptions {
    let has_own_pose = typed.eye.or(typed.look_at).is_some();
    SceneOptions {
        spacing: typed.spacing.or(file.spacing),
        height_range: typed.height_range.or(file.height_range),
        displacement: typed.displacement.or(file.displacement),
        seed: typed.seed.or(file.seed),
        objects: if typed.objects.is_empty() { file.objects } else { typed.objects },
        object: if typed.object.is_empty() { file.object } else { typed.object },
        hamlet: typed.hamlet.or(file.hamlet),
        models: typed.models.or(file.models),
        forest: typed.forest.or(file.forest),
        ground: typed.ground.or(file.ground),
        sun: typed.sun.or(file.sun),
        sun_step: typed.sun_step.or(file.sun_step),
        eye: typed.eye.or(file.eye),
        look_at: typed.look_at.or(file.look_at),
        fov: typed.fov.or(file.fov),
        path: typed.path.or(file.path.filter(|_| !has_own_pose)),
    }
}

//! From an input file and options to a world, and the shots to take of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DVec3, UVec2};

use super::cli::{Common, SceneOptions};
use super::inputs::Inputs;
use super::planting::Planting;
use crate::formats;
use crate::render::{GroundStyle, Shot, Show};
use crate::world::{Camera, Drape, Sun, World};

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
        let inputs = Inputs::new(&args.source.input, &args.source.scene)?;
        let path = inputs.options.path.as_deref().map(formats::read_camera_path).transpose()?;
        let (world, model_files) = build_world(&inputs)?;
        let poses = match path {
            Some(rows) => rows.iter().map(|row| (DVec3::from_slice(row), DVec3::from_slice(&row[3..]))).collect(),
            None if inputs.exhibit.is_some() => vec![single_pose(&world, &inputs.options, || world.view_of_exhibit())?],
            None => vec![single_pose(&world, &inputs.options, || world.best_view())?],
        };
        let name = args.source.input.first().and_then(|file| file.file_name());
        let (name, sources) = (
            name.map_or("mountains".into(), |name| name.to_string_lossy().into()),
            inputs.sources(&world, &model_files),
        );
        Ok(Self { name, world: Arc::new(world), poses, options: inputs.options, show: args.show, sources })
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
fn build_world(inputs: &Inputs) -> Result<(World, Vec<PathBuf>)> {
    let (options, is_built_in) = (&inputs.options, inputs.is_built_in());
    let mut planting = Planting::new(options.models.as_deref())?;
    let [colour, normals] =
        [&options.drape, &options.drape_normals].map(|file| file.as_deref().map(formats::read_drape).transpose());
    let mut world = World { drape: Drape { colour: colour?, normals: normals? }, ..inputs.open_terrain()? };
    inputs.exhibit.iter().try_for_each(|named| planting.add_exhibit(named.clone(), world.heights.bounds().centre()))?;
    options.objects.iter().try_for_each(|table| planting.add_table(table, &world.heights))?;
    planting.add_typed(&options.object, &world.heights)?;
    // The built-in world may have been shrunk.
    if options.hamlet.unwrap_or(is_built_in && world.heights.bounds().size().x > 2000.0) {
        planting.add_hamlet(&world)?;
    }
    if options.forest.unwrap_or(is_built_in) {
        planting.scatter(&world.heights, inputs.seed())?;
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

//! From an input file and options to a world, and the shots to take of it.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DVec3, UVec2};

use super::cli::Common;
use super::daylight::Daylight;
use super::dressing;
use super::inputs::{Inputs, Origin};
use super::planting::Planting;
use super::scene_options::SceneOptions;
use super::script::{self, Scripts};
use crate::formats;
use crate::render::{Shot, Show, Weather};
use crate::world::ground::Ground;
use crate::world::{Camera, Setting, World};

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
    pub daylight: Daylight,
    /// All that its shots have in common.
    pub look: Shot,
    /// The files that were read, which no output may replace.
    pub sources: Vec<PathBuf>,
    /// These two are taken by whatever goes on to edit or play it.
    pub origin: Cell<Origin>,
    #[cfg_attr(not(feature = "script"), allow(dead_code))]
    pub scripts: Cell<Option<Scripts>>,
}

pub struct Built {
    pub world: World,
    pub origin: Origin,
    pub sources: Vec<PathBuf>,
    pub scripts: Option<Scripts>,
}

impl Scene {
    pub fn load(args: &Common) -> Result<Self> {
        let inputs = Inputs::new(&args.source.input, &args.source.scene)?.joining_as(&args.source.name);
        Self::of(inputs, args, build_world)
    }

    /// Other files, without the scene options that were typed for the first.
    pub fn open(files: &[PathBuf], args: &Common) -> Result<Self> {
        let SceneOptions { script_time, script_memory, .. } = args.source.scene;
        let typed = SceneOptions { script_time, script_memory, ..SceneOptions::default() };
        Self::of(Inputs::new(files, &typed)?.joining_as(&args.source.name), args, build_world)
    }

    #[cfg(feature = "net")]
    pub fn of_joined(joined: Box<super::sharing::Joined>, args: &Common) -> Result<Self> {
        let (inputs, world) = (
            Inputs::new(&[joined.invite.to_string().into()], &SceneOptions::default())?,
            World::clone(joined.session.world()),
        );
        Self::of(inputs, args, |_| {
            Ok(Built { world, origin: Origin::Shared(joined), sources: Vec::new(), scripts: None })
        })
    }

    fn of(inputs: Inputs, args: &Common, build: impl FnOnce(&Inputs) -> Result<Built>) -> Result<Self> {
        if inputs.options.materials.is_none() {
            // They are generated while the terrain is read.
            std::thread::spawn(Ground::built_in);
        }
        let path = inputs.options.path.as_deref().map(formats::read_camera_path).transpose()?;
        let Built { world, origin, sources, scripts } = build(&inputs)?;
        let poses: Vec<Pose> = match path {
            Some(rows) => rows.iter().map(|row| (DVec3::from_slice(row), DVec3::from_slice(&row[3..]))).collect(),
            None if inputs.exhibit.is_some() => vec![single_pose(&world, &inputs.options, || world.view_of_exhibit())?],
            None => vec![single_pose(&world, &inputs.options, || world.best_view())?],
        };
        let name = inputs.name();
        let options = inputs.options;
        let daylight = Daylight::new(&options, &world);
        let look = Shot {
            weather: Weather::default().under(&world.setting),
            show: args.show,
            ground: options.ground.unwrap_or_default(),
            // It would hide a small model.
            grass: options.grass.unwrap_or(inputs.exhibit.is_none() || world.props.objects().is_empty()),
            aa: args.aa,
            exposure_stops: options.exposure.unwrap_or(0.0),
            ..Shot::new(Camera::looking_at(poses[0].0, poses[0].1, DEFAULT_FOV_DEGREES), daylight.sun())
        };
        Ok(Self {
            name,
            world: Arc::new(world),
            poses,
            options,
            daylight,
            look,
            sources,
            origin: origin.into(),
            scripts: scripts.into(),
        })
    }

    pub fn shot(&self, number: usize, size: UVec2) -> Shot {
        let (eye, target) = self.poses[number % self.poses.len()];
        let camera = match self.look.show {
            Show::Map => Camera::map(&self.world.heights.bounds(), size),
            _ => Camera::looking_at(eye, target, self.fov_degrees()),
        };
        let seconds = number as f64 / POSES_PER_SECOND;
        let mut daylight = self.options.day_length.map_or(self.daylight, |day_s| self.daylight.after(seconds / day_s));
        daylight.sun = daylight.sun.map(|sun| sun.turned(self.options.sun_step.unwrap_or(0.0) * number as f64));
        daylight.over(Shot { camera, seconds, ..self.look })
    }

    pub fn fov_degrees(&self) -> f64 {
        self.options.fov.unwrap_or(DEFAULT_FOV_DEGREES)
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

pub fn build_world(inputs: &Inputs) -> Result<Built> {
    let (options, is_built_in) = (&inputs.options, inputs.is_built_in());
    let mut planting = Planting::new(options.models.as_deref())?;
    let has_forest = options.forest.unwrap_or(is_built_in);
    if has_forest {
        planting.grow_species();
    }
    let (mut world, origin) = inputs.open()?;
    world.setting = setting(options, world.setting);
    dressing::dress(&mut world, options)?;
    inputs.exhibit.iter().try_for_each(|named| planting.add_exhibit(named.clone(), world.heights.bounds().centre()))?;
    options.objects.iter().try_for_each(|table| planting.add_table(table, &world.heights))?;
    planting.add_typed(&options.object, &world.heights)?;
    // The built-in world may have been shrunk.
    if options.hamlet.unwrap_or(is_built_in && world.heights.bounds().size().x > 2000.0) {
        planting.add_hamlet(&mut world)?;
    }
    if has_forest {
        planting.scatter(&world, inputs.seed())?;
    }
    let files = planting.finish(&mut world)?;
    options.clip.iter().try_for_each(|name| super::planting::play_clip(&mut world, name))?;
    let scripts = script::of_scene(&mut world, options)?;
    Ok(Built { sources: inputs.sources(&world, &files), world, origin, scripts })
}

/// The options win. A sun overrules the clock, so a time puts the world's own sun aside.
fn setting(options: &SceneOptions, own: Setting) -> Setting {
    let has_clock = options.time.is_some() || options.day_length.is_some();
    Setting {
        sun: options.sun.or(own.sun).filter(|_| !has_clock),
        moment: options.time.map(|time| time.moment()).or(own.moment),
        place: options.place.or(own.place),
        haze: options.haze.or(own.haze),
        clouds: options.clouds.or(own.clouds),
        waves_m: options.waves.or(own.waves_m),
        view: options.eye.zip(options.look_at).filter(|(eye, target)| eye != target).or(own.view),
    }
}

fn single_pose(world: &World, options: &SceneOptions, find_view: impl FnOnce() -> Pose) -> Result<Pose> {
    let (eye, target) = match (options.eye, options.look_at) {
        (Some(eye), Some(target)) => (eye, target),
        (Some(eye), None) => {
            let middle = world.heights.bounds().centre();
            (eye, middle.with_y(world.surface_under(middle)))
        }
        (None, target) => {
            let (eye, found) = world.setting.view.unwrap_or_else(find_view);
            (eye, target.unwrap_or(found))
        }
    };
    ensure!(eye != target, "the camera is at the point that it should face; give a --look-at away from the --eye");
    Ok((eye, target))
}

//! The options that describe a world, on the command line and in a scene file alike.

use std::path::PathBuf;

use clap::Args;
use glam::{DVec2, DVec3};

use super::values::{self, WaterLevel};
use crate::formats::Encoding;
use crate::render::GroundStyle;
use crate::world::Sun;
use crate::world::almanac::{Place, Time};

/// What describes the world. Each option is also a key of the scene file.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Scene")]
pub struct SceneOptions {
    /// Metres between samples, or EASTxSOUTH if they differ [default: from the file, else 1, or more to suit real elevations]
    #[arg(long, value_name = "M", value_parser = values::spacing)]
    pub spacing: Option<DVec2>,
    /// The heights of black and white. Real elevations are stretched to fit it [default: 0 to 15% of the map's width]
    #[arg(long, value_name = "LOW,HIGH", value_parser = values::height_range, allow_hyphen_values = true)]
    pub height_range: Option<[f64; 2]>,
    /// The samples of a headerless .raw, .r16 or .r32 [default: a square]
    #[arg(long, value_name = "WxH", value_parser = values::raw_size)]
    pub raw_size: Option<[u32; 2]>,
    /// How a web map's tile packs metres into its colours
    #[arg(long, ignore_case = true)]
    pub encoding: Option<Encoding>,
    /// Roughness added between samples; 0 is exactly the data [default: 0 for real elevations, else 5% of the spacing]
    #[arg(long, value_name = "M", value_parser = values::displacement, allow_negative_numbers = true)]
    pub displacement: Option<f64>,
    /// Which built-in world to generate when there is no heightmap, and which --forest [default: 5]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// A table of trees and models: model,x,y,z,yaw_degrees,scale. May be repeated
    #[arg(long, value_name = "FILE.csv")]
    pub objects: Vec<PathBuf>,
    /// One row of such a table, such as house,410,,388,90. May be repeated
    #[arg(long, value_name = "MODEL,X,Y,Z[,YAW[,SCALE]]")]
    pub object: Vec<String>,
    /// Where NAME.tree, NAME.glb and so on are looked for, before the built-in species and models
    #[arg(long, value_name = "DIR")]
    pub models: Option<PathBuf>,
    /// The clip that animated models play, or none [default: each one's first]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// A script that edits the world as it opens, and may bring it to life in play
    #[arg(long, value_name = "FILE.luau")]
    pub script: Option<PathBuf>,
    /// The longest that a script may run at a time. A scene cannot set it [default: 25, and in a window one frame]
    #[arg(long, value_name = "SECONDS", value_parser = values::script_time)]
    pub script_time: Option<f64>,
    /// The most memory that a script may take. A scene cannot set it [default: 1024]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    pub script_memory: Option<u32>,
    /// Scatter trees by slope, altitude and moisture [default: only in the built-in world; --forest=false for none]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub forest: Option<bool>,
    /// Build a hamlet on level ground [default: only in the built-in world; --hamlet=false for none]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub hamlet: Option<bool>,
    /// A picture to lay over the whole map, north up, such as an aerial photograph
    #[arg(long, value_name = "IMAGE")]
    pub drape: Option<PathBuf>,
    /// A normal map of the whole map: red east, green north, blue up
    #[arg(long, value_name = "IMAGE")]
    pub drape_normals: Option<PathBuf>,
    /// How the ground is coloured [default: materials]
    #[arg(long, value_name = "STYLE", ignore_case = true)]
    pub ground: Option<GroundStyle>,
    /// The ground's materials, and the rules that lay them by slope and height [default: sixteen generated ones]
    #[arg(long, value_name = "FILE.toml")]
    pub materials: Option<PathBuf>,
    /// A splat map and the material of each of its channels, such as splat.png=rock,,snow. May be repeated
    #[arg(long, value_name = "IMAGE=MATERIAL,...", value_parser = values::splat)]
    pub splat: Vec<(PathBuf, Vec<String>)>,
    /// A grey or palette picture of the whole map: N paints the Nth material, and 0 leaves it to the rules
    #[arg(long, value_name = "IMAGE")]
    pub tile_ids: Option<PathBuf>,
    /// A picture of the whole map whose colours multiply the ground's
    #[arg(long, value_name = "IMAGE")]
    pub tint: Option<PathBuf>,
    /// Blades of grass near the camera [default: unless one model is shown alone; --grass=false for none]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub grass: Option<bool>,
    /// A table of decals: image,x,y,z,width,length,yaw_degrees and more. May be repeated
    #[arg(long, value_name = "FILE.csv")]
    pub decals: Vec<PathBuf>,
    /// One row of such a table, such as ring,410,,388,6. May be repeated
    #[arg(long, value_name = "IMAGE,X,Y,Z[,WIDTH...]")]
    pub decal: Vec<String>,
    /// Where the pictures of those rows are named from.
    #[arg(skip)]
    pub decal_folder: PathBuf,
    /// The height of a lake or sea, or none [default: only the built-in world has water]
    #[arg(long, value_name = "M", value_parser = values::water_level, allow_negative_numbers = true)]
    pub water_level: Option<WaterLevel>,
    /// The waves' height, from trough to crest [default: 0.08]
    #[arg(long, value_name = "M", value_parser = values::waves)]
    pub waves: Option<f32>,
    /// The dust in the air, as a multiple of a clear day's [default: 1]
    #[arg(long, value_name = "TIMES", value_parser = values::haze)]
    pub haze: Option<f32>,
    /// From 0 for a clear sky to 1 [default: 0.4]
    #[arg(long, value_name = "SHARE", value_parser = values::share)]
    pub clouds: Option<f32>,
    /// Place the real sun, moon and stars, such as 2027-06-21T05:30+02:00. Without an offset it is UTC
    #[arg(long, value_name = "ISO-8601", conflicts_with_all = ["sun", "sun_step"])]
    pub time: Option<Time>,
    /// Where the map lies, in degrees north and east [default: from the file, else in the Alps]
    #[arg(long, value_name = "LAT,LON", value_parser = values::place, allow_hyphen_values = true)]
    pub place: Option<Place>,
    /// Let time run, so that a day and a night take this long
    #[arg(long, value_name = "SECONDS", value_parser = values::day_length, conflicts_with_all = ["sun", "sun_step"])]
    pub day_length: Option<f64>,
    /// Brighter or darker than the automatic exposure [default: 0]
    #[arg(long, value_name = "STOPS", value_parser = values::stops, allow_negative_numbers = true)]
    pub exposure: Option<f32>,
    /// An effect to apply to the picture. May be repeated
    #[arg(long, value_name = "FILE.toml")]
    pub effect: Vec<PathBuf>,
    /// Glare around what is bright [default: true; --bloom=false for none]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub bloom: Option<bool>,
    /// In degrees, the azimuth clockwise from north [default: 240,18]
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = values::sun, allow_hyphen_values = true)]
    pub sun: Option<Sun>,
    /// Turn the sun about +Y by this much each frame
    #[arg(long, value_name = "DEGREES", value_parser = values::angle, allow_negative_numbers = true)]
    pub sun_step: Option<f64>,
    /// The camera's position: X east, Y up, Z south [default: a good view is found]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::position, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// The point that the camera faces
    #[arg(long, value_name = "X,Y,Z", value_parser = values::position, allow_hyphen_values = true)]
    pub look_at: Option<DVec3>,
    /// The vertical field of view [default: 50]
    #[arg(long, value_name = "DEGREES", value_parser = values::fov)]
    pub fov: Option<f64>,
    /// A table of x,y,z,target_x,target_y,target_z: one pose a frame
    #[arg(long, value_name = "FILE.csv", conflicts_with_all = ["eye", "look_at"])]
    pub path: Option<PathBuf>,
}

impl SceneOptions {
    /// These win, and the file fills in what they leave open.
    pub fn over(self, file: Self) -> Self {
        fn either<T>(typed: Vec<T>, file: Vec<T>) -> Vec<T> {
            if typed.is_empty() { file } else { typed }
        }
        let has_own_pose = self.eye.or(self.look_at).is_some();
        let (has_own_sun, has_own_time) =
            (self.sun.is_some() || self.sun_step.is_some(), self.time.is_some() || self.day_length.is_some());
        Self {
            spacing: self.spacing.or(file.spacing),
            height_range: self.height_range.or(file.height_range),
            raw_size: self.raw_size.or(file.raw_size),
            encoding: self.encoding.or(file.encoding),
            displacement: self.displacement.or(file.displacement),
            seed: self.seed.or(file.seed),
            objects: either(self.objects, file.objects),
            object: either(self.object, file.object),
            models: self.models.or(file.models),
            clip: self.clip.or(file.clip),
            script: self.script.or(file.script),
            script_time: self.script_time,
            script_memory: self.script_memory,
            forest: self.forest.or(file.forest),
            hamlet: self.hamlet.or(file.hamlet),
            drape: self.drape.or(file.drape),
            drape_normals: self.drape_normals.or(file.drape_normals),
            ground: self.ground.or(file.ground),
            materials: self.materials.or(file.materials),
            splat: either(self.splat, file.splat),
            tile_ids: self.tile_ids.or(file.tile_ids),
            tint: self.tint.or(file.tint),
            grass: self.grass.or(file.grass),
            decals: either(self.decals, file.decals),
            decal_folder: if self.decal.is_empty() { file.decal_folder } else { self.decal_folder },
            decal: either(self.decal, file.decal),
            water_level: self.water_level.or(file.water_level),
            waves: self.waves.or(file.waves),
            haze: self.haze.or(file.haze),
            clouds: self.clouds.or(file.clouds),
            place: self.place.or(file.place),
            exposure: self.exposure.or(file.exposure),
            effect: either(self.effect, file.effect),
            bloom: self.bloom.or(file.bloom),
            eye: self.eye.or(file.eye),
            look_at: self.look_at.or(file.look_at),
            fov: self.fov.or(file.fov),
            sun: self.sun.or(file.sun.filter(|_| !has_own_time)),
            sun_step: self.sun_step.or(file.sun_step.filter(|_| !has_own_time)),
            time: self.time.or(file.time.filter(|_| !has_own_sun)),
            day_length: self.day_length.or(file.day_length.filter(|_| !has_own_sun)),
            path: self.path.or(file.path.filter(|_| !has_own_pose)),
        }
    }

    /// Whoever edits a shared world must start from it as the server has it.
    pub fn check_for_shared_world(&self) -> anyhow::Result<()> {
        let Self { displacement, object, clip, forest, hamlet, decal, water_level, bloom, .. } = self;
        let has_files = Self { path: None, models: None, ..self.clone() }.files_mut().count() > 0;
        let has_things = object.len() + decal.len() > 0 || [forest, hamlet].contains(&&Some(true));
        anyhow::ensure!(
            !(has_files
                || has_things
                || displacement.is_some()
                || clip.is_some()
                || water_level.is_some()
                || bloom.is_some()),
            "a shared world is edited as the server has it; leave out the options that add to a world or change it"
        );
        Ok(())
    }

    /// Every file and folder that is named.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Self {
            path,
            models,
            script,
            drape,
            drape_normals,
            materials,
            tile_ids,
            tint,
            objects,
            decals,
            effect,
            splat,
            ..
        } = self;
        let single = [path, models, script, drape, drape_normals, materials, tile_ids, tint].into_iter().flatten();
        single.chain([objects, decals, effect].into_iter().flatten()).chain(splat.iter_mut().map(|(file, _)| file))
    }
}

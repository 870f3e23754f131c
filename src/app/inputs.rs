//! What the input files and the options together ask for, and the terrain that follows from that.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::model_names::Named;
use super::scene_file::SceneFile;
use super::scene_options::SceneOptions;
use super::sharing::Joined;
use super::{has_extension, warn};
use crate::formats::Hints;
use crate::world::store::Saved;
use crate::world::{Scale, Storage, World};

const DEFAULT_SEED: u64 = 5;
/// Not the name of the user's account, which is not for others to know.
pub const GUEST: &str = "guest";
/// What a shared world is called. Its invite is a secret, and a name from its server is not to be trusted.
pub const SHARED_WORLD: &str = "shared world";

/// Where a world lives on.
#[derive(Default)]
pub enum Origin {
    #[default]
    Nowhere,
    /// As it was read, before any options were applied.
    Saved(Box<Saved>),
    Shared(Box<Joined>),
}

/// Also one that is damaged, which must not be taken for a file's name and printed.
pub fn as_invite(input: &Path) -> Option<&str> {
    input.to_str().filter(|text| text.to_ascii_lowercase().contains("timberline://"))
}

pub struct Inputs {
    /// One map, perhaps in tiles.
    pub heightmaps: Vec<PathBuf>,
    /// A tree or a model to show alone.
    pub exhibit: Option<Named>,
    /// A `.world`.
    pub saved: Option<PathBuf>,
    pub invite: Option<String>,
    pub options: SceneOptions,
    user: String,
    files: Vec<PathBuf>,
}

impl Inputs {
    pub fn new(files: &[PathBuf], typed: &SceneOptions) -> Result<Self> {
        if let Some(invite) = files.iter().find_map(|file| as_invite(file)) {
            ensure!(files.len() == 1, "an invite must be the only input; if it has a space in it, put it in quotes");
            let is_rescaled = typed.spacing.is_some() || typed.height_range.is_some();
            ensure!(!is_rescaled, "a shared world cannot be rescaled; leave out --spacing and --height-range");
            return Ok(Self { invite: Some(invite.into()), ..Self::new(&[], typed)? });
        }
        let (scene, exhibit) = (
            files.iter().find(|file| has_extension(file, "toml")),
            files.iter().find(|file| Named::file(file).is_some()),
        );
        let saved = files.iter().find(|file| has_extension(file, "world"));
        if let Some(file) = scene.or(exhibit).or(saved) {
            ensure!(
                files.len() == 1,
                "{}: only the tiles of a heightmap can be given together; place models with --objects",
                file.display()
            );
        }
        let SceneFile { mut heightmap, options } = match scene {
            Some(file) => SceneFile::read(file)?,
            None => SceneFile {
                heightmap: if exhibit.is_some() { Vec::new() } else { files.to_vec() },
                ..SceneFile::default()
            },
        };
        let (exhibit, options) = (exhibit.and_then(|file| Named::file(file)), typed.clone().over(options));
        let saved = heightmap.pop_if(|file| has_extension(file, "world"));
        if let Some(file) = &saved {
            let file = file.display();
            ensure!(heightmap.is_empty(), "{file}: a saved world cannot be a tile of a heightmap; name it alone");
            ensure!(
                options.spacing.is_none() && options.height_range.is_none(),
                "{file}: a saved world cannot be rescaled, as things stand on it; leave out --spacing and --height-range"
            );
        }
        Ok(Self {
            heightmaps: heightmap,
            exhibit,
            saved,
            invite: None,
            options,
            user: GUEST.into(),
            files: files.to_vec(),
        })
    }

    /// With the name to join a shared world under.
    pub fn joining_as(self, name: &str) -> Self {
        Self { user: name.into(), ..self }
    }

    /// For a window's title.
    pub fn name(&self) -> String {
        let usual = if self.invite.is_some() { SHARED_WORLD } else { "mountains" };
        self.files.first().and_then(|file| file.file_name()).map_or(usual.into(), |name| name.to_string_lossy().into())
    }

    pub fn is_built_in(&self) -> bool {
        self.heightmaps.is_empty() && self.exhibit.is_none() && self.saved.is_none() && self.invite.is_none()
    }

    pub fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(DEFAULT_SEED)
    }

    pub fn hints(&self) -> Hints {
        Hints { raw_size: self.options.raw_size, encoding: self.options.encoding }
    }

    /// A saved or shared world with all that it holds, or else terrain with nothing on it.
    pub fn open(&self) -> Result<(World, Origin)> {
        let (mut world, origin) = match (&self.saved, &self.invite) {
            (Some(file), _) => Saved::read(file).map(|saved| (saved.world().clone(), Origin::Saved(saved.into())))?,
            (_, Some(invite)) => {
                let joined = Joined::open(invite, &self.user)?;
                (World::clone(joined.session.world()), Origin::Shared(joined.into()))
            }
            _ => return Ok((self.open_terrain()?, Origin::Nowhere)),
        };
        if let Some(displacement_m) = self.options.displacement {
            world.heights = world.heights.displaced_by(displacement_m as f32);
        }
        Ok((world, origin))
    }

    fn open_terrain(&self) -> Result<World> {
        let SceneOptions { spacing, height_range, displacement, .. } = self.options;
        let scale = Scale { spacing_m: spacing, height_range_m: height_range, displacement_m: displacement };
        if self.heightmaps.is_empty() {
            return if self.is_built_in() { World::built_in(self.seed(), &scale) } else { Ok(World::plain()) };
        }
        let folder = crate::cache::folder().unwrap_or_else(|| env::temp_dir().join("timberline")).join("pyramids");
        let progress = LazyLock::new(|| {
            eprintln!("This map is large, so its pyramid is built once, in {}", folder.display());
            ProgressBar::no_length().with_style(
                ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").expect("the template is valid"),
            )
        });
        let storage = Storage { folder: Some(folder.clone()), ..Storage::default() };
        let world = World::open(&self.heightmaps, &self.hints(), &scale, &storage, &|done, total| {
            progress.set_length(total);
            progress.set_position(done);
        })?;
        let [low_m, high_m] = world.heights.range_m();
        if height_range.is_none()
            && low_m >= 0.0
            && low_m < high_m
            && high_m <= 1.0
            && world.heights.bounds().size().x > 100.0
        {
            warn("the map's heights all lie from 0 to 1 m; if they are fractions and not metres, give --height-range");
        }
        Ok(world)
    }

    /// The files that were read for `world`, which no output may replace.
    pub fn sources(&self, world: &World, models: &[PathBuf]) -> Vec<PathBuf> {
        let mut options = self.options.clone();
        let named = options.files_mut().map(|file| &*file).chain(&self.files).chain(&self.saved);
        let shaders = world
            .effects
            .iter()
            .flat_map(|effect| &effect.passes)
            .filter(|pass| pass.text.is_some())
            .map(|pass| &pass.shader);
        let pictures = world.own_ground.iter().flat_map(|ground| &ground.files).chain(&world.decals.files);
        named
            .chain(world.heights.files())
            .chain(models)
            .chain(shaders)
            .chain(pictures)
            .flat_map(fs::canonicalize)
            .collect()
    }
}

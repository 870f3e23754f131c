//! `timberline script`, and the script that a scene names.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use super::cli::Source;
use super::inputs::{Inputs, Origin};
use super::model_names::Shelf;
use super::planting::{self, LoadedKind};
use super::playing::Playing;
use super::scene::{self, Built};
use super::scene_options::SceneOptions;
use super::{has_extension, print, values};
use crate::editor::Session;
use crate::formats;
pub use crate::script::Scripts;
use crate::script::{DEFINITIONS, Limits, Loaded, MAX_SOURCE_BYTES, Stage};
use crate::world::{Edit, Setting, World};

#[derive(Args)]
pub struct ScriptArgs {
    #[arg(value_name = "FILE.luau", required_unless_present = "types")]
    pub file: Option<PathBuf>,
    /// Save the world as the script leaves it. A shared world takes in its edits anyway
    #[arg(short, long, value_name = "OUT.world")]
    pub output: Option<PathBuf>,
    /// Then play for this long, which runs its handlers and changes nothing
    #[arg(long, value_name = "SECONDS", value_parser = values::play_time)]
    pub play: Option<f64>,
    /// Print the type definitions, for an editor or a type checker
    #[arg(long, exclusive = true)]
    pub types: bool,
    #[command(flatten)]
    pub source: Source,
}

/// A sandbox that finds models where tables of objects do, but never by a path.
pub fn sandbox(options: &SceneOptions) -> Result<Scripts> {
    let (usual, shelf) =
        (Limits::default(), options.models.as_deref().map(Shelf::open).transpose()?.unwrap_or_default());
    let limits = Limits {
        time: options.script_time.map_or(usual.time, Duration::from_secs_f64),
        memory_bytes: options.script_memory.map_or(usual.memory_bytes, |mebibytes| (mebibytes as usize) << 20),
    };
    let load = move |name: &str| {
        Ok(match planting::load_named(&shelf.resolve(name, &Shelf::default())?)?.0 {
            LoadedKind::Tree(tree) => Loaded::Tree(tree),
            LoadedKind::Prop(prop) => Loaded::Prop(prop),
        })
    };
    Scripts::new(limits, Box::new(load))
}

pub fn run_file(scripts: &mut Scripts, file: &Path, stage: Stage) -> Result<()> {
    scripts.run(&file.display().to_string(), &formats::read_text(file, MAX_SOURCE_BYTES as u64)?, stage)
}

/// Outside a window. If the script turns the camera, that becomes the world's view.
fn edit_with(scripts: &mut Scripts, file: &Path, session: &mut Session) -> Result<()> {
    let first = session.world().setting.view.unwrap_or_else(|| session.world().best_view());
    let mut camera = first;
    run_file(scripts, file, Stage { session, simulation: None, camera: &mut camera })?;
    let setting = Setting { view: Some(camera), ..session.world().setting };
    if camera == first { Ok(()) } else { session.apply("view", Edit::Setting(setting)) }
}

/// Runs the script that `options` name, if they do.
pub fn of_scene(world: &mut World, options: &SceneOptions) -> Result<Option<Scripts>> {
    let Some(file) = &options.script else { return Ok(None) };
    let (mut scripts, mut session) = (sandbox(options)?, Session::new(world.clone().into()));
    let outcome = edit_with(&mut scripts, file, &mut session);
    // What a scene's script prints is no result of the command.
    scripts.take_output().iter().for_each(|line| eprintln!("{line}"));
    *world = World::clone(session.world());
    outcome.map(|()| Some(scripts))
}

pub fn run(ScriptArgs { file, output, play, source, .. }: &ScriptArgs) -> Result<()> {
    let Some(file) = file else { return print(DEFINITIONS.trim_end()) };
    // What can be checked before a large world is opened is.
    formats::read_text(file, MAX_SOURCE_BYTES as u64)?;
    if let Some(output) = output {
        ensure!(has_extension(output, "world"), "{}: a script writes a .world; `export` converts it", output.display());
        scene::check_output(output, &[])?;
    }
    let inputs = Inputs::new(&source.input, &source.scene)?.joining_as(&source.name);
    if inputs.invite.is_some() {
        inputs.options.check_for_shared_world()?;
    }
    let Built { world, mut origin, sources, scripts } = scene::build_world(&inputs)?;
    output.iter().try_for_each(|output| scene::check_output(output, &sources))?;
    let (mut scripts, mut own) = (scripts.map_or_else(|| sandbox(&inputs.options), Ok)?, Session::new(world.into()));
    let session = if let Origin::Shared(joined) = &mut origin { &mut joined.session } else { &mut own };
    let outcome = edit_with(&mut scripts, file, session);
    scripts.take_output().iter().try_for_each(|line| print(line))?;
    outcome?;
    let (world, has_edited) = (session.world().clone(), session.undo_name().is_some());
    if let &Some(seconds) = play {
        let camera = world.setting.view.unwrap_or_else(|| world.best_view());
        Playing::start(world.clone(), scripts, camera)?.until(seconds, print)?;
    }
    match (&mut origin, output) {
        (Origin::Shared(joined), _) => joined.flush()?,
        (_, None) if has_edited => super::warn("the script's changes were not kept; give -o OUT.world to keep them"),
        _ => {}
    }
    output.iter().try_for_each(|output| world.export(output).map(|message| eprintln!("{message}")))
}

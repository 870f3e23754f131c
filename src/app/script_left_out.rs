//! What stands in for `script.rs` in a build without scripts.

use anyhow::{Result, ensure};

use super::scene_options::SceneOptions;
use crate::world::World;

pub type Scripts = !;

pub fn of_scene(_world: &mut World, options: &SceneOptions) -> Result<Option<Scripts>> {
    ensure!(options.script.is_none(), "this build cannot run scripts; install Timberline with its `script` feature");
    Ok(None)
}

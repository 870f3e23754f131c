//! `timberline export`.

use anyhow::{Result, ensure};

use super::cli::ExportArgs;
use super::inputs::Inputs;
use super::{print, scene};

/// Of the relief.
const DEFAULT_ERROR: f64 = 1e-3;

pub fn run(ExportArgs { output, error, source }: &ExportArgs) -> Result<()> {
    let inputs = Inputs::new(&source.input, &source.scene)?;
    ensure!(
        inputs.exhibit.is_none(),
        "{}: this has no terrain to export; give a heightmap or a scene",
        source.input[0].display()
    );
    let world = inputs.open_terrain()?;
    scene::check_output(output, &inputs.sources(&world, &[]))?;
    print(&world.export_terrain(output, error.unwrap_or(DEFAULT_ERROR * world.heights.bounds().size().y.max(1.0)))?)
}

//! `timberline export`.

use std::fs;

use anyhow::{Result, ensure};

use super::cli::ExportArgs;
use super::inputs::Inputs;
use super::print;
use super::scene::{self, Built};
use crate::world::ExportFormat;

pub fn run(ExportArgs { output, error, source }: &ExportArgs) -> Result<()> {
    let (inputs, format) =
        (Inputs::new(&source.input, &source.scene)?.joining_as(&source.name), ExportFormat::of(output)?);
    let is_terrain = !matches!(format, ExportFormat::World | ExportFormat::Objects);
    ensure!(
        inputs.exhibit.is_none() || !is_terrain,
        "{}: this has no terrain to export; give a heightmap or a scene",
        source.input[0].display()
    );
    // Opening a large map takes a while, so what can be checked before it is.
    scene::check_output(output, &[])?;
    let folder = fs::canonicalize(std::path::absolute(output)?.with_file_name(""))?;
    ensure!(
        format != ExportFormat::GeoTiff
            || !inputs.heightmaps.iter().flat_map(fs::canonicalize).any(|input| input == folder),
        "{}: there it would become one more tile of the map; choose another folder",
        output.display()
    );
    let is_painted = !inputs.options.splat.is_empty() || inputs.options.tile_ids.is_some();
    let Built { world, sources, .. } = if is_terrain && !is_painted && inputs.options.script.is_none() {
        let (world, origin) = inputs.open()?;
        Built { sources: inputs.sources(&world, &[]), world, origin, scripts: None }
    } else {
        scene::build_world(&inputs)?
    };
    world.exported_files(output).iter().try_for_each(|file| scene::check_output(file, &sources))?;
    print(&world.export_within(output, *error)?)
}

//! `timberline export`.

use std::fs;

use anyhow::{Result, ensure};

use super::cli::ExportArgs;
use super::inputs::Inputs;
use super::{has_extension, print, scene};

pub fn run(ExportArgs { output, error, source }: &ExportArgs) -> Result<()> {
    let inputs = Inputs::new(&source.input, &source.scene)?;
    ensure!(
        inputs.exhibit.is_none(),
        "{}: this has no terrain to export; give a heightmap or a scene",
        source.input[0].display()
    );
    // Opening a large map takes a while, so what can be checked before it is.
    scene::check_output(output, &[])?;
    let is_one_of = |extensions: &[&str]| extensions.iter().any(|extension| has_extension(output, extension));
    ensure!(
        is_one_of(&["tif", "tiff", "png", "r16", "raw", "glb"]),
        "{}: terrain is exported as .tif, .png, .r16 or .glb",
        output.display()
    );
    let folder = fs::canonicalize(std::path::absolute(output)?.with_file_name(""))?;
    ensure!(
        !is_one_of(&["tif", "tiff"])
            || !inputs.heightmaps.iter().flat_map(fs::canonicalize).any(|input| input == folder),
        "{}: there it would become one more tile of the map; choose another folder",
        output.display()
    );
    let world = inputs.open_terrain()?;
    scene::check_output(output, &inputs.sources(&world, &[]))?;
    print(&world.export_terrain(output, *error)?)
}

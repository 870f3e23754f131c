//! Renders a DEM, or any other heightmap, to a PNG.
//!
//! `cargo run --release --example render_dem -- dem.tif out.png`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use timberline::formats::{Hints, write_png};
use timberline::glam::UVec2;
use timberline::gpu::{Device, Instance, Layers};
use timberline::render::{Quality, Renderer, Shot, Strategy};
use timberline::world::{Camera, Scale, Storage, Sun, World};

const SIZE: UVec2 = UVec2::new(960, 540);

fn main() -> Result<()> {
    match &Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))[..] {
        [input, output] => run(input, output),
        _ => bail!("usage: render_dem HEIGHTMAP OUT.png"),
    }
}

/// Draws the heightmap `input` from its best side.
pub fn run(input: &Path, output: &Path) -> Result<()> {
    // A DEM knows its own spacing and heights. For a plain image, give them in the `Scale`.
    let world = World::open(&[input.into()], &Hints::default(), &Scale::default(), &Storage::default(), &|_, _| ())?;
    let (eye, target) = world.best_view();
    let shot = Shot::new(Camera::looking_at(eye, target, 50.0), Sun::default());

    // No display, no surface, and the best device that there is.
    let device = Device::new(&Instance::new(None, Layers::default())?, None, None)?;
    let mut renderer = Renderer::new(&device, Arc::new(world), Strategy::default(), Quality::default())?;
    let (picture, _) = renderer.picture(&shot, SIZE, |_, _| Ok(()))?;
    write_png(output, SIZE.into(), &picture.rgba)
}

//! `timberline render`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::cli::{Common, Outputs, RenderArgs, StrategyArgs};
use super::scene::Scene;
use super::{gpu, progress_bar};
use crate::formats;
use crate::gpu::Instance;

pub fn run(args: &RenderArgs) -> Result<()> {
    write(&Scene::load(&args.common)?, &args.common, args.strategy, &args.outputs)
}

pub fn write(scene: &Scene, args: &Common, strategy: StrategyArgs, outputs: &Outputs) -> Result<()> {
    let (size, count) = (args.picture_size(), scene.poses.len());
    let wanted = outputs.frames.clone().unwrap_or(0..count);
    ensure!(
        wanted.start < count,
        "--frames starts at pose {}, but the last is {}; give a --path that long",
        wanted.start,
        count - 1
    );
    let numbers = wanted.start..wanted.end.min(count);
    let named =
        |file: &Path, number| if scene.options.path.is_some() { numbered(file, number) } else { file.to_owned() };
    for file in [Some(&outputs.output), outputs.depth.as_ref(), outputs.stats.as_ref()].into_iter().flatten() {
        numbers.clone().try_for_each(|number| scene.check_output(&named(file, number)))?;
    }

    gpu::validated(args, |log| {
        let (device, mut renderer) = gpu::open(&Instance::new(None, log)?, None, &scene.world, args, strategy)?;
        if outputs.stats.is_some() {
            renderer.start_measuring();
        }
        let progress = progress_bar(numbers.len());
        for number in progress.wrap_iter(numbers) {
            let shot = scene.shot(number, size);
            let (picture, report) = renderer.picture(&shot, size)?;
            formats::write_png(&named(&outputs.output, number), size.into(), &picture.rgba)?;
            if let Some(file) = &outputs.depth {
                formats::write_float_tiff(&named(file, number), size.into(), &picture.distances_m())?;
            }
            if let (Some(file), Some(report)) = (&outputs.stats, report) {
                let stats = json!({
                    "device": device.adapter().name,
                    "eye": shot.camera.eye.to_array(),
                    "forward": shot.camera.forward.to_array(),
                    "sun": [shot.sun.azimuth_degrees, shot.sun.elevation_degrees],
                    "passes": report.passes,
                });
                formats::write_file(&named(file, number), format!("{stats:#}\n").as_bytes())?;
            }
        }
        progress.finish_and_clear();
        Ok(())
    })
}

/// `out.png` becomes `out_0007.png`.
fn numbered(file: &Path, number: usize) -> PathBuf {
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{number:04}"));
    file.with_file_name(name).with_added_extension(file.extension().unwrap_or_default())
}

//! `timberline render`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::cli::{Common, Outputs, RenderArgs, StrategyArgs};
use super::scene::Scene;
use super::{gpu, progress_bar};
use crate::formats;
use crate::gpu::Instance;
use crate::render::{AntiAliasing, Renderer, Shot, Show, Strategy};

pub fn run(args: &RenderArgs) -> Result<()> {
    write(|| Scene::load(&args.common), &args.common, args.strategy, &args.outputs)
}

pub fn write(
    load: impl FnOnce() -> Result<Scene>,
    args: &Common,
    strategy: StrategyArgs,
    outputs: &Outputs,
) -> Result<()> {
    gpu::with_layers(args, |layers| {
        let load = || load().and_then(|scene| Ok((poses(&scene, args, outputs)?, scene)));
        let (device, (numbers, scene)) =
            gpu::open_while(|| gpu::open(&Instance::new(None, layers)?, None, args), load)?;
        // Indirect draws come in no order, so a few pixels of a picture could differ from one run to the next.
        let strategy = gpu::strategy(strategy, args, Strategy::default());
        let renderer = Renderer::new(&device, scene.world.clone(), strategy, args.quality())?;
        draw(renderer, &scene, numbers, args, outputs)
    })
}

/// Those to draw, if their files can be written.
fn poses(scene: &Scene, args: &Common, outputs: &Outputs) -> Result<Range<usize>> {
    let count = scene.poses.len();
    let wanted = outputs.frames.clone().unwrap_or(0..count);
    ensure!(
        wanted.start < count,
        "--frames starts at pose {}, but the last is {}; give a --path that long",
        wanted.start,
        count - 1
    );
    let numbers = wanted.start..wanted.end.min(count);
    for file in [Some(&outputs.output), outputs.depth.as_ref(), outputs.stats.as_ref()].into_iter().flatten() {
        numbers.clone().try_for_each(|number| scene.check_output(&named(scene, file, number)))?;
    }

    let captured = args.capture_frame.unwrap_or(numbers.start);
    ensure!(numbers.contains(&captured), "--capture-frame asks for pose {captured}, but only {numbers:?} are drawn");
    args.capture.iter().try_for_each(|file| scene.check_output(file))?;
    Ok(numbers)
}

fn draw(mut renderer: Renderer, scene: &Scene, numbers: Range<usize>, args: &Common, outputs: &Outputs) -> Result<()> {
    let (size, captured) = (args.picture_size(), args.capture_frame.unwrap_or(numbers.start));
    renderer.measure(outputs.stats.is_some());
    #[cfg(feature = "script")]
    let mut playing = super::playing::Playing::of(scene, outputs.play)?;
    let progress = progress_bar(numbers.len(), "frames");
    for number in progress.wrap_iter(numbers) {
        let shot = scene.shot(number, size);
        #[cfg(feature = "script")]
        let shot = playing.as_mut().map_or(Ok(shot), |playing| playing.shot(scene, shot, &mut renderer))?;
        let (picture, report) = renderer.picture(&shot, size, |graph, _| {
            args.capture.iter().filter(|_| number == captured).for_each(|file| graph.capture(file));
            Ok(())
        })?;
        formats::write_png(&named(scene, &outputs.output, number), size.into(), &picture.rgba)?;
        if let Some(file) = &outputs.depth {
            let is_sampled = shot.aa == AntiAliasing::Msaa && shot.show == Show::Lit;
            let plain =
                is_sampled.then(|| renderer.picture(&Shot { aa: AntiAliasing::Off, ..shot }, size, |_, _| Ok(())));
            let distances_m =
                plain.transpose()?.map_or_else(|| picture.distances_m(), |(plain, _)| plain.distances_m());
            formats::write_float_tiff(&named(scene, file, number), size.into(), &distances_m)?;
        }
        if let (Some(file), Some(report)) = (&outputs.stats, report) {
            let stats = json!({
                "device": renderer.device().adapter().name,
                "eye": shot.camera.eye.to_array(),
                "forward": shot.camera.forward.to_array(),
                "sun": [shot.sun.azimuth_degrees, shot.sun.elevation_degrees],
                "moon": shot.moon.map(|moon| [moon.at.azimuth_degrees, moon.at.elevation_degrees]),
                "device_memory_peak_bytes": renderer.device().peak_memory_usage().allocated_bytes,
                "passes": report.passes,
            });
            formats::write_file(&named(scene, file, number), format!("{stats:#}\n").as_bytes())?;
        }
    }
    progress.finish_and_clear();
    gpu::warn_if_short_of_memory(&renderer);
    Ok(())
}

/// With a path, `out.png` becomes `out_0007.png`.
fn named(scene: &Scene, file: &Path, number: usize) -> PathBuf {
    if scene.options.path.is_none() {
        return file.to_owned();
    }
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{number:04}"));
    file.with_file_name(name).with_added_extension(file.extension().unwrap_or_default())
}

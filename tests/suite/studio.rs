//! A renderer under validation, and ways to look at its pictures.

use std::io::Write;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use clap::ValueEnum;
use glam::{DVec2, DVec3, UVec2};
use timberline::gpu::{Device, Instance, Layers, MemoryLimits, MemoryStrategy, ValidationLog};
use timberline::math::Rect;
use timberline::render::{AntiAliasing, Picture, Quality, Renderer, Shot, Show, Strategy};
use timberline::world::{Camera, Sun, World};

pub const SIZE: UVec2 = UVec2::new(320, 180);

/// Fails its test on any validation message, those about what was left undestroyed included.
pub struct Studio {
    renderer: Option<Renderer>,
    log: ValidationLog,
}

impl Studio {
    pub fn new(world: &Arc<World>) -> Self {
        Self::with(world, Quality::Standard, Strategy::default())
    }

    pub fn of_quality(world: &Arc<World>, quality: Quality) -> Self {
        Self::with(world, quality, Strategy::default())
    }

    pub fn with(world: &Arc<World>, quality: Quality, strategy: Strategy) -> Self {
        Self::within(MemoryLimits::default(), world, quality, strategy).unwrap()
    }

    pub fn within(
        limits: MemoryLimits,
        world: &Arc<World>,
        quality: Quality,
        strategy: Strategy,
    ) -> anyhow::Result<Self> {
        let mut studio = Self { renderer: None, log: ValidationLog::default() };
        let layers = Layers { validation: Some(&studio.log), renderdoc: false };
        let device = Device::new(&Instance::new(None, layers).unwrap(), None, None).unwrap();
        device.limit_memory(limits);
        studio.renderer = Some(Renderer::new(&device, world.clone(), strategy, quality)?);
        Ok(studio)
    }

    /// As `timberline render` draws it.
    pub fn still(&mut self, shot: &Shot) -> Picture {
        self.picture(shot, SIZE, |_, _| Ok(())).unwrap().0
    }

    /// With the names of its passes.
    pub fn measured(&mut self, shot: &Shot) -> (Picture, Vec<&'static str>) {
        self.measure(true);
        let (picture, report) = self.picture(shot, SIZE, |_, _| Ok(())).unwrap();
        (picture, report.unwrap().passes.iter().map(|pass| pass.name).collect())
    }

    /// The next frame of a running view, with what has streamed in and the shadows of the frames before.
    pub fn frame(&mut self, shot: &Shot) -> Picture {
        let pending = self.draw_off_screen(shot, SIZE, true, |_, _| Ok(())).unwrap().unwrap();
        self.finish().unwrap();
        pending.read()
    }

    /// The same, had streaming kept up.
    pub fn settled_frame(&mut self, shot: &Shot) -> Picture {
        self.settle(shot, SIZE).unwrap();
        self.frame(shot)
    }
}

impl Deref for Studio {
    type Target = Renderer;
    fn deref(&self) -> &Renderer {
        self.renderer.as_ref().unwrap()
    }
}

impl DerefMut for Studio {
    fn deref_mut(&mut self) -> &mut Renderer {
        self.renderer.as_mut().unwrap()
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        self.renderer = None;
        assert!(std::thread::panicking() || self.log.message_count() == 0, "validation was not silent");
    }
}

/// Whether the device can do it. If not, it says that the test skips it.
pub fn is_possible(strategy: Strategy) -> bool {
    let device = Device::new(&Instance::new(None, Layers::default()).unwrap(), None, None).unwrap();
    // The test harness would swallow `eprintln!`.
    strategy.refusal(device.adapter()).inspect(|reason| _ = writeln!(std::io::stderr(), "skipped: {reason}")).is_none()
}

/// Each that the device has, with the default for the rest.
pub fn memory_strategies() -> impl Iterator<Item = Strategy> {
    let all = MemoryStrategy::value_variants().iter().map(|&memory| Strategy { memory, ..Strategy::default() });
    all.filter(|strategy| is_possible(*strategy))
}

pub fn sun(azimuth_degrees: f64, elevation_degrees: f64) -> Sun {
    Sun { azimuth_degrees, elevation_degrees }
}

pub fn shot(eye: DVec3, target: DVec3, sun: Sun, show: Show) -> Shot {
    plain(Camera::looking_at(eye, target, 60.0), sun, show)
}

/// With no grass and one sample a pixel, so that each pixel shows the point whose distance it gives.
pub fn plain(camera: Camera, sun: Sun, show: Show) -> Shot {
    Shot { show, grass: false, aa: AntiAliasing::Off, ..Shot::new(camera, sun) }
}

/// The point `lift_m` above the ground at `x`, `z`.
pub fn above(world: &World, x: f64, z: f64, lift_m: f64) -> DVec3 {
    DVec3::new(x, world.heights.ground_under(DVec3::new(x, 0.0, z)) + lift_m, z)
}

/// What one pixel shows.
#[derive(Clone, Copy)]
pub struct Sample {
    pub distance_m: f64,
    pub point: DVec3,
    /// The width of a pixel at that distance.
    pub footprint_m: f64,
    pub red: u8,
}

pub fn samples(camera: &Camera, picture: &Picture) -> Vec<Sample> {
    let pixel_angle = 2.0 * camera.half_extent(picture.size).y / f64::from(picture.size.y);
    let pixels = Rect::of_size(picture.size).cells().zip(picture.distances_m()).zip(picture.rgba.chunks(4));
    let sample = |((pixel, distance), rgba): ((glam::IVec2, f32), &[u8])| {
        let ((eye, ray), distance_m) = (camera.ray(picture.size, pixel.as_dvec2() + 0.5), f64::from(distance));
        Sample { distance_m, point: eye + ray * distance_m, footprint_m: distance_m * pixel_angle, red: rgba[0] }
    };
    pixels.map(sample).collect()
}

pub fn ground_samples(camera: &Camera, picture: &Picture) -> impl Iterator<Item = Sample> + use<> {
    samples(camera, picture).into_iter().filter(|sample| sample.distance_m.is_finite())
}

/// The red channel where `point` appears, interpolated between pixels.
pub fn red_at(camera: &Camera, picture: &Picture, point: DVec3) -> f64 {
    let clip = camera.clip_from_relative(picture.size).project_point3(point - camera.eye).truncate();
    let at = (clip + 1.0) / 2.0 * picture.size.as_dvec2() - 0.5;
    assert!(at == at.clamp(DVec2::ZERO, picture.size.as_dvec2() - 2.0), "{point} is out of view");
    let red =
        |x: u32, y: u32| f64::from(picture.rgba[4 * ((at.y as u32 + y) * picture.size.x + at.x as u32 + x) as usize]);
    let row = |y| red(0, y) + (red(1, y) - red(0, y)) * at.x.fract();
    row(0) + (row(1) - row(0)) * at.y.fract()
}

/// The mean absolute difference of a channel, out of 255.
pub fn difference(a: &[u8], b: &[u8]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

/// The share of `verdicts` that are true. There must be enough of them to mean something.
#[track_caller]
pub fn share(verdicts: impl Iterator<Item = bool>) -> f64 {
    let (hits, count) = verdicts.fold((0, 0), |(hits, count), verdict| (hits + u32::from(verdict), count + 1));
    assert!(count >= 200, "only {count} samples to judge");
    f64::from(hits) / f64::from(count)
}

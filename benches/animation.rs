//! The CPU time that 500 animated models in view add to a frame. It takes a model's file as an optional argument.

#[path = "../tests/suite/tentacle.rs"]
mod tentacle;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{DVec3, Quat, UVec2};
use timberline::formats::models::Library;
use timberline::gpu::{Device, Instance, Layers};
use timberline::render::{AntiAliasing, Quality, Renderer, Shot, Strategy};
use timberline::world::cast::{Actor, Cast, Placement, Playback};
use timberline::world::population::Kind;
use timberline::world::{Camera, Object, Prop, Props, Sun, World};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COUNT: u32 = 500;
const BODIES: u32 = 5000;
const SIZE: UVec2 = UVec2::new(1280, 720);
const WARM_UP: usize = 5;
const FRAMES: usize = 31;
const FOOT: DVec3 = DVec3::new(4000.0, 0.0, 4000.0);

/// Two metres in size, on a square of 45 m before the camera.
fn placements(prop: &Prop, count: u32) -> impl Iterator<Item = Placement> {
    let (scale, side) = (2.0 / prop.extent().size_m, count.isqrt() + 1);
    (0..count).map(move |number| {
        let [x, z] = [number % side, number / side].map(|place| 45.0 * (f64::from(place) / f64::from(side) - 0.5));
        Placement { position: FOOT + DVec3::new(x, 0.0, z), rotation: Quat::from_rotation_y(number as f32), scale }
    })
}

/// Each at its own speed, and half of them in a cross-fade, so that none of those can share a pose.
fn cast(world: &World, kind: u32, count: u32) -> Result<Cast> {
    let (mut cast, prop) = (Cast::default(), &world.props.kinds()[kind as usize]);
    for (number, placement) in (0..).zip(placements(prop, count)) {
        let id = cast.add(Actor::new(kind, placement))?;
        if let Some(clip) = u32::checked_rem(number / 2, prop.clips().len() as u32) {
            let (speed, fade_s) = (0.5 + number as f32 / count as f32, (number % 2) as f32 * 60.0);
            cast.play(world, id, Some(Playback { clip, speed, is_looping: true, fade_s }))?;
        }
    }
    Ok(cast)
}

/// The median, with the handing over of the cast. Each frame waits for the last, or a software driver would compete.
fn cpu_ms(device: &Arc<Device>, world: &World, mut cast: Cast) -> Result<f64> {
    let mut renderer = Renderer::new(device, world.clone().into(), Strategy::default(), Quality::Standard)?;
    let camera = Camera::looking_at(FOOT + DVec3::new(0.0, 14.0, 46.0), FOOT, 50.0);
    let sun = Sun { azimuth_degrees: 235.0, elevation_degrees: 25.0 };
    let mut shot = Shot { grass: false, aa: AntiAliasing::Off, ..Shot::new(camera, sun) };
    renderer.settle(&shot, SIZE)?;
    renderer.measure(true);
    let mut times_ms = Vec::new();
    for frame in 0..WARM_UP + FRAMES {
        shot.seconds = 1.0 + frame as f64 / 60.0;
        cast.seconds = shot.seconds;
        let began = Instant::now();
        renderer.cast(cast.clone());
        let casting = began.elapsed();
        renderer.draw_off_screen(&shot, SIZE, false, |_, _| Ok(()))?;
        times_ms.extend(renderer.finish()?.pop().map(|report| (casting + report.cpu).as_secs_f64() * 1e3));
    }
    times_ms[WARM_UP..].sort_by(f64::total_cmp);
    Ok(times_ms[WARM_UP + FRAMES / 2])
}

fn main() -> Result<()> {
    let model = match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(file) => Library::default().read(file.as_ref())?,
        None => tentacle::tentacle(64).into(),
    };
    let kinds = vec![Prop::new(model), Prop::new(timberline::world::rock(1, 1).into())];
    ensure!(!kinds[0].clips().is_empty(), "that model has no clips");
    let object =
        |Placement { position, scale, .. }| Object { position: position.as_vec3(), yaw_degrees: 0.0, scale, kind: 0 };
    let herd = World {
        props: Props::new(kinds.clone(), placements(&kinds[0], COUNT).map(object).collect()),
        ..World::plain()
    };
    let world = World { props: Props::new(kinds, Vec::new()), ..World::plain() };

    let device = Device::new(&Instance::new(None, Layers::default())?, None, None)?;
    let empty_ms = cpu_ms(&device, &world, Cast::default())?;
    let actors_ms = cpu_ms(&device, &world, cast(&world, 0, COUNT)?)? - empty_ms;
    let props_ms = cpu_ms(&device, &herd, Cast::default())? - empty_ms;
    let bodies_ms = cpu_ms(&device, &world, cast(&world, 1, BODIES)?)? - empty_ms;
    println!("a frame with nothing in it: {empty_ms:.2} ms of CPU");
    println!("{COUNT} actors of {} bones add {actors_ms:.2} ms", world.props.kinds()[0].bone_names().len());
    println!("{COUNT} props that play a clip add {props_ms:.2} ms");
    println!("{BODIES} rigid actors add {bodies_ms:.2} ms");
    ensure!(actors_ms < 1.0 && props_ms < 1.0, "{COUNT} animated models add 1 ms or more");
    Ok(())
}

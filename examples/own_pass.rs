//! Adds a pass of its own to a frame: a compass in the top left corner, whose red end points north.
//!
//! `cargo run --release --example own_pass -- dem.tif out.png`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use timberline::formats::{Hints, write_png};
use timberline::glam::{UVec2, Vec2};
use timberline::gpu::{Attachment, Blend, Device, Image, Instance, Layers, Load, Pipeline, RasterDesc};
use timberline::graph::{Bindings, DrawList, Graph};
use timberline::render::{Quality, Renderer, Shot, Strategy, compile_shader};
use timberline::world::{Camera, Scale, Storage, Sun, World};

const SIZE: UVec2 = UVec2::new(960, 540);

const VERTEX: &str = "#version 460
void main() { gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1); }
";

const FRAGMENT: &str = "#version 460
layout(binding = 0) uniform Compass { vec2 north; float radius_px; } compass;
layout(location = 0) out vec4 colour;

void main() {
    vec2 at = gl_FragCoord.xy / compass.radius_px - 1.25;
    float along = dot(at, compass.north), across = dot(at, vec2(-compass.north.y, compass.north.x));
    vec4 needle = along > 0 ? vec4(1, 0, 0, 1) : vec4(1);
    vec4 dial = mix(vec4(0, 0, 0, 0.6), needle, clamp((0.9 - abs(along) - 4 * abs(across)) * 20, 0, 1));
    colour = dial * clamp((1 - length(at)) * compass.radius_px, 0, 1);
}
";

fn main() -> Result<()> {
    match &Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))[..] {
        [input, output] => run(input, output),
        _ => bail!("usage: own_pass HEIGHTMAP OUT.png"),
    }
}

/// Draws the heightmap `input`, and the compass over it.
pub fn run(input: &Path, output: &Path) -> Result<()> {
    let world = World::open(&[input.into()], &Hints::default(), &Scale::default(), &Storage::default(), &|_, _| ())?;
    let (eye, target) = world.best_view();
    let shot = Shot::new(Camera::looking_at(eye, target, 50.0), Sun::default());

    let device = Device::new(&Instance::new(None, Layers::default())?, None, None)?;
    let mut renderer = Renderer::new(&device, Arc::new(world), Strategy::default(), Quality::default())?;
    let (picture, _) = renderer.picture(&shot, SIZE, |graph, target| draw_compass(graph, target, &shot.camera))?;
    write_png(output, SIZE.into(), &picture.rgba)
}

/// The graph finds the pass's barriers from its shaders and its target.
pub fn draw_compass(graph: &mut Graph, target: &Arc<Image>, camera: &Camera) -> Result<()> {
    // A program that draws many frames makes its pipeline once, and keeps it.
    let shaders = &[compile_shader("compass.vert", VERTEX)?, compile_shader("compass.frag", FRAGMENT)?];
    let desc = RasterDesc { shaders, colour: Some((target.desc.format, Blend::Over)), ..RasterDesc::default() };
    let pipeline = Pipeline::raster(graph.device(), "compass", &desc)?;

    // North is -Z, and on the dial straight ahead is up, which is -Y.
    let north = Vec2::new(-camera.forward.x as f32, camera.forward.z as f32).normalize_or(Vec2::NEG_Y);
    let uniforms = graph.stage(&[north.x, north.y, target.desc.size.y as f32 / 8.0, 0.0])?;
    let lists = vec![DrawList::full_screen(&pipeline, Bindings::default().buffer(0, uniforms))];
    graph.raster("compass", Some(Attachment::new(target, Load::Keep)), None, lists);
    Ok(())
}

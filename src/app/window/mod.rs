//! `timberline view`: the event loop.

mod controls;
mod editor;
mod history;
mod interface;
mod lab;
#[cfg(feature = "live-shaders")]
mod live_shaders;
mod panel;
mod plots;
mod rig;
mod screen;
mod viewer;

use std::env;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use winit::application::ApplicationHandler;
use winit::error::EventLoopError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

pub use rig::CameraMode;

use super::cli::{Outputs, ViewArgs};
use super::scene::Scene;
use super::{gpu, render};
use crate::gpu::Layers;
use screen::{Prepared, Screen};
use viewer::Viewer;

const PICTURE_WITHOUT_DISPLAY: &str = "timberline.png";

#[cfg(feature = "net")]
pub fn join(args: &ViewArgs) -> Result<()> {
    args.common.source.input[0].to_string_lossy().parse::<crate::net::Invite>()?;
    run(args)
}

pub fn run(args: &ViewArgs) -> Result<()> {
    if args.common.source.input.iter().any(|input| super::inputs::as_invite(input).is_some()) {
        args.common.source.scene.check_for_shared_world()?;
    }
    let load = || {
        let scene = Scene::load(&args.common)?;
        args.common.capture.iter().try_for_each(|file| scene.check_output(file)).map(|()| scene)
    };
    let Ok(event_loop) = event_loop(args.common.capture.is_some()) else {
        let first_view = || {
            let mut scene = load()?;
            scene.poses.truncate(1);
            scene.options.path = None;
            Ok(scene)
        };
        let outputs = Outputs { output: PICTURE_WITHOUT_DISPLAY.into(), ..Outputs::default() };
        render::write(first_view, &args.common, args.strategy, &outputs)?;
        let named = ["WAYLAND_DISPLAY", "DISPLAY"]
            .into_iter()
            .find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()));
        let cause = named.map_or("There is no display".into(), |name| {
            format!("The display in {name} does not answer, or its client libraries are missing")
        });
        eprintln!("{cause}, so the view was written to {PICTURE_WITHOUT_DISPLAY}");
        return Ok(());
    };
    // The display must outlast the device.
    let display = event_loop.owned_display_handle();
    gpu::with_layers(&args.common, |layers| {
        let start = Some(gpu::open_while(|| Screen::prepare(&display, args, layers), load)?);
        let proxy = event_loop.create_proxy();
        super::interrupt::divert(move || _ = proxy.send_event(()));
        let mut app = App { args, start, layers, viewer: None, outcome: Ok(()), farewell: Vec::new() };
        let outcome = event_loop.run_app(&mut app).context("the window system went away").and(app.outcome);
        match outcome {
            Err(error) if !app.farewell.is_empty() => Err(anyhow!("{error:#}. {}", app.farewell.join(". "))),
            other => other.inspect(|()| app.farewell.iter().for_each(|sentence| super::warn(sentence))),
        }
    })
}

/// Where Vulkan cannot draw to Wayland, as under RenderDoc, the window goes through XWayland.
#[cfg(target_os = "linux")]
fn event_loop(renderdoc: bool) -> Result<EventLoop<()>, EventLoopError> {
    use winit::platform::x11::EventLoopBuilderExtX11;
    let (mut builder, has_wayland) = (EventLoop::builder(), env::var_os("WAYLAND_DISPLAY").is_some());
    if has_wayland && !crate::gpu::Instance::can_draw_to_wayland(Layers { validation: None, renderdoc }) {
        builder.with_x11();
    }
    builder.build()
}

#[cfg(not(target_os = "linux"))]
fn event_loop(_renderdoc: bool) -> Result<EventLoop<()>, EventLoopError> {
    EventLoop::new()
}

/// The first of `timberline-1.png` and so on that is not taken.
fn free_name(extension: &str) -> PathBuf {
    let mut names = (1..).map(|number| PathBuf::from(format!("timberline-{number}.{extension}")));
    names.find(|file| !file.exists()).expect("the names are endless")
}

struct App<'a> {
    args: &'a ViewArgs,
    /// Until the window opens.
    start: Option<(Prepared, Scene)>,
    layers: Layers<'a>,
    viewer: Option<Viewer<'a>>,
    outcome: Result<()>,
    /// What became of unsaved work, if the user had no chance to save it.
    farewell: Vec<String>,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((prepared, scene)) = self.start.take() else { return };
        match Viewer::open(event_loop, self.args, Rc::new(scene), prepared, self.layers) {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Err(error)) = self.viewer.as_mut().map(|viewer| viewer.handle(event_loop, event)) {
            self.fail(event_loop, error);
        }
    }

    /// Ctrl-C, or another signal that asks the program to end.
    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        self.fail(event_loop, anyhow!("interrupted"));
    }

    /// The surface must go while the connection to the display is still there.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.close();
    }
}

impl App<'_> {
    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.outcome = Err(error);
        self.close();
        event_loop.exit();
    }

    fn close(&mut self) {
        self.farewell.extend(self.viewer.take().into_iter().flat_map(Viewer::close));
    }
}

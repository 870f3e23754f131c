//! `timberline view`: the window and its event loop.

mod controls;
mod rig;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::{DVec2, UVec2};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{Fullscreen, Window, WindowId};

pub use rig::CameraMode;

use super::cli::{Outputs, ViewArgs};
use super::scene::Scene;
use super::{gpu, render};
use crate::formats;
use crate::gpu::{Instance, Surface, Swapchain, ValidationLog};
use crate::render::Renderer;
use controls::Controls;

const PICTURE_WITHOUT_DISPLAY: &str = "timberline.png";
const TITLE_INTERVAL: Duration = Duration::from_millis(250);
/// After a stall, the camera moves no further than it would in this long.
const LONGEST_STEP: Duration = Duration::from_millis(250);

pub fn run(args: &ViewArgs) -> Result<()> {
    let mut scene = Scene::load(&args.common)?;
    let Ok(event_loop) = EventLoop::new() else {
        scene.poses.truncate(1);
        scene.options.path = None;
        let outputs = Outputs { output: PICTURE_WITHOUT_DISPLAY.into(), ..Outputs::default() };
        render::write(&scene, &args.common, args.strategy, &outputs)?;
        eprintln!("There is no display to open a window on, so the view was written to {PICTURE_WITHOUT_DISPLAY}");
        return Ok(());
    };
    gpu::validated(&args.common, |log| {
        let mut app = App { args, scene: &scene, log, viewer: None, outcome: Ok(()) };
        event_loop.run_app(&mut app).context("the window system went away")?;
        app.outcome
    })
}

struct App<'a> {
    args: &'a ViewArgs,
    scene: &'a Scene,
    log: Option<&'a ValidationLog>,
    viewer: Option<Viewer<'a>>,
    outcome: Result<()>,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match Viewer::open(event_loop, self.args, self.scene, self.log) {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Err(error)) = self.viewer.as_mut().map(|viewer| viewer.handle(event_loop, event)) {
            self.fail(event_loop, error);
        }
    }

    /// The surface must go while the connection to the display is still there.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.viewer = None;
    }
}

impl App<'_> {
    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        (self.outcome, self.viewer) = (Err(error), None);
        event_loop.exit();
    }
}

struct Viewer<'a> {
    name: &'a str,
    controls: Controls<'a>,
    renderer: Renderer,
    swapchain: Swapchain,
    window: Arc<Window>,
    is_covered: bool,
    last_frame: Instant,
    /// When the title was last written, and the frames since.
    title: (Instant, u32),
}

impl<'a> Viewer<'a> {
    fn open(
        event_loop: &ActiveEventLoop,
        args: &ViewArgs,
        scene: &'a Scene,
        log: Option<&ValidationLog>,
    ) -> Result<Self> {
        let instance = Instance::new(Some(event_loop.display_handle()?.as_raw()), log)?;
        let size = args
            .common
            .size
            .map_or(Size::from(LogicalSize::new(1280, 720)), |size| PhysicalSize::new(size.x, size.y).into());
        let attributes = Window::default_attributes().with_title("Timberline").with_inner_size(size);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let surface = Surface::new(&instance, window.clone())?;
        let (device, renderer) = gpu::open(&instance, Some(&surface), &scene.world, &args.common, args.strategy)?;
        let (swapchain, now) = (Swapchain::new(&device, surface, args.present)?, Instant::now());
        let controls = Controls::new(scene, args.camera, args.common.show);
        let mut viewer = Self {
            name: &scene.name,
            controls,
            renderer,
            swapchain,
            window,
            is_covered: false,
            last_frame: now,
            title: (now, 0),
        };
        // The first thing to be seen is the finished view.
        viewer.controls.advance(0.0);
        viewer.renderer.settle(&viewer.controls.shot(viewer.size()), viewer.size())?;
        eprintln!("Drawing on {}\n{}", device.adapter().name, controls::HELP);
        viewer.window.request_redraw();
        Ok(viewer)
    }

    /// In pixels, like cursor positions, whatever the display's scale.
    fn size(&self) -> UVec2 {
        UVec2::from(<[u32; 2]>::from(self.window.inner_size())).max(UVec2::ONE)
    }

    fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => self.draw()?,
            WindowEvent::Resized(_) | WindowEvent::Focused(true) => self.window.request_redraw(),
            WindowEvent::Occluded(is_covered) => {
                self.is_covered = is_covered;
                self.window.request_redraw();
            }
            WindowEvent::Focused(false) => self.controls.lose_focus(),
            WindowEvent::CursorMoved { position, .. } => {
                self.controls.move_cursor(DVec2::new(position.x, position.y), self.size())
            }
            WindowEvent::MouseInput { state, button, .. } => self.controls.button(button, state),
            WindowEvent::MouseWheel { delta, .. } => self.controls.scroll(delta, self.size()),
            // Synthetic events tell of keys that were pressed for another window.
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match key {
                KeyCode::Escape if state.is_pressed() => event_loop.exit(),
                KeyCode::F11 if state.is_pressed() => {
                    self.window.set_fullscreen(self.window.fullscreen().xor(Some(Fullscreen::Borderless(None))));
                }
                KeyCode::F12 if state.is_pressed() => self.save_screenshot()?,
                _ => self.controls.key(key, state),
            },
            _ => {}
        }
        Ok(())
    }

    /// Each frame asks for the next. A hidden window asks for none, and so costs nothing until an event wakes it.
    fn draw(&mut self) -> Result<()> {
        let PhysicalSize { width, height } = self.window.inner_size();
        if self.is_covered || width == 0 || height == 0 {
            return Ok(());
        }
        let now = Instant::now();
        self.controls.advance((now - std::mem::replace(&mut self.last_frame, now)).min(LONGEST_STEP).as_secs_f64());
        let shot = self.controls.shot(self.size());
        let was_drawn = self.renderer.draw_to_window(&mut self.swapchain, &shot)?;
        self.title.1 += u32::from(was_drawn);
        let (since, frames) = (self.title.0.elapsed(), self.title.1);
        if since >= TITLE_INTERVAL {
            let rate = f64::from(frames) / since.as_secs_f64();
            self.window.set_title(&format!(
                "Timberline | {} | {} | {width}x{height} | {rate:.0} fps",
                self.name,
                self.controls.status()
            ));
            self.title = (Instant::now(), 0);
        }
        self.window.request_redraw();
        Ok(())
    }

    /// To the first free name. A folder that cannot be written to is no reason to close the window.
    fn save_screenshot(&mut self) -> Result<()> {
        let (picture, _) = self.renderer.picture(&self.controls.shot(self.size()), self.size())?;
        let mut names = (1..).map(|number| PathBuf::from(format!("timberline-{number}.png")));
        let file = names.find(|file| !file.exists()).expect("the names are endless");
        match formats::write_png(&file, picture.size.into(), &picture.rgba) {
            Ok(()) => eprintln!("Saved {}", file.display()),
            Err(error) => eprintln!("warning: {error:#}"),
        }
        Ok(())
    }
}

//! An open window: its events and its frames.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::{DVec2, UVec2};
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{Fullscreen, Window};

use super::controls::{self, Controls};
use super::free_name;
use super::lab::Lab;
use crate::app::cli::{ViewArgs, name_of};
use crate::app::gpu;
use crate::app::scene::Scene;
use crate::formats;
use crate::gpu::{Instance, Layers, Surface, Swapchain};
use crate::render::Strategy;

const TITLE_INTERVAL: Duration = Duration::from_millis(250);
/// After a stall, the camera moves no further than it would in this long.
const LONGEST_STEP: Duration = Duration::from_millis(250);

pub struct Viewer<'a> {
    name: &'a str,
    controls: Controls<'a>,
    lab: Lab<'a>,
    swapchain: Swapchain,
    window: Arc<Window>,
    /// In pixels, like cursor positions, whatever the display's scale.
    size: UVec2,
    is_hidden: bool,
    last_frame: Instant,
    /// When the title was last written, and the frames since.
    title: (Instant, u32),
}

impl<'a> Viewer<'a> {
    pub fn open(event_loop: &ActiveEventLoop, args: &'a ViewArgs, scene: &'a Scene, layers: Layers) -> Result<Self> {
        let instance = Instance::new(Some(event_loop.display_handle()?.as_raw()), layers)?;
        let size = args
            .common
            .size
            .map_or(Size::from(LogicalSize::new(1280, 720)), |size| PhysicalSize::new(size.x, size.y).into());
        let attributes = Window::default_attributes().with_title("Timberline").with_inner_size(size);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let surface = Surface::new(&instance, window.clone())?;
        let device = gpu::open(&instance, Some(&surface), &args.common)?;
        let lab = Lab::new(&window, device.clone(), scene.world.clone(), args)?;
        let (swapchain, now) = (Swapchain::new(&device, surface, args.present)?, Instant::now());
        let controls = Controls::new(scene, args.camera, args.common.show);
        eprintln!("Drawing on {}\n{}", device.adapter().name, controls::HELP);
        window.request_redraw();
        let (name, size) = (&scene.name, pixels(window.inner_size()));
        Ok(Self { name, controls, lab, swapchain, window, size, is_hidden: false, last_frame: now, title: (now, 0) })
    }

    pub fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        match event {
            _ if self.lab.panel.takes(&self.window, &event) => {}
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => self.draw()?,
            WindowEvent::Resized(size) => {
                self.size = pixels(size);
                self.set_hidden(false);
            }
            WindowEvent::Occluded(is_hidden) => self.set_hidden(is_hidden),
            WindowEvent::Focused(true) => self.set_hidden(false),
            WindowEvent::Focused(false) => self.controls.lose_focus(),
            // There is no picture to point at, or to save.
            _ if self.size.min_element() == 0 => {}
            WindowEvent::CursorMoved { position, .. } => {
                self.controls.move_cursor(DVec2::new(position.x, position.y), self.size)
            }
            WindowEvent::MouseInput { state, button, .. } => self.controls.button(button, state),
            WindowEvent::MouseWheel { delta, .. } => self.controls.scroll(delta, self.size),
            // Synthetic events tell of keys that were pressed for another window.
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match key {
                KeyCode::Escape if state.is_pressed() => event_loop.exit(),
                KeyCode::F1 if state.is_pressed() => self.lab.panel.is_open ^= true,
                KeyCode::F2 if state.is_pressed() => self.lab.wishes.is_frozen ^= true,
                KeyCode::F9 if state.is_pressed() => self.lab.wishes.captures = true,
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

    fn set_hidden(&mut self, is_hidden: bool) {
        self.is_hidden = is_hidden;
        self.window.request_redraw();
    }

    /// Each frame asks for the next. A hidden window asks for none, and so costs nothing until an event wakes it.
    fn draw(&mut self) -> Result<()> {
        if self.is_hidden || self.size.min_element() == 0 {
            return Ok(());
        }
        let now = Instant::now();
        self.controls.advance((now - std::mem::replace(&mut self.last_frame, now)).min(LONGEST_STEP).as_secs_f64());
        let shot = self.controls.shot(self.size);
        let was_drawn = self.lab.draw(&self.window, &mut self.swapchain, &shot, self.size)?;
        self.title.1 += u32::from(was_drawn);
        let (since, frames) = (self.title.0.elapsed(), self.title.1);
        if since >= TITLE_INTERVAL {
            let Strategy { memory, record, .. } = self.lab.renderer().strategy();
            let rate = f64::from(frames) / since.as_secs_f64();
            self.window.set_title(&format!(
                "Timberline | {} | {} | {} {} | {}x{} | {rate:.0} fps",
                self.name,
                self.controls.status(),
                name_of(&memory),
                name_of(&record),
                self.size.x,
                self.size.y
            ));
            self.title = (Instant::now(), 0);
            // X11 sends no event for this.
            self.is_hidden = self.window.is_minimized() == Some(true);
        }
        self.window.request_redraw();
        Ok(())
    }

    /// To the first free name. A folder that cannot be written to is no reason to close the window.
    fn save_screenshot(&mut self) -> Result<()> {
        let (picture, _) = self.lab.renderer().picture(&self.controls.shot(self.size), self.size, |_| Ok(()))?;
        let file = free_name("png");
        match formats::write_png(&file, picture.size.into(), &picture.rgba) {
            Ok(()) => eprintln!("Saved {}", file.display()),
            Err(error) => eprintln!("warning: {error:#}"),
        }
        Ok(())
    }
}

fn pixels(size: PhysicalSize<u32>) -> UVec2 {
    UVec2::new(size.width, size.height)
}

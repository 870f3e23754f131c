//! An open window: its events and its frames.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::{DVec2, UVec2};
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Fullscreen, Window};

use super::controls::{self, Controls};
use super::editor::{Editor, Exit};
use super::free_name;
use super::lab::Lab;
use super::screen::Prepared;
use crate::app::cli::{ViewArgs, name_of};
use crate::app::scene::Scene;
use crate::formats;
use crate::gpu::Layers;
use crate::render::Strategy;
use crate::world::store::Leftover;

const TITLE_INTERVAL: Duration = Duration::from_millis(250);
/// After a stall, the camera moves no further than it would in this long.
const LONGEST_STEP: Duration = Duration::from_millis(250);

pub struct Viewer<'a> {
    args: &'a ViewArgs,
    controls: Controls,
    editor: Editor,
    lab: Lab<'a>,
    window: Arc<Window>,
    /// In pixels, like cursor positions, whatever the display's scale.
    size: UVec2,
    is_hidden: bool,
    /// X11 sends no event for it.
    is_minimised: bool,
    is_control_held: bool,
    /// Whether the user has left, with all work saved or given up.
    has_quit: bool,
    last_frame: Instant,
    /// When the title was last written, and the frames since.
    title: (Instant, u32),
}

impl<'a> Viewer<'a> {
    pub fn open(
        event_loop: &ActiveEventLoop,
        args: &'a ViewArgs,
        scene: Rc<Scene>,
        prepared: Prepared,
        layers: Layers<'a>,
    ) -> Result<Self> {
        let mut editor = Editor::new(&scene, None, &args.common.source.name)?;
        editor.is_open |= args.edit;
        editor.offer_what_was_left();
        let size = args
            .common
            .size
            .map_or(Size::from(LogicalSize::new(1280, 720)), |size| PhysicalSize::new(size.x, size.y).into());
        let attributes = Window::default_attributes().with_title("Timberline").with_inner_size(size);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let (lab, now) = (Lab::new(prepared, &window, scene.world.clone(), args, layers)?, Instant::now());
        let controls = Controls::new(scene, args.camera, args.common.show);
        eprintln!("Drawing on {}; drag to look, and Esc quits", lab.device().adapter().name);
        controls::KEYS.iter().for_each(|(keys, action)| eprintln!("  {keys:20} {action}"));
        window.request_redraw();
        let size = pixels(window.inner_size());
        Ok(Self {
            args,
            controls,
            editor,
            lab,
            window,
            size,
            is_hidden: false,
            is_minimised: false,
            is_control_held: false,
            has_quit: false,
            last_frame: now,
            title: (now, 0),
        })
    }

    /// After an error, all that is left to do is to `close`.
    pub fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Err(error) = self.answer(event_loop, event) else { return Ok(()) };
        // A driver in this state may take the process with it.
        self.editor.keep_work(&self.controls);
        self.lab.start_again(&self.window, self.editor.world(), error)?;
        self.window.request_redraw();
        Ok(())
    }

    /// Unless the user has quit, it writes out unsaved work, and returns sentences that say what became of it.
    pub fn close(mut self) -> Vec<String> {
        if self.has_quit { Vec::new() } else { self.editor.rescue(&self.controls) }
    }

    fn answer(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        match event {
            _ if self.lab.interface.takes(&self.window, &event) => {}
            WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::CloseRequested => {
                // There may be a question to answer.
                self.window.set_minimized(false);
                self.set_hidden(false);
                self.editor.leave(Exit::Quit);
            }
            WindowEvent::DroppedFile(file) => self.editor.accept(&file),
            WindowEvent::ModifiersChanged(held) => self.is_control_held = held.state().control_key(),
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
                self.controls.move_cursor(self.editor.world(), DVec2::new(position.x, position.y), self.size)
            }
            // In the editor, that button is the tool's.
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. }
                if self.editor.is_open && state.is_pressed() => {}
            WindowEvent::MouseInput { state, button, .. } => self.controls.button(button, state),
            WindowEvent::MouseWheel { delta, .. } => self.controls.scroll(self.editor.world(), delta, self.size),
            // Synthetic events tell of keys that were pressed for another window.
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match key {
                _ if state.is_pressed()
                    && (self.is_control_held || self.editor.is_asking() || self.lab.interface.is_typing()) => {}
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
        match self.editor.take_exit() {
            Some(Exit::Quit) => {
                self.has_quit = true;
                self.editor.close();
                event_loop.exit();
            }
            Some(Exit::Open(file)) => self.open_file(&file, None)?,
            Some(Exit::Restore(leftover)) => self.open_file(&leftover.file.clone(), Some(leftover))?,
            #[cfg(feature = "net")]
            Some(Exit::Join(joined)) => self.switch_to(Scene::of_joined(joined, &self.args.common), None)?,
            None => {}
        }
        Ok(())
    }

    fn open_file(&mut self, file: &Path, restored: Option<Leftover>) -> Result<()> {
        self.editor.release(file);
        self.switch_to(Scene::open(&[file.to_owned()], &self.args.common), restored)
    }

    /// If that fails, the world that was open stays, with its unsaved work.
    fn switch_to(&mut self, scene: Result<Scene>, restored: Option<Leftover>) -> Result<()> {
        let open = || {
            let scene = scene?;
            let editor = Editor::new(&scene, restored, self.editor.user())?;
            self.lab.replace(scene.world.clone()).map(|()| (scene, editor))
        };
        match open() {
            Ok((scene, editor)) => {
                let was_open = self.editor.is_open;
                std::mem::replace(&mut self.editor, editor).close();
                self.editor.is_open |= was_open;
                self.controls = Controls::new(Rc::new(scene), self.args.camera, self.args.common.show);
            }
            Err(error) => self.editor.stay(&error),
        }
        self.lab.recover()
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        self.is_hidden = is_hidden;
        self.window.request_redraw();
    }

    /// Each frame asks for the next. A hidden window asks for none, and so costs nothing until an event wakes it.
    fn draw(&mut self) -> Result<()> {
        self.is_minimised = self.is_minimised && self.window.is_minimized() == Some(true);
        if self.is_hidden || self.is_minimised || self.size.min_element() == 0 {
            return Ok(());
        }
        let now = Instant::now();
        let seconds = (now - std::mem::replace(&mut self.last_frame, now)).min(LONGEST_STEP).as_secs_f64();
        // The cursor points at the picture that is on the screen, so the tools come before the camera moves.
        let meshes = self.lab.lay_out(&self.window, |ui| self.editor.show(ui, &mut self.controls, self.size, seconds));
        self.editor.advance(&mut self.controls, seconds);
        let (dirty, marks) = (self.editor.take_dirty(), self.editor.take_marks());
        match dirty {
            Some(dirty) => self.lab.follow(self.editor.world(), &dirty)?,
            None => self.lab.replace(self.editor.world().clone())?,
        }
        self.lab.renderer().mark(marks);
        self.lab.cast = self.editor.cast();
        let shot = self.controls.shot(self.editor.world(), self.size);
        let was_drawn = self.lab.draw(&shot, self.size, meshes)?;
        self.title.1 += u32::from(was_drawn);
        let (since, frames) = (self.title.0.elapsed(), self.title.1);
        if since >= TITLE_INTERVAL {
            let Strategy { memory, record, .. } = self.lab.renderer().strategy();
            let rate = f64::from(frames) / since.as_secs_f64();
            self.window.set_title(&format!(
                "Timberline | {} | {} | {} {} | {}x{} | {rate:.0} fps",
                self.editor.title(),
                Vec::from_iter(self.editor.status().into_iter().chain([self.controls.status()])).join(" | "),
                name_of(&memory),
                name_of(&record),
                self.size.x,
                self.size.y
            ));
            self.title = (Instant::now(), 0);
            self.is_minimised = self.window.is_minimized() == Some(true);
        }
        self.window.request_redraw();
        Ok(())
    }

    /// To the first free name. A folder that cannot be written to is no reason to close the window.
    fn save_screenshot(&mut self) -> Result<()> {
        self.lab.renderer().mark(Vec::new());
        let (picture, _) =
            self.lab
                .renderer()
                .picture(&self.controls.shot(self.editor.world(), self.size), self.size, |_, _| Ok(()))?;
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

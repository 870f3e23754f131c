//! A window's renderer, which is made again whenever the strategy or a shader changes, and its overlay.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use egui::{ClippedPrimitive, Ui};
use glam::UVec2;
use winit::window::Window;

use super::free_name;
use super::interface::Interface;
use super::panel::{Panel, Wishes};
use crate::app::cli::ViewArgs;
use crate::app::gpu;
use crate::gpu::{Device, Swapchain};
use crate::render::{Renderer, Shot, Strategy};
use crate::world::cast::Cast;
use crate::world::{Camera, Dirty, World};

pub struct Lab<'a> {
    pub interface: Interface,
    pub panel: Panel,
    pub wishes: Wishes,
    pub cast: Cast,
    args: &'a ViewArgs,
    world: Arc<World>,
    device: Arc<Device>,
    /// There is none only while it is being replaced.
    renderer: Option<Renderer>,
    frozen: Option<Camera>,
    frames: usize,
    #[cfg(feature = "live-shaders")]
    shaders: super::live_shaders::Reloads,
}

impl<'a> Lab<'a> {
    pub fn new(window: &Window, device: Arc<Device>, world: Arc<World>, args: &'a ViewArgs) -> Result<Self> {
        let strategy = gpu::strategy(args.strategy, &args.common);
        Ok(Self {
            interface: Interface::new(window),
            panel: Panel::new(args.overlay),
            wishes: Wishes { strategy, is_frozen: false, captures: false },
            renderer: Some(Renderer::new(&device, world.clone(), strategy, args.common.quality())?),
            cast: Cast::default(),
            args,
            world,
            device,
            frozen: None,
            frames: 0,
            #[cfg(feature = "live-shaders")]
            shaders: super::live_shaders::watch(),
        })
    }

    pub fn renderer(&mut self) -> &mut Renderer {
        self.renderer.as_mut().expect("a failure to replace it closes the window")
    }

    /// From now on it draws an edit of the last world.
    pub fn follow(&mut self, world: &Arc<World>, dirty: &Dirty) -> Result<()> {
        if Arc::ptr_eq(world, &self.world) {
            return Ok(());
        }
        self.world = world.clone();
        // A new renderer sizes everything for the world as it is now.
        self.renderer().follow(world.clone(), dirty).or_else(|_| self.rebuild(self.wishes.strategy))
    }

    /// From now on it draws another world altogether, unless that fails.
    pub fn replace(&mut self, world: Arc<World>) -> Result<()> {
        let (before, strategy) = (std::mem::replace(&mut self.world, world), self.renderer().strategy());
        self.rebuild(strategy).inspect_err(|_| self.world = before)
    }

    /// Makes the renderer again if `replace` has failed.
    pub fn recover(&mut self) -> Result<()> {
        if self.renderer.is_none() { self.rebuild(self.wishes.strategy) } else { Ok(()) }
    }

    pub fn lay_out(&mut self, window: &Window, mut also: impl FnMut(&mut Ui)) -> (Vec<ClippedPrimitive>, f32) {
        let Self { interface, panel, wishes, renderer, .. } = self;
        interface.lay_out(window, |ui| {
            also(ui);
            renderer.iter_mut().for_each(|renderer| panel.show(ui.ctx(), renderer, wishes));
        })
    }

    /// Returns whether the window had an image to draw to.
    pub fn draw(
        &mut self,
        swapchain: &mut Swapchain,
        shot: &Shot,
        size: UVec2,
        (meshes, pixels_per_point): (Vec<ClippedPrimitive>, f32),
    ) -> Result<bool> {
        #[cfg(feature = "live-shaders")]
        self.reload_shaders()?;
        let (running, wanted) = (self.renderer().strategy(), self.wishes.strategy);
        if wanted != running
            && let Err(error) = self.rebuild(wanted).and_then(|()| self.renderer().settle(shot, size))
        {
            self.wishes.strategy = running;
            self.rebuild(running)?;
            self.warn(&error);
        }
        self.frozen = self.frozen.or(Some(shot.camera)).filter(|_| self.wishes.is_frozen);
        let capture = self.file_to_capture();
        let Self { interface, renderer, .. } = self;
        let renderer = renderer.as_mut().expect("it was just made");
        renderer.freeze_culling(self.frozen);
        renderer.cast(self.cast.clone());
        let was_drawn = renderer.draw_to_window(swapchain, shot, size, |graph, target| {
            capture.iter().for_each(|file| graph.capture(file));
            if meshes.is_empty() { Ok(()) } else { interface.overlay.draw(graph, target, &meshes, pixels_per_point) }
        })?;
        if was_drawn {
            capture.inspect(|file| eprintln!("Captured {}", file.display()));
            if self.frames == 0 {
                gpu::warn_if_short_of_memory(renderer);
            }
            self.frames += 1;
        }
        Ok(was_drawn)
    }

    fn file_to_capture(&mut self) -> Option<PathBuf> {
        let common = &self.args.common;
        if !std::mem::take(&mut self.wishes.captures) {
            return common.capture.clone().filter(|_| self.frames == common.capture_frame.unwrap_or(0));
        }
        // A folder that cannot be written to is no reason to close the window.
        let checked = self.device.instance().can_capture_to(&free_name("rdc"));
        checked.inspect_err(|error| self.warn(error)).ok().map(|()| free_name("rdc"))
    }

    /// The old one goes first, so that the two never need memory at once.
    fn rebuild(&mut self, strategy: Strategy) -> Result<()> {
        self.renderer = None;
        self.panel.forget();
        self.interface.overlay.unload();
        self.renderer = Some(Renderer::new(&self.device, self.world.clone(), strategy, self.args.common.quality())?);
        Ok(())
    }

    fn warn(&mut self, error: &anyhow::Error) {
        self.panel.notice = format!("{error:#}");
        eprintln!("warning: {}", self.panel.notice);
    }

    /// A shader that does not compile leaves the last good ones running.
    #[cfg(feature = "live-shaders")]
    fn reload_shaders(&mut self) -> Result<()> {
        match self.shaders.try_iter().last() {
            Some(Ok(shaders)) => {
                self.device.replaced_shaders.lock().unwrap().extend(shaders);
                let strategy = self.renderer().strategy();
                self.rebuild(strategy)?;
                eprintln!("Reloaded the shaders");
            }
            Some(Err(error)) => self.warn(&error),
            None => {}
        }
        Ok(())
    }
}

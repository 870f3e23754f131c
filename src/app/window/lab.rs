//! A window's renderer, which is made again whenever the strategy or a shader changes or the driver fails, and its overlay.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use egui::{ClippedPrimitive, Ui};
use glam::UVec2;
use winit::window::Window;

use super::free_name;
use super::interface::Interface;
use super::panel::{Panel, Wishes};
use super::screen::{Prepared, Screen, Tries};
use crate::app::cli::ViewArgs;
use crate::app::gpu;
use crate::gpu::{Device, Fault, Layers};
use crate::render::{Renderer, Shot, Strategy};
use crate::world::cast::Cast;
use crate::world::{Camera, Dirty, World};

/// However often memory runs out, the tile pool is not made smaller than this.
const LEAST_TILES: usize = 32;

pub struct Lab<'a> {
    pub interface: Interface,
    pub panel: Panel,
    pub wishes: Wishes,
    pub cast: Cast,
    args: &'a ViewArgs,
    world: Arc<World>,
    layers: Layers<'a>,
    /// Either is missing only while it is being replaced.
    renderer: Option<Renderer>,
    screen: Option<Screen>,
    tries: Tries,
    /// It is lowered when memory runs out again and again.
    most_tiles: usize,
    frozen: Option<Camera>,
    frames: usize,
    #[cfg(feature = "live-shaders")]
    shaders: super::live_shaders::Reloads,
}

impl<'a> Lab<'a> {
    pub fn new(
        prepared: Prepared,
        window: &Arc<Window>,
        world: Arc<World>,
        args: &'a ViewArgs,
        layers: Layers<'a>,
    ) -> Result<Self> {
        let screen = Screen::open(prepared, window, args)?;
        let strategy = gpu::strategy(args.strategy, &args.common, Strategy::fastest_on(screen.device.adapter()));
        Ok(Self {
            interface: Interface::new(window),
            panel: Panel::new(args.overlay),
            wishes: Wishes { strategy, is_frozen: false, captures: false },
            renderer: Some(Renderer::new(&screen.device, world.clone(), strategy, args.common.quality())?),
            cast: Cast::default(),
            args,
            world,
            layers,
            screen: Some(screen),
            tries: Tries::default(),
            most_tiles: usize::MAX,
            frozen: None,
            frames: 0,
            #[cfg(feature = "live-shaders")]
            shaders: super::live_shaders::watch(),
        })
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.screen.as_ref().expect("a failure to replace it closes the window").device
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

    /// After `error`, starts again with a new surface, device and renderer for `world`. It gives the error back if that
    /// is no [`Fault`], or once the tries are used up.
    pub fn start_again(&mut self, window: &Arc<Window>, world: &Arc<World>, error: anyhow::Error) -> Result<()> {
        let Some(&fault) = error.downcast_ref::<Fault>() else { return Err(error) };
        let tiles = self.renderer.as_ref().map_or(0, |renderer| renderer.tiles().full_capacity);
        let shaders = self.device().replaced_shaders.lock().clone();
        self.world = world.clone();
        loop {
            // A window can have only one swapchain, and the old device has the memory that the new one needs.
            self.unload();
            self.screen = None;
            let Some(is_repeated) = self.tries.wait_for_next(fault) else { return Err(error) };
            if fault == Fault::OutOfMemory && is_repeated && !self.args.common.reference {
                self.most_tiles = (tiles / 2).max(LEAST_TILES);
            }
            let prepared = Screen::prepare(window, self.args, self.layers);
            let Ok(screen) = prepared.and_then(|prepared| Screen::open(prepared, window, self.args)) else { continue };
            screen.device.replaced_shaders.lock().clone_from(&shaders);
            // It may be another GPU.
            if self.wishes.strategy.refusal(screen.device.adapter()).is_some() {
                self.wishes.strategy = Strategy::fastest_on(screen.device.adapter());
            }
            self.screen = Some(screen);
            if self.rebuild(self.wishes.strategy).is_ok() {
                self.warn(&error);
                let detail = if self.most_tiles < usize::MAX { ", with less detail" } else { "" };
                eprintln!("Drawing on {} again{detail}", self.device().adapter().name);
                return Ok(());
            }
        }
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
        let Self { interface, renderer, screen, .. } = self;
        let (renderer, Screen { swapchain, .. }) = renderer.as_mut().zip(screen.as_mut()).expect("they were just made");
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
        let checked = self.device().instance().can_capture_to(&free_name("rdc"));
        checked.inspect_err(|error| self.warn(error)).ok().map(|()| free_name("rdc"))
    }

    /// The old one goes first, so that the two never need memory at once.
    fn rebuild(&mut self, strategy: Strategy) -> Result<()> {
        self.unload();
        let renderer = Renderer::new(self.device(), self.world.clone(), strategy, self.args.common.quality())?;
        self.renderer.insert(renderer).limit_tiles(self.most_tiles);
        Ok(())
    }

    fn unload(&mut self) {
        self.renderer = None;
        self.panel.forget();
        self.interface.overlay.unload();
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
                self.device().replaced_shaders.lock().extend(shaders);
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

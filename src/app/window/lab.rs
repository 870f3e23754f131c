//! A window's renderer, which is made again whenever the strategy or a shader changes, and its overlay.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;
use winit::window::Window;

use super::free_name;
use super::panel::{Panel, Wishes};
use crate::app::cli::ViewArgs;
use crate::app::gpu;
use crate::gpu::{Device, Swapchain};
use crate::render::{Renderer, Shot, Strategy};
use crate::world::{Camera, World};

pub struct Lab<'a> {
    pub panel: Panel,
    pub wishes: Wishes,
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
            panel: Panel::new(window, args.overlay),
            wishes: Wishes { strategy, is_frozen: false, captures: false },
            renderer: Some(Renderer::new(&device, world.clone(), strategy, args.common.quality())?),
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

    /// Returns whether the window had an image to draw to.
    pub fn draw(&mut self, window: &Window, swapchain: &mut Swapchain, shot: &Shot, size: UVec2) -> Result<bool> {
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
        let Self { panel, wishes, renderer, .. } = self;
        let renderer = renderer.as_mut().expect("it was just made");
        renderer.freeze_culling(self.frozen);
        let meshes = panel.lay_out(window, renderer, wishes);
        let was_drawn = renderer.draw_to_window(swapchain, shot, size, |graph, target| {
            capture.iter().for_each(|file| graph.capture(file));
            meshes.map_or(Ok(()), |(meshes, pixels_per_point)| {
                panel.overlay.draw(graph, target, &meshes, pixels_per_point)
            })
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

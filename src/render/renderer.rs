//! Runs frames: to a window, or off screen.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::UVec2;

use super::frame::Features;
use super::{PendingPicture, Picture, Quality, Shot, Strategy, TileCounts};
use crate::gpu::{Device, Image, ImageDesc, Swapchain, vk};
use crate::graph::{FrameReport, Frames, Graph};
use crate::world::cast::Cast;
use crate::world::decals::Decal;
use crate::world::{Camera, Dirty, World};

/// What a frame needs besides the tile pool and its transient images: copies of the picture and its depth, and staging.
const COPY_BYTES_PER_PIXEL: i64 = 4 + 4;
const STAGING_BYTES: i64 = 16 << 20;
/// The system's budget changes as other programs come and go, and asking for it takes a system call.
const FRAMES_BETWEEN_BUDGET_CHECKS: u32 = 60;

/// Holds only copies of the world, so it can be thrown away and made again at any time. A device has one at a time.
/// After any error it draws no more: make another, and after a lost device, on another [`Device`].
pub struct Renderer {
    device: Arc<Device>,
    strategy: Strategy,
    frames: Frames,
    features: Features,
    /// Of the last picture, with the bytes that each of its pixels takes.
    size: (UVec2, i64),
    frames_until_budget_check: u32,
    has_failed: bool,
}

impl Renderer {
    /// Fails if the device cannot do `strategy`, or an effect does not compile. Tiles stream in with the frames.
    pub fn new(device: &Arc<Device>, world: Arc<World>, strategy: Strategy, quality: Quality) -> Result<Self> {
        strategy.check(device.adapter())?;
        device.use_memory(strategy.memory);
        let mut frames = Frames::new(device, strategy.frames_in_flight, strategy.record, strategy.threads)?;
        let mut graph = frames.begin()?;
        let features = Features::new(&mut graph, world, strategy, quality)?;
        frames.submit(graph, None)?;
        Ok(Self {
            device: device.clone(),
            strategy,
            frames,
            features,
            size: (UVec2::ZERO, 0),
            frames_until_budget_check: 0,
            has_failed: false,
        })
    }

    /// The one that it draws on.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// It is fixed: for another, make another renderer.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// How full the terrain's pool is.
    pub fn tiles(&self) -> TileCounts {
        self.features.terrain.tiles()
    }

    /// Before the first frame, it makes the tile pool smaller than a picture would like.
    pub fn limit_tiles(&mut self, most: usize) {
        self.features.terrain.most_slots = self.features.terrain.most_slots.min(most);
    }

    /// Until it is called with `None`, just what `camera` can see is drawn, wherever it is then seen from.
    pub fn freeze_culling(&mut self, camera: Option<Camera>) {
        self.features.frozen = camera;
    }

    /// From now on it draws `world`, which differs from the last by what is `dirty`.
    pub fn follow(&mut self, world: Arc<World>, dirty: &Dirty) -> Result<()> {
        self.guarded(|Self { frames, features, .. }| {
            let mut graph = frames.begin()?;
            features.follow(&mut graph, world, dirty)?;
            frames.submit(graph, None)
        })
    }

    /// A frame that fails part-way leaves tiles and layouts noted that the GPU never got, so none may follow it.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(!self.has_failed, "this renderer has failed before; make a new one");
        work(self).inspect_err(|_| self.has_failed = true)
    }

    /// Draws its actors, and their shadows, until the next call.
    pub fn cast(&mut self, cast: Cast) {
        self.features.cast(cast);
    }

    /// Draws these over the world's own decals, until the next call.
    pub fn mark(&mut self, marks: Vec<Decal>) {
        self.features.marks = marks;
    }

    /// Gives the tile pool the size that suits the picture and the memory that there is. Returns whether it starts
    /// empty. This is the one case in which a frame waits for the GPU to be idle.
    fn fit_pool(&mut self, shot: &Shot, size: UVec2) -> Result<bool> {
        let (target_bytes, pending_bytes) = (self.features.bytes_per_pixel(shot), self.features.pending_bytes());
        let (terrain, pixels) = (&mut self.features.terrain, size.as_i64vec2().element_product());
        let spare_bytes = (target_bytes + COPY_BYTES_PER_PIXEL) * pixels + STAGING_BYTES + pending_bytes;
        let is_resized = std::mem::replace(&mut self.size, (size, target_bytes)) != (size, target_bytes);
        let is_due =
            is_resized || pending_bytes > 0 || terrain.is_outgrown_by(size) || self.frames_until_budget_check == 0;
        self.frames_until_budget_check =
            self.frames_until_budget_check.checked_sub(1).unwrap_or(FRAMES_BETWEEN_BUDGET_CHECKS);
        if !is_due {
            return Ok(false);
        }
        // The last size's targets must go before the new ones come.
        if is_resized && self.device.memory_room_bytes() < spare_bytes {
            self.frames.drain()?;
        }
        let needed_bytes = (COPY_BYTES_PER_PIXEL + if is_resized { target_bytes } else { 0 }) * pixels + pending_bytes;
        let room_bytes = self.device.memory_room_bytes();
        let is_short = room_bytes < needed_bytes && terrain.can_shrink();
        let is_renewed = is_short || terrain.is_outgrown_by(size) || terrain.would_grow_with(room_bytes - spare_bytes);
        if is_renewed {
            self.frames.drain()?;
            terrain.renew_pool(&self.device, size, spare_bytes, is_short)?;
        }
        Ok(is_renewed)
    }

    /// Draws a frame to a window, and over it whatever `also` adds. Returns false if the window had no image to give.
    pub fn draw_to_window(
        &mut self,
        swapchain: &mut Swapchain,
        shot: &Shot,
        size: UVec2,
        also: impl FnOnce(&mut Graph, &Arc<Image>) -> Result<()>,
    ) -> Result<bool> {
        self.guarded(|this| {
            // At the start, and when the window has grown, a pause is better than a picture with no terrain in it.
            if this.fit_pool(shot, size)? {
                this.settle(shot, size)?;
            }
            let Some(acquired) = this.frames.wait_for_slot(|slot| swapchain.acquire(slot, size))? else {
                return Ok(false);
            };
            let mut graph = this.frames.begin()?;
            let (scene, _) = this.features.draw(&mut graph, shot, acquired.image.desc.size, false)?;
            this.features.post.finish(&mut graph, scene, shot, &acquired.image)?;
            also(&mut graph, &acquired.image)?;
            this.frames.submit(graph, Some(&acquired))?;
            swapchain.present(acquired)?;
            Ok(true)
        })
    }

    /// Draws the same frame off screen, with whatever has streamed in. With `keep`, the picture is copied out, after
    /// `also` has added its passes. Their target is 8-bit RGBA, in sRGB values, and cannot be sampled.
    pub fn draw_off_screen(
        &mut self,
        shot: &Shot,
        size: UVec2,
        keep: bool,
        also: impl FnOnce(&mut Graph, &Arc<Image>) -> Result<()>,
    ) -> Result<Option<PendingPicture>> {
        self.guarded(|this| {
            this.fit_pool(shot, size)?;
            let mut graph = this.frames.begin()?;
            let (scene, distances) = this.features.draw(&mut graph, shot, size, keep)?;
            let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
            let target = graph.transient("picture", ImageDesc::new(vk::Format::R8G8B8A8_UNORM, size, usage))?;
            this.features.post.finish(&mut graph, scene, shot, &target)?;
            also(&mut graph, &target)?;
            let picture = keep.then(|| PendingPicture::new(&mut graph, shot.camera, &target, distances)).transpose()?;
            this.frames.submit(graph, None)?;
            Ok(picture)
        })
    }

    /// Streams, without drawing, until every tile that `shot` wants is there.
    pub fn settle(&mut self, shot: &Shot, size: UVec2) -> Result<()> {
        self.guarded(|this| {
            this.fit_pool(shot, size)?;
            loop {
                let mut graph = this.frames.begin()?;
                let streamed = this.features.plan(&mut graph, shot, size, true)?.streamed;
                this.frames.submit(graph, None)?;
                if !streamed {
                    return Ok(());
                }
            }
        })
    }

    /// A settled picture, which depends on the world and `shot` alone and not on what was drawn before.
    /// If frames are being measured, it comes with the report of its own.
    pub fn picture(
        &mut self,
        shot: &Shot,
        size: UVec2,
        also: impl FnOnce(&mut Graph, &Arc<Image>) -> Result<()>,
    ) -> Result<(Picture, Option<FrameReport>)> {
        self.features.shadows.forget();
        self.frames_until_budget_check = 0;
        self.settle(shot, size)?;
        let pending = self.draw_off_screen(shot, size, true, also)?.expect("it was asked for");
        let report = self.finish()?.pop();
        Ok((pending.read(), report))
    }

    /// Whether every pass is timed and counted from now on.
    pub fn measure(&mut self, is_on: bool) {
        self.frames.measure(is_on);
    }

    /// The reports of the measured frames that have finished since the last call.
    pub fn take_reports(&mut self) -> Vec<FrameReport> {
        self.frames.take_reports()
    }

    /// Waits for the GPU, and takes the reports.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        self.guarded(|this| this.frames.finish())?;
        Ok(self.take_reports())
    }
}

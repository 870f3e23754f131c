//! The frame, from top to bottom.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::forest::{self, Trees};
use super::shaders::{SLOT_LIGHT, SLOT_VIEW};
use super::shadows::{ShadowPlan, Shadows};
use super::sky::{self, Sky};
use super::terrain::{Selection, Terrain};
use super::tone_map::ToneMap;
use super::view::View;
use super::{DEPTH_FORMAT, PendingPicture, Picture, Quality, SCENE_FORMAT, Shot};
use crate::gpu::{Attachment, Device, Image, ImageDesc, Load, Swapchain, vk};
use crate::graph::{Bindings, FrameReport, Frames, Graph, RecordStrategy};
use crate::world::World;

/// How frames are recorded. It changes what they cost, never what they show.
#[derive(Clone, Copy, Debug)]
pub struct Strategy {
    pub record: RecordStrategy,
    /// For parallel recording.
    pub threads: usize,
    pub frames_in_flight: usize,
}

impl Default for Strategy {
    fn default() -> Self {
        Self { record: RecordStrategy::default(), threads: 1, frames_in_flight: 2 }
    }
}

/// Holds only copies of the world, so it can be thrown away and made again at any time.
pub struct Renderer {
    world: Arc<World>,
    quality: Quality,
    frames: Frames,
    terrain: Terrain,
    trees: Trees,
    shadows: Shadows,
    sky: Sky,
    tone_map: ToneMap,
}

/// What a frame will draw.
struct Plan {
    ground: Selection,
    plants: forest::Selection,
    shadows: ShadowPlan,
    /// Whether tiles arrived in this frame, so that more may follow.
    streamed: bool,
}

impl Renderer {
    pub fn new(device: &Arc<Device>, world: Arc<World>, strategy: Strategy, quality: Quality) -> Result<Self> {
        let mut frames = Frames::new(device, strategy.frames_in_flight, strategy.record, strategy.threads)?;
        let mut graph = frames.begin()?;
        let terrain = Terrain::new(&mut graph, &world.heights, quality)?;
        let trees = Trees::new(&mut graph, &world.forest)?;
        let shadows = Shadows::new(device, &world.heights, quality)?;
        frames.submit(graph, None)?;
        Ok(Self {
            world,
            quality,
            frames,
            terrain,
            trees,
            shadows,
            sky: Sky::new(device)?,
            tone_map: ToneMap::new(device)?,
        })
    }

    /// Chooses the tiles of every view, and streams in a frame's budget of those that are missing.
    fn plan(&mut self, graph: &mut Graph, shot: &Shot, size: UVec2) -> Result<Plan> {
        let heights = &self.world.heights;
        let view = View::of_camera(&shot.camera, size, self.quality);
        let ground = self.terrain.select_visible(graph.device(), heights, &view, size)?;
        let plants = Trees::select_visible(&self.world.forest, &view);
        let shadows = self.shadows.plan(heights, &mut self.terrain, shot, ground.bounds().chain(&plants.bounds));
        let streamed = self.terrain.stream(graph, heights)?;
        Ok(Plan { ground, plants, shadows, streamed })
    }

    /// Declares a whole frame into `target`, and returns its depth buffer.
    fn declare(&mut self, graph: &mut Graph, shot: &Shot, target: &Arc<Image>) -> Result<Arc<Image>> {
        use vk::ImageUsageFlags as Usage;
        let size = target.desc.size;
        let Plan { ground, plants, shadows, .. } = self.plan(graph, shot, size)?;
        let heights = &self.world.heights;

        let bindings = Bindings::default()
            .buffer(SLOT_VIEW, graph.stage(&[ground.view.uniform()])?)
            .buffer(SLOT_LIGHT, graph.stage(&[sky::light(shot, heights)])?);
        let bindings = self.terrain.bind(graph, heights, shot, bindings)?;
        let bindings = self.shadows.draw(graph, &self.world, &self.terrain, &mut self.trees, shadows, bindings)?;

        let scene =
            graph.transient("scene", ImageDesc::new(SCENE_FORMAT, size, Usage::COLOR_ATTACHMENT | Usage::SAMPLED))?;
        let depth_usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::TRANSFER_SRC;
        let depth = graph.transient("depth", ImageDesc::new(DEPTH_FORMAT, size, depth_usage))?;
        // Terrain and sky cover every pixel between them. The debug views have no sky.
        let background = if shot.show.is_radiance() { Load::Discard } else { Load::Clear };
        let plants = self.trees.draw(graph, &ground.view, &plants, shot.show, shot.seconds, &bindings)?;
        let ground = self.terrain.draw(graph, heights, &ground, shot.show, &bindings)?;
        // The ground goes first: a hill hides a whole forest, whose every leaf would be tested for cut-outs.
        let mut lists = Vec::from_iter(ground.into_iter().chain(plants));
        lists.extend(shot.show.is_radiance().then(|| self.sky.draw(bindings)));
        graph.raster(
            "scene",
            Some(Attachment::new(&scene, background)),
            Some(Attachment::new(&depth, Load::Clear)),
            lists,
        );

        self.tone_map.draw(graph, &scene, shot.show, target)?;
        Ok(depth)
    }

    /// Draws a frame to a window. Returns false if the window had no image to give.
    pub fn draw_to_window(&mut self, swapchain: &mut Swapchain, shot: &Shot, size: UVec2) -> Result<bool> {
        // At the start, and when the window has grown, a pause is better than a picture with no terrain in it.
        if self.terrain.is_outgrown_by(size) {
            self.settle(shot, size)?;
        }
        let Some(acquired) = swapchain.acquire(self.frames.wait_for_slot()?, size)? else { return Ok(false) };
        let mut graph = self.frames.begin()?;
        self.declare(&mut graph, shot, &acquired.image)?;
        self.frames.submit(graph, Some(&acquired))?;
        swapchain.present(acquired)?;
        Ok(true)
    }

    /// Draws the same frame off screen, with whatever has streamed in. With `keep`, the picture is copied out.
    pub fn draw_off_screen(&mut self, shot: &Shot, size: UVec2, keep: bool) -> Result<Option<PendingPicture>> {
        let mut graph = self.frames.begin()?;
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
        let target = graph.transient("picture", ImageDesc::new(vk::Format::R8G8B8A8_UNORM, size, usage))?;
        let depth = self.declare(&mut graph, shot, &target)?;
        let picture = keep.then(|| PendingPicture::new(&mut graph, shot.camera, &target, &depth)).transpose()?;
        self.frames.submit(graph, None)?;
        Ok(picture)
    }

    /// Streams, without drawing, until every tile that `shot` wants is there.
    pub fn settle(&mut self, shot: &Shot, size: UVec2) -> Result<()> {
        loop {
            let mut graph = self.frames.begin()?;
            let streamed = self.plan(&mut graph, shot, size)?.streamed;
            self.frames.submit(graph, None)?;
            if !streamed {
                return Ok(());
            }
        }
    }

    /// A settled picture, which depends on the world and `shot` alone and not on what was drawn before.
    /// If frames are being measured, it comes with the report of its own.
    pub fn picture(&mut self, shot: &Shot, size: UVec2) -> Result<(Picture, Option<FrameReport>)> {
        self.shadows.forget();
        self.settle(shot, size)?;
        let pending = self.draw_off_screen(shot, size, true)?.expect("it was asked for");
        let report = self.finish()?.pop();
        Ok((pending.read(), report))
    }

    /// From now on every pass is timed and counted.
    pub fn start_measuring(&mut self) {
        self.frames.start_measuring();
    }

    /// Waits for the GPU, and returns the reports of the frames measured since the last call.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        self.frames.finish()
    }
}

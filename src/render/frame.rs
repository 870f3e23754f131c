//! The frame, from top to bottom.

use std::sync::Arc;

use anyhow::Result;
use glam::UVec2;

use super::objects::Pyramid;
use super::scenery::{Lists, Scenery};
use super::shaders::{SLOT_LIGHT, SLOT_VIEW};
use super::shadows::{self, ShadowPlan, Shadows};
use super::sky::{self, Sky};
use super::terrain::{Selection, Terrain};
use super::tone_map::{Radiance, ToneMap};
use super::view::View;
use super::{DEPTH_FORMAT, Quality, SCENE_FORMAT, Shot, Show, Strategy};
use crate::gpu::{Attachment, Image, ImageDesc, Load, vk};
use crate::graph::{Bindings, Graph, RecordStrategy};
use crate::math::Frustum;
use crate::world::{Camera, World};

/// Each feature's resources.
pub struct Features {
    world: Arc<World>,
    quality: Quality,
    pub terrain: Terrain,
    scenery: Scenery,
    /// Only compute shaders can cull by it.
    pyramid: Option<Pyramid>,
    pub shadows: Shadows,
    sky: Sky,
    pub tone_map: ToneMap,
    /// The camera to cull for, if it is not the one that draws.
    pub frozen: Option<Camera>,
}

/// What a frame will draw.
pub struct Plan {
    view: View,
    ground: Selection,
    shadows: ShadowPlan,
    /// Whether tiles arrived in this frame, so that more may follow.
    pub streamed: bool,
}

impl Features {
    pub fn new(graph: &mut Graph, world: Arc<World>, strategy: Strategy, quality: Quality) -> Result<Self> {
        let (device, scenery) = (graph.device().clone(), Scenery::new(graph, &world, strategy, quality)?);
        let culls_by_depth = strategy.record == RecordStrategy::Indirect && !scenery.is_empty();
        Ok(Self {
            terrain: Terrain::new(graph, &world, quality)?,
            pyramid: culls_by_depth.then(|| Pyramid::new(&device)).transpose()?,
            shadows: Shadows::new(&device, &world.heights, quality)?,
            sky: Sky::new(&device)?,
            tone_map: ToneMap::new(&device)?,
            frozen: None,
            scenery,
            world,
            quality,
        })
    }

    /// Chooses the tiles of every view, and streams in a frame's budget of those that are missing.
    pub fn plan(&mut self, graph: &mut Graph, shot: &Shot, size: UVec2, may_wait: bool) -> Result<Plan> {
        let heights = &self.world.heights;
        heights.check()?;
        let mut view = View { seconds: Some(shot.seconds), ..View::of_camera(&shot.camera, size, self.quality) };
        if let Some(frozen) = &self.frozen {
            view.frustum = Frustum::new(View::of_camera(frozen, size, self.quality).clip_from(view.eye));
        }
        let (ground, shadows) = graph.culling(|| {
            let ground = self.terrain.select_visible(heights, &view);
            let objects = Scenery::receivers(&self.world, &view, shadows::RANGE_M);
            let shadows = self.shadows.plan(heights, &mut self.terrain, shot, ground.bounds().chain(&objects));
            (ground, shadows)
        });
        let streamed = self.terrain.stream(graph, heights, may_wait)?
            || (may_wait && self.shadows.preload(graph, heights, shot)?);
        Ok(Plan { view, ground, shadows, streamed })
    }

    /// Declares all of a frame but its tone mapping. Returns the scene and its depth.
    pub fn draw(&mut self, graph: &mut Graph, shot: &Shot, size: UVec2) -> Result<(Radiance, Arc<Image>)> {
        use vk::ImageUsageFlags as Usage;
        let Plan { view, ground, shadows, .. } = self.plan(graph, shot, size, false)?;
        let (world, heights) = (&*self.world, &self.world.heights);

        let bindings = Pyramid::bind_none(graph, Bindings::default())?
            .buffer(SLOT_VIEW, graph.stage(&[ground.view.uniform()])?)
            .buffer(SLOT_LIGHT, graph.stage(&[sky::light(shot, heights)])?);
        let bindings = self.terrain.bind(graph, heights, shot, bindings)?;
        let mut bindings = self.shadows.draw(graph, world, &self.terrain, &mut self.scenery, shadows, bindings)?;

        let scene =
            graph.transient("scene", ImageDesc::new(SCENE_FORMAT, size, Usage::COLOR_ATTACHMENT | Usage::SAMPLED))?;
        let depth_usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC;
        let depth = graph.transient("depth", ImageDesc::new(DEPTH_FORMAT, size, depth_usage))?;
        // Terrain and sky cover every pixel between them. The debug views have no sky.
        let background = if shot.show.is_radiance() { Load::Discard } else { Load::Clear };
        // The ground goes first: a hill hides a whole forest, whose every leaf would be tested for cut-outs.
        let lists = self.terrain.draw(graph, heights, &ground, shot.show, &bindings)?;
        graph.raster(
            "terrain",
            Some(Attachment::new(&scene, background)),
            Some(Attachment::new(&depth, Load::Clear)),
            lists,
        );

        let mut lists = Lists::default();
        if shot.show != Show::Map {
            if let Some(pyramid) = &mut self.pyramid {
                if self.frozen.is_none() {
                    pyramid.build(graph, &view, &depth)?;
                }
                bindings = pyramid.bind(graph, view.eye, bindings)?;
            }
            lists = self.scenery.lists(graph, world, &view, Some(shot.show), &bindings)?;
        }
        let (Lists { props, trees, dim, glass }, sky) =
            (lists, Vec::from_iter(shot.show.is_radiance().then(|| self.sky.draw(bindings))));
        let over_depth = |graph: &mut Graph, name, target, lists: Vec<_>| {
            if !lists.is_empty() {
                graph.raster(name, Some(target), Some(Attachment::new(&depth, Load::Keep)), lists);
            }
        };
        for (name, lists) in [("props", props), ("trees", trees), ("sky", sky), ("glass, dimming", dim)] {
            over_depth(graph, name, Attachment::new(&scene, Load::Keep), lists);
        }
        let sums = (!glass.is_empty()).then(|| graph.transient("glass", scene.desc)).transpose()?;
        if let Some(sums) = &sums {
            over_depth(graph, "glass", Attachment::new(sums, Load::Clear), glass);
        }
        Ok((Radiance { scene, glass: sums }, depth))
    }
}

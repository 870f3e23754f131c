//! The frame, from top to bottom.

use std::sync::Arc;

use anyhow::Result;
use glam::{UVec2, Vec3Swizzles};

use super::actors::Onlooker;
use super::canvas::{Canvas, Copier, Style};
use super::decals::Decals;
use super::effects::{Effects, Occasion};
use super::grass::Grass;
use super::objects::Pyramid;
use super::post::{Post, Radiance};
use super::scenery::{Lists, Scenery};
use super::shaders::SLOT_VIEW;
use super::shadows::{self, ShadowPlan, Shadows};
use super::sky::Sky;
use super::terrain::{Selection, Terrain};
use super::view::View;
use super::water::Water;
use super::{Quality, Shot, Show, Strategy};
use crate::gpu::{BufferSlice, Load};
use crate::graph::{Bindings, Graph, RecordStrategy};
use crate::math::{Aabb, Frustum};
use crate::world::cast::Cast;
use crate::world::decals::Decal;
use crate::world::{Camera, Dirty, World};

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
    decals: Decals,
    water: Option<Water>,
    grass: Grass,
    copier: Copier,
    effects: Effects,
    pub post: Post,
    /// The camera to cull for, if it is not the one that draws.
    pub frozen: Option<Camera>,
    /// Decals that are no part of the world.
    pub marks: Vec<Decal>,
}

/// What a frame will draw.
pub struct Plan {
    view: View,
    ground: Selection,
    water: Vec<Aabb>,
    shadows: ShadowPlan,
    /// Whether tiles arrived in this frame, so that more may follow.
    pub streamed: bool,
}

impl Features {
    pub fn new(graph: &mut Graph, world: Arc<World>, strategy: Strategy, quality: Quality) -> Result<Self> {
        let (effects, scenery) =
            (Effects::new(graph.device(), &world.effects)?, Scenery::new(graph, &world, strategy, quality)?);
        let culls_by_depth = strategy.record == RecordStrategy::Indirect;
        Ok(Self {
            terrain: Terrain::new(graph, &world, quality)?,
            pyramid: culls_by_depth.then(|| Pyramid::new(graph)).transpose()?,
            shadows: Shadows::new(graph, &world.heights, quality)?,
            sky: Sky::new(graph)?,
            decals: Decals::new(graph, &world.decals)?,
            water: world.water_m.map(|level_m| Water::new(graph, &world.heights, level_m)).transpose()?,
            grass: Grass::default(),
            copier: Copier::new(graph.device())?,
            post: Post::new(graph)?,
            frozen: None,
            marks: Vec::new(),
            effects,
            scenery,
            world,
            quality,
        })
    }

    /// From now on it draws `world`, which differs from the last by what is `dirty`.
    pub fn follow(&mut self, graph: &mut Graph, world: Arc<World>, dirty: &Dirty) -> Result<()> {
        let before = std::mem::replace(&mut self.world, world.clone());
        if !self.terrain.follow(graph, &world, dirty)? {
            self.terrain = Terrain::new(graph, &world, self.quality)?;
            self.grass = Grass::default();
        }
        self.shadows.follow(graph, [&before.heights, &world.heights], dirty)?;
        self.scenery.follow(graph, &world, dirty)?;
        if dirty.tree_kinds || dirty.prop_kinds {
            self.grass = Grass::default();
            self.shadows.forget();
        }
        if self.frozen.is_some() && !dirty.heights.is_empty() {
            self.pyramid.iter_mut().for_each(Pyramid::forget);
        }
        if dirty.decal_pictures {
            self.decals = Decals::new(graph, &world.decals)?;
        }
        match (&mut self.water, world.water_m) {
            (Some(water), Some(level_m)) if dirty.water || !dirty.heights.is_empty() => {
                water.flood(&world.heights, level_m)
            }
            (None, Some(level_m)) => self.water = Some(Water::new(graph, &world.heights, level_m)?),
            (_, None) => self.water = None,
            _ => {}
        }
        Ok(())
    }

    pub fn cast(&mut self, cast: Cast) {
        self.scenery.actors.roster.cast(&self.world, cast);
    }

    /// What the next frame will allocate because something has begun to move.
    pub fn pending_bytes(&self) -> i64 {
        if self.scenery.actors.roster.is_empty() { 0 } else { self.shadows.bytes_to_move() }
    }

    /// The most that a frame's transient images may take: the scene, its depth and the picture; and what glass, an
    /// effect, water and more samples add to that.
    pub fn bytes_per_pixel(&self, shot: &Shot) -> i64 {
        let has = |feature: bool, bytes: i64| i64::from(feature) * bytes;
        8 + 4 + 4 + 8 + has(self.water.is_some(), 8 + 4 + 2) + has(Style::of(shot).is_multisampled, 4 * (8 + 4))
    }

    /// Chooses the tiles of every view, and streams in a frame's budget of those that are missing.
    pub fn plan(&mut self, graph: &mut Graph, shot: &Shot, size: UVec2, may_wait: bool) -> Result<Plan> {
        let heights = &self.world.heights;
        heights.check()?;
        let mut view = View { seconds: Some(shot.seconds), ..View::of_camera(&shot.camera, size, self.quality) };
        if let Some(frozen) = &self.frozen {
            view.frustum = Frustum::new(View::of_camera(frozen, size, self.quality).clip_from(view.eye));
        }
        let (ground, water, shadows) = graph.culling(|| {
            let ground = self.terrain.select_visible(heights, &view);
            let water = self.water.as_ref().map_or(Vec::new(), |water| water.in_view(&view, shot));
            let objects = self.scenery.receivers(&self.world, &view, shadows::RANGE_M);
            let shadows =
                self.shadows.plan(heights, &mut self.terrain, shot, ground.bounds().chain(&water).chain(&objects));
            (ground, water, shadows)
        });
        let streamed = self.shadows.horizons.update(graph, heights, may_wait)?
            | self.terrain.stream(graph, &self.world, may_wait)?
            || (may_wait && self.shadows.preload(graph, heights, shot)?);
        Ok(Plan { view, ground, water, shadows, streamed })
    }

    /// Declares all of a frame but its tone mapping. If it `keeps_depth`, and has one sample a pixel, that is copied out.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        shot: &Shot,
        size: UVec2,
        keeps_depth: bool,
    ) -> Result<(Radiance, Option<BufferSlice>)> {
        let Plan { view, ground, water, shadows, .. } = self.plan(graph, shot, size, false)?;
        let (world, style) = (&*self.world.clone(), Style::of(shot));

        let bindings = self.pyramid.as_ref().map_or_else(Bindings::default, |pyramid| pyramid.none.clone());
        let bindings = bindings.buffer(SLOT_VIEW, graph.stage(&[ground.view.uniform()])?);
        let bindings = self.terrain.bind(graph, &world.heights, shot, bindings)?;
        self.pose(graph, &view, shot)?;
        let bindings = self.shadows.draw(graph, world, &self.terrain, &mut self.scenery, shadows, bindings)?;
        let bindings = self.sky.bind(graph, world, shot, bindings)?;
        let bindings = self.decals.bind(graph, &view, world.decals.placed.iter().chain(&self.marks), bindings)?;

        let scene = Canvas::new(graph, "scene", Some("depth"), size, style.is_multisampled)?;
        // The ground goes first: a hill hides a whole forest, whose every leaf would be tested for cut-outs. Between
        // them, it and the sky cover every pixel.
        let lists = self.terrain.draw(graph, world, &ground, style, &bindings)?;
        scene.begin(graph, "terrain", if shot.show.is_radiance() { Load::Discard } else { Load::Clear }, lists);
        let Lists { props, actors, trees, dim, glass } = self.objects(graph, &view, style, &scene, &bindings)?;
        scene.draw(graph, "props", props);
        scene.draw(graph, "actors", actors);
        scene.draw(graph, "trees", trees);
        let lists = self.sky.draw(graph, shot, &bindings)?;
        scene.draw(graph, "sky", lists);
        if let Some(surface) = &mut self.water {
            surface.draw(graph, &mut self.copier, &scene, &water, shot, &bindings)?;
        }
        // Grass is no part of the surface that is measured, picked and walked on.
        let distances = (keeps_depth && !style.is_multisampled)
            .then(|| graph.download("read depth", scene.depth(), 0))
            .transpose()?;
        let lists = self.grass.draw(graph, world, (&self.terrain, &ground), shot, &bindings)?;
        scene.draw(graph, "grass", lists);

        let occasion = Occasion { is_lit: shot.show == Show::Lit, is_under_water: is_under_water(world, shot) };
        let needs_depth = !glass.is_empty() || self.effects.read_depth(occasion);
        let resolved = match (style.is_multisampled, needs_depth) {
            (true, true) => self.copier.copy(graph, &scene, "resolve with depth", Some("resolved depth"))?,
            (true, false) => self.copier.copy(graph, &scene, "resolve", None)?,
            (false, _) => scene.clone(),
        };
        if style.is_multisampled {
            scene.release(graph);
        }
        self.post.add_glass(graph, &resolved, dim, glass)?;
        Ok((self.effects.draw(graph, occasion, resolved, bindings)?, distances))
    }

    /// Readies what moves, for the camera and the cascades. When nothing does, its memory is given back.
    fn pose(&mut self, graph: &mut Graph, view: &View, shot: &Shot) -> Result<()> {
        let is_moving = !self.scenery.actors.roster.is_empty();
        self.shadows.let_move(graph.device(), is_moving)?;
        if !is_moving {
            self.scenery.actors.forget();
            return Ok(());
        }
        let views = Vec::from_iter([(Onlooker::Camera, *view)].into_iter().chain(self.shadows.views(shot)));
        self.scenery.stage(graph, &self.world, &views, shot.seconds)
    }

    fn objects(
        &mut self,
        graph: &mut Graph,
        view: &View,
        style: Style,
        scene: &Canvas,
        bindings: &Bindings,
    ) -> Result<Lists> {
        if style.show == Show::Map {
            self.pyramid.iter_mut().for_each(Pyramid::forget);
            return Ok(Lists::default());
        }
        let mut bindings = bindings.clone();
        if let Some(pyramid) = self.pyramid.as_mut().filter(|_| !self.scenery.is_empty()) {
            if self.frozen.is_none() {
                pyramid.build(graph, view, scene.depth())?;
            }
            bindings = pyramid.bind(graph, view.eye, bindings)?;
        }
        self.scenery.lists(graph, &self.world, view, Some(style), &bindings)
    }
}

fn is_under_water(world: &World, Shot { camera: Camera { eye, .. }, .. }: &Shot) -> bool {
    let map = world.heights.bounds();
    world.water_m.is_some_and(|level_m| eye.y < level_m) && eye.xz() == eye.clamp(map.min, map.max).xz()
}

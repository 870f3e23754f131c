//! The shadows of the sun, or at night of the moon: cascades near the eye, a sweep over the heights beyond. Both are
//! kept from frame to frame. So is the sky's own occlusion by the hills.

mod cascade;
mod cascades;
mod horizons;
mod live;
mod sweep;

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{IVec2, Vec3Swizzles};

pub use cascades::{CASTER_TARGET, RANGE_M};

use super::actors::Onlooker;
use super::scenery::Scenery;
use super::shaders::SLOT_SHADOWS;
use super::terrain::Terrain;
use super::view::View;
use super::{Quality, Shot, Show, layouts};
use crate::gpu::Device;
use crate::graph::{Bindings, Graph};
use crate::math::{Aabb, Rect};
use crate::world::{Dirty, Heights, Sun, World};
use cascades::{Cascades, Strip};
use horizons::HorizonMap;
use live::Live;
use sweep::Sweep;

/// Under a moving sun the cascades and the sweep take turns to catch up, one a frame, but none lags more than this.
const MAX_LAG_DEGREES: f64 = 0.75;

pub struct Shadows {
    cascades: Cascades,
    sweep: Sweep,
    pub horizons: HorizonMap,
    quality: Quality,
    /// A cascade's number, or one more for the sweep.
    turn: usize,
}

pub struct ShadowPlan {
    shot: Shot,
    strips: Vec<Strip>,
}

impl Shadows {
    pub fn new(graph: &mut Graph, heights: &Heights, quality: Quality) -> Result<Self> {
        Ok(Self {
            cascades: Cascades::new(graph.device(), quality == Quality::Reference)?,
            sweep: Sweep::new(graph.device(), heights)?,
            horizons: HorizonMap::new(graph, heights)?,
            quality,
            turn: 0,
        })
    }

    /// What the edits have spoilt is drawn again in the next frame.
    pub fn follow(&mut self, graph: &mut Graph, [before, heights]: [&Heights; 2], dirty: &Dirty) -> Result<()> {
        dirty.casters.iter().for_each(|casters| self.cascades.spoil(casters));
        if dirty.heights.is_empty() {
            return Ok(());
        }
        // Subdivision carries a change a few samples further.
        let cells = Rect { min: dirty.heights.min - 4, max: dirty.heights.max + 4 }.clamped_to(heights.size() - 1);
        let relief = before.relief(0, cells).merged(heights.relief(0, cells));
        let corner =
            |cell: IVec2, height_m: f32| (cell.as_dvec2() * heights.spacing_m(0)).extend(height_m.into()).xzy();
        self.cascades.spoil(&Aabb { min: corner(cells.min, relief.low_m), max: corner(cells.max, relief.high_m) });
        self.horizons.is_spoilt = true;
        self.sweep.follow(graph, heights, dirty.heights)
    }

    /// The next frame draws its shadows from nothing.
    pub fn forget(&mut self) {
        self.forget_if(|_, _| true);
        self.sweep.forget();
    }

    fn forget_if(&mut self, is_stale: impl Fn(usize, Sun) -> bool) {
        self.sweep.sun.take_if(|sun| is_stale(cascades::COUNT, *sun));
        self.cascades.forget_if(is_stale);
    }

    /// Whether casters may move from now on. That takes memory.
    pub fn let_move(&mut self, device: &Arc<Device>, is_moving: bool) -> Result<()> {
        self.cascades.let_move(device, is_moving)
    }

    /// How much more.
    pub fn bytes_to_move(&self) -> i64 {
        if self.cascades.is_live() { 0 } else { Live::BYTES }
    }

    /// Those in which moving casters will be drawn, once `shot` has been planned.
    pub fn views(&self, shot: &Shot) -> impl Iterator<Item = (Onlooker, View)> {
        has_shadows(shot).then(|| self.cascades.views(shot.camera.eye)).into_iter().flatten()
    }

    /// Returns whether there was anything left to load for the first frame.
    pub fn preload(&mut self, graph: &mut Graph, heights: &Heights, shot: &Shot) -> Result<bool> {
        self.sweep.preload(graph, heights, shot.camera.eye)
    }

    /// Finds what must be drawn for `receivers`, and asks `terrain` for the casters.
    pub fn plan<'a>(
        &mut self,
        heights: &Heights,
        terrain: &mut Terrain,
        shot: &Shot,
        receivers: impl Iterator<Item = &'a Aabb>,
    ) -> ShadowPlan {
        self.turn = (self.turn + 1) % (cascades::COUNT + 1);
        let (turn, keeps_nothing) = (self.turn, self.quality == Quality::Reference);
        let lag_degrees = |sun: Sun| sun.direction().distance(shot.light().direction()).to_degrees();
        self.forget_if(|part, sun| {
            keeps_nothing || (sun != shot.light() && (part == turn || lag_degrees(sun) > MAX_LAG_DEGREES))
        });
        let strips = if has_shadows(shot) {
            self.cascades.plan(heights, terrain, shot.light(), shot.camera.eye, receivers)
        } else {
            Vec::new()
        };
        ShadowPlan { shot: *shot, strips }
    }

    /// Declares the passes, and adds what receivers read to `bindings`, which must hold the terrain's.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        world: &World,
        terrain: &Terrain,
        scenery: &mut Scenery,
        ShadowPlan { shot, strips }: ShadowPlan,
        bindings: Bindings,
    ) -> Result<Bindings> {
        let (heights, eye, mut uniform) = (&world.heights, shot.camera.eye, layouts::Shadows::zeroed());
        if has_shadows(&shot) {
            self.sweep.draw(graph, heights, eye, shot.light())?;
            self.cascades.draw(graph, world, terrain, scenery, &strips, &bindings)?;
            self.cascades.draw_moving(graph, eye, &mut scenery.actors)?;
            uniform.daylight = (shot.light().elevation_degrees / 0.5).min(1.0) as f32;
        }
        uniform.sweep_joins_cascades = (self.quality != Quality::CascadesAlone).into();
        let bindings = self.cascades.bind(eye, &mut uniform, bindings);
        let bindings = self.sweep.bind(heights, eye, &mut uniform, bindings);
        Ok(self.horizons.bind(eye, &mut uniform, bindings).buffer(SLOT_SHADOWS, graph.stage(&[uniform])?))
    }
}

fn has_shadows(shot: &Shot) -> bool {
    shot.light().elevation_degrees > 0.0 && shot.show != Show::Map
}

//! The shadows of the sun, or at night of the moon: cascades near the eye, a sweep over the heights beyond. Both are
//! kept from frame to frame. The sky's own, from the hills around, never change.

mod cascade;
mod cascades;
mod sweep;

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DVec2, Vec3Swizzles};

pub use cascades::{CASTER_TARGET, RANGE_M};

use super::scenery::Scenery;
use super::shaders::{SLOT_HORIZONS, SLOT_SHADOWS};
use super::terrain::Terrain;
use super::{Quality, Shot, Show, layouts};
use crate::gpu::{Image, ImageDesc, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::math::Aabb;
use crate::world::{Heights, Horizons, Sun, World};
use cascades::{Cascades, Strip};
use sweep::Sweep;

/// Under a moving sun the cascades and the sweep take turns to catch up, one a frame, but none lags more than this.
const MAX_LAG_DEGREES: f64 = 0.75;

pub struct Shadows {
    cascades: Cascades,
    sweep: Sweep,
    /// With the size of their texels on the map.
    horizons: (Arc<Image>, Arc<Sampler>, DVec2),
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
        let (device, Horizons { openness, spacing_m }) = (&graph.device().clone(), Horizons::new(heights));
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let image =
            Image::new(device, "horizons", ImageDesc::new(vk::Format::R8_UNORM, openness.dimensions().into(), usage))?;
        let texels = graph.stage(openness.as_raw())?;
        graph.upload("horizons", &image, vec![(0, 0, texels)]);
        Ok(Self {
            cascades: Cascades::new(device, quality == Quality::Reference)?,
            sweep: Sweep::new(device, heights)?,
            horizons: (image, Sampler::new(device, "horizons", SamplerDesc::LINEAR)?, spacing_m),
            quality,
            turn: 0,
        })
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
            uniform.daylight = (shot.light().elevation_degrees / 0.5).min(1.0) as f32;
        }
        uniform.sweep_joins_cascades = (self.quality != Quality::CascadesAlone).into();
        let bindings = self.cascades.bind(eye, &mut uniform, bindings);
        let bindings = self.sweep.bind(heights, eye, &mut uniform, bindings);
        let (horizons, sampler, spacing_m) = &self.horizons;
        let scale = (horizons.desc.size.as_dvec2() * spacing_m).recip();
        uniform.horizons_from_xz = (scale.as_vec2(), ((eye.xz() + spacing_m / 2.0) * scale).as_vec2()).into();
        Ok(bindings.sampled(SLOT_HORIZONS, horizons, sampler).buffer(SLOT_SHADOWS, graph.stage(&[uniform])?))
    }
}

fn has_shadows(shot: &Shot) -> bool {
    shot.light().elevation_degrees > 0.0 && shot.show != Show::Map
}

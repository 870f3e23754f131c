//! Water at a level: a mesh around the eye that refracts and mirrors what has been drawn before it.

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, DVec4, IVec2, UVec2, Vec3Swizzles, Vec4};

use super::canvas::{Canvas, Copier, Style};
use super::shaders::*;
use super::view::View;
use super::{DEPTH_FORMAT, SCENE_FORMAT, Shot, Show};
use crate::gpu::{Blend, BufferSlice, DepthTest, Draw, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, Variants};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::{Aabb, Rect};
use crate::world::Heights;

/// The map is searched for water in about this many parts each way.
const PARTS: f64 = 32.0;
/// Reflections are found at this fraction of the picture's size, and the waves hide the rest.
const MIRROR_DIVISOR: u32 = 2;

pub struct Water {
    /// Around all the surface that is not under the ground, with no height.
    pools: Vec<Aabb>,
    indices: BufferSlice,
    mirror: Arc<Pipeline>,
    surfaces: Variants<Style>,
    nearest: Arc<Sampler>,
    linear: Arc<Sampler>,
}

impl Water {
    pub fn new(graph: &mut Graph, heights: &Heights, level_m: f64) -> Result<Self> {
        let side = WATER_CELLS + 1;
        let corners = Rect::of_size(UVec2::splat(WATER_CELLS)).cells().map(|cell| cell.y as u32 * side + cell.x as u32);
        let indices =
            Vec::from_iter(corners.flat_map(|first| [0, side, 1, 1, side, side + 1].map(|step| first + step)));
        let desc = RasterDesc {
            shaders: &[&COMMON_FULL_SCREEN_VERT, &WATER_MIRROR_FRAG],
            colour: Some((SCENE_FORMAT, Blend::Replace)),
            ..RasterDesc::default()
        };
        Ok(Self {
            pools: pools(heights, level_m),
            indices: graph.constant_buffer("water indices", &indices)?,
            mirror: Pipeline::raster(graph.device(), "water mirror", &desc)?,
            surfaces: Variants::default(),
            nearest: Sampler::new(graph.device(), "water depth", SamplerDesc::NEAREST)?,
            linear: Sampler::new(graph.device(), "water", SamplerDesc::LINEAR)?,
        })
    }

    pub fn flood(&mut self, heights: &Heights, level_m: f64) {
        self.pools = pools(heights, level_m);
    }

    /// Around the water that `view` may see.
    pub fn in_view(&self, view: &View, shot: &Shot) -> Vec<Aabb> {
        let swell = DVec3::Y * f64::from(shot.weather.waves_m);
        let swollen = self.pools.iter().map(|pool| Aabb { min: pool.min - swell, max: pool.max + swell });
        swollen.filter(|pool| shot.show != Show::Map && view.sees(pool)).collect()
    }

    /// With nothing `in_view`, it declares no pass.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        copier: &mut Copier,
        scene: &Canvas,
        in_view: &[Aabb],
        shot: &Shot,
        bindings: &Bindings,
    ) -> Result<()> {
        let Some(area) = in_view.iter().copied().reduce(Aabb::hull) else { return Ok(()) };
        let area =
            Vec4::from(((area.min - shot.camera.eye).xz().as_vec2(), (area.max - shot.camera.eye).xz().as_vec2()));
        let behind = copier.copy(graph, scene, "behind water", Some("depth behind water"))?;
        let bindings = bindings
            .clone()
            .buffer(SLOT_PARAMETERS, graph.stage(&Vec::from_iter([area].into_iter().chain(waves(shot))))?)
            .sampled(SLOT_SOURCE, &behind.colour, &self.linear)
            .sampled(SLOT_DEPTH, behind.depth(), &self.nearest);

        let mut bindings = bindings.sampled(SLOT_INPUTS, &behind.colour, &self.linear);
        // From below, and in the debug views, nothing is mirrored.
        let (size, is_above) =
            ((scene.colour.desc.size / MIRROR_DIVISOR).max(UVec2::ONE), shot.camera.eye.y >= in_view[0].centre().y);
        let mirror = (is_above && shot.show.is_radiance())
            .then(|| Canvas::new(graph, "water mirror", None, size, false))
            .transpose()?;
        if let Some(mirror) = &mirror {
            mirror.begin(
                graph,
                "water mirror",
                Load::Discard,
                vec![DrawList::full_screen(&self.mirror, bindings.clone())],
            );
            bindings = bindings.sampled(SLOT_INPUTS, &mirror.colour, &self.linear);
        }
        let list = |style: Style| {
            let mut desc = RasterDesc {
                shaders: &[&WATER_SURFACE_VERT, &WATER_SURFACE_FRAG],
                constants: &[style.show as u32],
                ..style.target()
            };
            if style.show == Show::Lit {
                (desc.colour, desc.depth) = (Some((SCENE_FORMAT, Blend::Over)), Some((DEPTH_FORMAT, DepthTest::Write)));
            }
            let pipeline = self.surfaces.get(style, || Pipeline::raster(graph.device(), "water", &desc))?;
            let draw = Draw { elements: 0..6 * WATER_CELLS.pow(2), instances: 0..1, vertex_offset: 0 };
            Ok(DrawList::new(&pipeline, bindings.clone(), Some(&self.indices), vec![draw]))
        };
        let lists = Style::of(shot).layers().map(list).collect::<Result<_>>()?;
        scene.draw(graph, "water", lists);
        mirror.into_iter().chain([behind]).for_each(|canvas| canvas.release(graph));
        Ok(())
    }
}

/// From the longest down, as `shaders/water/waves.glsl` reads them. Their phases are found here in doubles, so that they
/// are as exact far from the origin as near it.
fn waves(shot: &Shot) -> impl Iterator<Item = Vec4> {
    let tallest_m = f64::from(shot.weather.waves_m);
    (0..WAVE_COUNT as i32).map(move |wave| {
        let (share, turn) = (0.71_f64.powi(wave), 0.64 + 1.6 * ((0.618 * f64::from(wave) + 0.5).fract() - 0.5));
        let radians_per_m = TAU / ((3.0 + 28.0 * tallest_m) * share);
        let heading = DVec2::from_angle(turn) * radians_per_m;
        // In deep water the frequency goes with the root of the wave number.
        let phase = heading.dot(shot.camera.eye.xz()) - (9.81 * radians_per_m).sqrt() * shot.seconds;
        DVec4::new(heading.x, heading.y, phase % TAU, 0.2 * tallest_m * share).as_vec4()
    })
}

fn pools(heights: &Heights, level_m: f64) -> Vec<Aabb> {
    let level = (0..).find(|&level| heights.cells(level).max_element() <= PARTS * 64.0).expect("levels halve");
    let (cells, extent_m) = (heights.cells(level), heights.bounds().max.xz());
    let side = (cells.max_element() / PARTS).ceil() as i32;
    let corner = |cell: IVec2| (cell.as_dvec2() * heights.spacing_m(level)).min(extent_m).extend(level_m).xzy();
    let parts = Rect::new(IVec2::ZERO, cells.ceil().as_ivec2()).coarsened(side).cells();
    let wet = parts
        .map(|part| Rect::new(part * side, IVec2::splat(side)))
        .filter(|part| f64::from(heights.relief(level, *part).low_m) < level_m);
    wet.map(|part| Aabb { min: corner(part.min), max: corner(part.max) }).collect()
}

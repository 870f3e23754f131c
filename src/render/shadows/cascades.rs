//! The four cascades: which strips of them a frame must draw, and their passes.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, UVec2, Vec4};

use super::cascade::{self, Cascade};
use super::live::Live;
use crate::gpu::{
    Attachment, DepthTest, Device, Image, ImageDesc, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, vk,
};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::{Aabb, Rect};
use crate::render::actors::{Actors, Onlooker};
use crate::render::layouts;
use crate::render::scenery::{Lists, Scenery};
use crate::render::shaders::{CASCADE_COUNT, CASCADE_SEAM, CASCADE_TEXELS, SLOT_CASCADES, SLOT_VIEW};
use crate::render::terrain::{Selection, Terrain};
use crate::render::view::View;
use crate::world::{Heights, Sun, World};

pub const COUNT: usize = CASCADE_COUNT as usize;
const RADII_M: [f64; COUNT] = [25.0, 85.0, 290.0, 1000.0];
pub const RANGE_M: f64 = RADII_M[COUNT - 1];
const NAMES: [&str; COUNT] = ["cascade 0", "cascade 1", "cascade 2", "cascade 3"];
/// Depth spans six radii, so sixteen bits resolve a tenth of a texel.
pub const FORMAT: vk::Format = vk::Format::D16_UNORM;
/// How a pipeline draws into a cascade.
pub const CASTER_TARGET: RasterDesc = RasterDesc {
    shaders: &[],
    constants: &[],
    colour: None,
    depth: Some((FORMAT, DepthTest::WriteClamped)),
    cull: vk::CullModeFlags::NONE,
    wireframe: false,
    slope_bias: 0.0,
    is_multisampled: false,
};

pub struct Cascades {
    cascades: [Option<Cascade>; COUNT],
    /// Of all that stands still.
    image: Arc<Image>,
    /// While anything moves.
    live: Option<Live>,
    sampler: Arc<Sampler>,
    casters: Arc<Pipeline>,
    exact: bool,
}

/// Texels to draw, with their casters.
pub struct Strip {
    cascade: usize,
    texels: Rect,
    casters: Selection,
    /// They hold rough shadows already, and are drawn again only if every caster is there now.
    is_retry: bool,
}

impl Cascades {
    pub fn new(device: &Arc<Device>, exact: bool) -> Result<Self> {
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        let desc = ImageDesc::new(FORMAT, UVec2::splat(CASCADE_TEXELS), usage).layers(CASCADE_COUNT);
        let compare = SamplerDesc { compare: Some(vk::CompareOp::GREATER_OR_EQUAL), ..SamplerDesc::LINEAR.repeating() };
        Ok(Self {
            cascades: Default::default(),
            image: Image::new(device, "shadow cascades", desc)?,
            live: None,
            sampler: Sampler::new(device, "shadow cascades", compare)?,
            casters: Terrain::caster_pipeline(device)?,
            exact,
        })
    }

    /// Drops each cascade for which `is_stale` holds, given its number and its sun.
    pub fn forget_if(&mut self, is_stale: impl Fn(usize, Sun) -> bool) {
        for (index, cascade) in self.cascades.iter_mut().enumerate() {
            cascade.take_if(|cascade| is_stale(index, cascade.sun));
        }
    }

    pub fn spoil(&mut self, casters: &Aabb) {
        self.cascades.iter_mut().flatten().for_each(|cascade| cascade.spoil(casters));
    }

    /// Finds what the cascades lack for `receivers`, and asks `terrain` for the casters.
    pub fn plan<'a>(
        &mut self,
        heights: &Heights,
        terrain: &mut Terrain,
        sun: Sun,
        eye: DVec3,
        receivers: impl Iterator<Item = &'a Aabb>,
    ) -> Vec<Strip> {
        let (mut strips, mut inner_m) = (Vec::new(), 0.0);
        let receivers = Vec::from_iter(receivers.filter(|bounds| bounds.distance_to(eye) < RANGE_M));
        for (index, radius_m) in RADII_M.into_iter().enumerate() {
            let cascade = self.cascades[index].get_or_insert_with(|| Cascade::new(radius_m, sun, eye));
            cascade.follow(eye);
            cascade.needed = cascade.needed(eye, inner_m, receivers.iter().copied());
            let missing = cascade.missing(cascade.needed);
            let missing = missing.chain(Some(cascade.spoilt).filter(|spoilt| !spoilt.is_empty()));
            let retry = Some((cascade.rough, true)).filter(|(rough, _)| !rough.is_empty());
            for (texels, is_retry) in retry.into_iter().chain(missing.map(|texels| (texels, false))) {
                let casters = terrain.select_casters(heights, &cascade.view(eye, texels, self.exact));
                strips.push(Strip { cascade: index, texels, casters, is_retry });
            }
            // A little short of the seam, since the drawn surface may stray out of its bounds.
            inner_m = (0.97 - f64::from(CASCADE_SEAM)) * radius_m;
        }
        strips
    }

    pub fn draw(
        &mut self,
        graph: &mut Graph,
        world: &World,
        terrain: &Terrain,
        scenery: &mut Scenery,
        strips: &[Strip],
        bindings: &Bindings,
    ) -> Result<()> {
        for Strip { cascade: index, texels, casters, is_retry } in strips {
            let cascade = self.cascades[*index].as_mut().expect("it was planned");
            match (is_retry, terrain.is_complete(casters)) {
                (true, false) => continue,
                (true, true) => cascade.rough = Rect::default(),
                (false, false) => cascade.rough = cascade.rough.hull(*texels),
                (false, true) => {}
            }
            cascade.mark_drawn(*texels);
            self.live.iter_mut().for_each(|live| live.outdate(*index, *texels));
            cascade.spoilt = Some(cascade.spoilt).filter(|spoilt| spoilt != texels).unwrap_or_default();
            let patches = terrain.patches(graph, world, casters)?;
            for (part, area) in cascade::unwrapped(*texels) {
                let view = cascade.view(casters.view.eye, part, self.exact);
                let bindings = bindings.clone().buffer(SLOT_VIEW, graph.stage(&[view.uniform()])?);
                let Lists { props, trees, .. } = scenery.lists(graph, world, &view, None, &bindings)?;
                let ground = DrawList { clear_depth: true, ..patches.draw(&self.casters, bindings) };
                let lists =
                    [ground].into_iter().chain(props).chain(trees).map(|list| DrawList { area: Some(area), ..list });
                let target = Attachment { image: self.image.clone(), layer: *index as u32, load: Load::Keep };
                graph.raster(NAMES[*index], None, Some(target), lists.collect());
            }
        }
        Ok(())
    }

    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    pub fn let_move(&mut self, device: &Arc<Device>, is_moving: bool) -> Result<()> {
        if is_moving != self.is_live() {
            self.live = is_moving.then(|| Live::new(device, &self.image)).transpose()?;
        }
        Ok(())
    }

    /// Of all the texels that were planned to be read.
    pub fn views(&self, eye: DVec3) -> impl Iterator<Item = (Onlooker, View)> {
        read(&self.cascades).map(move |(index, it)| (Onlooker::Cascade(index), it.view(eye, it.needed, self.exact)))
    }

    /// After `draw`, for `actors` that have been staged for the `views`.
    pub fn draw_moving(&mut self, graph: &mut Graph, eye: DVec3, actors: &mut Actors) -> Result<()> {
        let Some(live) = &mut self.live else { return Ok(()) };
        read(&self.cascades).try_for_each(|cascade| live.draw(graph, cascade, eye, actors, self.exact))
    }

    pub fn bind(&self, eye: DVec3, uniform: &mut layouts::Shadows, bindings: Bindings) -> Bindings {
        uniform.cascade_radii_m = Vec4::from(RADII_M.map(|radius| radius as f32));
        for (index, cascade) in self.cascades.iter().enumerate() {
            let Some(cascade) = cascade else { continue };
            uniform.cascade_from_relative[index] = cascade.lookup(eye);
            uniform.cascade_texels_m[index] = cascade.texel_m() as f32;
        }
        bindings.sampled(SLOT_CASCADES, self.live.as_ref().map_or(&self.image, |live| &live.image), &self.sampler)
    }
}

/// Those of which this frame reads any texels, with their numbers.
fn read(cascades: &[Option<Cascade>]) -> impl Iterator<Item = (usize, &Cascade)> {
    let made = cascades.iter().enumerate().filter_map(|(index, cascade)| Some((index, cascade.as_ref()?)));
    made.filter(|(_, cascade)| !cascade.needed.is_empty())
}

//! A colour image and a normal map over the whole terrain.

use anyhow::Result;
use glam::{DVec3, Vec3Swizzles, Vec4};
use image::RgbaImage;

use crate::gpu::{Sampler, SamplerDesc};
use crate::graph::{Bindings, Graph};
use crate::render::shaders::SLOT_DRAPES;
use crate::render::texture::{self, Content};
use crate::world::{self, Heights};

pub struct Drape {
    pub bindings: Bindings,
    /// The colour, and the normals.
    pub has: [bool; 2],
}

impl Drape {
    pub fn new(graph: &mut Graph, world::Drape { colour, normals }: &world::Drape) -> Result<Self> {
        let (sampler, nothing) = (Sampler::new(graph.device(), "drapes", SamplerDesc::LINEAR)?, RgbaImage::new(1, 1));
        let mut bindings = Bindings::default();
        for (slot, (name, texels, content)) in
            (SLOT_DRAPES..).zip([("drape", colour, Content::Colours), ("draped normals", normals, Content::Values)])
        {
            bindings = bindings.sampled(
                slot,
                &texture::upload_array(graph, name, &[texels.as_ref().unwrap_or(&nothing)], content)?,
                &sampler,
            );
        }
        Ok(Self { bindings, has: [colour, normals].map(Option::is_some) })
    }
}

/// A picture of the map's own size has a pixel's centre on each sample.
pub fn from_xz(heights: &Heights, eye: DVec3) -> Vec4 {
    let scale = (heights.size().as_dvec2() * heights.spacing_m(0)).recip();
    (scale.as_vec2(), ((eye.xz() + heights.spacing_m(0) / 2.0) * scale).as_vec2()).into()
}

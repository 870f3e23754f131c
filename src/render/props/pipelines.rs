//! The pipeline for each style of a model's batches.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::{Blend, DepthTest, Device, Pipeline, RasterDesc, Shader, vk};
use crate::render::canvas::Style;
use crate::render::shaders::*;
use crate::render::{DEPTH_FORMAT, SCENE_FORMAT, shadows};

/// A model need not be closed, so it casts with both its sides, and is moved back by the reach of the shadow filter.
const CASTER_BIAS_TEXELS: f32 = -2.0;

pub fn standing(device: &Arc<Device>, style: u32, show: Option<Style>) -> Result<Arc<Pipeline>> {
    pipeline(device, ("props", [&PROPS_MESH_VERT, &PROPS_CASTER_VERT]), style, show)
}

pub fn moving(device: &Arc<Device>, style: u32, show: Option<Style>) -> Result<Arc<Pipeline>> {
    pipeline(device, ("actors", [&ACTORS_MESH_VERT, &ACTORS_CASTER_VERT]), style, show)
}

fn pipeline(
    device: &Arc<Device>,
    (name, [mesh, caster]): (&str, [&'static Shader; 2]),
    style: u32,
    show: Option<Style>,
) -> Result<Arc<Pipeline>> {
    let has = |bits: u32| style & bits != 0;
    let shaders: &[&Shader] = match show {
        Some(_) if has(STYLE_CARD) => &[&IMPOSTORS_CARD_VERT, &PROPS_IMPOSTOR_FRAG],
        Some(_) => &[mesh, &PROPS_MESH_FRAG],
        None if has(STYLE_CARD) => &[&IMPOSTORS_CARD_VERT, &IMPOSTORS_CASTER_FRAG],
        None if has(STYLE_CUT_OUT) => &[mesh, &PROPS_CUT_OUT_FRAG],
        None => &[caster],
    };
    let mut desc = show.map_or(RasterDesc { slope_bias: CASTER_BIAS_TEXELS, ..shadows::CASTER_TARGET }, Style::target);
    if show.is_some() && !has(STYLE_DOUBLE_SIDED | STYLE_CARD) {
        desc.cull = vk::CullModeFlags::BACK;
    }
    if has(STYLE_DIM | STYLE_GLASS) {
        desc.colour = Some((SCENE_FORMAT, if has(STYLE_DIM) { Blend::Dim } else { Blend::Add }));
        desc.depth = Some((DEPTH_FORMAT, DepthTest::ReadOnly));
        // Glass comes after the samples have been resolved.
        desc.is_multisampled = false;
    }
    let is_soft = desc.is_multisampled && has(STYLE_CUT_OUT | STYLE_CARD);
    let name = format!(
        "{}, {}",
        if has(STYLE_CARD) { "prop impostors" } else { name },
        show.map_or("casting".into(), |style| format!("{:?}", style.show))
    );
    let constants = &[show.map_or(SHOW_LIT, |style| style.show as u32), style, 0, PROP_PORTRAIT_TEXELS, is_soft.into()];
    Pipeline::raster(device, &name, &RasterDesc { shaders, constants, ..desc })
}

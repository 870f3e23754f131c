//! The pipeline for each piece of a plant, in the camera's view or in a cascade.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::{Device, Pipeline, RasterDesc, Shader, vk};
use crate::render::canvas::Style;
use crate::render::objects::MadeOf;
use crate::render::shaders::*;
use crate::render::shadows;

/// In the order of drawing: near before far, and leaves before the bark that they hide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    Sprays,
    Cage,
    FullBark,
    Clumps,
    ReducedBark,
    Impostor,
}

impl Piece {
    pub const ALL: [Self; 6] =
        [Self::Sprays, Self::Cage, Self::FullBark, Self::Clumps, Self::ReducedBark, Self::Impostor];

    pub fn made_of(self) -> MadeOf {
        match self {
            Self::Cage => MadeOf::Patches,
            Self::Impostor => MadeOf::Cards,
            _ => MadeOf::Triangles,
        }
    }
}

pub fn pipeline(device: &Arc<Device>, style: u32, show: Option<Style>) -> Result<Arc<Pipeline>> {
    let piece = Piece::ALL[style as usize];
    let (form, layer) = match piece {
        Piece::Cage | Piece::FullBark => (FORM_FULL, LAYER_BARK),
        Piece::Sprays => (FORM_FULL, LAYER_SPRAY),
        Piece::ReducedBark => (FORM_REDUCED, LAYER_BARK),
        Piece::Clumps => (FORM_REDUCED, LAYER_CLUMP),
        Piece::Impostor => (FORM_IMPOSTOR, LAYER_CLUMP),
    };
    let shaders: &[&Shader] = match (piece, show) {
        (Piece::Impostor, Some(_)) => &[&IMPOSTORS_CARD_VERT, &FOREST_IMPOSTOR_FRAG],
        (Piece::Impostor, None) => &[&IMPOSTORS_CARD_VERT, &IMPOSTORS_CASTER_FRAG],
        (Piece::Cage, _) => &[&FOREST_CAGE_VERT, &FOREST_CAGE_TESC, &FOREST_CAGE_TESE, &FOREST_MESH_FRAG],
        (_, Some(_)) => &[&FOREST_MESH_VERT, &FOREST_MESH_FRAG],
        (_, None) if layer == LAYER_BARK => &[&FOREST_BARK_CASTER_VERT],
        (_, None) => &[&FOREST_LEAF_CASTER_VERT, &FOREST_LEAF_CASTER_FRAG],
    };
    // Like the terrain, bark casts with the side that faces away from the sun.
    let bark_cull = if show.is_some() { vk::CullModeFlags::BACK } else { vk::CullModeFlags::FRONT };
    let is_soft = layer != LAYER_BARK && show.is_some_and(|style| style.is_multisampled);
    let desc = RasterDesc {
        shaders,
        constants: &[
            show.map_or(SHOW_LIT, |style| style.show as u32),
            form,
            layer,
            TREE_PORTRAIT_TEXELS,
            is_soft.into(),
        ],
        cull: if layer == LAYER_BARK { bark_cull } else { vk::CullModeFlags::NONE },
        ..show.map_or(shadows::CASTER_TARGET, Style::target)
    };
    Pipeline::raster(
        device,
        &format!("tree {piece:?}, {}", show.map_or("casting".into(), |style| format!("{:?}", style.show))),
        &desc,
    )
}

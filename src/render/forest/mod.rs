//! Trees: tessellated cages and leafy twigs near the eye, plain meshes further off, and impostors to the horizon.

mod models;
mod pipelines;

use anyhow::Result;

use super::Quality;
use super::objects::impostors::{self, Sitter};
use super::objects::{Batch, Catalogue, Threshold, Wardrobe};
use super::shaders::*;
use crate::graph::Graph;
use crate::world::forest::TreeKind;
use crate::world::population::Kind;
use models::{Meshes, Models};
use pipelines::Piece;

/// The heights on the screen at which a plant changes form.
#[derive(Clone, Copy)]
struct Forms {
    tessellated: Option<Threshold>,
    /// All its leaves, on bark that is not tessellated.
    full: Threshold,
    /// Under this, it is an impostor.
    reduced: Threshold,
}

/// For a tree of 15 m at 1080p and 60°, the changes are over at 77 m and at 125 m, and bark is tessellated within 40 m.
const SEEN: Forms = Forms {
    tessellated: Some(Threshold::sudden(350.0)),
    full: Threshold { least_px: 180.0, fade: 0.15 },
    reduced: Threshold { least_px: 112.0, fade: 0.15 },
};
/// In a cascade's texels. Such a tree casts in full into the first cascade, and as an impostor into the others.
const CASTING: Forms = Forms { tessellated: None, full: Threshold::sudden(400.0), reduced: Threshold::sudden(220.0) };
/// Lavapipe corrupts an instance of more than 65,536 tessellated vertices.
const QUADS_PER_DRAW: u32 = 65_000 / (CAGE_MAX_LEVEL + 1).pow(2);

pub fn wardrobe(graph: &mut Graph, kinds: &[TreeKind], quality: Quality) -> Result<Wardrobe> {
    let models = Models::new(graph, kinds)?;
    let catalogues = [SEEN, CASTING].map(|forms| match quality {
        Quality::Reference => {
            catalogue(kinds, &models, Forms { full: Threshold::ALWAYS, reduced: Threshold::ALWAYS, ..forms })
        }
        _ => catalogue(kinds, &models, forms),
    });
    let sitters = Vec::from_iter(models.cards.iter().zip(&models.meshes).map(|(&card, meshes)| {
        let part = |(layer, elements)| ([FORM_FULL, layer], models.bindings.clone(), elements);
        Sitter {
            kind: card.portrait,
            card,
            parts: [LAYER_BARK, LAYER_SPRAY].into_iter().zip(meshes.full.clone()).map(part).collect(),
        }
    }));
    let shaders = [&FOREST_MESH_VERT, &FOREST_PORTRAIT_FRAG];
    let bindings =
        impostors::draw(graph, TREE_PORTRAIT_TEXELS, shaders, &models.indices, &sitters)?.and(&models.bindings);
    Ok(Wardrobe { catalogues, indices: models.indices, bindings, pipeline: pipelines::pipeline })
}

fn catalogue(kinds: &[TreeKind], models: &Models, thresholds: Forms) -> Catalogue {
    let mut catalogue = Catalogue::new(Piece::ALL.map(|piece| Batch::solid(piece.made_of(), piece as u32)).into());
    let cards = catalogue.far_cards(Piece::Impostor as usize);
    for (kind, Meshes { cage, full: [bark, sprays], reduced: [boughs, clumps] }) in kinds.iter().zip(&models.meshes) {
        let mut form = |threshold, parts: Vec<(Piece, _)>| {
            let bucket = catalogue.bucket(parts.into_iter().map(|(piece, elements)| (piece as usize, elements)));
            (threshold, vec![(bucket, Vec::new())])
        };
        let quads = (cage.start / 4..cage.end / 4).step_by(QUADS_PER_DRAW as usize);
        let quads = quads.map(|first| (Piece::Cage, first..(first + QUADS_PER_DRAW).min(cage.end / 4)));
        let sprays = (Piece::Sprays, sprays.clone());
        let mut forms =
            Vec::from_iter(thresholds.tessellated.map(|near| form(near, quads.chain([sprays.clone()]).collect())));
        forms.push(form(thresholds.full, vec![sprays, (Piece::FullBark, bark.clone())]));
        forms.push(form(
            thresholds.reduced,
            vec![(Piece::Clumps, clumps.clone()), (Piece::ReducedBark, boughs.clone())],
        ));
        forms.push((Threshold::ALWAYS, vec![(cards, Vec::new())]));
        catalogue.add_kind(kind.extent(), forms);
    }
    catalogue
}

//! Trees: tessellated cages and leafy twigs near the eye, plain meshes further off, and impostors to the horizon.

mod impostors;
mod models;
mod pipelines;
mod selection;

use std::ops::Range;

use anyhow::Result;
use glam::DVec2;

pub use selection::Selection;

use super::shaders::{CAGE_MAX_LEVEL, SLOT_CHOSEN, SLOT_FOREST};
use super::view::View;
use super::{Show, layouts};
use crate::gpu::{Draw, Variants};
use crate::graph::{Bindings, DrawList, Graph};
use crate::world::Forest;
use impostors::Impostors;
use models::{CARDS_PER_DRAW, Models};
use pipelines::Piece;
use selection::{Forms, Meshes};

/// For a tree of 15 m at 1080p and 60°, the changes are over at 60 m and at 125 m, and bark is tessellated within 40 m.
const SEEN: Forms = Forms { tessellated_px: 350.0, full_px: 230.0, reduced_px: 112.0, fade: 0.15 };
/// In a cascade's texels. Such a tree casts in full into the first cascade, and as an impostor into the others.
const CASTING: Forms = Forms { tessellated_px: f64::INFINITY, full_px: 400.0, reduced_px: 220.0, fade: 1e-3 };
/// Lavapipe corrupts an instance of more than 65,536 tessellated vertices.
const QUADS_PER_DRAW: u32 = 65_000 / (CAGE_MAX_LEVEL + 1).pow(2);

pub struct Trees {
    /// A world without plants has none, and pays for none.
    resources: Option<(Models, Impostors)>,
    pipelines: Variants<(Piece, Option<Show>)>,
}

impl Trees {
    pub fn new(graph: &mut Graph, forest: &Forest) -> Result<Self> {
        let resources = forest.all().map(|_| {
            let models = Models::new(graph, forest)?;
            Impostors::new(graph, forest.kinds(), &models).map(|impostors| (models, impostors))
        });
        Ok(Self { resources: resources.transpose()?, pipelines: Variants::default() })
    }

    pub fn select_visible(forest: &Forest, view: &View) -> Selection {
        Selection::new(forest, view, for_view(SEEN, view))
    }

    /// The camera's view, `seconds` into the wind.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        view: &View,
        selection: &Selection,
        show: Show,
        seconds: f64,
        bindings: &Bindings,
    ) -> Result<Vec<DrawList>> {
        // Every frequency of the wind is a whole number of tenths, so it repeats, and an f32 can follow it for ever.
        let seconds = (seconds % (10.0 * std::f64::consts::TAU)) as f32;
        let uniform = layouts::Forest { seconds, wind: 1.0, ..uniform(view, selection.forms) };
        let mut lists = Vec::new();
        for show in show.layers().filter(|show| *show != Show::Map) {
            lists.extend(self.lists(graph, selection, uniform, Some(show), bindings)?);
        }
        Ok(lists)
    }

    /// Part of a cascade, whose view is in `bindings`.
    pub fn cast(
        &mut self,
        graph: &mut Graph,
        forest: &Forest,
        view: &View,
        bindings: &Bindings,
    ) -> Result<Vec<DrawList>> {
        let forms = for_view(CASTING, view);
        self.lists(graph, &Selection::new(forest, view, forms), uniform(view, forms), None, bindings)
    }

    /// Near before far, and leaves before the bark that they hide.
    fn lists(
        &mut self,
        graph: &mut Graph,
        selection: &Selection,
        uniform: layouts::Forest,
        show: Option<Show>,
        bindings: &Bindings,
    ) -> Result<Vec<DrawList>> {
        let Some((models, impostors)) = self.resources.as_ref().filter(|_| !selection.impostors.is_empty()) else {
            return Ok(Vec::new());
        };
        let (chosen, mut draws) = mesh_draws(models, &selection.meshes);
        draws.push((Piece::Impostor, selection.impostors.iter().flat_map(card_draws).collect()));
        let mut bindings = impostors.bind(models.bind(bindings.clone())).buffer(SLOT_FOREST, graph.stage(&[uniform])?);
        if !chosen.is_empty() {
            bindings = bindings.buffer(SLOT_CHOSEN, graph.stage(&chosen)?);
        }
        let list = |(piece, draws): (Piece, Vec<Draw>)| {
            let pipeline = self.pipelines.get((piece, show), || pipelines::pipeline(graph.device(), piece, show))?;
            Ok(DrawList::new(&pipeline, bindings.clone(), (piece != Piece::Cage).then_some(&models.indices), draws))
        };
        draws.into_iter().filter(|(_, draws)| !draws.is_empty()).map(list).collect()
    }
}

/// The reference has every plant in full, at any distance.
fn for_view(forms: Forms, view: &View) -> Forms {
    if view.detail.exact { Forms { full_px: 1e-9, reduced_px: 1e-9, ..forms } } else { forms }
}

fn uniform(view: &View, forms: Forms) -> layouts::Forest {
    let eye_m = view.eye.as_vec3();
    layouts::Forest {
        eye_m,
        seconds: 0.0,
        eye_rest_m: (view.eye - eye_m.as_dvec3()).as_vec3(),
        wind: 0.0,
        form_px: DVec2::new(forms.full_px, forms.reduced_px).as_vec2(),
        fade: forms.fade as f32,
        _padding: 0.0,
    }
}

/// The plant of each instance, and a draw for each piece of each kind.
fn mesh_draws(models: &Models, meshes: &[Meshes]) -> (Vec<u32>, Vec<(Piece, Vec<Draw>)>) {
    let mut chosen = Vec::new();
    let mut draws = Vec::from(
        [Piece::Sprays, Piece::Cage, Piece::FullBark, Piece::Clumps, Piece::ReducedBark]
            .map(|piece| (piece, Vec::new())),
    );
    for (parts, meshes) in models.parts.iter().zip(meshes) {
        let [tessellated, full, reduced] = [&meshes.tessellated, &meshes.full, &meshes.reduced].map(|plants| {
            chosen.extend(plants);
            (chosen.len() - plants.len()) as u32..chosen.len() as u32
        });
        let mut add = |piece: Piece, elements: &Range<u32>, instances: &Range<u32>| {
            let list =
                &mut draws.iter_mut().find(|(known, _)| *known == piece).expect("every piece of a mesh is listed").1;
            let draw = Draw { elements: elements.clone(), instances: instances.clone(), vertex_offset: 0 };
            list.extend((!elements.is_empty() && !instances.is_empty()).then_some(draw));
        };
        add(Piece::Sprays, &parts.full[1], &(tessellated.start..full.end));
        for first in (parts.cage.start / 4..parts.cage.end / 4).step_by(QUADS_PER_DRAW as usize) {
            add(Piece::Cage, &(first..(first + QUADS_PER_DRAW).min(parts.cage.end / 4)), &tessellated);
        }
        add(Piece::FullBark, &parts.full[0], &full);
        add(Piece::Clumps, &parts.reduced[1], &reduced);
        add(Piece::ReducedBark, &parts.reduced[0], &reduced);
    }
    (chosen, draws)
}

/// A card's vertices have the plant's number times four, so a run needs no list of its plants.
fn card_draws(plants: &Range<usize>) -> impl Iterator<Item = Draw> {
    plants.clone().step_by(CARDS_PER_DRAW).map(|first| {
        let cards = (plants.end - first).min(CARDS_PER_DRAW) as u32;
        Draw { elements: 0..6 * cards, instances: 0..1, vertex_offset: 4 * first as i32 }
    })
}

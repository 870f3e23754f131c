//! Models: meshes with metallic-roughness materials, in levels of detail, and for the heaviest an impostor.

mod geometry;
mod materials;
mod pipelines;

use std::cmp::Reverse;
use std::mem::take;
use std::ops::Range;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::Vec3;

use super::objects::impostors::{self, Sitter};
use super::objects::{Batch, Catalogue, Gated, MadeOf, Sight, Stage, Threshold, Wardrobe};
use super::shaders::*;
use super::{Quality, layouts};
use crate::gpu::BufferSlice;
use crate::graph::{Bindings, Graph};
use crate::world::population::{Extent, Kind};
use crate::world::props::{Alpha, Prop, Props};
use geometry::{Geometry, Run};

/// A level gives way before its error is larger than this.
const ERROR_PX: f32 = 1.0;
const FADE: f32 = 0.15;
/// A model fades out as it shrinks from one pixel to half a pixel.
pub const SMALLEST_PX: f32 = 0.5;
const SMALLEST: Threshold = Threshold { least_px: SMALLEST_PX, fade: 1.0 };
/// By `Sight`: an object stands in its rest pose while all that its clips cover is less than this across.
const STILL_PX: [f32; 2] = [8.0, 4.0];
/// Under this size, a model that still has more than so many triangles is an impostor.
const IMPOSTOR_PX: f32 = 32.0;
const HEAVY_TRIANGLES: usize = 256;
/// The share of a surface that may blend, glow or be unlit, which an impostor cannot.
const MOST_UNPORTRAYED: f32 = 0.03;
/// Each takes 1.3 MiB.
const MOST_IMPOSTORS: usize = 64;
/// Each cluster has room in the GPU's lists for every object of its kind. Past this many in all, kinds go without.
const MOST_CLUSTER_ENTRIES: usize = 4 << 20;

/// Every kind's vertices and materials on the GPU, for those that stand and those that move alike.
pub struct Stock {
    /// Without its vertices and indices.
    geometry: Geometry,
    skins: Vec<Bindings>,
    indices: BufferSlice,
    bindings: Bindings,
}

impl Stock {
    pub fn new(graph: &mut Graph, kinds: &[Prop]) -> Result<Self> {
        let mut geometry = Geometry::new(kinds);
        let indices = graph.constant_buffer("prop indices", &take(&mut geometry.indices))?;
        let vertices = graph.constant_buffer("prop vertices", &take(&mut geometry.vertices))?;
        let skins = materials::upload(graph, &geometry.skins)?;
        Ok(Self { geometry, skins, indices, bindings: Bindings::default().buffer(SLOT_VERTICES, vertices) })
    }

    pub fn first_vertex(&self, kind: usize) -> u32 {
        self.geometry.first_vertices[kind]
    }

    /// For the objects that stand still. Those that play a clip are in it only while they are too small for that to show.
    pub fn wardrobe(&self, graph: &mut Graph, props: &Props, quality: Quality) -> Result<Wardrobe> {
        let (Self { geometry, skins, indices, .. }, mut bindings) = (self, self.bindings.clone());
        let (kinds, is_exact) = (props.kinds(), quality == Quality::Reference);
        let sitters = if is_exact { Vec::new() } else { sitters(kinds, geometry, skins, &bindings) };
        let mut cards = vec![layouts::Kind::zeroed(); kinds.len()];
        sitters.iter().for_each(|sitter| cards[sitter.kind as usize] = sitter.card);
        if !sitters.is_empty() {
            let shaders = [&PROPS_MESH_VERT, &PROPS_PORTRAIT_FRAG];
            let atlas = impostors::draw(graph, PROP_PORTRAIT_TEXELS, shaders, indices, &sitters)?;
            bindings = bindings.and(&atlas).buffer(SLOT_KINDS, graph.constant_buffer("prop cards", &cards)?);
        }

        let catalogues = [Sight::Camera, Sight::Sun].map(|sight| {
            let mut tailor = self.tailor(sight, sight == Sight::Camera);
            let card = (!sitters.is_empty()).then(|| tailor.catalogue.bucket([(tailor.card_batch, 0..6)]));
            let mut room = MOST_CLUSTER_ENTRIES;
            for (((prop, levels), card_of_kind), objects) in
                kinds.iter().zip(&geometry.runs).zip(&cards).zip(props.census())
            {
                let entries = objects as usize * levels.iter().flatten().filter(|run| run.cone.is_some()).count();
                let has_clusters = room.checked_sub(entries).inspect(|left| room = *left).is_some();
                let mut forms = match is_exact {
                    true => vec![(Threshold::ALWAYS, tailor.ungated(&levels[0]))],
                    false => tailor.forms(prop, levels, has_clusters, card.filter(|_| card_of_kind.radius_m > 0.0)),
                };
                if prop.playing().is_some() {
                    let least_px = playing_px(prop, sight, quality);
                    forms.retain(|(threshold, _)| threshold.least_px < least_px);
                    forms.insert(0, (Threshold::sudden(least_px), Vec::new()));
                }
                tailor.catalogue.add_kind(prop.extent(), forms);
            }
            tailor.catalogue
        });
        Ok(Wardrobe { catalogues, indices: indices.clone(), bindings, pipeline: pipelines::standing })
    }

    /// Gates and impostors hold only for a model that is upright and at rest, so these go without.
    pub fn moving_wardrobe(&self, kinds: &[Prop], quality: Quality) -> Wardrobe {
        let catalogues = [Sight::Camera, Sight::Sun].map(|sight| {
            let mut tailor = self.tailor(sight, false);
            for (prop, levels) in kinds.iter().zip(&self.geometry.runs) {
                let forms = match quality == Quality::Reference {
                    true => vec![(Threshold::ALWAYS, tailor.ungated(&levels[0]))],
                    false => tailor.forms(prop, levels, false, None),
                };
                tailor.catalogue.add_kind(prop.extent(), forms);
            }
            tailor.catalogue
        });
        let (indices, bindings) = (self.indices.clone(), self.bindings.clone());
        Wardrobe { catalogues, indices, bindings, pipeline: pipelines::moving }
    }

    fn tailor(&self, sight: Sight, has_gates: bool) -> Tailor {
        let (batches, by_skin) = batches(&self.geometry, &self.skins, sight);
        Tailor { card_batch: batches.len() - 1, catalogue: Catalogue::new(batches), by_skin, sight, has_gates }
    }
}

/// The size on the screen from which an object plays its kind's clip. A smaller one costs no more than a still one.
pub fn playing_px(prop: &Prop, sight: Sight, quality: Quality) -> f32 {
    let Extent { size_m, nearer_m, .. } = prop.extent();
    match quality {
        Quality::Reference => Threshold::ALWAYS.least_px,
        _ => (STILL_PX[sight as usize] * size_m / (2.0 * nearer_m)).max(SMALLEST_PX),
    }
}

/// The size on the screen under which a level may give way to the next.
fn least_px(prop: &Prop, level: usize) -> f32 {
    prop.levels.get(level + 1).map_or(0.0, |next| ERROR_PX * prop.extent().size_m / next.error_m / (1.0 + FADE))
}

fn level_at(prop: &Prop, size_px: f32) -> usize {
    (0..).find(|&level| least_px(prop, level) <= size_px).expect("the last level has no least size")
}

/// The heaviest kinds, but not those that a portrait cannot do justice to.
fn sitters(kinds: &[Prop], geometry: &Geometry, skins: &[Bindings], shared: &Bindings) -> Vec<Sitter> {
    let weight = |kind: &usize| kinds[*kind].levels[level_at(&kinds[*kind], IMPOSTOR_PX)].triangles();
    let is_plain = |kind: &usize| {
        kinds[*kind].share_of_area(|material| {
            material.alpha == Alpha::Blend || material.is_unlit || material.emissive != Vec3::ZERO
        }) < MOST_UNPORTRAYED
    };
    let mut heavy = Vec::from_iter((0..kinds.len()).filter(|kind| weight(kind) > HEAVY_TRIANGLES).filter(is_plain));
    heavy.sort_by_cached_key(|kind| Reverse(weight(kind)));
    let sitter = |(portrait, kind): (u32, usize)| {
        let Extent { reach_m, low_m, high_m, size_m, .. } = kinds[kind].extent();
        let height_m = (high_m - low_m).max(0.02 * size_m);
        let runs = &geometry.runs[kind][level_at(&kinds[kind], PROP_PORTRAIT_TEXELS as f32)];
        let parts = joined(
            runs.iter().filter(|run| geometry.skins[run.skin].has_solid).map(|run| (run.skin, run.elements.clone())),
        );
        let part = |(skin, elements): (usize, _)| {
            ([geometry.skins[skin].style(), 0], shared.clone().and(&skins[skin]), elements)
        };
        let card = layouts::Kind { height_m, radius_m: reach_m, skirt: 1.0, base_m: low_m, sway: 0.0, portrait };
        Sitter { kind: kind as u32, card, parts: parts.into_iter().map(part).collect() }
    };
    (0..).zip(heavy).take(MOST_IMPOSTORS).map(sitter).collect()
}

/// Ends with the batch of cards, and also gives each skin's batches. All that is opaque casts in one.
fn batches(geometry: &Geometry, bindings: &[Bindings], sight: Sight) -> (Vec<Batch>, Vec<Vec<usize>>) {
    let mut batches = vec![Batch::solid(MadeOf::Triangles, 0)];
    let by_skin = Vec::from_iter(geometry.skins.iter().zip(bindings).map(|(skin, bindings)| {
        if sight == Sight::Sun && skin.style() & STYLE_CUT_OUT == 0 {
            return vec![0];
        }
        let (first, has_glass) = (batches.len(), skin.has_glass() && sight == Sight::Camera);
        for (stage, bit, is_drawn) in [
            (Stage::Solid, 0, skin.has_solid),
            (Stage::Dim, STYLE_DIM, has_glass),
            (Stage::Glass, STYLE_GLASS, has_glass),
        ] {
            batches.extend(is_drawn.then(|| Batch {
                stage,
                bindings: bindings.clone(),
                ..Batch::solid(MadeOf::Triangles, skin.style() | bit)
            }));
        }
        (first..batches.len()).collect()
    }));
    batches.push(Batch::solid(MadeOf::Cards, STYLE_CARD));
    (batches, by_skin)
}

/// Joins neighbouring ranges that have the same key.
fn joined(ranges: impl Iterator<Item = (usize, Range<u32>)>) -> Vec<(usize, Range<u32>)> {
    let mut all = Vec::from_iter(ranges);
    all.sort_by_key(|(key, _)| *key);
    all.dedup_by(|(key, next), (last_key, last)| {
        let continues = key == last_key && last.end == next.start;
        last.end = if continues { next.end } else { last.end };
        continues
    });
    all
}

/// Fills one catalogue.
struct Tailor {
    catalogue: Catalogue,
    by_skin: Vec<Vec<usize>>,
    card_batch: usize,
    sight: Sight,
    has_gates: bool,
}

impl Tailor {
    fn bucket<'a>(&mut self, runs: impl Iterator<Item = &'a Run>) -> u32 {
        self.catalogue.bucket(joined(
            runs.flat_map(|run| self.by_skin[run.skin].iter().map(|&batch| (batch, run.elements.clone()))),
        ))
    }

    /// The cascades are kept while the camera moves, so they cannot follow the portals, and interiors cast nothing.
    fn ungated(&mut self, runs: &[Run]) -> Vec<Gated> {
        let is_seen = self.sight == Sight::Camera;
        vec![(self.bucket(runs.iter().filter(|run| is_seen || run.interior.is_none())), Vec::new())]
    }

    fn gated(&mut self, interiors: &[Vec<layouts::Gate>], runs: &[Run], has_clusters: bool) -> Vec<Gated> {
        let cone = |run: &Run| run.cone.filter(|_| has_clusters);
        let mut buckets = Vec::new();
        for runs in runs.chunk_by(|a, b| a.interior == b.interior) {
            let gates = runs[0].interior.map_or(Vec::new(), |interior| interiors[interior].clone());
            buckets.push((self.bucket(runs.iter().filter(|run| cone(run).is_none())), gates));
            for run in runs {
                buckets
                    .extend(cone(run).map(|cone| (self.bucket([run].into_iter()), vec![geometry::cluster_gate(cone)])));
            }
        }
        buckets
    }

    fn forms(
        &mut self,
        prop: &Prop,
        levels: &[Vec<Run>],
        has_clusters: bool,
        card: Option<u32>,
    ) -> Vec<(Threshold, Vec<Gated>)> {
        let interiors = self.has_gates.then(|| geometry::interior_gates(&prop.model));
        let last = level_at(prop, card.map_or(0.0, |_| IMPOSTOR_PX));
        let mut forms = Vec::from_iter(levels[..=last].iter().enumerate().map(|(level, runs)| {
            let least_px = if level < last { least_px(prop, level) } else { IMPOSTOR_PX };
            let threshold = match self.sight {
                Sight::Camera => Threshold { least_px, fade: FADE },
                Sight::Sun => Threshold::sudden(least_px),
            };
            match &interiors {
                Some(interiors) => (threshold, self.gated(interiors, runs, has_clusters)),
                None => (threshold, self.ungated(runs)),
            }
        }));
        match card {
            Some(card) => forms.push((SMALLEST, vec![(card, Vec::new())])),
            None => forms[last].0 = SMALLEST,
        }
        forms
    }
}

//! What trees and props have in common: a population on the GPU, and the choice of what each view draws of it. The
//! recording strategy decides who chooses: the CPU (`listed`) or compute shaders (`indirect`).

mod catalogue;
pub mod impostors;
mod indirect;
mod listed;
mod pyramid;

use std::sync::Arc;

use anyhow::Result;
use glam::Vec2;
use rayon::prelude::*;

pub use catalogue::{Batch, Catalogue, Gated, MadeOf, Stage, Threshold, card_indices};
pub use pyramid::Pyramid;

use super::canvas::Style;
use super::shaders::{SLOT_CHOSEN, SLOT_OBJECTS};
use super::view::View;
use super::{Show, Strategy, layouts};
use crate::gpu::{BufferSlice, Device, Pipeline, Variants};
use crate::graph::{Bindings, DrawList, Draws, Graph, RecordStrategy};
use crate::math::Aabb;
use crate::world::Object;
use crate::world::population::{Kind, Population, Stand};
use indirect::Culler;

/// For a rough idea of what a view sees, stands are split until they span less than this angle, in radians.
const COARSE_ANGLE: f64 = 1.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Camera,
    Sun,
}

/// For a batch's own style and the view's. Without a `Style`, it casts shadows.
type MakePipeline = fn(&Arc<Device>, u32, Option<Style>) -> Result<Arc<Pipeline>>;

/// What a feature supplies to have its population drawn.
pub struct Wardrobe {
    /// By `Sight`.
    pub catalogues: [Catalogue; 2],
    pub indices: BufferSlice,
    /// The vertices, textures and so on.
    pub bindings: Bindings,
    pub pipeline: MakePipeline,
}

/// The list of the objects that a view has chosen, and each batch's draws of them.
type Chosen = (BufferSlice, Vec<Draws>);

pub struct Crowd {
    wardrobe: Wardrobe,
    objects: BufferSlice,
    instancing: bool,
    culler: Option<Culler>,
    pipelines: Variants<(u32, Option<Style>)>,
}

impl Crowd {
    /// A population without objects has none, and pays for none. An `earlier` one of the same kinds lends all but its objects.
    pub fn new<K: Kind>(
        graph: &mut Graph,
        name: &'static str,
        population: &Population<K>,
        Strategy { record, instancing, .. }: Strategy,
        earlier: Option<Self>,
        dress: impl FnOnce(&mut Graph) -> Result<Wardrobe>,
    ) -> Result<Option<Self>> {
        if population.objects().is_empty() {
            return Ok(earlier);
        }
        let (wardrobe, culler, pipelines) = match earlier {
            Some(Self { wardrobe, culler, pipelines, .. }) => (wardrobe, culler, pipelines),
            None => (dress(graph)?, None, Variants::default()),
        };
        let objects = population.objects().par_iter().with_min_len(4096).map(layouts::Object::from);
        let objects = graph.constant_buffer(name, &Vec::from_par_iter(objects))?;
        let culler = (record == RecordStrategy::Indirect)
            .then(|| Culler::new(graph, population, &wardrobe.catalogues, instancing, culler));
        Ok(Some(Self { wardrobe, objects, instancing, culler: culler.transpose()?.flatten(), pipelines }))
    }

    /// The draws of the view that is in `bindings`, for a pass that must be declared before the next call. Without a
    /// `show`, they cast shadows.
    pub fn lists(
        &mut self,
        graph: &mut Graph,
        population: &Population<impl Kind>,
        view: &View,
        show: Option<Style>,
        bindings: &Bindings,
    ) -> Result<Vec<(Stage, DrawList)>> {
        let sight = Sight::of(show);
        let Some(all) = population.all().filter(|all| view.sees(&all.bounds)) else { return Ok(Vec::new()) };
        let (catalogue, bindings) =
            (&self.wardrobe.catalogues[sight as usize], bindings.clone().buffer(SLOT_OBJECTS, self.objects.clone()));
        let chosen = match &self.culler {
            Some(culler) => {
                let largest_px = graph.culling(|| largest_px(all, view));
                culler.cull(graph, sight, largest_px, &bindings)
            }
            None => {
                let (chosen, batches) = graph
                    .culling(|| listed::cull(graph, catalogue, (population.objects(), all), view, self.instancing));
                (graph.stage(&chosen)?, batches.into_iter().map(Draws::Listed).collect())
            }
        };
        self.wardrobe.lists(graph, &mut self.pipelines, show, bindings, chosen)
    }
}

impl Sight {
    fn of(show: Option<Style>) -> Self {
        if show.is_some() { Self::Camera } else { Self::Sun }
    }
}

impl Wardrobe {
    /// For objects that are in no population: each is a number, a kind and a size on the screen. Gates are ignored.
    pub fn choose(
        &self,
        graph: &mut Graph,
        show: Option<Style>,
        sizes: impl Iterator<Item = (usize, u32, f32)>,
        instancing: bool,
    ) -> Result<Option<Chosen>> {
        let catalogue = &self.catalogues[Sight::of(show) as usize];
        let Some((chosen, batches)) = graph.culling(|| listed::of_sizes(catalogue, sizes, instancing)) else {
            return Ok(None);
        };
        Ok(Some((graph.stage(&chosen)?, batches.into_iter().map(Draws::Listed).collect())))
    }

    /// `bindings` hold the view and the objects.
    pub fn lists(
        &self,
        graph: &Graph,
        pipelines: &mut Variants<(u32, Option<Style>)>,
        show: Option<Style>,
        bindings: Bindings,
        (chosen, batches): Chosen,
    ) -> Result<Vec<(Stage, DrawList)>> {
        let catalogue = &self.catalogues[Sight::of(show) as usize];
        let (bindings, mut lists) = (bindings.and(&self.bindings).buffer(SLOT_CHOSEN, chosen), Vec::new());
        let mut list = |batch: &Batch, show, draws: Draws| {
            let pipeline = pipelines.get((batch.style, show), || (self.pipeline)(graph.device(), batch.style, show))?;
            let indices = (batch.made_of != MadeOf::Patches).then_some(&self.indices);
            anyhow::Ok((batch.stage, DrawList::new(&pipeline, bindings.clone().and(&batch.bindings), indices, draws)))
        };
        let batches = Vec::from_iter(catalogue.batches.iter().zip(batches).filter(|(_, draws)| draws.calls() > 0));
        if let Some(under) = show.and_then(|style| style.layers().next()).filter(|under| Some(*under) != show) {
            for (batch, draws) in &batches {
                lists.push(list(batch, Some(under), draws.clone())?);
            }
        }
        // The debug views have no use for what can be seen through.
        for (batch, draws) in batches
            .into_iter()
            .filter(|(batch, _)| batch.stage == Stage::Solid || show.is_some_and(|style| style.show == Show::Lit))
        {
            lists.push(list(batch, show, draws)?);
        }
        Ok(lists)
    }
}

/// No object of `stand` that `view` sees is larger on the screen.
fn largest_px(stand: &Stand, view: &View) -> f32 {
    if !view.sees(&stand.bounds) {
        return 0.0;
    }
    let distance_m = stand.bounds.distance_to(view.eye);
    match parts_of(stand, distance_m) {
        Some([a, b]) => largest_px(a, view).max(largest_px(b, view)),
        None => 1.01 * stand.largest_m / view.detail.footprint_m(distance_m) as f32,
    }
}

fn parts_of(stand: &Stand, distance_m: f64) -> Option<&[Stand; 2]> {
    stand.halves.as_deref().filter(|_| stand.bounds.size().max_element() > COARSE_ANGLE * distance_m)
}

/// Adds boxes around the objects of `stand` that `view` may see within `range_m`.
pub fn find_receivers(stand: &Stand, view: &View, range_m: f64, receivers: &mut Vec<Aabb>) {
    let distance_m = stand.bounds.distance_to(view.eye);
    if distance_m < range_m && view.sees(&stand.bounds) {
        match parts_of(stand, distance_m) {
            Some(halves) => halves.iter().for_each(|half| find_receivers(half, view, range_m, receivers)),
            None => receivers.push(stand.bounds),
        }
    }
}

impl From<&Object> for layouts::Object {
    fn from(&Object { position, yaw_degrees, scale, kind }: &Object) -> Self {
        Self { position, scale, turn: Vec2::from_angle(yaw_degrees.to_radians()), kind, _padding: 0 }
    }
}

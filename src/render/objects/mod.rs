//! What trees and props have in common: a population on the GPU, and the choice of what each view draws of it. The
//! recording strategy decides who chooses: the CPU (`listed`) or compute shaders (`indirect`).

mod catalogue;
mod indirect;
mod listed;
mod pyramid;

use std::sync::Arc;

use anyhow::Result;
use glam::Vec2;

pub use catalogue::{Catalogue, MadeOf, Threshold, card_indices};
pub use listed::FIRST_OBJECT;
pub use pyramid::Pyramid;

use super::shaders::{SLOT_CHOSEN, SLOT_OBJECTS};
use super::view::View;
use super::{Show, Strategy, layouts};
use crate::gpu::{BufferSlice, Device, Pipeline, Variants};
use crate::graph::{Bindings, DrawList, Draws, Graph, RecordStrategy};
use crate::math::Aabb;
use crate::world::Object;
use crate::world::population::{Kind, Population, Stand};
use indirect::Culler;

/// Stands are split until they span less than this angle, in radians, to find where shadows may fall.
const RECEIVER_ANGLE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Camera,
    Sun,
}

/// For a batch, by its number. Without a `Show`, it casts shadows.
type MakePipeline = fn(&Arc<Device>, usize, Option<Show>) -> Result<Arc<Pipeline>>;

/// What a feature supplies to have its population drawn.
pub struct Wardrobe {
    /// By `Sight`.
    pub catalogues: [Catalogue; 2],
    pub indices: BufferSlice,
    /// The vertices, textures and so on.
    pub bindings: Bindings,
    pub pipeline: MakePipeline,
}

pub struct Crowd {
    wardrobe: Wardrobe,
    objects: BufferSlice,
    instancing: bool,
    culler: Option<Culler>,
    pipelines: Variants<(usize, Option<Show>)>,
}

impl Crowd {
    /// A population without objects has none, and pays for none.
    pub fn new<K: Kind>(
        graph: &mut Graph,
        name: &'static str,
        population: &Population<K>,
        Strategy { record, instancing, .. }: Strategy,
        dress: impl FnOnce(&mut Graph, &[K]) -> Result<Wardrobe>,
    ) -> Result<Option<Self>> {
        if population.objects().is_empty() {
            return Ok(None);
        }
        let wardrobe = dress(graph, population.kinds())?;
        let objects =
            graph.constant_buffer(name, &Vec::from_iter(population.objects().iter().map(layouts::Object::from)))?;
        let culler = (record == RecordStrategy::Indirect)
            .then(|| Culler::new(graph, population, &wardrobe.catalogues, instancing));
        Ok(Some(Self { wardrobe, objects, instancing, culler: culler.transpose()?, pipelines: Variants::default() }))
    }

    /// The draws of the view that is in `bindings`, for a pass that must be declared before the next call. Without a
    /// `show`, they cast shadows.
    pub fn lists(
        &mut self,
        graph: &mut Graph,
        population: &Population<impl Kind>,
        view: &View,
        show: Option<Show>,
        bindings: &Bindings,
    ) -> Result<Vec<DrawList>> {
        let sight = if show.is_some() { Sight::Camera } else { Sight::Sun };
        let Some(all) = population.all().filter(|all| view.sees(&all.bounds)) else { return Ok(Vec::new()) };
        let (catalogue, bindings) =
            (&self.wardrobe.catalogues[sight as usize], bindings.clone().buffer(SLOT_OBJECTS, self.objects.clone()));
        let (chosen, batches) = match &self.culler {
            Some(culler) => culler.cull(graph, sight, &bindings),
            None => {
                let (chosen, batches) = graph
                    .culling(|| listed::cull(graph, catalogue, (population.objects(), all), view, self.instancing));
                // Vulkan has no empty buffers.
                let chosen = graph.stage(if chosen.is_empty() { &[FIRST_OBJECT] } else { &chosen[..] })?;
                (chosen, batches.into_iter().map(Draws::Listed).collect())
            }
        };

        let (bindings, mut lists) = (bindings.and(&self.wardrobe.bindings).buffer(SLOT_CHOSEN, chosen), Vec::new());
        let mut list = |batch: usize, show, draws: Draws| {
            let pipeline =
                self.pipelines.get((batch, show), || (self.wardrobe.pipeline)(graph.device(), batch, show))?;
            let indices = (catalogue.batches[batch].made_of != MadeOf::Patches).then_some(&self.wardrobe.indices);
            anyhow::Ok(DrawList::new(&pipeline, bindings.clone(), indices, draws))
        };
        let batches = Vec::from_iter(batches.into_iter().enumerate().filter(|(_, draws)| draws.calls() > 0));
        if let Some(under) = show.and_then(Show::under) {
            for (batch, draws) in &batches {
                lists.push(list(*batch, Some(under), draws.clone())?);
            }
        }
        for (batch, draws) in batches {
            lists.push(list(batch, show, draws)?);
        }
        Ok(lists)
    }
}

/// Adds boxes around the objects of `stand` that `view` may see within `range_m`.
pub fn find_receivers(stand: &Stand, view: &View, range_m: f64, receivers: &mut Vec<Aabb>) {
    let distance_m = stand.bounds.distance_to(view.eye);
    if distance_m < range_m && view.sees(&stand.bounds) {
        match stand.halves.as_deref().filter(|_| stand.bounds.size().max_element() > RECEIVER_ANGLE * distance_m) {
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

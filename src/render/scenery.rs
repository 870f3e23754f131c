//! Everything that stands on the ground.

use anyhow::Result;

use super::actors::{Actors, Onlooker};
use super::canvas::Style;
use super::objects::{self, Crowd, Stage};
use super::props::Stock;
use super::view::View;
use super::{Quality, Strategy, forest};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::Aabb;
use crate::world::{Dirty, World};

/// A view's draws.
#[derive(Default)]
pub struct Lists {
    pub props: Vec<DrawList>,
    pub trees: Vec<DrawList>,
    pub actors: Vec<DrawList>,
    pub dim: Vec<DrawList>,
    pub glass: Vec<DrawList>,
}

pub struct Scenery {
    /// Made when a model is first drawn.
    stock: Option<Stock>,
    pub actors: Actors,
    props: Option<Crowd>,
    trees: Option<Crowd>,
    strategy: Strategy,
    quality: Quality,
}

impl Scenery {
    pub fn new(graph: &mut Graph, world: &World, strategy: Strategy, quality: Quality) -> Result<Self> {
        let actors = Actors::new(quality, strategy.instancing);
        let mut scenery = Self { stock: None, actors, props: None, trees: None, strategy, quality };
        scenery.follow(graph, world, &Dirty { props: true, trees: true, ..Dirty::default() }).map(|()| scenery)
    }

    pub fn follow(&mut self, graph: &mut Graph, world: &World, dirty: &Dirty) -> Result<()> {
        let (World { props, forest, .. }, strategy, quality) = (world, self.strategy, self.quality);
        if dirty.prop_kinds {
            self.stock = None;
            self.actors.forget();
        }
        if dirty.props || dirty.prop_kinds {
            self.actors.roster.follow(world);
            let earlier = self.props.take().filter(|_| !dirty.prop_kinds);
            self.props = Crowd::new(graph, "props", props, strategy, earlier, |graph| {
                stocked(&mut self.stock, graph, world)?.wardrobe(graph, props, quality)
            })?;
        }
        if dirty.trees || dirty.tree_kinds {
            let earlier = self.trees.take().filter(|_| !dirty.tree_kinds);
            self.trees = Crowd::new(graph, "plants", forest, strategy, earlier, |graph| {
                forest::wardrobe(graph, forest.kinds(), quality)
            })?;
        }
        Ok(())
    }

    /// See `Actors::stage`.
    pub fn stage(&mut self, graph: &mut Graph, world: &World, views: &[(Onlooker, View)], seconds: f64) -> Result<()> {
        let stock = stocked(&mut self.stock, graph, world)?;
        self.actors.stage(graph, (world, stock), views, seconds)
    }

    /// Of what stands still.
    pub fn is_empty(&self) -> bool {
        self.props.is_none() && self.trees.is_none()
    }

    /// Boxes around what `view` may see within `range_m`.
    pub fn receivers(&self, world: &World, view: &View, range_m: f64) -> Vec<Aabb> {
        let mut receivers = Vec::new();
        for all in world.props.all().into_iter().chain(world.forest.all()) {
            objects::find_receivers(all, view, range_m, &mut receivers);
        }
        self.actors.roster.find_receivers(world, view, range_m, &mut receivers);
        receivers
    }

    /// See `Crowd::lists`. Shadows are kept, so they get nothing that moves from here.
    pub fn lists(
        &mut self,
        graph: &mut Graph,
        world: &World,
        view: &View,
        show: Option<Style>,
        bindings: &Bindings,
    ) -> Result<Lists> {
        let props =
            self.props.as_mut().map(|props| props.lists(graph, &world.props, view, show, bindings)).transpose()?;
        let trees =
            self.trees.as_mut().map(|trees| trees.lists(graph, &world.forest, view, show, bindings)).transpose()?;
        let mut lists =
            Lists { trees: trees.into_iter().flatten().map(|(_, list)| list).collect(), ..Lists::default() };
        let actors = show.map(|_| self.actors.lists(graph, (Onlooker::Camera, view), show, bindings)).transpose()?;
        for (solid, drawn) in [(&mut lists.props, props), (&mut lists.actors, actors)] {
            for (stage, list) in drawn.into_iter().flatten() {
                match stage {
                    Stage::Solid => solid.push(list),
                    Stage::Dim => lists.dim.push(list),
                    Stage::Glass => lists.glass.push(list),
                }
            }
        }
        Ok(lists)
    }
}

fn stocked<'a>(stock: &'a mut Option<Stock>, graph: &mut Graph, world: &World) -> Result<&'a Stock> {
    let made = stock.take().map_or_else(|| Stock::new(graph, world.props.kinds()), Ok)?;
    Ok(stock.insert(made))
}

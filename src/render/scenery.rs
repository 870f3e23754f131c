//! Everything that stands on the ground.

use anyhow::Result;

use super::canvas::Style;
use super::objects::{self, Crowd, Stage};
use super::view::View;
use super::{Quality, Strategy, forest, props};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::Aabb;
use crate::world::{Dirty, World};

/// A view's draws.
#[derive(Default)]
pub struct Lists {
    pub props: Vec<DrawList>,
    pub trees: Vec<DrawList>,
    pub dim: Vec<DrawList>,
    pub glass: Vec<DrawList>,
}

pub struct Scenery {
    props: Option<Crowd>,
    trees: Option<Crowd>,
    strategy: Strategy,
    quality: Quality,
}

impl Scenery {
    pub fn new(graph: &mut Graph, world: &World, strategy: Strategy, quality: Quality) -> Result<Self> {
        let mut scenery = Self { props: None, trees: None, strategy, quality };
        scenery.follow(graph, world, &Dirty { props: true, trees: true, ..Dirty::default() }).map(|()| scenery)
    }

    pub fn follow(&mut self, graph: &mut Graph, World { props, forest, .. }: &World, dirty: &Dirty) -> Result<()> {
        let Self { strategy, quality, .. } = *self;
        if dirty.props || dirty.prop_kinds {
            let earlier = self.props.take().filter(|_| !dirty.prop_kinds);
            self.props =
                Crowd::new(graph, "props", props, strategy, earlier, |graph| props::wardrobe(graph, props, quality))?;
        }
        if dirty.trees || dirty.tree_kinds {
            let earlier = self.trees.take().filter(|_| !dirty.tree_kinds);
            self.trees = Crowd::new(graph, "plants", forest, strategy, earlier, |graph| {
                forest::wardrobe(graph, forest.kinds(), quality)
            })?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.props.is_none() && self.trees.is_none()
    }

    /// Boxes around what `view` may see within `range_m`.
    pub fn receivers(world: &World, view: &View, range_m: f64) -> Vec<Aabb> {
        let mut receivers = Vec::new();
        for all in world.props.all().into_iter().chain(world.forest.all()) {
            objects::find_receivers(all, view, range_m, &mut receivers);
        }
        receivers
    }

    /// See `Crowd::lists`.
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
        for (stage, list) in props.into_iter().flatten() {
            match stage {
                Stage::Solid => lists.props.push(list),
                Stage::Dim => lists.dim.push(list),
                Stage::Glass => lists.glass.push(list),
            }
        }
        Ok(lists)
    }
}

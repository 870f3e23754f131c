//! Models that move. They have the props' vertices, materials and levels of detail, but are listed anew in each frame:
//! once for all views, and posed once for them all.

mod rigs;
mod roster;
mod sieve;

use anyhow::Result;
use glam::{Vec2, Vec3A};

use super::canvas::Style;
use super::objects::{Sight, Stage, Wardrobe};
use super::props::{self, SMALLEST_PX, Stock};
use super::shaders::SLOT_OBJECTS;
use super::view::View;
use super::{Quality, layouts};
use crate::gpu::Variants;
use crate::graph::{Bindings, DrawList, Graph};
use crate::world::{Prop, World};
use rigs::Rigs;
use roster::{Mover, Roster};
use sieve::{Sieve, Sphere};

/// In one frame. They take 48 MiB.
const MOST_MOVERS: usize = 1 << 20;
/// Under this size in the picture, copies whose clips are within a moment of each other share one pose.
const SHARING_PX: f32 = 48.0;

/// A prop begins to play a little before it ceases to stand, so that no rounding can leave it in neither list.
const OVERLAP: f32 = 0.9999;

/// Whose view it is.
#[derive(Clone, Copy)]
pub enum Onlooker {
    Camera,
    Cascade(usize),
}

pub struct Actors {
    pub roster: Roster,
    troupe: Option<Troupe>,
    pipelines: Variants<(u32, Option<Style>)>,
    quality: Quality,
    instancing: bool,
}

/// All that takes the device's memory. It is there only while something moves.
struct Troupe {
    wardrobe: Wardrobe,
    rigs: Rigs,
    /// By `Sight`, the least size at which any kind of prop plays.
    playing_px: [f32; 2],
    /// This frame's, in the order of their buffer.
    movers: Vec<Seen>,
    staged: Vec<layouts::Actor>,
    bindings: Bindings,
}

struct Seen {
    sphere: Sphere,
    kind: u32,
    /// A bit for each onlooker.
    by: u8,
}

impl Troupe {
    fn new(graph: &mut Graph, kinds: &[Prop], stock: &Stock, quality: Quality) -> Result<Self> {
        let playing_px = [Sight::Camera, Sight::Sun].map(|sight| {
            let playing = kinds.iter().filter(|prop| prop.playing().is_some());
            playing.map(|prop| OVERLAP * props::playing_px(prop, sight, quality)).fold(f32::MAX, f32::min)
        });
        let (wardrobe, (movers, staged, bindings)) = (stock.moving_wardrobe(kinds, quality), Default::default());
        Ok(Self { wardrobe, rigs: Rigs::new(graph, kinds, stock)?, playing_px, movers, staged, bindings })
    }
}

impl Onlooker {
    fn sight(self) -> Sight {
        if matches!(self, Self::Camera) { Sight::Camera } else { Sight::Sun }
    }

    fn bit(self) -> u8 {
        match self {
            Self::Camera => 1,
            Self::Cascade(index) => 2 << index,
        }
    }
}

impl Actors {
    pub fn new(quality: Quality, instancing: bool) -> Self {
        Self { roster: Roster::default(), troupe: None, pipelines: Variants::default(), quality, instancing }
    }

    /// Frees all that it holds on the device, which the next `stage` makes again.
    pub fn forget(&mut self) {
        self.troupe = None;
    }

    /// Finds what `views` see, of which the camera's comes first, and declares the pass that poses it.
    pub fn stage(
        &mut self,
        graph: &mut Graph,
        (world, stock): (&World, &Stock),
        views: &[(Onlooker, View)],
        seconds: f64,
    ) -> Result<()> {
        let Troupe { rigs, playing_px, movers, staged, bindings, .. } = match &mut self.troupe {
            Some(troupe) => troupe,
            none => none.insert(Troupe::new(graph, world.props.kinds(), stock, self.quality)?),
        };
        let (quality, eye, is_exact) = (self.quality, views[0].1.eye, self.quality == Quality::Reference);
        let sieves = Vec::from_iter(views.iter().map(|(onlooker, view)| (*onlooker, Sieve::new(view))));
        let lookouts =
            Vec::from_iter(views.iter().map(|(onlooker, view)| (view, playing_px[onlooker.sight() as usize])));
        movers.clear();
        staged.clear();
        let mut admit = |Mover { kind, prop, placement, sphere, mix, is_prop }: Mover| {
            let least_px = [Sight::Camera, Sight::Sun].map(|sight| match is_prop {
                true => OVERLAP * props::playing_px(prop, sight, quality),
                false => {
                    if is_exact {
                        0.0
                    } else {
                        SMALLEST_PX
                    }
                }
            });
            let sees = |(onlooker, sieve): &&(Onlooker, Sieve)| {
                sieve.touches(&sphere) && sieve.size_px(&sphere) > least_px[onlooker.sight() as usize]
            };
            let by = sieves.iter().filter(sees).map(|(onlooker, _)| onlooker.bit()).sum();
            if by != 0 && movers.len() < MOST_MOVERS {
                let may_share = !is_exact && sieves[0].1.size_px(&sphere) < SHARING_PX;
                movers.push(Seen { sphere, kind, by });
                staged.push(layouts::Actor {
                    rotation: placement.rotation.into(),
                    position: (placement.position - eye).as_vec3(),
                    scale: placement.scale,
                    first_joint: mix.map_or(-1, |mix| rigs.pose((kind, prop), &mix, may_share)),
                    skin_offset: rigs.skin_offset(kind),
                    _padding: Vec2::ZERO,
                });
            }
        };
        graph.culling(|| self.roster.visit(world, &lookouts, seconds, &mut admit));
        *bindings = rigs.finish(graph)?.buffer(SLOT_OBJECTS, graph.stage(staged)?);
        Ok(())
    }

    /// The middle, relative to the eye, and the radius of all that `onlooker` was found to see.
    pub fn spheres(&self, onlooker: Onlooker) -> impl Iterator<Item = (Vec3A, f32)> {
        let seen = self.troupe.iter().flat_map(|troupe| &troupe.movers).filter(move |it| it.by & onlooker.bit() != 0);
        seen.map(|it| (it.sphere.centre, it.sphere.radius_m))
    }

    /// The draws of a view that is `onlooker`'s, or a part of it. Without a `show`, they cast shadows.
    pub fn lists(
        &mut self,
        graph: &mut Graph,
        (onlooker, view): (Onlooker, &View),
        show: Option<Style>,
        bindings: &Bindings,
    ) -> Result<Vec<(Stage, DrawList)>> {
        let Some(Troupe { wardrobe, movers, bindings: own, .. }) = &self.troupe else { return Ok(Vec::new()) };
        let sieve = Sieve::new(view);
        let seen = movers.iter().enumerate().filter(|(_, it)| it.by & onlooker.bit() != 0 && sieve.touches(&it.sphere));
        let sizes = seen.map(|(number, it)| (number, it.kind, sieve.size_px(&it.sphere)));
        let Some(chosen) = wardrobe.choose(graph, show, sizes, self.instancing)? else { return Ok(Vec::new()) };
        wardrobe.lists(graph, &mut self.pipelines, show, bindings.clone().and(own), chosen)
    }
}

//! Grass near the eye. The CPU lists the plots in view, a compute shader grows their tufts, and one draw raises the blades.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DAffine3, DQuat, DVec3, IVec2, UVec3, Vec3Swizzles};

use super::canvas::Style;
use super::layouts::{self, rows};
use super::shaders::*;
use super::terrain::{Selection, Terrain};
use super::view::View;
use super::{GroundStyle, Shot, Show};
use crate::gpu::{BufferSlice, Draw, Pipeline, RasterDesc, Variants};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::{Aabb, Rect};
use crate::world::World;
use crate::world::population::Stand;

const PLOT: f64 = PLOT_M as f64;
/// Every tuft is drawn until a pixel is this wide, but no further off than this.
const WHOLE_FOOTPRINT_M: f64 = 0.0072;
const MOST_WHOLE_M: f64 = 9.0;
/// Past this many, the farthest plots go without.
const MOST_TUFTS: u32 = 40 * TUFTS_PER_INSTANCE;
/// Around the ground at a plot's middle, for its slope and its blades.
const PLOT_MARGIN: DVec3 = DVec3::new(0.6, 3.0, 0.6);
/// A model that is this wide both ways has no grass under it.
const LEAST_CLEARING_M: f64 = 2.2;
const BLADE: [u32; 9] = [0, 1, 2, 2, 1, 3, 2, 3, 4];

#[derive(Default)]
pub struct Grass {
    /// From the first frame with any in view.
    tools: Option<Tools>,
    pipelines: Variants<Style>,
}

struct Tools {
    sow: Arc<Pipeline>,
    tufts: BufferSlice,
    indices: BufferSlice,
    /// Each kind of model's own bounds.
    footings: Vec<Aabb>,
}

impl Grass {
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        world: &World,
        (terrain, ground): (&Terrain, &Selection),
        shot: &Shot,
        bindings: &Bindings,
    ) -> Result<Vec<DrawList>> {
        let (view, is_plain) = (&ground.view, shot.ground == GroundStyle::Palette || world.drape.colour.is_some());
        if !shot.grass || is_plain || shot.show == Show::Map {
            return Ok(Vec::new());
        }
        let whole_m = (WHOLE_FOOTPRINT_M / view.detail.footprint_per_m).min(MOST_WHOLE_M);
        let plots = graph.culling(|| plots(world, terrain, ground, whole_m));
        let Some(count) = plots.last().map(|plot| plot.first + plot.count) else { return Ok(Vec::new()) };
        let tools = self.tools.take().map_or_else(|| Tools::new(graph, world, terrain), Ok)?;
        let Tools { sow, tufts, indices, footings } = self.tools.insert(tools);

        let mut meadow = layouts::Meadow { whole_m: whole_m as f32, ..Zeroable::zeroed() };
        let mut clearings = Vec::new();
        world.props.all().iter().for_each(|all| {
            find_clearings(world, footings, all, view, whole_m * f64::from(GRASS_REACH), &mut clearings)
        });
        clearings.sort_by(|a, b| a.translation.length().total_cmp(&b.translation.length()));
        for (shared, clearing) in meadow.clearings.iter_mut().zip(clearings) {
            (*shared, meadow.clearing_count) = (rows(clearing.inverse()), meadow.clearing_count + 1);
        }
        let bindings = bindings.clone().buffer(SLOT_TUFTS, tufts.clone());
        let jobs =
            bindings.clone().buffer(SLOT_JOBS, graph.stage(&plots)?).buffer(SLOT_PARAMETERS, graph.stage(&[meadow])?);
        graph.compute("grass sowing", sow, jobs, UVec3::new(plots.len() as u32, 1, 1));

        let draw = |tufts: u32, instances| Draw {
            elements: 0..tufts * TUFT_BLADES * BLADE.len() as u32,
            instances,
            vertex_offset: 0,
        };
        let full = count / TUFTS_PER_INSTANCE;
        let draws = [draw(TUFTS_PER_INSTANCE, 0..full), draw(count % TUFTS_PER_INSTANCE, full..full + 1)];
        let list = |style: Style| {
            let desc = RasterDesc {
                shaders: &[&GRASS_BLADE_VERT, &GRASS_BLADE_FRAG],
                constants: &[style.show as u32],
                ..style.target()
            };
            let pipeline = self.pipelines.get(style, || Pipeline::raster(graph.device(), "grass", &desc))?;
            Ok(DrawList::new(&pipeline, bindings.clone(), Some(indices), draws.to_vec()))
        };
        Style::of(shot).layers().map(list).collect()
    }
}

impl Tools {
    fn new(graph: &mut Graph, world: &World, terrain: &Terrain) -> Result<Self> {
        let blades =
            (0..TUFTS_PER_INSTANCE * TUFT_BLADES).flat_map(|blade| BLADE.map(|corner| blade * BLADE_VERTICES + corner));
        let footing = |model: &crate::world::props::Model| Aabb {
            min: model.bounds().min - model.origin,
            max: model.bounds().max - model.origin,
        };
        Ok(Self {
            sow: Pipeline::specialised(graph.device(), &GRASS_SOW_COMP, &terrain.constants(Show::Lit))?,
            tufts: graph.scratch_buffer("grass tufts", MOST_TUFTS as usize * size_of::<layouts::Tuft>())?,
            indices: graph.constant_buffer("grass indices", &Vec::from_iter(blades))?,
            footings: world.props.kinds().iter().map(|prop| footing(&prop.model)).collect(),
        })
    }
}

/// Nearest first, each with as many tufts as its nearest corner needs.
fn plots(world: &World, terrain: &Terrain, ground: &Selection, whole_m: f64) -> Vec<layouts::Plot> {
    let (view, heights, reach_m) = (&ground.view, &world.heights, whole_m * f64::from(GRASS_REACH));
    let Some(near) =
        ground.bounds().copied().filter(|bounds| bounds.distance_to(view.eye) < reach_m).reduce(Aabb::hull)
    else {
        return Vec::new();
    };
    let (from, to) = (near.min.max(view.eye - reach_m).xz() / PLOT, near.max.min(view.eye + reach_m).xz() / PLOT);
    let around = |cell: IVec2, [low_m, high_m]: [f64; 2]| Aabb {
        min: (cell.as_dvec2() * PLOT).extend(low_m).xzy() - PLOT_MARGIN,
        max: ((cell + 1).as_dvec2() * PLOT).extend(high_m).xzy() + PLOT_MARGIN,
    };
    let displaced_m = (heights.finest_level()..0).map(|level| f64::from(heights.displacement_at(level))).sum::<f64>();
    let is_seen = |bounds: &Aabb| bounds.distance_to(view.eye) < reach_m && view.sees(bounds);
    let cells = Rect { min: from.floor().as_ivec2(), max: to.ceil().as_ivec2() }.cells();
    let mut seen =
        Vec::from_iter(cells.filter(|cell| is_seen(&around(*cell, [near.min.y, near.max.y]))).filter_map(|cell| {
            let height_m = heights.height_at_hand(0, (cell.as_dvec2() + 0.5) * PLOT);
            let bounds = Some(around(cell, [height_m - displaced_m, height_m + displaced_m]))
                .filter(is_seen)
                .filter(|bounds| world.water_m < Some(bounds.max.y))?;
            Some((
                Aabb { min: bounds.min + PLOT_MARGIN.with_y(0.0), max: bounds.max - PLOT_MARGIN.with_y(0.0) }
                    .distance_to(view.eye),
                cell,
            ))
        }));
    seen.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut total = 0;
    let plots = seen.into_iter().filter_map(|(distance_m, cell)| {
        let corner_m = cell.as_dvec2() * PLOT;
        let place = terrain.place_of(world, ground, corner_m, PLOT)?;
        let count = (f64::from(PLOT_TUFTS) * (whole_m / distance_m.max(whole_m)).powi(2)).ceil() as u32;
        total += count;
        let seed = cell.x.wrapping_mul(40_503).wrapping_add(cell.y.wrapping_mul(9_973_001));
        Some(layouts::Plot {
            corner_m: (corner_m - view.eye.xz()).as_vec2(),
            seed,
            first: total - count,
            count,
            ..place
        })
    });
    plots.take_while(|plot| plot.first + plot.count <= MOST_TUFTS).collect()
}

/// Adds the transform from a box of -1 to 1 to each large model nearby, relative to the eye.
fn find_clearings(
    world: &World,
    footings: &[Aabb],
    stand: &Stand,
    view: &View,
    reach_m: f64,
    found: &mut Vec<DAffine3>,
) {
    if f64::from(stand.largest_m) < LEAST_CLEARING_M
        || stand.bounds.distance_to(view.eye) > reach_m
        || !view.sees(&stand.bounds)
    {
        return;
    }
    if let Some(halves) = &stand.halves {
        return halves.iter().for_each(|half| find_clearings(world, footings, half, view, reach_m, found));
    }
    for object in &world.props.objects()[stand.objects.clone()] {
        let (footing, scale) = (footings[object.kind as usize], f64::from(object.scale));
        if scale * footing.size().xz().min_element() >= LEAST_CLEARING_M {
            let turn = DQuat::from_rotation_y(f64::from(object.yaw_degrees).to_radians());
            let middle = object.position.as_dvec3() + turn * (scale * footing.centre()) - view.eye;
            // Blades from a little below would still come up through its floor.
            found.push(DAffine3::from_scale_rotation_translation(
                scale * footing.size() / 2.0 + 0.4 * DVec3::Y,
                turn,
                middle,
            ));
        }
    }
}

//! Culling on the GPU. For each view, one pass fills the buckets and one turns them into draws, so the CPU's work does
//! not depend on the number of objects. Every bucket has room for all the objects that could go into it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::UVec3;
use rayon::prelude::*;

use super::{Catalogue, Chosen, Sight};
use crate::gpu::{Buffer, BufferSlice, INDIRECT_COMMAND_BYTES, IndirectDraws, Location, Pipeline, vk};
use crate::graph::{Bindings, Draws, Graph};
use crate::math::Aabb;
use crate::render::layouts::{Group, Part, Piece};
use crate::render::shaders::*;
use crate::world::population::{Kind, Population};

/// In a row of a dispatch, on any device.
const MOST_GROUPS: u32 = 65_535;

/// In all buckets together: enough for the largest forest, and 64 MiB.
const MOST_ENTRIES: u64 = 16 << 20;
const _: () = assert!(MOST_ENTRIES <= FIRST_UNLISTED as u64);

/// One catalogue on the GPU.
struct Tables {
    bindings: Bindings,
    parts: u32,
    batches: Vec<BatchRoom>,
    /// The lengths that the shared buffers need.
    entries: u64,
    commands: u64,
    counts: u64,
}

/// Where a batch's draws are written.
struct BatchRoom {
    commands: Range<u64>,
    /// The number of their count.
    counter: u64,
    /// No object that is smaller on the screen has a part in it.
    least_px: f32,
}

/// All views use the same buffers, one after the other.
pub struct Culler {
    /// By `Sight`.
    tables: [Tables; 2],
    groups: BufferSlice,
    chosen: BufferSlice,
    counts: BufferSlice,
    commands: BufferSlice,
    cull: Arc<Pipeline>,
    write_commands: Arc<Pipeline>,
}

impl Culler {
    /// It takes over the pipelines and buffers of an `earlier` one. There is none if the lists would be too long; the
    /// CPU's are only as long as what is seen.
    pub fn new(
        graph: &mut Graph,
        population: &Population<impl Kind>,
        catalogues: &[Catalogue; 2],
        instancing: bool,
        earlier: Option<Self>,
    ) -> Result<Option<Self>> {
        use vk::BufferUsageFlags as Usage;
        let (census, device) = (population.census(), graph.device().clone());
        let rooms = catalogues.each_ref().map(|catalogue| room_in_buckets(catalogue, &census));
        if rooms.iter().any(|room| room.iter().sum::<u64>() > MOST_ENTRIES) {
            return Ok(None);
        }
        let mut tables = |sight: usize| Tables::new(graph, &catalogues[sight], &rooms[sight], instancing);
        let tables = [tables(0)?, tables(1)?];
        let most = |length: fn(&Tables) -> u64| tables.iter().map(length).fold(1, u64::max);
        let command_bytes = INDIRECT_COMMAND_BYTES * most(|tables| tables.commands);
        if command_bytes > device.limits().max_storage_buffer_range.into() {
            return Ok(None);
        }

        let extents = Vec::from_iter(population.kinds().iter().map(Kind::extent));
        let groups = Vec::from_par_iter(population.objects().par_chunks(CULL_GROUP as usize).map(|group| {
            let bounds = group.iter().map(|object| object.bounds(&extents[object.kind as usize])).reduce(Aabb::hull);
            let Aabb { min, max } = bounds.expect("no chunk is empty");
            // A metre covers the rounding to f32.
            Group { low: (min - 1.0).as_vec3().extend(0.0), high: (max + 1.0).as_vec3().extend(0.0) }
        }));
        let buffer = |name, bytes: u64, usage, own: fn(&Self) -> &BufferSlice| {
            let new = || Buffer::new(&device, name, bytes, Usage::STORAGE_BUFFER | usage, Location::GpuOnly);
            let kept = earlier.as_ref().map(own).filter(|buffer| (bytes..4 * bytes).contains(&buffer.size));
            kept.cloned().map_or_else(|| new().map(|buffer| buffer.whole()), Ok)
        };
        let (cull, write_commands) = match &earlier {
            Some(Self { cull, write_commands, .. }) => (cull.clone(), write_commands.clone()),
            None => {
                (Pipeline::compute(&device, &OBJECTS_CULL_COMP)?, Pipeline::compute(&device, &OBJECTS_COMMANDS_COMP)?)
            }
        };
        let counting = Usage::INDIRECT_BUFFER | Usage::TRANSFER_DST;
        Ok(Some(Self {
            groups: graph.constant_buffer("object groups", &groups)?,
            chosen: buffer("chosen objects", 4 * most(|tables| tables.entries), Usage::empty(), |own| &own.chosen)?,
            counts: buffer("draw counts", 4 * most(|tables| tables.counts), counting, |own| &own.counts)?,
            commands: buffer("draw commands", command_bytes, Usage::INDIRECT_BUFFER, |own| &own.commands)?,
            cull,
            write_commands,
            tables,
        }))
    }

    /// Declares the passes for the view, objects and occluder in `bindings`, unless nothing of `largest_px` is drawn at
    /// all. Returns the chosen objects and each batch's draws, which hold until the next call.
    pub fn cull(&self, graph: &mut Graph, sight: Sight, largest_px: f32, bindings: &Bindings) -> Chosen {
        let tables = &self.tables[sight as usize];
        let draws = Vec::from_iter(tables.batches.iter().map(|BatchRoom { commands, counter, least_px }| {
            let [start, end] = [commands.start, commands.end].map(|command| command * INDIRECT_COMMAND_BYTES);
            if start == end || largest_px <= *least_px {
                return Draws::Listed(Vec::new());
            }
            let (commands, count) = (self.commands.part(start, end - start), self.counts.part(4 * counter, 4));
            Draws::Indirect(IndirectDraws { commands, count })
        }));
        if draws.iter().all(|draws| draws.calls() == 0) {
            return (self.chosen.clone(), draws);
        }
        let bindings = (bindings.clone().and(&tables.bindings))
            .buffer(SLOT_GROUPS, self.groups.clone())
            .buffer(SLOT_CHOSEN, self.chosen.clone())
            .buffer(SLOT_COUNTS, self.counts.clone())
            .buffer(SLOT_TARGET, self.commands.clone());
        let groups = (self.groups.size / size_of::<Group>() as u64) as u32;
        graph.zero_buffer("clear counts", self.counts.clone());
        graph.compute(["cull", "cull casters"][sight as usize], &self.cull, bindings.clone(), UVec3::new(groups, 1, 1));
        graph.compute(
            "write draws",
            &self.write_commands,
            bindings,
            UVec3::new(tables.parts.min(MOST_GROUPS), tables.parts.div_ceil(MOST_GROUPS), 1),
        );
        (self.chosen.clone(), draws)
    }
}

/// `census` has the number of objects of each kind.
fn room_in_buckets(catalogue: &Catalogue, census: &[u32]) -> Vec<u64> {
    let mut room = vec![0; catalogue.buckets as usize];
    for (shape, &objects) in catalogue.shapes.iter().zip(census) {
        let pieces = catalogue.forms_of(shape).iter().flat_map(|form| catalogue.pieces_of(form));
        pieces.for_each(|piece| room[piece.bucket as usize] += u64::from(objects));
    }
    room
}

impl Tables {
    fn new(graph: &mut Graph, catalogue: &Catalogue, room: &[u64], instancing: bool) -> Result<Self> {
        let mut least_px = vec![f32::INFINITY; room.len()];
        for form in &catalogue.forms {
            for piece in catalogue.pieces_of(form) {
                least_px[piece.bucket as usize] = form.least_px.min(least_px[piece.bucket as usize]);
            }
        }
        let starts = Vec::from_iter(room.iter().scan(0, |end, room| Some(std::mem::replace(end, *end + *room as u32))));
        let pieces = Vec::from_iter(
            catalogue.pieces.iter().map(|piece| Piece { first_entry: starts[piece.bucket as usize], ..*piece }),
        );

        let (mut parts, mut batches, mut commands) = (Vec::new(), Vec::new(), 0);
        for (counter, batch) in (catalogue.buckets..).zip(&catalogue.batches) {
            let (first_command, objects_per_draw) = (commands, batch.made_of.objects_per_draw(instancing));
            for (bucket, elements) in &batch.parts {
                commands += room[*bucket as usize].div_ceil(objects_per_draw.into());
                parts.push(Part {
                    made_of: batch.made_of as u32,
                    first_element: elements.start,
                    elements: elements.len() as u32,
                    objects_per_draw,
                    bucket: *bucket,
                    first_entry: starts[*bucket as usize],
                    counter,
                    first_command: first_command as u32,
                });
            }
            batches.push(BatchRoom {
                commands: first_command..commands,
                counter: counter.into(),
                least_px: batch
                    .parts
                    .iter()
                    .map(|(bucket, _)| least_px[*bucket as usize])
                    .fold(f32::INFINITY, f32::min),
            });
        }
        let bindings = Bindings::default()
            .buffer(SLOT_SHAPES, graph.constant_buffer("object shapes", &catalogue.shapes)?)
            .buffer(SLOT_FORMS, graph.constant_buffer("object forms", &catalogue.forms)?)
            .buffer(SLOT_PIECES, graph.constant_buffer("object pieces", &pieces)?)
            .buffer(SLOT_GATES, graph.constant_buffer("object gates", &catalogue.gates)?)
            .buffer(SLOT_PARTS, graph.constant_buffer("object parts", &parts)?);
        let (entries, counts) = (room.iter().sum(), (room.len() + batches.len()) as u64);
        Ok(Self { bindings, parts: parts.len() as u32, batches, entries, commands, counts })
    }
}

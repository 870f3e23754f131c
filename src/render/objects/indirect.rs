//! Culling on the GPU. For each view, one pass fills the buckets and one turns them into draws, so the CPU's work does
//! not depend on the number of objects. Every bucket has room for all the objects that could go into it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::UVec3;

use super::{Catalogue, Sight};
use crate::gpu::{Buffer, BufferSlice, INDIRECT_COMMAND_BYTES, IndirectDraws, Location, Pipeline, vk};
use crate::graph::{Bindings, Draws, Graph};
use crate::math::Aabb;
use crate::render::layouts::{Group, Part, Piece};
use crate::render::shaders::*;
use crate::world::population::{Kind, Population};

/// In a row of a dispatch, on any device.
const MOST_GROUPS: u32 = 65_535;

/// One catalogue on the GPU.
struct Tables {
    bindings: Bindings,
    parts: u32,
    /// For each batch that has parts: its first command, how many there can be, and the number of their count.
    batches: Vec<Option<[u64; 3]>>,
    /// The lengths that the shared buffers need.
    entries: u64,
    commands: u64,
    counts: u64,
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
    /// It takes over the pipelines of an `earlier` one.
    pub fn new(
        graph: &mut Graph,
        population: &Population<impl Kind>,
        catalogues: &[Catalogue; 2],
        instancing: bool,
        earlier: Option<Self>,
    ) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let extents = Vec::from_iter(population.kinds().iter().map(Kind::extent));
        let census = population.census();
        let groups = Vec::from_iter(population.objects().chunks(CULL_GROUP as usize).map(|group| {
            let bounds = group.iter().map(|object| object.bounds(&extents[object.kind as usize])).reduce(Aabb::hull);
            let Aabb { min, max } = bounds.expect("no chunk is empty");
            // A metre covers the rounding to f32.
            Group { low: (min - 1.0).as_vec3().extend(0.0), high: (max + 1.0).as_vec3().extend(0.0) }
        }));
        let [seen, casting] = catalogues;
        let tables =
            [Tables::new(graph, seen, &census, instancing)?, Tables::new(graph, casting, &census, instancing)?];

        let device = graph.device().clone();
        let buffer = |name, length: fn(&Tables) -> u64, unit: u64, usage| {
            let (bytes, most) =
                (unit * tables.iter().map(length).fold(1, u64::max), device.limits().max_storage_buffer_range);
            ensure!(
                bytes <= most.into(),
                "{name} would take {} MiB, past this device's {} MiB; use fewer objects, --instancing on, or another --record",
                bytes >> 20,
                most >> 20
            );
            Ok(Buffer::new(&device, name, bytes, Usage::STORAGE_BUFFER | usage, Location::GpuOnly)?.whole())
        };
        let (cull, write_commands) = match earlier {
            Some(Self { cull, write_commands, .. }) => (cull, write_commands),
            None => {
                (Pipeline::compute(&device, &OBJECTS_CULL_COMP)?, Pipeline::compute(&device, &OBJECTS_COMMANDS_COMP)?)
            }
        };
        Ok(Self {
            groups: graph.constant_buffer("object groups", &groups)?,
            chosen: buffer("chosen objects", |tables| tables.entries, 4, Usage::empty())?,
            counts: buffer("draw counts", |tables| tables.counts, 4, Usage::INDIRECT_BUFFER | Usage::TRANSFER_DST)?,
            commands: buffer(
                "draw commands",
                |tables| tables.commands,
                INDIRECT_COMMAND_BYTES,
                Usage::INDIRECT_BUFFER,
            )?,
            cull,
            write_commands,
            tables,
        })
    }

    /// Declares the passes for the view, objects and occluder in `bindings`. Returns the chosen objects and each
    /// batch's draws, which hold until the next call.
    pub fn cull(&self, graph: &mut Graph, sight: Sight, bindings: &Bindings) -> (BufferSlice, Vec<Draws>) {
        let tables = &self.tables[sight as usize];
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
        let draws = tables.batches.iter().map(|batch| match *batch {
            Some([first, most, counter]) => Draws::Indirect(IndirectDraws {
                commands: self.commands.part(first * INDIRECT_COMMAND_BYTES, most * INDIRECT_COMMAND_BYTES),
                count: self.counts.part(4 * counter, 4),
            }),
            None => Draws::Listed(Vec::new()),
        });
        (self.chosen.clone(), draws.collect())
    }
}

impl Tables {
    /// `census` has the number of objects of each kind.
    fn new(graph: &mut Graph, catalogue: &Catalogue, census: &[u32], instancing: bool) -> Result<Self> {
        let mut room = vec![0; catalogue.buckets as usize];
        for (shape, objects) in catalogue.shapes.iter().zip(census) {
            let pieces = catalogue.forms_of(shape).iter().flat_map(|form| catalogue.pieces_of(form));
            pieces.for_each(|piece| room[piece.bucket as usize] += objects);
        }
        let starts = Vec::from_iter(room.iter().scan(0, |end, room| Some(std::mem::replace(end, *end + room))));
        let pieces = Vec::from_iter(
            catalogue.pieces.iter().map(|piece| Piece { first_entry: starts[piece.bucket as usize], ..*piece }),
        );

        let (mut parts, mut batches, mut commands) = (Vec::new(), Vec::new(), 0);
        for (counter, batch) in (catalogue.buckets..).zip(&catalogue.batches) {
            let (first_command, objects_per_draw) = (commands, batch.made_of.objects_per_draw(instancing));
            for (bucket, elements) in &batch.parts {
                commands += u64::from(room[*bucket as usize].div_ceil(objects_per_draw));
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
            batches.push((commands > first_command).then_some([
                first_command,
                commands - first_command,
                counter.into(),
            ]));
        }
        let bindings = Bindings::default()
            .buffer(SLOT_SHAPES, graph.constant_buffer("object shapes", &catalogue.shapes)?)
            .buffer(SLOT_FORMS, graph.constant_buffer("object forms", &catalogue.forms)?)
            .buffer(SLOT_PIECES, graph.constant_buffer("object pieces", &pieces)?)
            .buffer(SLOT_GATES, graph.constant_buffer("object gates", &catalogue.gates)?)
            .buffer(SLOT_PARTS, graph.constant_buffer("object parts", &parts)?);
        let (entries, counts) = (room.iter().copied().map(u64::from).sum(), (room.len() + batches.len()) as u64);
        Ok(Self { bindings, parts: parts.len() as u32, batches, entries, commands, counts })
    }
}

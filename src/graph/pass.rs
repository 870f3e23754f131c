//! What a pass is, and the accesses that follow from it.

use std::sync::Arc;

use glam::UVec3;
use parking_lot::Mutex;
use vk::{AccessFlags2 as Mask, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::barriers;
use crate::gpu::{
    Access, Attachment, Barrier, Buffer, BufferSlice, Descriptor, Draw, History, Image, IndirectDraws, Load, Pipeline,
    Sampler, vk,
};
use crate::math::Rect;

/// Resources by shader slot. A pipeline takes the slots that it uses and ignores the rest.
#[derive(Clone, Default)]
pub struct Bindings(Option<Arc<Link>>);

/// Every list of draws adds a little to what a whole view binds, so copies share all that came before.
enum Link {
    Slot(u32, Descriptor, Bindings),
    /// The first wins.
    Both(Bindings, Bindings),
}

impl Bindings {
    /// Every binding number is below this.
    pub const SLOTS: usize = 64;

    /// Uniforms or storage, as the shader declares. A later binding of a slot replaces an earlier one.
    pub fn buffer(self, slot: u32, buffer: BufferSlice) -> Self {
        self.with(slot, Descriptor::Buffer(buffer))
    }

    /// For a `sampler2D` or its like.
    pub fn sampled(self, slot: u32, image: &Arc<Image>, sampler: &Arc<Sampler>) -> Self {
        self.with(slot, Descriptor::Sampled(image.clone(), sampler.clone()))
    }

    /// One mip, for an `image2D` or its like.
    pub fn storage(self, slot: u32, image: &Arc<Image>, mip: u32) -> Self {
        self.with(slot, Descriptor::Storage { image: image.clone(), mip })
    }

    /// Those of `other` win.
    pub fn and(self, other: &Self) -> Self {
        if other.0.is_none() { self } else { Self(Some(Arc::new(Link::Both(other.clone(), self)))) }
    }

    fn with(self, slot: u32, descriptor: Descriptor) -> Self {
        Self(Some(Arc::new(Link::Slot(slot, descriptor, self))))
    }

    /// One walk finds them all.
    pub(super) fn table(&self) -> Table<'_> {
        let mut table = Table([None; Bindings::SLOTS]);
        self.fill(&mut table);
        table
    }

    fn fill<'a>(&'a self, table: &mut Table<'a>) {
        let mut next = self;
        while let Some(link) = next.0.as_deref() {
            let (Link::Slot(.., rest) | Link::Both(_, rest)) = link;
            match link {
                Link::Slot(index, descriptor, _) => _ = table.0[*index as usize].get_or_insert(descriptor),
                Link::Both(first, _) => first.fill(table),
            }
            next = rest;
        }
    }
}

pub(super) struct Table<'a>([Option<&'a Descriptor>; Bindings::SLOTS]);

impl<'a> Table<'a> {
    pub fn at(&self, slot: u32) -> &'a Descriptor {
        self.0[slot as usize].unwrap_or_else(|| panic!("a shader uses slot {slot}, which its pass does not bind"))
    }
}

/// Who lists the draws.
#[derive(Clone)]
pub enum Draws {
    /// The CPU.
    Listed(Vec<Draw>),
    /// A compute shader.
    Indirect(IndirectDraws),
}

impl Draws {
    /// The number of `vkCmdDraw*` calls.
    pub fn calls(&self) -> usize {
        match self {
            Self::Listed(draws) => draws.len(),
            Self::Indirect(_) => 1,
        }
    }
}

impl From<Vec<Draw>> for Draws {
    fn from(draws: Vec<Draw>) -> Self {
        Self::Listed(draws)
    }
}

/// Draws that share a pipeline and bindings. They are data so that the recording strategy can choose who issues them.
pub struct DrawList {
    /// It must suit the pass's attachments.
    pub pipeline: Arc<Pipeline>,
    /// A slot that the pipeline uses and this lacks is a panic.
    pub bindings: Bindings,
    /// The viewport. Without one it is the whole target.
    pub area: Option<Rect>,
    /// Whether to reset the area's depth first.
    pub clear_depth: bool,
    /// Without them, the draws count vertices.
    pub indices: Option<BufferSlice>,
    /// With none, the list is skipped.
    pub draws: Draws,
}

impl DrawList {
    /// Over the whole target, keeping its depth.
    pub fn new(
        pipeline: &Arc<Pipeline>,
        bindings: Bindings,
        indices: Option<&BufferSlice>,
        draws: impl Into<Draws>,
    ) -> Self {
        let (indices, draws) = (indices.cloned(), draws.into());
        Self { pipeline: pipeline.clone(), bindings, area: None, clear_depth: false, indices, draws }
    }

    /// One draw. With no instances, none.
    pub fn instanced(pipeline: &Arc<Pipeline>, bindings: Bindings, vertex_count: u32, instance_count: u32) -> Self {
        let draw = Draw { elements: 0..vertex_count, instances: 0..instance_count, vertex_offset: 0 };
        Self::new(pipeline, bindings, None, Vec::from_iter((instance_count > 0).then_some(draw)))
    }

    /// One triangle that covers the target.
    pub fn full_screen(pipeline: &Arc<Pipeline>, bindings: Bindings) -> Self {
        Self::instanced(pipeline, bindings, 3, 1)
    }
}

pub(super) enum Work {
    Raster { colour: Option<Attachment>, depth: Option<Attachment>, lists: Vec<DrawList> },
    Compute { pipeline: Arc<Pipeline>, bindings: Bindings, groups: UVec3 },
    Upload { image: Arc<Image>, parts: Vec<(u32, u32, BufferSlice)>, area: Option<Rect> },
    FillBuffer { source: BufferSlice, target: BufferSlice },
    ZeroBuffer(BufferSlice),
    FillMips(Arc<Image>),
    Download { image: Arc<Image>, layer: u32, target: BufferSlice },
    Present(Arc<Image>),
}

/// Everything that one pass does to one resource.
pub(super) struct Use<R> {
    pub resource: Arc<R>,
    pub access: Access,
    /// The pass does not need what was there before.
    discards: bool,
    pub barrier: Option<Barrier>,
}

pub(super) struct Uses<R>(pub Vec<Use<R>>);

impl<R> Uses<R> {
    fn add(&mut self, resource: &Arc<R>, access: Access, discards: bool) {
        match self.0.iter_mut().find(|known| Arc::ptr_eq(&known.resource, resource)) {
            Some(known) => known.access = barriers::combine(known.access, access),
            None => self.0.push(Use { resource: resource.clone(), access, discards, barrier: None }),
        }
    }

    fn plan(&mut self, history_of: impl Fn(&R) -> &Mutex<History>) {
        for Use { resource, access, discards, barrier } in &mut self.0 {
            *barrier = barriers::before(&mut history_of(resource).lock(), *access, *discards);
        }
    }

    pub fn barriers(&self) -> impl Iterator<Item = (&R, Barrier)> {
        self.0.iter().filter_map(|entry| Some((&*entry.resource, entry.barrier?)))
    }
}

pub(super) struct Pass {
    pub name: &'static str,
    pub work: Work,
    pub images: Uses<Image>,
    pub buffers: Uses<Buffer>,
}

impl Pass {
    pub fn new(name: &'static str, work: Work) -> Self {
        let (mut images, mut buffers) = (Uses(Vec::new()), Uses(Vec::new()));
        match &work {
            Work::Raster { colour, depth, lists } => {
                for (attachment, access) in [(colour, Access::COLOUR_TARGET), (depth, Access::DEPTH_TARGET)] {
                    if let Some(Attachment { image, load, .. }) = attachment {
                        images.add(image, access, *load != Load::Keep && image.desc.layers.is_none());
                    }
                }
                for list in lists.iter().filter(|list| list.draws.calls() > 0) {
                    add_bound(&list.pipeline, &list.bindings, &mut images, &mut buffers);
                    let read = |stages, mask| Access { stages, mask, layout: Layout::UNDEFINED };
                    if let Some(indices) = &list.indices {
                        buffers.add(&indices.buffer, read(Stage::VERTEX_INPUT, Mask::INDEX_READ), false);
                    }
                    if let Draws::Indirect(IndirectDraws { commands, count }) = &list.draws {
                        for slice in [commands, count] {
                            buffers.add(&slice.buffer, read(Stage::DRAW_INDIRECT, Mask::INDIRECT_COMMAND_READ), false);
                        }
                    }
                }
            }
            Work::Compute { pipeline, bindings, .. } => add_bound(pipeline, bindings, &mut images, &mut buffers),
            Work::Upload { image, .. } | Work::FillMips(image) => images.add(image, Access::TRANSFER_WRITE, false),
            Work::FillBuffer { target, .. } | Work::ZeroBuffer(target) => {
                buffers.add(&target.buffer, Access { layout: Layout::UNDEFINED, ..Access::TRANSFER_WRITE }, false)
            }
            Work::Download { image, .. } => images.add(image, Access::TRANSFER_READ, false),
            Work::Present(image) => {
                images.add(
                    image,
                    Access { stages: Stage::ALL_COMMANDS, mask: Mask::NONE, layout: Layout::PRESENT_SRC_KHR },
                    false,
                );
            }
        }
        Self { name, work, images, buffers }
    }

    /// Finds the barriers that must come before this pass. Passes are planned in order, and then record in any.
    /// The first to use one of the `fresh` images finds nothing in it worth keeping.
    pub fn plan(&mut self, fresh: &mut Vec<Arc<Image>>) {
        for entry in &mut self.images.0 {
            entry.discards |= fresh.extract_if(.., |image| Arc::ptr_eq(image, &entry.resource)).count() > 0;
        }
        self.images.plan(|image| &*image.history);
        self.buffers.plan(|buffer| &buffer.history);
    }

    pub fn layout_of(&self, image: &Arc<Image>) -> Layout {
        self.images
            .0
            .iter()
            .find(|entry| Arc::ptr_eq(&entry.resource, image))
            .map_or(Layout::UNDEFINED, |e| e.access.layout)
    }

    pub fn lists(&self) -> &[DrawList] {
        match &self.work {
            Work::Raster { lists, .. } => lists,
            _ => &[],
        }
    }

    pub fn attachments(&self) -> [Option<&Attachment>; 2] {
        match &self.work {
            Work::Raster { colour, depth, .. } => [colour.as_ref(), depth.as_ref()],
            _ => [None; 2],
        }
    }
}

/// The shaders themselves say which stages read and write each slot.
fn add_bound(pipeline: &Pipeline, bindings: &Bindings, images: &mut Uses<Image>, buffers: &mut Uses<Buffer>) {
    let bindings = bindings.table();
    for (slot, shaders) in &pipeline.slots {
        let mask = match slot.kind {
            vk::DescriptorType::UNIFORM_BUFFER => Mask::UNIFORM_READ,
            _ if slot.written => Mask::SHADER_READ | Mask::SHADER_WRITE,
            _ => Mask::SHADER_READ,
        };
        let access = |layout| Access { stages: stages_of(*shaders), mask, layout };
        match bindings.at(slot.index) {
            Descriptor::Buffer(slice) => buffers.add(&slice.buffer, access(Layout::UNDEFINED), false),
            // An image that compute shaders fill stays in their layout, or a whole pool would change for each new tile.
            Descriptor::Sampled(image, _) if !image.desc.usage.contains(vk::ImageUsageFlags::STORAGE) => {
                images.add(image, access(Layout::SHADER_READ_ONLY_OPTIMAL), false)
            }
            Descriptor::Sampled(image, _) | Descriptor::Storage { image, .. } => {
                images.add(image, access(Layout::GENERAL), false)
            }
        }
    }
}

fn stages_of(shaders: vk::ShaderStageFlags) -> Stage {
    use vk::ShaderStageFlags as Shader;
    [
        (Shader::VERTEX, Stage::VERTEX_SHADER),
        (Shader::TESSELLATION_CONTROL, Stage::TESSELLATION_CONTROL_SHADER),
        (Shader::TESSELLATION_EVALUATION, Stage::TESSELLATION_EVALUATION_SHADER),
        (Shader::FRAGMENT, Stage::FRAGMENT_SHADER),
        (Shader::COMPUTE, Stage::COMPUTE_SHADER),
    ]
    .into_iter()
    .filter(|(shader, _)| shaders.contains(*shader))
    .fold(Stage::NONE, |all, (_, stage)| all | stage)
}

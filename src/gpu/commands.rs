//! Recording. The frame graph is the only caller, and it answers for layouts and barriers.

use std::ffi::CString;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use glam::{UVec2, UVec3};

use super::{Access, Barrier, Buffer, BufferSlice, Device, Image, Pipeline, Recorded, Sampler};
use crate::math::Rect;

/// What a shader finds in a slot.
#[derive(Clone)]
pub enum Descriptor {
    /// Uniforms or storage.
    Buffer(BufferSlice),
    /// A texture, with its sampler.
    Sampled(Arc<Image>, Arc<Sampler>),
    /// One mip of an image, for loads and stores.
    Storage {
        /// It needs the storage usage.
        image: Arc<Image>,
        /// 0 is the largest.
        mip: u32,
    },
}

/// One `vkCmdDraw*` call.
#[derive(Clone)]
pub struct Draw {
    /// Indices if its list has them, and else vertices.
    pub elements: Range<u32>,
    /// The values of `gl_InstanceIndex`.
    pub instances: Range<u32>,
    /// Added to each index.
    pub vertex_offset: i32,
}

/// What an attachment starts as.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// What is there already.
    Keep,
    /// Black, or the far plane.
    Clear,
    /// Anything: the pass covers all of it.
    Discard,
}

/// An image that a pass draws into.
#[derive(Clone)]
pub struct Attachment {
    /// It needs the usage of a colour or a depth attachment.
    pub image: Arc<Image>,
    /// 0, unless the image is an array.
    pub layer: u32,
    /// What the pass finds in it.
    pub load: Load,
}

impl Attachment {
    /// Of layer 0.
    pub fn new(image: &Arc<Image>, load: Load) -> Self {
        Self { image: image.clone(), layer: 0, load }
    }
}

/// Draws that the GPU lists and counts for itself.
#[derive(Clone)]
pub struct IndirectDraws {
    /// `INDIRECT_COMMAND_BYTES` each, indexed or not.
    pub commands: BufferSlice,
    /// One `u32`: how many of them to run.
    pub count: BufferSlice,
}

/// The stride of [`IndirectDraws::commands`].
pub const INDIRECT_COMMAND_BYTES: u64 = size_of::<vk::DrawIndexedIndirectCommand>() as u64;

/// A command buffer being recorded. All methods rely on that state, and on dropped resources being only retired.
pub struct Commands<'a> {
    pub(super) device: &'a Device,
    pub(super) raw: vk::CommandBuffer,
}

impl Commands<'_> {
    /// Puts what `body` records under a label, for RenderDoc.
    pub fn labelled(&mut self, label: &str, body: impl FnOnce(&mut Self)) {
        let (Some(debug_utils), Ok(label)) = (&self.device.debug_utils, CString::new(label)) else { return body(self) };
        // SAFETY: the buffer is recording.
        unsafe {
            debug_utils.cmd_begin_debug_utils_label(self.raw, &vk::DebugUtilsLabelEXT::default().label_name(&label))
        };
        body(self);
        // SAFETY: it closes the label opened above.
        unsafe { debug_utils.cmd_end_debug_utils_label(self.raw) };
    }

    /// Records them together, outside any rendering.
    pub fn barriers<'r>(
        &mut self,
        images: impl Iterator<Item = (&'r Image, Barrier)>,
        buffers: impl Iterator<Item = (&'r Buffer, Barrier)>,
    ) {
        // An image's own barrier does not cover what was written to its bytes through another image.
        let mut aliased = Vec::new();
        let images = Vec::from_iter(images.map(|(image, barrier @ Barrier { from, to })| {
            let source = vk::MemoryBarrier2::default().src_stage_mask(from.stages).src_access_mask(from.mask);
            let takes_over = from.layout == vk::ImageLayout::UNDEFINED && image.is_aliased();
            aliased.extend(takes_over.then_some(source.dst_stage_mask(to.stages).dst_access_mask(to.mask)));
            image_barrier(image, barrier)
        }));
        let buffers = Vec::from_iter(buffers.map(|(buffer, Barrier { from, to })| {
            vk::BufferMemoryBarrier2::default()
                .src_stage_mask(from.stages)
                .src_access_mask(from.mask)
                .dst_stage_mask(to.stages)
                .dst_access_mask(to.mask)
                .buffer(buffer.handle.raw)
                .size(vk::WHOLE_SIZE)
        }));
        if !images.is_empty() || !buffers.is_empty() {
            let info = vk::DependencyInfo::default().image_memory_barriers(&images).buffer_memory_barriers(&buffers);
            self.pipeline_barrier(&info.memory_barriers(&aliased));
        }
    }

    /// Makes what transfers wrote to `buffer` readable by the CPU once the frame has finished.
    pub fn hand_to_host(&mut self, buffer: &Buffer) {
        let to =
            Access { stages: vk::PipelineStageFlags2::HOST, mask: vk::AccessFlags2::HOST_READ, ..Access::default() };
        self.barriers(iter::empty(), iter::once((buffer, Barrier { from: Access::TRANSFER_WRITE, to })));
    }

    fn pipeline_barrier(&mut self, info: &vk::DependencyInfo) {
        // SAFETY: the buffer is recording, outside a rendering.
        unsafe { self.device.raw.cmd_pipeline_barrier2(self.raw, info) };
    }

    /// Runs `body` with these attachments, which are of one size. `in_parts`, it may only `execute`.
    pub fn rendering(
        &mut self,
        colour: Option<&Attachment>,
        depth: Option<&Attachment>,
        in_parts: bool,
        body: impl FnOnce(&mut Self),
    ) {
        let describe = |attachment: &Attachment, layout| {
            vk::RenderingAttachmentInfo::default()
                .image_view(attachment.image.layer_view(attachment.layer))
                .image_layout(layout)
                .load_op(match attachment.load {
                    Load::Keep => vk::AttachmentLoadOp::LOAD,
                    Load::Clear => vk::AttachmentLoadOp::CLEAR,
                    Load::Discard => vk::AttachmentLoadOp::DONT_CARE,
                })
                .store_op(vk::AttachmentStoreOp::STORE)
        };
        let size = colour.or(depth).expect("a rendering has an attachment").image.desc.size;
        let colour = colour.map(|colour| describe(colour, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL));
        let depth = depth.map(|depth| describe(depth, vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL));
        let info = vk::RenderingInfo::default().render_area(to_vulkan(Rect::of_size(size))).layer_count(1);
        let info = if in_parts { info.flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS) } else { info };
        let info = info.color_attachments(colour.as_slice());
        let info = depth.as_ref().map_or(info, |depth| info.depth_attachment(depth));
        // SAFETY: the graph has put the attachments in these layouts.
        unsafe { self.device.raw.cmd_begin_rendering(self.raw, &info) };
        body(self);
        // SAFETY: it ends the rendering begun above.
        unsafe { self.device.raw.cmd_end_rendering(self.raw) };
    }

    /// Maps clip space to `area`, and draws nothing outside it.
    pub fn set_area(&mut self, area: Rect) {
        let (corner, size) = (area.min.as_vec2(), area.size().as_vec2());
        let viewport =
            vk::Viewport { x: corner.x, y: corner.y, width: size.x, height: size.y, min_depth: 0.0, max_depth: 1.0 };
        // SAFETY: viewport and scissor are dynamic in every pipeline.
        unsafe {
            self.device.raw.cmd_set_viewport(self.raw, 0, &[viewport]);
            self.device.raw.cmd_set_scissor(self.raw, 0, &[to_vulkan(area)]);
        }
    }

    /// To the far plane, inside a rendering.
    pub fn clear_depth(&mut self, area: Rect) {
        let far = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::DEPTH);
        let rect = vk::ClearRect::default().rect(to_vulkan(area)).layer_count(1);
        // SAFETY: called inside a rendering whose depth attachment contains the area.
        unsafe { self.device.raw.cmd_clear_attachments(self.raw, &[far], &[rect]) };
    }

    /// Binds `pipeline`, and to each of its slots what `descriptor_at` gives, with the layout that it is in.
    pub fn bind<'d>(&mut self, pipeline: &Pipeline, descriptor_at: impl Fn(u32) -> (&'d Descriptor, vk::ImageLayout)) {
        let infos = Vec::from_iter(pipeline.slots.iter().map(|(slot, _)| {
            let (descriptor, layout) = descriptor_at(slot.index);
            let (buffer, image) =
                (vk::DescriptorBufferInfo::default(), vk::DescriptorImageInfo::default().image_layout(layout));
            match descriptor {
                Descriptor::Buffer(slice) => {
                    (buffer.buffer(slice.buffer.handle.raw).offset(slice.offset).range(slice.size), image)
                }
                Descriptor::Sampled(source, sampler) => {
                    (buffer, image.image_view(source.whole_view.raw).sampler(sampler.0.raw))
                }
                Descriptor::Storage { image: target, mip } => (buffer, image.image_view(target.mip_view(*mip))),
            }
        }));
        // Vulkan reads whichever of the two infos the slot's type calls for.
        let writes = Vec::from_iter(pipeline.slots.iter().zip(&infos).map(|((slot, _), (buffer, image))| {
            let write = vk::WriteDescriptorSet::default().dst_binding(slot.index).descriptor_type(slot.kind);
            write.buffer_info(std::slice::from_ref(buffer)).image_info(std::slice::from_ref(image))
        }));
        // SAFETY: the writes cover exactly the slots of the pipeline's layout.
        unsafe {
            self.device.raw.cmd_bind_pipeline(self.raw, pipeline.bind_point, pipeline.handle.raw);
            if !writes.is_empty() {
                let (push, layout) = (&self.device.push_descriptor, pipeline.layout.raw);
                push.cmd_push_descriptor_set(self.raw, pipeline.bind_point, layout, 0, &writes);
            }
        }
    }

    /// With `indices`, which are u32, the draws' elements are indices; without, vertices.
    pub fn draw(&mut self, indices: Option<&BufferSlice>, draws: &[Draw]) {
        let (device, raw) = (&self.device.raw, self.raw);
        self.bind_indices(indices);
        for Draw { elements, instances, vertex_offset } in draws {
            let (count, copies) = (elements.len() as u32, instances.len() as u32);
            // SAFETY: called inside a rendering, after `bind` and `set_area`.
            unsafe {
                match indices {
                    Some(_) => {
                        device.cmd_draw_indexed(raw, count, copies, elements.start, *vertex_offset, instances.start)
                    }
                    None => device.cmd_draw(raw, count, copies, elements.start, instances.start),
                }
            }
        }
    }

    /// Inside a rendering, after `bind`. With `indices`, the commands are indexed ones.
    pub fn draw_indirect(&mut self, indices: Option<&BufferSlice>, IndirectDraws { commands, count }: &IndirectDraws) {
        self.bind_indices(indices);
        let draw = match indices {
            Some(_) => ash::Device::cmd_draw_indexed_indirect_count,
            None => ash::Device::cmd_draw_indirect_count,
        };
        let (most, stride) = ((commands.size / INDIRECT_COMMAND_BYTES) as u32, INDIRECT_COMMAND_BYTES as u32);
        let (list, counter) = (commands.buffer.handle.raw, count.buffer.handle.raw);
        // SAFETY: as in `draw`. The device reads no more commands than the slice holds.
        unsafe { draw(&self.device.raw, self.raw, list, commands.offset, counter, count.offset, most, stride) };
    }

    fn bind_indices(&self, indices: Option<&BufferSlice>) {
        let Some(BufferSlice { buffer, offset, .. }) = indices else { return };
        // SAFETY: the buffer is recording.
        unsafe { self.device.raw.cmd_bind_index_buffer(self.raw, buffer.handle.raw, *offset, vk::IndexType::UINT32) };
    }

    /// Fills a rendering that was begun `in_parts`.
    pub fn execute(&mut self, parts: impl Iterator<Item = Recorded>) {
        // SAFETY: the parts were recorded for this rendering's formats.
        unsafe { self.device.raw.cmd_execute_commands(self.raw, &Vec::from_iter(parts.map(|part| part.0))) };
    }

    /// Outside a rendering, on whole words.
    pub fn zero_buffer(&mut self, target: &BufferSlice) {
        // SAFETY: called outside a rendering, on whole words of the buffer.
        unsafe { self.device.raw.cmd_fill_buffer(self.raw, target.buffer.handle.raw, target.offset, target.size, 0) };
    }

    /// As many bytes as the smaller slice has.
    pub fn copy_buffer(&mut self, source: &BufferSlice, target: &BufferSlice) {
        let regions = [vk::BufferCopy {
            src_offset: source.offset,
            dst_offset: target.offset,
            size: source.size.min(target.size),
        }];
        // SAFETY: the region lies within both slices.
        unsafe {
            self.device.raw.cmd_copy_buffer(self.raw, source.buffer.handle.raw, target.buffer.handle.raw, &regions)
        };
    }

    /// Outside a rendering, after `bind`.
    pub fn dispatch(&mut self, groups: UVec3) {
        // SAFETY: called outside a rendering, after `bind`.
        unsafe { self.device.raw.cmd_dispatch(self.raw, groups.x, groups.y, groups.z) };
    }

    /// Fills a mip of a layer, or an `area` of it, from tightly packed texels.
    pub fn copy_to_image(&mut self, source: &BufferSlice, image: &Image, layer: u32, mip: u32, area: Option<Rect>) {
        let whole = whole_mip(source, image, layer, mip);
        let region = area.map(to_vulkan).map_or(whole, |vk::Rect2D { offset, extent }| {
            whole.image_offset(vk::Offset3D { x: offset.x, y: offset.y, z: 0 }).image_extent(extent.into())
        });
        let (regions, layout) = ([region], vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        // SAFETY: the graph has put the image in this layout.
        unsafe {
            self.device.raw.cmd_copy_buffer_to_image(self.raw, source.buffer.handle.raw, image.raw, layout, &regions)
        };
    }

    /// The largest mip of one layer. The image must be in the layout of a transfer's source.
    pub fn copy_from_image(&mut self, image: &Image, layer: u32, target: &BufferSlice) {
        let (regions, layout) = ([whole_mip(target, image, layer, 0)], vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        // SAFETY: the graph has put the image in this layout.
        unsafe {
            self.device.raw.cmd_copy_image_to_buffer(self.raw, image.raw, layout, target.buffer.handle.raw, &regions)
        };
    }

    /// Averages the first mip of every layer down into the others. The image is in `TRANSFER_DST_OPTIMAL` layout,
    /// before and after.
    pub fn fill_mips(&mut self, image: &Image) {
        let (to_read, to_write) = (Access::TRANSFER_READ, Access::TRANSFER_WRITE);
        let layers = |mip| subresource(image).mip_level(mip).layer_count(image.desc.all().layer_count);
        let corners = |mip: u32| {
            let size = (image.desc.size >> mip).max(UVec2::ONE).as_ivec2();
            [vk::Offset3D::default(), vk::Offset3D { x: size.x, y: size.y, z: 1 }]
        };
        for mip in 0..image.desc.mips - 1 {
            let source = image.desc.all().base_mip_level(mip).level_count(1);
            let change = |from, to| [image_barrier(image, Barrier { from, to }).subresource_range(source)];
            let blit = vk::ImageBlit::default().src_subresource(layers(mip)).src_offsets(corners(mip));
            let blits = [blit.dst_subresource(layers(mip + 1)).dst_offsets(corners(mip + 1))];
            self.pipeline_barrier(&vk::DependencyInfo::default().image_memory_barriers(&change(to_write, to_read)));
            // SAFETY: both mips exist, and are in these layouts.
            unsafe {
                self.device.raw.cmd_blit_image(
                    self.raw,
                    image.raw,
                    to_read.layout,
                    image.raw,
                    to_write.layout,
                    &blits,
                    vk::Filter::LINEAR,
                )
            };
            self.pipeline_barrier(&vk::DependencyInfo::default().image_memory_barriers(&change(to_read, to_write)));
        }
    }
}

fn image_barrier(image: &Image, Barrier { from, to }: Barrier) -> vk::ImageMemoryBarrier2<'static> {
    vk::ImageMemoryBarrier2::default()
        .src_stage_mask(from.stages)
        .src_access_mask(from.mask)
        .old_layout(from.layout)
        .dst_stage_mask(to.stages)
        .dst_access_mask(to.mask)
        .new_layout(to.layout)
        .image(image.raw)
        .subresource_range(image.desc.all())
}

fn subresource(image: &Image) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default().aspect_mask(image.desc.all().aspect_mask).layer_count(1)
}

fn whole_mip(buffer: &BufferSlice, image: &Image, layer: u32, mip: u32) -> vk::BufferImageCopy {
    let size = (image.desc.size >> mip).max(UVec2::ONE);
    vk::BufferImageCopy::default()
        .buffer_offset(buffer.offset)
        .image_subresource(subresource(image).base_array_layer(layer).mip_level(mip))
        .image_extent(vk::Extent3D { width: size.x, height: size.y, depth: 1 })
}

fn to_vulkan(rect: Rect) -> vk::Rect2D {
    let size = rect.size().as_uvec2();
    vk::Rect2D {
        offset: vk::Offset2D { x: rect.min.x, y: rect.min.y },
        extent: vk::Extent2D { width: size.x, height: size.y },
    }
}

//! Command pools and recording. The frame graph is the only caller, and it answers for layouts and barriers.

use std::ffi::CString;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;
use glam::{UVec2, UVec3};

use super::owned::Owned;
use super::{Access, Barrier, Buffer, BufferSlice, Device, Image, Pipeline, Sampler};
use crate::math::Rect;

/// What a shader finds in a slot.
#[derive(Clone)]
pub enum Descriptor {
    Buffer(BufferSlice),
    Sampled(Arc<Image>, Arc<Sampler>),
    Storage { image: Arc<Image>, mip: u32 },
}

#[derive(Clone)]
pub struct Draw {
    pub elements: Range<u32>,
    pub instances: Range<u32>,
    /// Added to each index.
    pub vertex_offset: i32,
}

/// What an attachment starts as.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Keep,
    /// Black, or the far plane.
    Clear,
    /// Anything: the pass covers all of it.
    Discard,
}

#[derive(Clone)]
pub struct Attachment {
    pub image: Arc<Image>,
    pub layer: u32,
    pub load: Load,
}

impl Attachment {
    pub fn new(image: &Arc<Image>, load: Load) -> Self {
        Self { image: image.clone(), layer: 0, load }
    }
}

/// One thread's command buffer for one frame in flight. The pool is reset whole.
pub struct CommandPool {
    pool: Owned<vk::CommandPool>,
    buffer: vk::CommandBuffer,
}

/// A command buffer that is ready to submit.
pub struct Recorded(pub(super) vk::CommandBuffer);

impl CommandPool {
    pub fn new(device: &Arc<Device>, name: &str) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .queue_family_index(device.adapter.queue_family)
            .flags(vk::CommandPoolCreateFlags::TRANSIENT);
        // SAFETY: this is the device's queue family.
        let created = unsafe { device.raw.create_command_pool(&info, None) };
        let pool = Owned::new(device, name, created, ash::Device::destroy_command_pool)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
        // SAFETY: no other thread has seen the pool.
        let buffer =
            unsafe { device.raw.allocate_command_buffers(&info) }.with_context(|| format!("cannot create {name}"))?[0];
        device.name(buffer, name);
        Ok(Self { pool, buffer })
    }

    /// Replaces the last recording, which the GPU must have finished.
    pub fn record(&mut self, body: impl FnOnce(&mut Commands)) -> Result<Recorded> {
        let (device, raw) = (&*self.pool.device, self.buffer);
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: `&mut self` keeps other threads off the pool, and a frame's slot is waited for before it is reused.
        unsafe {
            device.raw.reset_command_pool(self.pool.raw, vk::CommandPoolResetFlags::empty())?;
            device.raw.begin_command_buffer(raw, &once).context("cannot record a frame")?;
        }
        body(&mut Commands { device, raw });
        // SAFETY: it was begun above, and every scope that `Commands` opens it also closes.
        unsafe { device.raw.end_command_buffer(raw) }.context("cannot record a frame")?;
        Ok(Recorded(raw))
    }
}

/// A command buffer being recorded. All methods rely on that state, and on dropped resources being only retired.
pub struct Commands<'a> {
    device: &'a Device,
    pub(super) raw: vk::CommandBuffer,
}

impl Commands<'_> {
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

    pub fn barriers<'r>(
        &mut self,
        images: impl Iterator<Item = (&'r Image, Barrier)>,
        buffers: impl Iterator<Item = (&'r Buffer, Barrier)>,
    ) {
        let images = Vec::from_iter(images.map(|(image, barrier)| image_barrier(image, barrier)));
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
            self.pipeline_barrier(
                &vk::DependencyInfo::default().image_memory_barriers(&images).buffer_memory_barriers(&buffers),
            );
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

    /// Runs `body` with these attachments, which are of one size, and tells it their area.
    pub fn rendering(
        &mut self,
        colour: Option<&Attachment>,
        depth: Option<&Attachment>,
        body: impl FnOnce(&mut Self, Rect),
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
        let info = info.color_attachments(colour.as_slice());
        let info = depth.as_ref().map_or(info, |depth| info.depth_attachment(depth));
        // SAFETY: the graph has put the attachments in these layouts.
        unsafe { self.device.raw.cmd_begin_rendering(self.raw, &info) };
        body(self, Rect::of_size(size));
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
            self.device.push_descriptor.cmd_push_descriptor_set(
                self.raw,
                pipeline.bind_point,
                pipeline.layout.raw,
                0,
                &writes,
            );
        }
    }

    /// With `indices`, which are u32, the draws' elements are indices; without, vertices.
    pub fn draw(&mut self, indices: Option<&BufferSlice>, draws: &[Draw]) {
        let (device, raw) = (&self.device.raw, self.raw);
        // SAFETY: called inside a rendering, after `bind` and `set_area`.
        unsafe {
            if let Some(BufferSlice { buffer, offset, .. }) = indices {
                device.cmd_bind_index_buffer(raw, buffer.handle.raw, *offset, vk::IndexType::UINT32);
            }
            for Draw { elements, instances, vertex_offset } in draws {
                let (count, copies) = (elements.len() as u32, instances.len() as u32);
                match indices {
                    Some(_) => {
                        device.cmd_draw_indexed(raw, count, copies, elements.start, *vertex_offset, instances.start)
                    }
                    None => device.cmd_draw(raw, count, copies, elements.start, instances.start),
                }
            }
        }
    }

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

    pub fn dispatch(&mut self, groups: UVec3) {
        // SAFETY: called outside a rendering, after `bind`.
        unsafe { self.device.raw.cmd_dispatch(self.raw, groups.x, groups.y, groups.z) };
    }

    /// Fills a mip of a layer from tightly packed texels.
    pub fn copy_to_image(&mut self, source: &BufferSlice, image: &Image, layer: u32, mip: u32) {
        let (regions, layout) = ([whole_mip(source, image, layer, mip)], vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        // SAFETY: the graph has put the image in this layout.
        unsafe {
            self.device.raw.cmd_copy_buffer_to_image(self.raw, source.buffer.handle.raw, image.raw, layout, &regions)
        };
    }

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

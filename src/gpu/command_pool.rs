//! Command pools.

use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;

use super::faults::Call;
use super::image::sample_count;
use super::owned::Owned;
use super::{Attachment, Commands, Device};

/// One thread's command buffers for one frame in flight. The pool is reset whole.
pub struct CommandPool {
    name: String,
    pool: Owned<vk::CommandPool>,
    /// Primary and secondary: all that there are, and how many this frame has used.
    buffers: [(Vec<vk::CommandBuffer>, usize); 2],
}

/// A command buffer that is ready to submit or, if it is secondary, to execute.
#[derive(Clone, Copy)]
pub struct Recorded(pub(super) vk::CommandBuffer);

impl CommandPool {
    /// For one thread, in one frame in flight.
    pub fn new(device: &Arc<Device>, name: String) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .queue_family_index(device.adapter.queue_family)
            .flags(vk::CommandPoolCreateFlags::TRANSIENT);
        // SAFETY: this is the device's queue family.
        let created = unsafe { device.raw.create_command_pool(&info, None) };
        let pool = Owned::new(device, &name, created, ash::Device::destroy_command_pool)?;
        Ok(Self { name, pool, buffers: Default::default() })
    }

    /// Gives up the last frame's recordings, which the GPU must have finished. The next thread to record resets the pool.
    pub fn forget(&mut self) {
        self.buffers.iter_mut().for_each(|(_, used)| *used = 0);
    }

    /// A primary command buffer, with what `body` puts in it.
    pub fn record(&mut self, body: impl FnOnce(&mut Commands)) -> Result<Recorded> {
        self.record_at(vk::CommandBufferLevel::PRIMARY, vk::CommandBufferBeginInfo::default(), body)
    }

    /// A secondary buffer, with part of a rendering to these attachments.
    pub fn record_part(
        &mut self,
        colour: Option<&Attachment>,
        depth: Option<&Attachment>,
        body: impl FnOnce(&mut Commands),
    ) -> Result<Recorded> {
        let samples = sample_count(colour.or(depth).is_some_and(|target| target.image.desc.is_multisampled));
        let [colour, depth] =
            [colour, depth].map(|attachment| attachment.map(|attachment| attachment.image.desc.format));
        let mut rendering = vk::CommandBufferInheritanceRenderingInfo::default()
            .color_attachment_formats(colour.as_slice())
            .depth_attachment_format(depth.unwrap_or_default())
            .rasterization_samples(samples);
        let inherited = vk::CommandBufferInheritanceInfo::default().push_next(&mut rendering);
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        self.record_at(vk::CommandBufferLevel::SECONDARY, info.inheritance_info(&inherited), body)
    }

    fn record_at(
        &mut self,
        level: vk::CommandBufferLevel,
        mut info: vk::CommandBufferBeginInfo,
        body: impl FnOnce(&mut Commands),
    ) -> Result<Recorded> {
        let (device, pool) = (&*self.pool.device, self.pool.raw);
        if self.buffers.iter().all(|(_, used)| *used == 0) {
            // SAFETY: `&mut self` keeps other threads off the pool, and the GPU has finished what was forgotten.
            let reset = || unsafe { device.raw.reset_command_pool(pool, Default::default()) };
            device.call(Call::Create, reset).context(FAILED)?;
        }
        let (buffers, used) = &mut self.buffers[level.as_raw() as usize];
        if *used == buffers.len() {
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            // SAFETY: `&mut self` keeps other threads off the pool.
            let allocate = || unsafe { device.raw.allocate_command_buffers(&one.level(level)) };
            buffers.extend(device.call(Call::Create, allocate).context(FAILED)?);
            device.name(buffers[*used], &self.name);
        }
        let raw = buffers[*used];
        *used += 1;
        info.flags |= vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: it is new, or has not been begun since the pool was reset.
        device.call(Call::Create, || unsafe { device.raw.begin_command_buffer(raw, &info) }).context(FAILED)?;
        body(&mut Commands { device, raw });
        // SAFETY: it was begun above, and every scope that `Commands` opens it also closes.
        device.call(Call::Create, || unsafe { device.raw.end_command_buffer(raw) }).context(FAILED)?;
        Ok(Recorded(raw))
    }
}

const FAILED: &str = "cannot record a frame";

//! The frame graph. A pass is data: a name, pipelines, bindings and draws. From that one statement come its barriers,
//! its RenderDoc label, and its timestamps and statistics. Passes run in the order of their declaration.

mod barriers;
mod frames;
mod pass;
mod record;
mod report;
mod staging;
mod transients;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use glam::UVec3;

pub use frames::Frames;
pub use pass::{Bindings, DrawList, Draws};
pub use record::RecordStrategy;
pub use report::{FrameReport, PassReport, Phase, Span};

use crate::gpu::{Attachment, Buffer, BufferSlice, Device, Image, ImageDesc, Location, Pipeline, vk};
use crate::math::Rect;
use pass::{Pass, Work};
use record::Crew;
use staging::Staging;
use transients::Transients;

/// One frame being declared. `Frames::begin` makes it and `Frames::submit` runs it.
pub struct Graph {
    device: Arc<Device>,
    crew: Arc<Crew>,
    passes: Vec<Pass>,
    staging: Staging,
    transients: Transients,
    capture: Option<PathBuf>,
}

impl Graph {
    /// For making pipelines and resources.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// Has RenderDoc write this frame to `file`.
    pub fn capture(&mut self, file: &Path) {
        self.capture = Some(file.to_owned());
    }

    /// Does `work`, and counts its time as culling.
    pub fn culling<T>(&self, work: impl FnOnce() -> T) -> T {
        self.crew.stopwatch.time(Phase::Cull, 0, work)
    }

    /// Shares `items` out among the threads that record, `least` or more at a time, and returns the results in order.
    pub fn cull_in_shares<T: Sync, R: Send>(
        &self,
        items: &[T],
        least: usize,
        work: impl Fn(&[T]) -> R + Sync,
    ) -> Vec<R> {
        self.crew.map(Phase::Cull, &self.crew.shares(items.len(), least), |share, _| work(&items[share.clone()]))
    }

    /// An image whose contents last until it is released, or the frame ends.
    pub fn transient(&mut self, name: &'static str, desc: ImageDesc) -> Result<Arc<Image>> {
        self.transients.take(&self.device, name, desc)
    }

    /// No later pass uses this transient image, so the next one may have its memory.
    pub fn release(&mut self, image: Arc<Image>) {
        self.transients.release(&image);
    }

    /// Puts `values` where this frame's passes can read them: as uniforms, as storage, or for an upload.
    pub fn stage<T: Pod>(&mut self, values: &[T]) -> Result<BufferSlice> {
        self.stage_with(values.len(), |staged| staged.copy_from_slice(values))
    }

    /// Like `stage`, with `count` values written in place. The memory is slow to read.
    pub fn stage_with<T: Pod>(&mut self, count: usize, fill: impl FnOnce(&mut [T])) -> Result<BufferSlice> {
        // Vulkan has no empty buffers.
        let slice = self.staging.take(&self.device, (count.max(1) * size_of::<T>()) as u64)?;
        slice.with_bytes(|bytes| fill(&mut bytemuck::cast_slice_mut(bytes)[..count]));
        Ok(slice)
    }

    /// A pass that draws `lists` in order. Their pipelines must have the attachments' formats.
    pub fn raster(
        &mut self,
        name: &'static str,
        colour: Option<Attachment>,
        depth: Option<Attachment>,
        lists: Vec<DrawList>,
    ) {
        if lists.iter().any(|list| list.draws.calls() > record::LEAST_SHARE) {
            self.crew.rouse();
        }
        self.passes.push(Pass::new(name, Work::Raster { colour, depth, lists }));
    }

    /// A pass of one dispatch, counted in work groups.
    pub fn compute(&mut self, name: &'static str, pipeline: &Arc<Pipeline>, bindings: Bindings, groups: UVec3) {
        self.passes.push(Pass::new(name, Work::Compute { pipeline: pipeline.clone(), bindings, groups }));
    }

    /// Fills parts of `image`, each a layer and a mip, from staged texels.
    pub fn upload(&mut self, name: &'static str, image: &Arc<Image>, parts: Vec<(u32, u32, BufferSlice)>) {
        self.passes.push(Pass::new(name, Work::Upload { image: image.clone(), parts, area: None }));
    }

    /// Fills a rectangle of one layer.
    pub fn upload_area(&mut self, name: &'static str, image: &Arc<Image>, layer: u32, area: Rect, texels: BufferSlice) {
        self.passes.push(Pass::new(
            name,
            Work::Upload { image: image.clone(), parts: vec![(layer, 0, texels)], area: Some(area) },
        ));
    }

    /// A buffer of storage, uniforms or indices in the device's own memory, which this frame fills with `values`.
    pub fn constant_buffer<T: Pod>(&mut self, name: &'static str, values: &[T]) -> Result<BufferSlice> {
        use vk::BufferUsageFlags as Usage;
        let (bytes, most) = (size_of_val(values), self.device.limits().max_storage_buffer_range as usize);
        ensure!(
            bytes <= most,
            "{name} take {} MiB, past this device's {} MiB; use fewer or lighter models",
            bytes >> 20,
            most >> 20
        );
        let (source, usage) = (
            self.stage(values)?,
            Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_DST,
        );
        let target = Buffer::new(&self.device, name, source.size, usage, Location::GpuOnly)?.whole();
        self.passes.push(Pass::new(name, Work::FillBuffer { source, target: target.clone() }));
        Ok(target)
    }

    /// A buffer in the device's own memory that compute shaders write, and any shader reads.
    pub fn scratch_buffer(&self, name: &str, bytes: usize) -> Result<BufferSlice> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
        Ok(Buffer::new(&self.device, name, bytes as u64, usage, Location::GpuOnly)?.whole())
    }

    /// A pass that clears it. The buffer must be usable as a transfer's target.
    pub fn zero_buffer(&mut self, name: &'static str, buffer: BufferSlice) {
        self.passes.push(Pass::new(name, Work::ZeroBuffer(buffer)));
    }

    /// A pass that makes the smaller mips from the largest.
    pub fn fill_mips(&mut self, name: &'static str, image: &Arc<Image>) {
        self.passes.push(Pass::new(name, Work::FillMips(image.clone())));
    }

    /// Copies a layer of an image with four bytes a texel to a buffer, to be read once the frame has finished.
    pub fn download(&mut self, name: &'static str, image: &Arc<Image>, layer: u32) -> Result<BufferSlice> {
        let size = 4 * image.desc.size.as_u64vec2().element_product();
        let target =
            Buffer::new(&self.device, name, size, vk::BufferUsageFlags::TRANSFER_DST, Location::GpuToCpu)?.whole();
        self.passes.push(Pass::new(name, Work::Download { image: image.clone(), layer, target: target.clone() }));
        Ok(target)
    }
}

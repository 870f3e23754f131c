//! Host-visible memory that the CPU fills for one frame. Each frame in flight has its own, so together they form a
//! ring, and a part is reused only after the timeline has passed its frame.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::{Buffer, BufferSlice, Device, Location, vk};

/// Holds a frame's budget of tiles, one window of the shadow sweep, and the uniforms.
const CHUNK_BYTES: u64 = 6 << 20;
/// The most that Vulkan lets a device ask of a uniform or storage buffer's offset.
const ALIGNMENT: u64 = 256;

#[derive(Default)]
pub(super) struct Staging {
    chunk: Option<Arc<Buffer>>,
    used: u64,
}

impl Staging {
    pub fn reset(&mut self) {
        self.used = 0;
    }

    pub fn take(&mut self, device: &Arc<Device>, size: u64) -> Result<BufferSlice> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_SRC;
        if self.used + size > CHUNK_BYTES {
            // A rare large upload gets a buffer that goes when its frame has finished. It is in the host's own memory,
            // for which this location stands: of a GPU's, the CPU may see only 256 MiB, and the driver needs those too.
            return Ok(Buffer::new(device, "staging overflow", size, usage, Location::GpuToCpu)?.whole());
        }
        let buffer = match &self.chunk {
            Some(chunk) => chunk.clone(),
            None => self.chunk.insert(Buffer::new(device, "staging", CHUNK_BYTES, usage, Location::CpuToGpu)?).clone(),
        };
        let offset = self.used;
        self.used = (offset + size).next_multiple_of(ALIGNMENT);
        Ok(BufferSlice { buffer, offset, size })
    }
}

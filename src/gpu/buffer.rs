//! Buffers.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use parking_lot::Mutex;

use super::memory::{Memory, Request, Tenant};
use super::owned::Owned;
use super::{Device, History, Location};

/// With its memory. Once dropped, it is freed when the GPU is done with it.
pub struct Buffer {
    /// In bytes.
    pub size: u64,
    /// The frame graph plans barriers from it.
    pub history: Mutex<History>,
    pub(super) handle: Owned<vk::Buffer>,
    memory: Mutex<Memory>,
    _request: Request,
}

/// A range of a buffer, which it keeps alive.
#[derive(Clone)]
pub struct BufferSlice {
    /// Other slices may share it.
    pub buffer: Arc<Buffer>,
    /// Bytes from the buffer's start.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
}

impl Buffer {
    /// Of `size` bytes, which start undefined. `name` shows in RenderDoc, memory maps and errors.
    pub fn new(
        device: &Arc<Device>,
        name: &str,
        size: u64,
        usage: vk::BufferUsageFlags,
        location: Location,
    ) -> Result<Arc<Self>> {
        assert!(size > 0, "{name} is empty");
        let _timer = device.time_allocation();
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // SAFETY: the size is not zero.
        let created = unsafe { device.raw.create_buffer(&info, None) };
        let handle = Owned::new(device, name, created, ash::Device::destroy_buffer)?;
        let request = Request::new(device, Tenant::Buffer(handle.raw));
        let memory = Mutex::new(request.allocate(name, location)?);
        Ok(Arc::new(Self { size, history: Mutex::default(), handle, memory, _request: request }))
    }

    /// All of it, to be bound.
    pub fn whole(self: &Arc<Self>) -> BufferSlice {
        BufferSlice { buffer: self.clone(), offset: 0, size: self.size }
    }
}

impl BufferSlice {
    /// `offset` counts from this slice's start. It panics if the part reaches past the end.
    pub fn part(&self, offset: u64, size: u64) -> Self {
        assert!(offset + size <= self.size);
        Self { buffer: self.buffer.clone(), offset: self.offset + offset, size }
    }

    /// The bytes of a buffer that the CPU can see. They are coherent, so there is nothing to flush.
    pub fn with_bytes<T>(&self, action: impl FnOnce(&mut [u8]) -> T) -> T {
        let mut memory = self.buffer.memory.lock();
        let bytes = memory.allocation.mapped_slice_mut().expect("the buffer is in host-visible memory");
        action(&mut bytes[self.offset as usize..][..self.size as usize])
    }
}

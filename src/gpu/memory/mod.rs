//! Device memory, under one of the strategies. No pass can tell which.

mod heap;
mod pages;
mod reserved;
mod usage;

use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::vulkan::Allocation;

pub use gpu_allocator::MemoryLocation as Location;
pub use heap::MemoryLimits;
pub use usage::{MemoryBlock, MemoryRange, MemoryUsage};

pub(super) use heap::Heap;
pub(super) use reserved::{Binder, Reservation};

use super::Device;
use super::faults::Call;

/// How buffers and images get their memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum MemoryStrategy {
    /// One VkDeviceMemory for each resource
    Committed,
    /// Resources at offsets in large blocks; images that a frame uses one after the other share their bytes
    #[default]
    Placed,
    /// The tile pool is sparse, and has pages only for the tiles in it; the rest is placed
    Reserved,
}

/// What a piece of memory is for.
#[derive(Clone, Copy)]
pub(super) enum Tenant {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

/// A resource's need of memory. It counts as requested for as long as it lives, however it is met.
pub(super) struct Request {
    tenant: Tenant,
    needs: vk::MemoryRequirements,
    device: Arc<Device>,
}

impl Request {
    /// For a resource that was just created on `device`.
    pub fn new(device: &Arc<Device>, tenant: Tenant) -> Self {
        // SAFETY: the resource is alive.
        let needs = unsafe {
            match tenant {
                Tenant::Buffer(buffer) => device.raw.get_buffer_memory_requirements(buffer),
                Tenant::Image(image) => device.raw.get_image_memory_requirements(image),
            }
        };
        device.heap().count(|usage| usage.requested_bytes += needs.size);
        Self { tenant, needs, device: device.clone() }
    }

    /// Finds memory of its own, and binds it.
    pub fn allocate(&self, name: &str, location: Location) -> Result<Memory> {
        let failed = || format!("cannot find {} MiB of device memory for {name}", self.needs.size.div_ceil(1 << 20));
        let allocation = self.device.heap().allocate(&self.device, name, self, location).with_context(failed)?;
        let types = self.needs.memory_type_bits;
        let memory = Memory { allocation, names: vec![name.to_owned()], types, device: self.device.clone() };
        self.bind(&memory).with_context(failed)?;
        Ok(memory)
    }

    /// Binds memory that another image has too, if it will do. A dedicated allocation, as all committed ones are,
    /// never will.
    pub fn share(&self, name: &str, memory: &mut Memory) -> Result<bool> {
        let vk::MemoryRequirements { size, alignment, memory_type_bits } = self.needs;
        let Memory { allocation, types, .. } = memory;
        let fits = size <= allocation.size() && allocation.offset().is_multiple_of(alignment);
        if allocation.is_dedicated() || !fits || *types & !memory_type_bits != 0 {
            return Ok(false);
        }
        self.bind(memory).with_context(|| format!("cannot bind memory to {name}"))?;
        if !memory.names.iter().any(|known| known == name) {
            memory.names.push(name.to_owned());
            self.device.heap().rename(&mut memory.allocation, &memory.names.join(" + "))?;
        }
        Ok(true)
    }

    fn bind(&self, Memory { allocation, .. }: &Memory) -> Result<()> {
        // SAFETY: the range meets the resource's requirements, and nothing was bound to the resource before.
        self.device.call(Call::Create, || unsafe {
            match self.tenant {
                Tenant::Buffer(raw) => {
                    self.device.raw.bind_buffer_memory(raw, allocation.memory(), allocation.offset())
                }
                Tenant::Image(raw) => self.device.raw.bind_image_memory(raw, allocation.memory(), allocation.offset()),
            }
        })
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        let size = self.needs.size;
        self.device.retire(move |device| device.heap().count(|usage| usage.requested_bytes -= size));
    }
}

/// A range of device memory: a whole allocation, or part of a block.
pub(super) struct Memory {
    pub allocation: Allocation,
    names: Vec<String>,
    /// Its memory type is one of these.
    types: u32,
    device: Arc<Device>,
}

impl Drop for Memory {
    fn drop(&mut self) {
        let allocation = std::mem::take(&mut self.allocation);
        self.device.retire(|device| device.heap().free(allocation));
    }
}

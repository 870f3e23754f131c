//! Device memory, under one of the strategies. Nothing outside this folder can tell which.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationSizes, AllocatorDebugSettings};
use serde::Serialize;

pub use gpu_allocator::MemoryLocation as Location;

use super::Device;

/// Small enough that a half-empty block wastes little. A larger resource gets an allocation of its own size.
const DEVICE_BLOCK_BYTES: u64 = 32 << 20;
/// Uploads and downloads each take one. On a device whose memory is all host-visible, everything uses this size.
const HOST_BLOCK_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum MemoryStrategy {
    /// One VkDeviceMemory for each resource
    Committed,
    /// Resources at offsets in large blocks
    #[default]
    Placed,
}

/// The most that was held at once, as given to `vkAllocateMemory`.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryUsage {
    pub peak_bytes: u64,
    pub peak_allocations: usize,
}

/// What a piece of memory is for.
#[derive(Clone, Copy)]
pub(super) enum Tenant {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

pub(super) struct Heap {
    strategy: MemoryStrategy,
    /// Empty only once the device is being destroyed.
    allocator: Mutex<Option<Allocator>>,
    usage: Mutex<MemoryUsage>,
}

impl Heap {
    pub fn new(
        instance: &ash::Instance,
        device: &ash::Device,
        physical_device: vk::PhysicalDevice,
        strategy: MemoryStrategy,
    ) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: AllocatorDebugSettings::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(DEVICE_BLOCK_BYTES, HOST_BLOCK_BYTES),
        })?;
        Ok(Self { strategy, allocator: Mutex::new(Some(allocator)), usage: Mutex::default() })
    }

    pub fn usage(&self) -> MemoryUsage {
        *self.usage.lock().unwrap()
    }

    /// Frees the blocks, which must happen before the device is destroyed.
    pub fn release(&self) {
        self.allocator.lock().unwrap().take();
    }

    fn with_allocator<T>(&self, action: impl FnOnce(&mut Allocator) -> T) -> T {
        action(self.allocator.lock().unwrap().as_mut().expect("resources keep the device alive"))
    }

    fn allocate(
        &self,
        name: &str,
        tenant: Tenant,
        needs: vk::MemoryRequirements,
        location: Location,
    ) -> Result<Allocation> {
        let allocation_scheme = match (self.strategy, tenant) {
            (MemoryStrategy::Committed, Tenant::Buffer(buffer)) => AllocationScheme::DedicatedBuffer(buffer),
            (MemoryStrategy::Committed, Tenant::Image(image)) => AllocationScheme::DedicatedImage(image),
            (MemoryStrategy::Placed, _) => AllocationScheme::GpuAllocatorManaged,
        };
        let linear = matches!(tenant, Tenant::Buffer(_));
        let desc = AllocationCreateDesc { name, requirements: needs, location, linear, allocation_scheme };
        self.with_allocator(|allocator| {
            let allocation = allocator.allocate(&desc)?;
            let mut usage = self.usage.lock().unwrap();
            usage.peak_bytes = usage.peak_bytes.max(allocator.capacity());
            usage.peak_allocations = usage.peak_allocations.max(allocator.generate_report().blocks.len());
            Ok(allocation)
        })
    }
}

/// The memory bound to one resource.
pub(super) struct Memory {
    pub allocation: Allocation,
    device: Arc<Device>,
}

impl Memory {
    /// Finds memory for a resource that was just created on `device`, and binds it.
    pub fn bind(device: &Arc<Device>, name: &str, tenant: Tenant, location: Location) -> Result<Self> {
        // SAFETY: the resource is alive.
        let needs = unsafe {
            match tenant {
                Tenant::Buffer(buffer) => device.raw.get_buffer_memory_requirements(buffer),
                Tenant::Image(image) => device.raw.get_image_memory_requirements(image),
            }
        };
        let failed = || format!("cannot find {} MiB of device memory for {name}", needs.size.div_ceil(1 << 20));
        let allocation = device.heap.allocate(name, tenant, needs, location).with_context(failed)?;
        let memory = Self { allocation, device: device.clone() };
        let offset = memory.allocation.offset();
        // SAFETY: the range meets the resource's requirements, is its alone, and nothing was bound to it before.
        unsafe {
            let block = memory.allocation.memory();
            device.name(block, if memory.allocation.is_dedicated() { name } else { "placed block" });
            match tenant {
                Tenant::Buffer(buffer) => device.raw.bind_buffer_memory(buffer, block, offset),
                Tenant::Image(image) => device.raw.bind_image_memory(image, block, offset),
            }
        }
        .with_context(failed)?;
        Ok(memory)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let allocation = std::mem::take(&mut self.allocation);
        self.device.retire(|device| {
            device.heap.with_allocator(|allocator| allocator.free(allocation)).expect("it came from this allocator");
        });
    }
}

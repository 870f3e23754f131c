//! All the memory of a device: committed and placed allocations, the pool of sparse pages, and the limits on them.

use anyhow::{Result, ensure};
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, AllocatorDebugSettings};

use super::pages::{Page, PagePool};
use super::{Location, MemoryBlock, MemoryRange, MemoryStrategy, MemoryUsage, Request, Tenant};
use crate::gpu::faults::Call;
use crate::gpu::{Device, Fault};

/// Small enough that a half-empty block wastes little. A larger resource gets an allocation of its own size.
const DEVICE_BLOCK_BYTES: u64 = 16 << 20;
/// Uploads and downloads each take one. On a device whose memory is all host-visible, everything uses this size.
const HOST_BLOCK_BYTES: u64 = 8 << 20;
/// The allocator's least, for a small budget: no block is more than about 1/32 of one.
const SMALL_BLOCK_BYTES: u64 = 4 << 20;
/// What the CPU maps is read and written as wide numbers, and a driver may align a buffer to only four bytes.
const MAPPED_ALIGNMENT: u64 = 64;

/// Limits below the device's own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryLimits {
    /// The most to allocate in all.
    pub bytes: Option<u64>,
    /// The most `VkDeviceMemory` objects at a time.
    pub allocations: Option<usize>,
}

#[derive(Default)]
pub struct Heap {
    pub strategy: MemoryStrategy,
    pub limits: MemoryLimits,
    pub usage: MemoryUsage,
    pub peak: MemoryUsage,
    /// Made on first use, with the size of its largest blocks.
    allocator: Option<(Allocator, u64)>,
    pages: PagePool,
}

impl Heap {
    pub fn count(&mut self, change: impl FnOnce(&mut MemoryUsage)) {
        change(&mut self.usage);
        self.peak = self.peak.max(self.usage);
    }

    /// If nothing is in use, frees the empty blocks that the allocator keeps, and forgets the peak.
    pub fn start_afresh(&mut self) {
        if self.usage.resident_bytes == 0 {
            (self.allocator, self.usage, self.peak) = Default::default();
        }
    }

    /// What is left under the limit, if there is one.
    pub fn room_bytes(&self) -> i64 {
        self.limits.bytes.map_or(i64::MAX, |limit| limit as i64 - self.usage.allocated_bytes as i64)
    }

    /// Fails if one more allocation of this size would pass a limit.
    fn check_room(&self, device: &Device, bytes: u64) -> Result<()> {
        let most =
            self.limits.allocations.unwrap_or(usize::MAX).min(device.limits.max_memory_allocation_count as usize);
        ensure!(self.usage.allocations < most, "the limit of {most} allocations is used up");
        ensure!(
            bytes as i64 <= self.room_bytes(),
            "the budget of {} MiB is used up; raise --memory-budget, or lower --size",
            self.limits.bytes.unwrap_or(0) >> 20
        );
        Ok(())
    }

    fn open_allocator(&self, device: &Device) -> Result<(Allocator, u64)> {
        let most =
            self.limits.bytes.map_or(u64::MAX, |limit| (limit / 32 / SMALL_BLOCK_BYTES).max(1) * SMALL_BLOCK_BYTES);
        let [on_device, on_host] = [DEVICE_BLOCK_BYTES, HOST_BLOCK_BYTES].map(|bytes| bytes.min(most));
        let desc = AllocatorCreateDesc {
            instance: device.instance.raw.clone(),
            device: device.raw.clone(),
            physical_device: device.adapter.raw,
            debug_settings: AllocatorDebugSettings::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(on_device, on_host),
        };
        Ok((Allocator::new(&desc)?, on_device))
    }

    fn allocator(&mut self) -> &mut Allocator {
        &mut self.allocator.as_mut().expect("it lives as long as its allocations").0
    }

    pub(super) fn allocate(
        &mut self,
        device: &Device,
        name: &str,
        &Request { tenant, needs, .. }: &Request,
        location: Location,
    ) -> Result<Allocation> {
        if self.allocator.is_none() {
            self.allocator = Some(self.open_allocator(device)?);
        }
        // The allocator does not say beforehand whether it will need a new block, so there must be room for one.
        self.check_room(device, needs.size)?;
        let has_room_for_block = self.allocator.as_ref().is_some_and(|(_, block)| *block as i64 <= self.room_bytes());
        let allocation_scheme = match tenant {
            _ if self.strategy != MemoryStrategy::Committed && has_room_for_block => {
                AllocationScheme::GpuAllocatorManaged
            }
            Tenant::Buffer(buffer) => AllocationScheme::DedicatedBuffer(buffer),
            Tenant::Image(image) => AllocationScheme::DedicatedImage(image),
        };
        let linear = matches!(tenant, Tenant::Buffer(_));
        let least_alignment = if location == Location::GpuOnly { 1 } else { MAPPED_ALIGNMENT };
        let requirements = needs.alignment(needs.alignment.max(least_alignment));
        let desc = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let (before, allocation) = (self.allocator().capacity(), self.allocator().allocate(&desc).map_err(explain)?);
        let grown = self.allocator().capacity() - before;
        self.count(|usage| usage.add(allocation.size(), grown));
        if grown > 0 {
            // The allocator has made the call itself, so an injected failure can only come after it.
            if let Err(error) = device.call(Call::Allocate, || Ok(())) {
                self.free(allocation);
                return Err(error);
            }
            // SAFETY: the handle is only named.
            device.name(unsafe { allocation.memory() }, if grown == needs.size { name } else { "placed block" });
        }
        Ok(allocation)
    }

    pub(super) fn rename(&mut self, allocation: &mut Allocation, name: &str) -> Result<()> {
        Ok(self.allocator().rename_allocation(allocation, name)?)
    }

    pub(super) fn free(&mut self, allocation: Allocation) {
        let (before, size) = (self.allocator().capacity(), allocation.size());
        self.allocator().free(allocation).expect("it came from this allocator");
        let shrunk = before - self.allocator().capacity();
        self.usage.remove(size, shrunk);
    }

    /// A page for a sparse image with these `needs`.
    pub(super) fn take_page(
        &mut self,
        device: &Device,
        name: &'static str,
        needs: vk::MemoryRequirements,
    ) -> Result<Page> {
        let mut grown = 0;
        if !self.pages.has_free(needs) {
            grown = self.pages.next_chunk_bytes(needs);
            self.check_room(device, grown)?;
            self.pages.add_chunk(device, needs, grown)?;
        }
        self.count(|usage| usage.add(needs.alignment, grown));
        Ok(self.pages.take(name, needs))
    }

    /// No queue may use the page any more.
    pub(super) fn free_page(&mut self, device: &Device, page: Page) {
        let shrunk = self.pages.free(device, page);
        self.usage.remove(page.bytes, shrunk);
    }

    pub fn map(&self) -> Vec<MemoryBlock> {
        let placed = self.allocator.iter().map(|(allocator, _)| allocator.generate_report()).flat_map(|report| {
            report.blocks.into_iter().map(move |block| {
                let ranges = report.allocations[block.allocations].iter();
                let mut tenants = Vec::from_iter(ranges.map(|range| MemoryRange {
                    name: range.name.clone(),
                    offset: range.offset,
                    bytes: range.size,
                }));
                tenants.sort_by_key(|range| range.offset);
                MemoryBlock { bytes: block.size, is_pages: false, tenants }
            })
        });
        placed.chain(self.pages.map()).collect()
    }
}

fn explain(error: AllocationError) -> anyhow::Error {
    match error {
        AllocationError::OutOfMemory | AllocationError::FailedToMap(_) => Fault::OutOfMemory.into(),
        // It keeps only the name of any other result.
        AllocationError::Internal(text) if text.contains("OUT_OF_HOST_MEMORY") || text.contains("TOO_MANY") => {
            Fault::OutOfMemory.into()
        }
        other => other.into(),
    }
}

impl MemoryUsage {
    /// `allocated` is the size of the `VkDeviceMemory` that came with the `resident` bytes, or zero if none did.
    fn add(&mut self, resident: u64, allocated: u64) {
        self.resident_bytes += resident;
        self.allocated_bytes += allocated;
        self.allocations += usize::from(allocated > 0);
    }

    fn remove(&mut self, resident: u64, allocated: u64) {
        self.resident_bytes -= resident;
        self.allocated_bytes -= allocated;
        self.allocations -= usize::from(allocated > 0);
    }
}

impl Device {
    /// How much more may be allocated: under our own limit, and under the budget that the system gives this process
    /// (`VK_EXT_memory_budget`) or else the size of the device's memory. It is negative if either is exceeded.
    pub fn memory_room_bytes(&self) -> i64 {
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let (query, has_budget) = (vk::PhysicalDeviceMemoryProperties2::default(), self.adapter.has_memory_budget());
        let mut query = if has_budget { query.push_next(&mut budget) } else { query };
        // SAFETY: the budget is asked for only where there is the extension.
        unsafe { self.instance.raw.get_physical_device_memory_properties2(self.adapter.raw, &mut query) };
        let heaps = query.memory_properties.memory_heaps;
        let is_main = |heap: &vk::MemoryHeap| {
            heap.size == self.adapter.memory_bytes && heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)
        };
        let (main, heap) = (heaps.iter().position(is_main).unwrap_or(0), self.heap());
        let (most, used) = match has_budget {
            true => (budget.heap_budget[main], budget.heap_usage[main]),
            false => (heaps[main].size, heap.usage.allocated_bytes),
        };
        heap.room_bytes().min(most as i64 - used as i64)
    }
}

//! The pages that sparse images are made of. They come in chunks, and a chunk is freed with its last page.

use anyhow::Result;
use ash::vk;

use super::{MemoryBlock, MemoryRange};
use crate::gpu::Device;
use crate::gpu::faults::Call;

/// A new chunk is this share of the pool, so a large pool takes few allocations and a small one wastes little.
const GROWTH: u64 = 32;
const LEAST_CHUNK_PAGES: u64 = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Page {
    pub memory: vk::DeviceMemory,
    pub offset: u64,
    pub bytes: u64,
}

struct Chunk {
    memory: vk::DeviceMemory,
    memory_type: u32,
    page_bytes: u64,
    /// For each page, the image that has it.
    tenants: Vec<Option<&'static str>>,
    used: usize,
}

impl Chunk {
    fn bytes(&self) -> u64 {
        self.tenants.len() as u64 * self.page_bytes
    }

    /// A sparse image's alignment is the size of its pages.
    fn can_give(&self, needs: vk::MemoryRequirements) -> bool {
        let suits = self.page_bytes == needs.alignment && needs.memory_type_bits >> self.memory_type & 1 == 1;
        suits && self.used < self.tenants.len()
    }
}

/// The oldest chunks are filled first. Images give back their newest pages first, so the newest chunks empty.
#[derive(Default)]
pub(super) struct PagePool(Vec<Chunk>);

impl PagePool {
    pub fn has_free(&self, needs: vk::MemoryRequirements) -> bool {
        self.0.iter().any(|chunk| chunk.can_give(needs))
    }

    pub fn next_chunk_bytes(&self, needs: vk::MemoryRequirements) -> u64 {
        let pages = self.0.iter().map(Chunk::bytes).sum::<u64>() / needs.alignment;
        (pages / GROWTH).max(LEAST_CHUNK_PAGES) * needs.alignment
    }

    pub fn add_chunk(&mut self, device: &Device, needs: vk::MemoryRequirements, bytes: u64) -> Result<()> {
        // SAFETY: a plain query.
        let properties = unsafe { device.instance.raw.get_physical_device_memory_properties(device.adapter.raw) };
        let is_local = |index: u32| {
            properties.memory_types[index as usize].property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
        };
        let mut allowed = (0..properties.memory_type_count).filter(|index| needs.memory_type_bits >> index & 1 == 1);
        let memory_type = allowed.find(|&index| is_local(index)).expect("Vulkan allows every image a local type");
        let info = vk::MemoryAllocateInfo::default().allocation_size(bytes).memory_type_index(memory_type);
        // SAFETY: the type is one of the device's.
        let memory = device.call(Call::Allocate, || unsafe { device.raw.allocate_memory(&info, None) })?;
        device.name(memory, "sparse pages");
        let tenants = vec![None; (bytes / needs.alignment) as usize];
        self.0.push(Chunk { memory, memory_type, page_bytes: needs.alignment, tenants, used: 0 });
        Ok(())
    }

    pub fn take(&mut self, name: &'static str, needs: vk::MemoryRequirements) -> Page {
        let chunk = self.0.iter_mut().find(|chunk| chunk.can_give(needs)).expect("a page is free");
        let index = chunk.tenants.iter().position(Option::is_none).expect("it was counted");
        (chunk.tenants[index], chunk.used) = (Some(name), chunk.used + 1);
        Page { memory: chunk.memory, offset: index as u64 * chunk.page_bytes, bytes: chunk.page_bytes }
    }

    /// Returns the bytes that went back to the driver.
    pub fn free(&mut self, device: &Device, page: Page) -> u64 {
        let index = self.0.iter().rposition(|chunk| chunk.memory == page.memory).expect("it came from this pool");
        let chunk = &mut self.0[index];
        (chunk.tenants[(page.offset / page.bytes) as usize], chunk.used) = (None, chunk.used - 1);
        if chunk.used > 0 {
            return 0;
        }
        // SAFETY: each of its pages was freed after the last submission that could use it.
        unsafe { device.raw.free_memory(chunk.memory, None) };
        self.0.remove(index).bytes()
    }

    pub fn map(&self) -> impl Iterator<Item = MemoryBlock> {
        self.0.iter().map(|chunk| {
            let mut end = 0;
            let tenants = chunk.tenants.chunk_by(PartialEq::eq).filter_map(|run| {
                let (offset, bytes) = (end, run.len() as u64 * chunk.page_bytes);
                end += bytes;
                Some(MemoryRange { name: run[0]?.to_owned(), offset, bytes })
            });
            MemoryBlock { bytes: chunk.bytes(), is_pages: true, tenants: tenants.collect() }
        })
    }
}

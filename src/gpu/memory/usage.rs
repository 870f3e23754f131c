//! What device memory is held, and by what.

use serde::{Deserialize, Serialize};

/// A device's memory, in total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryUsage {
    /// What all resources would take if each had memory for the whole of it.
    pub requested_bytes: u64,
    /// As given to `vkAllocateMemory`.
    pub allocated_bytes: u64,
    /// The part of that which is bound to a resource. Bytes that images share count once.
    pub resident_bytes: u64,
    /// `VkDeviceMemory` objects.
    pub allocations: usize,
}

impl MemoryUsage {
    /// The greater of each figure.
    pub fn max(self, other: Self) -> Self {
        Self {
            requested_bytes: self.requested_bytes.max(other.requested_bytes),
            allocated_bytes: self.allocated_bytes.max(other.allocated_bytes),
            resident_bytes: self.resident_bytes.max(other.resident_bytes),
            allocations: self.allocations.max(other.allocations),
        }
    }
}

/// One `VkDeviceMemory`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryBlock {
    /// As given to `vkAllocateMemory`.
    pub bytes: u64,
    /// Whether it is a chunk of the pool of sparse pages. There can be a hundred such, of a MiB or a few each.
    pub is_pages: bool,
    /// By offset. What lies between them is free.
    pub tenants: Vec<MemoryRange>,
}

/// The part of a block that a resource has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryRange {
    /// For bytes that images share, all their names with " + " between them.
    pub name: String,
    /// Bytes from the block's start.
    pub offset: u64,
    /// Its length.
    pub bytes: u64,
}

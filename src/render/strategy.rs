//! The choices that change what a frame costs, and never what it shows.

use anyhow::{Result, bail};

use crate::gpu::{Adapter, MemoryStrategy};
use crate::graph::RecordStrategy;

/// How a renderer uses Vulkan, which decides its speed and its memory. `docs/strategies.md` compares the choices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strategy {
    /// How resources get their memory.
    pub memory: MemoryStrategy,
    /// Who culls, and who records the draws.
    pub record: RecordStrategy,
    /// For parallel recording.
    pub threads: usize,
    /// Without it, each object has draws of its own.
    pub instancing: bool,
    /// How many frames the CPU may submit before it waits for the first.
    pub frames_in_flight: usize,
}

impl Default for Strategy {
    /// Every device can do it, and it draws the same bytes every time.
    fn default() -> Self {
        Self {
            memory: Default::default(),
            record: Default::default(),
            threads: 1,
            instancing: true,
            frames_in_flight: 2,
        }
    }
}

impl Strategy {
    /// The one to draw many frames with: indirect recording, if the device has it.
    pub fn fastest_on(adapter: &Adapter) -> Self {
        let indirect = Self { record: RecordStrategy::Indirect, ..Self::default() };
        if indirect.refusal(adapter).is_none() { indirect } else { Self::default() }
    }

    /// The [`refusal`](Self::refusal) as an error, with the device's name and a remedy.
    pub fn check(&self, adapter: &Adapter) -> Result<()> {
        self.refusal(adapter)
            .map_or(Ok(()), |reason| bail!("{}: {reason}; choose another strategy or --device", adapter.name))
    }

    /// Why a device cannot do it, if it cannot.
    pub fn refusal(&self, adapter: &Adapter) -> Option<&'static str> {
        if self.memory == MemoryStrategy::Reserved && !adapter.has_sparse_images() {
            Some("reserved memory needs sparse images, which this device lacks")
        } else if self.record == RecordStrategy::Indirect && !adapter.has_indirect_counts() {
            Some("indirect recording needs indirect draw counts, which this device lacks")
        } else {
            None
        }
    }
}

//! Every Vulkan call, and so all unsafe code. The rest of the crate sees owned objects that free themselves once the
//! GPU is done with them.
//!
//! Each create-info in this folder is built on the stack right beside its call, so its pointers outlive the call;
//! the safety comments give only what is not in sight.
#![allow(unsafe_code)]

mod access;
mod adapter;
mod buffer;
mod command_pool;
mod commands;
mod device;
mod faults;
mod image;
mod instance;
mod memory;
mod owned;
mod pipeline;
mod pipeline_cache;
mod queries;
mod renderdoc;
mod sampler;
mod swapchain;

pub use access::{Access, Barrier, History};
pub use adapter::Adapter;
pub use ash::vk;
pub use buffer::{Buffer, BufferSlice};
pub use command_pool::{CommandPool, Recorded};
pub use commands::{Attachment, Commands, Descriptor, Draw, INDIRECT_COMMAND_BYTES, IndirectDraws, Load};
pub use device::Device;
pub use faults::{Fault, Injection};
pub use image::{Image, ImageDesc};
pub use instance::{Instance, Layers, ValidationLog};
pub use memory::{Location, MemoryBlock, MemoryLimits, MemoryRange, MemoryStrategy, MemoryUsage};
pub use pipeline::{Blend, DepthTest, Pipeline, RasterDesc, Shader, Slot, Variants};
pub use queries::{PassCounters, Queries};
pub use sampler::{Sampler, SamplerDesc};
pub use swapchain::{Acquired, PresentMode, Surface, Swapchain};

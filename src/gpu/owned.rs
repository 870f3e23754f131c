//! A Vulkan object that is named when made, and retired when dropped.

use std::sync::Arc;

use anyhow::{Context, Result};
use ash::prelude::VkResult;
use ash::vk;

use super::Device;

type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks<'_>>);

pub(super) struct Owned<H: vk::Handle + Copy + Send + 'static> {
    pub raw: H,
    pub device: Arc<Device>,
    destroy: Destroy<H>,
}

impl<H: vk::Handle + Copy + Send + 'static> Owned<H> {
    /// Takes the result of a `vkCreate*` call on `device`, and the matching `vkDestroy*`.
    pub fn new(device: &Arc<Device>, name: &str, created: VkResult<H>, destroy: Destroy<H>) -> Result<Self> {
        let raw = created.with_context(|| format!("cannot create {name}"))?;
        device.name(raw, name);
        Ok(Self { raw, device: device.clone(), destroy })
    }
}

impl<H: vk::Handle + Copy + Send + 'static> Drop for Owned<H> {
    fn drop(&mut self) {
        let (raw, destroy) = (self.raw, self.destroy);
        // SAFETY: a retired object is destroyed once, after the timeline has passed its last possible submission.
        self.device.retire(move |device| unsafe { destroy(&device.raw, raw, None) });
    }
}

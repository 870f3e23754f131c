//! A Vulkan object that is named when made, and retired when dropped.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use ash::prelude::VkResult;
use ash::vk;

use super::Device;
use super::faults::Call;

type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks<'_>>);

pub(super) struct Owned<H: vk::Handle + Copy + Send + 'static> {
    pub raw: H,
    pub device: Arc<Device>,
    destroy: Destroy<H>,
}

impl<H: vk::Handle + Copy + Send + 'static> Owned<H> {
    /// Takes the result of a `vkCreate*` call on `device`, and the matching `vkDestroy*`.
    pub fn new(device: &Arc<Device>, name: &str, created: VkResult<H>, destroy: Destroy<H>) -> Result<Self> {
        let owned = created.map(|raw| {
            device.objects.fetch_add(1, Relaxed);
            device.name(raw, name);
            Self { raw, device: device.clone(), destroy }
        });
        device.call(Call::Create, || owned).with_context(|| format!("cannot create {name}"))
    }
}

impl<H: vk::Handle + Copy + Send + 'static> Drop for Owned<H> {
    fn drop(&mut self) {
        let (raw, destroy) = (self.raw, self.destroy);
        self.device.retire(move |device| {
            // SAFETY: a retired object is destroyed once, after the timeline has passed its last possible submission.
            unsafe { destroy(&device.raw, raw, None) };
            device.objects.fetch_sub(1, Relaxed);
        });
    }
}

//! The driver's compiled pipelines, kept on disk between runs.

use ash::vk;

use crate::cache::Entry;

pub(super) struct PipelineCache {
    /// Null if the driver could make none.
    pub raw: vk::PipelineCache,
    entry: Entry,
}

impl PipelineCache {
    pub fn load(device: &ash::Device, properties: &vk::PhysicalDeviceProperties) -> Self {
        let entry = Entry::named(&format!("pipelines-{:04x}-{:04x}.bin", properties.vendor_id, properties.device_id));
        // Drivers check that the data is theirs, but some crash on data that is theirs and damaged.
        let data = entry.read().unwrap_or_default();
        // SAFETY: the data is empty or exactly what `vkGetPipelineCacheData` gave.
        let raw =
            unsafe { device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(&data), None) };
        Self { raw: raw.unwrap_or_default(), entry }
    }

    /// # Safety
    /// `device` made the cache, and the cache is not used again.
    pub unsafe fn save_and_destroy(&self, device: &ash::Device) {
        if self.raw == vk::PipelineCache::null() {
            return;
        }
        // SAFETY: the caller's promise.
        let data = unsafe {
            let data = device.get_pipeline_cache_data(self.raw);
            device.destroy_pipeline_cache(self.raw, None);
            data
        };
        if let Ok(data) = data
            && self.entry.read().as_ref() != Some(&data)
        {
            self.entry.write(&data);
        }
    }
}

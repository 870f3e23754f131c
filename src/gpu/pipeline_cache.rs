//! The driver's compiled pipelines, kept on disk between runs. The file only saves time, so no failure to read or
//! write it is an error.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ash::vk;

pub(super) struct PipelineCache {
    /// Null if the driver could make none.
    pub raw: vk::PipelineCache,
    file: Option<PathBuf>,
    loaded_checksum: [u8; 8],
}

impl PipelineCache {
    pub fn load(device: &ash::Device, properties: &vk::PhysicalDeviceProperties) -> Self {
        let folder = crate::cache_folder();
        let file =
            folder.map(|f| f.join(format!("pipelines-{:04x}-{:04x}.bin", properties.vendor_id, properties.device_id)));
        let stored = file.as_ref().and_then(|file| fs::read(file).ok()).unwrap_or_default();
        // Drivers check that the data is theirs, but some crash on data that is theirs and damaged.
        let data =
            stored.split_first_chunk().filter(|(sum, data)| **sum == checksum(data)).map_or(&[][..], |(_, data)| data);
        // SAFETY: the data is empty or exactly what `vkGetPipelineCacheData` gave.
        let raw =
            unsafe { device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None) };
        Self { raw: raw.unwrap_or_default(), file, loaded_checksum: checksum(data) }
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
        if let (Some(file), Ok(data)) = (&self.file, data)
            && checksum(&data) != self.loaded_checksum
        {
            let _ = save(file, &data);
        }
    }
}

/// Goes through a rename, since several runs may end at once.
fn save(file: &Path, data: &[u8]) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(&checksum(data))?;
    temporary.write_all(data)?;
    temporary.persist(file)?;
    Ok(())
}

fn checksum(data: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    data.hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

//! Physical devices: what each can do, and which to use.

use std::ffi::CStr;

use anyhow::{Context, Result, bail};
use ash::{ext, khr, vk};
use serde::Serialize;

use super::instance::INSTALL_A_DRIVER;
use super::{Instance, Surface};

const WINDOWS: &str = "windows";
const SPARSE: &str = "sparse images";
const INDIRECT: &str = "indirect draw counts";
const MEMORY_BUDGET: &str = "a memory budget";

/// In order of preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Discrete,
    Integrated,
    Virtual,
    #[default]
    Other,
    Software,
}

/// A physical device, and what it can do.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Adapter {
    /// Its number in the list, by which it can be chosen.
    pub index: usize,
    /// As its driver gives it.
    pub name: String,
    /// What sort of device it is, which decides the default choice.
    pub kind: Kind,
    /// For people to read.
    pub driver: String,
    /// The version of the API that it offers.
    pub vulkan: String,
    /// Of its largest device-local heap.
    pub memory_bytes: u64,
    /// Optional features that it has.
    pub supports: Vec<&'static str>,
    /// Required features that it does not have. Empty for a usable device.
    pub lacks: Vec<&'static str>,
    #[serde(skip)]
    pub(super) raw: vk::PhysicalDevice,
    #[serde(skip)]
    pub(super) queue_family: u32,
    #[serde(skip)]
    pub(super) timestamp_bits: u32,
    /// The family and index of the queue for sparse binds.
    #[serde(skip)]
    pub(super) bind_queue: (u32, u32),
}

#[derive(Default)]
pub(super) struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

impl Features {
    /// Just those that we use.
    pub fn to_enable(adapter: &Adapter) -> Self {
        let mut features = Self::default();
        features.required().into_iter().for_each(|(_, flag)| *flag = vk::TRUE);
        for (name, flags) in features.optional() {
            flags.into_iter().for_each(|flag| *flag = adapter.supports.contains(&name).into());
        }
        features
    }

    fn optional(&mut self) -> [(&'static str, Vec<&mut vk::Bool32>); 2] {
        let Self { core, v12, .. } = self;
        [
            (SPARSE, vec![&mut core.sparse_binding, &mut core.sparse_residency_image2_d]),
            (
                INDIRECT,
                vec![
                    &mut v12.draw_indirect_count,
                    &mut core.multi_draw_indirect,
                    &mut core.draw_indirect_first_instance,
                ],
            ),
        ]
    }

    fn required(&mut self) -> [(&'static str, &mut vk::Bool32); 9] {
        [
            ("tessellation shaders", &mut self.core.tessellation_shader),
            ("depth clamping", &mut self.core.depth_clamp),
            ("BC texture compression", &mut self.core.texture_compression_bc),
            ("wireframe drawing", &mut self.core.fill_mode_non_solid),
            ("pipeline statistics", &mut self.core.pipeline_statistics_query),
            ("extended storage image formats", &mut self.core.shader_storage_image_extended_formats),
            ("timeline semaphores (Vulkan 1.2)", &mut self.v12.timeline_semaphore),
            ("dynamic rendering (Vulkan 1.3)", &mut self.v13.dynamic_rendering),
            ("synchronization2 (Vulkan 1.3)", &mut self.v13.synchronization2),
        ]
    }
}

impl Adapter {
    /// Every device. With a `surface`, one that cannot present to it counts as unusable.
    pub fn list(instance: &Instance, surface: Option<&Surface>) -> Result<Vec<Self>> {
        // SAFETY: the instance is alive.
        let devices = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        if devices.is_empty() {
            bail!("no Vulkan device found; {INSTALL_A_DRIVER}");
        }
        Ok(devices.into_iter().enumerate().map(|(index, raw)| Self::probe(instance, surface, index, raw)).collect())
    }

    /// The best usable device, among those that `wanted` names (an index, or part of a name) if it is given.
    pub fn choose<'a>(adapters: &'a [Self], wanted: Option<&str>) -> Result<&'a Self> {
        let is_wanted = |adapter: &&Self| match wanted.map(|text| (text, text.parse::<usize>())) {
            None => true,
            Some((_, Ok(index))) if index < adapters.len() => adapter.index == index,
            // A single digit is meant as an index, not as part of a model number.
            Some((text, Ok(_))) if text.len() == 1 => false,
            Some((text, _)) => adapter.name.to_lowercase().contains(&text.to_lowercase()),
        };
        let best = adapters
            .iter()
            .filter(is_wanted)
            .min_by_key(|adapter| (!adapter.lacks.is_empty(), adapter.kind, std::cmp::Reverse(adapter.memory_bytes)))
            .with_context(|| {
                format!("no device matches {:?}; `timberline devices` lists them", wanted.unwrap_or(""))
            })?;
        if !best.lacks.is_empty() {
            let (name, lacks) = (&best.name, best.lacks.join(", "));
            bail!("{name} lacks {lacks}; update its driver, or pick another from `timberline devices` with --device");
        }
        Ok(best)
    }

    /// Reserved memory needs them.
    pub fn has_sparse_images(&self) -> bool {
        self.supports.contains(&SPARSE)
    }

    /// Indirect recording needs them.
    pub fn has_indirect_counts(&self) -> bool {
        self.supports.contains(&INDIRECT)
    }

    pub(super) fn has_swapchains(&self) -> bool {
        self.supports.contains(&WINDOWS)
    }

    pub(super) fn has_memory_budget(&self) -> bool {
        self.supports.contains(&MEMORY_BUDGET)
    }

    /// Whether it runs on the CPU, as lavapipe does.
    pub fn is_software(&self) -> bool {
        self.kind == Kind::Software
    }

    /// Goes by features and not by the version number, which RenderDoc understates.
    fn probe(instance: &Instance, surface: Option<&Surface>, index: usize, raw: vk::PhysicalDevice) -> Self {
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut v12).push_next(&mut v13);
        // SAFETY: `raw` came from this instance, and drivers skip the structures in a chain that they do not know.
        let (families, extensions) = unsafe {
            instance.raw.get_physical_device_features2(raw, &mut features);
            let extensions = instance.raw.enumerate_device_extension_properties(raw).unwrap_or_default();
            (instance.raw.get_physical_device_queue_family_properties(raw), extensions)
        };
        let core = features.features;
        let has = |name: &CStr| extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let draws = |family: &u32| {
            families[*family as usize].queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
        };
        let presents = |family: &u32| surface.is_none_or(|s| has(khr::swapchain::NAME) && s.is_served_by(raw, *family));
        let queue_family = (0..families.len() as u32).filter(draws).find(presents);
        let queue = if surface.is_some() { "a queue that can draw to this window" } else { "a graphics queue" };
        let mut features = Features { core, v12, v13 };
        let mut required = Vec::from(features.required().map(|(name, flag)| (name, *flag != 0)));
        required.extend([("push descriptors", has(khr::push_descriptor::NAME)), (queue, queue_family.is_some())]);
        let timestamp_bits = queue_family.map_or(0, |family| families[family as usize].timestamp_valid_bits);
        let mut optional = vec![
            (WINDOWS, has(khr::swapchain::NAME)),
            ("timestamps", timestamp_bits > 0),
            (MEMORY_BUDGET, has(ext::memory_budget::NAME)),
        ];
        optional.extend(features.optional().map(|(name, flags)| (name, flags.iter().all(|flag| **flag != 0))));
        Self {
            supports: optional.iter().filter(|(_, there)| *there).map(|(name, _)| *name).collect(),
            lacks: required.iter().filter(|(_, there)| !there).map(|(name, _)| *name).collect(),
            queue_family: queue_family.unwrap_or(0),
            timestamp_bits,
            bind_queue: bind_queue(&families, queue_family.unwrap_or(0)),
            ..Self::identify(instance, index, raw)
        }
    }

    fn identify(instance: &Instance, index: usize, raw: vk::PhysicalDevice) -> Self {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: as in `probe`.
        let memory = unsafe {
            instance.raw.get_physical_device_properties2(raw, &mut properties);
            instance.raw.get_physical_device_memory_properties(raw)
        };
        let properties = properties.properties;
        let text = |name: Result<&CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
        let local =
            memory.memory_heaps_as_slice().iter().filter(|h| h.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let version = properties.api_version;
        Self {
            index,
            raw,
            name: text(properties.device_name_as_c_str()),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => Kind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => Kind::Integrated,
                vk::PhysicalDeviceType::VIRTUAL_GPU => Kind::Virtual,
                vk::PhysicalDeviceType::CPU => Kind::Software,
                _ => Kind::Other,
            },
            driver: format!("{} {}", text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str())),
            vulkan: format!("{}.{}", vk::api_version_major(version), vk::api_version_minor(version)),
            memory_bytes: local.map(|heap| heap.size).max().unwrap_or(0),
            ..Self::default()
        }
    }
}

/// In another family if there is one for it, else a second queue of the family that draws, else the one that draws.
fn bind_queue(families: &[vk::QueueFamilyProperties], drawing: u32) -> (u32, u32) {
    let binds = (0..).zip(families).filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::SPARSE_BINDING));
    let best = binds.min_by_key(|(index, _)| *index == drawing);
    best.map_or((drawing, 0), |(index, family)| (index, u32::from(index == drawing && family.queue_count > 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binds_keep_off_the_drawing_queue_where_they_can() {
        let family =
            |queue_flags, queue_count| vk::QueueFamilyProperties { queue_flags, queue_count, ..Default::default() };
        let (sparse, plain) = (vk::QueueFlags::SPARSE_BINDING, vk::QueueFlags::GRAPHICS);
        assert_eq!(bind_queue(&[family(sparse, 16), family(plain, 1), family(sparse, 1)], 0), (2, 0));
        assert_eq!(bind_queue(&[family(sparse, 2), family(plain, 1)], 0), (0, 1));
        assert_eq!(bind_queue(&[family(plain, 4), family(sparse, 1)], 1), (1, 0));
    }

    fn machine(order: &[usize]) -> Vec<Adapter> {
        let all = [
            ("llvmpipe", Kind::Software, 64, vec![]),
            ("Intel Arc 140", Kind::Integrated, 32, vec![]),
            ("GeForce 4060", Kind::Discrete, 8, vec![]),
            ("Tesla", Kind::Discrete, 80, vec!["a queue that can draw to this window"]),
            ("Antique", Kind::Discrete, 16, vec!["tessellation shaders"]),
        ];
        let adapter = |(index, &k): (usize, &usize)| {
            let (name, kind, memory_bytes, lacks) = all[k].clone();
            Adapter { index, name: name.into(), kind, memory_bytes, lacks, ..Adapter::default() }
        };
        order.iter().enumerate().map(adapter).collect()
    }

    #[test]
    fn every_order_picks_capable_presenting_hardware() {
        let orders = (0..5_usize.pow(5)).map(|code| [0, 1, 2, 3, 4].map(|digit| code / 5_usize.pow(digit) % 5));
        for order in orders.filter(|order| (0..5).all(|k| order.contains(&k))) {
            assert_eq!(Adapter::choose(&machine(&order), None).unwrap().name, "GeForce 4060");
        }
        assert_eq!(Adapter::choose(&machine(&[0, 3, 1, 4]), None).unwrap().name, "Intel Arc 140");
        assert_eq!(Adapter::choose(&machine(&[4, 0]), None).unwrap().name, "llvmpipe");
    }

    #[test]
    fn a_device_is_chosen_by_index_or_name() {
        let adapters = machine(&[0, 1, 2]);
        let chosen = |wanted| Adapter::choose(&adapters, Some(wanted)).map(|adapter| adapter.index).ok();
        assert_eq!(["0", "INTEL", "4060", "4", "radeon"].map(chosen), [Some(0), Some(1), Some(2), None, None]);
    }

    #[test]
    fn a_device_without_tessellation_is_refused_by_name() {
        for (order, wanted) in [(&[4][..], None), (&[2, 4], Some("antique"))] {
            let message = Adapter::choose(&machine(order), wanted).unwrap_err().to_string();
            assert!(message.starts_with("Antique lacks tessellation shaders;"), "{message}");
        }
    }
}

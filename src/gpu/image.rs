//! Images, with the views that passes need of them.

use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use ash::vk;
use glam::UVec2;

use super::memory::{Memory, Tenant};
use super::owned::Owned;
use super::{Device, History, Location};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageDesc {
    pub format: vk::Format,
    pub size: UVec2,
    pub usage: vk::ImageUsageFlags,
    pub mips: u32,
    /// Makes it an array, also when there is one layer.
    pub layers: Option<u32>,
}

impl ImageDesc {
    pub fn new(format: vk::Format, size: UVec2, usage: vk::ImageUsageFlags) -> Self {
        Self { format, size, usage, mips: 1, layers: None }
    }

    pub fn layers(self, layers: u32) -> Self {
        Self { layers: Some(layers), ..self }
    }

    pub fn mips(self, mips: u32) -> Self {
        Self { mips, ..self }
    }

    pub(super) fn all(&self) -> vk::ImageSubresourceRange {
        let is_depth = matches!(self.format, vk::Format::D16_UNORM | vk::Format::D32_SFLOAT);
        vk::ImageSubresourceRange::default()
            .aspect_mask(if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR })
            .level_count(self.mips)
            .layer_count(self.layers.unwrap_or(1))
    }
}

pub struct Image {
    pub desc: ImageDesc,
    pub history: Mutex<History>,
    pub(super) whole_view: Owned<vk::ImageView>,
    /// For storage, where there is more than one mip.
    mip_views: Vec<Owned<vk::ImageView>>,
    /// For attachments, in an array.
    layer_views: Vec<Owned<vk::ImageView>>,
    pub(super) raw: vk::Image,
    /// A swapchain owns its own images.
    _owned: Option<(Owned<vk::Image>, Memory)>,
}

impl Image {
    pub fn new(device: &Arc<Device>, name: &str, desc: ImageDesc) -> Result<Arc<Self>> {
        let (UVec2 { x: width, y: height }, most) = (desc.size, device.limits.max_image_dimension2_d);
        ensure!(width.max(height) <= most, "{name} would be {width}x{height}, past this device's {most} pixels a side");
        assert!(width > 0 && height > 0 && desc.all().layer_count <= device.limits.max_image_array_layers);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(desc.mips)
            .array_layers(desc.all().layer_count)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(desc.usage);
        // SAFETY: the size is within the device's limits.
        let created = unsafe { device.raw.create_image(&info, None) };
        let handle = Owned::new(device, name, created, ash::Device::destroy_image)?;
        let memory = Memory::bind(device, name, Tenant::Image(handle.raw), Location::GpuOnly)?;
        Self::with_views(device, name, desc, handle.raw, Some((handle, memory)))
    }

    pub(super) fn with_views(
        device: &Arc<Device>,
        name: &str,
        desc: ImageDesc,
        raw: vk::Image,
        owned: Option<(Owned<vk::Image>, Memory)>,
    ) -> Result<Arc<Self>> {
        use vk::ImageUsageFlags as Usage;
        let view = |name: &str, is_array: bool, range: vk::ImageSubresourceRange| {
            let kind = if is_array { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
            let info = vk::ImageViewCreateInfo::default().image(raw).view_type(kind).format(desc.format);
            // SAFETY: the image has memory bound, and the range lies within it.
            let created = unsafe { device.raw.create_image_view(&info.subresource_range(range), None) };
            Owned::new(device, name, created, ash::Device::destroy_image_view)
        };
        let (all, is_array) = (desc.all(), desc.layers.is_some());
        let mips = if desc.mips > 1 && desc.usage.contains(Usage::STORAGE) { desc.mips } else { 0 };
        let is_attachment = desc.usage.intersects(Usage::COLOR_ATTACHMENT | Usage::DEPTH_STENCIL_ATTACHMENT);
        let layers = desc.layers.filter(|_| is_attachment).unwrap_or(0);
        let mip_view = |mip| view(&format!("{name}, mip {mip}"), is_array, all.base_mip_level(mip).level_count(1));
        let layer_view = |layer| {
            view(&format!("{name}, layer {layer}"), false, all.level_count(1).base_array_layer(layer).layer_count(1))
        };
        Ok(Arc::new(Self {
            desc,
            history: Mutex::default(),
            whole_view: view(name, is_array, all)?,
            mip_views: (0..mips).map(mip_view).collect::<Result<_>>()?,
            layer_views: (0..layers).map(layer_view).collect::<Result<_>>()?,
            raw,
            _owned: owned,
        }))
    }

    pub(super) fn mip_view(&self, mip: u32) -> vk::ImageView {
        if self.desc.mips == 1 { self.whole_view.raw } else { self.mip_views[mip as usize].raw }
    }

    pub(super) fn layer_view(&self, layer: u32) -> vk::ImageView {
        if self.desc.layers.is_none() { self.whole_view.raw } else { self.layer_views[layer as usize].raw }
    }
}

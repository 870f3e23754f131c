//! Images, with the views that passes need of them.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use ash::vk;
use glam::UVec2;
use parking_lot::Mutex;

use super::faults::Call;
use super::memory::{Memory, Request, Reservation, Tenant};
use super::owned::Owned;
use super::{Device, History, Location, MemoryStrategy};

/// The shape and the uses of a 2D image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageDesc {
    /// Of each texel.
    pub format: vk::Format,
    /// In texels, of the largest mip.
    pub size: UVec2,
    /// All that any pass will do with it.
    pub usage: vk::ImageUsageFlags,
    /// At least 1.
    pub mips: u32,
    /// Makes it an array, also when there is one layer.
    pub layers: Option<u32>,
    /// With four samples a texel.
    pub is_multisampled: bool,
}

impl ImageDesc {
    /// With one mip and one sample, and not an array.
    pub fn new(format: vk::Format, size: UVec2, usage: vk::ImageUsageFlags) -> Self {
        Self { format, size, usage, mips: 1, layers: None, is_multisampled: false }
    }

    /// As an array of that many.
    pub fn layers(self, layers: u32) -> Self {
        Self { layers: Some(layers), ..self }
    }

    /// With that many, the largest included.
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

/// Four is the one count above one that Vulkan has every device support.
pub(super) fn sample_count(is_multisampled: bool) -> vk::SampleCountFlags {
    if is_multisampled { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 }
}

/// With its views and its memory. Once dropped, it is freed when the GPU is done with it.
pub struct Image {
    /// What it was made with.
    pub desc: ImageDesc,
    /// Images that share memory share their history, so that each waits for the other.
    pub history: Arc<Mutex<History>>,
    pub(super) whole_view: Owned<vk::ImageView>,
    /// For storage, where there is more than one mip.
    mip_views: Vec<Owned<vk::ImageView>>,
    /// For attachments, in an array.
    layer_views: Vec<Owned<vk::ImageView>>,
    pub(super) raw: vk::Image,
    /// A swapchain owns its own images.
    _owned: Option<(Owned<vk::Image>, Request)>,
    backing: Backing,
}

enum Backing {
    Window,
    Whole(Arc<Mutex<Memory>>),
    Sparse(Mutex<Reservation>),
}

impl Image {
    /// Its texels start undefined. `name` shows in RenderDoc, memory maps and errors.
    pub fn new(device: &Arc<Device>, name: &str, desc: ImageDesc) -> Result<Arc<Self>> {
        Self::over(device, name, desc, [])
    }

    /// In the memory of one of the `idle` images, if the strategy allows it and one is large enough. Each use of
    /// either then spoils the other.
    pub fn over<'a>(
        device: &Arc<Device>,
        name: &str,
        desc: ImageDesc,
        idle: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Arc<Self>> {
        let _timer = device.time_allocation();
        let (handle, request) = create(device, name, desc, vk::ImageCreateFlags::empty())?;
        for other in idle {
            if let Backing::Whole(memory) = &other.backing
                && request.share(name, &mut memory.lock())?
            {
                let image = Self::with_views(device, name, desc, handle.raw)?;
                let (history, backing) = (other.history.clone(), Backing::Whole(memory.clone()));
                return Ok(Arc::new(Self { history, backing, _owned: Some((handle, request)), ..image }));
            }
        }
        let backing = Backing::Whole(Arc::new(Mutex::new(request.allocate(name, Location::GpuOnly)?)));
        let image = Self::with_views(device, name, desc, handle.raw)?;
        Ok(Arc::new(Self { backing, _owned: Some((handle, request)), ..image }))
    }

    /// An array of which only the layers that `grow` has announced may be used.
    pub fn growing(device: &Arc<Device>, name: &'static str, desc: ImageDesc) -> Result<Arc<Self>> {
        if device.heap().strategy != MemoryStrategy::Reserved {
            return Self::new(device, name, desc);
        }
        let _timer = device.time_allocation();
        let (kind, samples, tiling) = (vk::ImageType::TYPE_2D, vk::SampleCountFlags::TYPE_1, vk::ImageTiling::OPTIMAL);
        // SAFETY: a plain query.
        let layouts = unsafe {
            let (instance, adapter) = (&device.instance.raw, device.adapter.raw);
            instance.get_physical_device_sparse_image_format_properties(
                adapter,
                desc.format,
                kind,
                samples,
                desc.usage,
                tiling,
            )
        };
        ensure!(
            !layouts.is_empty(),
            "this device has no sparse {:?} images for {name}; use --memory placed",
            desc.format
        );
        let flags = vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY;
        let (handle, request) = create(device, name, desc, flags)?;
        let backing = Backing::Sparse(Mutex::new(Reservation::new(name, handle.raw, desc, &request)?));
        let image = Self::with_views(device, name, desc, handle.raw)?;
        Ok(Arc::new(Self { backing, _owned: Some((handle, request)), ..image }))
    }

    /// From the next submission on, the first `count` layers may be used.
    pub fn grow(&self, count: usize) -> Result<()> {
        let Backing::Sparse(reservation) = &self.backing else { return Ok(()) };
        let _timer = self.whole_view.device.time_allocation();
        reservation.lock().grow(count)
    }

    /// The other layers lose their contents. Memory is given back over the calls that follow, so make one in each
    /// frame, after any `grow`.
    pub fn trim(&self, count: usize) {
        if let Backing::Sparse(reservation) = &self.backing {
            let _timer = self.whole_view.device.time_allocation();
            reservation.lock().trim(count);
        }
    }

    /// If so, writing either spoils the other.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.history, &other.history)
    }

    pub(super) fn is_aliased(&self) -> bool {
        Arc::strong_count(&self.history) > 1
    }

    pub(super) fn with_views(device: &Arc<Device>, name: &str, desc: ImageDesc, raw: vk::Image) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let view = |name: &str, is_array: bool, range: vk::ImageSubresourceRange| {
            let kind = if is_array { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
            let info = vk::ImageViewCreateInfo::default().image(raw).view_type(kind).format(desc.format);
            // SAFETY: the image is sparse or has memory bound, and the range lies within it.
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
        Ok(Self {
            desc,
            history: Arc::default(),
            whole_view: view(name, is_array, all)?,
            mip_views: (0..mips).map(mip_view).collect::<Result<_>>()?,
            layer_views: (0..layers).map(layer_view).collect::<Result<_>>()?,
            raw,
            _owned: None,
            backing: Backing::Window,
        })
    }

    pub(super) fn mip_view(&self, mip: u32) -> vk::ImageView {
        if self.desc.mips == 1 { self.whole_view.raw } else { self.mip_views[mip as usize].raw }
    }

    pub(super) fn layer_view(&self, layer: u32) -> vk::ImageView {
        if self.desc.layers.is_none() { self.whole_view.raw } else { self.layer_views[layer as usize].raw }
    }
}

fn create(
    device: &Arc<Device>,
    name: &str,
    desc: ImageDesc,
    flags: vk::ImageCreateFlags,
) -> Result<(Owned<vk::Image>, Request)> {
    let (UVec2 { x: width, y: height }, most) = (desc.size, device.limits.max_image_dimension2_d);
    ensure!(width.max(height) <= most, "{name} would be {width}x{height}, past this device's {most} pixels a side");
    assert!(width > 0 && height > 0);
    let info = vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(vk::ImageType::TYPE_2D)
        .format(desc.format)
        .extent(vk::Extent3D { width, height, depth: 1 })
        .mip_levels(desc.mips)
        .array_layers(desc.all().layer_count)
        .samples(sample_count(desc.is_multisampled))
        .usage(desc.usage);
    check_support(device, name, &info)?;
    // SAFETY: the device supports such an image.
    let created = unsafe { device.raw.create_image(&info, None) };
    let handle = Owned::new(device, name, created, ash::Device::destroy_image)?;
    let request = Request::new(device, Tenant::Image(handle.raw));
    Ok((handle, request))
}

/// Vulkan leaves some of our formats and uses optional, and a driver need not check them when it makes an image.
fn check_support(device: &Device, name: &str, info: &vk::ImageCreateInfo) -> Result<()> {
    let &vk::ImageCreateInfo { format, image_type, tiling, usage, flags, samples, array_layers, .. } = info;
    let (instance, adapter) = (&device.instance.raw, device.adapter.raw);
    // SAFETY: a plain query.
    let query = || match unsafe {
        instance.get_physical_device_image_format_properties(adapter, format, image_type, tiling, usage, flags)
    } {
        Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED) => Ok(None),
        answer => answer.map(Some),
    };
    let limits = device.call(Call::Create, query).with_context(|| format!("cannot create {name}"))?;
    let Some(limits) = limits.filter(|limits| limits.sample_counts.contains(samples)) else {
        bail!("this device has no {format:?} images for {name} ({usage:?}); pick another with --device");
    };
    let most = limits.max_array_layers;
    ensure!(
        array_layers <= most,
        "{name} would have {array_layers} layers, past this device's {most}; use fewer kinds"
    );
    Ok(())
}

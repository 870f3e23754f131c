//! Presenting to a window.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use ash::prelude::VkResult;
use ash::{khr, vk};
use glam::UVec2;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

use super::faults::Call;
use super::owned::Owned;
use super::{Access, Device, History, Image, ImageDesc, Instance};

/// A compositor may hold all the images of a window that it does not show, and events must still be answered.
const LONGEST_ACQUIRE_NS: u64 = 1_000_000_000;

/// When a finished frame reaches the display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PresentMode {
    /// Wait for the display
    #[default]
    Vsync,
    /// Draw flat out and show the newest frame, without tearing
    Mailbox,
    /// Show each frame at once, with tearing
    Immediate,
}

/// A window as Vulkan sees it. It keeps the window alive.
pub struct Surface {
    raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    window: Arc<Window>,
    _instance: Arc<Instance>,
}

impl Surface {
    /// `instance` must have been made with the window's display.
    pub fn new(instance: &Arc<Instance>, window: Arc<Window>) -> Result<Self> {
        let (display, handle) = (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
        // SAFETY: the surface keeps the window and the instance alive.
        let create = || unsafe { ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None) };
        let raw = instance.call(Call::Create, create).context("cannot draw to the window")?;
        let functions = khr::surface::Instance::new(&instance.entry, &instance.raw);
        Ok(Self { raw, functions, window, _instance: instance.clone() })
    }

    pub(super) fn is_served_by(&self, device: vk::PhysicalDevice, queue_family: u32) -> bool {
        // SAFETY: the device belongs to the surface's instance, and has this queue family.
        unsafe { self.functions.get_physical_device_surface_support(device, queue_family, self.raw) }.unwrap_or(false)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a swapchain owns its surface, and is destroyed first.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}

/// A swapchain image that one frame draws to.
pub struct Acquired {
    /// To be used until it is presented.
    pub image: Arc<Image>,
    index: u32,
    /// The presentation engine signals it and the frame waits. It belongs to a frame in flight.
    pub(super) acquired: vk::Semaphore,
    /// The frame signals it and the presentation engine waits. It belongs to the image, because only acquiring the
    /// same image again shows that the wait is over.
    pub(super) rendered: vk::Semaphore,
    /// Whether a submission waits for `acquired`.
    pub(super) is_awaited: AtomicBool,
}

impl Acquired {
    pub(super) const FIRST_STAGE: vk::PipelineStageFlags2 = vk::PipelineStageFlags2::COLOR_ATTACHMENT_OUTPUT;
}

/// When a frame fails, only a wait on the queue can show that the presentation engine is done with its semaphore.
impl Drop for Acquired {
    fn drop(&mut self) {
        if !*self.is_awaited.get_mut() {
            let (device, all) = (&self.image.whole_view.device, vk::PipelineStageFlags2::ALL_COMMANDS);
            let waits = [vk::SemaphoreSubmitInfo::default().semaphore(self.acquired).stage_mask(all)];
            let (info, queue) = (vk::SubmitInfo2::default().wait_semaphore_infos(&waits), device.queue.lock());
            // SAFETY: we hold the queue's lock, and nothing else waits for the semaphore.
            let _ = unsafe { device.raw.queue_submit2(*queue, &[info], vk::Fence::null()) };
        }
    }
}

/// A window's images, which are made again when its size changes.
pub struct Swapchain {
    raw: vk::SwapchainKHR,
    functions: khr::swapchain::Device,
    images: Vec<(Arc<Image>, Owned<vk::Semaphore>)>,
    acquire_semaphores: Vec<Owned<vk::Semaphore>>,
    format: vk::SurfaceFormatKHR,
    mode: vk::PresentModeKHR,
    /// The window's size when the images were made, or nothing when they must be made again.
    made_for: Option<UVec2>,
    /// Whether an image has been acquired and not presented. Only a new swapchain gets it back.
    is_lent: bool,
    device: Arc<Device>,
    surface: Surface,
}

impl Swapchain {
    /// `device` must have been chosen for `surface`.
    pub fn new(device: &Arc<Device>, surface: Surface, mode: PresentMode) -> Result<Self> {
        // SAFETY: the device was chosen for this surface.
        let query = || unsafe {
            let formats = surface.functions.get_physical_device_surface_formats(device.adapter.raw, surface.raw)?;
            Ok((formats, surface.functions.get_physical_device_surface_present_modes(device.adapter.raw, surface.raw)?))
        };
        let (formats, modes) = device.call(Call::Window, query).context("cannot reach the window")?;
        // The tone mapper encodes sRGB itself, so that it can dither afterwards.
        let plain = [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM, vk::Format::A2B10G10R10_UNORM_PACK32];
        let offered = |format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR };
        let format = plain.map(offered).into_iter().find(|format| formats.contains(format));
        let wanted = match mode {
            PresentMode::Vsync => vk::PresentModeKHR::FIFO,
            PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
            PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
        };
        ensure!(modes.contains(&wanted), "this window system has no {mode:?} present mode; use --present vsync");
        Ok(Self {
            raw: vk::SwapchainKHR::null(),
            functions: khr::swapchain::Device::new(&device.instance.raw, &device.raw),
            images: Vec::new(),
            acquire_semaphores: Vec::new(),
            format: format.context("the window offers no 8- or 10-bit sRGB format")?,
            mode: wanted,
            made_for: None,
            is_lent: false,
            device: device.clone(),
            surface,
        })
    }

    /// The next image, for the frame in flight in `slot`, whose last use has finished. There is none while the window
    /// has no area or is not shown, or just as it changes size.
    pub fn acquire(&mut self, slot: usize, size: UVec2) -> Result<Option<Acquired>> {
        if (self.made_for != Some(size) || self.is_lent) && !self.rebuild(size)? {
            return Ok(None);
        }
        while self.acquire_semaphores.len() <= slot {
            self.acquire_semaphores.push(semaphore(&self.device, "image acquired")?);
        }
        let acquired = self.acquire_semaphores[slot].raw;
        // SAFETY: the slot's last frame has finished, and with it the wait that left this semaphore unsignalled.
        let acquire = || match unsafe {
            self.functions.acquire_next_image(self.raw, LONGEST_ACQUIRE_NS, acquired, vk::Fence::null())
        } {
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(Some(None)),
            other => if_current(other.map(|(index, _)| Some(index))),
        };
        let outcome = self.device.call(Call::Window, acquire).context("cannot get an image from the window")?;
        self.made_for = outcome.and(self.made_for);
        let Some(index) = outcome.flatten() else { return Ok(None) };
        let (image, rendered) = &self.images[index as usize];
        // The first barrier must follow the semaphore's wait, so it starts from the stage that waits.
        let write = Access { stages: Acquired::FIRST_STAGE, ..Access::default() };
        *image.history.lock() = History { write, ..History::default() };
        self.is_lent = true;
        Ok(Some(Acquired { image: image.clone(), index, acquired, rendered: rendered.raw, is_awaited: false.into() }))
    }

    /// Shows an image whose frame has been submitted.
    pub fn present(&mut self, frame: Acquired) -> Result<()> {
        let (waits, swapchains, indices) = ([frame.rendered], [self.raw], [frame.index]);
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&waits).swapchains(&swapchains).image_indices(&indices);
        self.surface.window.pre_present_notify();
        let queue = self.device.queue.lock();
        // SAFETY: we hold the queue's lock, and the frame that signals `rendered` has been submitted.
        let present = || if_current(unsafe { self.functions.queue_present(*queue, &info) });
        let is_suboptimal = self.device.call(Call::Window, present).context("cannot show a frame in the window")?;
        (self.made_for, self.is_lent) = (self.made_for.filter(|_| is_suboptimal == Some(false)), false);
        Ok(())
    }

    /// Returns whether the window has any area.
    fn rebuild(&mut self, window_size: UVec2) -> Result<bool> {
        let Surface { functions, raw: surface, .. } = &self.surface;
        // SAFETY: the device was chosen for this surface.
        let query = || unsafe { functions.get_physical_device_surface_capabilities(self.device.adapter.raw, *surface) };
        let limits = self.device.call(Call::Window, query).context("cannot reach the window")?;
        let pixels = |extent: vk::Extent2D| UVec2::new(extent.width, extent.height);
        // X11 and Windows allow exactly the window's size; Wayland takes its size from ours.
        let size = window_size.max(pixels(limits.min_image_extent)).min(pixels(limits.max_image_extent));
        if size.min(window_size).min_element() == 0 {
            return Ok(false);
        }
        let most_images = if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let desc = ImageDesc::new(self.format.format, size, vk::ImageUsageFlags::COLOR_ATTACHMENT);
        // The lowest bit is OPAQUE wherever that is offered. We write an alpha of one in any case.
        let composite = 1 << limits.supported_composite_alpha.as_raw().trailing_zeros();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(*surface)
            .min_image_count(limits.min_image_count.max(3).min(most_images))
            .image_format(desc.format)
            .image_color_space(self.format.color_space)
            .image_extent(vk::Extent2D { width: size.x, height: size.y })
            .image_array_layers(1)
            .image_usage(desc.usage)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(composite))
            .present_mode(self.mode)
            .clipped(true)
            .old_swapchain(self.raw);
        // SAFETY: every value comes from what the surface reported.
        let created =
            self.device.call(Call::Window, || if_current(unsafe { self.functions.create_swapchain(&info, None) }));
        self.destroy();
        // The window may have been resized again since the query.
        let Some(raw) = created.context("cannot create the window's swapchain")? else { return Ok(false) };
        self.raw = raw;
        self.device.name(self.raw, "swapchain");
        // SAFETY: the swapchain was just made.
        let images = self.device.call(Call::Create, || unsafe { self.functions.get_swapchain_images(raw) });
        for (index, raw) in images.context("cannot create the window's swapchain")?.into_iter().enumerate() {
            let name = format!("window image {index}");
            self.device.name(raw, &name);
            let image = Arc::new(Image::with_views(&self.device, &name, desc, raw)?);
            self.images.push((image, semaphore(&self.device, &format!("{name} rendered"))?));
        }
        self.made_for = Some(window_size);
        Ok(true)
    }

    /// Presentation is not on the timeline, so this must wait for an idle queue.
    fn destroy(&mut self) {
        (self.made_for, self.is_lent) = (None, false);
        // An idle queue does not show that a presentation has left its semaphore, so those outlive the swapchain.
        let _semaphores = Vec::from_iter(self.images.drain(..).map(|(_, rendered)| rendered));
        self.device.drain();
        // SAFETY: the queue is idle and the image views are gone. A null handle is ignored.
        unsafe { self.functions.destroy_swapchain(std::mem::take(&mut self.raw), None) };
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.destroy();
    }
}

fn if_current<T>(result: VkResult<T>) -> VkResult<Option<T>> {
    match result {
        Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => Ok(None),
        other => other.map(Some),
    }
}

fn semaphore(device: &Arc<Device>, name: &str) -> Result<Owned<vk::Semaphore>> {
    // SAFETY: a plain binary semaphore.
    let created = unsafe { device.raw.create_semaphore(&vk::SemaphoreCreateInfo::default(), None) };
    Owned::new(device, name, created, ash::Device::destroy_semaphore)
}

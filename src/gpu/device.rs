//! The logical device, its one queue, and the timeline that orders everything submitted to it.

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use ash::{ext, khr, vk};

use super::adapter::Features;
use super::memory::Heap;
use super::pipeline_cache::PipelineCache;
use super::{Acquired, Adapter, Instance, MemoryStrategy, MemoryUsage, Recorded, Surface};

type Destructor = Box<dyn FnOnce(&Device) + Send>;

pub struct Device {
    pub(super) raw: ash::Device,
    pub(super) push_descriptor: khr::push_descriptor::Device,
    pub(super) debug_utils: Option<ext::debug_utils::Device>,
    pub(super) queue: Mutex<vk::Queue>,
    pub(super) heap: Heap,
    pub(super) pipeline_cache: PipelineCache,
    pub(super) limits: vk::PhysicalDeviceLimits,
    /// Submission n signals n. The CPU is the only waiter.
    timeline: vk::Semaphore,
    submitted: AtomicU64,
    retired: Mutex<VecDeque<(u64, Destructor)>>,
    pub(super) adapter: Adapter,
    pub(super) instance: Arc<Instance>,
}

impl Device {
    /// Opens the best device, or the one that `wanted` names. With a `surface`, it can present there.
    pub fn new(
        instance: &Arc<Instance>,
        surface: Option<&Surface>,
        wanted: Option<&str>,
        memory: MemoryStrategy,
    ) -> Result<Arc<Self>> {
        let adapter = Adapter::choose(&Adapter::list(instance, surface)?, wanted)?.clone();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family).queue_priorities(&[1.0])];
        let mut extensions = vec![khr::push_descriptor::NAME.as_ptr()];
        extensions.extend(surface.map(|_| khr::swapchain::NAME.as_ptr()));
        let Features { core, mut v12, mut v13 } = Features::to_enable();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&core)
            .push_next(&mut v12)
            .push_next(&mut v13);
        let mut as_timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let timeline_info = vk::SemaphoreCreateInfo::default().push_next(&mut as_timeline);
        let failed = || format!("cannot open {}", adapter.name);
        // SAFETY: `choose` returns only an adapter with this queue family and these features and extensions.
        let (raw, queue, timeline, properties) = unsafe {
            let raw = instance.raw.create_device(adapter.raw, &info, None).with_context(failed)?;
            let queue = raw.get_device_queue(adapter.queue_family, 0);
            let timeline = raw.create_semaphore(&timeline_info, None).with_context(failed)?;
            (raw, queue, timeline, instance.raw.get_physical_device_properties(adapter.raw))
        };
        let device = Self {
            push_descriptor: khr::push_descriptor::Device::new(&instance.raw, &raw),
            debug_utils: instance.has_debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            queue: Mutex::new(queue),
            heap: Heap::new(&instance.raw, &raw, adapter.raw, memory).with_context(failed)?,
            pipeline_cache: PipelineCache::load(&raw, &properties).with_context(failed)?,
            limits: properties.limits,
            timeline,
            submitted: AtomicU64::new(0),
            retired: Mutex::default(),
            instance: instance.clone(),
            adapter,
            raw,
        };
        device.name(queue, "graphics queue");
        device.name(timeline, "timeline");
        device.name(device.pipeline_cache.raw, "pipeline cache");
        Ok(Arc::new(device))
    }

    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.limits
    }

    pub fn memory_usage(&self) -> MemoryUsage {
        self.heap.usage()
    }

    /// Queues `recorded` in order, and returns the timeline value that marks its end. With a `window` image, colour
    /// output waits until the image is acquired, and its presentation waits for this submission.
    pub fn submit(&self, recorded: &[Recorded], window: Option<&Acquired>) -> Result<u64> {
        let queue = self.queue.lock().unwrap();
        let value = self.submitted.load(Ordering::Acquire) + 1;
        let at = |semaphore, stages| vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stages);
        let waits = Vec::from_iter(window.map(|image| at(image.acquired, Acquired::FIRST_STAGE)));
        let mut signals = vec![at(self.timeline, vk::PipelineStageFlags2::ALL_COMMANDS).value(value)];
        signals.extend(window.map(|image| at(image.rendered, vk::PipelineStageFlags2::ALL_COMMANDS)));
        let buffers =
            Vec::from_iter(recorded.iter().map(|r| vk::CommandBufferSubmitInfo::default().command_buffer(r.0)));
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals);
        // SAFETY: we hold the queue's lock, and whatever the commands use is retired, not destroyed, when dropped.
        unsafe { self.raw.queue_submit2(*queue, &[info], vk::Fence::null()) }.context("cannot submit a frame")?;
        self.submitted.store(value, Ordering::Release);
        Ok(value)
    }

    /// Blocks until the submission that returned `value` has finished, then frees what was waiting for it.
    pub fn wait(&self, value: u64) -> Result<()> {
        let (semaphores, values) = ([self.timeline], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the timeline lives as long as the device.
        unsafe { self.raw.wait_semaphores(&info, u64::MAX) }.context("the GPU did not finish a frame")?;
        self.destroy_retired(value);
        Ok(())
    }

    /// Runs `destructor` once the next submission has finished: it may be being recorded now, with the object in it.
    pub(super) fn retire(&self, destructor: impl FnOnce(&Self) + Send + 'static) {
        let after = self.submitted.load(Ordering::Acquire) + 1;
        self.retired.lock().unwrap().push_back((after, Box::new(destructor)));
    }

    /// For what the timeline does not cover: presentation, and shutting down. Never part of a frame.
    pub(super) fn wait_idle(&self) {
        let _queue = self.queue.lock().unwrap();
        // SAFETY: we hold the only queue's lock. A failure means a lost device, which is as good as idle.
        let _ = unsafe { self.raw.device_wait_idle() };
    }

    pub(super) fn destroy_retired(&self, finished: u64) {
        let mut retired = self.retired.lock().unwrap();
        while let Some((_, destructor)) = retired.pop_front_if(|(after, _)| *after <= finished) {
            destructor(self);
        }
    }

    /// The name that RenderDoc and validation messages show.
    pub(super) fn name(&self, handle: impl vk::Handle, name: &str) {
        let (Some(debug_utils), Ok(name)) = (&self.debug_utils, CString::new(name)) else { return };
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
        // SAFETY: callers name an object of this device right after making it, before another thread can see it.
        let _ = unsafe { debug_utils.set_debug_utils_object_name(&info) };
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.wait_idle();
        self.destroy_retired(u64::MAX);
        self.heap.release();
        // SAFETY: the device is idle, and its objects each held an `Arc` of it, so they are all gone.
        unsafe {
            self.pipeline_cache.save_and_destroy(&self.raw);
            self.raw.destroy_semaphore(self.timeline, None);
            self.raw.destroy_device(None);
        }
    }
}

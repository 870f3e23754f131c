//! The logical device, its queues, and the timeline that orders everything submitted to it.

use std::collections::VecDeque;
use std::ffi::CString;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::adapter::Features;
use super::faults::Call;
use super::memory::{Binder, Heap};
use super::pipeline_cache::PipelineCache;
use super::{Acquired, Adapter, Instance, MemoryBlock, MemoryLimits, MemoryStrategy, MemoryUsage, Recorded, Surface};

type Destructor = Box<dyn FnOnce(&Device) + Send>;

/// A logical device with its queue, its memory and its timeline. Every resource keeps it alive.
pub struct Device {
    pub(super) raw: ash::Device,
    pub(super) push_descriptor: khr::push_descriptor::Device,
    pub(super) debug_utils: Option<ext::debug_utils::Device>,
    /// The one that draws. Its lock stands for the binder's queue too, which may be the same.
    pub(super) queue: Mutex<vk::Queue>,
    heap: Mutex<Heap>,
    pub(super) binder: Mutex<Binder>,
    allocation_times: Mutex<Vec<Range<Instant>>>,
    pub(super) pipeline_cache: PipelineCache,
    /// SPIR-V by file name, for later pipelines to use in place of what is built in.
    pub replaced_shaders: Mutex<FxHashMap<String, Vec<u32>>>,
    pub(super) limits: vk::PhysicalDeviceLimits,
    /// Submission n signals n. The CPU waits for it, and sparse binds do.
    pub(super) timeline: vk::Semaphore,
    pub(super) is_lost: AtomicBool,
    /// Those that `Owned` holds or has retired.
    pub(super) objects: AtomicUsize,
    submitted: AtomicU64,
    finished: AtomicU64,
    retired: Mutex<VecDeque<(u64, Destructor)>>,
    pub(super) adapter: Adapter,
    pub(super) instance: Arc<Instance>,
}

impl Device {
    /// Opens the best device, or the one that `wanted` names. With a `surface`, it can present there.
    pub fn new(instance: &Arc<Instance>, surface: Option<&Surface>, wanted: Option<&str>) -> Result<Arc<Self>> {
        let adapter = Adapter::choose(&Adapter::list(instance, surface)?, wanted)?.clone();
        let ((bind_family, bind_index), priorities) = (adapter.bind_queue, [1.0; 2]);
        let of = |family, count| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&priorities[..count])
        };
        let mut queues = vec![of(adapter.queue_family, 1 + bind_index as usize)];
        queues.extend((bind_family != adapter.queue_family).then(|| of(bind_family, 1)));
        let mut extensions = vec![khr::push_descriptor::NAME.as_ptr()];
        extensions.extend((instance.has_display && adapter.has_swapchains()).then_some(khr::swapchain::NAME.as_ptr()));
        extensions.extend(adapter.has_memory_budget().then_some(ext::memory_budget::NAME.as_ptr()));
        let Features { core, mut v12, mut v13 } = Features::to_enable(&adapter);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&core)
            .push_next(&mut v12)
            .push_next(&mut v13);
        let failed = || format!("cannot open {}", adapter.name);
        // SAFETY: `choose` returns only an adapter with these queues, features and extensions.
        let (raw, [queue, bind_queue], properties) = unsafe {
            let create = || instance.raw.create_device(adapter.raw, &info, None);
            let raw = instance.call(Call::Create, create).with_context(failed)?;
            let queues = [raw.get_device_queue(adapter.queue_family, 0), raw.get_device_queue(bind_family, bind_index)];
            (raw, queues, instance.raw.get_physical_device_properties(adapter.raw))
        };
        let mut device = Self {
            push_descriptor: khr::push_descriptor::Device::new(&instance.raw, &raw),
            debug_utils: instance.has_debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            queue: Mutex::new(queue),
            heap: Mutex::default(),
            binder: Mutex::new(Binder::new(bind_queue)),
            allocation_times: Mutex::default(),
            pipeline_cache: PipelineCache::load(&raw, &properties),
            replaced_shaders: Mutex::default(),
            limits: properties.limits,
            timeline: vk::Semaphore::null(),
            is_lost: AtomicBool::new(false),
            objects: AtomicUsize::new(0),
            submitted: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            retired: Mutex::default(),
            instance: instance.clone(),
            adapter,
            raw,
        };
        device.name(bind_queue, "sparse bind queue");
        device.name(queue, "graphics queue");
        if device.pipeline_cache.raw != vk::PipelineCache::null() {
            device.name(device.pipeline_cache.raw, "pipeline cache");
        }
        // If either fails, dropping the device destroys all that there is so far.
        device.timeline = device.new_timeline("timeline")?;
        device.binder.get_mut().timeline = device.new_timeline("sparse bind timeline")?;
        Ok(Arc::new(device))
    }

    fn new_timeline(&self, name: &str) -> Result<vk::Semaphore> {
        let mut as_timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut as_timeline);
        // SAFETY: timeline semaphores are enabled.
        let created = self.call(Call::Create, || unsafe { self.raw.create_semaphore(&info, None) });
        created.inspect(|&raw| self.name(raw, name)).with_context(|| format!("cannot open {}", self.adapter.name))
    }

    /// The one that it was made from.
    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// Whether it can present there, though it may have been opened without a surface.
    pub fn serves(&self, surface: &Surface) -> bool {
        self.adapter.has_swapchains() && surface.is_served_by(self.adapter.raw, self.adapter.queue_family)
    }

    /// The physical device.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// As the driver states them.
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.limits
    }

    /// How many of its buffers, images, views, samplers, pipelines, pools and other objects are not yet destroyed.
    pub fn live_objects(&self) -> usize {
        self.objects.load(Ordering::Relaxed)
    }

    pub(super) fn heap(&self) -> MutexGuard<'_, Heap> {
        self.heap.lock()
    }

    /// For the resources that are made from now on. It waits for the GPU, to be rid of those that were dropped.
    pub fn use_memory(&self, strategy: MemoryStrategy) {
        self.drain();
        let mut heap = self.heap();
        heap.strategy = strategy;
        heap.start_afresh();
    }

    /// Holds later allocations within `limits`, as if the device were smaller.
    pub fn limit_memory(&self, limits: MemoryLimits) {
        self.heap().limits = limits;
    }

    /// At this moment.
    pub fn memory_usage(&self) -> MemoryUsage {
        self.heap().usage
    }

    /// The most of each figure at any one time.
    pub fn peak_memory_usage(&self) -> MemoryUsage {
        self.heap().peak
    }

    /// Every allocation, with what lies in it.
    pub fn memory_map(&self) -> Vec<MemoryBlock> {
        self.heap().map()
    }

    /// Until it is dropped, time counts as spent on making or freeing resources.
    pub(super) fn time_allocation(&self) -> AllocationTimer<'_> {
        AllocationTimer(self, Instant::now())
    }

    /// When resources were being made or freed, since the last call.
    pub fn take_allocation_times(&self) -> Vec<Range<Instant>> {
        std::mem::take(&mut self.allocation_times.lock())
    }

    /// Queues `recorded` behind the sparse binds so far, and returns the timeline value that marks its end. With a
    /// `window` image, colour output waits until the image is acquired, and its presentation waits for this submission.
    pub fn submit(&self, recorded: Recorded, window: Option<&Acquired>) -> Result<u64> {
        let (queue, bound) = (self.queue.lock(), std::mem::take(&mut self.binder.lock().bound));
        let (value, all) = (self.submitted() + 1, vk::PipelineStageFlags2::ALL_COMMANDS);
        let at = |semaphore, stages| vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stages);
        let mut waits = Vec::from_iter(window.map(|image| at(image.acquired, Acquired::FIRST_STAGE)));
        waits.extend(bound.iter().map(|&semaphore| at(semaphore, all)));
        // SAFETY: once this submission has finished, so have its waits.
        let destroy = |device: &Self, semaphore| unsafe { device.raw.destroy_semaphore(semaphore, None) };
        bound.into_iter().for_each(|semaphore| self.retire(move |device| destroy(device, semaphore)));
        let mut signals = vec![at(self.timeline, all).value(value)];
        signals.extend(window.map(|image| at(image.rendered, all)));
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(recorded.0)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&buffers)
            .signal_semaphore_infos(&signals);
        // SAFETY: we hold the queue's lock, and whatever the commands use is retired, not destroyed, when dropped.
        let submit = || unsafe { self.raw.queue_submit2(*queue, &[info], vk::Fence::null()) };
        self.call(Call::Submit, submit).context("cannot submit a frame")?;
        window.inspect(|image| image.is_awaited.store(true, Ordering::Relaxed));
        self.submitted.store(value, Ordering::Release);
        Ok(value)
    }

    pub(super) fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    /// The last submission that has been waited for.
    pub(super) fn finished(&self) -> u64 {
        self.finished.load(Ordering::Acquire)
    }

    /// Blocks until the submission that returned `value` has finished.
    pub fn wait(&self, value: u64) -> Result<()> {
        let (semaphores, values) = ([self.timeline], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the timeline lives as long as the device.
        self.call(Call::Wait, || unsafe { self.raw.wait_semaphores(&info, u64::MAX) })
            .context("cannot finish a frame")?;
        self.finished.fetch_max(value, Ordering::AcqRel);
        Ok(())
    }

    /// Runs `destructor` once the next submission has finished: it may be being recorded now, with the object in it.
    pub(super) fn retire(&self, destructor: impl FnOnce(&Self) + Send + 'static) {
        self.retired.lock().push_back((self.submitted() + 1, Box::new(destructor)));
    }

    /// Destroys what was waiting for the submissions that have been waited for.
    pub fn collect(&self) {
        self.destroy_retired(self.finished());
    }

    /// Waits for idle queues and destroys all that was dropped. It is for between frames, and never part of one.
    pub fn drain(&self) {
        // Binds are left over only from a frame that has failed, or for images that have been dropped.
        let _ = self.bind_pages();
        let queues = self.queue.lock();
        // SAFETY: we hold the queues' lock.
        let waited = unsafe { self.raw.device_wait_idle() };
        // A lost device is as good as idle, and the next submission reports it.
        self.is_lost.fetch_or(waited == Err(vk::Result::ERROR_DEVICE_LOST), Ordering::Relaxed);
        drop(queues);
        self.destroy_retired(u64::MAX);
    }

    fn destroy_retired(&self, finished: u64) {
        let (mut retired, mut timer) = (self.retired.lock(), None);
        while let Some((_, destructor)) = retired.pop_front_if(|(after, _)| *after <= finished) {
            timer.get_or_insert_with(|| self.time_allocation());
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
        self.drain();
        *self.heap() = Heap::default();
        // SAFETY: the device is idle, and its objects each held an `Arc` of it, so they are all gone.
        unsafe {
            self.pipeline_cache.save_and_destroy(&self.raw);
            self.raw.destroy_semaphore(self.timeline, None);
            let binder = self.binder.get_mut();
            binder
                .bound
                .iter()
                .chain([&binder.timeline])
                .for_each(|&semaphore| self.raw.destroy_semaphore(semaphore, None));
            self.raw.destroy_device(None);
        }
    }
}

pub(super) struct AllocationTimer<'a>(&'a Device, Instant);

impl Drop for AllocationTimer<'_> {
    fn drop(&mut self) {
        self.0.allocation_times.lock().push(self.1..Instant::now());
    }
}

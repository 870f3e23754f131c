//! Reserved memory: a sparse array image has addresses for all its layers, and pages only for those in use.
//!
//! A frame's binds go to the driver in one batch. It signals a semaphore, and the frame's submission
//! waits for that. A layer is unbound only after the last frame that could use it has finished, so no batch holds up
//! a frame by waiting for the one before.

use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk;
use glam::UVec2;

use super::Request;
use super::pages::Page;
use crate::gpu::faults::Call;
use crate::gpu::{Device, ImageDesc};
use crate::math::Rect;

/// For each image, in a frame. Binding has the budget of whoever fills the layers.
const MOST_LAYERS_UNBOUND: usize = 8;

/// Where a page goes in an image.
#[derive(Clone, Copy)]
enum Place {
    Texels(vk::SparseImageMemoryBind),
    /// In a mip tail, which holds the mips too small for a page each in a layout that only the driver knows.
    Opaque(vk::SparseMemoryBind),
}

struct Layer {
    pages: Vec<Page>,
    /// For a layer that is no longer wanted, the last submission that may use it.
    last_use: Option<u64>,
}

pub struct Reservation {
    name: &'static str,
    image: vk::Image,
    desc: ImageDesc,
    needs: vk::MemoryRequirements,
    texels: vk::SparseImageMemoryRequirements,
    /// Of a mip tail that all layers share, and of the driver's metadata.
    common: Vec<Page>,
    layers: Vec<Layer>,
    device: Arc<Device>,
}

impl Reservation {
    pub fn new(name: &'static str, image: vk::Image, desc: ImageDesc, request: &Request) -> Result<Self> {
        let device = request.device.clone();
        // SAFETY: the image was created sparse.
        let aspects = unsafe { device.raw.get_image_sparse_memory_requirements(image) };
        let of = |aspect| aspects.iter().find(|needs| needs.format_properties.aspect_mask.contains(aspect));
        let texels = *of(vk::ImageAspectFlags::COLOR).with_context(|| format!("{name} has no sparse layout"))?;
        let (needs, common, layers) = (request.needs, Vec::new(), Vec::new());
        let mut reservation = Self { name, image, desc, needs, texels, common, layers, device };

        let mut places =
            Vec::from_iter(has_one_tail(&texels).then(|| reservation.tail(&texels, 0)).into_iter().flatten());
        if let Some(metadata) = of(vk::ImageAspectFlags::METADATA) {
            let tails = if has_one_tail(metadata) { 1 } else { desc.all().layer_count };
            places.extend((0..tails).flat_map(|layer| reservation.tail(metadata, layer)));
        }
        reservation.common = reservation.bind(&places)?;
        Ok(reservation)
    }

    /// Gives pages to the first `count` layers.
    pub fn grow(&mut self, count: usize) -> Result<()> {
        while self.layers.len() < count {
            let pages = self.bind(&self.places(self.layers.len() as u32))?;
            self.layers.push(Layer { pages, last_use: None });
        }
        Ok(())
    }

    /// Takes the pages from all but the first `count` layers, when the GPU is done with those. It comes after a frame's
    /// last `grow`, since one batch may not unbind a range and bind it again.
    pub fn trim(&mut self, count: usize) {
        let (this_frame, finished) = (self.device.submitted() + 1, self.device.finished());
        for (index, layer) in self.layers.iter_mut().enumerate() {
            layer.last_use = (index >= count).then(|| layer.last_use.unwrap_or(this_frame));
        }
        for _ in 0..MOST_LAYERS_UNBOUND {
            let Some(layer) = self.layers.pop_if(|layer| layer.last_use.is_some_and(|last| last <= finished)) else {
                break;
            };
            self.queue(self.places(self.layers.len() as u32).into_iter().map(|place| (place, Page::default())));
            self.release(layer.pages);
        }
    }

    fn places(&self, layer: u32) -> Vec<Place> {
        let granularity = self.texels.format_properties.image_granularity;
        let (page_texels, mut places) = (UVec2::new(granularity.width, granularity.height), Vec::new());
        for mip_level in 0..self.desc.mips.min(self.texels.image_mip_tail_first_lod) {
            let size = (self.desc.size >> mip_level).max(UVec2::ONE);
            places.extend(Rect::of_size((size + page_texels - 1) / page_texels).cells().map(|page| {
                let corner = page.as_uvec2() * page_texels;
                let UVec2 { x: width, y: height } = page_texels.min(size - corner);
                let aspect_mask = vk::ImageAspectFlags::COLOR;
                Place::Texels(vk::SparseImageMemoryBind {
                    subresource: vk::ImageSubresource { aspect_mask, mip_level, array_layer: layer },
                    offset: vk::Offset3D { x: corner.x as i32, y: corner.y as i32, z: 0 },
                    extent: vk::Extent3D { width, height, depth: 1 },
                    ..Default::default()
                })
            }));
        }
        places.extend((!has_one_tail(&self.texels)).then(|| self.tail(&self.texels, layer)).into_iter().flatten());
        places
    }

    fn tail(&self, aspect: &vk::SparseImageMemoryRequirements, layer: u32) -> Vec<Place> {
        let is_metadata = aspect.format_properties.aspect_mask.contains(vk::ImageAspectFlags::METADATA);
        let flags = if is_metadata { vk::SparseMemoryBindFlags::METADATA } else { Default::default() };
        let has_tail = is_metadata || aspect.image_mip_tail_first_lod < self.desc.mips;
        let (start, size) =
            (aspect.image_mip_tail_offset + u64::from(layer) * aspect.image_mip_tail_stride, self.needs.alignment);
        let place = |page| {
            Place::Opaque(vk::SparseMemoryBind {
                resource_offset: start + page * size,
                size,
                flags,
                ..Default::default()
            })
        };
        (0..if has_tail { aspect.image_mip_tail_size.div_ceil(size) } else { 0 }).map(place).collect()
    }

    /// All of them, or none.
    fn bind(&self, places: &[Place]) -> Result<Vec<Page>> {
        let (mut pages, mut heap) = (Vec::new(), self.device.heap());
        for _ in places {
            match heap.take_page(&self.device, self.name, self.needs) {
                Ok(page) => pages.push(page),
                Err(error) => {
                    pages.into_iter().for_each(|page| heap.free_page(&self.device, page));
                    return Err(error.context(format!("cannot find device memory for {}", self.name)));
                }
            }
        }
        self.queue(places.iter().copied().zip(pages.iter().copied()));
        Ok(pages)
    }

    /// A page with no memory unbinds.
    fn queue(&self, binds: impl Iterator<Item = (Place, Page)>) {
        let mut binder = self.device.binder.lock();
        let index = binder.pending.iter().position(|binds| binds.image == self.image);
        let pending = match index {
            Some(index) => &mut binder.pending[index],
            None => binder.pending.push_mut(ImageBinds { image: self.image, ..ImageBinds::default() }),
        };
        for (place, page) in binds {
            match place {
                Place::Texels(bind) => pending.texels.push(bind.memory(page.memory).memory_offset(page.offset)),
                Place::Opaque(bind) => pending.opaque.push(bind.memory(page.memory).memory_offset(page.offset)),
            }
        }
    }

    /// The next submission waits for the unbinding, so the pages are free once it has finished.
    fn release(&self, pages: Vec<Page>) {
        self.device.retire(move |device| pages.into_iter().for_each(|page| device.heap().free_page(device, page)));
    }
}

fn has_one_tail(aspect: &vk::SparseImageMemoryRequirements) -> bool {
    aspect.format_properties.flags.contains(vk::SparseImageFormatFlags::SINGLE_MIPTAIL)
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let pages = self.common.drain(..).chain(self.layers.drain(..).flat_map(|layer| layer.pages)).collect();
        self.release(pages);
    }
}

#[derive(Default)]
struct ImageBinds {
    image: vk::Image,
    texels: Vec<vk::SparseImageMemoryBind>,
    opaque: Vec<vk::SparseMemoryBind>,
}

/// Gathers binds, and sends them to the queue.
pub struct Binder {
    /// A queue of its own where there is one, so that a slow bind does not stop the frame that is being drawn.
    queue: vk::Queue,
    /// Batch n signals n. The next batch waits for it.
    pub timeline: vk::Semaphore,
    batches: u64,
    /// One for each batch that the next frame must wait for. The validation layer does not see a bind signal a
    /// timeline, and would stop checking every frame that waited for one.
    pub bound: Vec<vk::Semaphore>,
    pending: Vec<ImageBinds>,
}

impl Binder {
    pub fn new(queue: vk::Queue) -> Self {
        Self { queue, timeline: vk::Semaphore::null(), batches: 0, bound: Vec::new(), pending: Vec::new() }
    }
}

impl Device {
    /// Whether sparse binds are waiting to be submitted.
    pub fn has_pages_to_bind(&self) -> bool {
        self.binder.lock().pending.iter().any(|binds| binds.texels.len() + binds.opaque.len() > 0)
    }

    /// Sends the binds that have gathered. The next submission will wait for them.
    pub fn bind_pages(&self) -> Result<()> {
        let (_queues, mut binder) = (self.queue.lock(), self.binder.lock());
        let (pending, mut texels, mut opaque) = (std::mem::take(&mut binder.pending), Vec::new(), Vec::new());
        for binds in &pending {
            let info = vk::SparseImageMemoryBindInfo::default().image(binds.image).binds(&binds.texels);
            texels.extend((info.bind_count > 0).then_some(info));
            let info = vk::SparseImageOpaqueMemoryBindInfo::default().image(binds.image).binds(&binds.opaque);
            opaque.extend((info.bind_count > 0).then_some(info));
        }
        if texels.is_empty() && opaque.is_empty() {
            return Ok(());
        }
        // The frames that it waits for are over already. Naming them is what orders an unbind after their reads.
        let (waits, wait_values) = ([binder.timeline, self.timeline], [binder.batches, self.finished()]);
        // SAFETY: a plain binary semaphore.
        let create = || unsafe { self.raw.create_semaphore(&Default::default(), None) };
        let bound = self.call(Call::Create, create).context("cannot bind sparse pages")?;
        self.name(bound, "pages bound");
        let (signals, signal_values) = ([binder.timeline, bound], [binder.batches + 1, 0]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let info = vk::BindSparseInfo::default().image_binds(&texels).image_opaque_binds(&opaque);
        let info = info.wait_semaphores(&waits).signal_semaphores(&signals).push_next(&mut values);
        // SAFETY: the queues' lock is held, and the images and pages are retired, not destroyed, when dropped.
        let bind = || unsafe { self.raw.queue_bind_sparse(binder.queue, &[info], vk::Fence::null()) };
        // SAFETY: no frame will wait for it, and it is retired only once the queues are idle or have moved on.
        let destroy = move |device: &Self| unsafe { device.raw.destroy_semaphore(bound, None) };
        self.call(Call::Submit, bind).inspect_err(|_| self.retire(destroy)).context("cannot bind sparse pages")?;
        binder.batches += 1;
        binder.bound.push(bound);
        Ok(())
    }
}

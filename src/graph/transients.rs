//! Images that last for part of a frame. They are kept for as long as frames ask for the same, and one may lie in the
//! memory of another that was released before it.

use std::sync::Arc;

use anyhow::Result;

use crate::gpu::{Device, Image, ImageDesc};

struct Transient {
    name: &'static str,
    image: Arc<Image>,
    is_released: bool,
}

#[derive(Default)]
pub(super) struct Transients {
    /// The last frame's, which this one has not asked for yet.
    spare: Vec<Transient>,
    taken: Vec<Transient>,
}

impl Transients {
    pub fn take(&mut self, device: &Arc<Device>, name: &'static str, desc: ImageDesc) -> Result<Arc<Image>> {
        let is_free =
            |image: &Image| self.taken.iter().all(|other| other.is_released || !other.image.shares_memory_with(image));
        let known = self.spare.iter().position(|spare| spare.name == name).map(|index| self.spare.swap_remove(index));
        let image = match known.filter(|known| known.image.desc == desc && is_free(&known.image)) {
            Some(known) => known.image,
            None => Image::over(
                device,
                name,
                desc,
                self.taken.iter().map(|other| &*other.image).filter(|image| is_free(image)),
            )?,
        };
        self.taken.push(Transient { name, image: image.clone(), is_released: false });
        Ok(image)
    }

    pub fn release(&mut self, image: &Arc<Image>) {
        self.taken
            .iter_mut()
            .filter(|taken| Arc::ptr_eq(&taken.image, image))
            .for_each(|taken| taken.is_released = true);
    }

    /// Returns the frame's images. A frame that only streams tiles has none, and does not cost the next one its own.
    pub fn end_frame(&mut self) -> Vec<Arc<Image>> {
        let images = Vec::from_iter(self.taken.iter().map(|taken| taken.image.clone()));
        if !images.is_empty() {
            self.spare = std::mem::take(&mut self.taken);
        }
        images
    }
}

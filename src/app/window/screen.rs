//! What joins a window to a GPU, and how often that is tried anew when the driver fails.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::Window;

use crate::app::cli::ViewArgs;
use crate::app::gpu;
use crate::gpu::{Device, Fault, Instance, Layers, Surface, Swapchain};

/// Before each try. A driver needs some seconds to reset a GPU.
const PAUSES_MS: [u64; 4] = [0, 250, 1000, 3000];
/// A fault that comes this long after the last try has all the tries again.
const CALM: Duration = Duration::from_secs(60);

/// It has an instance of its own, since a reset can change the list of devices.
pub struct Screen {
    pub swapchain: Swapchain,
    pub device: Arc<Device>,
}

pub type Prepared = (Option<Arc<Device>>, Arc<Instance>);

impl Screen {
    /// The slow part of opening one, which needs no window yet. There is no device if the best one fails to open, since
    /// it may not be the one that reaches the window.
    pub fn prepare(display: &impl HasDisplayHandle, args: &ViewArgs, layers: Layers) -> Result<Prepared> {
        let instance = Instance::new(Some(display.display_handle()?.as_raw()), layers)?;
        Ok((gpu::open(&instance, None, &args.common).ok(), instance))
    }

    pub fn open((device, instance): Prepared, window: &Arc<Window>, args: &ViewArgs) -> Result<Self> {
        let surface = Surface::new(&instance, window.clone())?;
        let device = device.filter(|device| device.serves(&surface));
        let device = device.map_or_else(|| gpu::open(&instance, Some(&surface), &args.common), Ok)?;
        Ok(Self { swapchain: Swapchain::new(&device, surface, args.present)?, device })
    }
}

/// The tries that recent faults have used up.
#[derive(Default)]
pub struct Tries {
    used: usize,
    last: Option<(Instant, Fault)>,
}

impl Tries {
    /// Waits until the next is due, and returns whether the last was after the same fault. Nothing means to give up.
    pub fn wait_for_next(&mut self, fault: Fault) -> Option<bool> {
        let recent = self.last.filter(|(time, _)| time.elapsed() < CALM);
        let number = recent.map_or(0, |_| self.used);
        std::thread::sleep(Duration::from_millis(*PAUSES_MS.get(number)?));
        *self = Self { used: number + 1, last: Some((Instant::now(), fault)) };
        Some(recent.is_some_and(|(_, last)| last == fault))
    }
}

//! Opens a device and a renderer as the options ask.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::cli::{Common, StrategyArgs, Switch};
use crate::gpu::{Device, Instance, Layers, MemoryLimits, Surface, ValidationLog};
use crate::graph::RecordStrategy;
use crate::render::{Renderer, Strategy};

/// Runs `job`, which must have dropped its Vulkan objects when it returns. Under `--validate`, any message fails it.
pub fn with_layers<T>(args: &Common, job: impl FnOnce(Layers) -> Result<T>) -> Result<T> {
    let log = ValidationLog::default();
    let result = job(Layers { validation: args.validate.then_some(&log), renderdoc: args.capture.is_some() })?;
    ensure!(log.message_count() == 0, "the validation layer gave {} messages, printed above", log.message_count());
    Ok(result)
}

/// A driver takes about as long to start as a scene does to load, so the two run side by side. The scene's error comes
/// first.
pub fn open_while<Gpu: Send, T>(
    open: impl FnOnce() -> Result<Gpu> + Send,
    load: impl FnOnce() -> Result<T>,
) -> Result<(Gpu, T)> {
    std::thread::scope(|scope| {
        let (opening, loaded) = (scope.spawn(open), load()?);
        Ok((opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, loaded))
    })
}

pub fn open(instance: &Arc<Instance>, surface: Option<&Surface>, args: &Common) -> Result<Arc<Device>> {
    ensure!(
        !args.validate || !instance.has_renderdoc(),
        "RenderDoc silences the validation layer, so --validate could find nothing; run the two apart"
    );
    instance.inject(&args.inject);
    let device = Device::new(instance, surface, args.device.as_deref())?;
    device.limit_memory(MemoryLimits { bytes: args.memory_budget.map(|mib| u64::from(mib) << 20), allocations: None });
    Ok(device)
}

/// Unless a recording is asked for, it is that of `usual`. A draw for each object is there to load the CPU, so that
/// goes with serial recording.
pub fn strategy(asked: StrategyArgs, args: &Common, usual: Strategy) -> Strategy {
    let StrategyArgs { memory, record, threads, instancing } = asked;
    let record = record.unwrap_or(if instancing == Switch::On { usual.record } else { RecordStrategy::Serial });
    let threads = threads.map_or_else(|| rayon::current_num_threads().min(8), usize::from);
    Strategy {
        memory,
        record,
        threads,
        instancing: instancing == Switch::On,
        frames_in_flight: args.frames_in_flight.into(),
    }
}

pub fn warn_if_short_of_memory(renderer: &Renderer) {
    let tiles = renderer.tiles();
    if tiles.capacity < tiles.full_capacity {
        eprintln!(
            "warning: there is memory for {} of {} tiles, so the terrain may have less detail",
            tiles.capacity, tiles.full_capacity
        );
    }
}

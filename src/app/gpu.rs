//! Opens a device and a renderer as the options ask.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::cli::{Common, StrategyArgs};
use crate::gpu::{Device, Instance, Surface, ValidationLog};
use crate::graph::RecordStrategy;
use crate::render::{Renderer, Strategy};
use crate::world::World;

/// Runs `job`, which must have dropped its Vulkan objects when it returns. Under `--validate`, any message fails it.
pub fn validated<T>(args: &Common, job: impl FnOnce(Option<&ValidationLog>) -> Result<T>) -> Result<T> {
    let log = ValidationLog::default();
    let result = job(args.validate.then_some(&log))?;
    ensure!(log.message_count() == 0, "the validation layer gave {} messages, printed above", log.message_count());
    Ok(result)
}

pub fn open(
    instance: &Arc<Instance>,
    surface: Option<&Surface>,
    world: &Arc<World>,
    args: &Common,
    strategy: StrategyArgs,
) -> Result<(Arc<Device>, Renderer)> {
    let device = Device::new(instance, surface, args.device.as_deref(), strategy.memory)?;
    let frames = Strategy {
        record: strategy.record,
        threads: threads(strategy),
        frames_in_flight: args.frames_in_flight.into(),
    };
    let renderer = Renderer::new(&device, world.clone(), frames, args.quality())?;
    Ok((device, renderer))
}

pub fn threads(strategy: StrategyArgs) -> usize {
    match strategy.record {
        RecordStrategy::Serial => 1,
        RecordStrategy::Parallel => strategy.threads.map_or_else(|| rayon::current_num_threads().min(8), usize::from),
    }
}

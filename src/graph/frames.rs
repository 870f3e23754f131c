//! Frames in flight: the CPU declares and records one while the GPU runs the ones before it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use super::pass::{Pass, Work};
use super::record::{RecordStrategy, Recorder};
use super::{Graph, Staging};
use crate::gpu::{Acquired, CommandPool, Device, Image, PassCounters, Queries};

#[derive(Clone, Debug, Serialize)]
pub struct PassReport {
    pub name: &'static str,
    pub draws: usize,
    #[serde(flatten)]
    pub counters: PassCounters,
}

/// What one frame cost.
#[derive(Clone, Debug)]
pub struct FrameReport {
    /// When the CPU saw that the GPU had finished it.
    pub finished: Instant,
    /// From the end of the wait for a free slot until the frame was submitted and cleared away.
    pub cpu: Duration,
    /// The part of `cpu` spent planning barriers and recording.
    pub record: Duration,
    pub gpu_ms: f64,
    pub passes: Vec<PassReport>,
}

#[derive(Default)]
struct Slot {
    /// One for each recording thread.
    pools: Vec<CommandPool>,
    staging: Staging,
    queries: Option<Queries>,
    /// The timeline value of the frame in this slot, and the CPU's half of its report.
    running: Option<(u64, FrameReport)>,
}

pub struct Frames {
    device: Arc<Device>,
    recorder: Recorder,
    slots: Vec<Slot>,
    current: usize,
    began: Instant,
    transients: Vec<(&'static str, Arc<Image>)>,
    /// Present while frames are measured.
    reports: Option<Vec<FrameReport>>,
}

impl Frames {
    pub fn new(device: &Arc<Device>, in_flight: usize, strategy: RecordStrategy, threads: usize) -> Result<Self> {
        let recorder = Recorder::new(strategy, threads)?;
        let slot = |frame| {
            let pool = |thread| CommandPool::new(device, &format!("frame {frame}, thread {thread}"));
            Ok(Slot { pools: (0..recorder.threads()).map(pool).collect::<Result<_>>()?, ..Slot::default() })
        };
        let slots = (0..in_flight.max(1)).map(slot).collect::<Result<_>>()?;
        let (device, began) = (device.clone(), Instant::now());
        Ok(Self { device, recorder, slots, current: 0, began, transients: Vec::new(), reports: None })
    }

    /// From now on, every pass is timed and counted, and `finish` returns the reports.
    pub fn start_measuring(&mut self) {
        self.reports.get_or_insert_default();
    }

    /// Waits until the GPU has left the next frame's slot, and returns its number.
    pub fn wait_for_slot(&mut self) -> Result<usize> {
        self.retire(self.current)?;
        Ok(self.current)
    }

    pub fn begin(&mut self) -> Result<Graph> {
        self.wait_for_slot()?;
        self.began = Instant::now();
        let mut staging = std::mem::take(&mut self.slots[self.current].staging);
        staging.reset();
        let spare = std::mem::take(&mut self.transients);
        Ok(Graph { device: self.device.clone(), passes: Vec::new(), staging, spare, transients: Vec::new() })
    }

    /// Plans, records and submits `graph`. A `window` image is left ready to present.
    pub fn submit(&mut self, graph: Graph, window: Option<&Acquired>) -> Result<()> {
        let Graph { mut passes, staging, spare, transients, .. } = graph;
        // A frame that only streams tiles asks for no images, and should not cost the next one its own.
        self.transients = if transients.is_empty() { spare } else { transients };
        let slot = &mut self.slots[self.current];
        slot.staging = staging;
        passes.extend(window.map(|window| Pass::new("present", Work::Present(window.image.clone()))));
        let pass_count = passes.len() as u32;
        if self.reports.is_some() && slot.queries.as_ref().is_none_or(|queries| queries.capacity < pass_count) {
            slot.queries = Some(Queries::new(&self.device, pass_count.next_power_of_two().max(32))?);
        }

        let recording = Instant::now();
        passes.iter_mut().for_each(Pass::plan);
        let recorded = self.recorder.record(&mut slot.pools, &passes, slot.queries.as_ref())?;
        let record = recording.elapsed();
        let value = self.device.submit(&recorded, window)?;

        let report =
            |pass: Pass| PassReport { name: pass.name, draws: pass.draw_count(), counters: Default::default() };
        let passes = passes.into_iter().map(report).collect();
        let cpu = self.began.elapsed();
        slot.running = Some((value, FrameReport { finished: self.began, cpu, record, gpu_ms: 0.0, passes }));
        self.current = (self.current + 1) % self.slots.len();
        Ok(())
    }

    /// Waits for every submitted frame. Returns the reports of the measured ones since the last call, oldest first.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        for age in 0..self.slots.len() {
            self.retire((self.current + age) % self.slots.len())?;
        }
        Ok(self.reports.as_mut().map(std::mem::take).unwrap_or_default())
    }

    fn retire(&mut self, slot: usize) -> Result<()> {
        let slot = &mut self.slots[slot];
        let Some((value, mut report)) = slot.running.take() else { return Ok(()) };
        self.device.wait(value)?;
        if let (Some(reports), Some(queries)) = (&mut self.reports, &slot.queries) {
            report.finished = Instant::now();
            let (counters, gpu_ms) = queries.read(report.passes.len() as u32);
            report.passes.iter_mut().zip(counters).for_each(|(pass, counters)| pass.counters = counters);
            reports.push(FrameReport { gpu_ms, ..report });
        }
        Ok(())
    }
}

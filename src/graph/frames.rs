//! Frames in flight: the CPU declares and records one while the GPU runs the ones before it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::pass::{Pass, Work};
use super::record::{self, Crew, RecordStrategy};
use super::{FrameReport, Graph, PassReport, Phase, Span, Staging, Transients};
use crate::gpu::{Acquired, CommandPool, Device, Queries};

/// A frame on the GPU.
struct Running {
    timeline_value: u64,
    /// The CPU's half.
    report: FrameReport,
    /// How many counts of statistics each pass has.
    counts: Vec<u32>,
}

#[derive(Default)]
struct Slot {
    /// By thread: the one that runs the frame, then the workers.
    pools: Vec<Mutex<CommandPool>>,
    staging: Staging,
    queries: Option<Queries>,
    running: Option<Running>,
}

/// The frames in flight, each with its command pools, staging memory and queries.
pub struct Frames {
    device: Arc<Device>,
    crew: Arc<Crew>,
    slots: Vec<Slot>,
    current: usize,
    began: Instant,
    transients: Transients,
    /// Present while frames are measured.
    reports: Option<Vec<FrameReport>>,
}

impl Frames {
    /// `threads` counts for parallel recording only.
    pub fn new(device: &Arc<Device>, in_flight: usize, strategy: RecordStrategy, threads: usize) -> Result<Self> {
        let crew = Arc::new(Crew::new(strategy, threads)?);
        let slot = |frame| {
            let pool = |thread| CommandPool::new(device, format!("frame {frame}, thread {thread}")).map(Mutex::new);
            Ok(Slot { pools: (0..crew.threads()).map(pool).collect::<Result<_>>()?, ..Slot::default() })
        };
        let slots = (0..in_flight.max(1)).map(slot).collect::<Result<_>>()?;
        let (device, began) = (device.clone(), Instant::now());
        Ok(Self { device, crew, slots, current: 0, began, transients: Transients::default(), reports: None })
    }

    /// While it is on, every pass is timed and counted, and the reports are kept until they are taken.
    pub fn measure(&mut self, is_on: bool) {
        self.reports = is_on.then(|| self.take_reports());
    }

    /// Those of the frames that have been waited for since the last call, oldest first.
    pub fn take_reports(&mut self) -> Vec<FrameReport> {
        self.reports.as_mut().map_or_default(std::mem::take)
    }

    /// Waits until the GPU has left the next frame's slot, and then for whatever `also` waits for, given its number.
    pub fn wait_for_slot<T>(&mut self, also: impl FnOnce(usize) -> Result<T>) -> Result<T> {
        self.crew.clone().stopwatch.time(Phase::Wait, 0, || self.retire(self.current).and_then(|()| also(self.current)))
    }

    /// Waits until a frame's slot is free, and starts an empty graph in it.
    pub fn begin(&mut self) -> Result<Graph> {
        self.wait_for_slot(Ok)?;
        self.began = Instant::now();
        self.device.collect();
        let mut staging = std::mem::take(&mut self.slots[self.current].staging);
        staging.reset();
        let (device, crew, transients) = (self.device.clone(), self.crew.clone(), std::mem::take(&mut self.transients));
        Ok(Graph { device, crew, passes: Vec::new(), staging, transients, capture: None })
    }

    /// Plans, records and submits `graph`. A `window` image is left ready to present.
    pub fn submit(&mut self, mut graph: Graph, window: Option<&Acquired>) -> Result<()> {
        if let Some(file) = graph.capture.take() {
            return self.device.clone().instance().capture(&file, || self.submit(graph, window));
        }
        let Graph { mut passes, staging, mut transients, .. } = graph;
        let (mut fresh, slot, stopwatch) =
            (transients.end_frame(), &mut self.slots[self.current], &self.crew.stopwatch);
        (self.transients, slot.staging) = (transients, staging);
        passes.extend(window.map(|window| Pass::new("present", Work::Present(window.image.clone()))));
        let most_queries = (passes.len() + self.crew.most_shares()) as u32;
        slot.queries.take_if(|queries| self.reports.is_none() || queries.capacity < most_queries);
        if self.reports.is_some() && slot.queries.is_none() {
            slot.queries = Some(Queries::new(&self.device, most_queries.next_power_of_two().max(64))?);
        }

        if self.device.has_pages_to_bind() {
            stopwatch.time(Phase::Bind, 0, || self.device.bind_pages())?;
        }
        let (recorded, counts) = stopwatch.time(Phase::Record, 0, || {
            passes.iter_mut().for_each(|pass| pass.plan(&mut fresh));
            record::frame(&self.crew, &slot.pools, &passes, slot.queries.as_ref())
        })?;
        let submitted = Instant::now();
        let timeline_value = stopwatch.time(Phase::Submit, 0, || self.device.submit(recorded, window))?;

        let report = self.report(passes, submitted);
        self.slots[self.current].running = Some(Running { timeline_value, report, counts });
        self.current = (self.current + 1) % self.slots.len();
        Ok(())
    }

    fn report(&self, passes: Vec<Pass>, submitted: Instant) -> FrameReport {
        let draws = |pass: &Pass| pass.lists().iter().map(|list| list.draws.calls()).sum();
        let report = |pass: Pass| PassReport { name: pass.name, draws: draws(&pass), counters: Default::default() };
        let (passes, mut spans) = (passes.into_iter().map(report).collect(), self.crew.stopwatch.take());
        let allocations = self.device.take_allocation_times().into_iter().filter(|time| time.start >= self.began);
        spans.extend(allocations.map(|time| Span {
            phase: Phase::Allocate,
            thread: 0,
            start: time.start,
            end: time.end,
        }));
        let mut phases = [Duration::ZERO; Phase::ALL.len()];
        spans
            .iter()
            .filter(|span| span.thread == 0)
            .for_each(|span| phases[span.phase as usize] += span.end - span.start);
        let (began, memory) = (self.began, self.device.memory_usage());
        FrameReport {
            began,
            submitted,
            finished: submitted,
            cpu: began.elapsed(),
            phases,
            spans,
            gpu_ms: 0.0,
            passes,
            memory,
        }
    }

    /// Waits for every submitted frame.
    pub fn finish(&mut self) -> Result<()> {
        (0..self.slots.len()).try_for_each(|age| self.retire((self.current + age) % self.slots.len()))?;
        self.device.collect();
        Ok(())
    }

    /// Also gives back the transient images, and all that was dropped.
    pub fn drain(&mut self) -> Result<()> {
        self.finish()?;
        self.transients = Transients::default();
        self.device.drain();
        Ok(())
    }

    fn retire(&mut self, slot: usize) -> Result<()> {
        let slot = &mut self.slots[slot];
        let Some(Running { timeline_value, mut report, counts }) = slot.running.take() else { return Ok(()) };
        self.device.wait(timeline_value)?;
        if let (Some(reports), Some(queries)) = (&mut self.reports, &slot.queries) {
            report.finished = Instant::now();
            let (counters, gpu_ms) = queries.read(&counts);
            report.passes.iter_mut().zip(counters).for_each(|(pass, counters)| pass.counters = counters);
            reports.push(FrameReport { gpu_ms, ..report });
        }
        Ok(())
    }
}

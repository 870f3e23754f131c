//! What a frame cost, and where the time went.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;

use crate::gpu::{MemoryUsage, PassCounters};

/// Parts of a frame's time on the thread that runs the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// For the GPU to leave the frame's slot. It is the only phase outside `FrameReport::cpu`.
    Wait,
    /// Choosing tiles, objects and levels, and listing their draws.
    Cull,
    /// Creating and freeing buffers, images and their memory.
    Allocate,
    /// `vkQueueBindSparse`.
    Bind,
    /// Planning barriers and recording command buffers.
    Record,
    /// Handing the frame to the queue.
    Submit,
}

impl Phase {
    /// In the order of [`FrameReport::phases`].
    pub const ALL: [Self; 6] = [Self::Wait, Self::Cull, Self::Allocate, Self::Bind, Self::Record, Self::Submit];

    /// In lower case, for reports.
    pub fn name(self) -> &'static str {
        ["wait", "cull", "allocate", "bind", "record", "submit"][self as usize]
    }
}

/// A stretch of one thread's time. The spans of a thread do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// What it was spent on.
    pub phase: Phase,
    /// 0 runs the frame, and workers count from 1.
    pub thread: usize,
    /// By the CPU's clock.
    pub start: Instant,
    /// Likewise.
    pub end: Instant,
}

/// What one pass cost.
#[derive(Clone, Debug, Serialize)]
pub struct PassReport {
    /// As it was declared.
    pub name: &'static str,
    /// `vkCmdDraw*` calls. An indirect one counts once, however many commands it runs.
    pub draws: usize,
    /// From the GPU's queries.
    #[serde(flatten)]
    pub counters: PassCounters,
}

/// What one measured frame cost.
#[derive(Clone, Debug)]
pub struct FrameReport {
    /// When the wait for a free slot ended.
    pub began: Instant,
    /// When it was handed to the queue. The GPU cannot have started on it before.
    pub submitted: Instant,
    /// When the CPU saw that the GPU had finished it.
    pub finished: Instant,
    /// From `began` until the frame was submitted and cleared away.
    pub cpu: Duration,
    /// By `Phase`. What they leave of `cpu` went on declaring passes and staging their data.
    pub phases: [Duration; Phase::ALL.len()],
    /// Of every thread, for a trace.
    pub spans: Vec<Span>,
    /// From the start of its first pass to the end of its last.
    pub gpu_ms: f64,
    /// In order. A name may occur more than once.
    pub passes: Vec<PassReport>,
    /// As the frame was submitted.
    pub memory: MemoryUsage,
}

impl FrameReport {
    /// Its entry in `phases`, in milliseconds.
    pub fn phase_ms(&self, phase: Phase) -> f64 {
        self.phases[phase as usize].as_secs_f64() * 1e3
    }
}

/// Collects one frame's spans from all its threads.
#[derive(Default)]
pub(super) struct Stopwatch(Mutex<Vec<Span>>);

impl Stopwatch {
    pub fn time<T>(&self, phase: Phase, thread: usize, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        let span = Span { phase, thread, start, end: Instant::now() };
        self.0.lock().push(span);
        result
    }

    pub fn take(&self) -> Vec<Span> {
        std::mem::take(&mut self.0.lock())
    }
}

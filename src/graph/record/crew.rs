//! The threads that cull and record.

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::RecordStrategy;
use crate::graph::report::{Phase, Stopwatch};

pub struct Crew {
    /// Without workers, the thread that runs the frame does everything.
    workers: Option<ThreadPool>,
    pub(in crate::graph) stopwatch: Stopwatch,
}

impl Crew {
    pub fn new(strategy: RecordStrategy, threads: usize) -> Result<Self> {
        let builder =
            ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("record {}", index + 1));
        let workers = (strategy == RecordStrategy::Parallel).then(|| builder.build()).transpose();
        Ok(Self { workers: workers.context("cannot start the recording threads")?, stopwatch: Stopwatch::default() })
    }

    pub fn workers(&self) -> usize {
        self.workers.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    pub fn threads(&self) -> usize {
        self.workers().max(1)
    }

    /// Runs `work` once on each thread, with the number of its share. A share always goes to the same thread, whose
    /// caches then hold that share's command pool.
    pub fn each<R: Send>(&self, phase: Phase, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
        match &self.workers {
            Some(workers) => workers.broadcast(|on| self.stopwatch.time(phase, on.index() + 1, || work(on.index()))),
            None => vec![work(0)],
        }
    }
}

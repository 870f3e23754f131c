//! The threads that cull and record.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{hint, iter};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::RecordStrategy;
use crate::graph::report::{Phase, Stopwatch};

const LONGEST_SPIN: Duration = Duration::from_micros(100);

/// The thread that runs the frame is one of them. Handing all the work over, and being woken again, would cost it more
/// than thousands of draws do.
pub struct Crew {
    pub is_parallel: bool,
    workers: Option<ThreadPool>,
    pub(in crate::graph) stopwatch: Stopwatch,
}

impl Crew {
    pub fn new(strategy: RecordStrategy, threads: usize) -> Result<Self> {
        let (is_parallel, builder) = (
            strategy == RecordStrategy::Parallel,
            ThreadPoolBuilder::new().thread_name(|index| format!("record {}", index + 1)),
        );
        let workers = (is_parallel && threads > 1).then(|| builder.num_threads(threads - 1).build()).transpose();
        Ok(Self {
            is_parallel,
            workers: workers.context("cannot start the recording threads")?,
            stopwatch: Stopwatch::default(),
        })
    }

    pub fn threads(&self) -> usize {
        1 + self.workers.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    /// Cuts `0..cost` into shares that get ever smaller, none under `least` but the last, so that threads which start
    /// late or run slowly still all finish together (Polychronopoulos and Kuck, "Guided Self-Scheduling", 1987).
    pub fn shares(&self, cost: usize, least: usize) -> Vec<Range<usize>> {
        let (threads, mut shares) = (self.threads(), Vec::<Range<usize>>::new());
        let least = if threads == 1 { cost } else { least.max(cost.div_ceil(16 * threads)) };
        while let Some(start) = Some(shares.last().map_or(0, |last| last.end)).filter(|start| *start < cost) {
            shares.push(start..cost.min(start + least.max((cost - start) / threads)));
        }
        shares
    }

    pub fn most_shares(&self) -> usize {
        5 * self.threads()
    }

    /// Starts waking the workers for a job that is about to come.
    pub fn rouse(&self) {
        let Some(workers) = &self.workers else { return };
        workers.spawn_broadcast(|_| {
            let woken = Instant::now();
            while rayon::yield_now() == Some(rayon::Yield::Idle) && woken.elapsed() < LONGEST_SPIN {}
        });
    }

    /// Runs `work` on each of the `jobs`, with the number of the thread that took it, and returns the results in order.
    pub fn map<T: Sync, R: Send>(&self, phase: Phase, jobs: &[T], work: impl Fn(&T, usize) -> R + Sync) -> Vec<R> {
        let Some(workers) = self.workers.as_ref().filter(|_| jobs.len() > 1) else {
            return jobs.iter().map(|job| work(job, 0)).collect();
        };
        let (results, next) = (Vec::from_iter(jobs.iter().map(|_| Mutex::new(None))), AtomicUsize::new(0));
        let take_jobs = |thread: usize| {
            for index in iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|index| *index < jobs.len()) {
                *results[index].lock() = Some(work(&jobs[index], thread));
            }
        };
        // Each worker holds a share of it until it is done, or panics.
        let busy = Arc::new(());
        workers.in_place_scope(|scope| {
            for token in iter::repeat_n(&busy, workers.current_num_threads().min(jobs.len() - 1)).cloned() {
                scope.spawn(|_| {
                    let (_token, thread) = (token, 1 + workers.current_thread_index().expect("it is a worker"));
                    self.stopwatch.time(phase, thread, || take_jobs(thread));
                });
            }
            take_jobs(0);
            // The last share is small, and to fall asleep would take longer.
            let idle = Instant::now();
            while Arc::strong_count(&busy) > 1 && idle.elapsed() < LONGEST_SPIN {
                hint::spin_loop();
            }
        });
        results.into_iter().filter_map(Mutex::into_inner).collect()
    }
}

//! Turns planned passes into command buffers, under one of the recording strategies.

mod encode;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;

use super::pass::Pass;
use crate::gpu::{CommandPool, Queries, Recorded};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum RecordStrategy {
    /// One thread records one command buffer
    #[default]
    Serial,
    /// Workers record passes side by side, each into its own command buffer
    Parallel,
}

pub(super) enum Recorder {
    Serial,
    Parallel(ThreadPool),
}

impl Recorder {
    pub fn new(strategy: RecordStrategy, threads: usize) -> Result<Self> {
        let workers = ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("record {index}"));
        Ok(match strategy {
            RecordStrategy::Serial => Self::Serial,
            RecordStrategy::Parallel => Self::Parallel(workers.build().context("cannot start the recording threads")?),
        })
    }

    pub fn threads(&self) -> usize {
        match self {
            Self::Serial => 1,
            Self::Parallel(workers) => workers.current_num_threads(),
        }
    }

    /// Gives each pool a run of consecutive passes. The buffers come back in the order in which to submit them.
    pub fn record(
        &self,
        pools: &mut [CommandPool],
        passes: &[Pass],
        queries: Option<&Queries>,
    ) -> Result<Vec<Recorded>> {
        let run = passes.len().div_ceil(pools.len()).max(1);
        let record_run = |(index, (pool, run_passes)): (usize, (&mut CommandPool, &[Pass]))| {
            pool.record(|commands| {
                for (number, pass) in (index * run..).zip(run_passes) {
                    encode::pass(commands, pass, queries.map(|queries| (queries, number as u32)));
                    if let Some(queries) = queries.filter(|_| number + 1 == passes.len()) {
                        queries.resolve(commands, passes.len() as u32);
                    }
                }
            })
        };
        match self {
            Self::Serial => pools.iter_mut().zip(passes.chunks(run)).enumerate().map(record_run).collect(),
            Self::Parallel(workers) => workers
                .install(|| pools.par_iter_mut().zip(passes.par_chunks(run)).enumerate().map(record_run).collect()),
        }
    }
}

//! Turns planned passes into a command buffer, under one of the recording strategies.

mod crew;
mod encode;
mod parallel;

use anyhow::Result;
use parking_lot::Mutex;

pub(super) use crew::Crew;
pub(super) use parallel::LEAST_SHARE;

use super::pass::Pass;
use crate::gpu::{CommandPool, Commands, Queries, Recorded};

/// Who culls, and who records the draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum RecordStrategy {
    /// One thread culls and records
    #[default]
    Serial,
    /// Several threads cull, and record shares of the draws into secondary command buffers
    Parallel,
    /// Compute shaders cull objects and choose their levels, for a few indirect draws
    Indirect,
}

/// Also returns how many counts of statistics each pass has.
pub(super) fn frame(
    crew: &Crew,
    pools: &[Mutex<CommandPool>],
    passes: &[Pass],
    queries: Option<&Queries>,
) -> Result<(Recorded, Vec<u32>)> {
    pools.iter().for_each(|pool| pool.lock().forget());
    let parts = parallel::record(crew, pools, passes, queries)?;
    let counts = Vec::from_iter(parts.iter().map(|parts| parts.len().max(1) as u32));
    let mut pool = pools[0].lock();
    let recorded = pool.record(|commands| {
        queries.inspect(|queries| queries.reset(commands));
        let mut counted = 0;
        for (number, (pass, parts)) in passes.iter().zip(&parts).enumerate() {
            let body = |commands: &mut Commands| {
                commands.barriers(pass.images.barriers(), pass.buffers.barriers());
                if parts.is_empty() {
                    encode::counted(commands, queries, counted, |commands| encode::work(commands, pass));
                } else {
                    let [colour, depth] = pass.attachments();
                    commands.rendering(colour, depth, true, |commands| commands.execute(parts.iter().copied()));
                }
            };
            commands.labelled(pass.name, |commands| match queries {
                Some(queries) => queries.time(commands, number as u32, body),
                None => body(commands),
            });
            counted += counts[number];
        }
        queries.filter(|_| counted > 0).inspect(|queries| queries.resolve(commands, passes.len() as u32, counted));
    })?;
    Ok((recorded, counts))
}

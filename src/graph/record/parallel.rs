//! Parallel recording. The frame's draws are laid end to end and cut into shares, so that small passes are recorded
//! side by side and a long list by all the threads at once.

use std::ops::Range;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Crew, encode};
use crate::gpu::{CommandPool, Queries, Recorded};
use crate::graph::Phase;
use crate::graph::pass::Pass;

/// Binding a list's pipeline and resources takes about as long as this many draws.
const LIST_COST: usize = 32;

/// Less than this is recorded sooner than another thread wakes.
pub const LEAST_SHARE: usize = 1024;

/// One share's stretch of one pass, for one secondary command buffer.
#[derive(Debug)]
struct Part {
    pass: usize,
    /// Lists, each with some of its draws.
    runs: Vec<(usize, Range<usize>)>,
}

/// Takes the number of draws in each list of each pass, and gives each part with the number of its share.
/// A list's first run, and no other, starts at its first draw.
fn cut(passes: &[Vec<usize>], crew: &Crew) -> Vec<(usize, Part)> {
    let shares = crew.shares(passes.iter().flatten().map(|draws| LIST_COST + draws).sum(), LEAST_SHARE);
    let (mut parts, mut cost) = (Vec::<(usize, Part)>::new(), 0);
    for (pass, lists) in passes.iter().enumerate() {
        for (list, &draws) in lists.iter().enumerate() {
            let (mut start, origin) = (0, cost + LIST_COST);
            loop {
                let share = shares.partition_point(|share| share.end <= origin + start).min(shares.len() - 1);
                let end = draws.min(shares[share].end - origin);
                match parts.last_mut().filter(|(last, part)| (*last, part.pass) == (share, pass)) {
                    Some((_, part)) => part.runs.push((list, start..end)),
                    None => parts.push((share, Part { pass, runs: vec![(list, start..end)] })),
                }
                if end == draws {
                    break;
                }
                start = end;
            }
            cost = origin + draws;
        }
    }
    parts
}

/// The secondary buffers of each pass. The other strategies have none.
pub fn record(
    crew: &Crew,
    pools: &[Mutex<CommandPool>],
    passes: &[Pass],
    queries: Option<&Queries>,
) -> Result<Vec<Vec<Recorded>>> {
    let mut recorded = vec![Vec::new(); passes.len()];
    if !crew.is_parallel {
        return Ok(recorded);
    }
    let lengths =
        Vec::from_iter(passes.iter().map(|pass| pass.lists().iter().map(|list| list.draws.calls()).collect()));
    let parts = Vec::from_iter(cut(&lengths, crew).into_iter().enumerate());
    let shares = Vec::from_iter(parts.chunk_by(|(_, (a, _)), (_, (b, _))| a == b));
    let shares = crew.map(Phase::Record, &shares, |share, thread| {
        let mut pool = pools[thread].lock();
        let record_part = |(number, (_, Part { pass, runs })): &(usize, (usize, Part))| {
            // Counts are numbered in the order of the frame, in which a pass without parts has one too.
            let count = (number + lengths[..*pass].iter().filter(|lists| lists.is_empty()).count()) as u32;
            let (pass, [colour, depth]) = (&passes[*pass], passes[*pass].attachments());
            pool.record_part(colour, depth, |commands| {
                encode::counted(commands, queries, count, |commands| {
                    runs.iter()
                        .for_each(|(list, draws)| encode::list(commands, pass, &pass.lists()[*list], draws.clone()));
                });
            })
        };
        share.iter().map(record_part).collect::<Result<Vec<_>>>()
    });
    for ((_, (_, part)), buffer) in parts.iter().zip(shares.into_iter().collect::<Result<Vec<_>>>()?.concat()) {
        recorded[part.pass].push(buffer);
    }
    Ok(recorded)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::graph::RecordStrategy;

    proptest! {
        #![proptest_config(crate::seeded_cases(100))]

        #[test]
        fn every_draw_is_recorded_once_and_in_order(
            passes in vec(vec(prop_oneof![0..3_usize, 0..20_000_usize], 0..4), 0..6), threads in 1..9_usize,
        ) {
            let crew = Crew::new(RecordStrategy::Parallel, threads).unwrap();
            let parts = cut(&passes, &crew);
            let runs = || parts.iter().flat_map(|(_, part)| part.runs.iter().map(move |(list, draws)| (part, *list, draws.clone())));
            let lists = || passes.iter().enumerate().flat_map(|(pass, lists)| lists.iter().enumerate().map(move |(list, &n)| (pass, list, n)));
            let recorded = runs().flat_map(|(part, list, draws)| draws.map(move |draw| (part.pass, list, draw)));
            prop_assert!(recorded.eq(lists().flat_map(|(pass, list, n)| (0..n).map(move |draw| (pass, list, draw)))));
            prop_assert_eq!(runs().filter(|(.., draws)| draws.start == 0).count(), lists().count());
            prop_assert!(parts.len() < passes.len() + crew.most_shares());
            let even = lists().map(|(.., draws)| LIST_COST + draws).sum::<usize>() / threads;
            prop_assert!(runs().all(|(.., draws)| draws.len() <= even.max(LEAST_SHARE)));
        }
    }
}

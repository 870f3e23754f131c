//! Parallel recording. The frame's draws are laid end to end and cut into an equal share for each worker, so that
//! small passes are recorded side by side and a long list by all the workers at once.

use std::ops::Range;
use std::sync::Mutex;

use anyhow::Result;

use super::{Crew, encode};
use crate::gpu::{CommandPool, Queries, Recorded};
use crate::graph::Phase;
use crate::graph::pass::Pass;

/// Binding a list's pipeline and resources takes about as long as this many draws.
const LIST_COST: usize = 32;

/// One worker's stretch of one pass, for one secondary command buffer.
#[derive(Debug)]
struct Part {
    worker: usize,
    pass: usize,
    /// Lists, each with some of its draws.
    runs: Vec<(usize, Range<usize>)>,
}

/// Takes the number of draws in each list of each pass. A list's first run, and no other, starts at its first draw.
fn cut(passes: &[Vec<usize>], workers: usize) -> Vec<Part> {
    let share = passes.iter().flatten().map(|draws| LIST_COST + draws).sum::<usize>().div_ceil(workers);
    let (mut parts, mut cost) = (Vec::<Part>::new(), 0);
    for (pass, lists) in passes.iter().enumerate() {
        for (list, &draws) in lists.iter().enumerate() {
            let (mut start, origin) = (0, cost + LIST_COST);
            loop {
                let worker = ((origin + start) / share).min(workers - 1);
                let end = draws.min((worker + 1) * share - origin);
                match parts.last_mut().filter(|part| (part.worker, part.pass) == (worker, pass)) {
                    Some(part) => part.runs.push((list, start..end)),
                    None => parts.push(Part { worker, pass, runs: vec![(list, start..end)] }),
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

/// The secondary buffers of each pass. Without workers there are none.
pub fn record(
    crew: &Crew,
    pools: &[Mutex<CommandPool>],
    passes: &[Pass],
    queries: Option<&Queries>,
) -> Result<Vec<Vec<Recorded>>> {
    let mut recorded = vec![Vec::new(); passes.len()];
    if pools.is_empty() {
        return Ok(recorded);
    }
    let lengths =
        Vec::from_iter(passes.iter().map(|pass| pass.lists().iter().map(|list| list.draws.calls()).collect()));
    let parts = cut(&lengths, pools.len());
    let shares = crew.each(Phase::Record, |worker| {
        let mut pool = pools[worker].lock().unwrap();
        pool.reset()?;
        let record_part = |(number, Part { pass, runs, .. }): (usize, &Part)| {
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
        parts.iter().enumerate().filter(|(_, part)| part.worker == worker).map(record_part).collect::<Result<Vec<_>>>()
    });
    for (part, buffer) in parts.iter().zip(shares.into_iter().collect::<Result<Vec<_>>>()?.concat()) {
        recorded[part.pass].push(buffer);
    }
    Ok(recorded)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(300))]

        #[test]
        fn every_draw_is_recorded_once_in_order_and_the_shares_are_even(
            passes in vec(vec(prop_oneof![0..3_usize, 0..2000_usize], 0..4), 0..6), workers in 1..9_usize,
        ) {
            let parts = cut(&passes, workers);
            let runs = || parts.iter().flat_map(|part| part.runs.iter().map(move |(list, draws)| (part, *list, draws.clone())));
            let lists = || passes.iter().enumerate().flat_map(|(pass, lists)| lists.iter().enumerate().map(move |(list, &n)| (pass, list, n)));
            let recorded = runs().flat_map(|(part, list, draws)| draws.map(move |draw| (part.pass, list, draw)));
            prop_assert!(recorded.eq(lists().flat_map(|(pass, list, n)| (0..n).map(move |draw| (pass, list, draw)))));
            prop_assert_eq!(runs().filter(|(.., draws)| draws.start == 0).count(), lists().count());
            prop_assert!(parts.is_sorted_by_key(|part| part.worker) && parts.len() < passes.len() + workers);
            let even = lists().map(|(.., draws)| LIST_COST + draws).sum::<usize>().div_ceil(workers);
            for worker in 0..workers {
                prop_assert!(runs().filter(|(part, ..)| part.worker == worker).map(|(.., draws)| draws.len()).sum::<usize>() <= even);
            }
        }
    }
}

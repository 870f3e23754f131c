//! Which barrier an access needs, given a resource's history. No Vulkan call is made here.

use vk::AccessFlags2 as Mask;

use crate::gpu::{Access, Barrier, History, vk};

fn writes_of(access: Access) -> Mask {
    access.mask
        & (Mask::SHADER_WRITE
            | Mask::TRANSFER_WRITE
            | Mask::COLOR_ATTACHMENT_WRITE
            | Mask::DEPTH_STENCIL_ATTACHMENT_WRITE)
}

/// Two accesses of one pass as one.
pub fn combine(a: Access, b: Access) -> Access {
    let layout = if a.layout == b.layout { a.layout } else { vk::ImageLayout::GENERAL };
    Access { stages: a.stages | b.stages, mask: a.mask | b.mask, layout }
}

/// Adds `access` to `history` and returns the barrier that must come before it, if any.
pub fn before(history: &mut History, access: Access, discards: bool) -> Option<Barrier> {
    let last = *history;
    let writes = writes_of(access);
    let changes_layout = access.layout != last.write.layout;
    if changes_layout || !writes.is_empty() {
        // A change of layout is a write too, and the barrier that makes it also shows it to this access.
        *history = History { write: Access { mask: writes, ..access }, ..History::default() };
        if writes.is_empty() {
            (history.read_stages, history.read_mask) = (access.stages, access.mask);
        }
        let layout = if discards { vk::ImageLayout::UNDEFINED } else { last.write.layout };
        let from = Access { stages: last.write.stages | last.read_stages, mask: last.write.mask, layout };
        return (changes_layout || !from.stages.is_empty()).then_some(Barrier { from, to: access });
    }
    history.read_stages |= access.stages;
    history.read_mask |= access.mask;
    let already_waits = last.read_stages.contains(access.stages) && last.read_mask.contains(access.mask);
    // Naming the earlier readers again makes every pairing of the remembered stages and masks true.
    let to = Access { stages: history.read_stages, mask: history.read_mask, layout: access.layout };
    (!already_waits && !last.write.stages.is_empty()).then_some(Barrier { from: last.write, to })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use vk::{ImageLayout as Layout, PipelineStageFlags2 as Stage};

    use super::*;

    const fn access(stages: Stage, mask: Mask, layout: Layout) -> Access {
        Access { stages, mask, layout }
    }
    const UPLOAD: Access = Access::TRANSFER_WRITE;
    const SAMPLE: Access = access(Stage::FRAGMENT_SHADER, Mask::SHADER_READ, Layout::SHADER_READ_ONLY_OPTIMAL);
    const KINDS: [Access; 7] = [
        UPLOAD,
        SAMPLE,
        access(Stage::VERTEX_SHADER, Mask::SHADER_READ, Layout::SHADER_READ_ONLY_OPTIMAL),
        access(Stage::COMPUTE_SHADER, Mask::SHADER_WRITE, Layout::GENERAL),
        access(Stage::COMPUTE_SHADER, Mask::SHADER_READ, Layout::GENERAL),
        access(Stage::FRAGMENT_SHADER, Mask::UNIFORM_READ, Layout::GENERAL),
        access(Stage::COMPUTE_SHADER, Mask::UNIFORM_READ, Layout::GENERAL),
    ];

    #[test]
    fn a_repeated_read_needs_no_barrier() {
        let mut history = History::default();
        let needed = [UPLOAD, SAMPLE, SAMPLE, UPLOAD].map(|access| before(&mut history, access, false).is_some());
        assert_eq!(needed, [true, true, false, true]);
    }

    #[test]
    fn discarding_forgets_the_layout_but_still_waits() {
        let mut history = History::default();
        before(&mut history, SAMPLE, false);
        let from = before(&mut history, UPLOAD, true).unwrap().from;
        assert_eq!((from.layout, from.stages), (Layout::UNDEFINED, Stage::FRAGMENT_SHADER));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(500))]

        #[test]
        fn every_hazard_is_covered(accesses in prop::collection::vec(prop::sample::select(&KINDS[..]), 1..12)) {
            let mut history = History::default();
            let barriers = Vec::from_iter(accesses.iter().map(|&access| before(&mut history, access, false)));
            let mut layout = Layout::UNDEFINED;
            for (late, access) in accesses.iter().enumerate() {
                if let Some(barrier) = barriers[late] {
                    prop_assert_eq!(barrier.from.layout, layout);
                    layout = barrier.to.layout;
                }
                prop_assert_eq!(access.layout, layout);
                for (early, first) in accesses[..late].iter().enumerate() {
                    if writes_of(*first).is_empty() && writes_of(*access).is_empty() && first.layout == access.layout {
                        continue;
                    }
                    // Follow chains of barriers, as the specification's execution dependencies do.
                    let (mut reached, mut flushed, mut shown) = (first.stages, writes_of(*first).is_empty(), false);
                    for Barrier { from, to } in barriers[early + 1..=late].iter().flatten() {
                        if from.stages.intersects(reached) {
                            reached |= to.stages;
                            flushed |= from.mask.contains(writes_of(*first));
                            shown |= flushed && to.stages.contains(access.stages) && to.mask.contains(access.mask);
                        }
                    }
                    prop_assert!(shown, "access {late} does not wait for access {early}");
                }
            }
        }
    }
}

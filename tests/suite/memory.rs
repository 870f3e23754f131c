//! What each memory strategy holds, and what happens when there is too little.

use glam::{DVec3, UVec2};
use timberline::gpu::{MemoryLimits, MemoryStrategy};
use timberline::graph::{Phase, RecordStrategy};
use timberline::render::{Quality, Shot, Show, Strategy};
use timberline::world::{Sun, World};

use crate::program::Folder;
use crate::studio::*;
use crate::worlds;

/// 256² heights of four bytes, and as many ground texels with three more mips.
const TILE_BYTES: f64 = 4.0 * 65536.0 * (2.0 + 21.0 / 64.0);

fn low_over(world: &World, x: f64) -> Shot {
    let eye = above(world, x, 700.0, 4.0);
    shot(eye, eye + DVec3::new(4.0, -1.0, 1.0), Sun::default(), Show::Lit)
}

#[test]
fn placed_memory_holds_the_built_in_world_in_at_most_32_allocations() {
    let folder = Folder::new();
    for view in ["--size 1920x1080 --eye 0,9000,0 --look-at 0,9999,1", "--size 160x90"] {
        folder.succeed(&format!("bench --validate {view} --frames 2 --repeats 1 --json b.json"));
        assert!((1..=32).contains(&folder.json("b.json")["runs"][0]["device_allocations"].as_u64().unwrap()));
    }
}

#[test]
fn the_picture_lies_in_the_depth_buffers_memory_unless_memory_is_committed() {
    let world = worlds::hills(0.0);
    for strategy in memory_strategies() {
        let mut studio = Studio::with(&world, Quality::Standard, strategy);
        studio.still(&low_over(&world, 300.0));
        let (blocks, is_committed) = (studio.device().memory_map(), strategy.memory == MemoryStrategy::Committed);
        assert_eq!(
            blocks.iter().flat_map(|block| &block.tenants).any(|tenant| tenant.name == "depth + picture"),
            !is_committed
        );
        assert_eq!(blocks.iter().all(|block| block.tenants.len() == 1), is_committed);
        assert_eq!(blocks.iter().map(|block| block.bytes).sum::<u64>(), studio.device().memory_usage().allocated_bytes);
    }
}

#[test]
fn reserved_memory_follows_the_tiles_in_use_down_and_up_again() {
    let (world, strategy) = (worlds::hills(0.1), Strategy { memory: MemoryStrategy::Reserved, ..Strategy::default() });
    if !is_possible(strategy) {
        return;
    }
    let (mut studio, size) = (Studio::with(&world, Quality::Standard, strategy), SIZE / 2);
    let chunks =
        |studio: &Studio| Vec::from_iter(studio.device().memory_map().into_iter().filter(|block| block.is_pages));
    let page_bytes = |studio: &Studio| chunks(studio).iter().map(|chunk| chunk.bytes as f64).sum::<f64>();
    studio.measure(true);
    for frame in 0..30 {
        studio.draw_off_screen(&low_over(&world, 200.0 + 50.0 * f64::from(frame)), size, false, |_, _| Ok(())).unwrap();
    }
    let (flying, flying_chunks) = (studio.tiles().held, chunks(&studio).len());
    assert!(page_bytes(&studio) <= 1.25 * TILE_BYTES * flying as f64);

    // The last tiles to arrive are wanted here, so they must move for the pool to shrink.
    let resting = low_over(&world, 1700.0);
    let expected = studio.picture(&resting, size, |_, _| Ok(())).unwrap().0;
    for _ in 0..200 {
        // A frame gives back the pages of at most eight tiles, and a chunk may have waited for them.
        let before = page_bytes(&studio);
        studio.settle(&resting, size).unwrap();
        assert!(before - page_bytes(&studio) <= 11.0 * 1.25 * TILE_BYTES);
    }
    let tiles = studio.tiles();
    assert!(tiles.held == tiles.wanted && 3 * tiles.held < 2 * flying, "{tiles:?} after {flying}");
    assert!(
        page_bytes(&studio) <= 1.25 * TILE_BYTES * tiles.wanted as f64,
        "{} bytes for {tiles:?}",
        page_bytes(&studio)
    );
    assert!(chunks(&studio).len() < flying_chunks);

    assert!(studio.finish().unwrap().iter().any(|report| report.phase_ms(Phase::Bind) > 0.0));
    assert!(studio.picture(&resting, size, |_, _| Ok(())).unwrap().0 == expected);
    let elsewhere = low_over(&world, 300.0);
    assert!(studio.still(&elsewhere) == Studio::new(&world).still(&elsewhere) && studio.tiles().held > tiles.held);
}

#[test]
fn a_budget_lowers_the_detail_and_is_kept_also_when_it_changes() {
    let (world, size) = (worlds::hills(0.1), UVec2::new(960, 540));
    let shot = low_over(&world, 300.0);
    let expected = Studio::new(&world).picture(&shot, size, |_, _| Ok(())).unwrap().0;
    let budget = |mib: u64| MemoryLimits { bytes: Some(mib << 20), allocations: None };
    for strategy in memory_strategies() {
        let mut studio = Studio::within(budget(112), &world, Quality::Standard, strategy).unwrap();
        let picture = studio.picture(&shot, size, |_, _| Ok(())).unwrap().0;
        let (tiles, change) = (studio.tiles(), difference(&picture.rgba, &expected.rgba));
        assert!(studio.device().peak_memory_usage().allocated_bytes <= 112 << 20);
        assert!(tiles.capacity < tiles.full_capacity && change > 0.0 && change < 6.0, "{tiles:?} {change}");

        let tighter = (studio.device().memory_usage().allocated_bytes >> 20) - 1;
        studio.device().limit_memory(budget(tighter));
        (0..60).for_each(|_| studio.settle(&shot, size).unwrap());
        studio.picture(&shot, size, |_, _| Ok(())).unwrap();
        assert!(
            studio.tiles().capacity < tiles.capacity && studio.device().memory_usage().allocated_bytes <= tighter << 20
        );

        studio.device().limit_memory(MemoryLimits::default());
        assert!(studio.picture(&shot, size, |_, _| Ok(())).unwrap().0 == expected);
    }
}

#[test]
fn with_each_allocation_failing_in_turn_there_is_a_picture_or_a_clear_error() {
    let world = worlds::wooded_hills(0, 100);
    let shot = low_over(&world, 300.0);
    for strategy in memory_strategies().map(|strategy| Strategy { record: RecordStrategy::Indirect, ..strategy }) {
        let draws = |allocations: usize| {
            let studio = Studio::within(
                MemoryLimits { bytes: None, allocations: Some(allocations) },
                &world,
                Quality::Standard,
                strategy,
            );
            let outcome = studio.and_then(|mut studio| {
                let picture = studio.picture(&shot, SIZE / 4, |_, _| Ok(()))?.0;
                assert!(studio.device().peak_memory_usage().allocations <= allocations);
                Ok(share(picture.distances_m().iter().map(|distance| distance.is_finite())))
            });
            let outcome = outcome.inspect(|ground| assert!(*ground > 0.5));
            outcome
                .inspect_err(|error| assert!(format!("{error:#}").contains("allocations is used up"), "{error:#}"))
                .is_ok()
        };
        assert!((0..64).position(draws) > Some(3), "{strategy:?}");
    }
}

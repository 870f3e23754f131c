use std::sync::LazyLock;

use super::grid::Grid;
use super::*;

static WORLDS: LazyLock<[Grid; 3]> =
    LazyLock::new(|| [0, 1, u64::MAX].map(|seed| Grid { side: SIDE, values: generate(seed) }));

/// Each inner sample, with its neighbours to the west, east, north and south and then the diagonal ones.
fn neighbourhoods(grid: &Grid) -> impl Iterator<Item = (f32, [f32; 8])> {
    let around = [(0, 1), (2, 1), (1, 0), (1, 2), (0, 0), (2, 0), (0, 2), (2, 2)];
    let corners = (0..grid.side - 2).flat_map(|y| (0..grid.side - 2).map(move |x| (x, y)));
    corners.map(move |(x, y)| (grid.at(x + 1, y + 1), around.map(|(i, j)| grid.at(x + i, y + j))))
}

fn pits(grid: &Grid) -> usize {
    neighbourhoods(grid).filter(|(here, around)| around.iter().all(|other| other > here)).count()
}

#[test]
fn the_seed_alone_decides_the_world() {
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| generate(0)) == WORLDS[0].values, "{threads} threads");
    }
    assert!(WORLDS[0].values != WORLDS[1].values);
}

#[test]
fn worlds_have_alpine_relief_with_gentle_ground_and_cliffs() {
    for world in &*WORLDS {
        assert_eq!(world.values.len(), SIDE * SIDE);
        assert!(world.values.iter().all(|height_m| (399.0..2001.0).contains(height_m)));
        let slopes_deg: Vec<f32> = neighbourhoods(world)
            .map(|(_, [w, e, n, s, ..])| ((e - w).hypot(s - n) / (2.0 * world.spacing_m())).atan().to_degrees())
            .collect();
        for (band_deg, expected) in [(0.0..5.0, 0.05..0.2), (0.0..25.0, 0.3..0.55), (50.0..65.0, 0.03..0.2)] {
            let share = slopes_deg.iter().filter(|&slope| band_deg.contains(slope)).count() as f32 / 1023f32.powi(2);
            assert!(expected.contains(&share), "{share} of the ground is at {band_deg:?} degrees");
        }
    }
}

#[test]
fn no_sample_is_a_spike_or_a_hole() {
    for (here_m, around_m) in WORLDS.iter().flat_map(neighbourhoods) {
        assert!(around_m.iter().any(|other_m| here_m - other_m < 12.0), "spike at {here_m} m");
        assert!(around_m.iter().any(|other_m| other_m - here_m < 2.0), "hole at {here_m} m");
    }
}

#[test]
fn erosion_drains_the_land() {
    let mut land = Land::new(Noise(1), 129);
    let before = pits(&land.height_m);
    erosion::erode(&mut land, &STAGES[2]);
    let after = pits(&land.height_m);
    assert!(after * 20 < before, "{before} pits became {after}");
    assert!(WORLDS.iter().all(|world| pits(world) < 300));
}

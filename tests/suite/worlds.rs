//! Terrain for tests.

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2};
use timberline::tree::{Recipe, Species};
use timberline::world::forest::TreeKind;
use timberline::world::{Forest, Heights, Object, Prop, Props, World, rock};

/// `height_at` takes and gives metres.
pub fn world(
    size: [i32; 2],
    spacing_m: f64,
    displacement_m: f32,
    height_at: impl Fn(DVec2) -> f64 + Sync,
) -> Arc<World> {
    let sample = |cell: IVec2| height_at(cell.as_dvec2() * spacing_m) as f32;
    Arc::new(World::bare(Heights::new(size.into(), DVec2::splat(spacing_m), displacement_m, sample)))
}

/// Hills about 150 m high and 500 m apart, with bumps on them down to a few metres.
pub fn hills_at(at: DVec2) -> f64 {
    let wave = |octave: i32| {
        let (length_m, across) = (500.0 / 1.7_f64.powi(octave), DVec2::from_angle(2.4 * f64::from(octave)));
        let phase = at.dot(across) / length_m * std::f64::consts::TAU;
        0.06 * length_m
            * 0.85_f64.powi(octave)
            * (phase + (0.6 * at.dot(across.perp()) / length_m * std::f64::consts::TAU).sin()).sin()
    };
    100.0 + (0..9).map(wave).sum::<f64>()
}

/// Two kilometres square.
pub fn hills(displacement_m: f32) -> Arc<World> {
    world([1025, 1025], 2.0, displacement_m, hills_at)
}

/// The hills, with so many trees and rocks on them.
pub fn wooded_hills(trees: u32, rocks: u32) -> Arc<World> {
    let (heights, mut random) = (hills(0.1).heights.clone(), random(9));
    let mut scatter = |count, kinds, scale: f64| {
        Vec::from_iter((0..count).map(|number| {
            let place = DVec3::new(random(), 0.0, random()) * 2048.0;
            let (position, yaw_degrees) =
                (place.with_y(heights.ground_under(place)).as_vec3(), 360.0 * random() as f32);
            Object { position, yaw_degrees, scale: (scale * (0.6 + random())) as f32, kind: number % kinds }
        }))
    };
    let kinds = [Species::Birch, Species::Spruce].map(|species| TreeKind::new(Recipe::of(species).grow().unwrap()));
    let forest = Forest::new(kinds.into(), scatter(trees, 2, 1.0));
    let props = Props::new((0..3).map(|seed| Prop::new(rock(seed, 1).into())).collect(), scatter(rocks, 3, 3.0));
    Arc::new(World { forest, props, ..World::bare(heights) })
}

/// A seeded stream of numbers from 0 to 1 (Steele, Lea and Flood's SplitMix64).
pub fn random(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 11) as f64 / (1_u64 << 53) as f64
    }
}

//! Trees: round trunks without cracks, and foliage that keeps its cover, light and shadow at any distance.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{DVec3, UVec2, Vec2, Vec3, Vec3Swizzles};
use timberline::render::{Picture, Quality, Shot, Show};
use timberline::tree::{Level, Mesh, Recipe, Species, Tree, Vertex};
use timberline::world::forest::TreeKind;
use timberline::world::{Camera, Forest, Object, Sun, World};

use crate::studio::*;
use crate::worlds;

const FOOT: DVec3 = DVec3::new(2000.0, 0.0, 2000.0);

fn grown(species: Species) -> Tree {
    let mut recipe = Recipe::of(species);
    recipe.height_m = 15.0;
    recipe.grow().unwrap()
}

/// A plain with a plant at each of `places`.
fn planted(tree: Tree, places: impl Iterator<Item = DVec3>) -> Arc<World> {
    let plant = |(index, place): (usize, DVec3)| Object {
        position: place.as_vec3(),
        yaw_degrees: 137.5 * index as f32,
        scale: 1.0,
        kind: 0,
    };
    let forest = Forest::new(vec![TreeKind::new(tree)], places.enumerate().map(plant).collect());
    Arc::new(World { forest, ..World::bare(worlds::world([501, 501], 8.0, 0.0, |_| 0.0).heights.clone()) })
}

fn is_tree(sample: &Sample) -> bool {
    sample.distance_m.is_finite() && sample.point.y > 0.3 + 0.02 * sample.footprint_m
}

/// The share of a `Show::Shadow` picture that is ground in shadow.
fn ground_shadow(all: &[Sample]) -> f64 {
    let ground = all.iter().filter(|sample| sample.distance_m.is_finite() && !is_tree(sample));
    ground.map(|sample| 1.0 - f64::from(sample.red) / 255.0).sum::<f64>() / all.len() as f64
}

#[test]
fn a_trunk_is_rounder_than_its_cage_and_has_no_cracks() {
    // A six-sided post with a radius of a metre, and more rings than one draw holds.
    let corner = |index: u32| {
        let outward = Vec2::from_angle((index % 7 % 6) as f32 * std::f32::consts::TAU / 6.0);
        let normal = Vec3::new(outward.x, 0.0, -outward.y);
        Vertex {
            position: normal.with_y(0.05 * (index / 7) as f32),
            openness: 1.0,
            normal,
            looseness: 0.0,
            uv: Vec2::ZERO,
        }
    };
    let quads =
        (0..200).flat_map(|ring| (0..6).map(move |side| 7 * ring + side)).flat_map(|i| [i, i + 1, i + 8, i + 7]);
    let cage = Mesh { vertices: (0..7 * 201).map(corner).collect(), indices: quads.collect() };
    let level = Level { bark: Mesh { indices: Vec::new(), ..cage.clone() }, ..Level::default() };
    let world = planted(
        Tree { cage, levels: [level.clone(), level.clone(), level], ..grown(Species::Oak) },
        [FOOT].into_iter(),
    );
    let (mut studio, mut random) = (Studio::new(&world), worlds::random(3));
    for _ in 0..6 {
        let (aside, target) =
            (glam::DVec2::from_angle(6.3 * random()) * (2.0 + random()), FOOT + DVec3::Y * (1.0 + 8.0 * random()));
        let shot = shot(target + DVec3::new(aside.x, 0.0, aside.y), target, sun(0.0, -20.0), Show::Overdraw);
        let picture = studio.picture(&shot, 2 * SIZE, |_, _| Ok(())).unwrap().0;
        let all = samples(&shot.camera, &picture);
        // The wind leans the post by a few centimetres, so each row is measured from its own middle.
        let row = Vec::from_iter(
            all.chunks(640).nth(180).unwrap().iter().filter(|s| s.distance_m < 4.0).map(|s| s.point.xz()),
        );
        let off =
            |centre: glam::DVec2| row.iter().map(|point| (point.distance(centre) - 1.0).abs()).fold(0.0, f64::max);
        let centres =
            (0..441).map(|i| FOOT.xz() + 0.012 * (glam::DVec2::new(f64::from(i % 21), f64::from(i / 21)) - 10.0));
        // The cage's own faces lie 13 cm within the circle.
        assert!(row.len() > 100 && centres.map(off).fold(1.0, f64::min) < 0.025);

        let is_crack = |[a, b, c]: &[Sample; 3]| {
            a.distance_m < 5.0 && c.distance_m < 5.0 && b.distance_m > a.distance_m.max(c.distance_m) + 0.2
        };
        assert_eq!(all.array_windows().filter(|three| is_crack(three)).count(), 0);
        assert_eq!((640..all.len() - 640).filter(|&i| is_crack(&[all[i - 640], all[i], all[i + 640]])).count(), 0);
    }
}

#[test]
fn canopy_and_shadow_keep_their_cover_from_ten_metres_to_a_kilometre() {
    let mut faults = Vec::new();
    for &species in Species::value_variants() {
        let grove = (0..25).map(|i| FOOT + 16.0 * DVec3::new(f64::from(i % 5 - 2), 0.0, f64::from(i / 5 - 2)));
        let world = planted(grown(species), grove);
        let (mut standard, mut reference) = (Studio::new(&world), Studio::of_quality(&world, Quality::Reference));
        for distance_m in [10.0, 40.0, 150.0, 400.0, 850.0, 1000.0] {
            let target = FOOT + DVec3::Y * 8.0;
            // The lens narrows with distance, to about the pixels that the grove has at 1080p.
            let camera = Camera::looking_at(
                target + DVec3::new(0.1, 0.6, 0.8) * distance_m,
                target,
                if distance_m < 200.0 { 50.0 } else { 11.0 },
            );
            let shot = plain(camera, sun(100.0, 40.0), Show::Shadow);
            let cover = |picture: Picture| {
                let all = samples(&camera, &picture);
                [share(all.iter().map(is_tree)), ground_shadow(&all)]
            };
            let (drawn, truth) =
                (cover(standard.still(&shot)), cover(reference.picture(&shot, 2 * SIZE, |_, _| Ok(())).unwrap().0));
            for (what, drawn, truth) in [("canopy", drawn[0], truth[0]), ("shadow", drawn[1], truth[1])] {
                faults.extend(
                    ((drawn / truth - 1.0).abs() > 0.1)
                        .then(|| format!("{species:?} at {distance_m} m: {what} {drawn} against {truth}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// A tree's cover and mean brightness, and its shadow's area, seen from one place with the tree `size_px` tall.
struct Likeness {
    /// In a grid over the tree, whether each cell is within its outline.
    outline: Vec<bool>,
    brightness: f64,
    shadow: f64,
}

impl Likeness {
    fn of(studio: &mut Studio, distance_m: f64, size_px: f64, sun: Sun) -> Self {
        // The view holds 24 m from top to bottom whatever its size, so that only the level of detail differs.
        let (target, side) = (FOOT + DVec3::Y * 7.0, (size_px * 24.0 / 15.0) as u32);
        let camera = Camera::looking_at(
            target + DVec3::new(0.0, 0.35, 0.937) * distance_m,
            target,
            2.0 * (12.0 / distance_m).atan().to_degrees(),
        );
        let [lit, shadows] = [Show::Lit, Show::Shadow]
            .map(|show| studio.picture(&plain(camera, sun, show), UVec2::splat(side), |_, _| Ok(())).unwrap().0);
        let all = samples(&camera, &shadows);
        let (mut cells, mut greens) = (vec![0.0; 24 * 24], Vec::new());
        for (pixel, _) in all.iter().enumerate().filter(|(_, sample)| is_tree(sample)) {
            let cell = UVec2::new(pixel as u32 % side, pixel as u32 / side) * 24 / side;
            cells[(cell.y * 24 + cell.x) as usize] += (24.0 / f64::from(side)).powi(2);
            greens.push(f64::from(lit.rgba[4 * pixel + 1]));
        }
        let shadow = ground_shadow(&all);
        Self {
            outline: cells.iter().map(|cover| *cover > 0.15).collect(),
            brightness: greens.iter().sum::<f64>() / greens.len() as f64,
            shadow,
        }
    }
}

#[test]
fn at_each_change_of_form_the_outline_brightness_and_shadow_stay() {
    let mut faults = Vec::new();
    for &species in Species::value_variants() {
        let mut studio = Studio::new(&planted(grown(species), [FOOT].into_iter()));
        // Where each change happens at 1080p, and the sizes on either side of it.
        let changes = [(77.0, [213.0, 175.0]), (125.0, [133.0, 108.0])];
        for (sun, (distance_m, sizes_px)) in
            [sun(150.0, 60.0), sun(260.0, 6.0)].into_iter().flat_map(|sun| changes.map(|change| (sun, change)))
        {
            let [near, far] = sizes_px.map(|size_px| Likeness::of(&mut studio, distance_m, size_px, sun));
            let cells = |keep: fn(bool, bool) -> bool| {
                near.outline.iter().zip(&far.outline).filter(|(a, b)| keep(**a, **b)).count() as f64
            };
            let (overlap, brightness, shadow) = (
                cells(|a, b| a && b) / cells(|a, b| a || b),
                far.brightness / near.brightness,
                far.shadow / near.shadow,
            );
            if overlap < 0.9 || (brightness - 1.0).abs() > 0.05 || !(0.8..1.25).contains(&shadow) {
                faults.push(format!(
                    "{species:?} {sizes_px:?} sun {}: {overlap:.2} {brightness:.3} {shadow:.2}",
                    sun.elevation_degrees
                ));
            }
        }
    }
    assert!(faults.is_empty(), "overlap, brightness and shadow:\n{}", faults.join("\n"));
}

#[test]
fn the_wind_moves_leaves_with_time_and_every_view_draws_trees() {
    let mut studio =
        Studio::new(&planted(grown(Species::Pine), (0..9).map(|i| FOOT + DVec3::new(3.0, 0.0, -9.0) * f64::from(i))));
    let still = shot(FOOT + DVec3::new(0.0, 2.0, 5.0), FOOT + DVec3::new(3.0, 9.0, -9.0), Sun::default(), Show::Lit);
    let first = studio.still(&still);
    assert!(
        first == studio.still(&still)
            && first.distances_m() != studio.still(&Shot { seconds: 0.5, ..still }).distances_m()
    );
    for &show in Show::value_variants().iter().filter(|show| **show != Show::Map) {
        assert!(studio.still(&Shot { show, ..still }).distances_m() == first.distances_m(), "{show:?}");
    }
}

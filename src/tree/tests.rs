//! Properties of whole trees.

use std::sync::LazyLock;

use glam::{UVec2, Vec3};
use image::RgbaImage;

use super::portrait::{Frame, portrait};
use super::textures::srgb;
use super::*;

static TREES: LazyLock<[(Recipe, Tree); 4]> = LazyLock::new(|| {
    [Species::Oak, Species::Spruce, Species::Birch, Species::Pine]
        .map(|species| (Recipe::of(species), Recipe::of(species).grow().unwrap()))
});

fn triangles(level: &Level) -> usize {
    (level.bark.indices.len() + level.leaves.indices.len()) / 3
}

fn assert_sound(recipe: &Recipe, tree: &Tree) {
    assert!(tree.cage.indices.len() <= 4 * 2500);
    for (level, most) in tree.levels.iter().zip([24_000, 2_400, 240]) {
        assert!(triangles(level) <= most);
        for mesh in [&level.bark, &level.leaves, &tree.cage] {
            assert!(mesh.indices.iter().all(|&index| (index as usize) < mesh.vertices.len()));
            for vertex in &mesh.vertices {
                assert!(vertex.position.is_finite() && vertex.uv.is_finite() && vertex.normal.is_normalized());
                assert!((0.249..=1.001).contains(&vertex.openness) && (0.0..=1.001).contains(&vertex.looseness));
            }
        }
        assert!(level.bark.vertices.iter().any(|vertex| vertex.position.y < -0.9), "not rooted");
    }
    let vertices = tree.levels[0].leaves.vertices.iter().chain(&tree.cage.vertices);
    let top_m = vertices.map(|vertex| vertex.position.y).fold(0.0, f32::max);
    assert!((top_m / recipe.height_m - 1.0).abs() < 0.01, "{top_m}");
}

#[test]
fn every_species_is_sound_and_uses_its_budgets() {
    for (recipe, tree) in &*TREES {
        assert_sound(recipe, tree);
        assert!(tree.levels.iter().zip([16_000, 1_600, 160]).all(|(level, least)| triangles(level) >= least));
    }
}

#[test]
fn recipes_at_the_limits_grow_sound_trees() {
    for keys in [
        "painted_points = [[0, 0.001, 0]]\nleaves.sprays = 1",
        "painted_points = [[2, 2, 2], [0, 1, 0]]\nheight_m = 0.5\nleaves.sprays = 50",
        "drawn_trunk = [[0, 0, 0]]\ncrown.points = 20\nleaves.sprays = 50",
        "drawn_trunk = [[0.44, 0, 0], [0, 0, 0], [0, 0.66, 0], [0, 0.22, 0]]\ncrown.points = 20\nleaves.sprays = 50",
        "height_m = 150\ncrown.points = 1\nleaves = { sprays = 50, depth = 0 }\nbranches.step = 0.05",
    ] {
        let recipe = Recipe::parse(&format!("species = 'oak'\n{keys}")).unwrap();
        assert_sound(&recipe, &levels::build(&recipe, recipe.skeleton().unwrap(), TREES[0].1.textures.clone()));
    }
}

#[test]
fn a_painted_cloud_grows_alike_in_any_unit_unless_it_lies_on_the_ground() {
    let grown = |points: &str| Recipe::parse(&format!("species = 'oak'\npainted_points = {points}"))?.skeleton();
    assert!(grown("[[0.25, 0.5, 0], [0, 1, 0]]").unwrap() == grown("[[4, 8, 0], [0, 16, 0]]").unwrap());
    for flat in ["[[0, 0, 0]]", "[[1, 0.05, 0]]", "[[0, nan, 0], [0, 1, 0]]", "[[0, inf, 0]]"] {
        assert!(grown(flat).is_err_and(|error| error.to_string().contains("painted_points")), "{flat}");
    }
}

#[test]
fn a_draft_is_the_first_level_and_its_growth_uses_every_point_up() {
    let (recipe, tree) = &TREES[0];
    let Draft { growth, level, .. } = recipe.draft().unwrap();
    assert!(level == tree.levels[0]);
    let is_reached = |&&(point, round): &&(Vec3, usize)| {
        let nodes = &growth.nodes[growth.counts[round - 1]..growth.counts[round]];
        nodes.iter().any(|node| node.position.distance(point) < 1.2 * recipe.branches.step)
    };
    assert!(growth.points.iter().filter(is_reached).count() > recipe.crown.points as usize * 9 / 10);
}

#[test]
fn the_seed_decides_the_tree() {
    let (recipe, tree) = &TREES[3];
    assert!(recipe.grow().unwrap() == *tree);
    assert!(Recipe { seed: 2, ..recipe.clone() }.skeleton().unwrap() != recipe.skeleton().unwrap());
}

/// The share of each block of pixels that is covered: the outline, without the gaps between single leaves.
fn blocks(picture: &RgbaImage) -> Vec<f32> {
    let mut blocks = vec![0.0; 16 * 16];
    for (x, y, pixel) in picture.enumerate_pixels() {
        blocks[(y * 16 / picture.height() * 16 + x * 16 / picture.width()) as usize] += f32::from(pixel[3]) / 255.0;
    }
    blocks
}

/// Covered area and brightness as ratios to the first level's, and the overlap (Dice's coefficient).
fn likeness(tree: &Tree, level: usize, eye: Vec3) -> [f32; 3] {
    let mut frame = Frame::around(&tree.levels[0], eye, UVec2::splat(256));
    (frame.min_m, frame.max_m) = (frame.min_m - 1.0, frame.max_m + 1.0);
    let Textures { bark, spray, clump, .. } = &tree.textures;
    let pictures =
        [(0, spray), (level, clump)].map(|(level, leaves)| portrait(&tree.levels[level], bark, leaves, &frame));
    let light = pictures
        .each_ref()
        .map(|picture| picture.pixels().filter(|pixel| pixel[3] > 0).map(|pixel| srgb::decode(*pixel).y).sum::<f32>());
    let [first, other] = pictures.each_ref().map(blocks);
    let areas: [f32; 2] = [first.iter().sum(), other.iter().sum()];
    let shared: f32 = first.iter().zip(&other).map(|(a, b)| a.min(*b)).sum();
    [areas[1] / areas[0], light[1] / light[0] * areas[0] / areas[1], 2.0 * shared / (areas[0] + areas[1])]
}

#[test]
fn coarser_levels_keep_the_area_brightness_and_outline() {
    let mut failures = Vec::new();
    for (recipe, tree) in &*TREES {
        for level in [1, 2] {
            for eye in [Vec3::Z, Vec3::new(-1.0, 0.1, -0.4), Vec3::new(1.0, 1.0, -0.5), Vec3::Y] {
                let [area, brightness, overlap] = likeness(tree, level, eye);
                let line = format!("{:?} {level} from {eye}: {area:.3} {brightness:.3} {overlap:.3}", recipe.species);
                println!("{line}");
                if (area - 1.0).abs() > 0.1 || (brightness - 1.0).abs() > 0.05 || overlap < 0.9 {
                    failures.push(line);
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn coarser_levels_face_the_light_as_the_first_does() {
    for (recipe, Tree { levels, textures, .. }) in &*TREES {
        for eye in [Vec3::Z, Vec3::NEG_X, Vec3::Y] {
            let [first, second, third] = [0, 1, 2].map(|level| {
                let leaves = if level == 0 { &textures.spray } else { &textures.clump };
                cover::measure([(&levels[level].bark, &textures.bark), (&levels[level].leaves, leaves)], eye).normal
            });
            let errors = [first.distance(second), first.distance(third)];
            println!("{:?} from {eye}: mean normals off by {errors:.3?} of {:.2}", recipe.species, first.length());
            assert!(errors.iter().all(|&error| error < 0.15), "{:?} from {eye}: {errors:?}", recipe.species);
        }
    }
}

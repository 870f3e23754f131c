//! The attraction points that give a crown its shape.

use glam::Vec3;

use super::dice::{Dice, GOLDEN_ANGLE, bearing};
use super::recipe::{Crown, Recipe};

/// For a tree of height 1.
pub fn attraction_points(recipe: &Recipe) -> Vec<Vec3> {
    if let Some(painted) = &recipe.painted_points {
        let top = recipe.unit();
        return painted.iter().map(|point| Vec3::from(*point) / top).collect();
    }
    let crown = &recipe.crown;
    let mut dice = Dice::new(recipe.seed, "crown");
    let points = if crown.tiers == 0 { lobes(crown, &mut dice) } else { fronds(recipe, &mut dice) };
    points.into_iter().map(|point| point.with_y(point.y.max(0.02))).collect()
}

/// The outline, a superellipse, as a share of the crown's radius. `level` is 0 at the base and 1 at the top.
fn outline(crown: &Crown, level: f32) -> f32 {
    let span = if level < crown.widest { crown.widest } else { 1.0 - crown.widest };
    let from_widest = ((level - crown.widest).abs() / span).min(1.0);
    (1.0 - from_widest.powf(crown.roundness)).powf(crown.roundness.recip())
}

/// Ellipsoids that spiral up the outline. The gaps between them make a crown lumpy.
fn lobes(crown: &Crown, dice: &mut Dice) -> Vec<Vec3> {
    let half_height = crown.bough_radius * crown.bough_aspect;
    let (low, high) = (crown.base + 0.5 * half_height, 1.0 - half_height);
    let spread = (crown.radius - crown.bough_radius).max(0.0);
    let start = dice.between(0.0, 6.0);
    let lobes = Vec::from_iter((0..crown.boughs).map(|index| {
        let level = (index + 1) as f32 / crown.boughs as f32;
        let outward = bearing(start + index as f32 * GOLDEN_ANGLE + dice.between(-0.35, 0.35));
        let centre = outward * spread * outline(crown, level) * dice.between(0.65, 1.15);
        let size = Vec3::new(crown.bough_radius, half_height, crown.bough_radius) * dice.between(0.75, 1.2);
        (centre.with_y(low + (high - low) * level), size)
    }));
    let point_in = |&(centre, size): &(Vec3, Vec3)| centre + size * dice.direction() * dice.between(0.0, 1.0).cbrt();
    lobes.iter().cycle().take(crown.points as usize).map(point_in).collect()
}

/// Flat boughs in whorls, which leave the trunk at the branches' slope and turn up at their ends.
fn fronds(recipe: &Recipe, dice: &mut Dice) -> Vec<Vec3> {
    let crown = &recipe.crown;
    let start = dice.between(0.0, 6.0);
    let fronds = Vec::from_iter((0..crown.boughs).map(|index| {
        let tier = (index * crown.tiers / crown.boughs) as f32 + dice.between(0.35, 0.65);
        // Whorls crowd towards the top, where they are small.
        let level = 1.0 - (1.0 - tier / crown.tiers as f32).powf(1.15);
        let outward = bearing(start + index as f32 * GOLDEN_ANGLE + dice.between(-0.2, 0.2));
        (level, outward, crown.radius * outline(crown, level) * dice.between(0.78, 1.1))
    }));
    let mut point_on = |&(level, outward, length): &(f32, Vec3, f32)| {
        let along = dice.between(0.01, 1.0).sqrt();
        let half_width = crown.bough_radius * length / crown.radius * (4.0 * along * (1.0 - along)).sqrt();
        let aside = half_width * dice.between(-1.0, 1.0);
        // The young boughs at the top have yet to sag.
        let slope = recipe.branches.rise + 0.8 * level * level;
        let sag = length * along * (slope + 0.2 * along * along) - 0.3 * aside.abs();
        let y =
            crown.base + (1.0 - crown.base) * level + sag - half_width * crown.bough_aspect * dice.between(0.0, 1.0);
        (outward * length * along + outward.cross(Vec3::Y) * aside).with_y(y)
    };
    fronds.iter().cycle().take(crown.points as usize).map(&mut point_on).collect()
}

//! Rock faces, broken alike at every scale so that they can be drawn at any size.

use glam::{Vec2, Vec3, vec3};

use super::canvas::Canvas;
use super::shapes::{Dice, Footprint, Shard, stroke};
use super::{REPEAT, ramp};
use crate::math::lesser;
use crate::world::ground::field::Field;
use crate::world::ground::layers::Layers;

/// The ways in which a rock tends to split.
struct Joints {
    /// Radians from U.
    angles: &'static [f32],
    scatter: f32,
    /// A facet's length over its width.
    elongation: f32,
}

pub fn rock(side: usize) -> Layers {
    let joints = Joints { angles: &[0.45, 0.45, -0.9], scatter: 0.4, elongation: 1.7 };
    let mut canvas = fractured(side, 10, &joints, [0.0; 512]);
    canvas.mottle([16, 512], 1.0, vec3(0.1, 0.1, 0.105), 0.0);
    canvas.mottle([8, 128], 0.85, vec3(0.022, 0.003, -0.022), 0.0);
    lichen(&mut canvas, vec3(0.62, 0.62, 0.6), 1.1);
    lichen(&mut canvas, vec3(1.4, 1.46, 1.36), 1.45);
    canvas.occlude(128, 1.8);
    canvas.occlude(32, 12.0);
    canvas.finish(vec3(0.2, 0.185, 0.165), 0.82, 1.0)
}

pub fn cliff(side: usize) -> Layers {
    let joints = Joints { angles: &[0.0, 0.0, 1.5], scatter: 0.1, elongation: 2.0 };
    let mut canvas = fractured(side, 11, &joints, beds(&mut Dice::new(1)));
    canvas.mottle([16, 512], 1.05, vec3(0.12, 0.12, 0.125), 0.0);
    canvas.mottle([8, 128], 0.85, vec3(0.03, 0.004, -0.028), 0.0);
    stain(&mut canvas);
    lichen(&mut canvas, vec3(1.5, 1.55, 1.4), 1.7);
    canvas.occlude(128, 1.8);
    canvas.occlude(32, 10.0);
    canvas.finish(vec3(0.12, 0.11, 0.1), 0.85, 1.0)
}

/// `beds` is how far each of the rows stands out.
fn fractured(side: usize, seed: i32, joints: &Joints, beds: [f32; 512]) -> Canvas {
    let mut dice = Dice::new(seed);
    // Height and shade.
    let mut face = Field::even(side, Vec2::ZERO);
    let exposure = dice.noise(side, [8, 32], 0.6);
    for (radius, relief, shade) in [(72.0, 12.0, 0.09), (40.0, 8.5, 0.1), (20.0, 3.2, 0.09), (9.0, 1.1, 0.07)] {
        let facets = facets(&mut dice, side, radius, joints);
        for (texel, facet) in facets.values.into_iter().enumerate() {
            // Small facets come in shattered zones, between smooth slabs.
            let strength = if radius < 30.0 { 0.3 + ramp(exposure[texel], -0.7, 1.0) } else { 1.0 };
            face[texel] += facet * Vec2::new(relief, shade) * strength;
        }
    }
    for texel in 0..side * side {
        // Each block is faulted a little up or down from its neighbours.
        let row = (texel / side * 512 / side) as f32 + 0.45 * face[texel].x + 2.0 * exposure[texel] + REPEAT;
        let bed = beds[row as usize % 512];
        face[texel] += bed * Vec2::new(4.0 * ramp(-exposure[texel], -1.5, 1.0), 0.1);
    }
    crack(&mut dice, &mut face, joints);
    let mut canvas = Canvas { side, dice, height: face.map(|at| at.x), albedo: face.map(|at| Vec3::splat(1.0 + at.y)) };
    canvas.fray([16, 256], 0.62, 1.3);
    canvas.mottle([32, 512], 0.72, Vec3::splat(0.04), 0.42);
    canvas
}

/// The tops of shards that are pushed through each other: a height of about 1, and a shade for each from -1 to 1.
fn facets(dice: &mut Dice, side: usize, radius: f32, joints: &Joints) -> Field<Vec2> {
    let mut field = Field::even(side, Vec2::ZERO);
    let cells = (1.15 * REPEAT / radius) as usize;
    for cell in 0..cells * cells {
        let corner = Vec2::new((cell % cells) as f32, (cell / cells) as f32);
        let centre = (corner + 0.55 * dice.offset()) * (REPEAT / cells as f32);
        let radii =
            Vec2::new(joints.elongation.sqrt(), joints.elongation.sqrt().recip()) * radius * dice.within(0.7..1.4);
        let (shard, height, shade) = (Shard::new(dice, 6.0, 0.85), dice.within(0.6..1.25), dice.signed());
        Footprint { centre, axis: joints.direction(dice), radii }.cover(side, |texel, place| {
            // The second term keeps a corner from being cut off at the footprint's rim.
            let height = height * lesser(shard.height(place), 6.0 * (1.0 - place.length_squared()));
            if height > field[texel].x {
                field[texel] = Vec2::new(height, shade);
            }
        });
    }
    field
}

impl Joints {
    fn direction(&self, dice: &mut Dice) -> Vec2 {
        let set = dice.within(0.0..self.angles.len() as f32 - 0.001) as usize;
        Vec2::from_angle(self.angles[set] + self.scatter * dice.signed())
    }
}

/// Jagged lines that open in the middle and close at both ends.
fn crack(dice: &mut Dice, face: &mut Field<Vec2>, joints: &Joints) {
    for _ in 0..110 {
        let (mut from, heading, steps) = (dice.place(), joints.direction(dice), dice.size(3.0..22.0) as usize);
        for step in 0..steps {
            let to = from + (heading + 0.45 * dice.offset()) * dice.within(5.0..14.0);
            let along = (step as f32 + 0.5) / steps as f32;
            let width = along * (1.0 - along) * (2.0 + 0.3 * steps as f32) * dice.within(0.5..1.3);
            stroke(face.side, [from, to], width, |texel, cover, _| face[texel] -= Vec2::new(2.0, 0.25) * cover);
            from = to;
        }
    }
}

/// Layers of many thicknesses, each undercut where it meets the next.
fn beds(dice: &mut Dice) -> [f32; 512] {
    let (mut rows, mut top) = ([0.0; 512], 0);
    while top < rows.len() {
        let (thickness, hardness) = (dice.within(2.0..7.0).powi(2) as usize, dice.signed());
        for (depth, row) in rows[top..].iter_mut().take(thickness).enumerate() {
            *row = hardness * 0.6 - 1.0 / (1 + depth) as f32 + 0.07 * dice.signed();
        }
        top += thickness;
    }
    rows
}

/// Ragged crusts where noise passes `rarity` deviations.
fn lichen(canvas: &mut Canvas, tint: Vec3, rarity: f32) {
    let growth = canvas.noise([16, 256], 0.85);
    for (albedo, growth) in canvas.albedo.values.iter_mut().zip(growth.values) {
        *albedo *= Vec3::ONE.lerp(tint, ramp(growth, rarity - 0.1, rarity + 0.35));
    }
}

/// Water runs down the rows and leaves streaks.
fn stain(canvas: &mut Canvas) {
    let (side, mut seep) = (canvas.side, canvas.noise([32, 256], 1.0));
    let kept = (-REPEAT / (45.0 * side as f32)).exp();
    let mut water = vec![0.0; side];
    // The first lap finds what runs over the lower edge and in at the top.
    for texel in 0..2 * side * side {
        let (column, is_last_lap, texel) = (texel & (side - 1), texel >= side * side, texel & (side * side - 1));
        water[column] = water[column] * kept + seep[texel];
        if is_last_lap {
            seep[texel] = water[column];
        }
    }
    for (albedo, seep) in canvas.albedo.values.iter_mut().zip(seep.standardised().values) {
        *albedo *= vec3(1.1, 1.08, 1.04).lerp(vec3(0.62, 0.63, 0.66), ramp(seep, -0.5, 2.0));
    }
}

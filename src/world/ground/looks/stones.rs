//! Loose stones, and roads made of them.

use glam::{Vec2, Vec3, vec3};

use super::canvas::{Canvas, Wear};
use super::shapes::{Footprint, Shard};
use super::{REPEAT, ramp};
use crate::math::{greater, lesser};
use crate::world::ground::layers::Layers;

pub const GREYS: [Vec3; 4] =
    [vec3(0.155, 0.15, 0.143), vec3(0.22, 0.21, 0.195), vec3(0.24, 0.213, 0.178), vec3(0.3, 0.285, 0.26)];
/// A river gathers stones from many beds.
const MIXED: [Vec3; 6] = [
    vec3(0.08, 0.085, 0.09),
    vec3(0.19, 0.19, 0.19),
    vec3(0.19, 0.15, 0.115),
    vec3(0.26, 0.22, 0.165),
    vec3(0.19, 0.185, 0.165),
    vec3(0.42, 0.4, 0.36),
];

pub fn gravel(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 8, vec3(0.16, 0.14, 0.115), 0.4);
    canvas.scatter(9000, 1.8..4.0, Wear::Rounded, 0.2, &MIXED);
    canvas.scatter(7000, 3.2..10.0, Wear::Angular, 0.35, &GREYS);
    canvas.mottle([16, 512], 1.1, Vec3::splat(0.1), 0.1);
    canvas.occlude(64, 2.5);
    canvas.finish(vec3(0.21, 0.19, 0.165), 0.85, 0.8)
}

pub fn scree(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 9, vec3(0.14, 0.125, 0.105), 1.5);
    canvas.scatter(6000, 2.5..7.0, Wear::Angular, 0.35, &GREYS);
    canvas.scatter(2100, 7.5..32.0, Wear::Angular, 0.5, &GREYS);
    canvas.scatter(1200, 2.5..7.0, Wear::Angular, 0.35, &GREYS);
    canvas.mottle([32, 512], 1.05, vec3(0.15, 0.15, 0.155), 0.0);
    canvas.mottle([32, 256], 0.7, vec3(0.03, 0.01, -0.015), 0.65);
    canvas.occlude(128, 2.5);
    canvas.occlude(32, 7.0);
    canvas.finish(vec3(0.205, 0.192, 0.172), 0.85, 0.9)
}

pub fn pebbles(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 14, vec3(0.16, 0.135, 0.1), 0.8);
    canvas.scatter(4500, 2.5..6.0, Wear::Rounded, 0.25, &MIXED);
    canvas.scatter(1500, 7.0..24.0, Wear::Rounded, 0.35, &MIXED);
    canvas.mottle([32, 512], 1.15, Vec3::splat(0.1), 0.05);
    canvas.occlude(128, 2.5);
    canvas.occlude(32, 6.0);
    canvas.finish(vec3(0.2, 0.183, 0.158), 0.65, 0.9)
}

pub fn cobbles(side: usize) -> Layers {
    const COURSES: usize = 18;
    let mut canvas = Canvas::earth(side, 15, vec3(0.1, 0.088, 0.06), 0.4);
    canvas.mottle([16, 64], 0.9, vec3(-0.1, 0.02, -0.1), 0.0);
    let course = REPEAT / COURSES as f32;
    for row in 0..COURSES {
        let widths = [(); 14].map(|()| canvas.dice.within(0.7..1.35));
        let (mut x, fit) = (canvas.dice.place().x - 0.5 * REPEAT, REPEAT / widths.iter().sum::<f32>());
        for width in widths.map(|width| width * fit) {
            sett(&mut canvas, Vec2::new(x + 0.5 * width, row as f32 * course), 0.5 * Vec2::new(width, course));
            x += width;
        }
    }
    canvas.fray([32, 256], 0.7, 0.8);
    canvas.mottle([32, 512], 1.1, Vec3::splat(0.14), 0.0);
    canvas.mottle([32, 256], 0.7, vec3(0.03, 0.015, 0.0), 0.45);
    canvas.occlude(64, 3.0);
    canvas.finish(vec3(0.16, 0.15, 0.135), 0.72, 0.9)
}

/// A squared stone with chipped corners and worn shoulders.
fn sett(canvas: &mut Canvas, centre: Vec2, half: Vec2) {
    let dice = &mut canvas.dice;
    let (centre, axis) = (centre + dice.offset(), Vec2::from_angle(0.06 * dice.signed()));
    let (chips, colour, top) = (Shard::new(dice, 12.0, 0.3), dice.colour(&GREYS, 0.25), dice.within(5.0..7.5));
    Footprint { centre, axis, radii: half * 1.5 }.cover(canvas.side, |texel, place| {
        let squared = place * place * 2.3;
        let inset = 1.0 - (squared * squared * squared).element_sum();
        let rise = greater(inset, 0.0).sqrt() * lesser(chips.height(place * 0.8), 1.0);
        canvas.lay(texel, top * rise, colour, ramp(inset, 0.1, 0.4));
    });
}

pub fn asphalt(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 16, Vec3::splat(0.06), 0.03);
    canvas.scatter(16_000, 0.9..2.4, Wear::Rounded, 0.4, &GREYS.map(|grey| grey * 0.55));
    canvas.mottle([16, 128], 0.9, Vec3::splat(0.05), 0.0);
    canvas.mottle([256, 512], 1.3, Vec3::splat(0.12), 0.2);
    canvas.occlude(128, 1.5);
    canvas.finish(vec3(0.062, 0.062, 0.063), 0.8, 0.7)
}

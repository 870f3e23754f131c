//! Grasses, moss and the litter under trees.

use std::ops::Range;

use glam::{Vec2, Vec3, vec3};

use super::canvas::{Canvas, Strand, Wear};
use super::shapes::Footprint;
use super::{REPEAT, ramp};
use crate::world::ground::layers::Layers;

const SOIL: Vec3 = vec3(0.055, 0.04, 0.024);
const STRAW: [Vec3; 3] = [vec3(0.13, 0.095, 0.045), vec3(0.25, 0.2, 0.09), vec3(0.34, 0.3, 0.17)];
const GREENS: [Vec3; 3] = [vec3(0.065, 0.11, 0.035), vec3(0.1, 0.15, 0.037), vec3(0.16, 0.19, 0.055)];
const YELLOWING: Vec3 = vec3(0.085, 0.035, 0.02);

pub fn meadow(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 1, vec3(0.06, 0.06, 0.025), 1.0);
    litter(&mut canvas, 4000, 6.0..16.0, 0.8, &STRAW);
    tufts(&mut canvas, [5000, 6], 5.0..12.0, &GREENS);
    herbs(&mut canvas, 420, 1.4..3.6);
    tufts(&mut canvas, [380, 22], 10.0..22.0, &GREENS);
    tufts(&mut canvas, [170, 7], 9.0..22.0, &STRAW);
    canvas.mottle([16, 32], 0.9, YELLOWING, 0.0);
    canvas.occlude(64, 2.8);
    canvas.finish(vec3(0.085, 0.115, 0.035), 0.8, 0.22)
}

pub fn lush_grass(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 2, vec3(0.035, 0.05, 0.018), 1.0);
    tufts(&mut canvas, [4200, 6], 7.0..15.0, &GREENS);
    herbs(&mut canvas, 300, 2.0..4.5);
    tufts(&mut canvas, [520, 22], 14.0..28.0, &GREENS);
    tufts(&mut canvas, [70, 4], 12.0..26.0, &STRAW);
    canvas.mottle([16, 32], 0.9, YELLOWING * 0.8, 0.0);
    canvas.occlude(64, 3.5);
    canvas.finish(vec3(0.044, 0.075, 0.02), 0.72, 0.22)
}

pub fn dry_grass(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 3, vec3(0.11, 0.085, 0.045), 1.0);
    litter(&mut canvas, 9000, 8.0..20.0, 0.8, &STRAW);
    tufts(&mut canvas, [2600, 6], 6.0..13.0, &[GREENS[1], STRAW[1], STRAW[0], STRAW[2]]);
    tufts(&mut canvas, [600, 22], 10.0..26.0, &[GREENS[2], STRAW[1], STRAW[1], STRAW[2]]);
    canvas.mottle([16, 32], 0.9, vec3(0.05, 0.035, 0.04), 0.0);
    canvas.occlude(64, 5.0);
    canvas.finish(vec3(0.19, 0.16, 0.075), 0.82, 0.22)
}

pub fn moss(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 4, vec3(0.065, 0.075, 0.02), 1.5);
    let cushions = [vec3(0.06, 0.085, 0.02), vec3(0.07, 0.095, 0.018), vec3(0.085, 0.1, 0.023)];
    canvas.scatter(1700, 8.0..30.0, Wear::Rounded, 0.65, &cushions);
    canvas.height = canvas.height.blurred(64);
    canvas.fray([32, 512], 0.9, 3.5);
    canvas.mottle([128, 512], 1.2, vec3(0.3, 0.27, 0.2), 0.6);
    canvas.mottle([16, 64], 0.9, vec3(0.09, 0.04, 0.03), 0.0);
    litter(&mut canvas, 500, 5.0..13.0, 0.7, &[SOIL, STRAW[0], STRAW[1]]);
    canvas.occlude(32, 5.0);
    canvas.finish(vec3(0.058, 0.082, 0.02), 0.92, 0.6)
}

pub fn forest_floor(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 5, SOIL * 0.8, 2.0);
    let needles = [vec3(0.05, 0.032, 0.02), vec3(0.1, 0.06, 0.032), vec3(0.14, 0.088, 0.045), vec3(0.17, 0.13, 0.08)];
    let bark = [vec3(0.05, 0.036, 0.026), vec3(0.1, 0.075, 0.055), vec3(0.19, 0.165, 0.13)];
    litter(&mut canvas, 20_000, 7.0..15.0, 0.8, &needles);
    canvas.scatter(260, 2.5..9.0, Wear::Angular, 0.6, &bark);
    litter(&mut canvas, 110, 20.0..60.0, 1.9, &bark);
    litter(&mut canvas, 10, 50.0..100.0, 3.6, &bark);
    for _ in 0..110 {
        let dice = &mut canvas.dice;
        let (place, reach) = (dice.place(), dice.direction() * dice.within(5.0..10.0));
        let (colour, height) = (dice.colour(&needles[..3], 0.3), canvas.height.at(place / REPEAT) + 2.5);
        leaf(&mut canvas, place, reach, height, colour);
    }
    litter(&mut canvas, 4000, 7.0..14.0, 0.8, &needles[1..]);
    tufts(&mut canvas, [60, 14], 3.0..8.0, &GREENS.map(|green| green * 0.6));
    canvas.mottle([16, 64], 0.9, vec3(0.1, 0.075, 0.06), 0.0);
    canvas.occlude(64, 2.5);
    canvas.finish(vec3(0.085, 0.058, 0.033), 0.88, 0.55)
}

/// Strands that lie flat, each on what fell before it.
pub fn litter(canvas: &mut Canvas, count: usize, lengths: Range<f32>, width: f32, palette: &[Vec3]) {
    for _ in 0..count {
        let dice = &mut canvas.dice;
        let (root, reach) = (dice.place(), dice.direction() * dice.within(lengths.clone()));
        let heights = [root, root + reach].map(|end| canvas.height.at(end / REPEAT) + 0.6 + width);
        let (bend, colours) = (0.3 * dice.signed(), [dice.colour(palette, 0.3); 2]);
        canvas.strand(Strand { root, reach, bend, width, heights, colours });
    }
}

/// Blades that fan out from shared roots, and lean the way that their neighbours do.
fn tufts(canvas: &mut Canvas, [count, blades]: [usize; 2], lengths: Range<f32>, palette: &[Vec3]) {
    let [lean_x, lean_y, vigour] = [(); 3].map(|()| canvas.dice.noise(32, [8, 32], 0.8));
    for _ in 0..count {
        let centre = canvas.dice.place();
        let uv = centre / REPEAT;
        let length = canvas.dice.within(lengths.clone()) * (0.7 + 0.5 * ramp(vigour.at(uv), -1.5, 1.5));
        let (lean, colour) = (Vec2::new(lean_x.at(uv), lean_y.at(uv)) * 0.33, canvas.dice.colour(palette, 0.15));
        for _ in 0..blades {
            let dice = &mut canvas.dice;
            let outward = dice.direction();
            let colour = colour.lerp(dice.colour(palette, 0.0), 0.4) * dice.within(0.6..1.45);
            let strand = Strand {
                root: centre + (outward * 0.1 + dice.offset() * 0.25) * length,
                reach: (outward + lean) * length * dice.within(0.45..1.0),
                bend: 0.5 * dice.signed(),
                width: dice.within(0.7..1.3),
                heights: [2.0 + 0.15 * length, 3.0 + length * dice.within(0.25..0.7)],
                colours: [colour * 0.7, colour * vec3(1.35, 1.25, 1.2)],
            };
            canvas.strand(strand);
        }
    }
}

/// Rosettes and clover, in colonies.
fn herbs(canvas: &mut Canvas, count: usize, radii: Range<f32>) {
    let mut colony = Vec2::ZERO;
    for index in 0..count {
        let dice = &mut canvas.dice;
        if index % 6 == 0 {
            colony = dice.place();
        }
        let (centre, radius) = (colony + dice.offset() * 20.0, dice.size(radii.clone()));
        let (colour, leaves) = (dice.colour(&GREENS, 0.25) * vec3(1.05, 1.0, 1.0), 1 + (1.5 * radius) as usize);
        let mut reach = dice.direction() * radius;
        for _ in 0..leaves {
            // The golden angle, as plants set their leaves.
            reach = reach.rotate(Vec2::from_angle(2.4));
            leaf(canvas, centre + reach, reach * 1.2, 6.0 + radius, colour);
        }
    }
}

/// Pointed at both ends, and folded along its rib.
fn leaf(canvas: &mut Canvas, centre: Vec2, reach: Vec2, height: f32, colour: Vec3) {
    let (radius, lean) = (reach.length(), canvas.dice.offset());
    Footprint { centre, axis: reach / radius, radii: Vec2::new(1.0, 0.65) * radius }.cover(
        canvas.side,
        |texel, place| {
            let cover = ramp((1.0 - place.x * place.x - place.y.abs()) * radius, 0.0, 1.0);
            let height = height + 0.25 * radius * (place.y.abs() + lean.dot(place));
            canvas.lay(texel, height, colour * (1.0 + 0.15 * place.y.signum()), cover);
        },
    );
}

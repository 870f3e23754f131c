//! One leafy twig of each species. Lengths are shares of the card, which is about 0.7 m across.

use glam::{FloatExt, Vec2, Vec3};

use super::Species;
use super::canvas::{Canvas, Outline};
use super::noise::Random;

/// Colours here are relative to the mean of the leaves.
const WOOD: Vec3 = Vec3::new(1.25, 0.45, 0.9);

/// A stem that bends as a parabola.
#[derive(Clone, Copy)]
struct Shoot {
    base: Vec2,
    tip: Vec2,
    bow: f32,
}

impl Shoot {
    fn at(self, along: f32) -> Vec2 {
        self.base.lerp(self.tip, along) + (self.tip - self.base).perp() * self.bow * along * (1.0 - along)
    }

    /// The direction `angle` radians off the stem's own.
    fn heading(self, along: f32, angle: f32) -> Vec2 {
        Vec2::from_angle(angle).rotate((self.at(along + 0.01) - self.at(along)).normalize())
    }

    /// Places about `spacing` apart from `start` to the tip, each with a side: 1 and -1 by turns.
    fn nodes(self, start: f32, spacing: f32) -> impl Iterator<Item = (f32, f32)> {
        let count = (self.base.distance(self.tip) * (1.0 - start) / spacing).ceil() as u32;
        (1..=count).map(move |node| (start.lerp(1.0, node as f32 / count as f32), [1.0, -1.0][node as usize % 2]))
    }
}

struct Twig {
    canvas: Canvas,
    random: Random,
}

pub fn paint(species: Species) -> Canvas {
    let mut twig = Twig { canvas: Canvas::new(), random: Random::new(species as u32 + 1) };
    match species {
        Species::Oak => {
            for shoot in twig.branch(0.80, 7, 0.33) {
                twig.leaves(shoot, Outline::Lobed, Vec2::new(0.112, 0.172), 0.05);
            }
        }
        Species::Birch => {
            for shoot in twig.branch(0.88, 12, 0.41) {
                twig.leaves(shoot, Outline::Pointed, Vec2::new(0.062, 0.088), 0.029);
            }
        }
        Species::Spruce => twig.branch(0.94, 16, 0.44).into_iter().for_each(|shoot| twig.frond(shoot)),
        Species::Pine => twig.branch(0.83, 13, 0.35).into_iter().for_each(|shoot| twig.tuft(shoot)),
    }
    twig.canvas
}

impl Twig {
    /// Paints the wood: a leader, and side shoots whose tips lie on an oval `reach` to either side of it.
    fn branch(&mut self, height: f32, side_shoots: u32, reach: f32) -> Vec<Shoot> {
        let leader = Shoot { base: Vec2::new(0.5, 1.0), tip: Vec2::new(0.51, 1.0 - height), bow: -0.06 };
        self.wood(leader, 0.016);
        let mut shoots = Vec::new();
        for index in 0..side_shoots {
            let (rank, side) = (index as f32 / side_shoots as f32, [1.0, -1.0][index as usize % 2]);
            let round = Vec2::from_angle(rank.mul_add(2.25, -0.85)) * self.random.between(0.9, 1.05);
            let tip = Vec2::new(0.5 + side * reach * round.x, 0.52 - (height - 0.48) * round.y);
            let shoot = Shoot { base: leader.at(0.05 + 0.78 * rank), tip, bow: side * self.random.between(0.05, 0.3) };
            self.wood(shoot, 0.008);
            shoots.push(shoot);
        }
        shoots.push(Shoot { base: leader.at(0.35), bow: -0.04, ..leader });
        shoots
    }

    fn wood(&mut self, shoot: Shoot, width: f32) {
        for piece in 0..6 {
            let along = piece as f32 / 6.0;
            let ends = [shoot.at(along), shoot.at(along + 0.175)];
            self.canvas.stroke(Outline::Rod, ends, width * (1.1 - 0.5 * along), WOOD);
        }
    }

    fn leaves(&mut self, shoot: Shoot, outline: Outline, size: Vec2, spacing: f32) {
        for (along, side) in shoot.nodes(0.2, spacing) {
            let spread = if along > 0.99 { 0.1 } else { self.random.between(0.55, 1.25) };
            let (heading, size) = (shoot.heading(along, side * spread), size * self.random.between(0.78, 1.1));
            let (node, colour) = (shoot.at(along), self.green(0.3));
            // Some leaves are seen tilted, and so narrower.
            let width = size.x * self.random.between(0.75, 1.05);
            self.canvas.stroke(outline, [node, node + heading * size.y], width, colour);
        }
    }

    /// A flat shoot with shorter ones to both sides, all bristling with short needles.
    fn frond(&mut self, shoot: Shoot) {
        for (along, side) in shoot.nodes(0.15, 0.036) {
            let length = 0.125 * (1.2 - 0.8 * along) * self.random.between(0.75, 1.15);
            let base = shoot.at(along);
            let spur = Shoot { base, tip: base + shoot.heading(along, side * 0.75) * length, bow: 0.1 * side };
            let colour = self.green(0.25);
            self.needles(spur, 0.0, Vec2::new(0.007, 0.021), 0.0042, colour);
        }
        self.needles(shoot, 0.05, Vec2::new(0.007, 0.024), 0.0042, Vec3::splat(0.9));
    }

    /// Brushes of long needles at the end of a shoot and on a spur to each side.
    fn tuft(&mut self, shoot: Shoot) {
        let size = Vec2::new(0.007, 0.108);
        for (along, side) in [(0.42, 1.0), (0.58, -1.0)] {
            let base = shoot.at(along);
            let spur = Shoot { base, tip: base + shoot.heading(along, side * 0.7) * 0.09, bow: 0.0 };
            let colour = self.green(0.2) * 0.85;
            self.wood(spur, 0.007);
            self.needles(spur, 0.4, size * 0.9, 0.0019, colour);
        }
        let colour = self.green(0.2);
        self.needles(shoot, 0.72, size, 0.0017, colour);
    }

    fn needles(&mut self, shoot: Shoot, start: f32, size: Vec2, spacing: f32, colour: Vec3) {
        for (along, side) in shoot.nodes(start, spacing) {
            let spread = self.random.between(0.1, 1.25) * (1.25 - 0.4 * along);
            let base = shoot.at(along);
            let tip = base + shoot.heading(along, side * spread) * size.y * self.random.between(0.8, 1.1);
            // This year's growth, at the tip, is paler.
            let colour = colour * self.green(0.2) * (0.8 + 0.45 * along * along);
            self.canvas.stroke(Outline::Rod, [base, tip], size.x, colour);
        }
    }

    fn green(&mut self, variety: f32) -> Vec3 {
        let yellowing = 0.6 * self.random.between(-variety, variety);
        Vec3::new(1.0 + yellowing, 1.0, 1.0 - yellowing) * (1.0 + self.random.between(-variety, variety))
    }
}

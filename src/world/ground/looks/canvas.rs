//! Ground seen from above, on which whatever lies highest shows.

use std::ops::Range;

use glam::{FloatExt, Vec2, Vec3, Vec4};

use super::REPEAT;
use super::shapes::{Dice, Footprint, Shard, stroke};
use crate::math::{greater, lesser};
use crate::world::ground::field::Field;
use crate::world::ground::layers::Layers;

pub struct Canvas {
    pub side: usize,
    pub dice: Dice,
    pub height: Field,
    pub albedo: Field<Vec3>,
}

/// A blade, needle or twig.
pub struct Strand {
    pub root: Vec2,
    /// From the root to the tip, were it straight.
    pub reach: Vec2,
    /// Radians.
    pub bend: f32,
    pub width: f32,
    /// At the root and the tip.
    pub heights: [f32; 2],
    pub colours: [Vec3; 2],
}

#[derive(Clone, Copy)]
pub enum Wear {
    Angular,
    Rounded,
}

impl Canvas {
    /// Bare lumpy earth, with heights that deviate by `relief`.
    pub fn earth(side: usize, seed: i32, colour: Vec3, relief: f32) -> Self {
        let mut dice = Dice::new(seed);
        let (lumps, grain) = (dice.noise(side, [16, 256], 0.62), dice.noise(side, [32, 512], 1.15));
        let albedo = grain.map(|grain| colour * (1.0 + 0.16 * grain));
        Self { side, dice, height: lumps.map(|lump| lump * relief), albedo }
    }

    pub fn noise(&mut self, cells: [usize; 2], gain: f32) -> Field {
        self.dice.noise(self.side, cells, gain)
    }

    pub fn lay(&mut self, texel: usize, height: f32, colour: Vec3, cover: f32) {
        let under = self.height[texel];
        // Fading in over the first unit of height smooths the line where two things cross.
        let cover = cover * lesser(greater(height - under, 0.0), 1.0);
        self.height[texel] = under.lerp(height, cover);
        self.albedo[texel] = self.albedo[texel].lerp(colour, cover);
    }

    pub fn strand(&mut self, strand: Strand) {
        let Strand { root, reach, bend, width, heights, colours } = strand;
        let turn = reach.perp() * (0.25 * bend);
        let points = [root, root + reach * 0.5 - turn, root + reach];
        for (half, taper) in [(0, 1.0), (1, 0.8)] {
            stroke(self.side, [points[half], points[half + 1]], width * taper, |texel, cover, along| {
                let along = 0.5 * (half as f32 + along);
                self.lay(texel, heights[0].lerp(heights[1], along), colours[0].lerp(colours[1], along), cover);
            });
        }
    }

    /// With its rim at `base` and its top about `thickness` above that.
    pub fn stone(&mut self, footprint: Footprint, wear: Wear, [base, thickness]: [f32; 2], colour: Vec3) {
        let (lean, sharpness) = (self.dice.offset() * 0.45 * thickness, footprint.radii.y * self.side as f32 / REPEAT);
        let lay = |canvas: &mut Self, texel, place: Vec2, rise: f32, inset: f32| {
            if inset > 0.0 {
                canvas.lay(texel, base + rise * thickness + lean.dot(place), colour, lesser(inset * sharpness, 1.0));
            }
        };
        match wear {
            Wear::Angular => {
                let shard = Shard::new(&mut self.dice, 4.5, 0.7);
                footprint.cover(self.side, |texel, place| {
                    let rise = shard.height(place);
                    lay(self, texel, place, rise, lesser(0.4 * rise, 1.0 - place.length_squared()));
                });
            }
            Wear::Rounded => {
                let (egg, corners) = (self.dice.offset() * 0.35, self.dice.signed() * 0.3);
                footprint.cover(self.side, |texel, place| {
                    let Vec2 { x, y } = place;
                    let bulge = egg.x * x * y * y + egg.y * y * x * x + corners * x * (x * x - 3.0 * y * y) * 0.5;
                    let inset = 1.0 - 1.2 * place.length_squared() + bulge;
                    lay(self, texel, place, greater(inset, 0.0).sqrt(), 0.7 * inset);
                });
            }
        }
    }

    /// Each stone sinks part of the way into what is there already, so that heaps form but no towers.
    pub fn scatter(&mut self, count: usize, radii: Range<f32>, wear: Wear, flatness: f32, palette: &[Vec3]) {
        let mut sizes: Vec<f32> = (0..count).map(|_| self.dice.size(radii.clone())).collect();
        sizes.sort_unstable_by(f32::total_cmp);
        for radius in sizes {
            // The lowest of a few places, as a stone would roll to.
            let places = [(); 3].map(|()| self.dice.place()).map(|place| (place, self.height.at(place / REPEAT)));
            let (centre, floor) = places.into_iter().reduce(|a, b| if a.1 < b.1 { a } else { b }).unwrap_or_default();
            let radii = Vec2::new(1.0, self.dice.within(0.55..0.95)) * radius;
            let footprint = Footprint { centre, axis: self.dice.direction(), radii };
            let (thickness, colour) = (radii.y * (1.0 - flatness), self.dice.colour(palette, 0.22));
            self.stone(footprint, wear, [floor + 0.15 * thickness + 0.3, thickness], colour);
        }
    }

    /// Makes every outline ragged, by about `reach`.
    pub fn fray(&mut self, cells: [usize; 2], gain: f32, reach: f32) {
        let [across, down] = [(); 2].map(|()| self.noise(cells, gain));
        let both = Field::from_fn(self.side, |texel| self.albedo[texel].extend(self.height[texel]));
        let both = both.warped(|texel| Vec2::new(across[texel], down[texel]) * (reach / REPEAT));
        (self.albedo, self.height) = (both.map(Vec4::truncate), both.map(|both| both.w));
    }

    /// Each unit of noise lightens by `shade`, per channel, and raises by `relief`.
    pub fn mottle(&mut self, cells: [usize; 2], gain: f32, shade: Vec3, relief: f32) {
        let noise = self.noise(cells, gain);
        for ((albedo, height), noise) in self.albedo.values.iter_mut().zip(&mut self.height.values).zip(noise.values) {
            *albedo *= 1.0 + shade * noise;
            *height += relief * noise;
        }
    }

    /// Darkens what lies below its surroundings, to half at `depth`, for the shadows that are too small to draw
    /// (Luft et al. 2006, "Image Enhancement by Unsharp Masking the Depth Buffer").
    pub fn occlude(&mut self, cells: usize, depth: f32) {
        for (albedo, rise) in self.albedo.values.iter_mut().zip(self.height.finer_than(cells).values) {
            *albedo *= (1.0 + greater(-rise / depth, -0.12)).recip();
        }
    }

    /// Brings the albedo to `mean`, and evens out the broadest blotches, by which the eye would spot the repeat.
    pub fn finish(mut self, mean: Vec3, roughness: f32, steepness: f32) -> Layers {
        for (broad, albedo) in self.albedo.blurred(4).values.into_iter().zip(&mut self.albedo.values) {
            *albedo = (*albedo / broad * mean).max(Vec3::ZERO);
        }
        // Dust settles in the hollows, and the tops are worn smooth.
        let height = self.height.finer_than(4).standardised();
        let roughness = height.map(|rise| lesser(roughness - 0.03 * rise, 1.0));
        Layers { normal: self.height.normals(steepness / REPEAT), height, albedo: self.albedo, roughness }
    }
}

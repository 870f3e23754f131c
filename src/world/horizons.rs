//! Ambient occlusion at the scale of valleys: how much of the sky the hills around each point leave.

use glam::{DVec2, IVec2, Vec2};
use image::GrayImage;
use rayon::prelude::*;

use super::Heights;
use crate::math::Rect;

/// What is finer than this is left to the hollowness that each tile bakes.
const MOST_CELLS: f64 = 512.0;
const HEADINGS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(1, 1),
    IVec2::new(0, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, 0),
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(1, -1),
];
const STEPS: [i32; 9] = [1, 2, 4, 7, 12, 20, 34, 60, 110];

/// How much of the sky the terrain around leaves open, for ambient light.
pub struct Horizons {
    /// The open share at each sample.
    pub openness: GrayImage,
    /// Between those samples, east and south.
    pub spacing_m: DVec2,
}

impl Horizons {
    /// From a level coarse enough that the work is bounded, whatever the map's size.
    pub fn new(heights: &Heights) -> Self {
        let level = (0..).find(|&level| heights.cells(level).max_element() <= MOST_CELLS).expect("levels halve");
        let (size, spacing_m) = (heights.cells(level).ceil().as_ivec2() + 1, heights.spacing_m(level));
        let mut samples = vec![0.0; size.element_product() as usize];
        heights.read(level, Rect::new(IVec2::ZERO, size), &mut samples);
        let mut openness = GrayImage::new(size.x as u32, size.y as u32);
        openness.par_chunks_mut(size.x as usize).enumerate().for_each(|(y, row)| {
            fill_row(&samples, size, spacing_m.as_vec2(), y as i32, row);
        });
        Self { openness, spacing_m }
    }
}

fn fill_row(samples: &[f32], size: IVec2, spacing_m: Vec2, y: i32, out: &mut [u8]) {
    let row = |y: i32| &samples[(y.clamp(0, size.y - 1) * size.x) as usize..][..size.x as usize];
    let slopes = |step: IVec2| {
        let (there, per_m) = (row(y + step.y), (step.as_vec2() * spacing_m).length_recip());
        (0..).zip(row(y)).map(move |(x, here)| (there[(x + step.x).clamp(0, size.x - 1) as usize] - here) * per_m)
    };
    let (mut hidden, sine) = (vec![0.0; out.len()], |slope: f32| slope.max(0.0) / (1.0 + slope * slope).sqrt());
    for heading in HEADINGS {
        let mut steepest = vec![0.0_f32; out.len()];
        for step in STEPS {
            steepest.iter_mut().zip(slopes(heading * step)).for_each(|(most, slope)| *most = most.max(slope));
        }
        // The slope that a point lies on is left out, since its normal already takes that into account.
        let own = slopes(heading).zip(slopes(-heading)).map(|(ahead, behind)| (ahead - behind) / 2.0);
        for (hidden, (steepest, own)) in hidden.iter_mut().zip(steepest.iter().zip(own)) {
            *hidden += (sine(*steepest) - sine(own)).max(0.0) / HEADINGS.len() as f32;
        }
    }
    out.iter_mut().zip(hidden).for_each(|(open, hidden)| *open = (255.5 * (1.0 - hidden)) as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pit_sees_less_sky_than_a_plain_or_an_even_slope() {
        let in_middle = |height_at: fn(Vec2) -> f32| {
            let heights = Heights::new(IVec2::splat(301), DVec2::ONE, 0.0, |cell| height_at(cell.as_vec2() - 150.0));
            f32::from(Horizons::new(&heights).openness[(150, 150)][0]) / 255.0
        };
        assert_eq!([in_middle(|_| 0.0), in_middle(|at| at.x)], [1.0; 2]);
        // Its walls stand at 30 degrees.
        assert!((in_middle(|at| at.length() / 3.0_f32.sqrt()) - 0.5).abs() < 0.01);
    }
}

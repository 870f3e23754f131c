//! The state of the simulation, and how it passes from one resolution to the next.

use super::geology;
use super::grid::Grid;
use super::noise::{Noise, smoothstep};

/// Finer grids than this interpolate the geology, which has no more detail to give.
const GEOLOGY_SIDE: usize = 257;

pub struct Land {
    /// The surface, debris included. The valley floor lies a little above 0.
    pub height_m: Grid,
    pub debris_m: Grid,
    pub uplift: Grid,
    pub hardness: Grid,
}

impl Land {
    /// Starts low and bumpy: streams that must find their way branch, while those on a ready slope run parallel.
    pub fn new(noise: Noise, side: usize) -> Self {
        let uplift = geology::uplift(noise, side);
        let bumps = noise.fork(side as u64);
        let height_m = Grid::from_fn(side, |x, y| {
            let floor_m = 12.0 + 9.0 * bumps.at(x as f32 / 5.0, y as f32 / 5.0);
            floor_m + uplift.at(x, y) * (60.0 + 40.0 * bumps.signed((y * side + x) as u64))
        });
        Self { height_m, debris_m: Grid::from_fn(side, |_, _| 0.0), uplift, hardness: geology::hardness(noise, side) }
    }

    /// Halves the spacing. It bends the surface by about a cell, to pull valleys off the old grid's lines, and
    /// roughens it, to give new gullies somewhere to start. Debris stays smooth.
    pub fn refined(&self, noise: Noise) -> Self {
        let side = 2 * self.height_m.side - 1;
        let (uplift, hardness) = if side <= GEOLOGY_SIDE {
            (geology::uplift(noise, side), geology::hardness(noise, side))
        } else {
            (self.uplift.refined(), geology::bedded(noise, &self.hardness, &self.height_m).refined())
        };
        let detail = noise.fork(side as u64);
        let bend_cells = if side <= GEOLOGY_SIDE { 0.9 } else { 0.6 };
        let [bend_x, bend_y] = [detail.fork(0), detail.fork(1)].map(|bend| {
            Grid::from_fn(self.height_m.side, |x, y| bend_cells * bend.at(x as f32 / 4.0, y as f32 / 4.0)).refined()
        });
        let debris_m = self.debris_m.refined();
        let roughness_m = 0.5 * uplift.spacing_m();
        let height_m = Grid::from_fn(side, |x, y| {
            let bare = 1.0 - 0.9 * cover(debris_m.at(x, y));
            let (old_x, old_y) = (x as f32 / 2.0, y as f32 / 2.0);
            let bent_m = self.height_m.sample(old_x + bare * bend_x.at(x, y), old_y + bare * bend_y.at(x, y));
            let bump_m = roughness_m * (1.6 * uplift.at(x, y)).min(1.0) * detail.at(old_x / 1.7, old_y / 1.7);
            (bent_m + bare * bump_m).max(0.0)
        });
        Self { height_m, debris_m, uplift, hardness }
    }
}

/// How completely this depth of debris hides the rock, from 0 to 1.
pub fn cover(debris_m: f32) -> f32 {
    smoothstep(0.0, 6.0, debris_m)
}

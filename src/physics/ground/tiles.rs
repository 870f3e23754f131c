//! The subdivided heights near whatever moves.

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use crate::math::Rect;
use crate::world::{Heights, index_in};

const CELLS: i32 = 16;
/// A tile repeats the first row and column of its neighbours.
const SIDE: usize = CELLS as usize + 1;

struct Tile {
    samples: Box<[[f32; SIDE]; SIDE]>,
    is_used: bool,
}

/// By level and place.
#[derive(Default)]
pub struct Tiles(FxHashMap<(i32, IVec2), Tile>);

fn samples_of(tile: IVec2) -> Rect {
    Rect::new(tile * CELLS, IVec2::splat(CELLS + 1))
}

impl Tiles {
    fn get(&mut self, heights: &Heights, level: i32, place: IVec2) -> &[[f32; SIDE]; SIDE] {
        let tile = self.0.entry((level, place)).or_insert_with(|| {
            let mut samples = Box::new([[0.0; SIDE]; SIDE]);
            heights.read(level, samples_of(place), samples.as_flattened_mut());
            Tile { samples, is_used: true }
        });
        tile.is_used = true;
        &tile.samples
    }

    /// Like [`Heights::read`], for at least two samples each way.
    pub fn read(&mut self, heights: &Heights, level: i32, area: Rect, out: &mut [f32]) {
        for place in (Rect { max: area.max - 1, ..area }).coarsened(CELLS).cells() {
            let (rows, part) = (self.get(heights, level, place), samples_of(place).intersection(area));
            let (first, width) = ((part.min - place * CELLS).as_usizevec2(), part.size().x as usize);
            for (row, y) in rows[first.y..].iter().zip(part.min.y..part.max.y) {
                out[index_in(area, part.min.with_y(y))..][..width].copy_from_slice(&row[first.x..][..width]);
            }
        }
    }

    pub fn height_m(&mut self, heights: &Heights, xz_m: DVec2) -> f64 {
        let level = heights.finest_level();
        let at = (xz_m / heights.spacing_m(level)).clamp(DVec2::ZERO, heights.cells(level));
        let (cell, t) = (at.as_ivec2(), at - at.as_ivec2().as_dvec2());
        let (rows, [x, y]) = (self.get(heights, level, cell / CELLS), (cell % CELLS).as_usizevec2().to_array());
        let [a, b, c, d] = [rows[y][x], rows[y][x + 1], rows[y + 1][x], rows[y + 1][x + 1]].map(f64::from);
        (a + (b - a) * t.x) * (1.0 - t.y) + (c + (d - c) * t.x) * t.y
    }

    pub fn forget(&mut self, heights: &Heights, min_m: DVec2, max_m: DVec2) {
        self.0.retain(|&(level, place), _| {
            let [low_m, high_m] = [place, place + 1].map(|at| (at * CELLS).as_dvec2() * heights.spacing_m(level));
            (high_m.cmplt(min_m) | low_m.cmpgt(max_m)).any()
        });
    }

    pub fn sweep(&mut self) {
        self.0.retain(|_, tile| std::mem::take(&mut tile.is_used));
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

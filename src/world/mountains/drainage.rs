//! Where water goes: each cell's way down, and how much land drains through it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

use super::grid::Grid;

/// Heights closer than this may be routed in either order, which only matters on ground too flat to erode.
const ORDER_STEP_M: f32 = 0.1;

/// The steepest way down from a cell, which passes between two neighbours (D-infinity, Tarboton 1997). Snapping it
/// to one of eight would draw every gully at a multiple of 45 degrees.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub cell: u32,
    pub straight: u32,
    pub diagonal: u32,
    pub diagonal_share: f32,
}

impl Flow {
    /// A pit flows to itself.
    fn new(height_m: &Grid, x: usize, y: usize) -> Self {
        let side = height_m.side;
        let cell = y * side + x;
        let (mut steepest, mut straight, mut diagonal) = (0.0, cell, cell);
        for row in [y.saturating_sub(1) * side, (y + 1).min(side - 1) * side] {
            for column in [x.saturating_sub(1), (x + 1).min(side - 1)] {
                let (beside, ahead, corner) = (y * side + column, row + x, row + column);
                let lower = select_unpredictable(height_m[beside] < height_m[ahead], beside, ahead);
                let along_m = height_m[cell] - height_m[lower];
                let across_m = (height_m[lower] - height_m[corner]).max(0.0);
                // A gradient that points out of the facet is turned back onto the diagonal.
                let excess_m = (across_m - along_m).max(0.0) / 2.0;
                let steepness = (along_m + excess_m).max(0.0).powi(2) + (across_m - excess_m).max(0.0).powi(2);
                straight = select_unpredictable(steepness > steepest, lower, straight);
                diagonal = select_unpredictable(steepness > steepest, corner, diagonal);
                steepest = steepness.max(steepest);
            }
        }
        let share = (height_m[straight] - height_m[diagonal]) / (height_m[cell] - height_m[straight]).max(1e-6);
        let [cell, straight, diagonal] = [cell, straight, diagonal].map(|i| i as u32);
        Self { cell, straight, diagonal, diagonal_share: share.clamp(0.0, 1.0) }
    }
}

/// Every cell's flow, lowest cell first, by a counting sort.
pub fn route(height_m: &Grid) -> Vec<Flow> {
    let bucket = |height_m: f32| (height_m / ORDER_STEP_M) as u16 as usize;
    let mut next = vec![0u32; 1 << 16];
    height_m.values.iter().for_each(|&height_m| next[bucket(height_m)] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut flows = vec![Flow::default(); height_m.values.len()];
    for y in 0..height_m.side {
        for x in 0..height_m.side {
            let slot = &mut next[bucket(height_m.at(x, y))];
            flows[*slot as usize] = Flow::new(height_m, x, y);
            *slot += 1;
        }
    }
    flows
}

/// How many cells drain through each, itself included.
pub fn catchments(flows: &[Flow]) -> Vec<f32> {
    let mut cells = vec![1.0; flows.len()];
    for flow in flows.iter().rev() {
        let here = cells[flow.cell as usize];
        cells[flow.straight as usize] += here * (1.0 - flow.diagonal_share);
        cells[flow.diagonal as usize] += here * flow.diagonal_share;
    }
    cells
}

/// Raises every hollow until it spills towards an outlet (Priority-Flood, Barnes et al. 2014).
pub fn fill_hollows(height_m: &mut Grid, is_outlet: impl Fn(usize) -> bool) {
    let side = height_m.side;
    // Positive floats order as their bits do.
    let entry = |cell: usize, height_m: f32| Reverse(u64::from(height_m.to_bits()) << 32 | cell as u64);
    let mut reached: Vec<bool> = (0..side * side).map(is_outlet).collect();
    let mut shore: BinaryHeap<_> = (0..side * side).filter(|&i| reached[i]).map(|i| entry(i, height_m[i])).collect();
    while let Some(Reverse(lowest)) = shore.pop() {
        let cell = lowest as u32 as usize;
        let around = |i: usize| i.saturating_sub(1)..(i + 2).min(side);
        for y in around(cell / side) {
            for next in around(cell % side).map(|x| y * side + x) {
                if !std::mem::replace(&mut reached[next], true) {
                    height_m[next] = height_m[next].max(height_m[cell] + 2.0 * ORDER_STEP_M);
                    shore.push(entry(next, height_m[next]));
                }
            }
        }
    }
}

//! The surface between the samples. `shaders/terrain/refine.comp` is the same function in GLSL, and a test holds the
//! two equal.
//!
//! Each step doubles the resolution with the four-point scheme (Dyn, Levin and Gregory, "A 4-point interpolatory
//! subdivision scheme for curve design", 1987) and displaces the new samples. Old samples never move, so every level
//! is an exact subset of the next, and the data stays where it was.

use glam::IVec2;
use multiversion::multiversion;

use crate::math::{Rect, greater, lesser, random};

/// Halfway between the middle two of four samples.
#[inline(always)]
fn midpoint([a, b, c, d]: [f32; 4]) -> f32 {
    let (bend_b, bend_c) = ((a - b) + (c - b), (b - c) + (d - c));
    // A rounded summit may rise above its samples. The foot of a cliff, where one side is straight, may not ring.
    let slack = lesser(bend_b.abs(), bend_c.abs()) * 0.125;
    lesser(greater((b + c) * 0.5 - (bend_b + bend_c) * 0.0625, lesser(b, c) - slack), greater(b, c) + slack)
}

/// The samples of the level above that `area` is made from.
pub(super) fn support(area: Rect) -> Rect {
    Rect { min: (area.min >> 1) - 1, max: ((area.max - 1) >> 1) + 3 }
}

/// Sample `cell` of `level`, from the samples of the level above.
pub(super) fn refine(coarse: impl Fn(IVec2) -> f32, cell: IVec2, level: i32, displacement_m: f32) -> f32 {
    let (base, odd) = (cell >> 1, (cell & 1).cmpeq(IVec2::ONE));
    let in_row = |row: i32| {
        let sample = |column| coarse(base + IVec2::new(column, row));
        if odd.x { midpoint([-1, 0, 1, 2].map(sample)) } else { sample(0) }
    };
    let height = if odd.y { midpoint([-1, 0, 1, 2].map(in_row)) } else { in_row(0) };
    if odd.any() { height + displacement_m * random(cell, level) } else { height }
}

/// All that the surface over one cell depends on: the rows of its corners, and of two more samples all round.
pub(super) type Stencil = [[f32; 6]; 6];

/// The stencils of the four cells of `level` that a cell of the level above is split into, overlapping as they lie.
/// `first` is the first of the four. It gives what `refine` gives, but finds each midpoint once.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn split(coarse: &Stencil, first: IVec2, level: i32, displacement_m: f32) -> [[f32; 8]; 7] {
    // Each inner loop is over eight lanes, so that it is one vector's work. The eighth column means nothing.
    let mut rows = [[0.0; 8]; 6];
    let mut windows = [[0.0; 24]; 4];
    for (step, window) in windows.iter_mut().enumerate() {
        for (four, row) in window.as_chunks_mut::<4>().0.iter_mut().zip(coarse) {
            four[..3].copy_from_slice(&row[step..step + 3]);
        }
    }
    let mut between = [0.0; 24];
    for (lane, height) in between.iter_mut().enumerate() {
        *height = midpoint([windows[0][lane], windows[1][lane], windows[2][lane], windows[3][lane]]);
    }
    for ((row, &[_, b, c, d, e, _]), &[bc, cd, de, _]) in rows.iter_mut().zip(coarse).zip(between.as_chunks().0) {
        *row = [b, bc, c, cd, d, de, e, 0.0];
    }
    let mut fine = [[0.0; 8]; 7];
    for (y, row) in fine.iter_mut().enumerate() {
        *row = rows[y / 2 + 1];
        if y % 2 == 1 {
            for (x, height) in row.iter_mut().enumerate() {
                *height = midpoint([rows[y / 2][x], *height, rows[y / 2 + 2][x], rows[y / 2 + 3][x]]);
            }
        }
        for (x, height) in row.iter_mut().enumerate() {
            let cell = IVec2 { x: first.x + x as i32 - 2, y: first.y + y as i32 - 2 };
            let displaced = *height + displacement_m * random(cell, level);
            *height = if (x | y) % 2 == 1 { displaced } else { *height };
        }
    }
    fine
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_a_cell_is_refining_its_samples() {
        let (coarse, cell) = (|cell| 100.0 * random(cell, 7), IVec2::new(-1, 40));
        let stencil = [-2, -1, 0, 1, 2, 3].map(|y| [-2, -1, 0, 1, 2, 3].map(|x| coarse(cell + IVec2::new(x, y))));
        let refined = Rect::new(2 * cell - 2, IVec2::splat(7)).cells().map(|fine| refine(coarse, fine, -2, 0.3));
        let split = split(&stencil, 2 * cell, -2, 0.3);
        assert_eq!(Vec::from_iter(split.iter().flat_map(|row| &row[..7]).copied()), Vec::from_iter(refined));
    }

    #[test]
    fn a_parabola_is_reproduced_and_a_cliff_does_not_ring() {
        assert_eq!(midpoint([-9.0, -1.0, -1.0, -9.0]), 0.0);
        assert_eq!(midpoint([0.0, 0.0, 0.0, 1000.0]), 0.0);
        assert_eq!(midpoint([0.0, 0.0, 1000.0, 1000.0]), 500.0);
    }
}

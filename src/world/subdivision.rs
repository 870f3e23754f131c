//! The surface between the samples. `shaders/terrain/refine.comp` is the same function in GLSL, and a test holds the
//! two equal.
//!
//! Each step doubles the resolution with the four-point scheme (Dyn, Levin and Gregory, "A 4-point interpolatory
//! subdivision scheme for curve design", 1987) and displaces the new samples. Old samples never move, so every level
//! is an exact subset of the next, and the data stays where it was.

use glam::IVec2;

use crate::math::{Rect, random};

/// Halfway between the middle two of four samples.
fn midpoint([a, b, c, d]: [f32; 4]) -> f32 {
    let (bend_b, bend_c) = ((a - b) + (c - b), (b - c) + (d - c));
    // A rounded summit may rise above its samples. The foot of a cliff, where one side is straight, may not ring.
    let slack = bend_b.abs().min(bend_c.abs()) * 0.125;
    ((b + c) * 0.5 - (bend_b + bend_c) * 0.0625).clamp(b.min(c) - slack, b.max(c) + slack)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parabola_is_reproduced_and_a_cliff_does_not_ring() {
        assert_eq!(midpoint([-9.0, -1.0, -1.0, -9.0]), 0.0);
        assert_eq!(midpoint([0.0, 0.0, 0.0, 1000.0]), 0.0);
        assert_eq!(midpoint([0.0, 0.0, 1000.0, 1000.0]), 500.0);
    }
}

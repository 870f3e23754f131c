//! Turns the meshes that mark portals into openings.

use glam::Vec3;

use super::{Mesh, Opening};

const MAX_EDGES_TRIED: usize = 64;
const MAX_POINTS_TRIED: usize = 4096;

/// The smallest rectangle around a flat mesh. It has a side along an edge of the outline: Freeman and Shapira,
/// "Determining the Minimum-Area Encasing Rectangle for an Arbitrary Closed Curve", 1975.
pub fn fit(triangles: &[[Vec3; 3]]) -> Option<Opening> {
    let areas = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a));
    let outward = areas.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?.try_normalize()?;
    let edges = triangles.iter().flat_map(|&[a, b, c]| [b - a, c - b, a - c]);
    let rectangles = edges.filter_map(|edge| edge.cross(outward).try_normalize()).take(MAX_EDGES_TRIED).map(|side| {
        let [(a, half_a), (b, half_b), (c, _)] = [side, outward.cross(side), outward].map(|axis| {
            let [low, high] = span(triangles.as_flattened(), axis);
            (axis * low.midpoint(high), axis * (high - low) / 2.0)
        });
        Opening { middle: a + b + c, half_sides: [half_a, half_b], outward }
    });
    let area = |opening: &Opening| opening.half_sides[0].length() * opening.half_sides[1].length();
    rectangles.filter(|opening| area(opening).is_finite()).min_by(|a, b| area(a).total_cmp(&area(b)))
}

/// Artists seldom mind which way a portal faces, so it is turned away from its interior. Only where that lies on
/// both sides, as in the crook of an L, does the mesh's own facing stand.
pub fn face_outward(openings: &mut [Opening], interior: &[&Mesh]) {
    let step = interior.iter().map(|mesh| mesh.vertices.len()).sum::<usize>() / MAX_POINTS_TRIED + 1;
    let vertices = interior.iter().flat_map(|mesh| &mesh.vertices);
    let points = Vec::from_iter(vertices.step_by(step).map(|vertex| vertex.position));
    for opening in openings {
        let [behind, ahead] = span(&points, opening.outward).map(|end| end - opening.middle.dot(opening.outward));
        if ahead > -4.0 * behind {
            opening.outward = -opening.outward;
        }
    }
}

fn span(points: &[Vec3], axis: Vec3) -> [f32; 2] {
    let along = points.iter().map(|point| point.dot(axis));
    along.fold([f32::MAX, f32::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

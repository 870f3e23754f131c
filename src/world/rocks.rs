//! Generated rocks: an icosahedron, subdivided and then chipped by random planes.

use glam::{IVec2, Vec2, Vec3, Vec4};

use super::props::{Material, Mesh, Model, Vertex};
use crate::math::random;

const CHIPS: i32 = 14;

/// About a metre across, with its middle at the origin. It has 20 faces, and four times as many for each `subdivision`.
pub fn rock(seed: i32, subdivisions: u32) -> Model {
    let draw = |index: i32| Vec3::from([0, 1, 2].map(|axis| random(IVec2::new(index, axis), seed)));
    let stretch = Vec3::new(0.55, 0.4, 0.5) + 0.08 * draw(-1);
    let surface = |outward: Vec3| {
        let reach = |chip| (0.8 + 0.12 * draw(CHIPS + chip).x) / outward.dot(draw(chip).normalize()).max(1e-3);
        stretch * outward * (0..CHIPS).map(reach).fold(1.0, f32::min)
    };
    let faces = (0..subdivisions).fold(icosahedron(), |faces, _| faces.into_iter().flat_map(quartered).collect());
    let vertices = Vec::from_iter((0..).zip(faces).flat_map(|(number, face)| {
        let [a, b, c] = face.map(surface);
        let (normal, shade) = ((b - a).cross(c - a).normalize(), 0.9 + 0.1 * draw(2 * CHIPS + number).x);
        [a, b, c].map(|position| Vertex {
            position,
            normal,
            uvs: [Vec2::ZERO; 2],
            colour: Vec3::splat(shade).extend(1.0),
        })
    }));
    let colour = Vec4::new(0.24, 0.22, 0.2, 1.0) + (0.06 * draw(-2).x + 0.012 * draw(-3)).extend(0.0);
    let material = Material { colour, ..Material::default() }.into();
    Model {
        meshes: vec![Mesh {
            indices: (0..vertices.len() as u32).collect(),
            vertices,
            material,
            parent: None,
            interior: None,
        }],
        ..Model::default()
    }
}

/// Its faces are the triples of corners that all lie near each other.
fn icosahedron() -> Vec<[Vec3; 3]> {
    let golden = std::f32::consts::GOLDEN_RATIO;
    let rectangle = [(1.0, golden), (1.0, -golden), (-1.0, golden), (-1.0, -golden)];
    let corners = rectangle.map(|(s, l)| [[0.0, s, l], [s, l, 0.0], [l, 0.0, s]].map(|at| Vec3::from(at).normalize()));
    let corners = corners.as_flattened();
    let triples = (0..12).flat_map(|a| (a + 1..12).flat_map(move |b| (a + 1..12).map(move |c| [a, b, c])));
    let is_face = |&[a, b, c]: &[Vec3; 3]| a.dot(b).min(b.dot(c)).min(c.dot(a)) > 0.4 && a.dot(b.cross(c)) > 0.1;
    triples.map(|triple| triple.map(|index| corners[index])).filter(is_face).collect()
}

fn quartered([a, b, c]: [Vec3; 3]) -> [[Vec3; 3]; 4] {
    let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
    [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rock_is_closed_and_faces_outwards() {
        for (seed, subdivisions, faces) in [(1, 0, 20), (2, 2, 320)] {
            let vertices = &rock(seed, subdivisions).meshes[0].vertices;
            let area = |[a, b, c]: &[Vertex; 3]| (b.position - a.position).cross(c.position - a.position);
            assert_eq!(vertices.len(), 3 * faces);
            assert!(vertices.as_chunks().0.iter().map(area).sum::<Vec3>().length() < 1e-4);
            assert!(vertices.iter().all(|vertex| vertex.normal.dot(vertex.position) > 0.0));
        }
    }
}

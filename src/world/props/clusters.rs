//! Splits a dense mesh into clusters that lie close and face one way, so that those which face away can be skipped
//! (Shirman and Abi-Ezzi, "The Cone of Normals Technique for Fast Processing of Curved Patches", 1993).

use glam::{Vec3, Vec3A};

use super::Mesh;
use crate::math::Aabb;

/// With fewer triangles, a cluster's draw would cost more than it saves.
const LEAST_TRIANGLES: usize = 256;
const FEWEST_CLUSTERS: usize = 16;
const MOST_CLUSTERS: usize = 64;

/// Every triangle lies in the sphere, and its normal within an angle of the axis.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    /// Of the sphere, in the model's space.
    pub centre: Vec3,
    /// Of the sphere.
    pub radius_m: f32,
    /// Of unit length.
    pub axis: Vec3,
    /// Of that angle. It is 1 if they face every way.
    pub sine: f32,
    /// The centre lies no further than this in front of any of them.
    pub slack_m: f32,
}

/// Its normal, and its corner's place in units of the mesh's size.
type Face = ([u32; 3], [f32; 6]);

pub fn area(mesh: &Mesh) -> f32 {
    mesh.indices.as_chunks().0.iter().map(|triangle| doubled_area(mesh, triangle).length() / 2.0).sum()
}

fn doubled_area(mesh: &Mesh, triangle: &[u32; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(|index| mesh.vertices[index as usize].position);
    (b - a).cross(c - a)
}

/// The triangles of each, in an order that suits the vertex cache. A mesh that is not worth splitting comes back whole.
pub fn split(mesh: &Mesh, indices: &[u32]) -> Vec<(Vec<u32>, Option<Cone>)> {
    let ordered = |indices: &[u32]| meshopt::optimize_vertex_cache(indices, mesh.vertices.len());
    let count = (indices.len() / 3 / LEAST_TRIANGLES).min(MOST_CLUSTERS);
    if count < FEWEST_CLUSTERS || mesh.material.is_double_sided || mesh.interior.is_some() {
        return vec![(ordered(indices), None)];
    }
    let size_m = bounds(mesh, indices).size().max_element().max(1e-9) as f32;
    let mut faces = Vec::from_iter(indices.as_chunks().0.iter().map(|triangle| {
        let (normal, at) =
            (doubled_area(mesh, triangle).normalize_or_zero(), mesh.vertices[triangle[0] as usize].position / size_m);
        (*triangle, [normal.x, normal.y, normal.z, at.x, at.y, at.z])
    }));
    let mut clusters = Vec::new();
    halve(&mut faces, count.ilog2(), &mut |faces| {
        let indices = Vec::from_iter(faces.iter().flat_map(|(triangle, _)| *triangle));
        let normals = || faces.iter().map(|(_, key)| Vec3A::from_slice(key)).filter(|normal| *normal != Vec3A::ZERO);
        let (axis, bounds) = (normals().sum::<Vec3A>().normalize_or_zero(), bounds(mesh, &indices));
        let cosine = normals().map(|normal| normal.dot(axis)).fold(1.0, f32::min).max(0.0);
        let (centre, radius_m) = (bounds.centre().as_vec3(), bounds.size().length() as f32 / 2.0);
        let in_front =
            |(triangle, key): &Face| (centre - mesh.vertices[triangle[0] as usize].position).dot(Vec3::from_slice(key));
        let slack_m = faces.iter().map(in_front).fold(0.0, f32::max);
        clusters.push((
            ordered(&indices),
            Some(Cone { centre, radius_m, slack_m, axis: axis.into(), sine: (1.0 - cosine * cosine).sqrt() }),
        ));
    });
    clusters
}

fn bounds(mesh: &Mesh, indices: &[u32]) -> Aabb {
    Aabb::around(indices.iter().map(|&index| mesh.vertices[index as usize].position.as_dvec3()))
}

/// At the median of whichever of the six numbers varies most.
fn halve(faces: &mut [Face], times: u32, cluster: &mut impl FnMut(&[Face])) {
    if times == 0 {
        return cluster(faces);
    }
    let spread = |axis: usize| {
        let (low, high) =
            faces.iter().fold((f32::MAX, f32::MIN), |(low, high), (_, key)| (low.min(key[axis]), high.max(key[axis])));
        high - low
    };
    let (axis, _) =
        (0..6).map(|axis| (axis, spread(axis))).max_by(|(_, a), (_, b)| a.total_cmp(b)).expect("there are six");
    let middle = faces.len() / 2;
    faces.select_nth_unstable_by(middle, |(_, a), (_, b)| a[axis].total_cmp(&b[axis]));
    let (low, high) = faces.split_at_mut(middle);
    halve(low, times - 1, cluster);
    halve(high, times - 1, cluster);
}

//! Indexed triangles in a node's own space: welding their corners, and making the normals that a file lacks.

use std::hash::Hash;

use anyhow::{Result, ensure};
use glam::{DAffine3, DMat3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::Vertex;
use super::limits::EXPORT_AGAIN;
use super::rig::SkinVertex;

/// How many of a point's normals a face is compared with. It keeps the tip of a fine cone from taking square time.
const MAX_NORMALS_TRIED: usize = 16;

/// Which faces share a normal where they meet.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Smoothing {
    Flat,
    Group(u32),
    /// Those within 40 degrees.
    #[default]
    ByAngle,
}

impl Smoothing {
    fn least_cosine(self) -> f32 {
        match self {
            Self::Flat => 0.99999,
            Self::Group(_) => f32::MIN,
            Self::ByAngle => 0.766,
        }
    }
}

#[derive(Default)]
pub struct Surface {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// For each vertex, if it is skinned and its model moves. One that no joint pulls has no weights.
    pub skin: Vec<SkinVertex>,
}

impl Vertex {
    /// White, and with its normal yet to be made.
    pub(super) fn at(position: Vec3) -> Self {
        Self { position, normal: Vec3::ZERO, uvs: [Vec2::ZERO; 2], colour: Vec4::ONE }
    }

    /// Linear blend skinning. Weights need not sum to one.
    pub(super) fn skinned(self, influences: impl IntoIterator<Item = (Placement, f32)>) -> Self {
        let (mut position, mut normal, mut total) = (Vec3::ZERO, Vec3::ZERO, 0.0);
        for (joint, weight) in influences {
            let moved = joint.apply(self);
            position += moved.position * weight;
            normal += moved.normal * weight;
            total += weight;
        }
        if total > 0.0 { Self { position: position / total, normal, ..self } } else { self }
    }
}

/// A transform of points, with the one of normals that goes with it.
#[derive(Clone, Copy)]
pub struct Placement {
    pub points: DAffine3,
    normals: DMat3,
    pub is_mirrored: bool,
}

impl Placement {
    pub fn new(points: DAffine3) -> Self {
        // Cofactors, unlike the inverse, survive a scale of zero.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = points.matrix3;
        let is_mirrored = points.matrix3.determinant() < 0.0;
        let normals = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * if is_mirrored { -1.0 } else { 1.0 };
        Self { points, normals, is_mirrored }
    }

    pub fn normal(&self, normal: Vec3) -> Vec3 {
        (self.normals * normal.as_dvec3()).try_normalize().map_or(normal, |normal| normal.as_vec3())
    }

    pub fn apply(&self, vertex: Vertex) -> Vertex {
        let position = self.points.transform_point3(vertex.position.as_dvec3()).as_vec3();
        Vertex { position, normal: self.normal(vertex.normal), ..vertex }
    }
}

impl Surface {
    /// Equal corners become one vertex. Those without a normal get one by their triangle's `smoothing`.
    pub fn new<Corner: Copy + Eq + Hash>(
        corners: &[Corner],
        vertex: impl Fn(Corner) -> Result<Vertex>,
        smoothing: impl Fn(usize) -> Smoothing,
    ) -> Result<Self> {
        let (corners, indices) = weld(corners.iter().copied());
        let vertices = corners.into_iter().map(|corner| repaired(vertex(corner)?)).collect::<Result<Vec<_>>>()?;
        let lacks_normals = vertices.iter().any(|vertex| vertex.normal == Vec3::ZERO);
        let surface = Self { vertices, indices, skin: Vec::new() };
        Ok(if lacks_normals { surface.with_normals(smoothing) } else { surface })
    }

    /// Faces count by their angle at the point: Thürmer and Wüthrich, "Computing Vertex Normals from Polygonal
    /// Facets", 1998.
    fn with_normals(self, smoothing: impl Fn(usize) -> Smoothing) -> Self {
        struct Normal {
            first_face: Vec3,
            smoothing: Smoothing,
            sum: Vec3,
            /// Another at the same point.
            earlier: Option<u32>,
        }
        // Adding zero turns -0 into 0.
        let (points, point_of) = weld(self.vertices.iter().map(|v| (v.position + 0.0).to_array().map(f32::to_bits)));
        let (mut latest, mut normals) = (vec![None; points.len()], Vec::<Normal>::new());
        let mut corners = Vec::with_capacity(self.indices.len());
        for (number, triangle) in self.indices.as_chunks::<3>().0.iter().enumerate() {
            let at = triangle.map(|index| self.vertices[index as usize].position.as_dvec3());
            let edges = [0, 1, 2].map(|from| (at[(from + 1) % 3] - at[from]).normalize_or_zero().as_vec3());
            let (face, smoothing) = (edges[0].cross(edges[1]).normalize_or_zero(), smoothing(number));
            for (corner, &index) in triangle.iter().enumerate() {
                if self.vertices[index as usize].normal != Vec3::ZERO {
                    corners.push((index, None));
                    continue;
                }
                let latest = &mut latest[point_of[index as usize] as usize];
                let known = std::iter::successors(*latest, |&id: &u32| normals[id as usize].earlier);
                let shared = known.take(MAX_NORMALS_TRIED).find(|&id| {
                    let other = &normals[id as usize];
                    other.smoothing == smoothing && other.first_face.dot(face) >= smoothing.least_cosine()
                });
                let id = shared.unwrap_or_else(|| {
                    normals.push(Normal { first_face: face, smoothing, sum: Vec3::ZERO, earlier: *latest });
                    *latest.insert(normals.len() as u32 - 1)
                });
                normals[id as usize].sum += face * edges[corner].dot(-edges[(corner + 2) % 3]).clamp(-1.0, 1.0).acos();
                corners.push((index, Some(id)));
            }
        }
        let (corners, indices) = weld(corners.into_iter());
        let vertices = corners.into_iter().map(|(index, id)| {
            let vertex = self.vertices[index as usize];
            Vertex { normal: id.map_or(vertex.normal, |id| normals[id as usize].sum.normalize_or(Vec3::Y)), ..vertex }
        });
        Self { vertices: vertices.collect(), indices, skin: Vec::new() }
    }
}

/// The distinct keys, and where each of the given ones is among them.
fn weld<K: Copy + Eq + Hash>(keys: impl Iterator<Item = K>) -> (Vec<K>, Vec<u32>) {
    let (mut distinct, mut places) = (Vec::new(), FxHashMap::default());
    let indices = Vec::from_iter(keys.map(|key| {
        *places.entry(key).or_insert_with(|| {
            distinct.push(key);
            distinct.len() as u32 - 1
        })
    }));
    (distinct, indices)
}

/// Exporters write NaN for the normals and texture coordinates of slivers, which is no reason to refuse a model.
fn repaired(vertex: Vertex) -> Result<Vertex> {
    ensure!(vertex.position.is_finite(), "a position is NaN or infinite; {EXPORT_AGAIN}");
    Ok(Vertex {
        position: vertex.position,
        normal: vertex.normal.normalize_or_zero(),
        uvs: vertex.uvs.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }),
        colour: if vertex.colour.is_finite() { vertex.colour.clamp(Vec4::ZERO, Vec4::ONE) } else { Vec4::ONE },
    })
}

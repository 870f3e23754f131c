//! A model's levels of detail. Each allows twice the error of the one before, and spends it on leaving out the smallest
//! parts and on simplifying the rest with meshoptimizer.

use glam::{IVec2, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::clusters::{self, Cone};
use super::{Alpha, Material, Mesh, Model, SkinVertex};
use crate::math::{Aabb, random};

/// The finest and the coarsest error, as the powers of two by which the model's size is divided.
const STEPS: std::ops::RangeInclusive<i32> = 3..=12;
/// A level is kept only if it has no more than this share of the last one's triangles.
const WORTHWHILE: f32 = 0.7;
/// A part may go once it is smaller than this many times the error.
const SMALL_PART: f64 = 1.5;
/// Many small parts, such as leaves or tiles, are a large thing together. So only this share of the surface may go.
const MOST_AREA_DROPPED: f32 = 0.08;
/// What a change of normal, texture coordinates and colour costs, beside one of position.
const WEIGHTS: [f32; 8] = [0.4, 0.4, 0.4, 4.0, 4.0, 0.5, 0.5, 0.5];

/// Likewise for a change of the joints that a vertex follows, without which a straight limb would lose its knee.
const JOINT_WEIGHTS: [f32; 3] = [0.5; 3];

/// Some of one mesh's triangles.
pub struct Shard {
    /// An index into the model's meshes.
    pub mesh: usize,
    /// Into that mesh's vertices, three a triangle.
    pub indices: Vec<u32>,
    /// If it is a cluster, which need not be drawn from behind.
    pub cone: Option<Cone>,
}

/// A model at one level of detail. It uses the model's own vertices.
pub struct Level {
    /// About the most by which it strays from the model.
    pub error_m: f32,
    /// Together they are all of its triangles.
    pub shards: Vec<Shard>,
}

impl Level {
    /// In all of its shards.
    pub fn triangles(&self) -> usize {
        self.shards.iter().map(|shard| shard.indices.len() / 3).sum()
    }
}

pub fn of(model: &Model, size_m: f32) -> Vec<Level> {
    let mut meshes = Vec::from_iter(model.meshes.iter().map(|mesh| mesh.indices.clone()));
    let (mut levels, mut droppable) = (vec![level(model, &meshes, 0.0)], droppable(model).into_iter().peekable());
    // A part that has no size at rest may be grown by a clip.
    let is_grown = Vec::from_iter(model.meshes.iter().map(|mesh| model.rig.is_some() && clusters::area(mesh) == 0.0));
    for error_m in STEPS.rev().map(|step| size_m * 0.5_f32.powi(step)) {
        while let Some((mesh, _)) = droppable.next_if(|(_, part_m)| *part_m < SMALL_PART * f64::from(error_m)) {
            if !is_grown[mesh] {
                meshes[mesh].clear();
            }
        }
        // The errors of the steps before add up to the other half.
        let simplify = |(mesh, indices): (usize, &mut Vec<u32>)| {
            let skin = model.rig.as_ref().map(|rig| &rig.skins[mesh][..]);
            *indices = simplified(&model.meshes[mesh], skin, indices, error_m / 2.0, model.meshes.len() > 1)
        };
        let each = meshes.par_iter_mut().enumerate();
        each.filter(|(mesh, indices)| indices.len() > 3 * 12 && !is_grown[*mesh]).for_each(simplify);
        let triangles = meshes.iter().map(|indices| indices.len() / 3).sum::<usize>();
        if triangles > 0 && triangles as f32 <= WORTHWHILE * levels[levels.len() - 1].triangles() as f32 {
            levels.push(level(model, &meshes, error_m));
        }
    }
    levels
}

fn level(model: &Model, meshes: &[Vec<u32>], error_m: f32) -> Level {
    let shards =
        meshes.par_iter().enumerate().filter(|(_, indices)| !indices.is_empty()).flat_map_iter(|(mesh, indices)| {
            clusters::split(&model.meshes[mesh], indices).into_iter().map(move |(indices, cone)| Shard {
                mesh,
                indices,
                cone,
            })
        });
    Level { error_m, shards: shards.collect() }
}

/// The meshes that may go, smallest first, with their sizes. A part's size includes all that hangs on it, so it never
/// goes before any of that.
fn droppable(model: &Model) -> Vec<(usize, f64)> {
    let mut bounds = Vec::from_iter(
        model.meshes.iter().map(|mesh| Aabb::around(mesh.vertices.iter().map(|vertex| vertex.position.as_dvec3()))),
    );
    for (child, mesh) in model.meshes.iter().enumerate().rev() {
        mesh.parent.into_iter().for_each(|parent| bounds[parent] = bounds[parent].hull(bounds[child]));
    }
    let mut parts = Vec::from_iter(bounds.iter().map(|bounds| bounds.size().length()).enumerate().rev());
    parts.sort_by(|(_, a), (_, b)| a.total_cmp(b));
    let areas = Vec::from_iter(model.meshes.iter().map(clusters::area));
    let mut left = MOST_AREA_DROPPED * areas.iter().sum::<f32>();
    let is_affordable = |(mesh, _): &(usize, f64)| {
        left -= areas[*mesh];
        left > 0.0
    };
    parts.into_iter().take_while(is_affordable).collect()
}

/// With `has_neighbours`, its open edges stay where they are, so that no crack opens between meshes.
fn simplified(
    mesh: &Mesh,
    skin: Option<&[SkinVertex]>,
    indices: &[u32],
    error_m: f32,
    has_neighbours: bool,
) -> Vec<u32> {
    // Cut-out cards would shrink to nothing one by one. An impostor takes their place.
    if matches!(mesh.material.alpha, Alpha::Mask(_)) {
        return indices.to_vec();
    }
    let positions = Vec::from_iter(mesh.vertices.iter().map(|vertex| vertex.position));
    let Material { colour_map, finish_map, normal_map, occlusion_map, emissive_map, .. } = &*mesh.material;
    let uv_set = [colour_map, emissive_map, normal_map, finish_map, occlusion_map]
        .into_iter()
        .flatten()
        .next()
        .map(|texture| texture.uv_set);
    let weights = Vec::from_iter(WEIGHTS.into_iter().chain(skin.into_iter().flat_map(|_| JOINT_WEIGHTS)));
    let mut attributes = Vec::with_capacity(weights.len() * mesh.vertices.len());
    for (index, vertex) in mesh.vertices.iter().enumerate() {
        let (normal, uv, colour) =
            (vertex.normal, uv_set.map_or(glam::Vec2::ZERO, |set| vertex.uvs[set]), vertex.colour);
        attributes.extend([normal.x, normal.y, normal.z, uv.x, uv.y, colour.x, colour.y, colour.z]);
        attributes.extend(skin.into_iter().flat_map(|skin| joints_as_point(&skin[index]).to_array()));
    }
    let mut options = SimplifyOptions::ErrorAbsolute | SimplifyOptions::Permissive;
    options.set(SimplifyOptions::LockBorder, has_neighbours);
    let adapter = VertexDataAdapter::new(bytemuck::cast_slice(&positions), 12, 0).expect("a position has twelve bytes");
    let (stride, locks) = (size_of_val(&weights[..]), seams(mesh, uv_set.is_some()));
    let fewer = meshopt::simplify_with_attributes_and_locks(
        indices,
        &adapter,
        &attributes,
        &weights,
        stride,
        &locks,
        3 * 4,
        error_m,
        options,
        None,
    );
    if fewer.is_empty() { indices.to_vec() } else { fewer }
}

/// Each joint has a point of its own, at random, and a vertex lies between those of its joints.
fn joints_as_point(vertex: &SkinVertex) -> Vec3 {
    let point = |joint: usize| Vec3::from([0, 1, 2].map(|axis| random(IVec2::new(joint as i32, axis), 1)));
    vertex.influences().map(|(joint, weight)| weight * point(joint)).sum()
}

/// Creases in the normals may be smoothed over, but where a texture is cut, its two sides may lie any distance apart.
fn seams(mesh: &Mesh, is_textured: bool) -> Vec<SimplifyVertex> {
    let mut first_uvs = FxHashMap::default();
    let flag = |vertex: &super::Vertex| {
        let is_cut = is_textured
            && *first_uvs.entry(vertex.position.to_array().map(f32::to_bits)).or_insert(vertex.uvs) != vertex.uvs;
        if is_cut { SimplifyVertex::Protect } else { SimplifyVertex::None }
    };
    mesh.vertices.iter().map(flag).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::rock;

    fn moved(scale: f32, by: Vec3, parent: Option<usize>) -> Mesh {
        let mut mesh = Mesh { parent, ..rock(1, 0).meshes.remove(0) };
        mesh.vertices.iter_mut().for_each(|vertex| vertex.position = scale * vertex.position + by);
        mesh
    }

    #[test]
    fn small_parts_go_first_and_never_before_what_hangs_on_them() {
        // A body; a pin that holds a large arm; a knob with a larger cap on it; and a speck.
        let parts = [
            (10.0, 0.0, None),
            (0.01, 6.0, None),
            (8.0, 9.0, Some(1)),
            (0.1, -6.0, None),
            (0.3, -6.0, Some(3)),
            (0.05, 7.0, None),
        ];
        let model = Model {
            meshes: parts.map(|(scale, x, parent)| moved(scale, Vec3::X * x, parent)).into(),
            ..Model::default()
        };
        assert_eq!(Vec::from_iter(droppable(&model).into_iter().map(|(mesh, _)| mesh)), [5, 4, 3]);
    }

    #[test]
    fn a_thing_made_of_small_parts_keeps_most_of_them() {
        let meshes = (0..500).map(|index| moved(0.02, Vec3::X * 0.02 * index as f32, None)).collect();
        assert!((30..=40).contains(&droppable(&Model { meshes, ..Model::default() }).len()));
    }
}

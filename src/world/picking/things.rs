//! Where a ray meets trees, props and decals.

use glam::{DQuat, DVec3, Vec2, Vec3, Vec3Swizzles};
use image::RgbaImage;

use super::ray::Ray;
use crate::tree::textures::CUT_OFF;
use crate::world::decals::{Decal, DecalKind};
use crate::world::forest::TreeKind;
use crate::world::population::{Kind, Population};
use crate::world::{Object, Prop, Thing, World};

/// A level of detail will do if it strays by no more than this angle, which is under a pixel.
const TOLERANCE_RADIANS: f64 = 5e-4;
/// A ray that passes this share of a card's width from a leaf hits it, or clicks would slip through every crown.
const LEAF_REACH: f32 = 0.02;
/// The share of its radius within which a pool of light is picked.
const LIGHT_CORE: f32 = 0.25;

/// `ground_m` is how far along the ray the ground is.
pub(super) fn nearest(world: &World, ray: &Ray, ground_m: Option<f64>, within_m: f64) -> Option<(Thing, f64)> {
    let within_m = ground_m.unwrap_or(within_m).min(within_m);
    let prop = among(&world.props, ray, within_m, meets_prop);
    if let Some((tree, distance_m)) = among(&world.forest, ray, prop.map_or(within_m, |prop| prop.1), meets_tree) {
        return Some((Thing::Tree(tree), distance_m));
    }
    let distance_m = prop.map(|prop| prop.1).or(ground_m)?;
    let point = ray.at(distance_m);
    let holds = |decal: &&Decal| {
        let Some(at) = in_box(decal, point) else { return false };
        let is_shown = || is_solid(&world.decals.pictures[decal.picture as usize].texels, 0.5 + 0.5 * at.xz());
        match decal.kind {
            DecalKind::Light { .. } => at.xz().length() <= LIGHT_CORE,
            // Or a prop that stands in a ring could not be picked.
            _ => prop.is_none() || is_shown(),
        }
    };
    // The smallest, so that a large one hides none.
    let area = |decal: &Decal| decal.size_m.x * decal.size_m.z;
    let decal = world.decals.placed.iter().filter(holds).min_by(|a, b| area(a).total_cmp(&area(b)));
    Some((decal.map(|&decal| Thing::Decal(decal)).or(prop.map(|prop| Thing::Prop(prop.0)))?, distance_m))
}

/// From -1 to 1 each way.
fn in_box(decal: &Decal, point: DVec3) -> Option<Vec3> {
    let at = decal.rotation.conjugate() * (point - decal.position).as_vec3() / (0.5 * decal.size_m);
    at.abs().cmple(Vec3::ONE).all().then_some(at)
}

/// `meets` gets the ray in the kind's own space, and how far a surface may stray there.
fn among<K: Kind>(
    population: &Population<K>,
    ray: &Ray,
    mut within_m: f64,
    meets: fn(&K, &Ray, f64) -> Option<f64>,
) -> Option<(Object, f64)> {
    let (mut stands, mut nearest) = (Vec::from_iter(population.all()), None);
    while let Some(stand) = stands.pop() {
        if ray.inside(&stand.bounds, [0.0, within_m]).is_none() {
            continue;
        }
        if let Some([a, b]) = stand.halves.as_deref() {
            // The nearer goes first, so that it can hide the other.
            let is_a_nearer = (b.bounds.centre() - a.bounds.centre()).dot(ray.direction) > 0.0;
            stands.extend(if is_a_nearer { [b, a] } else { [a, b] });
            continue;
        }
        for object in &population.objects()[stand.objects.clone()] {
            let (kind, scale) = (&population.kinds()[object.kind as usize], f64::from(object.scale));
            let Some([near_m, _]) = ray.inside(&object.bounds(&kind.extent()), [0.0, within_m]) else { continue };
            let back = DQuat::from_rotation_y(-f64::from(object.yaw_degrees).to_radians());
            let [origin, direction] =
                [ray.origin - object.position.as_dvec3(), ray.direction].map(|vector| back * vector / scale);
            let hit = meets(kind, &Ray { origin, direction }, TOLERANCE_RADIANS * near_m / scale);
            if let Some(distance_m) = hit.filter(|&distance_m| distance_m <= within_m) {
                (within_m, nearest) = (distance_m, Some((*object, distance_m)));
            }
        }
    }
    nearest
}

fn meets_prop(prop: &Prop, ray: &Ray, tolerance_m: f64) -> Option<f64> {
    let level = prop.levels.iter().rfind(|level| f64::from(level.error_m) <= tolerance_m)?;
    let hits = level.shards.iter().flat_map(|shard| {
        let vertices = &prop.model.meshes[shard.mesh].vertices;
        let triangles = shard.indices.as_chunks().0.iter();
        triangles.filter_map(|triangle| ray.meets(triangle.map(|index| vertices[index as usize].position)))
    });
    hits.map(|(distance_m, _)| distance_m).reduce(f64::min)
}

fn meets_tree(TreeKind { tree, .. }: &TreeKind, ray: &Ray, _: f64) -> Option<f64> {
    let level = &tree.levels[1];
    let hits =
        [(&level.bark, None), (&level.leaves, Some(&tree.textures.clump))].into_iter().flat_map(|(mesh, cut)| {
            mesh.indices.as_chunks().0.iter().filter_map(move |triangle| {
                let [a, b, c] = triangle.map(|index| &mesh.vertices[index as usize]);
                let (distance_m, weights) = ray.meets([a.position, b.position, c.position])?;
                let uv = a.uv * weights.x + b.uv * weights.y + c.uv * weights.z;
                let around = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|way| uv + way * LEAF_REACH);
                cut.is_none_or(|cut| around.iter().any(|&uv| is_solid(cut, uv))).then_some(distance_m)
            })
        });
    hits.reduce(f64::min)
}

fn is_solid(picture: &RgbaImage, uv: Vec2) -> bool {
    let size = glam::UVec2::from(picture.dimensions());
    picture[(uv * size.as_vec2()).as_uvec2().min(size - 1).into()][3] >= CUT_OFF
}

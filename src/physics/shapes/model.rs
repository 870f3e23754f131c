//! The five shapes of a model.

use glam::{Vec2, Vec3};
use rapier3d::parry::shape::{ConvexPolyhedron, Shape as _, TriMeshFlags};
use rapier3d::prelude::SharedShape;

use super::Fit;
use crate::world::Prop;
use crate::world::population::Kind;
use crate::world::props::Shape;

/// The coarsest level of detail will do that strays by no more than this share of the model's size, or this length.
const TOLERANCE: f32 = 0.002;
const TOLERANCE_M: f32 = 0.02;
const MAX_TRIANGLES: usize = 50_000;
/// A flat model is given this share of its length as thickness.
const THINNEST: f32 = 0.01;
const HULL_CORNERS: usize = 40;
/// A hull has corners enough once the model sticks out of it by no more than this share of its size.
const HULL_TOLERANCE: f32 = 0.005;
const HULL_DIRECTIONS: usize = 400;

pub fn fit(prop: &Prop, shape: Shape) -> Fit {
    let corners = triangles(prop);
    let [low, high] = [Vec3::min, Vec3::max].map(|pick| corners.iter().copied().reduce(pick).unwrap_or_default());
    let (centre, half) = (low.midpoint(high), 0.5 * (high - low));
    let half = half.max(Vec3::splat((THINNEST * half.max_element()).max(1e-6)));
    let fitted = match shape {
        Shape::Mesh => mesh(corners, centre),
        Shape::Convex => hull(&corners, centre, half.max_element()),
        Shape::Sphere => Some(Fit::new(SharedShape::ball(half.max_element()), centre)),
        Shape::Capsule => {
            let axis = Vec3::AXES[half.max_position()];
            let radius_m = (half * (1.0 - axis)).max_element();
            let end = axis * (half.max_element() - radius_m).max(1e-3 * radius_m);
            Some(Fit::new(SharedShape::capsule(-end, end, radius_m), centre))
        }
        Shape::Box => None,
    };
    fitted.unwrap_or_else(|| Fit::new(SharedShape::cuboid(half.x, half.y, half.z), centre))
}

/// Three corners each.
fn triangles(prop: &Prop) -> Vec<Vec3> {
    let tolerance_m = TOLERANCE_M.min(TOLERANCE * prop.extent().size_m);
    let fine = prop.levels.iter().rposition(|level| level.error_m <= tolerance_m).unwrap_or(0);
    let level = prop.levels[fine..].iter().find(|level| level.triangles() <= MAX_TRIANGLES).or(prop.levels.last());
    let shards = level.into_iter().flat_map(|level| &level.shards);
    Vec::from_iter(shards.flat_map(|shard| {
        shard.indices.iter().map(|&index| prop.model.meshes[shard.mesh].vertices[index as usize].position)
    }))
}

fn mesh(corners: Vec<Vec3>, centre: Vec3) -> Option<Fit> {
    let has_area = |[a, b, c]: &&[Vec3; 3]| (b - a).cross(c - a).length_squared() > 1e-20;
    let points = Vec::from_iter(corners.as_chunks().0.iter().filter(has_area).flatten().map(|point| point - centre));
    let indices = (0..points.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    let shape = SharedShape::trimesh_with_flags(points, indices, TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED).ok()?;
    Some(Fit::new(shape, centre))
}

/// Takes corners one by one, each where the model sticks out most. A flat model has none.
fn hull(corners: &[Vec3], middle: Vec3, half_m: f32) -> Option<Fit> {
    let directions = (0..HULL_DIRECTIONS).map(|index| {
        let y = 1.0 - (2 * index + 1) as f32 / HULL_DIRECTIONS as f32;
        let golden_angle = std::f32::consts::TAU / std::f32::consts::GOLDEN_RATIO;
        (Vec2::from_angle(golden_angle * index as f32) * (1.0 - y * y).sqrt()).extend(y)
    });
    let points = Vec::from_iter(corners.iter().map(|corner| (corner - middle) / half_m));
    let farthest =
        |direction: Vec3| points.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)));
    let mut extremes = Vec::from_iter(directions.filter_map(|way| Some((way, farthest(way)?, f32::MAX))));
    let mut chosen = Vec::new();
    while let Some(&(_, corner, excess)) = extremes.iter().max_by(|a, b| a.2.total_cmp(&b.2))
        && excess > 2.0 * HULL_TOLERANCE
        && chosen.len() < HULL_CORNERS
    {
        chosen.push(corner);
        extremes.iter_mut().for_each(|(way, extreme, excess)| *excess = excess.min((*extreme - corner).dot(*way)));
    }
    let mass = ConvexPolyhedron::from_convex_hull(chosen.get(3..).and(Some(&chosen))?)?.mass_properties(1.0);
    let centre = (mass.mass() > 1e-3).then_some(mass.local_com)?;
    chosen.iter_mut().for_each(|corner| *corner -= centre);
    let shape = SharedShape::new(ConvexPolyhedron::from_convex_hull(&chosen)?.scaled(Vec3::splat(half_m))?);
    Some(Fit::new(shape, middle + centre * half_m))
}

//! The trunks, props and bodies within a few paces of the walker.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use rapier3d::parry::query::RayCast;
use rapier3d::parry::shape::TriMesh;
use rapier3d::prelude::{Aabb, Ray};

use super::stride::Scene;
use super::{HEIGHT_M, limbs};
use crate::physics::shapes::Solid;
use crate::physics::{Party, grown, scenery};
use crate::world::Thing;
use crate::world::cast::ActorId;

/// The least upward part of the normal of what can be stood on, which is that of 50°.
pub const WALKABLE: f32 = 0.643;
/// A body that is lighter is kicked along, and not stepped on.
const LIGHT_KG: f32 = 200.0;
/// The floor is felt for this far around the feet, which is beyond the legs but within the trunk.
const SOLE_M: f32 = 0.2;
/// In a limb. The dips between them are under a centimetre deep.
const BALLS: u32 = 7;
/// They are gathered anew once the walker has gone this far.
const ROAM_M: f64 = 1.0;

struct Neighbour {
    solid: Solid,
    mass_kg: f32,
    /// Under the walker.
    velocity: DVec2,
}

/// An overlap with the walker.
pub struct Blow {
    pub party: Party,
    /// The way out of it.
    pub normal: Vec3,
    pub depth_m: f32,
    /// Whether it is a dynamic body.
    pub is_loose: bool,
}

#[derive(Default)]
pub struct Surroundings {
    gathered_at: Option<DVec3>,
    neighbours: Vec<Neighbour>,
}

impl Surroundings {
    /// Bodies may have moved, and the world may have changed.
    pub fn expire(&mut self) {
        self.gathered_at = None;
        self.neighbours.retain(|near| !matches!(near.solid.party, Party::Actor(_)));
    }

    pub fn cover(&mut self, scene: &Scene, feet: DVec3) {
        if self.gathered_at.is_some_and(|then| then.distance(feet) <= ROAM_M) {
            return;
        }
        let (middle, reach_m) = (feet + DVec3::Y * f64::from(0.5 * HEIGHT_M), ROAM_M + f64::from(HEIGHT_M));
        let bodies = scene.bodies.values().filter(|rigid| rigid.solid.is_within(reach_m, middle));
        self.neighbours = Vec::from_iter(bodies.map(|rigid| {
            let velocity = rigid.velocity_at(feet).xz().as_dvec2();
            Neighbour { solid: rigid.solid.clone(), mass_kg: rigid.mass_kg, velocity }
        }));
        let area = grown(crate::math::Aabb { min: middle, max: middle }, reach_m);
        scenery::solids_in(scene.world, scene.shapes, &area, |solid| {
            self.neighbours.push(Neighbour { solid, mass_kg: f32::INFINITY, velocity: DVec2::ZERO });
        });
        self.gathered_at = Some(feet);
    }

    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.neighbours.iter().filter_map(|near| if let Party::Actor(id) = near.solid.party { Some(id) } else { None })
    }

    /// The height of the highest thing to stand on between `knees` and `lowest_m`, and how it moves.
    pub fn floor(&self, knees: DVec3, lowest_m: f64) -> Option<(f64, DVec2)> {
        let bears =
            |near: &&Neighbour| near.mass_kg >= LIGHT_KG && !matches!(near.solid.party, Party::Thing(Thing::Tree(_)));
        let hits = self.neighbours.iter().filter(bears).flat_map(|near| {
            [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].into_iter().filter_map(move |way| {
                let (ray, length_m) = (Ray::new(way * SOLE_M, Vec3::NEG_Y), (knees.y - lowest_m) as f32);
                let hit = near.solid.shape.cast_ray_and_get_normal(&near.solid.pose(knees), &ray, length_m, true)?;
                let is_floor = hit.time_of_impact > 0.0 && hit.normal.y >= WALKABLE;
                is_floor.then(|| (knees.y - f64::from(hit.time_of_impact), near.velocity))
            })
        });
        hits.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The limbs count as rows of balls. A point's distance to a triangle is exact, whereas a capsule's comes from an
    /// iteration that goes astray on large ones.
    pub fn blows(&self, feet: DVec3) -> impl Iterator<Item = Blow> {
        self.neighbours.iter().flat_map(move |Neighbour { solid, mass_kg, .. }| {
            let limbs = limbs(0.0).into_iter().take(if *mass_kg < LIGHT_KG { 2 } else { 1 });
            let balls = limbs.flat_map(|limb| {
                (0..BALLS).map(move |ball| {
                    (limb.segment.a.lerp(limb.segment.b, ball as f32 / (BALLS - 1) as f32), limb.radius)
                })
            });
            let (pose, has_inside) = (solid.pose(feet), solid.shape.as_trimesh().is_none());
            balls.filter_map(move |(centre, radius_m)| {
                let nearest = solid.shape.project_point_with_max_dist(&pose, centre, has_inside, radius_m)?.point;
                let (way, distance_m) = (centre - nearest).normalize_and_length();
                let normal =
                    if distance_m > 1e-3 { way } else { (centre - pose.translation).with_y(0.0).normalize_or(Vec3::X) };
                Some(Blow { party: solid.party, normal, depth_m: radius_m - distance_m, is_loose: mass_kg.is_finite() })
            })
        })
    }

    /// Whether the walker would be within the solid part of a mesh, where it touches no triangle.
    pub fn encloses(&self, feet: DVec3) -> bool {
        // Off any round number, so that no ray runs along an edge.
        let chest = feet + DVec3::new(0.0137, 1.1071, 0.0293);
        self.neighbours.iter().any(|Neighbour { solid, .. }| {
            let point = solid.pose(chest).inverse_transform_point(Vec3::ZERO);
            let mut ways = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            // A mesh need not be closed, so one way alone proves nothing.
            solid
                .shape
                .as_trimesh()
                .is_some_and(|mesh| ways.all(|way| winding(mesh, point, way * 2.0 * solid.radius_m) > 0))
        })
    }
}

/// How many more times a path leaves the mesh than it enters it.
fn winding(mesh: &TriMesh, from: Vec3, path: Vec3) -> i32 {
    let (ray, bounds) = (Ray::new(from, path), Aabb::new(from.min(from + path), from.max(from + path)));
    let near = mesh.bvh().intersect_aabb(&bounds).map(|index| mesh.triangle(index));
    let crossed = near.filter(|triangle| triangle.intersects_local_ray(&ray, 1.0));
    crossed.map(|triangle| if triangle.scaled_normal().dot(path) > 0.0 { 1 } else { -1 }).sum()
}

//! What the tests share.

mod bodies;
mod ground;
mod meetings;
mod walking;

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec2, Quat, Vec2, Vec3, Vec4};

use super::*;
use crate::formats::models::Library;
use crate::math::{Rect, random};
use crate::world::cast::{Actor, Placement};
use crate::world::props::{Behaviour, Material, Mesh, Model, Solidity, Vertex};
use crate::world::{Change, Edit, Heights, Object, Prop, Props, rock};

/// The kinds of prop in every world here. The cube is a metre wide, and the log two long.
const CUBE: u32 = 0;
const ROCK: u32 = 1;
const LOG: u32 = 2;
const MIXED: [(u32, Shape); 5] =
    [(CUBE, Shape::Box), (CUBE, Shape::Sphere), (LOG, Shape::Capsule), (ROCK, Shape::Convex), (ROCK, Shape::Mesh)];

/// Boxes, each from one corner to the opposite one.
fn blocks(boxes: &[[[f32; 3]; 2]]) -> Prop {
    let meshes = boxes.iter().map(|&[low, high]| {
        let vertex = |bits: usize| {
            let position = Vec3::from([0, 1, 2].map(|axis| if bits >> axis & 1 == 0 { low[axis] } else { high[axis] }));
            Vertex { position, normal: Vec3::Y, uvs: [Vec2::ZERO; 2], colour: Vec4::ONE }
        };
        let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let indices = faces.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect();
        let (vertices, material) = ((0..8).map(vertex).collect(), Arc::new(Material::default()));
        Mesh { vertices, indices, material, parent: None, interior: None }
    });
    Prop::new(Model { meshes: meshes.collect(), ..Model::default() }.into())
}

fn built_in(name: &str) -> Prop {
    Prop::new(Library::default().built_in(name).unwrap().unwrap())
}

/// `height_m` is of metres east and south.
fn land(side: i32, spacing_m: f64, displacement_m: f32, height_m: impl Fn(DVec2) -> f64 + Sync) -> World {
    let height_m = |cell: IVec2| height_m(cell.as_dvec2() * spacing_m) as f32;
    let heights = Heights::new(IVec2::splat(side), DVec2::splat(spacing_m), displacement_m, height_m);
    let (cube, log) = (blocks(&[[[-0.5; 3], [0.5; 3]]]), blocks(&[[[-1.0, -0.2, -0.2], [1.0, 0.2, 0.2]]]));
    World { props: Props::new(vec![cube, Prop::new(rock(1, 2).into()), log], Vec::new()), ..World::bare(heights) }
}

/// 256 m square.
fn flat() -> World {
    land(129, 2.0, 0.0, |_| 0.0)
}

fn at(x: f64, y: f64, z: f64) -> DVec3 {
    DVec3::new(x, y, z)
}

fn over(world: &World, x: f64, z: f64, by_m: f64) -> DVec3 {
    at(x, world.heights.ground_under(at(x, 0.0, z)) + by_m, z)
}

/// From -1 to 1 each way.
fn dice(number: i32, salt: i32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| random(IVec2::new(number, axis), salt)))
}

fn upright(position: DVec3, scale: f32) -> Placement {
    Placement { position, rotation: Quat::IDENTITY, scale }
}

fn shaped(shape: Shape) -> Body {
    Body { shape, ..Body::default() }
}

fn spawn(simulation: &mut Simulation, world: &World, kind: u32, placement: Placement, body: Body) -> ActorId {
    let id = simulation.cast.add(Actor::new(kind, placement)).unwrap();
    simulation.add_body(world, id, body).unwrap();
    id
}

/// A simulation of one body.
fn lone(world: &World, kind: u32, placement: Placement, body: Body) -> (Simulation, ActorId) {
    let mut simulation = Simulation::new(world);
    let id = spawn(&mut simulation, world, kind, placement, body);
    (simulation, id)
}

fn run(simulation: &mut Simulation, world: &World, seconds: f64) -> Vec<Event> {
    (0..(seconds / STEP_S).round() as u32).flat_map(|_| simulation.step(world)).collect()
}

fn place(simulation: &Simulation, id: ActorId) -> DVec3 {
    simulation.cast.get(id).unwrap().placement.position
}

fn edit(simulation: &mut Simulation, world: &mut World, edit: Edit) {
    world.apply(edit).unwrap();
    let dirty = world.take_dirty();
    simulation.follow(world, &dirty);
}

/// Adds a kind, and one of it with the model's origin at `position`.
fn erect(world: &mut World, prop: Prop, position: DVec3, scale: f32) -> Thing {
    let index = world.props.kinds().len();
    let thing =
        Thing::Prop(prop.placed(Object { position: position.as_vec3(), yaw_degrees: 0.0, scale, kind: index as u32 }));
    let edits = vec![Edit::PropKind { index, kind: Some(prop) }, Edit::Things(vec![Change::add(thing)])];
    world.apply(Edit::Many(edits)).unwrap();
    world.take_dirty();
    thing
}

fn plant(world: &mut World, positions: impl IntoIterator<Item = DVec3>) {
    let tree = |position: DVec3| Object { position: position.as_vec3(), yaw_degrees: 0.0, scale: 1.0, kind: 0 };
    let trees = positions.into_iter().map(tree).collect();
    world.forest = crate::world::Forest::new(vec![crate::world::edit::tests::tree_kind()], trees);
}

fn behaving(prop: Prop, solidity: Solidity, shape: Shape) -> Prop {
    let mut prop = prop;
    prop.behaviour = Behaviour { solidity, shape, clip: None };
    prop
}

/// Makes the heights of `area` all the same.
fn levelled(area: Rect, height_m: f32) -> Edit {
    Edit::Heights { area, samples: area.cells().map(|_| height_m).collect() }
}

/// How far the nearest part of a body is from the drawn ground, or how deep the deepest is. It takes the body's
/// outline from parry and the heights from the world, so it shares nothing with the contacts that it checks.
fn clearance_m(simulation: &Simulation, world: &World, id: ActorId) -> f64 {
    let solid = &simulation.bodies[&id].solid;
    let around = Rect::new(IVec2::splat(-6), IVec2::splat(13)).cells().map(|cell| {
        let aside = cell.as_vec2() / 6.0;
        Vec3::new(aside.x, -(1.05 - aside.length_squared()).max(0.0).sqrt(), aside.y).normalize()
    });
    let outline = around.flat_map(|way| {
        let own = solid.rotation.conjugate() * way;
        let ray = rapier3d::prelude::Ray::new(Vec3::ZERO, own);
        let through = own * solid.shape.cast_local_ray(&ray, f32::MAX, false).unwrap_or(0.0);
        [through, solid.shape.as_support_map().unwrap().local_support_point(own)]
    });
    let gap_m = |point: DVec3| point.y - world.heights.ground_under(point);
    let points = outline.map(|point| solid.centre + (solid.rotation * point).as_dvec3());
    let (lowest, least_m) = points.map(|point| (point, gap_m(point))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    let slope = DVec2::new(gap_m(lowest + DVec3::X * 0.01) - least_m, gap_m(lowest + DVec3::Z * 0.01) - least_m) / 0.01;
    least_m / slope.length().hypot(1.0)
}

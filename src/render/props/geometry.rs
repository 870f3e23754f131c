//! All models' vertices and indices, laid out so that what is drawn together lies together.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::{Vec3, Vec4};

use super::materials::Skin;
use crate::math::Aabb;
use crate::render::layouts::{Gate, PropVertex};
use crate::render::objects::card_indices;
use crate::world::props::{Cone, Material, Model, Opening, Prop, Shard, Vertex};

/// Furniture seldom fills its room, so the eye counts as inside from this far around it, if it is within the model.
const ROOM_MARGIN_M: f64 = 3.0;

/// Triangles of one skin that are drawn or skipped together.
pub struct Run {
    pub skin: usize,
    pub elements: Range<u32>,
    pub interior: Option<usize>,
    pub cone: Option<Cone>,
}

pub struct Geometry {
    pub vertices: Vec<PropVertex>,
    pub indices: Vec<u32>,
    pub skins: Vec<Skin>,
    /// By kind and level, in the order of their interiors and then of their skins.
    pub runs: Vec<Vec<Vec<Run>>>,
}

impl Geometry {
    pub fn new(props: &[Prop]) -> Self {
        let mut geometry = Self { vertices: Vec::new(), indices: card_indices(), skins: Vec::new(), runs: Vec::new() };
        props.iter().for_each(|prop| geometry.add(prop));
        geometry
    }

    fn add(&mut self, Prop { model, levels, .. }: &Prop) {
        // Each mesh's skin and first vertex.
        let meshes = Vec::from_iter(model.meshes.iter().map(|mesh| {
            let (skin, first) = (Skin::of(mesh), self.vertices.len() as u32);
            self.vertices.extend(mesh.vertices.iter().map(|vertex| packed(vertex, &mesh.material)));
            let known = self.skins.iter().rposition(|known| *known == skin);
            self.skins.extend(known.is_none().then_some(skin));
            (known.unwrap_or(self.skins.len() - 1), first)
        }));
        let key = |shard: &Shard| (model.meshes[shard.mesh].interior, meshes[shard.mesh].0, shard.cone.is_some());
        let runs = levels.iter().map(|level| {
            let mut shards = Vec::from_iter(&level.shards);
            shards.sort_by_key(|shard| key(shard));
            let together = shards.chunk_by(|a, b| key(a) == key(b) && a.cone.is_none());
            Vec::from_iter(together.map(|shards| {
                let (first, (interior, skin, _)) = (self.indices.len() as u32, key(shards[0]));
                shards.iter().for_each(|shard| {
                    self.indices.extend(shard.indices.iter().map(|index| index + meshes[shard.mesh].1))
                });
                Run { skin, elements: first..self.indices.len() as u32, interior, cone: shards[0].cone }
            }))
        });
        let runs = runs.collect();
        self.runs.push(runs);
    }
}

fn packed(&Vertex { position, normal, uvs, colour }: &Vertex, material: &Material) -> PropVertex {
    let (byte, colour) = (|value: f32| (255.0 * value).round() as u8, colour * material.colour);
    let [x, y, z] = (normal * f32::from(i16::MAX)).round().as_i16vec3().into();
    let finish = i16::from_le_bytes([material.metallic, material.roughness].map(byte));
    let colour = Vec4::from((colour.truncate().map(f32::sqrt), colour.w)).to_array().map(byte);
    PropVertex { position, uvs, colour, normal_and_finish: [x, y, z, finish] }
}

pub fn cluster_gate(Cone { centre, radius_m, axis, sine, slack_m }: Cone) -> Gate {
    Gate { centre, radius_m, axis, sine, slack_m, ..Gate::zeroed() }
}

/// An interior is drawn from within its room, and through any opening that faces the eye and is in view.
pub fn interior_gates(model: &Model, interior: usize) -> Vec<Gate> {
    let (openings, whole) = (&model.interiors[interior].openings, model.bounds());
    let meshes = model.meshes.iter().filter(|mesh| mesh.interior == Some(interior));
    let points = meshes
        .flat_map(|mesh| &mesh.vertices)
        .map(|vertex| vertex.position)
        .chain(openings.iter().map(|opening| opening.middle));
    let Aabb { min, max } = Aabb::around(points.map(Vec3::as_dvec3));
    let room =
        Aabb { min: (min - ROOM_MARGIN_M).max(whole.min).min(min), max: (max + ROOM_MARGIN_M).min(whole.max).max(max) };
    let inside =
        Gate { centre: room.centre().as_vec3(), axis: room.size().as_vec3() / 2.0, is_room: 1, ..Gate::zeroed() };
    let portal = |&Opening { middle, half_sides: [a, b], outward }: &Opening| Gate {
        centre: middle,
        radius_m: (a + b).length(),
        axis: outward,
        ..Gate::zeroed()
    };
    openings.iter().map(portal).chain([inside]).collect()
}

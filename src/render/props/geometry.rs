//! All models' vertices and indices, laid out so that what is drawn together lies together.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec4;
use rustc_hash::FxHashMap;

use super::materials::Skin;
use crate::math::Aabb;
use crate::render::layouts::{Gate, PropVertex};
use crate::render::objects::card_indices;
use crate::world::props::{Cone, Interior, Material, Mesh, Model, Opening, Prop, Shard, Vertex};

/// Triangles of one skin that are drawn or skipped together.
pub struct Run {
    pub skin: usize,
    pub elements: Range<u32>,
    pub interior: Option<usize>,
    pub cone: Option<Cone>,
}

#[derive(Default)]
pub struct Geometry {
    pub vertices: Vec<PropVertex>,
    pub indices: Vec<u32>,
    pub skins: Vec<Skin>,
    /// By kind and level, in the order of their interiors and then of their skins.
    pub runs: Vec<Vec<Vec<Run>>>,
    /// By kind.
    pub first_vertices: Vec<u32>,
}

impl Geometry {
    pub fn new(props: &[Prop]) -> Self {
        let mut geometry = Self { indices: card_indices(), ..Self::default() };
        props.iter().for_each(|prop| geometry.add(prop));
        geometry
    }

    fn add(&mut self, Prop { model, levels, .. }: &Prop) {
        self.first_vertices.push(self.vertices.len() as u32);
        let mut skin_numbers = FxHashMap::default();
        // Each mesh's skin and first vertex.
        let meshes = Vec::from_iter(model.meshes.iter().map(|mesh| {
            let (skin, first) = (Skin::of(mesh), self.vertices.len() as u32);
            self.vertices.extend(mesh.vertices.iter().map(|vertex| packed(vertex, &mesh.material)));
            let number = skin_numbers.entry((Arc::as_ptr(&mesh.material), skin.has_solid)).or_insert_with(|| {
                let known = self.skins.iter().rposition(|known| *known == skin);
                self.skins.extend(known.is_none().then_some(skin));
                known.unwrap_or(self.skins.len() - 1)
            });
            (*number, first)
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

/// For each interior. It is drawn from within its room, and through any opening that faces the eye and is in view.
pub fn interior_gates(model: &Model) -> Vec<Vec<Gate>> {
    let around = |mesh: &Mesh| Aabb::around(mesh.vertices.iter().map(|vertex| vertex.position.as_dvec3()));
    let Some(whole) = model.meshes.iter().filter(|_| !model.interiors.is_empty()).map(around).reduce(Aabb::hull) else {
        return Vec::new();
    };
    let openings =
        |interior: &Interior| Aabb::around(interior.openings.iter().map(|opening| opening.middle.as_dvec3()));
    let mut rooms = Vec::from_iter(model.interiors.iter().map(openings));
    for mesh in &model.meshes {
        mesh.interior.into_iter().for_each(|interior| rooms[interior] = rooms[interior].hull(around(mesh)));
    }
    let gates = |(interior, furnished): (&Interior, Aabb)| {
        // Furniture seldom fills its room. The only interior has the whole model, and one of many as much again each way.
        let margin_m = if model.interiors.len() == 1 { f64::INFINITY } else { furnished.size().max_element() };
        let room =
            Aabb { min: (furnished.min - margin_m).max(whole.min), max: (furnished.max + margin_m).min(whole.max) }
                .hull(furnished);
        let inside =
            Gate { centre: room.centre().as_vec3(), axis: room.size().as_vec3() / 2.0, is_room: 1, ..Gate::zeroed() };
        let portal = |&Opening { middle, half_sides: [a, b], outward }: &Opening| Gate {
            centre: middle,
            radius_m: (a + b).length(),
            axis: outward,
            ..Gate::zeroed()
        };
        interior.openings.iter().map(portal).chain([inside]).collect()
    };
    model.interiors.iter().zip(rooms).map(gates).collect()
}

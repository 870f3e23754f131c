//! The objects of a world that are not trees: models, each with its levels of detail.

mod behaviour;
mod clusters;
mod levels;

use std::sync::Arc;

use glam::{DQuat, DVec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

pub use behaviour::{Behaviour, Shape, Solidity};
pub use clusters::Cone;
pub use levels::{Level, Shard};

use super::population::{Extent, Kind, Object, Population};
pub use crate::formats::models::rig::{Clip, Curve, Mix, Rig, SkinVertex, Strand};
pub use crate::formats::models::{Alpha, Image, Interior, Material, Mesh, Model, Opening, Texture, Vertex, Wrap};
use crate::math::Aabb;

/// A model whose middle lies this share of its size from its axis is moved there, so that its extent fits it.
const OFF_CENTRE: f64 = 0.15;

/// A world's models, other than its trees.
pub type Props = Population<Prop>;

/// A kind of prop: a model, made ready to be placed many times.
#[derive(Clone)]
pub struct Prop {
    /// What tables and the palette call it.
    pub name: String,
    /// At full detail.
    pub model: Arc<Model>,
    /// From the model itself to the coarsest.
    pub levels: Arc<[Level]>,
    /// How its objects collide, and what they play.
    pub behaviour: Behaviour,
    extent: Extent,
    /// No mix of its clips takes it further from its origin.
    mixed_reach_m: f32,
}

impl Prop {
    /// Builds its levels of detail. A model that lies well off its upright axis is moved onto it.
    pub fn new(mut model: Arc<Model>) -> Self {
        let whole = model.bounds();
        let aside = (whole.centre() - model.origin).with_y(0.0).as_vec3();
        if f64::from(aside.length()) > OFF_CENTRE * whole.size().max_element() {
            let Model { meshes, interiors, origin, rig, .. } = Arc::make_mut(&mut model);
            meshes.iter_mut().flat_map(|mesh| &mut mesh.vertices).for_each(|vertex| vertex.position -= aside);
            interiors
                .iter_mut()
                .flat_map(|interior| &mut interior.openings)
                .for_each(|opening| opening.middle -= aside);
            rig.iter_mut().for_each(|rig| Arc::make_mut(rig).shift(-aside.as_dvec3()));
            *origin += aside.as_dvec3();
        }
        let (bounds, points) = (
            Aabb { min: whole.min - model.origin, max: whole.max - model.origin },
            model.meshes.iter().flat_map(|mesh| &mesh.vertices),
        );
        let reach_m = points.map(|vertex| vertex.position.xz().length()).fold(1e-6, f32::max);
        let (low_m, high_m, size_m) =
            (bounds.min.y as f32, bounds.max.y as f32, (bounds.size().max_element() as f32).max(1e-6));
        let mixed_reach_m = model.rig.as_ref().map_or(0.0, |rig| rig.reach_m());
        let mut extent = Extent { reach_m, low_m, high_m, size_m, nearer_m: 0.0 };
        model.rig.iter().for_each(|rig| widen(&mut extent, rig, mixed_reach_m));
        extent.nearer_m = extent.reach_m.hypot((extent.high_m - extent.low_m) / 2.0);
        let behaviour = Behaviour { clip: model.rig.as_ref().map(|_| 0), ..Behaviour::default() };
        let (levels, mixed_reach_m) = (levels::of(&model, size_m).into(), mixed_reach_m as f32);
        Self { name: String::new(), levels, behaviour, model, extent, mixed_reach_m }
    }

    /// Empty for a model with no rig.
    pub fn clips(&self) -> &[Clip] {
        self.model.rig.as_ref().map_or(&[], |rig| &rig.clips)
    }

    /// A model without clips has no bones.
    pub fn bone_names(&self) -> &[String] {
        self.model.rig.as_ref().map_or(&[], |rig| &rig.bone_names)
    }

    /// The clip that its objects play.
    pub fn playing(&self) -> Option<&Clip> {
        self.clips().get(self.behaviour.clip? as usize)
    }

    /// Its extent holds each clip. A cross-fade may leave that, but stays this near its origin.
    pub fn mixed_reach_m(&self) -> f32 {
        self.mixed_reach_m
    }

    /// With its name replaced.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// From an object that stands at the origin of the model's file to one that stands at this prop's.
    pub fn placed(&self, object: Object) -> Object {
        let shift = DQuat::from_rotation_y(f64::from(object.yaw_degrees).to_radians())
            * self.model.origin
            * f64::from(object.scale);
        Object { position: (object.position.as_dvec3() + shift).as_vec3(), ..object }
    }

    /// About how much memory it takes. A picture counts once for each material that uses it.
    pub fn bytes(&self) -> usize {
        let (meshes, mut materials) = (&self.model.meshes, FxHashSet::default());
        let own = meshes.iter().map(|mesh| &mesh.material).filter(|material| materials.insert(Arc::as_ptr(material)));
        let textures = own
            .flat_map(|material| {
                [
                    &material.colour_map,
                    &material.finish_map,
                    &material.normal_map,
                    &material.occlusion_map,
                    &material.emissive_map,
                ]
            })
            .flatten();
        let shards = self.levels.iter().flat_map(|level| &level.shards);
        textures.map(|texture| texture.image.pixels.len()).sum::<usize>()
            + meshes.iter().map(|mesh| size_of_val(&mesh.vertices[..]) + size_of_val(&mesh.indices[..])).sum::<usize>()
            + shards.map(|shard| size_of_val(&shard.indices[..])).sum::<usize>()
            + self.model.rig.as_ref().map_or(0, |rig| rig.bytes())
    }

    /// The share of its surface whose material is like this.
    pub fn share_of_area(&self, is_like: impl Fn(&Material) -> bool) -> f32 {
        let areas = self.model.meshes.iter().map(|mesh| (clusters::area(mesh), is_like(&mesh.material)));
        let (part, all) = areas
            .fold((0.0, 1e-30), |(part, all), (area, counts)| (part + if counts { area } else { 0.0 }, all + area));
        part / all
    }
}

/// To hold every pose of every clip, none of which is further than `far_m` from the origin.
fn widen(Extent { reach_m, low_m, high_m, size_m, .. }: &mut Extent, rig: &Rig, far_m: f64) {
    let swept @ Aabb { min, max } = rig.swept().unwrap_or(Aabb { min: DVec3::splat(-far_m), max: DVec3::splat(far_m) });
    *reach_m = reach_m.max(min.abs().max(max.abs()).xz().length().min(far_m) as f32);
    (*low_m, *high_m) = (low_m.min(min.y as f32), high_m.max(max.y as f32));
    // What a clip grows from nothing must not be left out as too small to see.
    *size_m = size_m.max(swept.size().max_element() as f32 / 8.0);
}

impl Kind for Prop {
    fn extent(&self) -> Extent {
        self.extent
    }
}

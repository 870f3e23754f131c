//! What stands or lies in a world. Things are addressed by value, so they need no ids.

use glam::{DVec3, Mat3};

use crate::math::Aabb;
use crate::world::decals::Decal;
use crate::world::population::{Kind, Population};
use crate::world::{Object, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Tree(Object),
    Prop(Object),
    Decal(Decal),
}

/// Adds, removes or replaces a thing. One whose `before` is not in the world does nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub before: Option<Thing>,
    pub after: Option<Thing>,
}

impl Thing {
    pub fn position(&self) -> DVec3 {
        match self {
            Self::Tree(object) | Self::Prop(object) => object.position.as_dvec3(),
            Self::Decal(decal) => decal.position,
        }
    }

    pub fn moved_to(self, position: DVec3) -> Self {
        match self {
            Self::Tree(object) => Self::Tree(Object { position: position.as_vec3(), ..object }),
            Self::Prop(object) => Self::Prop(Object { position: position.as_vec3(), ..object }),
            Self::Decal(decal) => Self::Decal(Decal { position, ..decal }),
        }
    }

    /// Only its position, if the world has no such kind.
    pub fn bounds(&self, world: &World) -> Aabb {
        fn among<K: Kind>(population: &Population<K>, object: &Object) -> Option<Aabb> {
            Some(object.bounds(&population.kinds().get(object.kind as usize)?.extent()))
        }
        let bounds = match self {
            Self::Tree(object) => among(&world.forest, object),
            Self::Prop(object) => among(&world.props, object),
            Self::Decal(Decal { position, rotation, size_m, .. }) => {
                let reach = (Mat3::from_quat(*rotation).abs() * *size_m / 2.0).as_dvec3();
                Some(Aabb { min: *position - reach, max: *position + reach })
            }
        };
        bounds.unwrap_or(Aabb { min: self.position(), max: self.position() })
    }

    /// That of its kind or picture.
    pub fn name<'a>(&self, world: &'a World) -> &'a str {
        let (name, otherwise) = match self {
            Self::Tree(object) => (world.forest.kinds().get(object.kind as usize).map(|kind| &kind.name), "tree"),
            Self::Prop(object) => (world.props.kinds().get(object.kind as usize).map(|kind| &kind.name), "prop"),
            Self::Decal(decal) => (world.decals.pictures.get(decal.picture as usize).map(|own| &own.name), "decal"),
        };
        name.filter(|name| !name.is_empty()).map_or(otherwise, String::as_str)
    }
}

impl Change {
    pub fn add(thing: Thing) -> Self {
        Self { before: None, after: Some(thing) }
    }

    pub fn remove(thing: Thing) -> Self {
        Self { before: Some(thing), after: None }
    }

    pub fn replace(before: Thing, after: Thing) -> Self {
        Self { before: Some(before), after: Some(after) }
    }

    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before }
    }
}

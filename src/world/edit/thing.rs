//! What stands or lies in a world. Things are addressed by value, so they need no ids.

use glam::{DVec3, Mat3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::math::Aabb;
use crate::world::decals::Decal;
use crate::world::population::{Kind, Population};
use crate::world::{Object, World};

/// A thing stands on the ground if its bounds come this near to it.
const TOUCH_M: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Tree(Object),
    Prop(Object),
    Decal(Decal),
}

/// Adds or removes a thing, or replaces it by one of its sort. One whose `before` is not in the world does nothing.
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

    /// Whether ground of this height touches it, and so carries it along.
    pub(super) fn stands_on(&self, world: &World, ground_m: f64) -> bool {
        let bounds = self.bounds(world);
        (bounds.min.y - TOUCH_M..=bounds.max.y + TOUCH_M).contains(&ground_m)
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
}

/// Finds things in a list by value, each only once.
#[derive(Clone, Default)]
pub(super) struct Places(FxHashMap<[u64; 2], Vec<usize>>);

impl Places {
    pub fn of(things: impl Iterator<Item = Option<Thing>>) -> Self {
        let mut places = Self::default();
        things.enumerate().for_each(|(index, thing)| places.add(thing, index));
        places
    }

    pub fn add(&mut self, thing: Option<Thing>, index: usize) {
        if let Some(thing) = thing {
            self.0.entry(Self::key(&thing)).or_default().push(index);
        }
    }

    /// Of those that stand where `thing` does on the map.
    pub fn near(&self, thing: &Thing) -> &[usize] {
        self.0.get(&Self::key(thing)).map_or(&[], Vec::as_slice)
    }

    pub fn take(&mut self, thing: &Thing, thing_at: impl Fn(usize) -> Option<Thing>) -> Option<usize> {
        let indices = self.0.get_mut(&Self::key(thing))?;
        let found = indices.swap_remove(indices.iter().position(|&index| thing_at(index) == Some(*thing))?);
        if indices.is_empty() {
            self.0.remove(&Self::key(thing));
        }
        Some(found)
    }

    /// Adding zero makes the two zeros alike, and the low bits of what was once single precision are all zero.
    fn key(thing: &Thing) -> [u64; 2] {
        (thing.position().xz() + 0.0).to_array().map(|along| along.to_bits().rotate_right(29))
    }
}

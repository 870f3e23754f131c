//! What stands or lies in a world. Things are addressed by value, so they need no ids.

use glam::{DVec3, Mat3, Vec3Swizzles};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::math::Aabb;
use crate::world::decals::{Decal, DecalKind};
use crate::world::population::{Kind, Population};
use crate::world::{Object, World};

/// A thing stands on the ground if its bounds come this near to it.
const TOUCH_M: f64 = 0.5;

/// One placed thing. It has no id, and is found by its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    /// Its `kind` is one of the forest's.
    Tree(Object),
    /// Its `kind` is one of the props'.
    Prop(Object),
    /// With no kind, but a picture.
    Decal(Decal),
}

/// Adds or removes a thing, or replaces it by one of its sort. One whose `before` is not in the world does nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// `None` adds.
    pub before: Option<Thing>,
    /// `None` removes.
    pub after: Option<Thing>,
}

impl Thing {
    /// An object's origin, or the middle of a decal's box.
    pub fn position(&self) -> DVec3 {
        match self {
            Self::Tree(object) | Self::Prop(object) => object.position.as_dvec3(),
            Self::Decal(decal) => decal.position,
        }
    }

    /// Turned and sized as before. An object's position is rounded to `f32`.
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

    /// Of all but its height. Equal things have equal digests.
    pub(super) fn digest(&self) -> u128 {
        let mut numbers = [0.0; 16];
        let used = match *self {
            Self::Tree(object) | Self::Prop(object) => {
                let sort = u8::from(matches!(self, Self::Tree(_)));
                numbers[2..6].copy_from_slice(&[
                    object.yaw_degrees.into(),
                    object.scale.into(),
                    object.kind.into(),
                    sort.into(),
                ]);
                6
            }
            Self::Decal(Decal { rotation, size_m, picture, colour, kind, .. }) => {
                rotation.as_dquat().write_to_slice(&mut numbers[2..]);
                size_m.as_dvec3().write_to_slice(&mut numbers[6..]);
                colour.as_dvec3().write_to_slice(&mut numbers[9..]);
                numbers[12] = picture.into();
                numbers[13] = match kind {
                    DecalKind::Paint => -1.0,
                    DecalKind::Mark => -2.0,
                    DecalKind::Light { lux } => lux.into(),
                };
                14
            }
        };
        self.position().xz().write_to_slice(&mut numbers);
        // Adding zero makes the two zeros alike.
        xxh3_128(bytemuck::cast_slice(&numbers.map(|number| number + 0.0)[..used]))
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
    /// With no `before`.
    pub fn add(thing: Thing) -> Self {
        Self { before: None, after: Some(thing) }
    }

    /// With no `after`.
    pub fn remove(thing: Thing) -> Self {
        Self { before: Some(thing), after: None }
    }

    /// Both must be of one sort: trees, props or decals.
    pub fn replace(before: Thing, after: Thing) -> Self {
        Self { before: Some(before), after: Some(after) }
    }
}

/// Finds things in a list by value, each only once.
#[derive(Clone, Default)]
pub(super) struct Places(FxHashMap<(u128, u64), Vec<usize>>);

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

    pub fn take(&mut self, thing: &Thing, thing_at: impl Fn(usize) -> Option<Thing>) -> Option<usize> {
        let indices = self.0.get_mut(&Self::key(thing))?;
        let found = indices.swap_remove(indices.iter().position(|&index| thing_at(index) == Some(*thing))?);
        if indices.is_empty() {
            self.0.remove(&Self::key(thing));
        }
        Some(found)
    }

    fn key(thing: &Thing) -> (u128, u64) {
        (thing.digest(), (thing.position().y + 0.0).to_bits())
    }
}

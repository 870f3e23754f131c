//! Finding and changing a few objects among many, without sorting them all again.

use std::sync::Arc;

use glam::{DVec2, Vec3Swizzles};
use parking_lot::Mutex;

use super::{Extent, Kind, Object, Population, STAND_OBJECTS, Stand};
use crate::math::Aabb;
use crate::world::Shared;

/// A stand is sorted anew once one half has this many times the objects of the other.
const MAX_IMBALANCE: usize = 8;

/// The renderer holds the last frame's list, so each frame of a stroke would copy all of it. Two lists take turns.
#[derive(Clone, Default)]
pub(super) struct List {
    pub objects: Arc<Vec<Object>>,
    /// An earlier list, for the first clone that needs it.
    spare: Arc<Mutex<Option<Arc<Vec<Object>>>>>,
    /// Where it differs.
    stale: Shared<Vec<usize>>,
}

impl List {
    pub fn new(objects: Vec<Object>) -> Self {
        Self { objects: objects.into(), ..Self::default() }
    }

    fn write(&mut self, changes: &[(usize, Object)]) {
        if Arc::get_mut(&mut self.objects).is_none() {
            let spare = self.spare.lock().take().and_then(Arc::into_inner);
            let own = spare.map_or_else(
                || self.objects.to_vec(),
                |mut spare| {
                    self.stale.iter().for_each(|&index| spare[index] = self.objects[index]);
                    spare
                },
            );
            let earlier = std::mem::replace(self, Self::new(own));
            self.spare = Arc::new(Some(earlier.objects).into());
        }
        let objects = Arc::make_mut(&mut self.objects);
        changes.iter().for_each(|&(index, object)| objects[index] = object);
        self.stale.extend(changes.iter().map(|&(index, _)| index));
        if self.stale.len() > objects.len() / 4 {
            (self.spare, self.stale) = Default::default();
        }
    }
}

impl<K: Kind> Population<K> {
    /// Each object whose bounds reach into this part of the map, with its index, and some that stand near them.
    pub fn around(&self, min_xz: DVec2, max_xz: DVec2) -> impl Iterator<Item = (usize, &Object)> {
        let mut waiting = Vec::from_iter(&self.all);
        let leaves = std::iter::from_fn(move || {
            loop {
                let Stand { objects, bounds, halves, .. } = waiting.pop()?;
                if (bounds.min.xz().cmple(max_xz) & bounds.max.xz().cmpge(min_xz)).all() {
                    match halves {
                        Some(halves) => waiting.extend(halves.iter().rev()),
                        None => return Some(objects.clone()),
                    }
                }
            }
        });
        leaves.flatten().map(|index| (index, &self.objects()[index]))
    }

    /// Each change adds an object, or removes or replaces that at an index. All that are left must have a kind.
    pub(in crate::world) fn change(&mut self, kinds: Option<Arc<[K]>>, changes: &[(Option<usize>, Option<Object>)]) {
        let earlier = self.extents.clone();
        if let Some(kinds) = kinds {
            (self.extents, self.kinds) = (kinds.iter().map(K::extent).collect(), kinds);
        }
        let in_place = changes.iter().map(|&(index, object)| {
            index.zip(object).filter(|&(index, new)| self.objects()[index].position.xz() == new.position.xz())
        });
        match in_place.collect::<Option<Vec<_>>>() {
            Some(in_place) => self.replace(in_place),
            None => self.regroup(changes),
        }
        if earlier.iter().zip(&*self.extents).any(|(then, now)| then != now) {
            *self = Self::sorted(self.kinds.clone(), self.objects().to_vec());
        }
    }

    fn replace(&mut self, mut changes: Vec<(usize, Object)>) {
        if let Some(all) = self.all.as_mut().filter(|_| !changes.is_empty()) {
            changes.sort_unstable_by_key(|&(index, _)| index);
            self.list.write(&changes);
            all.refit(&self.extents, &self.list.objects, &changes);
        }
    }

    fn regroup(&mut self, changes: &[(Option<usize>, Option<Object>)]) {
        let mut gone = Vec::from_iter(changes.iter().filter_map(|&(index, _)| index));
        let added = Vec::from_iter(changes.iter().filter_map(|&(_, object)| object));
        gone.sort_unstable();
        let new = Vec::with_capacity(self.objects().len() + added.len() - gone.len());
        let mut regrouping = Regrouping { extents: &self.extents, old: &self.list.objects, new };
        let nothing = Stand { objects: 0..0, bounds: Aabb::default(), largest_m: 0.0, halves: None };
        self.all = regrouping.stand(self.all.as_ref().unwrap_or(&nothing), &gone, added, 0);
        self.list = List::new(regrouping.new);
    }
}

impl Stand {
    /// `changed` is in order.
    fn refit(&mut self, extents: &[Extent], objects: &[Object], changed: &[(usize, Object)]) {
        match &mut self.halves {
            _ if changed.is_empty() => {}
            None => *self = Self::leaf(extents, &objects[self.objects.clone()], self.objects.start),
            Some(halves) => {
                let [a, b] = Arc::make_mut(halves);
                let (low, high) = changed.split_at(changed.partition_point(|&(index, _)| index < b.objects.start));
                a.refit(extents, objects, low);
                b.refit(extents, objects, high);
                (self.bounds, self.largest_m) = (a.bounds.hull(b.bounds), a.largest_m.max(b.largest_m));
            }
        }
    }

    fn starting_at(&self, first: usize) -> Self {
        if first == self.objects.start {
            return self.clone();
        }
        let halves =
            self.halves.as_deref().map(|[a, b]| [a.starting_at(first), b.starting_at(first + a.objects.len())]);
        Self { objects: first..first + self.objects.len(), halves: halves.map(Arc::new), ..*self }
    }
}

struct Regrouping<'a> {
    extents: &'a [Extent],
    old: &'a [Object],
    new: Vec<Object>,
}

impl Regrouping<'_> {
    /// Appends what `stand` becomes, unless that is nothing. `gone` is in order.
    fn stand(&mut self, stand: &Stand, gone: &[usize], added: Vec<Object>, axis: usize) -> Option<Stand> {
        let first = self.new.len();
        if gone.is_empty() && added.is_empty() {
            self.new.extend_from_slice(&self.old[stand.objects.clone()]);
            return Some(stand.starting_at(first));
        }
        if let Some([a, b]) = stand.halves.as_deref() {
            let (gone_a, gone_b) = gone.split_at(gone.partition_point(|&index| index < b.objects.start));
            let (to_a, to_b) = added.into_iter().partition(|object| distances(a, object) <= distances(b, object));
            let (a, b) = match (self.stand(a, gone_a, to_a, 2 - axis), self.stand(b, gone_b, to_b, 2 - axis)) {
                (Some(a), Some(b)) => (a, b),
                (a, b) => return a.or(b),
            };
            let [in_a, in_b] = [&a, &b].map(|half| half.objects.len());
            if in_a + in_b > STAND_OBJECTS && in_a.max(in_b) < MAX_IMBALANCE * in_a.min(in_b) {
                return Some(Stand::joined(a, b));
            }
        } else {
            let kept = stand.objects.clone().filter(|index| gone.binary_search(index).is_err());
            self.new.extend(kept.map(|index| self.old[index]).chain(added));
        }
        (self.new.len() > first).then(|| Stand::new(self.extents, &mut self.new[first..], first, axis))
    }
}

/// Squared, on the map: to the stand's bounds, and to their centre.
fn distances(Stand { bounds, .. }: &Stand, object: &Object) -> [f64; 2] {
    let xz = object.position.xz().as_dvec2();
    [xz.clamp(bounds.min.xz(), bounds.max.xz()), bounds.centre().xz()].map(|to| to.distance_squared(xz))
}

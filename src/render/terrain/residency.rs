//! Which tile is in which slot of the pool, and which to bring in next. No Vulkan call is made here.
//!
//! The slots in use are always the first ones, so that the pool's memory can grow and shrink at its end.

use rustc_hash::FxHashMap;

use super::tile::{QuadrantBounds, TileKey};
use crate::world::Heights;

/// A tile that no view has wanted for this many frames gives up its slot.
const STALE_FRAMES: u64 = 120;

/// What an edit has left to do to a tile in the pool. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Repair {
    /// An ancestor has changed, from which its baked ground takes a little.
    Bake,
    Paint,
    Heights,
}

struct Known {
    quadrants: [Option<QuadrantBounds>; 4],
    /// Whether they were made without samples that would have tightened them, which were still on the disk.
    is_rough: bool,
    slot: Option<u32>,
    repair: Option<Repair>,
    /// The last frame in which a view wanted it.
    wanted: u64,
}

/// A tile to make in this frame.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub key: TileKey,
    pub slot: u32,
    pub parent_slot: Option<u32>,
}

pub struct Residency {
    known: FxHashMap<TileKey, Known>,
    slots: Vec<TileKey>,
    capacity: usize,
    frame: u64,
    wanted_count: usize,
    missing: Vec<TileKey>,
    /// In this frame.
    pub has_rough_bounds: bool,
}

impl Residency {
    pub fn new(capacity: usize) -> Self {
        Self {
            known: FxHashMap::default(),
            slots: Vec::new(),
            capacity,
            frame: 1,
            wanted_count: 0,
            missing: Vec::new(),
            has_rough_bounds: false,
        }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn held(&self) -> usize {
        self.slots.len()
    }

    /// By the views of this frame.
    pub fn wanted(&self) -> usize {
        self.wanted_count
    }

    pub fn begin_frame(&mut self) {
        if self.known.len() > 8 * self.capacity() {
            self.known.retain(|_, known| known.slot.is_some() || known.wanted == self.frame);
        }
        self.frame += 1;
        (self.wanted_count, self.has_rough_bounds) = (0, false);
        self.missing.clear();
    }

    pub fn quadrants(&mut self, heights: &Heights, key: TileKey) -> &[Option<QuadrantBounds>; 4] {
        &self.get_to_know(heights, key).quadrants
    }

    fn get_to_know(&mut self, heights: &Heights, key: TileKey) -> &mut Known {
        let known = self.known.entry(key).or_insert(Known {
            quadrants: [None; 4],
            is_rough: true,
            slot: None,
            repair: None,
            wanted: 0,
        });
        if known.is_rough {
            known.is_rough = key.level < 0 && !heights.fetch(key.level, key.samples());
            known.quadrants = key.quadrants(heights);
            self.has_rough_bounds |= known.is_rough;
        }
        known
    }

    pub fn slot(&self, key: TileKey) -> Option<u32> {
        self.known.get(&key)?.slot
    }

    pub fn is_wanted(&self, key: TileKey) -> bool {
        self.known.get(&key).is_some_and(|known| known.wanted == self.frame)
    }

    /// How many more tiles this frame's views may want.
    pub fn room(&self) -> usize {
        self.capacity - self.wanted_count
    }

    /// Keeps a tile in the pool for this frame, or queues it.
    pub fn want(&mut self, heights: &Heights, key: TileKey) {
        let frame = self.frame;
        let known = self.get_to_know(heights, key);
        if std::mem::replace(&mut known.wanted, frame) != frame {
            let is_missing = known.slot.is_none();
            self.missing.extend(is_missing.then_some(key));
            self.wanted_count += 1;
        }
    }

    /// Gives slots to at most `budget` missing tiles, in the order in which they were wanted. A tile is made from its
    /// parent, so it waits until the frame after. If the pool cannot `grow_to` so many slots, it is as large as it gets.
    pub fn admit(
        &mut self,
        root: TileKey,
        budget: usize,
        is_at_hand: impl Fn(&TileKey) -> bool,
        mut grow_to: impl FnMut(usize) -> bool,
    ) -> Vec<Arrival> {
        let can_be_made = |key: &TileKey| *key == root || self.slot(key.parent()).is_some();
        let keys = Vec::from_iter(self.missing.iter().copied().filter(can_be_made).filter(is_at_hand).take(budget));
        let admit = |key: TileKey| {
            let slot = self.first_stale().or_else(|| {
                if self.held() < self.capacity && !grow_to(self.held() + 1) {
                    self.capacity = self.held();
                }
                let least_recent = || (0..self.held()).min_by_key(|&slot| self.last_wanted(slot));
                (self.held() < self.capacity)
                    .then_some(self.held())
                    .or_else(|| least_recent().filter(|&slot| self.last_wanted(slot) < self.frame))
            })?;
            Some(self.place(key, slot))
        };
        keys.into_iter().filter_map(admit).collect()
    }

    /// Gives up the last slots while there are stale ones, for a frame in which no tile is missing. It stops at a tile
    /// that is wanted, which must be made again in its new slot.
    pub fn shrink(&mut self) -> Option<Arrival> {
        while let Some(stale) = self.first_stale().filter(|_| self.missing.is_empty()) {
            let key = self.slots.pop().expect("a slot is stale");
            self.known.get_mut(&key).expect("tenants stay known").slot = None;
            if self.is_wanted(key) {
                return Some(self.place(key, stale));
            }
        }
        None
    }

    pub fn spoil(&mut self, repair_of: impl Fn(TileKey) -> Option<Repair>) {
        for (key, known) in &mut self.known {
            let repair = repair_of(*key);
            known.is_rough |= repair == Some(Repair::Heights);
            if repair > known.repair {
                known.repair = repair;
            }
        }
    }

    /// The wanted tiles that edits have spoilt, parents first. Those that need only baking count against `budget`.
    pub fn take_repairs(&mut self, mut budget: usize) -> Vec<(Repair, Arrival)> {
        let spoilt = self
            .slots
            .iter()
            .filter_map(|key| Some((*key, self.known[key].repair?)))
            .filter(|(key, _)| self.is_wanted(*key));
        let mut spoilt = Vec::from_iter(spoilt);
        spoilt.sort_by_key(|(key, _)| -key.level);
        let mut repairs = Vec::new();
        for (key, repair) in spoilt {
            if repair == Repair::Bake && budget == 0 {
                continue;
            }
            budget -= usize::from(repair == Repair::Bake);
            let arrival =
                Arrival { key, slot: self.slot(key).expect("it is a tenant"), parent_slot: self.slot(key.parent()) };
            self.note_made(key);
            repairs.push((repair, arrival));
        }
        repairs
    }

    /// A tile that was baked from a spoilt parent must be baked again after it.
    fn note_made(&mut self, key: TileKey) {
        let inherited = self.known.get(&key.parent()).and_then(|parent| parent.repair).map(|_| Repair::Bake);
        self.known.get_mut(&key).expect("tenants stay known").repair = inherited;
    }

    fn last_wanted(&self, slot: usize) -> u64 {
        self.known[&self.slots[slot]].wanted
    }

    fn first_stale(&self) -> Option<usize> {
        (0..self.held()).find(|&slot| self.last_wanted(slot) + STALE_FRAMES < self.frame)
    }

    fn place(&mut self, key: TileKey, slot: usize) -> Arrival {
        match self.slots.get_mut(slot) {
            Some(tenant) => {
                self.known.get_mut(&std::mem::replace(tenant, key)).expect("tenants stay known").slot = None
            }
            None => self.slots.push(key),
        }
        self.known.get_mut(&key).expect("wanted tiles stay known").slot = Some(slot as u32);
        self.note_made(key);
        Arrival { key, slot: slot as u32, parent_slot: self.slot(key.parent()) }
    }
}

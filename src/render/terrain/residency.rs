//! Which tile is in which slot of the pool, and which to bring in next. No Vulkan call is made here.

use rustc_hash::FxHashMap;

use super::tile::{QuadrantBounds, TileKey};
use crate::world::Heights;

struct Known {
    quadrants: [Option<QuadrantBounds>; 4],
    slot: Option<u32>,
    /// The last frame in which a view wanted it.
    wanted: u64,
}

/// A tile to make in this frame.
pub struct Arrival {
    pub key: TileKey,
    pub slot: u32,
    pub parent_slot: Option<u32>,
}

pub struct Residency {
    known: FxHashMap<TileKey, Known>,
    slots: Vec<Option<TileKey>>,
    frame: u64,
    wanted_count: usize,
    missing: Vec<TileKey>,
}

impl Residency {
    pub fn new(capacity: usize) -> Self {
        Self {
            known: FxHashMap::default(),
            slots: vec![None; capacity],
            frame: 1,
            wanted_count: 0,
            missing: Vec::new(),
        }
    }

    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    pub fn begin_frame(&mut self) {
        if self.known.len() > 8 * self.capacity() {
            self.known.retain(|_, known| known.slot.is_some() || known.wanted == self.frame);
        }
        self.frame += 1;
        self.wanted_count = 0;
        self.missing.clear();
    }

    pub fn quadrants(&mut self, heights: &Heights, key: TileKey) -> &[Option<QuadrantBounds>; 4] {
        &self.get_to_know(heights, key).quadrants
    }

    fn get_to_know(&mut self, heights: &Heights, key: TileKey) -> &mut Known {
        self.known.entry(key).or_insert_with(|| Known { quadrants: key.quadrants(heights), slot: None, wanted: 0 })
    }

    pub fn slot(&self, key: TileKey) -> Option<u32> {
        self.known.get(&key)?.slot
    }

    pub fn is_wanted(&self, key: TileKey) -> bool {
        self.known.get(&key).is_some_and(|known| known.wanted == self.frame)
    }

    /// How many more tiles this frame's views may want.
    pub fn room(&self) -> usize {
        self.capacity() - self.wanted_count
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

    /// Gives slots to at most `budget` missing tiles, in the order in which they were wanted, evicting the tiles that
    /// have gone unwanted for longest. A tile is made from its parent, so it waits until the frame after.
    pub fn admit(&mut self, root: TileKey, budget: usize) -> Vec<Arrival> {
        let can_be_made = |key: &TileKey| *key == root || self.slot(key.parent()).is_some();
        let keys = Vec::from_iter(self.missing.iter().copied().filter(can_be_made).take(budget));
        let admit = |key: TileKey| {
            let last_wanted = |slot: &usize| self.slots[*slot].map_or(0, |tenant| self.known[&tenant].wanted);
            let slot = (0..self.capacity()).min_by_key(last_wanted).expect("the pool has slots");
            assert!(last_wanted(&slot) < self.frame, "views want no more tiles than there is room for");
            if let Some(evicted) = self.slots[slot].replace(key) {
                self.known.get_mut(&evicted).expect("tenants stay known").slot = None;
            }
            self.known.get_mut(&key).expect("wanted tiles stay known").slot = Some(slot as u32);
            Arrival { key, slot: slot as u32, parent_slot: self.slot(key.parent()) }
        };
        keys.into_iter().map(admit).collect()
    }
}

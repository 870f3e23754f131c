//! The world as a script has left it so far.
//!
//! Heights and changes to things wait until something needs them. So a script that only writes has its edit applied
//! once, to the real world, and many objects cost one copy of the list and not one each.

use std::mem::take;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DVec2, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::ledger::CHANGE_BYTES;
use crate::world::decals::MAX_DECALS;
use crate::world::edit::Patch;
use crate::world::population::MAX_OBJECTS;
use crate::world::{Change, Dirty, Edit, Thing, World};

/// A search looks at this many waiting changes, and applies them if there are more.
const MAX_SEARCHED_CHANGES: usize = 1024;

/// A thing, and where it waits if the script has just placed or moved it.
#[derive(Clone, Copy)]
pub struct Mark {
    pub thing: Thing,
    /// The number of the queue, and the place in it.
    slot: Option<(u64, usize)>,
}

pub struct Draft {
    world: Arc<World>,
    /// Of what has been applied.
    inverse: Patch,
    /// At most one of these two holds anything.
    heights: Option<Edit>,
    queue: Vec<Change>,
    queue_number: u64,
    /// The sorts and indices of the things that the queue replaces.
    taken: FxHashSet<(usize, usize)>,
    /// How many of each sort the queue adds.
    added: [isize; 3],
    applied_changes: usize,
}

impl From<Thing> for Mark {
    fn from(thing: Thing) -> Self {
        Self { thing, slot: None }
    }
}

/// Tree, prop or decal.
pub fn sort_of(thing: &Thing) -> usize {
    match thing {
        Thing::Tree(_) => 0,
        Thing::Prop(_) => 1,
        Thing::Decal(_) => 2,
    }
}

pub fn census(world: &World) -> [usize; 3] {
    [world.forest.objects().len(), world.props.objects().len(), world.decals.placed.len()]
}

impl Draft {
    /// `number` is that of no other draft.
    pub fn new(world: Arc<World>, number: u64) -> Self {
        let (inverse, heights, queue, taken, added) = Default::default();
        Self { world, inverse, heights, queue, queue_number: number << 24, taken, added, applied_changes: 0 }
    }

    /// Right in all but its heights and things.
    pub fn outline(&self) -> &World {
        &self.world
    }

    /// Right in all but its things.
    pub fn ground(&mut self) -> Result<&World> {
        self.heights.take().map_or(Ok(()), |edit| self.change(edit))?;
        Ok(&self.world)
    }

    pub fn whole(&mut self) -> Result<&Arc<World>> {
        self.ground()?;
        if !self.queue.is_empty() {
            let changes = take(&mut self.queue);
            (self.taken, self.added) = Default::default();
            (self.queue_number, self.applied_changes) = (self.queue_number + 1, self.applied_changes + changes.len());
            self.change(Edit::Things(changes))?;
        }
        Ok(&self.world)
    }

    /// The caller has checked new heights. `changes` is how many things the edit changes.
    pub fn apply(&mut self, edit: Edit, changes: usize) -> Result<()> {
        if matches!(edit, Edit::Heights { .. } | Edit::Things(_) | Edit::Many(_)) {
            self.whole()?;
        }
        self.applied_changes += changes;
        match edit {
            Edit::Heights { .. } => self.heights = Some(edit),
            _ => self.change(edit)?,
        }
        Ok(())
    }

    /// What has been applied since the last call.
    pub fn take_dirty(&mut self) -> Dirty {
        if self.world.dirty == Dirty::default() {
            Dirty::default()
        } else {
            Arc::make_mut(&mut self.world).take_dirty()
        }
    }

    pub fn bytes(&self) -> usize {
        let heights = if let Some(Edit::Heights { samples, .. }) = &self.heights { samples.len() } else { 0 };
        (self.queue.len() + self.applied_changes) * CHANGE_BYTES + heights * size_of::<f32>()
    }

    /// The caller has checked the thing.
    pub fn add(&mut self, thing: Thing) -> Result<Mark> {
        let sort = sort_of(&thing);
        let (most, what) = [(MAX_OBJECTS, "trees"), (MAX_OBJECTS, "props"), (MAX_DECALS, "decals")][sort];
        let count = census(self.ground()?)[sort].saturating_add_signed(self.added[sort]);
        ensure!(count < most, "there would be more than the limit of {most} {what}; remove some");
        self.added[sort] += 1;
        self.queue.push(Change::add(thing));
        Ok(Mark { thing, slot: Some((self.queue_number, self.queue.len() - 1)) })
    }

    /// The thing as it is now, when the ground may have carried it up or down.
    pub fn current(&mut self, mark: &Mark) -> Result<Option<Thing>> {
        Ok(self.locate(mark)?.map(|(thing, _)| thing))
    }

    /// With nothing, it removes the thing.
    pub fn replace(&mut self, mark: &mut Mark, after: Option<Thing>) -> Result<()> {
        let (before, place) = self.locate(mark)?.context("this is no longer in the world")?;
        let slot = place.unwrap_or_else(|index| {
            self.taken.insert((sort_of(&before), index));
            self.queue.push(Change::remove(before));
            self.queue.len() - 1
        });
        self.queue[slot].after = after;
        self.added[sort_of(&before)] -= isize::from(after.is_none());
        *mark = Mark { thing: after.unwrap_or(before), slot: Some((self.queue_number, slot)) };
        Ok(())
    }

    /// Those whose positions lie in this part of the map.
    pub fn find(&mut self, min: DVec2, max: DVec2, is_wanted: impl Fn(&Thing, &World) -> bool) -> Result<Vec<Mark>> {
        if self.queue.len() > MAX_SEARCHED_CHANGES {
            self.whole()?;
        }
        self.ground()?;
        let waiting =
            self.queue.iter().enumerate().filter_map(|(slot, change)| {
                Some(Mark { thing: change.after?, slot: Some((self.queue_number, slot)) })
            });
        let is_inside = |xz: DVec2| (xz.cmpge(min) & xz.cmple(max)).all();
        let all = self.settled(min, max, true).map(|(_, thing)| thing.into()).chain(waiting);
        Ok(all
            .filter(|mark: &Mark| is_inside(mark.thing.position().xz()) && is_wanted(&mark.thing, &self.world))
            .collect())
    }

    /// What turns the world that it began from into this one.
    pub fn into_edit(mut self) -> Result<Option<Edit>> {
        self.inverse.compact();
        let mut edits = Vec::new();
        if !self.inverse.is_empty() {
            edits.push(Arc::make_mut(&mut self.world).apply(Edit::Patch(self.inverse.into()))?);
        }
        self.queue.retain(|change| change.before != change.after);
        edits.extend(self.heights.into_iter().chain((!self.queue.is_empty()).then_some(Edit::Things(self.queue))));
        Ok(if edits.len() > 1 { Some(Edit::Many(edits)) } else { edits.pop() })
    }

    fn change(&mut self, edit: Edit) -> Result<()> {
        Arc::make_mut(&mut self.world).apply_for_patch(edit).map(|inverse| self.inverse.absorb(inverse))
    }

    /// Its slot in the queue, or else its index in the world.
    fn locate(&mut self, mark: &Mark) -> Result<Option<(Thing, Result<usize, usize>)>> {
        self.ground()?;
        if let Some((_, slot)) = mark.slot.filter(|&(number, _)| number == self.queue_number) {
            return Ok(self.queue.get(slot).and_then(|change| change.after).map(|thing| (thing, Ok(slot))));
        }
        let (position, mut nearest) = (mark.thing.position(), None::<(f64, Thing, usize)>);
        for (index, thing) in self.settled(position.xz(), position.xz(), matches!(mark.thing, Thing::Decal(_))) {
            let (own, off_m) = (thing.position(), (thing.position().y - position.y).abs());
            let is_alike = own.xz() == position.xz() && mark.thing.moved_to(own) == thing;
            if is_alike && nearest.is_none_or(|(best_m, ..)| off_m < best_m) {
                nearest = Some((off_m, thing, index));
                if off_m == 0.0 {
                    break;
                }
            }
        }
        Ok(nearest.map(|(_, thing, index)| (thing, Err(index))))
    }

    /// At least those in this part of the map that the queue leaves alone, each with its index.
    fn settled(&self, min: DVec2, max: DVec2, has_decals: bool) -> impl Iterator<Item = (usize, Thing)> {
        let trees = self.world.forest.around(min, max).map(|(index, tree)| (index, Thing::Tree(*tree)));
        let props = self.world.props.around(min, max).map(|(index, prop)| (index, Thing::Prop(*prop)));
        let decals = if has_decals { &self.world.decals.placed[..] } else { &[] };
        let all = trees.chain(props).chain(decals.iter().copied().map(Thing::Decal).enumerate());
        all.filter(|(index, thing)| !self.taken.contains(&(sort_of(thing), *index)))
    }
}

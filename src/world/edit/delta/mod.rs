//! What an edit did, in a form that can be done to a world that others have changed meanwhile.
//!
//! Heights go by how far they moved, paint by the samples that changed, and things by where they stand on the map. On
//! the world that it was taken from, a delta gives just what the edit gave, and its inverse just what there was.

mod heights;
mod kinds;
mod merge;
mod paint;
#[cfg(test)]
pub(crate) mod tests;
mod things;

pub use heights::{Rise, Rises};
pub use kinds::{Label, Listed, Swap};
pub use merge::Merger;
pub use paint::{Repaint, Repaints};
pub use things::{Moves, Placed};

use super::Patch;
use crate::math::Rect;
use crate::world::decals::DecalPicture;
use crate::world::forest::TreeKind;
use crate::world::paint::{Cover, Tint};
use crate::world::{Prop, Setting, Thing, World};

/// What a page counts as besides its samples, since each costs time.
const PAGE_BYTES: usize = 2048;

/// The difference that edits made to a world. Each pair in it is a before and an after.
#[derive(Clone, Default)]
pub struct Delta {
    /// It then leaves alone what someone else has set or painted since.
    pub(in crate::world) is_undo: bool,
    pub(in crate::world) trees: Vec<Swap<TreeKind>>,
    pub(in crate::world) props: Vec<Swap<Prop>>,
    pub(in crate::world) pictures: Vec<Swap<DecalPicture>>,
    pub(in crate::world) rises: Rises,
    pub(in crate::world) cover: Repaints<Cover>,
    pub(in crate::world) tint: Repaints<Tint>,
    pub(in crate::world) painted: Rect,
    pub(in crate::world) moves: Moves,
    pub(in crate::world) water_m: Option<[Option<f64>; 2]>,
    /// Without the view, which is each user's own.
    pub(in crate::world) setting: Option<[Setting; 2]>,
}

impl Delta {
    /// `inverse` is what the edit from `before` to `after` returned.
    pub fn between(before: &World, after: &World, inverse: &Patch) -> Self {
        let settings = [before, after].map(|world| world.setting.without_view());
        Self {
            is_undo: false,
            trees: kinds::swaps(before, after),
            props: kinds::swaps(before, after),
            pictures: kinds::swaps(before, after),
            rises: Rises::between(&before.heights, &after.heights, inverse.heights.iter().flat_map(|it| it.areas())),
            cover: Repaints::between(&before.paint.cover, &after.paint.cover),
            tint: Repaints::between(&before.paint.tint, &after.paint.tint),
            painted: inverse.painted,
            moves: Moves::between(before, after, &inverse.changes),
            water_m: Some([before.water_m, after.water_m]).filter(|[before, after]| before != after),
            setting: Some(settings).filter(|[before, after]| before != after),
        }
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.bytes() == 0 && !self.has_kinds() && self.water_m.is_none() && self.setting.is_none()
    }

    /// Whether it adds, replaces or drops a tree, a model or a picture, which takes time to pack and to prepare.
    pub fn has_kinds(&self) -> bool {
        self.trees.len() + self.props.len() + self.pictures.len() > 0
    }

    /// About how large its heights, paint and things are.
    pub fn bytes(&self) -> usize {
        self.rises.bytes() + self.cover.bytes() + self.tint.bytes() + self.moves.bytes()
    }

    /// Takes back this delta and nothing else. One that came from another machine lacks the kinds that it replaced.
    pub fn inverse(self) -> Self {
        Self {
            is_undo: !self.is_undo,
            trees: kinds::inverse(self.trees),
            props: kinds::inverse(self.props),
            pictures: kinds::inverse(self.pictures),
            rises: self.rises.inverse(),
            cover: self.cover.inverse(),
            tint: self.tint.inverse(),
            painted: self.painted,
            moves: self.moves.inverse(),
            water_m: self.water_m.map(|[before, after]| [after, before]),
            setting: self.setting.map(|[before, after]| [after, before]),
        }
    }

    /// Turns things as they were before it into what they become, but for their heights.
    pub fn track(&self, things: &mut [Thing]) {
        self.moves.track(things);
    }

    /// Whether `absorb` may be given `later`.
    pub fn can_absorb(&self, later: &Self) -> bool {
        !self.is_undo && !later.is_undo
    }

    /// Makes this do what `later` does as well.
    pub fn absorb(&mut self, later: Self) {
        self.trees.extend(later.trees);
        self.props.extend(later.props);
        self.pictures.extend(later.pictures);
        self.rises.absorb(later.rises);
        self.cover.absorb(later.cover);
        self.tint.absorb(later.tint);
        self.painted = self.painted.hull(later.painted);
        self.moves.absorb(later.moves);
        self.water_m = joined(self.water_m, later.water_m);
        self.setting = joined(self.setting, later.setting);
    }

    /// Deltas of about `most_bytes` at most, which in turn do what this does.
    pub fn into_pieces(mut self, most_bytes: usize) -> Vec<Self> {
        if self.bytes() <= most_bytes {
            return vec![self];
        }
        let blank = Self { is_undo: self.is_undo, painted: self.painted, ..Self::default() };
        let mut pieces = vec![Self {
            trees: self.trees.extract_if(.., |swap| swap.after.is_some()).collect(),
            props: self.props.extract_if(.., |swap| swap.after.is_some()).collect(),
            pictures: self.pictures.extract_if(.., |swap| swap.after.is_some()).collect(),
            ..blank.clone()
        }];
        pieces.extend(self.rises.take_pieces(most_bytes).map(|rises| Self { rises, ..blank.clone() }));
        pieces.extend(self.cover.take_pieces(most_bytes).map(|cover| Self { cover, ..blank.clone() }));
        pieces.extend(self.tint.take_pieces(most_bytes).map(|tint| Self { tint, ..blank.clone() }));
        pieces.extend(self.moves.take_pieces(most_bytes).map(|moves| Self { moves, ..blank.clone() }));
        pieces.into_iter().chain([self]).filter(|piece| !piece.is_empty()).collect()
    }

    /// Of one value that this may set.
    fn settle<T: PartialEq>(&self, now: T, before: T, after: T) -> T {
        if before == after || (self.is_undo && now != before) { now } else { after }
    }

    fn setting_over(&self, now: Setting, [before, after]: [Setting; 2]) -> Setting {
        let (sun, moment) = self.settle((now.sun, now.moment), (before.sun, before.moment), (after.sun, after.moment));
        Setting {
            sun,
            moment,
            place: self.settle(now.place, before.place, after.place),
            haze: self.settle(now.haze, before.haze, after.haze),
            clouds: self.settle(now.clouds, before.clouds, after.clouds),
            waves_m: self.settle(now.waves_m, before.waves_m, after.waves_m),
            view: now.view,
        }
    }
}

/// If someone else set the value in between, it is theirs that an undo goes back to.
fn joined<T: PartialEq>(earlier: Option<[T; 2]>, later: Option<[T; 2]>) -> Option<[T; 2]> {
    match (earlier, later) {
        (Some([first, left]), Some([found, last])) if left == found => Some([first, last]),
        (earlier, later) => later.or(earlier),
    }
}

/// Cuts `items` into runs of about `most_bytes` at most.
fn runs<T>(items: impl IntoIterator<Item = T>, most_bytes: usize, bytes: fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut runs, mut room) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let needed = bytes(&item);
        match runs.last_mut().filter(|_| needed <= room) {
            Some(run) => run.push(item),
            None => {
                runs.push(vec![item]);
                room = most_bytes;
            }
        }
        room = room.saturating_sub(needed);
    }
    runs
}

//! A sparse pyramid of shared pages, on the grid of the heights. Where a level has no page, it is the next coarser
//! level upsampled. Every page has all its ancestors.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{I64Vec2, IVec2};
use rustc_hash::FxHashMap;

use super::Texel;
use crate::math::Rect;

/// In samples.
pub const PAGE_SIDE: i32 = 64;
pub(super) const SIDE: usize = PAGE_SIDE as usize;
/// That of the heights' deepest subdivision.
pub(super) const FINEST_LEVEL: i32 = -8;

/// Row by row, or one sample if all are alike.
pub type Page<T> = Arc<[T]>;
pub(super) type Pages<T> = FxHashMap<IVec2, Page<T>>;

/// Where a page lies in its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageKey {
    /// As in the heights: below 0 it is finer than the data.
    pub level: i32,
    /// In pages.
    pub at: IVec2,
}

/// A sparse pyramid of paint, with pages only where there is some.
#[derive(Clone)]
pub struct Layer<T> {
    size: IVec2,
    pub(super) top_level: i32,
    /// From `FINEST_LEVEL` up.
    levels: Vec<Arc<Pages<T>>>,
}

impl<T: Texel> Layer<T> {
    /// `size` samples at level 0.
    pub fn new(size: IVec2, top_level: i32) -> Self {
        let top_level = top_level.clamp(0, 30);
        Self {
            size: size.max(IVec2::ONE),
            top_level,
            levels: (FINEST_LEVEL..=top_level).map(|_| Arc::default()).collect(),
        }
    }

    /// Whether it has no pages.
    pub fn is_empty(&self) -> bool {
        self.levels.iter().all(|pages| pages.is_empty())
    }

    /// Over all levels.
    pub fn page_count(&self) -> usize {
        self.levels.iter().map(|pages| pages.len()).sum()
    }

    /// The number of samples each way.
    pub fn size(&self, level: i32) -> IVec2 {
        let (cells, shift) = ((self.size - 1).as_i64vec2(), level.unsigned_abs().min(31));
        let cells = if level < 0 { cells << shift } else { (cells + ((1 << shift) - 1)) >> shift };
        cells.min(I64Vec2::splat(1 << 30)).as_ivec2() + 1
    }

    /// Whether `read` would use a page of this very level.
    pub fn has(&self, level: i32, area: Rect) -> bool {
        let Some(pages) = self.level(level).filter(|pages| !pages.is_empty() && !area.is_empty()) else { return false };
        let keys = area.clamped_to(self.size(level)).coarsened(PAGE_SIDE);
        if keys.size().as_i64vec2().element_product() <= pages.len() as i64 {
            keys.cells().any(|key| pages.contains_key(&key))
        } else {
            pages.keys().any(|&key| contains(keys, key))
        }
    }

    /// Copies the samples in `area` of `level` to `out`, row by row. Outside the map, its edge goes on.
    pub fn read(&self, level: i32, area: Rect, out: &mut [T]) {
        if area.is_empty() {
            return;
        }
        let inside = area.clamped_to(self.size(level));
        if inside == area && out.len() >= count(area) {
            return self.read_inside(level, area, out);
        }
        let samples = self.samples(level, inside);
        for (y, row) in (area.min.y..area.max.y).zip(out.chunks_exact_mut(area.size().x as usize)) {
            let from = &samples[span(inside, inside, y.clamp(inside.min.y, inside.max.y - 1))];
            let (west, rest) = row.split_at_mut(((inside.min.x - area.min.x).max(0) as usize).min(row.len() - 1));
            let (middle, east) = rest.split_at_mut(from.len());
            west.fill(from[0]);
            middle.copy_from_slice(from);
            east.fill(from[from.len() - 1]);
        }
    }

    /// In no order.
    pub fn pages(&self) -> impl Iterator<Item = (PageKey, &Page<T>)> {
        let levels = (FINEST_LEVEL..).zip(&self.levels);
        levels.flat_map(|(level, pages)| pages.iter().map(move |(&at, page)| (PageKey { level, at }, page)))
    }

    /// `None` where that level has no paint of its own.
    pub fn page(&self, key: PageKey) -> Option<&Page<T>> {
        self.page_at(key.level, key.at)
    }

    /// Leaves the other levels as they are, so the caller must keep them in step.
    pub fn set_page(&mut self, key: PageKey, page: Option<Page<T>>) -> Result<()> {
        self.check_page(key, page.as_ref())?;
        match page {
            Some(page) => self.store(key.level, key.at, page),
            None => drop(Arc::make_mut(&mut self.levels[(key.level - FINEST_LEVEL) as usize]).remove(&key.at)),
        }
        Ok(())
    }

    /// Whether both read the same on every level.
    pub fn is_like(&self, other: &Self) -> bool {
        self.changed_since(other).into_iter().all(|key| self.page_samples(key) == other.page_samples(key))
    }

    /// The pages that were added, removed or replaced.
    pub fn changed_since(&self, earlier: &Self) -> Vec<PageKey> {
        let mut changed = Vec::new();
        let levels = (FINEST_LEVEL..).zip(self.levels.iter().zip(&earlier.levels));
        for (level, (now, then)) in levels.filter(|(_, (now, then))| !Arc::ptr_eq(now, then)) {
            let new = now.iter().filter(|(at, page)| then.get(at).is_none_or(|old| !Arc::ptr_eq(old, page)));
            let gone = then.iter().filter(|(at, _)| !now.contains_key(at));
            changed.extend(new.chain(gone).map(|(&at, _)| PageKey { level, at }));
        }
        changed
    }

    pub(in crate::world) fn check_page(&self, PageKey { level, at }: PageKey, page: Option<&Page<T>>) -> Result<()> {
        // Coarser levels take in a page beyond an edge that falls between their samples.
        let keys = || Rect::new(IVec2::ZERO, self.size(level) + 1).coarsened(PAGE_SIDE);
        ensure!(self.level(level).is_some() && contains(keys(), at), "a page of paint lies off the map");
        ensure!(page.is_none_or(|page| [1, SIDE * SIDE].contains(&page.len())), "a page of paint has the wrong size");
        Ok(())
    }

    pub(super) fn samples(&self, level: i32, area: Rect) -> Vec<T> {
        let mut out = vec![T::zeroed(); count(area)];
        self.read(level, area, &mut out);
        out
    }

    pub(super) fn level(&self, level: i32) -> Option<&Pages<T>> {
        self.levels.get(usize::try_from(level.saturating_sub(FINEST_LEVEL)).ok()?).map(Arc::as_ref)
    }

    pub(super) fn page_at(&self, level: i32, key: IVec2) -> Option<&Page<T>> {
        self.level(level)?.get(&key)
    }

    pub(super) fn store(&mut self, level: i32, key: IVec2, page: Page<T>) {
        Arc::make_mut(&mut self.levels[(level - FINEST_LEVEL) as usize]).insert(key, page);
    }

    fn read_inside(&self, level: i32, area: Rect, out: &mut [T]) {
        if level > self.top_level || self.is_empty() {
            return out[..count(area)].fill(T::default());
        }
        let mut missing = Vec::new();
        for key in area.coarsened(PAGE_SIDE).cells() {
            let part = page_area(key).intersection(area);
            let rows = part.min.y..part.max.y;
            match self.page_at(level, key).map(Arc::as_ref) {
                None => missing.push(part),
                Some(&[only]) => rows.for_each(|y| out[span(area, part, y)].fill(only)),
                Some(page) => {
                    rows.for_each(|y| out[span(area, part, y)].copy_from_slice(&page[span(page_area(key), part, y)]))
                }
            }
        }
        if let Some(hull) = missing.iter().copied().reduce(Rect::hull) {
            let coarse = self.samples(level + 1, support(hull));
            missing.into_iter().for_each(|part| upsample(&coarse, support(hull), part, out, area));
        }
    }
}

/// Fills `part`, which is within one page, of the samples `out` of `area`.
fn upsample<T: Texel>(coarse: &[T], coarse_area: Rect, part: Rect, out: &mut [T], area: Rect) {
    let (from, skip) = (support(part), (part.min.x & 1) as usize);
    let row = |y| &coarse[span(coarse_area, from, y)];
    let first = row(from.min.y)[0];
    if (from.min.y..from.max.y).all(|y| is_all(row(y), first)) {
        return (part.min.y..part.max.y).for_each(|y| out[span(area, part, y)].fill(first));
    }
    let (mut north, mut south) = ([first; SIDE + 2], [first; SIDE + 2]);
    for y in from.min.y..from.max.y {
        let row = row(y);
        for ((pair, &west), &east) in south.as_chunks_mut().0.iter_mut().zip(row).zip(&row[1..]) {
            *pair = [west, T::mix([west, east], [1, 1])];
        }
        south[2 * row.len() - 2] = row[row.len() - 1];
        if 2 * y > part.min.y {
            for ((out, &north), &south) in
                out[span(area, part, 2 * y - 1)].iter_mut().zip(&north[skip..]).zip(&south[skip..])
            {
                *out = T::mix([north, south], [1, 1]);
            }
        }
        if (part.min.y..part.max.y).contains(&(2 * y)) {
            out[span(area, part, 2 * y)].copy_from_slice(&south[skip..][..part.size().x as usize]);
        }
        north = south;
    }
}

/// Without an early exit, so that it vectorises.
pub(super) fn is_all<T: Texel>(samples: &[T], value: T) -> bool {
    samples.iter().fold(true, |all, &sample| all & (sample == value))
}

/// The samples of the next coarser level that those of `area` lie on or between.
fn support(area: Rect) -> Rect {
    Rect { min: area.min >> 1, max: (area.max >> 1) + 1 }
}

/// Where row `y` of `part` is among the samples of `area`.
#[inline]
pub(super) fn span(area: Rect, part: Rect, y: i32) -> std::ops::Range<usize> {
    let start = (y - area.min.y) as usize * (area.max.x - area.min.x) as usize + (part.min.x - area.min.x) as usize;
    start..start + (part.max.x - part.min.x) as usize
}

pub(super) fn page_area(key: IVec2) -> Rect {
    Rect::new(key * PAGE_SIDE, IVec2::splat(PAGE_SIDE))
}

#[inline]
pub(super) fn contains(area: Rect, cell: IVec2) -> bool {
    (cell.cmpge(area.min) & cell.cmplt(area.max)).all()
}

fn count(area: Rect) -> usize {
    area.size().as_u64vec2().element_product() as usize
}

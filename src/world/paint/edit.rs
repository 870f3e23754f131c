//! Changing one level of a layer, and keeping the others in step.

use std::sync::Arc;

use glam::IVec2;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::{FINEST_LEVEL, PAGE_SIDE, Page, SIDE, contains, is_all, page_area, span};
use super::{Layer, PageKey, Texel};
use crate::math::Rect;

/// A bit for each sample of a page.
type Mask = [u64; SIDE];
const NOTHING: Mask = [0; SIDE];
const QUAD: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

struct Rewrite<T> {
    key: IVec2,
    page: Page<T>,
    changed: Mask,
}

impl<T: Texel> Layer<T> {
    /// Replaces each sample in `area` by `change` of its place and value. The rest of the level reads as before.
    /// Finer pages keep their detail, as `change` is also called with their values. Levels go from -8 to the top.
    pub fn edit(&mut self, level: i32, area: Rect, change: impl Fn(IVec2, T) -> T + Sync) {
        let area = area.intersection(Rect::new(IVec2::ZERO, self.size(level)));
        if !area.is_empty() && self.level(level).is_some() {
            self.edit_pages(level, area, &Vec::from_iter(area.coarsened(PAGE_SIDE).cells()), None, change);
        }
    }

    /// Like `edit`, but `change` is given the values of `under`, an earlier clone of this layer. Finer pages are
    /// changed only between the samples of `area`, so that needs a border of samples that stay as they are.
    pub fn edit_over(&mut self, under: &Self, level: i32, area: Rect, change: impl Fn(IVec2, T) -> T + Sync) {
        let area = area.intersection(Rect::new(IVec2::ZERO, self.size(level)));
        if !area.is_empty() && self.level(level).is_some() {
            self.edit_pages(level, area, &Vec::from_iter(area.coarsened(PAGE_SIDE).cells()), Some(under), change);
        }
    }

    /// All the samples of a page, whether it is held or not.
    pub(in crate::world) fn page_samples(&self, key: PageKey) -> Vec<T> {
        match self.page(key).map(Arc::as_ref) {
            Some(&[only]) => vec![only; SIDE * SIDE],
            Some(samples) => samples.to_vec(),
            None => self.samples(key.level, page_area(key.at)),
        }
    }

    /// Its ancestors are held too from now on, as they read.
    pub(in crate::world) fn hold_page(&mut self, PageKey { level, at }: PageKey, samples: &[T]) {
        self.store(level, at, page_of(samples));
        for (coarser, at) in (level + 1..=self.top_level).map(|coarser| (coarser, at >> (coarser - level).min(31))) {
            if self.page_at(coarser, at).is_none() {
                self.store(coarser, at, page_of(&self.samples(coarser, page_area(at))));
            }
        }
    }

    /// Only if it has no finer pages, and the layer reads the same without it.
    pub(in crate::world) fn release_page(&mut self, key @ PageKey { level, at }: PageKey) {
        let (page, shown) = (self.page(key).cloned(), self.samples(level, page_area(at)));
        let is_leaf = QUAD.iter().all(|&step| self.page_at(level - 1, 2 * at + step).is_none());
        if let Some(page) = page.filter(|_| is_leaf && self.set_page(key, None).is_ok())
            && self.samples(level, page_area(at)) != shown
        {
            self.store(level, at, page);
        }
    }

    /// `area` is on the map, and `change` leaves alone what is outside the pages `keys`.
    pub(super) fn edit_pages(
        &mut self,
        level: i32,
        area: Rect,
        keys: &[IVec2],
        under: Option<&Self>,
        change: impl Fn(IVec2, T) -> T + Sync,
    ) {
        let rewrites = keys.par_iter().filter_map(|&key| self.rewrite(level, key, area, under, &change)).collect();
        self.edit_finer(level, area, keys, under, &change);
        self.store_with_ancestors(level, rewrites);
    }

    fn rewrite(
        &self,
        level: i32,
        key: IVec2,
        area: Rect,
        under: Option<&Self>,
        change: impl Fn(IVec2, T) -> T,
    ) -> Option<Rewrite<T>> {
        let (whole, part) = (page_area(key), page_area(key).intersection(area));
        if part.is_empty() {
            return None;
        }
        let (mut samples, mut changed) = (self.samples(level, whole), NOTHING);
        let under = under.map(|under| under.samples(level, part));
        for y in part.min.y..part.max.y {
            let under = under.as_ref().map(|under| &under[span(part, part, y)]);
            let mut bits = 0;
            for (x, sample) in (part.min.x..).zip(&mut samples[span(whole, part, y)]) {
                let new = change(IVec2::new(x, y), under.map_or(*sample, |row| row[(x - part.min.x) as usize]));
                bits |= u64::from(new != *sample) << (x - whole.min.x);
                *sample = new;
            }
            changed[(y - whole.min.y) as usize] = bits;
        }
        (changed != NOTHING).then(|| Rewrite { key, page: page_of(&samples), changed })
    }

    /// Blends what the four samples of `level` around would make of a value, to match the upsampled ground beside it.
    fn edit_finer(
        &mut self,
        level: i32,
        area: Rect,
        keys: &[IVec2],
        under: Option<&Self>,
        change: &(impl Fn(IVec2, T) -> T + Sync),
    ) {
        let around = FxHashSet::from_iter(keys.iter().flat_map(|&key| QUAD.map(|step| key - step)));
        let mut keys = Vec::from_iter(around);
        for finer in (FINEST_LEVEL..level).rev() {
            let children = keys.iter().flat_map(|&key| QUAD.map(|step| 2 * key + step));
            keys = children.filter(|&key| self.page_at(finer, key).is_some()).collect();
            if keys.is_empty() {
                return;
            }
            let (shift, size) = ((level - finer).min(30), self.size(finer));
            let scaled = |cell: IVec2| (cell.as_i64vec2() << shift).min(size.as_i64vec2()).as_ivec2();
            let reach = match under {
                None => Rect { min: scaled((area.min - 1).max(IVec2::ZERO)), max: scaled(area.max) },
                Some(_) => Rect { min: scaled(area.min), max: (scaled(area.max - 1) + 1).min(size) },
            };
            let blend = |cell: IVec2, old: T| {
                let (corner, t) = (cell >> shift, (((cell.as_u64vec2() << 8_i32) >> shift) & 255).as_uvec2());
                let at = |step: IVec2| corner + step * t.as_ivec2().signum();
                let parts = QUAD.map(|step| if contains(area, at(step)) { change(at(step), old) } else { old });
                T::mix(parts, [(256 - t.x) * (256 - t.y), t.x * (256 - t.y), (256 - t.x) * t.y, t.x * t.y])
            };
            let rewrites: Vec<_> =
                keys.par_iter().filter_map(|&key| self.rewrite(finer, key, reach, under, blend)).collect();
            rewrites.into_iter().for_each(|Rewrite { key, page, .. }| self.store(finer, key, page));
        }
    }

    fn store_with_ancestors(&mut self, level: i32, mut rewrites: Vec<Rewrite<T>>) {
        for level in level..=self.top_level {
            let (mut stale, mut beside) = (FxHashMap::<IVec2, Mask>::default(), FxHashSet::default());
            for Rewrite { key, page, changed } in rewrites {
                self.store(level, key, page);
                stale.entry(key >> 1).or_insert(NOTHING);
                if let Some(Rect { min, max }) = bounds(key, &changed).filter(|_| level < self.top_level) {
                    mark_parents(key, &changed, &mut stale);
                    let reach = Rect { min: min - 2, max: max + 2 }.clamped_to(self.size(level));
                    beside.extend(reach.coarsened(PAGE_SIDE).cells());
                }
            }
            // Left to be upsampled, a page right beside a change would show a blurred ghost of it.
            for key in beside {
                if self.page_at(level, key).is_none() {
                    self.store(level, key, page_of(&self.samples(level, page_area(key))));
                    stale.entry(key >> 1).or_insert(NOTHING);
                }
            }
            if level == self.top_level {
                return;
            }
            rewrites = stale.par_iter().filter_map(|(&key, stale)| self.downsample(level + 1, key, stale)).collect();
        }
    }

    /// Only the `stale` samples, since downsampling what was upsampled would blur it.
    fn downsample(&self, level: i32, key: IVec2, stale: &Mask) -> Option<Rewrite<T>> {
        let rewrite = bounds(key, stale).and_then(|area| {
            let window = Rect { min: 2 * area.min - 1, max: 2 * area.max };
            let (fine, width) = (self.samples(level - 1, window), window.size().x as usize);
            let tent = |parts: [T; 3]| T::mix(parts, [1, 2, 1]);
            let mut narrow = Vec::with_capacity(fine.len() / 2);
            for row in fine.chunks_exact(width) {
                narrow.extend((0..width / 2).map(|x| tent([row[2 * x], row[2 * x + 1], row[2 * x + 2]])));
            }
            self.rewrite(level, key, area, None, |cell, old| {
                let (in_page, at) = (cell & (PAGE_SIDE - 1), (cell - area.min).as_usizevec2());
                let column = |row: usize| narrow[(2 * at.y + row) * (width / 2) + at.x];
                let is_stale = stale[in_page.y as usize] >> in_page.x & 1 == 1;
                if is_stale { tent([column(0), column(1), column(2)]) } else { old }
            })
        });
        let unchanged = || Rewrite { key, page: page_of(&self.samples(level, page_area(key))), changed: NOTHING };
        rewrite.or_else(|| self.page_at(level, key).is_none().then(unchanged))
    }
}

fn page_of<T: Texel>(samples: &[T]) -> Page<T> {
    Arc::from(if is_all(samples, samples[0]) { &samples[..1] } else { samples })
}

fn bounds(key: IVec2, mask: &Mask) -> Option<Rect> {
    let (north, south) = (mask.iter().position(|&row| row != 0)?, mask.iter().rposition(|&row| row != 0)?);
    let (columns, origin) = (mask.iter().fold(0, |all, row| all | row), key * PAGE_SIDE);
    let min = origin + IVec2::new(columns.trailing_zeros() as i32, north as i32);
    Some(Rect { min, max: origin + IVec2::new(columns.ilog2() as i32, south as i32) + 1 })
}

/// Marks each sample of the next coarser level whose tent has a changed sample under it.
fn mark_parents(key: IVec2, changed: &Mask, stale: &mut FxHashMap<IVec2, Mask>) {
    let row = |y: usize| changed.get(y).copied().unwrap_or(0);
    for y in 0..=SIDE / 2 {
        let under = row((2 * y).wrapping_sub(1)) | row(2 * y) | row(2 * y + 1);
        let spread = under | under << 1 | under >> 1;
        let halved = (0..32).fold(under >> 63 << 32, |bits, x| bits | (spread >> (2 * x) & 1) << x);
        let (bits, y) = (u128::from(halved) << (32 * (key.x & 1)), key.y * (PAGE_SIDE / 2) + y as i32);
        for (x, bits) in (key.x >> 1..).zip([bits as u64, (bits >> 64) as u64]).filter(|&(_, bits)| bits != 0) {
            stale.entry(IVec2::new(x, y / PAGE_SIDE)).or_insert(NOTHING)[y as usize % SIDE] |= bits;
        }
    }
}

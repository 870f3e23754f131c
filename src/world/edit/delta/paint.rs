//! Paint in a delta: the samples that changed, on every level. Where two users paint the same sample, the later wins.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use glam::IVec2;

use super::{PAGE_BYTES, joined, runs};
use crate::world::paint::{Layer, PageKey, Texel};

/// Of a layer. That is a map of 32,768² samples painted all over, and more.
const MAX_PAGES: usize = 400_000;

/// Of one page.
#[derive(Clone)]
pub struct Repaint<T> {
    /// Whether the layer held the page. One that it did not hold read as the coarser level did.
    pub is_held: [bool; 2],
    /// In the order of their places in the page.
    pub samples: Vec<(u16, [T; 2])>,
}

/// By level, row and column, so the finest come first.
#[derive(Clone, Default)]
pub struct Repaints<T>(pub BTreeMap<[i32; 3], Repaint<T>>);

impl<T> Repaint<T> {
    fn bytes(&self) -> usize {
        PAGE_BYTES + size_of_val(&self.samples[..])
    }
}

impl<T: Texel> Repaints<T> {
    pub fn between(before: &Layer<T>, after: &Layer<T>) -> Self {
        let repaint = |key: PageKey| {
            let pairs = before.page_samples(key).into_iter().zip(after.page_samples(key)).map(<[T; 2]>::from);
            let samples = (0..).zip(pairs).filter(|(_, [before, after])| before != after).collect();
            let is_held = [before, after].map(|layer| layer.page(key).is_some());
            ([key.level, key.at.y, key.at.x], Repaint { is_held, samples })
        };
        Self(after.changed_since(before).into_iter().map(repaint).collect())
    }

    pub fn bytes(&self) -> usize {
        self.0.values().map(Repaint::bytes).sum()
    }

    pub fn inverse(mut self) -> Self {
        for Repaint { is_held, samples } in self.0.values_mut() {
            is_held.reverse();
            samples.iter_mut().for_each(|(_, pair)| pair.reverse());
        }
        self
    }

    pub fn absorb(&mut self, later: Self) {
        for (key, later) in later.0 {
            let own = self.0.entry(key).or_insert(Repaint { is_held: later.is_held, samples: Vec::new() });
            own.is_held[1] = later.is_held[1];
            own.samples.extend(later.samples);
            // A stable sort, which merges two sorted runs in one pass.
            own.samples.sort_by_key(|&(place, _)| place);
            own.samples.dedup_by(|later, earlier| {
                let is_same = later.0 == earlier.0;
                if is_same {
                    earlier.1 = joined(Some(earlier.1), Some(later.1)).unwrap_or(later.1);
                }
                is_same
            });
        }
    }

    /// The finest first, since a page that is not held starts from the coarser levels as they were.
    pub fn take_pieces(&mut self, most_bytes: usize) -> impl Iterator<Item = Self> + use<T> {
        let runs = runs(std::mem::take(&mut self.0), most_bytes, |(_, repaint)| repaint.bytes());
        runs.into_iter().map(|run| Self(run.into_iter().collect()))
    }

    pub fn merge(&self, layer: &mut Layer<T>, is_undo: bool) -> Result<()> {
        let pages = || self.0.iter().map(|(&[level, y, x], page)| (PageKey { level, at: IVec2::new(x, y) }, page));
        let held = layer.page_count();
        for (key, repaint) in pages() {
            layer.check_page(key, None)?;
            let mut samples = layer.page_samples(key);
            for &(place, [before, after]) in &repaint.samples {
                let sample = samples.get_mut(usize::from(place)).context("a sample of paint lies off its page")?;
                if !is_undo || *sample == before {
                    *sample = after;
                }
            }
            layer.hold_page(key, &samples);
        }
        ensure!(
            layer.page_count() <= MAX_PAGES.max(held),
            "there would be more than the limit of {MAX_PAGES} pages of paint"
        );
        pages().filter(|(_, repaint)| !repaint.is_held[1]).for_each(|(key, _)| layer.release_page(key));
        Ok(())
    }
}

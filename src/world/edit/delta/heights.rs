//! Heights in a delta: how far each sample moved. Such moves add up in any order, and each can be taken out again.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{PAGE_BYTES, joined, runs};
use crate::math::{Rect, greater, lesser};
use crate::world::grid::{Grid, PAGE_SIDE, page_area};
use crate::world::{Heights, World, index_in};

/// Within one page of level 0.
#[derive(Clone)]
pub struct Rise {
    pub area: Rect,
    /// In double precision, in which the difference of two heights is exact.
    pub by_m: Vec<f64>,
}

#[derive(Clone, Default)]
pub struct Rises {
    /// By their pages' rows and columns.
    pub pages: BTreeMap<[i32; 2], Rise>,
    /// The map's lowest and highest, which the ground's rules go by.
    pub range_m: Option<[[f32; 2]; 2]>,
}

fn samples(heights: &Heights, area: Rect) -> Vec<f32> {
    let mut samples = vec![0.0; area.size().as_usizevec2().element_product()];
    heights.read(0, area, &mut samples);
    samples
}

impl Rise {
    fn bytes(&self) -> usize {
        PAGE_BYTES + size_of_val(&self.by_m[..])
    }

    fn add(&mut self, other: &Self) {
        for (y, row) in (other.area.min.y..).zip(other.by_m.chunks_exact(other.area.size().x as usize)) {
            let own = &mut self.by_m[index_in(self.area, other.area.min.with_y(y))..];
            own.iter_mut().zip(row).for_each(|(own, by_m)| *own += by_m);
        }
    }
}

impl Rises {
    pub fn of(rises: impl IntoIterator<Item = Rise>, range_m: Option<[[f32; 2]; 2]>) -> Self {
        let keyed = |rise: Rise| ([rise.area.min.y / PAGE_SIDE, rise.area.min.x / PAGE_SIDE], rise);
        Self { pages: rises.into_iter().map(keyed).collect(), range_m }
    }

    /// Each of `areas` lies in a page of its own.
    pub fn between(before: &Heights, after: &Heights, areas: impl Iterator<Item = Rect>) -> Self {
        let rise = |area| {
            let pairs = samples(before, area).into_iter().zip(samples(after, area));
            let by_m = Vec::from_iter(pairs.map(|(before, after)| f64::from(after) - f64::from(before)));
            by_m.iter().any(|&by_m| by_m != 0.0).then_some(Rise { area, by_m })
        };
        let rises: Vec<_> = Vec::from_iter(areas).into_par_iter().with_min_len(8).filter_map(rise).collect();
        Self::of(rises, Some([before.range_m(), after.range_m()]).filter(|[before, after]| before != after))
    }

    pub fn areas(&self) -> impl Iterator<Item = Rect> {
        self.pages.values().map(|rise| rise.area)
    }

    pub fn bytes(&self) -> usize {
        self.pages.values().map(Rise::bytes).sum()
    }

    pub fn inverse(mut self) -> Self {
        self.pages.values_mut().flat_map(|rise| &mut rise.by_m).for_each(|by_m| *by_m = 0.0 - *by_m);
        self.range_m.iter_mut().for_each(|pair| pair.reverse());
        self
    }

    pub fn absorb(&mut self, later: Self) {
        self.range_m = joined(self.range_m, later.range_m);
        for (key, later) in later.pages {
            let Some(own) = self.pages.get_mut(&key) else {
                self.pages.insert(key, later);
                continue;
            };
            let area = own.area.hull(later.area);
            if area != own.area {
                let by_m = vec![0.0; area.size().as_usizevec2().element_product()];
                let earlier = std::mem::replace(own, Rise { area, by_m });
                own.add(&earlier);
            }
            own.add(&later);
        }
    }

    pub fn take_pieces(&mut self, most_bytes: usize) -> impl Iterator<Item = Self> + use<> {
        let Self { pages, range_m } = std::mem::take(self);
        let runs = runs(pages.into_values(), most_bytes, Rise::bytes);
        runs.into_iter().map(move |run| Self::of(run, range_m))
    }

    pub fn merge(&self, world: &mut World, is_undo: bool) -> Result<()> {
        let heights = &world.heights;
        let raised = |Rise { area, by_m }: &Rise| {
            let is_on_map = area.min.cmplt(area.max).all() && area.intersection(heights.whole()) == *area;
            let is_in_page = is_on_map && page_area(area.min / PAGE_SIDE).intersection(*area) == *area;
            let is_filled = is_in_page && area.size().as_usizevec2().element_product() == by_m.len();
            ensure!(is_filled, "the heights from {} to {} do not fit a page of this map", area.min, area.max);
            let mut samples = samples(heights, *area);
            // Adding nothing would turn -0 into 0.
            let moved = samples.iter_mut().zip(by_m).filter(|(_, by_m)| **by_m != 0.0);
            moved.for_each(|(sample, by_m)| *sample = (f64::from(*sample) + by_m) as f32);
            Ok((*area, samples))
        };
        let parts = self.pages.values().map(raised).collect::<Result<Vec<_>>>()?;
        world.sculpt(&Vec::from_iter(parts.iter().map(|(area, samples)| (*area, &samples[..]))))?;
        if let Some([_, first_m]) = self.range_m.filter(|_| is_undo && world.heights.held_level() == 0) {
            world.heights.narrow_range(first_m);
        }
        Ok(())
    }
}

impl Heights {
    /// To `range_m`, or as near to it as the samples allow.
    fn narrow_range(&mut self, [low_m, high_m]: [f32; 2]) {
        let widest = |[a, b]: [f32; 2], [c, d]: [f32; 2]| [lesser(a, c), greater(b, d)];
        let wanted = [low_m.max(self.range_m[0]), high_m.min(self.range_m[1])];
        let of_page = |page| {
            let samples = samples(self, page_area(page).intersection(self.whole()));
            samples.into_iter().fold(wanted, |range_m, sample| widest(range_m, [sample; 2]))
        };
        let pages = Vec::from_iter(Grid::pages_for(self.size()).cells());
        self.range_m = pages.into_par_iter().map(of_page).reduce(|| wanted, widest);
    }
}

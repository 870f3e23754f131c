//! Writing heights, and carrying along what stands on them.

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Change, Patch, Thing, checks};
use crate::math::{Aabb, Rect, greater, lesser};
use crate::world::grid::{Grid, PAGE_SAMPLES, PAGE_SIDE, Page, page_area};
use crate::world::{Heights, World};

/// A sample bends the subdivided surface less far off than this.
const REACH_SAMPLES: i32 = 3;

/// How far a trunk is set into a slope, so that its downhill side does not show.
pub fn sunk_m(slope: f64) -> f64 {
    0.25 * slope.min(3.0)
}

/// Pages of level 0 as they were.
#[derive(Clone)]
pub(super) struct Kept {
    /// Each with the part of it that has changed since.
    pages: FxHashMap<IVec2, (Rect, Page)>,
    range_m: [f32; 2],
}

impl Kept {
    pub fn areas(&self) -> impl Iterator<Item = Rect> {
        self.pages.values().map(|(area, _)| *area)
    }

    pub fn bytes(&self) -> usize {
        self.pages.len() * PAGE_SAMPLES * size_of::<f32>()
    }

    pub fn absorb(&mut self, later: Self) {
        for (at, (area, page)) in later.pages {
            let (changed, _) = self.pages.entry(at).or_insert((area, page));
            *changed = changed.hull(area);
        }
    }
}

impl Heights {
    /// The pages of level 0 that are no longer shared with `earlier`, each cut to the map. Against another size, all.
    pub fn changed_since(&self, earlier: &Self) -> Vec<Rect> {
        let [now, then] = [self, earlier].map(|heights| &heights.pyramid.levels[0].grid);
        let (pages, area) = (Grid::pages_for(now.size), |page| page_area(page).intersection(self.whole()));
        if now.size != then.size {
            return pages.cells().map(area).collect();
        }
        let changed = now.pages.unshared(&then.pages).filter(|&index| !now.pages[index].is(&then.pages[index]));
        changed.map(|index| area(IVec2::new(index as i32 % pages.max.x, index as i32 / pages.max.x))).collect()
    }

    /// The coarser levels are left to be refreshed.
    fn write(&mut self, area: Rect, samples: &[f32]) {
        // One running value for each lane, which lets the compiler use vectors.
        let [mut lows, mut highs] = self.range_m.map(|end| [end; 64]);
        for run in samples.chunks(64) {
            for ((low, high), &sample) in lows.iter_mut().zip(&mut highs).zip(run) {
                (*low, *high) = (lesser(*low, sample), greater(*high, sample));
            }
        }
        self.range_m = [lows.into_iter().fold(f32::MAX, lesser), highs.into_iter().fold(f32::MIN, greater)];
        self.pyramid.levels[0].grid.write(area, samples);
    }

    /// No two of `areas` share a page.
    fn keep(&self, areas: impl Iterator<Item = Rect>) -> Kept {
        let grid = &self.pyramid.levels[0].grid;
        let pages = areas.flat_map(|area| {
            let kept = move |page| (page_area(page).intersection(area), grid.pages[grid.index_of(page)].clone());
            area.coarsened(PAGE_SIDE).cells().map(move |page| (page, kept(page)))
        });
        Kept { pages: pages.collect(), range_m: self.range_m }
    }

    /// Returns what it replaces.
    pub(super) fn restore(&mut self, kept: &Kept) -> Kept {
        let (replaced, grid) = (self.keep(kept.areas()), &mut self.pyramid.levels[0].grid);
        for (&at, (_, page)) in &kept.pages {
            let index = grid.index_of(at);
            grid.pages[index] = page.clone();
        }
        self.range_m = kept.range_m;
        self.pyramid.refresh(kept.areas().collect());
        replaced
    }
}

impl World {
    /// Each part is an area and its new rows. No two share a page. The coarser levels are left to be refreshed.
    pub(super) fn sculpt(&mut self, parts: &[(Rect, &[f32])]) -> Result<Patch> {
        let size = self.heights.size();
        for &(area, samples) in parts {
            ensure!(
                area.intersection(self.heights.whole()) == area
                    && area.min.cmple(area.max).all()
                    && area.size().as_usizevec2().element_product() == samples.len(),
                "{} heights do not fill the samples from {} to {} of a map of {size}; cut both to the map",
                samples.len(),
                area.min,
                area.max
            );
            checks::heights(samples)?;
        }
        let areas = || parts.iter().map(|&(area, _)| area).filter(|area| !area.is_empty());
        if areas().count() == 0 {
            return Ok(Patch::default());
        }
        let mut heights = self.heights.clone();
        parts.iter().filter(|(area, _)| !area.is_empty()).for_each(|&(area, samples)| heights.write(area, samples));
        // The level ground that stands in for an unreadable page must not become part of the map.
        heights.check()?;
        // What is near two areas is listed twice, and found once.
        let followers = areas().flat_map(|area| self.followers(area, &heights)).collect();
        let mut inverse = self.patch(&Patch::of_changes(followers, &self.decals))?;
        (inverse.heights, inverse.size) = (Some(self.heights.keep(areas())), Some(size));
        (self.heights, self.dirty.heights) = (heights, areas().fold(self.dirty.heights, Rect::hull));
        Ok(inverse)
    }

    /// What moves when `area` of the heights becomes as in `new`.
    fn followers(&self, area: Rect, new: &Heights) -> Vec<Change> {
        // Beyond the map its edge goes on, under whatever stands there.
        let corner = |cell: IVec2, is_open, beyond: f64| {
            let xz = DVec2::select(is_open, DVec2::splat(beyond), cell.as_dvec2() * new.spacing_m(0));
            DVec3::new(xz.x, beyond, xz.y)
        };
        let (min, max) = (area.min - REACH_SAMPLES, area.max + REACH_SAMPLES);
        let min = corner(min, min.cmple(IVec2::ZERO), f64::MIN);
        let things = self.things_in(&Aabb { min, max: corner(max, max.cmpge(new.size()), f64::MAX) });
        let follow = |thing: &Thing| {
            let position = thing.position();
            let [then_m, now_m] = [&self.heights, new].map(|heights| heights.ground_under(position));
            if !thing.stands_on(self, then_m) {
                return None;
            }
            // Both ends are rounded as a position is, or many faint dabs would leave it behind.
            let rise_m = |then_m: f64, now_m: f64| f64::from(now_m as f32) - f64::from(then_m as f32);
            let mut by_m = rise_m(then_m, now_m);
            if let Thing::Tree(_) = thing {
                let [then_sunk_m, now_sunk_m] = [&self.heights, new].map(|own| sunk_m(own.slope_at(position.xz())));
                // One that was never set into its slope must not rise out of the ground when that is levelled.
                by_m = rise_m(then_m - then_sunk_m, now_m - now_sunk_m).min(by_m + (then_m - position.y).max(0.0));
            }
            Some(thing.moved_to(position + DVec3::Y * by_m)).filter(|moved| moved != thing)
        };
        things.par_iter().with_min_len(512).filter_map(|thing| Some(Change::replace(*thing, follow(thing)?))).collect()
    }
}

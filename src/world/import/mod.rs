//! From heightmap files to a pyramid: in memory if the map is small, and else through the cache on disk.
//!
//! Both take the same steps. The samples are cut into pages as they are decoded, the pages are mended, and then the
//! levels are built.

mod mend;
mod source;
mod terraces;
#[cfg(test)]
pub(super) mod tests;
mod voids;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::IVec2;
use multiversion::multiversion;
use rayon::prelude::*;

use self::mend::{Draft, GUIDE_STEP};
pub(super) use self::source::{Source, SourceFile, Survey, Void};
use super::grid::{PAGE_SAMPLES, PAGE_SIDE, Page};
use super::paging::{Pager, Storage};
use super::pyramid::Pyramid;
use super::{Heights, Scale, World};
use crate::formats::heightmap::{BAND_ROWS, Heightmap, Hints, SampleType, Tally};

const SIDE: usize = PAGE_SIDE as usize;
const _: () = assert!(BAND_ROWS == SIDE, "a band is one row of pages");

impl World {
    /// Opens a heightmap, or adjoining tiles as one. `progress` is told the work done and the work in all, and only
    /// while the cache of a large map is built.
    pub fn open(
        files: &[PathBuf],
        hints: &Hints,
        scale: &Scale,
        storage: &Storage,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self> {
        let map = Heightmap::open(files, hints)?;
        let size = map.size();
        let (mut pyramid, tally) = if sample_count(size) <= storage.held_samples {
            build(&map, None, &|_, _| ())?
        } else {
            storage.find_or_build(&map, hints, |pager| build(&map, Some(pager), progress))?
        };
        let fit = scale.fit(&map, tally).with_context(|| map.name())?;
        pyramid.rescale(fit.metres);
        let range_m = fit.metres.of_range([tally.min, tally.max]);
        let mut heights = Heights::of_pyramid(pyramid, range_m, fit.spacing_m, fit.displacement_m);
        let has_voids = tally.count < sample_count(size);
        heights.source = Some(Arc::new(Source::of_file(map, scale, fit.metres, has_voids, heights.clone())));
        Ok(Self::bare(heights))
    }
}

fn sample_count(size: IVec2) -> u64 {
    size.as_u64vec2().element_product()
}

/// In stored values.
fn build(map: &Heightmap, pager: Option<Arc<Pager>>, progress: &(dyn Fn(u64, u64) + Sync)) -> Result<(Pyramid, Tally)> {
    let size = map.size();
    let (mut done, total) = (0, 2 * sample_count(size) + Pyramid::sizes(size).map(sample_count).sum::<u64>());
    let mut advance = |samples: u64| {
        done += samples;
        progress(done, total);
    };
    let (mut draft, mut tally) = (Draft::new(size), Tally::EMPTY);
    map.for_each_band(|_, band: &mut [f32]| {
        let pages = (0..map.width.div_ceil(SIDE)).into_par_iter().map_init(
            || vec![0.0; PAGE_SAMPLES],
            |samples, x| cut_page(band, map.width, x * SIDE, samples, pager.as_ref()),
        );
        for (page, tallies) in pages.collect::<Vec<_>>() {
            tally = tally.merge(draft.push(page, &tallies));
        }
        advance(band.len() as u64);
        pager.as_ref().map_or(Ok(()), |pager| pager.check())
    })?;
    map.summary(tally)?;
    let is_terraced = matches!(map.coding.sample, SampleType::Unsigned(8) | SampleType::Signed(8));
    let data = draft.mend(is_terraced, pager.as_ref(), &mut advance);
    Ok((Pyramid::build(data, pager, advance), tally))
}

/// The page that starts at column `left` of `rows`, and a tally of each square of the guide in it.
fn cut_page(
    rows: &[f32],
    width: usize,
    left: usize,
    samples: &mut [f32],
    pager: Option<&Arc<Pager>>,
) -> (Page, Vec<Tally>) {
    let columns = left..width.min(left + SIDE);
    if columns.len() < SIDE || rows.len() < SIDE * width {
        samples.fill(f32::NAN);
    }
    for (to, from) in samples.as_chunks_mut::<SIDE>().0.iter_mut().zip(rows.chunks_exact(width)) {
        to[..columns.len()].copy_from_slice(&from[columns.clone()]);
    }
    (Page::new(samples, pager), tally_squares(samples))
}

#[multiversion(targets("x86_64+avx2"))]
fn tally_squares(samples: &[f32]) -> Vec<Tally> {
    const STEP: usize = GUIDE_STEP as usize;
    let mut tallies = Vec::with_capacity(PAGE_SAMPLES / (STEP * STEP));
    for rows in samples.as_chunks::<SIDE>().0.as_chunks::<STEP>().0 {
        for left in (0..SIDE).step_by(STEP) {
            tallies.push(Tally::of(rows.iter().map(|row| &row[left..][..STEP])));
        }
    }
    tallies
}

//! The records of the heights and the paint: a part for each page.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DVec2, IVec2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::database::damaged;
use super::parts::{Blob, Identity, Packer, Unpacker, are_finite, sound};
use crate::formats::heightmap::{GeoKeys, Georeference, check_size};
use crate::math::{greater, lesser};
use crate::world::grid::{Grid, PAGE_SAMPLES, Page, page_area};
use crate::world::import::{Source, Survey, Void};
use crate::world::paging::packing;
use crate::world::paint::{Layer, PageKey, Texel};
use crate::world::pyramid::Pyramid;
use crate::world::{Heights, SPACING_RANGE_M, Storage};

const _: () = assert!(cfg!(target_endian = "little"), "paint is saved as it lies in memory");

/// Only level 0 is kept, as the rest follows from it.
#[derive(Serialize, Deserialize)]
pub struct HeightsRecord {
    size: [u32; 2],
    spacing_m: [f64; 2],
    displacement_m: f32,
    /// It may be wider than the samples, and the ground's rules go by it.
    range_m: Option<[f32; 2]>,
    source: Option<Blob>,
    /// Row by row.
    pages: Vec<Blob>,
}

#[derive(Serialize, Deserialize)]
struct SourceRecord {
    georeference: Option<GeoreferenceRecord>,
    place: Option<[f64; 2]>,
    nodata: Option<f64>,
    black_and_white_m: Option<[f32; 2]>,
    /// For each band, the start, length and checksum of each run.
    voids: Vec<Vec<(u32, u8, u32)>>,
}

#[derive(Serialize, Deserialize)]
struct GeoreferenceRecord {
    directory: Vec<u16>,
    doubles: Vec<f64>,
    text: Vec<u8>,
    model_from_raster: [f64; 6],
}

/// Each page with its level, row and column, in that order.
#[derive(Serialize, Deserialize)]
pub struct LayerRecord(Vec<([i32; 3], Blob)>);

impl HeightsRecord {
    pub fn of(heights: &Heights, packer: &Packer, is_for_hash: bool) -> Result<Self> {
        let grid = &heights.pyramid.levels[0].grid;
        let page = |(index, at): (usize, IVec2)| {
            packer.once(identity(&grid.pages[index], index), || {
                // What a page holds past the map's edge means nothing, so it is made the same in all.
                let mut samples = vec![0.0; PAGE_SAMPLES];
                grid.read(page_area(at), &mut samples);
                packer.bytes(&packing::pack(&samples))
            })
        };
        let places = Vec::from_iter(Grid::pages_for(grid.size).cells());
        let pages = places.into_par_iter().enumerate().map(page).collect::<Result<_>>()?;
        heights.check()?;
        let source =
            |source: &Source| packer.once(Identity::of(source, 0), || packer.record(&SourceRecord::of(source)));
        Ok(Self {
            size: grid.size.as_uvec2().into(),
            spacing_m: heights.spacing_m(0).into(),
            displacement_m: heights.displacement_m,
            range_m: (!is_for_hash).then(|| heights.range_m()),
            source: heights.source.as_deref().map(source).transpose()?,
            pages,
        })
    }

    pub fn heights(&self, unpacker: &Unpacker, storage: &Storage) -> Result<Heights> {
        let [width, height] = self.size;
        sound(check_size(width, height).is_ok(), "the map's size")?;
        let size = IVec2::new(width as i32, height as i32);
        sound(self.pages.len() == Grid::pages_for(size).max.element_product() as usize, "the list of pages")?;
        sound(self.spacing_m.iter().all(|spacing_m| SPACING_RANGE_M.contains(spacing_m)), "the spacing")?;
        sound(
            are_finite(self.range_m.iter().flatten()) && (0.0..f32::MAX).contains(&self.displacement_m),
            "the relief",
        )?;

        let is_large = u64::from(width) * u64::from(height) > storage.held_samples;
        let pager = is_large.then(|| storage.temporary_pager()).transpose()?;
        let page = |blob| {
            let samples = packing::unpack(&unpacker.bytes(blob)?).ok_or_else(|| damaged("a page is cut short"))?;
            let range_m = range_of(&samples).ok_or_else(|| damaged("a height is not a number"))?;
            let page = if is_large { Page::new(&samples, pager.as_ref()) } else { Page::Held(samples) };
            Ok((page, range_m))
        };
        let read = self.pages.par_iter().map(page).collect::<Result<Vec<_>>>()?;
        let ends = || read.iter().flat_map(|(_, range_m)| *range_m).chain(self.range_m.into_iter().flatten());
        let range_m = [ends().fold(f32::MAX, lesser), ends().fold(f32::MIN, greater)];

        let pages = read.into_iter().map(|(page, _)| page).collect();
        let mut pyramid = Pyramid::build(Grid { size, pages }, pager, |_| ());
        pyramid.hold(storage.held_samples / 3);
        for (index, blob) in self.pages.iter().enumerate() {
            unpacker.remember(identity(&pyramid.levels[0].grid.pages[index], index), blob);
        }
        let mut heights = Heights::of_pyramid(pyramid, range_m, DVec2::from(self.spacing_m), self.displacement_m);
        let source = self.source.as_ref().map(|blob| unpacker.record::<SourceRecord>(blob)?.source());
        heights.source = source.transpose()?.map(Arc::new);
        heights.check().map(|()| heights)
    }
}

fn identity(page: &Page, index: usize) -> Identity {
    match page {
        Page::Held(samples) => Identity::of(&**samples, index as u64),
        Page::Filed(pager, slot) => Identity::of(&**pager, slot.offset),
    }
}

/// If all are finite.
fn range_of(samples: &[f32]) -> Option<[f32; 2]> {
    // One running value for each lane, which lets the compiler use vectors.
    let (mut lows, mut highs, mut zeros) = ([f32::MAX; 16], [f32::MIN; 16], [0.0_f32; 16]);
    for run in samples.as_chunks::<16>().0 {
        for lane in 0..16 {
            (lows[lane], highs[lane]) = (lesser(lows[lane], run[lane]), greater(highs[lane], run[lane]));
            zeros[lane] += 0.0 * run[lane];
        }
    }
    are_finite(&zeros).then(|| [lows.into_iter().fold(f32::MAX, lesser), highs.into_iter().fold(f32::MIN, greater)])
}

impl Heights {
    /// The same samples, with more or less roughness between them. They must not have been edited.
    pub fn displaced_by(&self, displacement_m: f32) -> Self {
        let mut heights = Self::of_pyramid(self.pyramid.clone(), self.range_m(), self.spacing_m(0), displacement_m);
        heights.source = self.source.clone();
        heights
    }
}

impl SourceRecord {
    fn of(source: &Source) -> Self {
        let Survey { ref georeference, place, nodata, black_and_white_m } = source.survey;
        let georeference = georeference.clone().map(|Georeference { keys, model_from_raster }| {
            let GeoKeys { directory, doubles, text } = keys;
            GeoreferenceRecord { directory, doubles, text, model_from_raster: model_from_raster.to_cols_array() }
        });
        let band = |band: &Vec<Void>| band.iter().map(|void| (void.start, void.length, void.checksum)).collect();
        Self { georeference, place, nodata, black_and_white_m, voids: source.voids().iter().map(band).collect() }
    }

    fn source(self) -> Result<Source> {
        let Self { georeference, place, nodata, black_and_white_m, voids } = self;
        let is_placed = place.iter().flatten().all(|degrees| degrees.is_finite());
        sound(is_placed && are_finite(black_and_white_m.iter().flatten()), "the map's place")?;
        let georeference = georeference.map(|GeoreferenceRecord { directory, doubles, text, model_from_raster }| {
            let model_from_raster = DAffine2::from_cols_array(&model_from_raster);
            Georeference { keys: GeoKeys { directory, doubles, text }, model_from_raster }
        });
        let void = |(start, length, checksum)| Void { start, length, checksum };
        let voids = voids.into_iter().map(|band| band.into_iter().map(void).collect()).collect();
        Ok(Source::kept(Survey { georeference, place, nodata, black_and_white_m }, voids))
    }
}

impl LayerRecord {
    pub fn of<T: Texel>(layer: &Layer<T>, packer: &Packer) -> Result<Self> {
        let mut pages = Vec::from_iter(layer.pages().map(|(PageKey { level, at }, page)| ([level, at.y, at.x], page)));
        pages.sort_unstable_by_key(|(key, _)| *key);
        let page = |(key, page): (_, &Arc<[T]>)| {
            let shortest = || if page.iter().all(|texel| *texel == page[0]) { &page[..1] } else { &page[..] };
            Ok((key, packer.once(Identity::of(&**page, 0), || packer.bytes(bytemuck::cast_slice(shortest())))?))
        };
        pages.into_par_iter().map(page).collect::<Result<_>>().map(Self)
    }

    pub fn fill<T: Texel>(&self, layer: &mut Layer<T>, unpacker: &Unpacker) -> Result<()> {
        let page = |(_, blob): &(_, Blob)| {
            let bytes = unpacker.bytes(blob)?;
            sound(bytes.len().is_multiple_of(size_of::<T>()), "a page of paint")?;
            let page = Arc::<[T]>::from(bytemuck::pod_collect_to_vec(&bytes));
            unpacker.remember(Identity::of(&*page, 0), blob);
            Ok(page)
        };
        let pages = self.0.par_iter().map(page).collect::<Result<Vec<_>>>()?;
        // A page that took another's place would free an address that has been remembered.
        sound(self.0.is_sorted_by(|a, b| a.0 < b.0), "the order of the paint's pages")?;
        self.0.iter().zip(pages).try_for_each(|(&([level, y, x], _), page)| {
            layer.set_page(PageKey { level, at: IVec2::new(x, y) }, Some(page)).map_err(damaged)
        })
    }
}

//! What an export needs to know of where the heights came from. A saved world keeps all of it but the file.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use glam::IVec2;

use crate::formats::heightmap::{BAND_ROWS, Georeference, Heightmap, SampleType, Units};
use crate::math::Rect;
use crate::world::scale::Linear;
use crate::world::{Heights, Scale};

/// An edit closes every run of voids that it touches, so they are short.
const LONGEST_RUN: usize = 64;

pub struct Source {
    pub survey: Survey,
    pub file: Option<SourceFile>,
    /// For each band of rows. They are looked for when first needed, as a cached map is opened without being read.
    voids: OnceLock<Vec<Vec<Void>>>,
}

/// It holds for heights in metres, as they are drawn.
#[derive(Default)]
pub struct Survey {
    pub georeference: Option<Georeference>,
    pub place: Option<[f64; 2]>,
    pub nodata: Option<f64>,
    /// If the heights came from an image.
    pub black_and_white_m: Option<[f32; 2]>,
}

pub struct SourceFile {
    pub map: Heightmap,
    pub has_voids: bool,
    is_rescaled: bool,
    as_read: Heights,
}

/// A run of samples in a band that the file left void.
pub struct Void {
    pub start: u32,
    pub length: u8,
    /// Of the heights that it was filled with. Once they are sculpted it is ground like any other.
    pub checksum: u32,
}

impl Source {
    pub(super) fn of_file(map: Heightmap, scale: &Scale, metres: Linear, has_voids: bool, as_read: Heights) -> Self {
        let Heightmap { coding, ref georeference, .. } = map;
        let is_stored_as_drawn = scale.height_range_m.is_none() && [0.0, 1.0].map(|v| coding.height(v)) == [0.0, 1.0];
        let own = georeference.clone().filter(|_| scale.spacing_m.is_none());
        let is_image = coding.units == Units::Normalized && matches!(coding.sample, SampleType::Unsigned(_));
        let survey = Survey {
            georeference: if is_stored_as_drawn { own } else { own.map(Georeference::without_vertical_system) },
            place: map.place(),
            nodata: coding.nodata,
            black_and_white_m: is_image.then(|| metres.of_range([0.0, coding.sample.white() as f32])),
        };
        let is_rescaled = scale.spacing_m.is_some() || scale.height_range_m.is_some();
        Self { survey, file: Some(SourceFile { map, has_voids, is_rescaled, as_read }), voids: OnceLock::new() }
    }

    pub fn kept(survey: Survey, voids: Vec<Vec<Void>>) -> Self {
        Self { survey, file: None, voids: voids.into() }
    }

    pub fn place(&self) -> Option<[f64; 2]> {
        self.survey.place
    }

    pub fn files(&self) -> &[PathBuf] {
        self.file.as_ref().map_or(&[], |file| &file.map.files)
    }

    /// The file, if its samples still say what `heights` say.
    pub fn file_of(&self, heights: &Heights) -> Option<&SourceFile> {
        self.file.as_ref().filter(|file| !file.is_rescaled && heights.changed_since(&file.as_read).is_empty())
    }

    /// Empty if there are none. A file that has gone since it was opened must not stand in the way of a save.
    pub fn voids(&self) -> &[Vec<Void>] {
        if let Some(voids) = self.voids.get() {
            return voids;
        }
        // Not inside the lock: a thread that waits for rayon takes on other jobs, which might ask for this too.
        let found = self.file.as_ref().filter(|file| file.has_voids).map_or(Ok(Vec::new()), SourceFile::find_voids);
        self.voids.get_or_init(|| {
            found.unwrap_or_else(|error| {
                eprintln!("warning: the map's voids are kept as filled ground, since {error:#}");
                Vec::new()
            })
        })
    }
}

impl SourceFile {
    fn find_voids(&self) -> Result<Vec<Vec<Void>>> {
        let mut bands = Vec::new();
        self.map.for_each_band(|first, band: &mut [f32]| {
            let (filled, mut voids, mut start) = (self.as_read.band(first as i32)?, Vec::new(), 0);
            for run in band.chunk_by(|a, b| a.is_nan() == b.is_nan()) {
                for part in run.chunks(LONGEST_RUN) {
                    if part[0].is_nan() {
                        let checksum = checksum(&filled[start..][..part.len()]);
                        voids.push(Void { start: start as u32, length: part.len() as u8, checksum });
                    }
                    start += part.len();
                }
            }
            bands.push(voids);
            Ok(())
        })?;
        Ok(bands)
    }
}

impl Void {
    /// Makes its samples NaN, unless they have been sculpted.
    pub fn reopen(&self, band: &mut [f32]) {
        let run = band.get_mut(self.start as usize..).and_then(|rest| rest.get_mut(..self.length.into()));
        if let Some(run) = run.filter(|run| checksum(run) == self.checksum) {
            run.fill(f32::NAN);
        }
    }
}

impl Heights {
    /// The band of level 0 that starts at this row.
    pub(in crate::world) fn band(&self, first: i32) -> Result<Vec<f32>> {
        let area = Rect::new(IVec2::new(0, first), self.size().with_y(BAND_ROWS as i32)).clamped_to(self.size());
        let mut samples = vec![0.0; area.size().element_product() as usize];
        self.read(0, area, &mut samples);
        self.check().map(|()| samples)
    }
}

fn checksum(heights: &[f32]) -> u32 {
    crc32fast::hash(bytemuck::cast_slice(heights))
}

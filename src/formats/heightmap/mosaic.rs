//! Adjoining tiles as one map. Where they overlap, a later tile's valid samples win; where none lies is a void.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glam::{DVec2, USizeVec2};
use rayon::prelude::*;

use super::format::extension;
use super::{Coding, Data, Heightmap, Real, Rows, SampleType, cannot_read};
use crate::formats::input::explain;

/// The formats that can say where they lie.
const TILE_EXTENSIONS: [&str; 6] = ["tif", "tiff", "hgt", "zip", "gz", "asc"];

pub struct Tile {
    map: Heightmap,
    /// The mosaic's column and row of its first sample.
    at: USizeVec2,
}

/// With each folder replaced by the tiles in it.
pub fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    ensure!(!paths.is_empty(), "there is no heightmap to read; name a file");
    let files = |path: &PathBuf| {
        if path.is_dir() { tiles_in(path).with_context(|| cannot_read(path.display())) } else { Ok(vec![path.clone()]) }
    };
    Ok(paths.iter().map(files).collect::<Result<Vec<_>>>()?.concat())
}

fn tiles_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: Vec<_> = fs::read_dir(folder).and_then(Iterator::collect).map_err(explain)?;
    let visible = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_tile = |path: &PathBuf| TILE_EXTENSIONS.contains(&extension(path).as_str()) && path.is_file();
    let mut files = Vec::from_iter(visible.map(fs::DirEntry::path).filter(is_tile));
    ensure!(!files.is_empty(), "it is a directory with no GeoTIFF, SRTM or ESRI ASCII tiles; name a file inside it");
    files.sort();
    Ok(files)
}

pub fn join(maps: Vec<Heightmap>) -> Result<Heightmap> {
    let first = &maps[0];
    let place = |map: &Heightmap| offset(map, first).with_context(|| cannot_read(map.name()));
    let offsets = maps.iter().map(place).collect::<Result<Vec<_>>>()?;
    let ends = maps.iter().zip(&offsets).map(|(map, at)| at + DVec2::new(map.width as f64, map.height as f64));
    let (start, end) = (offsets.iter().copied().fold(DVec2::ZERO, DVec2::min), ends.fold(DVec2::ZERO, DVec2::max));

    // NaN is a void anyway, and unequal to itself.
    let comparable = |coding: Coding| Coding { nodata: coding.nodata.filter(|nodata| !nodata.is_nan()), ..coding };
    let is_uniform = maps.iter().all(|map| comparable(map.coding) == comparable(first.coding));
    let coding =
        if is_uniform { first.coding } else { Coding { sample: SampleType::Float(64), nodata: None, ..first.coding } };
    let georeference = first.georeference.clone().map(|georeference| georeference.starting_at(start));
    let files = Vec::from_iter(maps.iter().flat_map(|map| map.files.clone()));
    let tiles = maps.into_iter().zip(offsets).map(|(map, at)| Tile { map, at: (at - start).as_usizevec2() });
    let map = Heightmap::new((end - start).as_uvec2().into(), coding, Data::Mosaic(tiles.collect()));
    let map = map.with_context(|| format!("cannot join {} and the other tiles", files[0].display()))?;
    Ok(Heightmap { georeference, files, ..map })
}

/// In columns and rows of `first`.
fn offset(map: &Heightmap, first: &Heightmap) -> Result<DVec2> {
    let (own, other) = (map.georeference.as_ref().zip(first.georeference.as_ref()))
        .context("it does not say where it lies, so it cannot be joined to other tiles; open it alone")?;
    let is_alike = [0.0, 1.0].iter().all(|&stored| map.coding.height(stored) == first.coding.height(stored));
    own.offset_in(other, [map.width, map.height]).filter(|_| is_alike).with_context(|| {
        format!(
            "its coordinate system, grid or height unit differs from that of {}; join them with gdalwarp",
            first.name()
        )
    })
}

pub fn rows<T: Real>(tiles: &[Tile], width: usize) -> Rows<'_, T> {
    // Only the tiles that the band crosses are open.
    let mut readers = Vec::from_iter(tiles.iter().map(|_| None::<Rows<T>>));
    Box::new(move |first, out| {
        let end = first + out.len() / width;
        let crossed = tiles.par_iter().zip(&mut readers);
        let crossed = crossed.filter(|(Tile { map, at }, _)| at.y < end && first < at.y + map.height);
        let parts = crossed.map(|(tile @ Tile { map, at }, open)| {
            let rows = first.max(at.y)..end.min(at.y + map.height);
            let mut values = vec![T::zeroed(); rows.len() * map.width];
            let mut reader = open.take().map_or_else(|| map.rows(), Ok)?;
            reader(rows.start - at.y, &mut values)?;
            *open = (end < at.y + map.height).then_some(reader);
            Ok((tile, rows.start - first, values))
        });
        out.fill(T::of(f64::NAN));
        for (Tile { map, at }, top, values) in parts.collect::<Result<Vec<_>>>()? {
            for (row, values) in out.chunks_mut(width).skip(top).zip(values.chunks(map.width)) {
                for (sample, &value) in row[at.x..].iter_mut().zip(values) {
                    *sample = if value.into().is_nan() { *sample } else { value };
                }
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::heightmap::tests::read;
    use crate::formats::testing::assert_refused;

    fn write_grid(path: PathBuf, [x, y, step]: [f64; 3], values: &str) {
        fs::write(path, format!("ncols 2 nrows 2 xllcorner {x} yllcorner {y} cellsize {step} {values}")).unwrap();
    }

    #[test]
    fn tiles_land_in_place_and_gaps_are_voids() {
        let folder = tempfile::tempdir().unwrap();
        write_grid(folder.path().join("a.asc"), [1020.0, 990.0, 10.0], "5 6 7 8");
        write_grid(folder.path().join("b.asc"), [1000.0, 1000.0, 10.0], "1 2 3 4");
        fs::write(folder.path().join("notes.txt"), "no tile").unwrap();
        let map = read(folder.path()).unwrap();
        assert_eq!(format!("{:?}", map.samples), "[1.0, 2.0, NaN, NaN, 3.0, 4.0, 5.0, 6.0, NaN, NaN, 7.0, 8.0]");
        assert_eq!((map.width, map.spacing), (4, Some([10.0; 2])));

        for (grid, cause) in [
            ([1005.0, 0.0, 10.0], "gdalwarp"),
            ([1000.0, 0.0, 20.0], "gdalwarp"),
            ([1e12, 0.0, 10.0], "over the limit"),
        ] {
            write_grid(folder.path().join("c.asc"), grid, "0 0 0 0");
            assert_refused(read(folder.path()), &[".asc", cause]);
        }
    }

    #[test]
    fn srtm_tiles_share_their_edges_across_the_equator_and_the_meridian() {
        let folder = tempfile::tempdir().unwrap();
        for (name, height) in [("N00W001.hgt", 1), ("N00E000.hgt", 2), ("S01E000.hgt", 3)] {
            fs::write(folder.path().join(name), [0, height].repeat(1201 * 1201)).unwrap();
        }
        let map = read(folder.path()).unwrap();
        assert_eq!((map.width, map.height, map.summary.void_count), (2401, 2401, 1200 * 1200));
        assert_eq!([0, 2400, 2401 * 2401 - 1].map(|index| map.samples[index]), [1.0, 2.0, 3.0]);
        assert!(map.place.unwrap().iter().all(|degrees| degrees.abs() < 1e-9));
    }
}

//! SRTM tiles: one degree square of big-endian 16-bit metres, north row first, with no header.
//!
//! The layout, the void value and the naming are those of NASA's SRTM Collection User Guide.

use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;
use positioned_io::ReadAt;
use zip::{CompressionMethod, ZipArchive};

use super::format::extension;
use super::geo::GeoKeys;
use super::limits::damaged;
use super::pixel::Pixel;
use super::raw::{Packing, Stream};
use super::{Coding, Data, Georeference, Heightmap, SampleType};
use crate::formats::input::{self, explain};

/// For three arc-seconds and for one. Neighbouring tiles share their edge samples.
const SIDES: [u32; 2] = [1201, 3601];
const PIXEL: Pixel = Pixel { sample: SampleType::Signed(16), is_big_endian: true, bytes: 2 };

pub fn open(path: &Path, file_bytes: u64) -> Result<Heightmap> {
    tile(&[path], file_bytes, 0, Packing::Plain)
}

pub fn open_gzip(path: &Path, file_bytes: u64) -> Result<Heightmap> {
    let inner = extension(&path.with_extension(""));
    ensure!(inner == "hgt", "only SRTM tiles (.hgt.gz) are read while gzipped; unpack it first");
    // The unpacked size comes last (RFC 1952, 2.3).
    let mut bytes = [0; 4];
    input::open(path)?.read_exact_at(file_bytes.max(4) - 4, &mut bytes).map_err(explain)?;
    tile(&[path], u32::from_le_bytes(bytes).into(), 0, Packing::Gzip)
}

pub fn open_zip(path: &Path) -> Result<Heightmap> {
    let mut archive = ZipArchive::new(BufReader::new(input::open(path)?)).map_err(|error| damaged("zip", error))?;
    let mut tiles = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|error| damaged("zip", error))?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if extension(name.as_ref()) != "hgt" || name.starts_with("__MACOSX") {
            continue;
        }
        let (bytes, checksum) = (entry.size(), entry.crc32());
        let packing = match entry.compression() {
            _ if entry.encrypted() => bail!("the archive is encrypted; unpack it first"),
            CompressionMethod::STORE => Packing::Plain,
            CompressionMethod::DEFLATE => {
                Packing::Deflate { packed_bytes: entry.compressed_size(), bytes: bytes as u32, checksum }
            }
            _ => bail!("the archive is packed with something other than deflate; unpack it first"),
        };
        tiles.push(tile(&[name.as_ref(), path], bytes, entry.data_start().unwrap_or_default(), packing)?);
    }
    ensure!(tiles.len() == 1, "only an archive of one SRTM tile (.hgt) is read while zipped; unpack it first");
    Ok(tiles.remove(0))
}

/// The first of `names` that gives a place counts.
fn tile(names: &[&Path], bytes: u64, offset: u64, packing: Packing) -> Result<Heightmap> {
    let side = SIDES.into_iter().find(|side| u64::from(2 * side * side) == bytes).with_context(|| {
        format!(
            "it is truncated or not an SRTM tile, as its {bytes} bytes make neither 1201x1201 nor 3601x3601 \
             samples; download it again, or convert it to GeoTIFF"
        )
    })?;
    let corner = names.iter().find_map(|name| south_west_degrees(&name.file_name()?.to_string_lossy()));
    let step = DVec2::splat(1.0 / f64::from(side - 1));
    let georeference = corner.map(|corner| Georeference::upright(GeoKeys::wgs84_points(), corner + DVec2::Y, step));
    let coding = Coding { unit_m: Some(1.0), ..Coding::metres(PIXEL.sample, Some(i16::MIN.into())) };
    Ok(Heightmap {
        georeference,
        ..Heightmap::new([side; 2], coding, Data::Raw(Stream { pixel: PIXEL, offset, packing }))?
    })
}

/// The longitude and latitude in a name such as `S34W071`. Downloads add text on either side of it.
fn south_west_degrees(name: &str) -> Option<DVec2> {
    let degrees = |text: &[u8], signs: [u8; 2]| {
        let sign = [1, -1][signs.iter().position(|&sign| sign == text[0])?];
        let digits = text[1..].iter().try_fold(0, |sum, &digit| Some(10 * sum + char::from(digit).to_digit(10)?))?;
        Some(f64::from(sign * digits as i32))
    };
    name.to_ascii_uppercase().as_bytes().windows(7).find_map(|corner| {
        let (latitude, longitude) = (degrees(&corner[..3], *b"NS")?, degrees(&corner[3..], *b"EW")?);
        (-90.0..90.0).contains(&latitude).then_some(DVec2::new(longitude, latitude))
    })
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;
    use crate::formats::heightmap::tests::read;
    use crate::formats::testing::{assert_refused, read_as};

    fn samples(side: usize) -> Vec<u8> {
        let mut bytes = vec![0; 2 * side * side];
        bytes[..4].copy_from_slice(&[0xFF, 0xFB, 0x80, 0x00]);
        bytes
    }

    #[test]
    fn the_name_gives_the_corner() {
        assert_eq!(south_west_degrees("N42E001.hgt"), Some(DVec2::new(1.0, 42.0)));
        assert_eq!(south_west_degrees("NASADEM_s34w071 (1).HGT"), Some(DVec2::new(-71.0, -34.0)));
        assert_eq!(south_west_degrees("N95E001.hgt"), None);
        assert_eq!(south_west_degrees("höhe.hgt"), None);
    }

    #[test]
    fn both_resolutions_have_voids_ground_spacing_and_a_place() {
        for (name, side, spacing, place) in
            [("N60E010.hgt", 1201, [45.80, 92.85], [60.5, 10.5]), ("S61W010.hgt", 3601, [15.27, 30.95], [-60.5, -9.5])]
        {
            let map = read_as(name, &samples(side), read).unwrap();
            assert_eq!((map.width, map.samples[0], map.summary.void_count), (side, -5.0, 1));
            let rounded = |pair: Option<[f64; 2]>| pair.unwrap().map(|value| (value * 100.0).round() / 100.0);
            assert_eq!([map.spacing, map.place].map(rounded), [spacing, place]);
        }
    }

    #[test]
    fn archives_are_read_and_checked() {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(&samples(1201)).unwrap();
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file("K31/N42E001.hgt", SimpleFileOptions::default()).unwrap();
        zip.write_all(&samples(1201)).unwrap();
        let (mut gzip, zip) = (gzip.finish().unwrap(), zip.finish().unwrap().into_inner());
        for (name, bytes) in [("N42E001.hgt.gz", &gzip), ("download.ZIP", &zip)] {
            let map = read_as(name, bytes, read).unwrap();
            assert_eq!((map.samples[0], map.place.unwrap()[0].floor()), (-5.0, 42.0));
            assert_refused(read_as(name, &bytes[..bytes.len() / 2], read), &[name]);
        }
        let checksum = gzip.len() - 8;
        gzip[checksum] ^= 1;
        assert_refused(read_as("N42E001.hgt.gz", &gzip, read), &["damaged"]);
    }
}

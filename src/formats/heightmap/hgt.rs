//! SRTM tiles: one degree square of big-endian 16-bit metres, north row first, with no header.
//!
//! The layout, the void value and the naming are those of NASA's SRTM Collection User Guide.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Heightmap, Units, wgs84};
use crate::formats::input::explain;

/// For three arc-seconds and for one. Neighbouring tiles share their edge samples.
const SIDES: [usize; 2] = [1201, 3601];
const VOID: i16 = i16::MIN;

pub fn read(mut file: File, path: &Path, file_bytes: u64) -> Result<Heightmap> {
    let side = SIDES.into_iter().find(|side| (2 * side * side) as u64 == file_bytes).with_context(|| {
        format!(
            "it is truncated or not an SRTM tile, as its {file_bytes} bytes make neither 1201x1201 nor 3601x3601 \
             samples; download it again, or convert it to GeoTIFF"
        )
    })?;
    let mut heights = vec![[0; 2]; side * side];
    file.read_exact(heights.as_flattened_mut()).map_err(explain)?;
    let heights = heights.into_iter().map(i16::from_be_bytes);
    let samples = heights.map(|height| if height == VOID { f32::NAN } else { height.into() }).collect();

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let spacing = south_edge_degrees(&name).map(|south| {
        let step = 1.0_f64.to_radians() / (side - 1) as f64;
        wgs84::metres_per_radian((south + 0.5).to_radians()).map(|metres| metres * step)
    });
    Ok(Heightmap { width: side, height: side, samples, units: Units::Metres, spacing })
}

/// A name such as `S34W071` gives the south-west corner. Downloads add text on either side of it.
fn south_edge_degrees(name: &str) -> Option<f64> {
    name.to_ascii_uppercase().as_bytes().windows(7).find_map(|corner| {
        let &[hemisphere @ (b'N' | b'S'), tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'E' | b'W', ..] = corner else {
            return None;
        };
        let degrees = f64::from((tens - b'0') * 10 + (ones - b'0'));
        let latitude = if hemisphere == b'N' { degrees } else { -degrees };
        (corner[4..].iter().all(u8::is_ascii_digit) && (-90.0..90.0).contains(&latitude)).then_some(latitude)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::read_as;

    #[test]
    fn the_name_gives_the_latitude() {
        assert_eq!(south_edge_degrees("N42E001.hgt"), Some(42.0));
        assert_eq!(south_edge_degrees("NASADEM_s34w071 (1).HGT"), Some(-34.0));
        assert_eq!(south_edge_degrees("N95E001.hgt"), None);
        assert_eq!(south_edge_degrees("höhe.hgt"), None);
    }

    #[test]
    fn both_resolutions_have_voids_and_ground_spacing() {
        for (name, side, expected) in [("N60E010.hgt", 1201, [45.80, 92.85]), ("S61W010.hgt", 3601, [15.27, 30.95])] {
            let mut bytes = vec![0; 2 * side * side];
            bytes[..4].copy_from_slice(&[0xFF, 0xFB, 0x80, 0x00]);
            let map = read_as(name, &bytes, Heightmap::read).unwrap();
            assert_eq!((map.width, map.samples[0], map.summary().void_count), (side, -5.0, 1));
            assert_eq!(map.spacing.unwrap().map(|metres| (metres * 100.0).round() / 100.0), expected);
        }
    }
}

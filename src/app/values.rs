//! The syntax and limits of option values, for the command line and scene files alike.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use glam::{DVec2, DVec3, UVec2};

use crate::world::almanac::Place;
use crate::world::{MAX_HEIGHT_M, SPACING_RANGE_M, Sun};

type Parsed<T> = Result<T, String>;

const MAX_PICTURE_SIDE: u32 = 16_384;
const MAX_COORDINATE_M: f64 = 1e9;

fn number(text: &str, range: RangeInclusive<f64>) -> Parsed<f64> {
    let value = text.trim().parse().map_err(|_| format!("{text:?} is not a number"))?;
    range
        .contains(&value)
        .then_some(value)
        .ok_or_else(|| format!("{text} is not from {} to {}", range.start(), range.end()))
}

fn numbers<const N: usize>(text: &str, range: RangeInclusive<f64>) -> Parsed<[f64; N]> {
    let values = text.split(',').map(|part| number(part, range.clone())).collect::<Parsed<Vec<_>>>()?;
    values.try_into().map_err(|_| format!("expected {N} numbers with commas between them, and decimal points"))
}

fn whole_pair(text: &str, separators: &[char]) -> Option<UVec2> {
    let (first, second) = text.split_once(separators)?;
    Some(UVec2::new(first.trim().parse().ok()?, second.trim().parse().ok()?))
}

/// `WxD` and not `W,D`, which could be one number with a decimal comma.
pub fn spacing(text: &str) -> Parsed<DVec2> {
    let (east, south) = text.split_once(['x', 'X']).unwrap_or((text, text));
    Ok(DVec2::new(number(east, SPACING_RANGE_M)?, number(south, SPACING_RANGE_M)?))
}

pub fn height_range(text: &str) -> Parsed<[f64; 2]> {
    let [low, high] = numbers(text, -MAX_HEIGHT_M..=MAX_HEIGHT_M)?;
    if low <= high { Ok([low, high]) } else { Err("the low end must come first".into()) }
}

pub fn displacement(text: &str) -> Parsed<f64> {
    number(text, 0.0..=1000.0)
}

pub fn sun(text: &str) -> Parsed<Sun> {
    let [azimuth, elevation_degrees] = numbers(text, -360.0..=360.0)?;
    let sun = Sun { azimuth_degrees: azimuth.rem_euclid(360.0), elevation_degrees };
    if elevation_degrees.abs() <= 90.0 { Ok(sun) } else { Err("the elevation comes second, from -90 to 90".into()) }
}

pub fn place(text: &str) -> Parsed<Place> {
    let [latitude_degrees, longitude_degrees] = numbers(text, -360.0..=360.0)?;
    let place = Place { latitude_degrees, longitude_degrees };
    if latitude_degrees.abs() <= 90.0 { Ok(place) } else { Err("the latitude comes first, from -90 to 90".into()) }
}

pub fn script_time(text: &str) -> Parsed<f64> {
    number(text, 1e-3..=1e7)
}

#[cfg(feature = "script")]
pub fn play_time(text: &str) -> Parsed<f64> {
    number(text, 0.0..=86_400.0)
}

pub fn day_length(text: &str) -> Parsed<f64> {
    number(text, 0.1..=1e7)
}

#[derive(Clone, Copy)]
pub struct WaterLevel(pub Option<f64>);

pub fn water_level(text: &str) -> Parsed<WaterLevel> {
    let is_dry = ["none", "off", "false"].iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    (!is_dry).then(|| number(text, -MAX_HEIGHT_M..=MAX_HEIGHT_M)).transpose().map(WaterLevel)
}

pub fn waves(text: &str) -> Parsed<f32> {
    number(text, 0.0..=3.0).map(|height_m| height_m as f32)
}

pub fn haze(text: &str) -> Parsed<f32> {
    number(text, 0.0..=20.0).map(|times| times as f32)
}

pub fn share(text: &str) -> Parsed<f32> {
    number(text, 0.0..=1.0).map(|share| share as f32)
}

pub fn stops(text: &str) -> Parsed<f32> {
    number(text, -10.0..=10.0).map(|stops| stops as f32)
}

pub fn splat(text: &str) -> Parsed<(PathBuf, Vec<String>)> {
    let (file, names) = text
        .rsplit_once('=')
        .ok_or("expected IMAGE=MATERIAL,... with a material for each channel, such as splat.png=rock,snow")?;
    Ok((file.trim().into(), names.split(',').map(|name| name.trim().to_owned()).collect()))
}

pub fn angle(text: &str) -> Parsed<f64> {
    number(text, -360.0..=360.0)
}

pub fn position(text: &str) -> Parsed<DVec3> {
    numbers(text, -MAX_COORDINATE_M..=MAX_COORDINATE_M).map(DVec3::from)
}

pub fn fov(text: &str) -> Parsed<f64> {
    number(text, 0.1..=160.0)
}

pub fn size(text: &str) -> Parsed<UVec2> {
    let fits = |size: &UVec2| size.min_element() >= 1 && size.max_element() <= MAX_PICTURE_SIDE;
    whole_pair(text, &['x', 'X'])
        .filter(fits)
        .ok_or_else(|| format!("expected WIDTHxHEIGHT, each from 1 to {MAX_PICTURE_SIDE}"))
}

pub fn raw_size(text: &str) -> Parsed<[u32; 2]> {
    whole_pair(text, &['x', 'X']).map(Into::into).ok_or_else(|| "expected WIDTHxHEIGHT".into())
}

pub fn sample(text: &str) -> Parsed<UVec2> {
    whole_pair(text, &[',']).ok_or_else(|| "expected COL,ROW, counted from 0".into())
}

/// `A..B` leaves B out, and either end may be missing.
pub fn frame_range(text: &str) -> Parsed<Range<usize>> {
    let end = |text: &str, missing| if text.is_empty() { Some(missing) } else { text.parse().ok() };
    let range = text.split_once("..").and_then(|(first, last)| Some(end(first, 0)?..end(last, usize::MAX)?));
    range
        .filter(|range| !range.is_empty())
        .ok_or_else(|| "expected A..B: the poses from A up to but not including B".into())
}

pub fn png_file(text: &str) -> Parsed<PathBuf> {
    let path = PathBuf::from(text);
    let is_png = super::has_extension(&path, "png");
    if is_png { Ok(path) } else { Err("pictures are written as PNG, so the name must end in .png".into()) }
}

pub fn shot(text: &str) -> Parsed<(usize, PathBuf)> {
    let (pose, file) = text
        .split_once(':')
        .and_then(|(pose, file)| Some((pose.parse().ok()?, file)))
        .ok_or("expected POSE:FILE.png")?;
    Ok((pose, png_file(file)?))
}

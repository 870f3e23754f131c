//! The limits of what an edit may bring into a world, which are those of the files and options that make one.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use super::Thing;
use crate::world::decals::{DECAL_TEXELS, DecalKind, DecalPicture};
use crate::world::{MAX_HEIGHT_M, Setting};

const COORDINATES_M: RangeInclusive<f64> = -1e9..=1e9;
const HEIGHTS_M: RangeInclusive<f64> = -MAX_HEIGHT_M..=MAX_HEIGHT_M;
const ANGLES_DEGREES: RangeInclusive<f64> = -1e9..=1e9;

fn within<N: Into<f64>>(what: &str, values: impl IntoIterator<Item = N>, range: RangeInclusive<f64>) -> Result<()> {
    // In single precision, as a limit that was stored so may have been rounded past itself.
    let single = *range.start() as f32..=*range.end() as f32;
    for value in values.into_iter().map(Into::into) {
        ensure!(single.contains(&(value as f32)), "{what} would be {}; keep it within {range:?}", value as f32);
    }
    Ok(())
}

pub fn heights(samples: &[f32]) -> Result<()> {
    // Without an early exit, so that it vectorises.
    let are_fine = samples.iter().fold(true, |all, sample| all & (sample.abs() <= MAX_HEIGHT_M as f32));
    if are_fine { Ok(()) } else { within("a height", samples.iter().copied(), HEIGHTS_M) }
}

pub fn thing(thing: &Thing) -> Result<()> {
    within("a coordinate", thing.position().to_array(), COORDINATES_M)?;
    match thing {
        Thing::Tree(object) | Thing::Prop(object) => {
            within("the yaw", [object.yaw_degrees], ANGLES_DEGREES)?;
            within("the scale", [object.scale], 1e-3..=1e3)
        }
        Thing::Decal(decal) => {
            within("the length of a decal's quaternion", [decal.rotation.length()], 0.99..=1.01)?;
            within("a decal's size", decal.size_m.to_array(), 0.01..=1e4)?;
            within("a decal's colour", decal.colour.to_array(), 0.0..=1e3)?;
            within("a light's lux", [if let DecalKind::Light { lux } = decal.kind { lux } else { 0.0 }], 0.0..=1e6)
        }
    }
}

pub fn picture(DecalPicture { name, texels }: &DecalPicture) -> Result<()> {
    let (width, height) = texels.dimensions();
    ensure!([width, height] == [DECAL_TEXELS; 2], "{name:?} is {width}x{height}; make it {DECAL_TEXELS} a side");
    Ok(())
}

pub fn water(level_m: Option<f64>) -> Result<Option<f64>> {
    within("the water's level", level_m, HEIGHTS_M).map(|()| level_m)
}

pub fn setting(setting @ Setting { sun, place, haze, clouds, waves_m, view, .. }: Setting) -> Result<Setting> {
    within("the sun's azimuth", sun.map(|sun| sun.azimuth_degrees), ANGLES_DEGREES)?;
    within("the sun's elevation", sun.map(|sun| sun.elevation_degrees), -90.0..=90.0)?;
    within("the latitude", place.map(|place| place.latitude_degrees), -90.0..=90.0)?;
    within("the longitude", place.map(|place| place.longitude_degrees), -360.0..=360.0)?;
    within("the haze", haze, 0.0..=20.0)?;
    within("the share of clouds", clouds, 0.0..=1.0)?;
    within("the waves' height", waves_m, 0.0..=3.0)?;
    let coordinates = view.into_iter().flat_map(|(eye, target)| [eye, target]).flat_map(|point| point.to_array());
    within("a coordinate of the view", coordinates, COORDINATES_M)?;
    ensure!(view.is_none_or(|(eye, target)| eye != target), "the view's eye is at its target; move one of them");
    Ok(setting)
}

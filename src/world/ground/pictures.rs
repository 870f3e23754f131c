//! A user's pictures at the size that materials share, and guesses at those left out.

use anyhow::Result;
use glam::{Vec2, Vec3};
use image::{GrayImage, Luma};

use super::MAX_SIDE;
use super::field::{Blend, Field};
use super::layers::Layers;
use crate::formats::materials::Picture;
use crate::tree::srgb;

/// Of Rec. 709.
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

pub fn albedo(picture: &Picture, side: usize) -> Result<Field<Vec3>> {
    // No more than eight bits of sRGB survive compression.
    let image = picture.read()?.into_rgba8();
    Ok(resample(image.dimensions(), side, |x, y| srgb::decode(image[(x, y)])))
}

pub fn grey(picture: &Picture, side: usize) -> Result<Field> {
    let image = picture.read()?.into_luma16();
    Ok(resample(image.dimensions(), side, |x, y| f32::from(image[(x, y)][0]) / 65535.0))
}

/// Blue is not read, since some tools leave it out.
pub fn normals(picture: &Picture, side: usize, is_green_down: bool) -> Result<Field<Vec2>> {
    let image = picture.read()?.into_rgb8();
    let signs = Vec2::new(1.0, if is_green_down { 1.0 } else { -1.0 });
    Ok(resample(image.dimensions(), side, |x, y| {
        let [red, green, _] = image[(x, y)].0.map(f32::from);
        ((Vec2::new(red, green) / 127.5 - 1.0) * signs).clamp_length_max(1.0)
    }))
}

/// The picture's alpha if that varies, or else its brightness, on a square whose side is a power of two.
pub fn mask(picture: &Picture) -> Result<GrayImage> {
    let image = picture.read()?.into_luma_alpha8();
    let channel = usize::from(image.pixels().any(|pixel| pixel[1] != image[(0, 0)][1]));
    let side = image.width().max(image.height()).min(MAX_SIDE).next_power_of_two();
    let field = resample(image.dimensions(), side as usize, |x, y| f32::from(image[(x, y)][channel]));
    Ok(GrayImage::from_fn(side, side, |x, y| Luma([(field[(y * side + x) as usize] + 0.5) as u8])))
}

/// In a photograph of the ground, what is darker than its surroundings mostly lies deeper.
pub fn guess_layers(albedo: Field<Vec3>) -> Layers {
    let side = albedo.side;
    let height = albedo.map(|colour| colour.dot(LUMINANCE).sqrt()).blurred(side / 2).finer_than(4);
    Layers { normal: guess_normals(&height), height, albedo, roughness: Field::even(side, 0.85) }
}

/// A height picture has no scale, so it gets the one that makes its slopes like those of rough ground.
pub fn guess_normals(height: &Field) -> Field<Vec2> {
    const MEAN_SLOPE: f32 = 0.3;
    // So shallow that a normal's parts are its slopes.
    const TRIAL_RELIEF: f32 = 1e-4;
    let height = height.clone().standardised();
    let slope = height.normals(TRIAL_RELIEF).map(Vec2::length).mean();
    height.normals(TRIAL_RELIEF * MEAN_SLOPE / slope.max(1e-6))
}

fn resample<T: Blend>((width, height): (u32, u32), side: usize, pixel: impl Fn(u32, u32) -> T) -> Field<T> {
    let (across, down) = (taps(width, side), taps(height, side));
    let row = |y| across.iter().map(|taps| filter(taps, |x| pixel(x, y))).collect::<Vec<T>>();
    let rows: Vec<_> = (0..height).map(row).collect();
    Field::from_fn(side, |texel| filter(&down[texel / side], |y| rows[y as usize][texel % side]))
}

fn filter<T: Blend>(taps: &[(u32, f32)], value: impl Fn(u32) -> T) -> T {
    taps.iter().fold(T::default(), |sum, &(place, weight)| sum + value(place) * weight)
}

/// For each new texel, the old ones under a tent that wraps at the edges, and their weights.
fn taps(from: u32, to: usize) -> Vec<Vec<(u32, f32)>> {
    let step = from as f32 / to as f32;
    let radius = step.max(1.0);
    let under = |texel| {
        let centre = (texel as f32 + 0.5) * step - 0.5;
        let places = (centre - radius).floor() as i32 + 1..(centre + radius).ceil() as i32;
        let weight = |place: i32| radius - (place as f32 - centre).abs();
        let total: f32 = places.clone().map(weight).sum();
        places.map(|place| (place.rem_euclid(from as i32) as u32, weight(place) / total)).collect()
    };
    (0..to).map(under).collect()
}

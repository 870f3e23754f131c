//! The limits of what a simulation takes in.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles};

use super::Body;
use crate::world::MAX_HEIGHT_M;
use crate::world::cast::Placement;

/// In metres a second. Nothing falls or is flung faster.
pub const MAX_SPEED: f32 = 400.0;
/// The most triggers at a time.
pub const MAX_TRIGGERS: usize = 1024;
pub const HEIGHTS_M: RangeInclusive<f64> = -2.0 * MAX_HEIGHT_M..=2.0 * MAX_HEIGHT_M;
const SIZES_M: RangeInclusive<f64> = 0.01..=500.0;

pub fn within(what: &str, value: impl Into<f64>, range: RangeInclusive<f64>) -> Result<()> {
    // In single precision, as a limit that was stored so may have been rounded past itself.
    let (value, single) = (value.into() as f32, *range.start() as f32..=*range.end() as f32);
    ensure!(single.contains(&value), "{what} would be {value}; keep it within {range:?}");
    Ok(())
}

pub fn velocity(velocity: Vec3) -> Result<()> {
    within("the speed", velocity.length(), 0.0..=MAX_SPEED.into())
}

pub fn body(body: &Body) -> Result<()> {
    velocity(body.velocity)?;
    within("the spin", body.spin.length(), 0.0..=1e3)?;
    within("the density", body.density, 1.0..=1e5)?;
    within("the friction", body.friction, 0.0..=10.0)?;
    within("the bounce", body.bounce, 0.0..=1.0)
}

pub fn pose(position: DVec3, rotation: Quat) -> Result<()> {
    [position.x, position.z].into_iter().try_for_each(|along| within("a coordinate", along, -1e9..=1e9))?;
    within("the height", position.y, HEIGHTS_M)?;
    within("the length of the rotation's quaternion", rotation.length(), 0.99..=1.01)
}

pub fn placement(placement: &Placement) -> Result<()> {
    pose(placement.position, placement.rotation)?;
    within("the scale", placement.scale, 1e-3..=1e3)
}

pub fn size(radius_m: f32) -> Result<()> {
    within("the body's size in metres", 2.0 * radius_m, SIZES_M)
}

pub fn on_map(position: DVec3, overhang_m: f32, map_m: DVec2) -> Result<()> {
    let (xz, DVec2 { x, y: z }) = (position.xz(), map_m);
    let is_on = xz.clamp(DVec2::ZERO, map_m).distance(xz) <= overhang_m.into();
    ensure!(is_on, "a body at {xz:.1} would be off the map; keep x within 0..={x} and z within 0..={z}");
    Ok(())
}

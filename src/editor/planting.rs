//! Brushes that add and remove trees and props.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use super::Kind;
use super::stroke::Dab;
use crate::math::random;
use crate::world::edit::sunk_m;
use crate::world::population::Kind as _;
use crate::world::{Change, Edit, Object, Thing, World};

/// Tries a second at full strength, for each square whose side is the spacing.
const SCATTERING_RATE: f64 = 30.0;
const MAX_TRIES: f64 = 1000.0;
/// Per second, at full strength.
const ERASING_RATE: f64 = 200.0;
/// Rise over run: 45 degrees.
const STEEPEST_FOR_TREES: f64 = 1.0;
const SCALE_SPREAD: f64 = 0.22;

/// Dart throwing (Cook, "Stochastic Sampling in Computer Graphics", 1986).
pub(super) fn scatter(world: &World, kinds: &[Kind], spacing_m: f64, dab: &Dab) -> Result<Edit> {
    ensure!(!kinds.is_empty(), "there is nothing to scatter; choose a tree or a model");
    ensure!((0.01..=1e6).contains(&spacing_m), "the spacing is {spacing_m} m; keep it between 0.01 and 1,000,000");
    let (Dab { brush, at, .. }, heights) = (dab, &world.heights);
    let tries = (dab.dose(SCATTERING_RATE) * PI * (brush.radius_m / spacing_m).powi(2)).clamp(1.0, MAX_TRIES);
    let mut planted = Vec::<Thing>::new();
    for attempt in 0..tries.round() as i32 {
        let draw = |index: i32| 0.5 + 0.5 * f64::from(random(IVec2::new(attempt, index), dab.number));
        let radii = draw(0).sqrt();
        let xz = at + DVec2::from_angle(2.0 * PI * draw(1)) * radii * brush.radius_m;
        // The first try of a dab always counts, so that a click does something.
        let is_wanted = attempt == 0 || draw(2) < brush.weight(radii);
        let is_near = |thing: &Thing| thing.position().xz().distance_squared(xz) < spacing_m.powi(2);
        let is_on_map = xz == xz.clamp(DVec2::ZERO, heights.bounds().max.xz());
        if !is_wanted || !is_on_map || is_taken(world, xz, spacing_m) || planted.iter().any(is_near) {
            continue;
        }
        let place = DVec3::new(xz.x, 0.0, xz.y).as_vec3().as_dvec3();
        let (ground_m, slope) = (heights.ground_under(place), heights.slope_at(xz));
        let scale = 1.0 + SCALE_SPREAD * (2.0 * draw(3) - 1.0);
        let object = |kind: u32, sunk_m: f64| {
            let position = place.with_y(ground_m - sunk_m).as_vec3();
            Object { position, yaw_degrees: 360.0 * draw(4) as f32, scale: scale as f32, kind }
        };
        match kinds[(draw(5) * kinds.len() as f64) as usize % kinds.len()] {
            Kind::Tree(_) if slope > STEEPEST_FOR_TREES || world.water_m.is_some_and(|level_m| ground_m < level_m) => {}
            Kind::Tree(kind) => planted.push(Thing::Tree(object(kind, sunk_m(slope)))),
            Kind::Prop(kind) => {
                // Its downhill edge should not hang in the air, nor more than half of it be buried.
                let extent = world.props.kinds().get(kind as usize).map(|prop| prop.extent());
                let sunk_m = extent.map_or(0.0, |own| (own.reach_m * slope as f32).min(own.high_m.max(0.0)) / 2.0);
                planted.push(Thing::Prop(object(kind, scale * f64::from(sunk_m))));
            }
        }
    }
    Ok(Edit::Things(planted.into_iter().map(Change::add).collect()))
}

/// A prop keeps others off all that it covers, however small the spacing.
fn is_taken(World { forest, props, .. }: &World, xz: DVec2, spacing_m: f64) -> bool {
    let is_within =
        |object: &Object, reach_m: f64| object.position.xz().as_dvec2().distance_squared(xz) < reach_m.powi(2);
    let reach_m = |prop: &Object| f64::from(prop.scale * props.kinds()[prop.kind as usize].extent().reach_m);
    forest.around(xz - spacing_m, xz + spacing_m).any(|(_, tree)| is_within(tree, spacing_m))
        || props.around(xz - spacing_m, xz + spacing_m).any(|(_, prop)| is_within(prop, spacing_m.max(reach_m(prop))))
}

/// A weak brush thins them out.
pub(super) fn erase(world: &World, dab @ Dab { brush, at, .. }: &Dab) -> Edit {
    let share = dab.share(ERASING_RATE);
    let is_hit = |&(_, object): &(usize, &Object)| {
        let (xz, place) = (object.position.xz(), object.position.xz().to_array().map(|along| along.to_bits() as i32));
        let chance = share * brush.weight(xz.as_dvec2().distance(*at) / brush.radius_m);
        0.5 + 0.5 * f64::from(random(place.into(), dab.number)) < chance
    };
    let (min, max) = (at - brush.radius_m, at + brush.radius_m);
    let trees = world.forest.around(min, max).filter(is_hit).map(|(_, tree)| Thing::Tree(*tree));
    let props = world.props.around(min, max).filter(is_hit).map(|(_, prop)| Thing::Prop(*prop));
    Edit::Things(trees.chain(props).map(Change::remove).collect())
}

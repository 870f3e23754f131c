//! Workloads that each stress one thing, and need no files.

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, DVec3, IVec2, UVec2};

use super::{Workload, spread};
use crate::math::random;
use crate::render::Shot;
use crate::world::{Camera, Object, Prop, Props, Scale, Sun, World, rock};

const ROCK_KINDS: i32 = 16;
const FOV_DEGREES: f64 = 50.0;
/// Of the field of rocks.
const FIELD_M: DVec2 = DVec2::new(160.0, 90.0);

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Preset {
    /// 100 to 100,000 rocks, each with a draw of its own, under every recording strategy
    Draws,
    /// Large rocks that cover each other, at half, once and twice the size
    Pixels,
    /// A fast, low flight over mountains, and then a rest, under every memory strategy
    Streaming,
    /// 10 and 100 buffers created and freed in every frame, under every memory strategy
    Allocations,
}

impl Preset {
    pub fn poses(self) -> usize {
        if self == Self::Streaming { 480 } else { 60 }
    }

    /// Each has `frames` shots, which `shoot` completes.
    pub fn workloads(
        self,
        size: UVec2,
        frames: usize,
        shoot: impl Fn(Camera, Sun, usize) -> Shot,
    ) -> Result<Vec<Workload>> {
        let workload = |name: String, world: &Arc<World>, path: &dyn Fn(f64) -> [DVec3; 2]| {
            let shot = |pose: usize| {
                let [eye, target] = path(pose as f64 / self.poses() as f64);
                shoot(
                    Camera::looking_at(eye, target, FOV_DEGREES),
                    Sun { azimuth_degrees: 240.0, elevation_degrees: 35.0 },
                    pose,
                )
            };
            Workload {
                name,
                world: world.clone(),
                shots: spread(self.poses(), frames).into_iter().map(shot).collect(),
                size,
                churn: 0,
            }
        };
        let middle = World::plain().heights.bounds().centre();
        // It sways a little, and always has the whole field in view.
        let over_field = |t: f64| [middle + DVec3::new((TAU * t).sin(), 106.0, 12.0), middle + DVec3::Z * 2.0];
        Ok(match self {
            Self::Draws => [("100", 100), ("1,000", 1000), ("10,000", 10_000), ("100,000", 100_000)]
                .map(|(name, count)| workload(format!("{name} draws"), &field(count, 0, 1.1), &over_field))
                .into(),
            Self::Pixels => {
                let (world, sizes) = (field(400, 2, 2.2), [(size / 2).max(UVec2::ONE), size, size * 2]);
                let low = |t: f64| [middle + DVec3::new(8.0 * (TAU * t).sin(), 22.0, 48.0), middle + DVec3::Z * 14.0];
                sizes.map(|size| Workload { size, ..workload(format!("{}x{}", size.x, size.y), &world, &low) }).into()
            }
            Self::Streaming => {
                let world = Arc::new(World::built_in(1, &Scale::default())?);
                vec![workload("streaming".into(), &world, &|t| flight(&world, t))]
            }
            Self::Allocations => {
                let world = field(100, 0, 1.1);
                [10, 100]
                    .map(|churn| Workload { churn, ..workload(format!("{churn} buffers"), &world, &over_field) })
                    .into()
            }
        })
    }
}

/// Rocks on a plain, spread evenly by the R2 sequence (Roberts, "The Unreasonable Effectiveness of Quasirandom
/// Sequences", 2018). `width` is a rock's, in units of their mean spacing.
fn field(count: i32, subdivisions: u32, width: f64) -> Arc<World> {
    let plain = World::plain();
    let (middle, scale) =
        (plain.heights.bounds().centre(), width * (FIELD_M.element_product() / f64::from(count)).sqrt());
    let object = |number: i32| {
        let at =
            ((0.5 + f64::from(number) * DVec2::new(0.754_877_666_246_7, 0.569_840_290_998_1)).fract() - 0.5) * FIELD_M;
        let [turn, size] = [0, 1].map(|salt| random(IVec2::new(number, 0), salt));
        let position = (middle + DVec3::new(at.x, 0.2 * scale, at.y)).as_vec3();
        Object {
            position,
            yaw_degrees: 180.0 * turn,
            scale: scale as f32 * (1.0 + 0.2 * size),
            kind: (number % ROCK_KINDS) as u32,
        }
    };
    let props = Props::new(
        (0..ROCK_KINDS).map(|seed| Prop::new(rock(seed, subdivisions).into())).collect(),
        (0..count).map(object).collect(),
    );
    Arc::new(World { props, ..plain })
}

/// Across the map 30 m above the ground, looking from side to side. For the last third it holds still high above, so
/// that the tiles of the flight go stale.
fn flight(world: &World, t: f64) -> [DVec3; 2] {
    let (bounds, along) = (world.heights.bounds(), 1.5 * t);
    if along >= 1.0 {
        return [bounds.max + DVec3::Y * 0.2 * bounds.size().x, bounds.centre()];
    }
    let place = bounds.min + bounds.size() * (0.15 + 0.7 * along);
    let (eye, ahead) = (
        place.with_y(world.heights.ground_under(place) + 30.0),
        DVec2::from_angle(TAU / 8.0 + (3.0 * TAU * along).sin()),
    );
    [eye, eye + DVec3::new(ahead.x, -0.2, ahead.y)]
}

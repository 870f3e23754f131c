//! The two leaf cards of a species, alike in mean colour so that a tree keeps its hue from level to level.

use glam::{Vec2, Vec3};
use image::RgbaImage;

use super::canvas::Canvas;
use super::noise::Random;
use super::{Species, mips, twig};

const CLUMP_COVERAGE: f32 = 0.58;
const GOLDEN_ANGLE: f32 = 2.399_963;

/// The spray and the clump.
pub fn paint(species: Species) -> (RgbaImage, RgbaImage) {
    let albedo = match species {
        Species::Oak => Vec3::new(0.052, 0.105, 0.023),
        Species::Spruce => Vec3::new(0.026, 0.060, 0.022),
        Species::Birch => Vec3::new(0.074, 0.140, 0.028),
        Species::Pine => Vec3::new(0.036, 0.078, 0.040),
    };
    let spray = twig::paint(species).finish(albedo);
    let clump = clump(&mips(&spray)[2]).finish(albedo);
    (spray, clump)
}

/// Twigs pointing outwards, spread evenly over a disc, until enough is covered.
fn clump(twig: &RgbaImage) -> Canvas {
    let (mut canvas, mut random) = (Canvas::new(), Random::new(0));
    for index in 0..200 {
        let angle = index as f32 * GOLDEN_ANGLE;
        let radius = 0.385 * (index as f32 * std::f32::consts::SQRT_2).fract().sqrt();
        let up = Vec2::from_angle(angle + random.between(-0.7, 0.7));
        let tint = Vec3::new(random.between(0.9, 1.1), 1.0, 1.0) * random.between(0.72, 1.28);
        canvas.stamp(twig, 0.5 + Vec2::from_angle(angle) * radius, up, tint);
        if canvas.coverage() >= CLUMP_COVERAGE {
            break;
        }
    }
    canvas
}

//! The two leaf cards of a species, alike in mean colour so that a tree keeps its hue from level to level.

use glam::{Vec2, Vec3};
use image::RgbaImage;

use super::canvas::Canvas;
use super::noise::Random;
use super::{Species, mips, twig};

const CLUMP_COVERAGE: f32 = 0.36;
const TUFTS: usize = 11;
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

/// Tufts of twigs, with gaps between them that are wide enough to last through the mips. A disc would be a blob.
fn clump(twig: &RgbaImage) -> Canvas {
    let (mut canvas, mut random) = (Canvas::new(), Random::new(0));
    let tufts = Vec::from_iter((0..TUFTS).map(|index| {
        let (angle, radius) = (index as f32 * GOLDEN_ANGLE, 0.37 * ((index as f32 + 0.3) / TUFTS as f32).sqrt());
        (0.5 + Vec2::from_angle(angle) * radius, angle, 0.6 + 0.8 * (index as f32 * std::f32::consts::SQRT_2).fract())
    }));
    for &(middle, angle, brightness) in tufts.iter().cycle().take(200) {
        let up = Vec2::from_angle(angle + random.between(-1.3, 1.3));
        let tint = Vec3::new(random.between(0.9, 1.1), 1.0, 1.0) * brightness * random.between(0.85, 1.15);
        canvas.stamp(twig, middle + up * 0.02, up, tint);
        if canvas.coverage() >= CLUMP_COVERAGE {
            break;
        }
    }
    canvas
}

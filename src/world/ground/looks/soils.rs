//! Fine stuff that wind, water and feet have shaped.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec3};

use super::canvas::{Canvas, Wear};
use super::plants::litter;
use super::ramp;
use super::shapes::Footprint;
use super::stones::GREYS;
use crate::world::ground::field::Field;
use crate::world::ground::layers::Layers;

pub fn dirt(side: usize) -> Layers {
    let colour = vec3(0.15, 0.108, 0.068);
    let mut canvas = Canvas::earth(side, 6, colour, 1.8);
    canvas.scatter(5000, 1.3..8.0, Wear::Rounded, 0.45, &[colour * 0.9, colour * 1.15]);
    canvas.fray([64, 256], 0.8, 1.0);
    canvas.mottle([16, 512], 0.95, vec3(0.11, 0.115, 0.12), 0.4);
    canvas.scatter(900, 1.6..10.0, Wear::Angular, 0.4, &GREYS.map(|grey| grey.lerp(colour, 0.4)));
    litter(&mut canvas, 160, 5.0..18.0, 0.7, &[colour * 0.5, colour * 1.9]);
    canvas.occlude(64, 2.5);
    canvas.finish(colour, 0.92, 0.9)
}

pub fn mud(side: usize) -> Layers {
    let colour = vec3(0.07, 0.051, 0.034);
    let mut canvas = Canvas::earth(side, 7, colour, 2.4);
    canvas.scatter(1800, 3.0..20.0, Wear::Angular, 0.7, &[colour * 0.95, colour * 1.1]);
    canvas.height = canvas.height.blurred(256);
    canvas.fray([32, 256], 0.6, 3.0);
    canvas.mottle([16, 256], 0.7, Vec3::splat(0.06), 1.0);
    litter(&mut canvas, 120, 5.0..16.0, 0.7, &[colour * 0.6, colour * 2.4]);
    // Silt settles level in the hollows, and stays wet.
    let wet = canvas.height.finer_than(8).map(|rise| 1.0 - ramp(rise, -2.2, 0.3));
    let level = canvas.height.blurred(16);
    for (texel, &wet) in wet.values.iter().enumerate() {
        canvas.height[texel] += (level[texel] - 1.5 - canvas.height[texel]) * 0.85 * wet * wet;
        canvas.albedo[texel] = canvas.albedo[texel].lerp(colour * 0.68, 0.85 * wet);
    }
    Layers { roughness: wet.map(|wet| 0.72 - 0.42 * wet), ..canvas.finish(colour, 0.0, 0.9) }
}

pub fn snow(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 12, Vec3::ONE, 0.25);
    canvas.albedo = canvas.albedo.map(|grain| grain.lerp(Vec3::ONE, 0.9));
    let (crust, scoured) = (ripples(&mut canvas, 30.0, 0.5), canvas.noise([8, 16], 0.7));
    let bend = canvas.noise([16, 128], 0.55);
    let crust = crust.warped(|texel| Vec2::new(0.0, 0.006 * bend[texel]));
    canvas.height = Field::from_fn(side, |at| canvas.height[at] + 1.6 * crust[at] * ramp(scoured[at], -1.5, 1.5));
    canvas.mottle([16, 128], 0.42, vec3(0.006, 0.004, 0.0), 1.7);
    canvas.mottle([256, 512], 1.0, Vec3::splat(0.008), 0.13);
    canvas.finish(vec3(0.81, 0.82, 0.84), 0.6, 1.0)
}

pub fn sand(side: usize) -> Layers {
    let mut canvas = Canvas::earth(side, 13, Vec3::ONE, 0.35);
    let (ripples, exposure) = (ripples(&mut canvas, 21.0, 0.24), canvas.noise([8, 32], 0.6));
    for (texel, &ripple) in ripples.values.iter().enumerate() {
        canvas.height[texel] += 1.6 * ripple * ramp(exposure[texel], -3.0, 1.2);
        // Heavy dark grains gather in the troughs.
        canvas.albedo[texel] = canvas.albedo[texel].lerp(Vec3::ONE, 0.75) * (1.0 + 0.04 * ripple);
    }
    canvas.fray([16, 256], 0.55, 1.6);
    canvas.mottle([512, 512], 1.0, Vec3::splat(0.06), 0.1);
    canvas.scatter(260, 0.9..3.0, Wear::Rounded, 0.3, &[Vec3::splat(0.4), Vec3::splat(1.35)]);
    canvas.finish(vec3(0.36, 0.3, 0.2), 0.9, 1.0)
}

/// Crests along U that fork and end, from about -1 to 1, whose directions differ by up to `spread` radians.
/// Only the phase of a sum of wavelets is kept (Tricard et al. 2019, "Procedural Phasor Noise").
fn ripples(canvas: &mut Canvas, wavelength: f32, spread: f32) -> Field {
    let (dice, radius) = (&mut canvas.dice, 3.2 * wavelength);
    let mut phasors = Field::even(canvas.side.min(128), Vec2::ZERO);
    for _ in 0..(6e5 / (radius * radius)) as usize {
        let (centre, axis) = (dice.place(), Vec2::from_angle(spread * dice.signed()));
        let (phase, rate) = (4.0 * dice.signed(), 3.2 * TAU * dice.within(0.85..1.15));
        Footprint { centre, axis, radii: Vec2::splat(radius) }.cover(phasors.side, |texel, place| {
            phasors[texel] += Vec2::from_angle(phase + rate * place.y) * (1.0 - place.length_squared()).powi(2);
        });
    }
    phasors.enlarged(canvas.side).map(|phasor| {
        // The second harmonic makes the lee side the steeper.
        let Vec2 { x, y } = phasor / (phasor.length_squared() + 0.04).sqrt();
        y + 0.4 * x * y
    })
}

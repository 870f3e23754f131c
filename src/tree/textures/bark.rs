//! Bark as a field of colour and height that repeats both ways.

use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::noise::Lattice;
use super::{SIZE, Species, srgb};

struct Patch {
    albedo: Vec3,
    height_texels: f32,
}

/// Bark that has split into pieces as the trunk grew.
struct Cracked {
    pieces: Lattice,
    /// How far the cracks wander, in tiles.
    wander: Vec2,
    /// As a share of a piece.
    crack_width: f32,
    depth_texels: f32,
    /// How far the lower edge of a piece lifts off the trunk.
    lift_texels: f32,
    /// Each piece lies between these two.
    albedos: [Vec3; 2],
    crack_albedo: Vec3,
}

/// The colours and their normal map.
pub fn paint(species: Species) -> (RgbaImage, RgbaImage) {
    match species {
        Species::Birch => birch(),
        Species::Oak => cracked(&Cracked {
            pieces: Lattice::new(11, 2),
            wander: Vec2::new(0.035, 0.10),
            crack_width: 0.50,
            depth_texels: 7.0,
            lift_texels: 0.0,
            albedos: [Vec3::new(0.135, 0.105, 0.075), Vec3::new(0.175, 0.155, 0.120)],
            crack_albedo: Vec3::new(0.032, 0.023, 0.016),
        }),
        Species::Spruce => cracked(&Cracked {
            pieces: Lattice::new(17, 13),
            wander: Vec2::new(0.025, 0.03),
            crack_width: 0.16,
            depth_texels: 0.8,
            lift_texels: 2.0,
            albedos: [Vec3::new(0.130, 0.075, 0.052), Vec3::new(0.150, 0.125, 0.108)],
            crack_albedo: Vec3::new(0.058, 0.036, 0.027),
        }),
        Species::Pine => cracked(&Cracked {
            pieces: Lattice::new(7, 3),
            wander: Vec2::new(0.03, 0.07),
            crack_width: 0.20,
            depth_texels: 3.5,
            lift_texels: 1.5,
            albedos: [Vec3::new(0.290, 0.125, 0.055), Vec3::new(0.200, 0.120, 0.078)],
            crack_albedo: Vec3::new(0.040, 0.024, 0.017),
        }),
    }
}

fn cracked(bark: &Cracked) -> (RgbaImage, RgbaImage) {
    let [broad, medium, fine] = [(6, 7), (26, 29), (110, 60)].map(|(columns, rows)| Lattice::new(columns, rows));
    images(|uv| {
        let (broad, medium, fine) = (broad.noise(uv), medium.noise(uv), fine.noise(uv));
        let piece = bark.pieces.cell(uv + (broad + 0.45 * medium + 0.12 * fine) * bark.wander);
        let top = ramp(0.0, bark.crack_width, piece.inset);
        // Steps in the noise look like the layers in which bark flakes away.
        let flakes = ((medium.y + broad.x + 0.3 * fine.y) * 4.0) as i32 as f32 / 4.0;
        let face = bark.albedos[0].lerp(bark.albedos[1], piece.lot + 0.7 * flakes);
        Patch {
            albedo: bark.crack_albedo.lerp(face, top) * (1.0 + 0.55 * fine.x + 0.3 * medium.x + 0.2 * broad.y),
            height_texels: top * (bark.depth_texels + bark.lift_texels * piece.offset.y + 1.5 * flakes) + fine.x,
        }
    })
}

fn birch() -> (RgbaImage, RgbaImage) {
    let [bands, dashes, scars, fine] =
        [(3, 17), (7, 30), (3, 4), (70, 90)].map(|(columns, rows)| Lattice::new(columns, rows));
    images(|uv| {
        let (bands, fine) = (bands.noise(uv), fine.noise(uv));
        let dash = dashes.cell(uv + 0.004 * fine);
        let dash = 1.0 - ramp(0.5, 1.1, (dash.offset * Vec2::new(2.2, 5.5)).length() + 0.7 * dash.lot);
        let scar = scars.cell(uv + Vec2::new(0.06 * bands.y + 0.03 * fine.x, 0.022 * fine.y));
        let scar = 1.0 - ramp(0.75, 1.0, scar.offset.abs().dot(Vec2::new(1.7, 3.6)) + 0.8 * scar.lot);
        let paper = Vec3::new(0.60, 0.58, 0.53).lerp(Vec3::new(0.44, 0.39, 0.32), ramp(-0.1, 0.6, bands.x));
        let mark = Vec3::new(0.030, 0.026, 0.023) * (1.0 + fine.y);
        Patch {
            albedo: (paper * (1.0 + 0.12 * fine.x)).lerp(mark, scar.max(0.92 * dash)),
            height_texels: bands.x + 0.5 * dash + scar * (2.5 * fine.y - 1.2) + 0.2 * fine.x,
        }
    })
}

fn ramp(low: f32, high: f32, value: f32) -> f32 {
    let t = ((value - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn images(patch_at: impl Fn(Vec2) -> Patch) -> (RgbaImage, RgbaImage) {
    let uv_of = |index| Vec2::new((index % SIZE) as f32, (index / SIZE) as f32) / SIZE as f32;
    let patches: Vec<Patch> = (0..SIZE * SIZE).map(|index| patch_at(uv_of(index))).collect();
    let patch = |x: u32, y: u32| &patches[(y % SIZE * SIZE + x % SIZE) as usize];
    let normals = RgbaImage::from_fn(SIZE, SIZE, |x, y| {
        let rise_right = patch(x + 1, y).height_texels - patch(x + SIZE - 1, y).height_texels;
        // In glTF green points up the image, against V.
        let rise_up = patch(x, y + SIZE - 1).height_texels - patch(x, y + 1).height_texels;
        let stored = Vec3::new(-rise_right, -rise_up, 2.0).normalize() * 127.5 + 128.0;
        Rgba([stored.x as u8, stored.y as u8, stored.z as u8, 255])
    });
    (RgbaImage::from_fn(SIZE, SIZE, |x, y| srgb::encode(patch(x, y).albedo, 1.0)), normals)
}

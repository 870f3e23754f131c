//! The whole map from above.

use glam::{DVec2, IVec2, Vec2, Vec3, Vec3Swizzles};
use image::RgbaImage;

use crate::math::Rect;
use crate::tree::srgb;
use crate::world::World;

const MAX_SIDE: u32 = 2048;
/// Linear, from the lowest land to the highest.
const LAND: [[f32; 3]; 5] =
    [[0.16, 0.27, 0.09], [0.3, 0.34, 0.12], [0.36, 0.28, 0.16], [0.36, 0.33, 0.3], [0.78, 0.79, 0.82]];
/// Less relief than this does not reach the colours of mountains.
const LEAST_RELIEF_M: f32 = 150.0;
const WATER: [Vec3; 2] = [Vec3::new(0.1, 0.3, 0.46), Vec3::new(0.02, 0.1, 0.28)];
const DEEP_M: f32 = 30.0;
const WOODS: Vec3 = Vec3::new(0.025, 0.085, 0.03);
/// From the north-west, as on paper maps.
const LIGHT: Vec3 = Vec3::new(-0.5, 0.707, -0.5);
/// Of more trees than this, an even sample is counted.
const COUNTED_TREES: usize = 250_000;

/// North is up, and the longer side has `side` pixels, from 1 to 2,048. It never waits for the disk.
pub fn draw(world: &World, side: u32) -> RgbaImage {
    let extent_m = world.heights.bounds().size().xz();
    let size = (extent_m / extent_m.max_element() * f64::from(side.min(MAX_SIDE))).round().as_ivec2().max(IVec2::ONE);
    let pixel_m = extent_m / size.as_dvec2();
    let (heights_m, woods) = (heights_m(world, size, pixel_m), woods(world, size, pixel_m));
    let ([low_m, high_m], water_m) = (world.heights.range_m(), world.water_m.map_or(f32::MIN, |level| level as f32));
    let shore_m = low_m.max(water_m);
    RgbaImage::from_fn(size.x as u32, size.y as u32, |x, y| {
        let (x, y, width) = (x as usize, y as usize, size.x as usize);
        let [a, b, c, d] = [0, 1, width + 1, width + 2].map(|corner| heights_m[y * (width + 1) + x + corner]);
        let height_m = (a + b + c + d) / 4.0;
        if height_m < water_m {
            return srgb::encode(WATER[0].lerp(WATER[1], ((water_m - height_m) / DEEP_M).min(1.0)), 1.0);
        }
        let slope = Vec2::new(b + d - a - c, c + d - a - b) / (2.0 * pixel_m.as_vec2());
        let light = 0.25 + 1.05 * Vec3::new(-slope.x, 1.0, -slope.y).normalize().dot(LIGHT).max(0.0);
        let along = ((height_m - shore_m) / (high_m - shore_m).max(LEAST_RELIEF_M)).clamp(0.0, 0.999) * 4.0;
        let land = Vec3::from(LAND[along as usize]).lerp(LAND[along as usize + 1].into(), along.fract());
        srgb::encode(land.lerp(WOODS, 0.85 * (1.0 - (-1.5 * woods[y * width + x]).exp())) * light, 1.0)
    })
}

/// At the corners of the pixels, row by row.
fn heights_m(world: &World, size: IVec2, pixel_m: DVec2) -> Vec<f32> {
    let (heights, held) = (&world.heights, world.heights.held_level());
    let is_fine = |level: &i32| heights.spacing_m(*level).max_element() <= 1.05 * pixel_m.max_element();
    let level = (held..=heights.top_level()).rfind(is_fine).unwrap_or(held);
    let area = Rect::new(IVec2::ZERO, heights.cells(level).as_ivec2() + 2);
    let (mut samples, width) = (vec![0.0; area.size().element_product() as usize], area.size().x as usize);
    heights.read(level, area, &mut samples);
    let (step, last) = (pixel_m / heights.spacing_m(level), heights.cells(level));
    Vec::from_iter(Rect::new(IVec2::ZERO, size + 1).cells().map(|corner| {
        let at = (corner.as_dvec2() * step).min(last);
        let (cell, t) = (at.as_usizevec2(), (at - at.as_ivec2().as_dvec2()).as_vec2());
        let [a, b, c, d] = [0, 1, width, width + 1].map(|corner| samples[cell.y * width + cell.x + corner]);
        (a + (b - a) * t.x) * (1.0 - t.y) + (c + (d - c) * t.x) * t.y
    }))
}

/// The area of the crowns in each pixel, as a share of the pixel's. A crown goes to the four pixels nearest to it.
fn woods(world: &World, size: IVec2, pixel_m: DVec2) -> Vec<f32> {
    let (trees, pixel_m) = (world.forest.objects(), pixel_m.as_vec2());
    let (mut woods, stride) = (vec![0.0; size.element_product() as usize], trees.len() / COUNTED_TREES + 1);
    for tree in trees.iter().step_by(stride) {
        let radius_m = world.forest.kinds()[tree.kind as usize].radius_m * tree.scale;
        let share = stride as f32 * std::f32::consts::PI * radius_m * radius_m / pixel_m.element_product();
        let at = (tree.position.xz() / pixel_m - 0.5).clamp(Vec2::ZERO, (size - 1).as_vec2());
        for corner in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            let pixel = at.as_ivec2() + corner;
            if pixel.cmplt(size).all() {
                woods[(pixel.y * size.x + pixel.x) as usize] +=
                    share * (1.0 - (pixel.as_vec2() - at).abs()).element_product();
            }
        }
    }
    woods
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::{Recipe, Species};
    use crate::world::forest::TreeKind;
    use crate::world::{Forest, Heights, Object};

    #[test]
    fn water_woods_and_shade_lie_where_they_are() {
        // A lake in the north, and south of it a ridge that runs north and south.
        let height = |cell: IVec2| if cell.y < 30 { -50.0 } else { (60 - 3 * (cell.x - 100).abs()).max(0) as f32 };
        let heights = Heights::new(IVec2::new(201, 101), DVec2::splat(4.0), 0.0, height);
        let tree = Object { position: Vec3::new(105.0, 0.0, 305.0), yaw_degrees: 0.0, scale: 1.0, kind: 0 };
        let forest = Forest::new(vec![TreeKind::of(Recipe::of(Species::Pine)).unwrap()], vec![tree]);
        let world = World { forest, water_m: Some(-1.0), ..World::bare(heights) };
        let map = draw(&world, 80);
        assert_eq!(map.dimensions(), (80, 40));
        let [lake, meadow, wood, west, east] =
            [(10, 5), (70, 30), (10, 30), (36, 30), (43, 30)].map(|pixel| srgb::decode(map[pixel]));
        assert!(lake.z > lake.y && meadow.y > meadow.z && wood.y < 0.7 * meadow.y && east.y < 0.7 * west.y);
        assert_eq!([0, 1, 500].map(|side| draw(&world, side).dimensions()), [(1, 1), (1, 1), (500, 250)]);
    }
}

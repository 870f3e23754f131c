//! Small lit pictures of trees and props, for palettes.

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;

use crate::tree::portrait::{Film, Frame};
use crate::tree::textures::mips;
use crate::tree::{Level, srgb};
use crate::world::Prop;
use crate::world::forest::TreeKind;
use crate::world::population::Kind;
use crate::world::props::{Alpha, Material, Texture, Vertex, Wrap};

const MAX_SIDE: u32 = 1024;
/// Each way within a pixel.
const SAMPLES: u32 = 3;
/// Towards the sun, in view space: over the viewer's left shoulder.
pub(super) const SUN: Vec3 = Vec3::new(-0.48, 0.64, 0.6);
const SUNLIGHT: Vec3 = Vec3::new(1.45, 1.35, 1.15);
const SKYLIGHT: Vec3 = Vec3::new(0.5, 0.56, 0.66);
/// Leaves and bark are dark, and are seen here on a dark panel.
const TREE_EXPOSURE: f32 = 1.7;
/// Glass is drawn as if it were opaque, unless it is clearer than this.
const LEAST_BLENDED_ALPHA: f32 = 0.1;

/// sRGB with straight alpha, 1 to 1,024 pixels square.
pub fn of_tree(kind: &TreeKind, side: u32) -> RgbaImage {
    let (level, textures) = (&kind.tree.levels[0], &kind.tree.textures);
    let points = level.bark.vertices.iter().chain(&level.leaves.vertices).map(|vertex| vertex.position);
    let mut film =
        film_around(points.filter(|point| point.y >= 0.0).chain([Vec3::ZERO]), Vec3::new(0.7, 0.3, 1.0), side);
    film.floor_m = 0.0;
    draw_tree(&mut film, level, &[&textures.bark, &textures.spray].map(mips));
    film.develop(SAMPLES)
}

/// sRGB with straight alpha, 1 to 1,024 pixels square.
pub fn of_prop(prop: &Prop, side: u32) -> RgbaImage {
    let meshes = &prop.model.meshes;
    let points = meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| vertex.position);
    let mut film = film_around(points, Vec3::new(0.7, 0.55, 1.0), side);
    let (frame, tolerance_m) = (film.frame, prop.extent().size_m / film.frame.size_px.x as f32);
    for shard in &prop.levels.iter().rfind(|level| level.error_m <= tolerance_m).unwrap_or(&prop.levels[0]).shards {
        let mesh = &meshes[shard.mesh];
        for triangle in shard.indices.as_chunks::<3>().0 {
            let corners = triangle.map(|index| &mesh.vertices[index as usize]);
            film.triangle(corners.map(|corner| corner.position), |area_px| {
                move |weights| shade(&frame, &mesh.material, corners, weights, area_px > 0.0)
            });
        }
    }
    film.develop(SAMPLES)
}

/// `mips` are those of the bark and of the leaves.
pub(super) fn draw_tree(film: &mut Film, level: &Level, mips: &[Vec<RgbaImage>; 2]) {
    let frame = film.frame;
    for (mesh, mips) in [&level.bark, &level.leaves].into_iter().zip(mips) {
        film.mesh(mesh, mips, |vertex| {
            (vertex.position, light(&frame, vertex.normal) * vertex.openness * TREE_EXPOSURE)
        });
    }
}

fn film_around(points: impl Iterator<Item = Vec3>, towards_viewer: Vec3, side: u32) -> Film {
    let view_from_tree = Frame::turned(towards_viewer);
    let places = points.map(|point| (view_from_tree * point).truncate());
    let (min, max) = places.fold((Vec2::MAX, Vec2::MIN), |(min, max), place| (min.min(place), max.max(place)));
    let (middle, reach) = (min.midpoint(max), 0.52 * (max - min).max_element());
    let size_px = UVec2::splat(side.clamp(1, MAX_SIDE) * SAMPLES);
    Film::new(Frame { view_from_tree, min_m: middle - reach, max_m: middle + reach, size_px })
}

fn light(frame: &Frame, normal: Vec3) -> Vec3 {
    SKYLIGHT * (0.75 + 0.25 * normal.y) + SUNLIGHT * (frame.view_from_tree * normal).dot(SUN).max(0.0)
}

fn shade(frame: &Frame, material: &Material, [a, b, c]: [&Vertex; 3], weights: Vec3, is_back: bool) -> Option<Vec3> {
    let sample = |texture: &Option<Texture>| {
        let Some(texture) = texture else { return Vec4::ONE };
        let set = texture.uv_set;
        texel(texture, a.uvs[set] * weights.x + b.uvs[set] * weights.y + c.uvs[set] * weights.z)
    };
    let tint = a.colour * weights.x + b.colour * weights.y + c.colour * weights.z;
    let colour = material.colour * tint * sample(&material.colour_map);
    let least_alpha = match material.alpha {
        Alpha::Opaque => f32::MIN,
        Alpha::Mask(cut_off) => cut_off,
        Alpha::Blend => LEAST_BLENDED_ALPHA,
    };
    let normal = (a.normal * weights.x + b.normal * weights.y + c.normal * weights.z).normalize_or_zero();
    let light = if material.is_unlit { Vec3::ONE } else { light(frame, if is_back { -normal } else { normal }) };
    let glow = material.emissive * sample(&material.emissive_map).truncate();
    (colour.w >= least_alpha).then_some((colour.truncate() * light + glow).min(Vec3::ONE))
}

fn texel(texture: &Texture, uv: Vec2) -> Vec4 {
    let (uv, pixels) = (texture.transform.transform_point2(uv), &texture.image.pixels);
    let place = |axis: usize, side: u32| {
        let share = match texture.wrap[axis] {
            Wrap::Repeat => uv[axis].rem_euclid(1.0),
            Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
            Wrap::Clamp => uv[axis],
        };
        ((share * side as f32) as u32).min(side - 1)
    };
    let texel = pixels[(place(0, pixels.width()), place(1, pixels.height()))];
    srgb::decode(texel).extend(f32::from(texel[3]) / 255.0)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::tree::{Recipe, Species};
    use crate::world::props::Image;
    use crate::world::rock;

    /// It fills the picture one way, is not cut off, and has soft edges.
    fn assert_framed(picture: &RgbaImage) {
        let covered =
            || picture.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0).map(|(x, y, _)| UVec2::new(x, y));
        let (min, max) = (covered().fold(UVec2::MAX, UVec2::min), covered().fold(UVec2::ZERO, UVec2::max));
        assert!(min.min_element() > 0 && max.max_element() < 63 && (max - min).max_element() > 54, "{min} {max}");
        assert!(picture.pixels().any(|pixel| (1..255).contains(&pixel[3])));
    }

    #[test]
    fn a_tree_is_green_above_its_trunk() {
        let picture = of_tree(&TreeKind::of(Recipe::of(Species::Oak)).unwrap(), 64);
        assert_framed(&picture);
        let [crown, trunk] =
            [(20, 16..48), (58, 31..34)].map(|(y, xs)| xs.map(|x| srgb::decode(picture[(x, y)])).sum::<Vec3>());
        assert!(crown.y > 1.2 * crown.x && trunk.y < trunk.x, "{crown} {trunk}");
    }

    #[test]
    fn a_prop_shows_its_texture_and_the_holes_in_it() {
        let painted = |texel: [u8; 4]| {
            let image =
                Arc::new(Image { name: String::new(), key: 0, pixels: RgbaImage::from_pixel(2, 2, texel.into()) });
            let transform = glam::Affine2::IDENTITY;
            let colour_map = Some(Texture { image, wrap: [Wrap::Mirror; 2], is_blocky: false, uv_set: 0, transform });
            let mut model = rock(1, 1);
            model.meshes[0].material =
                Arc::new(Material { colour_map, alpha: Alpha::Mask(0.5), ..Material::default() });
            of_prop(&Prop::new(Arc::new(model)), 64)
        };
        let red = painted([255, 0, 0, 255]);
        assert_framed(&red);
        assert!(matches!(red[(32, 32)].0, [40..=255, 0, 0, 255]));
        assert!(painted([255, 0, 0, 100]).pixels().all(|pixel| pixel[3] == 0));
    }
}

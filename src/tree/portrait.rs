//! Orthographic pictures of a tree, drawn on the CPU so that export needs no graphics device.

use glam::{Mat3, UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;

use super::mesh::{Level, Mesh, Vertex};
use super::textures::{CUT_OFF, mips, srgb};

/// What a portrait shows.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// X is to the right, Y is up and Z is towards the viewer.
    pub view_from_tree: Mat3,
    /// The lower left corner, in view space.
    pub min_m: Vec2,
    pub max_m: Vec2,
    pub size_px: UVec2,
}

impl Frame {
    /// The frame that holds all of `level`, upright, with a small margin.
    pub fn around(level: &Level, towards_viewer: Vec3, size_px: UVec2) -> Self {
        let back = towards_viewer.normalize();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let view_from_tree = Mat3::from_cols(right, back.cross(right), back).transpose();
        let vertices = level.bark.vertices.iter().chain(&level.leaves.vertices);
        let places = vertices.map(|vertex| (view_from_tree * vertex.position).truncate());
        let (min, max) = places.fold((Vec2::ZERO, Vec2::ZERO), |(min, max), place| (min.min(place), max.max(place)));
        let margin = (0.01 * (max - min)).max(Vec2::splat(0.01));
        Self { view_from_tree, min_m: min - margin, max_m: max + margin, size_px }
    }

    /// Pixels from the top left, and metres towards the viewer.
    fn project(&self, position: Vec3) -> Vec3 {
        let view = self.view_from_tree * position;
        let from_corner = Vec2::new(view.x - self.min_m.x, self.max_m.y - view.y);
        (from_corner / (self.max_m - self.min_m) * self.size_px.as_vec2()).extend(view.z)
    }
}

/// Albedo dimmed by openness. `leaves` is the spray for the first level and the clump for the others.
///
/// The background is transparent, but has the tree's mean colour so that filtering draws no dark fringe.
pub fn portrait(level: &Level, bark: &RgbaImage, leaves: &RgbaImage, frame: &Frame) -> RgbaImage {
    let pixel_count = frame.size_px.element_product() as usize;
    let mut film = Film { frame, colours: vec![Vec4::ZERO; pixel_count], nearness_m: vec![f32::MIN; pixel_count] };
    film.draw(&level.bark, &mips(bark));
    film.draw(&level.leaves, &mips(leaves));
    let sum: Vec4 = film.colours.iter().sum();
    let background = sum.truncate() / sum.w.max(1.0);
    RgbaImage::from_fn(frame.size_px.x, frame.size_px.y, |x, y| {
        let colour = film.colours[(y * frame.size_px.x + x) as usize];
        srgb::encode(if colour.w > 0.0 { colour.truncate() } else { background }, colour.w)
    })
}

struct Film<'a> {
    frame: &'a Frame,
    colours: Vec<Vec4>,
    nearness_m: Vec<f32>,
}

impl Film<'_> {
    fn draw(&mut self, mesh: &Mesh, mips: &[RgbaImage]) {
        for triangle in mesh.indices.as_chunks::<3>().0 {
            self.triangle(triangle.map(|index| mesh.vertices[index as usize]), mips);
        }
    }

    fn triangle(&mut self, corners: [Vertex; 3], mips: &[RgbaImage]) {
        let projected = corners.map(|corner| self.frame.project(corner.position));
        let [a, b, c] = projected.map(Vec3::truncate);
        let area_px = (b - a).perp_dot(c - a);
        if !area_px.is_normal() {
            return;
        }
        let [uv_a, uv_b, uv_c] = corners.map(|corner| corner.uv);
        let area_texels = (uv_b - uv_a).perp_dot(uv_c - uv_a) * mips[0].pixels().len() as f32;
        // Levels under 8x8 have too few texels to hold a card's coverage.
        let mip = &mips[((0.5 * (area_texels / area_px).abs().log2()) as usize).min(mips.len().saturating_sub(4))];
        let nearness_m = Vec3::from_array(projected.map(|corner| corner.z));
        let openness = Vec3::from_array(corners.map(|corner| corner.openness));
        let (min, end) = (a.min(b).min(c).as_uvec2(), a.max(b).max(c).ceil().as_uvec2().min(self.frame.size_px));
        for (x, y) in (min.y..end.y).flat_map(|y| (min.x..end.x).map(move |x| (x, y))) {
            let [to_a, to_b, to_c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32 + 0.5, y as f32 + 0.5));
            let weights = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b)) / area_px;
            let pixel = (y * self.frame.size_px.x + x) as usize;
            if weights.min_element() < 0.0 || weights.dot(nearness_m) <= self.nearness_m[pixel] {
                continue;
            }
            let size = UVec2::from(mip.dimensions());
            let uv = uv_a * weights.x + uv_b * weights.y + uv_c * weights.z;
            let texel = mip[(uv.fract_gl() * size.as_vec2()).as_uvec2().min(size - 1).into()];
            if texel[3] >= CUT_OFF {
                self.nearness_m[pixel] = weights.dot(nearness_m);
                self.colours[pixel] = (srgb::decode(texel) * weights.dot(openness)).extend(1.0);
            }
        }
    }
}

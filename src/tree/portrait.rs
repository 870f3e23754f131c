//! Orthographic pictures, drawn on the CPU so that exports, thumbnails and the workshop need no graphics device.

use glam::{Mat3, UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;

use super::mesh::{Level, Mesh, Vertex};
use super::textures::{CUT_OFF, mips, srgb};

/// What a portrait shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// X is to the right, Y is up and Z is towards the viewer.
    pub view_from_tree: Mat3,
    /// The lower left corner, in view space.
    pub min_m: Vec2,
    pub max_m: Vec2,
    pub size_px: UVec2,
}

impl Frame {
    /// For an upright view.
    pub fn turned(towards_viewer: Vec3) -> Mat3 {
        let back = towards_viewer.normalize();
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Mat3::from_cols(right, back.cross(right), back).transpose()
    }

    /// The frame that holds all of `level`, upright, with a small margin.
    pub fn around(level: &Level, towards_viewer: Vec3, size_px: UVec2) -> Self {
        let view_from_tree = Self::turned(towards_viewer);
        let vertices = level.bark.vertices.iter().chain(&level.leaves.vertices);
        let places = vertices.map(|vertex| (view_from_tree * vertex.position).truncate());
        let (min, max) = places.fold((Vec2::ZERO, Vec2::ZERO), |(min, max), place| (min.min(place), max.max(place)));
        let margin = (0.01 * (max - min)).max(Vec2::splat(0.01));
        Self { view_from_tree, min_m: min - margin, max_m: max + margin, size_px }
    }

    /// Pixels from the top left, and metres towards the viewer.
    pub fn project(&self, position: Vec3) -> Vec3 {
        let view = self.view_from_tree * position;
        let from_corner = Vec2::new(view.x - self.min_m.x, self.max_m.y - view.y);
        (from_corner / (self.max_m - self.min_m) * self.size_px.as_vec2()).extend(view.z)
    }
}

/// Albedo dimmed by openness. `leaves` is the spray for the first level and the clump for the others.
///
/// The background is transparent, but has the tree's mean colour so that filtering draws no dark fringe.
pub fn portrait(level: &Level, bark: &RgbaImage, leaves: &RgbaImage, frame: &Frame) -> RgbaImage {
    let mut film = Film::new(*frame);
    for (mesh, texture) in [(&level.bark, bark), (&level.leaves, leaves)] {
        film.mesh(mesh, &mips(texture), |vertex| (vertex.position, Vec3::splat(vertex.openness)));
    }
    film.develop(1)
}

/// A picture being drawn, with a depth buffer. Colours are linear.
pub struct Film {
    pub frame: Frame,
    /// Nothing below this height is drawn.
    pub floor_m: f32,
    colours: Vec<Vec4>,
    nearness_m: Vec<f32>,
}

impl Film {
    pub fn new(frame: Frame) -> Self {
        let pixels = frame.size_px.element_product() as usize;
        Self { frame, floor_m: f32::MIN, colours: vec![Vec4::ZERO; pixels], nearness_m: vec![f32::MIN; pixels] }
    }

    /// Each pixel is the mean of `samples` squared of the film's.
    pub fn develop(&self, samples: u32) -> RgbaImage {
        let (sum, size_px) = (self.colours.iter().sum::<Vec4>(), self.frame.size_px);
        let background = sum.truncate() / sum.w.max(1.0);
        RgbaImage::from_fn(size_px.x / samples, size_px.y / samples, |x, y| {
            let row =
                |row| &self.colours[((y * samples + row) * size_px.x + x * samples) as usize..][..samples as usize];
            let sum: Vec4 = (0..samples).flat_map(row).sum();
            srgb::encode(if sum.w > 0.0 { sum.truncate() / sum.w } else { background }, sum.w / samples.pow(2) as f32)
        })
    }

    /// `shade` gives a vertex's position, and the light that multiplies the texture there.
    pub fn mesh(&mut self, mesh: &Mesh, mips: &[RgbaImage], shade: impl Fn(&Vertex) -> (Vec3, Vec3)) {
        let shaded = Vec::from_iter(mesh.vertices.iter().map(shade));
        for triangle in mesh.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| shaded[index as usize]);
            let [uv_a, uv_b, uv_c] = triangle.map(|index| mesh.vertices[index as usize].uv);
            let area_texels = (uv_b - uv_a).perp_dot(uv_c - uv_a) * mips[0].pixels().len() as f32;
            self.triangle([a.0, b.0, c.0], |area_px| {
                // Levels under 8x8 have too few texels to hold a card's coverage.
                let level = (0.5 * (area_texels / area_px).abs().log2()) as usize;
                let mip = &mips[level.min(mips.len().saturating_sub(4))];
                let size = UVec2::from(mip.dimensions());
                move |weights: Vec3| {
                    let uv = uv_a * weights.x + uv_b * weights.y + uv_c * weights.z;
                    let texel = mip[(uv.fract_gl() * size.as_vec2()).as_uvec2().min(size - 1).into()];
                    (texel[3] >= CUT_OFF).then(|| srgb::decode(texel) * (Mat3::from_cols(a.1, b.1, c.1) * weights))
                }
            });
        }
    }

    /// `shader` is told twice the triangle's area, which is negative from the front. What it returns gives the colour
    /// for some weights of the corners, or none for a hole.
    pub fn triangle<F: Fn(Vec3) -> Option<Vec3>>(&mut self, corners: [Vec3; 3], shader: impl FnOnce(f32) -> F) {
        let projected = corners.map(|corner| self.frame.project(corner));
        let [a, b, c] = projected.map(Vec3::truncate);
        let area_px = (b - a).perp_dot(c - a);
        if !area_px.is_normal() {
            return;
        }
        let colour_at = shader(area_px);
        let nearness_m = Vec3::from_array(projected.map(|corner| corner.z));
        let heights_m = Vec3::from_array(corners.map(|corner| corner.y));
        let (min, end) = (a.min(b).min(c).as_uvec2(), a.max(b).max(c).ceil().as_uvec2().min(self.frame.size_px));
        for y in min.y..end.y {
            let mut has_entered = false;
            for x in min.x..end.x {
                let centre = Vec2::new(x as f32 + 0.5, y as f32 + 0.5);
                let (to_a, to_b, to_c) = (a - centre, b - centre, c - centre);
                let weights = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b)) / area_px;
                match (weights.min_element() < 0.0, has_entered) {
                    (true, true) => break,
                    (true, false) => continue,
                    _ => has_entered = true,
                }
                let pixel = (y * self.frame.size_px.x + x) as usize;
                if weights.dot(nearness_m) > self.nearness_m[pixel]
                    && weights.dot(heights_m) >= self.floor_m
                    && let Some(colour) = colour_at(weights)
                {
                    (self.nearness_m[pixel], self.colours[pixel]) = (weights.dot(nearness_m), colour.extend(1.0));
                }
            }
        }
    }
}

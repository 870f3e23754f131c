//! Measures what is seen of a tree from afar, so that the coarser levels can be fitted to the first.

use glam::{Mat3, Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::Mesh;
use super::textures::{CUT_OFF, srgb};

/// Samples along each side of a view: enough for an area to a few percent.
const SAMPLES: usize = 56;

#[derive(Clone, Copy, Default)]
pub struct Cover {
    pub area_m2: f32,
    /// The mean over that area of green albedo times openness.
    pub brightness: f32,
    /// The mean over that area.
    pub normal: Vec3,
}

#[derive(Clone, Copy)]
struct Sample {
    nearness: f32,
    texel: Rgba<u8>,
    openness: f32,
    normal: Vec3,
}

/// Alpha-tested meshes in parallel projection, seen from the direction `eye`.
pub fn measure(parts: [(&Mesh, &RgbaImage); 2], eye: Vec3) -> Cover {
    let right = Vec3::Y.cross(eye).normalize_or(Vec3::X);
    let view_from_tree = Mat3::from_cols(right, eye.cross(right), eye).transpose();
    let points = parts.map(|(mesh, _)| Vec::from_iter(mesh.vertices.iter().map(|at| view_from_tree * at.position)));
    let (low, high) = points.iter().flatten().fold((Vec3::MAX, Vec3::MIN), |(low, high), &p| (low.min(p), high.max(p)));
    let sample_m = ((high - low) / SAMPLES as f32).max(Vec3::splat(1e-6));
    let mut samples = vec![None; SAMPLES * SAMPLES];
    for ((mesh, texture), mut points) in parts.into_iter().zip(points) {
        points.iter_mut().for_each(|point| *point = (*point - low) / sample_m - 0.5);
        draw(mesh, &points, texture, &mut samples);
    }
    let count = samples.iter().flatten().count().max(1) as f32;
    let mut cover = Cover { area_m2: count * sample_m.x * sample_m.y, ..Cover::default() };
    for sample in samples.into_iter().flatten() {
        cover.brightness += srgb::decode(sample.texel).y * sample.openness / count;
        cover.normal += sample.normal.normalize_or_zero() / count;
    }
    cover
}

fn draw(mesh: &Mesh, points: &[Vec3], texture: &RgbaImage, samples: &mut [Option<Sample>]) {
    let texels = Vec2::new(texture.width() as f32, texture.height() as f32);
    for triangle in mesh.indices.as_chunks::<3>().0 {
        let corners = triangle.map(|index| points[index as usize]);
        let [a, b, c] = triangle.map(|index| &mesh.vertices[index as usize]);
        for_samples_in(corners.map(Vec3::truncate), |index, weights| {
            let nearness = weights.dot(corners.map(|corner| corner.z).into());
            if samples[index].is_some_and(|sample| sample.nearness >= nearness) {
                return;
            }
            let uv = a.uv * weights.x + b.uv * weights.y + c.uv * weights.z;
            let texel = texture[(uv.fract_gl() * texels).min(texels - 1.0).as_uvec2().into()];
            if texel[3] >= CUT_OFF {
                let openness = weights.dot(Vec3::new(a.openness, b.openness, c.openness));
                let normal = Mat3::from_cols(a.normal, b.normal, c.normal) * weights;
                samples[index] = Some(Sample { nearness, texel, openness, normal });
            }
        });
    }
}

/// Visits the index and barycentric weights of each sample in a triangle.
fn for_samples_in([a, b, c]: [Vec2; 3], mut visit: impl FnMut(usize, Vec3)) {
    let per_area = (b - a).perp_dot(c - a).recip();
    let (low, end) = ((a.min(b).min(c) + 1.0).as_usizevec2(), (a.max(b).max(c) + 1.0).as_usizevec2());
    for y in low.y..end.y.min(SAMPLES) {
        for x in low.x..end.x.min(SAMPLES) {
            let offset = Vec2::new(x as f32, y as f32) - a;
            let (of_b, of_c) = (offset.perp_dot(c - a) * per_area, (b - a).perp_dot(offset) * per_area);
            if of_b >= 0.0 && of_c >= 0.0 && of_b + of_c <= 1.0 {
                visit(y * SAMPLES + x, Vec3::new(1.0 - of_b - of_c, of_b, of_c));
            }
        }
    }
}

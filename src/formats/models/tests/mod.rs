//! Each test writes the small files that it reads.

pub mod animation;
mod collada;
mod components;
mod damage;
mod gltf;
mod library;
mod obj;

use std::fs;
use std::io::Cursor;
use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use image::{DynamicImage, ImageFormat, RgbaImage};
use tempfile::TempDir;

use super::{Library, Mesh, Model};

struct Folder {
    path: TempDir,
    library: Library,
}

impl Folder {
    fn new() -> Self {
        Self { path: tempfile::tempdir().unwrap(), library: Library::default() }
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let file = self.path.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
        self
    }

    fn read(&self, name: &str) -> Result<Arc<Model>> {
        self.library.read(&self.path.path().join(name))
    }

    #[track_caller]
    fn assert_warned(&self, phrases: &[&str]) {
        let warnings = self.library.warnings();
        assert!(warnings.iter().any(|line| phrases.iter().all(|phrase| line.contains(phrase))), "{warnings:?}");
    }
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Arc<Model>> {
    Folder::new().with(name, bytes).read(name)
}

/// One row of texels.
fn picture(format: ImageFormat, texels: &[[u8; 4]]) -> Vec<u8> {
    let (image, mut bytes) = (RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()), Cursor::new(Vec::new()));
    DynamicImage::from(image.unwrap()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    picture(ImageFormat::Png, texels)
}

/// Each triangle's area, along the way that it faces.
fn areas(mesh: &Mesh) -> impl Iterator<Item = Vec3> {
    let corners = mesh.indices.as_chunks::<3>().0.iter().map(|t| t.map(|index| mesh.vertices[index as usize].position));
    corners.map(|[a, b, c]| (b - a).cross(c - a) / 2.0)
}

fn area(model: &Model) -> f32 {
    model.meshes.iter().flat_map(areas).map(Vec3::length).sum()
}

#[track_caller]
fn assert_near(got: Vec3, wanted: [f32; 3]) {
    assert!(got.abs_diff_eq(wanted.into(), 1e-3), "{got} should be {wanted:?}");
}

#[track_caller]
fn assert_bounds(model: &Model, min: [f32; 3], max: [f32; 3]) {
    assert_near(model.bounds().min.as_vec3(), min);
    assert_near(model.bounds().max.as_vec3(), max);
}

#[track_caller]
fn assert_normals_match_winding(model: &Model) {
    for mesh in &model.meshes {
        for (area, triangle) in areas(mesh).zip(mesh.indices.chunks(3)) {
            assert!(triangle.iter().all(|&index| mesh.vertices[index as usize].normal.dot(area) > 0.0));
        }
    }
}

/// What `model.rs` promises the renderer.
#[track_caller]
fn assert_sound(model: &Model) {
    assert!(model.rig.iter().all(|rig| rig.swept().is_none_or(|bounds| bounds.size().is_finite())));
    for (number, mesh) in model.meshes.iter().enumerate() {
        let mut is_used = vec![false; mesh.vertices.len()];
        mesh.indices.iter().for_each(|&index| is_used[index as usize] = true);
        assert!(!mesh.indices.is_empty() && mesh.indices.len() % 3 == 0 && !is_used.contains(&false));
        assert!(
            mesh.vertices.iter().all(|v| v.position.is_finite() && v.normal.is_normalized() && v.uvs[0].is_finite())
        );
        assert!(mesh.parent.is_none_or(|parent| parent < number));
        assert!(mesh.interior.is_none_or(|interior| !model.interiors[interior].openings.is_empty()));
    }
}

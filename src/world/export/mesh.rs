//! The terrain as a glTF mesh, in the world's own coordinates, with one texture square over the whole map.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use glam::{IVec2, Vec3};
use image::{Rgba, RgbaImage};
use rustc_hash::FxHashMap;

use super::rtin;
use crate::formats::{Part, write_glb};
use crate::world::Heights;

/// About five million triangles, in a file of 170 MB.
const MAX_VERTICES: usize = 2_500_000;
const COLOUR: Rgba<u8> = Rgba([150, 145, 130, 255]);

/// Of the relief.
const FIRST_ERROR: f64 = 1e-3;

/// Returns what the file holds. Without an error to keep to, it allows ever more until the mesh is small enough.
pub fn write(heights: &Heights, path: &Path, wanted_m: Option<f64>) -> Result<String> {
    let mut error_m = wanted_m.unwrap_or(FIRST_ERROR * heights.bounds().size().y.max(1.0));
    ensure!(error_m >= 0.0, "a mesh cannot be within {error_m} m; allow an error of 0 or more");
    let triangles = loop {
        match rtin::triangulate(heights, error_m, MAX_VERTICES) {
            Some(triangles) => break triangles,
            None if wanted_m.is_none() => error_m *= 4.0,
            None => bail!(
                "a mesh within {error_m} m would have over {MAX_VERTICES} vertices; allow a larger error, or crop the map"
            ),
        }
    };
    let (mut numbers, mut cells, mut indices) = (FxHashMap::default(), Vec::new(), Vec::new());
    for [a, b, c] in triangles {
        // Anticlockwise from above, where Z is south.
        let is_clockwise = (b - a).as_i64vec2().perp_dot((c - a).as_i64vec2()) > 0;
        indices.extend(if is_clockwise { [a, c, b] } else { [a, b, c] }.map(|cell| {
            *numbers.entry(cell).or_insert_with(|| {
                cells.push(cell);
                cells.len() as u32 - 1
            })
        }));
    }
    drop(numbers);
    let position = |&cell: &IVec2| {
        let xz = (cell.as_dvec2() * heights.spacing_m(0)).as_vec2();
        Vec3::new(xz.x, rtin::sample(heights, cell), xz.y)
    };
    let positions = Vec::from_iter(cells.iter().map(position));
    heights.check()?;
    let part = Part {
        name: "terrain",
        normals: normals(&positions, &indices),
        positions,
        uvs: cells.iter().map(|cell| (cell.as_dvec2() / heights.cells(0)).as_vec2()).collect(),
        shades: vec![1.0; cells.len()],
        indices: &indices,
        colour: &RgbaImage::from_pixel(1, 1, COLOUR),
        normal_map: None,
        is_foliage: false,
    };
    write_glb(path, &[part])?;
    Ok(format!("{} triangles, within {error_m} m of every sample", indices.len() / 3))
}

/// Each triangle counts by its area.
fn normals(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; positions.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        triangle.iter().for_each(|&index| sums[index as usize] += (b - a).cross(c - a));
    }
    sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect()
}

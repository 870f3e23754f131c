//! Writes Wavefront OBJ, with its MTL and textures beside it.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Part, png};
use crate::formats::write_file;

/// Returns every file written.
pub fn write_obj(path: &Path, parts: &[Part]) -> Result<Vec<PathBuf>> {
    // Most readers end a file's name at the first space or hash.
    let stem =
        path.file_stem().unwrap_or_default().to_string_lossy().replace(|c: char| c.is_whitespace() || c == '#', "_");
    let (mut obj, mut mtl, mut files, mut first) = (format!("mtllib {stem}.mtl\n"), String::new(), Vec::new(), 1);
    for part in parts {
        let (name, texture) = (part.name, format!("{stem}_{}", part.name));
        writeln!(mtl, "newmtl {name}\nKd 1 1 1\nKs 0 0 0\nmap_Kd {texture}.png")?;
        files.push((format!("{texture}.png"), png(part.colour)?));
        if part.is_foliage {
            writeln!(mtl, "map_d {texture}.png")?;
        }
        if let Some(normal_map) = part.normal_map {
            writeln!(mtl, "norm {texture}_normal.png")?;
            files.push((format!("{texture}_normal.png"), png(normal_map)?));
        }

        writeln!(obj, "o {name}\nusemtl {name}")?;
        for ((p, n), uv) in part.positions.iter().zip(&part.normals).zip(&part.uvs) {
            writeln!(obj, "v {} {} {}\nvn {} {} {}\nvt {} {}", p.x, p.y, p.z, n.x, n.y, n.z, uv.x, 1.0 - uv.y)?;
        }
        for triangle in part.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| index as usize + first);
            writeln!(obj, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
        }
        first += part.positions.len();
    }
    files.push((format!("{stem}.mtl"), mtl.into_bytes()));
    let beside = files.into_iter().map(|(name, bytes)| (path.with_file_name(name), bytes));
    let all = [(path.to_owned(), obj.into_bytes())].into_iter().chain(beside);
    all.map(|(file, bytes)| write_file(&file, &bytes).map(|()| file)).collect()
}

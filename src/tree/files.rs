//! Saves a recipe, or exports its tree and levels for other engines.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use glam::{UVec2, Vec2, Vec3};
use image::{RgbaImage, imageops};

use super::portrait::{Frame, portrait};
use super::{Mesh, Recipe, Textures, Tree, Vertex};
use crate::formats::{self, Part};

const CARD_PX: u32 = 256;

/// The recipe itself for a `.tree` file, and else what [`export`] writes. Even the first needs the tree that `recipe`
/// has grown, as a file that would not grow is of no use.
pub fn write(recipe: &Recipe, grown: &Tree, file: &Path, with_levels: bool) -> Result<Vec<PathBuf>> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tree")) {
        return export(grown, file, with_levels);
    }
    ensure!(!with_levels, "{}: a .tree file has no levels; write a .glb or .obj, or leave out --lods", file.display());
    formats::write_file(file, recipe.to_toml().as_bytes())?;
    Ok(vec![file.to_owned()])
}

/// Writes GLB or OBJ, by the extension, and returns the files. With levels, `oak.glb` also gives `oak.lod1.glb`,
/// `oak.lod2.glb`, and crossed cards in `oak.lod3.glb`.
pub fn export(tree: &Tree, file: &Path, with_levels: bool) -> Result<Vec<PathBuf>> {
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    let write: fn(&Path, &[Part]) -> Result<Vec<PathBuf>> = match extension.to_lowercase().as_str() {
        "glb" => |file, parts| formats::write_glb(file, parts).map(|()| vec![file.to_owned()]),
        "obj" => formats::write_obj,
        _ => bail!("{}: a tree is written as .tree, .glb or .obj", file.display()),
    };
    let named =
        |level| if level == 0 { file.to_owned() } else { file.with_extension(format!("lod{level}.{extension}")) };
    let (Textures { bark, bark_normals, spray, clump }, mut written) = (&tree.textures, Vec::new());
    for (number, level) in tree.levels.iter().enumerate().take(if with_levels { usize::MAX } else { 1 }) {
        let wood = Part { normal_map: Some(bark_normals), is_foliage: false, ..part("bark", &level.bark, bark) };
        let parts = [wood, part("leaves", &level.leaves, if number == 0 { spray } else { clump })];
        written
            .extend(write(&named(number), &Vec::from_iter(parts.into_iter().filter(|part| !part.indices.is_empty())))?);
    }
    if with_levels {
        let (cards, atlas) = crossed_cards(tree);
        written.extend(write(&named(tree.levels.len()), &[part("cards", &cards, &atlas)])?);
    }
    Ok(written)
}

fn part<'a>(name: &'static str, mesh: &'a Mesh, colour: &'a RgbaImage) -> Part<'a> {
    Part {
        name,
        positions: mesh.vertices.iter().map(|vertex| vertex.position).collect(),
        normals: mesh.vertices.iter().map(|vertex| vertex.normal.normalize_or(Vec3::Y)).collect(),
        uvs: mesh.vertices.iter().map(|vertex| vertex.uv).collect(),
        shades: mesh.vertices.iter().map(|vertex| vertex.openness.clamp(0.0, 1.0)).collect(),
        indices: &mesh.indices,
        colour,
        normal_map: None,
        is_foliage: true,
    }
}

/// Two upright cards through the trunk, each with a portrait of the first level.
fn crossed_cards(tree: &Tree) -> (Mesh, RgbaImage) {
    let (mut mesh, mut atlas) = (Mesh::default(), RgbaImage::new(2 * CARD_PX, CARD_PX));
    for (card, facing) in (0..).zip([Vec3::Z, Vec3::X]) {
        let frame = Frame::around(&tree.levels[0], facing, UVec2::splat(CARD_PX));
        let picture = portrait(&tree.levels[0], &tree.textures.bark, &tree.textures.spray, &frame);
        imageops::replace(&mut atlas, &picture, (card * CARD_PX).into(), 0);
        mesh.vertices.extend([Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| Vertex {
            position: frame.view_from_tree.transpose()
                * (frame.min_m + corner * (frame.max_m - frame.min_m)).extend(0.0),
            // The portrait has the crown's shade in it, and a crown is lit as if it faced up.
            openness: 1.0,
            normal: Vec3::Y,
            looseness: 0.0,
            uv: Vec2::new((card as f32 + corner.x) / 2.0, 1.0 - corner.y),
        }));
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| 4 * card + corner));
    }
    (mesh, atlas)
}

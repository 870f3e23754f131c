//! Reads Wavefront material libraries. A line that makes no sense is passed over.

use anyhow::Result;
use glam::{Affine2, Vec2, Vec3};

use super::statements::{self, first_word, numbers};
use crate::formats::models::Wrap;
use crate::formats::models::phong::{Map, Phong, Slot};

/// Blender writes a roughness r as a shininess of (1 - r)² times this.
const BLENDER_SHININESS: f32 = 1000.0;

/// OBJ cannot say which faces are one-sided, and tools show both sides.
pub fn plain() -> Phong {
    Phong { is_double_sided: true, ..Phong::default() }
}

/// `folder` is the library's own, as the model names it.
pub fn read(text: &str, folder: &str) -> Result<Vec<(String, Phong)>> {
    let mut materials = Vec::new();
    let is_from_blender = text.starts_with("# Blender");
    statements::for_each(text, |_, keyword, rest| {
        match (keyword.to_ascii_lowercase().as_str(), materials.last_mut()) {
            ("newmtl", _) => materials.push((rest.to_owned(), Phong { is_from_blender, ..plain() })),
            (keyword, Some((_, phong))) => set(phong, keyword, rest, folder),
            _ => {}
        }
        Ok(())
    })?;
    Ok(materials)
}

fn set(phong: &mut Phong, keyword: &str, rest: &str, folder: &str) {
    let (values, count) = numbers::<3>(rest.trim_start_matches("-halo"));
    let colour = if count == 3 { Vec3::from(values) } else { Vec3::splat(values[0]) };
    let colour = Some(colour).filter(|colour| count > 0 && colour.is_finite());
    let number = colour.map(|colour| colour.x);
    let mut map = |slot: Slot| {
        let (map, bump_scale) = read_map(rest, folder);
        phong.maps[slot as usize] = map;
        phong.bump_scale = bump_scale.or(phong.bump_scale);
    };
    match keyword {
        "map_kd" => map(Slot::Diffuse),
        "map_d" => map(Slot::Opacity),
        "map_ke" => map(Slot::Emissive),
        "map_pr" => map(Slot::Roughness),
        "map_ns" if phong.is_from_blender => map(Slot::Roughness),
        "map_pm" => map(Slot::Metallic),
        "map_refl" | "refl" if phong.is_from_blender => map(Slot::Metallic),
        "norm" | "map_kn" => map(Slot::Bump),
        "bump" | "map_bump" if phong.maps[Slot::Bump as usize].is_none() => {
            (phong.maps[Slot::Bump as usize], phong.bump_scale) = read_map(rest, folder);
        }
        "kd" => phong.diffuse = colour,
        "ks" => phong.specular = colour,
        "ke" => phong.emissive = colour,
        "ns" if phong.is_from_blender => {
            phong.roughness = number.map(|shininess| 1.0 - (shininess / BLENDER_SHININESS).clamp(0.0, 1.0).sqrt());
        }
        "ns" => phong.shininess = number,
        "pr" => phong.roughness = number,
        "pm" => phong.metallic = number,
        // Tools disagree on which way these run, and none means a surface to be invisible.
        "d" => phong.opacity = number.map(|opacity| if opacity > 0.0 { opacity } else { 1.0 }),
        "tr" => phong.opacity = phong.opacity.or(number.filter(|&clear| clear < 1.0).map(|clear| 1.0 - clear)),
        _ => {}
    }
}

/// The map, and its bump multiplier if it has one.
fn read_map(mut rest: &str, folder: &str) -> (Option<Map>, Option<f32>) {
    let (mut offset, mut scale, mut wrap, mut bump_scale) = (Vec2::ZERO, Vec2::ONE, Wrap::Repeat, None);
    loop {
        let (option, after) = first_word(rest);
        let ([u, v, _], count) = numbers::<3>(after);
        let arguments = match option {
            "-o" | "-s" | "-t" | "-mm" => count,
            "-bm" | "-clamp" | "-blendu" | "-blendv" | "-boost" | "-cc" | "-imfchan" | "-texres" | "-type" => 1,
            _ => break,
        };
        match option {
            _ if !(u + v).is_finite() => {}
            "-o" => offset = Vec2::new(u, v),
            "-s" if count > 0 => scale = Vec2::new(u, if count > 1 { v } else { 1.0 }),
            "-bm" if count > 0 => bump_scale = Some(u),
            "-clamp" if after.starts_with("on") => wrap = Wrap::Clamp,
            _ => {}
        }
        rest = (0..arguments).fold(after, |rest, _| first_word(rest).1);
    }
    // 3ds Max and MeshLab put the multiplier last.
    if let Some((file, multiplier)) = rest.rsplit_once(" -bm ") {
        (rest, bump_scale) = (file.trim(), multiplier.trim().parse().ok());
    }
    let file = rest.trim_matches('"');
    let is_relative = !file.starts_with(['/', '\\']) && !file.contains(':');
    let transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    let map = Map { file: [if is_relative { folder } else { "" }, file].concat(), wrap: [wrap; 2], transform };
    ((!file.is_empty()).then_some(map), bump_scale)
}

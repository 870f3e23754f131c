use std::f32::consts::TAU;
use std::fs;

use block_compression::CompressionVariant::BC3;
use block_compression::decode::decompress_blocks_as_rgba8;
use glam::{Vec2, Vec4};
use image::{ImageBuffer, Luma, LumaA, Rgb, RgbImage, Rgba};
use tempfile::TempDir;

use super::field::Field;
use super::*;
use crate::formats::testing::{assert_refused, read_as};
use crate::tree::srgb;

fn decoded(blocks: &[u8]) -> Field<[u8; 4]> {
    let mut field = Field::even(blocks.len().isqrt(), [0; 4]);
    decompress_blocks_as_rgba8(BC3, field.side as u32, field.side as u32, blocks, field.values.as_flattened_mut());
    field
}

fn colours(blocks: &[u8]) -> Field<Vec4> {
    decoded(blocks).map(|texel| srgb::decode(Rgba(texel)).extend(f32::from(texel[3]) / 255.0))
}

fn normals(blocks: &[u8]) -> Field<Vec2> {
    decoded(blocks).map(|texel| Vec2::new(texel[3].into(), texel[1].into()) / 127.5 - 1.0)
}

/// Holds `a.png`, which is plain, and `waves.png`, which is a wave along each axis.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    RgbImage::from_pixel(5, 3, Rgb([188, 188, 64])).save(folder.path().join("a.png")).unwrap();
    let wave = |place: u32, length: f32| ((place as f32 + 0.5) / length * TAU).sin();
    let waves = ImageBuffer::from_fn(27, 13, |x, y| Luma([(3e4 + 1e4 * (wave(x, 27.0) + wave(y, 13.0))) as u16]));
    waves.save(folder.path().join("waves.png")).unwrap();
    folder
}

fn small(text: &str, folder: &TempDir) -> Ground {
    Ground::parse(text, folder.path(), 16).unwrap()
}

fn own(keys: &str) -> Material {
    small(&format!("[[material]]\nname = 'own'\n{keys}"), &folder()).materials.pop().unwrap()
}

#[test]
fn the_built_in_materials_come_in_order_and_are_found_by_any_spelling() {
    let ground = Ground::built_in();
    assert!(ground.materials.iter().map(|material| &material.name).eq(looks::ALL.map(|(name, _)| name)));
    assert_eq!(["Lush Grass", "FOREST_floor", "lava"].map(|name| ground.number_of(name)), [Some(1), Some(4), None]);
    assert!(ground.side == 512 && ground.files.is_empty() && !ground.rules.is_empty());
}

#[test]
fn edges_meet_as_smoothly_as_other_rows_and_columns() {
    for material in &Ground::built_in().materials {
        let field = colours(&material.colour[0]);
        for is_column in [false, true] {
            let at = |line, along| field[if is_column { field.texel(line, along) } else { field.texel(along, line) }];
            let step = |line| (0..512).map(|along| (at(line, along) - at(line - 1, along)).abs()).sum::<Vec4>();
            let worst = (1..512).map(step).fold(Vec4::ZERO, Vec4::max);
            assert!(step(0).cmple(worst * 1.05).all(), "{}: {} against {worst}", material.name, step(0));
        }
    }
}

#[test]
fn means_survive_mips_and_compression() {
    for Material { name, colour, surface, mean_albedo, mean_roughness, .. } in &Ground::built_in().materials {
        assert!(colour.iter().chain(surface).map(Vec::len).eq((0..16).map(|mip| (512 * 512) >> (mip % 8 * 2))));
        for (colour, surface) in colour.iter().zip(surface) {
            // A flat block can be off by half a step of five bits.
            let mean = colours(colour).mean();
            let error = (mean.truncate().powf(0.45) - mean_albedo.powf(0.45)).abs().max_element();
            assert!(error < 0.02 && (mean.w - 0.5).abs() < 0.04, "{name}: {mean} against {mean_albedo}");
            assert!(normals(surface).mean().length() < 0.04, "{name} leans");
            let roughness = decoded(surface).map(|texel| f32::from(texel[0]) / 255.0).mean();
            assert!((roughness - mean_roughness).abs() < 0.02, "{name}");
        }
        let spread = colours(&colour[0]).map(|texel| (texel.w - 0.5).powi(2)).mean().sqrt();
        assert!((0.18..0.3).contains(&spread), "{name}'s heights deviate by {spread}");
    }
}

#[test]
fn the_looks_are_the_same_every_time() {
    let [first, second] = [(); 2].map(|()| small("", &folder()).materials);
    assert!(first.iter().zip(&second).all(|(a, b)| a.colour == b.colour && a.surface == b.surface));
}

#[test]
fn a_users_picture_keeps_its_colour_and_roughness() {
    let material = own("albedo = 'a.png'\ntint = [1, 0.5, 2]\nroughness = 0.25");
    let expected = Vec3::new(0.503, 0.251, 0.103);
    assert!(material.mean_albedo.abs_diff_eq(expected, 0.002) && (material.mean_roughness - 0.25).abs() < 1e-4);
    assert!(colours(&material.colour[0]).values.iter().all(|texel| texel.abs_diff_eq(expected.extend(0.5), 0.02)));
    assert!(normals(&material.surface[0]).values.iter().all(|normal| normal.length() < 0.03));
    assert!((own("generated = 'rock'\nroughness = 'waves.png'").mean_roughness - 3e4 / 65535.0).abs() < 0.005);
}

#[test]
fn green_points_up_the_picture_unless_it_is_directx() {
    for (convention, along_v) in [("", -0.47), ("normal_convention = 'DirectX'", 0.47)] {
        let material = own(&format!("albedo = 'a.png'\nnormal = 'a.png'\n{convention}"));
        assert!(normals(&material.surface[0]).mean().abs_diff_eq(Vec2::new(0.47, along_v), 0.03));
    }
}

#[test]
fn normals_made_from_heights_lean_downhill_across_the_edges_too() {
    let material = own("albedo = 'a.png'\nheight = 'waves.png'");
    let (normals, colours) = (normals(&material.surface[0]), colours(&material.colour[0]));
    assert_eq!(normals.side, 32);
    for (x, y, lean) in [(0, 0, Vec2::NEG_ONE), (16, 0, Vec2::new(1.0, -1.0)), (31, 16, Vec2::new(-1.0, 1.0))] {
        assert!(normals[normals.texel(x, y)].abs_diff_eq(lean * 0.29, 0.06), "at {x}, {y}");
    }
    assert!(colours[colours.texel(8, 8)].w > 0.85 && colours[colours.texel(24, 24)].w < 0.15);
}

#[test]
fn a_file_changes_the_built_in_ground() {
    let (folder, built_in) = (folder(), Ground::built_in());
    let text = "[[Material]]\nName = 'ROCK'\nalbedo = 'a.png'\n[[Material]]\nname = 'red rock'\ngenerated = 'Cliff'";
    let ground = small(text, &folder);
    let [rock, red_rock] = [9, 16].map(|number| &ground.materials[number]);
    assert!(rock.mean_albedo.x > 0.5 && rock.is_fractal && rock.size_m == built_in.materials[9].size_m);
    assert!(red_rock.is_fractal && ground.rules.len() == built_in.rules.len());

    let rules = small(&format!("{text}\n[[rule]]\nmaterial = 'Red-Rock'\nslope = [30, inf]"), &folder).rules;
    let [Rule { material: 16, slope_degrees, height_m, patches: 1.0, softness: 1.0, hollows: 0.0, .. }] = rules[..]
    else {
        panic!("the rule was misread");
    };
    assert_eq!([slope_degrees, height_m], [[30.0, f32::INFINITY], [f32::NEG_INFINITY, f32::INFINITY]]);
}

#[test]
fn a_windows_file_finds_its_mask_beside_it() {
    let folder = folder();
    let [file, mask] = ["ground.toml", "mask.png"].map(|name| folder.path().join(name));
    ImageBuffer::from_fn(2, 2, |x, _| LumaA([255, 200 * x as u8])).save(&mask).unwrap();
    let text = "\u{FEFF}# A mask.\r\nmask = 'mask.png'\r\n";
    fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let ground = Ground::read(&file).unwrap();
    assert_eq!((ground.mask.unwrap().into_raw(), ground.files), (vec![0, 200, 0, 200], vec![file, mask]));
}

#[test]
fn mistakes_are_refused_by_line() {
    let refuse = |text: &str, cause| {
        assert_refused(read_as("g.toml", text.as_bytes(), Ground::read), &["g.toml", cause]);
    };
    for (keys, cause) in [
        ("size = ", "line 3: "),
        ("name = 'mud'", "line 3: duplicate key"),
        ("colour = 1", "line 3: unknown key \"colour\""),
        ("size = 1\nSize = 2", "size is spelt in two ways"),
        ("size = nan", "line 3: size cannot be nan"),
        ("grass = 2", "line 3: grass cannot be 2; give a number from 0 to 1"),
        ("tint = [1,\n1]", "line 3: tint"),
        ("fractal = 'yes'", "line 3: fractal"),
        ("normal_convention = 'metal'", "line 3: normal_convention"),
        ("generated = 'lava'", "line 3: \"lava\" is not a built-in look"),
        ("generated = 'mud'\nalbedo = 'a.png'", "line 3: a material cannot have both"),
        ("albedo = 'absent.png'", "line 3: cannot read"),
        ("[[material]]\nname = 'Rock'", "line 4: \"Rock\" is already the name on line 2"),
        ("[[material]]\nsize = 1", "line 3: this table has no name"),
        ("[rule]\nmaterial = 'mud'", "line 3: rule is not a list of tables"),
        ("[[rule]]\nmaterial = 'lava'", "line 4: there is no material \"lava\""),
        ("[[rule]]\nmaterial = 'mud'\nslope = [40, 30]", "line 5: slope cannot be [40, 30]"),
        ("[[rule]]\nmaterial = 'mud'\naltitude = [0, 900]", "line 5: altitude"),
        ("[[rule]]\nmaterial = 'mud'\nshore = [inf, inf]", "line 5: shore"),
    ] {
        refuse(&format!("[[material]]\nname = 'rock'\n{keys}"), cause);
    }
    refuse(&"[[rule]]\nmaterial = 'mud'\n".repeat(25), "line 50: this rule is over the limit of 24");
    let many: String = (0..16).map(|number| format!("[[material]]\nname = 'm{number}'\ngenerated = 'mud'\n")).collect();
    refuse(&many, "line 47: \"m15\" is over the limit of 31");
}

#[test]
fn unusable_pictures_are_refused_by_line() {
    let folder = folder();
    let whole = fs::read(folder.path().join("waves.png")).unwrap();
    fs::write(folder.path().join("cut.png"), &whole[..whole.len() / 2]).unwrap();
    fs::write(folder.path().join("text.png"), "no picture").unwrap();
    GrayImage::new(8193, 1).save(folder.path().join("wide.png")).unwrap();
    for (name, cause) in [("cut.png", "damaged"), ("text.png", "damaged"), ("wide.png", "limit of 8192")] {
        let text = format!("[[material]]\nname = 'rock'\nheight = '{name}'");
        assert_refused(Ground::parse(&text, folder.path(), 16), &["line 3", name, cause]);
    }
}

#[test]
fn fuzzed_materials_are_read_or_refused() {
    crate::fuzzing::fuzz_text(40, "a.toml", &[BUILT_IN], |text| Ground::parse(text, "".as_ref(), 8));
}

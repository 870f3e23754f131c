use std::fs;

use image::Rgba;

use super::*;
use crate::formats::testing::assert_refused;

/// On a map whose ground rises eastwards from x = 0.
fn add(decals: &mut Decals, row: &str, beside: &Path) -> Result<()> {
    decals.add(&DecalTable::of_row(row)?, beside, |at| (at.x >= 0.0).then_some(at.x * 10.0))
}

fn placed(row: &str) -> Decal {
    let mut decals = Decals::default();
    add(&mut decals, row, Path::new("")).unwrap();
    decals.placed[0]
}

#[test]
fn a_row_takes_what_it_leaves_out_from_the_ground_and_the_picture() {
    let (ring, lamp, spot) = (placed("Ring,1,,2"), placed("light,-1,7,2"), placed("disc,0,,0,,,,,,,#ff8000,5"));
    assert_eq!((ring.position, ring.kind, ring.colour), (DVec3::new(1.0, 10.0, 2.0), DecalKind::Mark, Vec3::ONE));
    assert_eq!((lamp.position.y, lamp.kind), (7.0, DecalKind::Light { lux: 30.0 }));
    assert!(lamp.colour.x > lamp.colour.z);
    assert!(spot.kind == DecalKind::Light { lux: 5.0 } && spot.colour.abs_diff_eq(Vec3::new(1.0, 0.216, 0.0), 1e-3));
}

#[test]
fn it_yaws_then_pitches_then_rolls() {
    for (angles, projects, top) in [
        ("90,0,0", Vec3::NEG_Y, Vec3::NEG_X),
        ("0,90,0", Vec3::NEG_Z, Vec3::Y),
        ("90,90,0", Vec3::NEG_X, Vec3::Y),
        ("0,90,90", Vec3::X, Vec3::Y),
    ] {
        let rotation = placed(&format!("disc,0,,0,,,{angles}")).rotation;
        assert!((rotation * Vec3::NEG_Y).abs_diff_eq(projects, 1e-6), "{angles}");
        assert!((rotation * Vec3::NEG_Z).abs_diff_eq(top, 1e-6), "{angles}");
    }
}

#[test]
fn built_in_pictures_show_something_and_are_clear_at_their_edges() {
    for built_in in BUILT_IN {
        let (picture, last) = (built_in.paint(), DECAL_TEXELS - 1);
        let mut edges = (0..=last).flat_map(|along| [(along, 0), (along, last), (0, along), (last, along)]);
        assert!(edges.all(|at| picture[at][3] == 0), "{}", built_in.name);
        assert!(picture.pixels().filter(|texel| texel[3] > 200).count() > 2000, "{}", built_in.name);
    }
}

#[test]
fn a_file_is_loaded_once_however_it_is_spelt() {
    let (folder, mut decals) = (tempfile::tempdir().unwrap(), Decals::default());
    fs::create_dir(folder.path().join("art")).unwrap();
    RgbaImage::from_pixel(3, 2, Rgba([9, 8, 7, 6])).save(folder.path().join("art/a.png")).unwrap();
    let numbers = ["art/a.png", "ring", "./art/a.png", "art\\a.png", "RING"]
        .map(|name| decals.picture(name, folder.path()).unwrap());
    assert_eq!((numbers, decals.files.len()), ([0, 1, 0, 0, 1], 1));
    assert_eq!(decals.pictures[0].texels[(511, 511)].0, [9, 8, 7, 6]);
}

#[test]
fn faults_and_limits_name_their_line() {
    let (folder, mut decals) = (tempfile::tempdir().unwrap(), Decals::default());
    fs::write(folder.path().join("text.png"), "no picture").unwrap();
    RgbaImage::new(8193, 1).save(folder.path().join("wide.png")).unwrap();
    let refused = |decals: &mut _, row, cause| assert_refused(add(decals, row, folder.path()), &["line 2: ", cause]);
    refused(&mut decals, "ring,-1,,0", "no ground at x -1");
    refused(&mut decals, "rnig,0,,0", "one of ring, light");
    refused(&mut decals, ".,0,,0", "directory");
    refused(&mut decals, "text.png,0,,0", "text.png: it cannot be decoded");
    refused(&mut decals, "wide.png,0,,0", "8193x1");
    assert!(decals.placed.is_empty() && decals.pictures.is_empty() && decals.files.is_empty());

    add(&mut decals, "ring,0,,0", folder.path()).unwrap();
    decals.pictures.resize(MAX_DECAL_PICTURES, decals.pictures[0].clone());
    refused(&mut decals, "disc,0,,0", "limit of 64 pictures");
    decals.placed.resize(MAX_DECALS - 1, decals.placed[0]);
    add(&mut decals, "ring,0,,0", folder.path()).unwrap();
    refused(&mut decals, "ring,0,,0", "limit of 100000 decals");
}

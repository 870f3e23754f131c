//! Heightmaps from their files to the picture: which way up they are, drapes, exports, and maps that stay on the disk.

use std::sync::Arc;

use glam::DVec3;
use image::{GrayImage, Luma, Rgb, RgbImage};
use timberline::formats::Hints;
use timberline::render::Show;
use timberline::world::{Scale, Storage, World};

use crate::program::{Folder, HILLS};
use crate::studio::*;

/// Seen from straight above, the 600 by 400 m of the "F" fill this picture.
const FROM_ABOVE: &str = "--size 60x40 --eye 300,22920,200 --look-at 300,0,200 --fov 1 --validate";

/// In cells of 100 m.
const LETTER: [&str; 4] = ["FFFFF.", "F.....", "FFF...", "F....."];

fn letter_in(picture: &RgbImage, is_ink: impl Fn(Rgb<u8>) -> bool) -> Vec<String> {
    let row = |y: u32| (0..6).map(|x| if is_ink(picture[(10 * x + 5, 10 * y + 5)]) { 'F' } else { '.' }).collect();
    (0..4).map(row).collect()
}

fn is_in_letter(x: u32, y: u32) -> bool {
    LETTER[y as usize / 10].as_bytes()[x as usize / 10] == b'F'
}

#[test]
fn an_f_reads_the_same_in_the_map_in_three_dimensions_and_after_each_export() {
    let folder = Folder::new();
    GrayImage::from_fn(60, 40, |x, y| Luma([255 * u8::from(is_in_letter(x, y))])).save(folder.path("f.png")).unwrap();
    let scale = "--spacing 10 --height-range 0,50";
    for file in ["f.png", "out.tif", "out.png", "out.r16 --raw-size 60x40"] {
        if file != "f.png" {
            folder.succeed(&format!("export f.png {scale} -o {}", file.split(' ').next().unwrap()));
        }
        folder.succeed(&format!("render {file} {scale} --size 60x40 --show map -o map.png"));
        assert_eq!(letter_in(&folder.picture("map.png"), |pixel| pixel[0] > 128), LETTER, "{file}");
    }
    folder.succeed(&format!("render f.png {scale} {FROM_ABOVE} --ground palette --sun 0,90 -o above.png"));
    let above = folder.picture("above.png");
    assert_eq!(letter_in(&above, |pixel| pixel[0].abs_diff(above[(5, 5)][0]) < 8), LETTER);

    folder.succeed(&format!("export f.png {scale} --error 0.5 -o out.glb"));
    let mesh: serde_json::Value = serde_json::from_slice(&folder.succeed("info out.glb --json").stdout).unwrap();
    assert_eq!(mesh["bounds_max"], serde_json::json!([590.0, 50.0, 390.0]));
}

#[test]
fn drapes_lie_north_up_over_the_whole_map() {
    let folder = Folder::new();
    GrayImage::new(60, 40).save(folder.path("flat.png")).unwrap();
    let draw = |ink: [u8; 3], paper: [u8; 3], options: &str| {
        RgbImage::from_fn(120, 80, |x, y| Rgb(if is_in_letter(x / 2, y / 2) { ink } else { paper }))
            .save(folder.path("drape.png"))
            .unwrap();
        folder.succeed(&format!("render flat.png --spacing 10 {FROM_ABOVE} {options} drape.png -o out.png"));
        folder.picture("out.png")
    };
    assert_eq!(letter_in(&draw([255, 0, 0], [0, 0, 255], "--sun 0,90 --drape"), |pixel| pixel[0] > pixel[2]), LETTER);
    // The letter leans to the north-east, which is +X and -Z.
    let normals = draw([200, 200, 200], [128, 128, 255], "--ground palette --show normals --drape-normals");
    assert_eq!(letter_in(&normals, |pixel| pixel[0] > 190 && pixel[2] < 65), LETTER);
}

#[test]
fn a_map_on_the_disk_gives_the_same_picture_and_streams_in_without_being_waited_for() {
    let folder = Folder::new();
    let open = |held_samples| {
        let storage = Storage { folder: Some(folder.path("cache")), held_samples, ..Storage::default() };
        Arc::new(
            World::open(&[folder.path("hills.png")], &Hints::default(), &Scale::default(), &storage, &|_, _| ())
                .unwrap(),
        )
    };
    let (held, paged) = (open(u64::MAX), open(5000));
    assert!(paged.heights.held_level() > 1);
    let shot = shot(above(&held, 100.0, 100.0, 10.0), DVec3::new(400.0, 40.0, 300.0), sun(100.0, 15.0), Show::Lit);
    let expected = Studio::new(&held).still(&shot);
    assert!(Studio::new(&paged).still(&shot) == expected);

    let mut running = Studio::new(&open(5000));
    assert!((0..500).any(|_| difference(&running.frame(&shot).rgba, &expected.rgba) < 0.01));
}

#[test]
fn an_export_never_replaces_or_joins_its_source() {
    let folder = Folder::new();
    let scale = HILLS.split(" --size").next().unwrap();
    let before = folder.read("hills.png");
    assert!(!folder.command(&format!("export {scale} -o hills.png")).output().unwrap().status.success());
    assert!(folder.read("hills.png") == before);
    folder.succeed(&format!("export {scale} -o tile.tif"));
    assert!(!folder.command("export . -o joined.tif").output().unwrap().status.success());
    folder.succeed("export . -o joined.glb");
    assert!(
        String::from_utf8_lossy(&folder.succeed(&format!("export {scale} -o out.r16")).stdout)
            .contains("--raw-size 600x450")
    );
}

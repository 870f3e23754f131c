use std::path::Path;

use anyhow::Result;
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgba, RgbaImage};
use png::{BitDepth, ColorType};
use proptest::prelude::*;

use super::*;
use crate::formats::testing::{assert_refused, read_as};

const F: [&[u8; 4]; 5] = [b"###.", b"#...", b"##..", b"#...", b"...."];

fn at<T: Texel>(layer: &Layer<T>, level: i32, cell: IVec2) -> T {
    layer.samples(level, Rect::new(cell, IVec2::ONE))[0]
}

fn whole(layer: &Layer<Cover>, level: i32) -> Rect {
    Rect::new(IVec2::ZERO, layer.size(level))
}

fn png(picture: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn splat(paint: &mut Paint, bytes: &[u8], materials: &[Option<usize>]) -> Result<()> {
    read_as("a.png", bytes, |path| paint.import_splats(&[(path.into(), materials.into())]))
}

fn dabs() -> impl Strategy<Value = Vec<(i32, Rect)>> {
    let dab = (-2..3, [-9..140, -9..140], [1..70, 1..70]);
    prop::collection::vec(dab.prop_map(|(level, min, size)| (level, Rect::new(min.into(), size.into()))), 1..5)
}

proptest! {
    #![proptest_config(crate::seeded_cases(24))]

    #[test]
    fn covers_are_canonical_and_continuous(a in 0..9_usize, b in 9..31_usize, share in 0.0..1.0_f32) {
        let cover = Cover::of(Some(a)).painted(Some(b), share);
        prop_assert!((cover.share_of(Some(b)) - share).abs() < 0.009);
        prop_assert_eq!(cover.painted(Some(a), 1.0), Cover::of(Some(a)));
        prop_assert_eq!(cover.painted(None, 1.0), Cover::default());
        let cover = Cover::of(Some(a)).painted(Some(b), 0.3 * share);
        for step in 0..200_u8 {
            let [from, to] = [step, step + 1].map(|step| cover.painted(None, f32::from(step) / 200.0));
            prop_assert!([None, Some(a), Some(b)].iter().all(|&id| (from.share_of(id) - to.share_of(id)).abs() < 0.1));
        }
    }

    #[test]
    fn an_edit_changes_its_area_and_no_clone(size in [2..150, 2..150], dabs in dabs()) {
        let mut layer = Layer::<Cover>::new(size.into(), 3);
        for (material, (level, area)) in dabs.into_iter().enumerate() {
            let (clone, map) = (layer.clone(), whole(&layer, level));
            let before = layer.samples(level, map);
            layer.edit(level, area, |_, old| old.painted(Some(material), 0.7));
            prop_assert!(clone.samples(level, map) == before);
            let around = Rect { min: map.min - 3, max: map.max + 3 };
            for (cell, now) in around.cells().zip(layer.samples(level, around)) {
                let cell = cell.clamp(map.min, map.max - 1);
                let old = before[(cell.y * map.max.x + cell.x) as usize];
                prop_assert_eq!(now, if layer::contains(area, cell) { old.painted(Some(material), 0.7) } else { old });
            }
            for level in -2..3 {
                prop_assert!(layer.level(level).unwrap().keys().all(|&key| layer.page_at(level + 1, key >> 1).is_some()));
            }
        }
    }

    #[test]
    fn an_id_shows_only_near_where_it_was_painted(dabs in dabs()) {
        let mut layer = Layer::<Cover>::new(IVec2::new(70, 50), 3);
        for (index, &(level, area)) in dabs.iter().enumerate() {
            layer.edit(level, area, |_, _| Cover::of(Some(7 * index)));
        }
        for level in -2..=3 {
            for (cell, cover) in whole(&layer, level).cells().zip(layer.samples(level, whole(&layer, level))) {
                for material in [cover.0 & 31, cover.0 >> 5 & 31].into_iter().filter_map(|id| id.checked_sub(1)) {
                    prop_assert_eq!(material % 7, 0);
                    // In quarters of a cell. A later, coarser dab may spread what it finds.
                    let (painted, area) = dabs[usize::from(material / 7)];
                    let reach = 3 << (dabs.iter().fold(level, |most, dab| most.max(dab.0)) + 2);
                    let [min, max] = [area.min, area.max].map(|corner| corner << (painted + 2));
                    let near = Rect { min: min - reach, max: max + reach };
                    prop_assert!(layer::contains(near, cell << (level + 2)), "level {level}, {cell}");
                }
            }
        }
    }

    #[test]
    fn levels_conserve_shares(min in [40..140, 40..140], size in [20..70, 20..70], opacity in 0.5..1.0_f32) {
        let mut layer = Layer::<Cover>::new(IVec2::splat(257), 3);
        layer.edit(0, Rect::new(min.into(), size.into()), |_, old| old.painted(Some(4), opacity));
        let cells = |level| {
            let shares = layer.samples(level, whole(&layer, level)).into_iter().map(|cover| cover.share_of(Some(4)));
            shares.sum::<f32>() * 4.0_f32.powi(level)
        };
        prop_assert!((-1..=3).all(|level| (cells(level) / cells(0) - 1.0).abs() < 0.02));
    }
}

#[test]
fn a_road_adds_pages_only_along_it_and_can_be_painted_over() {
    let (mut paint, map) = (Paint::new(IVec2::splat(1025), 5), Rect::new(IVec2::ZERO, IVec2::splat(1025)));
    paint.cover.edit(0, map, |_, old| old);
    paint.stroke(0, &[DVec2::NAN, DVec2::splat(-1e30)], DVec2::ONE, Some(2), 1.0);
    assert!(paint.cover.is_empty());
    paint.stroke(
        -3,
        &[DVec2::new(10.0, 20.0), DVec2::new(200.0, 210.0), DVec2::new(230.0, 210.0)],
        DVec2::ONE,
        Some(2),
        1.0,
    );
    assert!(paint.cover.level(-3).unwrap().len() < 100, "the box around it has 700");
    assert!(paint.cover.has(-3, Rect::new(IVec2::splat(800), IVec2::splat(99))) && !paint.cover.has(-4, map));
    assert!((80..1600).all(|x| at(&paint.cover, -3, IVec2::new(x, x + 80)) == Cover::of(Some(2))));
    assert!((80..1600).all(|x| at(&paint.cover, -3, IVec2::new(x, x + 60)) == Cover::default()));
    paint.cover.edit(2, Rect::new(IVec2::ZERO, IVec2::splat(26)), |_, _| Cover::of(Some(5)));
    assert!((80..720).all(|x| at(&paint.cover, -3, IVec2::new(x, x + 80)) == Cover::of(Some(5))));
    assert_eq!(at(&paint.cover, -3, IVec2::new(760, 840)), Cover::of(Some(2)));
}

#[test]
fn no_import_mirrors_an_f_at_any_size() {
    for (width, height) in [(4, 5), (161, 101), (160, 100), (321, 201), (400, 35)] {
        let is_ink = |x: u32, y: u32| F[(5 * y / height) as usize][(4 * x / width) as usize] == b'#';
        let [mut splats, mut ids] = [(); 2].map(|()| Paint::new(IVec2::new(161, 101), 3));
        let deep = ImageBuffer::from_fn(width, height, |x, y| Luma([u16::from(is_ink(x, y)) * 9]));
        let red = png(RgbaImage::from_fn(width, height, |x, y| Rgba([255 * u8::from(is_ink(x, y)), 0, 0, 255])));
        let tint = RgbaImage::from_fn(width, height, |x, y| Rgba([200, 100, 0, 255 * u8::from(is_ink(x, y))]));
        splat(&mut splats, &red, &[Some(8), None, Some(1), Some(2)]).unwrap();
        read_as("a.png", &png(deep), |path| ids.import_ids(path, 9)).unwrap();
        read_as("a.png", &png(DynamicImage::from(tint).into_rgba16()), |path| ids.import_tint(path)).unwrap();
        for tile in Rect::new(IVec2::ZERO, IVec2::new(4, 5)).cells() {
            let (cell, is_ink) =
                (tile * IVec2::new(40, 20) + IVec2::new(20, 10), F[tile.y as usize][tile.x as usize] == b'#');
            assert_eq!(at(&ids.cover, 0, cell), Cover::of(is_ink.then_some(8)), "{width}: {tile}");
            assert!((at(&splats.cover, 0, cell).share_of(Some(8)) - f32::from(is_ink)).abs() < 0.25, "{width}: {tile}");
            assert_eq!(at(&ids.tint, 0, cell).0[2] < 128, is_ink, "{width}: {tile}");
        }
    }
}

#[test]
fn splats_are_normalised_and_lie_over_earlier_paint() {
    let mut paint = Paint::new(IVec2::splat(2), 0);
    let pixels = vec![255, 255, 0, 0, 0, 0, 0, 85, 0, 0, 0, 0, 0, 255, 0, 0];
    splat(&mut paint, &png(RgbaImage::from_raw(2, 2, pixels).unwrap()), &[Some(0), Some(1), None, Some(3)]).unwrap();
    splat(&mut paint, &png(GrayImage::from_raw(2, 2, vec![0, 0, 0, 170]).unwrap()), &[Some(6)]).unwrap();
    let covers = paint.cover.samples(0, whole(&paint.cover, 0));
    assert!((covers[0].share_of(Some(0)) - 0.5).abs() < 0.01 && covers[0].share_of(None) == 0.0);
    let third_over = |under, over| Cover::of(under).painted(over, 1.0 / 3.0);
    assert_eq!(covers[1..], [third_over(None, Some(3)), Cover::default(), third_over(Some(6), Some(1))]);
}

#[test]
fn palette_indices_are_ids_and_tiles_stay_square() {
    let (mut paint, mut bytes) = (Paint::new(IVec2::splat(97), 2), Vec::new());
    let mut encoder = png::Encoder::new(&mut bytes, 3, 2);
    encoder.set_color(ColorType::Indexed);
    encoder.set_depth(BitDepth::Four);
    encoder.set_palette(vec![77; 48]);
    encoder.write_header().unwrap().write_image_data(&[0x19, 0x00, 0x23, 0xF0]).unwrap();
    assert_refused(read_as("a.png", &bytes, |path| paint.import_ids(path, 14)), &["a.png", "column 2, row 1", "id 15"]);
    read_as("a.png", &bytes, |path| paint.import_ids(path, 15)).unwrap();
    for (x, y, material) in [(28, 44, Some(0)), (36, 44, Some(8)), (68, 0, None), (68, 52, Some(14))] {
        assert_eq!(at(&paint.cover, 0, IVec2::new(x, y)), Cover::of(material));
    }
}

#[test]
fn bad_pictures_are_refused_and_paint_nothing() {
    let (mut paint, grey) = (Paint::new(IVec2::splat(9), 0), png(GrayImage::new(40, 40)));
    let colour = png(RgbaImage::from_pixel(1, 1, Rgba([1, 2, 3, 255])));
    assert_refused(splat(&mut paint, &grey, &[Some(0), Some(1)]), &["a.png", "only 1"]);
    assert_refused(splat(&mut paint, &grey, &[Some(31)]), &["a.png", "31 materials"]);
    assert_refused(splat(&mut paint, &png(GrayImage::new(16_385, 1)), &[Some(0)]), &["a.png", "16384"]);
    assert_refused(read_as("a.png", &colour, |path| paint.import_ids(path, 9)), &["a.png", "colour"]);
    assert_refused(paint.import_tint(Path::new("missing.png")), &["missing.png", "no such file"]);
    for length in 0..grey.len() - 20 {
        assert_refused(read_as("a.png", &grey[..length], |path| paint.import_ids(path, 9)), &["a.png"]);
        assert_refused(read_as("a.png", &grey[..length], |path| paint.import_tint(path)), &["a.png"]);
    }
    assert!(paint.cover.is_empty() && paint.tint.is_empty());
}

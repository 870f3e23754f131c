use std::collections::HashMap;
use std::fs;

use glam::{DVec2, IVec2, Vec3Swizzles};
use proptest::prelude::*;
use tempfile::tempdir;

use super::*;
use crate::formats::heightmap::tests::{F, F_HINTS, f_in_every_format, read, read_with, stored};
use crate::formats::models::Library;
use crate::formats::testing::{assert_refused, read_as};
use crate::formats::{Heightmap, Hints};
use crate::math::Rect;
use crate::world::import::tests::{hills, open, ranged, samples};
use crate::world::{Scale, Storage};

const GRID: &str = "ncols 3 nrows 2 xllcorner 500000.25 yllcorner 5100000 dx 2 dy 3 nodata_value -9999 \
                    10.1 20 -9999 40 50 110.1";

#[test]
fn an_f_stays_an_f_from_every_format_through_every_export() {
    for (name, bytes) in f_in_every_format() {
        let exported = read_as(name, &bytes, |path| {
            let world = World::open(&[path.into()], &F_HINTS, &Scale::default(), &Storage::default(), &|_, _| ())?;
            let through = |name| {
                world.export_within(&path.with_file_name(name), 0.0)?;
                read_with(&path.with_file_name(name), &F_HINTS)
            };
            ["out.tif", "out.PNG", "out.r16"].map(through).into_iter().collect::<Result<Vec<_>>>()
        });
        for map in exported.unwrap() {
            let inks = Vec::from_iter(map.samples.iter().map(|sample| sample.round() as u8));
            assert_eq!((map.width, &inks[..]), (3, F.as_flattened()), "{name}");
        }
    }
}

#[test]
fn a_geotiff_keeps_its_type_its_voids_and_every_sample() {
    use SampleType::*;
    let folder = tempdir().unwrap();
    let [source, copy] = ["source.tif", "copy.tif"].map(|name| folder.path().join(name));
    for (sample, nodata, step) in [
        (Unsigned(8), 255.0, 1.0),
        (Signed(16), -32_768.0, -31.0),
        (Signed(32), -9999.0, 3_900_001.0),
        (Float(32), f32::MIN.into(), 0.375),
        (Float(64), f64::NAN, 0.1),
    ] {
        let values =
            Vec::from_iter((0..7 * 300).map(|i| if i % 11 == 5 { f64::NAN } else { f64::from(i % 250 + 1) * step }));
        let (coding, spacing_m) = (Coding::metres(sample, Some(nodata)), DVec2::new(2.0, 3.5));
        let writer = GeoTiffWriter::new([7, 300], coding, Some(Georeference::local(spacing_m)), true);
        writer.write(&source, |write| values.chunks(7 * BAND_ROWS).try_for_each(write)).unwrap();
        if step < 1e6 {
            open(&source, &Scale::default()).unwrap().export_within(&copy, 0.0).unwrap();
            assert!(fs::read(&source).unwrap() == fs::read(&copy).unwrap(), "{sample:?}");
        }
        let map = Heightmap::open(std::slice::from_ref(&source), &Hints::default()).unwrap();
        assert_eq!(format!("{:?}", (map.coding, stored(&map).unwrap())), format!("{:?}", (coding, values)));
        assert_eq!(map.spacing_m(), Some(spacing_m.into()));
    }
}

#[test]
fn voids_stay_voids_whatever_the_nodata_value() {
    use SampleType::*;
    let folder = tempdir().unwrap();
    let (file, values) = (folder.path().join("a.tif"), [7.0, f64::NAN, 0.0, 300.0]);
    for (sample, nodata, written) in [
        (Signed(16), Some(-3e38), Signed(16)),
        (Signed(16), None, Signed(16)),
        (Unsigned(16), Some(-9999.0), Float(32)),
        (Signed(64), Some(i64::MIN as f64), Signed(64)),
    ] {
        let writer =
            GeoTiffWriter::new([2, 2], Coding::metres(sample, nodata), Some(Georeference::local(DVec2::ONE)), true);
        writer.write(&file, |write| write(&values)).unwrap();
        let map = Heightmap::open(std::slice::from_ref(&file), &Hints::default()).unwrap();
        assert_eq!(format!("{:?}", (map.coding.sample, stored(&map).unwrap())), format!("{:?}", (written, values)));
    }
    assert!(String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("-9223372036854775808"));
}

#[test]
fn a_geotiff_lies_on_its_source_and_holds_what_is_drawn() {
    let wider = Scale { spacing_m: Some(DVec2::splat(5.0)), ..Scale::default() };
    for (scale, expected) in [
        (Scale::default(), "[10.1, 20.0, NaN, 40.0, 50.0, 110.1] Some([2.0, 3.0]) true"),
        (ranged([0.0, 1000.0]), "[0.0, 99.0, NaN, 299.0, 399.0, 1000.0] Some([2.0, 3.0]) true"),
        (wider, "[10.1, 20.0, NaN, 40.0, 50.0, 110.1] Some([5.0, 5.0]) false"),
    ] {
        let described = read_as("a.asc", GRID.as_bytes(), |path| {
            fs::write(path.with_extension("prj"), r#"PROJCS["UTM_Zone_32N",UNIT["Meter",1]]"#)?;
            open(path, &scale)?.export_within(&path.with_extension("tif"), 0.0)?;
            let (source, copy) = (read(path)?, read(&path.with_extension("tif"))?);
            let rounded = Vec::from_iter(copy.samples.iter().map(|sample| (sample * 10.0).round() / 10.0));
            Ok(format!("{rounded:?} {:?} {}", copy.spacing, copy.place == source.place))
        });
        assert_eq!(described.unwrap(), expected);
    }
}

#[test]
fn sixteen_bits_keep_an_image_s_levels_and_state_their_range() {
    let bytes = Vec::from_iter((0..=u16::MAX).flat_map(|level| level.clamp(9, 60_000).to_le_bytes()));
    let (said, copy) = read_as("ramp.r16", &bytes, |path| {
        let copy = path.with_file_name("copy.r16");
        Ok((open(path, &ranged([-20.0, 613.5]))?.export_within(&copy, 0.0)?, fs::read(copy)?))
    })
    .unwrap();
    assert!(copy == bytes && said.contains("--height-range=-20,613.5 --spacing 1 --raw-size 256x256"), "{said}");
}

#[test]
fn a_world_without_a_file_is_exported_too() {
    let (folder, size) = (tempdir().unwrap(), IVec2::new(40, 300));
    let world = World::bare(Heights::new(size, DVec2::new(2.0, 3.0), 0.5, hills));
    let export =
        |name: &str, error_m| world.export_within(&folder.path().join(name), error_m).map(|_| folder.path().join(name));
    let copy = open(&export("a.tif", 0.0).unwrap(), &Scale::default()).unwrap().heights;
    assert!(samples(&copy, 0) == samples(&world.heights, 0) && copy.bounds() == world.heights.bounds());

    let [low_m, high_m] = world.heights.range_m();
    let copy = open(&export("a.png", 0.0).unwrap(), &ranged([low_m.into(), high_m.into()])).unwrap().heights;
    let half_step_m = 0.55 * (high_m - low_m) / 65_535.0;
    assert!(samples(&copy, 0).iter().zip(samples(&world.heights, 0)).all(|(a, b)| (a - b).abs() <= half_step_m));

    let mesh = Library::default().read(&export("a.glb", 0.0).unwrap()).unwrap();
    assert_eq!(mesh.bounds().max.xz().to_array(), [78.0, 897.0]);
    assert_refused(export("a.glb", f64::NAN), &["a.glb", "error"]);
    assert_refused(export("a.gif", 0.0), &["a.gif", ".r16"]);
}

#[test]
fn a_mesh_is_only_as_fine_as_it_must_be() {
    let plane = Heights::new(IVec2::splat(129), DVec2::ONE, 0.0, |cell| cell.x as f32);
    assert_eq!(rtin::triangulate(&plane, 0.0, 100).unwrap().len(), 2);
    assert!(rtin::triangulate(&Heights::new(IVec2::splat(129), DVec2::ONE, 0.0, hills), 0.0, 100).is_none());
}

proptest! {
    #![proptest_config(crate::seeded_cases(24))]

    #[test]
    fn a_mesh_covers_the_map_without_cracks_and_within_its_error(size in [2..200, 2..150], error_m in 0.0..12.0) {
        let (size, mut edges, mut area) = (IVec2::from(size), HashMap::new(), 0);
        let ground = |cell: IVec2| f64::from(hills(cell) + if cell == size / 3 { 40.0 } else { 0.0 });
        let heights = Heights::new(size, DVec2::ONE, 0.0, |cell| ground(cell) as f32);
        for [a, b, c] in rtin::triangulate(&heights, error_m, usize::MAX).unwrap() {
            let whole = (b - a).perp_dot(c - a);
            area += whole.abs();
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *edges.entry((from + to, (from - to).abs(), (from - to).element_product())).or_insert(0) += 1;
            }
            for cell in (Rect { min: a.min(b).min(c), max: a.max(b).max(c) + 1 }).cells() {
                let share = |(p, q): (IVec2, IVec2)| f64::from((p - cell).perp_dot(q - cell)) / f64::from(whole);
                let shares = [(b, c), (c, a), (a, b)].map(share);
                let mesh_m: f64 = shares.iter().zip([a, b, c]).map(|(share, corner)| share * ground(corner)).sum();
                let is_outside = shares.iter().any(|&share| share < 0.0);
                prop_assert!(is_outside || (mesh_m - ground(cell)).abs() <= error_m + 1e-9);
            }
        }
        prop_assert_eq!(area, 2 * (size - 1).element_product());
        for ((twice_middle, ..), count) in edges {
            let is_rim = twice_middle.min_element() == 0 || twice_middle.cmpeq(2 * (size - 1)).any();
            prop_assert_eq!(count, if is_rim { 1 } else { 2 });
        }
    }
}

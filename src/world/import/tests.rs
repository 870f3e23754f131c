use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use glam::{DVec2, Vec3Swizzles};
use image::ExtendedColorType;
use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

use super::*;
use crate::formats::heightmap::tests::png;
use crate::formats::testing::{assert_refused, read_as};
use crate::formats::write_float_tiff;
use crate::math::Rect;

pub fn open(path: &Path, scale: &Scale) -> Result<World> {
    World::open(&[path.into()], &Hints::default(), scale, &Storage::default(), &|_, _| ())
}

pub fn samples(heights: &Heights, level: i32) -> Vec<f32> {
    let area = Rect::new(IVec2::ZERO, heights.cells(level).ceil().as_ivec2() + 1);
    let mut samples = vec![0.0; area.size().element_product() as usize];
    heights.read(level, area, &mut samples);
    samples
}

pub fn ranged(range_m: [f64; 2]) -> Scale {
    Scale { height_range_m: Some(range_m), ..Scale::default() }
}

pub fn hills(cell: IVec2) -> f32 {
    900.0 + 80.0 * (cell.x as f32 * 0.021).sin() * (cell.y as f32 * 0.034).cos() + ((cell.x * cell.y) % 3) as f32
}

fn values<T>(size: IVec2, value: impl Fn(IVec2) -> T) -> Vec<T> {
    Rect::new(IVec2::ZERO, size).cells().map(value).collect()
}

/// A map on disk and a cache that takes maps of any size.
struct Bench {
    folder: TempDir,
    storage: Storage,
}

impl Bench {
    fn new() -> Self {
        let (folder, cached_pages) = (tempdir().unwrap(), NonZeroUsize::new(6).unwrap());
        let storage =
            Storage { folder: Some(folder.path().join("cache")), held_samples: 0, cached_pages, ..Storage::default() };
        let bench = Self { folder, storage };
        bench.write("a.tif", IVec2::new(600, 300), hills);
        bench
    }

    fn write(&self, name: &str, size: IVec2, height: impl Fn(IVec2) -> f32) -> PathBuf {
        let path = self.folder.path().join(name);
        write_float_tiff(&path, size.as_uvec2().into(), &values(size, height)).unwrap();
        path
    }

    /// Also says whether the pyramid had to be built.
    fn try_open(&self, name: &str, scale: &Scale) -> Result<(Heights, bool)> {
        let (files, built) = ([self.folder.path().join(name)], AtomicBool::new(false));
        let progress = |done, total| built.store(done == total, Ordering::Relaxed);
        Ok((World::open(&files, &Hints::default(), scale, &self.storage, &progress)?.heights, built.into_inner()))
    }

    fn open(&self, name: &str) -> (Heights, bool) {
        self.try_open(name, &Scale::default()).unwrap()
    }

    fn cached_files(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.folder.path().join("cache")).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| !path.ends_with("lock")).collect()
    }

    fn edit_cache(&self) -> File {
        File::options().write(true).open(&self.cached_files()[0]).unwrap()
    }
}

#[test]
fn a_16_bit_ramp_keeps_every_level_and_its_top_is_the_top_of_the_range() {
    let bytes = Vec::from_iter((0..=u16::MAX).flat_map(u16::to_le_bytes));
    let heights = read_as("ramp.r16", &bytes, |path| open(path, &ranged([-20.0, 613.7]))).unwrap().heights;
    let ramp = samples(&heights, 0);
    assert!(ramp.is_sorted_by(|a, b| a < b));
    assert_eq!((heights.range_m(), [ramp[0], ramp[65_535]]), ([-20.0, 613.7], [-20.0, 613.7]));
}

#[test]
fn eight_bit_terraces_are_smoothed_within_half_a_step() {
    // Terraces from 4 to 30 samples wide, across the border between two patches.
    for run in [4.3, 11.0, 30.0] {
        let (size, slope) = (IVec2::new(700, 150), |cell: IVec2| (cell.x as f32 + 0.3 * cell.y as f32) / run);
        let stored = values(size, |cell| slope(cell).round() as u8);
        let bytes = png(size.as_uvec2().into(), ExtendedColorType::L8, &stored);
        let drawn = samples(&read_as("a.png", &bytes, |path| open(path, &ranged([0.0, 255.0]))).unwrap().heights, 0);
        assert!(drawn.iter().zip(stored).all(|(drawn, stored)| (drawn - f32::from(stored)).abs() <= 0.5001));
        for pair in drawn[75 * 700..][60..640].windows(2) {
            assert!(((pair[1] - pair[0]) * run - 1.0).abs() < 0.2, "{run}: {pair:?}");
        }
    }
}

#[test]
fn fractions_look_like_terrain_and_real_elevations_stay_true() {
    let (bench, size) = (Bench::new(), IVec2::new(201, 50));
    let opened = |top: f32| open(&bench.write("a.tif", size, |cell| cell.x as f32 / 200.0 * top), &Scale::default());
    let [fractions, metres, mountain] = [1.0, 100.0, 3000.0].map(|top| opened(top).unwrap().heights);
    assert_eq!((fractions.range_m(), fractions.displacement_at(-1) > 0.0), ([0.0, 30.0], true));
    assert_eq!((metres.range_m(), metres.displacement_at(-1), metres.spacing_m(0).x), ([0.0, 100.0], 0.0, 1.0));
    assert_eq!((mountain.range_m(), mountain.spacing_m(0).x), ([0.0, 3000.0], 100.0));
    assert_refused(opened(9e8), &["a.tif", "--height-range"]);
}

#[test]
fn a_slope_of_30_degrees_at_46_north_measures_so_both_ways() {
    // The lengths of an arc-second of longitude and of latitude there.
    for rise_m in [DVec2::X * 21.5176, DVec2::Y * 30.8754].map(|run_m| run_m * 30_f64.to_radians().tan()) {
        let text = values(IVec2::splat(20), |cell| cell.as_dvec2().dot(rise_m).to_string()).join(" ");
        let grid = format!("ncols 20 nrows 20 xllcorner 8 yllcorner 45.9972 cellsize {} {text}", 1.0 / 3600.0);
        // Through a GeoTIFF that names EPSG:4326.
        let heights = read_as("a.asc", grid.as_bytes(), |path| {
            fs::write(path.with_extension("prj"), r#"GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]"#)?;
            open(path, &Scale::default())?.export_within(&path.with_extension("tif"), 0.0)?;
            open(&path.with_extension("tif"), &Scale::default())
        });
        let heights = heights.unwrap().heights;
        let (middle, ahead) = (heights.bounds().centre().xz(), 100.0 * rise_m.normalize());
        let degrees =
            ((heights.height_at(0, middle + ahead) - heights.height_at(0, middle)) / 100.0).atan().to_degrees();
        assert!((degrees - 30.0).abs() < 0.2, "{degrees}");
    }
}

#[test]
fn a_void_wider_than_a_patch_is_filled_without_a_pit_or_a_seam() {
    let (bench, size) = (Bench::new(), IVec2::new(1300, 700));
    let is_void =
        |cell: IVec2| cell.distance_squared(IVec2::new(640, 400)) < 270 * 270 || (cell.x > 1000 && cell.y > 505);
    let slope = |cell: IVec2| (1000 + cell.x + cell.y) as f32;
    let path = bench.write("a.tif", size, |cell| if is_void(cell) { -32_768.0 } else { slope(cell) });
    let heights = open(&path, &Scale { spacing_m: Some(DVec2::ONE), ..Scale::default() }).unwrap().heights;
    let (drawn, [low_m, high_m]) = (samples(&heights, 0), heights.range_m());
    assert!(low_m == 1000.0 && drawn.iter().all(|height| (low_m..=high_m).contains(height)));
    let at = |cell: IVec2| drawn[(cell.y * size.x + cell.x) as usize];
    for cell in Rect::new(IVec2::ONE, size - 2).cells() {
        assert!(is_void(cell) || at(cell) == slope(cell));
        let bend = [IVec2::X, IVec2::Y].map(|step| (at(cell - step) + at(cell + step) - 2.0 * at(cell)).abs());
        let is_inside = Rect::new(cell - 8, IVec2::splat(17)).cells().step_by(8).all(is_void);
        assert!(bend[0].max(bend[1]) < if is_inside { 0.5 } else { 8.0 }, "{cell}: {bend:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded_cases(10))]

    #[test]
    fn a_paged_map_equals_one_in_memory(
        size in [2..700, 2..400], is_whole: bool, hole in [0..600, 1..300], range_m in [-500.0..0.0, -100.0..900.0],
    ) {
        let (bench, size, hole) = (Bench::new(), IVec2::from(size), Rect::new(hole.into(), IVec2::splat(150)));
        let path = bench.write("a.tif", size, |cell| match cell.clamp(hole.min, hole.max) == cell {
            true => f32::NAN,
            false => if is_whole { hills(cell).round() } else { hills(cell) },
        });
        let held = open(&path, &ranged(range_m)).unwrap().heights;
        for expect_built in [true, false] {
            let (paged, built) = bench.try_open("a.tif", &ranged(range_m)).unwrap();
            prop_assert_eq!((built, paged.range_m()), (expect_built, held.range_m()));
            for level in 0..=held.top_level() {
                prop_assert!(samples(&paged, level) == samples(&held, level));
                for cell in Rect::new(IVec2::ZERO, (size >> level) / 16 + 1).cells() {
                    let cells = Rect::new(16 * cell, IVec2::ONE);
                    prop_assert_eq!(paged.relief(level, cells), held.relief(level, cells));
                }
            }
        }
    }
}

#[test]
fn rescaled_relief_is_that_of_the_heights_in_metres() {
    let (heights, _) = Bench::new().try_open("a.tif", &ranged([700.0, -50.0])).unwrap();
    let drawn = samples(&heights, 0);
    let direct = Heights::new(heights.size(), DVec2::ONE, 0.0, |cell| drawn[(cell.y * 600 + cell.x) as usize]);
    for level in 0..=heights.top_level() {
        let [a, b] = [&heights, &direct].map(|heights| heights.relief(level, Rect::new(IVec2::ZERO, IVec2::splat(20))));
        assert!([a.low_m - b.low_m, a.high_m - b.high_m, a.error_m - b.error_m].iter().all(|gap| gap.abs() < 0.01));
    }
}

#[test]
fn what_was_fetched_is_read_without_the_disk_and_the_rest_fails_without_a_panic() {
    let bench = Bench::new();
    let ((heights, _), area) = (bench.open("a.tif"), Rect::new(IVec2::splat(100), IVec2::splat(100)));
    assert!(!heights.fetch(0, area) && heights.fetch(heights.held_level(), area));
    while !heights.fetch(0, area) {
        std::thread::yield_now();
    }
    bench.edit_cache().set_len(0).unwrap();
    let (world, far) = (World::bare(heights), DVec2::new(590.0, 290.0));
    world.best_view();
    world.heights.relief(-1, Rect::new(2 * far.as_ivec2(), IVec2::ONE));
    assert_eq!(world.heights.height_at(0, DVec2::splat(150.0)), f64::from(hills(IVec2::splat(150))));
    world.heights.check().unwrap();

    assert!((800.0..1000.0).contains(&world.heights.height_at(0, far)));
    assert_refused(world.heights.check(), &["cache"]);
    assert_refused(world.export_within(&bench.folder.path().join("out.png"), 0.0), &["out.png"]);
    assert!(!bench.folder.path().join("out.png").exists() && bench.open("a.tif").1);
}

#[test]
fn the_cache_serves_any_scale_and_notices_a_changed_source() {
    let bench = Bench::new();
    assert!(bench.open("a.tif").1);
    let (heights, built) =
        bench.try_open("a.tif", &Scale { spacing_m: Some(DVec2::splat(7.0)), ..ranged([0.0, 5.0]) }).unwrap();
    assert_eq!((built, heights.range_m()), (false, [0.0, 5.0]));

    let path = bench.write("a.tif", IVec2::new(600, 300), |_| 77.0);
    File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let (heights, built) = bench.open("a.tif");
    assert_eq!((built, heights.range_m(), bench.cached_files().len()), (true, [77.0; 2], 1));
}

#[test]
fn a_cache_that_was_cut_short_or_left_unfinished_is_built_again() {
    let bench = Bench::new();
    let whole = samples(&bench.open("a.tif").0, 0);
    let length = bench.edit_cache().metadata().unwrap().len();
    for cut in [0, 20, length / 2, length - 1] {
        bench.edit_cache().set_len(cut).unwrap();
        fs::write(bench.folder.path().join("cache/unfinished"), vec![7; 2 * length as usize]).unwrap();
        let (heights, built) = bench.open("a.tif");
        assert!(built && samples(&heights, 0) == whole && bench.cached_files().len() == 1);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_leaves_nothing() {
    let bench = Bench::new();
    fs::create_dir(bench.folder.path().join("cache")).unwrap();
    std::os::unix::fs::symlink("/dev/full", bench.folder.path().join("cache/unfinished")).unwrap();
    assert_refused(bench.try_open("a.tif", &Scale::default()), &["cache", "free some space"]);
    assert!(bench.cached_files().is_empty() && bench.open("a.tif").1);
}

#[test]
fn of_several_at_once_only_one_builds() {
    let bench = Bench::new();
    let opened = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| bench.open("a.tif"))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(opened.iter().filter(|(_, built)| *built).count(), 1);
    assert!(opened.iter().all(|(heights, _)| samples(heights, 0) == values(heights.size(), hills)));
}

#[test]
fn the_pyramid_used_longest_ago_is_evicted() {
    let mut bench = Bench::new();
    for name in ["b.tif", "c.tif"] {
        bench.write(name, IVec2::new(600, 300), hills);
    }
    bench.open("a.tif");
    bench.storage.folder_bytes = bench.edit_cache().metadata().unwrap().len() * 5 / 2;
    bench.open("b.tif");
    for path in bench.cached_files() {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    assert_eq!(["a.tif", "c.tif", "a.tif", "b.tif"].map(|name| bench.open(name).1), [false, true, false, true]);
    assert_eq!(bench.cached_files().len(), 2);
}

#[test]
fn without_a_folder_a_large_map_still_opens() {
    let mut bench = Bench::new();
    bench.storage.folder = None;
    let (heights, _) = bench.open("a.tif");
    assert!(heights.held_level() > 0 && samples(&heights, 0) == values(heights.size(), hills));
}

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, thread};

use glam::IVec2;
use parking_lot::Mutex;
use redb::TableDefinition;
use tempfile::{TempDir, tempdir};

use super::database::{FORMAT, HEAD, PARTS};
use super::parts::{Packer, Unpacker};
use super::samples::{assert_has_everything, one_of_everything, rocky, step};
use super::*;
use crate::formats::testing::assert_refused;
use crate::fuzzing::fuzz;
use crate::math::random;
use crate::world::import::tests::samples;
use crate::world::{Props, Setting};

fn hash(world: &World) -> u128 {
    world.hash().unwrap()
}

fn hash_in(file: &Path) -> u128 {
    hash(&Store::read(file).unwrap())
}

fn saved(world: &World) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let file = folder.path().join("a.world");
    Store::create(&file, world).unwrap();
    (folder, file)
}

fn tamper(file: &Path, change: impl FnOnce(&redb::WriteTransaction)) {
    let database = Database::create(file).unwrap();
    let writing = database.begin_write().unwrap();
    change(&writing);
    writing.commit().unwrap();
}

#[track_caller]
fn assert_refused_and_untouched(file: &Path, cause: &str) {
    let (before, phrases) = (fs::read(file).unwrap(), ["a.world", cause]);
    assert_refused(Store::read(file), &phrases);
    assert_refused(Store::open(file), &phrases);
    assert_refused(Store::create(file, &rocky(2, 0)), &phrases);
    assert!(fs::read(file).unwrap() == before);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn one_of_everything_comes_back_without_its_sources() {
    let sources = tempdir().unwrap();
    let world = one_of_everything(sources.path());
    assert_has_everything(&world);
    let (_folder, file) = saved(&world);
    drop(sources);
    let (before, (store, read)) = (fs::read(&file).unwrap(), Store::open(&file).unwrap());
    assert_has_everything(&read);
    assert_eq!(hash(&read), hash(&world));
    drop(store);
    assert!(fs::read(&file).unwrap() == before, "only a save may write");
}

/// The file is `one_of_everything` as the first version saved it. It must never be written again.
#[test]
fn the_first_format_still_opens_whole() {
    let saved = Saved::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1.world")).unwrap();
    assert_eq!(saved.format_version(), 1);
    assert_has_everything(saved.world());
}

/// The first format's file, served, and left by a kill with a rigged model and other edits in its journal.
#[test]
fn the_second_format_still_opens_whole() {
    let saved = Saved::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-2.world")).unwrap();
    let (world, (base, deltas)) = (saved.world(), &saved.base);
    assert_has_everything(base);
    let flag = world.props.kinds().last().unwrap();
    assert_eq!((saved.format_version(), *deltas, &*flag.name, &*flag.clips()[0].name), (2, 1, "flag", "wave"));
    assert_eq!((flag.behaviour.solidity, flag.behaviour.clip), (crate::world::props::Solidity::Ghost, Some(0)));
    assert_eq!((world.water_m, world.props.census().last()), (Some(4002.0), Some(&1)));
    let [now, then] = [world, base].map(|world| samples(&world.heights, 0));
    assert!(
        now.iter().zip(then).all(|(now, then)| *now == then + 1.0) && !world.paint.cover.is_like(&base.paint.cover)
    );
}

#[test]
fn the_hash_goes_by_content_and_not_by_order_or_view() {
    let world = rocky(200, 500);
    let placed = |objects| World { props: Props::new(world.props.kinds().to_vec(), objects), ..world.clone() };
    let mut objects = Vec::from_iter(world.props.objects().iter().rev().copied());
    let view = Some((glam::DVec3::Y, glam::DVec3::X));
    assert_eq!(
        hash(&World { setting: Setting { view, ..Setting::default() }, ..placed(objects.clone()) }),
        hash(&world)
    );
    objects[7].scale = 1.0001;
    assert_ne!(hash(&placed(objects)), hash(&world));
}

#[test]
fn a_save_writes_only_what_changed_and_the_file_does_not_grow() {
    let mut world = rocky(1024, 20_000);
    let (_folder, file) = saved(&world);
    let (first_bytes, read) = (file.metadata().unwrap().len(), Saved::read(&file).unwrap());
    let mut store = Store::resume(&read).unwrap();
    world = read.world().clone();
    for _ in 0..100 {
        let old = store.index.keys.clone();
        step(&mut world);
        store.save(&world).unwrap();
        let added = store.index.keys.difference(&old).count();
        assert!(added < 40 && old.len() > 1000, "{added} of {}", old.len());
    }
    assert_eq!(database::keys(store.database.as_ref().unwrap()).unwrap(), store.index.keys);
    drop(store);
    assert!(file.metadata().unwrap().len() < first_bytes * 3 / 2);
    assert_eq!(hash_in(&file), hash(&world));
    assert_refused(Store::resume(&read), &["a.world", "has changed"]);
}

#[test]
fn a_map_too_large_for_memory_is_paged_edited_and_saved() {
    let mut world = rocky(700, 10);
    let (_folder, file) = saved(&world);
    let storage = Storage { held_samples: 1000, cached_pages: 4.try_into().unwrap(), ..Storage::default() };
    let read = Saved::read_into(&file, &storage).unwrap();
    let mut paged = read.world().clone();
    assert!(paged.heights.held_level() > 0);
    assert_eq!(step(&mut paged), step(&mut world));
    Store::resume(&read).unwrap().save(&paged).unwrap();
    assert_eq!([hash(&paged), hash_in(&file)], [hash(&world); 2]);
    assert_eq!(samples(&paged.heights, 2), samples(&world.heights, 2));
}

#[test]
fn a_newer_an_open_and_a_foreign_file_are_refused_untouched() {
    let (_folder, file) = saved(&rocky(50, 5));
    let store = Store::open(&file).unwrap().0;
    assert_refused_and_untouched(&file, "already open elsewhere");
    drop(store);
    tamper(&file, |it| {
        drop(it.open_table(HEAD).unwrap().insert(FORMAT, &(FORMAT_VERSION + 1).to_le_bytes()[..]).unwrap())
    });
    assert_refused_and_untouched(&file, &format!("format {} is newer", FORMAT_VERSION + 1));
    fs::remove_file(&file).unwrap();
    tamper(&file, |it| drop(it.open_table(TableDefinition::<u8, u8>::new("accounts")).unwrap()));
    assert_refused_and_untouched(&file, "not a saved world");
    fs::write(&file, "a letter").unwrap();
    assert_refused_and_untouched(&file, "not a saved world");
}

#[test]
fn damage_is_refused_or_lies_where_nothing_is_kept() {
    let world = rocky(130, 20);
    let (_folder, file) = saved(&world);
    let (whole, expected, mut refused) = (fs::read(&file).unwrap(), hash(&world), 0);
    for length in [9, 100, 4096, whole.len() / 2, whole.len() - 4096, whole.len() - 1] {
        fs::write(&file, &whole[..length]).unwrap();
        assert_refused_and_untouched(&file, "damaged");
    }
    for at in (9..320).chain((320..whole.len()).step_by(whole.len() / 300)) {
        let mut bytes = whole.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&file, &bytes).unwrap();
        match Store::open(&file) {
            Ok((_, read)) => assert_eq!(hash(&read), expected, "byte {at}"),
            failure => (assert_refused(failure, &["a.world", "damaged"]), refused += 1).1,
        }
        assert!(fs::read(&file).unwrap() == bytes);
    }
    assert!(refused > 100, "{refused}");

    // redb's own checksums are right here.
    fs::write(&file, &whole).unwrap();
    let key = *Saved::read(&file).unwrap().index.keys.iter().next().unwrap();
    let other = zstd::bulk::compress(b"other", 1).unwrap();
    tamper(&file, |it| drop(it.open_table(PARTS).unwrap().insert(key, &*other).unwrap()));
    assert_refused(Store::read(&file), &["a.world", "checksum"]);
}

/// As from a program that writes them wrongly, with the right checksums.
#[test]
fn fuzzed_parts_make_a_world_that_can_be_saved_or_are_refused() {
    let (folder, parts, nothing) = (tempdir().unwrap(), Mutex::new(BTreeMap::new()), Index::default());
    let name_of = |key: &Key| format!("{:x}", u128::from_le_bytes(*key));
    let insert = |key: &Key, part: &[u8]| {
        parts.lock().insert(name_of(key), part.to_vec());
        Ok(())
    };
    let packer = Packer::new(&nothing, &insert);
    let root = packer.record(&Manifest::of(&one_of_everything(folder.path()), &packer, false).unwrap()).unwrap();
    let parts = parts.lock().clone();
    fuzz(150, parts.clone(), |name, bytes| {
        let fetch = |key: &Key| match name_of(key) {
            own if own == name => Ok(bytes.to_vec()),
            other => parts.get(&other).cloned().context("a part is missing"),
        };
        let unpacker = Unpacker::new(&fetch);
        let world = unpacker.record::<Manifest>(&root)?.world(&unpacker, &usual_storage())?;
        assert!(world.surface_under(world.heights.bounds().centre()).is_finite() && world.hash().is_ok());
        Ok(())
    });
}

#[test]
fn a_disk_that_fills_at_any_write_leaves_a_whole_world_and_the_next_save_works() {
    let mut world = rocky(200, 50);
    let (folder, file) = saved(&world);
    let (mut store, copy) = (Store::open(&file).unwrap().0, folder.path().join("copy.world"));
    let hash_on_disk = || fs::copy(&file, &copy).map(|_| hash_in(&copy)).unwrap();
    for writes in 0.. {
        let before = world.clone();
        step(&mut world);
        store.locked.writes_left.store(writes, Relaxed);
        let Err(error) = store.save(&world) else {
            assert!(writes > 3);
            break;
        };
        assert_refused::<()>(Err(error), &["a.world", "no space left"]);
        assert!([hash(&before), hash(&world)].contains(&hash_on_disk()));
        store.locked.writes_left.store(i64::MAX, Relaxed);
        world = if writes % 2 == 0 { before } else { world };
        store.save(&world).unwrap();
        assert_eq!(hash_on_disk(), hash(&world));
    }
}

#[test]
fn creating_replaces_a_world_and_saving_notices_a_deleted_file() {
    let (folder, file) = saved(&rocky(50, 5));
    let mut store = Store::create(&file, &rocky(60, 1)).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    store.save(&rocky(70, 2)).unwrap();
    fs::rename(&file, folder.path().join("b.world")).unwrap();
    assert_refused(store.save(&rocky(80, 3)), &["a.world", "moved"]);
    drop(store);
    assert_eq!(hash_in(&folder.path().join("b.world")), hash(&rocky(70, 2)));
    assert_refused(Store::create(&folder.path().join("no/a.world"), &rocky(2, 0)), &["folder does not exist"]);
}

/// With this variable, the test is its own victim.
#[test]
fn two_hundred_kills_lose_nothing_that_was_saved() {
    const VICTIM: &str = "TIMBERLINE_TEST_VICTIM";
    if let Some(file) = env::var_os(VICTIM).map(PathBuf::from) {
        let (mut store, mut world) = Store::open(&file).unwrap();
        println!("saved {}", world.water_m.unwrap_or(0.0));
        loop {
            let number = step(&mut world);
            if number.is_multiple_of(8) {
                drop(store);
                store = Store::create(&file, &world).unwrap();
            } else {
                store.save(&world).unwrap();
            }
            println!("saved {number}");
        }
    }
    let mut world = rocky(200, 100);
    let (_folder, file) = saved(&world);
    for round in 0..200 {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["two_hundred_kills", "--nocapture"]).env(VICTIM, &file).stdout(Stdio::piped());
        let mut victim = command.spawn().unwrap();
        let lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut reports = lines.filter_map(|line| line.split_once("saved ")?.1.parse::<f64>().ok());
        // However slow the machine, some rounds get past a save.
        let early = reports.nth(round % 3).expect("the victim opens the world and saves it");
        thread::sleep(Duration::from_secs_f32(0.02 * random(IVec2::ZERO, round as i32).abs()));
        victim.kill().unwrap();
        assert!(victim.wait().unwrap().code().is_none_or(|code| code != 101), "it failed by itself");

        let (reported, read) = (reports.last().unwrap_or(early), Store::read(&file).unwrap());
        assert!(read.water_m.unwrap_or(0.0) >= reported, "round {round}");
        while world.water_m < read.water_m {
            step(&mut world);
        }
        assert_eq!(hash(&read), hash(&world), "round {round}");
    }
}

fn wait_until(is_so: impl Fn() -> bool) {
    assert!((0..6000).any(|_| is_so() || (thread::sleep(Duration::from_millis(10)), false).1));
}

#[test]
fn unsaved_work_is_left_behind_only_by_a_run_that_has_ended() {
    let (parent, mut world) = (tempdir().unwrap(), rocky(100, 10));
    let folder = parent.path().join("recovery");
    drop(Recovery::new(&folder, "looked at"));
    assert!(!folder.exists());

    let mut recovery = Recovery::new(&folder, "hills.png");
    let runs = || fs::read_dir(&folder).into_iter().flatten().map(|run| run.unwrap().path());
    recovery.keep(&Arc::new(world.clone()));
    wait_until(|| runs().any(|run| run.join("unsaved.txt").exists()));
    assert!(Recovery::left_behind(&folder).is_empty());
    recovery.discard();
    for _ in 0..20 {
        step(&mut world);
        recovery.keep(&Arc::new(world.clone()));
    }
    drop(recovery);
    let [leftover] = &Recovery::left_behind(&folder)[..] else { panic!("one run has ended") };
    assert_eq!((&*leftover.input, hash_in(&leftover.file)), ("hills.png", hash(&world)));
    leftover.discard();

    let mut recovery = Recovery::new(&folder, "given up");
    recovery.keep(&Arc::new(world));
    wait_until(|| runs().count() == 1);
    recovery.discard();
    drop(recovery);
    assert_eq!(runs().count(), 0);
}

#[test]
fn work_that_cannot_be_kept_is_reported() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    let mut recovery = Recovery::new(not_a_folder.path(), "a");
    recovery.keep(&Arc::new(rocky(2, 0)));
    wait_until(|| recovery.problem().is_some());
    assert!(recovery.problem().unwrap().starts_with("cannot keep unsaved work"));
}

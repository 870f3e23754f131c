//! The folder in which pyramids are kept from one run to the next.
//!
//! One process at a time builds, holding the folder's lock, and its file gets its name only when it is whole. Readers
//! take no lock: a file that is replaced or evicted stays whole for those who have it open.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use glam::IVec2;

use super::file::{PageFile, read_pyramid};
use super::{Pager, cannot_write};
use crate::formats::heightmap::{Heightmap, Hints, Tally};
use crate::world::pyramid::Pyramid;

/// Raise it when a file's layout changes, or how samples are decoded, or how pages and blocks are made.
const FORMAT_VERSION: u32 = 1;
const EXTENSION: &str = "pyramid";

type Built = (Pyramid, Tally);

/// Where a map's samples are kept.
#[derive(Clone, Debug)]
pub struct Storage {
    /// For the pyramids of large maps. Without one they go to a temporary file, and are built at every opening.
    pub folder: Option<PathBuf>,
    /// The pyramids used longest ago are deleted to stay within this. The newest is kept whatever its size.
    pub folder_bytes: u64,
    /// A map of at most this many samples is wholly in memory. Of a larger one, the levels of a third as many are.
    pub held_samples: u64,
    /// Of 128x128 samples and 64 KiB each.
    pub cached_pages: NonZeroUsize,
}

impl Default for Storage {
    fn default() -> Self {
        let cached_pages = const { NonZeroUsize::new(2048).unwrap() };
        Self { folder: None, folder_bytes: 16 << 30, held_samples: 4097 * 4097, cached_pages }
    }
}

impl Storage {
    /// The pyramid of `map` in stored values: from the folder, or else from `build`, which is given a new file.
    pub(in crate::world) fn find_or_build(
        &self,
        map: &Heightmap,
        hints: &Hints,
        build: impl FnOnce(Arc<Pager>) -> Result<Built>,
    ) -> Result<Built> {
        let Some(folder) = &self.folder else {
            return self.build_in(temporary_file()?, None, 0, build);
        };
        let (name, stamp) = identify(map, hints).with_context(|| map.name())?;
        let (path, size) = (folder.join(format!("{name:016x}.{EXTENSION}")), map.size());
        if let Some(found) = self.find(&path, size, stamp) {
            return Ok(found);
        }
        let explain = |error| anyhow!(cannot_write(folder, &error));
        let lock = fs::create_dir_all(folder)
            .and_then(|()| File::options().append(true).create(true).open(folder.join("lock")))
            .map_err(explain)?;
        if lock.try_lock().is_err() {
            eprintln!("Waiting for another Timberline to finish building a map's pyramid");
            lock.lock().map_err(explain)?;
        }
        // Whoever had the lock may have built this very map.
        if let Some(found) = self.find(&path, size, stamp) {
            return Ok(found);
        }

        // Whole numbers take about a byte a sample, and floats up to four.
        let likely_bytes = 2 * size.as_u64vec2().element_product();
        let _ = fs::remove_file(&path);
        evict(folder, self.folder_bytes.saturating_sub(likely_bytes), &path).map_err(explain)?;
        // This also empties what a killed process left.
        let draft = folder.join("unfinished");
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&draft).map_err(explain)?;
        let built = self.build_in(file, Some(path.clone()), stamp, build).and_then(|built| {
            // If the folder has been deleted meanwhile, the open file still serves this run.
            match fs::rename(&draft, &path).and_then(|()| evict(folder, self.folder_bytes, &path)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(explain(error)),
                _ => Ok(built),
            }
        });
        built.inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// For pages that are not kept from one run to the next.
    pub(in crate::world) fn temporary_pager(&self) -> Result<Arc<Pager>> {
        self.pager(temporary_file()?, None).context("cannot start the thread that loads terrain")
    }

    fn find(&self, path: &Path, size: IVec2, stamp: u64) -> Option<Built> {
        let file = File::open(path).ok()?;
        // The time tells eviction of this use. A folder that cannot be written is never evicted from.
        let _ = file.set_modified(SystemTime::now());
        let pager = self.pager(file, Some(path.to_owned())).ok()?;
        let (mut pyramid, tally) = read_pyramid(pager.clone(), size, stamp).ok()?;
        pyramid.hold(self.held_samples / 3);
        pager.check().is_ok().then_some((pyramid, tally))
    }

    fn build_in(
        &self,
        file: File,
        path: Option<PathBuf>,
        stamp: u64,
        build: impl FnOnce(Arc<Pager>) -> Result<Built>,
    ) -> Result<Built> {
        let pager = self.pager(file, path).context("cannot start the thread that loads terrain")?;
        let (mut pyramid, tally) = build(pager.clone())?;
        pager.file.finish(&pyramid, tally, stamp).map_err(|error| anyhow!(cannot_write(&pager.folder(), &error)))?;
        pyramid.hold(self.held_samples / 3);
        pager.check().map(|()| (pyramid, tally))
    }

    fn pager(&self, file: File, path: Option<PathBuf>) -> io::Result<Arc<Pager>> {
        Pager::new(PageFile::new(file)?, path, self.cached_pages)
    }
}

fn temporary_file() -> Result<File> {
    tempfile::tempfile().map_err(|error| anyhow!(cannot_write(&std::env::temp_dir(), &error)))
}

/// A name for these files read in this way, and a stamp that changes with their contents.
fn identify(map: &Heightmap, hints: &Hints) -> io::Result<(u64, u64)> {
    let paths = map.files.iter().map(fs::canonicalize).collect::<io::Result<Vec<_>>>()?;
    let states = paths.iter().map(|path| state(path)).collect::<io::Result<Vec<_>>>()?;
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    Ok((hasher.hash_one((paths, hints)), hasher.hash_one((FORMAT_VERSION, env!("CARGO_PKG_VERSION"), states))))
}

fn state(path: &Path) -> io::Result<impl Hash + use<>> {
    let metadata = fs::metadata(path)?;
    // Copying and unpacking can keep the time of modification, but not that of the last change of status.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    Ok((metadata.len(), metadata.modified()?, changed))
}

/// Deletes pyramids, from the one used longest ago, until the rest take at most `max_bytes` or only `keep` is left.
fn evict(folder: &Path, max_bytes: u64, keep: &Path) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let is_named_by_us = |stem: &str| stem.len() == 16 && u64::from_str_radix(stem, 16).is_ok();
    let paths = paths.filter(|path| path.file_stem().and_then(|stem| stem.to_str()).is_some_and(is_named_by_us));
    let mut files =
        Vec::from_iter(paths.filter(|path| path.extension() == Some(EXTENSION.as_ref())).filter_map(|path| {
            let metadata = path.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        }));
    files.sort();
    let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
    for (_, bytes, path) in files.into_iter().filter(|(.., path)| path != keep) {
        if total > max_bytes && fs::remove_file(path).is_ok() {
            total -= bytes;
        }
    }
    Ok(())
}

//! Maps larger than memory: their pages lie in a file, and those in use are kept in a cache of bounded size.

mod file;
mod folder;
pub(super) mod packing;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, OnceLock, Weak};
use std::{fs, io, thread};

use anyhow::{Result, bail};
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::file::PageFile;
pub(super) use self::file::Slot;
pub use self::folder::Storage;
use super::grid::{PAGE_SAMPLES, Samples};
use super::scale::Linear;

/// Requests past this many are dropped, and made again by the next `fetch`, so a moving camera leaves no long backlog.
const MAX_QUEUED: usize = 512;

pub(super) struct Pager {
    file: PageFile,
    /// For messages, and to delete a file that has failed. A temporary file has none.
    path: Option<PathBuf>,
    /// Until this is set, pages keep their stored values.
    metres: OnceLock<Linear>,
    /// It is never locked while the disk is read.
    cache: Mutex<Cache>,
    loader: SyncSender<Slot>,
    /// The first failure to read or write.
    fault: OnceLock<String>,
}

struct Cache {
    pages: LruCache<u64, Samples, FxBuildHasher>,
    queued: FxHashSet<u64>,
}

impl Pager {
    fn new(file: PageFile, path: Option<PathBuf>, cached_pages: NonZeroUsize) -> io::Result<Arc<Self>> {
        let (loader, requests) = mpsc::sync_channel(MAX_QUEUED);
        let cache = Cache { pages: LruCache::with_hasher(cached_pages, FxBuildHasher), queued: FxHashSet::default() };
        let pager =
            Arc::new(Self { file, path, metres: OnceLock::new(), cache: cache.into(), loader, fault: OnceLock::new() });
        // The thread ends with the pager, which holds the only sender.
        let weak = Arc::downgrade(&pager);
        thread::Builder::new().name("page loader".into()).spawn(move || {
            for slot in requests {
                Weak::upgrade(&weak).map(|pager| pager.page(slot));
            }
        })?;
        Ok(pager)
    }

    /// A failure shows in `check`.
    pub fn append_page(&self, samples: &[f32]) -> Slot {
        let stand_in = samples.iter().copied().find(|sample| !sample.is_nan()).unwrap_or_default();
        let appended =
            if self.fault.get().is_some() { Ok(Slot::default()) } else { self.file.append(&packing::pack(samples)) };
        Slot {
            stand_in,
            ..appended.unwrap_or_else(|error| self.fail(cannot_write(&self.folder(), &error), Slot::default()))
        }
    }

    /// May wait for the disk. A page that cannot be read is level, and the failure shows in `check`.
    pub fn page(&self, slot: Slot) -> Samples {
        self.cached(slot).unwrap_or_else(|| {
            let mut samples = self.load(slot).unwrap_or_else(|error| {
                let folder = self.folder().display().to_string();
                let fault =
                    format!("cannot read the terrain cache in {folder}: {error}; open the map again to rebuild it");
                self.fail(fault, vec![slot.stand_in; PAGE_SAMPLES].into())
            });
            if let Some(&metres) = self.metres.get() {
                Arc::make_mut(&mut samples).iter_mut().for_each(|sample| *sample = metres.of(*sample));
            }
            let mut cache = self.cache.lock();
            cache.queued.remove(&slot.offset);
            cache.pages.put(slot.offset, samples.clone());
            samples
        })
    }

    pub fn cached(&self, slot: Slot) -> Option<Samples> {
        self.cache.lock().pages.get(&slot.offset).cloned()
    }

    /// Whether the page is in the cache. If not, it is loaded in the background.
    pub fn fetch(&self, slot: Slot) -> bool {
        let mut cache = self.cache.lock();
        let is_cached = cache.pages.promote(&slot.offset);
        if !is_cached && !cache.queued.contains(&slot.offset) && self.loader.try_send(slot).is_ok() {
            cache.queued.insert(slot.offset);
        }
        is_cached
    }

    /// From now on pages are read as metres.
    pub fn rescale(&self, metres: Linear) {
        self.metres.get_or_init(|| metres);
        self.cache.lock().pages.clear();
    }

    pub fn check(&self) -> Result<()> {
        if let Some(fault) = self.fault.get() {
            bail!("{fault}");
        }
        Ok(())
    }

    fn load(&self, slot: Slot) -> io::Result<Samples> {
        let mut bytes = vec![0; (slot.bytes as usize).min(packing::MAX_BYTES)];
        self.file.read(slot, &mut bytes)?;
        packing::unpack(&bytes).ok_or(io::ErrorKind::InvalidData.into())
    }

    /// Records the fault, and returns what stands in.
    fn fail<T>(&self, fault: String, stand_in: T) -> T {
        if self.fault.set(fault).is_ok()
            && let Some(path) = &self.path
        {
            // If it cannot be deleted, it fails again in the same way, which is no worse.
            let _ = fs::remove_file(path);
        }
        stand_in
    }

    fn folder(&self) -> PathBuf {
        self.path.as_ref().and_then(|path| path.parent()).map_or_else(std::env::temp_dir, Into::into)
    }
}

fn cannot_write(folder: &std::path::Path, error: &io::Error) -> String {
    format!(
        "cannot write the terrain cache in {}: {error}; free some space there, or choose another folder",
        folder.display()
    )
}

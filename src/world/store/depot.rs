//! Parts on their way between machines, in a file that has no name. A key is never made into a path.

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use positioned_io::{RandomAccessFile, ReadAt, WriteAt};
use rustc_hash::FxHashMap;

use super::database::Parts;
use super::delta::DeltaRecord;
use super::manifest::Manifest;
use super::parts::{Blob, Index, Key, Packer, Unpacker, expanded, shrunk};
use super::{Parcel, usual_storage};
use crate::world::{Delta, World};

/// Of the models and pictures of one delta. A few parts that are listed over and over could fill any memory.
const MAX_KIND_BYTES: u64 = 2 << 30;
const NO_ROOM: &str = "cannot write to the temporary folder; free some space there, or set TMPDIR";

/// Parts by their keys.
#[derive(Default)]
pub struct Depot {
    file: OnceLock<RandomAccessFile>,
    shelves: Mutex<Shelves>,
}

#[derive(Default)]
struct Shelves {
    /// The offset and the length.
    places: FxHashMap<Key, (u64, usize)>,
    end: u64,
}

impl Depot {
    /// Whether it holds that part already.
    pub fn has(&self, key: &Key) -> bool {
        self.shelves.lock().places.contains_key(key)
    }

    /// A part as it is sent.
    pub fn shrunk(&self, key: &Key) -> Result<Vec<u8>> {
        let place = self.shelves.lock().places.get(key).copied();
        let (file, (offset, length)) = self.file.get().zip(place).context("a part was not sent")?;
        let mut bytes = vec![0; length];
        file.read_exact_at(offset, &mut bytes).context("cannot read from the temporary folder")?;
        Ok(bytes)
    }

    /// Takes a part as it was sent, if it is what its key says.
    pub fn accept(&self, key: &Key, shrunk: &[u8]) -> Result<()> {
        expanded(key, shrunk).and_then(|_| self.put(key, shrunk))
    }

    /// Takes those of `keys` that it lacks from a file.
    pub fn stock(&self, keys: &[Key], parts: &Parts) -> Result<()> {
        keys.iter().filter(|key| !self.has(key)).try_for_each(|key| self.put(key, parts.shrunk(key)?.value()))
    }

    /// That of an [`Edition`](super::Edition), all of whose parts it has.
    pub fn world(&self, root: &Blob) -> Result<World> {
        let fetch = |key: &Key| expanded(key, &self.shrunk(key)?);
        let unpacker = Unpacker::new(&fetch);
        unpacker.record::<Manifest>(root)?.world(&unpacker, &usual_storage())
    }

    /// It keeps the parts of the delta's models and pictures.
    pub fn pack(&self, delta: &Delta) -> Result<Parcel> {
        let insert = |key: &Key, part: &[u8]| if self.has(key) { Ok(()) } else { self.put(key, &shrunk(part)?) };
        let nothing = Index::default();
        let packer = Packer::new(&nothing, &insert);
        let bytes = DeltaRecord::of(delta, &packer)?.write()?;
        Ok(Parcel { bytes, keys: packer.finish().keys.into_iter().collect() })
    }

    /// The delta in a parcel's `bytes`, all of whose parts it has, and that parcel.
    pub fn unpack(&self, bytes: Vec<u8>) -> Result<(Delta, Parcel)> {
        let fetched = AtomicU64::new(0);
        let fetch = |key: &Key| {
            let part = expanded(key, &self.shrunk(key)?)?;
            // Even an empty part takes time.
            let is_within = fetched.fetch_add(part.len().max(4096) as u64, Ordering::Relaxed) < MAX_KIND_BYTES;
            ensure!(is_within, "its models are larger than the limit of {} GiB", MAX_KIND_BYTES >> 30);
            Ok(part)
        };
        let unpacker = Unpacker::new(&fetch);
        let delta = DeltaRecord::read(&bytes)?.delta(&unpacker)?;
        Ok((delta, Parcel { bytes, keys: unpacker.finish().keys.into_iter().collect() }))
    }

    fn put(&self, key: &Key, shrunk: &[u8]) -> Result<()> {
        let mut shelves = self.shelves.lock();
        if self.file.get().is_none() {
            let file: File = tempfile::tempfile().context(NO_ROOM)?;
            let _ = self.file.set(RandomAccessFile::try_new(file)?);
        }
        if let Some(mut file) = self.file.get().filter(|_| !shelves.places.contains_key(key)) {
            let offset = shelves.end;
            file.write_all_at(offset, shrunk).context(NO_ROOM)?;
            shelves.places.insert(*key, (offset, shrunk.len()));
            shelves.end += shrunk.len() as u64;
        }
        Ok(())
    }
}

//! `.world` files. `docs/worlds.md` describes them.
//!
//! A world is cut into parts, each filed under the hash of its bytes, and one more lists them all. So a save writes
//! only the parts that the file lacks, every part is checked as it is read, and the list's hash is that of the world.

mod backend;
mod database;
mod delta;
mod depot;
mod dressing;
mod ground;
mod journal;
mod manifest;
mod models;
mod objects;
mod parts;
mod recovery;
mod rigs;
#[cfg(test)]
mod samples;
mod terrain;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use redb::{CompactionMode, Database};
use xxhash_rust::xxh3::xxh3_128;

use self::backend::{Backend, Locked, cannot_write};
pub use self::database::Parts;
use self::database::Snapshot;
pub use self::delta::{MAX_DELTA_BYTES, Parcel};
pub use self::depot::Depot;
pub use self::journal::Edition;
use self::manifest::Manifest;
pub use self::parts::{Blob, Key};
use self::parts::{Index, Packer, Unpacker};
pub use self::recovery::{Leftover, Recovery};
use super::{Storage, World};

/// Raise it when any record changes, and go on reading the earlier ones.
pub const FORMAT_VERSION: u32 = 2;
/// Editing never waits for the disk on a map of up to this many samples.
const HELD_SAMPLES: u64 = 8193 * 8193;

/// An open `.world` file, which nobody else can open meanwhile.
pub struct Store {
    file: PathBuf,
    /// It is opened by the first save, since opening it writes to the file.
    database: Option<Database>,
    locked: Arc<Locked>,
    /// Of the file, before the first save.
    first_bytes: u64,
    index: Index,
    /// Keeps alive what `index` knows by its address.
    last: Option<World>,
    /// Of the last save, if this has made one.
    root: Blob,
}

/// Hashes one world again and again, looking only at what has changed.
#[derive(Default)]
pub struct Hasher {
    index: Index,
    /// Keeps alive what `index` knows by its address.
    last: Option<World>,
}

/// A world as it was read from its file, which is not held open.
#[derive(Clone)]
pub struct Saved {
    file: PathBuf,
    world: World,
    format_version: u32,
    root: Blob,
    /// Of the last save, which `index` goes with, and the number of deltas in the journal since.
    base: (World, usize),
    index: Index,
}

impl World {
    /// Of its content, which the order of its objects and the camera's view are no part of.
    pub fn hash(&self) -> Result<u128> {
        Hasher::default().hash(self)
    }
}

impl Hasher {
    /// As [`World::hash`].
    pub fn hash(&mut self, world: &World) -> Result<u128> {
        let packer = Packer::new(&self.index, &|_, _| Ok(()));
        let manifest = Manifest::of(world, &packer, true)?;
        (self.index, self.last) = (packer.finish(), Some(world.clone()));
        Ok(xxh3_128(&postcard::to_vec(&manifest)?))
    }
}

impl Saved {
    /// Writes nothing.
    pub fn read(file: &Path) -> Result<Self> {
        Self::read_into(file, &usual_storage())
    }

    /// Where it was read from.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// As it was saved.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The file's, which may be older than the one that is written now.
    pub fn format_version(&self) -> u32 {
        self.format_version
    }

    fn read_into(file: &Path, storage: &Storage) -> Result<Self> {
        Locked::to_read(file)
            .and_then(|locked| Self::load(file, &locked, storage))
            .with_context(|| cannot("open", file))
    }

    fn load(file: &Path, locked: &Arc<Locked>, storage: &Storage) -> Result<Self> {
        let snapshot = Snapshot::checked(locked)?;
        let fetch = |key: &Key| snapshot.parts.part(key);
        let unpacker = Unpacker::new(&fetch);
        let base = manifest::read(&snapshot, &unpacker, storage)?;
        let world = journal::replay(&base, &snapshot.journal, &unpacker)?;
        let (format_version, root, base) =
            (snapshot.format_version, snapshot.root.clone(), (base, snapshot.journal.len()));
        Ok(Self { file: file.to_owned(), world, format_version, root, base, index: unpacker.finish() })
    }
}

impl Store {
    /// Locks a `.world` for writing, and reads the world in it.
    pub fn open(file: &Path) -> Result<(Self, World)> {
        let open = || {
            let locked = Locked::to_write(file)?;
            let Saved { file, world, index, base: (base, _), .. } = Saved::load(file, &locked, &usual_storage())?;
            anyhow::Ok((Self::new(file, locked, index, Some(base)), world))
        };
        open().with_context(|| cannot("open", file))
    }

    /// Writes nothing, and works on a read-only file.
    pub fn read(file: &Path) -> Result<World> {
        Saved::read(file).map(|saved| saved.world)
    }

    /// Like `open`, without reading it all again.
    pub fn resume(Saved { file, root, base: (base, deltas), index, .. }: &Saved) -> Result<Self> {
        let resume = || {
            let locked = Locked::to_write(file)?;
            let now = Snapshot::trusted(&locked)?;
            ensure!(
                now.root == *root && now.journal.len() == *deltas,
                "it has changed since it was read; open it again"
            );
            Ok(Self::new(file.clone(), locked, index.clone(), Some(base.clone())))
        };
        resume().with_context(|| cannot("open", file))
    }

    /// The file gets its name only when it is whole. It may replace a sound world that is not open, and nothing else.
    pub fn create(file: &Path, world: &World) -> Result<Self> {
        Self::create_whole(file, world).with_context(|| cannot("write", file))
    }

    /// All or nothing. When it returns, the world is on the disk.
    pub fn save(&mut self, world: &World) -> Result<()> {
        self.check_place().and_then(|()| self.write(world)).with_context(|| cannot("save", &self.file))
    }

    /// What is written to a deleted file would be lost without a word.
    fn check_place(&self) -> Result<()> {
        let is_there = self.locked.is_at(&self.file);
        ensure!(is_there, "it has been moved, replaced or deleted; save the world under another name");
        Ok(())
    }

    /// Where it saves to.
    pub fn file(&self) -> &Path {
        &self.file
    }

    fn new(file: PathBuf, locked: Arc<Locked>, index: Index, last: Option<World>) -> Self {
        Self { file, database: None, first_bytes: locked.length(), locked, index, last, root: Blob::new() }
    }

    /// A database that runs out of room doubles its file, and may put a page at the very end.
    fn close(&mut self) {
        let has_grown = self.locked.length() > self.first_bytes + self.first_bytes / 4;
        if let Some(mut database) = self.database.take().filter(|_| has_grown) {
            // This too is done in transactions, so a failure only leaves the file large.
            let _ = database.compact(CompactionMode::Balanced);
        }
        self.first_bytes = self.locked.length();
    }

    fn create_whole(file: &Path, world: &World) -> Result<Self> {
        // A link stays a link.
        let target = fs::canonicalize(file).or_else(|_| std::path::absolute(file)).map_err(cannot_write)?;
        let folder = target.parent().context("it is a directory; name a file inside it")?;
        let old = target.exists().then(|| Locked::to_write(&target)).transpose()?;
        if let Some(old) = old.as_ref().filter(|old| old.length() > 0) {
            Snapshot::checked(old).context("a file of that name is in the way")?;
        }
        let draft = crate::formats::draft_in(folder).map_err(cannot_write)?;
        let locked = Locked::to_write(draft.path())?;
        let mut store = Self::new(file.to_owned(), locked, Index::default(), None);
        store.write(world)?;
        store.close();
        if let Ok(metadata) = target.metadata() {
            // File systems without permissions refuse this and lose nothing by it.
            let _ = draft.as_file().set_permissions(metadata.permissions());
        }
        let named = if old.is_some() { draft.persist(&target) } else { draft.persist_noclobber(&target) };
        named.map_err(|failure| cannot_write(failure.error))?;
        // So that the name too survives a power cut, on systems where a folder can be opened.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(store)
    }

    fn write(&mut self, world: &World) -> Result<()> {
        // A database refuses all work after a failure, so it is put back only after a success.
        let database = self.database.take().map_or_else(|| database::open(Backend::direct(&self.locked)), Ok)?;
        // A save that failed may have reached the disk all the same.
        let last = self.last.take();
        if last.is_none() {
            self.index = Index::of_keys(database::keys(&database)?);
        }
        (self.index, self.root) =
            database::commit(&database, &self.index, |packer| packer.record(&Manifest::of(world, packer, false)?))?;
        (self.database, self.last) = (Some(database), Some(world.clone()));
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

fn usual_storage() -> Storage {
    Storage { held_samples: HELD_SAMPLES, ..Storage::default() }
}

fn cannot(verb: &str, file: &Path) -> String {
    format!("cannot {verb} world {}", file.display())
}

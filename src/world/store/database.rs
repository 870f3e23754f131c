//! The tables of a `.world` file, and all that is asked of redb.

use std::fmt::Display;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;
use redb::{Database, ReadOnlyTable, ReadableDatabase, ReadableTable, ReadableTableMetadata};
use redb::{TableDefinition, TableError, WriteTransaction};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::FORMAT_VERSION;
use super::backend::{Backend, Locked, cannot_read, cannot_write};
use super::parts::{Blob, Index, Key, Packer, expanded, shrunk};

/// Every version keeps this table and its `FORMAT`, so that it can tell a newer file from a damaged one.
pub const HEAD: TableDefinition<&str, &[u8]> = TableDefinition::new("timberline");
pub const FORMAT: &str = "format_version";
const ROOT: &str = "root";
pub const PARTS: TableDefinition<Key, &[u8]> = TableDefinition::new("parts");
/// The deltas since the last save, in order. Only a server writes any.
const JOURNAL: TableDefinition<u64, &[u8]> = TableDefinition::new("journal");
const NOTE: &str = "note";

const REDB_SIGNATURE: &[u8] = b"redb\x1A\x0A\xA9\x0D\x0A";
const CACHE_BYTES: usize = 32 << 20;
const NO_WORLD: &str = "it is not a saved world; check the name";
const UPDATE: &str = "update Timberline to open it";

/// The last save in a file, which is left as it is.
pub struct Snapshot {
    pub format_version: u32,
    pub root: Blob,
    pub journal: Vec<Vec<u8>>,
    pub parts: Parts,
    _database: Database,
}

/// A file's parts as they were at one moment. Until it is dropped, the file cannot use their room again.
pub struct Parts(ReadOnlyTable<Key, &'static [u8]>);

impl Snapshot {
    /// Goes through the whole file.
    pub fn checked(locked: &Arc<Locked>) -> Result<Self> {
        Self::open(locked, true)
    }

    /// For a file that has just been checked.
    pub fn trusted(locked: &Arc<Locked>) -> Result<Self> {
        Self::open(locked, false)
    }

    fn open(locked: &Arc<Locked>, checks: bool) -> Result<Self> {
        ensure!(locked.starts_with(REDB_SIGNATURE), NO_WORLD);
        let mut builder = Database::builder();
        builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(checks);
        let open = || {
            let database = builder.create_with_backend(Backend::shielded(locked)?).map_err(unreadable)?;
            let reading = database.begin_read().map_err(unreadable)?;
            let head = reading.open_table(HEAD).map_err(|error| match error {
                TableError::Storage(error) => unreadable(error),
                _ => anyhow!(NO_WORLD),
            })?;
            let entry = |name| anyhow::Ok(head.get(name).map_err(unreadable)?.map(|bytes| bytes.value().to_vec()));
            let version = entry(FORMAT)?.and_then(|bytes| bytes.try_into().ok()).map(u32::from_le_bytes);
            let format_version = version.filter(|&version| version > 0).ok_or_else(|| damaged("no format version"))?;
            ensure!(
                format_version <= FORMAT_VERSION,
                "its format {format_version} is newer than this program, which reads up to {FORMAT_VERSION}; {UPDATE}"
            );
            let root = postcard::from_bytes(&entry(ROOT)?.unwrap_or_default()).map_err(damaged)?;
            let parts = Parts(reading.open_table(PARTS).map_err(unreadable)?);
            let journal = || match reading.open_table(JOURNAL) {
                Err(TableError::TableDoesNotExist(_)) => Ok(Vec::new()),
                journal => {
                    journal?.iter()?.map(|entry| Ok(entry?.1.value().to_vec())).collect::<Result<_, redb::Error>>()
                }
            };
            Ok(Self { format_version, root, journal: journal().map_err(unreadable)?, parts, _database: database })
        };
        // A debug build of redb asserts on some damage.
        panic::catch_unwind(AssertUnwindSafe(open)).unwrap_or_else(|_| Err(damaged("its tables make no sense")))
    }
}

impl Parts {
    pub(super) fn of(database: &Database) -> Result<Self> {
        Ok(Self(database.begin_read().map_err(unreadable)?.open_table(PARTS).map_err(unreadable)?))
    }

    pub(super) fn shrunk(&self, key: &Key) -> Result<redb::AccessGuard<'_, &'static [u8]>> {
        self.0.get(key).map_err(unreadable)?.ok_or_else(|| damaged("a part is missing"))
    }

    pub(super) fn part(&self, key: &Key) -> Result<Vec<u8>> {
        expanded(key, self.shrunk(key)?.value())
    }
}

pub fn key_of(part: &[u8]) -> Key {
    xxh3_128(part).to_le_bytes()
}

pub fn open(backend: Backend) -> Result<Database> {
    Database::builder().set_cache_size(CACHE_BYTES).create_with_backend(backend).map_err(unwritable)
}

pub fn keys(database: &Database) -> Result<FxHashSet<Key>> {
    let keys = || match database.begin_read()?.open_table(PARTS) {
        Err(TableError::TableDoesNotExist(_)) => Ok(FxHashSet::default()),
        parts => parts?.iter()?.map(|entry| Ok(entry?.0.value())).collect::<Result<_, redb::Error>>(),
    };
    keys().map_err(unwritable)
}

fn begin(database: &Database) -> Result<WriteTransaction> {
    let mut writing = database.begin_write().map_err(unwritable)?;
    // Otherwise damage to the last save would pass for a crash, and the one before it would be opened without a word.
    writing.set_two_phase_commit(true);
    Ok(writing)
}

/// In one transaction: adds `deltas` to the journal, with the `parts` that they need, and replaces the note.
pub fn append(database: &Database, deltas: &[&[u8]], parts: &[(Key, Vec<u8>)], note: &[u8]) -> Result<()> {
    let writing = begin(database)?;
    let write = || {
        let (mut journal, mut table) = (writing.open_table(JOURNAL)?, writing.open_table(PARTS)?);
        (journal.len()?..).zip(deltas).try_for_each(|(number, delta)| journal.insert(number, delta).map(drop))?;
        parts.iter().try_for_each(|(key, shrunk)| table.insert(key, &**shrunk).map(drop))?;
        writing.open_table(HEAD)?.insert(NOTE, note)?;
        Ok::<_, redb::Error>(())
    };
    write().map_err(unwritable)?;
    writing.commit().map_err(unwritable)
}

pub fn note(database: &Database) -> Result<Vec<u8>> {
    let read =
        || Ok::<_, redb::Error>(database.begin_read()?.open_table(HEAD)?.get(NOTE)?.map(|it| it.value().to_vec()));
    read().map(Option::unwrap_or_default).map_err(unreadable)
}

/// In one transaction: adds the parts that `pack` finds missing, removes those that it has no use for, and empties
/// the journal. Returns the new root too.
pub fn commit(database: &Database, old: &Index, pack: impl FnOnce(&Packer) -> Result<Blob>) -> Result<(Index, Blob)> {
    let writing = begin(database)?;
    let (parts, failure) = (Mutex::new(writing.open_table(PARTS).map_err(unwritable)?), OnceLock::new());
    let insert = |key: &Key, bytes: &[u8]| {
        let packed = shrunk(bytes)?;
        let mut parts = parts.lock();
        // Only the first failure tells the cause.
        let explain = |error| anyhow!(String::clone(failure.get_or_init(|| unwritable(error).to_string())));
        parts.insert(key, &*packed).map(drop).map_err(explain)
    };
    let packer = Packer::new(old, &insert);
    let (root, new) = (pack(&packer)?, packer.finish());

    let finish = |mut parts: redb::Table<Key, &[u8]>| {
        old.keys.difference(&new.keys).try_for_each(|key| parts.remove(key).map(drop))?;
        writing.delete_table(JOURNAL)?;
        let mut head = writing.open_table(HEAD)?;
        head.insert(FORMAT, &FORMAT_VERSION.to_le_bytes()[..])?;
        head.insert(ROOT, &*postcard::to_vec(&root).expect("keys are plain bytes"))?;
        Ok::<_, redb::Error>(())
    };
    finish(parts.into_inner()).map_err(unwritable)?;
    writing.commit().map_err(unwritable)?;
    Ok((new, root))
}

pub fn damaged(cause: impl Display) -> anyhow::Error {
    let cause = crate::formats::printable(format!("{cause:#}").trim());
    anyhow!("it is damaged ({cause}); restore it from a backup, or copy it again")
}

fn unreadable(error: impl Into<redb::Error>) -> anyhow::Error {
    match error.into() {
        redb::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => damaged("it is cut short"),
        redb::Error::Io(error) if error.raw_os_error().is_some() => cannot_read(error),
        redb::Error::Corrupted(cause) => damaged(cause.chars().take(100).collect::<String>()),
        other => damaged(other),
    }
}

fn unwritable(error: impl Into<redb::Error>) -> anyhow::Error {
    match error.into() {
        redb::Error::Io(error) => cannot_write(error),
        other => anyhow!("{other}; try again, or save the world under another name"),
    }
}

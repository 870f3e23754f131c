//! What a server asks of its file: a journal, which is much quicker to write than a save, and the parts of a save.

use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::database::{self, Parts, damaged};
use super::delta::DeltaRecord;
use super::parts::{Blob, Key, Unpacker};
use super::{Depot, Parcel, Store, cannot};
use crate::world::{Merger, World};

/// A saved world, as the parts that it is made of.
#[derive(Clone)]
pub struct Edition {
    /// The part from which the rest is found.
    pub root: Blob,
    /// Of the parts that it needs.
    pub keys: Arc<[Key]>,
}

pub(super) fn replay(base: &World, journal: &[Vec<u8>], unpacker: &Unpacker) -> Result<World> {
    let mut merger = Merger::new(base.clone());
    for bytes in journal {
        merger.merge(&DeltaRecord::read(bytes)?.delta(unpacker)?).map_err(damaged)?;
    }
    Ok(merger.world().clone())
}

impl Store {
    /// Adds deltas to the world that this has last saved, all or nothing. When it returns, they are on the disk,
    /// along with `note`, which is the caller's own.
    pub fn append(&mut self, parcels: &[&Parcel], depot: &Depot, note: &[u8]) -> Result<()> {
        let mut append = || {
            self.check_place()?;
            let keys = parcels.iter().flat_map(|parcel| &parcel.keys).filter(|key| !self.index.keys.contains(*key));
            let part = |&key| depot.shrunk(&key).map(|shrunk| (key, shrunk));
            let parts = FxHashSet::from_iter(keys).into_iter().map(part).collect::<Result<Vec<_>>>()?;
            let deltas = Vec::from_iter(parcels.iter().map(|parcel| &parcel.bytes[..]));
            database::append(self.saved_to()?, &deltas, &parts, note)?;
            self.index.keys.extend(parts.iter().map(|(key, _)| key));
            anyhow::Ok(())
        };
        append().with_context(|| cannot("save", &self.file))
    }

    /// What `append` was last given, in this run or another.
    pub fn note(&self) -> Result<Vec<u8>> {
        database::note(self.saved_to()?)
    }

    /// Of the last save.
    pub fn edition(&self) -> Result<(Edition, Parts)> {
        let edition = Edition { root: self.root.clone(), keys: self.index.keys.iter().copied().collect() };
        Ok((edition, Parts::of(self.saved_to()?)?))
    }

    fn saved_to(&self) -> Result<&redb::Database> {
        self.database.as_ref().context("the world has not been saved since it was opened; save it first")
    }
}

//! The thread that owns the world's file, so that edits go on to the others while they are being journalled.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use tokio::sync::OwnedSemaphorePermit;

use crate::net::protocol::PeerId;
use crate::world::World;
use crate::world::store::{Depot, Edition, Parcel, Parts, Store};

/// An edit on its way to the journal.
pub struct Entry {
    pub peer: PeerId,
    pub serial: u64,
    pub parcel: Parcel,
    /// So a slow disk holds the authors back, and nothing piles up.
    pub _permit: OwnedSemaphorePermit,
}

pub struct Entries {
    pub list: Vec<Entry>,
    /// It has their parts.
    pub depot: Arc<Depot>,
    /// Stored with them.
    pub note: Vec<u8>,
}

enum Job {
    Append(Entries),
    Save(Option<Box<World>>, mpsc::Sender<(Edition, Parts)>),
}

pub struct Scribe {
    jobs: mpsc::Sender<Job>,
    /// It is joined when it has failed.
    thread: Option<JoinHandle<Result<()>>>,
}

impl Scribe {
    /// `stored` is told each peer's last serial among what has reached the disk.
    pub fn start(store: Store, stored: impl Fn(BTreeMap<PeerId, u64>) + Send + 'static) -> Result<Self> {
        let (jobs, inbox) = mpsc::channel();
        let thread = thread::Builder::new().name("scribe".into()).spawn(move || work(store, &inbox, stored))?;
        Ok(Self { jobs, thread: Some(thread) })
    }

    pub fn append(&self, entries: Entries) {
        let _ = self.jobs.send(Job::Append(entries));
    }

    /// Waits until all entries are stored, and then a `world` that has them in the journal's place. Gives the last save.
    pub fn save(&mut self, world: Option<&World>) -> Result<(Edition, Parts)> {
        let (answer, answered) = mpsc::channel();
        let _ = self.jobs.send(Job::Save(world.cloned().map(Box::new), answer));
        answered.recv().map_err(|_| self.finish().err().unwrap_or_else(|| anyhow!("the file is closed")))
    }

    /// Fails once a job has.
    pub fn check(&mut self) -> Result<()> {
        if self.thread.as_ref().is_some_and(JoinHandle::is_finished) { self.finish() } else { Ok(()) }
    }

    /// Waits for all jobs, and closes the file.
    pub fn finish(&mut self) -> Result<()> {
        self.jobs = mpsc::channel().0;
        self.thread.take().map_or(Ok(Ok(())), JoinHandle::join).map_err(|_| anyhow!("writing the world failed"))?
    }
}

impl Drop for Scribe {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

fn work(mut store: Store, inbox: &mpsc::Receiver<Job>, stored: impl Fn(BTreeMap<PeerId, u64>)) -> Result<()> {
    let mut next = None;
    while let Some(job) = next.take().or_else(|| inbox.recv().ok()) {
        match job {
            Job::Append(mut entries) => {
                // All that came during the last write shares this one.
                next = inbox.try_iter().find_map(|job| match job {
                    Job::Append(later) if Arc::ptr_eq(&later.depot, &entries.depot) => {
                        entries.list.extend(later.list);
                        entries.note = later.note;
                        None
                    }
                    other => Some(other),
                });
                let Entries { list, depot, note } = entries;
                store.append(&Vec::from_iter(list.iter().map(|entry| &entry.parcel)), &depot, &note)?;
                stored(list.iter().map(|entry| (entry.peer, entry.serial)).collect());
            }
            Job::Save(world, answer) => {
                world.iter().try_for_each(|world| store.save(world))?;
                drop(answer.send(store.edition()?));
            }
        }
    }
    Ok(())
}

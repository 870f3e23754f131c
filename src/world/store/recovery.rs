//! Unsaved work, kept where the next start will find it if this run never ends properly.
//!
//! Each run that edits has a folder. It holds a lock on a file there while it lives, and a note there says that the
//! world beside it is unsaved. Saving removes only the note, so the next edits are again written incrementally.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use parking_lot::{Condvar, Mutex};

use super::Store;
use super::backend::{Locked, cannot_write};
use crate::formats;
use crate::world::World;

const PREFIX: &str = "run-";
const LOCK: &str = "lock";
const NOTE: &str = "unsaved.txt";
const WORLD: &str = "recovered.world";
/// Between two writes, so that a long stroke does not keep the disk busy.
const REST: Duration = Duration::from_secs(1);

/// Dropping it finishes the last write and leaves the work behind, unless that was discarded.
pub struct Recovery {
    shared: Arc<Shared>,
    /// It is started by the first `keep`.
    writer: Option<JoinHandle<()>>,
}

/// Unsaved work that an earlier run left behind.
pub struct Leftover {
    /// A `.world`.
    pub file: PathBuf,
    /// The name of what that run had open.
    pub input: String,
    /// When it was last written.
    pub modified: SystemTime,
}

struct Shared {
    folder: PathBuf,
    input: String,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: Option<Arc<World>>,
    /// Whether what is being written has been discarded meanwhile.
    is_stale: bool,
    note: Option<PathBuf>,
    problem: Option<String>,
    is_closing: bool,
}

struct Run {
    folder: PathBuf,
    store: Option<Store>,
    _lock: Arc<Locked>,
}

impl Recovery {
    /// `input` names what was opened. Nothing is written until there is something to keep.
    pub fn new(folder: &Path, input: &str) -> Self {
        let shared =
            Shared { folder: folder.into(), input: input.into(), state: Mutex::default(), changed: Condvar::new() };
        Self { shared: shared.into(), writer: None }
    }

    /// Never waits for a write. Of the worlds that come during one, the latest is kept.
    pub fn keep(&mut self, world: &Arc<World>) {
        self.shared.state.lock().waiting = Some(world.clone());
        self.shared.changed.notify_one();
        if self.writer.is_none() {
            let shared = self.shared.clone();
            match thread::Builder::new().name("recovery".into()).spawn(move || shared.write_until_closed()) {
                Ok(writer) => self.writer = Some(writer),
                Err(error) => self.shared.state.lock().problem = Some(format!("cannot keep unsaved work: {error}")),
            }
        }
    }

    /// Waits for the last write. Nothing is to be kept after this.
    pub fn finish(&mut self) {
        self.shared.state.lock().is_closing = true;
        self.shared.changed.notify_one();
        self.writer.take().map(JoinHandle::join);
    }

    /// Why the last write failed, if it did.
    pub fn problem(&self) -> Option<String> {
        self.shared.state.lock().problem.clone()
    }

    /// The work has been saved, or given up on purpose.
    pub fn discard(&mut self) {
        let mut state = self.shared.state.lock();
        (state.waiting, state.is_stale, state.problem) = (None, true, None);
        if let Some(note) = state.note.take() {
            // At worst, work that was saved is offered again.
            let _ = fs::remove_file(note);
        }
    }

    /// By runs that are no longer alive, the latest first. What they left that is of no use is deleted.
    pub fn left_behind(folder: &Path) -> Vec<Leftover> {
        let leftover = |run: PathBuf| {
            let _lock = Locked::to_write(&run.join(LOCK)).ok()?;
            let (file, note) = (run.join(WORLD), run.join(NOTE));
            if matches!(note.try_exists(), Ok(false)) || matches!(file.try_exists(), Ok(false)) {
                remove(&run);
            }
            let input = String::from_utf8_lossy_owned(fs::read(note).ok()?);
            Some(Leftover { modified: file.metadata().ok()?.modified().ok()?, file, input })
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let runs = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        let mut found = Vec::from_iter(runs.filter_map(|entry| leftover(entry.path())));
        found.sort_by_key(|leftover| std::cmp::Reverse(leftover.modified));
        found
    }
}

impl Drop for Recovery {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Leftover {
    /// Deletes it.
    pub fn discard(&self) {
        if let Some(run) = self.file.parent().filter(|run| run.join(NOTE).exists() && self.file.ends_with(WORLD)) {
            remove(run);
        }
    }
}

impl Shared {
    fn write_until_closed(&self) {
        // On the common pool, a brush would wait behind a long write.
        let (pool, mut run) = (rayon::ThreadPoolBuilder::new().num_threads(1).build(), None);
        while let Some(world) = self.next() {
            let mut write = || self.write(&mut run, &world);
            let written = if let Ok(pool) = &pool { pool.install(write) } else { write() };
            drop(world);
            self.state.lock().problem =
                written.context("cannot keep unsaved work").err().map(|error| format!("{error:#}"));
            self.changed.wait_while_for(&mut self.state.lock(), |state| !state.is_closing, REST);
        }
        let Some(Run { folder, store, _lock }) = run else { return };
        // Compacting it would only hold up the program's exit.
        store.into_iter().for_each(|mut store| store.database = None);
        if self.state.lock().note.is_none() {
            remove(&folder);
        }
    }

    fn next(&self) -> Option<Arc<World>> {
        let is_idle = |state: &mut State| state.waiting.is_none() && !state.is_closing;
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, is_idle);
        state.is_stale = false;
        state.waiting.take()
    }

    fn write(&self, current: &mut Option<Run>, world: &World) -> Result<()> {
        // Caches get cleared while programs run.
        if current.take_if(|run| run.store.is_some() && !run.folder.join(WORLD).exists()).is_some() {
            self.state.lock().note = None;
        }
        let run = match current {
            Some(run) => run,
            None => current.insert(Run::start(&self.folder).with_context(|| self.folder.display().to_string())?),
        };
        match &mut run.store {
            Some(store) => store.save(world)?,
            None => run.store = Some(Store::create(&run.folder.join(WORLD), world)?),
        }
        let (mut state, note) = (self.state.lock(), run.folder.join(NOTE));
        if !state.is_stale && state.note.is_none() {
            formats::write_file(&note, self.input.as_bytes())?;
            state.note = Some(note);
        }
        Ok(())
    }
}

impl Run {
    fn start(parent: &Path) -> Result<Self> {
        let made = fs::create_dir_all(parent).and_then(|()| tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent));
        let folder = made.map_err(cannot_write)?;
        // Under its own name and not yet locked, it would pass for that of a dead run.
        let draft = folder.path().join("starting");
        File::create_new(&draft).map_err(cannot_write)?;
        let lock = Locked::to_write(&draft)?;
        fs::rename(&draft, folder.path().join(LOCK)).map_err(cannot_write)?;
        Ok(Self { folder: folder.keep(), store: None, _lock: lock })
    }
}

/// What cannot be deleted now is tried again at the next start.
fn remove(run: &Path) {
    let _ = fs::remove_file(run.join(NOTE));
    let _ = fs::remove_dir_all(run);
}

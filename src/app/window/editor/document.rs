//! Where a world is saved, whether it has been, and the copy that outlives a crash.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::app::has_extension;
use crate::app::scene::{self, Scene};
use crate::editor::Session;
use crate::world::store::{Leftover, Recovery, Saved, Store};
use crate::world::{Setting, World};

pub struct Document {
    name: String,
    store: Option<Store>,
    /// The file, while a server has it.
    lent: Option<PathBuf>,
    /// The session's revision that is in the file, or that the world was opened with. Restored work has none.
    saved: Option<u64>,
    kept: Option<u64>,
    /// Whether the recovery has been given anything since it was last emptied.
    has_copy: bool,
    is_given_up: bool,
    recovery: Recovery,
    problem: Option<String>,
    /// What the world was restored from, which stays until the work is saved or given up.
    restored: Option<Leftover>,
    /// No output may replace these.
    sources: Vec<PathBuf>,
}

fn recovery_folder() -> PathBuf {
    crate::data_folder().join("unsaved")
}

pub fn leftovers() -> Vec<Leftover> {
    Recovery::left_behind(&recovery_folder())
}

/// The note beside unsaved work has the world's name, and then a line for each file that it was made from.
pub fn name_in(leftover: &Leftover) -> &str {
    leftover.input.lines().next().unwrap_or_default()
}

/// With the camera and the light of the moment, so that it opens as it was left.
pub fn as_seen(session: &Session, setting: Setting) -> World {
    World { setting, ..(**session.world()).clone() }
}

fn is_same(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

impl Document {
    pub fn new(scene: &Scene, saved: Option<&Saved>, restored: Option<Leftover>, revision: u64) -> Result<Self> {
        let name = restored.as_ref().map_or(scene.name.clone(), |leftover| name_in(leftover).to_owned());
        let noted = |leftover: &Leftover| leftover.input.lines().skip(1).map(PathBuf::from).collect();
        let sources: Vec<PathBuf> = restored.as_ref().map_or_else(|| scene.sources.clone(), noted);
        // Restored work may be saved over the world that it came from.
        let kept = sources.iter().filter(|file| !has_extension(file, "world")).map(|file| file.display().to_string());
        let note = Vec::from_iter([name.replace('\n', " ")].into_iter().chain(kept)).join("\n");
        // A scene file adds to the world that it names, which must not take that in.
        let is_input = |file: &Path| file.file_name().is_some_and(|own| own.to_string_lossy() == scene.name);
        // A read-only world can still be looked at, and saved under another name.
        let is_writable = |file: &Path| fs::OpenOptions::new().write(true).open(file).is_ok();
        let store = saved
            .filter(|saved| restored.is_none() && is_input(saved.file()) && is_writable(saved.file()))
            .map(Store::resume)
            .transpose()?;
        Ok(Self {
            recovery: Recovery::new(&recovery_folder(), &note),
            saved: restored.is_none().then_some(revision),
            kept: Some(revision),
            has_copy: false,
            is_given_up: false,
            problem: None,
            sources,
            name,
            store,
            lent: None,
            restored,
        })
    }

    pub fn name(&self) -> String {
        let file = self.file().or_else(|| self.lent.clone());
        file.and_then(|file| Some(file.file_name()?.display().to_string())).unwrap_or_else(|| self.name.clone())
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.store.as_ref().map(|store| store.file().to_owned())
    }

    /// Where dialogs start.
    pub fn folder(&self) -> PathBuf {
        self.file()
            .and_then(|file| std::path::absolute(file).ok())
            .map_or_else(|| env::current_dir().unwrap_or_default(), |file| file.with_file_name(""))
    }

    pub fn is_unsaved(&self, revision: u64) -> bool {
        self.saved != Some(revision) && !self.is_given_up
    }

    pub fn give_up(&mut self) {
        self.is_given_up = true;
    }

    pub fn take_back(&mut self) {
        self.is_given_up = false;
    }

    pub fn close(&mut self) {
        if std::mem::take(&mut self.has_copy) {
            self.recovery.discard();
        }
        self.restored.take().inspect(Leftover::discard);
    }

    pub fn protect(&mut self, file: &Path) {
        self.sources.extend(fs::canonicalize(file));
    }

    pub fn check_output(&self, file: &Path) -> Result<()> {
        scene::check_output(file, &self.sources)
    }

    /// An OBJ has its materials and their pictures beside it, under names that begin like its own.
    pub fn check_tree_output(&self, file: &Path) -> Result<()> {
        let (folder, stem) =
            (fs::canonicalize(file.with_file_name("")).ok(), file.file_stem().unwrap_or_default().display());
        let is_beside = |source: &&PathBuf| source.parent() == folder.as_deref() && has_extension(file, "obj");
        for source in self.sources.iter().filter(is_beside) {
            let name = source.file_name().unwrap_or_default().to_string_lossy();
            ensure!(
                name != format!("{stem}.mtl") && !name.starts_with(&format!("{stem}_")),
                "{}: this input could be overwritten; choose another name",
                source.display()
            );
        }
        self.check_output(file)
    }

    /// It is no longer protected either, so that work can still be saved there if opening it fails.
    pub fn release(&mut self, file: &Path) {
        if self.store.take_if(|store| is_same(store.file(), file)).is_some() {
            self.sources.retain(|source| !is_same(source, file));
        }
    }

    pub fn keep(&mut self, session: &Session, setting: Setting) {
        if self.kept.replace(session.revision()) != Some(session.revision()) {
            self.has_copy = true;
            self.recovery.keep(&Arc::new(as_seen(session, setting)));
        }
    }

    /// Waits until the copy is written, and returns why it is not. Nothing can be kept after this.
    pub fn keep_for_good(&mut self, session: &Session, setting: Setting) -> Option<String> {
        // Restored work that has not changed is still where it was found. Any other is written again, in case that failed.
        self.kept = self.kept.filter(|_| self.restored.is_some() && !self.has_copy);
        self.keep(session, setting);
        self.recovery.finish();
        self.recovery.problem()
    }

    pub fn export(&self, file: &Path, session: &Session, setting: Setting) -> Result<String> {
        let world = as_seen(session, setting);
        world.exported_files(file).iter().try_for_each(|file| self.check_output(file))?;
        world.export(file)
    }

    /// Each once.
    pub fn new_problem(&mut self) -> Option<String> {
        let now = self.recovery.problem();
        (std::mem::replace(&mut self.problem, now.clone()) != now).then_some(now)?
    }

    pub fn save(&mut self, file: &Path, session: &Session, setting: Setting) -> Result<String> {
        let world = as_seen(session, setting);
        match self.store.as_mut().filter(|store| is_same(store.file(), file)) {
            Some(store) => store.save(&world)?,
            None => self.store = Some(self.check_output(file).and_then(|()| Store::create(file, &world))?),
        }
        (self.saved, self.kept) = (Some(session.revision()), Some(session.revision()));
        self.close();
        Ok(format!("Saved {}", file.display()))
    }
}

#[cfg(feature = "net")]
impl Document {
    /// A server has the session's work up to this revision, or with none, lacks some of it.
    pub fn count_as_saved(&mut self, revision: Option<u64>) {
        if self.saved != revision {
            (self.saved, self.kept) = (revision, revision);
            if revision.is_some() && self.has_copy {
                self.close();
            }
        }
    }

    pub fn lend_store(&mut self) -> Option<Store> {
        self.lent = self.file();
        self.store.take()
    }

    /// Returns what is in the file now.
    pub fn take_store_back(&mut self, is_wanted: bool) -> Result<Option<World>> {
        let opened = self.lent.take().filter(|_| is_wanted).map(|file| Store::open(&file)).transpose()?;
        Ok(opened.map(|(store, world)| (self.store = Some(store), world).1))
    }
}

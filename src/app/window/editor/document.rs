//! Where a world is saved, whether it has been, and the copy that outlives a crash.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::Result;

use crate::app::scene::{self, Scene};
use crate::app::window::controls::Controls;
use crate::editor::Session;
use crate::world::World;
use crate::world::store::{Leftover, Recovery, Store};

pub struct Document {
    name: String,
    store: Option<Store>,
    /// The session's revision that is in the file, or that the world was opened with. Restored work has none.
    saved: Option<u64>,
    kept: Option<u64>,
    is_given_up: bool,
    recovery: Recovery,
    problem: Option<String>,
    /// What the world was restored from, which stays until the work is saved or given up.
    restored: Option<Leftover>,
    /// No output may replace these.
    sources: Vec<PathBuf>,
}

/// Not the cache folder, which users and systems empty without asking.
fn recovery_folder() -> PathBuf {
    let chosen = env::var_os("TIMBERLINE_DATA").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.unwrap_or_else(|| dirs::data_local_dir().unwrap_or_else(env::temp_dir).join("timberline")).join("unsaved")
}

pub fn leftovers() -> Vec<Leftover> {
    Recovery::left_behind(&recovery_folder())
}

/// With the camera and the light of the moment, so that it opens as it was left.
fn as_seen(session: &Session, controls: &Controls) -> World {
    World { setting: controls.setting(), ..(**session.world()).clone() }
}

impl Document {
    pub fn new(scene: &Scene, restored: Option<Leftover>, revision: u64) -> Result<Self> {
        let name = restored.as_ref().map_or(scene.name.clone(), |leftover| leftover.input.clone());
        // A read-only world can still be looked at, and saved under another name.
        let is_writable = |file: &Path| fs::OpenOptions::new().write(true).open(file).is_ok();
        let store = scene
            .saved
            .as_ref()
            .filter(|saved| restored.is_none() && is_writable(saved.file()))
            .map(Store::resume)
            .transpose()?;
        Ok(Self {
            recovery: Recovery::new(&recovery_folder(), &name),
            saved: restored.is_none().then_some(revision),
            kept: Some(revision),
            is_given_up: false,
            problem: None,
            sources: scene.sources.clone(),
            name,
            store,
            restored,
        })
    }

    pub fn name(&self) -> String {
        self.file().and_then(|file| Some(file.file_name()?.display().to_string())).unwrap_or_else(|| self.name.clone())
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
        self.recovery.discard();
        self.restored.take().inspect(Leftover::discard);
    }

    pub fn protect(&mut self, file: &Path) {
        self.sources.extend(fs::canonicalize(file));
    }

    pub fn check_output(&self, file: &Path) -> Result<()> {
        scene::check_output(file, &self.sources)
    }

    pub fn keep(&mut self, session: &Session, controls: &Controls) {
        if self.kept.replace(session.revision()) != Some(session.revision()) {
            self.recovery.keep(&Arc::new(as_seen(session, controls)));
        }
    }

    pub fn export(&self, file: &Path, session: &Session, controls: &Controls) -> Result<String> {
        let world = as_seen(session, controls);
        world.exported_files(file).iter().try_for_each(|file| self.check_output(file))?;
        world.export(file)
    }

    /// Each once.
    pub fn new_problem(&mut self) -> Option<String> {
        let now = self.recovery.problem();
        (std::mem::replace(&mut self.problem, now.clone()) != now).then_some(now)?
    }

    pub fn save(&mut self, file: &Path, session: &Session, controls: &Controls) -> Result<String> {
        let world = as_seen(session, controls);
        let is_own = |store: &&mut Store| {
            fs::canonicalize(file).is_ok_and(|file| fs::canonicalize(store.file()).is_ok_and(|own| own == file))
        };
        match self.store.as_mut().filter(is_own) {
            Some(store) => store.save(&world)?,
            None => self.store = Some(self.check_output(file).and_then(|()| Store::create(file, &world))?),
        }
        (self.saved, self.kept) = (Some(session.revision()), Some(session.revision()));
        self.close();
        Ok(format!("Saved {}", file.display()))
    }
}

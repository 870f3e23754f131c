//! Opening, importing, saving and leaving, with no work lost on the way.

use std::path::Path;

use clap::ValueEnum;

use super::dialog::{Dialog, Purpose};
use super::tools::Tool;
use super::{Editor, Exit};
use crate::app::has_extension;
use crate::app::model_names::Named;
use crate::app::window::controls::Controls;
use crate::editor::workshop::Workshop;
use crate::tree::{Recipe, Species};
use crate::world::Setting;

impl Editor {
    pub(super) fn is_unsaved(&self) -> bool {
        self.document.is_unsaved(self.session.real.revision())
    }

    /// A species as it comes is no work to lose, and neither is a tree that stands in the world.
    pub(super) fn has_unsaved_tree(&self) -> bool {
        let in_world =
            |recipe| self.session.real.world().forest.kinds().iter().any(|kind| kind.recipe.as_deref() == Some(recipe));
        self.workshop.as_ref().map(Workshop::recipe).is_some_and(|recipe| {
            let is_species = Species::value_variants().iter().any(|species| Recipe::of(*species) == *recipe);
            self.kept_tree.as_ref() != Some(recipe) && !is_species && !in_world(recipe)
        })
    }

    pub(super) fn keep_tree(&mut self) {
        self.kept_tree = self.workshop.as_ref().map(|workshop| workshop.recipe().clone());
    }

    /// If `file` is the saved world that it has open, it lets go of it, so that it can be opened anew.
    pub fn release(&mut self, file: &Path) {
        self.document.release(file);
    }

    /// It asks first if there is unsaved work.
    pub fn leave(&mut self, exit: Exit) {
        (self.leaving, self.dialog) = (Some(exit), None);
    }

    /// It is due if there is nothing to ask.
    pub fn take_exit(&mut self) -> Option<Exit> {
        let is_saved = self.leaving.is_some() && !self.is_unsaved() && !self.has_unsaved_tree();
        self.leaving.take_if(|_| is_saved)
    }

    /// The work was given up only in favour of something else, which has now failed.
    pub fn stay(&mut self, error: &anyhow::Error) {
        self.document.take_back();
        self.report::<()>(Err(anyhow::anyhow!("{error:#}")));
    }

    /// For when the user has really left.
    pub fn close(&mut self) {
        self.document.close();
    }

    /// A model, a tree or a picture that is dropped with the editor's Place tool in hand joins the palette. Anything else is opened.
    pub fn accept(&mut self, file: &Path) {
        let is_picture =
            ["png", "jpg", "jpeg", "tga", "bmp", "webp"].iter().any(|extension| has_extension(file, extension));
        if Named::file(file).is_some() || (is_picture && self.is_open && self.tools.tool == Tool::Place) {
            self.import(file);
        } else {
            self.leave(Exit::Open(file.to_owned()));
        }
    }

    fn import(&mut self, file: &Path) {
        let imported = self.palette.import(file, self.session.world());
        if let Some(files) = self.report(imported) {
            files.iter().for_each(|file| self.document.protect(file));
            (self.is_open, self.tools.tool) = (true, Tool::Place);
            self.notice = Some((format!("Added {} to the palette", file.display()), false));
        }
    }

    /// The light and the view that are on the screen, but not a light that a play has made.
    pub(super) fn setting_to_keep(&self, controls: &Controls) -> Setting {
        #[cfg(feature = "script")]
        if self.session.is_playing() {
            return Setting { view: Some(controls.pose()), ..self.life.light_before() };
        }
        controls.setting()
    }

    pub(super) fn ask_for(&mut self, purpose: Purpose) {
        self.dialog = Some(Dialog::new(purpose, self.document.folder(), &self.document.name()));
    }

    pub(super) fn save(&mut self, controls: &Controls) {
        match self.document.file() {
            #[cfg(feature = "net")]
            None if self.share.is_hosting() => {
                self.announce(Ok("A world that is hosted is saved with every edit".into()))
            }
            Some(file) => self.save_as(&file, controls),
            None => self.ask_for(Purpose::Save),
        }
    }

    fn save_as(&mut self, file: &Path, controls: &Controls) {
        let saved = self.document.save(file, &self.session.real, self.setting_to_keep(controls));
        self.leaving = self.leaving.take().filter(|_| saved.is_ok());
        let left_out = if self.session.is_playing() { ", without what has been changed in play" } else { "" };
        self.announce(saved.map(|message| message + left_out));
    }

    pub(super) fn dialog(&mut self, context: &egui::Context, controls: &mut Controls) {
        let Some((purpose, answer)) =
            self.dialog.as_mut().and_then(|dialog| Some((dialog.purpose, dialog.show(context)?)))
        else {
            return;
        };
        self.dialog = None;
        let Some(file) = answer else { return self.leaving = None };
        match purpose {
            Purpose::Open => self.leave(Exit::Open(file)),
            Purpose::Import => self.import(&file),
            #[cfg(feature = "script")]
            Purpose::Script => self.run_script(&file, controls),
            Purpose::Save => self.save_as(&file, controls),
            Purpose::Export => {
                self.announce(self.document.export(&file, &self.session.real, self.setting_to_keep(controls)))
            }
            Purpose::OpenTree => {
                let opened = self.workshop.as_mut().map_or(Ok(()), |workshop| workshop.open(&file));
                self.report(opened).inspect(|()| self.keep_tree());
            }
            Purpose::SaveTree | Purpose::ExportTree => {
                let write = |()| self.workshop.as_ref().map_or(Ok(()), |workshop| workshop.write(&file));
                let written = self.document.check_tree_output(&file).and_then(write);
                if written.is_ok() && has_extension(&file, "tree") {
                    self.keep_tree();
                } else {
                    self.leaving = None;
                }
                self.announce(written.map(|()| format!("Saved {}", file.display())));
            }
        }
    }
}

//! The editor's user interface. What its tools do to a world is in `crate::editor`.

mod aim;
mod bar;
mod dialog;
mod document;
mod files;
mod gizmo;
mod inspector;
mod motion;
mod palette;
#[cfg(feature = "script")]
mod play;
mod prompts;
mod rescue;
mod selection;
mod sessions;
#[cfg(feature = "net")]
mod share;
mod tool_panel;
mod tools;
mod windows;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use egui::Ui;
use glam::UVec2;

use super::controls::Controls;
use crate::app::inputs::Origin;
use crate::app::message_of;
use crate::app::scene::Scene;
use crate::editor::Session;
use crate::editor::workshop::Workshop;
use crate::tree::Recipe;
use crate::world::decals::Decal;
use crate::world::store::Leftover;
use crate::world::{Dirty, Lens, Setting, World};
use aim::Aim;
use dialog::Dialog;
use document::Document;
use palette::Palette;
use sessions::Sessions;
use tools::{Tool, Tools};

/// What the viewer must do for the editor.
pub enum Exit {
    Quit,
    Open(PathBuf),
    Restore(Leftover),
    #[cfg(feature = "net")]
    Join(Box<crate::app::sharing::Joined>),
}

#[derive(Default)]
struct Shown {
    objects: bool,
    sky: bool,
    map: bool,
    workshop: bool,
    keys: bool,
}

pub struct Editor {
    pub is_open: bool,
    session: Sessions,
    /// What the renderer has to follow, or nothing if it has to start afresh.
    dirty: Option<Dirty>,
    /// The world's, as the controls last took it.
    light: Setting,
    #[cfg(feature = "physics")]
    walker: Option<crate::physics::Simulation>,
    #[cfg(feature = "script")]
    life: play::Life,
    #[cfg(feature = "net")]
    share: share::Share,
    /// What the others in a shared world know this user as.
    user: String,
    document: Document,
    tools: Tools,
    palette: Palette,
    shown: Shown,
    list: inspector::Tab,
    minimap: windows::Minimap,
    workshop: Option<Workshop>,
    /// The workshop's tree as it was last opened, saved or given up.
    kept_tree: Option<Recipe>,
    dialog: Option<Dialog>,
    /// What is to happen once unsaved work has been saved or given up.
    leaving: Option<Exit>,
    /// Of runs that ended without saving.
    leftovers: Vec<Leftover>,
    /// The last thing to tell the user, and whether it is an error.
    notice: Option<(String, bool)>,
    marks: Vec<Decal>,
    was_typing: bool,
}

impl Editor {
    /// Fails if the scene is a saved world that is open elsewhere.
    pub fn new(scene: &Scene, restored: Option<Leftover>, user: &str) -> Result<Self> {
        #[cfg(feature = "net")]
        let mut share = share::Share::default();
        let (session, saved, is_open) = match scene.origin.take() {
            Origin::Nowhere => (Session::new(scene.world.clone()), None, false),
            Origin::Saved(saved) => (Session::new(scene.world.clone()), Some(saved), false),
            Origin::Shared(joined) => {
                #[cfg(feature = "net")]
                {
                    share = share::Share::with(joined.client, joined.invite);
                }
                (joined.session, None, true)
            }
        };
        Ok(Self {
            is_open,
            document: Document::new(scene, saved.as_deref(), restored, session.revision())?,
            dirty: Some(Dirty::default()),
            light: session.world().setting.without_view(),
            session: Sessions::new(session),
            #[cfg(feature = "physics")]
            walker: None,
            #[cfg(feature = "script")]
            life: play::Life::new(scene)?,
            #[cfg(feature = "net")]
            share,
            user: user.into(),
            tools: Tools::default(),
            palette: Palette::default(),
            shown: Shown::default(),
            list: Default::default(),
            minimap: Default::default(),
            workshop: None,
            kept_tree: None,
            dialog: None,
            leaving: None,
            leftovers: Vec::new(),
            notice: None,
            marks: Vec::new(),
            was_typing: false,
        })
    }

    pub fn offer_what_was_left(&mut self) {
        self.leftovers = document::leftovers();
    }

    pub fn world(&self) -> &Arc<World> {
        self.session.world()
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    /// Rings for the brush and the selection.
    pub fn take_marks(&mut self) -> Vec<Decal> {
        std::mem::take(&mut self.marks)
    }

    /// For the window's title.
    pub fn title(&self) -> String {
        format!("{}{}", self.document.name(), if self.is_unsaved() { "*" } else { "" })
    }

    pub fn status(&self) -> Vec<String> {
        let tool = || format!("{} | undo {}", self.tools.tool.label(), self.session.undo_name().unwrap_or("nothing"));
        let parts = self.is_open.then(tool).into_iter().chain(self.session.is_playing().then(|| "playing".into()));
        #[cfg(feature = "net")]
        let parts = parts.chain(self.share.status());
        parts.collect()
    }

    /// Whether keys are for a dialog, and not for the camera.
    pub fn is_asking(&self) -> bool {
        #[cfg(feature = "net")]
        if self.share.is_joining() {
            return true;
        }
        self.dialog.is_some() || self.leaving.is_some() || !self.leftovers.is_empty()
    }

    fn report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        // Only the open editor has a place to say it.
        self.is_open |= outcome.is_err();
        outcome.inspect_err(|error| eprintln!("warning: {}", self.notice.insert((message_of(error), true)).0)).ok()
    }

    fn announce(&mut self, outcome: Result<String>) {
        if let Some(message) = self.report(outcome) {
            eprintln!("{message}");
            self.notice = Some((message, false));
        }
    }

    /// One frame of the interface, and of whatever tool is in use.
    pub fn show(&mut self, ui: &mut Ui, controls: &mut Controls, picture: UVec2, seconds: f64) {
        let (context, was_asking) = (ui.ctx().clone(), self.is_asking());
        // A press that closes a menu, or a key that ends a field, does nothing more.
        let (had_popup, was_typing) = (egui::Popup::is_any_open(&context), self.was_typing);
        if !was_asking {
            self.shortcuts(&context, controls, was_typing);
        }
        if self.is_open {
            self.bar(ui, controls);
            egui::Panel::left("tools")
                .exact_size(tool_panel::WIDTH)
                .resizable(false)
                .show(ui, |ui| self.tool_panel(ui));
            if self.shown.objects || (self.tools.tool == Tool::Select && !self.session.selection.is_empty()) {
                egui::Panel::right("objects")
                    .exact_size(inspector::WIDTH)
                    .resizable(false)
                    .show(ui, |ui| self.objects(ui, controls));
            }
        }
        let area = ui.available_rect_before_wrap();
        let (camera, pixels_per_point) = (controls.shot(self.world(), picture).camera, context.pixels_per_point());
        let aim = Aim { camera, picture, pixels_per_point, area };
        if self.is_open {
            self.windows(&context, area, controls);
            #[cfg(feature = "script")]
            self.console(&context, area, controls);
            // The map shows no objects, so they would be changed unseen.
            let is_blind = matches!(aim.camera.lens, Lens::Parallel { .. })
                && matches!(self.tools.tool, Tool::Select | Tool::Plant | Tool::Place);
            if is_blind {
                self.notice = Some(("The map shows no objects. Press M to go back.".into(), false));
            }
            if was_asking || had_popup || is_blind {
                self.tools.let_go();
            } else {
                let used = self.tools.run(&context, &aim, &mut self.session, &mut self.palette, seconds);
                self.report(used);
            }
            self.marks = self.tools.draw(ui, &aim, &self.session);
        } else {
            self.invitation(ui);
        }
        #[cfg(feature = "net")]
        {
            self.show_company(ui, &aim, controls.pose());
            self.share_window(&context, area, controls);
        }
        // The key that has raised a question must not also answer it.
        if was_asking {
            self.prompts(&context, controls);
        }
        self.dialog(&context, controls);
        // The world's changes are given up only in order to leave.
        if self.leaving.is_none() {
            self.document.take_back();
        }
        self.was_typing = context.text_edit_focused();

        // A drag, in the world or on a slider, is one step to undo.
        let is_at_rest = !context.input(|input| input.pointer.any_down());
        if is_at_rest {
            self.session.real.finish();
        }
        // Not in every frame of a play, whose history would then fill up with its handlers' edits.
        if context.input(|input| input.pointer.any_released()) {
            self.session.finish();
        }
        if !self.sync() && is_at_rest {
            self.document.keep(&self.session.real, self.setting_to_keep(controls));
        }
        if let Some(problem) = self.document.new_problem() {
            self.report::<()>(Err(anyhow::anyhow!("unsaved work would not survive a crash: {problem}")));
        }
    }

    #[cfg(not(feature = "net"))]
    fn sync(&mut self) -> bool {
        false
    }
}

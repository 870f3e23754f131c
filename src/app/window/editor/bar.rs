//! The bar along the top, and the keys that stand for its buttons.

use egui::{Align, Align2, Button, Context, Key, Layout, Modifiers, Ui};

use super::dialog::Purpose;
use super::tools::Tool;
use super::{Editor, Exit, inspector};
use crate::app::window::controls::Controls;
use crate::editor::workshop::Workshop;

/// A window narrower than this, in points, has no room to edit in.
const LEAST_WIDTH: f32 = 640.0;
const BRUSH_STEP: f64 = 1.25;

impl Editor {
    /// All that shows of the editor at first.
    pub(super) fn invitation(&mut self, ui: &mut Ui) {
        if ui.available_width() >= LEAST_WIDTH {
            let area = egui::Area::new(egui::Id::unique("invitation")).anchor(Align2::RIGHT_TOP, [-10.0, 10.0]);
            self.is_open |= area.show(ui.ctx(), |ui| ui.add(Button::new("Edit").shortcut_text("Tab")).clicked()).inner;
        }
    }

    pub(super) fn bar(&mut self, ui: &mut Ui, controls: &mut Controls) {
        egui::Panel::top("bar").show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.is_open &= !ui.add(Button::new("Close").shortcut_text("Tab")).clicked();
                    let rest = |ui: &mut Ui| egui::ScrollArea::horizontal().show(ui, |ui| self.buttons(ui, controls));
                    ui.with_layout(Layout::left_to_right(Align::Center), rest);
                });
            });
        });
        if let Some((message, is_error)) = self.notice.clone() {
            egui::Panel::bottom("notice").show(ui, |ui| {
                ui.horizontal_wrapped(|ui| {
                    self.notice = self.notice.take().filter(|_| !ui.small_button("OK").clicked());
                    ui.colored_label(
                        if is_error { ui.visuals().error_fg_color } else { ui.visuals().text_color() },
                        message,
                    );
                });
            });
        }
    }

    fn buttons(&mut self, ui: &mut Ui, controls: &mut Controls) {
        ui.menu_button("File", |ui| self.file_menu(ui, controls));
        for (label, name, is_undo) in
            [("Undo", self.session.undo_name(), true), ("Redo", self.session.redo_name(), false)]
        {
            if ui.add_enabled(name.is_some(), Button::new(label)).on_hover_text(name.unwrap_or_default()).clicked() {
                self.travel(is_undo);
            }
        }
        ui.separator();
        let shown = &mut self.shown;
        let windows = [&mut shown.objects, &mut shown.sky, &mut shown.map, &mut shown.workshop, &mut shown.keys];
        for (is_shown, label) in windows.into_iter().zip(["Objects", "Sun and water", "Map", "Tree workshop", "Keys"]) {
            ui.toggle_value(is_shown, label);
        }
        #[cfg(feature = "net")]
        ui.toggle_value(&mut self.share.is_shown, "Share");
        #[cfg(feature = "script")]
        self.play_buttons(ui, controls);
    }

    fn file_menu(&mut self, ui: &mut Ui, controls: &Controls) {
        let items = [
            ("Open...", "Ctrl+O", Some(Purpose::Open)),
            ("Save", "Ctrl+S", None),
            ("Save as...", "Ctrl+Shift+S", Some(Purpose::Save)),
            ("Import a model...", "Ctrl+I", Some(Purpose::Import)),
            ("Export...", "Ctrl+E", Some(Purpose::Export)),
        ];
        for (label, keys, purpose) in items {
            match (ui.add(Button::new(label).shortcut_text(keys)).clicked(), purpose) {
                (true, Some(purpose)) => self.ask_for(purpose),
                (true, None) => self.save(controls),
                (false, _) => {}
            }
        }
        if ui.button("Quit").clicked() {
            self.leave(Exit::Quit);
        }
    }

    fn travel(&mut self, is_undo: bool) {
        self.tools.let_go();
        let travelled = if is_undo { self.session.undo() } else { self.session.redo() };
        self.report(travelled);
    }

    pub(super) fn shortcuts(&mut self, context: &Context, controls: &mut Controls, is_typing: bool) {
        let presses = context.input(|input| {
            let pressed = |event: &egui::Event| match event {
                // Digits go by their place, since some layouts need Shift for them.
                egui::Event::Key { key, physical_key, pressed: true, modifiers, .. } => {
                    Some((physical_key.filter(|key| Tool::KEYS.contains(key)).unwrap_or(*key), *modifiers))
                }
                _ => None,
            };
            Vec::from_iter(input.events.iter().filter_map(pressed))
        });
        for (key, Modifiers { command, shift, .. }) in presses {
            // The workshop has a history of its own.
            let is_for_world = self.is_open && !self.shown.workshop;
            match (key, command, shift) {
                #[cfg(feature = "script")]
                (Key::F4, ..) => {
                    self.life.toggle_console();
                    self.is_open = true;
                }
                #[cfg(feature = "script")]
                (Key::F5, ..) => self.toggle_play(controls),
                _ if is_typing => {}
                #[cfg(feature = "net")]
                (Key::C, false, _) => self.share.open_chat(),
                (Key::Tab, false, _) => {
                    self.is_open ^= true;
                    self.tools.let_go();
                }
                (Key::Escape, ..) => self.escape(),
                (Key::O, true, _) => self.ask_for(Purpose::Open),
                (Key::S, true, false) => self.save(controls),
                (Key::S, true, true) => self.ask_for(Purpose::Save),
                (Key::E, true, _) => self.ask_for(Purpose::Export),
                (Key::I, true, _) => self.ask_for(Purpose::Import),
                (Key::Z, true, false) if self.shown.workshop => self.workshop.iter_mut().for_each(Workshop::undo),
                (Key::Z | Key::Y, true, _) if self.shown.workshop => self.workshop.iter_mut().for_each(Workshop::redo),
                _ if !is_for_world => {}
                (Key::Z, true, _) | (Key::Y, true, false) => self.travel(key == Key::Z && !shift),
                (Key::H, false, _) => self.shown.keys ^= true,
                (Key::F, false, _) => inspector::frame(&self.session, controls),
                (Key::OpenBracket, ..) => self.tools.scale_brush(BRUSH_STEP.recip()),
                (Key::CloseBracket, ..) => self.tools.scale_brush(BRUSH_STEP),
                (Key::Enter, ..) => self.act(|editor| editor.tools.cut_road(&mut editor.session)),
                (Key::Backspace | Key::Delete, ..) if self.tools.tool == Tool::Road => _ = self.tools.road.points.pop(),
                (Key::Backspace | Key::Delete, ..) => self.act(|editor| inspector::delete(&mut editor.session)),
                (Key::D, true, _) => self.act(|editor| inspector::duplicate(&mut editor.session)),
                _ => Tool::KEYS
                    .iter()
                    .position(|own| *own == key)
                    .into_iter()
                    .for_each(|index| self.tools.choose(Tool::ALL[index])),
            }
        }
    }

    /// As one step to undo.
    pub(super) fn act(&mut self, action: impl FnOnce(&mut Self) -> anyhow::Result<()>) {
        self.session.finish();
        let outcome = action(self);
        self.session.finish();
        self.report(outcome);
    }

    /// Ends one thing at a time, and at last the program.
    fn escape(&mut self) {
        self.tools.let_go();
        match () {
            () if !self.is_open => self.leave(Exit::Quit),
            () if self.shown.workshop => self.shown.workshop = false,
            () if !self.tools.road.points.is_empty() => self.tools.road.points.clear(),
            () if !self.session.selection.is_empty() => self.session.selection.clear(),
            () => self.is_open = false,
        }
    }
}

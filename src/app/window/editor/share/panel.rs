//! The Share window: hosting or joining, and then the invite, the people and the chat.

use std::sync::atomic::Ordering;

use egui::{Align2, Button, Context, Key, Modal, ProgressBar, Rect, ScrollArea, TextEdit, Ui, Window, vec2};
use glam::{DVec3, Vec3};

use super::company::{colour_of, line_of_chat};
use crate::app::window::controls::Controls;
use crate::app::window::editor::Editor;
use crate::app::window::editor::dialog::Purpose;
use crate::formats::printable;
use crate::net::{MAX_CHAT_CHARS, MAX_NAME_CHARS, Presence, Progress};

const WIDTH: f32 = 250.0;
/// To see what someone sees, and them too.
const BEHIND_M: f64 = 6.0;

fn progress_bar(ui: &mut Ui, Progress { done, total }: Progress) {
    let text = if total == 0 { "Connecting".into() } else { format!("{done} of {total} parts") };
    ui.add(ProgressBar::new(done as f32 / total.max(1) as f32).desired_width(WIDTH).text(text));
}

impl Editor {
    pub(in crate::app::window::editor) fn share_window(
        &mut self,
        context: &Context,
        area: Rect,
        controls: &mut Controls,
    ) {
        let mut is_open = self.share.is_shown;
        let window = Window::new("Share").open(&mut is_open).collapsible(false).resizable(false).default_width(WIDTH);
        let below_the_bar = if self.is_open { 8.0 } else { 40.0 };
        window.pivot(Align2::RIGHT_TOP).default_pos(area.right_top() + vec2(-8.0, below_the_bar)).show(context, |ui| {
            ui.set_width(WIDTH);
            if self.share.connection.is_some() { self.together(ui, controls) } else { self.alone(ui, controls) }
        });
        self.share.is_shown &= is_open;
        if let Some(joining) = &self.share.joining {
            Modal::new(egui::Id::unique("joining")).show(context, |ui| {
                ui.label(if self.share.is_hosting() { "Opening the world to others" } else { "Fetching the world" });
                progress_bar(ui, *joining.progress.lock());
                joining.is_cancelled.fetch_or(ui.button("Cancel").clicked(), Ordering::Relaxed);
            });
        }
    }

    fn alone(&mut self, ui: &mut Ui, controls: &Controls) {
        ui.horizontal(|ui| {
            ui.label("Your name");
            ui.add(TextEdit::singleline(&mut self.user).char_limit(MAX_NAME_CHARS));
        });
        ui.separator();
        ui.checkbox(&mut self.share.lets_others_in, "Let other machines in");
        match self.document.file() {
            None if ui.button("Save this world, to host it...").clicked() => self.ask_for(Purpose::Save),
            Some(_) if ui.add_enabled(!self.session.is_playing(), Button::new("Host this world")).clicked() => {
                self.host(controls)
            }
            _ => {}
        }
        ui.separator();
        let field = ui
            .add(TextEdit::singleline(&mut self.share.typed_invite).hint_text("Paste an invite").desired_width(WIDTH));
        if ui.button("Join").clicked() || (field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))) {
            self.join();
        }
    }

    fn together(&mut self, ui: &mut Ui, controls: &mut Controls) {
        let (share, mut leaves) = (&mut self.share, false);
        let Some((client, invite)) = &mut share.connection else { return };
        ui.horizontal(|ui| {
            if ui.button("Copy the invite").on_hover_text("Whoever has it can edit this world.").clicked() {
                ui.ctx().copy_text(invite.to_string());
            }
            let label = if share.server.is_some() { "Stop hosting" } else { "Leave" };
            leaves = ui.add_enabled(!self.session.is_playing(), Button::new(label)).clicked();
        });
        if !client.is_connected() {
            ui.colored_label(ui.visuals().warn_fg_color, format!("Offline, with {} edits to send", client.pending()));
            progress_bar(ui, client.progress().unwrap_or_default());
        }
        ui.horizontal_wrapped(|ui| {
            ui.weak(if client.peers().count() == 0 { "Nobody else is here." } else { "Go to" });
            for (_, peer) in client.peers() {
                let name = egui::RichText::new(printable(&peer.name)).color(colour_of(&peer.name));
                let is_chosen = ui.add_enabled(peer.presence.is_some(), Button::new(name)).clicked();
                if let Some(Presence { eye, forward, .. }) = peer.presence.filter(|_| is_chosen) {
                    let (eye, forward) = (DVec3::from(eye), Vec3::from(forward).normalize_or(Vec3::NEG_Z).as_dvec3());
                    controls.place((eye - BEHIND_M * forward + DVec3::Y, eye + 100.0 * forward));
                }
            }
        });
        ui.separator();
        let lines = ScrollArea::vertical()
            .auto_shrink(false)
            .stick_to_bottom(true)
            .max_height(150.0)
            .min_scrolled_height(150.0);
        lines.show(ui, |ui| client.chat().iter().for_each(|line| line_of_chat(ui, line)));
        let field = TextEdit::singleline(&mut share.typed_line).char_limit(MAX_CHAT_CHARS).desired_width(WIDTH);
        let field = ui.add(field.hint_text("Say something (C)"));
        if std::mem::take(&mut share.takes_focus) {
            field.request_focus();
        }
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !share.typed_line.trim().is_empty()
        {
            let said = client.say(&share.typed_line).inspect(|()| share.typed_line.clear());
            self.report(said);
        }
        if leaves {
            self.go_offline();
        }
    }
}

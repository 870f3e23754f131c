//! The questions that keep work from being lost.

use egui::{Context, Key, Modal, Ui};

use super::dialog::Purpose;
use super::document::name_in;
use super::{Editor, Exit};
use crate::app::window::controls::Controls;

/// Returns the number of the button that was pressed. Enter is the first, and Escape the third.
fn ask(context: &Context, question: &str, answers: [&str; 3], second: Option<Key>) -> Option<usize> {
    let buttons = |ui: &mut Ui| answers.map(|answer| ui.button(answer).clicked());
    let clicked = Modal::new(egui::Id::unique("question")).show(context, |ui| {
        ui.set_max_width(380.0);
        ui.label(question);
        ui.add_space(8.0);
        ui.horizontal(buttons).inner
    });
    let pressed = [Some(Key::Enter), second, Some(Key::Escape)]
        .map(|key| key.is_some_and(|key| context.input_mut(|input| input.consume_key(Default::default(), key))));
    (0..3).find(|&index| clicked.inner[index] || pressed[index])
}

impl Editor {
    pub(super) fn prompts(&mut self, context: &Context, controls: &Controls) {
        if self.leaving.is_some() && self.dialog.is_none() && self.is_unsaved() {
            match ask(
                context,
                &format!("Save the changes to {}?", self.document.name()),
                ["Save", "Don't save", "Cancel"],
                Some(Key::N),
            ) {
                Some(0) => self.save(controls),
                Some(1) => self.document.give_up(),
                Some(_) => self.leaving = None,
                None => {}
            }
        } else if self.leaving.is_some() && self.dialog.is_none() && self.has_unsaved_tree() {
            match ask(context, "Save the tree in the workshop?", ["Save", "Don't save", "Cancel"], Some(Key::N)) {
                Some(0) => self.ask_for(Purpose::SaveTree),
                Some(1) => self.keep_tree(),
                Some(_) => self.leaving = None,
                None => {}
            }
        } else if let Some(leftover) = self.leftovers.first() {
            let minutes = leftover.modified.elapsed().unwrap_or_default().as_secs() / 60;
            let age = match minutes {
                0..120 => format!("{minutes} min"),
                120..2880 => format!("{} hours", minutes / 60),
                _ => format!("{} days", minutes / 1440),
            };
            let question = format!("Timberline ended {age} ago with unsaved changes to {}.", name_in(leftover));
            match ask(context, &question, ["Restore them", "Delete them", "Ask next time"], None) {
                Some(0) => self.leaving = std::mem::take(&mut self.leftovers).into_iter().next().map(Exit::Restore),
                Some(1) => self.leftovers.remove(0).discard(),
                Some(_) => self.leftovers.clear(),
                None => {}
            }
        }
    }
}

//! What is done with unsaved work when the window must close without asking.

use super::Editor;
use crate::app::window::controls::Controls;
use crate::app::window::free_name;

impl Editor {
    /// Starts to write what is unsaved, also in the middle of a stroke.
    pub fn keep_work(&mut self, controls: &Controls) {
        self.document.keep(&self.session.real, self.setting_to_keep(controls));
    }

    /// Writes it all out, and returns sentences for the user. It is the last thing that an editor does.
    pub fn rescue(&mut self, controls: &Controls) -> Vec<String> {
        let (name, mut sentences) = (self.document.name(), Vec::new());
        if self.is_unsaved() {
            sentences.push(match self.document.keep_for_good(&self.session.real, self.setting_to_keep(controls)) {
                None => format!("Your unsaved changes to {name} are kept, and will be offered at the next start"),
                Some(problem) => format!("Your latest changes to {name} are lost: {problem}"),
            });
        }
        if let Some(workshop) = self.workshop.as_ref().filter(|_| self.has_unsaved_tree()) {
            let file = free_name("tree");
            sentences.push(match workshop.write(&file) {
                Ok(()) => format!("The tree in the workshop is saved as {}", file.display()),
                Err(error) => format!("The tree in the workshop is lost: {error:#}"),
            });
        }
        sentences
    }
}

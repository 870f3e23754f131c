//! The dialog for choosing a file. It is drawn in the window, so it needs no desktop service and works wherever that does.

use std::fs;
use std::path::{Path, PathBuf};

use egui::text::{CCursor, CCursorRange};
use egui::{Button, Context, Key, Modal, ScrollArea, TextEdit, Ui};

use crate::app::has_extension;
use crate::world::ExportFormat;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Open,
    Import,
    Save,
    Export,
    OpenTree,
    SaveTree,
    ExportTree,
    #[cfg(feature = "script")]
    Script,
}

impl Purpose {
    fn title(self) -> &'static str {
        match self {
            Self::Open => "Open a world, a heightmap or a scene",
            Self::Import => "Import a model, a tree, or a picture for a decal",
            Self::Save => "Save the world",
            Self::Export => "Export",
            Self::OpenTree => "Open a tree",
            Self::SaveTree => "Save the tree",
            Self::ExportTree => "Export the tree",
            #[cfg(feature = "script")]
            Self::Script => "Run a script",
        }
    }

    /// If it writes: each extension, with what it holds.
    fn formats(self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::Save => vec![("world", "")],
            Self::SaveTree => vec![("tree", "")],
            Self::ExportTree => vec![("glb", "glTF"), ("obj", "OBJ")],
            Self::Export => ExportFormat::ALL.map(|(_, holds, extensions)| (extensions[0], holds)).into(),
            _ => Vec::new(),
        }
    }
}

pub struct Dialog {
    pub purpose: Purpose,
    folder: PathBuf,
    /// Folders first. Each says whether it is a file.
    entries: Vec<(bool, String)>,
    name: String,
    problem: Option<String>,
    /// The file that the user has been warned of replacing.
    warned_of: Option<PathBuf>,
    is_new: bool,
}

impl Dialog {
    pub fn new(purpose: Purpose, folder: PathBuf, world_name: &str) -> Self {
        let stem = match purpose {
            Purpose::SaveTree | Purpose::ExportTree => "tree".to_owned(),
            // The heightmap that was opened has the plain name.
            Purpose::Export => format!("{}-export", Path::new(world_name).with_extension("").display()),
            _ => Path::new(world_name).with_extension("").display().to_string(),
        };
        let name = purpose.formats().first().map_or(String::new(), |(extension, _)| format!("{stem}.{extension}"));
        let mut dialog = Self {
            purpose,
            folder: PathBuf::new(),
            entries: Vec::new(),
            name,
            problem: None,
            warned_of: None,
            is_new: true,
        };
        dialog.enter(&folder);
        dialog
    }

    fn enter(&mut self, folder: &Path) {
        match fs::canonicalize(folder).and_then(|folder| Ok((fs::read_dir(&folder)?, folder))) {
            Ok((listing, folder)) => {
                let entries =
                    listing.flatten().map(|entry| (!entry.path().is_dir(), entry.file_name().display().to_string()));
                self.entries = entries.filter(|(_, name)| !name.starts_with('.')).collect();
                self.entries.sort_by_cached_key(|(is_file, name)| (*is_file, name.to_lowercase()));
                (self.folder, self.problem) = (folder, None);
            }
            Err(error) => self.problem = Some(format!("{}: {error}", folder.display())),
        }
    }

    /// When it closes: the file, or none.
    pub fn show(&mut self, context: &Context) -> Option<Option<PathBuf>> {
        let modal = Modal::new(egui::Id::unique("file dialog")).show(context, |ui| self.contents(ui));
        modal.inner.clone().or(modal.should_close().then_some(None))
    }

    fn contents(&mut self, ui: &mut Ui) -> Option<Option<PathBuf>> {
        let (title, formats) = (self.purpose.title(), self.purpose.formats());
        ui.set_width(440.0);
        ui.heading(title);
        ui.horizontal(|ui| {
            for (label, folder) in [("Up", self.folder.parent().map(Path::to_owned)), ("Home", dirs::home_dir())] {
                if ui.add_enabled(folder.is_some(), Button::new(label)).clicked() {
                    self.enter(&folder.unwrap_or_default());
                }
            }
            ui.add(egui::Label::new(self.folder.display().to_string()).truncate());
        });
        ui.separator();
        let mut is_chosen = self.listing(ui);
        ui.separator();
        ui.horizontal_wrapped(|ui| {
            for (extension, holds) in formats.iter().filter(|_| formats.len() > 1) {
                if ui.selectable_label(has_extension(self.name.as_ref(), extension), *holds).clicked() {
                    self.name = Path::new(&self.name).with_extension(extension).display().to_string();
                }
            }
        });
        let mut field = TextEdit::singleline(&mut self.name)
            .hint_text("A name, or a whole path")
            .desired_width(f32::INFINITY)
            .show(ui);
        if std::mem::take(&mut self.is_new) {
            field
                .state
                .cursor
                .set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(self.name.chars().count()))));
            field.state.store(ui.ctx(), field.response.id);
        }
        field.response.request_focus();
        self.problem.iter().for_each(|problem| _ = ui.colored_label(ui.visuals().warn_fg_color, problem));

        let verb = match () {
            () if formats.is_empty() => "Open",
            () if self.warned_of == Some(self.file()) => "Replace",
            () => "Save",
        };
        let (accepts, cancels) = ui.horizontal(|ui| (ui.button(verb).clicked(), ui.button("Cancel").clicked())).inner;
        is_chosen |= accepts || ui.input(|input| input.key_pressed(Key::Enter));
        if cancels { Some(None) } else { is_chosen.then(|| self.choose()).flatten().map(Some) }
    }

    /// Returns whether a file was double-clicked.
    fn listing(&mut self, ui: &mut Ui) -> bool {
        let (mut clicked, area) =
            (None, ScrollArea::vertical().max_height(220.0).min_scrolled_height(220.0).auto_shrink(false));
        area.id_salt(&self.folder).show_rows(ui, ui.spacing().interact_size.y, self.entries.len(), |ui, rows| {
            for (is_file, name) in &self.entries[rows] {
                let row =
                    ui.selectable_label(*name == self.name, if *is_file { name.clone() } else { format!("{name}/") });
                clicked = clicked.take().or(row.clicked().then(|| (*is_file, name.clone(), row.double_clicked())));
            }
        });
        match clicked {
            Some((false, name, _)) => self.enter(&self.folder.join(name)),
            Some((true, name, is_double)) => {
                self.name = name;
                return is_double;
            }
            None => {}
        }
        false
    }

    fn file(&self) -> PathBuf {
        let (file, formats) = (self.folder.join(self.name.trim()), self.purpose.formats());
        let lacks_extension =
            if formats.len() == 1 { !has_extension(&file, formats[0].0) } else { file.extension().is_none() };
        formats
            .first()
            .filter(|_| lacks_extension)
            .map_or(file.clone(), |(extension, _)| file.with_added_extension(extension))
    }

    fn choose(&mut self) -> Option<PathBuf> {
        let (typed, file, writes) =
            (self.folder.join(self.name.trim()), self.file(), !self.purpose.formats().is_empty());
        if typed.is_dir() {
            self.enter(&typed);
            self.name.clear();
        } else if !writes && !file.exists() {
            self.problem = Some(format!("There is no file {}", file.display()));
        } else if writes && file.exists() && self.warned_of.replace(file.clone()).as_ref() != Some(&file) {
            self.problem = Some(format!("{} exists. Replace it?", file.display()));
        } else {
            return Some(file);
        }
        None
    }
}

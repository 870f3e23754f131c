//! What a name in a table of objects stands for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use rustc_hash::FxHashMap;

use super::cli::name_of;
use super::has_extension;
use crate::formats::models::{BUILT_IN, EXTENSIONS};
use crate::tree::Species;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Named {
    TreeFile(PathBuf),
    ModelFile(PathBuf),
    Species(Species),
    BuiltIn(&'static str),
}

impl Named {
    pub fn file(file: &Path) -> Option<Self> {
        if has_extension(file, "tree") {
            return Some(Self::TreeFile(file.to_owned()));
        }
        EXTENSIONS.iter().any(|extension| has_extension(file, extension)).then(|| Self::ModelFile(file.to_owned()))
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let model = BUILT_IN.iter().find(|known| known.eq_ignore_ascii_case(name)).map(|name| Self::BuiltIn(name));
        Species::from_str(name, true).ok().map(Self::Species).or(model)
    }

    /// What a table would call it. A file keeps its extension if something built in has its stem.
    pub fn name(&self) -> String {
        match self {
            Self::Species(species) => name_of(species),
            Self::BuiltIn(name) => (*name).to_owned(),
            Self::TreeFile(file) | Self::ModelFile(file) => {
                let [stem, whole] =
                    [file.file_stem(), file.file_name()].map(|it| it.unwrap_or_default().to_string_lossy());
                if Self::built_in(&stem).is_some() { whole } else { stem }.into()
            }
        }
    }
}

/// The species, then the models.
pub fn built_in_names() -> Vec<String> {
    Species::value_variants().iter().map(name_of).chain(BUILT_IN.iter().map(|&name| name.into())).collect()
}

/// A folder of trees and models, with its files by their names in lower case.
#[derive(Default)]
pub struct Shelf {
    folder: Option<PathBuf>,
    files: FxHashMap<String, PathBuf>,
}

impl Shelf {
    pub fn open(folder: &Path) -> Result<Self> {
        let entries = fs::read_dir(Path::new(".").join(folder))
            .with_context(|| format!("{}: cannot open this folder of models", folder.display()))?;
        let mut names = Vec::from_iter(entries.flatten().map(|entry| entry.file_name()));
        names.sort();
        let files = names.iter().map(|name| (name.to_string_lossy().to_lowercase(), folder.join(name))).collect();
        Ok(Self { folder: Some(folder.to_owned()), files })
    }

    /// With or without its extension, and in its own letter case before any other.
    fn find(&self, name: &str) -> Option<Named> {
        let folder = self.folder.as_ref()?;
        let names = || {
            ["tree"].iter().chain(&EXTENSIONS).map(|extension| format!("{name}.{extension}")).chain([name.to_owned()])
        };
        let is_relative = Path::new(name).is_relative() && !name.starts_with(['/', '\\']);
        let exact = names().map(|name| folder.join(name)).filter(|file| is_relative && file.is_file());
        exact
            .chain(names().filter_map(|name| self.files.get(&name.to_lowercase()).cloned()))
            .find_map(|file| Named::file(&file))
    }

    /// A file of this folder, else something built in, else a file of the `other` folder.
    pub fn resolve(&self, name: &str, other: &Self) -> Result<Named> {
        let Some(named) = self.find(name).or_else(|| Named::built_in(name)).or_else(|| other.find(name)) else {
            bail!(
                "there is no tree or model called {name:?}; give --models a folder with such a file in it, or use oak, spruce, birch, pine, {}",
                BUILT_IN.join(", ")
            )
        };
        Ok(named)
    }
}

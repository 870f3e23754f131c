//! The models that have been read, so that no file or image is held twice.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use super::flatten::flatten;
use super::images::Images;
use super::limits::MAX_FILE_BYTES;
use super::memo::Memo;
use super::source::{SideFiles, Source};
use super::tree::Tree;
use super::{Model, collada, components, gltf, obj};
use crate::formats::input::read_bytes;
use crate::formats::printable;

/// In order of preference.
pub const EXTENSIONS: [&str; 5] = ["model", "glb", "gltf", "obj", "dae"];
const READERS: [Reader; 5] = [components::read, gltf::read, gltf::read, obj::read, collada::read];
const MAX_FILE_DEPTH: usize = 16;

type Reader = fn(&Source) -> Result<Tree>;

/// Threads that ask for a new model at the same moment each parse it, and all get the first result. Waiting instead
/// could deadlock, on a cycle of files or on rayon's work stealing.
#[derive(Default)]
pub struct Library {
    by_path: Memo<PathBuf, Arc<Model>>,
    by_name: Memo<String, Arc<Model>>,
    by_content: Memo<(u128, SideFiles), Arc<Model>>,
    pub(super) images: Images,
    warnings: Mutex<BTreeSet<String>>,
    files: Mutex<BTreeSet<PathBuf>>,
}

impl Library {
    /// A model in any format of [`EXTENSIONS`], with its textures.
    pub fn read(&self, file: &Path) -> Result<Arc<Model>> {
        self.read_within(file, &[])
    }

    /// `None` unless `name` is one of [`BUILT_IN`](super::BUILT_IN).
    pub fn built_in(&self, name: &str) -> Option<Result<Arc<Model>>> {
        let (name, text) = components::built_in(name)?;
        Some(self.by_name.get(&name.to_owned()).map(Ok).unwrap_or_else(|| {
            let model = self.build(Source::new(self, Path::new(name), text.as_bytes(), &[]), components::read)?;
            Ok(self.by_name.get_or_make(name.to_owned(), || model))
        }))
    }

    /// Sorted, and each names its file.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().iter().cloned().collect()
    }

    /// All that were read, with their buffers, materials and textures.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.lock().iter().cloned().collect()
    }

    /// `users` are the component files that led here, outermost first.
    pub(super) fn read_within(&self, file: &Path, users: &[PathBuf]) -> Result<Arc<Model>> {
        let identity = identity(file);
        if let Some(model) = self.by_path.get(&identity) {
            return Ok(model);
        }
        let reader = choose_reader(file, &identity, users).with_context(|| cannot_read(file))?;
        let (bytes, chain) = (self.bytes(file)?, [users, std::slice::from_ref(&identity)].concat());
        let model = self.build(Source::new(self, file, &bytes, &chain), reader)?;
        Ok(self.by_path.get_or_make(identity, || model))
    }

    pub(super) fn bytes(&self, file: &Path) -> Result<Vec<u8>> {
        let bytes = read_bytes(file, MAX_FILE_BYTES)?;
        self.files.lock().insert(file.to_owned());
        Ok(bytes)
    }

    pub(super) fn warn(&self, file: &Path, warning: &str) {
        self.warnings.lock().insert(printable(&format!("{}: {warning}", file.display())));
    }

    fn build(&self, source: Source, reader: Reader) -> Result<Arc<Model>> {
        let build = || -> Result<_> {
            let tree = reader(&source)?;
            let key = (xxh3_128(source.bytes), source.side_files()?);
            if let Some(model) = self.by_content.get(&key) {
                return Ok(model);
            }
            let model = Arc::new(flatten(&tree, &source)?);
            Ok(self.by_content.get_or_make(key, || model))
        };
        // Causes quote the file's own words.
        build().map_err(|error| anyhow!(printable(&format!("{error:#}")))).context(cannot_read(source.file))
    }
}

/// Only the folder is resolved: a link to a model has its own side files beside it.
fn identity(file: &Path) -> PathBuf {
    let resolved = || Some(std::path::absolute(file).ok()?.parent()?.canonicalize().ok()?.join(file.file_name()?));
    resolved().unwrap_or_else(|| file.to_owned())
}

fn choose_reader(file: &Path, identity: &PathBuf, users: &[PathBuf]) -> Result<Reader> {
    ensure!(!users.contains(identity), "it is a part of itself; remove a `use` to break the cycle");
    ensure!(users.len() < MAX_FILE_DEPTH, "files are nested over {MAX_FILE_DEPTH} deep; nest fewer");
    ensure!(file.is_file() || !file.exists(), "it is a directory, a pipe or a device; name a plain file");
    let extension = file.extension().unwrap_or_default();
    let known = EXTENSIONS.iter().position(|known| extension.eq_ignore_ascii_case(known));
    Ok(READERS[known.context("its format is not one that is read; use .glb, .gltf, .obj, .dae or .model")?])
}

fn cannot_read(file: &Path) -> String {
    printable(&format!("cannot read model {}", file.display()))
}

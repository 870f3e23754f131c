//! Finds the file that a model names, though the name was written on another machine.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use percent_encoding::percent_decode_str;

/// Where asset shops, SketchUp and Gazebo keep textures.
const USUAL_FOLDERS: [&str; 5] = ["textures", "images", "../textures", "../images", "../materials/textures"];
const MAX_TAIL_PARTS: usize = 8;

/// Gives only plain files. A network address is never opened: like any foreign path, it is tried by its last parts.
pub fn locate(model: &Path, reference: &str) -> Result<PathBuf> {
    let folder = model.parent().unwrap_or(model);
    let spellings = [reference.into(), percent_decode_str(reference).decode_utf8_lossy()];
    let spellings = spellings.map(|text| without_file_scheme(&text.replace('\\', "/")).to_owned());
    let exact = spellings.iter().filter(|text| !is_remote(text)).find_map(|text| as_written(folder, text));
    if let Some(file) = exact.or_else(|| spellings.iter().find_map(|text| by_last_parts(folder, text))) {
        return Ok(file);
    }
    ensure!(!is_remote(&spellings[0]), "network addresses are not read; put the file beside the model");
    bail!("no such file; put it beside the model")
}

fn without_file_scheme(text: &str) -> &str {
    let path = text.strip_prefix("file://").unwrap_or(text);
    path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(path)
}

fn is_remote(text: &str) -> bool {
    text.starts_with("//") || text.contains("://")
}

fn as_written(folder: &Path, text: &str) -> Option<PathBuf> {
    if Path::new(text).is_absolute() { plain_file(text.into()) } else { descend(folder, text.split('/')) }
}

fn by_last_parts(folder: &Path, text: &str) -> Option<PathBuf> {
    let parts = Vec::from_iter(text.split('/'));
    let mut tails = (parts.len().saturating_sub(MAX_TAIL_PARTS)..parts.len()).map(|first| &parts[first..]);
    tails.find_map(|tail| descend(folder, tail.iter().copied())).or_else(|| {
        USUAL_FOLDERS.iter().find_map(|usual| descend(folder, usual.split('/').chain(parts.last().copied())))
    })
}

fn descend<'a>(folder: &Path, parts: impl Iterator<Item = &'a str>) -> Option<PathBuf> {
    plain_file(parts.filter(|part| !["", "."].contains(part)).try_fold(folder.to_owned(), child)?)
}

/// In any letter case.
fn child(folder: PathBuf, name: &str) -> Option<PathBuf> {
    if matches!(Path::new(name).components().next(), Some(Component::Prefix(_))) {
        return None;
    }
    Some(folder.join(name)).filter(|path| path.exists()).or_else(|| {
        let names = Path::new(".").join(&folder).read_dir().ok()?.flatten().map(|entry| entry.file_name());
        let wanted = name.to_lowercase();
        Some(folder.join(names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?))
    })
}

/// The kernel's endless files pass for plain ones, but claim to be empty.
fn plain_file(path: PathBuf) -> Option<PathBuf> {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0).then_some(path)
}

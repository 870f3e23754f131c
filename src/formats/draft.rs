//! Files that get their names only when they are whole, and that an interrupted program can take away.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

/// Some of them have been named or removed since.
static BEGUN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A hidden file in `folder`, which is removed unless it is persisted.
pub(crate) fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut begun = BEGUN.lock();
    // `tempfile` would create the file for its owner only, whatever the umask.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    begun.retain(|path| path.exists());
    begun.push(draft.path().to_owned());
    Ok(draft)
}

/// For a program that is about to exit: whatever begins a draft after this waits for ever.
pub(crate) fn abandon_drafts() {
    let begun = BEGUN.lock();
    begun.iter().for_each(|path| drop(fs::remove_file(path)));
    std::mem::forget(begun);
}

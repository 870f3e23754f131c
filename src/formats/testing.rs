//! What the tests of this folder share.

use std::fs;
use std::path::Path;

use anyhow::Result;

/// Runs `read` on a temporary file that holds `bytes`.
pub fn read_as<T>(name: &str, bytes: &[u8], read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    read(&path)
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, phrases: &[&str]) {
    let Err(error) = result else { panic!("expected an error that says {phrases:?}") };
    assert_explains(&error, phrases);
}

#[track_caller]
pub fn assert_explains(error: &anyhow::Error, phrases: &[&str]) {
    let message = format!("{error:#}");
    assert!(!message.contains('\n'), "not one line: {message}");
    assert!(message.contains("; "), "no remedy: {message}");
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}

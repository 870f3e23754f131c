//! Opening a user's file, and reading one as text.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

/// Reads UTF-8, or UTF-16 that starts with a byte-order mark. Invalid bytes become U+FFFD.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path, max_bytes)?).0.into_owned())
}

pub(super) fn read_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    read_at_most(path, max_bytes).with_context(|| format!("cannot read {}", path.display()))
}

fn read_at_most(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes).map_err(explain)?;
    ensure!(
        bytes.len() as u64 <= max_bytes,
        "it is over the limit of {max_bytes} bytes; check that it is the right file, or shorten it"
    );
    Ok(bytes)
}

pub(super) fn open(path: &Path) -> Result<File> {
    ensure!(!path.is_dir(), "it is a directory; name a file inside it");
    File::open(path).map_err(explain)
}

pub(super) fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => anyhow!("no such file; check the path"),
        ErrorKind::PermissionDenied => anyhow!("permission denied; make the file readable"),
        _ => anyhow!("{error}; check the path and the drive"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{assert_refused, read_as};

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        for bytes in [&b"h\xC3\xB6"[..], b"\xEF\xBB\xBFh\xC3\xB6", b"\xFF\xFEh\0\xF6\0", b"\xFE\xFF\0h\0\xF6"] {
            assert_eq!(read_as("a.txt", bytes, |path| read_text(path, 6)).unwrap(), "hö");
        }
    }

    #[test]
    fn unreadable_files_are_refused_by_name() {
        let folder = tempfile::tempdir().unwrap();
        assert_refused(read_text(folder.path(), 9), &["directory"]);
        assert_refused(read_text(&folder.path().join("a.txt"), 9), &["a.txt", "no such file"]);
        assert_refused(read_as("a.txt", b"1234", |path| read_text(path, 3)), &["a.txt", "limit of 3 bytes"]);
    }
}

//! RenderDoc's in-application API.

use std::path::Path;
use std::{fs, ptr};

use anyhow::{Context, Result};
use renderdoc::{RenderDoc, V141};
use tempfile::TempDir;

use super::Instance;

pub(super) const INSTALL_RENDERDOC: &str = "capturing needs RenderDoc; install it (Debian and Ubuntu: renderdoccmd), and give --capture or start from RenderDoc";

impl Instance {
    /// Whether RenderDoc's layer is loaded, on request or because RenderDoc started the program.
    pub fn has_renderdoc(&self) -> bool {
        RenderDoc::<V141>::new().is_ok()
    }

    /// Fails, with the reason, if RenderDoc could not write a capture there.
    pub fn can_capture_to(&self, file: &Path) -> Result<()> {
        prepare(file).map(drop)
    }

    /// Writes all that `frame` records and submits to `file`.
    pub fn capture<T>(&self, file: &Path, frame: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut api, folder) = prepare(file)?;
        let failed = || format!("{}: RenderDoc wrote no capture", file.display());
        let (template, number) = (api.get_capture_file_path_template().to_owned(), api.get_num_captures());
        api.set_capture_file_path_template(folder.path().join("frame"));
        api.start_frame_capture(ptr::null(), ptr::null());
        let result = frame();
        api.end_frame_capture(ptr::null(), ptr::null());
        api.set_capture_file_path_template(template);
        let (result, (written, _)) = (result?, api.get_capture(number).with_context(failed)?);
        fs::rename(written, file).with_context(failed)?;
        Ok(result)
    }
}

/// RenderDoc adds to any name that it is given, so the capture is made in a folder beside the file, and moved.
fn prepare(file: &Path) -> Result<(RenderDoc<V141>, TempDir)> {
    let api = RenderDoc::new().ok().context(INSTALL_RENDERDOC)?;
    let folder = std::path::absolute(file).and_then(|file| tempfile::tempdir_in(file.with_file_name("")));
    Ok((api, folder.with_context(|| format!("cannot write {}", file.display()))?))
}

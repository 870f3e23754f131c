//! Compiles the shaders again whenever one is saved.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use anyhow::{Result, anyhow, ensure};

use crate::glsl::folder::{self as glsl, Compiled};

const INTERVAL: Duration = Duration::from_millis(200);

/// SPIR-V by file name.
type Shaders = Vec<(String, Vec<u32>)>;
pub type Reloads = Receiver<Result<Shaders>>;

/// Watches `TIMBERLINE_SHADERS`, or else the folder that the program was built from, on a thread of its own.
pub fn watch() -> Reloads {
    let folder =
        env::var_os("TIMBERLINE_SHADERS").map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders"), PathBuf::from);
    let ((sender, receiver), mut seen) = (mpsc::channel(), last_change(&folder));
    thread::spawn(move || {
        loop {
            thread::sleep(INTERVAL);
            let before = std::mem::replace(&mut seen, last_change(&folder));
            if before != seen && sender.send(compile(&folder)).is_err() {
                return;
            }
        }
    });
    receiver
}

/// A pipeline's layout, and what its pass binds, were fixed by the build. So a shader may use fewer slots, but no new ones.
fn compile(folder: &Path) -> Result<Shaders> {
    let checked = |Compiled { file, spirv, slots }| {
        let mut built =
            include_str!(concat!(env!("OUT_DIR"), "/slots.txt")).lines().filter_map(|line| line.strip_prefix(&file));
        let is_known = built.all(|built| slots.split_inclusive("}, ").all(|slot| built.contains(slot)));
        ensure!(is_known, "{file} has a new binding; build again to use it");
        Ok((file, spirv))
    };
    glsl::compile_all(folder).map_err(|error| anyhow!(error))?.into_iter().map(checked).collect()
}

fn last_change(folder: &Path) -> Option<SystemTime> {
    glsl::files_under(folder).ok()?.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

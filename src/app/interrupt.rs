//! Ctrl-C, and the other signals that ask a program to end.

use std::io::Write;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use crate::formats;

static WIND_UP: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// From now on, one ends the program with status 1, and leaves no file half written.
pub fn watch() -> Result<()> {
    let handle = || {
        let wind_up = WIND_UP.lock().take();
        if let Some(wind_up) = wind_up {
            return wind_up();
        }
        formats::abandon_drafts();
        let _ = writeln!(std::io::stderr(), "error: interrupted; what was not yet complete has not been written");
        std::process::exit(1);
    };
    // Under `nohup`, a hang-up is to be ignored, and then all signals are left as they are.
    match ctrlc::try_set_handler(handle) {
        Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        outcome => outcome.context("cannot watch for Ctrl-C"),
    }
}

/// The next one calls this instead, on another thread. It is to make the command end by itself.
pub fn divert(wind_up: impl FnOnce() + Send + 'static) {
    *WIND_UP.lock() = Some(Box::new(wind_up));
}

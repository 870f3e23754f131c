//! What stands in for `sharing.rs` in a build without networking.

use anyhow::{Result, bail};

use crate::editor::Session;

/// None is ever made.
pub struct Joined {
    pub session: Session,
}

impl Joined {
    pub fn open(_invite: &str, _name: &str) -> Result<Self> {
        bail!("this build cannot join a shared world; install Timberline with its `net` feature")
    }

    #[cfg(feature = "script")]
    pub fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

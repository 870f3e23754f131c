//! TOML, with errors that fit on a line and say which line is at fault.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        anyhow!("line {}: {}", line_at(text, error.span().map_or(0, |span| span.start)), error.message().trim())
    })
}

/// Counted from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

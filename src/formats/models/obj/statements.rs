//! The lines of an OBJ or MTL file.

use std::borrow::Cow;

use anyhow::{Context, Result};

/// Calls `visit` with each line's number, its first word and the rest. Errors gain the line.
pub fn for_each(text: &str, mut visit: impl FnMut(usize, &str, &str) -> Result<()>) -> Result<()> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines = text.split(line_end).map(str::trim_ascii).zip(1..);
    while let Some((line, number)) = lines.next() {
        if line.starts_with('#') {
            continue;
        }
        let mut line = Cow::from(line);
        while line.ends_with('\\') {
            line.to_mut().pop();
            line.to_mut().extend([" ", lines.next().map_or("", |(next, _)| next)]);
        }
        let (keyword, rest) = first_word(&line);
        visit(number, keyword, rest).with_context(|| format!("line {number}"))?;
    }
    Ok(())
}

pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_ascii())
}

/// Up to a comment. Names are not split this way, as they may hold spaces and hashes.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

/// As many leading numbers as there are and will fit, and their count.
pub fn numbers<const N: usize>(text: &str) -> ([f32; N], usize) {
    let (values, count) = precise_numbers(text);
    (values.map(|value| value as f32), count)
}

pub fn precise_numbers<const N: usize>(text: &str) -> ([f64; N], usize) {
    let mut values = [0.0; N];
    let parsed = words(text).map_while(|word| word.parse().ok());
    let count = values.iter_mut().zip(parsed).map(|(slot, value)| *slot = value).count();
    (values, count)
}

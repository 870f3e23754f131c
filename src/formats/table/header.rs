//! Finding a table's separator and columns.

use anyhow::{Result, bail, ensure};

use super::records::{Record, records};
use crate::formats::number::Readings;

const SEPARATORS: [u8; 3] = *b",;\t";
const MAX_TITLE_ROWS: usize = 100;

pub struct Header {
    pub separator: u8,
    /// Where each wanted column lies in a record, unless it is optional and absent.
    pub positions: Vec<Option<usize>>,
    pub first_data_line: u64,
    /// The key of every column of the file, wanted or not.
    keys: Vec<String>,
}

impl Header {
    /// The header is the first row that names every needed column, and the separator is the one under which it does.
    pub fn find(text: &str, columns: &[&str], needed: &[&str]) -> Result<Self> {
        let remedy = format!("save it as CSV with the header {}", columns.join(","));
        ensure!(!text.trim().is_empty(), "the file is empty; {remedy}");
        let declared = declared_separator(text);
        let separators = if declared.is_some() { declared.as_slice() } else { &SEPARATORS };
        let body = |separator| records(text, separator).skip(usize::from(declared.is_some()));

        let mut closest = (0, needed.to_vec());
        for &separator in separators {
            for record in body(separator).take(MAX_TITLE_ROWS + 1) {
                let keys: Vec<_> = record.cells().map(key).collect();
                let missing: Vec<_> = needed.iter().copied().filter(|name| !keys.contains(&key(name))).collect();
                if missing.is_empty() {
                    return Self::named(separator, &record, keys, columns);
                } else if missing.len() < closest.1.len() {
                    closest = (record.line, missing);
                }
            }
        }
        let (line, missing) = closest;
        ensure!(missing.len() == needed.len(), "line {line}: the header lacks {}; {remedy}", missing.join(", "));

        for &separator in separators {
            let first = body(separator).find(|record| !record.is_comment());
            if let Some(header) = first.and_then(|record| Self::implied(separator, &record, columns)) {
                return Ok(header);
            }
        }
        bail!("it has no header row, with columns separated by commas, semicolons or tabs; {remedy}")
    }

    fn named(separator: u8, record: &Record, keys: Vec<String>, columns: &[&str]) -> Result<Self> {
        let (line, mut positions) = (record.line, Vec::new());
        for name in columns {
            let wanted = key(name);
            let mut matches = (0..keys.len()).filter(|&position| keys[position] == wanted);
            let position = matches.next();
            ensure!(matches.next().is_none(), "line {line}: more than one column is named {name}; keep only one");
            // Taking `yaw` or `width (ft)` for a note would silently lose its values.
            if position.is_none()
                && let Some(alike) = record.cells().find(|cell| first_word(cell) == first_word(name))
            {
                bail!("line {line}: the column {alike:?} would be ignored; name it {name}, or something unlike that");
            }
            positions.push(position);
        }
        Ok(Self { separator, positions, first_data_line: line + 1, keys })
    }

    /// A table that starts with one number for each column has them in the standard order.
    fn implied(separator: u8, first: &Record, columns: &[&str]) -> Option<Self> {
        let all_numbers = (0..columns.len()).all(|position| Readings::of(first.cell(position)).is_number());
        (all_numbers && first.cells().skip(columns.len()).all(str::is_empty)).then(|| Self {
            separator,
            positions: (0..columns.len()).map(Some).collect(),
            first_data_line: first.line,
            keys: columns.iter().copied().map(key).collect(),
        })
    }

    /// Joined files and printed pages repeat their header.
    pub fn is_repeated_by(&self, record: &Record) -> bool {
        self.positions.iter().flatten().all(|&position| key(record.cell(position)) == self.keys[position])
    }

    /// Refuses a row whose cells have slid to the right, as unquoted decimal commas make them.
    pub fn check_width(&self, record: &Record) -> Result<()> {
        let (width, last) = (self.keys.len(), self.keys.len() - 1);
        // Empty cells past the header are harmless, unless a number may have pushed one there.
        let may_have_slid = self.separator == b','
            && !self.positions.contains(&Some(last))
            && Readings::of(record.cell(last)).is_number();
        ensure!(
            record.width() <= width || (record.cells().skip(width).all(str::is_empty) && !may_have_slid),
            "line {}: it has {} cells but the table has {width} columns; \
             remove the extra cells, or quote those that contain the separator",
            record.line,
            record.width()
        );
        Ok(())
    }
}

/// Excel takes the separator from a first line such as `sep=;`.
fn declared_separator(text: &str) -> Option<u8> {
    match text.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator @ (b',' | b';' | b'\t' | b'|'), ..] => Some(*separator),
        _ => None,
    }
}

fn first_word(name: &str) -> Option<String> {
    name.split(|c: char| !c.is_alphanumeric()).next().map(key)
}

/// Makes `Target X (m)`, `targetX` and `target_x` equal. Any other unit stays, so feet never pass for metres.
fn key(name: &str) -> String {
    let name = name.to_lowercase().replace("color", "colour");
    let name = ["(m)", "[m]"].iter().find_map(|unit| name.strip_suffix(unit)).unwrap_or(&name);
    name.chars().filter(|c| c.is_alphanumeric()).collect()
}

//! Splitting a table's text into records that know their line.

use csv::{ReaderBuilder, StringRecord};

pub struct Record {
    pub line: u64,
    /// The CSV reader accepts an unclosed quote, and puts the rest of the file into its cell.
    pub has_open_quote: bool,
    cells: StringRecord,
}

impl Record {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn cell(&self, position: usize) -> &str {
        let cell = self.cells.get(position).unwrap_or_default().trim();
        // The CSV reader leaves quotes in place when padding comes before them.
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|position| self.cell(position))
    }

    /// A row with more cells is data, since it may start with a spreadsheet's `#N/A`.
    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#') && self.cells().skip(1).all(str::is_empty)
    }
}

/// The records that are not blank. The lines of `text` end in line feeds.
pub fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    std::iter::from_fn(move || {
        let (start, mut cells) = (reader.position().clone(), StringRecord::new());
        // Valid UTF-8 in memory, with rows of any length, leaves the reader no way to fail.
        reader.read_record(&mut cells).ok().filter(|&found| found)?;
        let source = &text.as_bytes()[start.byte() as usize..reader.position().byte() as usize];
        let skipped_lines = source.iter().take_while(|&&byte| byte == b'\n').count();
        let quotes = source.iter().filter(|&&byte| byte == b'"').count();
        let has_open_quote = quotes % 2 == 1 && cells.as_slice().contains('\n');
        Some(Record { line: start.line() + skipped_lines as u64, has_open_quote, cells })
    })
    .filter(|record| !record.cells().all(str::is_empty))
}

//! Tables with named columns, as people and spreadsheets save them.

mod header;
mod records;

use anyhow::{Result, bail, ensure};
use csv::StringRecord;

use self::header::Header;
use self::records::records;
use super::number::{DecimalMark, Readings};

pub const MAX_TABLE_BYTES: u64 = 64 << 20;
pub const MAX_ROWS: usize = 4_000_000;

/// The cells of the columns that were asked for, in the order they were asked for.
pub struct Table<'a> {
    columns: &'a [&'a str],
    /// Row after row in one record, which costs no allocation per cell.
    cells: StringRecord,
    lines: Vec<u64>,
    decimal_mark: Option<DecimalMark>,
}

pub struct Row<'a> {
    table: &'a Table<'a>,
    index: usize,
}

impl<'a> Table<'a> {
    pub fn parse(text: &str, columns: &'a [&'a str]) -> Result<Self> {
        Self::parse_needing(text, columns, columns)
    }

    /// Columns that are not `needed` may be absent, and then read as empty.
    pub fn parse_needing(text: &str, columns: &'a [&'a str], needed: &[&str]) -> Result<Self> {
        // The CSV reader takes any line ending, but counts only line feeds.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let header = Header::find(&text, columns, needed)?;
        let (mut cells, mut lines) = (StringRecord::new(), Vec::new());
        for record in records(&text, header.separator).skip_while(|record| record.line < header.first_data_line) {
            if record.is_comment() || header.is_repeated_by(&record) {
                continue;
            }
            let line = record.line;
            ensure!(!record.has_open_quote, "line {line}: a quotation mark is never closed; close or remove it");
            ensure!(lines.len() < MAX_ROWS, "line {line}: this is one more than the limit of {MAX_ROWS} rows");
            header.check_width(&record)?;
            cells.extend(header.positions.iter().map(|position| position.map_or("", |position| record.cell(position))));
            lines.push(line);
        }
        let decimal_mark = decimal_mark(&cells, header.separator);
        Ok(Self { columns, cells, lines, decimal_mark })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.lines.len()).map(|index| Row { table: self, index })
    }
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        self.table.lines[self.index]
    }

    /// The cell without its padding. A row that ends early has empty cells.
    pub fn text(&self, column: usize) -> &str {
        &self.table.cells[self.index * self.table.columns.len() + column]
    }

    pub fn optional_number(&self, column: usize) -> Result<Option<f64>> {
        (!self.text(column).is_empty()).then(|| self.number(column)).transpose()
    }

    /// The cell as a finite number.
    pub fn number(&self, column: usize) -> Result<f64> {
        let (line, name, text) = (self.line(), self.table.columns[column], self.text(column));
        ensure!(!text.is_empty(), "line {line}: {name} is empty; fill it in or delete the row");
        let Readings { point, comma } = Readings::of(text);
        match (point, comma, self.table.decimal_mark) {
            (Some(value), None, _) | (Some(value), Some(_), Some(DecimalMark::Point)) => Ok(value),
            (None, Some(value), _) | (Some(_), Some(value), Some(DecimalMark::Comma)) => Ok(value),
            (Some(point), Some(comma), None) if point == comma => Ok(point),
            (Some(point), Some(comma), None) => bail!(
                "line {line}: {name} is {text:?}, which could be {point} or {comma}; \
                 write thousands without a separator, or add a fourth decimal place"
            ),
            (None, None, _) => {
                let start: String = text.chars().take(40).collect();
                bail!("line {line}: {name} is {start:?}, not a finite number; write a plain number such as -12.5")
            }
        }
    }
}

/// The mark that settles cells such as `1,234`, if the table's other cells agree on one.
fn decimal_mark(cells: &StringRecord, separator: u8) -> Option<DecimalMark> {
    let mut proven = cells.iter().filter_map(|cell| Readings::of(cell).proven_mark());
    match proven.next() {
        Some(first) => proven.all(|mark| mark == first).then_some(first),
        None => (separator == b',' && !cells.as_slice().contains(',')).then_some(DecimalMark::Point),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::testing::assert_refused;

    fn numbers(text: &str) -> Result<Vec<[f64; 2]>> {
        Table::parse(text, &["x", "top_y"])?.rows().map(|row| Ok([row.number(0)?, row.number(1)?])).collect()
    }

    #[test]
    fn untidy_tables_read_like_the_clean_one() {
        for text in [
            "x,top_y\n1.5,2\n-3,4000\n",
            "x;top_y\r\n1,5;2\r\n-3;4.000\r\n",
            "x\ttop_y\r1,5\t2\r-3\t4000",
            "sep=|\nx|top_y\n1.5|2\n-3|4000",
            "\"sep=;\"\n1,5;2\n-3;4000",
            "Flight 7; x, draft\n\n,,\nnote,Top Y,X (m)\n\"a,\nb\",2,1.5\n,,\n\n,4000,-3\n,,\n",
            " x , \"topY\" \n 1.5 , \"2\" ,\n-3,\"4,000\"\n",
            "# x,top_y\n1.5,2\n# the second leg\nx,top_y\n-3,4e3\n",
            "\n1.5,2\n-3,4000\n",
        ] {
            assert_eq!(numbers(text).unwrap(), [[1.5, 2.0], [-3.0, 4000.0]], "{text:?}");
        }
    }

    #[test]
    fn faults_name_their_line_and_cause() {
        for (text, phrases) in [
            (" \n", ["empty", "x,top_y"]),
            ("a,b\n1,2", ["no header", "x,top_y"]),
            ("1,2,3\n", ["no header", "x,top_y"]),
            ("title\nx,y\n1,2", ["line 2", "lacks top_y"]),
            ("x,top_y (ft)\n1,2", ["line 1", "lacks top_y"]),
            ("x,top_y,X\n1,2,3", ["line 1", "more than one column is named x"]),
            ("x,top_y\r\r1,2\r\r\r3,four", ["line 6", "top_y is \"four\""]),
            ("x,top_y\r\n1,2\r\n3\r\n", ["line 3", "top_y is empty"]),
            ("x,top_y\n1,5,2", ["line 2", "3 cells"]),
            ("x,top_y,note\n1,5,2,", ["line 2", "4 cells"]),
            ("x;top_y\n1,234;2", ["line 2", "1234 or 1.234"]),
            ("x;top_y\n1,5;2.5\n1.234;0", ["line 3", "1.234 or 1234"]),
            ("x,top_y,note\n1,2,\"oops\n3,4,\n", ["line 2", "never closed"]),
        ] {
            assert_refused(numbers(text), &phrases);
        }
    }

    #[test]
    fn cells_may_be_text_or_empty() {
        let table = Table::parse("kind;x\n Pine, old ;\n;1\nrock", &["x", "kind"]).unwrap();
        let rows: Vec<_> = table.rows().map(|row| format!("{}/{}", row.text(0), row.text(1))).collect();
        assert_eq!(rows, ["/Pine, old", "1/", "/rock"]);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(128))]

        #[test]
        fn any_dialect_round_trips(
            rows in prop::collection::vec([-1e9..1e9, -1.0..1.0], 1..6),
            (separator, mark) in prop::sample::select(&[(",", "."), (";", "."), (";", ","), ("\t", ",")]),
            ending in prop::sample::select(&["\n", "\r\n", "\r"]),
        ) {
            let lines = rows.iter().map(|[x, y]| format!("{y}{separator}{x}{ending}").replace('.', mark));
            let text = format!("top_y{separator}x{ending}{}", lines.collect::<String>());
            prop_assert_eq!(numbers(&text).unwrap(), rows);
        }

        #[test]
        fn no_text_panics(text in "(x,top_y\n|x;top_y\r|sep=)?[-0-9.,;e \t\r\n\"#é\u{FEFF}]{0,40}") {
            let _ = numbers(&text);
        }
    }
}

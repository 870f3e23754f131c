//! Object tables: what stands where.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::input::read_text;
use super::output::{printable, write_file};
use super::table::{Row, Table};

const COLUMNS: [&str; 6] = ["model", "x", "y", "z", "yaw_degrees", "scale"];
const MAX_BYTES: u64 = 256 << 20;
const MAX_COORDINATE_M: f64 = 1e9;
const SCALES: std::ops::RangeInclusive<f64> = 1e-3..=1e3;
/// A spreadsheet would run a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// A CSV file of trees and props, with its models not yet read.
pub struct ObjectTable {
    /// Each name once, with the line on which it first stands.
    pub models: Vec<(String, u64)>,
    /// In the file's order.
    pub objects: Vec<ObjectRow>,
}

/// One object, as its file gives it.
#[derive(Debug, PartialEq)]
pub struct ObjectRow {
    /// For messages.
    pub line: u64,
    /// An index into the table's `models`.
    pub model: usize,
    /// Metres east.
    pub x: f64,
    /// Without one, it stands on the ground.
    pub y: Option<f64>,
    /// Metres south.
    pub z: f64,
    /// About +Y, anticlockwise seen from above.
    pub yaw_degrees: f64,
    /// 1 is the model's own size.
    pub scale: f64,
}

impl ObjectTable {
    /// An error names the file and the line.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, MAX_BYTES)?).with_context(|| format!("cannot read objects {}", path.display()))
    }

    /// One row, without a header. Its last two cells may be left out.
    pub fn of_row(row: &str) -> Result<Self> {
        let cells = row.split(',').count();
        ensure!(
            (4..=COLUMNS.len()).contains(&cells),
            "expected MODEL,X,Y,Z and perhaps YAW,SCALE; leave Y empty for the ground"
        );
        Self::parse(&format!("{}\n{row}{}", COLUMNS.join(","), ",".repeat(COLUMNS.len() - cells)))
    }

    /// From CSV with a header.
    pub fn parse(text: &str) -> Result<Self> {
        let table = Table::parse(text, &COLUMNS)?;
        let (mut models, mut objects, mut numbers) = (Vec::new(), Vec::new(), FxHashMap::default());
        for row in table.rows() {
            let typed = row.text(0);
            let name = typed.strip_prefix('\'').filter(|name| name.starts_with(FORMULA_STARTS)).unwrap_or(typed);
            ensure!(!name.is_empty(), "line {}: model is empty; fill it in or delete the row", row.line());
            if !numbers.contains_key(name) {
                numbers.insert(name.to_owned(), models.len());
                models.push((name.to_owned(), row.line()));
            }
            objects.push(ObjectRow::of(&row, numbers[name])?);
        }
        Ok(Self { models, objects })
    }

    /// A name that a spreadsheet would take for a formula gets a `'` before it, which reading takes off.
    pub fn write(&self, path: &Path) -> Result<()> {
        let cell = |name: &str| if name.starts_with(FORMULA_STARTS) { format!("'{name}") } else { name.to_owned() };
        let names = Vec::from_iter(self.models.iter().map(|(name, _)| cell(&printable(name.trim()))));
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS)?;
        for &ObjectRow { model, x, y, z, yaw_degrees, scale, .. } in &self.objects {
            writer.serialize((&names[model], x, y, z, yaw_degrees, scale))?;
        }
        write_file(path, &writer.into_inner()?)
    }
}

impl ObjectRow {
    fn of(row: &Row, model: usize) -> Result<Self> {
        let optional = |column| (!row.text(column).is_empty()).then(|| row.number(column)).transpose();
        let (x, y, z, scale) = (row.number(1)?, optional(2)?, row.number(3)?, optional(5)?.unwrap_or(1.0));
        let (line, farthest_m) = (row.line(), x.abs().max(z.abs()).max(y.unwrap_or(0.0).abs()));
        ensure!(
            farthest_m <= MAX_COORDINATE_M,
            "line {line}: too far away; keep coordinates within {MAX_COORDINATE_M:e} metres"
        );
        ensure!(SCALES.contains(&scale), "line {line}: scale is {scale}; keep it within {SCALES:?}");
        Ok(Self { line, model, x, y, z, yaw_degrees: optional(4)?.unwrap_or(0.0).rem_euclid(360.0), scale })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheets_table_is_read_with_its_gaps() {
        let table = ObjectTable::parse(
            "Park\n\nScale;Model;X;Y;Z;Yaw degrees\n1,5;oak;1;;2;-90\n;pine;3;4,5;5;\n2;oak;0;0;0;0",
        )
        .unwrap();
        assert_eq!(table.models, [("oak".to_owned(), 4), ("pine".to_owned(), 5)]);
        assert_eq!(
            table.objects[0],
            ObjectRow { line: 4, model: 0, x: 1.0, y: None, z: 2.0, yaw_degrees: 270.0, scale: 1.5 }
        );
        assert_eq!(
            table.objects[1],
            ObjectRow { line: 5, model: 1, x: 3.0, y: Some(4.5), z: 5.0, yaw_degrees: 0.0, scale: 1.0 }
        );
    }

    #[test]
    fn a_name_like_a_formula_is_written_as_text_and_read_back() {
        let (table, file) = (ObjectTable::of_row("=1+1,1.234,,2").unwrap(), tempfile::NamedTempFile::new().unwrap());
        table.write(file.path()).unwrap();
        assert!(std::fs::read_to_string(file.path()).unwrap().contains("\n'=1+1,"));
        let read = ObjectTable::read(file.path()).unwrap();
        assert_eq!((read.models, read.objects), (table.models, table.objects));
    }

    #[test]
    fn a_bad_row_is_named() {
        for row in [",1,2,3,0,1", "oak,,2,3,0,1", "oak,1,2,3,0,0", "oak,1e30,2,3,0,1", "oak,1,high,3,0,1"] {
            let error = ObjectTable::parse(&format!("model,x,y,z,yaw_degrees,scale\n{row}")).err().unwrap();
            assert!(error.to_string().starts_with("line 2: "), "{error}");
        }
    }

    #[test]
    fn fuzzed_tables_are_finite_or_refused() {
        let samples = [
            include_str!("../../assets/hamlet.csv"),
            "Trees\r\nModel;X;Z;Y;Yaw degrees;Scale\r\n\"oak\";1,5;2;3;90;1\r\npine;4;5;;;2\r\n",
        ];
        crate::fuzzing::fuzz_text(500, "a.csv", &samples, |text| {
            let is_finite = |row: &ObjectRow| {
                [row.x, row.y.unwrap_or(0.0), row.z, row.yaw_degrees, row.scale]
                    .iter()
                    .all(|it| (*it as f32).is_finite())
            };
            ObjectTable::parse(text).map(|table| assert!(table.objects.iter().all(is_finite)))
        });
    }
}

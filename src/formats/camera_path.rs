//! Camera paths: a table with one eye and one target a row.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::input::read_text;
use super::table::{MAX_TABLE_BYTES, Row, Table};

const COLUMNS: [&str; 6] = ["x", "y", "z", "target_x", "target_y", "target_z"];
const MAX_COORDINATE_M: f64 = 1e9;

/// Reads one or more rows of `x, y, z, target_x, target_y, target_z`, each with a direction to look in.
pub fn read_camera_path(path: &Path) -> Result<Vec<[f64; 6]>> {
    let text = read_text(path, MAX_TABLE_BYTES)?;
    parse(&text).with_context(|| format!("cannot read camera path {}", path.display()))
}

fn parse(text: &str) -> Result<Vec<[f64; 6]>> {
    let poses = Table::parse(text, &COLUMNS)?.rows().map(|row| pose(&row)).collect::<Result<Vec<_>>>()?;
    ensure!(!poses.is_empty(), "it has a header but no rows; add a row for each camera position");
    Ok(poses)
}

fn pose(row: &Row) -> Result<[f64; 6]> {
    let line = row.line();
    let mut pose = [0.0; 6];
    for (column, name) in COLUMNS.iter().enumerate() {
        let value = row.number(column)?;
        ensure!(
            value.abs() <= MAX_COORDINATE_M,
            "line {line}: {name} is {value:e}, too far away; keep coordinates within {MAX_COORDINATE_M:e} metres"
        );
        pose[column] = value;
    }
    ensure!(pose[..3] != pose[3..], "line {line}: the camera is at its own target; move one of them");
    Ok(pose)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{assert_refused, read_as};

    #[test]
    fn a_spreadsheets_unicode_text_is_read() {
        let text = "\u{FEFF}Target X\tTarget Y\tTarget Z\tFrame\tX\tY\tZ\r\n4\t5\t6,5\t0\t1\t2\t3\r\n";
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read_as("path.txt", &bytes, read_camera_path).unwrap(), [[1.0, 2.0, 3.0, 4.0, 5.0, 6.5]]);
    }

    #[test]
    fn six_bare_columns_are_in_the_standard_order() {
        assert_eq!(parse("1,2,3,4,5,6").unwrap(), [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]);
    }

    #[test]
    fn unusable_rows_are_refused() {
        for (rows, cause) in [
            ("", "no rows"),
            ("1,2,3,1,2,3", "line 2: the camera is at its own target"),
            ("1,2,3,4,5,6\n1,2e9,3,4,5,6", "line 3: y is 2e9"),
            ("1,2,NaN,4,5,6", "line 2: z is \"NaN\""),
        ] {
            let text = format!("{}\n{rows}", COLUMNS.join(","));
            assert_refused(read_as("path.csv", text.as_bytes(), read_camera_path), &["path.csv", cause]);
        }
    }

    #[test]
    fn fuzzed_paths_are_finite_or_refused() {
        crate::fuzzing::fuzz_text(300, "a.csv", &["1,2,3,4,5,6\n1.5,2,3,4,5,7\n"], |text| {
            let poses = crate::formats::testing::read_as("a.csv", text.as_bytes(), read_camera_path)?;
            assert!(poses.iter().flatten().all(|number| number.is_finite()));
            Ok(())
        });
    }
}

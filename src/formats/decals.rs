//! Decal tables: which picture is projected where.

use std::io::BufReader;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use glam::{DVec3, Vec3};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbaImage};

use super::input::{explain, open, read_text};
use super::output::printable;
use super::table::{MAX_TABLE_BYTES, Row, Table};

const COLUMNS: [&str; 12] = [
    "image",
    "x",
    "y",
    "z",
    "width",
    "length",
    "yaw_degrees",
    "pitch_degrees",
    "roll_degrees",
    "depth",
    "colour",
    "lux",
];
const NEEDED: [&str; 3] = ["image", "x", "z"];
const COORDINATES_M: RangeInclusive<f64> = -1e9..=1e9;
const SIZES_M: RangeInclusive<f64> = 0.01..=10_000.0;
const LUX: RangeInclusive<f64> = 0.0..=1e6;
const MAX_PICTURE_SIDE: u32 = 8192;

/// A CSV file of decals, with its pictures not yet read.
pub struct DecalTable {
    /// In the file's order.
    pub rows: Vec<DecalRow>,
}

/// One decal, as its file gives it.
#[derive(Debug, PartialEq)]
pub struct DecalRow {
    /// For messages.
    pub line: u64,
    /// A built-in picture's name, or a path from where the table lies.
    pub image: String,
    /// Metres east, of the middle of its box.
    pub x: f64,
    /// Without one, it lies on the ground.
    pub y: Option<f64>,
    /// Metres south.
    pub z: f64,
    /// Width, depth and length.
    pub size_m: Vec3,
    /// Yaw, pitch and roll.
    pub angles_degrees: Vec3,
    /// sRGB.
    pub colour: Option<[u8; 3]>,
    /// Makes it a pool of light.
    pub lux: Option<f32>,
}

impl DecalTable {
    /// An error names the file and the line.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, MAX_TABLE_BYTES)?)
            .with_context(|| format!("cannot read decals {}", path.display()))
    }

    /// One row, without a header. Its cells after z may be left out.
    pub fn of_row(row: &str) -> Result<Self> {
        let expected = "expected IMAGE,X,Y,Z and perhaps WIDTH,LENGTH,YAW,PITCH,ROLL,DEPTH,COLOUR,LUX; \
                        leave Y empty for the ground";
        ensure!(row.split(',').count() >= 4, expected);
        let table = Self::parse(&format!("{}\n{row}", COLUMNS.join(",")))?;
        ensure!(table.rows.len() == 1, expected);
        Ok(table)
    }

    /// From CSV with a header.
    pub fn parse(text: &str) -> Result<Self> {
        let table = Table::parse_needing(text, &COLUMNS, &NEEDED)?;
        Ok(Self { rows: table.rows().map(|row| DecalRow::of(&row)).collect::<Result<_>>()? })
    }
}

impl DecalRow {
    fn of(row: &Row) -> Result<Self> {
        let (line, image) = (row.line(), row.text(0).to_owned());
        ensure!(!image.is_empty(), "line {line}: image is empty; fill it in or delete the row");
        let check = |column: usize, value: f64, range: RangeInclusive<f64>| {
            let (name, least, most) = (COLUMNS[column], range.start(), range.end());
            ensure!(range.contains(&value), "line {line}: {name} is {value:?}; keep it between {least} and {most}");
            Ok(value)
        };
        let needed = |column| check(column, row.number(column)?, COORDINATES_M);
        let optional =
            |column, range| row.optional_number(column)?.map(|value| check(column, value, range)).transpose();
        let angle = |column| anyhow::Ok(row.optional_number(column)?.unwrap_or(0.0).rem_euclid(360.0));

        let (x, y, z) = (needed(1)?, optional(2, COORDINATES_M)?, needed(3)?);
        let width = optional(4, SIZES_M)?.unwrap_or(2.0);
        let length = optional(5, SIZES_M)?.unwrap_or(width);
        let angles_degrees = DVec3::new(angle(6)?, angle(7)?, angle(8)?).as_vec3();
        let depth = optional(9, SIZES_M)?.unwrap_or((width.max(length) / 2.0).max(0.5));
        let colour = Some(row.text(10)).filter(|text| !text.is_empty()).map(|text| colour(text, line)).transpose()?;
        let lux = optional(11, LUX)?.map(|lux| lux as f32);
        let size_m = DVec3::new(width, depth, length).as_vec3();
        Ok(Self { line, image, x, y, z, size_m, angles_degrees, colour, lux })
    }
}

fn colour(text: &str, line: u64) -> Result<[u8; 3]> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    ensure!(
        digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
        "line {line}: colour is {:?}; write six hexadecimal digits such as #ff8800",
        String::from_iter(text.chars().take(40))
    );
    let [_, rgb @ ..] = u32::from_str_radix(digits, 16)?.to_be_bytes();
    Ok(rgb)
}

/// Upright, even if a camera saved it on its side.
pub fn read_decal_picture(path: &Path) -> Result<RgbaImage> {
    decode(path).with_context(|| format!("cannot read picture {}", printable(&path.to_string_lossy())))
}

fn decode(path: &Path) -> Result<RgbaImage> {
    let undecodable = |error: ImageError| {
        let cause = printable(error.to_string().trim());
        anyhow!("it cannot be decoded ({cause}); save it as PNG, JPEG, TIFF, TGA, BMP or WebP")
    };
    let mut reader = ImageReader::new(BufReader::new(open(path)?));
    // TGA has no signature.
    if let Ok(format) = ImageFormat::from_path(path) {
        reader.set_format(format);
    }
    let mut decoder = reader.with_guessed_format().map_err(explain)?.into_decoder().map_err(undecodable)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        width.min(height) > 0 && width.max(height) <= MAX_PICTURE_SIDE,
        "it is {width}x{height}; resize it to between 1 and {MAX_PICTURE_SIDE} a side"
    );
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(undecodable)?;
    picture.apply_orientation(orientation);
    Ok(picture.into_rgba8())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::testing::{assert_refused, read_as};

    #[test]
    fn a_spreadsheets_table_reads_like_the_typed_row() {
        let text =
            "\u{FEFF}Yard\r\n\r\nZ;Color;Image;Note;X (m);Width;Yaw Degrees\r\n;;\r\n2;FF8000;ring;a;1,5;3;-90\r\n";
        let saved = read_as("a.csv", text.as_bytes(), DecalTable::read).unwrap();
        let typed = DecalTable::of_row("ring,1.5,,2,3,3,270,0,0,1.5,#ff8000").unwrap().rows.remove(0);
        assert_eq!(typed.colour, Some([255, 128, 0]));
        assert_eq!(saved.rows, [DecalRow { line: 5, ..typed }]);
    }

    #[test]
    fn sizes_left_out_follow_from_those_given() {
        for (cells, size_m) in [("", [2.0, 1.0, 2.0]), (",0.2", [0.2, 0.5, 0.2]), (",,9", [2.0, 4.5, 9.0])] {
            assert_eq!(DecalTable::of_row(&format!("disc,0,,0{cells}")).unwrap().rows[0].size_m, size_m.into());
        }
    }

    #[test]
    fn faults_name_their_line_and_cause() {
        for (text, phrase) in [
            ("image,x,y\na,1,2", "line 1: the header lacks z"),
            ("image,x,z,yaw\na,1,2,3", "name it yaw_degrees"),
            ("image,x,z,Width (ft)\na,1,2,3", "name it width"),
            ("image,x,z\n,1,2", "line 2: image is empty"),
            ("image,x,z\na,1", "line 2: z is empty"),
            ("image,x,z\na,1,5,2", "line 2: it has 4 cells"),
            ("image,x,z\na,1e300,2", "line 2: x is 1e300"),
            ("image,x,z,depth\na,1,2,0", "between 0.01 and 10000"),
            ("image,x,z,colour\na,1,2,+12345", "line 2: colour"),
            ("image,x,z,lux\na,1,2,-1", "line 2: lux"),
        ] {
            assert_refused(DecalTable::parse(text), &[phrase]);
        }
        for row in ["ring,1,2", ",,,", "ring,1,,2\nring,1,,2"] {
            assert_refused(DecalTable::of_row(row), &["IMAGE,X,Y,Z"]);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(128))]

        #[test]
        fn no_row_panics(row in "a,1,,2(,[-0-9.e#fé\"]{0,6}){0,10}") {
            let _ = DecalTable::of_row(&row);
        }
    }

    #[test]
    fn fuzzed_tables_are_read_or_refused() {
        crate::fuzzing::fuzz_text(500, "a.csv", &[include_str!("../../assets/hamlet-decals.csv")], DecalTable::parse);
    }
}

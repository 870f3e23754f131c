//! ESRI ASCII grids: a header of keywords, then numbers (<https://gdal.org/drivers/raster/aaigrid.html>).

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use glam::DVec2;

use super::geo::GeoKeys;
use super::limits::{check_claim, too_little_data};
use super::{Coding, Data, Georeference, Heightmap, Real, Rows, SampleType};
use crate::formats::input::{self, explain, read_text};
use crate::formats::printable;

const KEYWORDS: [&str; 10] =
    ["ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize", "dx", "dy", "nodata_value"];
/// Enough for the largest `f64` written out in full.
const MAX_WORD_BYTES: usize = 400;
const MAX_PRJ_BYTES: u64 = 1 << 15;

/// The words of a file, whose lines may be of any length.
struct Words {
    reader: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    /// Empty at the end of the file.
    word: Vec<u8>,
    line: u64,
}

pub fn open(path: &Path, file_bytes: u64) -> Result<Heightmap> {
    let (header, _) = read_header(path)?;
    let get = |keyword: &str| header.get(keyword).copied();
    let side = |keyword| {
        let side = get(keyword).filter(|side| side.fract() == 0.0);
        side.with_context(|| format!("its header has no whole number for {keyword}; export it as an ESRI ASCII grid"))
    };
    let size = [side("ncols")? as u32, side("nrows")? as u32];
    check_claim(size, file_bytes, 0.5)?;

    let step = get("dx").zip(get("dy")).or(get("cellsize").map(|size| (size, size))).map(DVec2::from);
    let step = step.filter(|step| step.is_finite() && step.min_element() > 0.0);
    let step = step.context("its header has no cellsize above zero; add one")?;
    let edge = |corner, centre, step: f64| get(corner).or(get(centre).map(|at| at - step / 2.0)).unwrap_or_default();
    let (west, south) = (edge("xllcorner", "xllcenter", step.x), edge("yllcorner", "yllcenter", step.y));
    let origin = DVec2::new(west, south + step.y * f64::from(size[1]));

    let prj = ["prj", "PRJ"].into_iter().find_map(|end| read_text(&path.with_extension(end), MAX_PRJ_BYTES).ok());
    let keys = prj.and_then(|text| GeoKeys::of_wkt(text.trim())).unwrap_or_default();
    let map = Heightmap::new(size, Coding::metres(SampleType::Float(32), get("nodata_value")), Data::Ascii)?;
    Ok(Heightmap { georeference: Some(Georeference::upright(keys, origin, step)), ..map })
}

pub fn rows<T: Real>(map: &Heightmap) -> Result<Rows<'_, T>> {
    let ((_, mut words), width, height) = (read_header(&map.files[0])?, map.width, map.height);
    Ok(Box::new(move |first, out| {
        for value in out.iter_mut() {
            ensure!(!words.word.is_empty(), too_little_data(width, height));
            *value = T::of((words.take_number()? as f32).into());
        }
        ensure!(
            first + out.len() / width < height || words.word.is_empty(),
            "line {}: it has more than the {width}x{height} values that its header claims; correct ncols and nrows",
            words.line
        );
        Ok(())
    }))
}

/// Leaves the words at the first sample.
fn read_header(path: &Path) -> Result<(HashMap<&'static str, f64>, Words)> {
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(input::open(path)?);
    let mut words = Words { reader: BufReader::with_capacity(1 << 16, text), word: Vec::new(), line: 1 };
    let mut header = HashMap::new();
    words.advance()?;
    while let Some(keyword) = KEYWORDS.into_iter().find(|keyword| words.word.eq_ignore_ascii_case(keyword.as_bytes())) {
        words.advance()?;
        header.insert(keyword, words.take_number()?);
    }
    Ok((header, words))
}

impl Words {
    fn advance(&mut self) -> Result<()> {
        // MS-DOS ended text with Ctrl-Z.
        let is_space = |byte: &&u8| byte.is_ascii_whitespace() || **byte == 0x1A;
        self.word.clear();
        loop {
            let buffer = self.reader.fill_buf().map_err(explain)?;
            let spaces = if self.word.is_empty() { buffer.iter().take_while(is_space).count() } else { 0 };
            let end = spaces + buffer[spaces..].iter().take_while(|byte| !is_space(byte)).count();
            self.line += buffer[..spaces].iter().filter(|&&byte| byte == b'\n').count() as u64;
            self.word.extend(&buffer[spaces..end]);
            let is_whole = buffer.is_empty() || end < buffer.len();
            self.reader.consume(end);
            if is_whole || self.word.len() > MAX_WORD_BYTES {
                return Ok(());
            }
        }
    }

    /// Some exporters follow the locale and write a decimal comma. None groups thousands.
    fn take_number(&mut self) -> Result<f64> {
        let text = str::from_utf8(&self.word).unwrap_or_default();
        let with_comma = || text.replace(',', ".").parse().ok().filter(|_| !text.ends_with(','));
        let void = || text.eq_ignore_ascii_case("null").then_some(f64::NAN);
        let number = text.parse().ok().or_else(with_comma).or_else(void).ok_or_else(|| {
            let start: String = String::from_utf8_lossy(&self.word).chars().take(24).collect();
            anyhow!(
                "line {}: \"{}\" is not a number; use only numbers, with spaces between",
                self.line,
                printable(&start)
            )
        })?;
        self.advance()?;
        Ok(number)
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::heightmap::tests::read;
    use crate::formats::testing::{assert_refused, read_as};

    const GRID: &str = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5100000\ncellsize 2.5\nNODATA_value -9999.9\n\
                        1.5 2 -9999.9\n4 5 6e1\n";

    #[test]
    fn every_spelling_reads_the_same() {
        let utf16 = Vec::from_iter(format!("\u{FEFF}{GRID}").encode_utf16().flat_map(u16::to_le_bytes));
        let texts = [
            GRID.to_uppercase().replace('\n', "\r\n"),
            GRID.replace(['\n', ' '], " \t"),
            GRID.replace('.', ","),
            GRID.replace("-9999.9", "nan").replace("cellsize 2.5", "dx 2.5 dy 2.5").replace("corner", "center"),
            format!("\u{FEFF}{}", GRID.trim()),
        ];
        for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
            let map = read_as("a.asc", &bytes, read).unwrap();
            assert_eq!(
                format!("{:?} {:?}", map.samples, map.spacing),
                "[1.5, 2.0, NaN, 4.0, 5.0, 60.0] Some([2.5, 2.5])"
            );
        }
    }

    #[test]
    fn faults_are_named() {
        for (from, to, cause) in [
            ("nrows 2", "nrows 3", "too little data"),
            ("nrows 2", "nrows 60000", "too little data"),
            ("ncols 3", "ncols 2", "more than the 2x2"),
            ("ncols 3", "", "ncols"),
            ("2.5", "0", "cellsize"),
            ("4 5", "4 five", "line 8: \"five\""),
        ] {
            assert_refused(read_as("a.asc", GRID.replace(from, to).as_bytes(), read), &["a.asc", cause]);
        }
    }

    #[test]
    fn a_prj_gives_the_unit_and_the_place() {
        let with_prj = |wkt: &str| {
            let write_and_read = |path: &std::path::Path| {
                std::fs::write(path.with_extension("prj"), wkt)?;
                read(path)
            };
            read_as("a.asc", GRID.as_bytes(), write_and_read).unwrap()
        };
        let utm = with_prj(r#"PROJCS["WGS_1984_UTM_Zone_32N",GEOGCS["",UNIT["Degree",0.01745]],UNIT["Meter",1.0]]"#);
        assert_eq!(utm.place.unwrap().map(|degrees| (degrees * 100.0).round()), [4605.0, 900.0]);
        assert_eq!(with_prj(r#"PROJCS["Local",UNIT["Foot",0.3048]]"#).spacing, Some([0.762; 2]));
    }
}

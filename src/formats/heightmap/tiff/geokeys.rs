//! What a GeoTIFF's keys say about its units.
//!
//! Key numbers are from the OGC GeoTIFF 1.1 standard. Unit and coordinate system codes are from the EPSG dataset.

use anyhow::Result;
use tiff::tags::Tag;

use super::{Decoder, doubles, integers, text};

pub const FOOT_M: f64 = 0.3048;
pub const US_SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;

const MODEL_TYPE: u64 = 1024;
const GEODETIC_CRS: u64 = 2048;
const ANGULAR_UNITS: u64 = 2054;
const PROJECTED_CRS: u64 = 3072;
const LINEAR_UNITS: u64 = 3076;
const LINEAR_UNIT_SIZE: u64 = 3077;
const VERTICAL_CRS: u64 = 4096;
const VERTICAL_UNITS: u64 = 4099;

/// What the horizontal coordinates measure.
pub enum Coordinates {
    Geographic { unit_rad: f64 },
    WebMercator,
    Projected { unit_m: f64 },
}

pub struct GeoKeys {
    /// Four numbers of header, then for each key its id, the tag that holds it, a count, and a value or an index.
    directory: Vec<u64>,
    doubles: Vec<f64>,
    /// The names of the coordinate systems, in lower case.
    citations: String,
}

impl GeoKeys {
    pub fn read(decoder: &mut Decoder) -> Result<Self> {
        Ok(Self {
            directory: integers(decoder, Tag::GeoKeyDirectoryTag)?,
            doubles: doubles(decoder, Tag::GeoDoubleParamsTag)?,
            citations: text(decoder, Tag::GeoAsciiParamsTag)?.to_lowercase().replace(['_', '-'], " "),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.directory.len() <= 4
    }

    pub fn coordinates(&self) -> Option<Coordinates> {
        let projection = self.code(PROJECTED_CRS);
        let is_geographic = match self.code(MODEL_TYPE) {
            Some(1) => false,
            Some(2) => true,
            _ if projection.is_some() || self.code(LINEAR_UNITS).is_some() => false,
            _ => self.code(GEODETIC_CRS).map(|_| true)?,
        };
        // Esri's software has no code for Web Mercator, only names.
        let names = ["pseudo mercator", "web mercator", "mercator auxiliary sphere", "popular visualisation"];
        Some(if is_geographic {
            Coordinates::Geographic { unit_rad: self.angular_unit_rad() }
        } else if matches!(projection, Some(3857 | 3785)) || names.iter().any(|name| self.citations.contains(name)) {
            Coordinates::WebMercator
        } else {
            Coordinates::Projected { unit_m: self.stated_linear_unit_m().unwrap_or_else(|| self.implied_unit_m()) }
        })
    }

    pub fn has_vertical_crs(&self) -> bool {
        self.code(VERTICAL_CRS).is_some()
    }

    pub fn vertical_unit_m(&self) -> Option<f64> {
        self.code(VERTICAL_UNITS).and_then(unit_m).or(match self.code(VERTICAL_CRS) {
            Some(5702 | 6360 | 8052 | 10919) => Some(US_SURVEY_FOOT_M),
            Some(5754 | 6130..=6132 | 8050 | 8228) => Some(FOOT_M),
            _ => None,
        })
    }

    fn angular_unit_rad(&self) -> f64 {
        match self.code(ANGULAR_UNITS) {
            Some(9101) => 1.0,
            Some(9103) => f64::to_radians(1.0 / 60.0),
            Some(9104) => f64::to_radians(1.0 / 3600.0),
            Some(9105 | 9106) => f64::to_radians(0.9),
            _ => f64::to_radians(1.0),
        }
    }

    fn stated_linear_unit_m(&self) -> Option<f64> {
        self.code(LINEAR_UNITS).and_then(unit_m).or_else(|| {
            let index = self.entry(LINEAR_UNIT_SIZE, Tag::GeoDoubleParamsTag.to_u16().into())?;
            self.doubles.get(index as usize).copied()
        })
    }

    /// GeoTIFF 1.1 leaves the unit to the EPSG code. The name, `horizontal + vertical`, saves carrying that dataset.
    fn implied_unit_m(&self) -> f64 {
        let name = self.citations.split(['+', '|']).next().unwrap_or_default();
        let is_nad27_state_plane = matches!(self.code(PROJECTED_CRS), Some(26729..=26813 | 32001..=32058));
        if name.contains("(ftus)") || is_nad27_state_plane {
            US_SURVEY_FOOT_M
        } else if name.contains("(ft)") {
            FOOT_M
        } else {
            1.0
        }
    }

    /// Zero means undefined.
    fn code(&self, key: u64) -> Option<u64> {
        self.entry(key, 0).filter(|&code| code != 0)
    }

    fn entry(&self, key: u64, location: u64) -> Option<u64> {
        let mut entries = self.directory.as_chunks::<4>().0.iter().skip(1);
        entries.find(|entry| entry[..2] == [key, location]).map(|entry| entry[3])
    }
}

fn unit_m(code: u64) -> Option<f64> {
    match code {
        9001 => Some(1.0),
        // Clarke's foot, 9005, is within ten parts in a million of the international one.
        9002 | 9005 => Some(FOOT_M),
        9003 => Some(US_SURVEY_FOOT_M),
        9036 => Some(1000.0),
        _ => None,
    }
}

//! From a TIFF's stored values to heights and voids.

use anyhow::Result;
use tiff::tags::Tag;

use super::gdal::Band;
use super::georeference::Georeference;
use super::{Decoder, integer};
use crate::formats::heightmap::Units;

/// Many files mark voids with -32767, -32768 or ±3.4e38 and never declare it. No ground lies that deep or high.
const TOO_DEEP: f64 = -32_767.0;
const TOO_HIGH: f64 = 1e9;

pub struct Heights {
    pub units: Units,
    nodata: Option<f64>,
    /// The decoder subtracts the values of a white-is-zero image from this, which is wrong for elevations.
    inverted_from: Option<f64>,
    scale: f64,
    offset: f64,
    /// How many of the file's units make a metre, or make 1 when normalized.
    divisor: f64,
}

impl Heights {
    pub fn read(decoder: &mut Decoder, georeference: Option<&Georeference>) -> Result<Self> {
        let band = Band::read(decoder)?;
        let bits = integer(decoder, Tag::BitsPerSample)?.unwrap_or(1) as i32;
        let format = integer(decoder, Tag::SampleFormat)?;
        let (is_signed, is_float) = (format == Some(2), format == Some(3));
        let white = if is_float { 1.0 } else { 2.0_f64.powi(bits - i32::from(is_signed)) - 1.0 };
        let nodata = match band.nodata {
            // The tag is decimal text, and the samples hold it rounded.
            Some(nodata) if is_float && bits == 32 => Some(f64::from(nodata as f32)),
            nodata => nodata,
        };

        let (scale, offset) = match (band.scale, band.offset) {
            (None, None) => georeference.and_then(Georeference::z_scale_and_offset).unwrap_or((1.0, 0.0)),
            (scale, offset) => (scale.unwrap_or(1.0), offset.unwrap_or(0.0)),
        };
        let unit_m = band.unit_m.or_else(|| georeference?.keys.vertical_unit_m());
        if !is_float && georeference.is_none() && unit_m.is_none() && (scale, offset) == (1.0, 0.0) {
            let nodata = nodata.or((is_signed && bits == 16).then_some(i16::MIN.into()));
            return Ok(Self { units: Units::Normalized, nodata, inverted_from: None, scale, offset, divisor: white });
        }
        let inverted_from = (integer(decoder, Tag::PhotometricInterpretation)? == Some(0)).then_some(white);
        Ok(Self { units: Units::Metres, nodata, inverted_from, scale, offset, divisor: 1.0 / unit_m.unwrap_or(1.0) })
    }

    pub fn of(&self, decoded: f64) -> f32 {
        self.of_stored(self.inverted_from.map_or(decoded, |white| white - decoded))
    }

    pub fn of_missing_chunk(&self) -> f32 {
        self.of_stored(self.nodata.unwrap_or(0.0))
    }

    fn of_stored(&self, stored: f64) -> f32 {
        let value = stored * self.scale + self.offset;
        let is_plausible = self.units == Units::Normalized || (TOO_DEEP < value && value < TOO_HIGH);
        if is_plausible && Some(stored) != self.nodata { (value / self.divisor) as f32 } else { f32::NAN }
    }
}

//! Whether a TIFF holds elevations or is only an image, and in what unit.

use anyhow::Result;

use super::Decoder;
use super::gdal::Band;
use super::georeference::GeoTags;
use crate::formats::heightmap::{Coding, Encoding, SampleType};

pub fn read(
    decoder: &mut Decoder,
    sample: SampleType,
    tags: Option<&GeoTags>,
    encoding: Option<Encoding>,
) -> Result<Coding> {
    if encoding.is_some() {
        return Ok(Coding::plain(sample, encoding));
    }
    let band = Band::read(decoder)?;
    let (scale, offset) = match (band.scale, band.offset) {
        (None, None) => tags.and_then(GeoTags::z_scale_and_offset).unwrap_or((1.0, 0.0)),
        (scale, offset) => (scale.unwrap_or(1.0), offset.unwrap_or(0.0)),
    };
    let unit_m = band.unit_m.or_else(|| tags?.keys.vertical_unit_m());
    let metres = Coding { scale, offset, unit_m, ..Coding::metres(sample, band.nodata) };
    if tags.is_some() || unit_m.is_some() || (scale, offset) != (1.0, 0.0) {
        return Ok(metres);
    }
    let nodata = metres.nodata.or((sample == SampleType::Signed(16)).then_some(i16::MIN.into()));
    Ok(Coding { nodata, ..Coding::plain(sample, None) })
}

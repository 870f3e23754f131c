//! The two private tags in which GDAL describes a band (<https://gdal.org/drivers/raster/gtiff.html>).

use anyhow::{Context, Result};
use tiff::tags::Tag;

use super::{Decoder, text};
use crate::formats::heightmap::Coding;
use crate::formats::heightmap::geo::{FOOT_M, US_SURVEY_FOOT_M};

pub const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// What the file says about its first band.
pub struct Band {
    pub nodata: Option<f64>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    pub unit_m: Option<f64>,
}

impl Band {
    pub fn read(decoder: &mut Decoder) -> Result<Self> {
        let (nodata, xml) = (text(decoder, Tag::GdalNodata)?, text(decoder, GDAL_METADATA)?);
        let (nodata, xml) = (String::from_utf8_lossy(&nodata), String::from_utf8_lossy(&xml));
        let number = |role| {
            let parse = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
            let fault = || format!("its GDAL {role} is not a number; set it with gdal_edit -{role}");
            item(&xml, role).map(|text| parse(text).with_context(fault)).transpose()
        };
        Ok(Self {
            // What does not parse is a spelling of NaN or infinity, such as `-1.#IND`, and those are voids anyway.
            nodata: nodata.trim().replace(',', ".").parse().ok(),
            scale: number("scale")?,
            offset: number("offset")?,
            unit_m: item(&xml, "unittype").and_then(unit_m),
        })
    }
}

/// The metadata that gives a band this scale, offset and unit, unless they go without saying.
pub fn metadata(coding: &Coding) -> Option<String> {
    let item = |role: &str, value: String| {
        format!(r#"<Item name="{}" sample="0" role="{role}">{value}</Item>"#, role.to_uppercase())
    };
    let mut items = String::new();
    if (coding.scale, coding.offset) != (1.0, 0.0) {
        items += &(item("offset", coding.offset.to_string()) + &item("scale", coding.scale.to_string()));
    }
    let names = ["metre", "centimetre", "foot", "US survey foot"];
    items
        .extend(names.into_iter().find(|name| unit_m(name) == coding.unit_m).map(|name| item("unittype", name.into())));
    (!items.is_empty()).then(|| format!("<GDALMetadata>{items}</GDALMetadata>"))
}

/// The text of `<Item name="SCALE" sample="0" role="scale">0.1</Item>`. The list is flat, so it needs no XML parser.
fn item<'a>(xml: &'a str, role: &str) -> Option<&'a str> {
    xml.split("<Item").skip(1).find_map(|item| {
        let (attributes, rest) = item.split_once('>')?;
        let attributes = attributes.replace('\'', "\"");
        let is_first_band = attributes.contains("sample=\"0\"") || !attributes.contains("sample=");
        (is_first_band && attributes.contains(&format!("role=\"{role}\""))).then_some(rest.split_once('<')?.0.trim())
    })
}

/// The unit is free text.
fn unit_m(name: &str) -> Option<f64> {
    let name: String = name.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    match name.as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => Some(1.0),
        "cm" | "centimetre" | "centimetres" | "centimeter" | "centimeters" => Some(0.01),
        "ft" | "foot" | "feet" | "internationalfoot" | "internationalfeet" => Some(FOOT_M),
        "ftus" | "usft" | "footus" | "ussurveyfoot" | "ussurveyfeet" => Some(US_SURVEY_FOOT_M),
        _ => None,
    }
}

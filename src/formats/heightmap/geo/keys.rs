//! A coordinate system, held as GeoTIFF keys whatever format it came from.
//!
//! Key numbers are from the OGC GeoTIFF 1.1 standard. Unit and coordinate system codes are from the EPSG dataset.

pub const FOOT_M: f64 = 0.3048;
pub const US_SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEODETIC_CRS: u16 = 2048;
const ANGULAR_UNITS: u16 = 2054;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const LINEAR_UNITS: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;

const USER_DEFINED: u16 = 32_767;
const PIXEL_IS_POINT: [u16; 4] = [RASTER_TYPE, 0, 1, 2];
/// The tags that hold a key's numbers or text.
const IN_DOUBLES: u16 = 34_736;
const IN_TEXT: u16 = 34_737;

/// What the horizontal coordinates measure.
#[derive(PartialEq)]
pub enum Coordinates {
    Geographic { unit_rad: f64 },
    WebMercator,
    Projected { unit_m: f64 },
}

/// A GeoTIFF's coordinate system as its three tags hold it, so that it can be written back.
#[derive(Clone, Default)]
pub struct GeoKeys {
    /// Four numbers of header, then for each key its id, the tag that holds it, a count, and a value or an index.
    pub directory: Vec<u16>,
    /// The values of keys that are not integers.
    pub doubles: Vec<f64>,
    /// The names of the coordinate systems, in any encoding.
    pub text: Vec<u8>,
}

impl GeoKeys {
    /// Degrees, in a grid whose coordinates are those of its samples.
    pub fn wgs84_points() -> Self {
        Self::of_entries(&[[MODEL_TYPE, 0, 1, 2], PIXEL_IS_POINT, [GEODETIC_CRS, 0, 1, 4326]])
    }

    /// Metres, in such a grid.
    pub fn local_points() -> Self {
        Self::of_entries(&[PIXEL_IS_POINT, [LINEAR_UNITS, 0, 1, 9001]])
    }

    /// From the well-known text of a `.prj` file. It is carried whole in a citation, as Esri does and GDAL reads.
    pub fn of_wkt(wkt: &str) -> Option<Self> {
        let text = format!("ESRI PE String = {wkt}|").into_bytes();
        let citation = [PROJECTED_CITATION, IN_TEXT, text.len().try_into().ok()?, 0];
        let [second, third] = if wkt.starts_with("GEOGCS") {
            [[GEODETIC_CRS, 0, 1, USER_DEFINED], citation]
        } else {
            // The projection's unit comes after that of its datum, and before any vertical system's.
            let unit = wkt.strip_prefix("PROJCS")?.split("VERTCS").next()?.rsplit_once("UNIT[")?.1;
            let size_m: f64 = unit.split([',', ']']).nth(1)?.trim().parse().ok()?;
            let code = (9001..=9036).find(|&code| unit_m(code).is_some_and(|unit_m| (unit_m - size_m).abs() < 1e-7))?;
            [citation, [LINEAR_UNITS, 0, 1, code]]
        };
        Some(Self { text, ..Self::of_entries(&[[MODEL_TYPE, 0, 1, USER_DEFINED], second, third]) })
    }

    fn of_entries(entries: &[[u16; 4]]) -> Self {
        Self { directory: [&[1, 1, 0, entries.len() as u16], entries.as_flattened()].concat(), ..Self::default() }
    }

    /// Without the keys of the vertical system.
    pub fn horizontal(self) -> Self {
        let entries = Vec::from_iter(self.entries().filter(|entry| entry[0] < VERTICAL_CRS));
        Self { directory: Self::of_entries(&entries).directory, ..self }
    }

    /// Whether the directory has only its header.
    pub fn is_empty(&self) -> bool {
        self.directory.len() <= 4
    }

    /// Whether raster (0, 0) is the first sample, and not the corner of its cell.
    pub fn pixel_is_point(&self) -> bool {
        self.entries().any(|entry| entry == PIXEL_IS_POINT)
    }

    /// Writers describe one system in many ways, so only what both of them state is compared.
    pub fn may_be_the_same_system(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_none_or(|(a, b)| a == b)
        }
        agree(self.coordinates(), other.coordinates())
            && agree(self.code(PROJECTED_CRS), other.code(PROJECTED_CRS))
            && agree(self.utm_zone(), other.utm_zone())
    }

    /// Negative in the south.
    pub fn utm_zone(&self) -> Option<i32> {
        match self.code(PROJECTED_CRS).map(i32::from) {
            // On WGS 84, NAD27, NAD83 and ETRS89.
            Some(code @ (32601..=32660 | 26701..=26722 | 26901..=26923 | 25828..=25838)) => Some(code % 100),
            Some(code @ 32701..=32760) => Some(32700 - code),
            _ => {
                let citations = self.citations();
                let rest = citations.split_once("utm zone ")?.1;
                let (zone, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
                let sign = if after.trim_start_matches([' ', ',']).starts_with('s') { -1 } else { 1 };
                Some(sign * i32::from(zone.parse::<u8>().ok()?))
            }
        }
    }

    /// Angles or lengths, if the keys tell which.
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
        } else if matches!(projection, Some(3857 | 3785)) || names.iter().any(|name| self.citations().contains(name)) {
            Coordinates::WebMercator
        } else {
            Coordinates::Projected { unit_m: self.stated_linear_unit_m().unwrap_or_else(|| self.implied_unit_m()) }
        })
    }

    /// Whether they name what heights are measured from.
    pub fn has_vertical_crs(&self) -> bool {
        self.code(VERTICAL_CRS).is_some()
    }

    /// Metres in a unit of height, if the keys state or imply it.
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
            let index = self.entry(LINEAR_UNIT_SIZE, IN_DOUBLES)?;
            self.doubles.get(usize::from(index)).copied()
        })
    }

    /// GeoTIFF 1.1 leaves the unit to the EPSG code. The name, `horizontal + vertical`, saves carrying that dataset.
    fn implied_unit_m(&self) -> f64 {
        let citations = self.citations();
        let name = citations.split(['+', '|']).next().unwrap_or_default();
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
    fn code(&self, key: u16) -> Option<u16> {
        self.entry(key, 0).filter(|&code| code != 0)
    }

    fn entry(&self, key: u16, location: u16) -> Option<u16> {
        self.entries().find(|entry| entry[..2] == [key, location]).map(|entry| entry[3])
    }

    fn entries(&self) -> impl Iterator<Item = [u16; 4]> {
        self.directory.as_chunks().0.iter().copied().skip(1)
    }

    fn citations(&self) -> String {
        String::from_utf8_lossy(&self.text).to_lowercase().replace(['_', '-'], " ")
    }
}

fn unit_m(code: u16) -> Option<f64> {
    match code {
        9001 => Some(1.0),
        // Clarke's foot, 9005, is within ten parts in a million of the international one.
        9002 | 9005 => Some(FOOT_M),
        9003 => Some(US_SURVEY_FOOT_M),
        9036 => Some(1000.0),
        _ => None,
    }
}

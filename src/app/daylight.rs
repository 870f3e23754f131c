//! Where the sun, the moon and the stars stand: as the user has put the sun, or by the clock.

use std::fmt;

use super::scene_options::SceneOptions;
use super::warn;
use crate::render::Shot;
use crate::world::almanac::{Almanac, Moment, Place, SECONDS_PER_DAY, Time};
use crate::world::{Setting, Sun, World};

const ALPS: Place = Place { latitude_degrees: 46.5, longitude_degrees: 8.0 };
/// Where the day begins if no time is given: an afternoon, by the sun, before a moonlit night.
const FIRST_DAY: &str = "2027-09-12T16:00Z";

#[derive(Clone, Copy)]
pub struct Daylight {
    /// While there is one, the clock has no say.
    pub sun: Option<Sun>,
    pub moment: Moment,
    pub place: Place,
}

impl Daylight {
    /// It stays as it is in whatever `setting` leaves open.
    pub fn under(self, setting: &Setting) -> Self {
        Self {
            sun: setting.sun.or(self.sun.filter(|_| setting.moment.is_none())),
            moment: setting.moment.unwrap_or(self.moment),
            place: setting.place.unwrap_or(self.place),
        }
    }

    /// The options are in the world's setting already, but for those that move the sun.
    pub fn new(options: &SceneOptions, World { heights, setting, .. }: &World) -> Self {
        let of_map =
            heights.place().map(|[latitude_degrees, longitude_degrees]| Place { latitude_degrees, longitude_degrees });
        let place = setting.place.or(of_map).unwrap_or(ALPS);
        let hours_east = ((place.longitude_degrees + 180.0).rem_euclid(360.0) - 180.0) / 15.0;
        if options.time.is_some_and(|time| !time.has_offset()) && hours_east.abs() > 2.0 {
            warn(&format!(
                "the time has no offset, so it is UTC; for the time of day there, add about {:+03.0}:00",
                hours_east
            ));
        }
        if options.time.is_some() && setting.place.or(of_map).is_none() && !heights.files().is_empty() {
            warn("the map does not tell where it lies, so the sky is that of the Alps; give --place LAT,LON");
        }
        let first_day = || FIRST_DAY.parse::<Time>().expect("it is a time").moment().later(-3600.0 * hours_east);
        let has_clock = options.day_length.is_some() || (setting.moment.is_some() && options.sun_step.is_none());
        let sun = setting.sun.or((!has_clock).then(Sun::default));
        Self { sun, moment: setting.moment.unwrap_or_else(first_day), place }
    }

    /// By the clock, so many days later.
    pub fn after(self, days: f64) -> Self {
        Self { sun: None, moment: self.moment.later(days * SECONDS_PER_DAY), ..self }
    }

    pub fn sun(&self) -> Sun {
        self.sun.unwrap_or_else(|| Almanac::new(self.moment, self.place).sun)
    }

    pub fn over(&self, shot: Shot) -> Shot {
        match self.sun {
            Some(sun) => Shot { sun, ..shot },
            None => {
                let Almanac { sun, moon, world_from_stars } = Almanac::new(self.moment, self.place);
                Shot { sun, moon: Some(moon), world_from_stars, ..shot }
            }
        }
    }
}

/// As `--sun` or `--time` takes it.
impl fmt::Display for Daylight {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.sun {
            Some(Sun { azimuth_degrees, elevation_degrees }) => {
                write!(f, "sun {azimuth_degrees:.0},{elevation_degrees:.0}")
            }
            None => write!(f, "time {}", self.moment),
        }
    }
}

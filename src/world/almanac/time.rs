//! Dates and times, in the Gregorian calendar and without leap seconds.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;

/// Leap seconds are ignored.
pub const SECONDS_PER_DAY: f64 = 86_400.0;
const J2000: DateTime = civil::datetime(2000, 1, 1, 12, 0, 0, 0);
const EARLIEST: DateTime = civil::datetime(1, 1, 1, 0, 0, 0, 0);
const LATEST: DateTime = civil::datetime(9999, 12, 31, 23, 59, 59, 0);

/// An instant, in no time zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    utc_seconds_since_j2000: f64,
}

/// A moment as it was typed, in ISO 8601. With no offset it is in UTC, and a date alone means noon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    moment: Moment,
    has_offset: bool,
}

impl Moment {
    /// It stops at the ends of the years 1 to 9999.
    pub fn later(self, seconds: f64) -> Self {
        let [earliest, latest] = [EARLIEST, LATEST].map(|end| Self::utc(end).utc_seconds_since_j2000);
        let step = if seconds.is_nan() { 0.0 } else { seconds };
        Self { utc_seconds_since_j2000: (self.utc_seconds_since_j2000 + step).clamp(earliest, latest) }
    }

    /// Counted from noon UTC on 1 January 2000.
    pub fn of_seconds_since_j2000(seconds: f64) -> Self {
        Self { utc_seconds_since_j2000: 0.0 }.later(seconds)
    }

    /// Counted from noon UTC on 1 January 2000.
    pub fn seconds_since_j2000(self) -> f64 {
        self.utc_seconds_since_j2000
    }

    pub(super) fn days_since_j2000(self) -> f64 {
        self.utc_seconds_since_j2000 / SECONDS_PER_DAY
    }

    fn utc(clock: DateTime) -> Self {
        Self { utc_seconds_since_j2000: clock.duration_since(J2000).as_secs_f64() }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let since = SignedDuration::from_secs(self.utc_seconds_since_j2000.round() as i64);
        formatter.pad(&format!("{}Z", J2000.saturating_add(since)))
    }
}

impl Time {
    /// The instant that it names.
    pub fn moment(self) -> Moment {
        self.moment
    }

    /// `Z` counts as one.
    pub fn has_offset(self) -> bool {
        self.has_offset
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refusal =
            |cause: &str| format!("{cause}; write one such as 2025-06-21T18:30+02:00, 2025-06-21T16:30Z or 2025-06-21");
        let impossible = || refusal("this is not a date and time in the years 0001 to 9999");
        let pieces = Pieces::parse(text.trim()).map_err(|_| impossible())?;
        let offset = pieces.to_numeric_offset();
        if offset.is_none() && pieces.time_zone_annotation().is_some() {
            return Err(refusal("a time needs its offset from UTC, not the name of its zone"));
        }
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or(J2000.time()));
        let ahead = SignedDuration::from_secs(offset.map_or(0, |offset| offset.seconds().into()));
        let utc = clock.checked_sub(ahead).ok().filter(|&utc| utc >= EARLIEST).ok_or_else(impossible)?;
        Ok(Self { moment: Moment::utc(utc.min(LATEST)), has_offset: offset.is_some() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_its_moment_in_utc() {
        for (text, utc, has_offset) in [
            ("2025-06-21T18:30+02:00", "2025-06-21T16:30:00Z", true),
            (" 2025-06-21 23:30:15-0330 ", "2025-06-22T03:00:15Z", true),
            ("2025-06-21T18:30+02:00[Europe/Paris]", "2025-06-21T16:30:00Z", true),
            ("1969-07-20t20:17:39.8z", "1969-07-20T20:17:40Z", true),
            ("2025-06-21T18:30", "2025-06-21T18:30:00Z", false),
            ("2024-02-29", "2024-02-29T12:00:00Z", false),
            ("0001-01-01T00:00", "0001-01-01T00:00:00Z", false),
            ("9999-12-31T23:59:59.9", "9999-12-31T23:59:59Z", false),
        ] {
            let time: Time = text.parse().unwrap();
            assert_eq!((time.moment().to_string().as_str(), time.has_offset()), (utc, has_offset));
            assert_eq!(utc.parse::<Time>().unwrap().moment().to_string(), utc);
        }
    }

    #[test]
    fn other_text_is_refused_with_an_example() {
        let out_of_range = ["0000-06-01", "-000044-03-15", "9999-12-31T23:00-05:00", "2025-02-29", "2025-06-21T25:00"];
        for text in ["", "noon", "18:30", "21/06/2025", "2025-06-21T18:30[Europe/Paris]"].iter().chain(&out_of_range) {
            assert!(text.parse::<Time>().unwrap_err().contains("; write one such as 2025"), "{text}");
        }
    }

    #[test]
    fn time_passes_until_the_calendar_ends() {
        let later = |seconds| Moment::utc(J2000).later(seconds).to_string();
        assert_eq!(later(-43_201.0), "1999-12-31T23:59:59Z");
        assert_eq!(later(f64::INFINITY), "9999-12-31T23:59:59Z");
        assert_eq!(later(-1e300), "0001-01-01T00:00:00Z");
        assert_eq!(later(f64::NAN), "2000-01-01T12:00:00Z");
    }

    #[test]
    fn fuzzed_times_are_finite_or_refused() {
        crate::fuzzing::fuzz_text(500, "time", &["2027-06-21T05:30:10.5+02:00", "2027-06-21 05:30"], |text| {
            let time = text.parse::<Time>().map_err(anyhow::Error::msg)?;
            assert!(time.moment().seconds_since_j2000().is_finite());
            Ok(())
        });
    }
}

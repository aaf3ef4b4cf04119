//! Time zones by their Java ids.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};

use super::Window;
use super::days::Period;

/// Java's three-letter ids that the IANA database lacks.
const SHORT_IDS: [(&str, &str); 25] = [
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
];

#[derive(Debug, Clone)]
pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    /// The zone with this Java id. `None` for an id that Java does not know, and silently reads as GMT.
    pub fn java(id: &str) -> Option<Self> {
        if let Some(offset) = custom_offset(id) {
            return Some(Self(TimeZone::fixed(offset)));
        }
        let name = SHORT_IDS.iter().find(|(short, _)| *short == id).map_or(id, |(_, name)| name);
        TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name)).map(Self)
    }

    /// The Java id that an unknown one was plainly meant to be: `europe/paris`, `UTC+2`.
    pub fn suggest(id: &str) -> Option<String> {
        let id = id.trim().replace(' ', "_");
        let in_right_case = TimeZone::get(&id).ok().and_then(|zone| zone.iana_name().map(String::from));
        let respelt = in_right_case.unwrap_or_else(|| id.to_ascii_uppercase().replacen("UTC", "GMT", 1));
        Self::java(&respelt).map(|_| respelt)
    }

    /// The calendar year on this zone's clock.
    pub fn year(&self, year: i16) -> Window {
        let new_year = |year: i16| {
            let midnight = Date::new(year, 1, 1).ok()?.at(0, 0, 0, 0);
            self.0.to_timestamp(midnight).ok().map(Timestamp::as_second)
        };
        let year = year.clamp(1, 9998);
        Window { start: new_year(year).unwrap_or_default(), end: new_year(year + 1).unwrap_or_default() }
    }

    /// When this zone's clock shows a time, in Unix seconds.
    pub(super) fn instant(&self, clock: DateTime) -> i64 {
        self.0.to_timestamp(clock).map_or(0, Timestamp::as_second)
    }

    /// `window` cut at each change of the clock, with each part's seconds ahead of UTC.
    pub(super) fn offsets(&self, window: Window) -> Vec<Period> {
        let Ok(first) = Timestamp::from_second(window.start) else { return Vec::new() };
        let (mut start, mut offset) = (window.start, self.0.to_offset(first));
        let mut parts = Vec::new();
        for change in self.0.following(first).take_while(|change| change.timestamp().as_second() < window.end) {
            let end = change.timestamp().as_second();
            parts.push((Window { start, end }, i64::from(offset.seconds())));
            (start, offset) = (end, change.offset());
        }
        parts.push((Window { start, end: window.end }, i64::from(offset.seconds())));
        parts
    }
}

/// `GMT+2`, `GMT-0530` or `GMT+05:30`.
fn custom_offset(id: &str) -> Option<Offset> {
    let (sign, clock) = match id.strip_prefix("GMT")?.split_at_checked(1)? {
        ("+", clock) => (1, clock),
        ("-", clock) => (-1, clock),
        _ => return None,
    };
    let (hours, minutes) = match clock.split_once(':') {
        Some(parts) => parts,
        None if clock.len() <= 2 => (clock, "00"),
        None => clock.split_at_checked(clock.len() - 2)?,
    };
    let is_clock = hours.len() <= 2 && minutes.len() == 2 && clock.bytes().all(|c| c.is_ascii_digit() || c == b':');
    let (hours, minutes): (u8, u8) = (hours.parse().ok()?, minutes.parse().ok()?);
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    (is_clock && hours < 24 && minutes < 60).then(|| Offset::from_seconds(sign * seconds).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minutes_ahead(id: &str) -> Option<i64> {
        Zone::java(id).map(|zone| (Zone::UTC.year(2027).start - zone.year(2027).start) / 60)
    }

    #[test]
    fn knows_what_java_knows() {
        for (id, minutes) in [("UTC", 0), ("Etc/UTC", 0), ("GMT", 0), ("PST", -480), ("IST", 330), ("EST", -300)] {
            assert_eq!(minutes_ahead(id), Some(minutes), "{id}");
        }
        for (id, minutes) in [("GMT+2", 120), ("GMT-0530", -330), ("GMT+05:30", 330), ("Etc/GMT+5", -300)] {
            assert_eq!(minutes_ahead(id), Some(minutes), "{id}");
        }
        for id in ["UTC+2", "europe/paris", "utc", "GMT+24", "GMT+é1", "Mars/Olympus", ""] {
            assert_eq!(minutes_ahead(id), None, "{id}");
        }
        assert!(SHORT_IDS.iter().all(|(id, _)| Zone::java(id).is_some()));
    }

    #[test]
    fn suggests_the_id_that_was_meant() {
        assert_eq!(Zone::suggest("europe/paris").as_deref(), Some("Europe/Paris"));
        assert_eq!(Zone::suggest("UTC+2").as_deref(), Some("GMT+2"));
        assert_eq!(Zone::suggest("Mars/Olympus"), None);
    }
}

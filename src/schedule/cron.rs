//! A parsed cron expression of either dialect, and the instants at which it fires.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::ToSpan;
use jiff::civil::Date;

use super::days::{Days, Period};
use super::{DAY, Fires, Window, Zone, quartz, unix};
use crate::memo::{Memo, remember};

/// Databricks keeps this many seconds between scheduled runs, whatever the expression says.
const LEAST_GAP: i64 = 10;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cron {
    pub(super) dialect: Dialect,
    pub(super) seconds: Set,
    pub(super) minutes: Set,
    pub(super) hours: Set,
    pub(super) days: Days,
    pub(super) star_seconds: bool,
    pub(super) star_minutes: bool,
}

/// Why an expression is refused, in words for its author.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CronError {
    pub message: String,
    /// A valid Quartz expression that says what the author seems to have meant.
    pub suggestion: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Dialect {
    Quartz,
    Unix,
}

/// Numbers below 64.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Set(u64);

/// `first`, `first + step`, ... up to `last`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Steps {
    pub first: u32,
    pub last: u32,
    pub step: u32,
}

/// One position of an expression.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub name: &'static str,
    pub least: u32,
    pub most: u32,
    /// The names of the values from `least` on.
    pub names: &'static [&'static str],
}

pub(super) const SECOND: Field = Field { name: "second", least: 0, most: 59, names: &[] };
pub(super) const MINUTE: Field = Field { name: "minute", least: 0, most: 59, names: &[] };
pub(super) const HOUR: Field = Field { name: "hour", least: 0, most: 23, names: &[] };
pub(super) const DAY_OF_MONTH: Field = Field { name: "day of month", least: 1, most: 31, names: &[] };
pub(super) const MONTH: Field = Field {
    name: "month",
    least: 1,
    most: 12,
    names: &["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"],
};
pub(super) const DAY_OF_WEEK: Field =
    Field { name: "day of week", least: 1, most: 7, names: &["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"] };

impl Cron {
    /// Reads what Quartz reads, and refuses what it refuses.
    pub fn quartz(expression: &str) -> Result<Self, CronError> {
        // Several rules in a row ask about the same job's schedule.
        thread_local!(static LAST: Memo<String, Result<Cron, CronError>> = Memo::new(1));
        remember(&LAST, expression, || {
            quartz::parse(expression).map_err(|message| CronError { message, suggestion: quartz::suggest(expression) })
        })
    }

    /// Reads five fields, or a preset such as `@daily`, as Airflow does.
    pub fn unix(expression: &str) -> Result<Self, CronError> {
        unix::parse(expression).map_err(|message| CronError { message, suggestion: None })
    }

    /// Whether the seconds field is a bare `*`.
    pub fn has_star_seconds(&self) -> bool {
        self.star_seconds
    }

    /// Whether the minutes field is a bare `*`.
    pub fn has_star_minutes(&self) -> bool {
        self.star_minutes
    }

    pub fn fires_in_every_hour(&self) -> bool {
        self.hours == HOUR.all()
    }

    /// Whether it names any day of those years.
    pub fn fires_within(&self, years: RangeInclusive<i16>) -> bool {
        let days = Date::new(*years.start(), 1, 1).into_iter().flat_map(|first| first.series(1.day()));
        days.take_while(|day| years.contains(&day.year())).any(|day| self.days.has(day))
    }

    /// How often it fires in the calendar year of its own zone.
    #[cfg(test)]
    pub fn fires_in_year(&self, zone: &Zone, year: i16) -> u64 {
        let window = zone.year(year);
        self.fires(zone, window).count(window)
    }

    pub fn fires(&self, zone: &Zone, window: Window) -> Fires {
        let times = self.times_of_day();
        self.days.slices(self.periods(zone, window), window).map(|slices| {
            let mut fires: Vec<i64> = slices.iter().flat_map(|slice| slice.of(&times)).collect();
            fires.sort_unstable();
            fires.dedup();
            fires
        })
    }

    /// The local seconds after midnight at which it fires, on a day that it does.
    pub fn times_of_day(&self) -> Vec<i64> {
        let mut times: Vec<i64> = Vec::new();
        let seconds: Vec<u32> = self.seconds.values().collect();
        for minute in self.hours.values().flat_map(|hour| self.minutes.values().map(move |minute| hour * 60 + minute)) {
            for second in &seconds {
                let time = i64::from(minute * 60 + second);
                if times.last().is_none_or(|previous| time - previous >= LEAST_GAP) {
                    times.push(time);
                }
            }
        }
        times
    }

    /// The offsets from UTC at which the scheduler reads its clock. Dialects differ around daylight saving changes.
    fn periods(&self, zone: &Zone, window: Window) -> Vec<Period> {
        let mut periods = zone.offsets(Window { start: window.start - DAY, end: window.end + DAY });
        for index in 1..periods.len() {
            let jump = periods[index].1 - periods[index - 1].1;
            periods[index - 1].0.end += match self.dialect {
                // A time that is skipped does not fire; one that is repeated fires the second time.
                Dialect::Quartz => jump.min(0),
                Dialect::Unix if self.fires_in_every_hour() => 0,
                // Airflow fires a skipped time after the jump.
                Dialect::Unix => jump,
            };
            let (period, offset) = &mut periods[index];
            if self.dialect == Dialect::Quartz && jump > 0 && self.loses_day_from(period.start + *offset) {
                period.start += DAY;
            }
        }
        periods
    }

    /// Whether Quartz skips the day that starts at this local second, when the clock has just jumped over 23:00 to it.
    /// It asks for that hour after a fire at 22 or for one at 23, lands on the next day, and goes on to that day's end.
    fn loses_day_from(&self, local: i64) -> bool {
        local.rem_euclid(DAY) == 0 && (self.hours.has(22) || self.hours.has(23)) && self.days.has_day_of(local - 1)
    }
}

impl Field {
    pub fn all(&self) -> Set {
        self.set(Steps { first: self.least, last: self.most, step: 1 })
    }

    /// The values of `steps`, which wrap round if `last` is less than `first`.
    pub fn set(&self, steps: Steps) -> Set {
        let size = self.most - self.least + 1;
        let last = if steps.last < steps.first { steps.last + size } else { steps.last };
        let values = (steps.first..=last).step_by(steps.step.max(1) as usize);
        values.map(|value| (value - self.least) % size + self.least).collect()
    }

    pub fn value_named(&self, name: &str) -> Option<u32> {
        (self.least..).zip(self.names).find_map(|(value, known)| (*known == name).then_some(value))
    }

    pub fn check(&self, value: u32) -> Result<u32, String> {
        if (self.least..=self.most).contains(&value) {
            return Ok(value);
        }
        let sunday = if *self == DAY_OF_WEEK { " (1 is Sunday)" } else { "" };
        Err(format!("the {} is {value}, but must be {} to {}{sunday}", self.name, self.least, self.most))
    }
}

impl Set {
    pub fn has(self, value: u32) -> bool {
        value < 64 && self.0 >> value & 1 == 1
    }

    pub fn values(self) -> impl Iterator<Item = u32> {
        let without_least = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.0), without_least).take_while(|bits| *bits != 0).map(u64::trailing_zeros)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<u32> for Set {
    fn from_iter<I: IntoIterator<Item = u32>>(values: I) -> Self {
        Self(values.into_iter().fold(0, |bits, value| bits | 1u64.checked_shl(value).unwrap_or(0)))
    }
}

impl Steps {
    pub fn one(value: u32) -> Self {
        Self { first: value, last: value, step: 1 }
    }

    pub fn has(self, value: u32) -> bool {
        (self.first..=self.last).contains(&value) && (value - self.first).is_multiple_of(self.step.max(1))
    }
}

impl fmt::Display for CronError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn first_fire(cron: &Cron, zone: &Zone) -> Option<Timestamp> {
        (2027..2032).map(|year| zone.year(year)).find_map(|window| {
            let fires = cron.fires(zone, window);
            let days = fires.stretches().flat_map(|(fires, days)| std::iter::repeat_n(fires, days));
            let second = window.day_starts().zip(days).find_map(|(start, day)| Some(start + day.first()?))?;
            Timestamp::from_second(window.start + second).ok()
        })
    }

    #[test]
    fn agrees_with_quartz_on_every_recorded_expression() {
        let table = include_str!("../../tests/conformance/quartz.csv");
        for row in csv::Reader::from_reader(table.as_bytes()).records() {
            let row = row.unwrap();
            let cron = Cron::quartz(&row[0]);
            assert_eq!(cron.is_ok(), &row[2] == "true", "{row:?}: {cron:?}");
            let Ok(cron) = cron else { continue };
            let zone = Zone::java(&row[1]).unwrap();
            assert_eq!(cron.fires_in_year(&zone, 2027).to_string(), &row[3], "{row:?}");
            assert_eq!(first_fire(&cron, &zone), row[4].parse().ok(), "{row:?}");
        }
    }

    #[test]
    fn runs_are_ten_seconds_apart_at_least() {
        let cron = Cron::quartz("* * * * * ?").unwrap();
        assert_eq!(cron.fires_in_year(&Zone::UTC, 2027), 365 * 8640);
        assert!(cron.has_star_seconds() && cron.has_star_minutes() && cron.fires_in_every_hour());
        let stepped = Cron::quartz("0 0/1 2 * * ?").unwrap();
        assert!(!stepped.has_star_seconds() && !stepped.has_star_minutes() && !stepped.fires_in_every_hour());
    }

    #[test]
    fn airflow_loses_no_run_to_daylight_saving() {
        let zone = Zone::java("America/New_York").unwrap();
        for (expression, fires) in [("30 2 * * *", 365), ("30 1 * * *", 365), ("@hourly", 8760)] {
            assert_eq!(Cron::unix(expression).unwrap().fires_in_year(&zone, 2027), fires, "{expression}");
        }
    }
}

//! The days on which a cron expression fires.

use std::rc::Rc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::cron::{Set, Steps};
use super::{DAY, Daily, Window};
use crate::memo::{Memo, remember};

/// The day, month and year fields of an expression.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Days {
    /// A day fires if any of these holds.
    pub rules: Vec<DayRule>,
    pub months: Set,
    /// Every year if `None`.
    pub years: Option<Vec<Steps>>,
}

/// Which days of a month fire. Weekdays count from 1, which is Sunday.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DayRule {
    OfMonth(Set),
    BeforeLast(u32),
    WeekdayNearest(u32),
    WeekdayNearestBeforeLast(u32),
    OfWeek(Set),
    LastOfWeek(u32),
    NthOfWeek { weekday: u32, nth: u32 },
}

/// A stretch of time in which the local clock is this many seconds ahead of UTC.
pub(super) type Period = (Window, i64);

/// The times of a local day from `from` up to `to`, moved by `shift`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Slice {
    from: i64,
    to: i64,
    shift: i64,
}

impl Days {
    pub fn has(&self, date: Date) -> bool {
        let year = u32::from(date.year().unsigned_abs());
        self.months.has(small(date.month()))
            && self.years.as_ref().is_none_or(|years| years.iter().any(|steps| steps.has(year)))
            && self.rules.iter().any(|rule| rule.holds(date))
    }

    /// Whether it has the day of a local time, which is given in seconds as a Unix time is.
    pub fn has_day_of(&self, local: i64) -> bool {
        Timestamp::from_second(local).is_ok_and(|instant| self.has(Offset::UTC.to_datetime(instant).date()))
    }

    /// For each 24 hours of a window, the parts of these local days that fall in them.
    pub fn slices(&self, periods: Vec<Period>, window: Window) -> Rc<Daily<Slice>> {
        // Most schedules differ only in their times of day.
        type Key = (Days, Vec<Period>, Window);
        thread_local!(static KNOWN: Memo<Key, Rc<Daily<Slice>>> = Memo::new(1000));
        let key = (self.clone(), periods, window);
        remember(&KNOWN, &key, || {
            let starts = window.day_starts().map(|start| window.start + start);
            let days = starts.map(|start| self.slices_in(&key.1, Window { start, end: window.end.min(start + DAY) }));
            Rc::new(Daily::from_keys(days, Vec::clone))
        })
    }

    fn slices_in(&self, periods: &[Period], day: Window) -> Vec<Slice> {
        let mut slices = Vec::new();
        for &(period, offset) in periods {
            let (from, to) = (period.start.max(day.start) + offset, period.end.min(day.end) + offset);
            if from >= to {
                continue;
            }
            for midnight in (from.div_euclid(DAY)..=(to - 1).div_euclid(DAY)).map(|local_day| local_day * DAY) {
                if self.has_day_of(midnight) {
                    let shift = midnight - offset - day.start;
                    slices.push(Slice { from: from - midnight, to: to - midnight, shift });
                }
            }
        }
        slices
    }
}

impl Slice {
    /// Those of a day's local times that are in the slice, as seconds from the start of its 24 hours.
    pub fn of(&self, times: &[i64]) -> impl Iterator<Item = i64> {
        times.iter().filter(|time| (self.from..self.to).contains(time)).map(|time| time + self.shift)
    }
}

impl DayRule {
    fn holds(self, date: Date) -> bool {
        let (day, last) = (small(date.day()), small(date.days_in_month()));
        let weekday = small(date.weekday().to_sunday_one_offset());
        match self {
            Self::OfMonth(days) => days.has(day),
            Self::BeforeLast(days) => day + days == last,
            Self::WeekdayNearest(target) => is_nearest_weekday(day, weekday, target, last),
            Self::WeekdayNearestBeforeLast(days) => days < last && is_nearest_weekday(day, weekday, last - days, last),
            Self::OfWeek(weekdays) => weekdays.has(weekday),
            Self::LastOfWeek(wanted) => weekday == wanted && day + 7 > last,
            Self::NthOfWeek { weekday: wanted, nth } => weekday == wanted && day.div_ceil(7) == nth,
        }
    }
}

/// Whether `day` is the weekday nearest to `target` without leaving a month of `last` days.
fn is_nearest_weekday(day: u32, weekday: u32, target: u32, last: u32) -> bool {
    const MONDAY: u32 = 2;
    const FRIDAY: u32 = 6;
    match weekday {
        _ if day == target => (MONDAY..=FRIDAY).contains(&weekday),
        MONDAY => day == target + 1 || (target == 1 && day == 3),
        // As in Quartz, the Saturday may be one that the month lacks.
        FRIDAY => day + 1 == target || (target == last && day + 2 == last),
        _ => false,
    }
}

fn small(number: i8) -> u32 {
    u32::from(number.unsigned_abs())
}

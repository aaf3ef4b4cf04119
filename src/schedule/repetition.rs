//! The fires of an outside scheduler's trigger, which repeats by the clock or by the calendar.

use jiff::civil::{Date, DateTime, Time};

use super::{DAY, Fires, Window, Zone};
use crate::model::{DayOfMonth, Period, Repetition};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The fires of all of them. Two at one instant stay two.
pub fn fires(repetitions: &[Repetition], window: Window) -> Fires {
    let none = Fires::constant(window, Vec::new());
    repetitions.iter().fold(none, |sum, repetition| {
        sum.zip_with(&fires_of_one(repetition, window), |ours, theirs| {
            let mut both = [ours, theirs].concat();
            both.sort_unstable();
            both
        })
    })
}

/// The fewest seconds between two fires, or a day where that is more. `None` if it never fires.
pub fn shortest_gap(repetition: &Repetition) -> Option<i64> {
    let times = &repetition.times;
    let cycle = unit_seconds(&repetition.period).map_or(DAY, |unit| unit * repetition.interval);
    let to_next_cycle = cycle + times.first()? - times.last()?;
    let is_daily = matches!(repetition.period, Period::Day) && repetition.interval == 1;
    let is_back_to_back = is_daily || unit_seconds(&repetition.period).is_some();
    let gaps = times.windows(2).map(|pair| pair[1] - pair[0]).chain(is_back_to_back.then_some(to_next_cycle));
    Some(gaps.min().unwrap_or(DAY))
}

/// Minutes and hours have one length, whatever daylight saving does.
fn unit_seconds(period: &Period) -> Option<i64> {
    match period {
        Period::Minute => Some(60),
        Period::Hour => Some(3600),
        Period::Day | Period::Week(_) | Period::Month(_) => None,
    }
}

fn fires_of_one(repetition: &Repetition, window: Window) -> Fires {
    let zone = Zone::java(&repetition.zone).unwrap_or(Zone::UTC);
    // For each 24 hours, the instants from which `times` count, in seconds from their start.
    let origins = |day: i64| -> Vec<i64> {
        let Some(unit) = unit_seconds(&repetition.period) else {
            return midnights(repetition, &zone, window.start + day);
        };
        let clock = repetition.start.duration_since(EPOCH).as_secs();
        let (first, cycle) = (zone.instant(repetition.start) - clock.rem_euclid(unit), unit * repetition.interval);
        let phase = (first - window.start - day).rem_euclid(cycle);
        (phase - cycle..DAY).step_by(cycle as usize).collect()
    };
    Fires::from_keys(window.day_starts().map(origins), |origins| {
        let instants = origins.iter().flat_map(|origin| repetition.times.iter().map(move |time| origin + time));
        instants.filter(|second| (0..DAY).contains(second)).collect()
    })
}

/// The start of each day that fires and may overlap the 24 hours from `start`, in seconds from then.
fn midnights(repetition: &Repetition, zone: &Zone, start: i64) -> Vec<i64> {
    let in_utc = EPOCH.saturating_add(jiff::SignedDuration::from_secs(start)).date();
    let dates = in_utc.yesterday().unwrap_or(in_utc).series(jiff::Span::new().days(1)).take(4);
    // Clocks change at night, so noon gives a day its usual offset.
    let midnight = |date: Date| zone.instant(date.to_datetime(Time::constant(12, 0, 0, 0))) - DAY / 2 - start;
    dates.filter(|date| fires_on(repetition, *date)).map(midnight).filter(|at| (-DAY..DAY).contains(at)).collect()
}

fn fires_on(repetition: &Repetition, date: Date) -> bool {
    let first = repetition.start.date();
    let days = date.duration_since(first).as_secs() / DAY;
    let (periods, is_listed) = match &repetition.period {
        Period::Minute | Period::Hour | Period::Day => (days, true),
        Period::Week(weekdays) => {
            let weeks = (days + i64::from(first.weekday().to_monday_zero_offset())).div_euclid(7);
            (weeks, weekdays.contains(&date.weekday()))
        }
        Period::Month(listed) => {
            let month = |date: Date| i64::from(date.year()) * 12 + i64::from(date.month());
            (month(date) - month(first), listed.iter().any(|day| is_day(*day, date)))
        }
    };
    is_listed && periods.rem_euclid(repetition.interval) == 0
}

fn is_day(day: DayOfMonth, date: Date) -> bool {
    let (before, after) = (i64::from(date.day() - 1), i64::from(date.days_in_month() - date.day()));
    match day {
        DayOfMonth::Numbered(number) => [before + 1, -after - 1].contains(&number),
        DayOfMonth::Weekday(weekday, number) => {
            weekday == date.weekday()
                && number.is_none_or(|number| [before / 7 + 1, -(after / 7) - 1].contains(&number))
        }
    }
}

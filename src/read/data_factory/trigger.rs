//! A factory's triggers: when each starts its pipelines.

use jiff::civil::{Date, DateTime, Weekday};

use super::repository::Part;
use crate::model::{DayOfMonth, Finding, Firing, Node, Period, Repetition, SchedulerTrigger, rule};
use crate::schedule::Zone;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// The largest `interval` that is read. No real schedule comes near it, and arithmetic on it cannot overflow.
const LONGEST_INTERVAL: i64 = 1_000_000;
/// The start of a trigger with no `startTime`, which is a Monday.
const USUAL_START: DateTime = DateTime::constant(2001, 1, 1, 0, 0, 0, 0);

pub fn read(trigger: &Part, today: Date, findings: &mut Vec<Finding>) -> SchedulerTrigger {
    let properties = &trigger.properties;
    let text = |name: &str| properties.field(name).str().known().unwrap_or_default();
    let recurrence = match text("type") {
        "ScheduleTrigger" => properties.at("typeProperties.recurrence"),
        "TumblingWindowTrigger" => properties.get("typeProperties"),
        _ => None,
    };
    let firing = match recurrence.and_then(|recurrence| repetition(recurrence, today)) {
        Some(repetition) => Firing::Repeatedly(repetition),
        None if text("type").ends_with("EventsTrigger") => Firing::OnEvent,
        None => Firing::Unknown,
    };
    let is_paused = ["Stopped", "Disabled"].iter().any(|state| text("runtimeState").eq_ignore_ascii_case(state));
    if firing == Firing::Unknown && !is_paused {
        findings.push(unreadable(trigger, recurrence));
    }
    let how_often = ["schedule", "interval", "frequency"].iter().find_map(|name| recurrence?.get(name));
    SchedulerTrigger { name: trigger.name.clone(), node: how_often.unwrap_or(properties).clone(), is_paused, firing }
}

/// Says which part of a trigger keeps its runs from being counted.
fn unreadable(trigger: &Part, recurrence: Option<&Node>) -> Finding {
    let bad_start = recurrence.and_then(|it| it.get("startTime")).filter(|time| clock(time).is_none());
    let (place, why) = match (bad_start, recurrence) {
        (Some(time), _) => (time, "its startTime is not a time such as 2027-01-31T06:00:00"),
        (None, Some(recurrence)) => (recurrence, "its frequency, interval or schedule cannot be read"),
        (None, None) => (trigger.properties.get("type").unwrap_or(&trigger.root), "bricklint does not know its type"),
    };
    let message = format!("the runs of trigger \"{}\" are not counted: {why}", trigger.name);
    Finding::note(rule::NOT_ANALYSED, place.span(), message)
}

/// When a recurrence fires. `None` where some part of it cannot be read.
fn repetition(recurrence: &Node, today: Date) -> Option<Repetition> {
    let start = recurrence.get("startTime").map_or(Some(USUAL_START), clock)?;
    let mut interval = recurrence.field("interval").integer().or(1).filter(|n| (1..=LONGEST_INTERVAL).contains(n))?;
    let listed = |name: &str| match recurrence.get("schedule").and_then(|schedule| schedule.get(name)) {
        Some(list) if list.is_list() => list.items(),
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    };
    let numbers = |name: &str, allowed: std::ops::RangeInclusive<i64>| {
        let number = |node: &Node| node.as_integer().filter(|number| allowed.contains(number));
        listed(name).iter().map(number).collect::<Option<std::collections::BTreeSet<i64>>>().map(Vec::from_iter)
    };
    let (hours, minutes) = (numbers("hours", 0..=23)?, numbers("minutes", 0..=59)?);
    let period = match recurrence.field("frequency").str().known()?.to_lowercase().as_str() {
        "minute" => Period::Minute,
        "hour" if hours.is_empty() => Period::Hour,
        "hour" => {
            interval = 1;
            Period::Day
        }
        "day" => Period::Day,
        "week" => {
            Period::Week(or_only(listed("weekDays").iter().map(weekday).collect::<Option<_>>()?, start.weekday()))
        }
        "month" => {
            let numbered = numbers("monthDays", -31..=31).filter(|days| !days.contains(&0))?;
            let numbered = numbered.into_iter().map(DayOfMonth::Numbered).map(Some);
            let days = numbered.chain(listed("monthlyOccurrences").iter().map(occurrence)).collect::<Option<_>>()?;
            Period::Month(or_only(days, DayOfMonth::Numbered(start.day().into())))
        }
        _ => return None,
    };
    let hours = match period {
        Period::Minute | Period::Hour => vec![0],
        _ if hours.is_empty() && !minutes.is_empty() => (0..24).collect(),
        _ => or_only(hours, start.hour().into()),
    };
    let minutes = if period == Period::Minute { vec![0] } else { or_only(minutes, start.minute().into()) };
    let mut times: Vec<i64> =
        hours.iter().flat_map(|hour| minutes.iter().map(move |minute| (hour * 60 + minute) * 60)).collect();
    if recurrence.get("endTime").and_then(clock).is_some_and(|end| end.date() < today) {
        times.clear();
    }
    Some(Repetition { start, zone: zone(recurrence.field("timeZone").str().known()), interval, period, times })
}

fn or_only<T>(listed: Vec<T>, otherwise: T) -> Vec<T> {
    if listed.is_empty() { vec![otherwise] } else { listed }
}

/// A time as the trigger's own clock shows it. One in UTC ends in `Z`.
fn clock(time: &Node) -> Option<DateTime> {
    time.as_str()?.trim_end_matches(['Z', 'z']).parse().ok()
}

fn weekday(name: &Node) -> Option<Weekday> {
    let position = WEEKDAYS.iter().position(|day| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(day)))?;
    Weekday::from_monday_zero_offset(i8::try_from(position).ok()?).ok()
}

fn occurrence(entry: &Node) -> Option<DayOfMonth> {
    let number = match entry.get("occurrence") {
        Some(written) => Some(written.as_integer().filter(|number| matches!(number, -5..=-1 | 1..=5))?),
        None => None,
    };
    Some(DayOfMonth::Weekday(weekday(entry.get("day")?)?, number))
}

/// The IANA name of a Windows time zone. A zone changes when a trigger fires and hardly how often, so UTC stands in for
/// one that is not listed.
fn zone(windows_name: Option<&str>) -> String {
    let name = windows_name.unwrap_or("UTC");
    let mut rows = include_str!("windows_zones.csv").lines().skip(1).filter_map(|row| row.split_once(','));
    let listed = rows.find(|(windows, _)| windows.eq_ignore_ascii_case(name)).map(|(_, iana)| iana);
    Zone::suggest(listed.unwrap_or(name)).unwrap_or_else(|| "UTC".into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_windows_zone_is_one_that_we_know() {
        for (windows, iana) in include_str!("windows_zones.csv").lines().skip(1).filter_map(|row| row.split_once(',')) {
            assert_eq!(super::zone(Some(windows)), iana);
        }
    }
}

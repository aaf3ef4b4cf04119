//! Five-field Unix cron as Airflow reads it, and its spelling in Quartz.

use super::cron::{Cron, DAY_OF_MONTH, DAY_OF_WEEK, Dialect, Field, HOUR, MINUTE, MONTH, Set, Steps};
use super::days::{DayRule, Days};
use super::quartz;

/// Sunday is both 0 and 7.
const UNIX_WEEKDAY: Field = Field { least: 0, ..DAY_OF_WEEK };

pub(super) fn parse(expression: &str) -> Result<Cron, String> {
    let text = expand_preset(expression);
    let [minute, hour, day_of_month, month, day_of_week] = fields(&text)?;
    let is_any = |text| matches!(text, "*" | "?");
    let mut days = Vec::new();
    // Where both day fields are restricted, either may match.
    if is_any(day_of_week) || !is_any(day_of_month) {
        days.extend(day_rules(day_of_month, month_day)?);
    }
    if !is_any(day_of_week) {
        days.extend(day_rules(day_of_week, week_day)?);
    }
    Ok(Cron {
        dialect: Dialect::Unix,
        seconds: Set::from_iter([0]),
        minutes: values(&MINUTE, minute)?,
        hours: values(&HOUR, hour)?,
        days: Days { rules: days, months: values(&MONTH, month)?, years: None },
        star_seconds: false,
        star_minutes: minute == "*",
    })
}

/// The Quartz expression that fires at the same times as a Unix one, if there is one.
pub fn unix_to_quartz(expression: &str) -> Option<String> {
    let cron = parse(expression).ok()?;
    let text = expand_preset(expression);
    let [minute, hour, day_of_month, month, _] = fields(&text).ok()?;
    let (by_month, by_week) = match cron.days.rules[..] {
        [DayRule::OfMonth(days)] => (respell(&DAY_OF_MONTH, day_of_month, days), "?".into()),
        [DayRule::BeforeLast(0)] => ("L".into(), "?".into()),
        [DayRule::OfWeek(days)] => ("?".into(), weekday_names(days)),
        [DayRule::LastOfWeek(day)] => ("?".into(), format!("{}L", weekday_name(day))),
        [DayRule::NthOfWeek { weekday, nth }] => ("?".into(), format!("{}#{nth}", weekday_name(weekday))),
        _ => return None,
    };
    let (minute, hour) = (respell(&MINUTE, minute, cron.minutes), respell(&HOUR, hour, cron.hours));
    Some(format!("0 {minute} {hour} {by_month} {} {by_week}", respell(&MONTH, month, cron.days.months)))
}

/// The author's own text where Quartz reads it the same way, else a list.
fn respell(field: &Field, text: &str, set: Set) -> String {
    if quartz::values(field, text) == Ok(set) {
        return text.into();
    }
    if set == field.all() {
        return "*".into();
    }
    set.values().map(|value| value.to_string()).collect::<Vec<_>>().join(",")
}

/// Names, since the two dialects number the days differently.
fn weekday_names(days: Set) -> String {
    let days: Vec<u32> = days.values().collect();
    match days[..] {
        [first, _, .., last] if (last - first) as usize + 1 == days.len() => {
            format!("{}-{}", weekday_name(first), weekday_name(last))
        }
        _ => days.into_iter().map(weekday_name).collect::<Vec<_>>().join(","),
    }
}

fn weekday_name(day: u32) -> &'static str {
    DAY_OF_WEEK.names[(day as usize + 6) % 7]
}

/// The five fields that a preset such as `@daily` stands for.
pub fn unix_preset(name: &str) -> Option<&'static str> {
    Some(match name {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@quarterly" => "0 0 1 */3 *",
        "@yearly" | "@annually" => "0 0 1 1 *",
        _ => return None,
    })
}

fn expand_preset(expression: &str) -> String {
    let text = expression.trim().to_ascii_lowercase();
    unix_preset(&text).unwrap_or(&text).to_ascii_uppercase()
}

fn fields(text: &str) -> Result<[&str; 5], String> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let count = fields.len();
    fields.try_into().map_err(|_| {
        format!("Unix cron needs 5 fields, not {count}: minute, hour, day of month, month and day of week")
    })
}

/// A day field's list, with its plain values gathered into one rule.
fn day_rules(text: &str, rule: fn(&str) -> Result<DayRule, String>) -> Result<Vec<DayRule>, String> {
    let mut rules: Vec<DayRule> = Vec::new();
    for item in text.split(',') {
        match (rules.last_mut(), rule(item)?) {
            (Some(DayRule::OfMonth(days)), DayRule::OfMonth(more))
            | (Some(DayRule::OfWeek(days)), DayRule::OfWeek(more)) => *days = days.with(more),
            (_, rule) => rules.push(rule),
        }
    }
    Ok(rules)
}

fn month_day(item: &str) -> Result<DayRule, String> {
    match item {
        "L" => Ok(DayRule::BeforeLast(0)),
        "?" => Ok(DayRule::OfMonth(DAY_OF_MONTH.all())),
        _ => values(&DAY_OF_MONTH, item).map(DayRule::OfMonth),
    }
}

fn week_day(item: &str) -> Result<DayRule, String> {
    let from_sunday = |day: u32| day % 7 + 1;
    if let Some(day) = item.strip_prefix('L') {
        return Ok(DayRule::LastOfWeek(from_sunday(value(&UNIX_WEEKDAY, day)?)));
    }
    if let Some((day, nth)) = item.split_once('#') {
        let nth = nth.parse().ok().filter(|nth| (1..=5).contains(nth));
        let nth = nth.ok_or_else(|| format!("in `{item}`, the number after `#` must be 1 to 5"))?;
        return Ok(DayRule::NthOfWeek { weekday: from_sunday(value(&UNIX_WEEKDAY, day)?), nth });
    }
    let steps = steps(&UNIX_WEEKDAY, item, 6)?;
    let last = if steps.last < steps.first { steps.last + 7 } else { steps.last };
    Ok(DayRule::OfWeek((steps.first..=last).step_by(steps.step as usize).map(from_sunday).collect()))
}

fn values(field: &Field, text: &str) -> Result<Set, String> {
    text.split(',').try_fold(Set::default(), |set, item| Ok(set.with(field.set(steps(field, item, field.most)?))))
}

/// One item of a list. An open range ends at `top`.
fn steps(field: &Field, item: &str, top: u32) -> Result<Steps, String> {
    let (range, step) = item.split_once('/').unwrap_or((item, "1"));
    let step = step.parse().ok().filter(|&step| step > 0);
    let step = step.ok_or_else(|| format!("`{item}` needs a number above 0 after the `/`"))?;
    let (first, last) = match range.split_once('-') {
        _ if range == "*" => (field.least, top),
        Some((first, last)) => (value(field, first)?, value(field, last)?),
        None if item.contains('/') => (value(field, range)?, top),
        None => return value(field, range).map(Steps::one),
    };
    Ok(Steps { first, last, step })
}

fn value(field: &Field, text: &str) -> Result<u32, String> {
    let value = text.parse().ok().or_else(|| field.value_named(text));
    field.check(value.ok_or_else(|| format!("`{text}` is not a valid {}", field.name))?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::Zone;

    fn fires(cron: &Cron) -> u64 {
        cron.fires_in_year(&Zone::UTC, 2027)
    }

    #[test]
    fn counts_as_airflow_does() {
        for (expression, expected) in [
            ("@hourly", 8760),
            ("@weekly", 52),
            ("@quarterly", 4),
            ("0 9 * * 1-5", 261),
            ("0 9 * * 7", 52),
            ("0 9 * * fri-mon", 209),
            ("0 0 1 * 1", 12 + 52 - 3),
            ("0 0 L * *", 12),
        ] {
            assert_eq!(fires(&parse(expression).unwrap()), expected, "{expression}");
        }
        for expression in ["0 0 9 * * ?", "60 * * * *", "*/0 * * * *", "0 9 * * 8", "@often", ""] {
            assert!(parse(expression).is_err(), "{expression}");
        }
    }

    #[test]
    fn the_quartz_spelling_fires_alike() {
        for (unix, expected) in [
            ("@daily", "0 0 0 * * ?"),
            ("@weekly", "0 0 0 ? * SUN"),
            ("*/5 * * * *", "0 */5 * * * ?"),
            ("*/60 * * * *", "0 0 * * * ?"),
            ("30 6 * * 1-5", "0 30 6 ? * MON-FRI"),
            ("0 6 * * 6,7", "0 0 6 ? * SUN,SAT"),
            ("0 6 1 jan-dec/6 *", "0 0 6 1 1,7 ?"),
            ("0 6 * * 1#2", "0 0 6 ? * MON#2"),
        ] {
            assert_eq!(unix_to_quartz(unix).as_deref(), Some(expected));
            assert_eq!(fires(&parse(unix).unwrap()), fires(&Cron::quartz(expected).unwrap()), "{unix}");
        }
        assert_eq!(unix_to_quartz("0 0 1 * 1"), None);
    }
}

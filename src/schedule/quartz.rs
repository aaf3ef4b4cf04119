//! The Quartz dialect, leniencies included: Databricks takes whatever Quartz takes.

use super::cron::{Cron, DAY_OF_MONTH, DAY_OF_WEEK, Dialect, Field, HOUR, MINUTE, MONTH, SECOND, Set, Steps};
use super::days::{DayRule, Days};
use super::unix_to_quartz;

const YEAR: Field = Field { name: "year", least: 1970, most: 9999, names: &[] };

pub(super) fn parse(expression: &str) -> Result<Cron, String> {
    let text = expression.to_ascii_uppercase();
    let fields = split(&text);
    let [second, minute, hour, day_of_month, month, day_of_week, ref rest @ ..] = fields[..] else {
        return Err(too_short(expression, fields.len()));
    };
    let (seconds, minutes, hours) = (values(&SECOND, second)?, values(&MINUTE, minute)?, values(&HOUR, hour)?);
    let (by_month, months, by_week) = (month_days(day_of_month)?, values(&MONTH, month)?, week_days(day_of_week)?);
    let years = rest.first().map(|text| years(text)).transpose()?;
    let day = match (by_month, by_week) {
        (Some(day), None) | (None, Some(day)) => day,
        (None, None) => return Err("only one of the day of month and the day of week may be `?`".into()),
        (Some(_), Some(_)) => return Err("either the day of month or the day of week must be `?`".into()),
    };
    Ok(Cron {
        dialect: Dialect::Quartz,
        seconds,
        minutes,
        hours,
        days: Days { rules: vec![day], months, years },
        star_seconds: second == "*",
        star_minutes: minute == "*",
    })
}

/// A valid spelling of a refused expression, where its meaning is plain.
pub(super) fn suggest(expression: &str) -> Option<String> {
    let mut fields = split(expression);
    if fields.len() < 6 {
        return unix_to_quartz(expression);
    }
    match (fields[3], fields[5]) {
        ("?", "?") => fields[3] = "*",
        (_, "*") => fields[5] = "?",
        ("*", _) => fields[3] = "?",
        _ => return None,
    }
    Some(fields.join(" ")).filter(|mended| parse(mended).is_ok())
}

fn split(text: &str) -> Vec<&str> {
    text.split([' ', '\t']).map(str::trim).filter(|field| !field.is_empty()).collect()
}

fn too_short(expression: &str, count: usize) -> String {
    const FIELDS: &str = "second, minute, hour, day of month, month and day of week";
    match count {
        0 => "the expression is empty".into(),
        _ if expression.trim_start().starts_with('@') => {
            format!("Quartz has no presets such as `{}`", expression.trim())
        }
        5 => format!("this is Unix cron, with 5 fields; Quartz needs 6: {FIELDS}"),
        _ => format!("Quartz needs 6 fields, not {count}: {FIELDS}"),
    }
}

/// The union of a field's list.
pub(super) fn values(field: &Field, text: &str) -> Result<Set, String> {
    items(field, text)?.into_iter().try_fold(Set::default(), |set, item| Ok(set.with(field.set(steps(field, item)?))))
}

fn years(text: &str) -> Result<Vec<Steps>, String> {
    let year = |item| match steps(&YEAR, item)? {
        steps if steps.last < steps.first => Err(format!("the years `{item}` run backwards")),
        steps => Ok(steps),
    };
    items(&YEAR, text)?.into_iter().map(year).collect()
}

/// `None` for `?`.
fn month_days(text: &str) -> Result<Option<DayRule>, String> {
    let field = &DAY_OF_MONTH;
    if text.contains('L') && text.contains(',') {
        return Err("`L` cannot be in a list of days of the month".into());
    }
    if let Some(rule) = last_of_month(text)? {
        return Ok(Some(rule));
    }
    let (mut days, mut nearest_weekday, mut unspecified) = (Set::default(), false, false);
    for item in items(field, text)? {
        match number(item) {
            _ if is_unspecified(item) => unspecified = true,
            Some((day, rest)) if rest.starts_with('W') => {
                nearest_weekday = true;
                days = days.with(field.set(Steps::one(field.check(day)?)));
            }
            _ => days = days.with(field.set(steps(field, item)?)),
        }
    }
    Ok(match days.values().next() {
        _ if unspecified => None,
        Some(smallest) if nearest_weekday => Some(DayRule::WeekdayNearest(smallest)),
        _ => Some(DayRule::OfMonth(days)),
    })
}

/// `L`, `L-n`, `LW` or `L-nW`.
fn last_of_month(text: &str) -> Result<Option<DayRule>, String> {
    let Some(rest) = text.strip_prefix('L') else { return Ok(None) };
    let (before, rest) = rest.strip_prefix('-').and_then(number).unwrap_or((0, rest));
    match rest {
        _ if before > 30 => Err(format!("`{text}` goes back too far: 30 days before the last is the most")),
        "" => Ok(Some(DayRule::BeforeLast(before))),
        "W" => Ok(Some(DayRule::WeekdayNearestBeforeLast(before))),
        _ => Ok(None),
    }
}

/// `None` for `?`.
fn week_days(text: &str) -> Result<Option<DayRule>, String> {
    let field = &DAY_OF_WEEK;
    if text.contains('L') && text.contains(',') {
        return Err("`L` cannot be in a list of days of the week".into());
    }
    if text.matches('#').count() > 1 {
        return Err("the day of week can have only one `#`".into());
    }
    let (mut days, mut nth, mut unspecified) = (Set::default(), None, false);
    for item in items(field, text)? {
        let named = || Some((field.value_named(item.get(..3)?)?, item.get(3..)?));
        match number(item).or_else(named) {
            _ if is_unspecified(item) => unspecified = true,
            _ if item == "L" => days = field.set(Steps::one(field.most)),
            Some((day, rest)) if rest.starts_with('L') => return Ok(Some(DayRule::LastOfWeek(field.check(day)?))),
            Some((day, rest)) if rest.starts_with('#') => {
                let week = rest[1..].parse().ok().filter(|week| (1..=5).contains(week));
                nth = Some(week.ok_or_else(|| format!("in `{item}`, the number after `#` must be 1 to 5"))?);
                days = days.with(field.set(Steps::one(field.check(day)?)));
            }
            _ => days = days.with(field.set(steps(field, item)?)),
        }
    }
    Ok(match (nth, days.values().next()) {
        _ if unspecified => None,
        (Some(nth), Some(weekday)) => Some(DayRule::NthOfWeek { weekday, nth }),
        _ => Some(DayRule::OfWeek(days)),
    })
}

/// Quartz overlooks one character after a `?`.
fn is_unspecified(item: &str) -> bool {
    item.starts_with('?') && item.len() <= 2
}

fn items<'a>(field: &Field, text: &'a str) -> Result<Vec<&'a str>, String> {
    let items: Vec<&str> = text.split(',').filter(|item| !item.is_empty()).collect();
    if items.is_empty() { Err(not_understood(field, text)) } else { Ok(items) }
}

/// One item of a list: a value, a range, a step or a name. Text that trails it is ignored.
fn steps(field: &Field, item: &str) -> Result<Steps, String> {
    if item.starts_with(['*', '/']) {
        let step = match item.strip_prefix('*').unwrap_or(item).strip_prefix('/') {
            Some(text) => bounded_step(field, item, text)?,
            None => 1,
        };
        return Ok(Steps { first: field.least, last: field.most, step });
    }
    let Some((first, rest)) = number(item) else { return named_steps(field, item) };
    let in_range = |value| if *field == YEAR { Ok(value) } else { field.check(value) };
    let first = in_range(first)?;
    let (last, step) = match rest.split_at_checked(1) {
        Some(("/", text)) => (field.most.max(first), bounded_step(field, item, text)?),
        Some(("-", text)) => {
            let (last, rest) = number(text).ok_or_else(|| format!("the range `{item}` must end in a number"))?;
            (in_range(last)?, rest.strip_prefix('/').map_or(Ok(1), |text| step(item, text))?)
        }
        Some(("L" | "#", _)) => return Err(format!("`{item}` can only be a day of the week, not the {}", field.name)),
        Some(("W", _)) => return Err(format!("`{item}` can only be a day of the month, not the {}", field.name)),
        _ => (first, 0),
    };
    Ok(if step == 0 { Steps::one(first) } else { Steps { first, last, step } })
}

/// Only three letters of a name are read, and a step after one does nothing.
fn named_steps(field: &Field, item: &str) -> Result<Steps, String> {
    let value = |text: &str| field.value_named(text.get(..3)?);
    let first = value(item).ok_or_else(|| not_understood(field, item))?;
    let Some(end) = item.get(3..).and_then(|rest| rest.strip_prefix('-')) else { return Ok(Steps::one(first)) };
    let last = value(end).ok_or_else(|| format!("the range `{item}` starts with a name, so it must end in one"))?;
    Ok(Steps { first, last, step: 1 })
}

fn bounded_step(field: &Field, item: &str, text: &str) -> Result<u32, String> {
    match step(item, text)? {
        step if step > field.most => Err(format!(
            "the step in `{item}` is too large: steps restart, so the most for the {} is {}",
            field.name, field.most
        )),
        step => Ok(step),
    }
}

fn step(item: &str, text: &str) -> Result<u32, String> {
    number(text).map(|(step, _)| step).ok_or_else(|| format!("`{item}` needs a number after the `/`"))
}

/// The number that `text` starts with, and what follows it.
fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

fn not_understood(field: &Field, item: &str) -> String {
    match item {
        "?" => format!("`?` can only be a day of the month or of the week, not the {}", field.name),
        "W" if *field == DAY_OF_MONTH => "`W` needs a day before it, as in `15W`".into(),
        _ => format!("`{item}` is not a valid {}", field.name),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::schedule::Zone;

    #[test]
    fn says_what_is_wrong() {
        for (expression, message) in [
            ("0 0 24 * * ?", "the hour is 24, but must be 0 to 23"),
            ("0 0 9 ? * 0", "the day of week is 0, but must be 1 to 7 (1 is Sunday)"),
            ("0 0 9 * * *", "either the day of month or the day of week must be `?`"),
            ("0 0 9 1 FOO ?", "`FOO` is not a valid month"),
            ("@daily", "Quartz has no presets such as `@daily`"),
        ] {
            assert_eq!(parse(expression).unwrap_err(), message);
        }
    }

    #[test]
    fn suggests_only_what_is_plainly_meant() {
        assert_eq!(suggest("0 0 9 * * *").as_deref(), Some("0 0 9 * * ?"));
        assert_eq!(suggest("0 0 9 * * MON").as_deref(), Some("0 0 9 ? * MON"));
        assert_eq!(suggest("0 9 * * *").as_deref(), Some("0 0 9 * * ?"));
        assert_eq!(suggest("0 0 9 1 * MON"), None);
        assert_eq!(suggest("0 0 24 * * *"), None);
    }

    #[test]
    fn ignores_trailing_text_as_quartz_does() {
        assert_eq!(parse("0 0 9am 5C * ?*"), parse("0 0 9 5 * ?"));
        assert_eq!(parse("0 0 9,,10 ? * MON-FRI/2"), parse("0 0 9-10 ? * 2-6"));
        assert_eq!(parse("0 0 9 20W,10 * ?"), parse("0 0 9 10W * ?"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn any_text_is_read_or_refused(field in 0..7usize, item in "([-*/?,#LWé]|[0-9]{1,11}|MON|DEC){1,5}") {
            let mut fields = ["0", "0", "0", "?", "*", "?", "*"];
            fields[if field == 5 { 5 } else { 3 }] = "*";
            fields[field] = &item;
            match Cron::quartz(&fields.join(" ")) {
                Ok(cron) => prop_assert!(cron.fires_in_year(&Zone::UTC, 2027) <= 365 * 60),
                Err(error) => prop_assert!(error.suggestion.is_none_or(|text| parse(&text).is_ok())),
            }
        }
    }
}

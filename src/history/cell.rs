//! Values as spreadsheets write them. What could be read two ways is refused, never guessed.

use std::cell::Cell;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::Value as Json;

use crate::config::quantity::Seconds;
use crate::model::parse_number;

/// The texts that mean "no value" in a column of numbers or times. In a column of names they are kept.
const NO_FIGURE: [&str; 7] = ["n/a", "#n/a", "na", "nan", "none", "-", "\\n"];
/// Far above any real quantity, and low enough that sums of billions of them fit.
const LARGEST: i64 = 1_000_000_000_000;

/// The text of a string or a number in an export's JSON.
pub(super) fn of_json(value: &Json) -> Option<String> {
    match value {
        Json::String(text) if !text.is_empty() => Some(text.clone()),
        Json::Number(number) => Some(number.to_string().trim_end_matches(".0").into()),
        _ => None,
    }
}

/// A cell's text, trimmed, and without the marks that force a spreadsheet to keep it as text. `None` if empty or null.
pub(super) fn text(bytes: &[u8]) -> Option<&str> {
    let text =
        str::from_utf8(bytes).ok()?.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    let quoted = text.strip_prefix('=').unwrap_or(text).strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    let text = quoted.or_else(|| text.strip_prefix('\'')).unwrap_or(text);
    (!text.is_empty() && !text.eq_ignore_ascii_case("null")).then_some(text)
}

pub(super) fn is_missing(text: &str) -> bool {
    NO_FIGURE.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

pub(super) fn id(text: &str) -> Result<String, &'static str> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b".,+Ee '".contains(&byte) || !byte.is_ascii()) {
        return Ok(text.into());
    }
    if text.contains(['E', 'e']) && text.contains(['.', ',', '+']) {
        return Err("a spreadsheet has rounded; export the file again without saving it there");
    }
    let whole =
        text.rsplit_once(['.', ',']).filter(|(_, tail)| tail.len() != 3 && tail.bytes().all(|byte| byte == b'0'));
    Ok(whole.map_or(text, |(whole, _)| whole).chars().filter(char::is_ascii_alphanumeric).collect())
}

/// A number in any locale. `decimal_comma` is whether the file's decimal mark is a comma, once a number has shown that.
pub(super) fn number(text: &str, decimal_comma: &Cell<Option<bool>>) -> Result<Decimal, &'static str> {
    let digits = digits(text);
    let is_comma = match (digits.rfind(','), digits.rfind('.')) {
        (None, None) => return plain(&digits),
        (Some(comma), Some(dot)) => comma > dot,
        (comma, _) if digits.matches([',', '.']).count() > 1 => comma.is_none(),
        (comma, _) if !may_be_grouped(&digits) => comma.is_some(),
        (Some(_), _) => decimal_comma
            .get()
            .ok_or("could have a decimal comma or a thousands separator; write it with a decimal dot and no commas")?,
        (None, _) => return plain(&if decimal_comma.get() == Some(true) { digits.replace('.', "") } else { digits }),
    };
    decimal_comma.set(Some(is_comma));
    let (point, separator) = if is_comma { (',', '.') } else { ('.', ',') };
    let whole = digits.split(point).next().unwrap_or_default();
    if whole.split(separator).skip(1).last().is_some_and(|group| group.len() != 3) {
        return Err("is not a number");
    }
    plain(&digits.replace(separator, "").replace(point, "."))
}

/// A number of seconds that should fit in `period`.
pub(super) fn seconds(text: &str, period: i64, decimal_comma: &Cell<Option<bool>>) -> Result<i64, &'static str> {
    let digits = digits(text);
    let seconds = if may_be_grouped(&digits) && decimal_comma.get().is_none() {
        // Until the file shows its decimal point, only a number that is too large for thousands has one meaning.
        if plain(&digits.replace([',', '.'], ""))? <= period.into() {
            return Err("could have a decimal mark or a thousands separator; write seconds without either");
        }
        plain(&digits.replace(',', "."))?
    } else {
        number(text, decimal_comma)?
    };
    let seconds = seconds.round().to_i64().filter(|seconds| (0..=Seconds::LONGEST).contains(seconds));
    seconds.ok_or("is negative, or longer than a year")
}

/// A percentage of a node's capacity. It is never in the thousands, so a dot and a comma are both decimal marks.
pub(super) fn percent(text: &str) -> Result<Decimal, &'static str> {
    let percent = plain(&digits(text.trim_end_matches('%')).replace(',', "."))?;
    // Sampling overshoots a little.
    (Decimal::ZERO..=Decimal::from(110)).contains(&percent).then_some(percent).ok_or("is not from 0 to 100")
}

/// Without a dollar sign or spaces, and with a leading `-` however it was shown to be negative.
fn digits(text: &str) -> String {
    let text = text.trim_start_matches("USD").trim_start_matches("US").trim_end_matches("USD");
    let digits = text.replace(|c: char| c.is_whitespace() || matches!(c, '$' | '\'' | '’'), "").replace('−', "-");
    let negative =
        digits.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or_else(|| digits.strip_suffix('-'));
    negative.map(|size| format!("-{size}")).unwrap_or(digits)
}

/// `1,234` and `1.234`, but not `0.234` or `1.23`.
fn may_be_grouped(digits: &str) -> bool {
    digits.trim_start_matches(['-', '+']).split_once([',', '.']).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && rest.bytes().all(|c| c.is_ascii_digit())
    })
}

pub(super) fn plain(digits: &str) -> Result<Decimal, &'static str> {
    let number = parse_number(digits).ok_or("is not a number")?;
    if number.abs() > LARGEST.into() { Err("is too large") } else { Ok(number) }
}

/// A time, in Unix seconds. One with no offset is UTC, as the system tables' are.
pub(super) fn time(text: &str) -> Result<i64, &'static str> {
    const NOT_A_TIME: &str = "is not a time such as 2026-11-03T02:00:00Z";
    if let Ok(instant) = text.parse::<Timestamp>() {
        return Ok(instant.as_second());
    }
    match (text.parse::<i64>(), text.len()) {
        (Ok(seconds), 10) => return Ok(seconds),
        (Ok(milliseconds), 13) => return Ok(milliseconds / 1000),
        _ => {}
    }
    let text = text.trim_end_matches("UTC").trim_end_matches("GMT").trim_end();
    let (date, clock) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let date = match date.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 => format!("{year}-{month:0>2}-{day:0>2}"),
        [day, month, year] if year.len() == 4 && date.contains('.') => format!("{year}-{month:0>2}-{day:0>2}"),
        [_, _, _] => {
            return Err("does not say whether the day or the month is first; write times as 2026-11-03T02:00:00Z");
        }
        _ => return Err(NOT_A_TIME),
    };
    let (hour, rest) = clock.split_once(':').ok_or(NOT_A_TIME)?;
    let iso = format!("{date}T{hour:0>2}:{}", rest.replace(' ', ""));
    let in_utc = || Offset::UTC.to_timestamp(iso.parse::<DateTime>().ok()?).ok();
    iso.parse().ok().or_else(in_utc).map(Timestamp::as_second).ok_or(NOT_A_TIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_in_any_locale() {
        let cases = [
            ("2.5", "2.5"),
            ("2,5", "2.5"),
            ("0,150", "0.15"),
            ("1.234,5", "1234.5"),
            ("$1,234.50", "1234.5"),
            ("(2.5)", "-2.5"),
            ("1 234,5", "1234.5"),
            ("2.5E-1", "0.25"),
        ];
        for (text, expected) in cases {
            assert_eq!(number(text, &Cell::new(None)), Ok(expected.parse().unwrap()), "{text}");
        }
        assert_eq!(number("1,234", &Cell::new(Some(false))), Ok(1234.into()));
        assert_eq!(number("1,234", &Cell::new(Some(true))), Ok(Decimal::new(1234, 3)));
        for text in ["1,234", "1,2,3", "€2", "2x", "1e27"] {
            assert!(number(text, &Cell::new(None)).is_err(), "{text}");
        }
    }

    #[test]
    fn a_fraction_of_a_second_is_no_thousands_separator() {
        let read = |text, decimal_comma| seconds(text, 3600, &Cell::new(decimal_comma)).ok();
        assert_eq!([read("240.512", Some(false)), read("2.040", Some(false))], [Some(241), Some(2)]);
        assert_eq!([read("2,040", Some(false)), read("2.040", Some(true))], [Some(2040), Some(2040)]);
        assert_eq!([read("240.512", None), read("240,512", None), read("2.040", None)], [Some(241), Some(241), None]);
    }

    #[test]
    fn reads_times_that_have_one_meaning() {
        for text in [
            "2026-11-03T02:00:00.000+00:00",
            "2026-11-03 02:00:00.000+00:00",
            "2026-11-03T02:00:00Z",
            "2026-11-03 03:00:00 +0100",
            "2026-11-03 02:00:00 UTC",
            "2026/11/3 2:00",
            "03.11.2026 02:00",
            "1793671200000",
        ] {
            assert_eq!(time(text), Ok(1_793_671_200), "{text}");
        }
        for text in ["11/3/2026 2:00", "46329.0833", "00:00.0", "2026-13-01", "2026-11-03 2:00 PM"] {
            assert!(time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_rounded_id_is_refused() {
        for text in ["481516234200", "481516234200.0", "481,516,234,200"] {
            assert_eq!(id(text).as_deref(), Ok("481516234200"));
        }
        assert_eq!(id("1103-020002-ab12").as_deref(), Ok("1103-020002-ab12"));
        assert!(id("4.81516E+11").is_err());
    }
}

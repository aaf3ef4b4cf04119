//! The type of a plain YAML scalar, as the Databricks CLI decides it: neither YAML 1.1 nor 1.2.

use rust_decimal::Decimal;

use crate::model::{Value, parse_number};

pub fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => number(text).map_or_else(|| text.into(), Value::from),
    }
}

/// The further words for true and false that YAML 1.1 has.
pub fn yaml_1_1_boolean(word: &str) -> Option<bool> {
    match word {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn number(text: &str) -> Option<Decimal> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    let text = text.replace('_', "");
    let digits = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let radix = match digits.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        // A leading zero does not make a number octal.
        _ => return is_decimal(digits).then(|| parse_number(&text)).flatten(),
    };
    let magnitude = Decimal::from(u64::from_str_radix(&digits[2..], radix).ok()?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn is_decimal(text: &str) -> bool {
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    whole.len() + fraction.len() > 0 && !exponent.is_empty() && [whole, fraction, exponent].into_iter().all(all_digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_the_cli_reads_them() {
        let cases = [
            ("010", "10"),
            ("-010", "-10"),
            ("0o17", "15"),
            ("0x1F", "31"),
            ("0b101", "5"),
            ("1_000", "1000"),
            ("1.10", "1.1"),
            ("1e3", "1000"),
            (".5", "0.5"),
            ("0001234567E8", "123456700000000"),
        ];
        for (text, number) in cases {
            assert_eq!(plain(text), number.parse::<Decimal>().unwrap().into(), "{text}");
        }
    }

    #[test]
    fn look_alikes_stay_text() {
        for text in ["on", "No", "tRue", "12:30", "2027-1-5", "1234-567890-abc", "15.4.x", "-", ".", "1e", "0x"] {
            assert_eq!(plain(text), Value::from(text));
        }
    }
}

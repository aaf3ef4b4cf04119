//! Durations, shares and amounts as people type them, read alike from flags and from TOML.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::de::{self, Deserialize, Deserializer, Visitor};

use crate::model::parse_number;

const UNITS: [(&str, i64); 4] = [("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)];

/// Written `45s`, `1h30m` or `1.5h`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seconds(pub i64);

/// From 0 to 1, written `20%` or `0.2`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share(pub Decimal);

/// A price, rate or count: not negative, and small enough that products of a few cannot overflow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Amount(pub Decimal);

/// A budget, written `1200`, `"1200.50"` or `"$1200"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dollars(pub Decimal);

/// How much a bill may rise, written `200` or `10%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Increase {
    Amount(Dollars),
    Percent(Decimal),
}

/// A percentage that may be over 100.
#[derive(Debug, Clone, Copy)]
pub struct Percent(pub Decimal);

impl Seconds {
    pub const LONGEST: i64 = 366 * 86_400;
}

impl Amount {
    /// More than a run every 10 seconds, which is the most that Databricks starts.
    pub const LARGEST: i64 = 300_000;
}

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = if text == "0" { Some(Decimal::ZERO) } else { sum_of_parts(&text.to_ascii_lowercase()) };
        let seconds = seconds.ok_or_else(|| format!("`{text}` is not a duration such as 45s, 20m or 1h30m"))?;
        let seconds = seconds.round().to_i64().filter(|seconds| *seconds <= Self::LONGEST);
        seconds.map(Self).ok_or_else(|| format!("`{text}` is longer than a year"))
    }
}

fn sum_of_parts(text: &str) -> Option<Decimal> {
    let (mut rest, mut sum) = (text.trim(), None);
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let tail = tail.trim_start();
        let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let seconds = match unit {
            "d" | "day" | "days" => 86_400,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600,
            "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "s" | "sec" | "secs" | "second" | "seconds" => 1,
            _ => return None,
        };
        sum = Some(parse_number(number)?.saturating_mul(seconds.into()).saturating_add(sum.unwrap_or_default()));
        rest = tail.trim_start();
    }
    sum
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => parse_number(percent.trim()).map(|percent| percent / Decimal::ONE_HUNDRED),
            None => parse_number(text.trim()),
        };
        let share = share.filter(|share| (Decimal::ZERO..=Decimal::ONE).contains(share));
        share.map(Self).ok_or_else(|| format!("`{text}` is not a share from 0% to 100%, such as 20% or 0.2"))
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = parse_number(text.trim()).filter(|amount| (Decimal::ZERO..=Self::LARGEST.into()).contains(amount));
        amount.map(Self).ok_or_else(|| format!("`{text}` is not a number from 0 to {}", Self::LARGEST))
    }
}

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = parse_number(text.trim().trim_start_matches('$')).filter(|amount| *amount >= Decimal::ZERO);
        amount.map(Self).ok_or_else(|| format!("`{text}` is not an amount of dollars such as 1200 or 49.50"))
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent = text.trim().strip_suffix('%').and_then(|percent| parse_number(percent.trim()));
        let percent = percent.filter(|percent| *percent >= Decimal::ZERO);
        percent.map(Self).ok_or_else(|| format!("`{text}` is not a percentage such as 10%"))
    }
}

impl FromStr for Increase {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent = text.parse().map(|Percent(percent)| Self::Percent(percent));
        let increase = percent.ok().or_else(|| text.parse().ok().map(Self::Amount));
        increase.ok_or_else(|| format!("`{text}` is neither an amount such as 200 nor a percentage such as 10%"))
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 == 0 {
            return f.write_str("0s");
        }
        let mut rest = self.0;
        for (unit, size) in UNITS {
            if rest >= size {
                write!(f, "{}{unit}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}%", (self.0 * Decimal::ONE_HUNDRED).normalize())
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.round_dp(4).normalize().fmt(f)
    }
}

/// Takes a string or a number, and parses its text.
struct Parsed<T>(&'static str, PhantomData<T>);

impl<T: FromStr<Err = String>> Visitor<'_> for Parsed<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Parsed("a duration such as \"20m\"", PhantomData))
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Parsed("a share such as \"20%\"", PhantomData))
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Parsed("a number", PhantomData))
    }
}

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Parsed("an amount of dollars", PhantomData))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_durations() {
        for (text, shown) in [("90m", "1h30m"), ("1.5h", "1h30m"), ("1h 30 min", "1h30m"), ("0", "0s"), ("26H", "1d2h")]
        {
            assert_eq!(text.parse::<Seconds>().unwrap().to_string(), shown);
        }
        for text in ["", "30", "m", "-5m", "5 months", "1h30", "367d", "9999999999999999999999999999d", "5é"] {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_share_is_a_percentage_or_a_fraction() {
        assert_eq!("20%".parse::<Share>(), "0.2".parse());
        for text in ["20", "101%", "-1%", "%"] {
            assert!(text.parse::<Share>().is_err(), "{text}");
        }
    }
}

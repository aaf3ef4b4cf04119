//! The numbers and text of a spec, in forms that are small enough for a value and its type to fit in 16 bytes.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use rust_decimal::Decimal;

/// Shared text, behind a pointer that needs no length beside it.
#[derive(Debug, Clone, PartialEq)]
pub struct Text(Arc<Arc<str>>);

impl Text {
    pub fn shared(&self) -> Arc<str> {
        Arc::clone(&self.0)
    }
}

impl From<Arc<str>> for Text {
    fn from(text: Arc<str>) -> Self {
        Self(Arc::new(text))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// A [`Decimal`] without its two unused bytes.
#[derive(Clone, Copy)]
pub struct Number([u8; 14]);

impl Number {
    pub fn decimal(self) -> Decimal {
        let mut bytes = [0; 16];
        bytes[2..].copy_from_slice(&self.0);
        Decimal::deserialize(bytes)
    }
}

impl From<Decimal> for Number {
    fn from(decimal: Decimal) -> Self {
        let [_, _, used @ ..] = decimal.serialize();
        Self(used)
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.decimal() == other.decimal()
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.decimal(), f)
    }
}

/// A plain or scientific decimal number, if it fits.
pub fn parse_number(text: &str) -> Option<Decimal> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
        return None;
    }
    let number = if text.contains(['e', 'E']) { Decimal::from_scientific(text) } else { Decimal::from_str(text) };
    number.ok().map(|number| number.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_digit_the_sign_and_the_scale() {
        for decimal in [Decimal::MAX, Decimal::MIN, Decimal::ZERO, Decimal::new(-1, 28), Decimal::new(1050, 2)] {
            assert_eq!(Number::from(decimal).decimal().to_string(), decimal.to_string());
        }
    }
}

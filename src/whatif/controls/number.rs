//! The numbers that a control takes, as people type them.

use rust_decimal::Decimal;

use crate::config::quantity::{Amount, Seconds, Share};
use crate::model::parse_number;

const MINUTE: &str = "min";

#[derive(Clone, Copy)]
pub struct NumberRange {
    pub least: i64,
    pub most: i64,
    /// The slider's far end. Without one there is only a box.
    pub slides_to: Option<i64>,
    pub step: &'static str,
    pub is_whole: bool,
    pub unit: &'static str,
    /// Numbers between zero and this are refused.
    pub least_above_zero: i64,
}

impl NumberRange {
    pub const PERCENT: Self = Self::whole(0, 100, 100, "%").fractional("1");
    pub const MINUTES: Self = Self::whole(0, 240, Seconds::LONGEST / 60, MINUTE).fractional("1");
    pub const AMOUNT: Self = Self { slides_to: None, ..Self::whole(0, 0, Amount::LARGEST, "").fractional("1") };

    pub const fn whole(least: i64, slides_to: i64, most: i64, unit: &'static str) -> Self {
        Self { least, most, slides_to: Some(slides_to), step: "1", is_whole: true, unit, least_above_zero: 0 }
    }

    pub const fn whole_minutes(most: i64) -> Self {
        Self::whole(0, 240, most, MINUTE)
    }

    pub const fn fractional(self, step: &'static str) -> Self {
        Self { step, is_whole: false, ..self }
    }

    pub fn is_a_duration(&self) -> bool {
        self.unit == MINUTE
    }

    /// The error completes "it is not used, as …".
    pub fn read(&self, text: &str) -> Result<Decimal, String> {
        let text = text.trim();
        if text.contains(',') {
            return Err("a comma can mean two things; write 1.5 or 1500".into());
        }
        let bare = text.strip_suffix(self.unit).unwrap_or(text).trim_end();
        let duration = || text.parse().ok().filter(|_| self.is_a_duration()).map(minutes);
        let fits = |number: &Decimal| {
            (self.least.into()..=self.most.into()).contains(number)
                && (number.is_integer() || !self.is_whole)
                && (number.is_zero() || *number >= self.least_above_zero.into())
        };
        let number = parse_number(bare).or_else(duration).map(|number| number.round_dp(4).normalize());
        number.filter(fits).ok_or_else(|| format!("it takes {}", self.describe()))
    }

    fn describe(&self) -> String {
        let (sort, most) = (if self.is_whole { "a whole number" } else { "a number" }, self.most);
        match self.least_above_zero {
            0 if self.is_a_duration() && !self.is_whole => "minutes or a time such as 1h30m, up to a year".into(),
            0 => format!("{sort} from {} to {most}", self.least),
            least => format!("0, or {sort} from {least} to {most}"),
        }
    }

    /// "45 min", "20%".
    pub fn with_unit(&self, number: Decimal) -> String {
        let gap = if self.unit.starts_with(char::is_alphabetic) { " " } else { "" };
        format!("{number}{gap}{}", self.unit)
    }

    /// Leaves the slider room above a large value.
    pub fn around(self, value: Option<Decimal>) -> Self {
        let double = value.and_then(|value| i64::try_from(value.ceil()).ok()).unwrap_or(0).saturating_mul(2);
        Self { slides_to: self.slides_to.map(|end| end.max(double).min(self.most)), ..self }
    }
}

pub fn minutes(time: Seconds) -> Decimal {
    (Decimal::from(time.0) / Decimal::from(60)).round_dp(2)
}

pub fn seconds(minutes: Decimal) -> Seconds {
    Seconds(i64::try_from((minutes * Decimal::from(60)).round()).unwrap_or(Seconds::LONGEST))
}

pub fn percent(share: Share) -> Decimal {
    share.0 * Decimal::ONE_HUNDRED
}

pub fn share(percent: Decimal) -> Share {
    Share(percent / Decimal::ONE_HUNDRED)
}

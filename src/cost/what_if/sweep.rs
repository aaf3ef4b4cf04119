//! `--sweep PATH=A,B,C`: the project priced once for each value.

use rust_decimal::Decimal;

use crate::cost::estimate::{Report, Total};

pub struct Sweep {
    pub path: String,
    pub as_written: Report,
    /// Each report has the same resources and totals, in the same order.
    pub values: Vec<(String, Report)>,
}

impl Total {
    /// How much more this is than `before`. `None` if the two leave different parts unpriced.
    pub fn change_from(&self, before: &Self) -> Option<Decimal> {
        (self.gaps == before.gaps).then_some(self.per_month?.total.saturating_sub(before.per_month?.total))
    }
}

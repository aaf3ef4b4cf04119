//! Amounts as the tables show them. One with some part unpriced is followed by "+ ?".

use crate::cost::{Cost, Estimate, Figures};
use crate::words::{self, dollars};

/// A resource's cost for a month, or else for a busy hour or a run.
pub fn of_resource(estimate: &Estimate, is_complete: bool) -> String {
    match (estimate.figures.per_month, estimate.per_hour) {
        (None, Some(hour)) => with_unit(hour, "/hour", estimate.is_complete()),
        _ => amount(&estimate.figures, is_complete),
    }
}

/// A month's amount, else a run's.
pub fn amount(figures: &Figures, is_complete: bool) -> String {
    let per_run = || figures.per_run.map(|cost| with_unit(cost, "/run", is_complete));
    figures.per_month.map(|cost| marked(cost, is_complete)).or_else(per_run).unwrap_or_else(|| "unpriced".into())
}

/// An amount in dollars, followed by "+ ?" unless it is complete.
pub fn marked(cost: Cost, is_complete: bool) -> String {
    with_unit(cost, "", is_complete)
}

fn with_unit(cost: Cost, unit: &str, is_complete: bool) -> String {
    if says_nothing(cost, is_complete) {
        return "unpriced".into();
    }
    format!("{}{unit}{}", dollars(cost.total), if is_complete { "" } else { " + ?" })
}

/// Whether an amount is a zero beside an unpriced part, which must not be shown as "$0.00".
pub fn says_nothing(cost: Cost, is_complete: bool) -> bool {
    !is_complete && cost.total.is_zero()
}

/// The range from the low case to the high. It ends in "+" if some part is unpriced, since it is then no upper bound.
pub fn open_range(cost: Option<Cost>, is_complete: bool) -> String {
    let range = cost.map(|cost| words::range(&cost)).unwrap_or_default();
    if is_complete || range.is_empty() { range } else { range + "+" }
}

pub fn or_blank(cost: Option<Cost>, is_complete: bool) -> String {
    cost.map(|cost| marked(cost, is_complete)).unwrap_or_default()
}

pub fn or_unpriced(cost: Option<Cost>, is_complete: bool) -> String {
    cost.map_or_else(|| "unpriced".to_owned(), |cost| marked(cost, is_complete))
}

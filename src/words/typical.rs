//! Typical figures and default disks, which stand beside a total and are never in it.

use std::fmt;

use super::figures::{dollars, number, range};
use crate::cost::{Cost, Estimate, Total, Typical, TypicalSource};
use crate::pricing::PerformanceMode;
use crate::text::{self, distinct, join};

/// Completes "This comes from …".
impl fmt::Display for TypicalSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Serverless(mode, dbus) => {
                let runs = if *mode == PerformanceMode::Standard {
                    "a few published runs in standard mode"
                } else {
                    "published small serverless runs"
                };
                write!(f, "{runs} ({} to {} DBUs an hour)", number(dbus.low), number(dbus.high))
            }
            Self::NodeSelector([low, high]) if low == high => write!(f, "a likely choice of node type ({low})"),
            Self::NodeSelector([low, high]) => write!(f, "likely choices of node type ({low} to {high})"),
        }
    }
}

/// "$11-75", or one amount where the cases agree.
pub fn typical_range(cost: &Cost) -> String {
    Some(range(cost)).filter(|range| !range.is_empty()).unwrap_or_else(|| dollars(cost.total))
}

/// A sentence for the typical figures of a total's estimates, and one for their disks.
pub fn beside_total(total: &Total, estimates: &[&Estimate]) -> Vec<String> {
    let typicals: Vec<&Typical> = estimates.iter().filter_map(|estimate| estimate.typical.as_ref()).collect();
    let count = |figure: fn(&Typical) -> Option<Cost>| {
        text::count(
            typicals.iter().filter(|typical| figure(typical).is_some_and(|cost| !cost.high.is_zero())).count(),
            "resource",
        )
    };
    let mut clauses = Vec::new();
    if let Some(month) = total.typical_per_month.filter(|cost| !cost.high.is_zero()) {
        clauses.push(format!("{} a month for {}", typical_range(&month), count(|typical| typical.in_total)));
    }
    if let Some(minute) = total.typical_per_minute {
        let resources = count(|typical| typical.per_minute);
        clauses.push(format!(
            "{} a month for each minute of run time of {resources} with no duration",
            typical_range(&minute)
        ));
    }
    if clauses.is_empty() {
        let hours = || typicals.iter().filter_map(|typical| typical.per_hour);
        let ends = hours().map(|hour| hour.low).min().zip(hours().map(|hour| hour.high).max());
        let hour = ends.map(|(low, high)| Cost { low, total: low, high, ..Cost::default() });
        clauses.extend(hour.map(|hour| format!("{} for an hour of each unpriced part", typical_range(&hour))));
    }
    let sources = typicals.iter().flat_map(|typical| &typical.sources);
    let disks = total
        .disks_per_month
        .map(|disks| format!("Default disks add about {} a month, which is not in the total.", dollars(disks)));
    sentence(&clauses, sources).into_iter().chain(disks).collect()
}

/// The same for one resource.
pub fn beside_estimate(estimate: &Estimate) -> Vec<String> {
    let disks =
        estimate.disks_per_month.map(|disks| format!("Its default disks add about {} a month.", dollars(disks)));
    typical_of(estimate).into_iter().chain(disks).collect()
}

/// One resource's typical figures, as a sentence.
pub fn typical_of(estimate: &Estimate) -> Option<String> {
    let typical = estimate.typical.as_ref()?;
    let figures = [
        (typical.per_hour, "an hour"),
        (typical.per_run, "a run"),
        (typical.per_month, "a month"),
        (typical.per_minute, "a month for each minute of run time"),
    ];
    let clause = |(cost, unit): (Option<Cost>, &str)| Some(format!("{} {unit}", typical_range(&cost?)));
    sentence(&Vec::from_iter(figures.into_iter().filter_map(clause)), typical.sources.iter())
}

fn sentence<'a>(clauses: &[String], sources: impl Iterator<Item = &'a TypicalSource>) -> Option<String> {
    const MOST_SOURCES: usize = 3;
    if clauses.is_empty() {
        return None;
    }
    let sources = text::first_few(distinct(sources).into_iter().map(TypicalSource::to_string), MOST_SOURCES);
    Some(format!("Typical, and not in the total: {}. This comes from {}.", join(clauses, "and"), join(&sources, "and")))
}

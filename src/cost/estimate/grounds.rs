//! How much of a monthly amount was measured, how much was set, and how much rests on a default.

use std::ops::Add;

use rust_decimal::Decimal;

use super::resource::Estimate;
use crate::cost::inputs::{Assumed, Assumption, Source};
use crate::cost::model::BillPart;

/// The source of a figure for how much compute is used. The most certain comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    /// A history or a bill.
    Measured,
    /// The specs, the config or a flag.
    Set,
    /// The default average size of a cluster that autoscales.
    AssumedSize,
    /// The default run time.
    AssumedRunTime,
}

/// Dollars a month, split by the least certain thing that each part rests on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Grounds {
    pub measured: Decimal,
    pub set: Decimal,
    pub assumed_size: Decimal,
    pub assumed_run_time: Decimal,
}

impl Grounds {
    /// Splits what an estimate adds to its total. `parts` are those of a job's or a pipeline's bill.
    pub fn of(estimate: &Estimate, parts: &[BillPart]) -> Self {
        let Some(in_total) = estimate.in_total else { return Self::default() };
        if parts.is_empty() {
            return Self::all(in_total.total, Ground::least_certain(&estimate.assumptions));
        }
        let of_part = |part: &BillPart| {
            let own = &part.compute.notes.assumptions;
            // What never stops, or is priced from its bill, costs the same however long the tasks take.
            let is_billed = |one: &Assumption| {
                one.source == Source::History && matches!(one.name, Assumed::Billed | Assumed::DbusPerHour)
            };
            let follows_runs = part.compute.stops_after().is_some() && !own.iter().any(is_billed);
            let is_about_runs =
                |one: &&Assumption| matches!(one.name, Assumed::Duration | Assumed::RunsPerMonth | Assumed::Iterations);
            let of_runs = estimate.assumptions.iter().filter(|one| follows_runs && is_about_runs(one));
            Some(Self::all(part.monthly_cost?.total, Ground::least_certain(own.iter().chain(of_runs))))
        };
        parts.iter().filter_map(of_part).fold(Self::default(), Self::add)
    }

    pub fn assumed(&self) -> Decimal {
        self.assumed_size.saturating_add(self.assumed_run_time)
    }

    fn all(amount: Decimal, ground: Ground) -> Self {
        let none = Self::default();
        match ground {
            Ground::Measured => Self { measured: amount, ..none },
            Ground::Set => Self { set: amount, ..none },
            Ground::AssumedSize => Self { assumed_size: amount, ..none },
            Ground::AssumedRunTime => Self { assumed_run_time: amount, ..none },
        }
    }
}

impl Ground {
    /// The least certain source among some assumptions. If none is about usage, the figure comes from the spec.
    fn least_certain<'a>(assumptions: impl IntoIterator<Item = &'a Assumption>) -> Self {
        assumptions.into_iter().filter_map(Self::of).max().unwrap_or(Self::Set)
    }

    /// `None` for what is not about use, and for start-up, which is a small part of most bills.
    fn of(assumption: &Assumption) -> Option<Self> {
        use Assumed::{Billed, DbusPerHour, Duration, HoursPerMonth, Iterations, RunsPerMonth, Utilization};
        match (assumption.name, assumption.source) {
            // A timeout only shortens the default.
            (Duration, Source::Default | Source::Spec) => Some(Self::AssumedRunTime),
            (Utilization, Source::Default) => Some(Self::AssumedSize),
            (Billed | DbusPerHour | Duration | HoursPerMonth | Iterations | RunsPerMonth | Utilization, source) => {
                Some(if source == Source::History { Self::Measured } else { Self::Set })
            }
            _ => None,
        }
    }
}

impl Add for Grounds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            measured: self.measured.saturating_add(other.measured),
            set: self.set.saturating_add(other.set),
            assumed_size: self.assumed_size.saturating_add(other.assumed_size),
            assumed_run_time: self.assumed_run_time.saturating_add(other.assumed_run_time),
        }
    }
}

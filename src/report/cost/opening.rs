//! What the default report says first: each total, and how much of it is measured, set, assumed or unknown.

use std::cmp::Reverse;

use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::Length;
use super::cells::or_unpriced;
use crate::cost::{Cost, Estimate, Report, Total, USUAL_DURATION, round};
use crate::report::document::{Block, Document};
use crate::text::count;
use crate::words::{self, dollars};

pub(super) const UNKNOWN_TOTAL: &str = "Total: unknown, since nothing that runs has a monthly figure";

/// A project and target, with its estimates, the most expensive first.
pub struct Deployment<'a> {
    pub total: &'a Total,
    pub estimates: Vec<&'a Estimate>,
}

impl<'a> Deployment<'a> {
    /// Each project and target of a report, the most expensive first.
    pub fn all(report: &'a Report) -> Vec<Self> {
        let mut members = FxHashMap::<_, Vec<&Estimate>>::default();
        for estimate in &report.estimates {
            members.entry((&estimate.project, &estimate.target)).or_default().push(estimate);
        }
        let mut deployments = Vec::new();
        for total in &report.totals {
            let mut estimates = members.remove(&(&total.project, &total.target)).unwrap_or_default();
            estimates.sort_by_key(|estimate| Reverse(expense(estimate)));
            deployments.push(Self { total, estimates });
        }
        // One that has no price may cost more than one that is paused.
        deployments.sort_by_key(|one| Reverse((one.total.per_month.unwrap_or_default().total, one.unknown())));
        deployments
    }

    fn name(&self) -> String {
        words::deployment_name(&self.total.project, self.total.target.as_deref())
    }

    /// How many of its resources have no monthly figure, or one that leaves something out.
    pub fn unknown(&self) -> usize {
        self.estimates.iter().filter(|estimate| !estimate.has_whole_month()).count()
    }
}

/// Adds the first total, followed by what it is based on, what it leaves out, and the other totals.
pub(super) fn first_total(document: &mut Document, first: &Deployment, others: &[Deployment], length: Length) {
    let is_named = !words::deployment(&first.total.project, first.total.target.as_deref()).is_empty();
    if is_named || !others.is_empty() {
        document.push(Block::Heading(first.name()));
    }
    total(document, first, other_totals(others, length));
}

pub(super) fn later_total(document: &mut Document, deployment: &Deployment) {
    document.push(Block::Heading(deployment.name()));
    total(document, deployment, None);
}

fn total(document: &mut Document, deployment: &Deployment, last_line: Option<String>) {
    document.push(Block::Summary(total_line(deployment)));
    let mut lines = make_up(deployment);
    lines.extend(words::beside_total(deployment.total, &deployment.estimates).into_iter().chain(last_line));
    if !lines.is_empty() {
        document.push(Block::List(lines));
    }
}

/// Targets are never added together, so each of the others is named with its own amount.
fn other_totals(others: &[Deployment], length: Length) -> Option<String> {
    let amount =
        |other: &Deployment| format!("{} ({})", other.name(), or_unpriced(other.total.per_month, other.unknown() == 0));
    let (shown, rest) = length.split(others, 4);
    let rest = (!rest.is_empty()).then(|| format!("{} more, which `cost --all` shows", rest.len()));
    let amounts: Vec<String> = shown.iter().map(amount).chain(rest).collect();
    (!amounts.is_empty()).then(|| format!("Other projects and targets: {}.", amounts.join("; ")))
}

fn total_line(deployment: &Deployment) -> String {
    let total = deployment.total;
    match total.per_month {
        Some(cost) if deployment.unknown() == 0 => format!("Total: {}", words::monthly(&cost)),
        Some(cost) if total.is_floor() => {
            format!("Total: at least {} a month", dollars(cost.total))
        }
        Some(cost) if !is_zero(cost.total) => {
            format!("Total: {}{}", words::monthly(&cost), words::unpriced_aside(false))
        }
        Some(_) | None => UNKNOWN_TOTAL.into(),
    }
}

fn make_up(deployment: &Deployment) -> Vec<String> {
    let grounds = deployment.total.grounds;
    let amounts = [
        ("Measured", grounds.measured, "from your history".to_owned()),
        ("Set", grounds.set, "from your specs and settings".to_owned()),
        ("Assumed", grounds.assumed_run_time, format!("from a guess that each task takes {USUAL_DURATION}")),
        (
            "Assumed",
            grounds.assumed_size,
            "from a guess that clusters average halfway between min_workers and max_workers".to_owned(),
        ),
    ];
    let known = amounts.into_iter().filter(|(_, amount, _)| !is_zero(*amount));
    let mut lines: Vec<String> =
        known.map(|(name, amount, source)| format!("{name}: {}, {source}.", dollars(amount))).collect();
    if deployment.unknown() > 0 {
        let all = count(deployment.estimates.len(), "resource");
        lines.push(format!("Unknown: all or part of the month for {} of {all}.", deployment.unknown()));
    }
    lines
}

fn expense(estimate: &Estimate) -> (Decimal, Option<Decimal>) {
    let total = |cost: Option<Cost>| cost.map(|cost| cost.total);
    (total(estimate.figures.per_month).unwrap_or_default(), total(estimate.figures.per_run.or(estimate.per_hour)))
}

fn is_zero(amount: Decimal) -> bool {
    round(amount, 2).is_zero()
}

//! The lists under a report, with what many resources have in common said once.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::{Length, gaps};
use crate::cost::{Alternative, Assumed, Assumption, Change, Estimate, Settings, Source, round};
use crate::model::Kind;
use crate::report::document::{Block, Document};
use crate::text;
use crate::words::{self, dollars};

const MOST_SAVINGS: usize = 2;
const MOST_GAPS: usize = 2;
const MOST_NAMES: usize = 4;

/// What every report ends with: what the figures leave out, and what they assume.
pub(super) fn footing(document: &mut Document, estimates: &[&Estimate], settings: &Settings, length: Length) {
    let gaps = gaps::by_remedy(estimates);
    let (shown, rest) = length.split(&gaps, MOST_GAPS);
    let heading = format!("Unpriced{}", Length::of_how_many(shown, rest, "cost"));
    document.section(&heading, shown.iter().map(|gap| gap.line(length)).collect());
    document.section("Assumptions", assumptions(estimates));
    let year = settings.as_of.year();
    document.push(Block::Aside(format!(
        "USD, without disks, network or tax. A month is 1/12 of {year}. --explain NAME shows the calculation."
    )));
}

/// Each resource's best saving, the largest first.
pub fn best_savings<'a>(estimates: &[&'a Estimate]) -> Vec<(&'a Estimate, (&'a Alternative, Decimal))> {
    let mut best: Vec<_> = estimates.iter().filter_map(|estimate| Some((*estimate, estimate.best_saving()?))).collect();
    best.sort_by_key(|(_, (_, saving))| Reverse(*saving));
    best
}

/// The largest savings, then the moves to a job cluster that look like savings and are not.
pub(super) fn savings(estimates: &[&Estimate], length: Length) -> Vec<String> {
    let best = best_savings(estimates);
    let line = |(estimate, (other, saving)): &(&Estimate, (&Alternative, Decimal))| {
        format!(
            "{} a month on {}: {}{}.",
            dollars(*saving),
            label(estimate),
            action(estimate, other),
            words::premises(&other.rests_on)
        )
    };
    let (shown, rest) = length.split(&best, MOST_SAVINGS);
    let mut lines: Vec<String> = shown.iter().map(line).collect();
    lines.extend((!rest.is_empty()).then(|| format!("`cost --all` shows {} more.", rest.len())));
    let is_false_saving = |estimate: &&&Estimate| {
        estimate.alternative(Change::JobCluster).is_some_and(|other| {
            let is_cheaper =
                other.figures.per_month.zip(estimate.figures.per_month).is_some_and(|(new, old)| new.total < old.total);
            is_cheaper && other.change_per_month.is_some_and(|change| round(change, 2) > Decimal::ZERO)
        })
    };
    let moves: Vec<String> = estimates.iter().filter(is_false_saving).map(|estimate| label(estimate)).collect();
    if !moves.is_empty() {
        let which = if moves.len() == 1 { moves.concat() } else { format!("one of {}", some_of(&moves)) };
        lines.push(format!(
            "Moving only {which} to a job cluster raises the total: the all-purpose cluster stays up anyway."
        ));
    }
    lines.push("`bricklint optimize` searches for every saving that the policies allow, node types included.".into());
    lines
}

pub fn action(estimate: &Estimate, other: &Alternative) -> String {
    let idle = estimate.assumptions.iter().find(|assumption| assumption.name == Assumed::Idle);
    match (other.change, idle, estimate.kind) {
        (Change::AutoTermination, Some(idle), Kind::Cluster) => format!("terminate it after {} idle", idle.value),
        (Change::AutoTermination, Some(idle), _) => format!("terminate its cluster after {} idle", idle.value),
        (change, ..) => words::change(change).into(),
    }
}

/// A line for each remedy.
pub fn unpriced(estimates: &[&Estimate]) -> Vec<String> {
    gaps::by_remedy(estimates).iter().map(|gap| gap.line(Length::Brief)).collect()
}

/// A line for each source of settings, and one for each doubtful price.
pub fn assumptions(estimates: &[&Estimate]) -> Vec<String> {
    let mut by_source = IndexMap::<Source, IndexMap<Assumed, Vec<&str>>>::new();
    for (source, name, value) in text::distinct(behind_figures(estimates).map(|one| (one.source, one.name, &one.value)))
    {
        by_source.entry(source).or_default().entry(name).or_default().push(value);
    }
    by_source.sort_by_key(|source, _| *source as u8);
    let line = |(source, settings): (Source, IndexMap<Assumed, Vec<&str>>)| {
        let said = settings.into_iter().map(|(name, values)| match name {
            Assumed::Price => listed(&values, "; "),
            _ => format!("{name} {}", some_of(&values)),
        });
        let heading = match source {
            Source::Flag => "From flags",
            Source::Config => "From the config",
            Source::History => "From history",
            Source::Spec => "From the specs",
            Source::Policy => "From policies",
            Source::Default => "By default",
            Source::StandIn => "Stand-in prices",
            Source::OldPrice => "Old prices",
        };
        format!("{heading}: {}.", said.collect::<Vec<_>>().join("; "))
    };
    by_source.into_iter().map(line).collect()
}

/// The assumptions of those estimates that have any figure.
pub fn behind_figures<'a>(estimates: &[&'a Estimate]) -> impl Iterator<Item = &'a Assumption> {
    let has_figure = |own: &&Estimate| own.figures.per_run.or(own.figures.per_month).or(own.per_hour).is_some();
    estimates.iter().copied().filter(has_figure).flat_map(|estimate| &estimate.assumptions)
}

/// A resource with its kind and target: "job etl in prod".
pub fn label(estimate: &Estimate) -> String {
    let target = estimate.target.as_ref().map(|target| format!(" in {target}")).unwrap_or_default();
    format!("{} {}{target}", estimate.kind.noun(), estimate.key)
}

/// "a, b and c", or "a, b, c and 9 more".
pub fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    if names.len() > MOST_NAMES { listed(names, ", ") } else { text::join(names, "and") }
}

fn listed<T: AsRef<str>>(items: &[T], separator: &str) -> String {
    let shown = if items.len() > MOST_NAMES { MOST_NAMES - 1 } else { items.len() };
    let list = items[..shown].iter().map(AsRef::as_ref).collect::<Vec<_>>().join(separator);
    if shown < items.len() { format!("{list} and {} more", items.len() - shown) } else { list }
}

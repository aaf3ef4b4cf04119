//! `over-budget`, and `unchecked-budget` wherever a budget cannot be said to hold.

use crate::analysis::Analysis;
use crate::budget::{Account, Budgeted};
use crate::config::budgets::{Covers, Table};
use crate::cost::{CostModel, Detail, Unpriced};
use crate::lint::amounts;
use crate::model::{Excess, Finding, Kind, Resource, rule};
use crate::source::Span;
use crate::text;
use crate::words::{self, dollars};

/// The most resources that are named under one finding.
const MOST_NAMED: usize = 3;

pub fn is_wanted(analysis: &Analysis) -> bool {
    analysis.settings.budget.is_some() || !analysis.settings.config.budgets.tables().is_empty()
}

/// The budgets of the config and of `--budget`.
pub fn check(model: &CostModel<&Analysis>) -> Vec<Finding> {
    let analysis = model.analysis();
    let mut gaps = analysis.gaps();
    gaps.retain(|gap| gap.rule != rule::UNUSED_CONFIG);
    let judge = |account: &Account<'_>| {
        let finding = if account.is_over() { over(model, account) } else { unchecked(analysis, account, &gaps) }?;
        let finding = finding.attribute(setting(account));
        Some(match account.subject {
            Budgeted::Resource(resource) => finding.about(resource),
            Budgeted::Sum { project, target, .. } => within(finding, project, target),
        })
    };
    let ledger = model.ledger();
    ledger.accounts.iter().filter_map(judge).chain(unmatched(analysis, &ledger.unmatched)).collect()
}

fn over(model: &CostModel<&Analysis>, account: &Account<'_>) -> Option<Finding> {
    let (dearest, _) = account.entries.first()?;
    let message = format!(
        "{} costs about {} {}{}, which is {} over its budget of {}",
        subject(account),
        dollars(account.spent()),
        period(account),
        words::unpriced_aside(account.doubts.is_empty()),
        dollars(account.excess()),
        dollars(account.budget.limit),
    );
    let estimate = |resource: &Resource| model.estimate(resource, Detail::OwnCost);
    let part = |(resource, amount): &(&Resource, _)| {
        let assumptions = estimate(resource).as_ref().map(amounts::assumptions).unwrap_or_default();
        format!("{}: {}{assumptions}", resource.describe(), dollars(*amount))
    };
    let parts = || some(account.entries.iter().filter(|(_, amount)| !amount.is_zero()), part);
    let excess = Some(Excess::Cost(account.spent().round_dp(2).normalize()));
    let at = |span| Finding { excess, ..Finding::error(rule::OVER_BUDGET, span, message.clone()) };
    let finding = match (account.subject, limit_span(model.analysis(), account)) {
        (Budgeted::Resource(resource), Some(limit)) => {
            let notes = Vec::from_iter(estimate(resource).as_ref().and_then(amounts::basis));
            Finding { notes, ..at(resource.span) }.label("over budget").related(limit, "the budget")
        }
        (_, Some(limit)) => Finding { notes: parts(), ..at(limit) }.label("the budget"),
        (_, None) => Finding { notes: parts(), ..at(dearest.span) }.label("the largest part of it"),
    };
    Some(finding.help(format!("`bricklint cost --explain {}` shows the arithmetic", dearest.address())))
}

fn unchecked(analysis: &Analysis, account: &Account<'_>, gaps: &[Finding]) -> Option<Finding> {
    // What was not read may hold more resources.
    let may_add = |gap: &&Finding| match account.subject {
        Budgeted::Resource(_) => false,
        Budgeted::Sum { project, target, .. } => {
            let is_of_project =
                gap.project.as_deref().map_or(target.is_none(), |own| project.is_none_or(|project| project == own));
            is_of_project && gap.target.as_deref().is_none_or(|own| Some(own) == target)
        }
    };
    let gap = gaps.iter().find(may_add).map(|gap| (gap.span, "this was not analysed"));
    let (span, why) = account.doubts.first().map(|(resource, _)| (resource.span, "this has no full price")).or(gap)?;
    // Jobs that share a limit share one message, and so one finding.
    let subject = match account.subject {
        Budgeted::Resource(resource) => format!("a {}", resource.kind),
        Budgeted::Sum { .. } => subject(account),
    };
    let message = format!(
        "cannot tell whether {subject} keeps to its budget of {} {}",
        dollars(account.budget.limit),
        period(account)
    );
    let mut finding = match limit_span(analysis, account) {
        Some(limit) => Finding::warning(rule::UNCHECKED_BUDGET, limit, message).label("the budget").related(span, why),
        None => Finding::warning(rule::UNCHECKED_BUDGET, span, message).label(why),
    };
    finding.notes.extend(
        (!account.spent().is_zero()).then(|| format!("what has a price comes to {}", dollars(account.spent()))),
    );
    finding.notes.extend(some(account.doubts.iter(), |(resource, doubt)| unpriced(resource.describe(), doubt)));
    Some(finding.help_if(account.doubts.iter().find_map(|(_, doubt)| words::advice(doubt))))
}

/// Warns of each budget that matches nothing, since a misspelt name would leave a job without its budget. Only a run
/// that reads everything can tell.
fn unmatched(analysis: &Analysis, tables: &[Table<'_>]) -> Vec<Finding> {
    let (settings, resources) = (&analysis.settings, analysis.inventory.resources());
    let Some(file) = settings.config_file.as_ref().filter(|_| analysis.has_read_everything()) else {
        return Vec::new();
    };
    let report = |table: &Table<'_>| {
        let limit = table.per_month.as_ref().or(table.per_run.as_ref())?;
        let targets = || resources.iter().filter_map(|resource| resource.target.as_deref());
        let jobs = resources.iter().filter(|resource| resource.kind == Kind::Job).map(|job| job.key.as_str());
        let advice = match (table.target.filter(|target| targets().all(|known| known != *target)), table.covers) {
            (Some(target), _) => text::did_you_mean(target, targets()),
            (None, Covers::Job(key)) => text::did_you_mean(key, jobs),
            (None, _) => None,
        };
        let message = format!("[{}] matches nothing, so it limits nothing", table.heading());
        Some(
            Finding::warning(rule::UNCHECKED_BUDGET, file.span(limit.span()), message)
                .attribute(table.heading())
                .help_if(advice),
        )
    };
    tables.iter().filter_map(report).collect()
}

pub(super) fn unpriced(owner: String, doubt: &Unpriced) -> String {
    let part = if doubt.what.is_empty() || doubt.what == owner { String::new() } else { format!(", {}", doubt.what) };
    format!("{owner}{part}: {}", doubt.reason)
}

/// A line for each of the first few, and a count of the rest.
pub(super) fn some<T>(mut items: impl Iterator<Item = T>, line: impl Fn(T) -> String) -> Vec<String> {
    let mut lines: Vec<String> = items.by_ref().take(MOST_NAMED).map(line).collect();
    lines.extend(Some(items.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more")));
    lines
}

fn subject(account: &Account<'_>) -> String {
    match account.subject {
        Budgeted::Resource(resource) => resource.describe(),
        Budgeted::Sum { tag: Some((name, value)), .. } => format!("the tag {name}={value}"),
        Budgeted::Sum { project, target, .. } => deployment(project, target),
    }
}

pub(super) fn deployment(project: Option<&str>, target: Option<&str>) -> String {
    match (project.filter(|project| *project != "."), text::named_target(target)) {
        (None, None) => "the project".to_owned(),
        (Some(project), None) => format!("project {project}"),
        (None, Some(target)) => format!("target {target}"),
        (Some(project), Some(target)) => format!("target {target} of {project}"),
    }
}

fn period(account: &Account<'_>) -> &'static str {
    if account.budget.is_per_run { "a run" } else { "a month" }
}

/// The key or flag that gives the limit.
fn setting(account: &Account<'_>) -> String {
    let key = if account.budget.is_per_run { "per_run" } else { "per_month" };
    account
        .budget
        .written
        .as_ref()
        .map_or_else(|| "--budget".to_owned(), |(table, _)| format!("{}.{key}", table.heading()))
}

fn limit_span(analysis: &Analysis, account: &Account<'_>) -> Option<Span> {
    Some(analysis.settings.config_file.as_ref()?.span(account.budget.written.as_ref()?.1.clone()))
}

pub(super) fn within(finding: Finding, project: Option<&str>, target: Option<&str>) -> Finding {
    Finding { project: project.map(String::from), target: target.map(String::from), ..finding }
}

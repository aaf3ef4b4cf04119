//! The default report: the totals and the next step, then the most expensive resources, the bill, savings and gaps.

use std::cmp::Reverse;

use rust_decimal::Decimal;

use super::cells::{amount, marked, open_range, or_blank, or_unpriced};
use super::next_step::next_step;
use super::opening::{self, Deployment};
use super::{Length, compare, gaps, notes, reconciliation};
use crate::cost::{Change, Estimate, Figures, Pace, Report, Settings, Total, WorkflowEstimate};
use crate::model::Kind;
use crate::report::document::{Block, Document};
use crate::text;
use crate::words::{self, dollars, number};

/// How many resources a brief report shows, and from how many projects and targets.
const MOST_ROWS: usize = 8;
const MOST_DEPLOYMENTS: usize = 3;

pub fn overview(report: &Report, settings: &Settings, length: Length) -> Document {
    let mut document = Document::default();
    if report.estimates.is_empty() {
        document.push(Block::Paragraph(
            "Nothing was priced: no job, pipeline, cluster, warehouse, pool or service was read.".into(),
        ));
        reconciliation::sections(&mut document, report, length);
        return document;
    }
    let deployments = Deployment::all(report);
    let estimates: Vec<&Estimate> = deployments.iter().flat_map(|one| &one.estimates).copied().collect();
    let (first, others) = (&deployments[0], &deployments[1..]);
    opening::first_total(&mut document, first, others, length);
    let step = next_step(report, &gaps::by_remedy(&estimates), settings.measured.is_given);
    document.blocks.extend(step.map(Block::Paragraph));
    resources(&mut document, first, report, length);
    let mut rows = first.estimates.len();
    for (position, other) in others.iter().enumerate() {
        rows += other.estimates.len();
        if length == Length::Brief && (rows > MOST_ROWS || position + 1 >= MOST_DEPLOYMENTS) {
            break;
        }
        opening::later_total(&mut document, other);
        resources(&mut document, other, report, length);
    }
    reconciliation::sections(&mut document, report, length);
    compare::billed(&mut document, &estimates, length);
    document.section("History", compare::history(&settings.measured, &estimates, length));
    let savings = notes::savings(&estimates, length);
    // The line that points to `optimize` needs no heading of its own.
    match savings.as_slice() {
        [only] => document.push(Block::Paragraph(only.clone())),
        _ => document.section("Savings", savings),
    }
    notes::footing(&mut document, &estimates, settings, length);
    document
}

/// The parts of the overview that the HTML report has no chart for.
pub fn workflows_and_history(report: &Report, settings: &Settings) -> Document {
    let (mut document, estimates) = (Document::default(), Vec::from_iter(&report.estimates));
    report.workflows.iter().for_each(|workflow| compare_workflow(&mut document, workflow));
    reconciliation::failed_runs(&mut document, &report.estimates, Length::All);
    compare::billed(&mut document, &estimates, Length::All);
    document.section("History", compare::history(&settings.measured, &estimates, Length::Brief));
    document
}

fn resources(document: &mut Document, deployment: &Deployment, report: &Report, length: Length) {
    let (shown, rest) = length.split(&deployment.estimates, MOST_ROWS);
    let (services, others): (Vec<&Estimate>, Vec<&Estimate>) =
        shown.iter().copied().partition(|own| matches!(own.kind, Kind::Service(_)));
    let (runners, standing): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|own| matches!(own.kind, Kind::Job | Kind::Pipeline));
    let header = ["Job", "Runs", "DBUs", "Per month", "Range", "Job cluster", "All-purpose", "Saving"];
    document.table(header, 1, runners.into_iter().map(job_row));
    let header = ["Shared compute", "Hours", "Per hour", "Per month", "Range", "Beyond its jobs", "Saving"];
    document.table(header, 1, standing.into_iter().map(standing_row));
    document.table(["Service", "Hours", "Per hour", "Per month", "Range"], 1, services.into_iter().map(service_row));
    if !rest.is_empty() {
        let sum = rest.iter().filter_map(|estimate| estimate.in_total).reduce(|sum, cost| sum + cost);
        let sum = or_unpriced(sum, rest.iter().all(|estimate| estimate.has_whole_month()));
        document.push(Block::Aside(format!("`cost --all` shows {}: {sum}.", text::count(rest.len(), "more resource"))));
    }
    workflows(document, report, deployment.total, length);
}

fn workflows(document: &mut Document, report: &Report, total: &Total, length: Length) {
    let is_there = |workflow: &&WorkflowEstimate| workflow.project == total.project && workflow.target == total.target;
    let mut workflows: Vec<&WorkflowEstimate> = report.workflows.iter().filter(is_there).collect();
    workflows.sort_by_key(|workflow| Reverse(workflow.as_written.per_month.map(|cost| cost.total)));
    let (shown, rest) = length.split(&workflows, 1);
    shown.iter().for_each(|workflow| compare_workflow(document, workflow));
    if !rest.is_empty() {
        document.push(Block::Aside(format!("`cost --all` shows {}.", text::count(rest.len(), "more workflow"))));
    }
}

fn job_row(estimate: &Estimate) -> [String; 8] {
    let figures = &estimate.figures;
    let runs = match (estimate.pace, figures.runs_per_month) {
        (Pace::Paused, _) => "paused".into(),
        (Pace::Continuous, _) => "always".into(),
        (_, runs) => runs.map_or_else(|| "?".into(), number),
    };
    let is_running = estimate.pace != Pace::Paused;
    let month = figures.per_month.filter(|_| is_running);
    // The jobs and pipelines that it starts bear the cost, and "$0.00" would read as though a run were free.
    let only_calls = is_running && estimate.is_complete() && estimate.compute.is_empty();
    // The compute that it is on already would only repeat its own amount.
    let instead = |change| {
        let other = estimate.alternative(change).filter(|other| is_running && other.changes_something);
        other.map(|other| amount(&other.figures, estimate.is_complete())).unwrap_or_default()
    };
    [
        words::name(estimate),
        runs,
        month.filter(|cost| !cost.dbus.is_zero()).map(|cost| number(cost.dbus)).unwrap_or_default(),
        if only_calls { "none of its own".into() } else { amount(figures, estimate.is_complete() || !is_running) },
        open_range(figures.per_month.or(figures.per_run), estimate.is_complete()),
        instead(Change::JobCluster),
        instead(Change::AllPurpose),
        saving(estimate),
    ]
}

fn standing_row(estimate: &Estimate) -> [String; 7] {
    let month = estimate.figures.per_month;
    let no_month = if estimate.per_hour.is_some() { "?" } else { "unpriced" };
    [
        words::name(estimate),
        estimate.hours_per_month.map(number).unwrap_or_default(),
        or_blank(estimate.per_hour, estimate.is_complete()),
        month.map_or_else(|| no_month.into(), |cost| marked(cost, estimate.is_complete())),
        open_range(month, estimate.is_complete()),
        estimate.in_total.map(|cost| dollars(cost.total)).unwrap_or_default(),
        saving(estimate),
    ]
}

fn service_row(estimate: &Estimate) -> [String; 5] {
    let [name, hours, per_hour, per_month, range, ..] = standing_row(estimate);
    [name, hours, per_hour, per_month, range]
}

fn saving(estimate: &Estimate) -> String {
    estimate.best_saving().map(|(_, saving)| dollars(saving)).unwrap_or_default()
}

fn compare_workflow(document: &mut Document, workflow: &WorkflowEstimate) {
    let runs = workflow.as_written.runs_per_month.map(|runs| format!(", {} runs a month", number(runs)));
    let jobs = if workflow.jobs.len() == 1 {
        text::count(workflow.tasks, "task")
    } else {
        text::count(workflow.jobs.len(), "job")
    };
    document.push(Block::Heading(format!("Workflow {} as a whole: {jobs}{}", workflow.name, runs.unwrap_or_default())));
    let row = |name: &str, figures: &Figures, change: Option<Decimal>| {
        let amount = |cost| or_blank(cost, workflow.complete);
        let minutes = figures.run_minutes.map(number).unwrap_or_default();
        [
            name.into(),
            minutes,
            amount(figures.per_run),
            amount(figures.per_month),
            change.map(words::signed_dollars).unwrap_or_default(),
        ]
    };
    let options =
        workflow.options.iter().map(|other| row(words::layout(other.layout), &other.figures, other.change_per_month));
    let rows = [row("as written", &workflow.as_written, None)].into_iter().chain(options);
    document.table(["Runs on", "Minutes", "Per run", "Per month", "Change"], 1, rows);
    let premises = workflow.options.iter().map(|option| &option.rests_on).max_by_key(|premises| premises.len());
    let premises = text::join(&Vec::from_iter(premises.into_iter().flatten().map(ToString::to_string)), "and");
    document.push(Block::Aside(format!("The one cluster is {}. Assumes that {premises}.", workflow.cluster)));
}

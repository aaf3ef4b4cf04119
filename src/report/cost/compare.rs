//! Figures side by side: by tag, by swept value, and against the bill.

use super::Length;
use super::cells::{self, open_range, or_unpriced};
use super::notes::{self, footing};
use crate::cost::{Billed, BilledDbus, Estimate, Measured, Report, Settings, Sweep, TagGroup, round};
use crate::model::Kind;
use crate::report::document::{Block, Document, Grid};
use crate::text;
use crate::words::{self, number};

/// How many columns of amounts fit beside the names.
const VALUES_IN_A_TABLE: usize = 4;

pub fn groups(key: &str, groups: &[TagGroup], report: &Report, settings: &Settings, length: Length) -> Document {
    let mut document = Document::default();
    let rows = groups.iter().map(|group| {
        [
            words::tag(&group.tag).into(),
            group.resources.len().to_string(),
            group.per_month.map(|cost| number(cost.dbus)).unwrap_or_default(),
            or_unpriced(group.per_month, group.complete),
            open_range(group.per_month, group.complete),
            group.percent.map(|percent| format!("{}%", round(percent, 1))).unwrap_or_default(),
        ]
    });
    document.table([key, "Resources", "DBUs", "Per month", "Range", "Share"], 1, rows);
    if report.per_month().is_some_and(|all| cells::says_nothing(all, report.is_complete())) {
        document.push(Block::Summary(super::opening::UNKNOWN_TOTAL.into()));
    } else if let Some(all) = report.per_month() {
        let over = if report.totals.len() > 1 { ", over all projects and targets" } else { "" };
        document.push(Block::Summary(format!(
            "Total: {}{}{over}",
            words::monthly(&all),
            words::unpriced_aside(report.is_complete())
        )));
    }
    footing(&mut document, &report.estimates.iter().collect::<Vec<_>>(), settings, length);
    document
}

pub fn sweep(sweep: &Sweep, settings: &Settings, length: Length) -> Document {
    let mut document = Document::default();
    for (index, total) in sweep.as_written.totals.iter().enumerate() {
        let place = Some(words::deployment(&total.project, total.target.as_deref())).filter(|place| !place.is_empty());
        document.push(Block::Heading(format!(
            "A month by {}{}",
            sweep.path,
            place.map(|place| format!(": {place}")).unwrap_or_default()
        )));
        for values in sweep.values.chunks(VALUES_IN_A_TABLE) {
            document.push(Block::Table(sweep_table(&sweep.as_written, values, index)));
        }
    }
    let reports = sweep.values.iter().map(|(_, report)| report).chain([&sweep.as_written]);
    if !sweep.path.ends_with("duration") {
        document.push(Block::Paragraph(
            "Tasks take as long at every value, unless [usage] sets scales_with or photon_speedup.".into(),
        ));
    }
    footing(&mut document, &reports.flat_map(|report| &report.estimates).collect::<Vec<_>>(), settings, length);
    document
}

/// The resources of one total, most expensive first, with a column for each value.
fn sweep_table(as_written: &Report, values: &[(String, Report)], total: usize) -> Grid {
    let reports = || [as_written].into_iter().chain(values.iter().map(|(_, report)| report));
    let row = |name: &str, cell: &dyn Fn(&Report) -> String| {
        [name.to_owned()].into_iter().chain(reports().map(cell)).collect()
    };
    let before = &as_written.totals[total];
    let mut members: Vec<_> =
        as_written.estimates.iter().enumerate().filter(|(_, estimate)| before.holds(estimate)).collect();
    members.sort_by_key(|(_, estimate)| std::cmp::Reverse(estimate.figures.per_month.map(|cost| cost.total)));
    let cell = |estimate: &Estimate| cells::of_resource(estimate, estimate.is_complete());
    let mut rows: Vec<Vec<String>> = members
        .into_iter()
        .map(|(at, estimate)| row(&words::name(estimate), &|report| cell(&report.estimates[at])))
        .collect();
    if reports().any(|report| report.totals[total].per_month.is_some()) {
        rows.push(row("Total", &|report| {
            let total = &report.totals[total];
            or_unpriced(total.per_month, total.complete)
        }));
        let mut change: Vec<String> = row("Change", &|report| {
            let after = &report.totals[total];
            match after.change_from(before) {
                Some(change) if after.complete => words::signed_dollars(change),
                Some(change) if !round(change, 2).is_zero() => format!("{} + ?", words::signed_dollars(change)),
                Some(_) | None => "?".into(),
            }
        });
        change[1].clear();
        rows.push(change);
    }
    let header = ["", "as written"].into_iter().chain(values.iter().map(|(value, _)| value.as_str()));
    Grid { header: header.map(|name| text::shorten(name, 24).into_owned()).collect(), rows, text_columns: 1 }
}

pub(super) fn billed(document: &mut Document, estimates: &[&Estimate], length: Length) {
    let figures = |comparison: Option<BilledDbus>| {
        let error = comparison.and_then(|comparison| comparison.error_percent()).map(|error| round(error, 0));
        [
            comparison.map(|comparison| number(comparison.billed)),
            comparison.and_then(|comparison| comparison.estimated).map(number),
            error.map(|error| {
                format!("{}{error}%", if error.is_sign_positive() && !error.is_zero() { "+" } else { "" })
            }),
        ]
        .map(Option::unwrap_or_default)
    };
    let row = |(estimate, billed): &(&Estimate, Billed)| {
        let ([a, b, c], [d, e, f]) = (figures(billed.per_run), figures(Some(billed.per_month)));
        [notes::label(estimate), billed.days.to_string(), a, b, c, d, e, f]
    };
    let mut all: Vec<_> = estimates.iter().filter_map(|estimate| Some((*estimate, estimate.billed?))).collect();
    if all.is_empty() {
        return;
    }
    all.sort_by_key(|(_, billed)| std::cmp::Reverse(billed.per_month.billed));
    let (shown, rest) = length.split(&all, 3);
    document.push(Block::Heading(format!("DBUs billed and estimated{}", Length::of_how_many(shown, rest, "cost"))));
    let header = ["", "Days", "Billed/run", "Estimate", "Error", "Billed/month", "Estimate", "Error"];
    document.table(header, 1, shown.iter().map(row));
}

pub(super) fn history(measured: &Measured, estimates: &[&Estimate], length: Length) -> Vec<String> {
    if !measured.is_given {
        return Vec::new();
    }
    let jobs = estimates.iter().filter(|estimate| estimate.kind == Kind::Job);
    let is_matched =
        |estimate: &&&Estimate| measured.matched.binary_search_by_key(&estimate.id, |found| found.id).is_ok();
    let (with, without): (Vec<&&Estimate>, Vec<_>) = jobs.partition(is_matched);
    let mut lines =
        vec![format!("The history matches {} of {}.", with.len(), text::count(with.len() + without.len(), "job"))];
    let list = |names: &[String]| match length {
        Length::Brief => notes::some_of(names),
        Length::All => text::join(names, "and"),
    };
    if !without.is_empty() {
        lines.push(format!(
            "Not in the history: {}.",
            list(&without.iter().map(|job| notes::label(job)).collect::<Vec<_>>())
        ));
    }
    if !measured.unmatched.is_empty() {
        lines.push(format!("In the history, but not in your files: {}.", list(&measured.unmatched)));
    }
    lines
}

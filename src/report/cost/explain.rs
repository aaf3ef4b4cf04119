//! One resource's arithmetic, line by line, so that it can be redone by hand.

use super::cells::or_blank;
use super::{compare, notes};
use crate::config::quantity::Seconds;
use crate::cost::{Basis, Component, Estimate, Pace, Timeline, Unit, round};
use crate::report::document::{Block, Document};
use crate::report::place;
use crate::source::Sources;
use crate::words::{self, exact, money, number};

pub fn explain(estimates: &[Estimate], sources: &Sources) -> Document {
    let mut document = Document::default();
    for estimate in estimates {
        document.push(Block::Summary(format!("{} ({})", notes::label(estimate), place(sources, estimate.span))));
        if let Some(timeline) = estimate.timeline.as_ref().filter(|timeline| !timeline.tasks.is_empty()) {
            tasks(&mut document, timeline);
        }
        arithmetic(&mut document, estimate);
        document.section("A month", month(estimate));
        compare::billed(&mut document, &[estimate], super::Length::All);
        alternatives(&mut document, estimate);
        side_by_side(&mut document, estimate);
        document.section("Break-even", break_even(estimate));
        document.section("Unpriced", notes::unpriced(&[estimate]));
        document.section("Beside these figures", words::beside_estimate(estimate));
        if !estimate.assumptions.is_empty() {
            document.push(Block::Heading("Assumptions".into()));
            let rows = estimate.assumptions.iter().map(|assumption| {
                let of = assumption.of.as_ref().map(|of| format!(" of {of}")).unwrap_or_default();
                [format!("{}{of}", assumption.name), assumption.value.clone(), assumption.source.describe().into()]
            });
            document.table(["Setting", "Value", "Source"], 3, rows);
        }
    }
    document
}

fn tasks(document: &mut Document, timeline: &Timeline) {
    document.push(Block::Heading(format!("A run takes {}", Seconds(timeline.seconds))));
    let rows = timeline.tasks.iter().map(|task| {
        let lanes = task.lanes.iter().map(|lane| &timeline.lanes[*lane]).map(|lane| {
            let name = if lane.name == task.key { String::new() } else { format!(" {}", lane.name) };
            let shape = lane.shape.as_ref().map(|shape| format!(" ({shape})")).unwrap_or_default();
            format!("{}{name}{shape}", lane.compute.name())
        });
        let times = if task.iterations == 1 { String::new() } else { format!(" × {}", task.iterations) };
        let [ready, start, end] = [task.ready, task.start, task.end].map(|time| Seconds(time).to_string());
        [task.key.clone() + &times, lanes.collect::<Vec<_>>().join(" and "), ready, start, end]
    });
    document.table(["Task", "Runs on", "Ready", "Starts", "Ends"], 2, rows);
}

fn arithmetic(document: &mut Document, estimate: &Estimate) {
    let (heading, cost) = match estimate.basis {
        Basis::Run => ("The bill for a run", estimate.figures.per_run),
        Basis::Hour => ("The bill for a busy hour", estimate.per_hour),
        Basis::Month => ("The bill for a month", estimate.figures.per_month),
    };
    let Some(cost) = cost.filter(|_| !estimate.components.is_empty()) else { return };
    document.push(Block::Heading(heading.into()));
    let mut rows = Vec::new();
    for lines in estimate.components.chunk_by(|a, b| a.phase == b.phase && a.subject == b.subject) {
        let mut title = <[String; 6]>::default();
        title[0] = format!("{}, {}", lines[0].subject, lines[0].phase.name());
        rows.push(title);
        rows.extend(lines.iter().map(line));
    }
    let total = if estimate.is_complete() { "Total" } else { "Total of what is priced" };
    rows.push([total, "", "", "", "", &money(cost.total, 4)].map(String::from));
    document.table(["", "Count", "Hours", "Quantity", "Price", "Amount"], 1, rows);
    let shares = estimate.shares.iter().map(|(host, share)| {
        format!(
            "It is charged {} of the hours of {host}, in proportion to the time that its tasks spend there. ",
            words::percent(*share)
        )
    });
    let mut dates: Vec<_> = estimate.components.iter().filter_map(|line| line.price_as_of).collect();
    dates.sort_unstable();
    let dates = match (dates.first(), dates.last()) {
        (Some(first), Some(last)) if first < last => format!(" Listed prices date from {first} to {last}."),
        (Some(only), _) => format!(" Listed prices date from {only}."),
        _ => String::new(),
    };
    let rule = "Count × hours = quantity, and quantity × price = amount. A count of DBUs is nodes × DBUs an hour.";
    document.push(Block::Aside(format!("{}{rule}{dates}", shares.collect::<String>())));
}

fn line(line: &Component) -> [String; 6] {
    let count = if line.unit == Unit::Dbu {
        format!("{} × {}", exact(line.count), exact(line.rate))
    } else {
        exact(line.count)
    };
    [
        if line.part.is_empty() { format!("· {}", line.item) } else { format!("· {}: {}", line.part, line.item) },
        count,
        exact(line.hours),
        format!("{} {}", exact(line.quantity), line.unit.name()),
        words::price(line.price),
        money(line.amount, 4),
    ]
}

fn month(estimate: &Estimate) -> Vec<String> {
    let figures = &estimate.figures;
    let mut lines = Vec::new();
    match (estimate.pace, estimate.fires_per_month.zip(figures.runs_per_month)) {
        (Pace::Paused, _) => lines.push("It is paused.".into()),
        (Pace::Continuous, _) => lines.push("It runs all the time.".into()),
        (_, Some((fires, runs))) if runs < fires => lines.push(format!(
            "It fires {} times, and {} runs start: the others are due while earlier runs are still going.",
            exact(fires),
            exact(runs)
        )),
        _ => {}
    }
    let Some(month) = figures.per_month else { return lines };
    lines.push(match figures.runs_per_month.zip(figures.per_run) {
        Some((runs, run)) => format!("{} runs × {} = {}", exact(runs), money(run.total, 4), money(month.total, 2)),
        None => format!("It comes to {}.", money(month.total, 2)),
    });
    if month.total.is_zero() {
        return lines;
    }
    lines.push(format!(
        "That is {} DBUs for {}, and {} for VMs.",
        exact(month.dbus),
        money(month.dbu_cost, 2),
        money(month.vm_cost, 2)
    ));
    if !words::range(&month).is_empty() {
        lines.push(format!(
            "The low case is {}, and the high case {}. They differ in size, spot fallback, branches or measured durations.",
            money(month.low, 2),
            money(month.high, 2)
        ));
    }
    if let Some(own) = estimate.in_total.filter(|own| own.total != month.total && !round(own.total, 2).is_zero()) {
        lines.push(format!("{} of that is not charged to any job.", money(own.total, 2)));
    }
    lines
}

fn alternatives(document: &mut Document, estimate: &Estimate) {
    let amount = |cost| or_blank(cost, estimate.is_complete());
    let rows: Vec<_> = (estimate.alternatives.iter().filter(|other| other.changes_something))
        .map(|other| {
            let change = other.change_per_month.map(words::signed_dollars).unwrap_or_default();
            let action = notes::action(estimate, other) + &words::premises(&other.rests_on);
            [action, amount(other.figures.per_run), amount(other.figures.per_month), change]
        })
        .collect();
    if !rows.is_empty() {
        document.push(Block::Heading("Alternatives".into()));
        document.table(["", "Per run", "Per month", "Change in totals"], 1, rows);
    }
}

fn side_by_side(document: &mut Document, estimate: &Estimate) {
    let amount = |cost| or_blank(cost, estimate.is_complete());
    let options = &estimate.comparison.options;
    if options.len() > 1 {
        let rows = options
            .iter()
            .map(|other| [words::choice(other.choice).into(), amount(other.per_run), amount(other.per_month)]);
        document.push(Block::Heading("On other compute".into()));
        document.table(["", "Per run", "Per month"], 1, rows);
    }
}

fn break_even(estimate: &Estimate) -> Vec<String> {
    let points = &estimate.break_even;
    let lines = [
        points
            .serverless_dbus_per_run
            .map(|dbus| format!("Serverless is cheaper if a run uses under {} DBUs.", number(dbus))),
        points
            .photon_speedup
            .map(|times| format!("Photon pays for itself if it is over {} times as fast.", round(times, 2))),
        points
            .all_purpose_runs_per_day
            .map(|runs| format!("All-purpose is cheaper from {runs} evenly spaced runs a day.")),
    ];
    lines.into_iter().flatten().collect()
}

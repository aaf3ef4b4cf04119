//! A plan as text, Markdown or HTML: what it saves, then each step, then what is blocked.

use indexmap::IndexMap;

use super::{PlanReport, clusters};
use crate::cost::Cost;
use crate::fix::{HandEdit, Outcome};
use crate::model::Kind;
use crate::optimize::{Blocked, Comparison, Lever, Plan, PlannedTotal, Saving, Step};
use crate::report::cost::notes::{label, some_of};
use crate::report::cost::{Length, cells};
use crate::report::document::{Block, Document};
use crate::report::place;
use crate::source::Sources;
use crate::text;
use crate::words::{self, dollars, percent};

/// The rows of a brief report.
const MOST_STEPS: usize = 10;
const MOST_BLOCKED: usize = 5;
const MOST_COMPARED: usize = 10;

pub fn document(report: PlanReport) -> Document {
    let mut document = Document::default();
    document.push(Block::Summary(summary(report.plan)));
    document.blocks.extend(details(report).blocks);
    document
}

/// What the plan saves, in a sentence.
pub fn summary(plan: &Plan) -> String {
    let steps = text::count(plan.steps.len(), "step");
    let is_priced = plan.steps.iter().any(|step| step.saving.per_month.is_some());
    match plan.before().zip(plan.after()) {
        _ if plan.totals.is_empty() => "Found nothing to price.".into(),
        _ if plan.steps.is_empty() => "Found no step that saves money and is allowed.".into(),
        Some((before, after)) if is_priced => {
            let share = plan.share().map(|share| format!(" ({})", percent(share))).unwrap_or_default();
            let bill = if plan.today.is_complete() { "the bill" } else { "the priced part of the bill" };
            let (saving, before, after) = (dollars(plan.saving()), dollars(before.total), dollars(after.total));
            format!("The plan saves {saving} a month{share} in {steps}, and takes {bill} from {before} to {after}.")
        }
        _ => format!("The plan has {steps}, with no monthly saving that can be priced."),
    }
}

/// All but the summary.
pub fn details(report: PlanReport) -> Document {
    let (mut document, plan, sources) = (Document::default(), report.plan, &report.analysis.sources);
    if let Some(goal) = plan.goal {
        let outcome = if goal.reached { "is met, with the least risky steps first" } else { "is not met" };
        document.push(Block::Paragraph(match goal.wanted_per_month {
            Some(wanted) => format!("The goal of saving {} a month {outcome}.", dollars(wanted)),
            None => "The goal is a share of the monthly bill, which is not known.".to_owned(),
        }));
    }
    if plan.totals.len() > 1 && !plan.steps.is_empty() {
        document.table(["A month of", "Today", "After", "Saving"], 1, plan.totals.iter().map(total_row));
    }
    let (shown, others) = report.length.split(&plan.steps, MOST_STEPS);
    if plan.steps.len() > MOST_STEPS {
        document.table(["Lever", "Risk", "Steps", "Saving a month"], 2, by_lever(plan));
    }
    for ((step, outcome), number) in report.steps().take(shown.len()).zip(1..) {
        document.section(&format!("{number}. {}", title(report, step)), step_lines(sources, step, outcome));
    }
    if !others.is_empty() {
        let saving = Some(Step::sum(others)).filter(|saving| !saving.is_zero());
        let saving = saving.map(|saving| format!(", which save {} a month", dollars(saving))).unwrap_or_default();
        document.push(Block::Paragraph(format!("--all shows {} more steps{saving}.", others.len())));
    }
    let (blocked, rest) = report.length.split(&plan.blocked, MOST_BLOCKED);
    let heading = format!("Blocked savings{}", Length::of_how_many(blocked, rest, "optimize"));
    document.section(&heading, blocked.iter().map(|blocked| blocked_line(report, blocked)).collect());
    document.section("Not searched", not_searched(plan));
    compare_serverless(&mut document, report);
    let applicable = report.outcomes.iter().filter(|outcome| **outcome == Outcome::Applied).count();
    if applicable > 0 {
        let which = if applicable == plan.steps.len() {
            "the edits".into()
        } else {
            format!("the edits of {}", text::count(applicable, "step"))
        };
        document.push(Block::Aside(format!("--diff shows {which}, and --apply makes them. --only ID chooses steps.")));
    }
    document
}

/// What a step does, and in which target.
fn title(report: PlanReport, step: &Step) -> String {
    match text::named_target(report.analysis.inventory[step.resource].target.as_deref()) {
        Some(target) => format!("{} (target {target})", step.description),
        None => step.description.clone(),
    }
}

fn compare_serverless(document: &mut Document, report: PlanReport) {
    let Some(on_serverless) = report.serverless.iter().max_by_key(|one| one.figures.is_serverless) else { return };
    let row = |one: &Comparison| {
        let resource = &report.analysis.inventory[one.resource];
        let target =
            text::named_target(resource.target.as_deref()).map(|target| format!(" in {target}")).unwrap_or_default();
        [
            format!("{}{target}", resource.describe()),
            if one.figures.is_serverless { "serverless".into() } else { clusters(one) },
            Vec::from_iter(one.ruled_out_by.iter().map(ToString::to_string)).join(", "),
            words::number(one.figures.break_even_dbus_per_hour),
            one.dbus_per_hour.map_or("unknown".into(), |used| used.to_string()),
        ]
    };
    let (shown, rest) = report.length.split(report.serverless, MOST_COMPARED);
    document.push(Block::Heading(format!(
        "Classic against serverless, in DBUs an hour{}",
        Length::of_how_many(shown, rest, "optimize")
    )));
    let header = ["Resource", "Runs on today", "A move is ruled out by", "Break-even", "Serverless use"];
    document.table(header, 3, shown.iter().map(row));
    let mut notes = vec![
        "Serverless is cheaper where its use is below the break-even. Typical use is that of small jobs.".to_owned(),
    ];
    if on_serverless.figures.is_serverless {
        notes.push(format!("Serverless work is compared with a cluster of {}.", clusters(on_serverless)));
    }
    document.push(Block::Aside(notes.join(" ")));
}

fn total_row(total: &PlannedTotal) -> [String; 4] {
    let name = words::deployment_name(&total.project, total.target.as_deref());
    let amount = |cost: Option<Cost>| cost.map_or("unknown".into(), |cost| cells::marked(cost, total.complete));
    [name, amount(total.before), amount(total.after), total.saving().map(dollars).unwrap_or_default()]
}

fn by_lever(plan: &Plan) -> Vec<[String; 4]> {
    let mut levers = IndexMap::<Lever, Vec<&Step>>::new();
    for step in &plan.steps {
        levers.entry(step.lever).or_default().push(step);
    }
    let row = |(lever, steps): (Lever, Vec<&Step>)| {
        let is_priced = steps.iter().any(|step| step.saving.per_month.is_some());
        let saving = if is_priced { dollars(Step::sum(steps.iter().copied())) } else { "unknown".into() };
        [lever.name().into(), lever.risk().name().into(), steps.len().to_string(), saving]
    };
    levers.into_iter().map(row).collect()
}

fn step_lines(sources: &Sources, step: &Step, outcome: &Outcome) -> Vec<String> {
    let mut lines = vec![format!("{}, at {} risk.{}", saves(step), step.lever.risk().name(), if_slower(&step.saving))];
    if let Outcome::ByHand(edits) = outcome {
        lines.extend(edits.iter().map(|edit| by_hand(sources, edit)));
    } else {
        let changes = Vec::from_iter(step.changes.iter().map(ToString::to_string)).join("; ");
        lines.push(format!("{}: {changes}", place(sources, step.at)));
    }
    if let Outcome::Refused(reason) = outcome {
        lines.push(format!("Make this edit by hand: {reason}."));
    }
    let assumes = Vec::from_iter(step.rests_on.iter().map(ToString::to_string));
    let assumes = (!assumes.is_empty()).then(|| format!("It assumes that {}.", assumes.join("; that ")));
    let run_time = step.run_time.map(|source| format!("The {source}."));
    lines.push(Vec::from_iter(assumes.into_iter().chain(run_time)).join(" "));
    lines.push(format!("Id: {}", step.id));
    lines
}

/// An edit that bricklint does not make, in the names of its own language.
fn by_hand(sources: &Sources, edit: &HandEdit) -> String {
    let with = |mark: char| {
        Vec::from_iter(edit.lines.iter().filter_map(|line| Some(line.strip_prefix(mark)?.trim()))).join(" ")
    };
    let edit_itself = match (with('-'), with('+')) {
        (old, new) if old.is_empty() => format!("add {new}"),
        (old, new) if new.is_empty() => format!("remove {old}"),
        (old, new) => format!("{old} → {new}"),
    };
    format!("{}, by hand in {}: {edit_itself}", place(sources, edit.at), edit.subject)
}

pub fn saves(step: &Step) -> String {
    match (step.saving.per_month, step.saving.per_run) {
        (Some(month), _) => format!("Saves {} a month", dollars(month)),
        (None, Some(run)) => format!("Saves {} a run", dollars(run)),
        (None, None) => format!(
            "Saves an unknown amount{}",
            match step.lever {
                Lever::ServerlessStandardMode => " (the mode uses fewer DBUs at the same price)",
                Lever::AutoTermination | Lever::WarehouseAutoStop | Lever::ScaleToZero =>
                    " (set hours_per_month under [usage] to price it)",
                _ => "",
            }
        ),
    }
}

fn if_slower(saving: &Saving) -> String {
    let outcome = |amount: rust_decimal::Decimal| {
        if amount.is_sign_negative() {
            format!("costs {} more", dollars(-amount))
        } else {
            format!("saves {}", dollars(amount))
        }
    };
    let sentence = |amount| format!(" If run time grows as cores are taken away, it {}.", outcome(amount));
    saving.if_slower.map(sentence).unwrap_or_default()
}

fn blocked_line(report: PlanReport, Blocked { step, reason }: &Blocked) -> String {
    let amount = match (step.saving.per_month, step.saving.per_run) {
        (Some(month), _) => format!("{} a month", dollars(month)),
        (None, Some(run)) => format!("{} a run", dollars(run)),
        (None, None) => "An unknown amount".into(),
    };

    let at = place(&report.analysis.sources, reason.span());
    format!("{amount}: {}. Blocked by {} at {at}: {reason}.", title(report, step), reason.rule())
}

/// The resources that could not be searched, so that nobody takes them to have no saving.
fn not_searched(plan: &Plan) -> Vec<String> {
    let (mut without_hours, mut unpriced) = (Vec::new(), Vec::new());
    for estimate in &plan.today.estimates {
        if estimate.kind == Kind::Cluster && estimate.is_complete() && estimate.in_total.is_none() {
            without_hours.push(label(estimate));
        } else if !estimate.is_complete() && estimate.doubt_about_month().is_some() {
            unpriced.push(label(estimate));
        }
    }
    let hours = format!(
        "Cheaper nodes for {}, whose running hours are not known. Set hours_per_month under [usage].",
        some_of(&without_hours)
    );
    let parts = format!("The unpriced parts of {}. `bricklint cost` says how to price them.", some_of(&unpriced));
    [(without_hours, hours), (unpriced, parts)]
        .into_iter()
        .filter(|(names, _)| !names.is_empty())
        .map(|(_, line)| line)
        .collect()
}

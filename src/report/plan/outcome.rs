//! What `--diff` and `--apply` say on standard error: what was edited, and what is left to do by hand.

use super::PlanReport;
use crate::fix::Outcome;
use crate::optimize::Step;
use crate::report::place;
use crate::text::{count, printable};
use crate::words::dollars;

pub fn applied(report: PlanReport, files: usize) -> String {
    format!("{}Applied {} to {}.\n", left_to_do(report), applicable(report), count(files, "file"))
}

pub fn previewed(report: PlanReport) -> String {
    format!("{}--apply would make the edits of {}.\n", left_to_do(report), applicable(report))
}

/// "3 of 4 steps ($41.20 a month)".
fn applicable(report: PlanReport) -> String {
    let steps =
        Vec::from_iter(report.steps().filter(|(_, outcome)| **outcome == Outcome::Applied).map(|(step, _)| step));
    let all = count(report.plan.steps.len(), "step");
    let which = if steps.len() == report.plan.steps.len() { all } else { format!("{} of {all}", steps.len()) };
    let is_priced = steps.iter().any(|step| step.saving.per_month.is_some());
    if is_priced { format!("{which} (a saving of {} a month)", dollars(Step::sum(steps))) } else { which }
}

fn left_to_do(report: PlanReport) -> String {
    let (sources, mut lines) = (&report.analysis.sources, Vec::new());
    for (step, outcome) in report.steps() {
        match outcome {
            Outcome::Applied => {}
            Outcome::Refused(reason) => lines.push(format!("{} cannot be applied: {reason}", step.id)),
            Outcome::ByHand(edits) => {
                lines.push(format!("{} is to be made by hand:", step.id));
                for edit in edits {
                    lines.push(format!("  {}, in {}", place(sources, edit.at), edit.subject));
                    lines.extend(edit.lines.iter().map(|line| format!("    {line}")));
                }
            }
        }
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

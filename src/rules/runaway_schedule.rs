//! `runaway-schedule`: a `*` that makes a schedule fire far more often than it reads.

use super::{Subject, amounts};
use crate::model::{Finding, Node};
use crate::schedule::Cron;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    for expression in subject.resource.schedules().filter_map(|schedule| schedule.get("quartz_cron_expression")) {
        let Some(field) = runaway_field(expression) else { continue };
        let message = format!(
            "{} has `*` for its {field}s, so it fires in every {field} of the time that it names",
            expression.quote("")
        );
        let mut finding = Finding::warning("runaway-schedule", expression.span(), message)
            .at_value(expression, &subject.resource.describe());
        finding.notes.extend(subject.estimate().and_then(|estimate| amounts::cost_note(estimate, "the job")));
        findings
            .push(finding.help("write 0 to fire once; the fields are second, minute, hour. If it is meant, write 0/1"));
    }
}

pub(super) fn runaway_field(expression: &Node) -> Option<&'static str> {
    let cron = Cron::quartz(expression.as_str()?).ok()?;
    let star_minutes = cron.has_star_minutes() && !cron.fires_in_every_hour();
    cron.has_star_seconds().then_some("second").or(star_minutes.then_some("minute"))
}

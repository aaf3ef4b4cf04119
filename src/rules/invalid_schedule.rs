//! `invalid-schedule`: a cron expression that Quartz refuses, one that never fires, or an unknown time zone.

use crate::lint::RuleContext;
use crate::model::{Action, Change, Finding, Node, Orchestration, Recurrence, Remedy, Resource, Safety, rule};
use crate::schedule::{Cron, Zone};

/// Long enough for every day of the month to meet every day of the week in a leap year.
const YEARS_SEARCHED: i16 = 28;

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    let (job, year) = (context.resource, context.analysis.settings.as_of.year());
    findings.extend(check_workflow(job));
    for schedule in job.schedules() {
        if let Some(expression) = schedule.get("quartz_cron_expression") {
            let finding = check_expression(expression, year, || job.path_to(schedule));
            findings.extend(finding.map(|finding| finding.at_value(expression, &job.describe())));
        }
        if let Some(zone) = schedule.get("timezone_id") {
            findings.extend(check_zone(zone).map(|finding| finding.at_value(zone, &job.describe())));
        }
    }
}

/// A scheduler may take more than bricklint reads, so this only warns.
fn check_workflow(job: &Resource) -> Option<Finding> {
    let Orchestration { workflow, recurrence: Recurrence::UnixCron { expression, .. }, .. } =
        job.facts.orchestration.as_deref()?
    else {
        return None;
    };
    let error = Cron::unix(expression).err()?;
    Some(Finding::warning(
        rule::INVALID_SCHEDULE,
        job.span,
        format!("the schedule of {workflow}, \"{expression}\", cannot be read: {error}"),
    ))
}

/// `schedule` gives the path to the map that holds the expression.
fn check_expression(node: &Node, year: i16, schedule: impl FnOnce() -> Option<Vec<String>>) -> Option<Finding> {
    let expression = node.as_text()?;
    let cron = match Cron::quartz(&expression) {
        Ok(cron) => cron,
        Err(error) => {
            let finding = Finding::error(
                rule::INVALID_SCHEDULE,
                node.span(),
                format!("{} is not a Quartz schedule: {}", node.quote(""), error.message),
            );
            let remedy = error.suggestion.as_deref().zip(schedule()).map(|(meant, schedule)| {
                let change = Change::new(["quartz_cron_expression"], Action::Set(meant.into()));
                Remedy::new(Safety::Unsafe, format!("writes \"{meant}\""), vec![change]).within(&schedule)
            });
            return Some(finding.remedy(remedy).help_if(error.suggestion.map(|meant| format!("write \"{meant}\""))));
        }
    };
    (!cron.fires_within(year..=year.saturating_add(YEARS_SEARCHED))).then(|| {
        Finding::warning(
            rule::INVALID_SCHEDULE,
            node.span(),
            format!("{} does not fire in {year} or the {YEARS_SEARCHED} years after", node.quote("")),
        )
    })
}

fn check_zone(node: &Node) -> Option<Finding> {
    let id = node.as_str().filter(|id| Zone::java(id).is_none())?;
    let message = format!("{} is not a Java time zone, so it may be read as GMT", node.quote(""));
    Some(
        Finding::warning(rule::INVALID_SCHEDULE, node.span(), message)
            .help_if(Zone::suggest(id).map(|meant| format!("write \"{meant}\""))),
    )
}

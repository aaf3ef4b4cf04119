//! `start-up-dominates`: a job that starts a cold cluster every few minutes.

use super::{Subject, amounts, cadence, runaway_schedule};
use crate::cost::words::dollars;
use crate::model::Finding;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let job = subject.resource;
    if job.facts.compute_overridden
        || !subject.clusters.iter().any(|cluster| cluster.field("instance_pool_id").is_absent())
    {
        return;
    }
    let frequent = i64::from(subject.limits().frequent_schedule_minutes) * 60;
    let Some((seconds, cause)) = cadence::shortest_gap(job).filter(|(seconds, _)| *seconds <= frequent) else { return };
    // A schedule that fires this often by mistake is reported as that.
    if runaway_schedule::runaway_field(cause).is_some() {
        return;
    }
    let gap = if seconds < 120 { format!("{seconds} seconds") } else { format!("{} minutes", seconds / 60) };
    let message = format!("{} starts a cold cluster as often as every {gap}", job.describe());
    let mut finding = Finding::note("start-up-dominates", cause.span(), message).at_value(cause, &job.describe());
    if let Some((estimate, month)) =
        subject.estimate().and_then(|estimate| Some((estimate, estimate.figures.per_month?)))
    {
        finding.notes.push(format!(
            "starting costs about {} a month{}",
            dollars(month.split().startup),
            amounts::assumptions(estimate)
        ));
    }
    findings.push(finding.help("a pool or serverless starts sooner; a continuous job starts once"));
}

//! `unbounded-retries`: a batch task that retries for ever.

use super::Subject;
use super::no_timeout::lacks_timeout;
use crate::model::{Finding, Node, Resource, Task};

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    for (task, retries) in endless(subject.resource) {
        let message = format!("{} retries for ever, and the job has no timeout", task.describe());
        let finding = Finding::warning("unbounded-retries", retries.span(), message)
            .at_value(retries, &subject.resource.describe());
        findings.push(
            finding.help(
                "set a number of retries, or timeout_seconds on the job; for a stream, make the job `continuous`",
            ),
        );
    }
}

/// Each such task, with its `max_retries`.
pub(super) fn endless(job: &Resource) -> impl Iterator<Item = (Task<'_>, &Node)> {
    let is_unbounded_batch = !job.is_continuous() && !job.facts.partial && lacks_timeout(&job.spec);
    let tasks = job.tasks_and_nested().filter(move |_| is_unbounded_batch);
    tasks.filter_map(|task| {
        Some((task, task.spec.get("max_retries").filter(|retries| retries.as_integer() == Some(-1))?))
    })
}

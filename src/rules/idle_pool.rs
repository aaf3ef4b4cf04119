//! `idle-pool`: machines that a pool keeps running at all times.

use super::{Subject, amounts};
use crate::model::{Finding, Kind};
use crate::text;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let pool = subject.resource;
    let Some(node) = pool.spec.get("min_idle_instances").filter(|_| pool.kind == Kind::Pool) else { return };
    let Some(machines) = node.as_integer().and_then(|count| usize::try_from(count).ok()).filter(|count| *count > 0)
    else {
        return;
    };
    let message = format!("the pool keeps {} running at all times", text::count(machines, "idle machine"));
    let mut finding = Finding::warning("idle-pool", node.span(), message).at_value(node, &pool.describe());
    finding.notes.extend(subject.estimate().and_then(|estimate| amounts::cost_note(estimate, "idling in this pool")));
    findings.push(
        finding
            .attribute("min_idle_instances")
            .help("set it to 0, unless quick starts are worth that; no DBU report shows this cost"),
    );
}

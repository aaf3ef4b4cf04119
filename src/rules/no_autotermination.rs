//! `no-autotermination`: an all-purpose cluster that never stops.

use super::{Subject, amounts};
use crate::cost::Change;
use crate::model::{Finding, Kind};

const PATH: &str = "autotermination_minutes";

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let Some(cluster) = subject.clusters.first().filter(|_| subject.resource.kind == Kind::Cluster) else { return };
    if cluster.field(PATH).integer().or(0) != Some(0) {
        return;
    }
    let cause = if cluster.spec().has(PATH) { "is 0" } else { "is not set" };
    let mut finding =
        cluster.warning("no-autotermination", PATH, format!("{PATH} {cause}, so the cluster never stops"));
    if let Some(estimate) = subject.estimate() {
        finding.notes.extend(amounts::cost_note(estimate, "staying up"));
        finding.notes.extend(
            amounts::effect(estimate, Change::AutoTermination).map(|effect| format!("stopping when idle {effect}")),
        );
    }
    findings.push(finding.help(format!("set {PATH}, to 60 for example")));
}

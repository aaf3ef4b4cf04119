//! `policy-violation` and the rules about policies themselves, all of which the `policy` module decides.

use super::Subject;
use crate::analysis::Analysis;
use crate::model::Finding;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let Analysis { policies, inventory, .. } = subject.analysis;
    findings.extend(subject.clusters.iter().flat_map(|cluster| policies.judge(inventory, &cluster.written)));
}

/// What is wrong with the policies in the paths asked for, and with those that a flag or the config attaches.
pub(super) fn faults(analysis: &Analysis) -> impl Iterator<Item = Finding> {
    let Analysis { policies, inventory, .. } = analysis;
    let checked =
        policies.all().filter(|policy| inventory.resources()[policy.position].selected || policies.is_attached(policy));
    checked.flat_map(|policy| policy.findings.iter().cloned())
}

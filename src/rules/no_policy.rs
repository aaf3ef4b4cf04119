//! `no-policy`: a cluster that escapes every limit, in a project that uses policies.

use super::Subject;
use crate::model::Finding;

const RULE: &str = "no-policy";

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let analysis = subject.analysis;
    if analysis.policies.all().next().is_none() && !analysis.settings.config.sets_level_of(RULE) {
        return;
    }
    for cluster in subject
        .clusters
        .iter()
        .filter(|cluster| !cluster.effective.has_policy && cluster.field("policy_id").str().or("") == Some(""))
    {
        let finding = cluster.warning(RULE, "policy_id", "this cluster has no policy, so nothing limits it");
        findings.push(finding.help("set policy_id; without one, only users who may create any cluster can deploy it"));
    }
}

//! `long-autotermination`: an all-purpose cluster that idles for hours after each use.

use super::{Subject, amounts};
use crate::cost::Change;
use crate::model::{Finding, Kind};

const PATH: &str = "autotermination_minutes";

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let Some(cluster) = subject.clusters.first().filter(|_| subject.resource.kind == Kind::Cluster) else { return };
    let longest = subject.limits().longest_autotermination_minutes;
    let Some(minutes) = cluster.field(PATH).integer().known().filter(|minutes| *minutes > i64::from(longest)) else {
        return;
    };
    let mut finding =
        cluster.note("long-autotermination", PATH, format!("the cluster idles for {minutes} minutes after each use"));
    let effect = subject.estimate().and_then(|estimate| amounts::effect(estimate, Change::AutoTermination));
    finding.notes.extend(effect.map(|effect| format!("stopping sooner {effect}")));
    findings.push(finding.help(format!("set {PATH} to {longest} or less")));
}

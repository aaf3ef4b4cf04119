//! `streaming-autoscale`: a continuous job on a cluster that scales up and then stays there.

use super::Subject;
use crate::model::Finding;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let job = subject.resource;
    for cluster in subject.clusters.iter().filter(|_| job.is_continuous() && !job.facts.compute_overridden) {
        let [least, most] =
            ["autoscale.min_workers", "autoscale.max_workers"].map(|path| cluster.field(path).integer().known());
        if least.zip(most).is_some_and(|(least, most)| least < most) {
            let finding = cluster.warning(
                "streaming-autoscale",
                "autoscale",
                "a continuous job autoscales, and streams rarely scale down",
            );
            findings.push(finding.help("give it a fixed num_workers, or use a pipeline's enhanced autoscaling"));
        }
    }
}

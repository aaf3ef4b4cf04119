//! `pool-hides-tags`: a required tag that never reaches the cloud's bill, because pooled machines carry the pool's.

use super::Subject;
use crate::model::Finding;
use crate::text;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    for cluster in &subject.clusters {
        for pool in ["instance_pool_id", "driver_instance_pool_id"]
            .iter()
            .filter_map(|field| subject.pool(cluster.spec().get(field)?))
        {
            let is_on_cluster = |tag: &str| {
                [cluster.spec().at("custom_tags"), subject.resource.spec.get("tags")]
                    .into_iter()
                    .flatten()
                    .any(|tags| tags.has(tag))
            };
            let hidden: Vec<&String> = subject
                .limits()
                .required_tags
                .iter()
                .filter(|tag| is_on_cluster(tag) && pool.spec.field("custom_tags").key(tag).is_absent())
                .collect();
            if !hidden.is_empty() {
                let message = format!(
                    "{} lacks {}, so its machines reach the cloud's bill untagged",
                    pool.describe(),
                    text::join(&hidden, "and")
                );
                let finding = Finding::warning("pool-hides-tags", pool.span, message)
                    .related(cluster.written.span, "this cluster draws on it");
                findings.push(finding.help("set the same custom_tags on the pool"));
            }
        }
    }
}

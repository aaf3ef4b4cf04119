//! `pool-hides-tags`: a required tag that never reaches the cloud's bill, because pooled machines carry the pool's.

use crate::lint::RuleContext;
use crate::model::Finding;
use crate::text;

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    for cluster in &context.clusters {
        for pool in cluster.effective.pools().map(|pool| &context.analysis.inventory[pool.id]) {
            let is_on_cluster = |tag: &str| {
                cluster.spec().get("custom_tags").is_some_and(|tags| tags.has(tag))
                    || context.resource.tags().any(|(key, _)| key == tag)
            };
            let hidden: Vec<&String> = context
                .limits()
                .required_tags
                .iter()
                .filter(|tag| is_on_cluster(tag) && pool.tag(tag).is_absent())
                .collect();
            if !hidden.is_empty() {
                let message = format!(
                    "{} lacks {}, so its machines reach the cloud's bill untagged",
                    pool.describe(),
                    text::join(&hidden, "and")
                );
                let finding = Finding::warning("pool-hides-tags", pool.span, message)
                    .related(cluster.written.span, "this cluster draws on it");
                findings.push(finding.help("move the tags to the pool: a cluster may not repeat a tag of its pool"));
            }
        }
    }
}

//! `gpu-mismatch`: GPUs that nothing can use, or a GPU runtime with none.

use crate::lint::{EffectiveCluster, RuleContext};
use crate::model::{ClusterRole, Finding, Node, NodeRole, Task};
use crate::pricing::NodeType;

const RULE: &str = "gpu-mismatch";

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    findings.extend(context.clusters.iter().filter_map(|cluster| mismatch(context, cluster)));
}

fn mismatch(context: &RuleContext<'_>, cluster: &EffectiveCluster<'_>) -> Option<Finding> {
    let node_type = |role| Some(cluster.effective.node_type(role)).filter(|name| name.value.known().is_some())?.node();
    let workers = node_type(NodeRole::Worker)?;
    let driver = node_type(NodeRole::Driver);
    let gpu_node = [Some(workers), driver].into_iter().flatten().find(|node| has_gpus(node) == Some(true));
    if let Some(node) = gpu_node.filter(|_| only_runs_sql(context, cluster)) {
        return Some(cluster.warning(
            RULE,
            "node_type_id",
            format!("{} has GPUs, and only SQL and dbt tasks use this cluster", node.quote("")),
        ));
    }
    // The server picks the variant for the one, and an image brings its own drivers.
    if cluster.spec().field("use_ml_runtime").flag().or(false) != Some(false)
        || !cluster.field("docker_image").is_absent()
    {
        return None;
    }
    let key = cluster.runtime()?;
    match gpu_node {
        Some(node) if !key.has("gpu") => {
            let finding = cluster.warning(
                RULE,
                "spark_version",
                format!("{} has GPUs, and this runtime cannot use them", node.quote("")),
            );
            Some(finding.help(format!(
                "write {}.x-gpu-ml-scala2.{}, or choose a node type without GPUs",
                key.release, key.scala
            )))
        }
        None if key.has("gpu")
            && [Some(workers), driver].into_iter().all(|node| node.and_then(has_gpus) == Some(false)) =>
        {
            Some(cluster.warning(
                RULE,
                "spark_version",
                format!("this is a GPU runtime, and {} has no GPU", workers.quote("")),
            ))
        }
        _ => None,
    }
}

fn has_gpus(node_type: &Node) -> Option<bool> {
    Some(!NodeType::find(node_type.as_str()?)?.gpus?.is_zero())
}

fn only_runs_sql(context: &RuleContext<'_>, cluster: &EffectiveCluster<'_>) -> bool {
    let uses_it = |task: &Task<'_>| match cluster.written.role {
        ClusterRole::Shared(Some(key)) => {
            task.spec.field("job_cluster_key").str().or("").is_none_or(|named| named == key)
        }
        _ => task.spec.get("new_cluster").is_some_and(|own| std::ptr::eq(own, cluster.written.spec)),
    };
    let mut users = context.resource.tasks_and_nested().filter(uses_it).peekable();
    users.peek().is_some() && users.all(|task| matches!(task.kind(), Some("sql_task" | "dbt_task")))
}

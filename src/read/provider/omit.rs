//! What the provider accepts and does not send.

use super::{Arguments, Nesting, each_job_cluster, refusal};
use crate::model::{DEFINITION_FIELDS, Dropped, Finding, Kind, Map, Node, Provenance, Resource, Value, rule};
use crate::read::request::{apply_pool_fixups, is_task_field};
use crate::schema::{self, Shape};

const ALLOW_LIST: &str = "__apply_policy_default_values_allow_list";

/// Removes the arguments that steer the provider, and those that only the server sets.
pub(super) fn provider_switches(resource: &mut Resource) {
    const OF_ALL: &[&str] = &["provider_config", "timeouts", "id", "url", "state", "default_tags"];
    for name in OF_ALL.iter().chain(resource.kind.row().provider.unsent).chain([&resource.kind.id_field()]) {
        resource.spec.remove(name);
    }
}

/// Removes a zero that is not sent, where the server then chooses something else. `name` is the key of `block`.
pub(super) fn overruled_zeros(block: &mut Node, name: &str) {
    let field = match name {
        "" => "max_concurrent_runs",
        "gcp_attributes" => "first_on_demand",
        "aws_attributes" => "spot_bid_price_percent",
        "for_each_task" => "concurrency",
        "tasks" | "task" | "job_clusters" | "clusters" | "new_cluster" => "",
        _ => return,
    };
    if block.get(field).and_then(Node::as_integer) == Some(0) {
        block.remove(field);
    }
    block.items_mut().into_iter().flatten().for_each(|item| overruled_zeros(item, name));
    for (key, entry) in block.as_map_mut().into_iter().flat_map(Map::entries_mut) {
        overruled_zeros(&mut entry.node, key);
    }
}

/// Removes empty text and empty collections. A written `0` or `false` stays, so that it can be seen.
pub(super) fn zero_values(resource: &mut Resource, arguments: Arguments) {
    // A pool's default is true, so its false is sent.
    let elastic_disk = resource.spec.get("enable_elastic_disk").filter(|_| resource.kind == Kind::Pool).cloned();
    prune(&mut resource.spec, schema::shape(resource.kind), arguments);
    if let Some(node) = elastic_disk.filter(|_| !resource.spec.has("enable_elastic_disk")) {
        resource.spec.set("enable_elastic_disk", node);
    }
}

fn prune(node: &mut Node, shape: &Shape, arguments: Arguments) {
    if shape.is_map_of_text() {
        return;
    }
    node.items_mut().into_iter().flatten().for_each(|item| prune(item, shape.item(), arguments));
    let Some(fields) = node.as_map_mut() else { return };
    fields.retain(|key, entry| {
        if DEFINITION_FIELDS.contains(&key) {
            return entry.node.as_str() != Some("");
        }
        prune(&mut entry.node, shape.field_or_any(key), arguments);
        !is_unset(key, &entry.node, arguments)
    });
}

fn is_unset(key: &str, node: &Node, arguments: Arguments) -> bool {
    /// The fields in which `0` or `false` does not mean the same as leaving the field out.
    const MEANINGFUL_ZEROS: &[&str] = &[
        "autotermination_minutes",
        "num_workers",
        "min_workers",
        "value",
        "enabled",
        "jobs",
        "notebooks",
        "local_ssd_count",
        "idle_instance_autotermination_minutes",
        "auto_stop_mins",
        "enable_photon",
        "enable_serverless_compute",
        "scale_to_zero_enabled",
    ];
    let zero_is_unset = arguments == Arguments::Recorded && !MEANINGFUL_ZEROS.contains(&key);
    match &node.value {
        // A job parameter's default and a condition's operands are required, so they are sent even when empty.
        Value::Text(text) => text.is_empty() && !matches!(key, "default" | "left" | "right"),
        Value::List(items) => items.is_empty(),
        // An empty task block still says what type the task is.
        Value::Map(map) => map.is_empty() && !map.is_open() && !key.ends_with("_task") && key != "new_cluster",
        Value::Number(number) => zero_is_unset && number.decimal().is_zero(),
        Value::Bool(flag) => zero_is_unset && !flag,
        Value::Null => true,
        Value::Unknown(_) | Value::Ref(_) => false,
    }
}

/// Removes the task settings at the top of a job that has `task` blocks, and warns that the provider ignores them.
pub(super) fn ignored_task_settings(resource: &mut Resource) -> Vec<Finding> {
    let mut findings = Vec::new();
    let Some(tasks) = resource.spec.get("tasks").filter(|_| resource.kind == Kind::Job) else { return findings };
    let has_tasks = tasks.is_list();
    let Some(job) = resource.spec.as_map_mut() else { return findings };
    job.retain(|key, entry| {
        let is_ignored = is_task_field(key);
        let is_zero = entry.node.as_integer() == Some(0) || entry.node.as_bool() == Some(false);
        let is_refused = key.ends_with("_task") && !refusal::is_old_task_type(key);
        if is_ignored && !is_refused && has_tasks && entry.node.is_set() && !is_zero {
            let message = format!("`{key}` is ignored at the top of a job that has tasks");
            let finding = Finding::warning(rule::SUSPICIOUS_SPEC, entry.key_span, message);
            findings.push(finding.help("move it into the task that it is for"));
        }
        !is_ignored
    });
    findings
}

/// Removes the cluster settings that the provider does not send, and records those that the user wrote.
pub(super) fn lost_cluster_settings(resource: &mut Resource) {
    let mut dropped = Vec::new();
    match resource.kind {
        Kind::Cluster => {
            dropped = apply_pool_fixups(&mut resource.spec);
            // Here the provider refuses these instead, which is reported.
            dropped.retain(|lost| !lost.attribute.ends_with("node_type_id"));
        }
        Kind::Job => each_job_cluster(&mut resource.spec, &mut |cluster, _, nesting| {
            for name in ["provider_config", "cluster_mount_info", "idempotency_token", "cluster_id"] {
                cluster.remove(name);
            }
            if let Some(node) = cluster.remove("library").or_else(|| cluster.remove("libraries")) {
                let reason = "a job's libraries belong to its tasks";
                dropped.push(Dropped { attribute: "libraries".to_owned(), node, reason });
            }
            if nesting == Nesting::Direct {
                dropped.extend(apply_pool_fixups(cluster));
            }
            apply_allow_list(cluster, &mut dropped);
        }),
        Kind::Pipeline | Kind::Policy | Kind::Pool | Kind::Warehouse | Kind::Service(_) => {}
    }
    dropped.retain(|lost| lost.node.is_set() && lost.node.origin.provenance != Provenance::ToolDefault);
    resource.facts.dropped = dropped;
}

/// Removes the sizes of zero that the provider takes for unset, and records those that matter.
pub fn unsent_sizes(resource: &mut Resource) {
    let (spec, dropped) = (&mut resource.spec, &mut resource.facts.dropped);
    match resource.kind {
        Kind::Pipeline => dropped.extend(spec.items_of_mut("clusters").filter_map(unsent_workers)),
        Kind::Cluster => dropped.extend(unsent_minimum(spec)),
        Kind::Job => each_job_cluster(spec, &mut |cluster, _, _| dropped.extend(unsent_minimum(cluster))),
        Kind::Policy | Kind::Pool | Kind::Warehouse | Kind::Service(_) => {}
    }
}

fn unsent_workers(cluster: &mut Node) -> Option<Dropped> {
    let may_be_single_node = crate::model::has_single_node_profile(cluster) != Some(false);
    let autoscales = cluster.has("autoscale");
    if cluster.field("num_workers").integer().known() != Some(0) || (may_be_single_node && !autoscales) {
        return None;
    }
    let node = cluster.remove("num_workers").filter(|_| !autoscales)?;
    let reason = "the provider sends 0 only with the singleNode profile, so the pipeline runs 1 to 5 workers";
    Some(Dropped { attribute: "num_workers".to_owned(), node, reason })
}

fn unsent_minimum(cluster: &mut Node) -> Option<Dropped> {
    cluster.field("autoscale.min_workers").integer().known().filter(|least| *least == 0)?;
    let node = cluster.get_mut("autoscale")?.remove("min_workers")?;
    Some(Dropped { attribute: "autoscale.min_workers".to_owned(), node, reason: "the provider does not send a zero" })
}

fn apply_allow_list(cluster: &mut Node, dropped: &mut Vec<Dropped>) {
    let Some(list) = cluster.remove(ALLOW_LIST) else { return };
    let applies = cluster.field("apply_policy_default_values").flag().or(false);
    if applies == Some(false) {
        return;
    }
    let paths: Option<Vec<&str>> = list.items().iter().map(Node::as_str).collect();
    match paths.filter(|_| list.is_list() && applies.is_some()) {
        Some(mut paths) => {
            paths.extend(["apply_policy_default_values", "policy_id"]);
            keep_paths(cluster, "", &paths, dropped);
        }
        None => *cluster = Node::unknown(ALLOW_LIST, list.span()),
    }
}

fn keep_paths(node: &mut Node, prefix: &str, paths: &[&str], dropped: &mut Vec<Dropped>) {
    let Some(fields) = node.as_map_mut() else { return };
    fields.retain(|key, entry| {
        let attribute = format!("{prefix}{key}");
        if paths.contains(&attribute.as_str()) {
            return true;
        }
        let below = format!("{attribute}.");
        if paths.iter().any(|path| path.starts_with(&below)) {
            keep_paths(&mut entry.node, &below, paths, dropped);
            return true;
        }
        // The provider demands a runtime even where the policy is to choose it.
        if attribute != "spark_version" {
            dropped.push(Dropped { attribute, node: entry.node.clone(), reason: "the allow list does not name it" });
        }
        false
    });
}

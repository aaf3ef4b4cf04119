//! What a cluster has at a policy's path. An omitted attribute may still have a value.

use std::cell::OnceCell;

use super::Case;
use crate::model::{ClusterConfig, ClusterType, Field, Kind, Node, NodeRole, Provenance, Resource};
use crate::policy::definition::path::{Path, has_attribute, is_exempt};
use crate::policy::definition::rule::Rule;

pub enum Observed {
    /// Written or filled in; it may be unknown.
    Present(Node),
    /// Omitted, with a value all the same, and the words for where that comes from.
    Implied(Node, &'static str),
    /// Omitted, and it gets a value that cannot be known, for this reason.
    ChosenElsewhere(&'static str),
    /// Omitted, and the service supplies one that no rule is known to test.
    Exempt,
    Absent,
}

/// Whether a rule is about something that this sort of cluster, on this cloud, has at all.
pub fn applies(case: Case<'_>, rule: &Rule) -> bool {
    let is_for_other_cloud = rule.path.cloud().zip(case.cloud).is_some_and(|(rules, own)| rules != own);
    !is_for_other_cloud && has_attribute(case.cluster.cluster_type(), &rule.path)
}

/// What the spec itself holds. An empty id or name counts as omitted.
pub fn written(spec: &Node, path: &Path) -> Field<Node> {
    match (path.first(), path.rest()) {
        ("cluster_log_conf", part @ ("type" | "path" | "region")) => log_setting(spec, part),
        (_, "alternate_node_type_ids") => match at_keys(spec, path.steps()) {
            Field::Known(list) if list.is_list() && list.items().is_empty() => Field::Absent,
            Field::Known(list) if list.is_list() => {
                Field::Known(match list.items().iter().map(Node::to_text).collect::<Option<Vec<_>>>() {
                    Some(names) => list.replaced(names.join(",")),
                    None => Node::unknown("a list of node types", list.span()),
                })
            }
            other => other,
        },
        (_, "") if spec.get(path.as_str()).and_then(Node::as_str) == Some("") => Field::Absent,
        _ => at_keys(spec, path.steps()),
    }
}

/// The node under some keys, or the unknown that hides it. `Field::Unknown` is left for a map that may have more keys.
fn at_keys<'a>(spec: &Node, keys: impl IntoIterator<Item = &'a str>) -> Field<Node> {
    let mut node = spec;
    for key in keys {
        match node.child(key) {
            Some(child) if child.is_unknown() => return Field::Known(child.clone()),
            Some(child) => node = child,
            None => return Field::Known(node).key(key).and_then(|node| Some(node.clone())),
        }
    }
    Field::Known(node.clone())
}

fn log_setting(spec: &Node, part: &str) -> Field<Node> {
    let Field::Known(logs) = at_keys(spec, ["cluster_log_conf"]) else { return at_keys(spec, ["cluster_log_conf"]) };
    let Some((storage, place)) = logs.fields().next() else {
        return if logs.is_unknown() { Field::Known(logs) } else { Field::Absent };
    };
    match part {
        "type" => Field::Known(Node::new(storage.to_uppercase(), logs.key_span(storage).unwrap_or(place.span()))),
        "path" => at_keys(&logs, [storage, "destination"]),
        _ => at_keys(&logs, ["s3", "region"]),
    }
}

/// The id of the pool that decides an attribute, if the cluster has one.
pub fn deciding_pool<'a>(spec: &'a Node, path: &Path) -> Option<&'a Node> {
    let role = match path.as_str() {
        "driver_node_type_id" => NodeRole::Driver,
        "node_type_id" | "enable_elastic_disk" => NodeRole::Worker,
        _ if is_machine_setting(path) => NodeRole::Worker,
        _ => return None,
    };
    role.pool_id(spec).map(|(_, id)| id)
}

fn is_machine_setting(path: &Path) -> bool {
    path.first().ends_with("_attributes")
        && !["instance_profile_arn", "google_service_account", "log_analytics"]
            .iter()
            .any(|own| path.as_str().contains(own))
}

/// `spec` is the filled cluster. `kept` holds its config once that is needed, for the next path of the same spec.
pub fn observe(case: Case<'_>, spec: &Node, kept: &OnceCell<ClusterConfig>, path: &Path) -> Observed {
    let config = || kept.get_or_init(|| case.config(spec.clone()));
    match written(spec, path) {
        // `NULL` leaves the engine to the runtime's key.
        Field::Known(node)
            if path.as_str() == "runtime_engine"
                && node.origin.provenance != Provenance::Policy
                && node.as_str() == Some("NULL")
                && config().photon().value == Field::Known(true) =>
        {
            return Observed::Present(node.replaced("PHOTON"));
        }
        Field::Known(node) => return Observed::Present(node),
        Field::Unknown => {
            return Observed::Present(Node::unknown("an argument that cannot be read", case.cluster.span));
        }
        Field::Absent => {}
    }
    if let Some(id) = deciding_pool(spec, path) {
        return of_pool(case.inventory.referent(case.cluster.owner, Kind::Pool, id), path);
    }
    let implied = |value: crate::model::Value, whence| {
        Observed::Implied(Node::with(value, case.cluster.span, Provenance::Computed), whence)
    };
    let same_as = |other: &str, whence| match observe(case, spec, kept, &Path::new(other)) {
        Observed::Present(node) => Observed::Implied(node, whence),
        other => other,
    };
    let cluster_type = case.cluster.cluster_type();
    match path.as_str() {
        "driver_node_type_id" => same_as("node_type_id", "as the workers'"),
        "driver_instance_pool_id" => same_as("instance_pool_id", "as the workers'"),
        "runtime_engine" => match (spec.get("spark_version"), config().photon().value) {
            (Some(version), _) if version.is_unknown() => Observed::Implied(version.clone(), "by the runtime's key"),
            (Some(version), Field::Known(true)) => {
                Observed::Implied(version.replaced("PHOTON"), "by the runtime's key")
            }
            _ => implied("STANDARD".into(), "by default"),
        },
        "workload_type.clients.jobs" | "workload_type.clients.notebooks" => implied(true.into(), "by default"),
        _ if is_exempt(cluster_type, path) => Observed::Exempt,
        "autotermination_minutes" => implied(0.into(), "by default, meaning never"),
        "cluster_log_conf.type" => implied("NONE".into(), "by default"),
        "enable_elastic_disk" | "enable_local_disk_encryption" | "autoscale.mode" => {
            Observed::ChosenElsewhere("the server chooses it")
        }
        _ if is_machine_setting(path) => Observed::ChosenElsewhere("the server chooses it"),
        "node_type_id" if case.policy.inherits_node_type => {
            Observed::ChosenElsewhere("the policy's family may supply it")
        }
        "node_type_id" | "num_workers" | "autoscale.min_workers" | "autoscale.max_workers"
            if cluster_type == ClusterType::Pipeline =>
        {
            Observed::ChosenElsewhere("the pipeline service chooses it")
        }
        _ => path
            .map_key()
            .filter(|(map, _)| *map == "custom_tags")
            .map_or(Observed::Absent, |(_, tag)| inherited_tag(case, config(), tag)),
    }
}

fn of_pool(pool: Option<&Resource>, path: &Path) -> Observed {
    let Some(pool) = pool else {
        return Observed::ChosenElsewhere("its pool decides it, and the project does not hold that pool");
    };
    let in_pool = match path.as_str() {
        "driver_node_type_id" => "node_type_id",
        "aws_attributes.ebs_volume_count" => "disk_spec.disk_count",
        "aws_attributes.ebs_volume_size" => "disk_spec.disk_size",
        "aws_attributes.ebs_volume_type" => "disk_spec.disk_type.ebs_volume_type",
        "gcp_attributes.availability" => "gcp_attributes.gcp_availability",
        other => other,
    };
    match written(&pool.spec, &Path::new(in_pool)) {
        Field::Known(node) => Observed::Present(node),
        Field::Unknown | Field::Absent => Observed::ChosenElsewhere("its pool leaves it to the server"),
    }
}

/// A tag that the cluster lacks may come from its pool, or from its job.
fn inherited_tag(case: Case<'_>, config: &ClusterConfig, tag: &str) -> Observed {
    match config.pool_tag(tag) {
        Field::Known(value) => return Observed::Present(value.clone()),
        Field::Unknown => {
            return Observed::ChosenElsewhere(
                "its pool may have that tag, and the project does not hold all of that pool",
            );
        }
        Field::Absent => {}
    }
    let owner = case.cluster.owner;
    if owner.kind != Kind::Cluster && !owner.tag(tag).is_absent() {
        return Observed::ChosenElsewhere(
            "it is among the tags of the job or pipeline, which may reach the cluster only after the policy's test",
        );
    }
    Observed::Absent
}

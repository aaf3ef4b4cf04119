//! Telling a Databricks spec from any other JSON or YAML, by keys that only Databricks uses together.

use super::{Found, bare_definition};
use crate::model::{Facts, Kind, Map, Node};
use crate::schema::{self, Shape};
use crate::source::Span;
use crate::text;

const RULE_TYPES: &[&str] =
    &["fixed", "forbidden", "allowlist", "blocklist", "regex", "range", "unlimited", "whitelist", "blacklist"];

const TASK_TYPES: &[&str] = &[
    "notebook_task",
    "spark_python_task",
    "python_wheel_task",
    "spark_jar_task",
    "spark_submit_task",
    "dbt_task",
    "sql_task",
    "pipeline_task",
    "run_job_task",
    "condition_task",
    "for_each_task",
    "dashboard_task",
    "alert_task",
    "power_bi_task",
    "ai_runtime_task",
    "gen_ai_compute_task",
    "clean_rooms_notebook_task",
    "dbt_platform_task",
];

pub(super) fn resource(node: &Node) -> Option<Found> {
    if node.as_map().is_none() || is_of_a_run(node) {
        return None;
    }
    if is_definition(node) {
        return Some(bare_definition(node));
    }
    [policy, job, pool, warehouse, pipeline, cluster].iter().find_map(|shape| shape(node))
}

/// The resources of a list, and its other items. Beside a warehouse, whatever has a `cluster_size` is one too.
pub(super) fn entries(items: &[Node]) -> (Vec<Found>, Vec<&Node>) {
    let recognised: Vec<Option<Found>> = items.iter().map(resource).collect();
    let has_warehouse = recognised.iter().flatten().any(|found| found.kind == Kind::Warehouse);
    let beside = |item: &Node| (has_warehouse && item.has("cluster_size")).then(|| found(Kind::Warehouse, item, false));
    let (mut resources, mut others) = (Vec::new(), Vec::new());
    for (found, item) in recognised.into_iter().zip(items) {
        match found.or_else(|| beside(item)) {
            Some(found) => resources.push(found),
            None => others.push(item),
        }
    }
    (resources, others)
}

/// Whether text that does not parse was meant to be a spec.
pub(in crate::read) fn is_plainly_a_spec(text: &str) -> bool {
    let has = |key: &str| {
        text.match_indices(key).any(|(at, _)| {
            let starts_a_word = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
            starts_a_word && text[at + key.len()..].trim_start_matches(['"', '\'', ' ', '\t']).starts_with(':')
        })
    };
    let any = |keys: &[&str]| keys.iter().any(|key| has(key));
    let holds_a_rule =
        RULE_TYPES.iter().any(|kind| text.contains(&format!("\"{kind}")) || text.contains(&format!("type: {kind}")));
    let names_an_attribute = ["spark_conf.", "custom_tags.", "autoscale.", "_attributes.", "dbus_per_hour"]
        .iter()
        .any(|path| text.contains(path))
        || any(&[
            "spark_version",
            "node_type_id",
            "num_workers",
            "autotermination_minutes",
            "cluster_type",
            "instance_pool_id",
        ]);
    any(&["task_key", "new_cluster", "existing_cluster_id", "instance_pool_name"])
        || any(TASK_TYPES)
        || (any(&["spark_version", "node_type_id"]) && any(&["num_workers", "autoscale", "cluster_name"]))
        || (has("libraries") && any(&["clusters", "serverless"]))
        || (holds_a_rule && names_an_attribute)
}

/// Where the first task at any depth names its type. Records of runs hold tasks too, and declare nothing.
pub(super) fn buried_task(node: &Node) -> Option<Span> {
    if node.has("run_id") {
        return None;
    }
    let has_place = ["task_key", "existing_cluster_id", "new_cluster.spark_version"]
        .iter()
        .any(|path| node.at(path).is_some_and(Node::is_scalar));
    let own_type = || TASK_TYPES.iter().find(|key| node.get(key).is_some_and(|body| body.as_map().is_some()));
    let own = has_place.then(own_type).flatten().and_then(|key| node.key_span(key));
    own.or_else(|| node.children().find_map(buried_task))
}

/// The first cluster, pool, warehouse or policy at any depth, with a word for its kind.
pub(super) fn buried_compute(node: &Node) -> Option<(&'static str, Span)> {
    if is_of_a_run(node) {
        return None;
    }
    let is_set = |key: &str| node.get(key).is_some_and(Node::is_scalar);
    let has_machines = ["node_type_id", "instance_pool_id", "num_workers"].into_iter().any(is_set)
        || node.at("autoscale.max_workers").is_some();
    // A table of help texts has the same keys.
    let is_a_sentence = |text: &str| text.contains(' ') && !super::is_placeholder(text);
    let has_runtime = is_set("spark_version") && !node.field("spark_version").str().known().is_some_and(is_a_sentence);
    let own = if has_runtime && has_machines {
        node.key_span("spark_version").map(|span| ("clusters", span))
    } else if is_set("instance_pool_name")
        && node.field("node_type_id").str().known().is_some_and(|name| !is_a_sentence(name))
    {
        node.key_span("instance_pool_name").map(|span| ("pools", span))
    } else if warehouse(node).is_some() && node.fields().count() > 2 {
        node.key_span("cluster_size").map(|span| ("warehouses", span))
    } else {
        is_definition(node).then(|| ("policies", node.span()))
    };
    own.or_else(|| node.children().find_map(buried_compute))
}

/// The record of a run, or of the cluster that one had, repeats its job's settings and declares nothing.
fn is_of_a_run(node: &Node) -> bool {
    let is_of_a_run = |source: &str| source == "JOB" || source.starts_with("PIPELINE");
    node.has("run_id") || (node.has("state") && node.field("cluster_source").str().known().is_some_and(is_of_a_run))
}

/// The fields without which a policy would check nothing.
const VITAL_FIELDS: [&str; 4] = ["definition", "policy_id", "policy_family_id", "policy_family_definition_overrides"];

/// The key that is this field of a policy, or a misspelling of it.
fn key_for<'a>(policy: &'a Node, field: &'a str) -> Option<&'a str> {
    let is_meant = |key: &&str| {
        schema::shape(Kind::Policy).field(key).is_none()
            && strsim::osa_distance(&text::fold(key), &text::fold(field)) <= 2
    };
    if policy.has(field) {
        Some(field)
    } else {
        policy.fields().map(|(key, _)| key).filter(|key| key.len().abs_diff(field.len()) <= 2).find(is_meant)
    }
}

pub(super) fn has_definition(policy: &Node) -> bool {
    key_for(policy, "definition").is_some()
}

/// Puts a policy's misspelt fields right. Gives the place, the spelling and the meaning of each.
pub(super) fn respell_policy(policy: &mut Node) -> Vec<(Span, String, &'static str)> {
    let mut slips = Vec::new();
    for field in VITAL_FIELDS {
        let Some(written) = key_for(policy, field).filter(|key| *key != field).map(str::to_owned) else { continue };
        let Some(map) = policy.as_map_mut() else { continue };
        let Some(entry) = map.remove(&written) else { continue };
        map.insert(field, entry.key_span, entry.node);
        slips.push((entry.key_span, written, field));
    }
    slips
}

fn is_definition(node: &Node) -> bool {
    node.fields().any(|(path, rule)| {
        let is_rule = rule.get("type").and_then(Node::as_str).is_some_and(|kind| RULE_TYPES.contains(&kind));
        let lacks_only_its_type = !rule.has("type")
            && ["minValue", "maxValue", "defaultValue", "isOptional"].iter().any(|field| rule.has(field));
        let is_misspelt = || {
            let has_a_limit = ["value", "values", "minValue", "maxValue"].iter().any(|field| rule.has(field));
            has_a_limit
                && path.contains('_')
                && text::nearest(path, schema::shape(Kind::Cluster).field_names()).is_some()
        };
        ((is_rule || lacks_only_its_type) && is_attribute(path)) || (is_rule && is_misspelt())
    })
}

fn is_attribute(path: &str) -> bool {
    let first = path.split('.').next().unwrap_or_default();
    crate::model::VIRTUAL_ATTRIBUTES.contains(&first)
        || (first != "kind" && schema::shape(Kind::Cluster).field(first).is_some())
}

fn policy(node: &Node) -> Option<Found> {
    if node.has("tasks") {
        return None;
    }
    let mentions_an_attribute = |text: &str| text.split('"').skip(1).step_by(2).any(is_attribute);
    let definition = key_for(node, "definition").and_then(|key| node.get(key));
    let has_rules = definition.is_some_and(|definition| match definition.as_str() {
        Some(text) => {
            node.has("policy_id") || (text.trim_start().starts_with(['{', '[']) && mentions_an_attribute(text))
        }
        None => is_definition(definition) || (node.has("policy_id") && mostly_fits(node, Kind::Policy)),
    });
    (has_rules || node.has("policy_family_id")).then(|| policy_object(node))
}

pub(super) fn policy_object(node: &Node) -> Found {
    found(Kind::Policy, node, node.has("policy_id"))
}

fn job(node: &Node) -> Option<Found> {
    let id = node.get("job_id").and_then(Node::to_text);
    let is_cut_short = node.field("has_more").flag().known() == Some(true) || node.has("next_page_token");
    for (wrapper, fetched) in [("settings", true), ("new_settings", false)] {
        let Some(settings) = node.get(wrapper).filter(|settings| settings.as_map().is_some()) else { continue };
        if is_job(settings) || (id.is_some() && mostly_fits(settings, Kind::Job)) {
            // An update cannot be told from a reset, and a listing has tasks only on request.
            let partial = !fetched || is_cut_short || !is_job(settings);
            let facts = Facts { id, fetched, partial, ..Facts::default() };
            return Some(Found { kind: Kind::Job, spec: settings.clone(), facts });
        }
    }
    if !is_job(node) {
        return None;
    }
    // A task or a job cluster kept in a file of its own is a piece of some job.
    let piece = [("task_key", "tasks"), ("job_cluster_key", "job_clusters")].into_iter().find(|(key, _)| node.has(key));
    if let Some((_, list)) = piece.filter(|_| !["name", "run_name", "tasks"].iter().any(|key| node.has(key))) {
        let spec = node.replaced(Map::from_iter([(list, node.replaced(vec![node.clone()]))]));
        return Some(Found { kind: Kind::Job, spec, facts: Facts { partial: true, ..Facts::default() } });
    }
    let has_work = node.has("tasks") || node.fields().any(|(key, _)| key.ends_with("_task"));
    let one_time = node.has("run_name") || node.has("idempotency_token");
    let partial = (!has_work && !node.has("name")) || keeps_clusters_elsewhere(node);
    let facts = Facts { id, one_time, partial, ..Facts::default() };
    (has_work || mostly_fits(node, Kind::Job)).then(|| Found { kind: Kind::Job, spec: node.clone(), facts })
}

/// Some tools take a job with its clusters under a key of their own, and build `job_clusters` from that.
fn keeps_clusters_elsewhere(job: &Node) -> bool {
    let is_foreign = |key: &str| schema::shape(Kind::Job).field(key).is_none() && !key.starts_with("job_cluster");
    let holds_clusters =
        |holder: &Node| holder.children().any(|child| child.has("spark_version") || child.has("node_type_id"));
    job.fields().any(|(key, holder)| is_foreign(key) && holds_clusters(holder))
}

fn is_job(node: &Node) -> bool {
    let is_task = |task: &Node| {
        TASK_TYPES.iter().chain(&["new_cluster"]).any(|key| task.get(key).is_some_and(|body| body.as_map().is_some()))
            || task.get("existing_cluster_id").is_some_and(Node::is_scalar)
    };
    let is_keyed_task =
        |task: &Node| task.has("task_key") && (task.has("job_cluster_key") || mostly_fits(node, Kind::Job));
    (is_task(node) && !is_schema(node))
        || node.items_of("tasks").iter().any(|task| is_task(task) || is_keyed_task(task))
        || node.items_of("job_clusters").iter().any(|entry| entry.has("new_cluster"))
}

/// Whether the values describe fields, as in a JSON Schema's `properties`, rather than set them.
fn is_schema(node: &Node) -> bool {
    node.fields().all(|(_, value)| value.has("type") || value.has("$ref") || value.has("description"))
}

fn pool(node: &Node) -> Option<Found> {
    let is_pool = node.get("instance_pool_name").is_some_and(Node::is_scalar) && mostly_fits(node, Kind::Pool);
    (is_pool && !node.has("spark_version"))
        .then(|| found(Kind::Pool, node, node.has("instance_pool_id") && node.has("state")))
}

fn warehouse(node: &Node) -> Option<Found> {
    const OWN_FIELDS: [&str; 5] =
        ["auto_stop_mins", "max_num_clusters", "min_num_clusters", "warehouse_type", "enable_serverless_compute"];
    // A size that is misspelt must still be seen.
    let sized = node.get("cluster_size").and_then(Node::as_str).is_some_and(|size| {
        size.ends_with("Small")
            || size.ends_with("Large")
            || size == "Medium"
            || OWN_FIELDS.iter().any(|field| node.has(field))
    });
    (sized && mostly_fits(node, Kind::Warehouse)).then(|| found(Kind::Warehouse, node, node.has("state")))
}

fn pipeline(node: &Node) -> Option<Found> {
    let is_pipeline = |spec: &Node| {
        let runs_code = spec
            .items_of("libraries")
            .iter()
            .any(|library| ["notebook", "file", "glob"].iter().any(|key| library.has(key)));
        let has_compute = spec.get("clusters").is_some_and(Node::is_list) || spec.has("serverless");
        let has_work = spec.get("libraries").is_some_and(Node::is_list) || spec.has("ingestion_definition");
        ((has_work && has_compute) || (runs_code && spec.has("name"))) && mostly_fits(spec, Kind::Pipeline)
    };
    if let Some(spec) = node.get("spec").filter(|spec| node.has("pipeline_id") && is_pipeline(spec)) {
        return Some(Found { spec: spec.clone(), ..found(Kind::Pipeline, node, true) });
    }
    is_pipeline(node).then(|| found(Kind::Pipeline, node, false))
}

fn cluster(node: &Node) -> Option<Found> {
    let any = |keys: &[&str]| {
        keys.iter().any(|key| node.get(key).is_some_and(|value| value.is_scalar() || *key == "autoscale"))
    };
    let has_size_or_name = any(&["num_workers", "autoscale", "is_single_node", "cluster_name"]);
    let is_plain = any(&["spark_version", "node_type_id"]) && has_size_or_name && mostly_fits(node, Kind::Cluster);
    // A policy may fill in the rest, so fewer keys will do where there is nothing foreign among them.
    let is_sparse = node.fields().all(|(key, _)| schema::shape(Kind::Cluster).field(key).is_some())
        && node.fields().count() > 1
        && (any(&["cluster_name"])
            || (any(&["spark_version"]) && any(&["node_type_id", "instance_pool_id"]))
            || (any(&["policy_id"]) && has_size_or_name))
        && any(&[
            "num_workers",
            "autoscale",
            "policy_id",
            "instance_pool_id",
            "autotermination_minutes",
            "node_type_id",
        ]);
    (is_plain || is_sparse).then(|| found(Kind::Cluster, node, node.has("cluster_id") && node.has("state")))
}

fn found(kind: Kind, node: &Node, fetched: bool) -> Found {
    let plain_id = || node.get("id").filter(|_| matches!(kind, Kind::Pipeline | Kind::Warehouse));
    let id = node.get(kind.id_field()).or_else(plain_id).and_then(Node::to_text);
    Found { kind, spec: node.clone(), facts: Facts { id, fetched, ..Facts::default() } }
}

/// Whether at least half of the keys are fields of this kind. An application's own settings may hold a few of them too.
fn mostly_fits(node: &Node, kind: Kind) -> bool {
    let shape: &Shape = schema::shape(kind);
    let known = node.fields().filter(|(key, _)| {
        shape.field(key).is_some() || key.ends_with("_task") || *key == "new_cluster" || *key == "existing_cluster_id"
    });
    known.count() * 2 >= node.fields().count().max(1)
}

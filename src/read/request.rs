//! Bringing a request into the one shape that the rest of bricklint reads, whichever tool sends it.

use crate::model::{Cloud, DEFINITION_FIELDS, Dropped, Finding, Kind, Map, Node, Resource, rule};
use crate::source::Sources;
use crate::{schema, syntax};

/// The fields that Jobs 2.0 keeps on the job and later versions on a task, apart from the `*_task` itself.
const TASK_FIELDS: &[&str] = &[
    "task_key",
    "new_cluster",
    "existing_cluster_id",
    "libraries",
    "max_retries",
    "min_retry_interval_millis",
    "retry_on_timeout",
];

/// The REST endpoints to which a spec is posted: the address after `/api/2.N/`, the kind, and the SDK's name for the
/// call.
pub const ENDPOINTS: [(&str, Kind, &str); 10] = [
    ("jobs/create", Kind::Job, "create"),
    ("jobs/runs/submit", Kind::Job, "submit"),
    ("jobs/reset", Kind::Job, "reset"),
    ("clusters/create", Kind::Cluster, "create"),
    ("clusters/edit", Kind::Cluster, "edit"),
    ("instance-pools/create", Kind::Pool, "create"),
    ("instance-pools/edit", Kind::Pool, "edit"),
    ("policies/clusters/create", Kind::Policy, "create"),
    ("policies/clusters/edit", Kind::Policy, "edit"),
    ("pipelines", Kind::Pipeline, "create"),
];

/// Whether a field at the top of a job belongs to its single task, as in Jobs 2.0.
pub fn is_task_field(key: &str) -> bool {
    key.ends_with("_task") || TASK_FIELDS.contains(&key)
}

/// Whether a request for a resource of this kind may have this field at its top.
pub fn has_field(kind: Kind, key: &str) -> bool {
    schema::shape(kind).field(key).is_some() || (kind == Kind::Job && is_task_field(key))
}

/// Finishes a resource that a reader has built: a single task moves into `tasks`, a policy's JSON strings become
/// objects, and nulls go, since the API reads them as absent.
pub fn finish(resource: &mut Resource, sources: &Sources, findings: &mut Vec<Finding>) {
    if resource.kind == Kind::Policy {
        return decode_definitions(resource, sources, findings);
    }
    if resource.kind == Kind::Job {
        resource.facts.single_task |= lift_single_task(&mut resource.spec);
    }
    if resource.spec.any(&Node::is_null) {
        resource.spec.visit_mut(&mut |node| {
            if let Some(map) = node.as_map_mut() {
                map.retain(|_, entry| !entry.node.is_null());
            }
        });
    }
}

/// Moves a top-level task into `tasks`, and says whether there was one.
fn lift_single_task(job: &mut Node) -> bool {
    let names_a_task = |key: &str| key.ends_with("_task") || key == "new_cluster" || key == "existing_cluster_id";
    if job.has("tasks") || !job.fields().any(|(key, value)| names_a_task(key) && !value.is_null()) {
        return false;
    }
    let mut task = Map::default();
    let Some(settings) = job.as_map_mut() else { return false };
    task.open_if(settings.is_open());
    settings.retain(|key, entry| {
        let moves = is_task_field(key);
        if moves {
            task.insert(key, entry.key_span, entry.node.clone());
        }
        !moves
    });
    let tasks = job.replaced(vec![job.replaced(task)]);
    job.set("tasks", tasks);
    true
}

fn decode_definitions(policy: &mut Resource, sources: &Sources, findings: &mut Vec<Finding>) {
    for field in DEFINITION_FIELDS {
        let Some(string) = policy.spec.get(field).filter(|node| node.as_str().is_some()).cloned() else { continue };
        let decoded = match syntax::parse_embedded_json(&string, &sources.file(string.span().file)) {
            Ok(document) => {
                findings.extend(document.warnings.into_iter().map(|warning| as_policy_warning(warning).about(policy)));
                document.root
            }
            Err(error) => {
                let message = format!("`{field}` is {}", error.message);
                findings.push(Finding::error(rule::INVALID_POLICY, error.span, message).about(policy));
                Node::unknown(format!("a {field} that does not parse"), string.span())
            }
        };
        if let Some(slot) = policy.spec.get_mut(field) {
            *slot = decoded;
        }
    }
}

/// Refuses a pipeline whose `target` is a schema's id, which has the catalog in front. Each tool writes that its own
/// way.
pub fn refuse_schema_id(resource: &Resource, is_schema_id: fn(&Node) -> bool) -> Option<Finding> {
    let target =
        resource.spec.get("target").filter(|target| resource.kind == Kind::Pipeline && is_schema_id(target))?;
    let message = "target is a schema's id, which reads catalog.schema, and must be one schema's name";
    let finding = Finding::error(rule::INVALID_SPEC, target.span(), message).help("refer to the schema's `name`");
    Some(finding.about(resource))
}

/// Reports a key that is written twice in a definition as a mistake in the policy, and not only in its file.
pub fn as_policy_warning(warning: Finding) -> Finding {
    if warning.attribute.is_some() { Finding { rule: rule::SUSPICIOUS_POLICY, ..warning } } else { warning }
}

/// What the Databricks CLI and the Terraform provider both do to a cluster: a pool decides the machines, so settings
/// about machines are left out, and so is a driver pool with no worker pool. Gives back what was left out.
pub fn apply_pool_fixups(cluster: &mut Node) -> Vec<Dropped> {
    const POOL_DECIDES: &str = "the cluster takes its machines from a pool";
    let mut dropped = Vec::new();
    let mut record = |attribute: String, node: Node, reason| dropped.push(Dropped { attribute, node, reason });
    match cluster.get("instance_pool_id") {
        // An unknown id may turn out empty, and then nothing is left out.
        Some(id) if id.as_unknown().is_some_and(|unknown| unknown.lookup.is_none()) && cluster.has("node_type_id") => {}
        Some(id) if id.as_str() != Some("") => {
            let elastic =
                (cluster.field("enable_elastic_disk").flag().known() == Some(true)).then_some("enable_elastic_disk");
            for field in ["node_type_id", "driver_node_type_id"].into_iter().chain(elastic) {
                if let Some(node) = cluster.remove(field) {
                    record(field.to_owned(), node, POOL_DECIDES);
                }
            }
            for block in Cloud::ALL.map(Cloud::attributes_key) {
                let Some(attributes) = cluster.get_mut(block).and_then(Node::as_map_mut) else { continue };
                attributes.retain(|key, entry| {
                    let stays = matches!(key, "instance_profile_arn" | "google_service_account");
                    if !stays {
                        record(format!("{block}.{key}"), entry.node.clone(), POOL_DECIDES);
                    }
                    stays
                });
            }
        }
        _ if cluster.field("instance_pool_id").is_unknown() => {}
        _ => {
            if let Some(node) = cluster.remove("driver_instance_pool_id") {
                record("driver_instance_pool_id".to_owned(), node, "the cluster has no `instance_pool_id`");
            }
        }
    }
    dropped.retain(|dropped| dropped.node.as_str() != Some(""));
    dropped
}

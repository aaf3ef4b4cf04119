//! What the CLI adds to a resource, and takes from its clusters, before sending it.

use super::rewrite::{self, Change};
use crate::model::{Kind, Map, Node, Resource, TRIGGER_FIELDS};
use crate::read::request::apply_pool_fixups;
use crate::schema::{self, Shape};
use crate::source::Span;

/// These reach all-purpose and job clusters, but not those of nested tasks or pipelines.
pub(super) fn fix_clusters(resource: &mut Resource) {
    let (spec, dropped) = (&mut resource.spec, &mut resource.facts.dropped);
    if resource.kind == Kind::Cluster {
        dropped.extend(apply_pool_fixups(spec));
        default_workload_type(spec);
        default_size(spec, resource.span);
    }
    if resource.kind != Kind::Job {
        return;
    }
    for entry in spec.items_of_mut("job_clusters") {
        let span = entry.key_span("new_cluster").unwrap_or(entry.span());
        let Some(cluster) = entry.get_mut("new_cluster") else { continue };
        dropped.extend(apply_pool_fixups(cluster));
        default_workload_type(cluster);
        default_size(cluster, span);
    }
    // Changing a task copies it from the other targets, so first see whether any has a cluster.
    if !spec.items_of("tasks").iter().any(|task| task.has("new_cluster")) {
        return;
    }
    for task in spec.items_of_mut("tasks") {
        dropped.extend(task.get_mut("new_cluster").map(apply_pool_fixups).unwrap_or_default());
    }
}

pub(super) fn fill(resource: &mut Resource) {
    let (spec, span) = (&mut resource.spec, resource.span);
    for (field, value) in resource.kind.row().bundle.defaults {
        spec.set_default(field, *value, span);
    }
    if resource.kind == Kind::Job {
        spec.set_default("queue", Map::default(), span);
        if let Some(queue) = spec.get_mut("queue") {
            queue.set_default("enabled", true, span);
        }
        for field in TRIGGER_FIELDS {
            if let Some(trigger) = spec.get_mut(field) {
                trigger.set_default("pause_status", "UNPAUSED", span);
            }
        }
    }
}

/// An empty string unsets an optional text field. It is the only way for a target to unset anything.
pub(super) fn drop_empty_strings(resource: &mut Resource) {
    const MAY_BE_EMPTY: &[&str] = &["default", "left", "right", "task_key"];
    let cleaned = rewrite::strings(&resource.spec, "", schema::shape(resource.kind), &mut |slot| {
        let place = slot.place;
        let is_optional_text =
            || place.is_field() && matches!(place.shape(), Shape::Text) && !MAY_BE_EMPTY.contains(&place.name());
        if slot.text.is_empty() && is_optional_text() { Change::Remove } else { Change::Keep }
    });
    if let Some(spec) = cleaned {
        resource.spec = spec;
    }
}

fn default_size(cluster: &mut Node, span: Span) {
    if cluster.field("autoscale").is_absent() {
        cluster.set_default("num_workers", 0, span);
    }
}

fn default_workload_type(cluster: &mut Node) {
    if let Some(clients) = cluster.get_mut("workload_type").and_then(|workload| workload.get_mut("clients")) {
        let span = clients.span();
        clients.set_default("jobs", true, span);
        clients.set_default("notebooks", true, span);
    }
}

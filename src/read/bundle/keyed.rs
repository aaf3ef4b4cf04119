//! The lists whose items merge when they share a key.

use rustc_hash::FxHashMap;

use super::merge;
use crate::model::{Finding, Kind, Node, Provenance};
use crate::schema::{self, Shape};

/// Each such list at the top of a spec, with the field that is its items' key.
const KEYED: [(Kind, &str, &str); 4] = [
    (Kind::Job, "tasks", "task_key"),
    (Kind::Job, "job_clusters", "job_cluster_key"),
    (Kind::Job, "parameters", "name"),
    (Kind::Pipeline, "clusters", "label"),
];

/// The field by which a target's items of a list are matched with the top level's.
pub fn merge_key(list: &str) -> Option<&'static str> {
    KEYED.iter().find(|(_, name, _)| *name == list).map(|(.., key)| *key)
}

pub(super) fn merge_lists(kind: Kind, spec: &mut Node, findings: &mut Vec<Finding>) {
    if kind == Kind::Pipeline {
        for cluster in spec.items_of_mut("clusters") {
            match cluster.get_mut("label") {
                Some(label) => {
                    if let Some(lower) = label.as_str().map(str::to_lowercase) {
                        label.value = lower.into();
                    }
                }
                None => cluster.set("label", Node::with("default", cluster.span(), Provenance::ToolDefault)),
            }
        }
    }
    for (_, list, key) in KEYED.iter().filter(|(owner, ..)| *owner == kind) {
        merge_by_key(spec, schema::shape(kind), list, key, findings);
    }
    if let Some(tasks) = spec.get_mut("tasks").and_then(Node::items_mut).filter(|_| kind == Kind::Job) {
        tasks.sort_by(|one, other| key_of(one).cmp(key_of(other)));
    }
}

fn key_of(task: &Node) -> &str {
    task.get("task_key").and_then(Node::as_str).unwrap_or_default()
}

fn merge_by_key(spec: &mut Node, shape: &Shape, list: &str, key: &str, findings: &mut Vec<Finding>) {
    let Some(items) = spec.get_mut(list).and_then(Node::items_mut) else { return };
    let item_shape = shape.field_or_any(list).item();
    let mut positions: FxHashMap<String, usize> = FxHashMap::default();
    for item in std::mem::take(items).into_iter().filter(|item| !item.is_null()) {
        // The same unknown expression is the same key; a missing key is the empty one.
        let identity = match item.get(key) {
            Some(value) => value.to_text().or_else(|| value.as_unknown().map(|unknown| unknown.source.clone())),
            None => item.as_map().map(|_| String::new()),
        };
        match identity.map(|identity| *positions.entry(identity).or_insert(items.len())) {
            Some(position) if position < items.len() => {
                merge::merge_typed(&mut items[position], item, item_shape, findings)
            }
            _ => items.push(item),
        }
    }
}

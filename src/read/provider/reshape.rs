//! The provider's names, blocks and loose types, turned into the API's by walking its schema.

use crate::model::{DEFINITION_FIELDS, Finding, Map, Node, Resource, Value, parse_number, rule};
use crate::schema::{self, Shape};

/// The provider's names, each with the API's. A pair applies only where the API has the second name and not the first.
pub(super) const RENAMED: &[(&str, &str)] = &[
    ("library", "libraries"),
    ("task", "tasks"),
    ("job_cluster", "job_clusters"),
    ("parameter", "parameters"),
    ("environment", "environments"),
    ("cluster", "clusters"),
    ("notification", "notifications"),
    ("preloaded_docker_image", "preloaded_docker_images"),
    ("url", "git_url"),
    ("provider", "git_provider"),
    ("branch", "git_branch"),
    ("tag", "git_tag"),
    ("commit", "git_commit"),
];

/// The endings of plural names that are single blocks. Any other plural that the schema lacks is taken for a list.
const SINGLE_PLURALS: &[&str] = &["_attributes", "_settings", "_options", "_params", "_parameters", "filters"];

/// The provider's name for the block that the API calls `field`.
pub fn block_name(field: &str) -> &str {
    RENAMED.iter().find(|(_, api)| *api == field).map_or(field, |(block, _)| block)
}

/// Reshapes a spec, and gives a finding for each block that is repeated where only one is allowed.
pub(super) fn to_api_shape(resource: &mut Resource) -> Vec<Finding> {
    let mut findings = Vec::new();
    reshape(&mut resource.spec, "", schema::shape(resource.kind), &mut findings);
    findings
}

fn reshape(node: &mut Node, name: &str, shape: &Shape, findings: &mut Vec<Finding>) {
    match shape {
        Shape::Text => {
            if let Some(text) = node.to_text().filter(|_| node.as_str().is_none()) {
                node.value = text.into();
            }
        }
        Shape::Integer | Shape::Number => {
            if let Some(number) = node.as_str().and_then(parse_number) {
                node.value = number.into();
            }
        }
        Shape::Bool => {
            if let Some(flag) = node.as_bool() {
                node.value = flag.into();
            }
        }
        Shape::List(item_shape) => {
            if node.as_map().is_some() {
                *node = node.replaced(vec![node.clone()]);
            }
            node.items_mut().into_iter().flatten().for_each(|item| reshape(item, name, item_shape, findings));
        }
        Shape::Object(_) | Shape::Map(_) => {
            findings.extend(unwrap_block(node, name));
            reshape_fields(node, shape, findings);
        }
        Shape::Any if DEFINITION_FIELDS.contains(&name) => {}
        Shape::Any => {
            let is_plural = name.ends_with('s') && !SINGLE_PLURALS.iter().any(|ending| name.ends_with(ending));
            if !is_plural && matches!(node.items(), [only] if only.as_map().is_some()) {
                unwrap_block(node, name);
            }
            node.items_mut().into_iter().flatten().for_each(|item| reshape_fields(item, shape, findings));
            reshape_fields(node, shape, findings);
        }
    }
}

fn reshape_fields(node: &mut Node, shape: &Shape, findings: &mut Vec<Finding>) {
    let Some(written) = node.as_map() else { return };
    let mut fields = Map::default();
    fields.open_if(written.is_open());
    for (key, entry) in written.entries() {
        let (name, field_shape) = api_field(key, shape);
        let mut child = entry.node.clone();
        reshape(&mut child, name, field_shape, findings);
        if !child.is_null() {
            fields.insert(name, entry.key_span, child);
        }
    }
    node.value = fields.into();
}

fn api_field<'a>(key: &'a str, shape: &'a Shape) -> (&'a str, &'a Shape) {
    let name = if key == "launch_template_override" { "launch_template_overrides" } else { key };
    let renamed = RENAMED.iter().find(|(from, _)| *from == key).map_or(name, |(_, to)| to);
    // A job may have its one task's fields at the top.
    let task = shape.field("tasks").and_then(|tasks| tasks.field("0")).filter(|_| matches!(shape, Shape::Object(_)));
    let in_shape = |shape: &'a Shape| [name, renamed].into_iter().find_map(|name| Some((name, shape.field(name)?)));
    in_shape(shape).or_else(|| task.and_then(in_shape)).unwrap_or((name, &Shape::Any))
}

/// Replaces a list of blocks with its one block.
fn unwrap_block(node: &mut Node, name: &str) -> Option<Finding> {
    let is_block = |item: &Node| item.as_map().is_some() || item.is_unknown() || item.is_null();
    if !node.is_list() || !node.items().iter().all(is_block) {
        return None;
    }
    let repeated = node.items().get(1).map(|second| {
        let message = format!("`{name}` is given {} times, and the provider allows it once", node.items().len());
        Finding::error(rule::INVALID_SPEC, second.span(), message)
    });
    *node = match node.items().first() {
        // A plan writes a block that holds nothing as null.
        Some(first) if first.is_null() => first.replaced(Map::default()),
        Some(first) => first.clone(),
        None => node.replaced(Value::Null),
    };
    repeated
}

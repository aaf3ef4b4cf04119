//! Requests to the REST API and its responses, as people keep them in files.

mod placeholder;
mod recognise;

pub(super) use placeholder::is_service_reference;
pub(super) use recognise::is_plainly_a_spec;

use super::{Context, Reading, request};
use crate::model::{Facts, Kind, Map, Node, Resource};
use crate::source::SourceFile;

/// The keys under which list responses hold their items.
const LISTS: &[&str] = &["jobs", "clusters", "policies", "policy_families", "instance_pools", "warehouses"];

/// One resource in a document, before it is given a key.
struct Found {
    kind: Kind,
    spec: Node,
    facts: Facts,
}

pub(super) fn read(context: &Context<'_>, file: &SourceFile, root: &Node) -> Option<Reading> {
    let found: Vec<Found> = match recognise::resource(root) {
        Some(one) => vec![one],
        None => listed(root).iter().filter_map(recognise::resource).collect(),
    };
    (!found.is_empty()).then(|| reading(context, file, found))
}

/// A file given as a policy needs no recognising: whatever it holds is its rules.
pub(super) fn read_as_definition(context: &Context<'_>, file: &SourceFile, root: &Node) -> Reading {
    let found = if root.has("definition") { recognise::policy_object(root) } else { bare_definition(root) };
    reading(context, file, vec![found])
}

/// The items of a bare list or of a list response.
fn listed(root: &Node) -> &[Node] {
    let is_paging = |key: &str| key == "has_more" || key == "total_count" || key.ends_with("_page_token");
    let mut content = root.fields().filter(|(key, _)| !is_paging(key));
    match (content.next(), content.next()) {
        (Some((key, items)), None) if LISTS.contains(&key) => items.items(),
        _ => root.items(),
    }
}

fn bare_definition(root: &Node) -> Found {
    let spec = root.replaced(Map::from_iter([("definition", root.clone())]));
    Found { kind: Kind::Policy, spec, facts: Facts { bare_definition: true, ..Facts::default() } }
}

fn reading(context: &Context<'_>, file: &SourceFile, found: Vec<Found>) -> Reading {
    let mut reading = Reading { files: vec![file.id], ..Reading::default() };
    for Found { kind, spec, facts } in found {
        let key = kind.name_in(&spec).map_or_else(|| stem(file), str::to_owned);
        let mut resource = Resource { facts, ..Resource::new(kind, key, context.default_project(), spec.span(), spec) };
        request::finish(&mut resource, context.sources, &mut reading.findings);
        placeholder::make_unknown(&mut resource.spec);
        reading.resources.push(resource);
    }
    reading
}

fn stem(file: &SourceFile) -> String {
    file.stem().trim_matches(['<', '>']).to_owned()
}

//! Requests to the REST API and its responses, as people keep them in files.

mod own_schema;
mod placeholder;
mod recognise;

pub(super) use placeholder::{is_placeholder, is_service_reference, make_unknown as make_placeholders_unknown};
pub(super) use recognise::is_plainly_a_spec;

use super::{Context, Reading, includes, request};
use crate::model::{Facts, Finding, Kind, Map, Node, Resource, rule};
use crate::source::{SourceFile, Span};

/// The keys under which list responses hold their items.
const LISTS: &[&str] = &["jobs", "clusters", "policies", "policy_families", "instance_pools", "warehouses"];

/// One resource in a document, before it is given a key.
struct Found {
    kind: Kind,
    spec: Node,
    facts: Facts,
}

pub(super) fn read(context: &Context<'_>, file: &SourceFile, root: &Node) -> Option<Reading> {
    if let Some(one) = recognise::resource(root) {
        return Some(reading(context, file, vec![one]));
    }
    let (found, others) = recognise::entries(listed(root));
    if found.is_empty() {
        return in_another_format(root);
    }
    let mut reading = reading(context, file, found);
    reading.findings.extend(others.into_iter().filter_map(note_on_compute));
    Some(reading)
}

/// A note for a file in which some tool keeps jobs in its own format, with fields that the API would refuse.
fn in_another_format(root: &Node) -> Option<Reading> {
    let is_of_a_bundle = ["bundle", "resources", "targets", "variables"].iter().any(|key| root.has(key));
    let task = recognise::buried_task(root).filter(|_| !is_of_a_bundle)?;
    Some(Reading::of_finding(not_read("jobs", task)))
}

/// A note for a value that no format took, if it holds compute or a policy at any depth.
pub(super) fn note_on_compute(node: &Node) -> Option<Finding> {
    // Our own reports repeat what they were made from.
    if node.has("schema_version") && ["resources", "findings", "estimates", "policies"].iter().any(|key| node.has(key))
    {
        return None;
    }
    let (what, span) =
        recognise::buried_task(node).map(|task| ("jobs", task)).or_else(|| recognise::buried_compute(node))?;
    Some(not_read(what, span))
}

fn not_read(what: &str, span: Span) -> Finding {
    let message = format!("this file holds {what} in a format that bricklint does not read, so they were not checked");
    Finding::note(rule::NOT_ANALYSED, span, message)
        .help("check the request that your tool sends: `… | bricklint check -`")
}

/// A file given as a policy needs no recognising: whatever it holds is its rules.
pub(super) fn read_as_definition(context: &Context<'_>, file: &SourceFile, root: &Node) -> Reading {
    let found = if recognise::has_definition(root) { recognise::policy_object(root) } else { bare_definition(root) };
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
    let mut reading =
        Reading { files: vec![file.id], resources: Vec::with_capacity(found.len()), ..Reading::default() };
    for Found { kind, mut spec, mut facts } in found {
        let slips = if kind == Kind::Policy { recognise::respell_policy(&mut spec) } else { Vec::new() };
        if !slips.is_empty() {
            facts.id = spec.get("policy_id").and_then(Node::to_text);
        }
        let key = kind.name_in(&spec).map_or_else(|| stem(file), str::to_owned);
        facts.stands_alone = true;
        if kind == Kind::Cluster && !is_marked_all_purpose(&spec) {
            facts.may_be_job_cluster = true;
            // A template around it may add what it lacks.
            let is_whole = spec.has("spark_version") && spec.has("node_type_id");
            facts.unsettled = !is_whole && includes::includer(context, file).is_some();
        }
        let mut resource = Resource::new(kind, key, context.default_project(), spec.span(), spec);
        *resource.facts = facts;
        for (span, written, meant) in slips {
            let message = format!("`{written}` is no field of a policy, and was read as `{meant}`");
            let warning = Finding::warning(rule::UNKNOWN_FIELD, span, message).help(format!("write `{meant}`"));
            reading.findings.push(warning.about(&resource));
        }
        request::finish(&mut resource, context.sources, &mut reading.findings);
        placeholder::make_unknown(&mut resource.spec);
        reading.findings.extend(own_schema::set_apart(&mut resource));
        reading.resources.push(resource);
    }
    reading
}

/// Whether a cluster has a field that a job's cluster has no use for.
fn is_marked_all_purpose(cluster: &Node) -> bool {
    const MARKS: [&str; 6] =
        ["cluster_name", "cluster_id", "autotermination_minutes", "workload_type", "idempotency_token", "clone_from"];
    MARKS.iter().any(|field| cluster.get(field).is_some_and(|value| value.as_str() != Some("")))
}

fn stem(file: &SourceFile) -> String {
    file.stem().trim_matches(['<', '>']).to_owned()
}

//! The output of `terraform show -json`, for a plan or for state.

mod configuration;
mod values;

use self::configuration::Configuration;
use crate::model::{Finding, Kind, Node, Resource, rule};
use crate::read::provider::{self, Arguments};
use crate::read::{Context, Reading};
use crate::source::{SourceFile, Span};

/// One instance of a resource that exists once the plan is applied.
struct Entry<'a> {
    kind: Kind,
    /// Its object in the file, with `address`, `type` and `name`.
    node: &'a Node,
    /// The address of its module; empty at the root.
    module: &'a str,
    values: &'a Node,
    unknown: Option<&'a Node>,
    sensitive: Option<&'a Node>,
    /// Whether its values are those that the workspace has now.
    is_current: bool,
}

pub fn read(context: &Context<'_>, file: &SourceFile, root: &Node) -> Option<Reading> {
    root.get("format_version")?.as_str().filter(|version| version.starts_with("1.") || version.starts_with("0."))?;
    let mut entries = Vec::new();
    match (root.get("resource_changes"), root.get("planned_values"), root.at("values.root_module")) {
        (Some(changes), ..) => entries.extend(changes.items().iter().filter_map(Entry::of_change)),
        (_, Some(planned), _) => list_module(planned.get("root_module"), "managed", false, &mut entries),
        (.., state) => list_module(Some(state?), "managed", true, &mut entries),
    }
    let mut looked_up = Vec::new();
    let state = root.at("prior_state.values.root_module").or(root.at("values.root_module"));
    list_module(state, "data", true, &mut looked_up);
    looked_up.retain(|data| data.kind == Kind::Policy && entries.iter().all(|entry| entry.id() != data.id()));
    hide_all_but(context, root, entries.iter().chain(&looked_up));

    let configuration = Configuration::new(root, &entries);
    let mut reading = Reading { files: vec![file.id], ..Reading::default() };
    let project = context.project_of_output(file);
    for entry in &entries {
        let spec = values::arguments(context.sources, entry, &configuration);
        reading.resources.push(entry.resource(context, &project, spec, &mut reading.findings));
    }
    provider::link_known_ids(&mut reading.resources);
    // A policy from a data source applies to clusters, but is managed elsewhere, so its own mistakes are not reported.
    for entry in &looked_up {
        let spec = values::arguments(context.sources, entry, &configuration);
        reading
            .resources
            .push(Resource { selected: false, ..entry.resource(context, &project, spec, &mut Vec::new()) });
    }
    reading.resources.iter_mut().for_each(|resource| resource.facts.generated = true);
    if root.field("errored").flag().known() == Some(true) {
        let message = "planning failed, so this plan may lack resources";
        reading.findings.push(Finding::note(rule::NOT_ANALYSED, root.key_span("errored")?, message));
    }
    Some(reading)
}

/// Lists the resources of a module of state, and of those below it.
fn list_module<'a>(module: Option<&'a Node>, mode: &str, is_current: bool, entries: &mut Vec<Entry<'a>>) {
    let Some(module) = module else { return };
    let entry = |node: &'a Node| {
        (text(node, "mode") == mode && !node.has("deposed_key")).then_some(())?;
        Some(Entry {
            kind: provider::kind_of(text(node, "type"))?,
            node,
            module: text(module, "address"),
            values: node.get("values")?,
            unknown: None,
            sensitive: node.get("sensitive_values"),
            is_current,
        })
    };
    entries.extend(module.items_of("resources").iter().filter_map(entry));
    for child in module.items_of("child_modules") {
        list_module(Some(child), mode, is_current, entries);
    }
}

/// Hides all of a plan from excerpts but the resources that are read, since it holds secrets in plain text and is often
/// on one line.
fn hide_all_but<'a>(context: &Context<'_>, root: &Node, entries: impl Iterator<Item = &'a Entry<'a>>) {
    let mut shown: Vec<Span> =
        entries.map(|entry| entry.values.span()).chain(root.get("errored").map(Node::span)).collect();
    shown.sort_by_key(|span| span.start);
    hide(context, root, &shown);
}

fn hide(context: &Context<'_>, node: &Node, shown: &[Span]) {
    const LABELS: &[&str] = &["address", "mode", "type", "name", "index", "module_address", "provider_name", "actions"];
    let first = shown.partition_point(|span| span.start < node.span().start);
    match shown.get(first).filter(|span| node.span().contains(**span)) {
        Some(span) if *span == node.span() => {}
        Some(_) => {
            let fields = node.fields().filter(|(key, _)| !LABELS.contains(key)).map(|(_, child)| child);
            fields.chain(node.items()).for_each(|child| hide(context, child, shown));
        }
        None => context.sources.mark_secret(node.span()),
    }
}

impl<'a> Entry<'a> {
    fn of_change(node: &'a Node) -> Option<Self> {
        let change = node.get("change")?;
        let actions: Vec<&str> = change.items_of("actions").iter().filter_map(Node::as_str).collect();
        if text(node, "mode") == "data" || node.has("deposed") || matches!(actions[..], ["delete" | "forget"]) {
            return None;
        }
        Some(Self {
            kind: provider::kind_of(text(node, "type"))?,
            node,
            module: text(node, "module_address"),
            values: change.get("after")?,
            unknown: change.get("after_unknown"),
            sensitive: change.get("after_sensitive"),
            is_current: actions == ["no-op"],
        })
    }

    /// The address without the type.
    fn key(&self) -> String {
        let module = if self.module.is_empty() { String::new() } else { format!("{}.", self.module) };
        let mode = if text(self.node, "mode") == "data" { "data." } else { "" };
        format!("{module}{mode}{}{}", text(self.node, "name"), self.index())
    }

    /// The index in its address: `[0]`, `["a"]`, or nothing.
    fn index(&self) -> String {
        let json = |index: &Node| index.as_str().map_or_else(|| index.to_json(), serde_json::Value::from);
        self.node.get("index").map(|index| format!("[{}]", json(index))).unwrap_or_default()
    }

    fn id(&self) -> Option<String> {
        self.values.get("id").and_then(Node::to_text).filter(|id| !id.is_empty())
    }

    fn resource(&self, context: &Context<'_>, project: &str, mut spec: Node, findings: &mut Vec<Finding>) -> Resource {
        let span = self.node.get("address").unwrap_or(self.node).span();
        if self.kind == Kind::Policy && !self.is_current && !text(&spec, "policy_family_id").is_empty() {
            // This is the family's definition as the server merged it before the change.
            spec.remove("definition");
        }
        let mut resource = Resource::new(self.kind, self.key(), project, span, spec);
        resource.facts.id = self.id();
        resource.facts.fetched = self.is_current;
        provider::apply(&mut resource, Arguments::Recorded, context.sources, findings);
        if resource.facts.id.is_some() {
            // What the server filled in cannot be told from what was written.
            resource.facts.dropped.clear();
        }
        resource
    }
}

fn text<'a>(node: &'a Node, key: &str) -> &'a str {
    node.get(key).and_then(Node::as_str).unwrap_or_default()
}

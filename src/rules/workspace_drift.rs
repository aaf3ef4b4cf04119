//! `workspace-drift`: a definition in the repository that differs from the workspace's, as `sync` last saw it.

use crate::lint::RuleContext;
use crate::model::{Field, Finding, Kind, Map, Node, Provenance, Resource, Value, older_access_mode};
use crate::schema::{self, Shape};
use crate::text;

const MOST_LISTED: usize = 5;

/// Fields that a workspace does not give back as they were sent, or that say nothing of what runs.
const NOT_COMPARED: &[&str] = &[
    "apply_policy_default_values",
    "channel",
    "clone_from",
    "cluster_source",
    "creator_name",
    "idempotency_token",
    "zone_id",
];

/// An attribute, or the path of a policy's rule, as each side has it.
struct Difference<'a> {
    path: String,
    ours: Option<&'a Node>,
    theirs: Option<&'a Node>,
}

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    let ours = context.resource;
    if context.analysis.inventory.snapshots.is_empty() || ours.facts.snapshot.is_some() {
        return;
    }
    let mut pairs: Vec<_> = counterparts(context, ours).map(|theirs| (theirs, differences(ours, theirs))).collect();
    // Of several workspaces that it may be deployed to, it is likely in the one that has it as written.
    if pairs.iter().any(|(_, differences)| differences.is_empty()) {
        return;
    }
    pairs.retain(|(theirs, _)| ours.facts.host.is_some() || !is_another_targets(context, theirs));
    findings.extend(pairs.iter().map(|(theirs, differences)| finding(ours, theirs, differences)));
}

/// What it is in the snapshots: by id or name, or because the config maps that id or name to its file.
fn counterparts<'a>(context: &RuleContext<'a>, ours: &'a Resource) -> impl Iterator<Item = &'a Resource> {
    let analysis = context.analysis;
    let map = analysis.settings.config.policies.map.iter();
    let mapped = map.filter(|(_, file)| ours.is_policy_in(&analysis.sources, &analysis.settings.config_path(file)));
    let mapped = mapped.filter(|_| ours.facts.bare_definition);
    let by_config = mapped.flat_map(|(handle, _)| analysis.inventory.synced_as(ours, handle));
    // Jobs and pipelines differ from the workspace's whenever they are about to be deployed.
    let is_compared = |theirs: &&Resource| !matches!(theirs.kind, Kind::Job | Kind::Pipeline);
    analysis.inventory.counterparts(ours).into_iter().filter(is_compared).chain(by_config)
}

/// Whether the workspace has it just as another target defines it, so that this target must go elsewhere.
fn is_another_targets(context: &RuleContext<'_>, theirs: &Resource) -> bool {
    let ours = context.resource;
    context.analysis.inventory.addressed(&ours.address()).any(|other| {
        other.project == ours.project && other.target != ours.target && differences(other, theirs).is_empty()
    })
}

fn finding(ours: &Resource, theirs: &Resource, differences: &[Difference<'_>]) -> Finding {
    let paths: Vec<&str> = differences.iter().map(|difference| difference.path.as_str()).collect();
    let place = match paths[..] {
        [path] => path.to_owned(),
        _ => text::count(paths.len(), if ours.kind == Kind::Policy { "rule" } else { "setting" }),
    };
    let message = format!("{} \"{}\" differs from the workspace's in {place}", ours.kind, theirs.key);
    let finding = Finding::warning("workspace-drift", ours.span, message);
    let (here, there) = differences.first().map(|first| (first.ours, first.theirs)).unwrap_or_default();
    let finding = match here {
        Some(node) => finding.at_value(node, &ours.describe()),
        None => finding,
    };
    let mut notes: Vec<String> = differences.iter().take(MOST_LISTED).map(Difference::describe).collect();
    notes.extend((paths.len() > MOST_LISTED).then(|| format!("and {} more", paths.len() - MOST_LISTED)));
    Finding { notes, ..finding }
        .related(there.map_or(theirs.span, Node::span), "in the workspace, at the last sync")
        .help("bricklint goes by the repository's; deploy it or take the workspace's, then run `bricklint sync`")
}

fn differences<'a>(ours: &'a Resource, theirs: &'a Resource) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    if ours.kind == Kind::Policy {
        policy_differences(ours, theirs, &mut found);
        return found;
    }
    for (field, node) in ours.spec.fields() {
        let is_a_setting = !matches!(schema::shape(ours.kind).field(field), None | Some(Shape::Any));
        // Beside `autoscale`, it is how many workers the cluster had at some moment.
        if is_a_setting && !(field == "num_workers" && ours.spec.has("autoscale")) {
            setting_differences(field.to_owned(), field, node, Field::Known(&theirs.spec).key(field), &mut found);
        }
    }
    found
}

fn policy_differences<'a>(ours: &'a Resource, theirs: &'a Resource, found: &mut Vec<Difference<'a>>) {
    let mut compare = |path: &str, here: Option<&'a Node>, there: Option<&'a Node>| {
        found.extend((!is_same(here, there)).then(|| Difference { path: path.to_owned(), ours: here, theirs: there }));
    };
    let (here, there) = (&ours.spec, &theirs.spec);
    let inherits = !here.has("definition");
    // A workspace gives a family's rules merged with the overrides, and the overrides as they were sent.
    let field = if inherits { "policy_family_definition_overrides" } else { "definition" };
    if [here, there].iter().all(|spec| !spec.field(field).is_unknown()) && !here.field("definition").is_unknown() {
        let rules = |spec: &'a Node| spec.get(field).into_iter().flat_map(Node::fields).map(|(path, _)| path);
        let is_open = here.get(field).and_then(Node::as_map).is_some_and(|map: &Map| map.is_open());
        for path in text::distinct(rules(here).chain(rules(there).filter(|_| !is_open))) {
            let rule = |spec: &'a Node| spec.get(field)?.get(path);
            compare(path, rule(here), rule(there));
        }
    }
    let settings = [("policy_family_id", inherits), ("max_clusters_per_user", !ours.facts.bare_definition)];
    for (field, _) in settings.into_iter().filter(|(field, applies)| *applies && !here.field(field).is_unknown()) {
        compare(field, here.get(field), there.get(field));
    }
}

/// The settings that differ. Only those that the repository writes are compared, since the workspace adds defaults.
fn setting_differences<'a>(
    path: String,
    key: &str,
    ours: &'a Node,
    theirs: Field<&'a Node>,
    found: &mut Vec<Difference<'a>>,
) {
    if NOT_COMPARED.contains(&key) || ours.origin.provenance == Provenance::ToolDefault || theirs.is_unknown() {
        return;
    }
    for (key, inner) in ours.fields() {
        setting_differences(format!("{path}.{key}"), key, inner, theirs.key(key), found);
    }
    // Lists hold paths and libraries, which deploy tools rewrite.
    let Some(written) = ours.to_text().filter(|text| !text.starts_with("auto:") && !text.ends_with("_AUTO")) else {
        return;
    };
    let is_same = match theirs.known().and_then(Node::to_text) {
        Some(held) => usual_spelling(key, &held) == usual_spelling(key, &written),
        None => ["", "0", "false", "NONE", "STANDARD"].contains(&written.as_str()),
    };
    found.extend((!is_same).then(|| Difference { path, ours: Some(ours), theirs: theirs.known() }));
}

fn usual_spelling(key: &str, value: &str) -> String {
    match key {
        "spark_version" => value.replace("-photon", "").replace("-aarch64", ""),
        _ => older_access_mode(value).to_owned(),
    }
}

/// Whether two rules, or parts of rules, say the same. What is unknown may.
fn is_same(ours: Option<&Node>, theirs: Option<&Node>) -> bool {
    let (ours, theirs) = match (ours, theirs) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (one, other) => return one.or(other).is_none_or(Node::is_unknown),
    };
    let is_within = |some: &[Node], all: &[Node]| some.iter().all(|a| all.iter().any(|b| is_same(Some(a), Some(b))));
    match (&ours.value, &theirs.value) {
        _ if ours.is_unknown() || theirs.is_unknown() => true,
        (Value::List(ours), Value::List(theirs)) => is_within(ours, theirs) && is_within(theirs, ours),
        (Value::Map(here), Value::Map(there)) => {
            here.keys().chain(there.keys().filter(|_| !here.is_open())).all(|key| {
                let is_off = |node: &Node| ["isOptional", "hidden"].contains(&key) && node.as_bool() == Some(false);
                is_same(ours.get(key).filter(|node| !is_off(node)), theirs.get(key).filter(|node| !is_off(node)))
            })
        }
        _ => ours.to_text() == theirs.to_text(),
    }
}

impl Difference<'_> {
    fn describe(&self) -> String {
        let path = &self.path;
        let show = |node: Option<&Node>| match node {
            None => "not set".to_owned(),
            Some(node) if node.is_scalar() => node.quote(path),
            // Under its path, so that a secret in a rule is known for one.
            Some(node) => {
                let rule = node.replaced(Map::from_iter([(path, node.clone())])).to_json();
                text::shorten(&rule[path].to_string(), 100).into_owned()
            }
        };
        format!("{path}: {} here, {} in the workspace", show(self.ours), show(self.theirs))
    }
}

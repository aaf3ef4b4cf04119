//! One workflow as the request that dbx sends for it.

use crate::model::{Finding, Kind, Lookup, Map, Node, Resource, Unknown, rule};
use crate::read::{Context, api, request};
use crate::source::SourceFile;

/// What dbx reads itself, and does not send.
const OWN_KEYS: [&str; 4] = ["workflow_type", "deployment_config", "build", "permissions"];

/// The prefixes by which a value names something in the workspace, with its kind where that is one of ours.
const REFERENCES: [(&str, Option<Kind>); 10] = [
    ("cluster-policy://", Some(Kind::Policy)),
    ("cluster://", Some(Kind::Cluster)),
    ("instance-pool://", Some(Kind::Pool)),
    ("pipeline://", Some(Kind::Pipeline)),
    ("warehouse://", Some(Kind::Warehouse)),
    ("instance-profile://", None),
    ("service-principal://", None),
    ("query://", None),
    ("dashboard://", None),
    ("alert://", None),
];

/// The older keys that do the same, with the field that each stands for.
const NAME_KEYS: [(&str, &str, Option<Kind>); 5] = [
    ("policy_name", "policy_id", Some(Kind::Policy)),
    ("existing_cluster_name", "existing_cluster_id", Some(Kind::Cluster)),
    ("instance_pool_name", "instance_pool_id", Some(Kind::Pool)),
    ("driver_instance_pool_name", "driver_instance_pool_id", Some(Kind::Pool)),
    ("instance_profile_name", "instance_profile_arn", None),
];

/// Maps whose keys are the user's own.
const FREE_KEYS: [&str; 7] =
    ["spark_conf", "spark_env_vars", "custom_tags", "tags", "base_parameters", "named_parameters", "configuration"];

pub fn resource(
    context: &Context<'_>,
    file: &SourceFile,
    written: &Node,
    project: &str,
    findings: &mut Vec<Finding>,
) -> Resource {
    let is_pipeline = written.field("workflow_type").str().known() == Some("pipeline");
    let mut spec = written.clone();
    for key in OWN_KEYS.into_iter().chain(is_pipeline.then_some("access_control_list")) {
        spec.remove(key);
    }
    spec.items_of_mut("tasks").for_each(|task| drop(task.remove("deployment_config")));
    replace_name_keys(&mut spec);
    spec.visit_mut(&mut replace_reference);
    api::make_placeholders_unknown(&mut spec);
    let name = written.get("name").and_then(|name| name.to_text().or_else(|| Some(name.as_unknown()?.source.clone())));
    let kind = if is_pipeline { Kind::Pipeline } else { Kind::Job };
    let mut resource =
        Resource::new(kind, name.unwrap_or_else(|| file.stem()), project, written.origin.use_site(), spec);
    request::finish(&mut resource, context.sources, findings);
    resource
}

/// What dbx refuses, although the API would take it or a policy fill it in.
pub fn refusals(resource: &Resource) -> Vec<Finding> {
    let mut findings = Vec::new();
    for cluster in resource.clusters().iter().filter(|cluster| cluster.spec.as_map().is_some()) {
        let refuse = |attribute: &str, message: &str| {
            let finding = Finding::error(rule::INVALID_SPEC, cluster.span, message);
            finding.in_cluster(cluster, attribute, cluster.spec.at(attribute))
        };
        let bounds =
            ["autoscale.min_workers", "autoscale.max_workers"].map(|path| cluster.spec.field(path).integer().known());
        if let [Some(least), Some(most)] = bounds
            && least == most
        {
            let finding = refuse("autoscale.max_workers", "dbx refuses a max_workers that is not above min_workers");
            findings.push(finding.help("for a fixed size, write num_workers"));
        }
        if resource.kind == Kind::Job && cluster.spec.field("spark_version").is_absent() {
            findings
                .push(refuse("spark_version", "dbx refuses a new_cluster with no spark_version, whatever its policy"));
        }
    }
    findings
}

fn replace_name_keys(node: &mut Node) {
    for (old, field, kind) in NAME_KEYS {
        let Some((key_span, name)) = node.key_span(old).zip(node.remove(old)) else { continue };
        let id = name.to_text().map_or_else(|| name.clone(), |text| looked_up(&name, &text, &text, kind));
        if let Some(map) = node.as_map_mut().filter(|map| !name.is_null() && map.get(field).is_none()) {
            map.insert(field, key_span, id);
        }
    }
    node.items_mut().into_iter().flatten().for_each(replace_name_keys);
    for (_, entry) in
        node.as_map_mut().into_iter().flat_map(Map::entries_mut).filter(|(key, _)| !FREE_KEYS.contains(key))
    {
        replace_name_keys(&mut entry.node);
    }
}

fn replace_reference(node: &mut Node) {
    let Some(text) = node.as_str() else { return };
    if let Some((name, kind)) = REFERENCES.iter().find_map(|(start, kind)| Some((text.strip_prefix(start)?, *kind))) {
        *node = looked_up(node, text, name, kind);
    } else if text.starts_with("file://") || text.starts_with("file:fuse://") {
        *node = node.replaced(Unknown::hinted(text, "dbx uploads the file, to a path that it makes when it deploys"));
    }
}

fn looked_up(node: &Node, source: &str, name: &str, kind: Option<Kind>) -> Node {
    let lookup = kind.map(|kind| Lookup { kind, name: name.to_owned(), shown_as_reference: false });
    let hint = "dbx looks this id up by name; `bricklint sync` fetches what the workspace has";
    node.replaced(Unknown { lookup, ..Unknown::hinted(source, hint) })
}

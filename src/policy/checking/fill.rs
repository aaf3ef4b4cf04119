//! What a policy puts into a cluster that leaves it out.

use std::cell::OnceCell;

use super::observe::Observed;
use super::{Case, observe};
use crate::model::{ClusterConfig, Field, Node, Provenance, SINGLE_NODE_SETTINGS, Unknown};
use crate::policy::definition::rule::Rule;
use crate::policy::definition::size;

/// The cluster as the server tests it.
pub fn filled(case: Case<'_>) -> Node {
    let mut spec = with_single_node_spelt_out(&case.cluster.whole_spec());
    if case.cluster.owner.facts.fetched && spec.has("autoscale") {
        // There it is how many workers the cluster had at that moment.
        spec.remove("num_workers");
    }
    for rule in case.policy.filling.iter().map(|position| &case.policy.rules[*position]) {
        if !observe::applies(case, rule) || !observe::written(&spec, &rule.path).is_absent() {
            continue;
        }
        let Some(value) = supplied(case, rule).filter(|value| value.as_str() != Some("")) else { continue };
        let is_pools_tag = rule.path.map_key().is_some()
            && matches!(observe::observe(case, &spec, &OnceCell::new(), &rule.path), Observed::Present(_));
        if !is_pools_tag && !size::is_for_other_form(rule, &spec) && observe::deciding_pool(&spec, &rule.path).is_none()
        {
            spec.set_in(&rule.path.keys(), value);
        }
    }
    spec
}

/// The cluster as it is started, and billed.
pub fn as_it_runs(case: Case<'_>) -> ClusterConfig {
    let mut spec = filled(case);
    let workers = case
        .policy
        .rule("num_workers")
        .filter(|rule| size::is_for_other_form(rule, &spec) && size::both_required(case.policy).is_none());
    if let Some(fixed) = workers.and_then(Rule::fixed_value) {
        spec.remove("autoscale");
        spec.set("num_workers", from_policy(fixed));
    }
    let is_automatic = |version: &Node| {
        version.origin.provenance == Provenance::Policy && version.as_str().is_some_and(|key| key.starts_with("auto:"))
    };
    if spec.get("spark_version").is_some_and(is_automatic)
        && let Some(version) = spec.get_mut("spark_version")
    {
        version.value = Unknown { source: version.to_text().unwrap_or_default(), ..Unknown::default() }.into();
    }
    if case.policy.inherits_node_type && !spec.has("instance_pool_id") && !spec.has("node_type_id") {
        let hint = Some("set `node_type_id`".to_owned());
        let unknown = Unknown { source: "the policy family's node type".to_owned(), hint, ..Unknown::default() };
        spec.set("node_type_id", Node::with(unknown, case.cluster.span, Provenance::Policy));
    }
    case.config(spec)
}

/// The value that a rule gives to a cluster which omits its attribute.
pub fn supplied(case: Case<'_>, rule: &Rule) -> Option<Node> {
    if let Some(value) = rule.fixed_value() {
        return Some(from_policy(value));
    }
    let default = rule.default.as_ref()?;
    match case.cluster.whole_spec().field("apply_policy_default_values").flag() {
        Field::Known(true) => Some(from_policy(default)),
        Field::Unknown => {
            Some(from_policy(&Node::unknown("the policy's default, if defaults are applied", default.span())))
        }
        Field::Known(false) | Field::Absent => None,
    }
}

/// `is_single_node` has the server set the size, two Spark settings and a tag.
pub fn with_single_node_spelt_out(written: &Node) -> Node {
    let mut spec = written.clone();
    let Some(flag) = written.get("is_single_node").filter(|flag| flag.is_unknown() || flag.as_bool() == Some(true))
    else {
        return spec;
    };
    let implied = |value: crate::model::Value| {
        if flag.is_unknown() { flag.clone() } else { Node::with(value, flag.span(), Provenance::Computed) }
    };
    let is_injected = |workers: &Node| workers.origin.provenance == Provenance::ToolDefault && !flag.is_unknown();
    if !spec.has("autoscale") && spec.get("num_workers").is_none_or(is_injected) {
        spec.set("num_workers", implied(0.into()));
    }
    for (map, key, value) in SINGLE_NODE_SETTINGS {
        // The server chooses the number of threads.
        let master = || Unknown { source: "local[…]".to_owned(), ..Unknown::default() }.into();
        let value = if key == "spark.master" { master() } else { value.into() };
        if spec.field(map).key(key).is_absent() {
            spec.set_in(&[map, key], implied(value));
        }
    }
    spec
}

fn from_policy(value: &Node) -> Node {
    Node::with(value.value.clone(), value.span(), Provenance::Policy)
}

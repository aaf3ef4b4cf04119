//! Calls on a client: databricks-sdk, the older databricks-api and databricks-cli, and Airflow's hook.

use super::{Intent, declared, split_last, typed};
use crate::model::Kind::{self, Cluster, Job, Pipeline, Policy, Pool, Warehouse};
use crate::model::{Finding, Node, Value as Content};
use crate::read::python::eval::{Call, Dict, Machine, Value};
use crate::read::python::packages;
use crate::read::request::has_field;
use crate::source::Span;
use crate::{schema, text};

/// Where a call has its request.
#[derive(Clone, Copy)]
enum Request {
    /// In its arguments, of which these may be positional.
    Arguments(&'static [&'static str]),
    /// In one of them, which has this position and name.
    Whole(usize, &'static str),
}

use Request::{Arguments, Whole};

const OLD_CLUSTER: &[&str] = &["cluster_id", "num_workers", "autoscale", "cluster_name", "spark_version"];

/// The calls that send a spec: the attributes or classes that stand before the method, its name, and what it sends.
const CALLS: &[(&[&str], &str, Kind, Request)] = &[
    (&["clusters", "ClustersAPI()"], "create", Cluster, Arguments(&["spark_version"])),
    (&["clusters", "ClustersAPI()"], "edit", Cluster, Arguments(&["cluster_id", "spark_version"])),
    (&["jobs", "JobsAPI()"], "create", Job, Arguments(&[])),
    (&["jobs", "JobsAPI()"], "submit", Job, Arguments(&[])),
    (&["jobs", "JobsAPI()"], "reset", Job, Whole(1, "new_settings")),
    (&["cluster_policies"], "create", Policy, Arguments(&[])),
    (&["cluster_policies"], "edit", Policy, Arguments(&["policy_id"])),
    (&["instance_pools"], "create", Pool, Arguments(&["instance_pool_name", "node_type_id"])),
    (&["instance_pools"], "edit", Pool, Arguments(&["instance_pool_id", "instance_pool_name", "node_type_id"])),
    (&["pipelines"], "create", Pipeline, Arguments(&[])),
    (&["warehouses"], "create", Warehouse, Arguments(&[])),
    (&["cluster", "ClusterService()"], "create_cluster", Cluster, Arguments(OLD_CLUSTER.split_at(1).1)),
    (&["cluster", "ClusterService()"], "edit_cluster", Cluster, Arguments(OLD_CLUSTER)),
    (
        &["jobs", "JobsService()"],
        "create_job",
        Job,
        Arguments(&["name", "existing_cluster_id", "new_cluster", "libraries"]),
    ),
    (
        &["jobs", "JobsService()"],
        "submit_run",
        Job,
        Arguments(&["run_name", "existing_cluster_id", "new_cluster", "libraries"]),
    ),
    (&["jobs", "JobsService()"], "reset_job", Job, Whole(1, "new_settings")),
    (&["policy", "PolicyService()"], "create_policy", Policy, Arguments(&["name", "definition"])),
    (&["instance_pool", "InstancePoolService()"], "create_instance_pool", Pool, Arguments(&["instance_pool_name"])),
    (&["delta_pipelines", "DeltaPipelinesService()"], "create", Pipeline, Arguments(&["id", "name"])),
    (&["ClusterApi()"], "create_cluster", Cluster, Whole(0, "json")),
    (&["ClusterApi()"], "edit_cluster", Cluster, Whole(0, "json")),
    (&["JobsApi()", "DatabricksHook()"], "create_job", Job, Whole(0, "json")),
    (&["RunsApi()", "DatabricksHook()"], "submit_run", Job, Whole(0, "json")),
    (&["InstancePoolsApi()"], "create_instance_pool", Pool, Whole(0, "json")),
    (&["ClusterPolicyApi()"], "create_cluster_policy", Policy, Whole(0, "json")),
];

/// Arguments that are the client's own.
const NOT_SENT: &[&str] = &["timeout", "headers", "version"];

pub fn call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let (owner, method) = split_last(path);
    let (service, method) = (split_last(owner).1, method.trim_end_matches("_and_wait"));
    let (_, _, kind, request) =
        CALLS.iter().find(|(services, name, ..)| *name == method && services.contains(&service))?;
    // Clients travel through parameters and `self`, so in a file that imports one the end of the call is enough.
    let is_ours = packages::is_client(path) || packages::is_airflow_provider(path);
    if !is_ours && (!machine.current_file()?.imports_client || is_foreign(call, *kind, *request)) {
        return None;
    }
    let mut spec = match request {
        Whole(position, name) => {
            let request = call.argument(*position, name).cloned().unwrap_or_else(|| Value::unknown(call.span));
            let request = if machine.dict(&request).is_some() || request.is_unknown() {
                request
            } else {
                Value::unknown(request.span())
            };
            machine.export(&request)
        }
        Arguments(positional) => machine.export_arguments(fields(call, positional), call.span),
    };
    if !is_ours && matches!(request, Arguments(_)) {
        allow_for_a_wrapper(*kind, &mut spec);
    }
    let id_argument = call.argument(0, kind.id_field()).filter(|_| method.starts_with("reset"));
    let id = spec.remove(kind.id_field()).or_else(|| id_argument.map(|id| machine.export(id)));
    let is_typed = packages::is_within(path, packages::SDK);
    let faults = if is_typed { wrong_types(machine, call, *kind, *request) } else { Vec::new() };
    Some(send(machine, *kind, method, (id, spec), faults, call.span))
}

/// Declares what a request creates, submits or replaces. An edit names the resource by an id, which is no part of its
/// spec. `faults` are those that the client itself finds in the call.
pub fn send<'a>(
    machine: &mut Machine<'a>,
    kind: Kind,
    method: &str,
    (id, spec): (Option<Node>, Node),
    faults: Vec<Finding>,
    span: Span,
) -> Value<'a> {
    let is_edit = method.starts_with("edit") || method.starts_with("reset");
    let (key, intent) = match id.as_ref().map(|id| &id.value) {
        Some(Content::Ref(own)) if is_edit && own.kind == kind => (own.key.clone(), Intent::EditOwn),
        _ => {
            let key = kind.name_in(&spec).map_or_else(|| super::stem(machine, span), str::to_owned);
            (key, if is_edit { Intent::Edit } else { Intent::Create })
        }
    };
    let mut resource = super::resource(machine, kind, key.clone(), span, spec);
    resource.facts.id = id.and_then(|id| id.to_text());
    resource.facts.one_time = method.starts_with("submit");
    machine.outcome.findings.extend(faults.into_iter().map(|fault| fault.about(&resource)));
    super::finish(machine, &mut resource);
    declared::declare(machine, resource, intent);
    machine.libraries.create(kind, key, None, span)
}

pub fn is_method(word: &str) -> bool {
    CALLS.iter().any(|(_, method, ..)| *method == word.trim_end_matches("_and_wait"))
}

/// Findings for arguments of a type on which the SDK raises an error. Older clients and wrappers may take plain dicts.
fn wrong_types<'a>(machine: &Machine<'a>, call: &Call<'a>, kind: Kind, request: Request) -> Vec<Finding> {
    let shape = schema::shape(kind);
    match request {
        Whole(position, name) => {
            typed::faults(machine, call.argument(position, name).map(|whole| (name, whole, shape)))
        }
        Arguments(positional) => typed::faults(machine, typed::fields(&fields(call, positional), shape)),
    }
}

fn fields<'a>(call: &Call<'a>, positional: &[&str]) -> Dict<'a> {
    let mut fields = call.bind(positional);
    for name in NOT_SENT {
        fields.remove(name);
    }
    if let Some(name) = fields.remove("policy_name") {
        fields.set("name", name);
    }
    fields
}

/// Drops the keywords that are neither API fields nor misspellings of them, for a client that may be the user's own
/// wrapper. The wrapper may turn them into any field, so the spec is left open.
fn allow_for_a_wrapper(kind: Kind, spec: &mut Node) {
    let (shape, Some(fields)) = (schema::shape(kind), spec.as_map_mut()) else { return };
    let mut is_wrapped = false;
    fields.retain(|key, _| {
        let is_field = has_field(kind, key) || key == kind.id_field();
        let is_sent = is_field || text::nearest(key, shape.field_names()).is_some();
        is_wrapped |= !is_sent;
        is_sent
    });
    fields.open_if(is_wrapped);
}

/// Whether a call that ends like one of ours has keywords, and none that ours takes.
fn is_foreign(call: &Call<'_>, kind: Kind, request: Request) -> bool {
    let is_taken = |name: &str| match request {
        Whole(_, whole) => name == whole,
        Arguments(_) => schema::shape(kind).field(name).is_some() || name == "policy_name",
    };
    let mut keywords = call.named.entries.values().filter_map(|(key, _)| key.as_str()).peekable();
    keywords.peek().is_some() && call.at(0).is_none() && !call.named.open && !keywords.any(is_taken)
}

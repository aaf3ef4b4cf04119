//! dagster-databricks: Pipes clients, the op that submits a run, and the step launcher. Each call is one `runs/submit`.

use super::declared::{self, Intent};
use super::split_last;
use crate::model::{Dialect, Finding, Kind, Map, Node, rule};
use crate::read::python::eval::{Call, Dict, List, Machine, Value};
use crate::read::python::packages;
use crate::source::Span;

/// The methods that may submit a run.
pub const METHODS: [&str; 2] = ["run", "run_multi_task"];

static LAUNCHED: Dialect = Dialect {
    holder: "a step launcher",
    cluster_fields: None,
    write: write_for_launcher,
    help: &[
        ("job-on-all-purpose", "describe a cluster under `cluster.new` in place of `cluster.existing`"),
        (
            "single-node-incomplete",
            "give it workers under `size`, or write the single-node settings in `spark_conf` and `custom_tags`",
        ),
        ("missing-tags", "add them to `cluster.new.custom_tags`, each as a `key` and a `value`"),
    ],
};

/// A task's compute, as the dotted keys of a launcher's `run_config`.
fn write_for_launcher(task: &Node) -> Vec<(String, Span)> {
    let line = |key: String, value: &Node| (format!("cluster.{key}: {}", value.on_one_line(&key)), value.span());
    let of_cluster = |(field, value): (&str, &Node)| {
        let group = match field {
            "num_workers" | "autoscale" => "size.",
            "node_type_id" | "driver_node_type_id" => "nodes.node_types.",
            "instance_pool_id" | "driver_instance_pool_id" => "nodes.",
            _ => "",
        };
        let tag = |(key, text): (&str, &Node)| {
            text.replaced(Map::from_iter([("key", text.replaced(key)), ("value", text.clone())]))
        };
        let tags = (field == "custom_tags").then(|| value.replaced(Vec::from_iter(value.fields().map(tag))));
        line(format!("new.{group}{field}"), tags.as_ref().unwrap_or(value))
    };
    let id = task.get("existing_cluster_id").map(|id| line("existing".into(), id));
    id.into_iter().chain(task.get("new_cluster").into_iter().flat_map(Node::fields).map(of_cluster)).collect()
}

/// What a launcher's `run_config` passes on to the run.
const OF_THE_RUN: [&str; 6] = [
    "run_name",
    "timeout_seconds",
    "idempotency_token",
    "email_notifications",
    "notification_settings",
    "webhook_notifications",
];

pub fn call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let (owner, name) = split_last(path);
    let is_ours = packages::is_within(path, packages::DAGSTER);
    let (request, dialect) = match name {
        "run" | "run_multi_task" => (pipes(machine, is_ours, call)?, None),
        "create_databricks_submit_run_op" if is_ours => {
            (machine.export(call.argument(0, "databricks_job_configuration")?), None)
        }
        "configured" if is_ours && owner.ends_with("databricks_pyspark_step_launcher") => {
            (launched(&machine.export(call.values().next()?)), Some(&LAUNCHED))
        }
        _ => return None,
    };
    submit(machine, request, dialect, call.span);
    Some(Value::unknown(call.span))
}

/// The request of a Pipes client's `run`. Other objects have a `run` too, so it is recognised by its `SubmitTask`.
fn pipes<'a>(machine: &mut Machine<'a>, is_ours: bool, call: &Call<'a>) -> Option<Node> {
    let tasks = match call.named.get("task") {
        Some(task) => machine.new_list(List::of(vec![task.clone()]), task.span()),
        None => call.named.get("tasks")?.clone(),
    };
    let is_submit_task =
        |task: &Value<'a>| machine.dict(task).is_some_and(|task| task.class.as_deref() == Some("SubmitTask"));
    let holds_one = machine.list(&tasks).is_some_and(|tasks| tasks.items.iter().any(is_submit_task));
    let is_pipes = call.named.get("context").is_some() || machine.current_file()?.imports_dagster;
    let submits = is_ours || (holds_one && is_pipes);
    if !submits {
        return None;
    }
    let others =
        call.named.given("submit_args").map(|others| machine.dict(others).cloned().unwrap_or_else(Dict::unknown));
    let mut fields = others.unwrap_or_default();
    fields.set("tasks", tasks);
    Some(machine.export_arguments(fields, call.span))
}

/// The request that a step launcher's configuration stands for.
fn launched(config: &Node) -> Node {
    let mut config = config.clone();
    config.visit_mut(&mut |node| {
        if let (Some(name), 1) = (node.field("env").str().known(), node.fields().count()) {
            *node = Node::unknown(format!("the environment's {name}"), node.span());
        }
    });
    let Some(run) = config.get("run_config").filter(|run| run.as_map().is_some()) else {
        return Node::unknown("the launcher's run_config", config.span());
    };
    let file = Node::unknown("Dagster's step runner", run.span());
    let mut task = run.replaced(Map::from_iter([
        ("task_key", Node::made("dagster-task", run)),
        ("spark_python_task", Node::made(Map::from_iter([("python_file", file)]), run)),
    ]));
    if let Some(libraries) = run.get("libraries") {
        task.set("libraries", libraries.clone());
    }
    match (run.at("cluster.existing"), run.at("cluster.new")) {
        (Some(id), None) => task.set("existing_cluster_id", id.clone()),
        (None, Some(cluster)) => task.set("new_cluster", flattened(cluster)),
        _ => task.set("new_cluster", Node::unknown("the launcher's cluster", run.span())),
    }
    let passed = OF_THE_RUN.iter().filter_map(|field| Some((*field, run.get(field)?.clone())));
    run.replaced(passed.chain([("tasks", run.replaced(vec![task]))]).collect::<Map>())
}

/// A launcher's cluster in the API's shape. The launcher nests its size and its nodes, and has its tags in a list.
fn flattened(written: &Node) -> Node {
    let mut cluster = written.clone();
    for group in ["size", "nodes", "node_types"] {
        let (Some(fields), Some(own)) = (cluster.remove(group), cluster.as_map_mut()) else { continue };
        own.open_if(fields.as_map().is_none_or(|fields| fields.is_open()));
        own.insert_fields_of(&fields);
    }
    if let Some(listed) = cluster.get_mut("custom_tags").filter(|tags| tags.is_list()) {
        let pair = |tag: &Node| Some((tag.get("key")?.to_text()?, tag.get("value")?.clone()));
        let mut tags: Map = listed.items().iter().filter_map(pair).collect();
        tags.open_if(listed.items().iter().any(|tag| pair(tag).is_none()));
        *listed = listed.replaced(tags);
    }
    cluster
}

fn submit(machine: &mut Machine<'_>, request: Node, dialect: Option<&'static Dialect>, span: Span) {
    if request.as_map().is_none() {
        let message = "Dagster is given this run's settings when the code runs, so they were not checked";
        return machine.outcome.findings.push(Finding::note(rule::NOT_ANALYSED, span, message));
    }
    let key = Kind::Job.name_in(&request).map_or_else(|| super::stem(machine, span), str::to_owned);
    let mut job = super::resource(machine, Kind::Job, key, span, request);
    (job.facts.one_time, job.facts.dialect) = (true, dialect);
    super::finish(machine, &mut job);
    declared::declare(machine, job, Intent::Create);
}

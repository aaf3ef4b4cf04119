//! One task: its type, and the compute that the type can have.

use super::report::Report;
use super::{job, libraries, paths, present};
use crate::model::{Compute, Field, Kind, Node, Related, Task};
use crate::text;

const COMPUTE_FIELDS: [&str; 3] = ["job_cluster_key", "new_cluster", "existing_cluster_id"];

/// The types that, with no cluster, run serverless and need an environment to do so.
const NEED_AN_ENVIRONMENT: &[&str] = &["spark_python_task", "python_wheel_task", "spark_jar_task", "dbt_task"];

pub(super) fn check<'a>(report: &mut Report<'a, '_>, task: Task<'a>) {
    let spec = task.spec;
    check_type(report, task);
    check_compute(report, task);
    if let Some(key) = spec.get("job_cluster_key").filter(|_| !report.resource.facts.single_task) {
        job::check_defined(report, key, "job_clusters", "job_cluster_key");
    }
    if let Some(key) = spec.get("environment_key") {
        job::check_defined(report, key, "environments", "environment_key");
    }
    if let Some(key) = spec.get("environment_variables_key") {
        job::check_defined(report, key, "environment_variables", "environment_variables_key");
    }
    report.limits("task", spec);
    libraries::check_task(report, task);
    check_takes_jobs(report, task);
    for (kind, body) in task.bodies() {
        match kind {
            "notebook_task" => {
                paths::check_code(report, &paths::NOTEBOOK, body);
                check_warehouse(report, body, "a notebook");
            }
            "spark_python_task" => paths::check_code(report, &paths::SCRIPT, body),
            "for_each_task" => check_for_each(report, task, body),
            "condition_task" | "spark_submit_task" => check_unsupported(report, task, kind),
            "dbt_task" => check_dbt(report, body),
            "sql_task" => check_sql(report, body),
            "ai_runtime_task" => check_gpus(report, body),
            _ => {}
        }
    }
}

fn check_type(report: &mut Report<'_, '_>, task: Task<'_>) {
    let kinds = present(task.spec, &task.bodies().map(|(kind, _)| kind).collect::<Vec<_>>());
    if let [_, second, ..] = kinds[..] {
        report.refuse_field(
            task.spec,
            second,
            format!("{} has {}, and may have only one type", task.describe(), text::join(&kinds, "and")),
        );
    } else if task.kind().is_none() && report.lacks(task.spec, "notebook_task") {
        let finding = report.refuse(task.spec, format!("{} has no type, such as notebook_task", task.describe()));
        finding.help = task
            .key()
            .map(|_| "if it is meant to override another task, check the spelling of its task_key".to_owned());
    }
}

fn check_compute(report: &mut Report<'_, '_>, task: Task<'_>) {
    let spec = task.spec;
    if let computes @ [.., _, last] = present(spec, &COMPUTE_FIELDS).as_slice() {
        report.refuse_field(
            spec,
            last,
            format!("{} has {}, and may have only one of them", task.describe(), text::join(computes, "and")),
        );
    }
    let Some(kind) = task.kind().filter(|kind| spec.field(kind).known().is_some()) else { return };
    let has_cluster = !matches!(task.compute(), Compute::None) && !report.resource.is_serverless(task);
    if has_cluster || report.resource.facts.partial {
        if kind == "spark_submit_task" && spec.field("existing_cluster_id").known().is_some() {
            report.refuse_field(spec, "existing_cluster_id", "a spark_submit_task runs only on a new cluster");
        }
        return;
    }
    if kind == "spark_submit_task" {
        report.refuse(spec, format!("{} is a spark_submit_task, and needs a new_cluster", task.describe()));
    } else if NEED_AN_ENVIRONMENT.contains(&kind) && report.lacks(spec, "environment_key") {
        let message = format!("{} has no cluster, so it is serverless, and needs an environment", task.describe());
        report.refuse(spec, message).help =
            Some("set environment_key, or give it a cluster with job_cluster_key".to_owned());
    } else if (kind == "notebook_task" || NEED_AN_ENVIRONMENT.contains(&kind)) && !spec.items_of("libraries").is_empty()
    {
        let message = format!("{} is serverless, and cannot have libraries", task.describe());
        report.refuse_field(spec, "libraries", message).help =
            Some("list them in an environment's dependencies".to_owned());
    }
}

/// Refuses an all-purpose cluster whose `workload_type` leaves jobs out.
fn check_takes_jobs(report: &mut Report<'_, '_>, task: Task<'_>) {
    let (job, inventory) = (report.resource, &report.context.analysis.inventory);
    if let Compute::AllPurpose(id) = task.compute()
        && let Some(cluster) = inventory.referent(job, Kind::Cluster, id)
        && let Some(flag) = cluster.spec.at("workload_type.clients.jobs").filter(|flag| flag.as_bool() == Some(false))
    {
        let found = report.refuse(id, format!("{} does not take jobs", cluster.describe()));
        found.related.push(Related { span: flag.span(), message: "its workload_type leaves them out".to_owned() });
    }
}

/// Refuses a classic warehouse for `work` that cannot run on one.
fn check_warehouse(report: &mut Report<'_, '_>, body: &Node, work: &str) {
    let (job, inventory) = (report.resource, &report.context.analysis.inventory);
    if let Some(id) = body.get("warehouse_id")
        && let Some(warehouse) = inventory.referent(job, Kind::Warehouse, id)
        && warehouse.spec.field("warehouse_type").str() == Field::Known("CLASSIC")
    {
        report
            .refuse(id, format!("{work} needs a pro or serverless warehouse, and {} is classic", warehouse.describe()));
    }
}

fn check_for_each(report: &mut Report<'_, '_>, task: Task<'_>, body: &Node) {
    if task.parent.is_some() {
        report.refuse_field(task.spec, "for_each_task", "the task of a for_each_task cannot be another for_each_task");
    }
    if let Some(retries) =
        task.spec.get("max_retries").filter(|retries| retries.as_integer().is_some_and(|retries| retries != 0))
    {
        report.refuse(retries, "a for_each_task cannot have retries").help =
            Some("set max_retries on the task inside it".to_owned());
    }
    let is_usable =
        |inputs: &str| inputs.contains("{{") || serde_json::from_str::<Vec<serde::de::IgnoredAny>>(inputs).is_ok();
    if let Some(inputs) = body.get("inputs").filter(|inputs| inputs.as_str().is_some_and(|inputs| !is_usable(inputs))) {
        report.warn(inputs, "inputs should hold a JSON array, or a {{...}} reference to one");
    }
}

/// Warns of fields that are documented as unsupported for a type of task, and that nobody has seen refused.
fn check_unsupported(report: &mut Report<'_, '_>, task: Task<'_>, kind: &str) {
    let paths: &[&str] =
        if kind == "condition_task" { &["max_retries"] } else { &["libraries", "new_cluster.spark_conf"] };
    let is_set = |node: &&Node| node.as_integer().is_some_and(|count| count != 0) || node.size() > 1;
    for (path, node) in paths.iter().filter_map(|path| Some((path, task.spec.at(path).filter(is_set)?))) {
        report.warn(node, format!("a {kind} does not support {path}"));
    }
}

fn check_dbt(report: &mut Report<'_, '_>, body: &Node) {
    paths::check_source(report, body);
    if let Some(commands) = body.get("commands").filter(|commands| commands.is_list() && commands.items().is_empty()) {
        report.refuse(commands, "a dbt_task needs at least one command");
    }
    for command in body.items_of("commands").iter().filter(|command| {
        command.as_str().is_some_and(|text| !text.trim_start().starts_with("dbt") && !text.contains("{{"))
    }) {
        report.refuse(command, "each command of a dbt_task must start with `dbt`");
    }
}

fn check_sql(report: &mut Report<'_, '_>, body: &Node) {
    const WORK: [&str; 4] = ["query", "file", "alert", "dashboard"];
    if present(body, &WORK).len() > 1 || WORK.iter().all(|field| report.lacks(body, field)) {
        report.refuse(body, "a sql_task needs exactly one of query, file, alert and dashboard");
    }
    if let Some(file) = body.get("file") {
        paths::check_code(report, &paths::SQL_FILE, file);
        check_warehouse(report, body, "a SQL file");
    }
}

fn check_gpus(report: &mut Report<'_, '_>, body: &Node) {
    let deployments = body.items_of("deployments");
    if body.get("deployments").is_some_and(Node::is_list) && deployments.len() != 1 {
        report.refuse_field(body, "deployments", "an ai_runtime_task needs exactly one entry in deployments");
    }
    for compute in deployments.iter().filter_map(|deployment| deployment.get("compute")) {
        let accelerator = compute.field("accelerator_type").str().known().unwrap_or_default();
        let per_node = accelerator
            .strip_prefix("GPU_")
            .and_then(|name| name.split_once('x')?.0.parse::<i64>().ok())
            .filter(|gpus| *gpus > 0)
            .unwrap_or(1);
        if let Some(count) = compute
            .get("accelerator_count")
            .filter(|count| count.as_integer().is_some_and(|count| count < 1 || count % per_node != 0))
        {
            let message =
                format!("accelerator_count is {}, and must be a positive multiple of {per_node}", count.quote(""));
            report.refuse(count, message).help = Some("it counts GPUs over all nodes, not nodes".to_owned());
        }
        let pools = ["accelerator_pool_id", "provisioned_capacity_id"];
        if let [Some(new), Some(old)] = pools.map(|field| compute.field(field).known())
            && new != old
        {
            report
                .refuse(old, "provisioned_capacity_id is the old name of accelerator_pool_id, and the two must agree");
        }
        if body.field("priority_class").known().is_some() && pools.iter().all(|field| report.lacks(compute, field)) {
            report.refuse_field(
                body,
                "priority_class",
                "priority_class needs reserved capacity: an accelerator_pool_id",
            );
        }
    }
    let is_outside = |folder: &&Node| folder.as_str().is_some_and(|folder| !folder.starts_with("/Workspace"));
    if let Some(folder) = body.get("mlflow_experiment_directory").filter(is_outside) {
        report.refuse(folder, "mlflow_experiment_directory must start with /Workspace");
    }
}

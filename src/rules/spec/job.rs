//! A job's own settings, and the keys by which its parts name each other.

use rustc_hash::FxHashMap;

use super::report::Report;
use super::{graph, libraries, present, task, trigger};
use crate::model::{Node, Related};
use crate::text;

const LONGEST_KEY: usize = 100;

/// What a run that is submitted cannot have.
const ONLY_IN_JOBS: &[&str] =
    &["parameters", "tags", "max_concurrent_runs", "schedule", "trigger", "triggers", "continuous"];

pub(super) fn check(report: &mut Report<'_, '_>) {
    let job = report.resource;
    let spec = &job.spec;
    if !job.facts.single_task {
        check_keys(report, "tasks", "task_key");
    }
    check_keys(report, "job_clusters", "job_cluster_key");
    check_keys(report, "environments", "environment_key");
    check_shape_of_request(report);
    let mut serverless = spec
        .items_of("job_clusters")
        .iter()
        .filter(|entry| !present(entry, &["serverless_compute_id", "serverless_compute"]).is_empty());
    if let Some(second) = serverless.nth(1) {
        report.refuse(second, "only one entry of job_clusters may be serverless");
    }
    check_parameters(report);
    if let Some(source) = spec.get("git_source") {
        check_git_source(report, source);
    }

    if let Some(runs) = spec.get("max_concurrent_runs").filter(|runs| runs.as_integer() == Some(0)) {
        report.warn(runs, "max_concurrent_runs is 0, so every run is skipped");
    }
    for environment in spec.items_of("environments").iter().filter_map(|entry| entry.get("spec")) {
        libraries::check_environment(report, environment);
    }
    graph::check(report);
    trigger::check(report);
    for one in job.tasks_and_nested() {
        task::check(report, one);
    }
}

/// Refuses a value of `key` that no entry of the job's `list` defines.
pub(super) fn check_defined(report: &mut Report<'_, '_>, value: &Node, list: &str, key: &str) {
    let job = report.resource;
    let Some(wanted) = value.as_text().filter(|_| !job.facts.partial && !job.spec.field(list).is_unknown()) else {
        return;
    };
    let entries = job.spec.items_of(list);
    if entries
        .iter()
        .any(|entry| entry.field(key).is_unknown() || entry.get(key).and_then(Node::as_text).as_ref() == Some(&wanted))
    {
        return;
    }
    let defined = entries.iter().filter_map(|entry| entry.get(key)?.as_str());
    report.refuse(value, format!("{key} \"{wanted}\" is not defined in {list}")).help =
        text::did_you_mean(&wanted, defined);
}

fn check_keys(report: &mut Report<'_, '_>, list: &str, key: &str) {
    let mut seen = FxHashMap::default();
    for entry in report.resource.spec.items_of(list) {
        if report.lacks(entry, key) {
            report.refuse(entry, format!("this entry of {list} has no {key}"));
        }
        if list == "job_clusters"
            && ["new_cluster", "serverless_compute_id", "serverless_compute"]
                .iter()
                .all(|field| report.lacks(entry, field))
        {
            report.refuse(entry, "this entry of job_clusters has no new_cluster");
        }
        let Some((node, name)) = entry.get(key).and_then(|node| Some((node, node.as_text()?))) else { continue };
        if !is_key(&name) && report.resource.facts.task_scheduler.is_none() {
            report.refuse(
                node,
                format!("{key} {} must be 1 to {LONGEST_KEY} letters, digits, `_` or `-`", node.quote(key)),
            );
        }
        if let Some(first) = seen.insert(name, node.span()) {
            let finding = report.refuse(node, format!("{key} {} is used twice in {list}", node.quote(key)));
            finding.related.push(Related { span: first, message: "first used here".to_owned() });
        }
    }
}

fn is_key(name: &str) -> bool {
    (1..=LONGEST_KEY).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

fn check_shape_of_request(report: &mut Report<'_, '_>) {
    let job = report.resource;
    let spec = &job.spec;
    if !spec.items_of("job_clusters").is_empty() {
        if job.facts.one_time {
            report.refuse_field(spec, "job_clusters", "a run that is submitted cannot have job_clusters").help =
                Some("give each task a new_cluster, or create a job".into());
        } else if job.facts.single_task {
            report.refuse_field(spec, "job_clusters", "job_clusters needs a job with `tasks`");
        }
    }
    if let Some(parameters) = spec.get("parameters").filter(|_| job.facts.single_task && !job.facts.one_time) {
        report.warn(parameters, "job parameters need a job with `tasks`");
    }
    if job.facts.one_time {
        for (field, value) in ONLY_IN_JOBS.iter().filter_map(|field| Some((field, spec.field(field).known()?))) {
            report.warn(value, format!("a run that is submitted has no {field}"));
        }
    }
}

fn check_parameters(report: &mut Report<'_, '_>) {
    for parameter in report.resource.spec.items_of("parameters") {
        let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        match parameter.get("name") {
            Some(name) if name.as_str().is_some_and(|name| !is_plain(name)) => {
                report.refuse(
                    name,
                    format!("the parameter name {} may hold only letters, digits, `_`, `-` and `.`", name.quote("")),
                );
            }
            Some(name) if report.lacks(parameter, "default") => {
                report.refuse(parameter, format!("the parameter {} has no default", name.quote("")));
            }
            None if report.lacks(parameter, "name") => _ = report.refuse(parameter, "this parameter has no name"),
            _ => {}
        }
    }
}

fn check_git_source(report: &mut Report<'_, '_>, source: &Node) {
    const REVISIONS: [&str; 3] = ["git_branch", "git_tag", "git_commit"];
    for field in ["git_url", "git_provider"] {
        if report.lacks(source, field) {
            report.refuse(source, format!("git_source has no {field}"));
        }
    }
    if present(source, &REVISIONS).len() > 1 || REVISIONS.iter().all(|field| report.lacks(source, field)) {
        report.refuse(source, "git_source needs exactly one of git_branch, git_tag and git_commit");
    }
}

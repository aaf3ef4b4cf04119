//! `cluster-per-task`: tasks in a row that each start the same cluster.

use rustc_hash::FxHashMap;

use crate::cost::{Change, job_cluster};
use crate::lint::{Priced, RuleContext};
use crate::model::{Compute, Finding, Kind, Node, Resource, Task};

const RULE: &str = "cluster-per-task";

pub(super) fn check(context: &RuleContext<'_>, findings: &mut Vec<Finding>) {
    findings.extend(within_job(context).or_else(|| across_workflow(context)));
}

/// The tasks that wait for another and then start a cluster just like it, each with that other's key.
fn repeats(job: &Resource) -> Vec<(Task<'_>, &str)> {
    let clusters: FxHashMap<&str, &Node> =
        job.tasks().filter_map(|task| Some((task.key()?, own_cluster(task)?))).collect();
    let repeats = job.tasks().filter_map(|task| {
        let own = own_cluster(task)?;
        let mut upstream =
            task.spec.items_of("depends_on").iter().filter_map(|dependency| dependency.get("task_key")?.as_str());
        Some((task, upstream.find(|key| clusters.get(key) == Some(&own))?))
    });
    repeats.collect()
}

/// The clusters that tasks in a row start again and again.
pub fn repeated_clusters(job: &Resource) -> impl Iterator<Item = &Node> {
    repeats(job).into_iter().filter_map(|(task, _)| own_cluster(task))
}

fn within_job(context: &RuleContext<'_>) -> Option<Finding> {
    let job = context.resource;
    let repeats = repeats(job);
    let (task, earlier) = repeats.first()?;
    let message =
        format!("{} waits for task \"{earlier}\", and then starts a cluster just like that task's", task.describe());
    let finding = Finding::warning(RULE, task.spec.key_span("new_cluster")?, message);
    let help = if job.facts.one_time {
        "create a job with the cluster in job_clusters: a submitted run cannot share one"
    } else {
        "declare it once in job_clusters, and name it in each task's job_cluster_key"
    };
    Some(finding.help(help).remedy(job_cluster::shared(job, repeated_clusters(job))))
}

/// Jobs that an outside scheduler submits one after another. The same words at a shared cluster make one finding of them.
fn across_workflow(context: &RuleContext<'_>) -> Option<Finding> {
    let job = context.resource;
    let orchestration = job.facts.orchestration.as_ref().filter(|_| job.facts.one_time)?;
    let own = only_cluster(job)?;
    let mut upstream =
        orchestration.upstream.iter().flat_map(|key| context.analysis.inventory.keyed(job, Kind::Job, key));
    let in_same_workflow = |other: &Resource| {
        other.facts.orchestration.as_ref().is_some_and(|theirs| theirs.workflow == orchestration.workflow)
    };
    upstream.find(|other| in_same_workflow(other) && only_cluster(other) == Some(own))?;
    let message =
        format!("tasks of {} that run one after another each start this same cluster", orchestration.workflow);
    let finding = Finding::warning(RULE, own.span(), message).at_value(own, &job.describe());
    Some(finding.help("run them as one job with a shared cluster; `bricklint cost` compares the layouts"))
}

fn only_cluster(job: &Resource) -> Option<&Node> {
    let mut tasks = job.tasks();
    own_cluster(tasks.next()?).filter(|_| tasks.next().is_none())
}

/// A task's own cluster, where enough of it is known to call it equal to another.
fn own_cluster(task: Task<'_>) -> Option<&Node> {
    let Compute::Own(cluster) = task.compute() else { return None };
    let is_unknown = |node: &Node| node.as_unknown().is_some_and(|unknown| unknown.lookup.is_none());
    (!cluster.any(&is_unknown)).then_some(cluster)
}

pub(super) fn amounts(priced: &Priced<'_>) -> Vec<String> {
    let note = |effect| format!("sharing one {effect}{}", priced.assumptions());
    Vec::from_iter(priced.effect(Change::SharedJobCluster).map(note))
}

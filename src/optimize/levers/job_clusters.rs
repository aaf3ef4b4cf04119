//! The levers that move tasks to a job cluster. Their edits are the fixes of `job-on-all-purpose` and `cluster-per-task`.

use crate::cost::{Assumed, Premise, Source, job_cluster};
use crate::model::{Action, Change, Kind, ResourceId, Value};
use crate::optimize::saving::is_paused;
use crate::optimize::search::Search;
use crate::optimize::step::{Assumes, AttributeChange, Lever, Step, StepCluster};
use crate::rules;

/// Moves each job that saves by leaving its all-purpose cluster. The remaining jobs may save only if they all leave, so
/// they are then tried together.
pub fn leave_all_purpose_clusters(search: &mut Search) {
    let inventory = &search.context.analysis.inventory;
    let clusters = search.members.iter().flat_map(|job| search.scenario.shared_compute_of(*job));
    let clusters = crate::text::distinct(clusters.filter(|id| inventory[*id].kind == Kind::Cluster));
    for cluster in clusters {
        let mut jobs = Vec::from_iter(search.scenario.users_of([cluster]));
        jobs.retain(|job| search.members.binary_search(job).is_ok());
        jobs.sort_unstable();
        let mut staying = Vec::new();
        for job in jobs {
            let Some(step) = leave(search, job, cluster) else { continue };
            if !search.take_first([step.clone()]) {
                staying.push(step);
            }
        }
        let legal: Vec<Step> = staying.iter().filter(|step| search.verdict(step).is_ok()).cloned().collect();
        let some_are_blocked = legal.len() < staying.len();
        let attempts = [some_are_blocked.then_some(staying), Some(legal)].into_iter().flatten();
        let together: Vec<Step> =
            attempts.filter(|steps| steps.len() > 1).map(|steps| as_one(search, cluster, steps)).collect();
        search.take_first(together);
    }
}

fn leave(search: &Search, job: ResourceId, cluster: ResourceId) -> Option<Step> {
    let scenario = &search.scenario;
    let (job, cluster) = (scenario.resource(job), scenario.resource(cluster));
    let tasks = scenario.tasks_on(job, cluster.id);
    let at = tasks.first().filter(|_| !is_paused(scenario, job.id))?.spec.get("existing_cluster_id")?.origin.use_site();
    let changes = job_cluster::instead_of(job, &tasks, cluster)?.changes;
    let mut step =
        Step { part: Some(StepCluster::AllPurpose(cluster.key.clone())), at, ..Step::new(Lever::JobCluster, job) };
    step.changes = vec![removed("existing_cluster_id", cluster.key.as_str())];
    step.changes.extend(added(&changes, &cluster.key));
    step.edits = changes.into_iter().map(|change| (job.id, change)).collect();
    // It copies the cluster as the steps so far leave it, and may save only because that now stops.
    step.needs = search.steps_on(cluster.id).to_vec();
    // What the settings or a history say of the cluster's autoscaling stays behind with the cluster.
    let scales =
        scenario.shared(cluster.id).compute.notes.assumptions.iter().find(|one| one.name == Assumed::Utilization);
    let forgotten = scales
        .filter(|one| one.source != Source::Default)
        .map(|one| Assumes::AutoscalesAsTheJobDoes(one.value.clone()));
    Some(step.assuming(scenario.nobody_else_uses(cluster.id).map(Assumes::Model)).assuming(forgotten))
}

fn as_one(search: &Search, cluster: ResourceId, steps: Vec<Step>) -> Step {
    let mut whole = Step { resource: cluster, part: None, edits: Vec::new(), ..steps[0].clone() };
    whole.needs = search.steps_on(cluster).to_vec();
    whole.edits = steps.into_iter().flat_map(|step| step.edits).collect();
    whole
}

pub fn share(search: &Search, id: ResourceId) -> Option<Vec<Step>> {
    let job = search.scenario.resource(id);
    let first = rules::repeated_clusters(job).next()?;
    let changes = job_cluster::shared(job, rules::repeated_clusters(job))?.changes;
    let mut step = Step { at: first.origin.use_site(), ..Step::new(Lever::SharedJobCluster, job) };
    step.changes = vec![removed("new_cluster", "one for each task")];
    step.changes.extend(added(&changes, ""));
    step.edits = changes.into_iter().map(|change| (id, change)).collect();
    Some(vec![step.assuming([Assumes::Model(Premise::NoSlowerWhenShared)])])
}

fn removed(attribute: &str, was: &str) -> AttributeChange {
    AttributeChange { attribute: attribute.into(), from: was.into(), to: Value::Null }
}

/// What the tasks name as their compute afterwards, each once. `copied` is the cluster that a `new_cluster` copies.
fn added(changes: &[Change], copied: &str) -> Vec<AttributeChange> {
    let mut added = Vec::new();
    for change in changes {
        let Action::Replace(entries) = &change.action else { continue };
        for (attribute, node) in entries {
            let to = if node.is_scalar() { node.value.clone() } else { format!("a copy of {copied}").into() };
            let change = AttributeChange { attribute: attribute.clone(), from: Value::Null, to };
            if !added.contains(&change) {
                added.push(change);
            }
        }
    }
    added
}

//! A pipeline as a job: a task for each Databricks activity, in the order that the activities around them keep.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::activities::{ON_DATABRICKS, all, branches, dependencies, in_order, is_on_databricks, kind, name};
use super::dialect::IN_JSON;
use super::linked_service::texts;
use super::parameters::{Evaluator, Scope, agreed};
use super::repository::Part;
use super::trigger;
use crate::model::{
    Finding, Kind, Lookup, Map, Node, Reference, Resource, TaskRuns, TaskScheduler, Unknown, Value, rule,
};
use crate::read::api;

/// The most activities that are read in one pipeline. Data Factory itself allows 120.
const MOST_ACTIVITIES: usize = 500;
const MOST_TRIGGERS: usize = 100;
const USUAL_BATCH: i64 = 20;

#[derive(Default)]
pub struct Job {
    pub resource: Option<Resource>,
    pub findings: Vec<Finding>,
    /// The linked services that its activities name.
    pub services: IndexSet<usize>,
}

/// The tasks that have ended by some point of a pipeline.
#[derive(Clone, Default)]
struct Ended {
    /// The last tasks, which a task at this point depends on.
    last: IndexSet<String>,
    /// The last tasks in a run where nothing fails, so without failure handlers.
    last_that_run: IndexSet<String>,
}

/// How an activity ends in a run where nothing fails.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Succeeded,
    Failed,
    Skipped,
}

/// What an activity inherits from the containers around it, such as a `ForEach`.
#[derive(Clone, Default)]
struct Within {
    after: Ended,
    is_skipped: bool,
    is_inactive: bool,
    runs: Vec<TaskRuns>,
    /// The settings of a `for_each_task`, less its task.
    for_each: Option<Node>,
}

struct Builder<'a> {
    evaluator: &'a Evaluator<'a>,
    pipeline: &'a Part,
    scope: Scope<'a>,
    project: &'a str,
    tasks: Vec<Node>,
    disabled: IndexSet<String>,
    scheduler: TaskScheduler,
    job: Job,
}

/// Reads the pipeline at `index` of the repository as a job.
pub fn read(evaluator: &Evaluator<'_>, index: usize, project: String, today: jiff::civil::Date) -> Job {
    let (repository, scope) = (evaluator.repository, evaluator.scope_of(index));
    let pipeline = &repository.pipelines[index];
    if all(&pipeline.properties).len() > MOST_ACTIVITIES || repository.triggers_of(index).count() > MOST_TRIGGERS {
        let message = format!(
            "this pipeline has over {MOST_ACTIVITIES} activities or {MOST_TRIGGERS} triggers, so it was not checked"
        );
        return Job {
            findings: vec![Finding::note(rule::NOT_ANALYSED, pipeline.root.span(), message)],
            ..Job::default()
        };
    }
    let (tasks, disabled, scheduler, job) = Default::default();
    let mut builder = Builder { evaluator, pipeline, scope, project: &project, tasks, disabled, scheduler, job };
    builder.branch(pipeline.properties.items_of("activities"), &Within::default());
    let Builder { tasks, mut scheduler, mut job, .. } = builder;
    for (part, _) in repository.triggers_of(index) {
        scheduler.triggers.push(trigger::read(part, today, &mut job.findings));
    }

    let root = &pipeline.root;
    let name = root.get("name").unwrap_or(root).replaced(pipeline.name.as_str());
    let mut spec = root.replaced(Map::from_iter([("name", name), ("tasks", root.replaced(tasks))]));
    if let Some(limit) = pipeline.properties.get("concurrency") {
        spec.set("max_concurrent_runs", limit.clone());
    }
    api::make_placeholders_unknown(&mut spec);
    let mut resource = Resource::new(Kind::Job, &pipeline.name, project, root.span(), spec);
    let mut dialects = job.services.iter().map(|service| repository.services[*service].dialect);
    resource.facts.dialect =
        dialects.next().filter(|first| dialects.all(|other| std::ptr::eq(other, *first))).or(Some(&IN_JSON));
    resource.facts.cloud = agreed(job.services.iter().map(|service| repository.services[*service].cloud));
    resource.facts.task_scheduler = Some(Box::new(scheduler));
    job.findings = job.findings.into_iter().map(|finding| finding.about(&resource)).collect();
    Job { resource: Some(resource), ..job }
}

impl Builder<'_> {
    /// Adds the tasks of one list of activities, and gives those that end it.
    fn branch(&mut self, activities: &[Node], within: &Within) -> Ended {
        let mut done: FxHashMap<&str, (Ended, Status)> = FxHashMap::default();
        let awaited: IndexSet<&str> = activities.iter().flat_map(dependencies).map(|(name, _)| name).collect();
        let mut last = Ended::default();
        for activity in in_order(activities) {
            let unmet = dependencies(activity).filter(|(name, _)| !done.contains_key(name));
            self.job.findings.extend(unmet.map(|(_, entry)| ignored_dependency(entry)));
            let known = dependencies(activity).filter_map(|(name, entry)| Some((done.get(name)?, entry)));
            let mut here = within.clone();
            for (position, ((ended, status), entry)) in known.enumerate() {
                if position == 0 {
                    here.after = Ended::default();
                }
                here.after.add(ended);
                here.is_skipped |= !is_met(entry, *status);
            }
            let is_inactive = activity.field("state").str().known() == Some("Inactive");
            here.is_inactive |= is_inactive;
            let status = match activity.field("onInactiveMarkAs").str().known().filter(|_| is_inactive) {
                _ if here.is_skipped => Status::Skipped,
                Some("Failed") => Status::Failed,
                Some("Skipped") => Status::Skipped,
                _ => Status::Succeeded,
            };
            let ended = self.activity(activity, here);
            if !awaited.contains(name(activity)) {
                last.add(&ended);
            }
            done.insert(name(activity), (ended, status));
        }
        last
    }

    fn activity(&mut self, activity: &Node, mut within: Within) -> Ended {
        if let Some(work) = self.work(activity) {
            return self.add_task(activity, work, within);
        }
        match kind(activity) {
            "ForEach" => within.for_each = Some(self.for_each(activity, within.for_each.is_some())),
            "Until" => within.runs.push(TaskRuns::Repeatedly),
            _ => within.runs.push(TaskRuns::Sometimes),
        }
        let branches = branches(activity);
        let mut ended = if branches.is_empty() { within.after.clone() } else { Ended::default() };
        for branch in branches {
            ended.add(&self.branch(branch, &within));
        }
        ended
    }

    /// The fields of a task that say what an activity does and where, if that concerns Databricks.
    fn work(&mut self, activity: &Node) -> Option<Node> {
        let settings = activity.get("typeProperties").unwrap_or(activity);
        let property = |name: &str| self.evaluator.property(settings, name, self.scope);
        let mut work = activity.replaced(Map::default());
        let Some(known) = ON_DATABRICKS.iter().find(|known| known.kind == kind(activity)) else {
            work.set_in(&["run_job_task", "job_id"], self.callee(activity)?);
            return Some(work);
        };
        let (task_type, (target, target_name), (arguments, arguments_name)) =
            (known.task_type, known.target, known.arguments);
        let value =
            property(target_name).unwrap_or_else(|| Node::unknown(format!("a missing {target_name}"), settings.span()));
        let as_id = value.as_integer().filter(|_| target == "job_id").map(|id| value.replaced(id));
        let fields = [(target, Some(as_id.unwrap_or(value))), (arguments, property(arguments_name).map(texts))];
        work.set(
            task_type,
            settings.replaced(fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Map>()),
        );
        // A Databricks job brings its own compute.
        if task_type != "run_job_task" {
            if let Some(libraries) = property("libraries") {
                work.set("libraries", libraries);
            }
            let (field, compute) = self.compute(activity);
            work.as_map_mut()?.insert(
                field,
                activity.key_span("linkedServiceName").unwrap_or(activity.span()),
                compute,
            );
        }
        let policy = |name: &str| self.evaluator.property(activity.get("policy")?, name, self.scope);
        if let Some(timeout) = policy("timeout") {
            work.set("timeout_seconds", seconds(&timeout));
        }
        if let Some(retries) = policy("retry") {
            work.set("max_retries", retries);
        }
        Some(work)
    }

    /// The id of the job that an activity executes.
    fn callee(&self, activity: &Node) -> Option<Node> {
        let repository = self.evaluator.repository;
        let index = repository.callee(&self.pipeline.folder, activity).filter(|index| repository.is_job(*index))?;
        let (callee, written) = (&repository.pipelines[index], activity.at("typeProperties.pipeline.referenceName")?);
        if callee.folder == self.pipeline.folder {
            return Some(written.replaced(Reference { kind: Kind::Job, key: callee.name.clone() }));
        }
        let lookup = Lookup { kind: Kind::Job, name: callee.name.clone(), shown_as_reference: true };
        Some(written.replaced(Unknown { source: callee.name.clone(), lookup: Some(lookup), ..Unknown::default() }))
    }

    fn compute(&mut self, activity: &Node) -> (&'static str, Node) {
        let (repository, reference) =
            (self.evaluator.repository, activity.get("linkedServiceName").unwrap_or(activity));
        let written = reference.get("referenceName").unwrap_or(reference);
        let found = written.as_str().and_then(|name| repository.service(&self.pipeline.folder, name));
        self.job.services.extend(found);
        let given = self.evaluator.property(reference, "parameters", self.scope);
        let compute =
            found.and_then(|index| repository.services[index].compute(self.evaluator, given.as_ref(), self.project));
        if let Some((field, value)) = compute {
            return (field, value.through(written.span()));
        }
        let service = written
            .as_str()
            .map_or_else(|| "its linked service".into(), |_| format!("linked service {}", written.quote("")));
        let why = if found.is_some() { "describes no cluster" } else { "was not found" };
        let message = format!("{service} {why}, so the compute of the activities on it was not checked");
        if self.job.findings.iter().all(|earlier| earlier.message != message) {
            self.job.findings.push(Finding::note(rule::NOT_ANALYSED, written.span(), message));
        }
        ("new_cluster", Node::unknown(format!("the cluster of {service}"), written.span()))
    }

    fn for_each(&self, activity: &Node, is_nested: bool) -> Node {
        let settings = activity.get("typeProperties").unwrap_or(activity);
        let property = |name: &str| self.evaluator.property(settings, name, self.scope);
        let inputs = match property("items").filter(|_| !is_nested) {
            Some(items) if items.is_list() => items.replaced(items.to_json().to_string()),
            Some(items) if items.is_unknown() => items,
            _ => Node::unknown(format!("the items of {}", name(activity)), settings.span()),
        };
        let in_turn = property("isSequential").filter(|flag| flag.as_bool() == Some(true)).map(|flag| flag.replaced(1));
        let concurrency = in_turn.or_else(|| property("batchCount"));
        let mut for_each = settings.replaced(Map::from_iter([("inputs", inputs)]));
        if let Some(concurrency) = concurrency {
            for_each.set("concurrency", concurrency);
        }
        for_each.set_default("concurrency", USUAL_BATCH, settings.span());
        for_each
    }

    fn add_task(&mut self, activity: &Node, work: Node, within: Within) -> Ended {
        let Within { after, is_skipped, is_inactive, mut runs, for_each } = within;
        let (key, written) = (name(activity).to_owned(), activity.get("name").unwrap_or(activity));
        let keyed = || activity.replaced(Map::from_iter([("task_key", written.replaced(key.as_str()))]));
        let mut task = keyed();
        if let Some(fields) = task.as_map_mut() {
            fields.insert_fields_of(&work);
        }
        if let Some(mut for_each) = for_each {
            for_each.set("task", std::mem::replace(&mut task, keyed()));
            task.set("for_each_task", for_each);
        }
        let upstream = if is_skipped { &after.last } else { &after.last_that_run };
        let place = activity.get("dependsOn").unwrap_or(written);
        let made = |value: Value| Node::made(value, place);
        if !upstream.is_empty() {
            let entry = |key: &String| made(Map::from_iter([("task_key", made(key.as_str().into()))]).into());
            task.set("depends_on", made(upstream.iter().map(entry).collect::<Vec<_>>().into()));
            if is_skipped {
                task.set("run_if", made("AT_LEAST_ONE_FAILED".into()));
            } else if upstream.iter().any(|key| self.disabled.contains(key)) {
                // An inactive activity counts as done, where a disabled task would stop those after it.
                task.set("run_if", made("ALL_DONE".into()));
            }
        }
        if is_inactive {
            task.set("disabled", made(true.into()));
            self.disabled.insert(key.clone());
        }
        let waits = activity.field("typeProperties.waitOnCompletion").flag().known() == Some(true);
        runs.extend((!is_on_databricks(activity) && !waits).then_some(TaskRuns::Unawaited));
        runs.extend(is_skipped.then_some(TaskRuns::OnFailure));
        self.scheduler.tasks.extend(runs.into_iter().map(|runs| (key.clone(), runs)));
        self.tasks.push(task);
        let last = IndexSet::from([key]);
        Ended { last_that_run: if is_skipped { after.last_that_run } else { last.clone() }, last }
    }
}

impl Ended {
    fn add(&mut self, other: &Self) {
        self.last.extend(other.last.iter().cloned());
        self.last_that_run.extend(other.last_that_run.iter().cloned());
    }
}

/// Without the dependency, activities run side by side, which changes the price of a run.
fn ignored_dependency(dependency: &Node) -> Finding {
    let name = dependency.get("activity").unwrap_or(dependency);
    let message = format!("no activity {} runs before this one, so the dependency on it was left out", name.quote(""));
    Finding::warning(rule::NOT_ANALYSED, name.span(), message)
        .help("name an activity of the same list that does not itself wait for this one")
}

fn is_met(dependency: &Node, status: Status) -> bool {
    let conditions = dependency.items_of("dependencyConditions");
    let has = |wanted: &str| conditions.iter().any(|condition| condition.as_str() == Some(wanted));
    match status {
        Status::Succeeded => has("Succeeded") || has("Completed") || conditions.is_empty(),
        Status::Failed => has("Failed") || has("Completed"),
        Status::Skipped => has("Skipped"),
    }
}

/// A timeout in seconds, from `D.HH:MM:SS` or `H:MM:SS`.
fn seconds(timeout: &Node) -> Node {
    let read = || {
        let (hours, rest) = timeout.as_str()?.split_once(':')?;
        let ((days, hours), (minutes, seconds)) =
            (hours.split_once('.').unwrap_or(("0", hours)), rest.split_once(':')?);
        let parts = [(days, 86_400), (hours, 3600), (minutes, 60), (seconds, 1)];
        parts.iter().map(|(count, length)| Some(i64::from(count.parse::<u32>().ok()?) * length)).sum::<Option<i64>>()
    };
    match read() {
        Some(seconds) => Node::with(seconds, timeout.span(), crate::model::Provenance::Computed),
        None if timeout.is_unknown() => timeout.clone(),
        None => Node::unknown(timeout.quote(""), timeout.span()),
    }
}

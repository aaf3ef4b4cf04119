//! The job that a `DatabricksWorkflowTaskGroup` creates from the operators inside it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::request::{Builder, hide_templates, task_key};
use super::{Role, Step, reach};
use crate::model::{Finding, Map, Node, Provenance, rule};
use crate::read::python::collect;
use crate::read::python::eval::Dict;

/// The trigger rules that a workflow task group passes on, each with its `run_if`.
const TRIGGER_RULES: &[(&str, &str)] = &[
    ("all_failed", "ALL_FAILED"),
    ("all_done", "ALL_DONE"),
    ("always", "ALL_DONE"),
    ("one_success", "AT_LEAST_ONE_SUCCESS"),
    ("one_failed", "AT_LEAST_ONE_FAILED"),
    ("none_failed", "NONE_FAILED"),
    ("none_failed_min_one_success", "NONE_FAILED"),
];

impl<'a> Builder<'_, 'a> {
    /// The job of the workflow task group that is the step at `index`.
    pub fn workflow(&mut self, index: usize) -> Node {
        let state = &self.machine.libraries.airflow;
        let group = state.steps[index].clone();
        let name = group.dag.and_then(|dag| Some(format!("{}.{}", state.dags[dag].id.as_ref()?, group.id.as_ref()?)));
        let arguments = self.arguments(&group);
        let mut fields = self.picked(&arguments, &["job_clusters", "max_concurrent_runs", "access_control_list"]);
        fields.open_if(arguments.open);
        let mut job = Node::with(fields, group.span, Provenance::Computed);
        hide_templates(&mut job);
        let unnamed = || Node::unknown("the ids of the DAG and the group", group.span);
        job.set("name", name.map_or_else(unnamed, |name| Node::with(name, group.span, Provenance::Computed)));
        job.set_default("max_concurrent_runs", 1, group.span);
        let tasks = self.workflow_tasks(index, &arguments);
        job.set("tasks", Node::with(tasks, group.span, Provenance::Computed));
        if let Some(extra) = arguments.given("extra_job_params") {
            let extra = self.templated(extra);
            match (extra.as_map(), job.as_map_mut()) {
                (None, Some(fields)) => fields.open_if(true),
                _ => merge_deeply(&mut job, &extra),
            }
        }
        job
    }

    fn workflow_tasks(&mut self, workflow: usize, group: &Dict<'a>) -> Vec<Node> {
        let state = &self.machine.libraries.airflow;
        let is_member = |step: &usize| matches!(state.steps[*step].role, Role::Notebook | Role::Task);
        let members: Vec<usize> = state.tasks_of(workflow).into_iter().filter(is_member).collect();
        let has_others = state.tasks_of(workflow).len() > members.len();
        let keys = self.task_keys(&members);
        let mut tasks: Vec<Node> = Vec::new();
        let mut places: FxHashMap<usize, usize> = FxHashMap::default();
        for (member, key) in members.iter().zip(&keys) {
            let step = self.machine.libraries.airflow.steps[*member].clone();
            let mut task = self.task(&step, &["job_cluster_key", "existing_cluster_id"]);
            task.set("task_key", key.clone());
            let earlier = members.iter().zip(&keys).filter(|(other, _)| step.upstream.contains(other));
            let mut depends_on: Vec<Node> =
                earlier.map(|(_, key)| key.replaced(Map::from_iter([("task_key", key.clone())]))).collect();
            depends_on.dedup_by(|next, entry| next == entry && next.field("task_key").known().is_some());
            if !depends_on.is_empty() && !task.has("depends_on") {
                task.set("depends_on", Node::with(depends_on, step.span, Provenance::Computed));
            }
            if let Some(condition) = run_if(&self.arguments(&step)) {
                task.set("run_if", condition);
            }
            self.add_group_settings(&mut task, &step, group);
            match step.restates.and_then(|first| places.get(&first)) {
                Some(place) => collect::keep_what_is_shared(&mut tasks[*place], &task),
                None => {
                    places.insert(*member, tasks.len());
                    tasks.push(task);
                }
            }
            tasks.extend(step.fans_out.then(|| Node::unknown("any further tasks", step.span)));
        }
        // Tasks that a subclass or an outside package makes are in the job too.
        if has_others {
            tasks.push(Node::unknown("any further tasks", self.machine.libraries.airflow.steps[workflow].span));
        }
        tasks
    }

    /// A distinct key for each task. Airflow sends a hash of the full id, so two ids with the same ending still differ.
    fn task_keys(&mut self, members: &[usize]) -> Vec<Node> {
        let mut taken = FxHashSet::default();
        let mut keys: Vec<Node> = Vec::new();
        for member in members {
            let step = self.machine.libraries.airflow.steps[*member].clone();
            let mut key = task_key(&step, &self.arguments(&step));
            if let Some(first) = step.restates.and_then(|first| members.iter().position(|other| *other == first)) {
                key = keys.get(first).cloned().unwrap_or(key);
            } else if key.origin.provenance == Provenance::ToolDefault
                && let Some(short) = key.to_text()
                && !taken.insert(short.clone())
            {
                key = key.replaced(format!("{short}_{}", keys.len()));
            }
            keys.push(key);
        }
        keys
    }

    fn add_group_settings(&mut self, task: &mut Node, step: &Step<'a>, group: &Dict<'a>) {
        if let Some((key, _)) =
            self.arguments(step).entry("new_cluster").filter(|(key, _)| step.span.contains(key.span()))
        {
            let message = "in a workflow task group `new_cluster` is ignored";
            let warning = Finding::warning(rule::SUSPICIOUS_SPEC, key.span(), message);
            self.findings
                .push(warning.help("put it in the group's `job_clusters`, and name it with `job_cluster_key`"));
        }
        if step.role != Role::Notebook {
            return;
        }
        if let Some(packages) = group.given("notebook_packages").map(|packages| self.machine.export(packages)) {
            let own = task.get("libraries").cloned().unwrap_or_else(|| packages.replaced(Vec::new()));
            let added = packages.items().iter().filter(|package| !own.items().contains(package));
            let all: Vec<Node> = own.items().iter().chain(added).cloned().collect();
            let unknown = [&own, &packages].into_iter().find(|list| !list.is_list()).cloned();
            task.set("libraries", unknown.unwrap_or_else(|| own.replaced(all)));
        }
        // The group takes anything empty for no parameters.
        let parameters = group.given("notebook_params").map(|parameters| self.templated(parameters));
        if let Some(parameters) = parameters.filter(|given| !(given.is_list() && given.items().is_empty())) {
            let notebook = parameters.replaced(Map::from_iter([("base_parameters", parameters.clone())]));
            merge_deeply(task, &parameters.replaced(Map::from_iter([("notebook_task", notebook)])));
        }
    }
}

fn run_if(arguments: &Dict<'_>) -> Option<Node> {
    let rule = arguments.given("trigger_rule")?;
    let Some(name) = reach::rule_name(rule) else { return Some(Node::unknown("the trigger rule", rule.span())) };
    let (_, condition) = TRIGGER_RULES.iter().find(|(known, _)| *known == name)?;
    Some(Node::with(*condition, rule.span(), Provenance::Computed))
}

fn merge_deeply(base: &mut Node, over: &Node) {
    let (Some(extra), Some(fields)) = (over.as_map(), base.as_map_mut()) else { return *base = over.clone() };
    fields.open_if(extra.is_open());
    for (name, entry) in extra.entries() {
        match fields.get_mut(name) {
            Some(own) => merge_deeply(own, &entry.node),
            None => drop(fields.insert(name, entry.key_span, entry.node.clone())),
        }
    }
}

//! From a job's or pipeline's spec to its plan.

use indexmap::IndexMap;
use rust_decimal::prelude::ToPrimitive;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::measured_durations::{Duration, MeasuredDurations};
use super::steps::{ComputeRef, Dependency, RunIf, Step};
use crate::config::quantity::Seconds;
use crate::config::usage::UsageTable;
use crate::cost::compute::{ComputeKind, Lifetime, PricedCompute};
use crate::cost::inputs::{Assumed, Inputs, Notes, Reason, Scope, Source, Unpriced};
use crate::cost::money::Cases;
use crate::model::{
    self, Cluster, ClusterRole, Field, IdField, Kind, Node, Proxy, Resource, ResourceId, Task, TaskRuns,
};
use crate::pricing::{Cloud, Sku};

pub const USUAL_DURATION: Seconds = Seconds(30 * 60);
const MOST_INPUTS_AT_ONCE: i64 = 1000;
const DEVELOPMENT_SHUTDOWN_DELAY: Seconds = Seconds(2 * 60 * 60);

pub struct Planner<'a> {
    pub inputs: Inputs<'a>,
    pub resource: &'a Resource,
    pub scope: Scope<'a>,
    pub cloud: Option<Cloud>,
    pub measured_durations: MeasuredDurations<'a>,
    pub compute_refs: Vec<ComputeRef>,
    /// Where each entry of `job_clusters` that a task uses is in `compute_refs`.
    pub shared: FxHashMap<String, usize>,
    pub notes: Notes,
}

impl<'a> Planner<'a> {
    pub fn plan(
        inputs: Inputs<'a>,
        resource: &'a Resource,
        measured_durations: MeasuredDurations<'a>,
    ) -> (Self, Vec<Step>) {
        let (scope, cloud) = (inputs.settings.scope(resource), inputs.cloud(resource));
        let (compute_refs, shared, notes) = Default::default();
        let mut planner = Self { inputs, resource, scope, cloud, measured_durations, compute_refs, shared, notes };
        let steps = if resource.facts.proxy == Some(Proxy::Unread) {
            vec![planner.unread_run()]
        } else if resource.kind == Kind::Pipeline {
            vec![planner.update()]
        } else {
            planner.tasks()
        };
        (planner, steps)
    }

    /// A job or pipeline that is known only by its id is one task, at the rate of its bill or of its settings.
    fn unread_run(&mut self) -> Step {
        let (resource, scope) = (self.resource, self.scope.clone());
        let compute = |kind| PricedCompute::new(resource.kind.as_str(), &resource.key, kind, Lifetime::Task);
        let sku = Sku::serverless(resource.kind);
        let compute = match self.inputs.pricing_bill(resource) {
            Some(billing) => compute(ComputeKind::Unknown).at_billed_rate(self.inputs, resource, billing),
            None => compute(ComputeKind::Serverless).serverless(sku, self.dbus_per_hour(&scope), &scope, self.cloud),
        };
        let measured =
            self.measured_durations.record.and_then(|record| record.run).map(|run| Duration::of(run.work, 1));
        let seconds = self.duration(&scope, None, measured, None);
        Step { seconds, runs_on: vec![self.own(compute)], ..Step::new(&resource.key) }
    }

    /// A pipeline's update is one task on a new cluster.
    fn update(&mut self) -> Step {
        let (spec, scope, key) = (&self.resource.spec, self.scope.clone(), &self.resource.key);
        let compute = PricedCompute::new("pipeline", key, ComputeKind::PipelineCluster, Lifetime::Task);
        let left_to_service = spec.replaced(model::Map::default());
        let unwritten = spec.get("clusters").filter(|clusters| clusters.is_unknown()).unwrap_or(&left_to_service);
        let role = ClusterRole::Pipeline(Some("default"));
        let unwritten = Cluster { owner: self.resource, role, spec: unwritten, span: self.resource.span };
        let compute = match (spec.field("serverless").flag().or(false), edition(spec)) {
            (None, _) => compute.unpriced(Unpriced::unknown(spec, "serverless")),
            (Some(true), _) => {
                let rate = self.dbus_per_hour(&scope);
                PricedCompute { kind: ComputeKind::Serverless, ..compute }.serverless(
                    Sku::ServerlessPipelines,
                    rate,
                    &scope,
                    self.cloud,
                )
            }
            (_, None) => compute.unpriced(Unpriced::unknown(spec, "edition")),
            (_, Some(sku)) => {
                let compute = PricedCompute { lifetime: self.pipeline_cluster_lifetime(), ..compute };
                self.cluster(compute, &self.resource.update_cluster().unwrap_or(unwritten), sku, &scope, None)
            }
        };
        let seconds = self.duration(&scope, None, None, None);
        Step { seconds, runs_on: vec![self.own(compute)], ..Step::new(key) }
    }

    /// A development pipeline keeps its cluster for the next update, and so does any with a delay of its own.
    fn pipeline_cluster_lifetime(&mut self) -> Lifetime {
        const DELAY: &str = "pipelines.clusterShutdown.delay";
        let spec = &self.resource.spec;
        let delay = spec.field("configuration").key(DELAY);
        let written = delay.str().known().and_then(|delay| delay.parse().ok());
        if written.is_none() && !delay.is_absent() {
            self.notes.assume_unknown(None, DELAY, "unset");
        }
        let is_development = spec.field("development").flag().or(false).unwrap_or_else(|| {
            self.notes.assume_unknown(None, "development", "false");
            false
        });
        let usual = is_development.then(|| Source::Default.gives(DEVELOPMENT_SHUTDOWN_DELAY));
        match written.map(|delay| Source::Spec.gives(delay)).or(usual).filter(|delay| delay.value.0 > 0) {
            Some(delay) => Lifetime::Standing { stops_after: Some(self.notes.assume(Assumed::Field(DELAY), delay).0) },
            None => Lifetime::Task,
        }
    }

    fn tasks(&mut self) -> Vec<Step> {
        let (spec, facts) = (&self.resource.spec, &self.resource.facts);
        let tasks: Vec<Task> = self.resource.tasks().collect();
        if tasks.is_empty() && !spec.get("tasks").is_some_and(Node::is_list) {
            self.notes.unpriced.push(Unpriced::unknown(spec, "tasks").about("tasks"));
        } else if facts.partial {
            self.notes.unpriced.push(Unpriced::because(Reason::PartlyRead).about("other parts"));
        }
        let positions: FxHashMap<&str, usize> =
            tasks.iter().enumerate().filter_map(|(position, task)| Some((task.key()?, position))).collect();
        let step = |task: &Task<'a>| {
            let after = self.dependencies(*task, &positions);
            let key = task.key().unwrap_or(&self.resource.key);
            let run_if = if self.runs(key, TaskRuns::OnFailure) { RunIf::OnFailure } else { run_if(task.spec, &after) };
            for (switch, assumed) in [("disabled", "false"), ("run_if", "ALL_SUCCESS")] {
                if task.spec.get(switch).is_some_and(Node::is_unknown) {
                    self.notes.assume_unknown(Some(key), switch, assumed);
                }
            }
            let step = Step { after, run_if, ..Step::new(key) };
            if matches!(run_if, RunIf::Disabled | RunIf::OnFailure) { step } else { self.task(*task, step) }
        };
        tasks.iter().map(step).collect()
    }

    fn dependencies(&mut self, task: Task, positions: &FxHashMap<&str, usize>) -> Vec<Dependency> {
        let entries = task.spec.items_of("depends_on");
        let is_unknown = |entry: &Node| entry.field("task_key").is_unknown();
        if task.spec.get("depends_on").is_some_and(Node::is_unknown) || entries.iter().any(is_unknown) {
            self.notes.assume_unknown(task.key(), "depends_on", "none");
        }
        let mut outcomes = IndexMap::<usize, Option<bool>, FxBuildHasher>::default();
        for entry in entries {
            let Some(step) = entry.get("task_key").and_then(|key| positions.get(key.as_str()?)) else { continue };
            let outcome = entry.field("outcome").flag().known();
            // A task that follows both outcomes of a condition follows it whatever the outcome.
            outcomes.entry(*step).or_insert(outcome).take_if(|earlier| Some(*earlier) != outcome);
        }
        outcomes.into_iter().map(|(step, outcome)| Dependency { step, outcome }).collect()
    }

    fn task(&mut self, task: Task<'a>, mut step: Step) -> Step {
        let mut scope = self.scope.task(task.key());
        let mut timeouts = vec![task.spec, &self.resource.spec];
        let mut task = task;
        if let Some(nested) = task.nested() {
            scope = scope.task(nested.key());
            step.iterations = self.iterations(task, &scope);
            let concurrency = task.spec.field("for_each_task.concurrency").integer().or(1);
            if concurrency.is_none() {
                self.notes.assume_unknown(task.key(), "concurrency", "1");
            }
            step.concurrency = concurrency.unwrap_or(1).clamp(1, MOST_INPUTS_AT_ONCE);
            timeouts.push(nested.spec);
            task = nested;
        }
        self.count_as_scheduled(task, &scope, &mut step);
        match task.callee() {
            _ if task.kind() == Some("condition_task") => return Step { is_condition: true, ..step },
            Some(field) => step.calls = self.callee(task, field),
            None => step.runs_on = self.computes_of(task, &step.key, &scope),
        }
        if step.calls.is_none() {
            let timeouts = timeouts.iter().filter_map(|spec| spec.field("timeout_seconds").integer().known());
            step.seconds = self.duration(
                &scope,
                Some(&step.key),
                self.measured_durations.duration(task, step.waves()),
                timeouts.filter(|seconds| *seconds > 0).min(),
            );
        }
        step
    }

    fn runs(&self, key: &str, runs: TaskRuns) -> bool {
        self.resource.facts.task_scheduler.as_ref().is_some_and(|scheduler| scheduler.runs(key, runs))
    }

    /// Where an outside scheduler decides how often a task runs, only what is certain is counted.
    fn count_as_scheduled(&mut self, task: Task, scope: &Scope, step: &mut Step) {
        step.waits = !self.runs(&step.key, TaskRuns::Unawaited);
        let (reason, certain) = match [TaskRuns::Sometimes, TaskRuns::Repeatedly].map(|runs| self.runs(&step.key, runs))
        {
            [true, _] => (Reason::OnOneBranch, None),
            [_, true] => (Reason::RepeatedUntil, step.iterations),
            [false, false] => return,
        };
        let given = scope.get_keyed(|table| table.iterations);
        step.iterations = match given {
            Some(given) => self.notes.assume_of(task.key(), Assumed::Iterations, given).0.to_i64(),
            None => certain,
        };
        self.notes
            .unpriced
            .extend(given.is_none().then(|| Unpriced::because(reason).about(what(task)).set(Assumed::Iterations)));
    }

    /// How long a task takes: as set, as measured, or else the default. A shorter `timeout` replaces only the default.
    fn duration(
        &mut self,
        scope: &Scope,
        key: Option<&str>,
        measured: Option<Duration>,
        timeout: Option<i64>,
    ) -> Cases<i64> {
        let setting = |table: &UsageTable| table.duration.map(Duration::fixed);
        let usual = Source::Default.gives(Duration::fixed(USUAL_DURATION));
        let timeout = timeout.filter(|seconds| *seconds < USUAL_DURATION.0);
        let timeout = timeout.map(|seconds| Source::Spec.gives(Duration::fixed(Seconds(seconds))));
        let duration = scope.get_or_measured(setting, measured).or(timeout).unwrap_or(usual);
        let is_general =
            self.scope.get_or_measured(setting, self.measured_durations.each_task).unwrap_or(usual) == duration;
        self.notes.assume_of(key.filter(|_| !is_general), Assumed::Duration, duration).0
    }

    fn iterations(&mut self, task: Task, scope: &Scope) -> Option<i64> {
        let inputs = task.spec.at("for_each_task.inputs");
        let written = inputs.and_then(|inputs| match inputs.as_str() {
            Some(text) => serde_json::from_str::<Vec<serde::de::IgnoredAny>>(text).ok().map(|items| items.len()),
            None => inputs.is_list().then(|| inputs.items().len()),
        });
        let given =
            || self.notes.assume_of(task.key(), Assumed::Iterations, scope.get(|table| table.iterations)?).0.to_i64();
        let iterations = written.and_then(|count| i64::try_from(count).ok()).or_else(given);
        if iterations.is_none() {
            let unpriced = match inputs.and_then(Node::as_str) {
                Some(_) => Unpriced::because(Reason::InputsKnownAtRunTime),
                None => Unpriced::unknown(task.spec, "for_each_task.inputs"),
            };
            self.notes.unpriced.push(unpriced.about(what(task)).set(Assumed::Iterations));
        }
        iterations
    }

    /// The resource that a field of a task names.
    pub fn follow(&self, task: Task, field: IdField) -> Result<ResourceId, Unpriced> {
        let id = task.spec.at(field.path).ok_or_else(|| Unpriced::unknown(task.spec, field.path))?;
        self.inputs.find(self.resource, field.kind, id)
    }

    fn callee(&mut self, task: Task, field: IdField) -> Option<ResourceId> {
        let found = self.follow(task, field);
        found.map_err(|unpriced| self.notes.unpriced.push(unpriced.about(what(task)))).ok()
    }
}

fn what(task: Task) -> String {
    task.key().map_or_else(|| "the task".into(), |key| format!("task {key}"))
}

fn edition(spec: &Node) -> Option<Sku> {
    match spec.field("edition").str().or("ADVANCED")?.to_ascii_uppercase().as_str() {
        "CORE" => Some(Sku::PipelinesCore),
        "PRO" => Some(Sku::PipelinesPro),
        "ADVANCED" | "" => Some(Sku::PipelinesAdvanced),
        _ => None,
    }
}

fn run_if(task: &Node, after: &[Dependency]) -> RunIf {
    match task.field("run_if").str().known() {
        _ if task.field("disabled").flag() == Field::Known(true) => RunIf::Disabled,
        Some("AT_LEAST_ONE_FAILED" | "ALL_FAILED") if !after.is_empty() => RunIf::OnFailure,
        Some("AT_LEAST_ONE_SUCCESS" | "NONE_FAILED") => RunIf::AnyRan,
        Some("ALL_DONE") => RunIf::AllDone,
        _ => RunIf::AllRan,
    }
}

//! From a job's or pipeline's spec to its plan.

use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use rustc_hash::FxHashMap;

use super::amount::Cases;
use super::input::Input;
use super::machine::cloud_of_resource;
use super::notes::{Notes, Source, Unpriced};
use super::plan::{Dependency, Place, Plan, RunIf, Step};
use super::settings::Scope;
use super::shape::Shape;
use super::trigger::Trigger;
use super::venue::{Compute, Life, Venue};
use crate::config::quantity::{Amount, Seconds};
use crate::model::{self, Cluster, ClusterRole, Field, Kind, Node, Resource, Task};
use crate::pricing::{Cloud, Sku};

const USUAL_DURATION: Seconds = Seconds(30 * 60);

struct Planner<'a> {
    input: Input<'a>,
    resource: &'a Resource,
    scope: Scope<'a>,
    cloud: Option<Cloud>,
    places: Vec<Place>,
    /// Where each entry of `job_clusters` that a task uses is in `places`.
    shared: FxHashMap<String, usize>,
    notes: Notes,
}

impl Plan {
    /// Of a job or a pipeline.
    pub fn read(input: Input, resource: &Resource) -> Self {
        Self::as_timed(input, resource).at_speed(input, resource)
    }

    /// With the durations as they are given, whatever `--set` does to its clusters.
    pub fn as_timed(input: Input, resource: &Resource) -> Self {
        let (scope, cloud) = (input.settings.scope(resource), cloud_of_resource(resource));
        let (places, shared, notes) = Default::default();
        let mut planner = Planner { input, resource, scope, cloud, places, shared, notes };
        let steps = if resource.kind == Kind::Pipeline { vec![planner.update()] } else { planner.tasks() };
        let Planner { scope, places, mut notes, .. } = planner;
        Self {
            steps: steps.into(),
            places,
            trigger: Trigger::read(&scope, None, &mut notes),
            startup: scope.get(|table| table.startup),
            idle: scope.idle(),
            workflow: None,
            is_called: true,
            notes: Arc::new(notes),
        }
    }
}

impl<'a> Planner<'a> {
    /// A pipeline's update is one task on a new cluster.
    fn update(&mut self) -> Step {
        let (spec, scope, key) = (&self.resource.spec, self.scope.clone(), &self.resource.key);
        let venue = Venue::new("pipeline", key, Compute::PipelineCluster, Life::Task);
        let clusters = self.resource.clusters();
        let is_default = |cluster: &&Cluster| match cluster.role {
            ClusterRole::Pipeline(label) => label.is_none_or(|label| label.eq_ignore_ascii_case("default")),
            _ => false,
        };
        let left_to_service = spec.replaced(model::Map::default());
        let unwritten = spec.get("clusters").filter(|clusters| clusters.is_unknown()).unwrap_or(&left_to_service);
        let role = ClusterRole::Pipeline(Some("default"));
        let unwritten = Cluster { owner: self.resource, role, spec: unwritten, span: self.resource.span };
        let venue = match (spec.field("serverless").flag().or(false), edition(spec)) {
            (None, _) => venue.unpriced(Unpriced::unknown(spec, "serverless")),
            (Some(true), _) => {
                let rate = scope.get(|table| table.dbus_per_hour);
                Venue { compute: Compute::Serverless, ..venue }.serverless(Sku::ServerlessPipelines, rate, &scope, None)
            }
            (_, None) => venue.unpriced(Unpriced::unknown(spec, "edition")),
            (_, Some(sku)) => self.cluster(venue, clusters.iter().find(is_default).unwrap_or(&unwritten), sku, &scope),
        };
        let seconds = self.duration(&scope, None, None);
        Step { seconds, places: vec![self.own(venue)], ..Step::new(key) }
    }

    fn tasks(&mut self) -> Vec<Step> {
        let (spec, facts) = (&self.resource.spec, &self.resource.facts);
        let tasks: Vec<Task> = self.resource.tasks().collect();
        if tasks.is_empty() && !spec.get("tasks").is_some_and(Node::is_list) {
            self.notes.unpriced.push(Unpriced::unknown(spec, "tasks").about("tasks"));
        } else if facts.partial {
            self.notes.unpriced.push(Unpriced::because("only part of the job is here").about("other tasks"));
        }
        let positions: FxHashMap<&str, usize> =
            tasks.iter().enumerate().filter_map(|(position, task)| Some((task.key()?, position))).collect();
        let step = |task: &Task<'a>| {
            let after = self.dependencies(*task, &positions);
            let run_if = run_if(task.spec, &after);
            let key = task.key().unwrap_or(&self.resource.key);
            let step = Step { after, run_if, ..Step::new(key) };
            if matches!(run_if, RunIf::Disabled | RunIf::OnFailure) { step } else { self.task(*task, step) }
        };
        tasks.iter().map(step).collect()
    }

    fn dependencies(&mut self, task: Task, positions: &FxHashMap<&str, usize>) -> Vec<Dependency> {
        let entries = task.spec.items_of("depends_on");
        let is_unknown = |entry: &Node| entry.field("task_key").is_unknown();
        if task.spec.get("depends_on").is_some_and(Node::is_unknown) || entries.iter().any(is_unknown) {
            self.notes.assume_of(task.key(), "depends_on", Source::Default.gives("none where it is unknown"));
        }
        let dependency = |entry: &Node| {
            let step = *positions.get(entry.get("task_key")?.as_str()?)?;
            Some(Dependency { step, outcome: entry.field("outcome").flag().known() })
        };
        entries.iter().filter_map(dependency).collect()
    }

    fn task(&mut self, task: Task<'a>, mut step: Step) -> Step {
        let mut scope = self.scope.task(task.key());
        let mut timeouts = vec![task.spec, &self.resource.spec];
        let mut task = task;
        if let Some(nested) = task.nested() {
            scope = scope.task(nested.key());
            step.iterations = self.iterations(task, &scope);
            step.concurrency =
                task.spec.field("for_each_task.concurrency").integer().known().unwrap_or(1).clamp(1, 1000);
            timeouts.push(nested.spec);
            task = nested;
        }
        match task.kind() {
            Some("condition_task") => return Step { is_condition: true, ..step },
            Some(kind @ "run_job_task") => step.calls = self.callee(task, kind, Kind::Job),
            Some(kind @ "pipeline_task") => step.calls = self.callee(task, kind, Kind::Pipeline),
            _ => step.places = self.places_of(task, &step.key, &scope),
        }
        if step.calls.is_none() {
            let timeouts = timeouts.iter().filter_map(|spec| spec.field("timeout_seconds").integer().known());
            step.seconds = self.duration(&scope, Some(&step.key), timeouts.filter(|seconds| *seconds > 0).min());
        }
        step
    }

    fn duration(&mut self, scope: &Scope, key: Option<&str>, timeout: Option<i64>) -> Cases<i64> {
        let timeout = timeout.filter(|seconds| *seconds < USUAL_DURATION.0);
        let usual =
            timeout.map_or(Source::Default.gives(USUAL_DURATION), |seconds| Source::Spec.gives(Seconds(seconds)));
        let duration = scope.get(|table| table.duration).unwrap_or(usual);
        let is_general =
            self.scope.get(|table| table.duration).unwrap_or(Source::Default.gives(USUAL_DURATION)) == duration;
        Cases::same(self.notes.assume_of(key.filter(|_| !is_general), "duration", duration).0)
    }

    fn iterations(&mut self, task: Task, scope: &Scope) -> Option<i64> {
        let inputs = task.spec.at("for_each_task.inputs");
        let written = inputs.and_then(|inputs| match inputs.as_str() {
            Some(text) => serde_json::from_str::<Vec<serde::de::IgnoredAny>>(text).ok().map(|items| items.len()),
            None => inputs.is_list().then(|| inputs.items().len()),
        });
        let given = || self.notes.assume_of(task.key(), "iterations", scope.get(|table| table.iterations)?).0.to_i64();
        let iterations = written.and_then(|count| i64::try_from(count).ok()).or_else(given);
        if iterations.is_none() {
            let unpriced = match inputs.and_then(Node::as_str) {
                Some(_) => Unpriced::because("how many inputs it has is known only when it runs"),
                None => Unpriced::unknown(task.spec, "for_each_task.inputs"),
            };
            self.notes.unpriced.push(unpriced.about(what(task)).set("iterations"));
        }
        iterations
    }

    fn callee(&mut self, task: Task, body: &str, kind: Kind) -> Option<usize> {
        let path = format!("{body}.{}", kind.id_field());
        let id = task.spec.at(&path).ok_or_else(|| Unpriced::unknown(task.spec, &path));
        let found = id.and_then(|id| self.input.find(self.resource, kind, id));
        found.map_err(|unpriced| self.notes.unpriced.push(unpriced.about(what(task)))).ok()
    }

    fn places_of(&mut self, task: Task<'a>, key: &str, scope: &Scope) -> Vec<usize> {
        let venue = |compute| Venue::new("task", key, compute, Life::Task);
        let warehouse = task.kind().map(|kind| format!("{kind}.warehouse_id"));
        let names_warehouse = warehouse.as_ref().is_some_and(|path| task.spec.at(path).is_some());
        let warehouse = warehouse.unwrap_or_default();
        match task.kind() {
            Some("dbt_platform_task" | "dbt_cloud_task") => Vec::new(),
            Some("sql_task" | "dashboard_task" | "alert_task" | "power_bi_task") => {
                vec![self.warehouse(venue(Compute::Warehouse), task, &warehouse, scope)]
            }
            Some("notebook_task") if names_warehouse && matches!(task.compute(), model::Compute::None) => {
                vec![self.warehouse(venue(Compute::Warehouse), task, &warehouse, scope)]
            }
            Some("dbt_task") if names_warehouse => {
                vec![self.compute(task, key, scope), self.warehouse(venue(Compute::Warehouse), task, &warehouse, scope)]
            }
            Some(kind @ "for_each_task") => {
                vec![self.own(venue(Compute::Unknown).unpriced(Unpriced::unknown(task.spec, kind)))]
            }
            _ => vec![self.compute(task, key, scope)],
        }
    }

    fn compute(&mut self, task: Task<'a>, key: &str, scope: &Scope) -> usize {
        let venue = |compute| Venue::new("task", key, compute, Life::Task);
        let venue = match task.compute() {
            model::Compute::AllPurpose(id) => match self.input.find(self.resource, Kind::Cluster, id) {
                Ok(host) => return self.host(host),
                Err(unpriced) => venue(Compute::AllPurpose).unpriced(unpriced),
            },
            model::Compute::Shared(name) => match self.job_cluster(name) {
                Ok(Some(place)) => return place,
                Ok(None) => self.serverless(task, key, scope),
                Err(unpriced) => venue(Compute::JobCluster).unpriced(unpriced),
            },
            model::Compute::Own(spec) => {
                let cluster =
                    Cluster { owner: self.resource, role: ClusterRole::Task(task.key()), spec, span: spec.span() };
                self.cluster(venue(Compute::JobCluster), &cluster, Sku::Jobs, scope)
            }
            model::Compute::None => self.serverless(task, key, scope),
            model::Compute::Unknown => venue(Compute::Unknown).unpriced(Unpriced::unknown(task.spec, "new_cluster")),
        };
        self.own(venue)
    }

    /// The place of an entry of `job_clusters`, or `None` if that entry is serverless.
    fn job_cluster(&mut self, name: &Node) -> Result<Option<usize>, Unpriced> {
        let job = &self.resource.spec;
        let entries = job.items_of("job_clusters");
        let key = name.to_text().ok_or_else(|| Unpriced::not_found("job cluster", "job_cluster_key", name))?;
        if let Some(place) = self.shared.get(&key) {
            return Ok(Some(*place));
        }
        let entry =
            entries.iter().find(|entry| entry.get("job_cluster_key").and_then(Node::to_text).as_ref() == Some(&key));
        let entry = entry.ok_or_else(|| match job.field("job_clusters") {
            Field::Unknown => Unpriced::unknown(job, "job_clusters"),
            _ => Unpriced::because(format!("job_clusters has no known entry {key}")),
        })?;
        if entry.has("serverless_compute_id") || entry.has("serverless_compute") {
            return Ok(None);
        }
        let spec = entry.get("new_cluster").ok_or_else(|| Unpriced::unknown(entry, "new_cluster"))?;
        let cluster = Cluster { owner: self.resource, role: ClusterRole::Shared(Some(&key)), spec, span: spec.span() };
        let venue =
            self.cluster(Venue::new("cluster", &key, Compute::JobCluster, Life::Run), &cluster, Sku::Jobs, &self.scope);
        let place = self.own(venue);
        self.shared.insert(key, place);
        Ok(Some(place))
    }

    fn cluster(&self, venue: Venue, cluster: &Cluster, sku: Sku, scope: &Scope) -> Venue {
        let startup = scope.get(|table| table.startup);
        match Shape::read(self.input, scope, cluster, self.cloud) {
            Ok(shape) => venue.cluster(Arc::new(shape), sku, startup, self.input.settings),
            Err(unpriced) => venue.starting_in(startup).unpriced(unpriced),
        }
    }

    fn serverless(&self, task: Task, key: &str, scope: &Scope) -> Venue {
        let venue = |compute| Venue::new("task", key, compute, Life::Task);
        match gpus(task) {
            Some(gpus) => venue(Compute::ServerlessGpu).gpu(gpus, scope, self.cloud),
            None => {
                let rate = scope.get(|table| table.dbus_per_hour);
                venue(Compute::Serverless).serverless(Sku::ServerlessJobs, rate, scope, self.cloud)
            }
        }
    }

    fn warehouse(&mut self, venue: Venue, task: Task, path: &str, scope: &Scope) -> usize {
        let id = task.spec.at(path).ok_or_else(|| Unpriced::unknown(task.spec, path));
        match (
            id.and_then(|id| self.input.find(self.resource, Kind::Warehouse, id)),
            scope.get(|table| table.size.as_deref()),
        ) {
            (Ok(host), _) => self.host(host),
            (Err(_), Some(size)) => self.own(venue.sized_warehouse(size, scope, self.cloud)),
            (Err(unpriced), None) => self.own(venue.unpriced(unpriced.set("size"))),
        }
    }

    fn own(&mut self, venue: Venue) -> usize {
        Place::Own(Arc::new(venue)).add_to(&mut self.places)
    }

    fn host(&mut self, host: usize) -> usize {
        Place::Host(host).add_to(&mut self.places)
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

/// The accelerator type and the number of GPUs, if the task asks for any.
fn gpus<'a>(task: Task<'a>) -> Option<Result<(&'a str, Decimal), Unpriced>> {
    let (accelerator, count) = match task.kind() {
        Some("ai_runtime_task") => (
            "ai_runtime_task.deployments.0.compute.accelerator_type",
            Some("ai_runtime_task.deployments.0.compute.accelerator_count"),
        ),
        Some("gen_ai_compute_task") => {
            ("gen_ai_compute_task.compute.gpu_type", Some("gen_ai_compute_task.compute.num_gpus"))
        }
        _ => task.spec.at("compute.hardware_accelerator").map(|_| ("compute.hardware_accelerator", None))?,
    };
    let read = || {
        let name =
            task.spec.field(accelerator).str().known().ok_or_else(|| Unpriced::unknown(task.spec, accelerator))?;
        let one_node = name.strip_prefix("GPU_").and_then(|rest| rest.split_once('x')?.0.parse().ok());
        let gpus = count.map_or(one_node, |path| task.spec.field(path).integer().known());
        let gpus = gpus.filter(|gpus| (0..=Amount::LARGEST).contains(gpus));
        Ok((name, gpus.ok_or_else(|| Unpriced::unknown(task.spec, count.unwrap_or(accelerator)))?.into()))
    };
    Some(read())
}

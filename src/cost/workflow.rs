//! Jobs that an outside scheduler runs together, and what the whole would cost on other compute.

use std::sync::Arc;

use indexmap::IndexMap;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use rustc_hash::FxHashMap;

use super::alternatives::NO_SLOWER_WHEN_SHARED;
use super::amount::{Cases, Cost};
use super::bill::Figures;
use super::calendar::Timetable;
use super::input::Input;
use super::notes::{Notes, Source, Unpriced};
use super::plan::{Dependency, Plan, RunIf, Step};
use super::rates::Uptime;
use super::shape::Shape;
use super::trigger::{Starts, Trigger};
use super::venue::Life;
use super::world::World;
use crate::model::{Orchestration, Resource, Submitted};
use crate::pricing::Sku;

/// Its plan has a step that calls each of its jobs.
#[derive(Debug)]
pub(super) struct Workflow {
    pub id: usize,
    pub name: String,
    pub jobs: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct WorkflowEstimate {
    pub name: String,
    pub project: String,
    pub target: Option<String>,
    /// Their addresses.
    pub jobs: Vec<String>,
    pub complete: bool,
    pub as_written: Figures,
    /// The cluster that is shared: the dearest of the tasks' own.
    pub cluster: String,
    pub options: Vec<WorkflowOption>,
}

#[derive(Debug, Clone)]
pub struct WorkflowOption {
    pub layout: Layout,
    pub figures: Figures,
    pub change_per_month: Option<Decimal>,
    /// Each completes "if ...".
    pub rests_on: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    ClusterPerTask,
    SharedJobCluster,
    /// One all-purpose cluster that stays awake between tasks, and stops after `idle`.
    AllPurpose,
    /// One all-purpose cluster that never stops.
    AlwaysOn,
}

/// Finds the workflows, and adds a plan for each.
pub(super) fn gather(input: Input, plans: &mut FxHashMap<usize, Plan>) -> Vec<Workflow> {
    let resources = input.inventory.resources();
    let mut groups = IndexMap::<_, Vec<(usize, &Resource, &Orchestration)>>::new();
    for (id, job) in resources.iter().enumerate().filter(|(id, _)| plans.contains_key(id)) {
        if let Some(place) = &job.facts.orchestration {
            groups.entry((&job.project, &job.target, &place.workflow)).or_default().push((id, job, place));
        }
    }
    let mut workflows = Vec::new();
    for (id, ((_, _, name), jobs)) in (resources.len()..).zip(groups) {
        let positions: FxHashMap<&str, usize> = jobs.iter().map(|(_, job, _)| job.key.as_str()).zip(0..).collect();
        let steps = jobs.iter().map(|&(job_id, job, place)| {
            let upstream = place.upstream.iter().filter_map(|key| positions.get(key.as_str()));
            let after = upstream.map(|&step| Dependency { step, outcome: None }).collect();
            let iterations = plans.get_mut(&job_id).and_then(|plan| plan.join_workflow(id, input, job));
            Step {
                after,
                iterations,
                concurrency: iterations.unwrap_or(1).max(1),
                calls: Some(job_id),
                ..Step::new(&job.key)
            }
        });
        let steps = steps.collect();
        let (first_id, first, place) = jobs[0];
        let runs = input.settings.scope(first).get_general(|table| table.runs_per_month);
        let mut trigger = Trigger::of_workflow(&place.recurrence, runs);
        trigger.concurrent_runs = place.concurrent_runs.unwrap_or(trigger.concurrent_runs);
        let plan = Plan {
            steps,
            places: Vec::new(),
            trigger,
            workflow: None,
            notes: Arc::default(),
            ..plans[&first_id].clone()
        };
        plans.insert(id, plan);
        workflows.push(Workflow { id, name: name.clone(), jobs: jobs.iter().map(|(id, ..)| *id).collect() });
    }
    workflows
}

impl Plan {
    /// Gives how many times each run of the workflow submits the job, if that is known.
    pub fn join_workflow(&mut self, workflow: usize, input: Input, job: &Resource) -> Option<i64> {
        self.workflow = Some(workflow);
        let place = job.facts.orchestration.as_ref()?;
        match (place.submitted, &mut self.trigger.starts) {
            (Submitted::Sometimes(reason), Starts::Uncounted(why)) => {
                *why = Unpriced::because(reason).about("runs").set("runs_per_month");
                return None;
            }
            (Submitted::Never(reason), starts @ Starts::Uncounted(_)) => {
                (*starts, self.trigger.fallback) = (Starts::Given(Decimal::ZERO), None);
                Arc::make_mut(&mut self.notes).assume("runs_per_month", Source::Spec.gives(format!("0, as {reason}")));
                return Some(0);
            }
            _ => {}
        }
        if !place.fans_out {
            return Some(1);
        }
        let given = input.settings.scope(job).get(|table| table.iterations);
        if let (None, Starts::Uncounted(why)) = (given, &mut self.trigger.starts) {
            let reason = "each run of its workflow submits it an unknown number of times";
            *why = Unpriced::because(reason).about("runs").set("iterations");
        }
        Arc::make_mut(&mut self.notes).assume("iterations", given?).0.to_i64()
    }
}

impl World<'_> {
    /// `None` unless it has several jobs, and a cluster with a price.
    pub fn workflow_estimate(&self, workflow: &Workflow, resources: &[Resource]) -> Option<WorkflowEstimate> {
        let work = self.work(workflow.id);
        // A job that has runs of its own cannot be folded into the workflow.
        let follows = |job: &usize| matches!(self.work(*job).plan.trigger.starts, Starts::Uncounted(_));
        let jobs: Vec<usize> = workflow.jobs.iter().copied().filter(follows).collect();
        let whole = self.as_one_plan(&work.plan, &jobs);
        let venues = self.venues(&whole);
        let clusters: Vec<(usize, &Arc<Shape>)> =
            venues.iter().enumerate().filter_map(|(place, venue)| Some((place, venue.shape.as_ref()?))).collect();
        let dearest = clusters.iter().map(|(_, shape)| *shape).max_by_key(|shape| self.hourly_total(shape));
        let dearest = dearest.filter(|_| jobs.len() > 1 && !work.run.calls.is_empty())?;
        let places: Vec<usize> = clusters.iter().map(|(place, _)| *place).collect();
        let emptied = |job: &usize| (*job, Plan { steps: Arc::from([]), ..Plan::clone(&self.work(*job).plan) });
        let option = |layout: Layout| {
            let mut plan = whole.clone();
            match layout.life(plan.idle.value.0) {
                Life::Task => clusters.iter().for_each(|&(place, shape)| {
                    self.replace_places(&mut plan, &[place], &venues[place].name, shape.clone(), Life::Task);
                }),
                life => self.replace_places(&mut plan, &places, &workflow.name, dearest.clone(), life),
            }
            let after = self.with_plans(jobs.iter().map(emptied).chain([(workflow.id, plan)]));
            let figures = after.figures(workflow.id);
            let shared = (layout != Layout::ClusterPerTask).then(|| NO_SLOWER_WHEN_SHARED.into());
            let rests_on =
                shared.into_iter().chain(whole.hosts().filter_map(|host| self.nobody_else_uses(host))).collect();
            WorkflowOption {
                layout,
                figures,
                change_per_month: figures.per_month.map(|_| self.change_to(&after)),
                rests_on,
            }
        };
        let first = &resources[jobs[0]];
        Some(WorkflowEstimate {
            name: workflow.name.clone(),
            project: first.project.clone(),
            target: first.target.clone(),
            jobs: jobs.iter().map(|job| resources[*job].address()).collect(),
            complete: whole.notes.unpriced.is_empty() && venues.iter().all(|venue| venue.notes.unpriced.is_empty()),
            as_written: self.as_written(workflow.id, &jobs),
            cluster: dearest.describe(),
            options: Layout::ALL.map(option).into(),
        })
    }

    fn as_written(&self, workflow: usize, jobs: &[usize]) -> Figures {
        let (own, calls) = (self.figures(workflow), &self.work(workflow).run.calls);
        let times = |job: &usize| calls.get(job).into_iter().flatten().map(|(_, times)| Decimal::from(*times)).sum();
        let figures: Vec<(Figures, Decimal)> = jobs.iter().map(|job| (self.figures(*job), times(job))).collect();
        let per_run = figures.iter().filter_map(|(job, times)| Some(job.per_run?.times(*times))).sum::<Cost>();
        let per_month = own.per_month.map(|_| figures.iter().filter_map(|(job, _)| job.per_month).sum());
        Figures { per_run: Some(per_run), per_month, ..own }
    }

    fn hourly_total(&self, shape: &Shape) -> Option<Decimal> {
        let rates = shape.rates(Sku::Jobs, shape.photon, self.settings, &mut Notes::default()).ok()?;
        Some(rates.bill(&Cases::same(Uptime::busy(3600))).total)
    }

    /// The workflow with the tasks of `jobs` in place of the steps that call them.
    fn as_one_plan(&self, workflow: &Plan, jobs: &[usize]) -> Plan {
        let (mut whole, mut steps, mut notes) = (workflow.clone(), workflow.steps.to_vec(), Notes::default());
        for (index, call) in workflow.steps.iter().enumerate() {
            let Some(job) = call.calls.filter(|job| jobs.binary_search(job).is_ok()) else { continue };
            let plan = &self.work(job).plan;
            notes.unpriced.extend_from_slice(&plan.notes.unpriced);
            if let (None, Starts::Uncounted(why)) = (call.iterations, &plan.trigger.starts) {
                notes.unpriced.push(why.clone());
            }
            let places: Vec<usize> = plan.places.iter().map(|place| place.clone().add_to(&mut whole.places)).collect();
            let first = steps.len();
            steps.extend(plan.steps.iter().map(|step| {
                let moved = step.after.iter().map(|before| Dependency { step: first + before.step, ..*before });
                Step {
                    after: if step.after.is_empty() { call.after.clone() } else { moved.collect() },
                    places: step.places.iter().map(|place| places[*place]).collect(),
                    iterations: step.iterations.zip(call.iterations).map(|(own, submitted)| own * submitted),
                    concurrency: step.concurrency * call.concurrency,
                    ..step.clone()
                }
            }));
            // The step stays, to mark the job's end for those that wait for it.
            let tasks = (first..steps.len()).map(|step| Dependency { step, outcome: None });
            let after = tasks.chain(call.after.iter().copied()).collect();
            steps[index] = Step { after, run_if: RunIf::AllDone, ..Step::new(&call.key) };
        }
        if matches!(whole.trigger.starts, Starts::Continuous) {
            // Back to back, each run starts its clusters anew, as a continuous job's does not.
            let always_due = Starts::Timetables(Arc::from([Timetable::Evenly { seconds: 60, fires: 1 }]));
            whole.trigger = Trigger { starts: always_due, concurrent_runs: 1, ..whole.trigger };
        }
        Plan { steps: steps.into(), notes: Arc::new(notes), ..whole }
    }
}

impl Layout {
    const ALL: [Self; 4] = [Self::ClusterPerTask, Self::SharedJobCluster, Self::AllPurpose, Self::AlwaysOn];

    pub fn name(self) -> &'static str {
        match self {
            Self::ClusterPerTask => "cluster_per_task",
            Self::SharedJobCluster => "shared_job_cluster",
            Self::AllPurpose => "all_purpose",
            Self::AlwaysOn => "all_purpose_always_on",
        }
    }

    fn life(self, idle: i64) -> Life {
        match self {
            Self::ClusterPerTask => Life::Task,
            Self::SharedJobCluster => Life::Run,
            Self::AllPurpose => Life::Standing { stops_after: Some(idle) },
            Self::AlwaysOn => Life::Standing { stops_after: None },
        }
    }
}

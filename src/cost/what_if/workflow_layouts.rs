//! What an outside scheduler's workflow would cost on other compute.

use std::sync::Arc;

use rust_decimal::Decimal;

use crate::cost::compute::{Lifetime, PricedCluster};
use crate::cost::estimate::{Layout, Premise, WorkflowEstimate, WorkflowOption};
use crate::cost::inputs::Notes;
use crate::cost::model::{Figures, Scenario};
use crate::cost::money::Cost;
use crate::cost::plan::{Dependency, Plan, PlanId, RunIf, Starts, Step, Timetable, Trigger};
use crate::model::{Resource, ResourceId};
use crate::pricing::Sku;

impl Scenario<'_> {
    /// The workflow whose first job is `first`, or that is this one job. `None` unless it submits several runs, and has
    /// a cluster with a price.
    pub fn workflow_estimate(&self, first: &Resource) -> Option<WorkflowEstimate> {
        if first.facts.task_scheduler.is_some() {
            let id = PlanId::from(first.id);
            let estimate = self.layouts(first, &first.key, id, &self.usage(id).plan, &[])?;
            let is_repeated =
                self.usage(id).plan.steps.iter().any(|step| !step.runs_on.is_empty() && step.iterations > Some(1));
            return (estimate.tasks > 1 || is_repeated)
                .then(|| WorkflowEstimate { jobs: vec![first.address()], ..estimate });
        }
        let (id, name) = (PlanId::Workflow(first.id), &first.facts.orchestration.as_ref()?.workflow);
        let usage = self.usage(id);
        // A job that has runs of its own cannot be folded into the workflow.
        let follows = |job: &ResourceId| matches!(self.usage(*job).plan.trigger.starts, Starts::Uncounted(_));
        let jobs: Vec<ResourceId> = self.analysis.graph.jobs_of_workflow(first.id).filter(follows).collect();
        if jobs.len() < 2 || usage.run.calls.is_empty() {
            return None;
        }
        self.layouts(first, name, id, &self.as_one_plan(&usage.plan, &jobs), &jobs)
    }

    /// Prices a workflow in each layout. `whole` is the plan of `id` with all of its tasks, including those of `jobs`.
    fn layouts(
        &self,
        first: &Resource,
        name: &str,
        id: PlanId,
        whole: &Plan,
        jobs: &[ResourceId],
    ) -> Option<WorkflowEstimate> {
        let computes = self.computes(whole);
        let clusters: Vec<(usize, &Arc<PricedCluster>)> = computes
            .iter()
            .enumerate()
            .filter_map(|(compute_index, compute)| Some((compute_index, compute.cluster.as_ref()?)))
            .collect();
        let dearest = clusters.iter().map(|(_, cluster)| *cluster).max_by_key(|cluster| self.hourly_total(cluster))?;
        let compute_refs: Vec<usize> = clusters.iter().map(|(compute_index, _)| *compute_index).collect();
        let emptied = |job: &ResourceId| {
            (PlanId::from(*job), Plan { steps: Arc::from([]), ..Plan::clone(&self.usage(*job).plan) })
        };
        let option = |layout: Layout| {
            let mut plan = whole.clone();
            match layout.lifetime(plan.idle.value.0) {
                Lifetime::Task => {
                    for &(index, cluster) in &clusters {
                        let name = &computes[index].name;
                        self.move_to_new_cluster(&mut plan, &[index], name, cluster.clone(), Lifetime::Task);
                    }
                }
                lifetime => self.move_to_new_cluster(&mut plan, &compute_refs, name, dearest.clone(), lifetime),
            }
            let after = self.with_plans(jobs.iter().map(emptied).chain([(id, plan)]));
            let figures = after.figures(id);
            let shared = (layout != Layout::ClusterPerTask).then_some(Premise::NoSlowerWhenShared);
            let rests_on = shared
                .into_iter()
                .chain(whole.shared_ids().filter_map(|shared_id| self.nobody_else_uses(shared_id)))
                .collect();
            WorkflowOption {
                layout,
                figures,
                change_per_month: figures.per_month.map(|_| self.change_to(&after)),
                rests_on,
            }
        };

        Some(WorkflowEstimate {
            name: name.to_owned(),
            project: first.project.clone(),
            target: first.target.clone(),
            jobs: jobs.iter().map(|job| self.analysis.inventory[*job].address()).collect(),
            tasks: whole
                .steps
                .iter()
                .filter(|step| step.iterations > Some(0) && step.runs_on.iter().any(|on| compute_refs.contains(on)))
                .count(),
            complete: whole.notes.unpriced.is_empty()
                && computes.iter().all(|compute| compute.notes.unpriced.is_empty()),
            as_written: if jobs.is_empty() { self.figures(id) } else { self.as_written(id, jobs) },
            cluster: dearest.describe(),
            options: Layout::ALL.map(option).into(),
        })
    }

    fn as_written(&self, workflow: PlanId, jobs: &[ResourceId]) -> Figures {
        let (own, calls) = (self.figures(workflow), &self.usage(workflow).run.calls);
        let times =
            |job: &ResourceId| calls.get(job).into_iter().flatten().map(|(_, times)| Decimal::from(*times)).sum();
        let figures: Vec<(Figures, Decimal)> =
            jobs.iter().map(|job| (self.figures((*job).into()), times(job))).collect();
        let per_run = Cost::sum_if_any(figures.iter().filter_map(|(job, times)| Some(job.per_run?.times(*times))));
        let per_month = own.per_month.and(Cost::sum_if_any(figures.iter().filter_map(|(job, _)| job.per_month)));
        Figures { per_run, per_month, ..own }
    }

    fn hourly_total(&self, cluster: &PricedCluster) -> Option<Decimal> {
        let rates = cluster.rates(Sku::Jobs, cluster.photon, &self.settings, &mut Notes::default()).ok()?;
        Some(rates.per_hour().total)
    }

    /// The workflow with the tasks of `jobs` in place of the steps that call them.
    fn as_one_plan(&self, workflow: &Plan, jobs: &[ResourceId]) -> Plan {
        let (mut whole, mut steps, mut notes) = (workflow.clone(), workflow.steps.to_vec(), Notes::default());
        for (index, call) in workflow.steps.iter().enumerate() {
            let Some(job) = call.calls.filter(|job| jobs.binary_search(job).is_ok()) else { continue };
            let plan = &self.usage(job).plan;
            notes.unpriced.extend_from_slice(&plan.notes.unpriced);
            if let (None, Starts::Uncounted(why)) = (call.iterations, &plan.trigger.starts) {
                notes.unpriced.push(why.clone());
            }
            let compute_refs: Vec<usize> =
                plan.compute_refs.iter().map(|own| own.clone().add_to(&mut whole.compute_refs)).collect();
            let first = steps.len();
            steps.extend(plan.steps.iter().map(|step| {
                let moved = step.after.iter().map(|before| Dependency { step: first + before.step, ..*before });
                Step {
                    after: if step.after.is_empty() { call.after.clone() } else { moved.collect() },
                    runs_on: step.runs_on.iter().map(|compute_index| compute_refs[*compute_index]).collect(),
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

    fn lifetime(self, idle: i64) -> Lifetime {
        match self {
            Self::ClusterPerTask => Lifetime::Task,
            Self::SharedJobCluster => Lifetime::Run,
            Self::AllPurpose => Lifetime::Standing { stops_after: Some(idle) },
            Self::AlwaysOn => Lifetime::Standing { stops_after: None },
        }
    }
}

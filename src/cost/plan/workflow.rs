//! Jobs that an outside scheduler runs together. The workflow gets a plan with a step that calls each of them.

use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use rustc_hash::FxHashMap;

use super::steps::{Dependency, Plan, Step};
use super::trigger::{Starts, Trigger};
use crate::cost::inputs::{Assumed, Inputs, Reason, Source, Unpriced};
use crate::model::{Resource, ResourceId, Submitted};

impl Plan {
    /// Deeper than any job, since no job calls a workflow.
    pub const WORKFLOW_DEPTH: usize = usize::MAX;

    /// The plan of the workflow whose first job is `first`.
    pub fn of_workflow<'a>(
        inputs: Inputs,
        first: ResourceId,
        plan_of: impl Fn(ResourceId) -> &'a Self,
    ) -> Option<Self> {
        let jobs: Vec<&Resource> = inputs.graph.jobs_of_workflow(first).map(|job| inputs.resource(job)).collect();
        let positions: FxHashMap<&str, usize> = jobs.iter().map(|job| job.key.as_str()).zip(0..).collect();
        let step = |job: &&Resource| {
            let upstream = job.facts.orchestration.iter().flat_map(|orchestration| &orchestration.upstream);
            let after =
                upstream.filter_map(|key| Some(Dependency { step: *positions.get(key.as_str())?, outcome: None }));
            let iterations = plan_of(job.id).submissions;
            let concurrency = iterations.unwrap_or(1).max(1);
            Step { after: after.collect(), iterations, concurrency, calls: Some(job.id), ..Step::new(&job.key) }
        };
        let orchestration = inputs.resource(first).facts.orchestration.as_ref()?;
        let runs = inputs.settings.scope(inputs.resource(first)).get_general(|table| table.runs_per_month);
        let mut trigger = Trigger::of_workflow(&orchestration.recurrence, runs);
        trigger.concurrent_runs = orchestration.concurrent_runs.unwrap_or(trigger.concurrent_runs);
        Some(Self {
            steps: jobs.iter().map(step).collect(),
            compute_refs: Vec::new(),
            trigger,
            workflow: None,
            depth: Self::WORKFLOW_DEPTH,
            notes: Arc::default(),
            ..plan_of(first).clone()
        })
    }

    /// Applies what the job's workflow says about its runs. Returns how many times each run of the workflow submits it,
    /// if that is known.
    pub fn join_workflow(&mut self, inputs: Inputs, job: &Resource) -> Option<i64> {
        let orchestration = job.facts.orchestration.as_ref()?;
        match (orchestration.submitted, &mut self.trigger.starts) {
            (Submitted::Sometimes(reason), Starts::Uncounted(why)) => {
                *why = Unpriced::because(Reason::Scheduler(reason.into())).about("runs").set(Assumed::RunsPerMonth);
                return None;
            }
            (Submitted::Never(reason), starts @ Starts::Uncounted(_)) => {
                (*starts, self.trigger.fallback) = (Starts::Given(Decimal::ZERO), None);
                Arc::make_mut(&mut self.notes)
                    .assume(Assumed::RunsPerMonth, Source::Spec.gives(format!("0, as {reason}")));
                return Some(0);
            }
            _ => {}
        }
        if !orchestration.fans_out {
            return Some(1);
        }
        let given = inputs.settings.scope(job).get(|table| table.iterations);
        if let (None, Starts::Uncounted(why)) = (given, &mut self.trigger.starts) {
            *why = Unpriced::because(Reason::WorkflowFansOut).about("runs").set(Assumed::Iterations);
        }
        Arc::make_mut(&mut self.notes).assume(Assumed::Iterations, given?).0.to_i64()
    }
}

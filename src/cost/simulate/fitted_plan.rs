//! Reading a plan. A history that tells only of whole runs is fitted to the tasks by trying runs.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::run::Run;
use crate::config::quantity::Amount;
use crate::cost::compute::{ComputeKind, Lifetime, PricedCompute};
use crate::cost::inputs::{Inputs, per_month};
use crate::cost::money::{CASES, Cases, HOUR};
use crate::cost::plan::{ComputeRef, Duration, MeasuredDurations, Plan, PlanId, Planner, Starts, Step, Trigger};
use crate::model::{Kind, Resource};

impl Plan {
    /// The plan of a job or a pipeline.
    pub fn read(inputs: Inputs, resource: &Resource) -> Self {
        let mut plan = Self::as_timed(inputs, resource).at_speed(inputs, resource);
        plan.workflow = inputs.graph.workflow_of(resource.id).map(PlanId::Workflow);
        plan.submissions = plan.join_workflow(inputs, resource);
        // Its bill is that of a whole month, whoever started its runs.
        if inputs.pricing_bill(resource).is_some() {
            (plan.trigger.starts, plan.is_called) = (Starts::Continuous, false);
        }
        plan
    }

    /// The plan with its durations as they were given, before any scaling for what `--set` does to its clusters.
    pub fn as_timed(inputs: Inputs, resource: &Resource) -> Self {
        let record = inputs.settings.measured.of(resource);
        let mut measured = MeasuredDurations::new(record, resource);
        // What history tells of a whole run is spread over the tasks, which takes knowing them first.
        let (mut planner, mut steps) = Planner::plan(inputs, resource, measured);
        measured.each_task = measured.fit_whole_runs(resource, &steps, &planner.compute_refs);
        if measured.each_task.is_some() {
            (planner, steps) = Planner::plan(inputs, resource, measured);
        }
        measured.dbus_per_hour = measured.fit_serverless(&steps, &planner.compute_refs);
        if measured.dbus_per_hour.is_some() {
            (planner, steps) = Planner::plan(inputs, resource, measured);
        }
        let Planner { scope, compute_refs, mut notes, .. } = planner;
        let runs = record.and_then(|record| record.runs_per_day).map(|runs| per_month(runs, inputs.settings.year()));
        Self {
            steps: steps.into(),
            compute_refs,
            trigger: Trigger::read(&scope, runs.map(|runs| Amount(runs.min(Amount::LARGEST.into()))), &mut notes),
            startup: scope.get(|table| table.startup),
            idle: scope.idle(),
            workflow: None,
            submissions: None,
            depth: 0,
            is_pipeline: resource.kind == Kind::Pipeline,
            is_called: true,
            notes: Arc::new(notes),
        }
    }
}

impl MeasuredDurations<'_> {
    /// The duration that, given to every task, makes a run as long as those recorded. `None` if tasks were recorded.
    fn fit_whole_runs(&self, job: &Resource, steps: &[Step], compute_refs: &[ComputeRef]) -> Option<Duration> {
        let run = self.record?.run?;
        let has_task_times =
            self.only_task.is_some() || job.tasks_and_nested().any(|task| self.recorded(task.key()).is_some());
        if has_task_times || steps.iter().any(|step| step.calls.is_some()) {
            return None;
        }
        let computes = for_timing(compute_refs);
        let length = |each: i64| {
            let timed =
                |step: &Step| Step { seconds: Cases::same(if step.is_condition { 0 } else { each }), ..step.clone() };
            let steps: Vec<Step> = steps.iter().map(timed).collect();
            Run::alone(&steps, &computes).seconds().expected
        };
        let fit = |target: i64| {
            let (mut short, mut long) = (0, target.max(1));
            while long - short > 1 {
                let middle = short.midpoint(long);
                *(if length(middle) < target { &mut short } else { &mut long }) = middle;
            }
            long
        };
        let work = Duration::of(run.work, 1).0;
        Some(Duration(CASES.map(|case| fit(work.get(case) + run.startup.unwrap_or(0)))))
    }

    /// The rate at which the serverless tasks of a run use the DBUs that a run was billed, on average.
    fn fit_serverless(&self, steps: &[Step], compute_refs: &[ComputeRef]) -> Option<Amount> {
        let billing = self.record?.billing.as_ref().filter(|billing| billing.serverless_dbus() > Decimal::ZERO)?;
        let per_run = billing.serverless_dbus().checked_div(billing.runs.unwrap_or(self.record?.runs))?;
        let computes = for_timing(compute_refs);
        let run = Run::alone(steps, &computes);
        let serverless = computes
            .iter()
            .zip(&run.schedules.expected.uses)
            .filter(|(compute, _)| compute.kind == ComputeKind::Serverless);
        let seconds: Decimal = serverless.map(|(_, used)| used.uptime.busy).sum();
        Some(Amount(per_run.checked_mul(HOUR)?.checked_div(seconds)?))
    }
}

/// The computes for timing a run. Shared ones get a stand-in, since all that matters is that no task waits for them.
fn for_timing(compute_refs: &[ComputeRef]) -> Vec<Arc<PricedCompute>> {
    let shared =
        Arc::new(PricedCompute::new("", "", ComputeKind::AllPurpose, Lifetime::Standing { stops_after: None }));
    compute_refs.iter().map(|own| own.compute(|_| shared.clone())).collect()
}

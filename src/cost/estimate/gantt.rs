//! The expected run, to be drawn: tasks on clusters, and what is paid for and not used.

use std::sync::Arc;

use crate::cost::compute::{ComputeKind, Lifetime, PricedCompute};
use crate::cost::simulate::{ComputeUse, YearlyUsage};

/// The tasks and compute of one run. Times are seconds from its start.
#[derive(Debug, Clone, Default)]
pub struct Timeline {
    pub seconds: i64,
    pub lanes: Vec<Lane>,
    /// The tasks that run, in the order that they are ready.
    pub tasks: Vec<TaskSpan>,
}

/// A cluster, a warehouse or a serverless task, as one run from cold uses it.
#[derive(Debug, Clone)]
pub struct Lane {
    pub name: String,
    pub compute: ComputeKind,
    /// "3 × i3.xlarge", for a cluster that could be read.
    pub shape: Option<String>,
    /// In order. Compute that outlives runs starts before time 0, and waits after its last task.
    pub periods: Vec<Period>,
    pub never_stops: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub activity: Activity,
    pub from: i64,
    pub to: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Starting,
    Working,
    /// Paid for, with no task.
    Waiting,
}

#[derive(Debug, Clone)]
pub struct TaskSpan {
    pub key: String,
    /// Indexes of `Timeline::lanes`. A condition, or a task that runs another job, has none.
    pub lanes: Vec<usize>,
    pub ready: i64,
    pub start: i64,
    pub end: i64,
    pub iterations: i64,
}

impl Timeline {
    pub fn new(usage: &YearlyUsage, computes: &[Arc<PricedCompute>]) -> Self {
        let schedule = &usage.run.schedules.expected;
        let used: Vec<usize> =
            (0..computes.len()).filter(|compute_index| schedule.uses[*compute_index].is_used()).collect();
        let tasks = schedule.slots.iter().map(|slot| {
            let step = &usage.plan.steps[slot.step];
            let lanes =
                step.runs_on.iter().filter_map(|compute_index| used.binary_search(compute_index).ok()).collect();
            let iterations = step.iterations.unwrap_or(0);
            TaskSpan { key: step.key.clone(), lanes, ready: slot.ready, start: slot.start, end: slot.end, iterations }
        });
        let lanes = used
            .iter()
            .map(|compute_index| Lane::new(&computes[*compute_index], &schedule.uses[*compute_index]))
            .collect();
        Self { seconds: schedule.seconds, lanes, tasks: tasks.collect() }
    }
}

impl Lane {
    fn new(compute: &PricedCompute, used: &ComputeUse) -> Self {
        let patience = match compute.lifetime {
            Lifetime::Task => Some(0),
            Lifetime::Run => None,
            Lifetime::Standing { stops_after } => stops_after,
        };
        let mut periods = Vec::new();
        let mut add =
            |activity, from: i64, to: i64| periods.extend((from < to).then_some(Period { activity, from, to }));
        let mut free_since: Option<i64> = None;
        for span in &used.busy {
            let stopped = free_since.zip(patience).map(|(since, wait)| since + wait).filter(|stop| *stop < span.from);
            if let Some(since) = free_since {
                add(Activity::Waiting, since, stopped.unwrap_or(span.from));
            }
            if free_since.is_none() || stopped.is_some() {
                add(Activity::Starting, span.from - compute.startup, span.from);
            }
            add(Activity::Working, span.from, span.to);
            free_since = Some(span.to);
        }
        if let Some((since, wait)) = free_since.zip(patience) {
            add(Activity::Waiting, since, since + wait);
        }
        Self {
            name: compute.name.clone(),
            compute: compute.kind,
            shape: compute.cluster.as_ref().map(|cluster| cluster.describe()),
            periods,
            never_stops: compute.is_standing() && patience.is_none(),
        }
    }
}
